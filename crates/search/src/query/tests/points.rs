//! Regions find the same points with sketches as without.

use engine::fixture::Fixture;
use fastrand::Rng;
use serde_json::{Value, json};

use super::Index;

/// Some crowd around Greenwich and the date line.
fn place(rng: &mut Rng) -> [f64; 2] {
    let lon = [0.0, 179.0, -179.0, 340.0 * (rng.f64() - 0.5)][rng.usize(..4)];
    [lon + 2.0 * rng.f64() - 1.0, 160.0 * (rng.f64() - 0.5)]
}

#[test]
fn a_merged_segment_has_the_points_of_its_parts() {
    let mut rng = Rng::with_seed(1);
    let mut fixture = Fixture::new(json!({"properties": {"at": {"type": "geo_point"}}}));
    for n in 0..4000 {
        let places = Value::from_iter((0..[0, 2, 1][rng.usize(..12).min(2)]).map(|_| place(&mut rng)));
        fixture.index(&n.to_string(), &json!({"at": places}));
        if n == 2000 {
            fixture.refresh();
        }
    }
    let index =
        |checkpoint| Index { checkpoint, ..Index::new(json!({"properties": {"at": {"type": "geo_point"}}}), &[]) };
    let (parts, merged) = (index(fixture.refresh()), index(fixture.merge()));
    let is_sketched = |index: &Index| {
        let column = index.checkpoint.segments()[0].column(index.mapping.field("at").unwrap().id);
        column.unwrap().sketch_of_meridians().is_some()
    };
    assert!(!is_sketched(&parts) && is_sketched(&merged));

    let mut found = 0;
    for _ in 0..60 {
        let ([left, a], [right, b]) = (place(&mut rng), place(&mut rng));
        let sides = json!({"left": left, "right": right, "top": a.max(b), "bottom": a.min(b)});
        let circle = json!({"at": [left, a], "distance": 10_f64.powf(4.0 + 3.2 * rng.f64())});
        for query in [json!({"geo_bounding_box": {"at": sides}}), json!({"geo_distance": circle})] {
            let hits = parts.hits(&query).unwrap();
            assert_eq!(merged.hits(&query).unwrap(), hits, "{query}");
            found += usize::from(!hits.is_empty());
        }
    }
    assert!(found > 80);
}

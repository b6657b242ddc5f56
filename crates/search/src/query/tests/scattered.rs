//! Numbers in no order are found and counted alike by a ranking, a sketch and a scan.

use fastrand::Rng;
use serde_json::json;

use super::Index;

#[test]
fn ranges_of_any_width_find_and_count_what_a_filter_does() {
    let mut rng = Rng::with_seed(1);
    let any =
        |rng: &mut Rng| [rng.i64(-9000..9000), rng.i64(..), 77, i64::MAX, i64::MIN][rng.usize(..40).saturating_sub(35)];
    let values = Vec::from_iter((0..8500).map(|_| (rng.u8(..5) > 0).then(|| any(&mut rng))));
    let documents = Vec::from_iter(values.iter().map(|value| json!({"n": value})));
    let index = Index::new(json!({"properties": {"n": {"type": "long"}}}), &[&documents[..8200], &documents[8200..]]);
    let (field, segments) = (index.mapping.field("n").unwrap().id, index.checkpoint.segments());
    assert!(segments.iter().map(|segment| segment.column(field).unwrap().ranking().is_some()).eq([true, false]));

    for _ in 0..150 {
        let [low, other] = [(); 2].map(|()| any(&mut rng));
        let high = low.saturating_add((1 << rng.u32(..16)) - 1);
        let cases: [(_, &dyn Fn(i64) -> bool); 2] = [
            (json!({"range": {"n": {"gte": low, "lte": high}}}), &|value| (low..=high).contains(&value)),
            (json!({"terms": {"n": [low, other]}}), &|value| value == low || value == other),
        ];
        for (query, is_wanted) in cases {
            let expected = Vec::from_iter((0..values.len()).filter(|&id| values[id].is_some_and(is_wanted)));
            assert_eq!(Vec::from_iter(index.hits(&query).unwrap().into_iter().map(|(id, _)| id)), expected, "{query}");
            let counted = index.prepare(&query, false).unwrap().known_count(&segments[0]);
            assert_eq!(counted, Some(expected.partition_point(|&id| id < 8200) as u32), "{query}");
        }
    }
}

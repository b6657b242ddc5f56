//! The `nested` query on documents whose objects span many windows, beside sums over the sources.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Index;

#[test]
fn a_document_scores_by_its_own_objects_that_match() {
    let mut rng = Rng::with_seed(1);
    let nested = json!({"type": "nested", "properties": {"p": {"type": "nested"}}});
    let mut documents = Vec::new();
    // For each document, the numbers in its innermost objects.
    let mut numbers = Vec::new();
    for n in 0..2600 {
        let count = if n % 900 == 7 {
            1500
        } else if (1100..2200).contains(&n) {
            0
        } else {
            rng.usize(..4)
        };
        let own: Vec<_> = (0..count).map(|_| rng.u32(1..500)).collect();
        let objects: Value =
            own.chunks(2).map(|pair| json!({"p": Value::from_iter(pair.iter().map(|x| json!({"x": x})))})).collect();
        documents.push(json!({"n": n, "o": objects}));
        numbers.push(own);
    }
    let index = Index::new(json!({"properties": {"o": nested}}), &[&documents[..2501], &documents[2501..]]);

    for round in 0..40 {
        let (most, mode) = ([1, 40, 500][round % 3], ["avg", "sum", "max", "min"][round % 4]);
        let step = rng.choice([1, 3, 50, 1111]).unwrap();
        let wanted: Vec<u32> = (rng.u32(..step)..2600).step_by(step as usize).collect();
        let inner = json!({"function_score": {"query": {"range": {"o.p.x": {"lte": most}}}, "field_value_factor": {"field": "o.p.x"}}});
        let mut must = json!({"nested": {"path": "o.p", "score_mode": mode, "query": inner}});
        if mode != "avg" && rng.bool() {
            must = json!({"nested": {"path": "o", "score_mode": mode, "query": must}});
        }
        let query = json!({"bool": {"filter": {"ids": {"values": wanted}}, "must": must}});
        let expected = wanted.iter().filter_map(|n| {
            let matches = numbers[*n as usize].iter().copied().filter(|&x| x <= most);
            let (least, sum) = (matches.clone().min()?, f64::from(matches.clone().sum::<u32>()));
            let score = match mode {
                "avg" => sum / matches.count() as f64,
                "sum" => sum,
                "max" => matches.max()?.into(),
                _ => least.into(),
            };
            Some((*n as usize, score as f32))
        });
        assert_eq!(index.hits(&query).unwrap(), expected.collect::<Vec<_>>(), "{most} {mode} {step}");
    }
}

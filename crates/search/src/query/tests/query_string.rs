//! The syntax of query strings, and how their words score.

use serde_json::{Value, json};

use super::Index;

fn pots() -> Index {
    let mappings = json!({ "properties": {
        "name": { "type": "text" }, "note": { "type": "text" }, "clay": { "type": "keyword" }, "cm": { "type": "long" },
    } });
    let documents = [
        json!({ "name": "tall wine jug", "note": "wine", "clay": "Grey Marl", "cm": 30, "at": "2024-03-01T08:00:00Z" }),
        json!({ "name": "oil jug", "note": "held wine or oil", "clay": "red", "cm": 12 }),
        json!({ "name": "wine cup", "clay": "a:b", "cm": -3 }),
    ];
    Index::new(mappings, &[&documents[..2], &documents[2..]])
}

fn hits(index: &Index, options: Value) -> Vec<(usize, f32)> {
    index.hits(&json!({ "query_string": options })).unwrap_or_else(|error| panic!("{options}: {error}"))
}

#[test]
fn operators_say_which_clauses_are_required() {
    let index = pots();
    for (query, with_or, with_and) in [
        ("tall oil", &[0, 1][..], &[][..]),
        ("jug AND tall OR oil", &[0], &[0, 1]),
        ("name:(cup OR oil) wine", &[0, 1, 2], &[1, 2]),
        ("+jug oil", &[0, 1], &[1]),
        ("wine -name:jug", &[2], &[2]),
        ("NOT jug", &[2], &[2]),
        ("wine && !(cup || oil)", &[0], &[0]),
        ("Grey Marl", &[0], &[0]),
        (r#"name:"tall jug"~1 name:"!""#, &[0], &[0]),
        (r"clay:a\:b", &[2], &[2]),
        ("cm:[12 TO 30} cm:<-1", &[1, 2], &[]),
        ("cm:(>=12 AND <=30) at:[2024-03-01T08:00:00Z TO *]", &[0, 1], &[0]),
        ("name:WI* clay:Gr*", &[0, 2], &[0]),
        ("_exists_:at note:*", &[0, 1], &[0]),
        ("12", &[1], &[1]),
        ("cm:tall", &[], &[]),
        ("*:*", &[0, 1, 2], &[0, 1, 2]),
        ("", &[], &[]),
    ] {
        for (operator, expected) in [("or", with_or), ("and", with_and)] {
            let found = hits(&index, json!({ "query": query, "default_operator": operator }));
            assert_eq!(Vec::from_iter(found.iter().map(|(id, _)| *id)), expected, "{query} with {operator}");
        }
    }
}

#[test]
fn a_date_is_read_in_the_time_zone() {
    let index = pots();
    for query in ["at:2024-02-29", "at:<=2024-02-29"] {
        let count = |zone| hits(&index, json!({ "query": query, "time_zone": zone })).len();
        assert_eq!([count("UTC"), count("-08:30")], [0, 1], "{query}");
    }
}

#[test]
fn a_word_scores_as_in_the_best_of_its_fields() {
    let index = pots();
    let score = |field: &str, boost: f32, id| {
        let hits = index.hits(&json!({ "match": { field: { "query": "wine", "boost": boost } } })).unwrap();
        hits.into_iter().find(|hit| hit.0 == id).map_or(0.0, |(_, score)| score)
    };
    let expected = [0, 1, 2].map(|id| (id, score("name", 2.0, id).max(score("note", 8.0, id))));
    assert_eq!(hits(&index, json!({ "query": "wine^2", "fields": ["name", "note^4"] })), expected);
}

#[test]
fn a_threshold_drops_no_better_match_and_changes_no_score() {
    let (index, query) =
        (pots(), json!({ "query_string": { "query": "wine^2 jug^3 oil", "fields": ["name", "note^2"] } }));
    let (all, prepared) = (index.hits(&query).unwrap(), index.prepare(&query, true).unwrap());
    for threshold in all.iter().flat_map(|&(_, score)| [score, score.next_down()]) {
        let mut found = Vec::new();
        for segment in index.checkpoint.segments() {
            let mut visit = |doc, score| {
                found.push((segment.id(doc).parse().unwrap(), score));
                threshold
            };
            prepared.for_each_above(segment, threshold, &mut visit).unwrap();
        }
        assert_eq!(found, Vec::from_iter(all.iter().copied().filter(|&(_, score)| score > threshold)));
    }
}

#[test]
fn what_is_malformed_or_not_supported_is_refused() {
    let (index, deep) = (pots(), "(".repeat(100));
    for (query, named) in [
        ("(jug", "not closed"),
        ("jug)", "closes nothing"),
        ("\"jug", "quote"),
        ("jug AND", "operator"),
        ("cm:[1 5]", "bound"),
        ("jog~x", "edits"),
        ("/j.g", "regular expression"),
        ("cm:1*", "text or keyword"),
        ("cm:tall", "not a number"),
        (&deep, "deeper"),
        (&"jug ".repeat(8001), "longer"),
        (&"no*:a ".repeat(1025), "too many clauses"),
        (&"name:. ".repeat(1025), "too many clauses"),
    ] {
        let error = index.hits(&json!({ "query_string": { "query": query, "default_field": "name" } })).unwrap_err();
        assert!(error.to_string().contains(named), "{query}: {error}");
    }
}

#[test]
fn any_text_is_a_query_or_the_senders_fault() {
    let mappings = json!({"properties": {"t": {"type": "text"}, "n": {"type": "long"}, "d": {"type": "date"}}});
    let index = Index::new(mappings, &[&[json!({"t": "a b", "n": 1, "d": 0})]]);
    let pieces: Vec<_> = r#"a,é,1,-,+,|,!,(,),[,],{,},",/,\,*,?,~,^,:,>,=, , TO , AND , OR ,NOT ,t:,n:,d:,_exists_:,now,||,1d,99999999999"#
        .split(',')
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..10)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for kind in ["query_string", "simple_query_string"] {
            let status =
                index.hits(&json!({kind: {"query": text}})).err().map(|it| model::Failure::from(it).kind.class().0);
            assert!(matches!(status, None | Some(400)), "{kind} {text}");
        }
    }
}

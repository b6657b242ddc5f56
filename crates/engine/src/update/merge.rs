//! Merges a part into a document: objects member by member, while any other value replaces the one before.
//!
//! Values are copied as they were written, so numbers keep their digits and keys their order.

use std::borrow::Cow;

use foldhash::HashMap;
use mapping::Members;
use serde_json::Result;
use serde_json::value::RawValue;

/// The merged document, or `None` if the part changes nothing.
pub(super) fn merge(document: &[u8], part: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut out = Vec::with_capacity(document.len() + part.len());
    Ok(merge_objects(document, part, &mut out)?.then_some(out))
}

/// Returns whether anything changed.
fn merge_objects(old: &[u8], part: &[u8], out: &mut Vec<u8>) -> Result<bool> {
    let (Members(old), Members(part)) = (serde_json::from_slice(old)?, serde_json::from_slice(part)?);
    let mut unused = by_key(&part);
    let mut changed = false;
    out.push(b'{');
    for (key, value) in old {
        write_key(key, out);
        match unused.remove(&text(key)) {
            Some(new) if is_object(value) && is_object(new) => changed |= merge_objects(bytes(value), bytes(new), out)?,
            Some(new) if !is_same(value, new)? => {
                out.extend_from_slice(bytes(new));
                changed = true;
            }
            _ => out.extend_from_slice(bytes(value)),
        }
    }
    for (key, value) in part.iter().filter(|(key, _)| unused.contains_key(&text(key))) {
        write_key(key, out);
        out.extend_from_slice(bytes(value));
    }
    out.push(b'}');
    Ok(changed || !unused.is_empty())
}

/// Whether two values differ at most in their spelling. `1` and `1.0` differ, since they map to different types.
fn is_same(a: &RawValue, b: &RawValue) -> Result<bool> {
    let all_same = |pairs: Vec<(&RawValue, &RawValue)>| {
        pairs.into_iter().try_fold(true, |same, (a, b)| if same { is_same(a, b) } else { Ok(false) })
    };
    match (bytes(a), bytes(b)) {
        (a, b) if a == b => Ok(true),
        ([b'"', ..], [b'"', ..]) => Ok(text(a) == text(b)),
        (a @ [b'[', ..], b @ [b'[', ..]) => {
            let (a, b): (Vec<_>, Vec<_>) = (serde_json::from_slice(a)?, serde_json::from_slice(b)?);
            if a.len() == b.len() { all_same(a.into_iter().zip(b).collect()) } else { Ok(false) }
        }
        (a @ [b'{', ..], b @ [b'{', ..]) => {
            let (Members(a), Members(b)) = (serde_json::from_slice(a)?, serde_json::from_slice(b)?);
            let b = by_key(&b);
            let pairs: Option<_> = a.iter().map(|&(key, value)| Some((value, *b.get(&text(key))?))).collect();
            pairs.filter(|_| a.len() == b.len()).map_or(Ok(false), all_same)
        }
        _ => Ok(fraction(a).is_some_and(|a| fraction(b) == Some(a))),
    }
}

/// The digits of a plain decimal fraction, without the zeros at its end. Floats would take close numbers for one.
fn fraction(value: &RawValue) -> Option<&str> {
    let digits = value.get();
    let is_fraction = digits.contains('.') && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.'));
    is_fraction.then(|| digits.trim_end_matches('0'))
}

fn by_key<'a>(members: &[(&'a RawValue, &'a RawValue)]) -> HashMap<Cow<'a, [u8]>, &'a RawValue> {
    members.iter().map(|&(key, value)| (text(key), value)).collect()
}

/// A string without its quotes and escapes. As bytes, since it may hold half a surrogate pair.
fn text(string: &RawValue) -> Cow<'_, [u8]> {
    serde_bytes::deserialize(&mut serde_json::Deserializer::from_str(string.get())).unwrap_or(bytes(string).into())
}

fn write_key(key: &RawValue, out: &mut Vec<u8>) {
    if out.last() != Some(&b'{') {
        out.push(b',');
    }
    out.extend_from_slice(bytes(key));
    out.push(b':');
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

fn bytes(value: &RawValue) -> &[u8] {
    value.get().as_bytes()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    fn merge(document: &str, part: &str) -> Option<String> {
        super::merge(document.as_bytes(), part.as_bytes()).unwrap().map(|merged| String::from_utf8(merged).unwrap())
    }

    #[test]
    fn what_is_not_touched_keeps_its_bytes() {
        let document = r#"{"z":1.50,"big":123456789012345678901234567890,"s":"\u00e9","o":{"b":[1, 2],"a":1e3}}"#;
        let merged = r#"{"z":1.50,"big":123456789012345678901234567890,"s":"\u00e9","o":{"b":[1, 2],"a":0.10},"n":1}"#;
        assert_eq!(merge(document, r#"{"n":1,"o":{"\u0061":0.10}}"#).as_deref(), Some(merged));
    }

    #[test]
    fn only_another_value_is_a_change_and_not_another_spelling() {
        let changes =
            |old: &str, new: &str| merge(&format!(r#"{{"v":{old}}}"#), &format!(r#"{{"v":{new}}}"#)).is_some();
        for (old, new) in [(r#""é""#, r#""\u00e9""#), ("1.5", "1.50"), (r#"[{"a":1,"b":2}]"#, r#"[ {"b":2,"a":1} ]"#)]
        {
            assert!(!changes(old, new), "{old} {new}");
        }
        for (old, new) in [
            ("1", "1.0"),
            ("1", "10"),
            ("1", r#""1""#),
            ("1.5e1", "1.5e10"),
            ("36893488147419103232", "36893488147419103233"),
            ("0.10000000000000000001", "0.1"),
            (r#""\ud800""#, r#""\ud801""#),
            (r#"[{"a":1}]"#, r#"[{"a":1,"b":2}]"#),
        ] {
            assert!(changes(old, new), "{old} {new}");
        }
    }

    fn object(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
        prop::collection::vec(("[abc]", value), 0..4).prop_map(Value::from_iter)
    }

    fn document() -> impl Strategy<Value = Value> {
        let scalar = prop::sample::select(vec![json!(null), json!(1), json!(1.5), json!("{")]);
        object(scalar.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![object(inner.clone()), prop::collection::vec(inner, 0..3).prop_map(Value::from)]
        }))
    }

    fn merge_values(old: &mut Value, part: &Value) {
        match (old, part) {
            (Value::Object(old), Value::Object(part)) => {
                part.iter().for_each(|(key, value)| merge_values(old.entry(key).or_insert(Value::Null), value));
            }
            (old, _) => *old = part.clone(),
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn merging_text_agrees_with_merging_values_and_a_second_time_changes_nothing(old in document(), part in document()) {
            let mut expected = old.clone();
            merge_values(&mut expected, &part);
            let merged = merge(&format!("{old:#}"), &part.to_string());
            prop_assert_eq!(merged.as_ref().map(|it| it.parse::<Value>().unwrap()), Some(expected).filter(|it| *it != old));
            prop_assert_eq!(merged.and_then(|merged| merge(&merged, &format!("{part:#}"))), None);
        }
    }
}

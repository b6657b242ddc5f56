//! Mappings and documents, through the crate's interface.

use model::IndexDefaults;
use model::settings::{IndexSettings, flatten};
use ostraca_mapping::{Analysis, Analyzed, Entry, Error, FieldId, Limits, Mapping};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const LIMITS: Limits = Limits { total_fields: 1000, depth: 20, nested_fields: 50 };

fn mapped(properties: Value) -> Mapping {
    Mapping::default().merge(&json!({ "properties": properties }), LIMITS).unwrap()
}

/// The last document's entries, after those of each of its nested objects in braces.
fn show(mapping: &Mapping, analyzed: &Analyzed) -> String {
    let last = analyzed.len() - 1;
    let objects = analyzed.objects(last).map(|(_, entries)| format!("{{{}}} ", show_entries(mapping, entries)));
    objects.collect::<String>() + &show_entries(mapping, analyzed.document(last))
}

/// Each as `field=value`, where a text is its tokens with their positions.
fn show_entries<'a>(mapping: &Mapping, entries: impl Iterator<Item = Entry<'a>>) -> String {
    let mut fields = mapping.fields();
    fields.extend(["_routing", "_ignored"].map(|name| mapping.field(name).unwrap()));
    let field = |id: FieldId| fields.iter().find(|field| field.id == id).unwrap();
    let entries = entries.map(|entry| match entry {
        Entry::Number(id, code) | Entry::Point(id, code) => {
            format!("{}={}", field(id).name, field(id).kind.to_f64(code))
        }
        Entry::Keyword(id, term) => format!("{}={}", field(id).name, field(id).kind.print_term(term)),
        Entry::Text { field: id, tokens, .. } => {
            let tokens: Vec<_> = tokens.map(|(at, token)| format!("{}@{at}", token.escape_ascii())).collect();
            format!("{}=[{}]", field(id).name, tokens.join(" "))
        }
    });
    entries.collect::<Vec<_>>().join(" ")
}

fn entries(mapping: &Mapping, source: &str) -> Result<String, Error> {
    let (grown, mut analyzed) = (mapping.grow(source.as_bytes(), LIMITS)?, Analyzed::default());
    assert_eq!(grown.analyze(source.as_bytes(), None, &mut analyzed), Ok(Analysis::Complete));
    Ok(show(&grown, &analyzed))
}

fn pots() -> Mapping {
    mapped(json!({
        "text": { "type": "text" },
        "clay": { "type": "keyword", "ignore_above": 4, "null_value": "none" },
        "long": { "type": "keyword" },
        "cm": { "type": "byte", "fields": { "raw": { "type": "keyword" } } },
        "exact": { "type": "long", "coerce": false },
        "fired": { "type": "boolean" },
        "addr": { "type": "ip" },
        "at": { "type": "date", "format": "epoch_second" },
        "quiet": { "type": "long", "index": false, "doc_values": false },
        "blob": { "enabled": false },
        "lax": { "dynamic": false, "properties": { "n": { "type": "long" } } },
        "strict": { "dynamic": "strict", "properties": { "inner": { "type": "object" } } },
    }))
}

#[test]
fn values_become_entries_of_their_fields_types() {
    for (source, expected) in [
        (r#"{"text":["Tall \u004aug","",1.50,"x"]}"#, "text=[tall@0 jug@1] text=[] text=[1.50@202] text=[x@303]"),
        (r#"{"clay":[1e2,true,null,"åååå","🙂🙂x",[]]}"#, "clay=1e2 clay=true clay=none clay=åååå"),
        (r#"{"cm":[-2.9,"7","",null]}"#, "cm=-2 cm.raw=-2.9 cm=7 cm.raw=7 cm.raw="),
        (r#"{"fired":["true",""],"addr":"::ffff:10.0.0.1","at":2}"#, "fired=1 fired=0 addr=10.0.0.1 at=2000"),
        (r#"{"quiet":1,"blob":[1,{"":2}],"blob.x":3,"lax":[{"n":1,"m":{"x":2}},null],"lax.n":4}"#, "lax.n=1 lax.n=4"),
    ] {
        assert_eq!(entries(&pots(), source).unwrap(), expected);
    }
}

fn crates(outer: &str, inner: &str) -> Mapping {
    let nested = |include: &str, properties| {
        let mut json = json!({ "type": "nested", "properties": properties });
        include.split_whitespace().for_each(|level| json[format!("include_in_{level}")] = true.into());
        json
    };
    mapped(json!({ "a": nested(outer, json!({ "o.b": nested(inner, json!({})) })) }))
}

#[test]
fn a_nested_objects_values_are_its_own_unless_they_are_included() {
    let source = r#"{"a":[{"o":{"b":{"y":2}},"x":1},null,{}],"z":3}"#;
    for (outer, inner, expected) in [
        ("", "", "{a.o.b.y=2} {a.x=1} {} z=3"),
        ("", "parent", "{a.o.b.y=2} {a.o.b.y=2 a.x=1} {} z=3"),
        ("", "root", "{a.o.b.y=2} {a.x=1} {} a.o.b.y=2 z=3"),
        ("parent root", "", "{a.o.b.y=2} {a.x=1} {} a.x=1 z=3"),
        ("root", "parent root", "{a.o.b.y=2} {a.o.b.y=2 a.x=1} {} a.o.b.y=2 a.x=1 z=3"),
    ] {
        let mapping = crates(outer, inner);
        assert_eq!(entries(&mapping, source).unwrap(), expected);
        assert_eq!(Mapping::from_stored(&mapping.to_stored()), Ok(mapping));
    }
}

#[test]
fn a_dotted_key_is_one_object_of_each_nested_path_that_it_passes() {
    let (mapping, source) = (crates("", ""), r#"{"a.o.b.y":[1, 2],"a":[[{"o.b":[{"y":3},{}]}]]}"#);
    assert_eq!(entries(&mapping, source).unwrap(), "{a.o.b.y=1 a.o.b.y=2} {} {a.o.b.y=3} {} {} ");
    let outer = mapping.nested_sources("a", source.as_bytes()).unwrap();
    let inner = outer.iter().map(|object| mapping.nested_sources("a.o.b", object).unwrap().join(&b' '));
    assert_eq!(
        inner.map(|json| String::from_utf8(json).unwrap()).collect::<Vec<_>>(),
        [r#"{"y":[1, 2]}"#, r#"{"y":3} {}"#]
    );
}

#[test]
fn a_document_that_fails_within_a_nested_object_leaves_no_trace() {
    let (mapping, mut analyzed) = (crates("root", "").grow(br#"{"a.o.b.y":1}"#, LIMITS).unwrap(), Analyzed::default());
    assert!(mapping.analyze(br#"{"a":[{"o.b.y":1},{"o.b.y":[2,"x"]}]}"#, None, &mut analyzed).is_err());
    assert_eq!(mapping.analyze(br#"{"a.o.b.y":3}"#, None, &mut analyzed), Ok(Analysis::Complete));
    assert_eq!(show(&mapping, &analyzed), "{a.o.b.y=3} {} ");
}

#[test]
fn a_refused_document_is_told_why() {
    let immense = format!(r#"{{"long":"{}"}}"#, "x".repeat(32_767));
    let deep = format!(r#"{{"{}b":1}}"#, "a.".repeat(20));
    let wide = Value::from_iter((0..1000).map(|n| (format!("f{n}"), n))).to_string();
    for (source, cause) in [
        (r#"{"cm":128}"#, "[cm] of type [byte]: value [128] is out of range"),
        (r#"{"cm":true}"#, "not a number"),
        (r#"{"exact":"5"}"#, "[coerce] is false"),
        (r#"{"exact":5.5}"#, "decimal part"),
        (r#"{"fired":1}"#, "neither [true] nor [false]"),
        (r#"{"clay":{"a":1}}"#, "cannot hold an object"),
        (r#"{"cm.raw":1}"#, "cannot hold an object"),
        (r#"{"lax":7}"#, "mapped as an object"),
        (r#"{"strict":{"inner":{"new":null}}}"#, "introduction of [new] within [strict.inner]"),
        (r#"{"_id":"1"}"#, "metadata field"),
        (r#"{"":1}"#, "is empty"),
        (r#"{"a..b":1}"#, "is empty"),
        (r#"{"new":[1,2.5]}"#, "from type [long] to [float]"),
        (r#"{"blob":{"a":1,"a":2}}"#, "duplicate field [a]"),
        (r#"{"lax":{"unmapped":[tru]}}"#, "expected a value"),
        (&immense, "immense term"),
        (&deep, "mapping depth [20]"),
        (&wide, "total fields [1000]"),
    ] {
        let error = entries(&pots(), source).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_document_that_does_not_pass_leaves_no_trace() {
    let (mapping, mut analyzed) = (pots(), Analyzed::default());
    assert!(mapping.analyze(br#"{"text":"a b","cm":"x"}"#, Some("r"), &mut analyzed).is_err());
    assert_eq!(mapping.analyze(br#"{"text":"a b","new":1}"#, None, &mut analyzed), Ok(Analysis::Incomplete));
    assert_eq!(mapping.analyze(br#"{"text":"c","new":[null,[]]}"#, Some("r"), &mut analyzed), Ok(Analysis::Complete));
    assert_eq!((analyzed.len(), show(&mapping, &analyzed).as_str()), (1, "_routing=r text=[c@0]"));
}

#[test]
fn dynamic_fields_take_the_types_of_their_values() {
    let source = br#"{"s":"2020","n":[[null,1]],"f":2.0,"b":true,"d":"2022-04-09","o.e":{},"o":{"d":"2022/04/09"}}"#;
    let expected = json!({ "properties": {
        "b": { "type": "boolean" }, "d": { "type": "date" }, "f": { "type": "float" }, "n": { "type": "long" },
        "o": { "properties": {
            "d": { "type": "date", "format": "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis" },
            "e": { "type": "object" },
        } },
        "s": { "type": "text", "fields": { "keyword": { "type": "keyword", "ignore_above": 256 } } },
    } });
    assert_eq!(Mapping::default().grow(source, LIMITS).unwrap().to_json(), expected);

    let detecting = Mapping::default().merge(&json!({ "date_detection": false, "numeric_detection": true }), LIMITS);
    let grown = detecting.unwrap().grow(br#"{"d":"2022-04-09","n":"3","f":"0.5"}"#, LIMITS).unwrap();
    assert_eq!(["d", "n", "f"].map(|name| grown.field(name).unwrap().kind.name()), ["text", "long", "float"]);
}

#[test]
fn a_merge_adds_fields_and_keeps_ids() {
    let old = pots();
    let update = json!({ "_meta": { "rev": 2 }, "properties": {
        "cm": { "type": "byte", "index": "true", "fields": { "f": { "type": "scaled_float", "scaling_factor": 10 } } },
        "clay": { "type": "keyword", "null_value": "none" },
        "lax.m": { "type": "text", "norms": false },
    } });
    let new = old.merge(&update, LIMITS).unwrap();
    assert!(old.fields().iter().all(|field| new.field(&field.name).unwrap().id == field.id));
    assert_eq!(new.fields().len(), old.fields().len() + 2);
    assert_eq!(new.to_json()["properties"]["clay"], json!({ "type": "keyword", "null_value": "none" }));
    assert_eq!(new.merge(&update, LIMITS).as_ref(), Ok(&new));
    assert_eq!(Mapping::from_stored(&new.to_stored()), Ok(new));
}

#[test]
fn a_constant_is_in_the_mapping_once_the_first_document_has_brought_it() {
    let definition = json!({ "kiln": { "type": "constant_keyword" }, "n": { "type": "long" } });
    let open = mapped(definition.clone());
    assert_eq!(entries(&open, r#"{"n":1}"#).unwrap(), "n=1");
    assert!(entries(&open, r#"{"kiln":["east","west"]}"#).is_err());

    let fixed = open.grow(br#"{"kiln":"east"}"#, LIMITS).unwrap();
    assert_eq!(fixed.merge(&json!({ "properties": definition }), LIMITS).as_ref(), Ok(&fixed));
    let fixed = Mapping::from_stored(&fixed.to_stored()).unwrap();
    assert_eq!(fixed.field("kiln").unwrap().constant(), Some("east"));
    assert_eq!(entries(&fixed, r#"{"kiln":"east","n":1}"#).unwrap(), "n=1");
    assert!(entries(&fixed, r#"{"kiln":"west"}"#).is_err());
    assert!(entries(&fixed, r#"{"kiln":null}"#).is_err());
}

#[test]
fn copies_and_ignored_names_leave_a_nested_object() {
    let part = json!({ "n": { "type": "byte", "ignore_malformed": true, "copy_to": ["all", "parts.own"] } });
    let mapping = mapped(json!({ "all": { "type": "text" }, "parts": { "type": "nested", "properties": part } }));
    let expected = "{parts.n=1 parts.own=1} {parts.own=300} all=[1@0] _ignored=parts.n all=[300@101]";
    assert_eq!(entries(&mapping, r#"{"parts":[{"n":1},{"n":300}]}"#).unwrap(), expected);
}

#[test]
fn a_stored_mapping_analyses_as_the_settings_and_their_files_said() {
    let analysis = json!({"analysis": {
        "filter": { "few": { "type": "stop", "stopwords_path": "few.txt" } },
        "analyzer": { "default": { "tokenizer": "whitespace", "filter": ["few", "reverse"] } },
    }});
    let settings = IndexSettings::new(IndexDefaults::CLUSTER, &flatten(&analysis).unwrap()).unwrap();
    let types = json!({"properties": { "typed": { "type": "search_as_you_type" }, "any": { "type": "flattened" } }});
    let first = Mapping::new(&settings, |_| Ok("# a comment\nof\n".to_owned())).unwrap().merge(&types, LIMITS).unwrap();
    let stored = Mapping::from_stored(&first.to_stored()).unwrap();
    assert_eq!(stored, first);
    let expected = "t=[guJ@0 der@2] t.keyword=Jug of red of t=[x@104] t.keyword=x";
    assert_eq!(entries(&stored, r#"{"t":["Jug of red of","x"]}"#).unwrap(), expected);
    assert!(stored.to_json().get("_settings").is_none());
    assert!(stored.merge(&first.to_stored()["mappings"], LIMITS).is_err());
}

#[test]
fn a_refused_mapping_is_told_why() {
    let field = |name: &str, definition| json!({ "properties": { name: definition } });
    for (update, cause) in [
        (field("cm", json!({ "type": "long" })), "from type [byte] to [long]"),
        (field("cm.x", json!({ "type": "long" })), "from type [byte] to [object]"),
        (field("text", json!({ "type": "text", "index": false })), "[index]"),
        (field("at", json!({ "type": "date" })), "[format] from [epoch_second] to [default]"),
        (field("blob", json!({ "enabled": true })), "[enabled]"),
        (field("x", json!({ "type": "join" })), "unsupported type [join]"),
        (field("lax", json!({ "type": "nested" })), "from type [object] to [nested]"),
        (field("x", json!({ "type": "text", "analyzer": "klingon" })), "[klingon]"),
        (field("x", json!({ "type": "keyword", "copy_to": "lax" })), "[lax], which is an object"),
        (field("x", json!({ "type": "keyword", "norms": true })), "[norms]"),
        (field("x", json!({ "type": "long", "null_value": "none" })), "[null_value]"),
        (field("x", json!({ "type": "scaled_float" })), "[scaling_factor]"),
        (field("x", json!({ "index": false })), "no type specified"),
        (json!({ "_routing": { "required": true } }), "[_routing.required]"),
        (json!({ "_source": { "enabled": false } }), "[_source]"),
        (json!({ "dynamic": "runtime" }), "runtime"),
    ] {
        let error = pots().merge(&update, LIMITS).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn any_document() -> impl Strategy<Value = Value> {
    let scalar = prop::sample::select(vec![json!(null), json!(1), json!(0.5), json!("A b"), json!("2020-01-02")]);
    let object = |value| prop::collection::btree_map("[a-e](\\.[a-e])?", value, 0..4).prop_map(Value::from_iter);
    let nest = move |inner: BoxedStrategy<Value>| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    };
    object(scalar.prop_recursive(3, 12, 3, nest).boxed())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// A log is replayed with stored mappings, and must give what it gave at first.
    #[test]
    fn growing_settles_a_document_for_good(documents in prop::collection::vec(any_document(), 1..6)) {
        let (mut mapping, mut accepted) = (Mapping::default(), Vec::new());
        for source in documents.iter().map(Value::to_string) {
            let before = mapping.analyze(source.as_bytes(), None, &mut Analyzed::default());
            let Ok(grown) = mapping.grow(source.as_bytes(), LIMITS) else {
                prop_assert_ne!(before, Ok(Analysis::Complete));
                continue;
            };
            prop_assert_eq!(before, Ok(if grown == mapping { Analysis::Complete } else { Analysis::Incomplete }));
            prop_assert!(grown.fields().starts_with(&mapping.fields()));
            accepted.push((entries(&grown, &source), source));
            mapping = Mapping::from_stored(&grown.to_stored()).unwrap();
            prop_assert_eq!(&mapping, &grown);
        }
        for (first, source) in accepted {
            prop_assert_eq!(entries(&mapping, &source), first, "{}", source);
        }
    }
}

#[test]
fn an_alias_stands_for_a_field_and_for_nothing_else() {
    let alias = |path: &str| json!({ "type": "alias", "path": path });
    let mapping = mapped(json!({ "tall": alias("size.cm"), "size.cm": { "type": "long" } }));
    assert_eq!(mapping.field("tall"), mapping.field("size.cm"));
    assert_eq!(Vec::from_iter(mapping.fields_like("t*").iter().map(|(name, _)| *name)), ["tall"]);
    assert_eq!(Mapping::from_stored(&mapping.to_stored()).as_ref(), Ok(&mapping));
    for source in [r#"{"tall": 1}"#, r#"{"tall.x": 1}"#] {
        assert!(entries(&mapping, source).unwrap_err().to_string().contains("alias [tall]"));
    }
    for path in ["other", "tall", "size", "nowhere", "_id"] {
        let refusal = mapping.merge(&json!({ "properties": { "other": alias(path) } }), LIMITS).unwrap_err();
        assert!(refusal.to_string().contains("must be a field"), "{refusal}");
    }
}

#[test]
fn values_are_read_back_from_a_source_that_no_longer_fits() {
    let mapping =
        mapped(json!({ "a.n": { "type": "long" }, "k": { "type": "keyword", "ignore_above": 2, "null_value": "-" } }));
    let (source, mut values) =
        (br#"{"a": [{"n": ["x", "2.5", {}]}, 7], "a.n": 1, "k": ["long", null], "z": 1}"#, Vec::new());
    mapping.for_each_value(source, |field, text| values.extend(field.kind.show_text(text, None))).unwrap();
    assert_eq!(json!(values), json!([2, 1, "-"]));
}

#[test]
fn the_first_template_that_applies_maps_a_new_field() {
    let templates = json!([
        { "raw": { "match": "raw", "match_mapping_type": "object", "mapping": { "enabled": false } } },
        { "reals": { "path_match": "size.*", "unmatch": "*_id", "mapping": { "type": "double" } } },
        { "words": { "match_mapping_type": "string", "mapping": { "fields": { "{name}_key": { "type": "keyword" } } } } },
        { "dates": { "match_mapping_type": "date", "mapping": { "type": "date_nanos" } } },
    ]);
    let mapping = Mapping::default().merge(&json!({ "dynamic_templates": templates }), LIMITS).unwrap();
    assert_eq!(Mapping::from_stored(&mapping.to_stored()).as_ref(), Ok(&mapping));
    let source = r#"{"raw.x": [1, "a"], "size": {"cm": [1, 2.5], "lid_id": 3.0}, "clay": "Red", "at": "1970/01/02"}"#;
    let expected = "size.cm=1 size.cm=2.5 size.lid_id=3 clay=[red@0] clay.clay_key=Red at=86400000000000";
    assert_eq!(entries(&mapping, source).as_deref(), Ok(expected));

    for (template, named) in [
        (json!({ "match": "a" }), "[mapping]"),
        (json!({ "match_pattern": "glob", "mapping": {} }), "[match_pattern]"),
        (json!({ "match_pattern": "regex", "match": "(", "mapping": {} }), "[match]"),
        (json!({ "match_mapping_type": "word", "mapping": {} }), "[match_mapping_type]"),
        (json!({ "match_mapping_type": "long", "mapping": { "ignore_above": 1 } }), "[ignore_above]"),
    ] {
        let refusal = mapping.merge(&json!({ "dynamic_templates": [{ "t": template }] }), LIMITS).unwrap_err();
        assert!(refusal.to_string().contains(named), "{refusal}");
    }
}

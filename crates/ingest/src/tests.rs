//! What OpenSearch cannot record: limits, exact bytes, and where Elasticsearch differs from it.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

/// Stored pipelines, by name.
impl Pipelines for Value {
    fn find(&self, name: &str) -> Result<Option<Arc<Pipeline>>> {
        self.get(name).map(|processors| parse(processors).map(Arc::new)).transpose()
    }
}

fn parse(processors: &Value) -> Result<Pipeline> {
    Pipeline::parse(&json!({"processors": processors}))
}

fn pass(pipelines: &Value, source: &str) -> Result<(String, Metadata, Fate)> {
    let metadata = Metadata { index: "logs-generic-default".into(), ..Metadata::default() };
    let mut document = Document::new(source.as_bytes(), metadata, &Moment::at(1_800_000_000_000))?;
    let fate = Run::new(pipelines).named("main", &mut document)?;
    let (source, metadata) = document.finish()?;
    Ok((String::from_utf8(source).unwrap(), metadata, fate))
}

fn text(processors: Value, source: &str) -> Result<String> {
    pass(&json!({"main": processors}), source).map(|(source, ..)| source)
}

fn edited(processor: Value, source: Value) -> Value {
    text(json!([processor]), &source.to_string()).unwrap().parse().unwrap()
}

#[test]
fn numbers_and_the_order_of_keys_survive_moves_and_scripts() {
    let processors = json!([
        {"rename": {"field": "ids", "target_field": "o.ids"}},
        {"remove": {"field": "o.ids.0"}},
        {"remove": {"field": "gone"}},
        {"script": "ctx.n = ctx.price * 2"},
        {"json": {"field": "j"}},
        {"set": {"field": "key", "value": "{{o.ids.0}}"}},
    ]);
    let source = r#"{"z":1e3,"gone":"1.0 \" 2","price":1.50,"ids":[36893488147419103233,36893488147419103234],"j":"[2.10]","a":-0}"#;
    let expected = r#"{"z":1e3,"price":1.50,"j":[2.10],"a":-0,"o":{"ids":[36893488147419103234]},"n":3.0,"key":"36893488147419103234"}"#;
    assert_eq!(text(processors, source).unwrap(), expected);
}

#[test]
fn a_source_that_would_lose_a_value_is_refused() {
    for (source, cause) in [(r#"{"a":1,"a":2}"#, "duplicate"), (r#"{"_id":"1"}"#, "[_id]"), ("[1]", "object")] {
        let failure = text(json!([]), source).unwrap_err();
        assert!(failure.kind.class().0 == 400 && failure.reason.contains(cause), "{source}: {failure}");
    }
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    let grok = |pattern: &str| json!({"grok": {"field": "m", "patterns": [pattern], "ecs_compatibility": "v1", "pattern_definitions": {"A": "%{B}", "B": "%{A}"}}});
    for (processor, name) in [
        (json!({"geoip": {"field": "ip"}}), "[geoip]"),
        (json!({"drop": {"on_failure": [{"enrich": {}}]}}), "[enrich]"),
        (json!({"trim": {"field": "a", "colour": 1}}), "[colour]"),
        (json!({"drop": {"if": "for (x in ctx.a) {}"}}), "[for]"),
        (json!({"drop": {"if": "ctx.a = 1"}}), "change nothing"),
        (json!({"script": {"id": "stored"}}), "[id]"),
        (json!({"set": {"field": "a", "value": "{{>partial}}"}}), ">partial"),
        (json!({"date": {"field": "t", "formats": ["MMM"], "locale": "de"}}), "[locale]"),
        (json!({"fingerprint": {"fields": ["a"], "method": "MD5"}}), "[method]"),
        (json!({"user_agent": {"field": "a", "regex_file": "own.yml"}}), "[regex_file]"),
        (json!({"dissect": {"field": "m", "pattern": "%{*k} %{v}"}}), "%{&k}"),
        (grok("%{HAPROXYHTTP}"), "[HAPROXYHTTP"),
        (grok("%{NONESUCH}"), "[NONESUCH]"),
        (grok("%{A}"), "inside itself"),
    ] {
        let failure = parse(&json!([processor])).err().unwrap();
        assert!(failure.kind.class().0 == 400 && failure.reason.contains(name), "{processor}: {failure}");
    }
}

#[test]
fn no_pipeline_makes_a_document_grow_nest_or_run_without_bound() {
    let repeated = |processor: Value, times| Value::from(vec![processor; times]);
    let doubling = json!({"set": {"field": "s", "value": "{{{s}}}{{{s}}}", "ignore_failure": true}});
    let mut definitions: Value = (0..30).map(|n| (format!("P{n}"), format!("%{{P{0}}}%{{P{0}}}", n + 1))).collect();
    definitions["P30"] = "x".repeat(100).into();
    let each = |processor| json!({"foreach": {"field": "l", "processor": processor}});
    for (processors, cause) in [
        (repeated(doubling, 40), "128 MB"),
        (repeated(json!({"rename": {"field": "s", "target_field": "s.s", "override": true}}), 200), "128 deep"),
        (repeated(json!({"script": "ctx.s = [ctx.s]"}), 200), "deep"),
        (json!([each(each(each(json!({"terminate": {"if": "false"}}))))]), "at most"),
        (json!([{"grok": {"field": "s", "patterns": [r"^(?:\w+\w+)+(?<!a)$"]}}]), "too costly"),
        (json!([{"grok": {"field": "s", "patterns": ["%{P0}"], "pattern_definitions": definitions}}]), "expands"),
        (json!([{"pipeline": {"name": "main"}}]), "Cycle"),
    ] {
        let source = json!({"s": "a".repeat(64), "l": vec![0; 110]}).to_string();
        let reason = text(processors, &source).unwrap_err().reason;
        assert!(reason.contains(cause), "{cause}: {reason}");
    }
}

#[test]
fn a_rename_that_fails_loses_nothing() {
    let source = json!({"l": [1, 2, 3], "s": "text"});
    for field in ["l", "l.1"] {
        let rename = json!({"rename": {"field": field, "target_field": "s.inner", "ignore_failure": true}});
        assert_eq!(edited(rename, source.clone()), source);
    }
}

#[test]
fn terminate_ends_one_pipeline_and_reroute_ends_all() {
    let mark = |field| json!({"set": {"field": field, "value": 1}});
    let with =
        |inner| json!({"main": [{"pipeline": {"name": "inner"}}, mark("outer")], "inner": [inner, mark("inner")]});
    assert_eq!(pass(&with(json!({"terminate": {}})), "{}").unwrap().0, r#"{"outer":1}"#);

    let reroute = with(json!({"reroute": {"dataset": ["{{none}}", "{{app}}", "other"]}}));
    let (source, metadata, fate) = pass(&reroute, r#"{"app":"Web-Shop","event.dataset":"x"}"#).unwrap();
    assert_eq!((&*metadata.index, fate), ("logs-web_shop-default", Fate::Rerouted));
    let stream = json!({"type": "logs", "dataset": "web_shop", "namespace": "default"});
    assert_eq!(source, json!({"app": "Web-Shop", "event.dataset": "web_shop", "data_stream": stream}).to_string());
}

#[test]
fn options_that_opensearch_lacks_work_as_in_elasticsearch() {
    for (processor, source, expected) in [
        (json!({"set": {"field": "b", "copy_from": "a"}}), json!({"a": [1]}), json!({"a": [1], "b": [1]})),
        (
            json!({"set": {"field": "a", "value": "{{a}}", "media_type": "application/x-www-form-urlencoded"}}),
            json!({"a": "x y&"}),
            json!({"a": "x+y%26"}),
        ),
        (
            json!({"remove": {"keep": ["a.b", "d"]}}),
            json!({"a": {"b": 1, "c": 2}, "d": {"e": 3}, "f": 4}),
            json!({"a": {"b": 1}, "d": {"e": 3}}),
        ),
        (
            json!({"dot_expander": {"field": "*", "override": true}}),
            json!({"a.b": 1, "a": {"b": 2}, "c.d": 3}),
            json!({"a": {"b": 1}, "c": {"d": 3}}),
        ),
        (
            json!({"json": {"field": "j", "add_to_root": true, "add_to_root_conflict_strategy": "merge"}}),
            json!({"j": r#"{"j":0,"o":{"b":2}}"#, "o": {"a": 1}}),
            json!({"j": 0, "o": {"a": 1, "b": 2}}),
        ),
        (
            json!({"foreach": {"field": "o", "processor": {"uppercase": {"field": "_ingest._key"}}}}),
            json!({"o": {"a": 1, "b": 2}}),
            json!({"o": {"A": 1, "B": 2}}),
        ),
        (json!({"bytes": {"field": "b"}}), json!({"b": "1.5kb"}), json!({"b": 1536})),
    ] {
        assert_eq!(edited(processor.clone(), source), expected, "{processor}");
    }
}

#[test]
fn a_date_keeps_its_own_offset_and_gets_the_current_year() {
    let date = json!({"date": {"field": "t", "formats": ["dd/MMM/yyyy:H:m:s Z", "MMM  d HH:mm:ss", "yyyy-MM-dd HH:mm zz"], "timezone": "Asia/Tokyo"}});
    for (given, expected) in [
        ("10/Oct/2000:13:55:36 -0700", "2000-10-11T05:55:36.000+09:00"),
        ("2017-07-31 13:36 CEST", "2017-07-31T20:36:00.000+09:00"),
        ("Feb  3 01:02:03", "2027-02-03T01:02:03.000+09:00"),
    ] {
        assert_eq!(edited(date.clone(), json!({"t": given}))["@timestamp"], expected);
    }
}

#[test]
fn a_uri_is_cut_up_as_it_stands() {
    let parts = |uri: &str| {
        edited(json!({"uri_parts": {"field": "u", "keep_original": false}}), json!({"u": uri}))["url"].take()
    };
    assert_eq!(
        parts("http://ada:pw@example.org:80/a%20b/pot.gif?k=v#top"),
        json!({"scheme": "http", "domain": "example.org", "port": 80, "user_info": "ada:pw", "username": "ada",
            "password": "pw", "path": "/a b/pot.gif", "extension": "gif", "query": "k=v", "fragment": "top"})
    );
    assert_eq!(parts("/v1.2/pots"), json!({"scheme": null, "domain": null, "path": "/v1.2/pots"}));
    assert_eq!(parts("https://[::1]/a b%")["path"], "/a b%");
    assert!(text(json!([{"uri_parts": {"field": "u"}}]), r#"{"u":"not a uri"}"#).is_err());
}

/// The example in Elasticsearch's reference.
#[test]
fn a_fingerprint_is_that_of_elasticsearch() {
    let user = json!({"last_name": "Smith", "first_name": "John", "date_of_birth": "1980-01-15", "is_active": true});
    let hashed = edited(json!({"fingerprint": {"fields": ["user"]}}), json!({"user": user}));
    assert_eq!(hashed["fingerprint"], "WbSUPW4zY1PBPehh2AA/sSxiRjw=");
}

#[test]
fn the_common_schema_renames_the_fields_of_built_in_patterns() {
    let grok = json!({"grok": {"field": "m", "patterns": ["%{COMBINEDAPACHELOG}"], "ecs_compatibility": "v1"}});
    let line = r#"192.0.2.7 - ada [10/Oct/2000:13:55:36 -0700] "GET /a?b HTTP/1.0" 200 - "-" "curl/8""#;
    let expected = json!({
        "m": line, "source": {"address": "192.0.2.7"}, "user": {"name": "ada"}, "url": {"original": "/a?b"},
        "timestamp": "10/Oct/2000:13:55:36 -0700", "user_agent": {"original": "curl/8"},
        "http": {"request": {"method": "GET"}, "version": "1.0", "response": {"status_code": 200}},
    });
    assert_eq!(edited(grok, json!({"m": line})), expected);
}

#[test]
#[ignore = "compiles 300 expressions"]
fn every_built_in_grok_pattern_compiles() {
    let failures = ::grok::patterns().iter().filter_map(|(name, _)| {
        Some((name, parse(&json!([{"grok": {"field": "m", "patterns": [format!("%{{{name}}}")]}}])).err()?.reason))
    });
    assert_eq!(failures.collect::<Vec<_>>(), []);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_number_keeps_its_value_and_a_long_one_its_digits(
        numbers in prop::collection::vec(r"-?(0|[1-9]0{0,22}[0-9])(\.0{0,20}[0-9])?", 1..8),
    ) {
        let source = format!(r#"{{"a":[{}]}}"#, numbers.join(","));
        let moved = text(json!([{"rename": {"field": "a", "target_field": "b"}}]), &source).unwrap();
        let plain = |number: &str| match number.contains('.') {
            true => number.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => number.to_owned(),
        };
        let kept: Vec<_> = moved[6..moved.len() - 2].split(',').map(plain).collect();
        prop_assert_eq!(kept, numbers.iter().map(|number| plain(number)).collect::<Vec<_>>());
    }

    #[test]
    fn any_pattern_and_any_text_give_a_document_or_a_400(pattern in r"([%{}()\[\]\\?<>:/+*&#^$.,é a1-]|%\{a\}|\{\{){0,8}", line in r#"[é a1,"%=<>/:-]{0,10}"#) {
        for processor in [
            json!({"grok": {"field": "m", "patterns": [pattern], "pattern_definitions": {"a": "a"}}}),
            json!({"dissect": {"field": "m", "pattern": pattern}}),
            json!({"set": {"field": line, "value": pattern}}),
            json!({"kv": {"field": "m", "field_split": pattern, "value_split": "=", "trim_key": "a"}}),
            json!({"csv": {"field": "m", "target_fields": ["a", "b"], "trim": true}}),
            json!({"date": {"field": "m", "formats": ["TAI64N", pattern]}}),
            json!({"uri_parts": {"field": "m"}}),
            json!({"urldecode": {"field": "m"}}),
        ] {
            let outcome = text(json!([processor]), &json!({"m": line}).to_string());
            prop_assert!(outcome.err().is_none_or(|failure| failure.kind.class().0 == 400));
        }
    }
}

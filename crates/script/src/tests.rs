use serde_json::json;

use super::*;

fn pot() -> Json {
    json!({"n": 3, "name": "Pot", "tags": ["red", "tan"], "shelf": {"no": 4}})
}

fn edit(source: &str) -> Result<Json> {
    let mut ctx = pot();
    let edited = Script::parse(&json!({"source": source, "params": {"tag": "tan"}}), Purpose::Edit)?.edit(&mut ctx);
    assert!(edited.is_ok() || ctx == pot());
    edited.map(|()| ctx)
}

#[test]
fn expressions_have_the_values_that_painless_gives_them() {
    for (expression, value) in [
        ("1 + 2 * 3 - 8 / 3 % 2", json!(7)),
        ("02000 + 0", json!(1024)),
        ("7 / 2.0", json!(3.5)),
        ("-ctx.n", json!(-3)),
        ("(int) 3.9", json!(3)),
        ("(double) ctx.n / 2", json!(1.5)),
        ("1e3 + 2L", json!(1002.0)),
        ("'a' + 1 + 2.0 + null + true", json!("a12.0nulltrue")),
        ("'' + 1e7 + ' ' + 1.5e-4", json!("1.0E7 1.5E-4")),
        ("'' + ctx.tags + ctx.shelf", json!("[red, tan]{no=4}")),
        ("ctx.n == 3.0", json!(true)),
        ("ctx.n.equals(3.0)", json!(false)),
        ("ctx.name == 'Pot'", json!(true)),
        ("ctx.tags == ['red', 'tan']", json!(true)),
        ("ctx.none == null", json!(true)),
        ("ctx.none?.a?.b", json!(null)),
        ("ctx.none?.contains('x')", json!(null)),
        ("ctx.none ?: 'else'", json!("else")),
        ("ctx['shelf'].no", json!(4)),
        ("ctx.tags[-1]", json!("tan")),
        ("ctx.tags.length", json!(2)),
        ("ctx.none != null && ctx.none.a", json!(false)),
        ("ctx.n > 2 || ctx.none.a", json!(true)),
        ("!(ctx.n <= 3)", json!(false)),
        ("ctx.n < 3 ? 'a' : ctx.n < 4 ? 'b' : 'c'", json!("b")),
        ("ctx.tags.contains(params.tag)", json!(true)),
        ("ctx.tags.indexOf('blue')", json!(-1)),
        ("[1, 2].contains(ctx.n)", json!(false)),
        ("ctx.containsKey('shelf')", json!(true)),
        ("ctx.getOrDefault('none', 9)", json!(9)),
        ("ctx.name instanceof String && ctx.tags instanceof List && !(ctx.none instanceof Map)", json!(true)),
        ("ctx.name.toLowerCase().substring(1)", json!("ot")),
        ("'a\\'b'.length()", json!(3)),
        ("'😀x'.indexOf('x')", json!(2)),
        ("' a,b '.trim().splitOnToken(',')[1]", json!("b")),
        ("'aXa'.replace('a', 'bb')", json!("bbXbb")),
        ("Math.max(ctx.n, 5)", json!(5.0)),
        ("Math.round(-2.5)", json!(-2)),
        ("Integer.parseInt('-12')", json!(-12)),
        ("['k': [ctx.n]]", json!({"k": [3]})),
        ("ctx.tags.remove(0)", json!("red")),
        ("ctx.n++ + ctx.n", json!(7)),
    ] {
        assert_eq!(
            edit(&format!("ctx.out = {expression}")).map(|mut ctx| ctx["out"].take()),
            Ok(value),
            "{expression}"
        );
    }
}

#[test]
fn lists_and_maps_are_shared_and_not_copied() {
    let source = "def tags = ctx.tags; def old = ctx.shelf; /* moves */ ctx.shelf = 1; tags.add('new'); // grows
        old.no += 1; ctx.former = old; ctx.remove('name'); ctx.made = new HashMap(); ctx.made.put('a', [:])";
    let expected = json!({"n": 3, "tags": ["red", "tan", "new"], "shelf": 1, "former": {"no": 5}, "made": {"a": {}}});
    assert_eq!(edit(source).unwrap().to_string(), expected.to_string());
}

#[test]
fn a_script_takes_one_branch_and_stops_at_return() {
    let source =
        "double half = ctx.n; if (half > 3) ctx.n = 0; else if (half == 3) { ctx.n = half / 2; return } ctx.n = 9";
    assert_eq!(edit(source).unwrap()["n"], 1.5);
}

#[test]
fn conditions_and_formulas_give_their_last_value() {
    let script = |source: &str, purpose| Script::parse(&json!(source), purpose);
    assert_eq!(script("ctx.shelf?.no == 4", Purpose::Condition).unwrap().holds_for(&pot()), Ok(true));
    assert!(script("ctx.none", Purpose::Condition).unwrap().holds_for(&pot()).is_err());
    assert!(script("ctx.tags.add('x')", Purpose::Condition).is_err() && script("ctx.n", Purpose::Formula).is_err());

    let ratio = script("params.b == null ? null : params.a / params.b", Purpose::Formula).unwrap();
    assert_eq!(ratio.number_with(&[("a", Some(1.0)), ("b", Some(0.0))]), Ok(Some(f64::INFINITY)));
    assert_eq!(ratio.number_with(&[("a", Some(1.0)), ("b", None)]), Ok(None));
    assert_eq!(Script::try_from(Stored::from(ratio.clone())), Ok(ratio));
}

#[test]
fn each_failure_names_its_cause() {
    let doubled = |first: &str, step: &str| format!("def a = {first}; {} ctx.a = a", step.repeat(60));
    for (source, cause) in [
        ("for (def t : ctx.tags) {}", "[for] is not supported"),
        ("ctx.tags.removeIf(t -> t == 'x')", "[removeIf] is not supported"),
        ("ctx.name =~ /P/", "regular expressions"),
        ("ctx.n = doc['n'].value", "[doc] is not supported"),
        ("ctx.at = ZonedDateTime.parse(ctx.name)", "[ZonedDateTime.parse] is not supported"),
        ("int twice(int n) { 2 * n }", "functions ([twice])"),
        ("ctx.n = ctx.n & 1", "[&] is not supported"),
        ("if (true) { def a = 1 } ctx.n = a", "[a] is not defined"),
        ("ctx.none.a = 1", "cannot access [a] of null"),
        ("ctx.n = 1; ctx.none += 1", "expected a number, but found null"),
        ("ctx.n /= 0", "division by zero"),
        ("ctx.n *= 9000000000000000000L", "overflows"),
        ("ctx.n = ctx.tags[2]", "outside a list of 2"),
        ("ctx.shelf.up = [ctx]", "cannot hold itself"),
        (&doubled("'x'", "a += a;"), "more than 134217728 bytes"),
        (&doubled("[1]", "a = [a, a];"), "more than 134217728 bytes"),
        (&"(".repeat(10_000), "nested more than"),
        (&"1+".repeat(10_000), "operators"),
    ] {
        let error = edit(source).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(edit(&format!("ctx.n = {}1", "1+".repeat(290))).unwrap()["n"], 291);
}

#[test]
fn no_mixture_of_operations_panics() {
    const VALUES: [&str; 10] = ["ctx", "ctx.tags", "ctx.shelf", "ctx.name", "a", "-1", "0", "2.5", "null", "'no'"];
    const FORMS: [&str; 16] = [
        "#.add(#)",
        "#.addAll(#)",
        "#.put(#, #)",
        "#.putAll(#)",
        "#.remove(#)",
        "#.contains(#)",
        "#.substring(#, #)",
        "#.get(#)",
        "#[#]",
        "(#[#] = #)",
        "(a = #)",
        "(# + #)",
        "(# % #)",
        "(# == #)",
        "[#, #]",
        "[#: #]",
    ];
    fn expression(random: &mut fastrand::Rng, depth: u32) -> String {
        if depth == 0 || random.bool() {
            return random.choice(VALUES).unwrap().to_owned();
        }
        let mut parts = random.choice(FORMS).unwrap().split('#');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &expression(random, depth - 1) + part)
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut script =
        || format!("def a = ctx.tags; {}; ctx.out = {}", expression(&mut random, 2), expression(&mut random, 3));
    let succeeded = (0..20_000).filter(|_| edit(&script()).is_ok()).count();
    assert!((4000..16_000).contains(&succeeded), "{succeeded}");
}

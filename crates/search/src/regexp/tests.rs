use fastrand::Rng;

use super::*;

fn pattern(text: &str, syntax: Syntax, ignores_case: bool) -> Regexp {
    Regexp::new(text, syntax, ignores_case, MAX_STATES, &mut Effort::default()).unwrap()
}

#[test]
fn an_expression_matches_whole_terms_in_lucenes_syntax() {
    for (pattern, matching, other) in [
        ("a|bc", "bc", "abc"),
        ("^a$", "^a$", "a"),
        ("a.@", "a\nbc", "a"),
        (r#""a.b"+"#, "a.ba.b", "axb"),
        ("(ab){2,3}", "abab", "ab"),
        ("a+?b", "b", "c"),
        (r"[^a-c&\d]\w\.", "x_.", "&_."),
        ("[[]é", "[é", "é"),
        ("*a|#", "*a", "a"),
        ("a~(bc)", "abd", "abc"),
        ("a.*&.*z", "abz", "abc"),
        ("<5-110>", "00110", "111"),
        ("<05-11>", "07", "7"),
        ("", "", "a"),
    ] {
        let regexp = compile(pattern).unwrap();
        assert!(regexp.is_match(matching) && !regexp.is_match(other), "{pattern}");
    }
}

#[test]
fn an_operator_that_is_off_is_plain() {
    let only = |names| Syntax::Regexp(Operators::named(names).unwrap());
    assert!(pattern("a~b&<1>#@", only("NONE"), false).is_match("a~b&<1>#@"));
    assert!(pattern("~<1-2>@", only("interval|ANYSTRING"), false).is_match("~2 and more"));
    assert!(Operators::named("SOME").is_none());
}

#[test]
fn wildcards_have_two_signs_and_ignore_only_the_case_of_ascii() {
    assert!(pattern(r"a?.**\*\", Syntax::Wildcard, false).is_match(r"aé.bc*\"));
    let prefix = pattern("É*a", Syntax::Prefix, true);
    assert!(prefix.is_match("É*Ab") && !prefix.is_match("é*a") && !prefix.is_match("Éba"));
    assert!(pattern("É[a]", Syntax::Regexp(Operators::ALL), true).is_match("éA"));
}

#[test]
fn an_interval_has_just_its_numbers() {
    for (least, most) in [(0, 0), (0, 10), (7, 1203), (99, 100), (120, 345)] {
        let regexp = compile(&format!("<{least}-{most}>")).unwrap();
        assert!((0..1500).all(|number| regexp.is_match(&number.to_string()) == (least..=most).contains(&number)));
    }
}

#[test]
fn an_expression_that_is_malformed_or_huge_is_refused() {
    let (long, deep) = ("a".repeat(10_001), "(".repeat(200));
    let malformed = ["a)|(b", "(a", "[a", "a{x}", "a{3,1}", "a|", "\\", r"\b", "[b-a]", "<1>", &long, &deep];
    for pattern in malformed.into_iter().chain(["(.{999}){999}", ".*a.{20}", &"a?".repeat(5000)]) {
        assert!(compile(pattern).is_err(), "{pattern}");
    }
    let spent = Regexp::new("a*b", Syntax::Wildcard, false, MAX_STATES, &mut Effort(MAX_EFFORT));
    assert!(spent.is_err_and(|error| error.to_string().contains("steps")));
}

type Meaning = Box<dyn Fn(&str) -> bool>;

/// An expression over `a` and `b`, with what it means by definition.
fn random(rng: &mut Rng, depth: u32) -> (String, Meaning) {
    if depth == 0 {
        let letter = ["a", "b", "."][rng.usize(..3)];
        return (letter.into(), Box::new(move |text| text == letter || letter == "." && text.len() == 1));
    }
    let ((left, l), (right, r)) = (random(rng, depth - 1), random(rng, depth - 1));
    fn repeats(text: &str, once: &Meaning, least: u32, most: u32) -> bool {
        let from = |at| once(&text[..at]) && repeats(&text[at..], once, least.saturating_sub(1), most - 1);
        least == 0 && text.is_empty() || most > 0 && (usize::from(least == 0)..=text.len()).any(from)
    }
    match rng.u32(..7) {
        0 => (format!("({left}|{right})"), Box::new(move |text| l(text) || r(text))),
        1 => (format!("({left}&{right})"), Box::new(move |text| l(text) && r(text))),
        2 => (format!("(~{left})"), Box::new(move |text| !l(text))),
        3 => (format!("({left}*)"), Box::new(move |text| repeats(text, &l, 0, u32::MAX))),
        4 => (format!("({left}{{2,3}})"), Box::new(move |text| repeats(text, &l, 2, 3))),
        _ => {
            let splits = move |text: &str| (0..=text.len()).any(|at| l(&text[..at]) && r(&text[at..]));
            (format!("({left}{right})"), Box::new(splits))
        }
    }
}

#[test]
fn a_table_matches_what_its_expression_means() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let (pattern, means) = random(&mut rng, 3);
        let regexp = compile(&pattern).unwrap();
        for _ in 0..20 {
            let text: String = (0..rng.usize(..6)).map(|_| rng.char('a'..='c')).collect();
            assert_eq!(regexp.is_match(&text), means(&text), "{pattern} on [{text}]");
        }
    }
}

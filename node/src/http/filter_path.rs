//! `?filter_path`: keeps or drops parts of a reply.
//!
//! Logstash and Filebeat send it with every bulk, so it takes one pass and builds no tree. All paths are followed at
//! once: a set of bits says which of their steps the next key is compared with.

use std::borrow::Cow;

use model::{Failure, Kind, wildcard};

use super::tokens::Tokens;

/// Positions in [`FilterPath::steps`].
type Steps = u128;

/// Filtering recurses, and `**` follows a document to any depth.
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub(super) struct FilterPath {
    /// The dotted parts of all paths, one path after another.
    steps: Vec<Step>,
    first: Steps,
    last: Steps,
    /// The steps of the paths that start with a minus.
    excluding: Steps,
}

enum Step {
    Key(String),
    Pattern(String),
    /// `**`: any number of keys.
    AnyDepth,
}

impl FilterPath {
    /// `None` if there is no path.
    pub(super) fn new(paths: &[String]) -> Result<Option<Self>, Failure> {
        let mut filter = Self::default();
        for path in paths.iter().map(|path| path.trim()) {
            let excluded = path.strip_prefix('-');
            let start = filter.steps.len();
            filter.steps.extend(steps(excluded.unwrap_or(path)));
            let end = filter.steps.len();
            if end > Steps::BITS as usize {
                let reason = format!("[filter_path] may hold at most {} dotted parts", Steps::BITS);
                return Err(Kind::IllegalArgument.because(reason));
            }
            if start < end {
                filter.first |= 1 << start;
                filter.last |= 1 << (end - 1);
                filter.excluding |= (start..end).filter(|_| excluded.is_some()).map(|at| 1 << at).sum::<Steps>();
            }
        }
        Ok((filter.first != 0).then_some(filter))
    }

    pub(super) fn apply(&self, json: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut pass = Pass { filter: self, tokens: Tokens(json), out: Vec::new() };
        let is_array = pass.tokens.peek() == Some(b'[');
        let kept = pass.value(self.first, self.first & !self.excluding == 0, 0)?;
        Ok(if kept { pass.out } else { Vec::from(if is_array { "[]" } else { "{}" }) })
    }

    /// The steps that come after `key`, and the last steps of the paths that end at it.
    fn follow(&self, mut current: Steps, key: &str) -> (Steps, Steps) {
        let (mut stay, mut taken) = (0, 0);
        while current != 0 {
            let at = current.trailing_zeros();
            let step: Steps = 1 << at;
            current ^= step;
            match &self.steps[at as usize] {
                Step::Key(name) if name == key => taken |= step,
                Step::Pattern(pattern) if wildcard::matches(pattern, key) => taken |= step,
                Step::AnyDepth if self.last & step != 0 => taken |= step,
                Step::AnyDepth => (stay, current) = (stay | step, current | step << 1),
                Step::Key(_) | Step::Pattern(_) => {}
            }
        }
        (stay | (taken & !self.last) << 1, taken & self.last)
    }
}

/// Splits a path at each dot that no backslash escapes.
fn steps(path: &str) -> impl Iterator<Item = Step> {
    let mut previous = ' ';
    let parts = path.split(move |c| std::mem::replace(&mut previous, c) != '\\' && c == '.');
    parts.filter(|part| !part.is_empty()).map(|part| match part.replace("\\.", ".") {
        part if part == "**" => Step::AnyDepth,
        part if part.contains('*') => Step::Pattern(part),
        part => Step::Key(part),
    })
}

struct Pass<'a> {
    filter: &'a FilterPath,
    tokens: Tokens<'a>,
    out: Vec<u8>,
}

impl Pass<'_> {
    /// Filters the next value, and returns whether any of it is kept. If not, the caller takes the output back.
    fn value(&mut self, mut steps: Steps, included: bool, depth: usize) -> Result<bool, Failure> {
        if included {
            steps &= self.filter.excluding;
        }
        let undecided = if included { steps != 0 } else { steps & !self.filter.excluding != 0 };
        if undecided && matches!(self.tokens.peek(), Some(b'{' | b'[')) {
            return self.container(steps, included, depth);
        }
        let value = self.tokens.value();
        if included {
            self.out.extend_from_slice(value);
        }
        Ok(included)
    }

    fn container(&mut self, steps: Steps, included: bool, depth: usize) -> Result<bool, Failure> {
        if depth > MAX_DEPTH {
            let reason = format!("[filter_path] follows a reply at most {MAX_DEPTH} levels deep");
            return Err(Kind::IllegalArgument.because(reason));
        }
        let opening = self.tokens.next().unwrap_or_default();
        self.out.extend_from_slice(opening);
        let (mut empty, mut any_kept) = (true, false);
        while self.tokens.peek().is_some_and(|byte| byte != b'}' && byte != b']') {
            if !std::mem::take(&mut empty) {
                self.tokens.next();
            }
            let mark = self.out.len();
            if any_kept {
                self.out.push(b',');
            }
            let kept = if opening == b"{" {
                self.member(steps, included, depth + 1)?
            } else {
                self.value(steps, included, depth + 1)?
            };
            if !kept {
                self.out.truncate(mark);
            }
            any_kept |= kept;
        }
        self.out.extend_from_slice(self.tokens.next().unwrap_or_default());
        Ok(any_kept || empty && included)
    }

    fn member(&mut self, steps: Steps, included: bool, depth: usize) -> Result<bool, Failure> {
        let key = self.tokens.next().unwrap_or_default();
        self.tokens.next();
        let (steps, ended) = self.filter.follow(steps, &decode(key));
        if ended & self.filter.excluding != 0 {
            self.tokens.value();
            return Ok(false);
        }
        self.out.extend_from_slice(key);
        self.out.push(b':');
        self.value(steps, included || ended != 0, depth)
    }
}

fn decode(key: &[u8]) -> Cow<'_, str> {
    match key {
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => str::from_utf8(text).unwrap_or_default().into(),
        _ => serde_json::from_slice::<String>(key).unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::Value;

    use super::*;

    fn filtered(paths: &str, json: &str) -> Result<String, Failure> {
        let paths: Vec<_> = paths.split(',').map(String::from).collect();
        Ok(String::from_utf8(FilterPath::new(&paths)?.unwrap().apply(json.as_bytes())?).unwrap())
    }

    #[test]
    fn paths_cross_arrays_and_what_they_empty_is_dropped() {
        let reply = r#"{"took":1,"items":[{"a":{"n":1.10,"e":{}}},{"b":{"n":2,"x.\u0079":[ 3 ]}}]}"#;
        for (paths, expected) in [
            ("took,items.*.n", r#"{"took":1,"items":[{"a":{"n":1.10}},{"b":{"n":2}}]}"#),
            ("items.*.e", r#"{"items":[{"a":{"e":{}}}]}"#),
            ("**.n,-**.b", r#"{"items":[{"a":{"n":1.10}}]}"#),
            ("**.took", r#"{"took":1}"#),
            ("items.b.**", r#"{"items":[{"b":{"n":2,"x.\u0079":[ 3 ]}}]}"#),
            (r"it*s.b.x\.y", r#"{"items":[{"b":{"x.\u0079":[ 3 ]}}]}"#),
            ("-items.*.n,-items.b.x*", r#"{"took":1,"items":[{"a":{"e":{}}}]}"#),
            ("took.more,nothing", "{}"),
        ] {
            assert_eq!(filtered(paths, reply).as_deref(), Ok(expected), "{paths}");
        }
    }

    #[test]
    fn too_many_steps_or_levels_are_refused() {
        assert!(filtered(&["a"; 128].join(","), "{}").is_ok());
        assert!(filtered(&["a"; 129].join("."), "{}").is_err());
        assert!(filtered("**.a", &("[".repeat(100_000) + &"]".repeat(100_000))).is_err());
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), r#"[a"\\,\]}]{0,3}"#.prop_map(Value::from)];
        leaf.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec(("[abc]", inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_result_is_json_that_the_same_filter_leaves_alone(
            json in any_json(),
            paths in r"-?(a|b|\*|\*\*)(\.(a|b|\*|\*\*)){0,2}(,-?[ab*](\.[ab*])?){0,2}",
        ) {
            let once = filtered(&paths, &serde_json::json!({"a": json}).to_string()).unwrap();
            prop_assert!(serde_json::from_str::<Value>(&once).is_ok(), "{once}");
            prop_assert_eq!(filtered(&paths, &once).unwrap(), once);
        }
    }
}

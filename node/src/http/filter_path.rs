//! `?filter_path`: keeps or drops parts of a reply.
//!
//! Logstash and Filebeat send it with every bulk, so it takes one pass and builds no tree. All paths are followed at
//! once: a set of bits says which of their steps the next key is compared with.

use std::borrow::Cow;

use model::{Failure, Kind, wildcard};

use super::tokens::Tokens;

/// Positions in [`FilterPath::steps`].
type Steps = u128;

/// `**` follows a document to any depth.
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

/// A filter at work on one reply, which it takes piece by piece.
pub(super) struct Filtering {
    filter: FilterPath,
    /// The containers that are being filtered, from the outermost.
    open: Vec<Container>,
    /// How deep the last piece ended in a value that is kept or dropped whole, and whether it is kept.
    within: (usize, bool),
    /// What has not been handed out yet.
    out: Vec<u8>,
}

struct Container {
    is_object: bool,
    steps: Steps,
    included: bool,
    is_empty: bool,
    /// Whether any of it is kept. Until then, the output may be taken back to `mark`.
    is_kept: bool,
    mark: usize,
}

impl Filtering {
    pub(super) fn new(filter: FilterPath) -> Self {
        Self { filter, open: Vec::new(), within: (0, false), out: Vec::new() }
    }

    /// Returns the output that is certain by now. A piece must not end within a token, or between a key and its value.
    pub(super) fn feed(&mut self, json: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut tokens = Tokens(json);
        while let Some(byte) = tokens.peek() {
            match byte {
                _ if self.within.0 > 0 => self.pass(&mut tokens),
                b',' => _ = tokens.next(),
                b'}' | b']' => self.close(tokens.next().unwrap_or_default()),
                _ => self.item(&mut tokens)?,
            }
        }
        let certain = self.open.iter().find(|container| !container.is_kept).map_or(self.out.len(), |it| it.mark);
        self.open.iter_mut().for_each(|container| container.mark = container.mark.saturating_sub(certain));
        let uncertain = self.out.split_off(certain);
        Ok(std::mem::replace(&mut self.out, uncertain))
    }

    /// Takes a member of an object, an item of an array, or the whole reply.
    fn item(&mut self, tokens: &mut Tokens) -> Result<(), Failure> {
        let FilterPath { first, excluding, .. } = self.filter;
        let (mut steps, mut included, mut follows, mut key) = (first, first & !excluding == 0, false, None);
        if let Some(parent) = self.open.last_mut() {
            parent.is_empty = false;
            (steps, included, follows) = (parent.steps, parent.included, parent.is_kept);
            key = parent.is_object.then(|| tokens.next()).flatten();
        }
        if let Some(key) = key {
            tokens.next();
            let (next, ended) = self.filter.follow(steps, &decode(key));
            (steps, included) = if ended & excluding != 0 { (0, false) } else { (next, included || ended != 0) };
        }
        if included {
            steps &= excluding;
        }
        let undecided = if included { steps != 0 } else { steps & !excluding != 0 };
        let opening = tokens.peek().filter(|byte| undecided && matches!(byte, b'{' | b'['));

        let mark = self.out.len();
        if included || opening.is_some() {
            self.out.extend(follows.then_some(b','));
            key.into_iter().for_each(|key| self.out.extend(key.iter().chain(b":")));
        }
        let Some(opening) = opening else {
            self.within.1 = included;
            self.pass(tokens);
            return Ok(());
        };
        if self.open.len() > MAX_DEPTH {
            let reason = format!("[filter_path] follows a reply at most {MAX_DEPTH} levels deep");
            return Err(Kind::IllegalArgument.because(reason));
        }
        tokens.next();
        self.out.push(opening);
        self.open.push(Container { is_object: opening == b'{', steps, included, is_empty: true, is_kept: false, mark });
        Ok(())
    }

    fn pass(&mut self, tokens: &mut Tokens) {
        let text = tokens.value(&mut self.within.0);
        if self.within.1 {
            self.keep(text);
        }
    }

    fn close(&mut self, closing: &[u8]) {
        match self.open.pop() {
            Some(it) if it.is_kept || it.is_empty && it.included || self.open.is_empty() => self.keep(closing),
            Some(dropped) => self.out.truncate(dropped.mark),
            None => {}
        }
    }

    fn keep(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
        self.open.iter_mut().rev().take_while(|container| !container.is_kept).for_each(|it| it.is_kept = true);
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
        in_pieces(paths, [json.as_bytes().to_vec()])
    }

    fn in_pieces(paths: &str, pieces: impl IntoIterator<Item = Vec<u8>>) -> Result<String, Failure> {
        let paths: Vec<_> = paths.split(',').map(String::from).collect();
        let mut filter = Filtering::new(FilterPath::new(&paths)?.unwrap());
        let pieces: Result<Vec<_>, _> = pieces.into_iter().map(|piece| filter.feed(&piece)).collect();
        Ok(String::from_utf8(pieces?.concat()).unwrap())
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
        fn the_result_is_json_that_the_same_filter_leaves_alone_however_it_is_cut(
            json in any_json(),
            paths in r"-?(a|b|\*|\*\*)(\.(a|b|\*|\*\*)){0,2}(,-?[ab*](\.[ab*])?){0,2}",
        ) {
            let json = serde_json::json!({"a": json}).to_string();
            let once = filtered(&paths, &json).unwrap();
            let tokens: Vec<_> = Tokens(json.as_bytes()).collect();
            let pieces = tokens.chunk_by(|a, b| *a == b":" || *b == b":").map(<[_]>::concat);
            prop_assert_eq!(&in_pieces(&paths, pieces).unwrap(), &once);
            prop_assert!(serde_json::from_str::<Value>(&once).is_ok(), "{once}");
            prop_assert_eq!(filtered(&paths, &once).unwrap(), once);
        }
    }
}

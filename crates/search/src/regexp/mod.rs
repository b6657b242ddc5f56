//! Lucene's regular expressions and wildcards, which match a whole term.
//!
//! They have intersections and complements, which no library offers. Derivatives give both for free, so an expression
//! becomes a table of states that way. Matching then costs one look-up for each character, whatever the expression.

mod algebra;
mod bytes;
mod syntax;
#[cfg(test)]
mod tests;

use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::algebra::{Algebra, Id};
pub(crate) use self::bytes::{Bytewise, Utf8};
pub(crate) use self::syntax::Operators;
use crate::Error;

/// No setting lifts the length of a pattern past this.
const MAX_CHARACTERS: usize = 10_000;
/// The most states, unless a query says otherwise.
pub(crate) const MAX_STATES: usize = 10_000;
/// What the table of an expression may take.
pub(crate) const MAX_MEMORY: usize = 512 << 10;
const MAX_EFFORT: usize = 4_000_000;

/// The steps spent on compiling. The patterns of one query share a limit.
#[derive(Default)]
pub(crate) struct Effort(usize);

/// How a pattern is read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Syntax {
    Regexp(Operators),
    /// `*` is any text, `?` any character, and a backslash makes the next character plain.
    Wildcard,
    Prefix,
    Literal,
}

pub(crate) struct Regexp {
    /// The expression tells apart only some ranges of characters, its classes. These are the first of each.
    classes: Vec<u32>,
    ascii: [u8; 128],
    /// By state, then by class. Nothing matches from state 0 on.
    next: Vec<u16>,
    accepts: Vec<bool>,
    start: u16,
    /// Every match holds it. It may be empty.
    pub(crate) piece: String,
}

/// A regular expression with every operator.
pub(crate) fn compile(pattern: &str) -> Result<Regexp, Error> {
    Regexp::new(pattern, Syntax::Regexp(Operators::ALL), false, MAX_STATES, &mut Effort::default())
}

/// `most` is an index's `max_regex_length`.
pub(crate) fn check_length(pattern: &str, most: u32) -> Result<(), Error> {
    let reason = || format!("a regular expression may have at most {most} characters, by [index.max_regex_length]");
    pattern.chars().nth(most as usize).map_or(Ok(()), |_| Err(Error::IllegalArgument(reason())))
}

impl Regexp {
    pub(crate) fn new(
        pattern: &str,
        syntax: Syntax,
        ignores_case: bool,
        max_states: usize,
        effort: &mut Effort,
    ) -> Result<Self, Error> {
        if pattern.chars().nth(MAX_CHARACTERS).is_some() {
            return Err(Error::IllegalArgument(format!("a pattern may have at most {MAX_CHARACTERS} characters")));
        }
        let mut algebra = Algebra::new();
        let root = syntax::parse(pattern, syntax, ignores_case, &mut algebra)
            .map_err(|problem| Error::QueryShard(format!("the regular expression [{pattern}] {problem}")))?;
        let table = Self::tabulate(&mut algebra, root, max_states, MAX_EFFORT.saturating_sub(effort.0));
        effort.0 += algebra.steps();
        table.map_err(|limit| Error::IllegalArgument(format!("the pattern [{pattern}] is too complex: {limit}")))
    }

    fn tabulate(algebra: &mut Algebra, root: Id, max_states: usize, max_steps: usize) -> Result<Self, String> {
        let classes = algebra.classes();
        let max_states = max_states.min(MAX_MEMORY / 2 / classes.len()).min(u16::MAX.into());
        let mut states = vec![Algebra::NOTHING];
        states.extend((root != Algebra::NOTHING).then_some(root));
        let mut numbers: HashMap<Id, u16> = states.iter().copied().zip(0..).collect();
        let mut next = Vec::new();
        while let Some(&state) = states.get(next.len() / classes.len()) {
            let derived = algebra.derive(state, classes[next.len() % classes.len()], 0).ok_or("it nests too deeply")?;
            next.push(*numbers.entry(derived).or_insert_with(|| {
                states.push(derived);
                (states.len() - 1) as u16
            }));
            if states.len() - 1 > max_states {
                return Err(format!("it needs more than {max_states} states"));
            }
            if algebra.steps() > max_steps {
                return Err(format!("the patterns of a query may take {MAX_EFFORT} steps to compile"));
            }
        }
        Ok(Self {
            ascii: std::array::from_fn(|code| class_of(&classes, code as u32) as u8),
            accepts: states.iter().map(|&state| algebra.matches_empty(state)).collect(),
            start: numbers[&root],
            piece: algebra.longest_piece(root),
            classes,
            next,
        })
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.accepts(self.walk(text))
    }

    /// Whether the start of a term says little about it, as for `*ing` and `[0-9]+x`, so that most must be read.
    pub(crate) fn is_open_at_the_start(&self) -> bool {
        let goes_on = |&code: &u8| !self.is_stuck((0..8).fold(self.start, |state, _| self.step(state, code.into())));
        (b'0'..=b'z').filter(goes_on).count() >= 10
    }
}

fn class_of(classes: &[u32], code: u32) -> usize {
    classes.partition_point(|&first| first <= code) - 1
}

/// Decides on a term by reading it a character at a time.
pub(crate) trait Machine {
    type State: Copy;

    fn start(&self) -> Self::State;

    fn step(&self, state: Self::State, code: u32) -> Self::State;

    fn accepts(&self, state: Self::State) -> bool;

    /// True only if no more characters can lead to a match.
    fn is_stuck(&self, state: Self::State) -> bool;

    /// Every match starts with it.
    fn sure_start(&self) -> String;

    fn walk(&self, text: &str) -> Self::State {
        text.chars().fold(self.start(), |state, next| self.step(state, next.into()))
    }
}

impl Machine for Regexp {
    type State = u16;

    fn start(&self) -> u16 {
        self.start
    }

    #[inline]
    fn step(&self, state: u16, code: u32) -> u16 {
        let class = self.ascii.get(code as usize).map_or_else(|| class_of(&self.classes, code), |&class| class.into());
        self.next[usize::from(state) * self.classes.len() + class]
    }

    #[inline]
    fn accepts(&self, state: u16) -> bool {
        self.accepts[usize::from(state)]
    }

    #[inline]
    fn is_stuck(&self, state: u16) -> bool {
        state == 0
    }

    fn sure_start(&self) -> String {
        let only_next = |state: u16| {
            let row = &self.next[usize::from(state) * self.classes.len()..][..self.classes.len()];
            let (class, &next) =
                row.iter().enumerate().filter(|&(_, &next)| !self.is_stuck(next)).exactly_one().ok()?;
            let is_one_character = self.classes.get(class + 1) == Some(&(self.classes[class] + 1));
            Some((char::from_u32(self.classes[class]).filter(|_| is_one_character && !self.accepts(state))?, next))
        };
        // An intersection that nothing matches may go round for ever.
        let steps = std::iter::successors(only_next(self.start), |&(_, state)| only_next(state));
        steps.take(self.accepts.len()).map(|(character, _)| character).collect()
    }
}

//! Walks a dictionary beside an automaton.
//!
//! The automaton reads only what a term adds to the one before. Where it gets stuck, all terms with that start are
//! passed.

use engine::TermCursor;
use tantivy::postings::TermInfo;
use tantivy_fst::Automaton;

/// The terms from a cursor on that an automaton accepts.
pub(crate) struct Accepted<'a, A: Automaton> {
    cursor: TermCursor<'a>,
    automaton: A,
    /// The automaton's start, and its state after each byte of the cursor's term, as far as it has got.
    states: Vec<A::State>,
    /// Whether the cursor's term has been returned.
    is_spent: bool,
}

impl<'a, A: Automaton> Accepted<'a, A> {
    pub(crate) fn new(cursor: TermCursor<'a>, automaton: A) -> Self {
        Self { cursor, states: vec![automaton.start()], automaton, is_spent: false }
    }

    /// The next one with an ordinal below `end`.
    #[inline]
    pub(crate) fn next_before(&mut self, end: u64) -> Option<(&[u8], &TermInfo)> {
        let mut shared = if self.is_spent { self.cursor.advance() } else { self.states.len() - 1 };
        self.is_spent = false;
        loop {
            self.states.truncate(shared + 1);
            let term = self.cursor.term().filter(|_| self.cursor.ord() < end)?;
            for &byte in &term[self.states.len() - 1..] {
                match self.automaton.accept(&self.states[self.states.len() - 1], byte) {
                    state if self.automaton.can_match(&state) => self.states.push(state),
                    _ => break,
                }
            }
            shared = match self.states.get(term.len()) {
                Some(state) if self.automaton.is_match(state) => break,
                Some(_) => self.cursor.advance(),
                None => self.cursor.pass(self.states.len()),
            };
        }
        self.is_spent = true;
        Some((self.cursor.term()?, self.cursor.info()))
    }
}

//! A [`Machine`] reads characters, and a dictionary holds bytes. These are the two ways to join them.

use tantivy_fst::Automaton;

use super::Machine;

/// Feeds a machine the characters that bytes decode to.
pub(crate) struct Utf8<'a, M>(pub(crate) &'a M);

#[derive(Clone, Copy)]
pub(crate) struct Decoding<S> {
    state: S,
    /// The bits so far of a character, and how many of its bytes are to come.
    code: u32,
    missing: u32,
}

impl<M: Machine> Utf8<'_, M> {
    #[inline]
    pub(crate) fn matches(&self, term: &[u8]) -> bool {
        self.is_match(&term.iter().fold(self.start(), |at, &byte| self.accept(&at, byte)))
    }
}

impl<M: Machine> Automaton for Utf8<'_, M> {
    type State = Decoding<M::State>;

    fn start(&self) -> Self::State {
        Decoding { state: self.0.start(), code: 0, missing: 0 }
    }

    #[inline]
    fn is_match(&self, at: &Self::State) -> bool {
        self.0.accepts(at.state)
    }

    #[inline]
    fn can_match(&self, at: &Self::State) -> bool {
        !self.0.is_stuck(at.state)
    }

    #[inline]
    fn accept(&self, at: &Self::State, byte: u8) -> Self::State {
        let bits = u32::from(byte) & 0x7F >> byte.leading_ones();
        let (code, missing) = match byte.leading_ones() {
            0 => (bits, 0),
            1 => (at.code << 6 | bits, at.missing.saturating_sub(1)),
            bytes => (bits, bytes - 1),
        };
        Decoding { state: if missing == 0 { self.0.step(at.state, code) } else { at.state }, code, missing }
    }
}

/// Feeds a machine each byte as if it were a character.
pub(crate) struct Bytewise<'a, M>(pub(crate) &'a M);

impl<M: Machine> Automaton for Bytewise<'_, M> {
    type State = M::State;

    fn start(&self) -> M::State {
        self.0.start()
    }

    fn is_match(&self, state: &M::State) -> bool {
        self.0.accepts(*state)
    }

    fn can_match(&self, state: &M::State) -> bool {
        !self.0.is_stuck(*state)
    }

    fn accept(&self, state: &M::State, byte: u8) -> M::State {
        self.0.step(*state, byte.into())
    }
}

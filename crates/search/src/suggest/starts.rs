//! Finds the shortest starts of keys that an automaton accepts, in the dictionary of a completion field.
//!
//! Each stands for a whole range of terms, which is passed over and not read.

use engine::TermDictionary;
use tantivy_fst::Automaton;

use crate::query::Accepted;

/// No byte of a key or a context is this high.
pub(super) const BEYOND: u8 = u8::MAX;

/// The starts of terms that are `base` and then what `automaton` accepts, in order. None is the start of another.
pub(super) fn starts(dictionary: &TermDictionary, base: &[u8], automaton: impl Automaton) -> Vec<Vec<u8>> {
    let starting = Starting { base, automaton };
    let (mut found, mut from) = (Vec::new(), base.to_vec());
    let end = dictionary.seek(&[base, &[BEYOND]].concat()).ord();
    loop {
        let mut terms = Accepted::new(dictionary.seek(&from), &starting);
        let Some((term, _)) = terms.next_before(end) else { return found };
        let (mut progress, mut len) = (starting.start(), 0);
        while !starting.is_match(&progress) {
            (progress, len) = (starting.accept(&progress, term[len]), len + 1);
        }
        from = [&term[..len], &[BEYOND]].concat();
        found.push(term[..len].to_vec());
    }
}

/// Matches every term that has such a start.
struct Starting<'a, A> {
    base: &'a [u8],
    automaton: A,
}

enum Progress<S> {
    /// So many bytes into the base.
    Base(usize),
    Key(S),
    Found,
    Lost,
}

impl<A: Automaton> Starting<'_, A> {
    fn after(&self, read: usize) -> Progress<A::State> {
        if read < self.base.len() { Progress::Base(read) } else { self.judge(self.automaton.start()) }
    }

    #[inline]
    fn judge(&self, state: A::State) -> Progress<A::State> {
        match state {
            _ if self.automaton.is_match(&state) => Progress::Found,
            _ if self.automaton.can_match(&state) => Progress::Key(state),
            _ => Progress::Lost,
        }
    }
}

impl<A: Automaton> Automaton for Starting<'_, A> {
    type State = Progress<A::State>;

    fn start(&self) -> Self::State {
        self.after(0)
    }

    fn is_match(&self, progress: &Self::State) -> bool {
        matches!(progress, Progress::Found)
    }

    fn can_match(&self, progress: &Self::State) -> bool {
        !matches!(progress, Progress::Lost)
    }

    #[inline]
    fn accept(&self, progress: &Self::State, byte: u8) -> Self::State {
        match progress {
            Progress::Base(read) if self.base[*read] == byte => self.after(read + 1),
            // A zero ends the key.
            Progress::Key(state) if byte != 0 => self.judge(self.automaton.accept(state, byte)),
            Progress::Found => Progress::Found,
            _ => Progress::Lost,
        }
    }
}

/// Accepts anything up to the first of this byte.
pub(super) struct UpTo(pub(super) u8);

impl Automaton for UpTo {
    type State = bool;

    fn start(&self) -> bool {
        false
    }

    fn is_match(&self, has_met: &bool) -> bool {
        *has_met
    }

    fn accept(&self, _: &bool, byte: u8) -> bool {
        byte == self.0
    }
}

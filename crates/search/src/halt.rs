//! When a search stops before its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::Error;

/// Past its deadline a search reports what it has found. Once it is abandoned, all that it makes is worthless.
/// Neither is ever taken back. Clones are abandoned together.
#[derive(Clone)]
pub struct Halt {
    deadline: Option<Instant>,
    is_abandoned: Option<Arc<AtomicBool>>,
    /// The first look after this abandons the search.
    give_up: Option<Instant>,
}

impl Halt {
    pub(crate) const NEVER: Self = Self { deadline: None, is_abandoned: None, give_up: None };

    pub fn new(deadline: Option<Instant>) -> Self {
        Self { deadline, is_abandoned: Some(Arc::default()), give_up: None }
    }

    /// For an attempt at the same search, which is abandoned on its own.
    pub fn giving_up_at(&self, moment: Instant) -> Self {
        Self { give_up: Some(moment), ..Self::new(self.deadline) }
    }

    pub fn abandon(&self) {
        self.is_abandoned.iter().for_each(|it| it.store(true, Ordering::Relaxed));
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.give_up.is_some_and(|moment| moment <= Instant::now()) {
            self.abandon();
        }
        if self.is_abandoned() { Err(Error::Abandoned) } else { Ok(()) }
    }

    /// The same, for work that a deadline must not cut short.
    pub(crate) fn without_deadline(&self) -> Self {
        Self { deadline: None, ..self.clone() }
    }

    pub(crate) fn is_due(&self) -> bool {
        self.check().is_err() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }
}

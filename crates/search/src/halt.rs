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
}

impl Halt {
    pub(crate) const NEVER: Self = Self { deadline: None, is_abandoned: None };

    pub fn new(deadline: Option<Instant>) -> Self {
        Self { deadline, is_abandoned: Some(Arc::default()) }
    }

    pub fn abandon(&self) {
        self.is_abandoned.iter().for_each(|it| it.store(true, Ordering::Relaxed));
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.is_abandoned() { Err(Error::Abandoned) } else { Ok(()) }
    }

    /// The same, for work that a deadline must not cut short.
    pub(crate) fn without_deadline(&self) -> Self {
        Self { deadline: None, ..self.clone() }
    }

    pub(crate) fn is_due(&self) -> bool {
        self.is_abandoned() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    fn is_abandoned(&self) -> bool {
        self.is_abandoned.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }
}

//! Which names and contexts a request may use.
//!
//! Privileges are held on indices and data streams. A stream's cover its backing indices. An alias gives none: it may be
//! used by whoever may use all of its members, so making one opens nothing to anybody.
//!
//! A name reaches data in three places, and each asks here: an expression in `paths`, a document to read in `get`, and
//! one to write in `create`. Whatever gives out a name asks too.

use std::sync::Arc;

use model::{Aliased, Caller, Catalog, ClusterPrivilege, ContextId, IndexPrivilege};
use ring::digest::{Context, SHA256};

use crate::Result;

/// A caller, with what their request needs on each index that it names. The default allows everything.
#[derive(Clone, Default)]
pub struct Permit {
    caller: Option<Arc<Caller>>,
    needs: &'static [IndexPrivilege],
}

impl Permit {
    pub fn new(caller: Arc<Caller>, needs: &'static [IndexPrivilege]) -> Self {
        assert!(!needs.is_empty(), "a permit that needs nothing would allow every name");
        Self { caller: Some(caller), needs }
    }

    /// `None` on a node without users, and in a node's own work.
    pub fn caller(&self) -> Option<&Caller> {
        self.caller.as_deref()
    }

    /// The same caller, for a step that needs these instead.
    pub(crate) fn needing(&self, needs: &'static [IndexPrivilege]) -> Self {
        Self { caller: self.caller.clone(), needs }
    }

    /// The same, for a step that reads documents, whatever its request was said to need.
    pub(crate) fn reading(&self) -> Self {
        self.needing(if self.needs.contains(&IndexPrivilege::Read) { self.needs } else { &[IndexPrivilege::Read] })
    }

    /// Whether the request may use what has this name, or would have it.
    pub fn allows(&self, catalog: &Catalog, name: &str) -> bool {
        self.lack(|caller, need| reaches(caller, need, catalog, name)).is_none()
    }

    pub(crate) fn check(&self, catalog: &Catalog, name: &str) -> Result<()> {
        let lack = self.lack(|caller, need| reaches(caller, need, catalog, name));
        lack.map_or(Ok(()), |(caller, need)| Err(caller.refusal(need, name)))
    }

    /// Checks that the caller may give out a name, or change what it stands for.
    pub(crate) fn check_naming(&self, name: &str) -> Result<()> {
        let refused = self.caller().filter(|caller| !caller.has_on(IndexPrivilege::Manage, name));
        refused.map_or(Ok(()), |caller| Err(caller.refusal(IndexPrivilege::Manage, name)))
    }

    fn lack(&self, holds: impl Fn(&Caller, IndexPrivilege) -> bool) -> Option<(&Caller, IndexPrivilege)> {
        let caller = self.caller()?;
        self.needs.iter().find(|&&need| !holds(caller, need)).map(|&need| (caller, need))
    }

    /// A new id, half of which says whose it is. So any node tells the owner without asking another.
    pub(crate) fn new_context(&self) -> ContextId {
        let id @ ContextId(bits) = ContextId::random();
        self.caller().map_or(id, |caller| context_of(caller, (bits >> 64) as u64 ^ bits as u64))
    }

    pub(crate) fn owns(&self, id: ContextId) -> bool {
        self.caller().is_none_or(|caller| context_of(caller, id.0 as u64) == id)
    }

    pub(crate) fn may_close(&self, id: ContextId) -> bool {
        self.may_close_all() || self.owns(id)
    }

    pub(crate) fn may_close_all(&self) -> bool {
        self.caller().is_none_or(|caller| caller.has(ClusterPrivilege::Manage))
    }
}

fn reaches(caller: &Caller, need: IndexPrivilege, catalog: &Catalog, name: &str) -> bool {
    let holds = |name: &str| caller.has_on(need, name);
    if let Some(Aliased(members)) = catalog.aliases.get(name) {
        return members.keys().all(|member| holds(member));
    }
    let mut streams = catalog.streams.iter().filter(|(stream, _)| holds(stream));
    holds(name) || streams.any(|(_, stream)| stream.indices().iter().any(|backing| backing == name))
}

/// Each API key is an owner apart from its user.
fn context_of(caller: &Caller, number: u64) -> ContextId {
    let mut hash = Context::new(&SHA256);
    // A user's name has no colon.
    for part in [caller.user.as_bytes(), b":", caller.key.as_ref().map_or("", |key| &key.id).as_bytes()] {
        hash.update(part);
    }
    hash.update(&number.to_le_bytes());
    let owner = *hash.finish().as_ref().first_chunk().expect("a digest has 32 bytes");
    ContextId(u128::from(u64::from_le_bytes(owner)) << 64 | u128::from(number))
}

//! What an index refuses while it is closed, or has a block among its settings.

use serde::Deserialize;

use crate::settings::{Changes, IndexSettings};
use crate::{Failure, IndexDefaults, IndexRecord, Kind};

/// What a request does with an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Works on its shards, and neither reads nor writes documents.
    Maintain,
    Read,
    Write,
    /// Reads its settings or mapping.
    Describe,
    /// Changes its settings, mapping, aliases or state.
    Alter,
    Delete,
}

impl Access {
    pub fn needs_open(self) -> bool {
        matches!(self, Self::Maintain | Self::Read | Self::Write)
    }

    fn barred_by(self) -> &'static [Block] {
        match self {
            Self::Maintain => &[],
            Self::Read => &[Block::Read],
            Self::Write => &[Block::Write, Block::ReadOnly, Block::ReadOnlyAllowDelete],
            Self::Describe => &[Block::Metadata],
            Self::Alter | Self::Delete => &[Block::Metadata, Block::ReadOnly],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Read,
    Write,
    Metadata,
    ReadOnly,
    ReadOnlyAllowDelete,
}

impl Block {
    pub const fn setting(self) -> &'static str {
        match self {
            Self::Read => "index.blocks.read",
            Self::Write => "index.blocks.write",
            Self::Metadata => "index.blocks.metadata",
            Self::ReadOnly => "index.blocks.read_only",
            Self::ReadOnlyAllowDelete => "index.blocks.read_only_allow_delete",
        }
    }

    /// The change of settings that sets or lifts it.
    pub fn change(self, is_set: bool) -> Changes {
        vec![(self.setting().to_owned(), is_set.then(|| "true".to_owned()))]
    }

    /// Whether the setting with this name is a block.
    pub fn is_named(name: &str) -> bool {
        IndexSettings::qualified(name).starts_with("index.blocks.")
    }
}

impl IndexRecord {
    pub fn permit(&self, access: Access) -> Result<(), Failure> {
        let name = &self.name;
        if self.closed && access.needs_open() {
            return Err(Kind::IndexClosed.because(format_args!("index [{name}] is closed")));
        }
        let Some(&block) = access.barred_by().iter().find(|&&block| self.settings.has(block)) else { return Ok(()) };
        let kind = if block == Block::ReadOnlyAllowDelete { Kind::BlockedForNow } else { Kind::Blocked };
        Err(kind.because(format_args!("index [{name}] blocked by: [{}]", block.setting())))
    }

    /// Changes the settings as the index's state allows. Blocks may always change, and other settings along with a
    /// block that is lifted.
    pub fn configure(&mut self, defaults: IndexDefaults, changes: &Changes) -> Result<(), Failure> {
        let allowed = self.permit(Access::Alter);
        let change = if self.closed { IndexSettings::changed_while_closed } else { IndexSettings::changed };
        let mut changed = self.clone();
        changed.settings = change(&self.settings, defaults, changes)?;
        if !changes.iter().all(|(name, _)| Block::is_named(name)) {
            allowed.or_else(|_| changed.permit(Access::Alter))?;
        }
        *self = changed;
        Ok(())
    }
}

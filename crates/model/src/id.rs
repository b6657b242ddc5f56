//! Identifiers. Each is random, so that none is ever used twice, and reads as lowercase hexadecimal.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u128);

        impl $name {
            pub fn random() -> Self {
                Self(crate::random::next())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:032x}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:x})", stringify!($name), self.0)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                u128::from_str_radix(text, 16).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    self.0.to_le_bytes().serialize(serializer)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
                } else {
                    Deserialize::deserialize(deserializer).map(|bytes| Self(u128::from_le_bytes(bytes)))
                }
            }
        }
    };
}

id! {
    /// A cluster, across every restart and reinstallation that keeps its disks.
    ClusterId
}
id! {
    /// A data directory: a pod with a new disk is a new node.
    NodeId
}
id! {
    /// An index. One that is deleted and created again under its name has a new id.
    IndexId
}
id! {
    /// One assignment of a shard to a node.
    CopyId
}
id! {
    /// One value of a [`Definition`](crate::Definition).
    DefinitionId
}
id! {
    /// A snapshot. One that is deleted and taken again under its name has a new id.
    SnapshotId
}
id! {
    /// One restore of a snapshot.
    RestoreId
}
id! {
    /// A scroll or a point in time.
    ContextId
}

/// One shard of one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShardId {
    pub index: IndexId,
    pub number: u32,
}

impl fmt::Display for ShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}][{}]", self.index, self.number)
    }
}

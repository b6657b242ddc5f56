//! Chooses the node for each shard copy.

//! Index settings that templates and dumps carry, and that change no answer. They are checked, kept and shown.
//!
//! They tune parts that Ostraca does not have, or ask for no more than it always gives: every write is fsynced before
//! it is acknowledged, whatever `translog.durability` says. Where only one value is harmless, the others are refused.

use super::{Domain, Setting, slow_log};

const fn inert(name: &'static str, domain: Domain) -> Setting {
    Setting { name, default: "", domain }
}

pub(super) const CODEC: Setting = inert(
    "index.codec",
    Domain::OneOf(&["default", "best_compression", "lucene_default", "lz4", "zlib", "zstd", "zstd_no_dict"]),
);

pub(super) const KNOWN: &[&Setting] = &[
    &CODEC,
    &inert("index.codec.compression_level", Domain::at_least(1)),
    &inert("index.priority", Domain::at_least(0)),
    &inert("index.translog.durability", Domain::OneOf(&["request", "async"])),
    &inert("index.translog.sync_interval", Domain::Time),
    &inert("index.translog.flush_threshold_size", Domain::Bytes),
    &inert("index.translog.flush_threshold_age", Domain::Time),
    &inert("index.translog.generation_threshold_size", Domain::Bytes),
    &inert("index.replication.type", Domain::OneOf(&["DOCUMENT", "SEGMENT"])),
    &inert("index.number_of_routing_shards", Domain::at_least(1)),
    &inert("index.requests.cache.enable", Domain::Flag),
    &inert("index.queries.cache.enabled", Domain::Flag),
    &inert("index.load_fixed_bitset_filters_eagerly", Domain::Flag),
    &inert("index.search.idle.after", Domain::Time),
    &inert("index.max_refresh_listeners", Domain::at_least(0)),
    &inert("index.shard.check_on_startup", Domain::OneOf(&["false", "true", "checksum"])),
    &inert("index.store.type", Domain::OneOf(&["fs", "hybridfs", "mmapfs", "niofs"])),
    &inert("index.store.preload", Domain::List),
    &inert("index.compound_format", Domain::Text),
    &inert("index.mode", Domain::OneOf(&["standard"])),
    &inert("index.knn", Domain::OneOf(&["false"])),
    &inert("index.routing_partition_size", Domain::OneOf(&["1"])),
    &inert("index.write.wait_for_active_shards", Domain::OneOf(&["1"])),
    &inert("index.routing.allocation.total_shards_per_node", Domain::OneOf(&["-1"])),
    &inert("index.mapping.total_fields.ignore_dynamic_beyond_limit", Domain::OneOf(&["false"])),
];

/// Any other name under these is taken, with any value.
const FAMILIES: [&str; 5] = [
    "index.merge.",
    "index.search.slowlog.",
    "index.indexing.slowlog.",
    "index.soft_deletes.",
    "index.translog.retention.",
];

pub(super) fn is_in_family(name: &str) -> bool {
    FAMILIES.iter().any(|family| name.starts_with(family)) && slow_log::KNOWN.iter().all(|known| known.name != name)
}

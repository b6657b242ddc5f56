//! The copies of an index as Elasticsearch lists them: those that serve or catch up, and those that are missing.

use model::{ClusterRecord, IndexRecord, Shard, ShardCopy};

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) number: u32,
    pub(super) shard: &'a Shard,
    pub(super) is_primary: bool,
    pub(super) state: &'static str,
    /// As in health, a copy that is down or has failed is none.
    pub(super) copy: Option<&'a ShardCopy>,
}

/// By shard, with each primary first.
pub(super) fn slots<'a>(cluster: &'a ClusterRecord, index: &'a IndexRecord) -> impl Iterator<Item = Slot<'a>> {
    let wanted = 1 + index.settings.number_of_replicas() as usize;
    index.shards().flat_map(move |(id, shard)| {
        let missing = Slot { number: id.number, shard, is_primary: false, state: "UNASSIGNED", copy: None };
        let placed = shard.copies.iter().filter(|copy| copy.is_available(cluster)).map(|copy| Slot {
            is_primary: shard.primary == Some(copy.id),
            state: if copy.in_sync && shard.term > 0 { "STARTED" } else { "INITIALIZING" },
            copy: Some(copy),
            ..missing
        });
        let mut slots: Vec<_> = placed.collect();
        if !slots.iter().any(|slot| slot.is_primary) {
            slots.push(Slot { is_primary: true, ..missing });
        }
        slots.resize(slots.len().max(wanted), missing);
        slots.sort_by_key(|slot| !slot.is_primary);
        slots
    })
}

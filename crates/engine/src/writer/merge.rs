//! Merges beside a running writer.

use std::sync::Arc;

use super::{Moment, Writer};
use crate::checkpoint::{Dead, Summary};
use crate::merge_policy::{self, Size};
use crate::segment::{self, Input};
use crate::{Checkpoint, MergeGoal, Result, Segment, SegmentView};

/// A merged segment that no checkpoint names yet.
pub struct Merge {
    inputs: Vec<Input>,
    output: Option<Arc<Segment>>,
}

impl Merge {
    /// `None` if no document was left.
    pub fn output(&self) -> Option<&Arc<Segment>> {
        self.output.as_ref()
    }
}

impl Writer {
    /// The size of the segments that [`merge`](Self::merge) would rewrite, if it would do anything.
    pub fn next_merge_bytes(&self, goal: MergeGoal, now: Moment) -> Option<u64> {
        choose(&self.sealed(), goal, now).map(|views| views.iter().map(|view| view.file().bytes).sum())
    }

    /// Does the next merge towards `goal`, while writes and seals go on.
    pub fn merge(&self, goal: MergeGoal, now: Moment) -> Result<Option<Merge>> {
        let sealed = self.sealed();
        let Some(views) = choose(&sealed, goal, now) else { return Ok(None) };
        let mut inputs = Vec::new();
        for view in views {
            let keep = |doc| view.is_live(doc) || view.is_tombstone_since(doc, now.deletes_since_ms);
            inputs.push(Input::new(&inputs, Arc::clone(&view.segment), keep));
        }
        drop(sealed);
        let output = segment::merge(&self.store.segments_dir(), &inputs)?.map(|segment| self.store.adopt(segment));
        Ok(Some(Merge { inputs, output }))
    }

    /// Puts a merged segment in the place of its inputs, with the deletes that they have got meanwhile.
    ///
    /// If another merge has taken one of them, this one is dropped.
    pub fn finish_merge(&self, Merge { inputs, output }: Merge) -> Result<Arc<Checkpoint>> {
        let _turn = self.sealing.lock();
        let sealed = self.sealed();
        let mut parts = sealed.parts();
        let is_input =
            |run: &[(Arc<Segment>, _)]| run.iter().zip(&inputs).all(|(it, input)| Arc::ptr_eq(&it.0, &input.segment));
        let Some(start) = parts.windows(inputs.len()).position(is_input) else { return Ok(sealed) };
        let run = start..start + inputs.len();
        let dead_now = parts[run.clone()].iter().zip(&inputs);
        let dead: Dead =
            dead_now.flat_map(|((_, dead), input)| dead.iter().filter_map(|doc| input.target(doc))).collect();
        parts.splice(run, output.map(|segment| (segment, Arc::new(dead))));
        let merged = Checkpoint::new(Summary { id: self.id_after(&sealed), ..sealed.summary.clone() }, parts);
        self.publish(&mut self.numbering.lock(), &merged);
        Ok(merged)
    }
}

fn choose(checkpoint: &Checkpoint, goal: MergeGoal, now: Moment) -> Option<&[SegmentView]> {
    let size = |view: &SegmentView| Size {
        bytes: view.file().bytes,
        docs: view.max_doc(),
        droppable: view.dead_docs().saturating_sub(view.tombstones_since(now.deletes_since_ms)),
    };
    let sizes: Vec<_> = checkpoint.segments().iter().map(size).collect();
    merge_policy::choose(&sizes, goal).map(|run| &checkpoint.segments()[run])
}

//! Which hits of a search make a page.
//!
//! A deep offset is reached in two steps, so that nobody holds all the hits before it. A *survey* asks each segment
//! for only every n-th of its first hits. Merged, these *marks* show how far each segment can be skipped, and the page
//! is then a short way behind them.

use serde::{Deserialize, Serialize};

use crate::{Aggregations, Cursor, Found, Suggesters, Tracking};

/// The hits that make one page, and what else to work out with them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub after: Option<Cursor>,
    pub from: u32,
    pub size: u32,
    pub tracking: Tracking,
    pub aggregations: Aggregations,
    pub suggest: Suggesters,
    /// Only every `stride`-th hit of a segment counts. It is 1 but in a survey.
    pub(crate) stride: u32,
    /// In order. The hits of a segment begin after the last of these that is in it.
    pub(crate) marks: Vec<Cursor>,
}

impl Window {
    /// The first `size` hits, and nothing else.
    pub(crate) fn first(size: u32) -> Self {
        let (aggregations, suggest) = Default::default();
        Self {
            after: None,
            from: 0,
            size,
            tracking: Tracking::Off,
            aggregations,
            suggest,
            stride: 1,
            marks: Vec::new(),
        }
    }

    /// The hits that follow `cursor`, and nothing else.
    pub fn after(cursor: Cursor, size: u32) -> Self {
        Self { after: Some(cursor), ..Self::first(size) }
    }

    /// How many hits a shard may have to contribute.
    pub(crate) fn depth(&self) -> usize {
        if self.size == 0 { 0 } else { self.from as usize + self.size as usize }
    }

    /// The survey of the hits before this page, in so many shards.
    pub(crate) fn survey(&self, shards: u32) -> Self {
        // Longer strides leave fewer marks, and more hits between them and the page.
        const USUAL_SEGMENTS: u32 = 16;
        let stride = (self.from / USUAL_SEGMENTS / shards.max(1)).isqrt().max(2);
        Self { stride, ..Self::first(self.from / stride) }
    }

    /// The same page, reached from the marks that `survey` found in all shards. It holds for their checkpoints only.
    pub fn skipping(self, survey: &Self, found: Found) -> Self {
        // Up to the n-th mark there are n strides of hits, and less than one more in each segment.
        let safe = survey.size.saturating_sub(found.segments) as usize;
        let marks: Vec<_> = found.hits.into_iter().take(safe).map(|hit| hit.cursor).collect();
        Self { from: self.from - marks.len() as u32 * survey.stride, marks, ..self }
    }
}

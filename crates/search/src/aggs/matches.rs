//! Tells which documents of a block a query matches, and what they score.
//!
//! A query only moves forward, while a zone may come in several blocks. So what it says of a zone is kept.

use engine::{SegmentView, ZONE_DOCS};
use tantivy::DocId;

use super::Result;
use super::collector::{BLOCK_DOCS, Block, Scope};
use crate::query::WalkScorer;
use crate::{Prepared, Query};

/// Roughly what a query takes while it runs.
const QUERY_BYTES: usize = 16 << 10;

/// A query's scorer, which is kept at the zone of each block in turn.
struct Follower<'a> {
    segments: &'a [SegmentView],
    /// With its segment, and the first document of its zone.
    scorer: Option<(WalkScorer, usize, DocId)>,
}

impl Follower<'_> {
    /// If the block is of another zone than the last: the scorer, and that zone's first document.
    fn enter(&mut self, query: &Prepared, block: Block) -> Option<(&mut WalkScorer, DocId)> {
        let first = block.docs.first()? / ZONE_DOCS * ZONE_DOCS;
        let last = self.scorer.as_ref().filter(|(_, segment, _)| *segment == block.segment).map(|(.., zone)| *zone);
        if last == Some(first) {
            return None;
        }
        let kept = self.scorer.take().filter(|_| last.is_some_and(|last| last < first));
        let mut scorer = kept.map_or_else(|| query.scorer(&self.segments[block.segment]), |(scorer, ..)| scorer);
        scorer.seek(first);
        Some((&mut self.scorer.insert((scorer, block.segment, first)).0, first))
    }
}

pub(super) struct Matches<'a> {
    query: Prepared,
    follower: Follower<'a>,
    /// The matches of the zone, as a list and by their place in it.
    listed: Vec<DocId>,
    marks: Box<[bool; BLOCK_DOCS]>,
}

impl<'a> Matches<'a> {
    pub(super) fn new(query: &Query, scope: Scope<'a>) -> Result<Self> {
        scope.budget.spend(QUERY_BYTES)?;
        Ok(Self {
            query: query.prepare(&scope.shard, false)?,
            follower: Follower { segments: scope.shard.checkpoint.segments(), scorer: None },
            listed: Vec::new(),
            marks: Box::new([false; BLOCK_DOCS]),
        })
    }

    /// Must come before the block's documents are asked about.
    pub(super) fn enter(&mut self, block: Block) -> Result<()> {
        let Some((scorer, first)) = self.follower.enter(&self.query, block) else { return Ok(()) };
        self.listed.clear();
        scorer.read(first..first + ZONE_DOCS, &mut self.listed);
        self.marks.fill(false);
        self.listed.iter().for_each(|&doc| self.marks[doc as usize % BLOCK_DOCS] = true);
        self.query.check()
    }

    #[inline]
    pub(super) fn contains(&self, doc: DocId) -> bool {
        self.marks[doc as usize % BLOCK_DOCS]
    }
}

/// The scores of the search's own query. A nested object has that of its document.
pub(super) struct Scores<'a> {
    /// Unless every document scores the same.
    query: Option<&'a Prepared>,
    follower: Follower<'a>,
    scores: Box<[f32; BLOCK_DOCS]>,
    /// Where blocks are of nested objects: their segments, and their scores.
    objects: Option<(&'a [SegmentView], Box<[f32; BLOCK_DOCS]>)>,
}

impl<'a> Scores<'a> {
    /// Unless they are `wanted`, they are not worked out and mean nothing.
    pub(super) fn new(scope: Scope<'a>, wanted: bool) -> Self {
        let constant = scope.query.filter(|_| wanted).map_or(Some(1.0), Prepared::constant_score);
        let objects = scope.shard.nested.filter(|_| constant.is_none()).map(|_| scope.shard.checkpoint.segments());
        Self {
            query: scope.query.filter(|_| constant.is_none()),
            follower: Follower { segments: scope.shard.within(None).checkpoint.segments(), scorer: None },
            objects: objects.map(|segments| (segments, Box::new([0.0; BLOCK_DOCS]))),
            scores: Box::new([constant.unwrap_or_default(); BLOCK_DOCS]),
        }
    }

    /// Must come before the block's documents are asked about.
    pub(super) fn enter(&mut self, block: Block) {
        let Some((segments, mut inherited)) = self.objects.take() else { return self.enter_documents(block) };
        for &object in block.docs {
            let doc = segments[block.segment].document(object);
            self.enter_documents(Block { docs: &[doc], ..block });
            inherited[object as usize % BLOCK_DOCS] = self.scores[doc as usize % BLOCK_DOCS];
        }
        self.objects = Some((segments, inherited));
    }

    fn enter_documents(&mut self, block: Block) {
        let Some(query) = self.query else { return };
        let Some((scorer, first)) = self.follower.enter(query, block) else { return };
        while scorer.doc() - first < ZONE_DOCS {
            self.scores[scorer.doc() as usize % BLOCK_DOCS] = scorer.score();
            scorer.advance();
        }
    }

    #[inline]
    pub(super) fn of(&self, doc: DocId) -> f32 {
        self.objects.as_ref().map_or(&self.scores, |(_, inherited)| inherited)[doc as usize % BLOCK_DOCS]
    }
}

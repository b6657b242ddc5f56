//! Joins segments into one, in their order, without the documents that are dropped.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use itertools::Itertools;
use mapping::{FieldId, Place};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;

use super::{
    Column, ColumnWriter, Content, DocWriter, FieldHead, Inverted, Segment, SegmentWriter, SourceWriter, Space,
    SpaceWriter, TermStats, TermWriter,
};
use crate::Result;
use crate::disk::Dir;

const DROPPED: DocId = DocId::MAX;

/// A segment to merge, and where each of its documents goes.
pub(crate) struct Input {
    pub(crate) segment: Arc<Segment>,
    documents: Moves,
}

impl Input {
    /// The documents that `keep` accepts follow those of the inputs `before`.
    pub(crate) fn new(before: &[Self], segment: Arc<Segment>, keep: impl Fn(DocId) -> bool) -> Self {
        let first = before.iter().map(|input| input.documents.kept).sum();
        Self { documents: Moves::new(segment.space(None), first, keep), segment }
    }

    pub(crate) fn target(&self, doc: DocId) -> Option<DocId> {
        self.documents.target(doc)
    }
}

/// One space of an input, and where each of its documents goes.
struct Moves {
    space: Arc<Space>,
    targets: Vec<DocId>,
    kept: u32,
}

impl Moves {
    fn new(space: &Arc<Space>, first: DocId, keep: impl Fn(DocId) -> bool) -> Self {
        let mut free = first..;
        let targets = (0..space.max_doc).map(|doc| keep(doc).then(|| free.next()).flatten().unwrap_or(DROPPED));
        Self { targets: targets.collect(), kept: free.start - first, space: Arc::clone(space) }
    }

    fn target(&self, doc: DocId) -> Option<DocId> {
        Some(self.targets[doc as usize]).filter(|&target| target != DROPPED)
    }

    /// Each kept document, with its number in the merged segment.
    fn iter(&self) -> impl Iterator<Item = (DocId, DocId)> {
        (0..self.space.max_doc).filter_map(|doc| Some((doc, self.target(doc)?)))
    }

    fn is_whole(&self) -> bool {
        self.kept == self.space.max_doc
    }
}

/// `None` if no document is kept.
pub(crate) fn merge(dir: &Dir, inputs: &[Input]) -> Result<Option<Segment>> {
    let documents: Vec<_> = inputs.iter().map(|input| &input.documents).collect();
    let max_doc = documents.iter().map(|moves| moves.kept).sum();
    if max_doc == 0 {
        return Ok(None);
    }
    // Damage would otherwise come out with a good checksum.
    inputs.iter().try_for_each(|input| input.segment.verify())?;
    let mut out = SegmentWriter::new(dir, max_doc)?;
    merge_sources(&mut out, inputs)?;
    merge_ids(&mut out, inputs)?;
    out.documents(documents.as_slice())?;
    merge_objects(&mut out, inputs, None, &documents)?;
    out.finish().map(Some)
}

/// Merges the nested objects within the space `parent`, which moves as `outer` says for each input. An object is kept
/// if its parent is.
fn merge_objects(out: &mut SegmentWriter, inputs: &[Input], parent: Option<FieldId>, outer: &[&Moves]) -> Result<()> {
    let places = inputs.iter().flat_map(|input| input.segment.nested.values()).map(|objects| objects.place);
    let paths: BTreeSet<_> = places.filter(|place| place.parent == parent).map(|place| place.path).collect();
    for path in paths {
        let (mut inner, mut parents) = (Vec::new(), Vec::new());
        for (Input { segment, .. }, outer) in inputs.iter().zip(outer) {
            let objects = segment.nested.get(&path);
            let new_parent = |object| outer.target(objects?.parent(object));
            let moves = Moves::new(segment.space(Some(path)), parents.len() as DocId, |it| new_parent(it).is_some());
            parents.extend(moves.iter().filter_map(|(object, _)| new_parent(object)));
            inner.push(moves);
        }
        if !parents.is_empty() {
            let inner: Vec<_> = inner.iter().collect();
            out.objects(
                Place { path, parent },
                &parents,
                outer.iter().map(|moves| moves.kept).sum(),
                inner.as_slice(),
            )?;
            merge_objects(out, inputs, Some(path), &inner)?;
        }
    }
    Ok(())
}

impl Content for &[&Moves] {
    fn write(self, out: &mut SpaceWriter) -> Result<()> {
        let spaces = || self.iter().map(|input| &input.space);
        let with_postings: BTreeSet<_> = spaces().flat_map(|space| space.postings.keys().copied()).collect();
        let with_numbers: BTreeSet<_> = spaces()
            .flat_map(|space| space.columns.keys().copied())
            .filter(|field| *field != FieldId::ID && !with_postings.contains(field))
            .collect();
        for field in with_numbers {
            let are_points = spaces().filter_map(|space| space.columns.get(&field)).any(Column::holds_points);
            out.column(field, are_points, |column| {
                self.iter().for_each(|input| copy_column(column, input, field, |value| value))
            })?;
        }
        with_postings.into_iter().try_for_each(|field| merge_postings(out, self, field))
    }
}

fn merge_sources(out: &mut SegmentWriter, inputs: &[Input]) -> Result<()> {
    out.sources(|out| {
        let mut sources = SourceWriter::new(out);
        for input in inputs {
            sources.copy(&input.segment.sources, |doc| input.target(doc).is_some())?;
        }
        sources.finish()?;
        Ok(())
    })
}

fn merge_ids(out: &mut SegmentWriter, inputs: &[Input]) -> Result<()> {
    let sorted = inputs.iter().map(|input| {
        let ids = &input.segment.ids;
        (0..ids.len()).map(|rank| ids.doc_at(rank)).filter_map(|doc| Some((ids.of(doc), input.target(doc)?)))
    });
    let by_rank: Vec<_> = sorted.kmerge().map(|(_, target)| target).collect();
    out.ids(inputs.iter().flat_map(|input| input.documents.iter().map(|(doc, _)| input.segment.ids.of(doc))), &by_rank)
}

fn copy_column(out: &mut ColumnWriter, input: &Moves, field: FieldId, translate: impl Fn(u64) -> u64) {
    if let Some(column) = input.space.columns.get(&field) {
        for (doc, target) in input.iter() {
            column.values_for_doc(doc).for_each(|value| out.push(target, translate(value)));
        }
    }
}

/// One input's share of a field's postings.
struct Share<'a> {
    input: &'a Moves,
    inverted: &'a Inverted,
}

impl Share<'_> {
    fn kept_docs(&self, term: &TermInfo) -> u32 {
        if self.input.is_whole() {
            return term.doc_freq;
        }
        let mut docs = 0;
        self.inverted.blocks(term).for_each(|doc| docs += u32::from(self.input.target(doc).is_some()));
        docs
    }

    /// Writes the kept documents of a term. `gaps` is scratch space.
    #[inline]
    fn copy(&self, term: &TermInfo, gaps: &mut Vec<u32>, out: &mut DocWriter) {
        self.inverted.for_each(term, gaps, |doc, gaps| {
            if let Some(target) = self.input.target(doc) {
                out.push(target, gaps);
            }
        });
    }

    fn kept_stats(&self, max_doc: DocId) -> TermStats {
        if self.input.is_whole() {
            return self.inverted.stats();
        }
        let (mut docs, mut terms) = (tantivy::BitSet::with_max_value(max_doc), 0);
        let mut cursor = self.inverted.terms().at(0);
        while cursor.term().is_some() {
            let mut blocks = self.inverted.blocks(cursor.info());
            while let (block @ [_, ..], frequencies) = blocks.docs_and_frequencies() {
                for (&doc, &frequency) in block.iter().zip(frequencies) {
                    if let Some(target) = self.input.target(doc) {
                        docs.insert(target);
                        terms += u64::from(frequency);
                    }
                }
                blocks.next_block();
            }
            cursor.advance();
        }
        TermStats { docs: docs.len() as u64, terms }
    }
}

fn merge_postings(out: &mut SpaceWriter, inputs: &[&Moves], field: FieldId) -> Result<()> {
    let shares = inputs.iter().filter_map(|&input| Some(Share { input, inverted: input.space.postings.get(&field)? }));
    let shares: Vec<_> = shares.collect();
    let stats = shares.iter().map(|share| share.kept_stats(out.max_doc())).sum();
    let norms = merge_norms(&shares, out.max_doc());
    let is_text = norms.is_some();

    let mut ordinals = vec![Vec::new(); if is_text { 0 } else { shares.len() }];
    let head = FieldHead { id: field, stats, norms };
    out.postings(head.serialize(out.scratch(), |out| merge_terms(out, &shares, &mut ordinals))?)?;
    if !is_text {
        out.ordinals(field, |column| {
            for (share, ordinals) in shares.iter().zip(&ordinals) {
                copy_column(column, share.input, field, |old| ordinals[old as usize].into());
            }
        })?;
    }
    Ok(())
}

/// Merges the shares' terms in order, and drops those that keep no document.
///
/// `ordinals` is empty, or has a list for each share, which gets the new ordinal of each of that share's old ones.
fn merge_terms(out: &mut TermWriter, shares: &[Share], ordinals: &mut [Vec<u32>]) -> io::Result<()> {
    let mut cursors: Vec<_> = shares.iter().map(|share| share.inverted.terms().at(0)).collect();
    // The shares that have the term at hand. They are in their own order, so that its documents are too.
    let mut holders = Vec::from_iter(0..shares.len());
    // The others that have terms left, by descending term and number.
    let mut waiting: Vec<usize> = Vec::new();
    let (mut ordinal, mut gaps) = (0, Vec::new());
    loop {
        for n in holders.drain(..).filter(|&n| cursors[n].term().is_some()) {
            let at = waiting.partition_point(|&other| (cursors[other].term(), other) > (cursors[n].term(), n));
            waiting.insert(at, n);
        }
        let Some(term) = waiting.last().and_then(|&n| cursors[n].term()) else { return Ok(()) };
        holders.extend(std::iter::from_fn(|| waiting.pop_if(|&mut n| cursors[n].term() == Some(term))));

        let docs = holders.iter().map(|&n| shares[n].kept_docs(cursors[n].info())).sum();
        if docs > 0 {
            out.push(term, docs, |out| {
                holders.iter().for_each(|&n| shares[n].copy(cursors[n].info(), &mut gaps, out));
            })?;
        }
        for &n in &holders {
            if let Some(own) = ordinals.get_mut(n) {
                own.push(ordinal);
            }
            cursors[n].advance();
        }
        ordinal += u32::from(docs > 0);
    }
}

/// `None` unless the field is text.
fn merge_norms(shares: &[Share<'_>], max_doc: DocId) -> Option<OwnedBytes> {
    let mut merged = vec![0; max_doc as usize];
    for Share { input, inverted } in shares {
        let norms = inverted.norms()?;
        input.iter().for_each(|(doc, target)| merged[target as usize] = norms.fieldnorm_id(doc));
    }
    Some(OwnedBytes::new(merged))
}

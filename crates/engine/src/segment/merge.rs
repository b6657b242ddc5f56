//! Joins segments into one, in their order, without the documents that are dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use mapping::{FieldId, Place};
use tantivy::directory::OwnedBytes;
use tantivy::postings::{FieldSerializer, Postings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::termdict::TermMerger;
use tantivy::{DocId, DocSet, InvertedIndexReader, TERMINATED};

use super::{
    Column, ColumnWriter, Content, FieldHead, PostingsKind, Segment, SegmentWriter, SourceWriter, Space, SpaceWriter,
    TermStats,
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
    fn with_postings(&self) -> impl Iterator<Item = FieldId> {
        self.iter().flat_map(|input| input.space.postings.keys().copied())
    }

    fn write(self, out: &mut SpaceWriter) -> Result<()> {
        let spaces = || self.iter().map(|input| &input.space);
        let with_postings: BTreeMap<_, _> =
            spaces().flat_map(|space| &space.postings).map(|(&field, postings)| (field, postings.kind)).collect();
        let with_numbers: BTreeSet<_> = spaces()
            .flat_map(|space| space.columns.keys().copied())
            .filter(|field| *field != FieldId::ID && !with_postings.contains_key(field))
            .collect();
        for field in with_numbers {
            let are_points = spaces().filter_map(|space| space.columns.get(&field)).any(Column::holds_points);
            out.column(field, are_points, |column| {
                self.iter().for_each(|input| copy_column(column, input, field, |value| value))
            })?;
        }
        with_postings.into_iter().try_for_each(|(field, kind)| merge_postings(out, self, field, kind))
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
    inverted: &'a InvertedIndexReader,
    stats: TermStats,
}

impl Share<'_> {
    /// Visits the new number and the frequency of each kept document that has a term.
    fn for_each_kept(&self, term: &TermInfo, mut visit: impl FnMut(DocId, u32)) -> Result<()> {
        let mut postings = self.inverted.read_postings_from_terminfo(term, IndexRecordOption::WithFreqs)?;
        while postings.doc() != TERMINATED {
            if let Some(target) = self.input.target(postings.doc()) {
                visit(target, postings.term_freq());
            }
            postings.advance();
        }
        Ok(())
    }

    fn kept_docs(&self, term: &TermInfo) -> Result<u32> {
        if self.input.is_whole() {
            return Ok(term.doc_freq);
        }
        let mut docs = 0;
        self.for_each_kept(term, |_, _| docs += 1)?;
        Ok(docs)
    }

    fn kept_stats(&self, max_doc: DocId) -> Result<TermStats> {
        if self.input.is_whole() {
            return Ok(self.stats);
        }
        let mut docs = tantivy::BitSet::with_max_value(max_doc);
        let mut terms = 0;
        let mut stream = self.inverted.terms().stream()?;
        while stream.advance() {
            self.for_each_kept(stream.value(), |target, frequency| {
                docs.insert(target);
                terms += u64::from(frequency);
            })?;
        }
        Ok(TermStats { docs: docs.len() as u64, terms })
    }

    fn copy_term(
        &self,
        out: &mut FieldSerializer<'_>,
        term: &TermInfo,
        kind: PostingsKind,
        gaps: &mut Vec<u32>,
    ) -> Result<()> {
        let mut postings = self.inverted.read_postings_from_terminfo(term, kind.record())?;
        while postings.doc() != TERMINATED {
            if let Some(target) = self.input.target(postings.doc()) {
                if kind == PostingsKind::Text {
                    postings.positions(gaps);
                    (1..gaps.len()).rev().for_each(|n| gaps[n] -= gaps[n - 1]);
                }
                out.write_doc(target, postings.term_freq(), gaps);
            }
            postings.advance();
        }
        Ok(())
    }
}

fn merge_postings(out: &mut SpaceWriter, inputs: &[&Moves], field: FieldId, kind: PostingsKind) -> Result<()> {
    let shares = inputs.iter().filter_map(|&input| {
        let postings = input.space.postings.get(&field)?;
        Some(Share { input, inverted: &postings.inverted, stats: postings.stats })
    });
    let shares: Vec<_> = shares.collect();
    let mut stats = TermStats::default();
    for share in &shares {
        let kept = share.kept_stats(out.max_doc())?;
        stats = TermStats { docs: stats.docs + kept.docs, terms: stats.terms + kept.terms };
    }
    let norms = (kind == PostingsKind::Text).then(|| merge_norms(&shares, field, out.max_doc())).transpose()?;

    // For each share, the new ordinal of each old one.
    let mut ordinals = vec![Vec::new(); shares.len()];
    out.postings(FieldHead { id: field, stats, norms: norms.map(OwnedBytes::new) }, |out| {
        let mut terms = TermMerger::new(shares.iter().map(|share| share.inverted.terms().stream()).try_collect()?);
        let (mut next_ordinal, mut holders, mut gaps) = (0u32, Vec::new(), Vec::new());
        while terms.advance() {
            holders.clear();
            holders.extend(terms.current_segment_ords_and_term_infos());
            holders.iter().for_each(|&(n, _)| ordinals[n].push(next_ordinal));
            let docs = holders.iter().map(|(n, term)| shares[*n].kept_docs(term)).sum::<Result<u32>>()?;
            if docs > 0 {
                out.new_term(terms.key(), docs, kind == PostingsKind::Text)?;
                holders.iter().try_for_each(|(n, term)| shares[*n].copy_term(out, term, kind, &mut gaps))?;
                out.close_term()?;
                next_ordinal += 1;
            }
        }
        Ok(())
    })?;
    if kind == PostingsKind::Keyword {
        out.ordinals(field, |column| {
            for (share, ordinals) in shares.iter().zip(&ordinals) {
                copy_column(column, share.input, field, |old| ordinals[old as usize].into());
            }
        })?;
    }
    Ok(())
}

fn merge_norms(shares: &[Share<'_>], field: FieldId, max_doc: DocId) -> Result<Vec<u8>> {
    let mut merged = vec![0; max_doc as usize];
    for Share { input, .. } in shares {
        let norms = input.space.reader(0)?.get_fieldnorms_reader(PostingsKind::Text.field(field))?;
        input.iter().for_each(|(doc, target)| merged[target as usize] = norms.fieldnorm_id(doc));
    }
    Ok(merged)
}

//! The documents that have some terms next to each other.
//!
//! Positions are read only for documents that have all the words. An exact phrase occurs no more often than its rarest
//! term, so that term, scored as the phrase is, also drops the documents that cannot pass the floor.

use engine::{Positions, SegmentView};
use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;

use super::bm25::{Bm25, Evidence};
use super::matcher::{Clause, Matcher, Size, Worth};
use super::node::{Leaf, Node};
use super::positions::{self, Sloppy, Word};
use super::postings::Term;
use super::window::{SIZE, Scores, Slots, Window};

/// Reading a document's positions takes about as long as reading this many postings.
const POSITIONS_COST: u64 = 20;

/// The terms that may stand for a word, but for those that no document has.
pub(in crate::query) type Choice = Vec<Term>;

pub(in crate::query) struct Phrase {
    choices: Vec<Choice>,
    /// The ways to say it, whose frequencies add up. With a slop there is one.
    paths: Vec<Vec<Word>>,
    sloppy: Option<Sloppy>,
    /// The documents with all the words of some path.
    candidates: Node,
    /// The choice by which the candidates are scored.
    bound: Option<usize>,
    bm25: Option<Bm25>,
}

impl Phrase {
    /// `overlap` says whether two choices share a term. Without `bm25`, matches score 0.
    pub(in crate::query) fn node(
        choices: Vec<Choice>,
        paths: Vec<Vec<Word>>,
        slop: u32,
        overlap: impl Fn(usize, usize) -> bool,
        bm25: Option<Bm25>,
    ) -> Node {
        // Two terms of the first word in one place would count twice.
        let is_bounded = slop == 0 && paths.len() == 1 && choices[paths[0][0].choice].len() == 1;
        let single = (0..choices.len()).filter(|&choice| is_bounded && choices[choice].len() == 1);
        let bound = single.min_by_key(|&choice| choices[choice][0].doc_freq());
        let having = |choice: usize| match &bm25 {
            Some(bm25) if bound == Some(choice) => Node::leaf(choices[choice][0].clone().scored_by(bm25.clone())),
            _ => Node::any_of(choices[choice].iter().cloned().map(Node::leaf).collect(), 1),
        };
        let having_all = |path: &Vec<Word>| {
            let mut needed: Vec<_> = path.iter().map(|word| word.choice).collect();
            needed.sort_unstable();
            needed.dedup();
            Node::all_of(needed.into_iter().map(having).collect())
        };
        let candidates = Node::any_of(paths.iter().map(having_all).collect(), 1);
        if matches!(candidates, Node::Nothing) {
            return candidates;
        }
        let sloppy = (slop > 0).then(|| Sloppy::new(&paths[0], slop, overlap));
        Node::leaf(Self { choices, paths, sloppy, candidates, bound, bm25 })
    }
}

impl Leaf for Phrase {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let candidates = self.candidates.open(segment, number)?;
        let readers = |choice: &Choice| choice.iter().filter_map(|term| term.positions(segment, number)).collect();
        Some(Clause::new(PhraseMatcher {
            candidates,
            readers: self.choices.iter().map(readers).collect(),
            paths: self.paths.clone(),
            sloppy: self.sloppy.clone(),
            bound: self.bound,
            bm25: self.bm25.clone(),
            norms: self.choices.iter().flatten().find_map(|term| term.norms(segment))?.clone(),
            positions: vec![Vec::new(); self.choices.len()],
            starts: Vec::new(),
            frequencies: Box::new([0.0; SIZE]),
        }))
    }

    fn scores(&self) -> bool {
        self.bm25.is_some()
    }
}

struct PhraseMatcher {
    candidates: Clause,
    /// By choice.
    readers: Vec<Vec<Positions>>,
    paths: Vec<Vec<Word>>,
    sloppy: Option<Sloppy>,
    bound: Option<usize>,
    bm25: Option<Bm25>,
    norms: FieldNormReader,
    /// By choice, in the document at hand.
    positions: Vec<Vec<u32>>,
    starts: Vec<u32>,
    /// By slot, for the matches of the last window.
    frequencies: Box<[f32; SIZE]>,
}

impl PhraseMatcher {
    fn frequency(&mut self, doc: DocId) -> f32 {
        for (readers, positions) in self.readers.iter_mut().zip(&mut self.positions) {
            positions.clear();
            readers.iter_mut().for_each(|reader| reader.append(doc, positions));
            if readers.len() > 1 {
                positions.sort_unstable();
            }
        }
        if let Some(sloppy) = &mut self.sloppy {
            // An analyzer may put one term twice in one place, where a repeated word would find room for two.
            self.positions.iter_mut().for_each(Vec::dedup);
            return sloppy.frequency(&self.positions).unwrap_or(0.0);
        }
        let exact = self.paths.iter().map(|path| positions::exact_frequency(path, &self.positions, &mut self.starts));
        // Such a term would also pass the bound.
        exact.sum::<u32>().min(self.bound.map_or(u32::MAX, |bound| self.positions[bound].len() as u32)) as f32
    }

    #[inline]
    fn found(&self, window: Window, slot: usize) -> Evidence {
        Evidence { frequency: self.frequencies[slot], norm: self.norms.fieldnorm_id(window.doc(slot)) }
    }
}

impl Matcher for PhraseMatcher {
    fn size(&self) -> Size {
        let matches = self.candidates.size().matches;
        Size { matches: matches.div_ceil(2), cost: matches * self.readers.len() as u64 * POSITIONS_COST }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.candidates.next_window(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.candidates.narrow(window, docs);
        docs.retain(|slot| {
            self.frequencies[slot] = self.frequency(window.doc(slot));
            self.frequencies[slot] > 0.0
        });
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        if let Some(bm25) = &self.bm25 {
            docs.for_each(|slot| scores[slot] += f64::from(bm25.score(self.found(window, slot))));
        }
    }

    fn evidence(&self, window: Window, slot: usize) -> Option<Evidence> {
        Some(self.found(window, slot))
    }

    fn max_score(&self) -> f64 {
        match (self.bound, &self.bm25) {
            (None, Some(bm25)) => bm25.ceiling().into(),
            _ => self.candidates.max_score(),
        }
    }

    fn tighten(&mut self, worth: Worth) {
        self.candidates.tighten(worth);
    }

    fn raise_floor(&mut self, floor: f64) {
        if self.bound.is_some() {
            self.candidates.raise_floor(floor);
        }
    }
}

//! Finds what a query looks for among the tokens of a text.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use mapping::Token;

use crate::query::{Sought, What};

/// A token that the query matches.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) span: Range<usize>,
    /// The same for each match of one term or pattern.
    pub(super) needle: usize,
    pub(super) boost: f32,
    /// Where the first word of its phrase starts, or else where it does.
    pub(super) phrase_start: usize,
}

#[derive(Default)]
pub(super) struct Needles {
    terms: HashMap<Vec<u8>, Term>,
    phrases: Vec<Phrase>,
    /// The phrases that have `starts`.
    unfinished: Vec<usize>,
    patterns: Vec<Rc<Sought>>,
}

#[derive(Default)]
struct Term {
    number: usize,
    /// If it is sought by itself.
    boost: Option<f32>,
    /// The phrases that have it, and as which of their words.
    uses: Vec<(usize, usize)>,
}

struct Phrase {
    positions: Vec<u32>,
    /// What its last word may start with, if that is unfinished.
    starts: Vec<Vec<u8>>,
    slop: u32,
    boost: f32,
}

impl Needles {
    pub(super) fn new<'a>(sought: impl Iterator<Item = &'a Rc<Sought>>) -> Self {
        let mut needles = Self::default();
        for sought in sought {
            match &sought.what {
                What::Term(term) => {
                    let boost = &mut needles.term(term).boost;
                    *boost = Some(boost.map_or(sought.boost, |boost| boost.max(sought.boost)));
                }
                What::Phrase { words, slop, is_unfinished } => {
                    let phrase = needles.phrases.len();
                    let (whole, open) = words.split_at(words.len() - usize::from(*is_unfinished));
                    needles.unfinished.extend(is_unfinished.then_some(phrase));
                    for (word, (_, alternatives)) in whole.iter().enumerate() {
                        alternatives.iter().for_each(|term| needles.term(term).uses.push((phrase, word)));
                    }
                    let positions = words.iter().map(|(position, _)| *position).collect();
                    let starts = open.iter().flat_map(|(_, starts)| starts.clone()).collect();
                    needles.phrases.push(Phrase { positions, starts, slop: *slop, boost: sought.boost });
                }
                What::Pattern(_) => needles.patterns.push(Rc::clone(sought)),
            }
        }
        needles
    }

    fn term(&mut self, term: &[u8]) -> &mut Term {
        let number = self.terms.len();
        self.terms.entry(term.to_vec()).or_insert_with(|| Term { number, ..Term::default() })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.phrases.is_empty() && self.patterns.is_empty()
    }

    /// The tokens that match, in their order. The word of a phrase matches only where the phrase does.
    pub(super) fn find(&self, tokens: &[Token]) -> Vec<Mark> {
        let mut marks: Vec<(usize, Mark)> = Vec::new();
        let mut mark = |at: usize, first: usize, needle, boost| {
            let (span, phrase_start) = (tokens[at].offsets.clone(), tokens[first].offsets.start);
            marks.push((at, Mark { span, needle, boost, phrase_start }));
        };
        // For each word of each phrase, the tokens that are that word.
        let mut candidates = HashMap::<usize, Vec<Vec<usize>>>::default();
        for (at, token) in tokens.iter().enumerate() {
            let term = self.terms.get(token.term.as_bytes());
            let completed = self.unfinished.iter().filter_map(|&phrase| {
                let Phrase { positions, starts, .. } = &self.phrases[phrase];
                let completes = starts.iter().any(|start| token.term.as_bytes().starts_with(start));
                completes.then_some((phrase, positions.len() - 1))
            });
            for (phrase, word) in term.iter().flat_map(|term| term.uses.iter().copied()).chain(completed) {
                let words = || vec![Vec::new(); self.phrases[phrase].positions.len()];
                candidates.entry(phrase).or_insert_with(words)[word].push(at);
            }
            let fits = |it: &Rc<Sought>| matches!(&it.what, What::Pattern(it) if it.matches(token.term.as_bytes()));
            if let Some(Term { number, boost: Some(boost), .. }) = term {
                mark(at, at, *number, *boost);
            } else if let Some(pattern) = self.patterns.iter().position(fits) {
                mark(at, at, self.terms.len() + pattern, self.patterns[pattern].boost);
            }
        }
        for (phrase, words) in candidates.iter().filter(|(_, words)| words.iter().all(|word| !word.is_empty())) {
            let (completion, phrase) = (self.terms.len() + self.patterns.len() + phrase, &self.phrases[*phrase]);
            phrase.find(words, tokens, |at, first| {
                let term = self.terms.get(tokens[at].term.as_bytes());
                mark(at, first, term.map_or(completion, |term| term.number), phrase.boost);
            });
        }
        marks.sort_by(|(a, x), (b, y)| (a, x.phrase_start).cmp(&(b, y.phrase_start)).then(y.boost.total_cmp(&x.boost)));
        marks.dedup_by_key(|(at, _)| *at);
        marks.into_iter().map(|(_, mark)| mark).collect()
    }
}

impl Phrase {
    /// Visits each token that is part of an occurrence, with the first token of that occurrence.
    fn find(&self, words: &[Vec<usize>], tokens: &[Token], mut visit: impl FnMut(usize, usize)) {
        let first = self.positions.iter().copied().min().unwrap_or(0);
        let length = self.positions.iter().copied().max().unwrap_or(0) - first;
        // An exact phrase has each word at its own distance from the start. As in Lucene's highlighters, a sloppy one
        // has them in any order within a window.
        let (shifts, window) = match self.slop {
            0 => (self.positions.iter().map(|position| position - first).collect(), 0),
            slop => (vec![0; words.len()], i64::from(length) + i64::from(slop)),
        };
        let place = |word: usize, at: usize| i64::from(tokens[at].position) - i64::from(shifts[word]);
        let (mut heads, mut visited) = (vec![0; words.len()], vec![usize::MAX; words.len()]);
        let mut moved = 0;
        loop {
            let current = || heads.iter().enumerate().map(|(word, &head)| (word, words[word][head]));
            let places = || current().map(|(word, at)| (place(word, at), word));
            // Of two words at one token, Lucene moves on the one that it moved last.
            let hindmost = places().min_by_key(|&(place, word)| (place, word != moved));
            let (Some((least, behind)), Some((most, _))) = (hindmost, places().max()) else { return };
            if most - least <= window {
                let start = words[behind][heads[behind]];
                for (word, at) in current() {
                    if std::mem::replace(&mut visited[word], at) != at {
                        visit(at, start);
                    }
                }
            }
            moved = behind;
            heads[behind] += 1;
            if heads[behind] == words[behind].len() {
                return;
            }
        }
    }
}

//! The `term` suggester: for each word of a text, the terms of a field that are a few edits away.

use std::collections::BTreeMap;
use std::sync::Arc;

use mapping::FieldKind;
use serde::{Deserialize, Serialize};

use super::{Ask, Target, utf16_len};
use crate::Error;
use crate::json::write_json;
use crate::options::Options;
use crate::query::{Neighbours, Pattern};
use crate::regexp::Machine;

const MAX_WORDS: usize = 256;
/// For each word, a shard sends this many of the most alike.
const MAX_CANDIDATES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Speller {
    mode: Mode,
    by_frequency: bool,
    measure: Measure,
    accuracy: f32,
    max_edits: u8,
    prefix_length: usize,
    min_word_length: usize,
    /// How many of the most alike are ranked.
    inspections: usize,
    /// These two are numbers of documents, or shares of all if below 1.
    max_term_freq: f32,
    min_doc_freq: f32,
}

/// Which words get suggestions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    Missing,
    /// All, but only with terms that more documents have.
    Popular,
    Always,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Measure {
    DamerauLevenshtein,
    Levenshtein,
    JaroWinkler,
}

/// What one shard knows of a text's words, or several.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Words {
    docs: u64,
    /// By offset and length in UTF-16 units, and text.
    words: BTreeMap<(usize, usize, String), Word>,
}

#[derive(Default, Serialize, Deserialize)]
struct Word {
    docs: u64,
    candidates: BTreeMap<String, Candidate>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Candidate {
    score: f32,
    docs: u64,
    is_one_edit: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    text: &'a str,
    offset: usize,
    length: usize,
    options: Vec<Suggestion<'a>>,
}

#[derive(Serialize)]
struct Suggestion<'a> {
    text: &'a str,
    score: f32,
    freq: u64,
}

impl Words {
    pub(super) fn add(&mut self, other: Self) {
        self.docs += other.docs;
        for (place, theirs) in other.words {
            let word = self.words.entry(place).or_default();
            word.docs += theirs.docs;
            for (term, candidate) in theirs.candidates {
                word.candidates.entry(term).or_insert(Candidate { docs: 0, ..candidate }).docs += candidate.docs;
            }
        }
    }
}

impl Speller {
    pub(super) fn parse(options: &mut Options, shard_size: u64) -> Result<Self, Error> {
        let modes = [("missing", Mode::Missing), ("popular", Mode::Popular), ("always", Mode::Always)];
        let mode = options.choice("suggest_mode", &modes)?.unwrap_or(Mode::Missing);
        let measures = [
            ("internal", Measure::DamerauLevenshtein),
            ("damerau_levenshtein", Measure::DamerauLevenshtein),
            ("levenshtein", Measure::Levenshtein),
            ("jaro_winkler", Measure::JaroWinkler),
        ];
        let measure = options.choice("string_distance", &measures)?.unwrap_or(Measure::DamerauLevenshtein);
        let mut share = |key, default| {
            let fits = |number: &f64| (0.0..1.0).contains(number) || *number >= 1.0 && number.fract() == 0.0;
            let read = |json| crate::options::number(json).filter(fits);
            options.read(key, "a share below 1, or a whole number", read).map(|share| share.unwrap_or(default) as f32)
        };
        Ok(Self {
            mode,
            measure,
            accuracy: share("accuracy", 0.5)?,
            max_term_freq: share("max_term_freq", 0.01)?,
            min_doc_freq: share("min_doc_freq", 0.0)?,
            by_frequency: options.word("sort", &["score", "frequency"])? == Some("frequency"),
            max_edits: if options.word("max_edits", &["1", "2"])? == Some("1") { 1 } else { 2 },
            prefix_length: options.count("prefix_length", 0)?.unwrap_or(1) as usize,
            min_word_length: options.count("min_word_length", 1)?.unwrap_or(4) as usize,
            inspections: options.count("max_inspections", 1)?.unwrap_or(5).saturating_mul(shard_size) as usize,
        })
    }

    pub(super) fn collect(&self, ask: &Ask, target: &Target) -> Result<Words, Error> {
        let tokens = target.analyzer.tokens(&ask.text)?;
        if tokens.len() > MAX_WORDS {
            return Err(Error::IllegalArgument(format!(
                "the [text] of a suggester may have at most {MAX_WORDS} words"
            )));
        }
        let mut words =
            Words { docs: target.documents.iter().map(|it| u64::from(it.live_docs())).sum(), ..Words::default() };
        for token in tokens {
            let (offset, end) =
                (utf16_len(&ask.text[..token.offsets.start]), utf16_len(&ask.text[..token.offsets.end]));
            let word = self.word(&token.term, target);
            words.words.insert((offset, end - offset, token.term), word);
        }
        Ok(words)
    }

    fn word(&self, text: &str, target: &Target) -> Word {
        if text.chars().count() < self.min_word_length {
            return Word::default();
        }
        let docs = count(target, &Pattern::Fuzzy(Arc::new(Neighbours::new(text, 0, 0, false)))).into_values().sum();
        if self.mode == Mode::Missing && docs > 0 {
            return Word { docs, ..Word::default() };
        }
        // As in Lucene, two edits must leave the first character alone.
        let [near, far] = [1, self.max_edits]
            .map(|edits| Arc::new(Neighbours::new(text, edits, self.prefix_length.max(usize::from(edits) - 1), true)));
        let mut found = count(target, &Pattern::Fuzzy(Arc::clone(&far)));
        if self.prefix_length == 0 {
            found.extend(count(target, &Pattern::Fuzzy(Arc::clone(&near))));
        }
        let candidates = found.into_iter().filter(|(term, docs)| term != text && *docs > 0).map(|(term, docs)| {
            let is_one_edit = near.accepts(near.walk(&term));
            let score = match self.measure {
                Measure::DamerauLevenshtein => if is_one_edit { &near } else { &far }.likeness(&term),
                Measure::Levenshtein => strsim::normalized_levenshtein(text, &term) as f32,
                Measure::JaroWinkler => jaro_winkler(text, &term),
            };
            (term, Candidate { score, docs, is_one_edit })
        });
        let mut candidates: Vec<_> = candidates.filter(|(_, candidate)| candidate.score >= self.accuracy).collect();
        candidates.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
        Word { docs, candidates: candidates.into_iter().take(MAX_CANDIDATES).collect() }
    }

    pub(super) fn write(&self, ask: &Ask, words: &Words, out: &mut Vec<u8>) -> Result<(), Error> {
        let entries = words.words.iter().map(|(&(offset, length, ref text), word)| {
            let mut options = self.rank(word, words.docs);
            options.truncate(ask.size);
            Entry { text, offset, length, options }
        });
        write_json(out, &entries.collect::<Vec<_>>())
    }

    /// The suggestions for a word in indices of so many documents, the best first.
    fn rank<'a>(&self, word: &'a Word, all_docs: u64) -> Vec<Suggestion<'a>> {
        let in_docs = |limit: f32| if limit >= 1.0 { limit } else { limit * all_docs as f32 };
        if word.docs > if self.mode == Mode::Missing { 0 } else { in_docs(self.max_term_freq).ceil() as u64 } {
            return Vec::new();
        }
        let too_few = (in_docs(self.min_doc_freq) as u64).saturating_sub((self.min_doc_freq < 1.0).into());
        let too_few = too_few.max(if self.mode == Mode::Popular { word.docs } else { 0 });
        let mut alike: Vec<_> = word.candidates.iter().filter(|(_, candidate)| candidate.docs > too_few).collect();
        alike.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
        // Those of two edits are looked at only if too few have one.
        let near = alike.iter().filter(|(_, candidate)| candidate.is_one_edit).take(self.inspections);
        let far = if near.clone().count() < self.inspections { self.inspections } else { 0 };
        let far = alike.iter().take(far).filter(|(_, candidate)| !candidate.is_one_edit);
        let mut ranked: Vec<_> =
            near.chain(far).map(|&(text, it)| Suggestion { text, score: it.score, freq: it.docs }).collect();
        ranked.sort_by(|a, b| {
            let (score, freq) = (b.score.total_cmp(&a.score), b.freq.cmp(&a.freq));
            if self.by_frequency { freq.then(score) } else { score.then(freq) }.then(a.text.cmp(b.text))
        });
        ranked
    }
}

/// The terms that fit, each with its number of live documents.
fn count(target: &Target, pattern: &Pattern) -> BTreeMap<String, u64> {
    let mut found = BTreeMap::new();
    if !matches!(target.field.kind, FieldKind::Text { .. } | FieldKind::Keyword { .. }) {
        return found;
    }
    for (number, segment) in target.shard.checkpoint.segments().iter().enumerate() {
        let Some(postings) = segment.postings(target.field.id) else { continue };
        pattern.for_each_term(postings.terms(), &mut |term, place| {
            let docs = match target.documents[number].has_deletes() {
                true => target.holders(number, place).count() as u64,
                false => place.doc_freq.into(),
            };
            *found.entry(String::from_utf8_lossy(term).into_owned()).or_default() += docs;
            true
        });
    }
    found
}

/// Lucene's kind, which rewards a common start of any length.
fn jaro_winkler(a: &str, b: &str) -> f32 {
    let jaro = strsim::jaro(a, b) as f32;
    let common = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count() as f32;
    let longest = a.chars().count().max(b.chars().count()) as f32;
    if jaro < 0.7 { jaro } else { jaro + longest.recip().min(0.1) * common * (1.0 - jaro) }
}

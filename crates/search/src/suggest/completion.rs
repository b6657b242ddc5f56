//! The `completion` suggester: the documents with the heaviest inputs that start as a text does.
//!
//! Those inputs are ranges of a segment's dictionary. The best of them is found among their weights alone, and its
//! range is then split around it, so that only the terms which are suggested are read.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use mapping::FieldKind;
use mapping::completion::Input;
use serde::{Deserialize, Serialize};

use super::prefix::{Prefix, Sought};
use super::starts::BEYOND;
use super::{Ask, Target, utf16_len};
use crate::fetch::fetch;
use crate::json::write_member;
use crate::listing::Listing;
use crate::options::Options;
use crate::sort::Order;
use crate::{Address, Cursor, Error, Fields, Hit, Query};

/// Ranges start no longer than this, so that splitting one costs little.
const PIECE: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Completer {
    prefix: Prefix,
    skip_duplicates: bool,
}

/// A document, by its best input.
#[derive(Serialize, Deserialize)]
pub(super) struct Completion {
    score: f32,
    term: Vec<u8>,
    address: Address,
    /// By name, the values under which it was found.
    contexts: BTreeMap<String, BTreeSet<String>>,
    /// As a hit.
    json: Bytes,
}

impl Completion {
    fn text(&self) -> &[u8] {
        Input::from_term(&self.term).text
    }

    /// Decides which are suggested.
    fn rank(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then_with(|| (&self.term, self.address).cmp(&(&other.term, other.address)))
    }
}

/// Terms that are yet to be suggested, by the best of them. The greatest piece comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    /// Scores and boosts are not negative, so their bits sort as they do.
    score: u32,
    best: Reverse<usize>,
    ends: (usize, usize),
    boost: u32,
}

impl Piece {
    fn new(weights: &[u32], ordinals: Range<usize>, boost: f32) -> Option<Self> {
        let within = &weights[ordinals.clone()];
        let weight = within.iter().copied().max()?;
        let best = ordinals.start + within.iter().position(|&other| other == weight)?;
        let score = if boost == 0.0 { weight as f32 } else { weight.max(1) as f32 * boost };
        Some(Self {
            score: score.to_bits(),
            best: Reverse(best),
            ends: (ordinals.start, ordinals.end),
            boost: boost.to_bits(),
        })
    }
}

impl Completer {
    pub(super) fn parse(options: &mut Options, is_regex: bool) -> Result<Self, Error> {
        Ok(Self {
            prefix: Prefix::parse(options, is_regex)?,
            skip_duplicates: options.flag("skip_duplicates")?.unwrap_or(false),
        })
    }

    pub(super) fn collect(
        &self,
        ask: &Ask,
        target: &Target,
        rank: u32,
        fields: &Fields,
    ) -> Result<Vec<Completion>, Error> {
        let FieldKind::Completion(completion) = &target.field.kind else {
            return Err(Error::IllegalArgument(format!("Field [{}] is not a completion suggest field", ask.field)));
        };
        let sought = self.prefix.bind(ask, target, completion)?;
        let mut found = Vec::new();
        for number in 0..target.shard.checkpoint.segments().len() {
            found.extend(self.search(ask, target, &sought, rank, number));
        }
        let mut found = self.select(ask, found);

        let listing =
            Listing { order: Order::new(&[], &[])?, fields: fields.clone(), scored: true, shows_max_score: false };
        let hit = |it: &Completion| Hit {
            cursor: Cursor { values: Box::default(), address: it.address },
            score: it.score,
            group: None,
        };
        let hits: Vec<_> = found.iter().map(hit).collect();
        let documents = fetch(&listing, |_| Cow::Owned(Query::default()), &[(rank, target.shard)], &hits, usize::MAX)?;
        found.iter_mut().zip(documents.iter()).for_each(|(completion, json)| completion.json = json);
        Ok(found)
    }

    /// The best of the segment with this number.
    fn search(&self, ask: &Ask, target: &Target, sought: &Sought, rank: u32, number: usize) -> Vec<Completion> {
        let (checkpoint, field) = (target.shard.checkpoint, target.field);
        let segment = &checkpoint.segments()[number];
        let (Some(postings), FieldKind::Completion(completion)) = (segment.postings(field.id), &field.kind) else {
            return Vec::new();
        };
        let (dictionary, weights) = (postings.terms(), postings.weights());
        let mut pieces = BinaryHeap::new();
        for (start, boost) in sought.starts(dictionary) {
            let [first, end] =
                [&start, &[&start[..], &[BEYOND]].concat()].map(|term| dictionary.ords(term).start as usize);
            pieces.extend(
                (first..end).step_by(PIECE).filter_map(|at| Piece::new(weights, at..end.min(at + PIECE), boost)),
            );
        }

        let (mut found, mut places, mut texts) = (Vec::<Completion>::new(), HashMap::default(), HashSet::default());
        while let Some(Piece { score, best: Reverse(best), ends, boost }) =
            pieces.pop().filter(|_| found.len() < ask.size)
        {
            pieces.extend(
                [ends.0..best, best + 1..ends.1]
                    .into_iter()
                    .filter_map(|rest| Piece::new(weights, rest, f32::from_bits(boost))),
            );
            let cursor = dictionary.at(best as u64);
            let term = cursor.term().expect("each weight is of a term");
            let input = Input::from_term(term);
            for doc in target.holders(number, cursor.info()) {
                if let Entry::Vacant(vacant) = places.entry(doc) {
                    if found.len() == ask.size || self.skip_duplicates && !texts.insert(input.text.to_vec()) {
                        break;
                    }
                    vacant.insert(found.len());
                    let (score, address) = (f32::from_bits(score), Address::new(rank, segment.base() + u64::from(doc)));
                    found.push(Completion {
                        score,
                        term: term.to_vec(),
                        address,
                        contexts: BTreeMap::new(),
                        json: Bytes::new(),
                    });
                }
                if let Some((name, value)) = completion.context_of(input) {
                    found[places[&doc]].contexts.entry(name.to_owned()).or_default().insert(value.into_owned());
                }
            }
        }
        found
    }

    /// The best of those from several segments or shards.
    fn select(&self, ask: &Ask, mut found: Vec<Completion>) -> Vec<Completion> {
        found.sort_by(Completion::rank);
        let mut texts = HashSet::default();
        found.retain(|it| !self.skip_duplicates || texts.insert(it.text().to_vec()));
        found.truncate(ask.size);
        found
    }

    pub(super) fn write(&self, ask: &Ask, found: Vec<Completion>, out: &mut Vec<u8>) -> Result<(), Error> {
        let mut found = self.select(ask, found);
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.text().cmp(b.text())));
        write_member(out, r#"[{"text":"#, &ask.text)?;
        write_member(out, r#","offset":0,"length":"#, &utf16_len(&ask.text))?;
        out.extend_from_slice(br#","options":["#);
        for (n, completion) in found.iter().enumerate() {
            out.extend((n > 0).then_some(b','));
            write_member(out, r#"{"text":"#, &String::from_utf8_lossy(completion.text()))?;
            out.push(b',');
            out.extend_from_slice(&completion.json[1..completion.json.len() - 1]);
            if !completion.contexts.is_empty() {
                write_member(out, r#","contexts":"#, &completion.contexts)?;
            }
            out.push(b'}');
        }
        out.extend_from_slice(b"]}]");
        Ok(())
    }
}

//! Queries evaluated the slow and obvious way, straight from the documents.

use std::collections::HashMap;

use serde_json::{Value, json};
use tantivy::fieldnorm::FieldNormReader;

pub(super) struct Document {
    pub(super) words: Vec<String>,
    pub(super) tags: Vec<String>,
    pub(super) time: i64,
    pub(super) sizes: Vec<i64>,
}

impl Document {
    pub(super) fn to_json(&self) -> Value {
        let text = (!self.words.is_empty()).then(|| self.words.join(" "));
        json!({ "text": text, "tag": self.tags, "time": self.time, "size": self.sizes })
    }

    fn terms(&self, field: &str) -> &[String] {
        if field == "text" { &self.words } else { &self.tags }
    }

    fn numbers(&self, field: &str) -> &[i64] {
        if field == "time" { std::slice::from_ref(&self.time) } else { &self.sizes }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Naive {
    All,
    Term(&'static str, String),
    Match {
        words: Vec<String>,
        needed: usize,
    },
    Phrase(Vec<String>),
    Tags(Vec<String>),
    TagRange(String, String),
    Numbers(&'static str, Vec<i64>),
    Range(&'static str, i64, i64),
    Exists(&'static str),
    Prefix(&'static str, String),
    Suffix(&'static str, String),
    /// Within one edit.
    Fuzzy(String),
    PhrasePrefix(String, String),
    /// Enough of the words for the document's least size.
    WordsSet(Vec<String>),
    /// A word in the text, which has a whole weight.
    Weighted(String, u32),
    Boosted(Box<Naive>, f64),
    Best(Vec<Naive>, f64),
    Demoted(Box<[Naive; 2]>, f64),
    /// Times the document's time, and without what scores less than this.
    Timed(Box<Naive>, Option<f64>),
    Bool {
        must: Vec<Naive>,
        filter: Vec<Naive>,
        should: Vec<Naive>,
        must_not: Vec<Naive>,
        needed: usize,
    },
}

impl Naive {
    pub(super) fn to_json(&self) -> Value {
        let all = |queries: &[Self]| queries.iter().map(Self::to_json).collect::<Value>();
        match self {
            Self::All => json!({ "match_all": {} }),
            Self::Term(field, term) => json!({ "term": { *field: term } }),
            Self::Match { words, needed } => {
                json!({ "match": { "text": { "query": words.join(" "), "minimum_should_match": needed } } })
            }
            Self::Phrase(words) => json!({ "match_phrase": { "text": words.join(" ") } }),
            Self::Tags(tags) => json!({ "terms": { "tag": tags } }),
            Self::TagRange(from, to) => json!({ "range": { "tag": { "gt": from, "lte": to } } }),
            Self::Numbers(field, values) => json!({ "terms": { *field: values } }),
            Self::Range(field, from, to) => json!({ "range": { *field: { "gte": from, "lt": to } } }),
            Self::Exists(field) => json!({ "exists": { "field": field } }),
            Self::Prefix(field, start) => json!({ "prefix": { *field: start } }),
            Self::Suffix(field, end) => json!({ "wildcard": { *field: format!("*{end}") } }),
            Self::Fuzzy(word) => {
                json!({ "fuzzy": { "text": { "value": word, "fuzziness": 1, "max_expansions": 999 } } })
            }
            Self::PhrasePrefix(word, start) => {
                json!({ "match_phrase_prefix": { "text": { "query": format!("{word} {start}"), "max_expansions": 999 } } })
            }
            Self::WordsSet(words) => {
                json!({ "terms_set": { "text": { "terms": words, "minimum_should_match_field": "size" } } })
            }
            Self::Weighted(word, weight) => {
                json!({ "combined_fields": { "query": word, "fields": [format!("text^{weight}")] } })
            }
            Self::Best(queries, share) => json!({ "dis_max": { "queries": all(queries), "tie_breaker": share } }),
            Self::Demoted(queries, boost) => json!({ "boosting": {
                "positive": queries[0].to_json(), "negative": queries[1].to_json(), "negative_boost": boost,
            } }),
            Self::Timed(query, min_score) => json!({ "function_score": {
                "query": query.to_json(), "field_value_factor": { "field": "time" }, "min_score": min_score,
            } }),
            Self::Boosted(query, boost) => json!({ "bool": { "must": query.to_json(), "boost": boost } }),
            Self::Bool { must, filter, should, must_not, needed } => json!({ "bool": {
                "must": all(must), "filter": all(filter), "should": all(should), "must_not": all(must_not),
                "minimum_should_match": needed,
            } }),
        }
    }
}

pub(super) struct Corpus {
    pub(super) documents: Vec<Document>,
    /// By field: how many documents have it, and their average length.
    fields: HashMap<&'static str, (f64, f64)>,
    doc_freqs: HashMap<(&'static str, String), f64>,
}

type Scores = Vec<Option<f64>>;

impl Corpus {
    /// No document has a tag twice.
    pub(super) fn new(documents: Vec<Document>) -> Self {
        let (mut fields, mut doc_freqs) = (HashMap::new(), HashMap::new());
        for field in ["text", "tag"] {
            let values = || documents.iter().map(|document| document.terms(field)).filter(|terms| !terms.is_empty());
            let docs = values().count() as f64;
            fields.insert(field, (docs, values().map(<[_]>::len).sum::<usize>() as f64 / docs));
            for term in values().flat_map(|terms| terms.iter().collect::<std::collections::HashSet<_>>()) {
                *doc_freqs.entry((field, term.clone())).or_default() += 1.0;
            }
        }
        Self { documents, fields, doc_freqs }
    }

    /// For each document, its score if it matches.
    pub(super) fn scores(&self, query: &Naive) -> Scores {
        let constant =
            |test: &dyn Fn(&Document) -> bool| self.documents.iter().map(|d| test(d).then_some(1.0)).collect();
        match query {
            Naive::All => constant(&|_| true),
            Naive::Term(field, term) => self.bm25(field, 1, self.idf(field, term), |terms| count(terms, term)),
            Naive::Weighted(word, weight) => {
                self.bm25("text", *weight, self.idf("text", word), |words| count(words, word))
            }
            Naive::Phrase(phrase) => {
                let idf = phrase.iter().map(|word| self.idf("text", word)).sum();
                self.bm25("text", 1, idf, |words| words.windows(phrase.len()).filter(|window| window == phrase).count())
            }
            Naive::PhrasePrefix(word, start) => {
                let completions = self.vocabulary().filter(|other| other.starts_with(start));
                let idf = completions.chain([word]).map(|word| self.idf("text", word)).sum();
                let fits = |pair: &&[String]| pair[0] == *word && pair[1].starts_with(start);
                self.bm25("text", 1, idf, |words| words.windows(2).filter(fits).count())
            }
            Naive::Fuzzy(word) => self.fuzzy(word),
            Naive::Prefix(field, start) => constant(&|d| d.terms(field).iter().any(|term| term.starts_with(start))),
            Naive::Suffix(field, end) => constant(&|d| d.terms(field).iter().any(|term| term.ends_with(end))),
            Naive::WordsSet(words) => {
                let terms: Vec<_> = words.iter().map(|word| Naive::Term("text", word.clone())).collect();
                self.join(&terms, |d, scores| {
                    (scores.len() as i64 >= *d.sizes.iter().min()?).then(|| scores.iter().sum())
                })
            }
            Naive::Best(queries, share) => self.join(queries, |_, scores| {
                let best = scores.iter().copied().fold(0.0, f64::max);
                Some(best + share * (scores.iter().sum::<f64>() - best))
            }),
            Naive::Demoted(queries, boost) => {
                let scores = self.scores(&queries[0]).into_iter().zip(self.scores(&queries[1]));
                scores.map(|(score, negative)| Some(score? * negative.map_or(1.0, |_| *boost))).collect()
            }
            Naive::Timed(query, min_score) => self.join(std::slice::from_ref(query), |d, scores| {
                Some(scores[0] * d.time as f64).filter(|score| min_score.is_none_or(|least| *score >= least))
            }),
            Naive::Match { words, needed } => {
                let should: Vec<_> = words.iter().map(|word| Naive::Term("text", word.clone())).collect();
                self.combine(&[], &[], &should, &[], *needed)
            }
            Naive::Tags(tags) => constant(&|d| d.tags.iter().any(|tag| tags.contains(tag))),
            Naive::TagRange(from, to) => constant(&|d| d.tags.iter().any(|tag| from < tag && tag <= to)),
            Naive::Numbers(field, values) => constant(&|d| d.numbers(field).iter().any(|n| values.contains(n))),
            Naive::Range(field, from, to) => constant(&|d| d.numbers(field).iter().any(|n| from <= n && n < to)),
            Naive::Exists(field @ ("text" | "tag")) => constant(&|d| !d.terms(field).is_empty()),
            Naive::Exists(field) => constant(&|d| !d.numbers(field).is_empty()),
            Naive::Boosted(query, boost) => self.scores(query).iter().map(|score| Some((*score)? * boost)).collect(),
            Naive::Bool { must, filter, should, must_not, needed } => {
                self.combine(must, filter, should, must_not, *needed)
            }
        }
    }

    fn vocabulary(&self) -> impl Iterator<Item = &String> {
        self.doc_freqs.keys().filter(|(field, _)| *field == "text").map(|(_, word)| word)
    }

    fn idf(&self, field: &'static str, term: &str) -> f64 {
        let (docs, n) = (self.fields[field].0, self.doc_freqs.get(&(field, term.to_owned())).copied().unwrap_or(0.0));
        (1.0 + (docs - n + 0.5) / (n + 0.5)).ln()
    }

    fn bm25(&self, field: &'static str, weight: u32, idf: f64, frequency: impl Fn(&[String]) -> usize) -> Scores {
        let average = self.fields[field].1 * f64::from(weight);
        let rounded = |length| FieldNormReader::id_to_fieldnorm(FieldNormReader::fieldnorm_to_id(length));
        let score = |document: &Document| {
            let terms = document.terms(field);
            let frequency = Some(frequency(terms) as f64 * f64::from(weight)).filter(|frequency| *frequency > 0.0)?;
            let length = f64::from(rounded(weight * rounded(if field == "text" { terms.len() as u32 } else { 1 })));
            Some(idf * 2.2 * frequency / (frequency + 1.2 * (0.25 + 0.75 * length / average)))
        };
        self.documents.iter().map(score).collect()
    }

    fn fuzzy(&self, word: &str) -> Scores {
        let near: Vec<_> = self.vocabulary().filter(|other| is_near(word.as_bytes(), other.as_bytes())).collect();
        let idf = near.iter().map(|other| self.idf("text", other)).fold(f64::MAX, f64::min);
        let mut sums = vec![None; self.documents.len()];
        for other in near {
            let likeness = if other == word { 1.0 } else { 1.0 - 1.0 / word.len().min(other.len()) as f64 };
            for (sum, score) in sums.iter_mut().zip(self.bm25("text", 1, idf * likeness, |words| count(words, other))) {
                *sum = score.map(|score| score + sum.unwrap_or(0.0)).or(*sum);
            }
        }
        sums
    }

    /// What `score` makes of the scores that a document has in `queries`, if it has any.
    fn join(&self, queries: &[Naive], score: impl Fn(&Document, &[f64]) -> Option<f64>) -> Scores {
        let all: Vec<_> = queries.iter().map(|query| self.scores(query)).collect();
        let score = |(doc, document): (usize, &Document)| {
            let own: Vec<_> = all.iter().filter_map(|scores: &Scores| scores[doc]).collect();
            score(document, Some(&own).filter(|own| !own.is_empty())?)
        };
        self.documents.iter().enumerate().map(score).collect()
    }

    fn combine(&self, must: &[Naive], filter: &[Naive], should: &[Naive], must_not: &[Naive], needed: usize) -> Scores {
        let (needed, base) = match (must.len() + filter.len(), should.len(), must_not.len()) {
            (0, 0, 0) => (0, 1.0),
            (0, 0, _) => (0, 0.0),
            (0, ..) => (needed.max(1), 0.0),
            _ => (needed, 0.0),
        };
        let [must, filter, should, must_not] =
            [must, filter, should, must_not].map(|queries| queries.iter().map(|q| self.scores(q)).collect::<Vec<_>>());
        let score = |doc: usize| {
            let count = |clauses: &[Scores]| clauses.iter().filter(|scores| scores[doc].is_some()).count();
            let matches = count(&must) == must.len() && count(&filter) == filter.len() && count(&must_not) == 0;
            let sum: f64 = must.iter().chain(&should).filter_map(|scores| scores[doc]).sum();
            (matches && count(&should) >= needed).then_some(base + sum)
        };
        (0..self.documents.len()).map(score).collect()
    }
}

fn count(terms: &[String], wanted: &str) -> usize {
    terms.iter().filter(|term| *term == wanted).count()
}

/// Whether one edit or none turns `a` into `b`.
fn is_near(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        ([x, a @ ..], [y, b @ ..]) if x == y => is_near(a, b),
        ([x, y, a @ ..], [v, w, b @ ..]) if (x, y, a) == (w, v, b) => true,
        _ => a.get(1..) == b.get(1..) || a.get(1..) == Some(b) || b.get(1..) == Some(a),
    }
}

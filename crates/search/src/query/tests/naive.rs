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
    Match { words: Vec<String>, needed: usize },
    Phrase(Vec<String>),
    Tags(Vec<String>),
    TagRange(String, String),
    Numbers(&'static str, Vec<i64>),
    Range(&'static str, i64, i64),
    Exists(&'static str),
    Boosted(Box<Naive>, f64),
    Bool { must: Vec<Naive>, filter: Vec<Naive>, should: Vec<Naive>, must_not: Vec<Naive>, needed: usize },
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
            Naive::Term(field, term) => self.bm25(field, std::slice::from_ref(term)),
            Naive::Phrase(words) => self.bm25("text", words),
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

    fn bm25(&self, field: &'static str, phrase: &[String]) -> Scores {
        let (docs, average) = self.fields[field];
        let doc_freq = |term: &String| self.doc_freqs.get(&(field, term.clone())).copied().unwrap_or(0.0);
        let idf: f64 = phrase.iter().map(doc_freq).map(|n| (1.0 + (docs - n + 0.5) / (n + 0.5)).ln()).sum();
        let score = |document: &Document| {
            let terms = document.terms(field);
            let frequency = terms.windows(phrase.len()).filter(|window| *window == phrase).count() as f64;
            let length = if field == "text" { terms.len() as u32 } else { 1 };
            let length = f64::from(FieldNormReader::id_to_fieldnorm(FieldNormReader::fieldnorm_to_id(length)));
            (frequency > 0.0).then(|| idf * 2.2 * frequency / (frequency + 1.2 * (0.25 + 0.75 * length / average)))
        };
        self.documents.iter().map(score).collect()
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

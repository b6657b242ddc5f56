//! What the settings of an index fix for its fields when it is created: analyzers, similarities and two defaults.
//!
//! It is stored with the mapping, so a replay of the log needs nothing but the mapping that the log holds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use analysis::files::{self, Files};
use analysis::{Analyzer, Analyzers};
use model::Failure;
use model::settings::IndexSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, preview};
use crate::field::scalar_text;
use crate::tree::Mapping;

/// Those that are in use. A mapping is decoded again for each field that it gains, and many indices have the same
/// settings, but their synonyms are built and held once.
static BUILT: Mutex<Vec<Weak<Basis>>> = Mutex::new(Vec::new());

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Basis {
    pub(crate) analyzers: Analyzers,
    similarities: BTreeMap<String, Similarity>,
    pub(crate) refuses_coercion: bool,
    pub(crate) ignores_malformed: bool,
}

/// The stored form.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    analysis: Map<String, Value>,
    similarities: BTreeMap<String, Similarity>,
    refuses_coercion: bool,
    ignores_malformed: bool,
}

/// How a field's matches are scored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Similarity {
    Bm25 {
        k1: f32,
        b: f32,
    },
    /// Each term scores its boost.
    Boolean,
}

const K1: f32 = 1.2;
const B: f32 = 0.75;

impl Default for Similarity {
    fn default() -> Self {
        Self::Bm25 { k1: K1, b: B }
    }
}

impl Mapping {
    /// The empty mapping of a new index. `read` gives the text of each file that its analysis names.
    pub fn new(settings: &IndexSettings, read: impl FnMut(&str) -> Result<String, Failure>) -> Result<Self, Failure> {
        let mut analysis = settings.analysis();
        files::fill(&mut analysis, Files::All, read)?;
        let similarities = settings.similarities().into_iter();
        let similarities = similarities.map(|(name, options)| Similarity::define(&name, &options).map(|it| (name, it)));
        let stored = Stored {
            analysis,
            similarities: similarities.collect::<Result<_, _>>()?,
            refuses_coercion: !settings.coerces(),
            ignores_malformed: settings.ignores_malformed(),
        };
        Ok(Self { basis: Arc::new(Basis::new(stored, analysis_limits(settings))?), ..Self::default() })
    }

    /// This mapping with the files of its `updateable` filters read again. Only searches use those.
    pub fn reloaded(&self, read: impl FnMut(&str) -> Result<String, Failure>) -> Result<Self, Failure> {
        let mut stored = self.basis.to_stored();
        files::fill(&mut stored.analysis, Files::Updateable, read)?;
        Ok(Self::restore(Basis::shared(stored)?, &self.to_stored())?)
    }

    /// These fields with the analyzers, similarities and defaults of `other`.
    pub fn rebased(&self, other: &Self) -> Result<Self, Error> {
        Self::restore(Arc::clone(&other.basis), &self.to_stored())
    }

    /// The built-in analyzers take time in step with their text. An index's own may hold any pattern.
    pub fn has_own_analysis(&self) -> bool {
        !self.basis.analyzers.definitions().is_empty()
    }

    pub fn analyzers(&self) -> &Analyzers {
        &self.basis.analyzers
    }

    /// The analyzer that the index defines by this name, or else the built-in one.
    pub fn analyzer(&self, name: &str) -> Result<Analyzer, Error> {
        Ok(self.analyzers().analyzer(name)?)
    }
}

/// What the settings of an index allow its n-grams and shingles.
pub fn analysis_limits(settings: &IndexSettings) -> analysis::Limits {
    analysis::Limits { ngram_diff: settings.max_ngram_diff(), shingle_diff: settings.max_shingle_diff() }
}

impl Basis {
    fn new(stored: Stored, limits: analysis::Limits) -> Result<Self, Error> {
        let Stored { analysis, similarities, refuses_coercion, ignores_malformed } = stored;
        let analyzers = Analyzers::new(analysis, limits)?;
        if analyzers.defined("default").is_some_and(Analyzer::is_updateable) {
            return Err(Error::Value("the analyzer [default] may not have a filter that is [updateable]".to_owned()));
        }
        Ok(Self { analyzers, similarities, refuses_coercion, ignores_malformed })
    }

    /// Builds what was within the limits when it was stored, unless it is built already.
    pub(crate) fn shared(stored: Stored) -> Result<Arc<Self>, Error> {
        let built = || BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |basis: &Arc<Self>| {
            (&basis.similarities, basis.refuses_coercion, basis.ignores_malformed, basis.analyzers.definitions())
                == (&stored.similarities, stored.refuses_coercion, stored.ignores_malformed, &stored.analysis)
        };
        if let Some(same) = built().iter().filter_map(Weak::upgrade).find(is_same) {
            return Ok(same);
        }
        let basis = Arc::new(Self::new(stored, analysis::Limits::NONE)?);
        let mut built = built();
        built.retain(|other| other.strong_count() > 0);
        built.push(Arc::downgrade(&basis));
        Ok(basis)
    }

    pub(crate) fn to_stored(&self) -> Stored {
        Stored {
            analysis: self.analyzers.definitions().clone(),
            similarities: self.similarities.clone(),
            refuses_coercion: self.refuses_coercion,
            ignores_malformed: self.ignores_malformed,
        }
    }

    pub(crate) fn similarity(&self, name: &str) -> Option<Similarity> {
        match name {
            _ if self.similarities.contains_key(name) => self.similarities.get(name).copied(),
            "default" | "BM25" | "LegacyBM25" => Some(Similarity::default()),
            "boolean" => Some(Similarity::Boolean),
            _ => None,
        }
    }
}

impl Similarity {
    fn define(name: &str, options: &Value) -> Result<Self, Error> {
        let refuse = |problem: String| Error::Value(format!("similarity [{}] {problem}", preview(name)));
        let mut similarity = match options["type"].as_str() {
            Some("BM25" | "LegacyBM25") => Self::default(),
            Some("boolean") => Self::Boolean,
            Some(other) => return Err(refuse(format!("has the unsupported type [{}]", preview(other)))),
            None => return Err(refuse("needs a [type]".to_owned())),
        };
        for (key, value) in options.as_object().into_iter().flatten() {
            let text = scalar_text(value).unwrap_or_default();
            match (key.as_str(), &mut similarity, text.parse::<f32>()) {
                ("type", ..) => {}
                ("k1", Self::Bm25 { k1, .. }, Ok(number @ 0.0..=1e6)) => *k1 = number,
                ("b", Self::Bm25 { b, .. }, Ok(number @ 0.0..=1.0)) => *b = number,
                ("discount_overlaps", ..) if text == "true" => {}
                _ => return Err(refuse(format!("does not support [{}] as [{}]", preview(key), preview(&text)))),
            }
        }
        Ok(similarity)
    }
}

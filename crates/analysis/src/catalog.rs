//! The analyzers of an index: those that its settings define, in front of the built-in ones.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Map, Value, json};

use crate::analyzer::{Analyzer, Chain};
use crate::char_filter::CharFilter;
use crate::error::{Error, Result, preview};
use crate::filter::Filter;
use crate::options::Options;
use crate::{Limits, built_in, tokenizer};

/// The definitions are part of a mapping, whose record must fit in the cluster's store.
const MAX_DEFINITION_BYTES: usize = 768 << 10;
const MAX_IN_SECTION: usize = 256;
const MAX_FILTERS: usize = 64;

const SECTIONS: [&str; 5] = ["char_filter", "tokenizer", "filter", "analyzer", "normalizer"];

/// Built-in analyzers, each made when it is first used.
static BUILT_IN: Mutex<BTreeMap<String, Analyzer>> = Mutex::new(BTreeMap::new());

#[derive(Debug, Default, PartialEq)]
pub struct Analyzers {
    definitions: Map<String, Value>,
    analyzers: BTreeMap<String, Analyzer>,
    normalizers: BTreeMap<String, Analyzer>,
}

/// The parts of an analyzer, each a name or a definition.
pub struct Parts<'a> {
    pub char_filters: &'a [Value],
    /// A normalizer has none.
    pub tokenizer: Option<&'a Value>,
    pub filters: &'a [Value],
}

impl Analyzers {
    /// Builds all that `definitions`, the `analysis` of an index's settings, holds.
    pub fn new(definitions: Map<String, Value>, limits: Limits) -> Result<Self> {
        check_shape(&definitions)?;
        let mut built = Self { definitions, ..Self::default() };
        let names = |section| Vec::from_iter(built.section(section).into_iter().flat_map(Map::keys).cloned());
        let [char_filters, tokenizers, filters, analyzers, normalizers] = SECTIONS.map(names);
        for name in analyzers {
            built.analyzers.insert(name.clone(), built.define_analyzer(&name, limits)?);
        }
        for name in normalizers {
            built.normalizers.insert(name.clone(), built.define_normalizer(&name, limits)?);
        }
        // A part that nothing uses is checked too.
        let chains = || built.analyzers.values().chain(built.normalizers.values()).map(|analyzer| &analyzer.0);
        for name in char_filters {
            built.part("char_filter", &name.into(), CharFilter::new)?;
        }
        for name in tokenizers {
            built.part("tokenizer", &name.into(), |kind, options| tokenizer::new(kind, options, limits))?;
        }
        let is_unused = |name: &String| chains().flat_map(|chain| &chain.filters).all(|(used, _)| used != name);
        for name in filters.into_iter().filter(is_unused) {
            let before = &Analyzer::keyword().0;
            built.part("filter", &name.into(), |kind, options| Filter::new(kind, options, before, limits))?;
        }
        Ok(built)
    }

    pub fn definitions(&self) -> &Map<String, Value> {
        &self.definitions
    }

    /// One that the index defines, such as `default` or `default_search`.
    pub fn defined(&self, name: &str) -> Option<&Analyzer> {
        self.analyzers.get(name)
    }

    /// The names of the analyzers whose synonyms can be reloaded.
    pub fn updateable(&self) -> impl Iterator<Item = &str> {
        self.analyzers.values().filter(|analyzer| analyzer.is_updateable()).map(Analyzer::name)
    }

    pub fn analyzer(&self, name: &str) -> Result<Analyzer> {
        if let Some(defined) = self.defined(name) {
            return Ok(defined.clone());
        }
        let name = if name == "default" { "standard" } else { name };
        let cache = || BUILT_IN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(made) = cache().get(name) {
            return Ok(made.clone());
        }
        let chain = built_in(name, name, &mut Options::new(format!("analyzer [{}]", preview(name)), None))?;
        let made = Analyzer(Arc::new(Chain { is_standard: name == "standard", ..chain }));
        Ok(cache().entry(name.to_owned()).or_insert(made).clone())
    }

    pub fn normalizer(&self, name: &str) -> Result<Analyzer> {
        match self.normalizers.get(name) {
            Some(defined) => Ok(defined.clone()),
            None if name == "lowercase" => {
                let parts = Parts { char_filters: &[], tokenizer: None, filters: &[json!(name)] };
                Ok(Analyzer(Arc::new(Self::default().chain(name, &parts, Limits::NONE)?)))
            }
            None => Err(Error(format!("normalizer [{}] is neither defined nor built in", preview(name)))),
        }
    }

    /// An analyzer for one request.
    pub fn assemble(&self, parts: &Parts, limits: Limits) -> Result<Analyzer> {
        Ok(Analyzer(Arc::new(self.chain("_custom", parts, limits)?)))
    }

    fn section(&self, name: &str) -> Option<&Map<String, Value>> {
        self.definitions.get(name)?.as_object()
    }

    fn options(&self, section: &str, name: &str) -> Options<'_> {
        let values = self.section(section).and_then(|section| section.get(name)?.as_object());
        Options::new(format!("{section} [{}]", preview(name)), values)
    }

    fn define_analyzer(&self, name: &str, limits: Limits) -> Result<Analyzer> {
        let mut options = self.options("analyzer", name);
        let chain = match options.text("type")?.filter(|kind| kind != "custom") {
            Some(kind) => built_in(name, &kind, &mut options)?,
            None => {
                let tokenizer =
                    options.text("tokenizer")?.ok_or_else(|| options.invalid("tokenizer", "is required"))?;
                let gap = options.parsed("position_increment_gap", 100, "must be a whole number, and not negative")?;
                let chain = self.custom(name, Some(&tokenizer.into()), &mut options, limits)?;
                Chain { position_increment_gap: Some(gap), ..chain }
            }
        };
        options.finish().map(|()| Analyzer(Arc::new(chain)))
    }

    fn define_normalizer(&self, name: &str, limits: Limits) -> Result<Analyzer> {
        let mut options = self.options("normalizer", name);
        match options.text_or("type", "custom")?.as_str() {
            "custom" => {}
            "lowercase" => return options.finish().and_then(|()| Self::default().normalizer("lowercase")),
            other => return Err(options.unknown_type(other)),
        }
        let chain = self.custom(name, None, &mut options, limits)?;
        options.finish().map(|()| Analyzer(Arc::new(chain)))
    }

    fn custom(&self, name: &str, tokenizer: Option<&Value>, options: &mut Options, limits: Limits) -> Result<Chain> {
        let mut names =
            |key| options.list(key).map(|names| Vec::from_iter(names.into_iter().flatten().map(Value::from)));
        self.chain(name, &Parts { char_filters: &names("char_filter")?, tokenizer, filters: &names("filter")? }, limits)
    }

    fn chain(&self, name: &str, parts: &Parts, limits: Limits) -> Result<Chain> {
        if parts.char_filters.len() + parts.filters.len() > MAX_FILTERS {
            return Err(Error(format!("analyzer [{}] has more than {MAX_FILTERS} filters", preview(name))));
        }
        let split = |kind: &str, options: &mut Options| tokenizer::new(kind, options, limits);
        let char_filters = parts.char_filters.iter().map(|part| self.part("char_filter", part, CharFilter::new));
        let mut chain = Chain {
            name: name.to_owned(),
            char_filters: char_filters.collect::<Result<_>>()?,
            tokenizer: match parts.tokenizer {
                Some(part) => self.part("tokenizer", part, split)?,
                None => Self::default().part("tokenizer", &json!("keyword"), split)?,
            },
            filters: Vec::new(),
            position_increment_gap: None,
            is_standard: false,
            is_custom: true,
        };
        for part in parts.filters {
            let filter = self.part("filter", part, |kind, options| Filter::new(kind, options, &chain, limits))?;
            chain.filters.push(filter);
        }
        if parts.tokenizer.is_none()
            && let Some(filter) = chain.unfit_for_normalizer()
        {
            return Err(Error(format!("normalizer [{}] may not use [{}]", preview(name), preview(filter))));
        }
        Ok(chain)
    }

    /// Makes the part that `reference` names or defines.
    fn part<T>(
        &self,
        section: &str,
        reference: &Value,
        make: impl FnOnce(&str, &mut Options) -> Result<T>,
    ) -> Result<(String, T)> {
        let (name, mut options) = match reference {
            Value::String(name) => (Some(name), self.options(section, name)),
            Value::Object(values) => (None, Options::new(format!("a {section}"), Some(values))),
            _ => return Err(Error(format!("a {section} must be a name or an object"))),
        };
        let is_defined = name.is_none_or(|name| self.section(section).is_some_and(|all| all.contains_key(name)));
        let kind = if is_defined { options.text("type")? } else { name.cloned() };
        let kind = kind.ok_or_else(|| options.invalid("type", "is required"))?;
        let part = make(&kind, &mut options)?;
        options.finish().map(|()| (name.cloned().unwrap_or_else(|| format!("__anonymous__{kind}")), part))
    }
}

/// Its parts are the built-in ones, whatever an index defines under their names.
fn built_in(name: &str, kind: &str, options: &mut Options) -> Result<Chain> {
    let (tokenizer, filters) = built_in::definition(kind, options)?;
    let parts = Parts { char_filters: &[], tokenizer: Some(&tokenizer), filters: &filters };
    Ok(Chain { is_custom: false, ..Analyzers::default().chain(name, &parts, Limits::NONE)? })
}

fn check_shape(definitions: &Map<String, Value>) -> Result<()> {
    if serde_json::to_string(definitions).is_ok_and(|json| json.len() > MAX_DEFINITION_BYTES) {
        return Err(Error(format!("[analysis], with its files, is larger than {MAX_DEFINITION_BYTES} bytes")));
    }
    for (name, section) in definitions {
        let problem = match section.as_object() {
            _ if !SECTIONS.contains(&name.as_str()) => "is not supported".to_owned(),
            Some(all) if all.len() > MAX_IN_SECTION => format!("has more than {MAX_IN_SECTION} definitions"),
            Some(all) if all.values().all(Value::is_object) => continue,
            _ => "must hold an object for each name".to_owned(),
        };
        return Err(Error(format!("[analysis.{}] {problem}", preview(name))));
    }
    Ok(())
}

//! Puts the layers of templates together.

use std::sync::Arc;

use mapping::{Limits, Mapping, TIMESTAMP};
use model::settings::{Changes, IndexSettings, Values};
use model::{Aliases, ClusterRecord, IndexId, IndexRecord, Kind, Retention, State};
use serde_json::{Map, Value, json};

use super::overlay::overlay;
use super::{Entry, Layer, StreamOptions, Template};
use crate::{Coordinator, Result, WordLists, aliases, blocking, resolve_name};

/// What applies to one name.
#[derive(Clone)]
pub(crate) struct Recipe {
    /// The composable template, if there is one.
    chosen: Option<Entry>,
    /// In the order in which they apply.
    templates: Vec<Arc<Template>>,
}

/// An index that is ready to be created.
pub(crate) struct Blueprint {
    pub(crate) settings: IndexSettings,
    pub(crate) mapping: Mapping,
    pub(crate) aliases: Aliases,
}

impl Recipe {
    pub(super) fn new<'a>(chosen: Option<&Entry>, entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let templates = entries.into_iter().map(|entry| Arc::clone(&entry.template)).collect();
        Self { chosen: chosen.cloned(), templates }
    }

    /// The same with a last layer.
    pub(crate) fn with(mut self, layer: Layer) -> Self {
        self.templates.push(Arc::new(Template { layer: Some(layer), ..Template::default() }));
        self
    }

    pub(crate) fn chosen(&self) -> Option<&Entry> {
        self.chosen.as_ref()
    }

    /// `None` if it makes plain indices.
    pub(crate) fn stream(&self) -> Option<StreamOptions> {
        self.chosen()?.template.data_stream
    }

    pub(crate) fn allows_auto_create(&self) -> Option<bool> {
        self.chosen()?.template.allow_auto_create
    }

    pub(crate) fn check_plain(&self, name: &str) -> Result<()> {
        let Some(chosen) = self.chosen().filter(|_| self.stream().is_some()) else { return Ok(()) };
        let way_out = if chosen.is_built_in { ", or set [stack.templates.enabled] to false" } else { "" };
        Err(Kind::IllegalArgument.because(format_args!(
            "cannot create the index [{name}]: it matches the template [{}], which makes only data streams. Create a \
             data stream, or add a template of a higher priority{way_out}",
            chosen.name
        )))
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.templates.iter().filter_map(|template| template.layer.as_ref())
    }

    fn changes(&self) -> Changes {
        self.layers().flat_map(|layer| layer.settings.clone()).flatten().collect()
    }

    /// The settings that the layers set, unchecked.
    pub(crate) fn values(&self) -> Values {
        let last: std::collections::BTreeMap<_, _> = self.changes().into_iter().collect();
        last.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub(crate) fn settings(&self, cluster: &ClusterRecord) -> Result<IndexSettings> {
        let mut changes = self.changes();
        changes.extend(self.stream().map(|_| ("index.hidden".to_owned(), Some("true".to_owned()))));
        let mut settings = IndexSettings::new(cluster.index_defaults, &changes)?;
        settings.fit_replicas(cluster);
        Ok(settings)
    }

    pub(crate) fn retention(&self) -> Option<Retention> {
        self.layers().filter_map(|layer| layer.lifecycle.as_ref()).fold(None, |earlier, next| Some(next.over(earlier)))
    }

    fn mappings(&self) -> Result<Value> {
        let read = |text: &str| -> Result<Map<String, Value>> {
            let unreadable = |error| Kind::MapperParsing.because(format_args!("cannot read [mappings]: {error}"));
            let mut mappings: Map<_, _> = serde_json::from_str(text).map_err(unreadable)?;
            // Clients from before types were removed put everything under `_doc`.
            Ok(match (mappings.len(), mappings.get_mut("_doc")) {
                (1, Some(Value::Object(inner))) => std::mem::take(inner),
                _ => mappings,
            })
        };
        let given = self.layers().filter_map(|layer| layer.mappings.as_ref()).map(|text| read(text.get()));
        let mut layers: Vec<_> = given.collect::<Result<_>>()?;
        if self.stream().is_some() {
            layers.insert(0, Map::from_iter([("properties".to_owned(), json!({TIMESTAMP: {"type": "date"}}))]));
            layers.push(Map::from_iter([("_data_stream_timestamp".to_owned(), json!({"enabled": true}))]));
        }
        Ok(overlay(layers).into())
    }

    pub(crate) fn aliases(&self, index: &str) -> Result<Aliases> {
        let all = self.layers().flat_map(|layer| layer.aliases.iter().flatten());
        all.map(|(name, alias)| Ok((resolve_name(&name.replace("{index}", index))?.into_owned(), alias.clone())))
            .collect()
    }

    fn build(&self, name: &str, cluster: &ClusterRecord, word_lists: &WordLists) -> Result<Blueprint> {
        let settings = self.settings(cluster)?;
        let mapping = word_lists.empty_mapping(&settings)?.merge(&self.mappings()?, Limits::from(&settings))?;
        let (aliases, record) = (self.aliases(name)?, IndexRecord::new(IndexId(0), name, settings, 0));
        for (alias_name, alias) in &aliases {
            aliases::check(alias_name, alias)?;
            aliases::check_filter(alias, &record, &mapping)?;
        }
        Ok(Blueprint { settings: record.settings, mapping, aliases })
    }
}

impl Coordinator {
    /// Builds what the index or data stream `name` gets from a recipe.
    pub(crate) async fn build(&self, state: &State, name: &str, recipe: Recipe) -> Result<Blueprint> {
        let (name, cluster, word_lists) = (name.to_owned(), Arc::clone(&state.cluster), self.word_lists.clone());
        blocking(move || recipe.build(&name, &cluster, &word_lists)).await
    }
}

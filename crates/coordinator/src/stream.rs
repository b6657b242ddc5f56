//! Creates, describes, changes and deletes data streams.

use std::sync::Arc;

use cluster::Created;
use mapping::{Limits, TIMESTAMP};
use model::settings::IndexSettings;
use model::{Access, Catalog, Failure, Health, IndexPrivilege, IndexRecord, Kind, Retention, State, Status, Stream};
use serde_json::{Map, Value, json};

use crate::template::{Blueprint, Recipe};
use crate::{Coordinator, Expand, Result, Target, date_math, name, now_ms};

const BACKING_PREFIX: &str = ".ds-";

pub struct StreamReport {
    pub name: String,
    pub stream: Stream,
    /// Oldest first.
    pub indices: Vec<Arc<IndexRecord>>,
    pub status: Status,
    pub template: String,
    /// That of the template.
    pub meta: Option<Map<String, Value>>,
    /// Those that its next index would have.
    pub next_settings: IndexSettings,
}

/// One step of `_data_stream/_modify`.
pub struct BackingChange {
    pub stream: String,
    pub index: String,
    /// Whether the index joins the stream, or leaves it.
    pub joins: bool,
}

/// The name of a stream's next index, and its generation: the first after `generation` whose name is free.
pub(crate) fn backing_name(catalog: &Catalog, stream: &str, mut generation: u64) -> Result<(String, u64)> {
    let day = date_math::day(now_ms())?;
    loop {
        generation += 1;
        let name = format!("{BACKING_PREFIX}{stream}-{day}-{generation:06}");
        if !catalog.has(&name) {
            return name::check(&name).map(|()| (name, generation));
        }
    }
}

impl Coordinator {
    /// Like the changes below, returns whether every member that is up has applied it.
    pub async fn create_stream(&self, name: &str) -> Result<bool> {
        self.permit.check_naming(name)?;
        let state = self.cluster.fresh_state().await?;
        Ok(self.found_stream(&state, name).await?.acknowledged)
    }

    /// Creates a stream, its first index and its aliases in one swap, in which its template must still exist.
    pub(crate) async fn found_stream(&self, state: &State, name: &str) -> Result<Created> {
        name::check(name)?;
        if name.starts_with(BACKING_PREFIX) {
            return Err(Kind::IllegalArgument
                .because(format_args!("data stream [{name}] must not start with [{BACKING_PREFIX}]")));
        }
        state.catalog.check_free(name)?;
        let recipe = self.stream_recipe(state, name)?;
        let (index, generation) = backing_name(&state.catalog, name, 0)?;
        let (mut stream, options) = (Stream::new(index.clone(), generation), recipe.stream().unwrap_or_default());
        (stream.hidden, stream.allow_custom_routing) = (options.hidden, options.allow_custom_routing);
        stream.retention = recipe.retention();
        let mut blueprint = self.build(state, name, recipe).await?;
        let aliases = std::mem::take(&mut blueprint.aliases);
        let found = |catalog: &mut Catalog| {
            if !catalog.definition_ids().eq(state.catalog.definition_ids()) {
                self.stream_recipe(&self.cluster.state_with(catalog)?, name)?;
            }
            catalog.add_stream(name, stream.clone())?;
            catalog.set_aliases(name, &aliases)
        };
        self.create(&index, blueprint, found).await
    }

    /// What the next index of a stream would be made of. Aliases belong to the stream, so it gets none.
    pub(crate) async fn plan_backing(&self, state: &State, stream: &str) -> Result<Blueprint> {
        let blueprint = self.build(state, stream, self.stream_recipe(state, stream)?).await?;
        Ok(Blueprint { aliases: Default::default(), ..blueprint })
    }

    fn stream_recipe(&self, state: &State, name: &str) -> Result<Recipe> {
        Some(self.templates(state)?.recipe(name)).filter(|recipe| recipe.stream().is_some()).ok_or_else(|| {
            Kind::IllegalArgument.because(format_args!("no index template with a [data_stream] matches [{name}]"))
        })
    }

    /// The streams of a target by name, with the state that has them. What is named outright must be one.
    async fn find_streams(&self, target: &Target) -> Result<(State, Vec<String>)> {
        let matches = self.matches(&target.clone().expanding(&[Expand::Open])).await?;
        let parts = target.expression.iter().flat_map(|expression| expression.split(','));
        let catalog = &matches.state.catalog;
        let mut others = parts.filter(|&part| catalog.has(part) && !catalog.streams.contains_key(part));
        match others.find(|other| self.permit.allows(catalog, other)) {
            Some(other) => Err(Kind::IndexNotFound.because(format_args!("no such data stream [{other}]"))),
            None => Ok((matches.state, matches.streams)),
        }
    }

    pub async fn streams(&self, target: &Target) -> Result<Vec<StreamReport>> {
        let (state, names) = self.find_streams(target).await?;
        let templates = self.templates(&state)?;
        let report = |name: String| {
            let (stream, recipe) = (state.catalog.streams[&name].clone(), templates.recipe(&name));
            let indices: Vec<_> =
                stream.indices().iter().filter_map(|index| state.index_named(index)).cloned().collect();
            Ok(StreamReport {
                status: Health::of(&state.cluster, indices.iter().map(Arc::as_ref)).status,
                template: recipe.chosen().map(|chosen| chosen.name.clone()).unwrap_or_default(),
                meta: recipe.chosen().and_then(|chosen| chosen.template.meta.clone()),
                next_settings: recipe.settings(&state.cluster)?,
                name,
                stream,
                indices,
            })
        };
        names.into_iter().map(report).collect()
    }

    pub async fn delete_streams(&self, target: &Target) -> Result<bool> {
        let (state, names) = self.find_streams(target).await?;
        target.check_destructive(&state)?;
        let indices = names.iter().flat_map(|name| state.catalog.streams[name].indices());
        indices.filter_map(|index| state.index_named(index)).try_for_each(|index| index.permit(Access::Delete))?;
        let delete = |catalog: &mut Catalog| {
            names.iter().for_each(|name| catalog.remove_stream(name));
            Ok(())
        };
        self.edit_catalog(delete).await
    }

    pub async fn set_retention(&self, target: &Target, retention: Option<Retention>) -> Result<bool> {
        let (_, names) = self.find_streams(target).await?;
        let set = |catalog: &mut Catalog| {
            names
                .iter()
                .try_for_each(|name| catalog.stream_mut(name).map(|stream| stream.retention = retention.clone()))
        };
        self.edit_catalog(set).await
    }

    /// Moves indices into and out of streams, all in one swap. One that joins is first hidden and given the rule of
    /// the timestamp, and one that has left is shown again.
    pub async fn modify_streams(&self, changes: &[BackingChange]) -> Result<bool> {
        let (state, now_ms) = (self.cluster.fresh_state().await?, now_ms());
        for BackingChange { stream, index, joins } in changes {
            self.permit.check_naming(stream)?;
            // An index that joins comes under the privileges on the stream, which may be more than the caller had.
            let needs: &[_] = if *joins { &[IndexPrivilege::All] } else { &[IndexPrivilege::Manage] };
            self.permit.needing(needs).check(&state.catalog, index)?;
        }
        let apply = |catalog: &mut Catalog| {
            changes.iter().try_for_each(|BackingChange { stream, index, joins }| match joins {
                true => catalog.add_backing(stream, index, now_ms),
                false => catalog.remove_backing(stream, index),
            })
        };
        let mut after = Catalog::clone(&state.catalog);
        apply(&mut after)?;
        let record =
            |it: &BackingChange| state.index_named(&it.index).cloned().ok_or_else(|| Failure::no_such_index(&it.index));
        let indices: Vec<_> = changes.iter().map(record).collect::<Result<_>>()?;
        indices.iter().try_for_each(|index| index.permit(Access::Alter))?;
        let (joining, leaving): (Vec<_>, Vec<_>) =
            indices.into_iter().partition(|it| after.stream_of(&it.name).is_some());

        let updates: Vec<_> = joining.iter().map(|index| self.timestamp_rule(index)).collect::<Result<_>>()?;
        for (index, update) in joining.iter().zip(updates) {
            self.cluster.change_mapping(index.id, &update).await?;
        }
        let hidden = |value: Option<&str>| vec![("index.hidden".to_owned(), value.map(str::to_owned))];
        self.configure(&joining, &hidden(Some("true"))).await?;
        Ok(self.edit_catalog(apply).await? & self.configure(&leaving, &hidden(None)).await?)
    }

    /// The change to its mapping that lets an index back a stream.
    fn timestamp_rule(&self, index: &IndexRecord) -> Result<Value> {
        let (mapping, mut update) =
            (self.cluster.mapping(index.id)?, json!({"_data_stream_timestamp": {"enabled": true}}));
        if mapping.field(TIMESTAMP).is_none() {
            update["properties"] = json!({TIMESTAMP: {"type": "date"}});
        }
        mapping.merge(&update, Limits::from(&index.settings))?;
        Ok(update)
    }
}

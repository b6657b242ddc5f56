//! Puts, deletes and tries out templates.
//!
//! A put first builds an index from each template that it affects. What must hold between templates and data streams
//! is cheap to check, and is checked in the swap.

use std::sync::Arc;

use model::settings::Values;
use model::{Aliases, Failure, Kind, Retention, Section, State, wildcard};
use serde_json::Value;

use super::{Entry, Layer, Recipe, Template, Templates};
use crate::{Coordinator, Result, name, resolve_name};

/// Stands for the index where a template is tried without one.
const EXAMPLE: &str = "example";
/// Bounds the work of choosing a template, and of comparing two.
const MAX_LISTED: usize = 1024;

/// What an index would get.
pub struct Simulation {
    pub settings: Values,
    pub mappings: Value,
    pub aliases: Aliases,
    pub retention: Option<Retention>,
    /// The other templates whose patterns share a name with those of the chosen one.
    pub overlapping: Vec<Entry>,
}

fn noun(section: Section) -> &'static str {
    match section {
        Section::ComponentTemplate => "component template",
        Section::IndexTemplate => "index template",
        _ => "legacy template",
    }
}

fn refusal(reason: std::fmt::Arguments) -> Failure {
    Kind::IllegalArgument.because(reason)
}

impl Coordinator {
    /// With `only_new`, it replaces no template. Returns whether every member that is up has it.
    pub async fn put_template(&self, section: Section, name: &str, template: Template, only_new: bool) -> Result<bool> {
        name::check_definition(noun(section), name)?;
        if name.to_lowercase() != name {
            return Err(refusal(format_args!("the name of {} [{name}] must be lowercase", noun(section))));
        }
        template.check(section)?;
        let stored = serde_json::to_value(&template).map_err(|error| Kind::Parsing.because(error))?;
        let state = self.cluster.fresh_state().await?;
        let taken = || refusal(format_args!("{} [{name}] already exists", noun(section)));
        if only_new && state.definition(section, name).is_some() {
            return Err(taken());
        }
        let mut templates = self.templates(&state)?;
        let entry = templates.put(section, name, Arc::new(template));
        templates.check()?;
        for (subject, recipe) in templates.affected(section, &entry) {
            let invalid = |why: Failure| why.kind.because(format_args!("template [{subject}] would be invalid: {why}"));
            self.build(&state, EXAMPLE, recipe).await.map_err(invalid)?;
        }
        let check = |after: &State| match after.definition(section, name) {
            Some(definition) if only_new && definition.version > 1 => Err(taken()),
            _ => self.templates(after)?.check_put(section, &entry),
        };
        self.cluster.define(section, name, &stored, check).await
    }

    /// Deletes the stored templates with these names or patterns. A name must exist.
    pub async fn delete_templates(&self, section: Section, patterns: &[&str]) -> Result<bool> {
        let state = self.cluster.fresh_state().await?;
        if let Some(name) = patterns.iter().find(|it| !it.contains('*') && state.definition(section, it).is_none()) {
            return Err(match self.templates(&state)?.all(section).any(|entry| entry.name == *name) {
                true => refusal(format_args!(
                    "[{name}] is built in: put another in its place, or set [stack.templates.enabled] to false"
                )),
                false => Kind::NotFound.because(format_args!("{} [{name}] not found", noun(section))),
            });
        }
        let is_named = |name: &&str| patterns.iter().any(|pattern| wildcard::matches(pattern, name));
        let names: Vec<_> = state.definitions(section).map(|it| it.name).filter(is_named).map(str::to_owned).collect();
        self.cluster.undefine(section, &names, |after| self.templates(after)?.check()).await
    }

    /// What the index `name` would get, were `added` a template too. `None` if no template matches.
    pub async fn simulate_index(&self, name: &str, added: Option<Template>) -> Result<Option<Simulation>> {
        let (state, name) = (self.cluster.fresh_state().await?, resolve_name(name)?);
        name::check(&name)?;
        let mut templates = self.templates(&state)?;
        added.map(|template| templates.try_out("simulated", template)).transpose()?;
        if templates.choose(&name).is_none()
            && !templates.all(Section::LegacyTemplate).any(|it| it.template.matches(&name))
        {
            return Ok(None);
        }
        self.simulate_recipe(&state, &templates, &name, templates.recipe(&name)).await.map(Some)
    }

    /// What an index would get from the composable template `name`, or from `given` in its place.
    pub async fn simulate_template(&self, name: Option<&str>, given: Option<Template>) -> Result<Simulation> {
        let state = self.cluster.fresh_state().await?;
        let mut templates = self.templates(&state)?;
        let entry = match (name, given) {
            (name, Some(template)) => templates.try_out(name.unwrap_or("simulated"), template)?,
            (Some(name), None) => templates
                .get(Section::IndexTemplate, name)
                .cloned()
                .ok_or_else(|| refusal(format_args!("unable to simulate template [{name}] that does not exist")))?,
            (None, None) => {
                return Err(Kind::Validation.because("a simulation needs the name of a template, or one in the body"));
            }
        };
        self.simulate_recipe(&state, &templates, EXAMPLE, templates.compose(&entry)).await
    }

    async fn simulate_recipe(
        &self,
        state: &State,
        templates: &Templates,
        name: &str,
        recipe: Recipe,
    ) -> Result<Simulation> {
        let overlapping = recipe.chosen().map(|chosen| {
            let composable = templates.all(Section::IndexTemplate).filter(|other| other.name != chosen.name);
            let others = composable.chain(templates.all(Section::LegacyTemplate));
            others.filter(|other| other.template.overlaps(&chosen.template)).cloned().collect::<Vec<_>>()
        });
        let (settings, retention, overlapping) = (recipe.values(), recipe.retention(), overlapping.unwrap_or_default());
        let blueprint = self.build(state, name, recipe).await?;
        Ok(Simulation {
            settings,
            mappings: blueprint.mapping.to_json(),
            aliases: blueprint.aliases,
            retention,
            overlapping,
        })
    }
}

impl Template {
    /// Checks what depends on no other template.
    fn check(&self, section: Section) -> Result<()> {
        let fault = match section {
            Section::ComponentTemplate if self.layer.is_none() => "a component template needs a [template]",
            Section::ComponentTemplate => return Ok(()),
            _ if self.index_patterns.is_empty() => "[index_patterns] are missing",
            _ if self.index_patterns.len().max(self.composed_of.len()) > MAX_LISTED => {
                "[index_patterns] and [composed_of] may each list 1024 at most"
            }
            Section::IndexTemplate if self.rank() < 0 => "[priority] must not be negative",
            _ if self.data_stream.is_none() && self.layer.as_ref().is_some_and(|it| it.lifecycle.is_some()) => {
                "a [lifecycle] needs a [data_stream]"
            }
            _ => return self.index_patterns.iter().try_for_each(|pattern| name::check_pattern(pattern)),
        };
        Err(Kind::Validation.because(fault))
    }
}

impl Templates {
    fn try_out(&mut self, name: &str, template: Template) -> Result<Entry> {
        template.check(Section::IndexTemplate)?;
        let entry = self.put(Section::IndexTemplate, name, Arc::new(template));
        self.check_put(Section::IndexTemplate, &entry).map(|()| entry)
    }

    /// Whether each of the stored index templates could have been put.
    pub(crate) fn check_all(&self) -> Result<()> {
        self.check()?;
        let mut stored = self.section(Section::IndexTemplate).filter(|entry| !entry.is_built_in);
        stored.try_for_each(|entry| self.check_put(Section::IndexTemplate, entry))
    }

    /// Every component that is needed exists, and every data stream has a template for its next index.
    fn check(&self) -> Result<()> {
        for Entry { name, template, .. } in self.section(Section::IndexTemplate) {
            let needed =
                template.composed_of.iter().filter(|it| !template.ignore_missing_component_templates.contains(it));
            if let Some(missing) = needed.into_iter().find(|it| self.get(Section::ComponentTemplate, it).is_none()) {
                return Err(refusal(format_args!(
                    "index template [{name}] is composed of the component template [{missing}], which would not exist"
                )));
            }
        }
        match self
            .catalog
            .streams
            .keys()
            .find(|stream| self.choose(stream).is_none_or(|it| it.template.data_stream.is_none()))
        {
            Some(stream) => Err(refusal(format_args!(
                "data stream [{stream}] would no longer match a template that makes data streams"
            ))),
            None => Ok(()),
        }
    }

    /// The same, and no name leaves a choice between `entry` and another stored template.
    fn check_put(&self, section: Section, entry: &Entry) -> Result<()> {
        let is_rival = |other: &&Entry| {
            section == Section::IndexTemplate
                && !other.is_built_in
                && other.name != entry.name
                && other.template.rank() == entry.template.rank()
                && other.template.overlaps(&entry.template)
        };
        match self.section(section).find(is_rival) {
            Some(rival) => Err(refusal(format_args!(
                "index template [{}] has patterns that overlap those of [{}], and the same priority [{}]",
                entry.name,
                rival.name,
                entry.template.rank()
            ))),
            None => self.check(),
        }
    }

    /// The recipes that must still build once `entry` is put, by the name of their template.
    fn affected(&self, section: Section, entry: &Entry) -> Vec<(String, Recipe)> {
        if section == Section::IndexTemplate {
            return vec![(entry.name.clone(), self.compose(entry))];
        }
        // Another layer may raise the limits.
        let limits = ["total_fields", "nested_fields", "depth"];
        let lifted = limits.map(|limit| (format!("mapping.{limit}.limit"), Some(i32::MAX.to_string())));
        let alone = Recipe::new(None, [entry]).with(Layer::new(Some(lifted.into()), None));
        let uses =
            |user: &&Entry| section == Section::ComponentTemplate && user.template.composed_of.contains(&entry.name);
        let users =
            self.section(Section::IndexTemplate).filter(uses).map(|user| (user.name.clone(), self.compose(user)));
        [(entry.name.clone(), alone)].into_iter().chain(users).collect()
    }
}

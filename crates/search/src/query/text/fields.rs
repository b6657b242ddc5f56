//! The fields that a text is searched in: names and patterns, each with a boost, such as `title^2` and `area_*`.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::options::{Options, one_or_many};
use crate::query::binder::{Binder, Target};
use crate::query::{MAX_CLAUSES, too_many_clauses};

/// Of more fields than this, those without a value in the shard are left out, so that a template may have thousands.
const FEW: usize = 64;

/// If it is empty, it stands for `index.query.default_field`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::query) struct FieldList(Vec<(String, f32)>);

/// What a list stands for in one mapping. What is not mapped is left out.
pub(in crate::query) struct Fields<'a> {
    pub(in crate::query) targets: Vec<(Target<'a>, f32)>,
    pub(in crate::query) is_every_field: bool,
}

impl FieldList {
    pub(in crate::query) fn of(name: &str) -> Self {
        Self(vec![(name.to_owned(), 1.0)])
    }

    pub(in crate::query) fn parse(options: &mut Options) -> Result<Self, Error> {
        let list = |json| one_or_many(json).iter().map(|name| boosted(name.as_str()?)).collect::<Option<Vec<_>>>();
        let list = options.read("fields", "a list of names, such as title^2", list)?.unwrap_or_default();
        if list.len() > MAX_CLAUSES { Err(too_many_clauses()) } else { Ok(Self(list)) }
    }

    pub(in crate::query) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The list with the index's default in place of none.
    pub(in crate::query) fn or_default(&self, binder: &Binder) -> Self {
        if !self.is_empty() {
            return self.clone();
        }
        Self(binder.shard.index.settings.default_fields().iter().filter_map(|name| boosted(name)).collect())
    }

    pub(in crate::query) fn has_every_field(&self) -> bool {
        self.0.iter().any(|(name, _)| name == "*")
    }

    /// Where a field has a sibling whose name is longer by `suffix`, that one is taken. The boosts of all patterns
    /// that name a field multiply, but of a name that is listed twice only the last counts.
    pub(in crate::query) fn resolve<'a>(
        &self,
        binder: &mut Binder<'a>,
        suffix: Option<&str>,
    ) -> Result<Fields<'a>, Error> {
        let mapping = binder.shard.mapping;
        let last: HashMap<_, _> = self.0.iter().map(|(pattern, _)| pattern).zip(0..).collect();
        let (mut targets, mut places) = (Vec::new(), HashMap::default());
        for ((pattern, boost), _) in self.0.iter().zip(0..).filter(|((pattern, _), at)| last[pattern] == *at) {
            let mut names = vec![pattern.as_str()];
            if pattern.contains('*') {
                binder.count_expansions(1)?;
                let mut seen = HashSet::default();
                let fields = mapping.fields_like(pattern).into_iter().filter(|(_, field)| {
                    (field.indexed || field.doc_values) && !field.kind.is_structured() && seen.insert(field.id)
                });
                names = fields.map(|(name, _)| name).collect();
            }
            for name in names {
                let sibling =
                    suffix.map(|suffix| format!("{name}{suffix}")).filter(|name| mapping.field(name).is_some());
                let name = sibling.unwrap_or_else(|| name.to_owned());
                let target = binder.target(&name)?;
                if !matches!(target, Target::Unmapped) {
                    let place = *places.entry(name).or_insert(targets.len());
                    targets.extend((place == targets.len()).then_some((target, 1.0)));
                    targets[place].1 *= boost;
                }
            }
        }
        if targets.len() > FEW {
            targets.retain(|(target, _)| !matches!(target, Target::Field(field) if !binder.has_values(field)));
        }
        if targets.len() > MAX_CLAUSES {
            return Err(too_many_clauses());
        }
        Ok(Fields { targets, is_every_field: self.has_every_field() })
    }
}

/// Reads `name` or `name^boost`.
fn boosted(text: &str) -> Option<(String, f32)> {
    let (name, boost) = text.split_once('^').unwrap_or((text, "1"));
    Some((name.to_owned(), boost.parse().ok().filter(|boost: &f32| boost.is_finite() && *boost >= 0.0)?))
}

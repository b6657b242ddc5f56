//! `query_string`, and `q` in a URL: a query written as one line, such as `level:error AND -(disk OR "no route")`.
//!
//! Each leaf becomes an ordinary query on each of its fields, and scores as in the best of them.

mod syntax;
mod tokens;

use mapping::{Field, FieldKind, standard_tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::syntax::{Clause, Leaf, Role, Test};
use super::Query;
use super::binder::{Binder, Boost};
use super::run::Node;
use crate::Error;
use crate::options::{Options, one_or_many};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct QueryString {
    clauses: Vec<Clause>,
    /// The names or patterns for clauses without a field, each with its boost.
    fields: Vec<(String, f32)>,
    needs_all: bool,
    /// Whether a value that a field cannot read matches nothing, in place of failing.
    lenient: bool,
    analyze_wildcard: bool,
    time_zone: Option<String>,
}

impl QueryString {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let needs_all = options.word("default_operator", &["or", "and"])? == Some("and");
        let clauses = syntax::parse(&options.required_text("query")?, needs_all);
        let clauses =
            clauses.map_err(|problem| Error::QueryShard(format!("failed to parse the query string: {problem}")))?;
        let listed = |json| one_or_many(json).iter().map(|name| boosted(name.as_str()?)).collect::<Option<Vec<_>>>();
        let listed = options.read("fields", "a list of names, such as title^2", listed)?;
        let fields = match (options.string("default_field")?, listed.filter(|fields| !fields.is_empty())) {
            (Some(_), Some(_)) => return Err(options.error("takes [default_field] or [fields], not both")),
            (name, listed) => listed.unwrap_or_else(|| vec![(name.unwrap_or("*").to_owned(), 1.0)]),
        };
        if fields.len() > super::MAX_CLAUSES {
            return Err(super::too_many_clauses());
        }
        // It only forbids what is not supported anyway.
        options.flag("allow_leading_wildcard")?;
        let time_zone = options.text("time_zone")?;
        time_zone.as_deref().map(mapping::time_zone).transpose()?;
        let lenient = options.flag("lenient")?.unwrap_or(is_every_field(&fields));
        Ok(Self {
            clauses,
            fields,
            needs_all,
            lenient,
            time_zone,
            analyze_wildcard: options.flag("analyze_wildcard")? == Some(true),
        })
    }

    pub(super) fn bind(&self, binder: &mut Binder, boost: Boost) -> Result<Node, Error> {
        Ok(self.bind_group(&self.clauses, &self.fields, binder, boost)?.unwrap_or(Node::Nothing))
    }

    /// `None` here and below stands for a text without a word, which is left out of its group.
    fn bind_group(
        &self,
        clauses: &[Clause],
        fields: &[(String, f32)],
        binder: &mut Binder,
        boost: Boost,
    ) -> Result<Option<Node>, Error> {
        let (mut required, mut optional, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for clause in clauses {
            let (nodes, boost) = match clause.role {
                Role::Must => (&mut required, boost.times(clause.boost)?),
                Role::Should => (&mut optional, boost.times(clause.boost)?),
                Role::MustNot => (&mut excluded, Boost::UNSCORED),
            };
            let own = clause.field.clone().map(|name| [(name, 1.0)]);
            let fields = own.as_ref().map_or(fields, |own| own);
            nodes.extend(match &clause.test {
                Test::Group(inner) => self.bind_group(inner, fields, binder, boost)?,
                Test::Leaf(leaf) => self.bind_leaf(leaf, fields, binder, boost)?,
            });
        }
        if required.is_empty() && optional.is_empty() && excluded.is_empty() {
            return Ok(None);
        }
        let needed = usize::from(required.is_empty() && !optional.is_empty());
        required.extend([Node::any_of(optional, needed), Node::not(Node::any_of(excluded, 1))]);
        Ok(Some(Node::all_of(required)))
    }

    fn bind_leaf(
        &self,
        leaf: &Leaf,
        fields: &[(String, f32)],
        binder: &mut Binder,
        boost: Boost,
    ) -> Result<Option<Node>, Error> {
        if let (Leaf::Exists, true) = (leaf, is_every_field(fields)) {
            return Ok(Some(boost.constant(Node::Everything)));
        }
        let (mapping, mut nodes, mut is_wordless) = (binder.shard.mapping, Vec::new(), false);
        for (pattern, factor) in fields {
            let names: Vec<_> = match pattern.contains('*') {
                true => mapping.fields_like(pattern).into_iter().map(|(name, _)| name).collect(),
                false => vec![pattern.as_str()],
            };
            binder.count_clauses(usize::from(names.is_empty()))?;
            for name in names {
                binder.as_clause(|binder| {
                    let bind = |query| Query::parse(&query)?.bind(binder, boost.times(*factor)?);
                    match self.query(leaf, name, mapping.field(name))?.map(bind) {
                        None => is_wordless = true,
                        Some(Err(Error::QueryShard(_))) if self.lenient || pattern == "*" => {}
                        Some(bound) => nodes.push(bound?),
                    }
                    Ok(())
                })?;
            }
        }
        Ok((!is_wordless || !nodes.is_empty()).then(|| Node::best_of(nodes)))
    }

    fn query(&self, leaf: &Leaf, name: &str, field: Option<&Field>) -> Result<Option<Value>, Error> {
        let is_text = field.is_some_and(|field| matches!(field.kind, FieldKind::Text { .. }));
        let is_date = field.is_some_and(|field| field.kind.is_date());
        Ok(Some(match leaf {
            Leaf::Words(field) | Leaf::Phrase(field, _) if name == "_exists_" => json!({"exists": {"field": field}}),
            Leaf::Prefix(start) if name == "_exists_" => json!({"exists": {"field": format!("{start}*")}}),
            Leaf::Words(text) | Leaf::Phrase(text, _) if is_text && standard_tokens(text).is_empty() => {
                return Ok(None);
            }
            Leaf::Words(text) | Leaf::Phrase(text, _) if is_date => {
                json!({"range": {name: {"gte": text, "lte": text, "time_zone": self.time_zone}}})
            }
            Leaf::Words(text) => {
                json!({"match": {name: {"query": text, "operator": if self.needs_all { "and" } else { "or" }}}})
            }
            Leaf::Phrase(text, slop) => json!({"match_phrase": {name: {"query": text, "slop": slop}}}),
            Leaf::Prefix(start) if is_text && self.analyze_wildcard => match &standard_tokens(start)[..] {
                [token] => json!({"prefix": {name: token.term}}),
                _ => return Err(Error::QueryShard(format!("with [analyze_wildcard], [{start}] must be one word"))),
            },
            Leaf::Prefix(start) => json!({"prefix": {name: normalized(start, is_text)}}),
            Leaf::Range(ends) => {
                let mut range = Value::from_iter(ends.iter().map(|(key, end)| (key, normalized(end, is_text))));
                range["time_zone"] = self.time_zone.clone().into();
                json!({"range": {name: range}})
            }
            Leaf::Exists => json!({"exists": {"field": name}}),
        }))
    }
}

fn normalized(text: &str, is_text: bool) -> String {
    if is_text { text.chars().map(mapping::lowercase).collect() } else { text.to_owned() }
}

fn is_every_field(fields: &[(String, f32)]) -> bool {
    matches!(fields, [(name, _)] if name == "*")
}

/// Reads `name` or `name^boost`.
fn boosted(text: &str) -> Option<(String, f32)> {
    let (name, boost) = text.split_once('^').unwrap_or((text, "1"));
    Some((name.to_owned(), boost.parse().ok().filter(|boost: &f32| *boost >= 0.0)?))
}

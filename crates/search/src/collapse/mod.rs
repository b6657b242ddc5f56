//! `collapse`: of the hits that share a value of a field, only the first counts.
//!
//! The collector keeps one hit for each group, and so does every merge. Inner hits are found once the groups of the
//! page are known, for all of them in one more pass over the matches.

mod groups;

use bytes::Bytes;
use engine::SegmentView;
use foldhash::HashMap;
use mapping::{Field, FieldKind, Mapping};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) use self::groups::{GroupCode, Groups};
use crate::collect::Ranker;
use crate::fetch::InnerList;
use crate::json::write_json;
use crate::options::{Options, one_or_many};
use crate::request::USUAL_TOTAL;
use crate::top_hits::{Best, Shortlist, TopHits};
use crate::{Error, Hit, Prepared, Query, Shard};

const MAX_LISTS: usize = 64;

/// As the request has it.
#[derive(Clone, Debug)]
pub struct Collapse {
    pub(crate) field: String,
    inner_hits: Vec<(String, TopHits)>,
}

/// A [`Collapse`] that was resolved against the mappings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grouping {
    field: String,
    /// The inner hits that each group shows, by name.
    lists: Vec<(String, Shortlist)>,
}

/// The inner hits of some groups: for each in turn, all of its lists. The default stands for none in any.
#[derive(Default, Serialize, Deserialize)]
pub struct Members(Vec<Best>);

impl Collapse {
    pub(crate) fn parse(json: &Value) -> Result<Self, Error> {
        let mut options = Options::new("[collapse]".into(), json)?;
        let field = options.required_text("field")?;
        options.count("max_concurrent_group_searches", 1)?;
        let mut inner_hits: Vec<(String, TopHits)> = Vec::new();
        for list in options.take("inner_hits").map_or(&[][..], one_or_many) {
            let (name, top) = options.within("inner_hits", list, |list| TopHits::parse_named(list, &field))?;
            if inner_hits.len() == MAX_LISTS || inner_hits.iter().any(|(other, _)| *other == name) {
                return Err(options.error(format_args!("takes up to {MAX_LISTS} [inner_hits], each with its own name")));
            }
            inner_hits.push((name, top));
        }
        options.finish().map(|()| Self { field, inner_hits })
    }

    /// For the indices with these names and mappings. `nested` is what the query adds to each hit.
    pub(crate) fn plan(&self, mappings: &[(&str, &Mapping)], nested: &[InnerList]) -> Result<Grouping, Error> {
        let mut kinds = Vec::new();
        for (index, mapping) in mappings {
            let field = field_in(mapping, &self.field)?;
            kinds.push(match &field.kind {
                _ if !field.doc_values => Err("has no doc values"),
                FieldKind::Keyword { .. } => Ok("keyword"),
                FieldKind::Number(number) if !number.is_whole() => Ok("double"),
                FieldKind::Number(_) => Ok(if field.kind.name() == "unsigned_long" { "unsigned_long" } else { "long" }),
                _ => Err("is no keyword and no number"),
            });
            let fault = match kinds[kinds.len() - 1] {
                Err(fault) => fault,
                kind if kind != kinds[0] => "has another type than in the other indices",
                Ok(_) => continue,
            };
            return Err(Error::IllegalArgument(format!(
                "cannot collapse on [{}]: in [{index}] it {fault}",
                self.field
            )));
        }
        // In Elasticsearch each list is a search of its own, which counts as far as searches usually do.
        let list =
            |top: &TopHits| top.plan(mappings, nested).map(|it| Shortlist { max_total: USUAL_TOTAL.into(), ..it });
        let lists = self.inner_hits.iter().map(|(name, top)| Ok((name.clone(), list(top)?)));
        Ok(Grouping { field: self.field.clone(), lists: lists.collect::<Result<_, Error>>()? })
    }
}

fn field_in<'a>(mapping: &'a Mapping, name: &str) -> Result<&'a Field, Error> {
    mapping
        .field(name)
        .ok_or_else(|| Error::QueryShard(format!("no mapping found for [{name}] in order to collapse on")))
}

impl Grouping {
    pub(crate) fn groups<'a>(&self, shard: &Shard<'a>, segment: &'a SegmentView) -> Result<Groups<'a>, Error> {
        Ok(Groups::new(field_in(shard.mapping, &self.field)?, segment))
    }

    /// How many inner hits and lists of them one shard may find for a group.
    pub(crate) fn members_per_group(&self) -> usize {
        self.lists.iter().map(|(_, list)| list.depth() + 1).sum()
    }

    pub(crate) fn is_scored(&self) -> bool {
        self.lists.iter().any(|(_, list)| list.is_scored())
    }

    /// Finds the inner hits for the groups of `heads` among the `matches` of `query` in one shard.
    pub(crate) fn members(
        &self,
        query: &Query,
        matches: &Prepared,
        (rank, shard): (u32, Shard),
        heads: &[Hit],
    ) -> Result<Members, Error> {
        let rankers = self.lists.iter().map(|(_, list)| Ranker::new(list, &shard, rank));
        let mut rankers = rankers.collect::<Result<Vec<_>, _>>()?;
        for (number, segment) in shard.checkpoint.segments().iter().enumerate() {
            let groups = self.groups(&shard, segment)?;
            let codes = heads.iter().map(|head| groups.code_of(head.group.as_deref()?));
            let sets: HashMap<_, _> = codes.zip(0..).filter_map(|(code, set)| Some((code?, set))).collect();
            if sets.is_empty() {
                continue;
            }
            matches.for_each_above(segment, f32::NEG_INFINITY, &mut |doc, score| {
                if let Some(&set) = sets.get(&groups.code(doc)).filter(|_| segment.is_live(doc)) {
                    rankers.iter_mut().for_each(|ranker| ranker.offer(number, doc, score, set));
                }
                f32::NEG_INFINITY
            })?;
        }
        let lists = (0..heads.len() as u32).flat_map(|set| self.lists.iter().zip(&rankers).map(move |it| (it, set)));
        let best = lists.map(|(((_, list), ranker), set)| list.fetch(query, &[(rank, shard)], ranker.found(set)));
        best.collect::<Result<_, _>>().map(Members)
    }

    pub(crate) fn merge(&self, a: Members, b: Members) -> Members {
        if a.0.is_empty() || b.0.is_empty() {
            return if a.0.is_empty() { b } else { a };
        }
        let pairs = a.0.into_iter().zip(b.0).zip(self.lists.iter().cycle());
        Members(pairs.map(|((a, b), (_, list))| list.merge(a, b)).collect())
    }

    /// Adds its inner hits to the rendered head of each group.
    pub(crate) fn attach(&self, members: &Members, heads: &mut [Bytes]) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            inner_hits: Option<&'a RawValue>,
        }
        for (head, members) in heads.iter_mut().zip(members.0.chunks(self.lists.len())) {
            // The query may have inner hits of its own, which share the member.
            let (at, before, after) = match serde_json::from_slice(head).map_err(std::io::Error::from)? {
                Head { inner_hits: Some(own) } => (own.get().as_ptr().addr() - head.as_ptr().addr() + 1, "", ","),
                Head { inner_hits: None } => (head.len() - 1, r#","inner_hits":{"#, "}"),
            };
            let mut out = [&head[..at], before.as_bytes()].concat();
            for (n, ((name, list), best)) in self.lists.iter().zip(members).enumerate() {
                out.extend((n > 0).then_some(b','));
                write_json(&mut out, name)?;
                out.extend_from_slice(br#":{"hits":"#);
                list.write(best, &mut out)?;
                out.push(b'}');
            }
            out.extend([after.as_bytes(), &head[at..]].concat());
            *head = out.into();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_group_is_counted_up_to_ten_thousand() {
        let collapse = Collapse::parse(&json!({"field": "kiln", "inner_hits": {}})).unwrap();
        let shown = |total: u64| {
            let best = serde_json::from_value(json!({"total": total, "hits": []})).unwrap();
            let mut heads = [Bytes::from(r#"{"_id":"1"}"#)];
            collapse.plan(&[], &[]).unwrap().attach(&Members(vec![best]), &mut heads).unwrap();
            serde_json::from_slice::<Value>(&heads[0]).unwrap()["inner_hits"]["kiln"]["hits"]["total"].take()
        };
        assert_eq!(shown(10_000), json!({"value": 10_000, "relation": "eq"}));
        assert_eq!(shown(10_001), json!({"value": 10_000, "relation": "gte"}));
    }
}

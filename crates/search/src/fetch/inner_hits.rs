//! The `inner_hits` of `nested` queries: for each hit, the best of its objects that match.

use mapping::Mapping;
use serde::{Deserialize, Serialize};

use super::{Fetched, Renderer, Step};
use crate::collect::Ranker;
use crate::json::write_member;
use crate::query::WalkScorer;
use crate::top_hits::Shortlist;
use crate::{Error, Prepared, Query, Shard};

const MAX_LISTS: usize = 64;

/// What one `nested` query asks for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InnerList {
    name: String,
    path: String,
    query: Query,
    shortlist: Shortlist,
}

impl InnerList {
    /// The lists that `queries` add to their hits, in the indices with these names and mappings.
    pub(crate) fn plan<'q>(
        queries: impl IntoIterator<Item = &'q Query>,
        mappings: &[(&str, &Mapping)],
    ) -> Result<Vec<Self>, Error> {
        let mut lists: Vec<Self> = Vec::new();
        for nested in queries.into_iter().flat_map(Query::outermost_nested) {
            let Some((name, top)) = &nested.inner_hits else { continue };
            if lists.len() == MAX_LISTS || lists.iter().any(|list| list.name == *name) {
                return Err(Error::IllegalArgument(format!(
                    "a query takes up to {MAX_LISTS} [inner_hits], each with its own name, and so not [{name}]"
                )));
            }
            let mapped = mappings.iter().copied().filter(|(_, mapping)| mapping.nested(&nested.path).is_some());
            let mapped: Vec<_> = mapped.collect();
            let shortlist = top.plan(&mapped, &Self::plan([&*nested.query], &mapped)?)?;
            lists.push(Self {
                name: name.clone(),
                path: nested.path.clone(),
                query: (*nested.query).clone(),
                shortlist,
            });
        }
        Ok(lists)
    }
}

/// The lists on one shard.
pub(super) struct InnerHits<'a>(Vec<Lister<'a>>);

struct Lister<'a> {
    list: &'a InnerList,
    /// Of the objects.
    shard: Shard<'a>,
    matches: Prepared,
    /// With the number of its segment.
    scorer: Option<(usize, WalkScorer)>,
    /// Each hit's objects are one of its sets.
    ranker: Ranker<'a>,
    sets: u32,
    renderer: Renderer<'a>,
}

impl<'a> InnerHits<'a> {
    /// A list whose path the index lacks is left out, and so is one whose objects cannot be within the shard's hits.
    pub(super) fn new(lists: &'a [InnerList], shard: &Shard<'a>) -> Result<Self, Error> {
        let is_within = |list: &&InnerList| {
            shard
                .nested
                .is_none_or(|(outer, _)| list.path.strip_prefix(outer.path).is_some_and(|it| it.starts_with('.')))
        };
        let mapped = lists
            .iter()
            .filter(is_within)
            .filter_map(|list| Some((list, shard.within(Some(shard.mapping.nested(&list.path)?)))));
        let listers = mapped.map(|(list @ InnerList { query, shortlist, .. }, shard)| {
            Ok(Lister {
                list,
                shard,
                matches: query.prepare(&shard, shortlist.is_scored())?,
                scorer: None,
                ranker: Ranker::new(shortlist, &shard, 0)?,
                sets: 0,
                renderer: Renderer::new(&shortlist.listing, query, &shard)?,
            })
        });
        listers.collect::<Result<_, Error>>().map(Self)
    }
}

impl Step for InnerHits<'_> {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        for (n, lister) in self.0.iter_mut().enumerate() {
            write_member(out, if n == 0 { r#","inner_hits":{"# } else { "," }, &lister.list.name)?;
            out.extend_from_slice(br#":{"hits":"#);
            lister.write(hit, out)?;
            out.push(b'}');
        }
        out.extend((!self.0.is_empty()).then_some(b'}'));
        Ok(())
    }
}

impl Lister<'_> {
    fn write(&mut self, hit: &Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        let set = self.sets;
        self.sets += 1;
        self.offer_matches(hit, set);
        self.matches.check()?;
        let best = Shortlist::render(&mut self.renderer, self.shard.checkpoint, self.ranker.found(set))?;
        self.list.shortlist.write(&best, out)
    }

    fn offer_matches(&mut self, hit: &Fetched, set: u32) {
        let Some(join) = hit.segment.join(hit.segment.path(), self.shard.path()) else { return };
        let objects = join.inner(hit.doc..hit.doc + 1);
        let mut scorer = match self.scorer.take() {
            Some((number, scorer)) if number == hit.number => scorer,
            _ => self.matches.scorer(&self.shard.checkpoint.segments()[hit.number]),
        };
        let mut object = scorer.seek(objects.start);
        while object < objects.end {
            self.ranker.offer(hit.number, object, scorer.score(), set);
            object = scorer.advance();
        }
        self.scorer = Some((hit.number, scorer));
    }
}

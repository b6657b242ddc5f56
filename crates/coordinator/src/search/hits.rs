//! The hits of a page, fetched a part at a time, so that a large page is never in memory whole.
//!
//! A context can fetch the rest of a page from any copy. Another search can only fetch it from the checkpoints that
//! it holds, so it fails if one of their nodes does.

use std::mem;
use std::time::Duration;

use bytes::Bytes;
use model::Kind;
use search::{Hit, Members};
use tokio::sync::watch;

use super::expiring::renewing;
use super::local::HOLD_TIME;
use super::session::Session;
use super::tasks::{Expand, Fetch, MAX_FETCHED};
use crate::Result;

/// About how much of a page is rendered at a time.
pub(super) const PART_BYTES: usize = if cfg!(test) { 1000 } else { 4 << 20 };
/// The most inner hits that a shard renders at a time.
const PART_MEMBERS: usize = 4096;

/// The JSON object of each hit, in order.
#[derive(Default)]
pub struct Hits {
    first: Vec<Bytes>,
    rest: Option<Box<Rest>>,
    /// Told of each part, while that keeps a context alive.
    lease: Option<watch::Sender<()>>,
}

impl Hits {
    pub(super) fn new(first: Vec<Bytes>, rest: Rest) -> Self {
        Self { first, rest: (!rest.is_done()).then(|| Box::new(rest)), lease: None }
    }

    /// Whether [`next`](Self::next) has nothing left.
    pub fn is_done(&self) -> bool {
        self.first.is_empty() && self.rest.is_none()
    }

    /// The next part, which is empty only at the end. The first is ready, and cannot fail.
    pub async fn next(&mut self) -> Result<Vec<Bytes>> {
        self.lease.iter().for_each(|lease| lease.send_replace(()));
        let Some(rest) = self.rest.as_mut().filter(|_| self.first.is_empty()) else {
            return Ok(mem::take(&mut self.first));
        };
        let part = rest.part().await?;
        self.rest.take_if(|rest| rest.is_done());
        part.ok_or_else(|| Kind::Unavailable.because("a node that had found hits of the page has failed"))
    }

    pub(super) async fn all(mut self) -> Result<Vec<Bytes>> {
        let mut all = self.next().await?;
        while !self.is_done() {
            all.extend(self.next().await?);
        }
        Ok(all)
    }

    /// Keeps the page's context, which has this keep-alive, from expiring while a client reads on.
    pub(super) fn keep_alive(&mut self, lifetime: Duration) {
        let Some(Rest { session, .. }) = self.rest.as_deref() else { return };
        let Some(context) = session.job.view.context else { return };
        let (cluster, (lease, mut parts)) = (session.searches.cluster.clone(), watch::channel(()));
        self.lease = Some(lease);
        let reading = async move { while let Ok(Ok(())) = tokio::time::timeout(HOLD_TIME, parts.changed()).await {} };
        tokio::spawn(renewing(lifetime, move || cluster.renew_context(context, None), reading));
    }
}

/// A page, and how far it has been handed out.
pub(super) struct Rest {
    pub(super) session: Session,
    pub(super) hits: Vec<Hit>,
    /// For each hit its JSON, which is empty before it is fetched and after it is handed out.
    rendered: Vec<Bytes>,
    next: usize,
    /// How many hits are likely to fill a part.
    reach: usize,
}

impl Rest {
    /// `rendered` is the JSON of the first of `hits`.
    pub(super) fn new(session: Session, hits: Vec<Hit>, mut rendered: Vec<Bytes>) -> Self {
        rendered.resize(hits.len(), Bytes::new());
        Self { session, hits, rendered, next: 0, reach: MAX_FETCHED }
    }

    fn is_done(&self) -> bool {
        self.next == self.hits.len()
    }

    /// The first part, once it is settled where the page ends. `None` if a node refused.
    ///
    /// To find where `max_result_size` ends it, all of it is rendered. What is too much to keep is fetched again.
    pub(super) async fn begin(&mut self) -> Result<Option<Vec<Bytes>>> {
        let Some(limit) = self.session.job.plan.max_result_size else { return self.part().await };
        let (mut first, mut length, mut bytes) = (Vec::new(), 0, 0);
        while bytes < limit && !self.is_done() {
            let Some(part) = self.part().await? else { return Ok(None) };
            for json in part {
                if bytes < limit {
                    let is_kept = bytes < 2 * PART_BYTES as u64;
                    (length, bytes) = (length + 1, bytes + json.len() as u64);
                    first.extend(is_kept.then_some(json));
                }
            }
        }
        self.hits.truncate(length);
        (self.rendered, self.next) = (vec![Bytes::new(); length], first.len());
        Ok(Some(first))
    }

    /// `None` if a node refused, and no other can stand in for it.
    async fn part(&mut self) -> Result<Option<Vec<Bytes>>> {
        loop {
            let part = self.try_part().await?;
            if part.is_some() || self.session.job.view.context.is_none() {
                return Ok(part);
            }
            self.session.seat(0..self.session.job.view.shards.len() as u32)?;
            self.rendered.fill(Bytes::new());
        }
    }

    async fn try_part(&mut self) -> Result<Option<Vec<Bytes>>> {
        if self.is_done() {
            return Ok(Some(Vec::new()));
        }
        if self.rendered[self.next].is_empty() && !self.fetch().await? {
            return Ok(None);
        }
        let job = self.session.job.clone();
        let most = PART_MEMBERS.checked_div(job.plan.members_per_hit()).map_or(usize::MAX, |heads| heads.max(1));
        let ready = self.rendered[self.next..].iter_mut().take(most).take_while(|json| !json.is_empty());
        let mut part: Vec<_> = ready.map(mem::take).collect();
        let average = part.iter().map(Bytes::len).sum::<usize>() / part.len();
        self.reach = (PART_BYTES / 2 / average).clamp(1, MAX_FETCHED);

        if job.plan.members_per_hit() > 0 {
            let heads = &self.hits[self.next..][..part.len()];
            let Some(found) = self.session.visit(|_| Some(((), Expand(heads.to_vec())))).await? else {
                return Ok(None);
            };
            let members = found.into_iter().fold(Members::default(), |a, ((), b)| job.plan.merge_members(a, b));
            job.plan.attach(&members, &mut part)?;
        }
        self.next += part.len();
        Ok(Some(part))
    }

    /// Has each node render its first hits within reach, unless it has some waiting. False if one refused.
    async fn fetch(&mut self) -> Result<bool> {
        let (hits, rendered, plan) = (&self.hits, &self.rendered, &self.session.job.plan);
        let within = self.next..hits.len().min(self.next + self.reach);
        let is_last = within.end == hits.len() && plan.members_per_hit() == 0 && plan.max_result_size.is_none();
        let budget = self.session.budget();
        let task = |ranks: &[u32]| {
            let is_its_own = |&n: &usize| ranks.binary_search(&hits[n].cursor.address.shard()).is_ok();
            let slots: Vec<_> = within.clone().filter(is_its_own).collect();
            let wanted = rendered[*slots.first()?].is_empty();
            let budget = budget * slots.len() / within.len();
            let fetch = || Fetch { hits: slots.iter().map(|&n| hits[n].clone()).collect(), budget, is_last };
            wanted.then(fetch).map(|fetch| (slots, fetch))
        };
        let Some(fetched) = self.session.visit(task).await? else { return Ok(false) };
        for (slots, documents) in fetched {
            slots.into_iter().zip(documents.iter()).for_each(|(slot, json)| self.rendered[slot] = json);
        }
        Ok(true)
    }
}

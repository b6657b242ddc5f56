//! Deletes what a query matches, by scrolling over a snapshot.
//!
//! A document is deleted only if it is still as the snapshot saw it. Nothing is undone when a later batch fails.

use std::sync::Arc;
use std::time::Duration;

use cluster::{Condition, Maintenance};
use model::Kind;
use search::{Query, Request, SortKey, SourceFilter};
use serde::Deserialize;

use super::{Reply, Scope};
use crate::{Action, Coordinator, Item, Operation, Result, WriteOptions};

pub struct DeleteByQuery {
    pub query: Query,
    /// The most documents to delete.
    pub max_docs: Option<u64>,
    pub batch_size: u32,
    /// Whether a document that has changed since the snapshot is only counted. Otherwise its batch is the last.
    pub proceed_on_conflict: bool,
    /// Whether to refresh the indices at the end.
    pub refresh: bool,
    /// How long one batch may take.
    pub keep_alive: Duration,
    pub write: WriteOptions,
}

#[derive(Default)]
pub struct Deletion {
    pub total: u64,
    pub deleted: u64,
    pub batches: u64,
    pub version_conflicts: u64,
    /// Those of the batch that ended the deletion.
    pub failures: Vec<Item>,
}

#[derive(Deserialize)]
struct Version {
    _index: Arc<str>,
    _id: String,
    _routing: Option<String>,
    _seq_no: u64,
    _primary_term: u64,
}

impl Coordinator {
    pub async fn delete_by_query(&self, scope: &Scope, job: &DeleteByQuery) -> Result<Deletion> {
        let request = Request {
            query: job.query.clone(),
            size: job.batch_size,
            sort: vec![SortKey::by("_doc")],
            source: Some(SourceFilter::disabled()),
            seq_no_primary_term: true,
            ..Request::default()
        };
        let first_page = self.open_scroll(scope, request, job.keep_alive).await?;
        let scroll = first_page.scroll_id.clone();
        let deletion = self.delete_pages(first_page, job).await;
        self.clear_scrolls(scroll.as_slice()).await;
        if job.refresh && deletion.is_ok() {
            self.maintain(&scope.target, Maintenance::Refresh).await?;
        }
        deletion
    }

    async fn delete_pages(&self, mut page: Reply, job: &DeleteByQuery) -> Result<Deletion> {
        let limit = job.max_docs.unwrap_or(u64::MAX);
        let mut deletion =
            Deletion { total: page.total.map_or(0, |total| total.value).min(limit), ..Deletion::default() };
        while let Some(id) = page.scroll_id.take().filter(|_| !page.hits.is_empty()) {
            let mut hits = page.hits.iter();
            // Conflicts do not count towards the limit, so a page may take more than one batch to reach it.
            while hits.len() > 0 {
                let room = usize::try_from(limit - deletion.deleted).unwrap_or(usize::MAX);
                let deletes = hits.by_ref().take(room).map(|hit| delete_of(hit)).collect::<Result<_>>()?;
                deletion.record(self.write(deletes, &job.write).await?, job);
                if deletion.deleted >= limit || !deletion.failures.is_empty() {
                    return Ok(deletion);
                }
            }
            page = self.scroll(id, None).await?;
        }
        Ok(deletion)
    }
}

impl Deletion {
    fn record(&mut self, batch: Vec<Item>, job: &DeleteByQuery) {
        self.batches += 1;
        for item in batch {
            let conflict = item.result.as_ref().is_err_and(|failure| failure.kind == Kind::VersionConflict);
            self.deleted += u64::from(item.result.is_ok());
            self.version_conflicts += u64::from(conflict);
            if item.result.is_err() && !(conflict && job.proceed_on_conflict) {
                self.failures.push(item);
            }
        }
    }
}

fn delete_of(hit: &[u8]) -> Result<Operation> {
    let hit: Version = serde_json::from_slice(hit).map_err(|error| Kind::Internal.because(error))?;
    Ok(Operation {
        action: Action::Delete,
        index: hit._index,
        id: Some(hit._id),
        routing: hit._routing,
        source: None,
        condition: Condition::SeqNo { seq_no: hit._seq_no, term: hit._primary_term },
    })
}

//! Times scrolls from the first request to the first empty page.
//!
//! One untimed scroll warms the engine up, and is checked hit by hit against the data. The timed ones only count
//! their pages: parsing them would either be timed too, or give an engine that reads ahead free time.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use serde_json::json;

use crate::answer::{Answer, Rank};
use crate::data::{DataSet, Fingerprint};
use crate::http::excerpt;
use crate::index::Index;
use crate::options::Options;
use crate::report::median;

const PAGE_SIZE: usize = 1000;

#[derive(Clone, Copy)]
pub(super) enum Scroll {
    Everything,
    SortedFifth,
}

impl Scroll {
    /// The median seconds per scroll.
    pub(super) fn measure(self, index: &Index, data: &DataSet, options: &Options) -> Result<Option<f64>> {
        let (body, expected) = self.plan(data);
        self.verify(index, &body, expected, data).with_context(|| format!("on {}", index.engine))?;
        let seconds = (0..options.scrolls.get()).map(|_| read(index, &body, expected.len(), |_| Ok(())));
        let seconds = seconds.collect::<Result<Vec<_>>>()?;
        index.engine.come_to_rest()?;
        Ok(median(seconds))
    }

    /// The opening request, and the documents that it must return.
    fn plan(self, data: &DataSet) -> (String, &[(i64, Fingerprint)]) {
        match self {
            Self::Everything => (json!({"size": PAGE_SIZE, "sort": ["_doc"]}).to_string(), &data.documents),
            Self::SortedFifth => {
                let (axis, last) = (data.schema.fields.axis, data.quantile(0.2));
                let range = json!({"range": {axis: {"lte": last}}});
                // Without `track_total_hits`, OpenSearch 3.5 ends this scroll after about 10,000 hits.
                let body = json!({"size": PAGE_SIZE, "query": range, "sort": [axis], "track_total_hits": true});
                (body.to_string(), &data.documents[..data.documents.partition_point(|(value, _)| *value <= last)])
            }
        }
    }

    fn verify(self, index: &Index, body: &str, expected: &[(i64, Fingerprint)], data: &DataSet) -> Result<()> {
        let mut found = Vec::new();
        read(index, body, expected.len(), |page| {
            let page = Answer::parse(page, data.schema.ids, index.engine.score_factor())?;
            ensure!(page.total == expected.len() as u64, "a total of {}, not {}", page.total, expected.len());
            for hit in page.hits {
                if let (Self::SortedFifth, Some((value, _))) = (self, expected.get(found.len())) {
                    let in_place = matches!(&hit.rank, Rank::Sort(values) if values[..] == [*value]);
                    ensure!(in_place, "hit {} has {:?}, not {value}", found.len(), hit.rank);
                }
                found.push(hit.document);
            }
            Ok(())
        })?;
        let mut expected: Vec<_> = expected.iter().map(|(_, document)| *document).collect();
        expected.sort_unstable();
        found.sort_unstable();
        ensure!(found == expected, "the {} hits are not each of the {} documents once", found.len(), expected.len());
        Ok(())
    }
}

/// Shows each page that has hits to `visit`, and returns the seconds that the scroll took.
fn read(index: &Index, body: &str, hits: usize, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<f64> {
    let mut client = index.engine.client();
    let pages = hits.div_ceil(PAGE_SIZE);
    let start = Instant::now();
    let mut page = client.send("POST", &index.path("_search?scroll=5m"), body.as_bytes())?;
    for n in 0..pages {
        ensure!(has_hits(page), "{}'s scroll ended after {n} of {pages} pages", index.engine);
        visit(page)?;
        let next = json!({"scroll": "5m", "scroll_id": scroll_id(page)?}).to_string();
        page = client.send("POST", "/_search/scroll", next.as_bytes())?;
    }
    let seconds = start.elapsed().as_secs_f64();
    ensure!(!has_hits(page), "{}'s scroll goes on after {pages} pages", index.engine);
    let clear = json!({"scroll_id": scroll_id(page)?}).to_string();
    client.send("DELETE", "/_search/scroll", clear.as_bytes())?;
    Ok(seconds)
}

fn has_hits(page: &[u8]) -> bool {
    memmem::find(page, br#""hits":[{"#).is_some()
}

/// Ids are base64, so they hold no escapes.
pub(crate) fn scroll_id(page: &[u8]) -> Result<&str> {
    const KEY: &[u8] = br#""_scroll_id":""#;
    let rest = memmem::find(page, KEY).map(|at| &page[at + KEY.len()..]);
    match rest.and_then(|rest| rest.split(|byte| *byte == b'"').next()) {
        Some(id) => Ok(str::from_utf8(id)?),
        None => bail!("no scroll id in {}", excerpt(page)),
    }
}

//! The URL parameters that choose what to show of a document's source.

use search::SourceFilter;
use serde::Deserialize;

use crate::http::Error;

#[derive(Deserialize)]
pub(super) struct SourceParams {
    _source: Option<String>,
    _source_includes: Option<String>,
    _source_excludes: Option<String>,
}

impl SourceParams {
    /// `None` if no parameter is given.
    pub(super) fn filter(&self) -> Result<Option<SourceFilter>, Error> {
        let [source, includes, excludes] =
            [&self._source, &self._source_includes, &self._source_excludes].map(Option::as_deref);
        Ok(SourceFilter::from_url(source, includes, excludes)?)
    }
}

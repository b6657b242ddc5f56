//! The URL parameters that spell a query.

use model::{Failure, Kind};
use search::Query;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// They serialize as the options of a `query_string`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct QueryParams {
    #[serde(rename(serialize = "query"))]
    q: Option<String>,
    #[serde(rename(serialize = "default_field"))]
    df: Option<String>,
    default_operator: Option<String>,
    analyzer: Option<String>,
    lenient: Option<bool>,
    analyze_wildcard: Option<bool>,
}

impl QueryParams {
    /// The query of the URL or of the body, if there is one.
    pub(super) fn or_body(&self, body: Option<&Value>) -> Result<Option<Query>, Failure> {
        match (&self.q, body) {
            (Some(_), Some(_)) => {
                Err(Kind::IllegalArgument.because("a request takes [q] or a [query] in its body, not both"))
            }
            (Some(_), None) => Ok(Some(Query::parse(&json!({"query_string": self}))?)),
            (None, _) if *self != Self::default() => Err(Kind::IllegalArgument
                .because("[df], [default_operator], [analyzer], [lenient] and [analyze_wildcard] need [q]")),
            (None, body) => Ok(body.map(Query::parse).transpose()?),
        }
    }
}

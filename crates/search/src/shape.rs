//! What a search is made of, for people who look for a slow one: kinds and the names of fields, and never a value.

use std::fmt::{self, Display, Formatter};

use crate::{Aggregations, Plan};

impl Plan {
    /// As in `query[bool(must:match(title),filter:range(time))] aggs[terms(kiln){avg(heat)}]`.
    pub fn shape(&self, aggregations: &Aggregations) -> String {
        let mut shape = format!("query[{}]", self.matching.query.shape());
        shape.extend(self.matching.post_filter.as_ref().map(|filter| format!(" post_filter[{}]", filter.shape())));
        shape.extend(self.rescorers.iter().map(|rescorer| format!(" rescore[{}]", rescorer.query.shape())));
        shape.extend((!aggregations.is_empty()).then(|| format!(" aggs[{}]", aggregations.shape())));
        shape
    }
}

/// Writes items with commas between them.
pub(crate) fn list(f: &mut Formatter, items: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(n, item)| write!(f, "{}{item}", if n == 0 { "" } else { "," }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Plan, Request};

    #[test]
    fn a_shape_has_kinds_and_fields_but_no_values_or_names() {
        let request = json!({
            "query": {"bool": {
                "must": [{"match_phrase": {"title": "secret"}}, {"query_string": {"query": "a:secret"}}],
                "must_not": {"constant_score": {"filter": {"wildcard": {"glaze": "*secret"}}, "_name": "secret"}},
                "filter": {"range": {"time": {"gte": "secret"}}},
            }},
            "post_filter": {"ids": {"values": ["secret"]}},
            "aggs": {"secret": {"terms": {"field": "kiln", "missing": "secret"}, "aggs": {"a": {"avg": {"field": "heat"}}}}},
        });
        let (plan, window) = Plan::new(Request::parse(&request).unwrap(), &[]).unwrap();
        assert_eq!(
            plan.shape(&window.aggregations),
            "query[bool(must:match_phrase(title),must:query_string,must_not:constant_score(wildcard(glaze)),\
             filter:range(time))] post_filter[ids] aggs[terms(kiln){avg(heat)}]"
        );
    }
}

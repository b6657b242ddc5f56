//! The differences in which OpenSearch 3.5 is plainly wrong. Each is counted and printed.
//!
//! An exception excuses one value of a reply, or one error. The rest of the reply must still agree.

use serde_json::{Value, json};

use crate::generate::Request;
use crate::world::{Field, World};

/// A request with its world, and one place at which the replies differ.
#[derive(Clone, Copy)]
pub(crate) struct Dispute<'a> {
    pub(crate) world: &'a World,
    pub(crate) request: &'a Request,
    /// Empty if a server refused, and then each value is the text of an error or null.
    pub(crate) path: &'a [String],
    pub(crate) opensearch: &'a Value,
    pub(crate) ostraca: &'a Value,
}

type Exception = (&'static str, fn(Dispute) -> bool);

const EXCEPTIONS: &[Exception] = &[
    ("it repeats numbers of an unsigned_long as text", |it| {
        it.ends_in("_as_string") && it.ostraca == ABSENT && it.names(|field| field.type_name() == "unsigned_long")
    }),
    ("it lists no ranges of an ip_range in an empty bucket", |it| {
        let empty = |bucket: &Value| bucket["doc_count"] == 0;
        let listed = it.opensearch.as_array().is_some_and(Vec::is_empty)
            && it.ostraca.as_array().is_some_and(|buckets| buckets.iter().all(empty));
        it.has("ip_range")
            && (listed
                || it.opensearch == ABSENT && empty(it.ostraca)
                || it.threw("buckets, but got") && it.threw("[0]"))
    }),
    ("it throws when top_hits below multi_terms needs scores", |it| {
        it.has("multi_terms") && it.has("top_hits") && it.threw("\\\"this.scorer\\\" is null")
    }),
    ("it takes a shard's error bound of 1 for unknown, and overstates the bucket's", |it| {
        let of_bucket = it.path.iter().nth_back(2).is_some_and(|key| key == "buckets");
        of_bucket && it.ends_in("doc_count_error_upper_bound") && it.opensearch.as_i64() > it.ostraca.as_i64()
    }),
    ("it applies the from of top_hits again whenever auto_date_histogram joins buckets", |it| {
        it.has("auto_date_histogram") && it.has("top_hits") && it.has("from") && it.within("hits")
    }),
    ("it types terms of an unsigned_long as ulterms, which Elasticsearch's clients do not know", |it| {
        let lone = |reply: &Value, kind| reply == ABSENT && it.path.last().is_some_and(|key| key.starts_with(kind));
        (lone(it.ostraca, "ulterms#") || lone(it.opensearch, "lterms#"))
            && it.names(|field| field.type_name() == "unsigned_long")
    }),
    ("it sorts by a sum of integers in 32 bits, so its value for none is another", |it| {
        let ends = [(i32::MIN, i64::MIN), (i32::MAX, i64::MAX)];
        it.within("sort")
            && it.has("sum")
            && ends.iter().any(|(short, long)| it.opensearch == short && it.ostraca == long)
    }),
    ("it throws on geo_bounds in an empty bucket", |it| it.has("geo_bounds") && it.threw("array_index_out_of_bounds")),
    ("it adds an empty meta to a filter that it rewrites", |it| {
        it.ends_in("meta") && it.ostraca == ABSENT && it.opensearch.as_object().is_some_and(|meta| meta.is_empty())
    }),
    ("it refuses a fraction as the end of a range of unsigned longs", |it| it.threw("has a decimal part")),
    ("below other buckets it guesses the span of an auto_date_histogram, and takes too coarse a unit", |it| {
        let buckets = |reply: &Value| reply.get("interval").and(reply["buckets"].as_array()).map(Vec::len);
        it.path.len() > 2
            && buckets(it.opensearch).zip(buckets(it.ostraca)).is_some_and(|(theirs, ours)| theirs <= ours)
    }),
    ("its composite refuses an after that is no string in an index that lacks the field", |it| {
        it.is_partly_mapped() && it.threw("invalid value, expected string")
    }),
    ("its fields leave out the null_value of a scaled_float, which it has indexed", |it| {
        let is_null_value = |field: &Field| {
            let shown = if it.ends_in(field.name) { json!([7.0]) } else { json!({field.name: [7.0]}) };
            field.type_name() == "scaled_float" && field.definition["null_value"] == 7 && *it.ostraca == shown
        };
        it.has("fields") && it.opensearch == ABSENT && it.names(is_null_value)
    }),
    ("it refuses a decay function on a scaled_float", |it| it.threw("ScaledFloatFieldType")),
    ("it counts buckets that it does not show against search.max_buckets", |it| it.threw("too_many_buckets_exception")),
];

/// Stands for a member that one reply lacks.
pub(crate) const ABSENT: &str = "<absent>";

pub(crate) fn excuse(dispute: Dispute) -> Option<&'static str> {
    EXCEPTIONS.iter().find(|(_, applies)| applies(dispute)).map(|(reason, _)| *reason)
}

impl Dispute<'_> {
    fn ends_in(self, end: &str) -> bool {
        self.path.last().is_some_and(|key| key.ends_with(end))
    }

    fn within(self, key: &str) -> bool {
        self.path.iter().any(|step| step == key)
    }

    /// Whether the request holds this key or string.
    fn has(self, word: &str) -> bool {
        self.request.body.to_string().contains(&format!("\"{word}\""))
    }

    fn names(self, wanted: impl Fn(&Field) -> bool) -> bool {
        self.world.fields.iter().any(|field| wanted(field) && self.has(field.name))
    }

    fn is_partly_mapped(self) -> bool {
        self.world.lacking.is_some_and(|name| self.has(name))
    }

    /// Whether OpenSearch alone failed, with this in its error.
    fn threw(self, text: &str) -> bool {
        self.path.is_empty() && self.ostraca.is_null() && self.opensearch.as_str().is_some_and(|it| it.contains(text))
    }
}

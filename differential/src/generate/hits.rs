//! What a search does with its matches: their order, what they show, and what comes beside them.

use serde_json::{Value, json};

use super::{COLUMNS, Family, Maker, Request, compound, request, text};
use crate::world::{self, Kind, sentence, word};

pub(super) const FAMILIES: &[Family] = &[
    request("search.sort", |it| {
        Some(it.search(it.sorted(json!({"from": it.dice.pick([0, 0, 7]), "sort": it.sort()?}))))
    }),
    request("search.search_after", search_after),
    request("search.collapse", collapse),
    request("search.fields", fields),
    request("search.post_filter", post_filter),
    request("search.min_score", |it| scored(it, "min_score", it.dice.any(json!([0.37, 0.93, 1.41])))),
    request("search.rescore", rescore),
    request("search.named_queries", named_queries),
    request("search.inner_hits", inner_hits),
    request("search.highlight", highlight),
    request("search.q", q),
    request("suggest.term", term_suggester),
    request("suggest.completion", completion),
    request("analyze", analyze),
];

impl Maker<'_> {
    /// Keys that end in the unique one.
    pub(super) fn sort(self) -> Option<Vec<Value>> {
        self.dice.several(1..=2, || self.sort_key()).into_iter().chain([Some(self.unique_key())]).collect()
    }

    fn sort_key(self) -> Option<Value> {
        let order = json!({"order": self.dice.pick(["asc", "desc"])});
        let modes = ["min", "max", "avg", "median", "sum"];
        Some(match self.dice.int(0..=9) {
            0 if !self.nested => {
                let optional = json!({"unit": ["km"], "mode": modes[..4], "order": ["desc"]});
                json!({"_geo_distance": self.dice.with(json!({"p": world::point(self.dice)}), optional)})
            }
            1 if !self.nested => {
                let nested = self
                    .dice
                    .with(json!({"path": "c"}), json!({"filter": [Maker { nested: true, ..self }.broad_query()]}));
                let optional = json!({"mode": ["min", "max", "avg", "sum"], "order": ["desc"], "missing": ["_first"]});
                json!({"c.v": self.dice.with(json!({"nested": nested}), optional)})
            }
            _ => {
                let field = self.field(COLUMNS)?;
                let numeric = matches!(field.kind, Kind::Whole | Kind::Real);
                let own = if numeric || field.kind == Kind::Keyword { field.value(self.dice) } else { "_last".into() };
                let optional =
                    json!({"missing": ["_first", "_last", own], "mode": modes[..if numeric { 5 } else { 2 }]});
                let mut options = self.dice.with(order, optional);
                // OpenSearch never answers if a page ends in nanoseconds that are missing and count as the least.
                let ascends = options["order"] == "asc";
                if field.type_name() == "date_nanos" && field.may_lack() && ascends == (options["missing"] == "_first")
                {
                    options["missing"] = if ascends { "_last" } else { "_first" }.into();
                }
                if field.may_be_unmapped() {
                    options["unmapped_type"] = field.type_name().into();
                }
                json!({field.name: options})
            }
        })
    }

    /// A request in the order of the unique key, unless `options` say otherwise.
    fn sorted(self, mut options: Value) -> Value {
        let usual = [
            ("query", self.broad_query()),
            ("size", 8.into()),
            ("_source", false.into()),
            ("sort", json!([self.unique_key()])),
        ];
        for (key, value) in usual {
            if options[key].is_null() {
                options[key] = value;
            }
        }
        options
    }
}

fn search_after(it: Maker) -> Option<Request> {
    let field = it.field(&[Kind::Keyword, Kind::Whole, Kind::Real]).filter(|field| !field.may_be_unmapped())?;
    let sort = json!([{field.name: it.dice.pick(["asc", "desc"])}, it.unique_key()]);
    Some(it.search(it.sorted(json!({"sort": sort, "search_after": [field.value(it.dice), it.dice.int(0..=60)]}))))
}

fn collapse(it: Maker) -> Option<Request> {
    let field = it.dice.choose(
        it.world.fields.iter().filter(|field| ["k1", "i1", "o.k"].contains(&field.name) && field.is_single()),
    )?;
    let inner = json!({"name": "more", "size": 2, "_source": false, "sort": [it.unique_key()]});
    Some(it.search(
        it.sorted(json!({"collapse": it.dice.with(json!({"field": field.name}), json!({"inner_hits": [inner]}))})),
    ))
}

fn fields(it: Maker) -> Option<Request> {
    let mut names = it.dice.several(1..=3, || it.field(COLUMNS).map(|field| field.name));
    names.sort_unstable();
    names.dedup();
    let date = json!({"field": "d1", "format": it.dice.pick(["epoch_millis", "yyyy-MM-dd HH", "basic_date"])});
    let options = it.dice.any(json!([
        {"fields": names}, {"fields": ["t*", "o.*", "p", date]}, {"docvalue_fields": names}, {"docvalue_fields": [date]},
        {"_source": names}, {"_source": {"includes": ["c", "o.*", "k*"], "excludes": ["*.k"]}},
    ]));
    Some(it.search(it.sorted(options)))
}

fn post_filter(it: Maker) -> Option<Request> {
    let mut body = it.page(it.broad_query());
    body["post_filter"] = it.deeper().any_query();
    body["aggs"] = json!({"a": {"sum": {"field": "n"}}});
    Some(it.search(body))
}

/// A search by relevance with one more option.
fn scored(it: Maker, option: &str, value: Value) -> Option<Request> {
    let body =
        json!({"query": {"match": {"t1": sentence(2..=4, it.dice)}}, "size": 10, "_source": false, option: value});
    (!it.world.has_leftovers()).then(|| it.search(body))
}

/// The window holds every match, since ties would decide what is in a smaller one.
fn rescore(it: Maker) -> Option<Request> {
    let optional = json!({
        "query_weight": [0.5], "rescore_query_weight": [2], "score_mode": ["total", "multiply", "avg", "max", "min"],
    });
    let query = it.dice.with(json!({"rescore_query": it.deeper().any_query()}), optional);
    scored(it, "rescore", json!({"window_size": 3000, "query": query}))
}

fn named_queries(it: Maker) -> Option<Request> {
    let clauses =
        ["x", "y", "z"].map(|name| json!({"bool": {"must": it.deeper().deeper().any_query(), "_name": name}}));
    Some(it.search(it.page(json!({"bool": {"should": clauses}}))))
}

fn inner_hits(it: Maker) -> Option<Request> {
    let mut query = compound::nested(it.deeper())?;
    let sorted = json!({"sort": [Maker { nested: true, ..it }.unique_key()]});
    let optional =
        json!({"from": [1], "size": [1, 2], "name": ["own"], "_source": [false], "docvalue_fields": [["c.k"]]});
    query["nested"]["inner_hits"] =
        if it.world.has_leftovers() || it.dice.one_in(2) { it.dice.with(sorted, optional) } else { json!({}) };
    Some(it.search(it.sorted(json!({"query": query}))))
}

fn highlight(it: Maker) -> Option<Request> {
    let query = it.deeper().any_of(&[text::FAMILIES]);
    // OpenSearch marks a prefix on `search_as_you_type` only where it is a whole word, and the words of a phrase on
    // `match_only_text` wherever they are. Neither field is highlighted, but their needles would be in others.
    let text = query.to_string();
    let has_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let misses = it.fields(&[Kind::Text]).filter(|field| text.contains(field.name)).any(|it| match it.type_name() {
        "search_as_you_type" => has_any(&["bool_prefix", "qu*"]),
        "match_only_text" => has_any(&["phrase", "\\\"", "own_graph"]),
        _ => false,
    });
    let optional = json!({
        "number_of_fragments": [0], "require_field_match": [misses], "encoder": ["html"], "no_match_size": [200],
    });
    let highlight = it.dice.with(json!({"fields": {"t1": {}, "t2": {}}}), optional);
    Some(it.search(it.sorted(json!({"query": query, "highlight": highlight}))))
}

fn q(it: Maker) -> Option<Request> {
    let mut body = it.page(Value::Null);
    body.as_object_mut()?.remove("query");
    let query = it.lucene();
    let encoded = query
        .bytes()
        .map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect::<String>();
    let mut request = it.search(body);
    let fields = ["&df=t1", "&df=t2&default_operator=AND", ""];
    let field = it.dice.pick(&fields[..if it.scores_prefix(&query) { 2 } else { 3 }]);
    request.endpoint += &format!("&q={encoded}{field}");
    Some(request)
}

/// OpenSearch decides what to suggest by the frequencies of each shard, which count deleted documents.
fn term_suggester(it: Maker) -> Option<Request> {
    let text = it
        .dice
        .several(1..=3, || it.dice.pick(["quik", "foxs", "jumbs", "browm", "quick", "dogs", "hounds", "lazzy"]))
        .join(" ");
    let optional = json!({
        "suggest_mode": ["always", "popular"], "max_edits": [1], "sort": ["frequency"], "size": [2],
        "prefix_length": [0, 2], "min_word_length": [3],
    });
    let suggest = json!({"s": {"text": text, "term": it.dice.with(json!({"field": "t1"}), optional)}});
    (!it.world.has_several_shards() && !it.world.has_leftovers())
        .then(|| it.search(json!({"size": 0, "suggest": suggest})))
}

fn completion(it: Maker) -> Option<Request> {
    let prefix: String = word(it.dice).chars().take(it.dice.int(1..=4) as usize).collect();
    // OpenSearch skips a text as a duplicate of a document's lesser input, which it never shows.
    let skips = it.field(&[Kind::Completion])?.is_single();
    let options = it.dice.with(json!({"field": "s"}), json!({"size": [2, 8], "skip_duplicates": [skips]}));
    Some(it.search(json!({"size": 0, "_source": false, "suggest": {"s": {"prefix": prefix, "completion": options}}})))
}

fn analyze(it: Maker) -> Option<Request> {
    let analyzers = [
        "standard",
        "simple",
        "whitespace",
        "stop",
        "keyword",
        "english",
        "german",
        "french",
        "cjk",
        "own_custom",
        "own_synonyms",
        "own_graph",
    ];
    let mut body = it
        .dice
        .any(json!([{"analyzer": it.dice.pick(analyzers)}, {"field": it.field(&[Kind::Text, Kind::Keyword])?.name}]));
    body["text"] = it.dice.several(1..=2, || sentence(1..=8, it.dice)).into();
    Some(Request { endpoint: "_analyze".into(), body })
}

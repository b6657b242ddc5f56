//! Random requests. A family is one feature, which a request has at its centre and may mix with others.

mod buckets;
mod compound;
mod hits;
mod metrics;
mod pipelines;
mod terms;
mod text;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::pair::Call;
use crate::world::{Field, Kind, World};

const NUMBERS: &[Kind] = &[Kind::Whole, Kind::Real];
/// The kinds that can be sorted and made into buckets.
const COLUMNS: &[Kind] = &[Kind::Keyword, Kind::Whole, Kind::Real, Kind::Date, Kind::Boolean, Kind::Ip];
const ZONES: [&str; 5] = ["UTC", "Europe/Berlin", "America/New_York", "+05:45", "-03:00"];

pub(crate) struct Family {
    pub(crate) name: &'static str,
    make: Make,
}

/// Each gives `None` where the world or the place does not suit it.
#[derive(Clone, Copy)]
enum Make {
    Query(fn(Maker) -> Option<Value>),
    /// The aggregations of one level.
    Aggregations(fn(Maker) -> Option<Value>),
    Request(fn(Maker) -> Option<Request>),
}

#[derive(Clone)]
pub(crate) struct Request {
    /// The end of the path, with the parameters.
    pub(crate) endpoint: String,
    pub(crate) body: Value,
}

/// Where in a request something is being made.
#[derive(Clone, Copy)]
struct Maker<'a> {
    world: &'a World,
    dice: &'a Dice,
    /// How many queries or aggregations hold it.
    depth: u32,
    /// Whether the documents are the objects of the nested field.
    nested: bool,
    /// Whether an aggregation that holds it reads the field that one index lacks.
    below_unmapped: bool,
}

const fn query(name: &'static str, make: fn(Maker) -> Option<Value>) -> Family {
    Family { name, make: Make::Query(make) }
}

const fn aggregations(name: &'static str, make: fn(Maker) -> Option<Value>) -> Family {
    Family { name, make: Make::Aggregations(make) }
}

const fn request(name: &'static str, make: fn(Maker) -> Option<Request>) -> Family {
    Family { name, make: Make::Request(make) }
}

pub(crate) fn families() -> impl Iterator<Item = &'static Family> {
    let groups = [
        terms::FAMILIES,
        text::FAMILIES,
        compound::FAMILIES,
        hits::FAMILIES,
        buckets::FAMILIES,
        metrics::FAMILIES,
        pipelines::FAMILIES,
    ];
    groups.into_iter().flatten()
}

impl Family {
    pub(crate) fn request(&self, world: &World, seed: u64, number: u64) -> Option<Request> {
        let salted = self
            .name
            .bytes()
            .map(u64::from)
            .chain([number])
            .fold(seed, |seed, salt| fastrand::Rng::with_seed(seed ^ salt << 32).u64(..));
        let maker = Maker { world, dice: &Dice::new(salted), depth: 0, nested: false, below_unmapped: false };
        match self.make {
            Make::Query(make) => Some(maker.search(maker.page(make(maker)?))),
            Make::Aggregations(make) => {
                let mut request = maker.search(json!({"size": 0, "query": maker.broad_query(), "aggs": make(maker)?}));
                request.endpoint += maker.dice.pick(["", "", "&typed_keys=true"]);
                Some(request)
            }
            Make::Request(make) => make(maker),
        }
    }

    fn part(&self, maker: Maker) -> Option<Value> {
        match self.make {
            Make::Query(make) | Make::Aggregations(make) => make(maker),
            Make::Request(_) => None,
        }
    }
}

impl Request {
    pub(crate) fn shares_statistics(&self) -> bool {
        self.endpoint.contains("dfs_query_then_fetch")
    }

    pub(crate) fn call(&self, world: &World) -> Call {
        let indices = if self.endpoint.starts_with("_search") { "*" } else { "0" };
        Call {
            method: "POST",
            path: format!("/{}-{indices}/{}", world.name, self.endpoint),
            body: self.body.to_string(),
        }
    }
}

impl<'a> Maker<'a> {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn fields(self, kinds: &[Kind]) -> impl Iterator<Item = &'a Field> {
        self.world.fields.iter().filter(move |field| kinds.contains(&field.kind) && field.is_nested() == self.nested)
    }

    fn field(self, kinds: &[Kind]) -> Option<&'a Field> {
        self.dice.choose(self.fields(kinds))
    }

    /// Something of one of these families.
    fn any_of(self, groups: &[&[Family]]) -> Value {
        let attempts = std::iter::repeat_with(|| self.dice.pick(groups.iter().copied().flatten()).part(self));
        attempts.flatten().next().expect("the attempts have no end")
    }

    fn any_query(self) -> Value {
        let groups = [terms::FAMILIES, text::FAMILIES, compound::FAMILIES];
        self.deeper().any_of(&groups[..if self.depth < 2 { 3 } else { 2 }])
    }

    /// A simple query that many documents match.
    fn broad_query(self) -> Value {
        let (key, text) = if self.nested { ("c.i", "c.t") } else { ("n", "t1") };
        let words = crate::world::sentence(3..=5, self.dice);
        self.dice
            .any(json!([{"match_all": {}}, {"range": {key: {"gte": self.dice.int(0..=25)}}}, {"match": {text: words}}]))
    }

    /// The sort key that no two documents share.
    fn unique_key(self) -> Value {
        json!({if self.nested { "c.i" } else { "n" }: self.dice.pick(["asc", "desc"])})
    }

    /// A request for the first hits of `query`, by score where scores compare.
    fn page(self, query: Value) -> Value {
        let mut body = json!({"query": query, "size": self.dice.pick([3, 10, 30]), "_source": false});
        match self.dice.int(0..=3) {
            roll if roll == 0 || self.world.has_leftovers() => body["sort"] = json!([self.unique_key()]),
            1 => body["sort"] = json!(["_score", self.unique_key()]),
            _ => {}
        }
        body
    }

    fn search(self, body: Value) -> Request {
        let scored = !self.world.has_leftovers() && (body["size"] != 0 || body.to_string().contains("top_hits"));
        let global = scored && self.world.has_several_shards();
        let search_type = if global { "dfs_query_then_fetch" } else { "query_then_fetch" };
        Request { endpoint: format!("_search?search_type={search_type}"), body }
    }
}

//! What is measured, and in which order.

pub(crate) mod bulk;
mod busy;
pub(crate) mod scroll;
mod search;
mod write;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use clap::ValueEnum;
use itertools::Itertools;

use self::scroll::Scroll;
use crate::data::{DataSet, Ids};
use crate::engine::Engine;
use crate::http::Client;
use crate::index::Index;
use crate::options::Options;
use crate::queries;
use crate::report::{Report, Unit};

/// Those that change the index come last.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Work {
    /// Nothing but the load
    Bulk,
    /// The same load from one client, until it is searchable
    BulkFromOneClient,
    /// One keyword
    Term,
    /// Any of three words, by score
    MatchOr,
    /// Both of two words, by score, within a category and a range
    Bool,
    /// Two or three words in a row
    Phrase,
    /// The first three to six letters of a keyword
    Prefix,
    /// A range a thousandth as wide as its start, of a number that is in no order
    NarrowRange,
    /// Any of two words, highlighted
    Highlight,
    /// The newest lines of a category before some time
    SortByTime,
    /// The largest numbers within a range of another field
    SortByNumber,
    /// Ten sorted hits from beyond the 5,000th
    DeepFrom,
    /// 1,000 hits after some document, sorted on two keys
    SearchAfter,
    /// Categories with an average each, over a tenth to a half of the documents
    TermsAggregation,
    /// Hours, over a tenth to a half of the documents
    DateHistogram,
    /// Distinct owners, over a tenth to a half of the documents
    Cardinality,
    /// Every document in `_doc` order, 1,000 to a page
    Scroll,
    /// A fifth of the documents in sorted order, 1,000 to a page
    SortedScroll,
    /// 30,000 documents, one to a request, from 32 clients
    SingleWrites,
    /// Partial updates of up to 50,000 documents in bulks, until they are searchable. Only with own ids
    Updates,
    /// Six kinds of searches from 16 clients, while 5,000 documents a second arrive
    DuringIngest,
}

/// The kinds of work whose ratios are also shown as one.
const GROUPS: [(&str, &[Work]); 3] = {
    use Work::*;
    [
        ("mean of queries", &[Term, MatchOr, Bool, Phrase, Prefix, NarrowRange, Highlight]),
        ("mean of sorts", &[SortByTime, SortByNumber, DeepFrom]),
        ("mean of aggregations", &[TermsAggregation, DateHistogram, Cardinality]),
    ]
};

/// How a [`Work`] is carried out.
enum Method {
    Search(queries::Generator),
    Scroll(Scroll),
    Write(Unit, fn(&Index, &DataSet, &Options) -> Result<Option<f64>>),
    Busy,
}

impl Work {
    /// `None` if there is nothing to do on this data.
    fn method(self, data: &DataSet) -> Option<Method> {
        Some(match self {
            Self::Bulk => return None,
            Self::SortByTime | Self::DateHistogram if !data.schema.fields.axis_is_time => return None,
            Self::Updates if data.schema.ids == Ids::Generated => return None,
            Self::BulkFromOneClient => Method::Write(Unit::Seconds, bulk::from_one_client),
            Self::Term => Method::Search(queries::term),
            Self::MatchOr => Method::Search(queries::match_or),
            Self::Bool => Method::Search(queries::bool),
            Self::Phrase => Method::Search(queries::phrase),
            Self::Prefix => Method::Search(queries::prefix),
            Self::NarrowRange => Method::Search(queries::narrow_range),
            Self::Highlight => Method::Search(queries::highlight),
            Self::SortByTime => Method::Search(queries::sort_by_time),
            Self::SortByNumber => Method::Search(queries::sort_by_number),
            Self::DeepFrom => Method::Search(queries::deep_from),
            Self::SearchAfter => Method::Search(queries::search_after),
            Self::TermsAggregation => Method::Search(queries::terms_aggregation),
            Self::DateHistogram => Method::Search(queries::date_histogram),
            Self::Cardinality => Method::Search(queries::cardinality),
            Self::Scroll => Method::Scroll(Scroll::Everything),
            Self::SortedScroll => Method::Scroll(Scroll::SortedFifth),
            Self::SingleWrites => Method::Write(Unit::PerSecond, write::singles),
            Self::Updates => Method::Write(Unit::Seconds, write::updates),
            Self::DuringIngest => Method::Busy,
        })
    }

    fn name(&self) -> String {
        self.to_possible_value().expect("none is hidden").get_name().to_owned()
    }

    fn measure(self, indices: &[Index], data: &DataSet, options: &Options, report: &mut Report) -> Result<()> {
        let each =
            |measure: &dyn Fn(&Index) -> Result<Option<f64>>| indices.iter().map(measure).collect::<Result<Vec<_>>>();
        let name = &self.name();
        match self.method(data) {
            Some(Method::Search(generator)) => {
                report.add(name, Unit::Seconds, search::measure(indices, generator, data, options)?);
            }
            Some(Method::Scroll(scroll)) => {
                report.add(name, Unit::Seconds, each(&|index| scroll.measure(index, data, options))?);
            }
            Some(Method::Write(unit, write)) => report.add(name, unit, each(&|index| write(index, data, options))?),
            Some(Method::Busy) => {
                let all = busy::measure(indices, data, options)?;
                report.add(
                    "during ingest: searches",
                    Unit::PerSecond,
                    all.iter().map(|it| Some(it.searches_per_second)),
                );
                report.add("during ingest: 99th percentile", Unit::Seconds, all.iter().map(|it| it.percentile_99));
                report.add(
                    "during ingest: documents a second",
                    Unit::Count,
                    all.iter().map(|it| Some(it.documents_per_second)),
                );
            }
            None => {}
        }
        Ok(())
    }
}

/// Loads `data` into each engine, and measures the chosen work on it.
pub(crate) fn run(engines: &[Engine], data: &DataSet, options: &Options, report: &mut Report) -> Result<()> {
    report.section(data.title());
    let loads = engines.iter().map(|engine| bulk::measure(engine, data, options));
    let (indices, costs): (Vec<_>, Vec<_>) = loads.collect::<Result<_>>()?;
    report.add("bulk, until acknowledged", Unit::Seconds, costs.iter().map(|cost| cost.acknowledged));
    report.add("bulk, until searchable", Unit::Seconds, costs.iter().map(|cost| cost.searchable));
    report.add("bulk, CPU with merges", Unit::Seconds, costs.iter().map(|cost| cost.cpu));
    report.add("disk", Unit::Bytes, costs.iter().map(|cost| cost.disk_bytes));

    for work in Work::value_variants().iter().filter(|work| options.work.is_empty() || options.work.contains(work)) {
        work.measure(&indices, data, options, report)
            .with_context(|| format!("{} on {}", work.name(), data.title()))?;
    }
    let peaks = engines.iter().map(|engine| Some(engine.process.as_ref()?.peak_anonymous_bytes() as f64));
    report.add("peak memory (RssAnon)", Unit::Bytes, peaks);
    GROUPS.iter().for_each(|(name, group)| report.add_mean(name, &Vec::from_iter(group.iter().map(Work::name))));
    Ok(())
}

/// Each client takes the next item as soon as it is done with its last, and stops if `send` returns `None`.
fn share_out<T: Sync, R: Send>(
    engine: &Engine,
    items: &[T],
    clients: usize,
    send: impl Fn(&mut Client, &T) -> Result<Option<R>> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let client = || {
        let (mut client, mut outcomes) = (engine.client(), Vec::new());
        while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed))
            && let Some(outcome) = send(&mut client, item)?
        {
            outcomes.push(outcome);
        }
        anyhow::Ok(outcomes)
    };
    thread::scope(|scope| {
        let clients = Vec::from_iter((0..clients).map(|_| scope.spawn(client)));
        clients.into_iter().map(|client| client.join().expect("a client does not panic")).flatten_ok().collect()
    })
}

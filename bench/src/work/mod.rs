//! What is measured, and in which order.

pub(crate) mod bulk;
pub(crate) mod scroll;
mod search;

use anyhow::{Context, Result};
use clap::ValueEnum;

use self::scroll::Scroll;
use crate::data::DataSet;
use crate::engine::Engine;
use crate::options::Options;
use crate::queries;
use crate::report::{Report, Unit};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Work {
    /// Nothing but the load
    Bulk,
    /// One keyword
    Term,
    /// Any of three words, by score
    MatchOr,
    /// Both of two words, by score, within a category and a range
    Bool,
    /// Two or three words in a row
    Phrase,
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
    /// Every document in `_doc` order, 1,000 to a page
    Scroll,
    /// A fifth of the documents in sorted order, 1,000 to a page
    SortedScroll,
}

/// How a [`Work`] is carried out.
enum Method {
    Search(queries::Generator),
    Scroll(Scroll),
}

impl Work {
    /// `None` if there is nothing to do on this data.
    fn method(self, data: &DataSet) -> Option<Method> {
        Some(match self {
            Self::Bulk => return None,
            Self::SortByTime | Self::DateHistogram if !data.schema.fields.axis_is_time => return None,
            Self::Term => Method::Search(queries::term),
            Self::MatchOr => Method::Search(queries::match_or),
            Self::Bool => Method::Search(queries::bool),
            Self::Phrase => Method::Search(queries::phrase),
            Self::SortByTime => Method::Search(queries::sort_by_time),
            Self::SortByNumber => Method::Search(queries::sort_by_number),
            Self::DeepFrom => Method::Search(queries::deep_from),
            Self::SearchAfter => Method::Search(queries::search_after),
            Self::TermsAggregation => Method::Search(queries::terms_aggregation),
            Self::DateHistogram => Method::Search(queries::date_histogram),
            Self::Scroll => Method::Scroll(Scroll::Everything),
            Self::SortedScroll => Method::Scroll(Scroll::SortedFifth),
        })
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

    for work in if options.work.is_empty() { Work::value_variants() } else { &options.work } {
        let name = work.to_possible_value().expect("none is hidden").get_name().to_owned();
        let seconds = match work.method(data) {
            Some(Method::Search(generator)) => search::measure(&indices, generator, data, options),
            Some(Method::Scroll(scroll)) => indices.iter().map(|index| scroll.measure(index, data, options)).collect(),
            None => continue,
        };
        report.add(&name, Unit::Seconds, seconds.with_context(|| format!("{name} on {}", data.schema.name))?);
    }
    Ok(())
}

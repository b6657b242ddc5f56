//! The table of figures.

use std::{fmt, thread};

use crate::engine::Engine;

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Seconds,
    Bytes,
    Count,
    Ratio,
}

/// Markdown, once displayed. Each row also goes to stderr as it is added, to show progress.
pub(crate) struct Report {
    method: String,
    compares: bool,
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

impl Report {
    pub(crate) fn new(method: &str, engines: &[Engine]) -> Self {
        let names: Vec<_> = engines.iter().map(|engine| engine.description.as_str()).collect();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let method = format!("{}, on {cores} cores. {method}", names.join(" and "));
        Self { method, compares: engines.len() > 1, rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a remark below the table.
    pub(crate) fn note(&mut self, note: String) {
        eprintln!("{note}");
        self.notes.push(note);
    }

    pub(crate) fn section(&mut self, title: String) {
        self.push(vec![format!("**{title}**")]);
    }

    /// Adds a cost: Ostraca's, then OpenSearch's. `None` is one that could not be read.
    pub(crate) fn add(&mut self, name: &str, unit: Unit, figures: impl IntoIterator<Item = Option<f64>>) {
        let figures: Vec<_> = figures.into_iter().collect();
        let mut row = vec![name.to_owned()];
        row.extend(figures.iter().map(|figure| figure.map(|figure| unit.show(figure)).unwrap_or_default()));
        if let [Some(ours), Some(theirs)] = figures[..]
            && matches!(unit, Unit::Seconds | Unit::Bytes)
            && ours > 0.0
        {
            row.push(format!("{:.2}x", theirs / ours));
        }
        self.push(row);
    }

    fn push(&mut self, mut row: Vec<String>) {
        eprintln!("{}", row.join("  "));
        row.resize(self.header().len(), String::new());
        self.rows.push(row);
    }

    fn header(&self) -> &'static [&'static str] {
        if self.compares { &["", "Ostraca", "OpenSearch", "OpenSearch / Ostraca"] } else { &["", "Ostraca"] }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.method)?;
        writeln!(f, "| {} |", self.header().join(" | "))?;
        writeln!(f, "| --- |{}", " ---: |".repeat(self.header().len() - 1))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}\n"))
    }
}

impl Unit {
    pub(crate) fn show(self, figure: f64) -> String {
        let (figure, symbol) = match self {
            Self::Seconds if figure < 1.0 => (figure * 1e3, "ms"),
            Self::Seconds => (figure, "s"),
            Self::Bytes => (figure / 1e6, "MB"),
            Self::Count => return format!("{figure:.0}"),
            Self::Ratio => return format!("{figure:.2}x"),
        };
        let decimals = usize::from(figure < 100.0) + usize::from(figure < 10.0);
        format!("{figure:.decimals$} {symbol}")
    }
}

/// `None` of no figures.
pub(crate) fn median(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut figures: Vec<_> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    let last = figures.len().checked_sub(1)?;
    Some(figures[last / 2].midpoint(figures[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median([9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([9.0, 1.0, 2.0, 4.0]), Some(3.0));
        assert_eq!(median([]), None);
    }

    #[test]
    fn figures_show_three_digits() {
        assert_eq!([0.000_314, 0.0314, 314.2].map(|time| Unit::Seconds.show(time)), ["0.31 ms", "31.4 ms", "314 s"]);
    }
}

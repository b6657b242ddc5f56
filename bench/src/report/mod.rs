//! The table of figures.

mod plot;

use std::{fmt, thread};

use itertools::Itertools;

pub(crate) use self::plot::{COLOURS, FONT};
use crate::engine::Engine;

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Seconds,
    Bytes,
    PerSecond,
    Count,
    Ratio,
}

/// Markdown, once displayed. Each row also goes to stderr as it is added, to show progress.
pub(crate) struct Report {
    method: String,
    compares: bool,
    sections: Vec<Section>,
    notes: Vec<String>,
    /// Whether each section is a column. That leaves no room for OpenSearch's figures, only for ratios.
    pub side_by_side: bool,
}

struct Section {
    title: String,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    unit: Unit,
    /// Ostraca's, then OpenSearch's. `None` is one that could not be read.
    figures: Vec<Option<f64>>,
}

impl Report {
    pub(crate) fn new(method: &str, engines: &[Engine]) -> Self {
        let names = engines.iter().map(|engine| &engine.description).join(" and ");
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let method = format!("{names}, on {cores} cores. {method}");
        Self { method, compares: engines.len() > 1, sections: Vec::new(), notes: Vec::new(), side_by_side: false }
    }

    /// Adds a remark below the table.
    pub(crate) fn note(&mut self, note: String) {
        eprintln!("{note}");
        self.notes.push(note);
    }

    pub(crate) fn section(&mut self, title: String) {
        eprintln!("{title}");
        self.sections.push(Section { title, rows: Vec::new() });
    }

    /// Adds Ostraca's figure, then OpenSearch's.
    pub(crate) fn add(&mut self, name: &str, unit: Unit, figures: impl IntoIterator<Item = Option<f64>>) {
        let row = Row { name: name.to_owned(), unit, figures: figures.into_iter().collect() };
        eprintln!("{name}  {}", row.cells().join("  "));
        self.sections.last_mut().expect("a section comes first").rows.push(row);
    }

    /// Adds the geometric mean of the ratios that these rows of the last section have.
    pub(crate) fn add_mean(&mut self, name: &str, rows: &[String]) {
        let ratios = rows.iter().filter_map(|name| self.sections.last()?.row(name)?.ratio()).collect_vec();
        if ratios.len() > 1 {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            self.add(name, Unit::Ratio, [Some(mean)]);
        }
    }

    /// Those of all rows. One that the fullest section lacks follows the row that it follows elsewhere.
    fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for section in self.sections.iter().sorted_by_key(|section| std::cmp::Reverse(section.rows.len())) {
            let mut place = 0;
            for Row { name, .. } in &section.rows {
                place = 1 + names.iter().position(|known| known == name).unwrap_or_else(|| {
                    names.insert(place, name.as_str());
                    place
                });
            }
        }
        names
    }

    fn table(&self) -> Vec<Vec<String>> {
        let line = |first: &str, rest: Vec<String>| [vec![first.to_owned()], rest].concat();
        if self.side_by_side {
            let cells =
                |name| self.sections.iter().map(|it| it.row(name).map(Row::brief).unwrap_or_default()).collect();
            let header = line("", self.sections.iter().map(|section| section.title.clone()).collect());
            return [header].into_iter().chain(self.names().into_iter().map(|name| line(name, cells(name)))).collect();
        }
        let header =
            ["Ostraca", "OpenSearch", "ratio"].map(str::to_owned)[..if self.compares { 3 } else { 1 }].to_vec();
        let mut table = vec![line("", header)];
        for Section { title, rows } in &self.sections {
            table.push(vec![format!("**{title}**")]);
            table.extend(rows.iter().map(|row| line(&row.name, row.cells())));
        }
        table
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.method)?;
        let mut table = self.table();
        let width = table[0].len();
        table.insert(1, (0..width).map(|n| if n == 0 { "---" } else { "---:" }.to_owned()).collect());
        for row in table {
            writeln!(f, "| {} |", row.into_iter().pad_using(width, |_| String::new()).join(" | "))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}\n"))
    }
}

impl Section {
    fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }
}

impl Row {
    /// How many times better Ostraca is.
    fn ratio(&self) -> Option<f64> {
        match (self.unit, &self.figures[..]) {
            (Unit::Seconds | Unit::Bytes, &[Some(ours), Some(theirs)]) if ours > 0.0 => Some(theirs / ours),
            (Unit::PerSecond, &[Some(ours), Some(theirs)]) if theirs > 0.0 => Some(ours / theirs),
            _ => None,
        }
    }

    fn cells(&self) -> Vec<String> {
        let figures = self.figures.iter().map(|figure| figure.map(|figure| self.unit.show(figure)).unwrap_or_default());
        figures.chain(self.ratio().map(|ratio| Unit::Ratio.show(ratio))).collect()
    }

    fn brief(&self) -> String {
        match &self.cells()[..] {
            [ours, _, ratio] => format!("{ours}, {ratio}"),
            cells => cells.iter().filter(|cell| !cell.is_empty()).join(" / "),
        }
    }
}

impl Unit {
    pub(crate) fn show(self, figure: f64) -> String {
        let (figure, symbol) = match self {
            Self::Seconds if figure < 1.0 => (figure * 1e3, "ms"),
            Self::Seconds => (figure, "s"),
            Self::Bytes => (figure / 1e6, "MB"),
            Self::PerSecond => return format!("{figure:.0}/s"),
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
    fn sections_side_by_side_share_their_rows_and_a_higher_rate_is_better() {
        let mut report = Report { side_by_side: true, ..Report::new("", &[]) };
        report.section("small".to_owned());
        report.add("search", Unit::Seconds, [Some(1.0), Some(2.0)]);
        report.add("write", Unit::PerSecond, [Some(80.0), Some(10.0)]);
        report.add_mean("mean", &["search", "write", "absent"].map(str::to_owned));
        report.section("large".to_owned());
        report.add("search", Unit::Seconds, [Some(3.0), None]);
        report.add("scroll", Unit::Count, [Some(4.0), Some(5.0)]);
        let rows = [
            ["", "small", "large"],
            ["search", "1.00 s, 2.00x", "3.00 s"],
            ["scroll", "", "4 / 5"],
            ["write", "80/s, 8.00x", ""],
            ["mean", "4.00x", ""],
        ];
        assert_eq!(report.table(), rows);
    }

    #[test]
    fn figures_show_three_digits() {
        assert_eq!([0.000_314, 0.0314, 314.2].map(|time| Unit::Seconds.show(time)), ["0.31 ms", "31.4 ms", "314 s"]);
    }
}

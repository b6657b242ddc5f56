//! Draws each ratio of a report as a dot, in the colour of its section.

use std::path::Path;

use anyhow::{Context, Result};
use plotters::prelude::*;

use super::Report;

/// They stay apart for readers who are colour-blind.
pub(crate) const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];
pub(crate) const FONT: &str = "sans-serif";
const ROW_HEIGHT: u32 = 22;

impl Report {
    pub(crate) fn plot(&self, path: &Path) -> Result<()> {
        let ratios_of = |name| self.sections.iter().filter_map(move |section| section.row(name)?.ratio());
        let names = Vec::from_iter(self.names().into_iter().rev().filter(|name| ratios_of(name).next().is_some()));
        let all = || names.iter().flat_map(|name| ratios_of(name));
        let span =
            0.8 * all().fold(1.0, f64::min)..2.0 * all().reduce(f64::max).context("there is no ratio to plot")?;

        let sheet = SVGBackend::new(path, (900, 70 + ROW_HEIGHT * names.len() as u32)).into_drawing_area();
        sheet.fill(&WHITE)?;
        let ticks = Vec::from_iter(
            [0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0].into_iter().filter(|it| span.contains(it)),
        );
        let mut chart = ChartBuilder::on(&sheet)
            .margin(10)
            .x_label_area_size(45)
            .y_label_area_size(270)
            .build_cartesian_2d(span.log_scale().with_key_points(ticks), -1..names.len() as i32)?;
        let name = |row: &i32| usize::try_from(*row).ok().and_then(|row| names.get(row)).map(|name| name.to_string());
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style((FONT, 16))
            .y_labels(names.len() + 2)
            .y_label_formatter(&|row| name(row).unwrap_or_default())
            .x_label_formatter(&|ratio| format!("{ratio}x"))
            .x_desc("how many times better than OpenSearch")
            .draw()?;
        for (section, colour) in self.sections.iter().zip(COLOURS.into_iter().cycle()) {
            let dots = (0..).zip(&names).filter_map(|(row, name)| Some((section.row(name)?.ratio()?, row)));
            let series = chart.draw_series(dots.map(|dot| Circle::new(dot, 4, colour.filled())))?;
            series.label(&section.title).legend(move |(x, y)| Circle::new((x + 10, y), 4, colour.filled()));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperRight).background_style(WHITE).label_font((FONT, 15)).draw()?;
        sheet.present().with_context(|| format!("cannot write {}", path.display()))
    }
}

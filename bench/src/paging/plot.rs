//! Draws the cost of a page against its depth: a panel for each engine, on the same logarithmic axes.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use plotters::prelude::*;

use crate::report::{COLOURS, FONT};

const PANEL: (u32, u32) = (440, 380);

pub(super) struct Curve {
    pub name: &'static str,
    /// For each engine: hits before the page, and seconds.
    pub points: Vec<Vec<(f64, f64)>>,
}

pub(super) fn write(path: &Path, engines: &[String], curves: &[Curve], page_size: usize) -> Result<()> {
    let all = || curves.iter().flat_map(|curve| curve.points.iter().flatten());
    let depths = decades(all().map(|point| point.0)).context("there is only one page, and so nothing to plot")?;
    let costs = decades(all().map(|point| point.1 * 1e3)).expect("each depth has a cost");

    let sheet = SVGBackend::new(path, (PANEL.0 * engines.len() as u32, PANEL.1)).into_drawing_area();
    sheet.fill(&WHITE)?;
    for (n, (panel, engine)) in sheet.split_evenly((1, engines.len())).iter().zip(engines).enumerate() {
        let mut chart = ChartBuilder::on(panel)
            .caption(engine, (FONT, 20))
            .margin(10)
            .margin_right(30)
            .x_label_area_size(40)
            .y_label_area_size(55)
            .build_cartesian_2d(depths.clone().log_scale(), costs.clone().log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style((FONT, 15))
            .x_label_formatter(&f64::to_string)
            .y_label_formatter(&f64::to_string)
            .x_desc("hits before the page")
            .y_desc(format!("milliseconds for a page of {page_size}"))
            .draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS) {
            let points = curve.points[n].iter().map(|&(depth, seconds)| (depth, seconds * 1e3));
            let sample = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2));
            chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?.label(curve.name).legend(sample);
        }
        if n == 0 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperLeft).background_style(WHITE).label_font((FONT, 15)).draw()?;
        }
    }
    sheet.present().with_context(|| format!("cannot write {}", path.display()))
}

/// The powers of ten around some values.
fn decades(values: impl Iterator<Item = f64> + Clone) -> Option<Range<f64>> {
    let (low, high) = (values.clone().reduce(f64::min)?.log10().floor(), values.reduce(f64::max)?.log10().ceil());
    // A little wider, so that rounding drops the label of neither end.
    Some(0.999 * 10f64.powf(low)..1.001 * 10f64.powf(high.max(low + 1.0)))
}

//! Progress bars on standard error. They show only if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// For a file of this length, or else for a stream.
pub(crate) fn of_bytes(length: Option<u64>) -> ProgressBar {
    match length {
        Some(length) => bar(length, "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left"),
        None => bar(0, "{spinner} {bytes}, {bytes_per_sec}"),
    }
}

pub(crate) fn of_documents(index: &str, count: u64) -> ProgressBar {
    bar(count, "{prefix} {wide_bar} {human_pos}/{human_len} documents, {eta} left").with_prefix(index.to_owned())
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

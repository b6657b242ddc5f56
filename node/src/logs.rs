//! The node's log: one line for each event, whatever is in it, and nothing of a document even in a panic.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::{self, Write};
use std::io::IsTerminal;
use std::panic::PanicHookInfo;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::format::{Writer, debug_fn};

pub(crate) fn start() {
    let levels = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    let field = |out: &mut Writer<'_>, field: &tracing::field::Field, value: &dyn fmt::Debug| match field.name() {
        "message" => write!(OneLine(out), "{value:?}"),
        name => write!(OneLine(out), "{name}={value:?}"),
    };
    let logs = tracing_subscriber::fmt().with_ansi(std::io::stderr().is_terminal()).with_writer(std::io::stderr);
    logs.fmt_fields(debug_fn(field).delimited(" ")).with_env_filter(levels).init();
    std::panic::set_hook(Box::new(report));
}

/// A message that was put together may quote a text, as that of slicing one does. Its place says as much.
fn report(panic: &PanicHookInfo) {
    let why = panic.payload().downcast_ref::<&'static str>().copied();
    let place = panic.location().map(ToString::to_string).unwrap_or_default();
    tracing::error!(thread = std::thread::current().name(), why, "panicked at {place}");
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
}

/// Escapes whatever could start a line or command a terminal.
struct OneLine<W>(W);

impl<W: Write> Write for OneLine<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| match c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') {
            true => write!(self.0, "{}", c.escape_default()),
            false => self.0.write_char(c),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_breaks_its_line() {
        let mut line = OneLine(String::new());
        line.write_str("töpfe\r\nERROR \u{1b}[2J\u{85}\u{2028}").unwrap();
        assert_eq!(line.0, r"töpfe\r\nERROR \u{1b}[2J\u{85}\u{2028}");
    }
}

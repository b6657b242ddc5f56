//! Follows files that change while the node runs.
//!
//! They are polled. A mounted Secret changes by the swap of a link above its files, which a watch on those would miss.

use std::io;
use std::thread::{self, sleep};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);
/// New contents count once they have stayed the same for so long, so that none are taken half written.
const SETTLING: Duration = Duration::from_millis(100);

/// From now on, calls `apply` whenever `read` gives something new. While `read` fails, what was applied last stays.
pub(crate) fn follow<T: PartialEq + Send + 'static>(
    applied: T,
    read: impl Fn() -> io::Result<T> + Send + 'static,
    apply: impl Fn(&T) + Send + 'static,
) -> io::Result<()> {
    let (mut last, read) = (Ok(applied), move || read().map_err(|error| error.to_string()));
    let poll = move || {
        loop {
            sleep(INTERVAL);
            let seen = read();
            if seen == last {
                continue;
            }
            sleep(SETTLING);
            if seen == read() {
                match &seen {
                    Ok(contents) => apply(contents),
                    Err(error) => tracing::error!(?error, "cannot reload, so nothing changes"),
                }
                last = seen;
            }
        }
    };
    thread::Builder::new().name("reload".into()).spawn(poll).map(drop)
}

/// Says which file an error is about.
pub(crate) fn about(path: &std::path::Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}

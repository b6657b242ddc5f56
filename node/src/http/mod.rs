//! What every endpoint shares: routing, reading requests, and writing replies and errors.

mod body;
mod budget;
mod connections;
mod envelope;
mod exchange;
mod filter_path;
mod lenient;
mod linger;
mod params;
mod pretty;
mod reply;
mod route;
mod server;
mod tokens;

pub(crate) use self::body::{Body, Parsed, Payload, max_bytes as max_body_bytes, parse_object};
pub(crate) use self::budget::{Budgets, Usage};
pub(crate) use self::connections::Connections;
pub(crate) use self::exchange::sign_in;
pub(crate) use self::params::{Indices, Params, Path, Time};
pub(crate) use self::reply::{Cause, Error, Json, JsonBytes, JsonWriter, stream_json};
pub(crate) use self::route::{Route, no_such_path, router};
pub(crate) use self::server::serve;

/// Work on fewer bytes than this takes a few milliseconds, and may hold up an async thread.
const SMALL_WORK: usize = 2 << 20;

/// Runs work that goes through about `bytes` bytes, without keeping other tasks from their thread for long.
pub(crate) fn compute<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes < SMALL_WORK { work() } else { tokio::task::block_in_place(work) }
}

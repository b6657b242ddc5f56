//! The differences in which OpenSearch 3.5 is plainly wrong. Each is counted and printed, and the docs list it.

use crate::compare::Difference;
use crate::generate::Request;
use crate::world::World;

struct Exception {
    reason: &'static str,
    /// What the request's body must hold, all of it.
    request: &'static [&'static str],
    /// What the description of the difference must hold, all of it.
    difference: &'static [&'static str],
    world: fn(&World) -> bool,
}

const EXCEPTIONS: &[Exception] = &[];

pub(crate) fn excuse(world: &World, request: &Request, difference: &Difference) -> Option<&'static str> {
    let body = request.body.to_string();
    let holds = |text: &str, parts: &[&str]| parts.iter().all(|part| text.contains(part));
    let fits =
        |it: &&Exception| holds(&body, it.request) && holds(&difference.detail, it.difference) && (it.world)(world);
    EXCEPTIONS.iter().find(fits).map(|exception| exception.reason)
}

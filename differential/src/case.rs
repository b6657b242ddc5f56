//! Writes a disagreement as a conformance case, whose replies are yet to be recorded.

use crate::pair::{Call, Server};
use crate::shrink::Found;

pub(crate) fn write(family: &str, Found { world, request, difference }: &Found) -> String {
    let world = world.named("case".into());
    let step =
        |Call { method, path, body }: &Call| format!("{method} {path}\n{}\n", body.trim_end()).replace("\n\n", "\n");
    let setup: String = world.loading(Server::Ostraca).iter().map(|call| step(call) + "@status-only\n").collect();
    let scores = if difference.kind.ends_with("score") { "@scores\n" } else { "" };
    format!("# {difference}\n\n### setup\n{setup}\n### {family}\n{}{scores}", step(&request.call(&world)))
}

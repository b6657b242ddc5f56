//! `_search/scroll`: continuing and clearing scrolls. An id may be in the body, a parameter or the path, and the first
//! of these counts.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use coordinator::ScrollId;
use model::{Failure, Kind};
use serde::{Deserialize, Serialize};

use super::List;
use super::tasks::Sender;
use crate::Node;
use crate::http::{Body, Error, Json, Params, Path, Time};

const ACTION: &str = "indices:data/read/scroll";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScrollRequest {
    scroll_id: Option<String>,
    scroll: Option<Time>,
}

#[derive(Deserialize)]
pub(super) struct ScrollParams {
    #[serde(default)]
    rest_total_hits_as_int: bool,
}

pub(super) async fn next(
    State(node): State<Arc<Node>>,
    Sender(origin): Sender,
    Path(mut path): Path<HashMap<String, String>>,
    Params((url, params)): Params<(ScrollRequest, ScrollParams)>,
    Body(body): Body<ScrollRequest>,
) -> Result<Response, Error> {
    let started = Instant::now();
    let id = body.scroll_id.or(url.scroll_id).or(path.remove("scroll_id")).ok_or_else(no_id)?;
    let keep_alive = body.scroll.or(url.scroll).map(|Time(keep_alive)| keep_alive);
    let page = pin!(node.coordinator.stream_scroll(id.parse()?, keep_alive));
    let reply = node.metrics.search("scroll", node.coordinator.watch(ACTION, &origin, page)).await?;
    super::search_reply::respond(reply, started, params.rest_total_hits_as_int).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ClearRequest {
    scroll_id: Option<List>,
}

#[derive(Deserialize)]
pub(super) struct ClearParams {
    scroll_id: Option<String>,
}

#[derive(Serialize)]
pub(super) struct ClearReply {
    succeeded: bool,
    num_freed: usize,
}

pub(super) async fn clear(
    State(node): State<Arc<Node>>,
    Path(mut path): Path<HashMap<String, String>>,
    Params(url): Params<ClearParams>,
    Body(body): Body<ClearRequest>,
) -> Result<(StatusCode, Json<ClearReply>), Error> {
    let ids = body.scroll_id.or(url.scroll_id.or(path.remove("scroll_id")).map(List::Joined)).ok_or_else(no_id)?;
    let ids = ids.items();
    let (status, num_freed) = match &ids[..] {
        [] => return Err(no_id().into()),
        [only] if only == "_all" => (StatusCode::OK, node.coordinator.clear_all_scrolls().await),
        _ => {
            let ids: Vec<ScrollId> = ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?;
            let freed = node.coordinator.clear_scrolls(&ids).await;
            (if freed == 0 { StatusCode::NOT_FOUND } else { StatusCode::OK }, freed)
        }
    };
    Ok((status, Json(ClearReply { succeeded: true, num_freed })))
}

fn no_id() -> Failure {
    Kind::Validation.because("Validation Failed: 1: [scroll_id] is missing;")
}

//! A row of the route table, and the router that the table becomes.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::{Method, Uri};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use model::Kind;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;

use super::{Error, body, envelope, exchange};
use crate::Node;
use crate::access::{self, Need};

/// A shorter reply is not worth compressing.
const GZIP_BYTES: u64 = 256;

type Handlers = MethodRouter<Arc<Node>>;

/// One endpoint, with what holds for it whatever its handler does.
pub(crate) struct Route {
    #[cfg(test)]
    pub(crate) methods: &'static str,
    paths: &'static [&'static str],
    handlers: Handlers,
    takes_body: bool,
    cancellable: bool,
}

impl Route {
    /// `methods` are separated by spaces. GET includes HEAD.
    ///
    /// The handler runs only for a caller who has what it needs, and its state is a node that acts for that caller.
    pub(crate) fn new<T: 'static>(
        methods: &'static str,
        paths: &'static [&'static str],
        need: Need,
        handler: impl Handler<T, Arc<Node>>,
    ) -> Self {
        let filter = |name: &str| MethodFilter::try_from(name.parse::<Method>().ok()?).ok();
        let filters = methods.split(' ').map(|name| filter(name).expect("the table names real methods"));
        let filter = filters.reduce(MethodFilter::or).expect("a split has at least one part");
        let admit = move |State(node): State<Arc<Node>>, mut request: Request| async move {
            let node = access::admit(node, need, &mut request)?;
            Ok::<_, Error>(handler.call(request, node).await)
        };
        Self {
            #[cfg(test)]
            methods,
            paths,
            handlers: on(filter, admit),
            takes_body: false,
            cancellable: true,
        }
    }

    /// Without this, a request that has a body is refused: its sender expects the body to have an effect.
    pub(crate) fn with_body(self) -> Self {
        Self { takes_body: true, ..self }
    }

    /// The handler runs to its end even if the client leaves, so that no change is left half made.
    pub(crate) fn uncancellable(self) -> Self {
        Self { cancellable: false, ..self }
    }

    pub(crate) fn paths(&self) -> &'static [&'static str] {
        self.paths
    }

    fn into_handlers(self) -> Handlers {
        let mut handlers = self.handlers;
        if !self.takes_body {
            handlers = handlers.route_layer(from_fn(body::refuse));
        }
        if !self.cancellable {
            handlers = handlers.route_layer(from_fn(run_to_the_end));
        }
        handlers
    }
}

pub(crate) fn router(routes: impl IntoIterator<Item = Route>, node: Arc<Node>) -> Router {
    let mut by_path = BTreeMap::<_, Handlers>::new();
    for route in routes {
        let (paths, handlers) = (route.paths, route.into_handlers());
        for path in paths {
            let merged = by_path.entry(*path).or_default();
            *merged = std::mem::take(merged).merge(handlers.clone());
        }
    }
    let mut router = Router::new();
    for (path, handlers) in by_path {
        if !path.ends_with('/') {
            router = router.route(&format!("{path}/"), handlers.clone());
        }
        router = router.route(path, handlers);
    }
    router = router.fallback(no_such_path).method_not_allowed_fallback(no_such_method);
    if node.gate.has_users() {
        router = router.layer(from_fn_with_state(node.clone(), access::authenticate));
    }
    router
        .layer(from_fn(envelope::wrap))
        .layer(from_fn(exchange::attend))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(SizeAbove::new(GZIP_BYTES)))
        .with_state(node)
}

async fn run_to_the_end(request: Request, next: Next) -> Response {
    tokio::spawn(next.run(request)).await.unwrap_or_else(|_| envelope::panicked().into_response())
}

pub(crate) async fn no_such_path(method: Method, uri: Uri) -> Error {
    let path = uri.path();
    Error(Kind::IllegalArgument.because(format_args!(
        "no handler found for uri [{path}] and method [{method}]: Ostraca does not implement it"
    )))
}

async fn no_such_method(method: Method, uri: Uri) -> Error {
    let path = uri.path();
    Error(Kind::MethodNotAllowed.because(format_args!(
        "Ostraca does not implement the method [{method}] for uri [{path}]; the Allow header lists those that it does"
    )))
}

//! Who gets in, and to which routes. Which indices they then reach is for the coordinator's [`Permit`] to say.

mod browser;
mod credentials;
mod files;
pub(crate) mod keys;
mod users;

use std::sync::Arc;

use anyhow::{Context, bail};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use coordinator::Permit;
use model::{Caller, ClusterPrivilege, Failure, IndexPrivilege, Kind};
use parking_lot::RwLock;

use self::credentials::Credentials;
use self::users::Users;
use crate::http::{self, Error};
use crate::{Flags, Node, reload};

/// What a route needs of its caller.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    /// Any user will do.
    User,
    Cluster(ClusterPrivilege),
    /// All of these, on each index that the request names.
    Index(&'static [IndexPrivilege]),
}

#[derive(Clone)]
pub(crate) enum Gate {
    /// A node without users, and so on loopback. Any program may do anything, but no web page.
    Local {
        published: Option<Arc<str>>,
    },
    Users(Arc<RwLock<Arc<Users>>>),
}

impl Gate {
    /// Reads the users, if the flags name any, and follows their files from now on.
    pub(crate) fn new(flags: &Flags) -> anyhow::Result<Self> {
        let Some(directory) = flags.users_dir.clone() else {
            if !flags.listen.ip().to_canonical().is_loopback() {
                bail!("a node without users listens only on loopback, not on {}: give it --users-dir", flags.listen);
            }
            return Ok(Self::Local { published: flags.publish_address.as_deref().map(Arc::from) });
        };
        let files = files::read(&directory).context("--users-dir")?;
        let (users, faults) = Users::parse(&files);
        if users.count() == 0 {
            let why = faults.first().map_or("each needs a directory with a file named password", String::as_str);
            bail!("there is no user in {} (--users-dir): {why}", directory.display());
        }
        report(&users, &faults);
        let current = Arc::new(RwLock::new(Arc::new(users)));
        let gate = Self::Users(current.clone());
        let apply = move |files: &_| {
            let (users, faults) = Users::parse(files);
            let users = Arc::new(users);
            *current.write() = users.clone();
            report(&users, &faults);
        };
        reload::follow(files, move || files::read(&directory), apply)?;
        Ok(gate)
    }

    pub(crate) fn has_users(&self) -> bool {
        matches!(self, Self::Users(_))
    }
}

fn report(users: &Users, faults: &[String]) {
    faults.iter().for_each(|fault| tracing::error!(?fault, "passing over a part of --users-dir"));
    tracing::info!(users = users.count(), "the users are loaded");
}

/// Middleware that refuses a request without good credentials before anything reads its body.
pub(crate) async fn authenticate(
    State(node): State<Arc<Node>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    if let Gate::Users(users) = &node.gate {
        // A browser adds the password that it remembers to whatever a page has it send.
        browser::check_origin(&request)?;
        let users = users.read().clone();
        let caller = identify(&node, &users, &request)?;
        http::sign_in(&request);
        request.extensions_mut().insert(caller);
    }
    Ok(next.run(request).await)
}

fn identify(node: &Node, users: &Users, request: &Request) -> Result<Arc<Caller>, Failure> {
    let refusal = |why: std::fmt::Arguments| {
        Kind::Unauthenticated.because(format_args!("{why} for REST request [{:.255}]", request.uri().path()))
    };
    match Credentials::of(request.headers()) {
        Ok(Credentials::Basic { user, password }) => users
            .authenticate(&user, &password)
            .ok_or_else(|| refusal(format_args!("unable to authenticate user [{user:.255}]"))),
        Ok(Credentials::ApiKey { id, secret }) => {
            keys::authenticate(&node.coordinator.cluster().state(), users, &id, &secret)
                .ok_or_else(|| refusal(format_args!("unable to authenticate with provided credentials")))
        }
        Err(why) => Err(refusal(format_args!("{why}"))),
    }
}

/// The node as a route's handler gets it: one that does only what the request's caller may.
pub(crate) fn admit(node: Arc<Node>, need: Need, request: &mut Request) -> Result<Arc<Node>, Failure> {
    match &node.gate {
        Gate::Local { published } => {
            browser::check_origin(request)?;
            browser::check_host(request, published.as_deref())?;
            Ok(node)
        }
        Gate::Users(_) => {
            let caller = request.extensions_mut().remove().expect("the router authenticates every request");
            let coordinator = node.coordinator.within(need.permit(caller)?);
            Ok(Arc::new(Node { coordinator, ..Node::clone(&node) }))
        }
    }
}

impl Need {
    /// A route that is about no index shows only those that its caller may see.
    fn permit(self, caller: Arc<Caller>) -> Result<Permit, Failure> {
        const VIEW: &[IndexPrivilege] = &[IndexPrivilege::ViewIndexMetadata];
        let needs = match self {
            Self::User => VIEW,
            Self::Cluster(privilege) => caller.check(privilege).map(|()| VIEW)?,
            Self::Index(needs) => needs.iter().try_for_each(|&need| caller.check_anywhere(need)).map(|()| needs)?,
        };
        Ok(Permit::new(caller, needs))
    }
}

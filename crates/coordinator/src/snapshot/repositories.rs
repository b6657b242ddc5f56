//! Registers, verifies and forgets repositories.

use std::sync::Arc;
use std::time::Duration;

use backup::{Repository, Settings, Swept};
use cluster::Call;
use model::settings::Values;
use model::{Failure, Kind, NodeId, Section, State, wildcard};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Snapshots;
use crate::{Coordinator, Result, name};

const VERIFY_TIMEOUT: Duration = Duration::from_secs(30);

/// The definition of a repository, as the API shows it.
#[derive(Deserialize)]
struct Registration {
    #[serde(rename = "type")]
    kind: String,
    settings: Values,
}

/// Asks a node to read the ledger, and to find the probe if there is one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Verify(Settings, Option<u128>);

impl Call for Verify {
    const NAME: &'static str = "snapshot/Verify";
    type Reply = ();
}

pub(super) async fn serve(snapshots: Arc<Snapshots>, Verify(settings, probe): Verify) -> Result<()> {
    let repository = snapshots.stores.open(&settings).await?;
    repository.ledger().await?;
    match probe {
        Some(probe) if !repository.has_probe(probe).await? => Err(unshared(&settings.name)),
        _ => Ok(()),
    }
}

pub(super) fn unshared(name: &str) -> Failure {
    Kind::Repository
        .because(format_args!("[{name}] is not the same on every node: one does not see what another wrote"))
}

fn missing(name: &str) -> Failure {
    Kind::RepositoryMissing.because(format_args!("[{name}] missing"))
}

impl Coordinator {
    /// If it is to be verified and fails that, it is not registered.
    pub async fn put_repository(&self, name: &str, kind: &str, values: &Values, verify: bool) -> Result<bool> {
        name::check_definition("repository", name)?;
        let repository = self.snapshots.stores.establish(&Settings::parse(name, kind, values)?).await?;
        if verify {
            self.verify(&repository).await?;
        }
        self.cluster.define(Section::Repository, name, &json!({"type": kind, "settings": values}), |_| Ok(())).await
    }

    /// The repositories with these names or patterns, and a state that has them. A name must exist.
    pub async fn find_repositories(&self, patterns: &str) -> Result<(Arc<State>, Vec<String>)> {
        let find = |state: Arc<State>| {
            let is_pattern = |pattern: &str| pattern == "_all" || pattern.contains('*');
            let mut names = patterns.split(',').filter(|pattern| !is_pattern(pattern));
            if let Some(name) = names.find(|name| state.definition(Section::Repository, name).is_none()) {
                return Err(missing(name));
            }
            let is_named = |name: &&str| patterns.split(',').any(|it| it == "_all" || wildcard::matches(it, name));
            let found =
                state.definitions(Section::Repository).map(|it| it.name).filter(is_named).map(String::from).collect();
            Ok((state, found))
        };
        match find(self.cluster.state()) {
            Err(_) => find(self.cluster.fresh_state().await?),
            found => found,
        }
    }

    /// Their snapshots stay where they are.
    pub async fn delete_repositories(&self, patterns: &str) -> Result<bool> {
        let (_, names) = self.find_repositories(patterns).await?;
        self.cluster.undefine(Section::Repository, &names, |_| Ok(())).await
    }

    /// Returns the nodes that can use it, which are all that are up.
    pub async fn verify_repository(&self, name: &str) -> Result<Vec<NodeId>> {
        self.verify(&self.repository(name).await?).await
    }

    /// Deletes what interrupted snapshots and deletions have left.
    pub async fn clean_repository(&self, name: &str) -> Result<Swept> {
        let repository = self.repository(name).await?;
        self.settled_ledger(&repository).await?;
        repository.sweep().await
    }

    pub(super) async fn repository(&self, name: &str) -> Result<Repository> {
        let (state, _) = self.find_repositories(name).await?;
        let definition = state.definition(Section::Repository, name).ok_or_else(|| missing(name))?;
        let Registration { kind, settings } =
            serde_json::from_str(definition.json).map_err(|error| Kind::Internal.because(error))?;
        self.snapshots.stores.open(&Settings::parse(name, &kind, &settings)?).await
    }

    async fn verify(&self, repository: &Repository) -> Result<Vec<NodeId>> {
        let nodes = match repository.settings.readonly {
            true => self.verify_on_each_node(repository, None).await,
            false => self.verify_with_probe(repository).await,
        };
        nodes.map_err(|failure| Kind::RepositoryVerification.because(failure))
    }

    async fn verify_with_probe(&self, repository: &Repository) -> Result<Vec<NodeId>> {
        let probe = model::random::next();
        repository.put_probe(probe).await?;
        let nodes = self.verify_on_each_node(repository, Some(probe)).await;
        repository.delete_probe(probe).await?;
        nodes
    }

    async fn verify_on_each_node(&self, repository: &Repository, probe: Option<u128>) -> Result<Vec<NodeId>> {
        let verify = Verify(repository.settings.clone(), probe);
        let replies = self.cluster.transport().broadcast(verify, VERIFY_TIMEOUT).await;
        let state = self.cluster.state();
        let blame = |node, why: Failure| {
            let name = state.cluster.members.get(&node).map_or("", |member| &member.profile.name);
            why.kind.because(format_args!("on node [{name}]: {why}"))
        };
        replies.into_iter().map(|(node, reply)| reply.map(|()| node).map_err(|why| blame(node, why))).collect()
    }
}

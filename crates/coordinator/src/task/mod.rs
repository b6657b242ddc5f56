//! Work that can be watched and cancelled from any node.
//!
//! A task lives in the [`Registry`] of the node that runs it, and its id names that node. No other node keeps
//! anything, so a task and its result end with their node.

mod registry;

use std::fmt;
use std::time::Duration;

use cluster::Call;
use futures::future::join_all;
use model::{Failure, Kind, NodeId};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

pub(crate) use self::registry::{Registry, Running, Work};
use crate::job::Rate;
use crate::{Coordinator, Result};

/// How long a node has to answer, beyond any wait that was asked of it.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TaskId {
    pub node: NodeId,
    pub number: u64,
}

impl TaskId {
    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.split_once(':').and_then(|(node, number)| Some((node, number.parse().ok()?)));
        let (node, number) =
            parts.ok_or_else(|| Kind::IllegalArgument.because(format_args!("malformed task id [{text}]")))?;
        Ok(Self { node: node.parse().map_err(|_| unknown(text))?, number })
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.node, self.number)
    }
}

/// Who asked for a task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// `None` on a node without users.
    pub user: Option<String>,
    /// What the client called its request.
    pub opaque_id: Option<String>,
}

/// A task at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub action: String,
    pub origin: Origin,
    pub description: String,
    pub started_ms: u64,
    pub running: Duration,
    pub is_cancelled: bool,
    /// Its progress, as JSON.
    pub status: Option<String>,
    pub has_ended: bool,
    /// Its reply as JSON, if it has ended and no request was waiting for that.
    pub result: Option<Result<String>>,
}

/// What to do with some tasks, before they are described.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inquiry {
    /// Patterns, of which a task's action must match one if there are any.
    pub actions: Vec<String>,
    pub order: Option<Order>,
    /// How long to wait for them to end.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Order {
    Cancel,
    Rethrottle(Rate),
}

#[derive(Serialize, Deserialize)]
struct Inquire {
    /// `None` for all that are running.
    number: Option<u64>,
    inquiry: Inquiry,
}

impl Call for Inquire {
    const NAME: &'static str = "task/Inquire";
    type Reply = Vec<Task>;
}

impl Coordinator {
    /// One task, which may have ended.
    pub async fn task(&self, id: TaskId, inquiry: Inquiry) -> Result<Task> {
        if !self.cluster.state().cluster.members.contains_key(&id.node) {
            return Err(unknown(id));
        }
        self.inquire(id.node, Some(id.number), inquiry).await?.pop().ok_or_else(|| unknown(id))
    }

    /// The tasks that are running on each of the nodes.
    pub async fn tasks(&self, nodes: &[NodeId], inquiry: &Inquiry) -> Vec<(NodeId, Result<Vec<Task>>)> {
        join_all(nodes.iter().map(|&node| async move { (node, self.inquire(node, None, inquiry.clone()).await) })).await
    }

    async fn inquire(&self, node: NodeId, number: Option<u64>, inquiry: Inquiry) -> Result<Vec<Task>> {
        let patience = PATIENCE.saturating_add(inquiry.wait.unwrap_or_default());
        let reply = timeout(patience, self.cluster.transport().call(node, Inquire { number, inquiry })).await;
        reply.map_err(|_| Kind::Unavailable.because(format_args!("node [{node}] does not answer")))?
    }
}

fn unknown(id: impl fmt::Display) -> Failure {
    Kind::NotFound.because(format_args!("task [{id}] isn't running, and its node holds no result of it"))
}

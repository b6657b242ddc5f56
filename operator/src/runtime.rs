//! What the controllers share: the objects that they watch, and how their passes are run.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::utils::Backoff;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::monitor::Monitor;

pub(crate) const RETRY: Duration = Duration::from_secs(5);

/// Lets the changes of many shards, which come in bursts, share one pass.
const DEBOUNCE: Duration = Duration::from_millis(100);
const CONCURRENT_PASSES: u16 = 8;

#[derive(Clone)]
pub(crate) struct Runtime {
    pub(crate) client: Client,
    /// `None` for every namespace.
    pub(crate) namespace: Option<String>,
    pub(crate) monitor: Arc<Monitor>,
}

impl Runtime {
    /// One for each of these namespaces, since a watch covers one or all. Without any, one for all.
    pub(crate) fn confined_to(&self, namespaces: &[String]) -> Vec<Self> {
        let distinct = BTreeSet::from_iter(namespaces).into_iter();
        let each = distinct.map(|namespace| Self { namespace: Some(namespace.clone()), ..self.clone() });
        if namespaces.is_empty() { vec![self.clone()] } else { each.collect() }
    }

    /// The objects of a kind that this operator answers for.
    pub(crate) fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        match &self.namespace {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        }
    }

    /// Runs a controller's passes without end. `name` labels their metrics.
    pub(crate) async fn run<K, C, F>(
        &self,
        name: &'static str,
        controller: Controller<K>,
        reconcile: fn(Arc<K>, Arc<C>) -> F,
        context: C,
    ) where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
        F: Future<Output = Result<Action, Error>> + Send + 'static,
    {
        let measured = |object, context| {
            let (monitor, pass) = (Arc::clone(&self.monitor), reconcile(object, context));
            async move { monitor.pass(name, pass).await }
        };
        let config = controller::Config::default().debounce(DEBOUNCE).concurrency(CONCURRENT_PASSES);
        let controller = controller.with_config(config).trigger_backoff(ShortPause);
        let passes = controller.run(measured, |_, _, _| Action::requeue(RETRY), Arc::new(context));
        let mut passes = std::pin::pin!(passes);
        while let Some(outcome) = passes.next().await {
            match outcome {
                // Records, claims and indices outlive their cluster.
                Ok(_) | Err(controller::Error::ObjectNotFound(_)) => {}
                Err(controller::Error::ReconcilerFailed(error, of)) => tracing::warn!(name, %of, %error, "pass failed"),
                Err(controller::Error::QueueError(error)) => tracing::warn!(name, %error, "cannot watch"),
                Err(error) => tracing::warn!(name, %error),
            }
        }
    }
}

/// The pause after a watch fails. It holds up every watch, and all fail together when the API server is away, so
/// pauses that grew would add up to minutes.
struct ShortPause;

impl Iterator for ShortPause {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        Some(Duration::from_millis(250))
    }
}

impl Backoff for ShortPause {
    fn reset(&mut self) {}
}

//! [`Store`] on the API server.
//!
//! A swap is one `create` or `replace`, and is never retried: a second try would find the first one's value, and
//! report as lost a swap that landed. Every request ends within [`REQUEST_TIMEOUT`].

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use kube::api::{DeleteParams, ListParams, PostParams};
use kube::core::DeserializeGuard;
use kube::runtime::watcher;
use kube::{Api, Client, Resource};
use model::{Event, Failure, Key, Record, Store, Stored, Version};

use crate::client::{REQUEST_TIMEOUT, client, watch_config};
use crate::record::{key_of, object_name};
use crate::{Error, StateRecord, selector};

/// Short and fixed, since a failover waits for the watch to come back.
const WATCH_RETRY: Duration = Duration::from_secs(1);

type Guarded = DeserializeGuard<StateRecord>;

/// The records of the cluster `name`, by default in the namespace of the kubeconfig or the pod.
///
/// It sends no request, so it succeeds while the API server is away.
pub async fn connect(name: &str, namespace: Option<&str>) -> Result<Arc<dyn Store>, Failure> {
    if !(1..=52).contains(&name.len()) || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Err(Error::ClusterName(name.to_owned()).into());
    }
    let client = client().await?;
    Ok(Arc::new(ApiStore::new(&client, namespace.unwrap_or(client.default_namespace()), name)))
}

/// The records of one cluster.
pub struct ApiStore {
    cluster: String,
    writer: Api<StateRecord>,
    reader: Api<Guarded>,
}

impl ApiStore {
    /// `client` must come from [`client()`].
    pub fn new(client: &Client, namespace: &str, cluster: &str) -> Self {
        Self {
            cluster: cluster.to_owned(),
            writer: Api::namespaced(client.clone(), namespace),
            reader: Api::namespaced(client.clone(), namespace),
        }
    }
}

#[async_trait]
impl Store for ApiStore {
    async fn read(&self, key: Key) -> Result<Option<Stored>, Failure> {
        let Some(object) = bounded(self.reader.get_opt(&object_name(&self.cluster, key))).await? else {
            return Ok(None);
        };
        // The UID tells a record from an earlier one of its name, whose versions a restore may bring back.
        let [uid, version] =
            [&object.meta().uid, &object.meta().resource_version].map(|part| part.as_deref().unwrap_or(""));
        Ok(Some(Stored { version: Version(format!("{uid}/{version}")), record: decode(&self.cluster, object)? }))
    }

    async fn list(&self) -> Result<Vec<Record>, Failure> {
        let objects = bounded(self.reader.list(&ListParams::default().labels(&selector(&self.cluster)))).await?;
        Ok(objects.into_iter().filter_map(|object| decode_or_skip(&self.cluster, object)).collect())
    }

    async fn swap(&self, expected: Option<&Version>, record: &Record) -> Result<bool, Failure> {
        let mut object = StateRecord::encode(&self.cluster, record);
        let params = PostParams::default();
        let outcome = match expected {
            None => bounded(self.writer.create(&params, &object)).await,
            Some(Version(version)) => {
                let Some((uid, version)) = version.split_once('/') else { return Ok(false) };
                object.metadata.uid = Some(uid.to_owned());
                object.metadata.resource_version = Some(version.to_owned());
                bounded(self.writer.replace(&object_name(&self.cluster, record.key), &params, &object)).await
            }
        };
        match outcome {
            Ok(_) => Ok(true),
            Err(Error::Refused(status)) if status.code == 409 || (status.code == 404 && expected.is_some()) => {
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn delete(&self, key: Key) -> Result<(), Failure> {
        match bounded(self.reader.delete(&object_name(&self.cluster, key), &DeleteParams::default())).await {
            Err(Error::Refused(status)) if status.code == 404 => Ok(()),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    fn watch(&self) -> BoxStream<'static, Event> {
        let events = watcher(self.reader.clone(), watch_config().labels(&selector(&self.cluster))).boxed();
        stream::unfold((self.cluster.clone(), events), async |(cluster, mut events)| {
            Some((next_event(&cluster, &mut events).await?, (cluster, events)))
        })
        .boxed()
    }
}

async fn next_event(
    cluster: &str,
    events: &mut BoxStream<'static, watcher::Result<watcher::Event<Guarded>>>,
) -> Option<Event> {
    let mut listed = Vec::new();
    loop {
        let event = match events.next().await? {
            Ok(watcher::Event::Init) => {
                listed.clear();
                None
            }
            Ok(watcher::Event::InitApply(object)) => {
                listed.extend(decode_or_skip(cluster, object));
                None
            }
            Ok(watcher::Event::InitDone) => return Some(Event::Listed(listed)),
            Ok(watcher::Event::Apply(object)) => decode_or_skip(cluster, object).map(Event::Changed),
            Ok(watcher::Event::Delete(object)) => key_of(cluster, object.meta()).map(Event::Removed),
            Err(error) => {
                tracing::warn!(%error, "cannot watch the state records");
                tokio::time::sleep(WATCH_RETRY).await;
                None
            }
        };
        if event.is_some() {
            return event;
        }
    }
}

async fn bounded<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    Ok(tokio::time::timeout(REQUEST_TIMEOUT, request).await.map_err(|_| Error::TimedOut(REQUEST_TIMEOUT))??)
}

fn decode(cluster: &str, object: Guarded) -> Result<Record, Error> {
    object.0.map_err(|invalid| Error::unreadable(&invalid.metadata, invalid.error))?.decode(cluster)
}

/// One bad object must not hide the others.
fn decode_or_skip(cluster: &str, object: Guarded) -> Option<Record> {
    decode(cluster, object).inspect_err(|error| tracing::warn!(%error, "skipping a state record")).ok()
}

#[cfg(test)]
mod tests {
    use kube::Config;
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    use super::*;
    use crate::client::client_for;

    /// A store on a server that gives every request one reply, and the first line of each request.
    async fn answering(status: u16, body: &'static str) -> (ApiStore, UnboundedReceiver<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
        let (seen, requests) = unbounded_channel();
        tokio::spawn(async move {
            let mut open = Vec::new();
            loop {
                let (mut stream, mut line) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
                stream.read_line(&mut line).await.unwrap();
                seen.send(line).unwrap();
                let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}", body.len());
                stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
                open.push(stream);
            }
        });
        (ApiStore::new(&client_for(config).unwrap(), "default", "logs"), requests)
    }

    #[tokio::test]
    async fn a_swap_whose_outcome_is_unknown_is_neither_sent_again_nor_called_lost() {
        let (store, requests) = answering(504, "{}").await;
        let record = Record::encode(Key::Catalog, 2, &model::Catalog::default()).unwrap();
        let outcome = store.swap(Some(&Version("uid/1".to_owned())), &record).await;
        assert_eq!((outcome.unwrap_err().kind, requests.len()), (model::Kind::StoreUnavailable, 1));
    }

    #[tokio::test]
    async fn a_watch_asks_to_be_ended_soon() {
        let (store, mut requests) = answering(200, r#"{"metadata": {"resourceVersion": "1"}, "items": []}"#).await;
        tokio::spawn(store.watch().for_each(async |_| {}));
        let (_list, watch) = (requests.recv().await, requests.recv().await.unwrap());
        assert!(watch.contains("watch=true") && watch.contains("timeoutSeconds=15&"), "{watch}");
    }
}

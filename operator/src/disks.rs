//! Asks the nodes of a cluster, on their probe ports, which records their disks hold.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, ensure};
use futures::future::join_all;
use http_body_util::{BodyExt, Limited};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use model::DiskReport;

use crate::manifests::PROBE_PORT;

const PATIENCE: Duration = Duration::from_secs(2);

/// Well past the report of a cluster whose catalog is as large as a record may be.
const MAX_REPORT_BYTES: usize = 8 << 20;

/// The answers, by the UID of each pod that gave one.
pub(crate) async fn ask(pods: &[Pod]) -> BTreeMap<String, DiskReport> {
    let answers = pods.iter().map(async |pod| {
        let ip: IpAddr = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        let disk = ask_at((ip, PROBE_PORT).into(), pod.namespace(), &pod.name_any()).await;
        let disk = disk.inspect_err(|error| tracing::debug!(pod = pod.name_any(), "no answer: {error:#}"));
        Some((pod.uid()?, disk.ok()?))
    });
    join_all(answers).await.into_iter().flatten().collect()
}

async fn ask_at(address: SocketAddr, namespace: Option<String>, node: &str) -> anyhow::Result<DiskReport> {
    let fetch = async {
        let client = Client::builder(TokioExecutor::new()).build_http::<String>();
        let reply = client.get(format!("http://{address}{}", DiskReport::PATH).parse()?).await?;
        ensure!(reply.status().is_success(), "status {}", reply.status());
        Limited::new(reply.into_body(), MAX_REPORT_BYTES).collect().await.map_err(anyhow::Error::from_boxed)
    };
    let body = tokio::time::timeout(PATIENCE, fetch).await.context("timed out")??.to_bytes();
    let report: DiskReport = serde_json::from_slice(&body)?;
    ensure!(report.namespace == namespace && report.node == node, "another node has the pod's address");
    Ok(report)
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    async fn answer(status: u16, body: &'static str) -> Option<DiskReport> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            let (mut stream, _) = listener.accept().await.unwrap();
            assert!(stream.read(&mut [0; 1024]).await.unwrap() > 0);
            let reply = format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n{body}", body.len());
            stream.write_all(reply.as_bytes()).await.unwrap();
        });
        ask_at(address, Some("default".to_owned()), "logs-0").await.ok()
    }

    #[tokio::test]
    async fn only_the_node_itself_can_say_that_its_disk_is_blank() {
        let blank = r#"{"namespace": "default", "node": "logs-0", "records": null}"#;
        assert_eq!(answer(200, blank).await.unwrap().records, None);
        for (status, body) in [
            (503, blank),
            (200, "{}"),
            (200, r#"{"namespace": "default", "node": "logs-1", "records": null}"#),
            (200, r#"{"namespace": "other", "node": "logs-0", "records": null}"#),
        ] {
            assert_eq!(answer(status, body).await, None);
        }
    }
}

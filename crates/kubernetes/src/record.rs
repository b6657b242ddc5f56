//! The object that holds one state record.
//!
//! All records are of one kind, so that one watch orders them. The body is one string in `spec`, which the API server
//! does not prune and backup tools keep. No record has an owner, so all outlive their `SearchCluster`.

use std::io::{self, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use kube::CustomResource;
use kube::api::ObjectMeta;
use model::{Key, Record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CLUSTER_LABEL, Error};

/// Smaller bodies stay readable in `kubectl get -o yaml`.
const COMPRESS_FROM_BYTES: usize = 16 << 10;

/// Well past the largest record that a node writes.
const MAX_INFLATED_BYTES: u64 = 16 << 20;

/// One value of the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, JsonSchema)]
#[kube(
    group = "ostraca.dev",
    version = "v1alpha1",
    kind = "StateRecord",
    namespaced,
    doc = "A part of the state of a SearchCluster. Its nodes and the operator write it; do not edit it.",
    annotation("helm.sh/resource-policy", "keep"),
    printcolumn(name = "Counter", type_ = "integer", json_path = ".spec.counter"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
pub struct StateRecordSpec {
    /// The version of the body's format.
    #[schemars(with = "i32", range(min = 1))]
    format: u32,
    /// Rises by one with every change.
    #[schemars(with = "i64", range(min = 0))]
    counter: u64,
    /// How the body is written: Json, or Gzip for compressed JSON in base64.
    encoding: Encoding,
    /// The content.
    body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Encoding {
    Json,
    Gzip,
}

/// No cluster has a dot in its name, so no two clusters share a record's name.
pub(crate) fn object_name(cluster: &str, key: Key) -> String {
    format!("{cluster}.{key}")
}

pub(crate) fn key_of(cluster: &str, metadata: &ObjectMeta) -> Option<Key> {
    metadata.name.as_ref()?.strip_prefix(cluster)?.strip_prefix('.')?.parse().ok()
}

impl StateRecord {
    pub(crate) fn encode(cluster: &str, record: &Record) -> Self {
        let body = record.body.text();
        let (encoding, body) = match body.len() {
            ..COMPRESS_FROM_BYTES => (Encoding::Json, body),
            _ => (Encoding::Gzip, deflate(&body)),
        };
        let spec = StateRecordSpec { format: record.format, counter: record.counter, encoding, body };
        let mut object = Self::new(&object_name(cluster, record.key), spec);
        object.metadata.labels = Some([(CLUSTER_LABEL.to_owned(), cluster.to_owned())].into());
        object
    }

    pub(crate) fn decode(self, cluster: &str) -> Result<Record, Error> {
        let unreadable = |why: &dyn ToString| Error::unreadable(&self.metadata, why.to_string());
        let key = key_of(cluster, &self.metadata).ok_or_else(|| unreadable(&"its name is that of no record"))?;
        let body = match self.spec.encoding {
            Encoding::Json => self.spec.body,
            Encoding::Gzip => inflate(&self.spec.body).map_err(|error| unreadable(&error))?,
        };
        Ok(Record { key, format: self.spec.format, counter: self.spec.counter, body: body.into() })
    }
}

fn deflate(body: &str) -> String {
    let mut compressed = Vec::new();
    let mut encoder = GzEncoder::new(body.as_bytes(), Compression::default());
    encoder.read_to_end(&mut compressed).expect("reading from memory cannot fail");
    BASE64_STANDARD.encode(compressed)
}

fn inflate(body: &str) -> io::Result<String> {
    let compressed = BASE64_STANDARD.decode(body).map_err(io::Error::other)?;
    let body = io::read_to_string(GzDecoder::new(&compressed[..]).take(MAX_INFLATED_BYTES))?;
    if body.len() as u64 == MAX_INFLATED_BYTES {
        return Err(io::Error::other(format!("its body inflates to {MAX_INFLATED_BYTES} bytes or more")));
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use model::IndexId;

    use super::*;

    fn record(bytes: usize) -> Record {
        Record { key: Key::Index(IndexId(7)), format: 1, counter: 3, body: "é".repeat(bytes / 2).into() }
    }

    #[test]
    fn only_a_large_body_is_compressed_and_both_come_back() {
        for (record, encoding) in [(record(100), Encoding::Json), (record(1 << 20), Encoding::Gzip)] {
            let object = StateRecord::encode("logs", &record);
            assert_eq!(object.spec.encoding, encoding);
            assert!(object.spec.body.len() < COMPRESS_FROM_BYTES);
            assert_eq!(object.decode("logs").unwrap(), record);
        }
    }

    #[test]
    fn a_damaged_body_is_an_error_that_names_the_object() {
        let mut object = StateRecord::encode("logs", &record(1 << 20));
        object.spec.body.truncate(400);
        assert!(object.decode("logs").unwrap_err().to_string().contains("logs.index-0000"));
    }
}

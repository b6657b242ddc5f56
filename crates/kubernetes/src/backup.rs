//! Where and when a cluster is backed up, and the backup that a new one starts from.

#![expect(unreachable_pub, reason = "`KubeSchema` declares a public twin of each type inside a function")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::validation::OBJECT_NAME;

/// Steps that do not start with a dot, so that none leads up.
const RELATIVE_PATH: &str = r"^[A-Za-z0-9_-][A-Za-z0-9._-]*(/[A-Za-z0-9_-][A-Za-z0-9._-]*)*$";
const WORD: &str = r"^[A-Za-z0-9][A-Za-z0-9._-]*$";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupSpec {
    /// Where the backups go. Give each cluster a path of its own.
    pub store: BackupStore,

    /// When to back up, as the five fields of cron, in UTC. The first backup is taken at once.
    #[serde(default = "nightly")]
    #[schemars(length(max = 200), regex(pattern = r"^(@[a-z]+|\S+( +\S+){4})$"))]
    pub schedule: String,

    /// Which backups stay. One is deleted only if neither rule keeps it.
    #[serde(default)]
    pub retention: BackupRetention,

    /// How long after its time a backup may take to succeed, before it counts as overdue.
    #[serde(default = "two_hours")]
    #[schemars(with = "i32", range(min = 1))]
    pub grace_minutes: u32,
}

fn nightly() -> String {
    "0 2 * * *".to_owned()
}

fn two_hours() -> u32 {
    120
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BackupRetention {
    /// Keeps this many of the newest successful backups, however old they are. Empty ones push out only each other.
    #[schemars(with = "i32", range(min = 1))]
    pub keep_last: u32,

    /// Also keeps every successful backup of this many days.
    #[schemars(with = "i32", range(min = 0))]
    pub keep_days: u32,
}

impl Default for BackupRetention {
    fn default() -> Self {
        Self { keep_last: 14, keep_days: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RestoreSpec {
    /// Where the backup is. Nothing is written there.
    pub store: BackupStore,

    /// The name of the snapshot. By default it is the newest successful one that has an index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub snapshot: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.s3) != has(self.claimName)").message("needs one of s3 and claimName"))]
pub struct BackupStore {
    /// A bucket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3Store>,

    /// A PersistentVolumeClaim that every pod can mount at once (ReadWriteMany).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub claim_name: Option<String>,

    /// A path within the bucket or the volume, such as prod/logs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512), regex(pattern = RELATIVE_PATH))]
    pub path: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3Store {
    /// The name of the bucket, which must exist.
    #[schemars(length(max = 255), regex(pattern = WORD))]
    pub bucket: String,

    /// Its region; by default us-east-1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), regex(pattern = WORD))]
    pub region: Option<String>,

    /// The address of a store other than Amazon's, such as https://s3.example.com.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 300), regex(pattern = r"^https?://[^@/?# ]+/?$"))]
    pub endpoint: Option<String>,

    /// A Secret with access_key, secret_key and perhaps session_token. Changing its content restarts nothing.
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub secret_name: String,
}

/// The backups that this cluster has made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupStatus {
    /// The name of the newest successful backup.
    pub last_snapshot: Option<String>,

    /// When that began. It has every write that was acknowledged by then.
    pub last_success_time: Option<Time>,

    /// When the next is due, or was.
    pub due_time: Time,
}

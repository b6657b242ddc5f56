//! What lets a pod reach the stores of `spec.backup` and `spec.restore`. The operator itself never reads their keys.

use itertools::Itertools;
use kubernetes::{BackupStore, S3Store, SearchClusterSpec};
use serde_json::{Value, json};

use super::overlay::overlay;

const KEYS_PATH: &str = "/etc/ostraca/s3";
const CLAIMS_PATH: &str = "/mnt/backups";

/// What a store is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Backup,
    Restore,
}

impl Purpose {
    /// Also the name of its volume, and of its keys.
    pub(crate) fn repository(self) -> &'static str {
        match self {
            Self::Backup => "ostraca-backup",
            Self::Restore => "ostraca-restore",
        }
    }

    /// The body that registers the repository, as the API shows it.
    pub(crate) fn registration(self, store: &BackupStore) -> Value {
        let (kind, mut settings) = match &store.s3 {
            Some(s3) => ("s3", self.bucket_settings(s3, store.path.as_deref())),
            None => {
                let steps = [Some(CLAIMS_PATH), store.claim_name.as_deref(), store.path.as_deref()];
                ("fs", json!({"location": steps.into_iter().flatten().join("/")}))
            }
        };
        if self == Self::Restore {
            settings["readonly"] = json!("true");
        }
        json!({"type": kind, "settings": settings})
    }

    fn bucket_settings(self, s3: &S3Store, path: Option<&str>) -> Value {
        let settings = [
            ("bucket", Some(s3.bucket.as_str())),
            ("base_path", path),
            ("region", s3.region.as_deref()),
            ("endpoint", s3.endpoint.as_deref()),
            ("client", Some(self.repository())),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

pub(super) fn mount(pod: &mut Value, spec: &SearchClusterSpec) {
    let backup = spec.backup.as_ref().map(|backup| &backup.store);
    // A pod that has one claim in two volumes may never start.
    let is_mounted =
        |store: &BackupStore| store.s3.is_none() && backup.is_some_and(|it| it.claim_name == store.claim_name);
    let restore = spec.restore.as_ref().map(|restore| &restore.store).filter(|store| !is_mounted(store));
    for (purpose, store) in [(Purpose::Backup, backup), (Purpose::Restore, restore)] {
        if let Some(store) = store {
            overlay(pod, access(purpose, store));
        }
    }
}

/// The Secret is optional, so that a mistake in its name stops backups and no node.
fn access(purpose: Purpose, store: &BackupStore) -> Value {
    let (name, claim) = (purpose.repository(), store.claim_name.as_deref().unwrap_or_default());
    let (volume, flag, root, leaf) = match &store.s3 {
        Some(s3) => {
            let secret = json!({"secretName": s3.secret_name, "defaultMode": 0o440, "optional": true});
            (json!({"name": name, "secret": secret}), "OSTRACA_S3_KEYS_DIR", KEYS_PATH, name)
        }
        None => (
            json!({"name": name, "persistentVolumeClaim": {"claimName": claim}}),
            "OSTRACA_SNAPSHOT_DIR",
            CLAIMS_PATH,
            claim,
        ),
    };
    let is_read_only = store.s3.is_some() || purpose == Purpose::Restore;
    json!({
        "volumes": [volume],
        "containers": [{
            "name": "node",
            "env": [{"name": flag, "value": root}],
            "volumeMounts": [{"name": name, "mountPath": format!("{root}/{leaf}"), "readOnly": is_read_only}],
        }],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(backup: &Value, restore: &Value) -> Value {
        let spec = json!({"nodes": 1, "backup": {"store": backup}, "restore": {"store": restore}});
        let mut pod = json!({});
        mount(&mut pod, &serde_json::from_value(spec).unwrap());
        pod
    }

    #[test]
    fn each_repository_points_at_what_the_pod_mounts() {
        let (bucket, claim) =
            (json!({"s3": {"bucket": "b", "secretName": "keys"}}), json!({"claimName": "nas", "path": "logs"}));
        let settings = |purpose: Purpose, store: &Value| {
            purpose.registration(&serde_json::from_value(store.clone()).unwrap())["settings"].take()
        };
        assert_eq!(settings(Purpose::Backup, &bucket), json!({"bucket": "b", "client": "ostraca-backup"}));
        assert_eq!(
            settings(Purpose::Restore, &claim),
            json!({"location": "/mnt/backups/nas/logs", "readonly": "true"})
        );
        let node = json!({
            "name": "node",
            "env": [
                {"name": "OSTRACA_S3_KEYS_DIR", "value": "/etc/ostraca/s3"},
                {"name": "OSTRACA_SNAPSHOT_DIR", "value": "/mnt/backups"},
            ],
            "volumeMounts": [
                {"name": "ostraca-backup", "mountPath": "/etc/ostraca/s3/ostraca-backup", "readOnly": true},
                {"name": "ostraca-restore", "mountPath": "/mnt/backups/nas", "readOnly": true},
            ],
        });
        assert_eq!(pod(&bucket, &claim)["containers"], json!([node]));

        let shared = pod(&claim, &claim);
        assert_eq!(
            shared["volumes"],
            json!([{"name": "ostraca-backup", "persistentVolumeClaim": {"claimName": "nas"}}])
        );
        assert_eq!(shared["containers"][0]["volumeMounts"][0]["readOnly"], false);
    }
}

//! What gives a pod its certificates and users. The kubelet keeps the files in step with their Secrets.

use kubernetes::{SearchCluster, Tls};
use serde_json::{Value, json};

use crate::secrets::{Kept, OWN_CERTIFICATE, certificates};

const DIRECTORY: &str = "/etc/ostraca";

/// To be laid over the spec of a pod.
pub(super) fn access(cluster: &SearchCluster) -> Value {
    let mut volumes = vec![
        volume("users", &Kept::Users.name(cluster), &[]),
        volume("certificates", &Kept::Certificates.name(cluster), &certificates::MOUNTED),
    ];
    let mut paths = vec![
        ("USERS_DIR", "users"),
        ("TRANSPORT_CA", "certificates/ca.crt"),
        ("TRANSPORT_CERT", "certificates/transport.crt"),
        ("TRANSPORT_KEY", "certificates/transport.key"),
    ];
    match (cluster.spec.http.tls, &cluster.spec.http.secret_name) {
        (Tls::Disabled, _) => {}
        (Tls::Enabled, None) => {
            paths.extend([("TLS_CERT", "certificates/http.crt"), ("TLS_KEY", "certificates/http.key")])
        }
        (Tls::Enabled, Some(secret)) => {
            volumes.push(volume("https", secret, &OWN_CERTIFICATE));
            paths.extend([("TLS_CERT", "https/tls.crt"), ("TLS_KEY", "https/tls.key")]);
        }
    }
    let mounts = volumes.iter().filter_map(|volume| volume["name"].as_str());
    let mounts = mounts.map(|name| json!({"name": name, "mountPath": format!("{DIRECTORY}/{name}"), "readOnly": true}));
    let env = paths
        .iter()
        .map(|(flag, path)| json!({"name": format!("OSTRACA_{flag}"), "value": format!("{DIRECTORY}/{path}")}));
    json!({
        "containers": [{"name": "node", "env": Value::from_iter(env), "volumeMounts": Value::from_iter(mounts)}],
        "volumes": volumes,
    })
}

/// With only these keys, unless there are none.
fn volume(name: &str, secret: &str, keys: &[&str]) -> Value {
    let items = Value::from_iter(keys.iter().map(|key| json!({"key": key, "path": key})));
    json!({"name": name, "secret": {"secretName": secret, "defaultMode": 0o440, "items": items}})
}

//! The template of a pool's pods.

use kube::ResourceExt;
use kubernetes::{AntiAffinity, POOL_LABEL};
use serde_json::{Value, json};

use super::access::access;
use super::overlay::overlay;
use super::{Blueprint, DIGEST_ANNOTATION, HTTP_PORT, PROBE_PORT, Part, VOLUME, ZONE_LABEL, digest, stores};
use crate::slot::Pool;

const MOUNT_PATH: &str = "/var/lib/ostraca";
const WORD_LISTS: &str = "word-lists";
const WORD_LISTS_PATH: &str = "/etc/ostraca/word-lists";
const TRANSPORT_PORT: u16 = 9300;

/// The user of the image.
const USER: u32 = 65532;

impl Blueprint<'_> {
    /// The digest that a pod bears if it is made from the spec as it is now.
    pub(crate) fn pod_digest(&self, pool: &Pool) -> String {
        digest(&self.bare_template(pool))
    }

    pub(super) fn template(&self, pool: &Pool) -> Value {
        let mut template = self.bare_template(pool);
        template["metadata"]["annotations"][DIGEST_ANNOTATION] = json!(digest(&template));
        template
    }

    fn bare_template(&self, pool: &Pool) -> Value {
        let spec = &self.cluster.spec;
        let mut template = json!({"spec": self.pod(pool)});
        overlay(&mut template["spec"], access(self.cluster));
        if let Some(name) = &spec.word_lists {
            overlay(&mut template["spec"], word_lists(name));
        }
        stores::mount(&mut template["spec"], spec);
        let of_pool = pool.entry(spec).and_then(|pool| pool.pod_template.as_ref());
        for changes in spec.pod_template.iter().chain(of_pool) {
            overlay(&mut template, json!(changes));
        }
        // Last, since selectors rest on them.
        overlay(&mut template["metadata"]["labels"], self.labels());
        overlay(&mut template["metadata"]["labels"], json!({POOL_LABEL: pool.0}));
        template
    }

    fn pod(&self, pool: &Pool) -> Value {
        // Across pools too: a copy could not move to a pod on the host that has it.
        let apart = json!({"labelSelector": {"matchLabels": self.selector()}, "topologyKey": "kubernetes.io/hostname"});
        let anti_affinity = match self.cluster.spec.anti_affinity {
            AntiAffinity::Required => json!({"requiredDuringSchedulingIgnoredDuringExecution": [apart]}),
            AntiAffinity::Preferred => {
                json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]})
            }
        };
        let peers = self.pool_selector(pool);
        json!({
            "serviceAccountName": self.name(Part::ServiceAccount),
            // A Service whose name starts with "ostraca" would otherwise set variables that the node reads as flags.
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": 120,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "affinity": {"podAntiAffinity": anti_affinity},
            "topologySpreadConstraints": [
                {"labelSelector": peers, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"},
            ],
            "containers": [self.container(pool)],
        })
    }

    fn container(&self, pool: &Pool) -> Value {
        let spec = &self.cluster.spec;
        let resources = pool.entry(spec).and_then(|pool| pool.resources.as_ref()).unwrap_or(&spec.resources);
        let service = format!("{}.{}.svc", self.name(Part::Service), self.cluster.namespace().unwrap_or_default());
        let value = |name: &str, value: String| json!({"name": name, "value": value});
        let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
        let probe = |path: &str, period: u32, failures: u32| {
            json!({
                "httpGet": {"path": path, "port": "metrics"},
                "periodSeconds": period,
                "timeoutSeconds": 5,
                "failureThreshold": failures,
            })
        };
        json!({
            "name": "node",
            "image": spec.image.as_deref().unwrap_or(self.default_image),
            "command": ["ostraca"],
            "env": [
                value("OSTRACA_CLUSTER", self.cluster.name_any()),
                field("OSTRACA_NAMESPACE", "metadata.namespace"),
                field("OSTRACA_NODE_NAME", "metadata.name"),
                value("OSTRACA_POOL", pool.tier().to_owned()),
                field("OSTRACA_HOST", "spec.nodeName"),
                field("OSTRACA_ADVERTISE", "status.podIP"),
                value("OSTRACA_PUBLISH_ADDRESS", format!("{service}:{HTTP_PORT}")),
                // The Service takes a moment to stop sending requests to a pod that ends.
                value("OSTRACA_STOP_QUIET", "3".to_owned()),
                // Below the root of the volume, which may hold lost+found.
                value("OSTRACA_DATA_DIR", format!("{MOUNT_PATH}/data")),
                value("OSTRACA_LISTEN", format!("0.0.0.0:{HTTP_PORT}")),
                value("OSTRACA_TRANSPORT_LISTEN", format!("0.0.0.0:{TRANSPORT_PORT}")),
                value("OSTRACA_PROBE_LISTEN", format!("0.0.0.0:{PROBE_PORT}")),
            ],
            "ports": [
                {"name": "http", "containerPort": HTTP_PORT},
                {"name": "transport", "containerPort": TRANSPORT_PORT},
                {"name": "metrics", "containerPort": PROBE_PORT},
            ],
            "resources": resources,
            "volumeMounts": [{"name": VOLUME, "mountPath": MOUNT_PATH}],
            "readinessProbe": probe("/readyz", 1, 5),
            "livenessProbe": probe("/healthz", 10, 6),
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
        })
    }
}

/// The kubelet keeps the files in step with the ConfigMap. It is optional, so that no node waits for it to start.
fn word_lists(config_map: &str) -> Value {
    json!({
        "volumes": [{"name": WORD_LISTS, "configMap": {"name": config_map, "optional": true}}],
        "containers": [{
            "name": "node",
            "env": [{"name": "OSTRACA_ANALYSIS_DIR", "value": WORD_LISTS_PATH}],
            "volumeMounts": [{"name": WORD_LISTS, "mountPath": WORD_LISTS_PATH, "readOnly": true}],
        }],
    })
}

//! An `ostraca-operator` process that watches one namespace, with the rights that the chart gives it.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::node::Process;
use super::trio::define;
use super::{Client, Namespace, kubectl, wait_for};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/ostraca-operator");

/// What the chart installs for the operator, under the name of a namespace.
pub(crate) struct Release {
    namespace: String,
    rights: NamedTempFile,
    kubeconfig: NamedTempFile,
}

/// Dropping it kills the process.
pub(crate) struct Operator {
    pub process: Process,
    pub probes: Client,
}

/// The objects of one template of the chart, as YAML.
pub(crate) fn render(namespace: &str, template: &str, values: &[&str]) -> String {
    let mut helm = Command::new("helm");
    helm.args(["template", namespace, CHART, "--namespace", namespace, "--kube-version=1.30.0"]);
    helm.arg(format!("--show-only=templates/{template}")).args(values.iter().map(|value| format!("--set={value}")));
    let output = helm.output().expect("helm is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn file_of(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn apply(file: &NamedTempFile) -> Result<String, String> {
    kubectl(&["apply", "--server-side", "--filename", file.path().to_str().unwrap()])
}

impl Release {
    pub(crate) fn install(namespace: &Namespace) -> Self {
        static DEFINED: Once = Once::new();
        DEFINED.call_once(|| define("crds"));
        let namespace = namespace.name().to_owned();
        let rights = file_of(&render(&namespace, "rbac.yaml", &[&format!("namespaces={{{namespace}}}")]));
        apply(&rights).unwrap();
        apply(&file_of(&render(&namespace, "retain-policy.yaml", &[]))).unwrap();

        let config = kubectl(&["config", "view", "--flatten", "--minify", "--output=json"]).unwrap();
        let mut config: Value = serde_json::from_str(&config).unwrap();
        config["users"][0]["user"]["as"] = format!("system:serviceaccount:{namespace}:{namespace}-operator").into();
        Self { namespace, rights, kubeconfig: file_of(&config.to_string()) }
    }

    /// Starts an operator under this identity. One that is killed and started again gets its lease back at once.
    pub(crate) fn start(&self, identity: &str) -> Operator {
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_ostraca")).with_file_name("ostraca-operator"));
        command.env("KUBECONFIG", self.kubeconfig.path()).args(["--node-image=ostraca", "--probe-listen=127.0.0.1:0"]);
        command.args(["--namespaces", &self.namespace, "--identity", identity]);
        let process = Process::run(command.arg(format!("--lease={0}/{0}-operator", self.namespace)));
        let probes = wait_for("the operator listens", || {
            let log = process.printed("stderr");
            Some(Client::new(log.split_once("serving probes and metrics on ")?.1.split_once('\n')?.0))
        });
        Operator { process, probes }
    }

    /// Creates or changes an object in the namespace.
    pub(crate) fn apply(&self, kind: &str, name: &str, spec: Value) -> Result<String, String> {
        let metadata = serde_json::json!({"name": name, "namespace": self.namespace});
        let object =
            serde_json::json!({"apiVersion": "ostraca.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
        apply(&file_of(&object.to_string()))
    }

    pub(crate) fn apply_yaml(&self, objects: &str) {
        self.kubectl(&["apply", "--filename", file_of(objects).path().to_str().unwrap()]).unwrap();
    }

    pub(crate) fn kubectl(&self, arguments: &[&str]) -> Result<String, String> {
        kubectl(&[arguments, &["--namespace", &self.namespace]].concat())
    }

    /// An object such as `searchindex/books`.
    pub(crate) fn get(&self, object: &str) -> Value {
        serde_json::from_str(&self.kubectl(&["get", object, "--output=json"]).unwrap()).unwrap()
    }

    /// Waits until a condition has this reason for the object's present spec, and returns its message.
    #[track_caller]
    pub(crate) fn await_condition(&self, object: &str, kind: &str, reason: &str) -> String {
        let mut last = Value::Null;
        wait_for(&format!("{kind} of {object} is {reason}"), || {
            let found = self.get(object);
            let condition = found["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind)?;
            if std::mem::replace(&mut last, condition.clone()) != *condition {
                eprintln!("{object}: {condition}");
            }
            let is_current = condition["observedGeneration"] == found["metadata"]["generation"];
            (is_current && condition["reason"] == reason).then(|| condition["message"].as_str().unwrap().to_owned())
        })
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if let Err(error) = kubectl(&["delete", "--wait=false", "--filename", self.rights.path().to_str().unwrap()]) {
            eprintln!("the roles of {} are left behind: {error}", self.namespace);
        }
    }
}

impl Operator {
    pub(crate) fn metric(&self, name: &str) -> f64 {
        self.probes.try_metric("/metrics", &format!("ostraca_operator_{name}")).unwrap_or_default()
    }
}

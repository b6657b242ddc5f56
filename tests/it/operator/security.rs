//! Nodes with the users and certificates that the operator gives their pods.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{TRIO, nudge};
use crate::harness::{CLUSTER, Client, Namespace, Node, OnDrop, Release, wait_for, wait_until};

const MOUNTS: &str = "/etc/ostraca";

/// A node for which the test stands in as the kubelet.
struct Pod {
    node: Node,
    spec: Value,
    files: TempDir,
}

fn secret(release: &Release, name: &str) -> BTreeMap<String, String> {
    let read = || release.kubectl(&["get", "secret", name, "--output=jsonpath={.data}"]).ok();
    let data: BTreeMap<String, String> = serde_json::from_str(&wait_for("there is the Secret", read)).unwrap();
    data.into_iter().map(|(key, value)| (key, String::from_utf8(STANDARD.decode(value).unwrap()).unwrap())).collect()
}

fn put_secret(release: &Release, name: &str, data: Value) {
    let object = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
    release.apply_yaml(&object.to_string());
}

/// Swaps each volume at once, by a link.
fn mount(release: &Release, spec: &Value, files: &TempDir) {
    for volume in spec["volumes"].as_array().unwrap() {
        let (edition, source) = (TempDir::new_in(files).unwrap().keep(), &volume["secret"]);
        let is_mounted = |key: &str| source["items"].as_array().is_none_or(|all| all.iter().any(|it| it["key"] == key));
        for (key, text) in secret(release, source["secretName"].as_str().unwrap()).iter().filter(|it| is_mounted(it.0))
        {
            fs::write(edition.join(key), text).unwrap();
        }
        std::os::unix::fs::symlink(edition, files.path().join("next")).unwrap();
        fs::rename(files.path().join("next"), files.path().join(volume["name"].as_str().unwrap())).unwrap();
    }
}

impl Pod {
    fn start(release: &Release, namespace: &Namespace, number: usize) -> Self {
        wait_until("there is a StatefulSet", || release.kubectl(&["get", "statefulset", CLUSTER]).is_ok());
        let spec = release.get(&format!("statefulset/{CLUSTER}"))["spec"]["template"]["spec"].take();
        let files = TempDir::new().unwrap();
        mount(release, &spec, &files);
        let paths = spec["containers"][0]["env"].as_array().unwrap().iter().filter_map(|variable| {
            let flag = variable["name"].as_str()?.strip_prefix("OSTRACA_")?.to_lowercase().replace('_', "-");
            Some(format!("--{flag}={}{}", files.path().display(), variable["value"].as_str()?.strip_prefix(MOUNTS)?))
        });
        let flags = Vec::from_iter(paths.chain([format!("--node-name={CLUSTER}-{number}")]));
        let member = ["--cluster", CLUSTER, "--namespace", namespace.name(), "--transport-listen=127.0.0.1:0"];
        Self { node: Node::with_flags(&Vec::from_iter(flags.iter().map(String::as_str).chain(member))), spec, files }
    }

    fn sync(&self, release: &Release) {
        mount(release, &self.spec, &self.files);
    }

    /// With the keys of the admin's Secret.
    fn client(&self, admin: &BTreeMap<String, String>) -> Client {
        let client = admin.get("ca.crt").map_or_else(|| self.node.client(), |pem| self.node.trusting(pem));
        client.as_user(&admin["username"], &admin["password"])
    }
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn a_cluster_is_closed_by_default_and_nobody_notices_a_renewal() {
    let namespace = Namespace::with_cluster();
    let release = Release::install(&namespace);
    release.apply("SearchCluster", CLUSTER, json!({"nodes": 3, "settings": {"search.max_buckets": "7"}})).unwrap();
    let operator = release.start("only");
    let mut pods = [0, 1, 2].map(|number| Pod::start(&release, &namespace, number));
    let admin = secret(&release, "trio-admin");
    assert!(pods[0].node.try_send("GET", "/", &[], "").is_err());
    pods[0].node.trusting(&admin["ca.crt"]).get("/").refused(401);
    release.await_condition(TRIO, "Declared", "Applied");
    let client = pods[0].client(&admin);
    assert_eq!(client.get("/_cluster/settings").ok()["persistent"]["search"]["max_buckets"], "7");

    client.create_index("pots", 3, 2);
    let await_green = || client.get("/_cluster/health?wait_for_status=green&wait_for_nodes=3&timeout=80s").ok();
    await_green();
    let (first, others) = pods.split_first_mut().unwrap();
    let is_over = AtomicBool::new(false);
    let written = thread::scope(|scope| {
        // Each write has a connection of its own, and trusts only the authority's first certificate.
        let write = |n: &usize| drop(first.client(&admin).put(&format!("/pots/_create/{n}"), json!({})).ok());
        let (write, is_over) = (write, &is_over);
        let writer = scope.spawn(move || (0..).take_while(|_| !is_over.load(Ordering::Relaxed)).inspect(write).count());
        let stop = OnDrop(|| is_over.store(true, Ordering::Relaxed));
        release.kubectl(&["patch", "secret/trio-certificates", r#"--patch={"data": {"issued.json": null}}"#]).unwrap();
        nudge(&release);
        wait_until("the authority is renewed", || secret(&release, "trio-admin")["ca.crt"] != admin["ca.crt"]);

        others[0].sync(&release);
        wait_until("it has both", || others[0].node.log().matches("using a new certificate").count() == 3);
        // A node with the old certificates connects anew to one of either kind.
        others[1].node.terminate();
        others[1].node.restart();
        await_green();
        first.sync(&release);
        wait_until("it has both", || first.node.log().matches("using a new certificate").count() == 3);
        drop(stop);
        writer.join().unwrap()
    });
    let renewed = pods[2].client(&secret(&release, "trio-admin"));
    renewed.refresh("pots");
    assert!(written > 0 && renewed.count("pots", json!({"match_all": {}})) == written);

    let status = release.kubectl(&["get", "searchclusters,events", "--output=json"]).unwrap();
    for said in [pods[0].node.log(), operator.process.printed("stderr"), status] {
        assert!(!said.contains(&admin["password"]) && !said.contains("PRIVATE KEY"));
    }
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn users_come_and_go_with_their_secrets_and_a_certificate_of_ones_own_is_served() {
    let namespace = Namespace::with_cluster();
    let release = Release::install(&namespace);
    let spec =
        json!({"nodes": 1, "http": {"secretName": "own"}, "users": ["ada"], "settings": {"search.max_buckets": "7"}});
    release.apply("SearchCluster", CLUSTER, spec).unwrap();
    let _operator = release.start("only");
    assert!(release.await_condition(TRIO, "Progressing", "BadSecret").contains("Secret own"));

    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (pem, key) = (own.cert.pem(), own.signing_key.serialize_pem());
    put_secret(&release, "own", json!({"tls.crt": pem, "tls.key": key, "ca.crt": pem}));
    nudge(&release);
    wait_until("the next is named", || {
        release.await_condition(TRIO, "Progressing", "BadSecret").contains("Secret ada")
    });
    let (pod, admin) = (Pod::start(&release, &namespace, 0), secret(&release, "trio-admin"));
    assert_eq!(admin["ca.crt"], pem.clone() + &secret(&release, "trio-certificates")["ca.crt"]);
    release.await_condition(TRIO, "Declared", "Applied");
    pod.client(&admin).create_index("pots", 1, 0);

    let ada = pod.node.trusting(&pem).as_user("ada", "correct horse");
    let await_status = |status| {
        nudge(&release);
        wait_until("the node knows", || {
            pod.sync(&release);
            ada.get("/pots/_search").status == status
        });
    };
    let roles = "reader: {indices: [{names: [pots], privileges: [read]}]}";
    put_secret(&release, "ada", json!({"password": "correct horse", "roles": "reader", "roles.yml": roles}));
    await_status(200);
    ada.delete("/pots").refused(403);
    release.kubectl(&["delete", "secret/ada"]).unwrap();
    await_status(401);
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn the_operator_takes_no_secret_that_is_not_its_own_and_has_no_rights_elsewhere() {
    let namespace = Namespace::with_cluster();
    let release = Release::install(&namespace);
    put_secret(&release, "trio-admin", json!({"password": "correct horse"}));
    release.apply("SearchCluster", CLUSTER, json!({"nodes": 1})).unwrap();
    let _operator = release.start("only");
    assert!(release.await_condition(TRIO, "Progressing", "BadSecret").contains("ostraca.dev/cluster=trio"));
    assert_eq!(secret(&release, "trio-admin").len(), 1);

    release.kubectl(&["label", "secret/trio-admin", "ostraca.dev/cluster=trio"]).unwrap();
    nudge(&release);
    let password = wait_for("it is taken", || secret(&release, "trio-users").remove("trio-admin.password"));
    assert_eq!(password, "correct horse");

    let account = format!("--as=system:serviceaccount:{0}:{0}-operator", namespace.name());
    let may = |verb, namespace| crate::harness::kubectl(&["auth", "can-i", verb, "secrets", "-n", namespace, &account]);
    let asked = [("get", namespace.name()), ("list", namespace.name()), ("get", "default")];
    assert_eq!(asked.map(|(verb, namespace)| may(verb, namespace).is_ok()), [true, false, false]);
}

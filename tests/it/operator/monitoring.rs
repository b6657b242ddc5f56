//! The chart's alert rules and dashboard, in a real Prometheus.

use std::fs;
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{declare, installed};
use crate::harness::{CLUSTER, Client, PATIENCE, Process, free_addresses, render, wait_until};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[test]
#[ignore = "needs promtool"]
fn each_alert_fires_when_it_should_and_not_before() {
    let output = Command::new("promtool").args(["test", "rules", "tests/alerts.yaml"]).current_dir(ROOT).output();
    let output = output.expect("promtool is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

/// The objects that the chart offers for monitoring.
fn offered(namespace: &str) -> Vec<Value> {
    let values = ["podMonitors", "alerts", "dashboard"].map(|part| format!("monitoring.{part}.enabled=true"));
    serde_saphyr::from_multiple(&render(namespace, "monitoring.yaml", &values.each_ref().map(String::as_str))).unwrap()
}

/// The queries of a dashboard's panels and variables, with the variables filled in.
fn queries(dashboard: &Value, namespace: &str) -> Vec<String> {
    let list = |value: &Value| value.as_array().unwrap().clone();
    let targets = list(&dashboard["panels"]).into_iter().flat_map(|panel| list(&panel["targets"]));
    let of_panels = targets.map(|target| target["expr"].as_str().unwrap().to_owned());
    let variables = list(&dashboard["templating"]["list"]).into_iter().filter(|variable| variable["type"] == "query");
    let of_variables = variables.map(|variable| {
        let arguments = variable["query"].as_str().unwrap().strip_prefix("label_values(").unwrap();
        let (series, label) = arguments.trim_end_matches(')').rsplit_once(", ").unwrap();
        format!(r#"{series} unless on ({label}) vector(1)"#)
    });
    let fill = |query: String| {
        query.replace("$namespace", namespace).replace("$cluster", CLUSTER).replace("$__rate_interval", "1m")
    };
    of_panels.chain(of_variables).map(fill).collect()
}

#[test]
#[ignore = "needs KUBECONFIG, helm and prometheus"]
fn every_query_of_the_dashboard_and_the_alerts_finds_data_in_a_working_cluster() {
    let (trio, release) = installed();
    declare(&release, json!({"backup": {"store": {"claimName": "absent"}}}));
    let (node, namespace, operator) = (&trio.nodes[0], trio.namespace.name(), release.start("a"));
    let offered = offered(namespace);
    let object = |kind: &str| offered.iter().rfind(|object| object["kind"] == kind).unwrap();
    let dashboard = serde_json::from_str(object("ConfigMap")["data"]["ostraca.json"].as_str().unwrap()).unwrap();
    let rules = &object("PrometheusRule")["spec"];

    // Each target has the labels that discovery gives a pod, and the PodMonitor's rule is applied to them.
    let targets = trio.nodes.iter().zip(0..).map(|(node, number)| {
        let pod = format!("{CLUSTER}-{number}");
        let labels =
            json!({"namespace": namespace, "pod": pod, "__meta_kubernetes_pod_label_ostraca_dev_cluster": CLUSTER});
        json!({"targets": [node.address()], "labels": labels})
    });
    let rule = &object("PodMonitor")["spec"]["podMetricsEndpoints"][0]["relabelings"][0];
    let relabelling = json!([{"source_labels": rule["sourceLabels"], "target_label": rule["targetLabel"]}]);
    let config = json!({
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [
            {
                "job_name": "nodes",
                "metrics_path": "/_prometheus/metrics",
                "static_configs": targets.collect::<Vec<_>>(),
                "relabel_configs": relabelling,
            },
            {"job_name": "operator", "static_configs": [{"targets": [operator.probes.address()]}]},
        ],
    });
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("prometheus.yml"), config.to_string()).unwrap();
    let [address] = free_addresses().map(|address| address.to_string());
    let flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address", &address];
    let _prometheus = Process::run(Command::new("prometheus").current_dir(&directory).args(flags));
    let prometheus = Client::with_patience(&address, PATIENCE);
    wait_until("Prometheus is ready", || {
        prometheus.try_send("GET", "/-/ready", &[], "").is_ok_and(|it| it.status == 200)
    });
    let has_data = |query: &str| {
        let reply = prometheus.get(&format!("/api/v1/query?query={}", utf8_percent_encode(query, NON_ALPHANUMERIC)));
        reply.ok()["data"]["result"].as_array().unwrap().iter().any(|series| series["value"][1] != "NaN")
    };

    // With `bool`, a comparison gives a value whether or not it holds.
    let alerts = rules["groups"][0]["rules"].as_array().unwrap().iter().map(|rule| {
        let expression = rule["expr"].as_str().unwrap();
        let compared = [" > ", " < ", " <= ", " == "].into_iter().find(|sign| expression.contains(sign)).unwrap();
        expression.replace("absent(", "(").replace(compared, &format!("{compared}bool "))
    });
    let queries: Vec<_> = queries(&dashboard, namespace).into_iter().chain(alerts).collect();
    assert!(queries.len() > 30 && !has_data("ostraca_no_such_metric"));
    for query in &queries {
        wait_until(&format!("there is data for {query}"), || {
            node.load("pots", [(1, json!({"n": 1}))]);
            node.search("pots", json!({}));
            has_data(query)
        });
    }
}

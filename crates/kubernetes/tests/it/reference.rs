//! The manual's list of fields matches the types. `UPDATE_CRDS=1` writes it anew, as it does the definitions.

use std::path::Path;
use std::{env, fs};

use kube::CustomResourceExt;
use ostraca_kubernetes::{SearchCluster, SearchIndex};
use serde_json::Value;

const INTRODUCTION: &str = "\
<!-- Generated from crates/kubernetes. Do not edit. -->

# Custom resources

Every field of `ostraca.dev/v1alpha1`, as `kubectl explain` describes it. [Kubernetes](kubernetes.md) and
[declarations](declarations.md) show them in use, and [the definitions](../crds) have their patterns and bounds.
";

fn prose(schema: &Value) -> String {
    let words: Vec<_> = schema["description"].as_str().unwrap_or_default().split_whitespace().collect();
    words.join(" ").replace('|', "\\|").replace('<', "&lt;").replace('*', "\\*")
}

fn type_of(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        return Vec::from_iter(values.iter().filter_map(Value::as_str).map(|value| format!("`{value}`"))).join(", ");
    }
    match schema["type"].as_str() {
        Some("array") => format!("list of {}", type_of(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => "map".into(),
        Some(name) => name.into(),
        None if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        None => "any".into(),
    }
}

/// A row for each field within `schema`, at any depth.
fn write_rows(page: &mut String, schema: &Value, path: &str) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let default = match &field["default"] {
            Value::Null if is_required => "required".into(),
            Value::Null | Value::Object(_) => String::new(),
            Value::String(text) if !text.is_empty() => format!("`{text}`"),
            value => format!("`{value}`"),
        };
        page.push_str(&format!("| `{path}{name}` | {} | {default} | {} |\n", type_of(field), prose(field)));
        // Their fields are Kubernetes' own.
        if name == "conditions" {
            continue;
        }
        write_rows(page, field, &format!("{path}{name}."));
        write_rows(page, &field["items"], &format!("{path}{name}[]."));
        write_rows(page, &field["additionalProperties"], &format!("{path}{name}.*."));
    }
}

#[test]
fn the_reference_of_the_crds_is_up_to_date() {
    let mut page = INTRODUCTION.to_owned();
    for crd in [SearchCluster::crd(), SearchIndex::crd()] {
        let definition = serde_json::to_value(&crd).unwrap();
        let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        page.push_str(&format!("\n## {}\n\n{}\n", crd.spec.names.kind, prose(schema)));
        for part in ["spec", "status"] {
            page.push_str(&format!("\n| in `{part}` | type | default | meaning |\n| --- | --- | --- | --- |\n"));
            write_rows(&mut page, &schema["properties"][part], "");
        }
    }
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/resources.md");
    if env::var_os("UPDATE_CRDS").is_some() {
        fs::write(&file, &page).unwrap();
    }
    let fresh = fs::read_to_string(file).is_ok_and(|written| written == page);
    assert!(fresh, "docs/resources.md is stale: run `UPDATE_CRDS=1 cargo test -p ostraca-kubernetes crds`");
}

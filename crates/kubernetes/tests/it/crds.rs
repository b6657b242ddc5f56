//! The generated definitions match the types. To write them anew:
//!
//! ```sh
//! UPDATE_CRDS=1 cargo test -p ostraca-kubernetes crds
//! ```

use std::path::Path;
use std::{env, fs};

use kube::{CustomResourceExt, ResourceExt};
use ostraca_kubernetes::{SearchCluster, SearchIndex, StateRecord};
use serde_json::Value;

/// The chart has them among its templates because Helm never upgrades a chart's `crds/`.
const FOLDERS: [&str; 2] = ["crds", "charts/ostraca-operator/templates/crds"];

/// `kubectl explain` has words for every field.
fn assert_explained(schema: &Value, path: &str) {
    let fields = [schema, &schema["items"], &schema["additionalProperties"]].map(|it| it["properties"].as_object());
    for (name, field) in fields.into_iter().flatten().flatten() {
        let path = format!("{path}.{name}");
        assert!(field["description"].as_str().is_some_and(|text| !text.is_empty()), "{path} has no description");
        assert_explained(field, &path);
    }
}

#[test]
fn the_generated_files_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for crd in [SearchCluster::crd(), SearchIndex::crd(), StateRecord::crd()] {
        let yaml =
            format!("# Generated from crates/kubernetes. Do not edit.\n{}", serde_saphyr::to_string(&crd).unwrap());
        assert!(!yaml.contains("{{"), "Helm would take it for a template");
        let definition = serde_json::to_value(&crd).unwrap();
        assert!(definition.to_string().len() < 256 << 10, "`kubectl apply` would refuse {}", crd.name_any());
        assert_eq!(definition["metadata"]["annotations"]["helm.sh/resource-policy"], "keep");
        assert_explained(&definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], &crd.spec.names.kind);
        for folder in FOLDERS {
            let file = format!("{folder}/{}.yaml", crd.name_any());
            if env::var_os("UPDATE_CRDS").is_some() {
                fs::write(root.join(&file), &yaml).unwrap();
            }
            let fresh = fs::read_to_string(root.join(&file)).is_ok_and(|written| written == yaml);
            assert!(fresh, "{file} is stale: run `UPDATE_CRDS=1 cargo test -p ostraca-kubernetes crds`");
        }
    }
}

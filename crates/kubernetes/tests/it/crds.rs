//! The generated definitions match the types. To write them anew:
//!
//! ```sh
//! UPDATE_CRDS=1 cargo test -p ostraca-kubernetes crds
//! ```

use std::path::Path;
use std::{env, fs};

use kube::{CustomResourceExt, ResourceExt};
use ostraca_kubernetes::{SearchCluster, StateRecord};

/// The chart has them among its templates because Helm never upgrades a chart's `crds/`.
const FOLDERS: [&str; 2] = ["crds", "charts/ostraca-operator/templates/crds"];

#[test]
fn the_generated_files_are_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for crd in [SearchCluster::crd(), StateRecord::crd()] {
        let yaml =
            format!("# Generated from crates/kubernetes. Do not edit.\n{}", serde_saphyr::to_string(&crd).unwrap());
        assert!(!yaml.contains("{{"), "Helm would take it for a template");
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

//! Users, privileges, API keys, HTTPS, and a node without users. The node's own tests walk every route.

mod contexts;
mod https;
mod keys;
mod names;
mod snapshots;
mod unguarded;
mod users;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Client, Node};

const PASSWORD: &str = "correct horse";

/// A node with the user `admin`, and with a user for each role, of the same name.
struct Guarded {
    node: Node,
    admin: Client,
    users: TempDir,
}

impl Guarded {
    fn start(roles: Value) -> Self {
        Self::with_flags(roles, &[])
    }

    fn with_flags(roles: Value, flags: &[&str]) -> Self {
        let users = directory(&roles);
        let node = Node::with_flags(&[&["--users-dir", users.path().to_str().unwrap()], flags].concat());
        Self { admin: node.as_user("admin", PASSWORD), node, users }
    }

    fn user(&self, name: &str) -> Client {
        self.node.as_user(name, PASSWORD)
    }

    /// Replaces the roles, which the node takes a moment to notice.
    fn define(&self, roles: Value) {
        fs::write(self.users.path().join("roles.yml"), roles.to_string()).unwrap();
    }
}

fn directory(roles: &Value) -> TempDir {
    let users = TempDir::new().unwrap();
    fs::write(users.path().join("roles.yml"), roles.to_string()).unwrap();
    add_user(&users.path().join("admin"), PASSWORD, "superuser");
    roles.as_object().unwrap().keys().for_each(|name| add_user(&users.path().join(name), PASSWORD, name));
    users
}

fn add_user(directory: &Path, password: &str, roles: &str) {
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join("roles"), roles).unwrap();
    fs::write(directory.join("password"), password).unwrap();
}

/// A role with privileges on patterns.
fn role(grants: &[(&str, &[&str])]) -> Value {
    let grants = grants.iter().map(|(names, privileges)| json!({"names": [names], "privileges": privileges}));
    json!({"indices": Value::from_iter(grants)})
}

/// The status of each item of a bulk.
#[track_caller]
fn bulk(client: &Client, query: &str, lines: &[Value]) -> Vec<u64> {
    let items = client.bulk(&format!("/_bulk?refresh&{query}"), lines);
    items.iter().map(|item| item["status"].as_u64().unwrap()).collect()
}

//! Walks the whole route table of a node with users, so that a new route is tried without anybody thinking of it.

use std::collections::BTreeMap;
use std::fs;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Parser;
use cluster::{Cluster, Config, Membership};
use serde_json::json;
use tempfile::TempDir;
use tower::ServiceExt;

use super::*;
use crate::Flags;
use crate::access::Gate;
use crate::http::Route;

const PASSWORD: &str = "correct horse";
/// Each is a user too, who has it on `own*` or on the cluster, and nothing else.
const ON_INDEX: [&str; 6] = ["view_index_metadata", "read", "create_doc", "write", "maintenance", "manage"];
const ON_CLUSTER: [&str; 5] = ["read_ilm", "read_pipeline", "monitor", "manage", "manage_own_api_key"];

/// What a request needs to get as far as its indices, by a part of its path. The first that fits counts.
const SAMPLES: [(&str, &str, &str); 18] = [
    ("/_bulk", "", "{\"create\":{\"_index\":\"INDEX\"}}\n{}\n"),
    ("/_msearch", "", "{\"index\":\"INDEX\"}\n{}\n"),
    ("/_mget", "", r#"{"docs":[{"_index":"INDEX","_id":"1"}]}"#),
    ("/_update/", "", r#"{"doc":{}}"#),
    ("/_rethrottle", "", ""),
    ("/_reindex", "", r#"{"source":{"index":"INDEX"},"dest":{"index":"own-copy"}}"#),
    ("_by_query", "?q=*", ""),
    ("/_explain/", "?q=*", ""),
    ("}/_pit", "?keep_alive=1m", ""),
    ("}/_search/point_in_time", "?keep_alive=1m", ""),
    ("/_field_caps", "?fields=*", ""),
    ("/_analyze", "", r#"{"text":"a"}"#),
    ("/_cluster/health", "?timeout=0s&level=shards", ""),
    ("/_nodes/stats", "?level=shards", ""),
    ("/_modify", "", r#"{"actions":[{"add_backing_index":{"data_stream":"own-stream","index":"INDEX"}}]}"#),
    ("/_mapping", "", r#"{"properties":{"added":{"type":"long"}}}"#),
    ("/_settings", "", r#"{"refresh_interval":"7s"}"#),
    ("}/_alias", "", r#"{"alias":"own-alias"}"#),
];

struct Walk {
    router: Router,
    _directory: TempDir,
}

impl Walk {
    async fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let grant = |privilege| json!([{"names": ["own*"], "privileges": [privilege]}]);
        let mut roles = BTreeMap::from([
            ("nobody".to_owned(), json!({})),
            ("insider".to_owned(), json!({"cluster": ["all"], "indices": grant("all")})),
        ]);
        roles.extend(ON_INDEX.map(|it| (it.to_owned(), json!({"indices": grant(it)}))));
        roles.extend(ON_CLUSTER.map(|it| (format!("cluster_{it}"), json!({"cluster": [it]}))));
        let users = directory.path().join("users");
        for name in roles.keys().map(String::as_str).chain(["superuser"]) {
            fs::create_dir_all(users.join(name)).unwrap();
            fs::write(users.join(name).join("password"), PASSWORD).unwrap();
            fs::write(users.join(name).join("roles"), name).unwrap();
        }
        fs::write(users.join("roles.yml"), json!(roles).to_string()).unwrap();

        let flags = Flags::parse_from(["ostraca".as_ref(), "--users-dir".as_ref(), users.as_os_str()]);
        let (name, data_dir) = (flags.node_name.clone(), directory.path().join("data"));
        let (host, pool, http) = (name.clone(), flags.pool.clone(), flags.listen);
        let cluster = Cluster::open(Config { data_dir, name, host, pool, http, membership: Membership::Alone });
        let cluster = cluster.await.unwrap();
        let node = Node::new(&flags, Gate::new(&flags).unwrap(), cluster.clone(), Arc::default());
        crate::vitals::serve(&node);
        cluster.start().await.unwrap();
        Self { router: router(node), _directory: directory }
    }

    async fn send(&self, authorization: Option<&str>, method: &str, path: &str, body: &str) -> (u16, String) {
        let mut request = Request::builder().method(method).uri(path);
        if let Some(authorization) = authorization {
            request = request.header("authorization", authorization);
        }
        let reply = self.router.clone().oneshot(request.body(Body::from(body.to_owned())).unwrap()).await.unwrap();
        let status = reply.status().as_u16();
        (status, String::from_utf8(to_bytes(reply.into_body(), usize::MAX).await.unwrap().into()).unwrap())
    }

    async fn as_superuser(&self, method: &str, path: &str, body: &str) -> String {
        let (status, reply) = self.send(Some(&header("Basic", "superuser", PASSWORD)), method, path, body).await;
        assert!(status < 300, "{method} {path}: {reply}");
        reply
    }

    /// Sends a route a request about `index`.
    async fn visit(&self, authorization: Option<&str>, (method, path): (&str, &str), index: &str) -> (u16, String) {
        let (query, body) = SAMPLES.iter().find(|it| path.contains(it.0)).map_or(("", ""), |it| (it.1, it.2));
        let is_document = ["/_doc", "/_create", "{type}"].iter().any(|part| path.contains(part));
        let body = match method {
            "GET" if !["/_mget", "/_msearch", "/_analyze"].iter().any(|end| path.ends_with(end)) => "",
            "DELETE" => "",
            _ if is_document => "{}",
            _ => body,
        };
        let steps = path.split('/').map(|step| match step {
            "{index}" => index,
            "{block}" => "write",
            "{nodes}" => "_local",
            "{metrics}" | "{index_metrics}" => "_all",
            _ if step.starts_with('{') => "own-name",
            _ => step,
        });
        let path = Vec::from_iter(steps).join("/") + query;
        self.send(authorization, method, &path, &body.replace("INDEX", index)).await
    }
}

fn header(scheme: &str, name: &str, secret: &str) -> String {
    format!("{scheme} {}", STANDARD.encode(format!("{name}:{secret}")))
}

/// Each method with each path.
fn endpoints() -> Vec<(&'static str, &'static str)> {
    let of_route = |route: Route| {
        let paths = route.paths();
        route.methods.split(' ').flat_map(move |method| paths.iter().map(move |path| (method, *path)))
    };
    routes().into_iter().flat_map(of_route).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn no_route_answers_without_good_credentials() {
    let walk = Walk::start().await;
    let key = walk.as_superuser("POST", "/_security/api_key", r#"{"name":"k"}"#).await;
    let key: serde_json::Value = key.parse().unwrap();
    let wrong = [
        header("Basic", "superuser", "incorrect horse"),
        header("Basic", "stranger", PASSWORD),
        header("Bearer", "superuser", PASSWORD),
        header("ApiKey", "superuser", PASSWORD),
        header("ApiKey", key["id"].as_str().unwrap(), PASSWORD),
        "Basic".to_owned(),
    ];
    for endpoint in endpoints().into_iter().chain([("GET", "/no/such/path/here"), ("PATCH", "/")]) {
        for authorization in wrong.iter().map(|it| Some(it.as_str())).chain([None]) {
            let (status, reply) = walk.visit(authorization, endpoint, "own").await;
            assert_eq!(status, 401, "{endpoint:?} {authorization:?}: {reply}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_privilege_opens_these_routes() {
    let walk = Walk::start().await;
    let mut users = vec!["nobody".to_owned(), "insider".to_owned()];
    users.extend(ON_INDEX.map(String::from).into_iter().chain(ON_CLUSTER.map(|it| format!("cluster_{it}"))));
    let mut by_users = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for endpoint @ (method, path) in endpoints() {
        let mut admitted = Vec::new();
        for user in &users {
            let (status, reply) = walk.visit(Some(&header("Basic", user, PASSWORD)), endpoint, "own").await;
            assert!(status != 401 && status < 500, "{user} {endpoint:?}: {reply}");
            admitted.extend((!reply.contains("security_exception")).then_some(user.as_str()));
        }
        assert!(admitted.contains(&"insider"), "{endpoint:?}");
        admitted.retain(|user| *user != "insider");
        let admitted = match admitted.len() {
            0 => "no one privilege".to_owned(),
            count if count + 1 == users.len() => "any user".to_owned(),
            _ => admitted.join(", "),
        };
        by_users.entry(admitted).or_default().entry(path).or_default().push(method);
    }
    let lines = by_users.iter().flat_map(|(users, paths)| {
        let paths = paths.iter().map(|(path, methods)| format!("    {path} {}\n", methods.join(" ")));
        [format!("{users}:\n")].into_iter().chain(paths)
    });
    insta::assert_snapshot!(String::from_iter(lines));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_route_shows_or_changes_an_index_of_others() {
    let walk = Walk::start().await;
    let vault = json!({"aliases": {"secret-alias": {}, "own-shared": {}}, "settings": {"lifecycle.name": "logs"}});
    for (method, path, body) in [
        ("PUT", "/_index_template/streams", r#"{"index_patterns":["*-stream"],"data_stream":{}}"#),
        ("PUT", "/secret-vault", &vault.to_string()),
        ("PUT", "/own", r#"{"aliases":{"own-shared":{}}}"#),
        ("PUT", "/secret-vault/_doc/own-name?refresh", r#"{"secret-field":"secret-text"}"#),
        ("POST", "/secret-stream/_doc?refresh", r#"{"@timestamp":1,"text":"secret-text"}"#),
        ("POST", "/secret-vault/_pit?keep_alive=10m", ""),
    ] {
        walk.as_superuser(method, path, body).await;
    }
    let hidden: serde_json::Value = walk.as_superuser("GET", "/secret-stream", "").await.parse().unwrap();
    let backing = hidden.as_object().unwrap().keys().next().unwrap();
    let survey = async || {
        let documents = "/secret*/_search?filter_path=hits.hits&version=true";
        walk.as_superuser("POST", "/secret*/_refresh", "").await;
        [walk.as_superuser("GET", "/secret*", "").await, walk.as_superuser("GET", documents, "").await]
    };
    let (before, insider) = (survey().await, header("Basic", "insider", PASSWORD));

    // Here a name is only held against patterns, passed over like a missing one, or leads to no handler.
    let is_exempt = |(method, path): (&str, &str)| {
        path.contains("_simulate_index")
            || path.starts_with("/_cluster/state")
            || path.contains("{type}") && (method, path.contains("{id}")) != ("PUT", true) && method != "POST"
    };
    let names_index =
        |path: &str| path.contains("{index}") || SAMPLES.iter().any(|it| it.0 == path && it.2.contains("INDEX"));
    for endpoint in endpoints().into_iter().filter(|it| names_index(it.1) && !is_exempt(*it)) {
        for index in ["secret-vault", "secret-alias", "secret-stream", backing, "secret-absent"] {
            let (_, reply) = walk.visit(Some(&insider), endpoint, index).await;
            assert!(reply.contains("security_exception"), "{endpoint:?} {index}: {reply}");
        }
    }
    // What only reads comes first, while the insider's own index is there.
    let (reads, changes): (Vec<_>, Vec<_>) = endpoints().into_iter().partition(|(method, _)| *method == "GET");
    for endpoint in reads.into_iter().chain(changes) {
        for index in ["own-shared", "own*", "*", "s*", ".ds-*"] {
            let (_, reply) = walk.visit(Some(&insider), endpoint, index).await;
            assert!(!reply.contains("secret"), "{endpoint:?} {index}: {reply}");
        }
    }
    assert_eq!(survey().await, before);
}

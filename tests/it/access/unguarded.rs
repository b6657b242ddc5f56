//! What a node refuses without users, and what it refuses of browsers with them.

use serde_json::json;
use tempfile::TempDir;

use super::Guarded;
use crate::harness::{Client, Node};

fn status(client: &Client, headers: &[(&str, &str)]) -> u16 {
    let headers = Vec::from_iter(headers.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    client.try_send("GET", "/_flush", &headers, "").unwrap().status
}

#[test]
fn a_node_without_users_refuses_to_listen_beyond_loopback() {
    let data = TempDir::new().unwrap();
    for address in ["0.0.0.0:0", "[::]:0"] {
        assert!(Node::fail_to_start(data.path(), address).contains("listens only on loopback"));
    }
}

#[test]
fn a_member_needs_users_and_tls_to_listen_beyond_loopback() {
    let data = TempDir::new().unwrap();
    let start = |listen, transport| {
        Node::fail_to_start_with(
            data.path(),
            listen,
            &["--cluster=a", "--node-name=a", "--transport-listen", transport],
        )
    };
    assert!(start("0.0.0.0:0", "127.0.0.1:0").contains("give it --users-dir"));
    assert!(start("127.0.0.1:0", "0.0.0.0:0").contains("give it --transport-cert"));
}

#[test]
fn a_web_page_can_send_nothing() {
    let (open, guarded) = (Node::with_flags(&["--publish-address=pots.test:80"]), Guarded::start(json!({})));
    for client in [&open.client(), &guarded.admin] {
        for origin in ["http://shop.example", "null", "http://127.0.0.1:1"] {
            assert_eq!(status(client, &[("origin", origin)]), 403);
            assert_eq!(status(client, &[("origin", origin), ("content-type", "text/plain")]), 406);
        }
        assert_eq!(status(client, &[("origin", &format!("http://{}", client.address()))]), 200);
        let sites = ["cross-site", "same-site", "same-origin", "none"];
        assert_eq!(sites.map(|site| status(client, &[("sec-fetch-site", site)])), [403, 403, 200, 200]);
    }
    for host in ["shop.example", "localhost.shop.example:9200", "127.0.0.1.shop.example"] {
        assert_eq!(status(&open, &[("host", host), ("origin", &format!("http://{host}"))]), 403);
        assert_eq!(status(&guarded.admin, &[("host", host)]), 200);
    }
    for host in ["localhost", "LOCALHOST:9200", "127.0.0.2:1", "[::1]:9200", "pots.test"] {
        assert_eq!(status(&open, &[("host", host)]), 200, "{host}");
    }
    assert!(open.get("/_security/_authenticate").refused(400).contains("--users-dir"));
}

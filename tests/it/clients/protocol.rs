//! The rules of HTTP that hold for every endpoint, and what an overloaded node does.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::thread;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{Request, Response, Version};
use flate2::read::GzDecoder;
use hyper_util::client::legacy::Client as Pool;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};

use super::caller::{Caller, gzip, statuses};
use crate::harness::{Node, lines, only, wait_until};

const JSON: &str = "application/json";

/// A client that adds no header and inflates nothing. In HTTP/2 all its requests share one connection.
struct Bare<'a>(&'a Node, Pool<HttpConnector, Body>);

impl<'a> Bare<'a> {
    fn new(node: &'a Node, version: Version) -> Self {
        Self(node, Pool::builder(TokioExecutor::new()).http2_only(version == Version::HTTP_2).build_http())
    }

    async fn post(&self, path: &str, headers: &[(&str, &str)], body: impl Into<Body>) -> Response<Bytes> {
        let request = Request::post(format!("http://{}{path}", self.0.address()));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, body) = self.1.request(request.body(body.into()).unwrap()).await.unwrap().into_parts();
        Response::from_parts(head, to_bytes(Body::new(body), usize::MAX).await.unwrap())
    }
}

/// A bulk of one document, and white space up to about this length.
fn padded_bulk(bytes: usize) -> String {
    format!("{{\"index\":{{}}}}\n{{\"n\":1{}}}\n", " ".repeat(bytes))
}

fn figure(node: &Node, pointer: &str) -> u64 {
    let stats = node.get("/_nodes/stats/breaker,thread_pool").ok();
    only(&stats["nodes"]).pointer(pointer).unwrap().as_u64().unwrap()
}

/// Takes room for a body, and sends none of it.
fn hold_memory(node: &Node, megabytes: usize) -> TcpStream {
    let mut stream = node.connect();
    write!(stream, "POST /_bulk HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", megabytes << 20).unwrap();
    wait_until("it has the room", || figure(node, "/breakers/inflight_requests/estimated_size_in_bytes") > 0);
    stream
}

#[test]
fn the_identity_meets_the_rules_of_every_client() {
    let node = Node::start();
    let caller = Caller::new(&node, "application/octet-stream");
    let root = caller.get("/");
    let version = &root["version"];
    assert_eq!(
        [&version["number"], &version["build_flavor"], &version["distribution"]],
        [&json!("8.19.0"), &json!("default"), &Value::Null]
    );
    let lucene: Vec<u32> =
        version["lucene_version"].as_str().unwrap().split('.').map(|it| it.parse().unwrap()).collect();
    assert_eq!(lucene.len(), 3);
    assert_eq!(root["ostraca"]["version"], env!("CARGO_PKG_VERSION"));
    // The caller checks the product header of each.
    let requests = [("HEAD", "/"), ("HEAD", "/lost"), ("GET", "/_no/such/path/at/all"), ("DELETE", "/_license")];
    assert_eq!(requests.map(|(method, path)| caller.status(method, path)), [200, 404, 400, 405]);
    assert_eq!(caller.get("/_xpack?categories=license")["license"]["status"], "active");
}

#[test]
fn every_spelling_of_json_is_taken_gzipped_or_not() {
    let node = Node::start();
    let spellings = [
        "application/json; charset=UTF-8",
        "application/vnd.elasticsearch+json; compatible-with=8",
        "application/vnd.elasticsearch+json;compatible-with=9",
        "application/vnd.elasticsearch+x-ndjson; compatible-with=9",
    ];
    for spelling in spellings {
        let plain = || Caller::new(&node, spelling).accepting(spelling);
        for caller in [plain(), plain().gzipping()] {
            let bulk = lines([json!({"index": {"_index": "pots", "_id": "a/b*"}}), json!({"glaze": spelling})]);
            for path in ["/_bulk?refresh", "/pots/_bulk?refresh"] {
                assert_eq!(caller.send("PUT", path, &bulk).ok()["errors"], false);
            }
            assert_eq!(caller.get("/pots/_doc/a%2Fb%2A")["_source"]["glaze"], spelling);
            let page = caller.call("GET", "/po%2A/_search?scroll=1m", json!({"sort": "_doc"}));
            assert_eq!(page["hits"]["total"]["value"], 1);
            assert_eq!(
                caller.call("DELETE", "/_search/scroll", json!({"scroll_id": page["_scroll_id"]}))["succeeded"],
                true
            );
        }
    }
}

#[tokio::test]
async fn a_body_from_curl_needs_no_content_type_and_one_from_a_browser_does() {
    let node = Node::start();
    let (client, form) = (Bare::new(&node, Version::HTTP_11), ("content-type", "application/x-www-form-urlencoded"));
    let page = ("origin", "http://shop.example");
    for (headers, status) in [(&[form][..], 201), (&[], 201), (&[form, page], 406), (&[page], 406)] {
        assert_eq!(client.post("/pots/_doc?refresh", headers, r#"{"note": "a+b&c=%20"}"#).await.status(), status);
    }
    assert_eq!(node.count("pots", json!({"term": {"note.keyword": "a+b&c=%20"}})), 2);
}

#[tokio::test]
async fn a_reply_is_gzipped_on_request_and_still_filtered_and_indented() {
    let node = Node::start();
    node.load("pots", (0..100).map(|n| (n, json!({"glaze": "ash"}))));
    let path = "/pots/_search?size=100&filter_path=hits.hits._source&pretty";
    for version in [Version::HTTP_11, Version::HTTP_2] {
        let client = Bare::new(&node, version);
        let plain = client.post(path, &[], "").await;
        assert_eq!((plain.version(), plain.headers().get("content-encoding")), (version, None));
        assert!(plain.body().starts_with(b"{\n  \"hits\""));
        let headers = [("accept-encoding", "br, gzip"), ("content-encoding", "gzip")];
        let packed = client.post(path, &headers, gzip("{}")).await;
        assert_eq!(packed.headers()["content-encoding"], "gzip");
        assert!(packed.body().len() < plain.body().len() / 10);
        assert_eq!(std::io::read_to_string(GzDecoder::new(&packed.body()[..])).unwrap(), *plain.body());
    }
}

/// The two do not fit the budget together, so one waits with its window full while the other is read.
#[tokio::test]
async fn bodies_that_share_a_connection_take_turns_and_keep_their_limits() {
    let node = Node::start();
    let client = Bare::new(&node, Version::HTTP_2);
    assert_eq!(client.post("/_search", &[], " ".repeat(17 << 20)).await.status(), 413);
    // Each is refused only once it has been read whole, which spares a debug build the indexing.
    let body = Bytes::from("x".repeat(50 << 20));
    let replies = futures::future::join_all([(); 2].map(|()| client.post("/_bulk", &[], body.clone()))).await;
    for reply in replies {
        let text = String::from_utf8_lossy(reply.body());
        assert!(reply.status() == 400 && text.contains("line"), "{}", &text[..text.len().min(500)]);
    }
}

#[test]
fn a_sender_that_expects_100_gets_it() {
    let (node, body) = (Node::start(), padded_bulk(2 << 20));
    let mut stream = BufReader::new(node.connect());
    let head = "POST /pots/_bulk HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nExpect: 100-continue";
    write!(stream.get_mut(), "{head}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    let mut reply = String::new();
    stream.read_line(&mut reply).unwrap();
    assert_eq!(reply, "HTTP/1.1 100 Continue\r\n");
    stream.get_mut().write_all(body.as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.contains(r#""errors":false"#), "{reply}");
}

#[test]
fn without_memory_a_bulk_is_delayed_however_well_it_compresses() {
    let node = Node::start();
    let holder = hold_memory(&node, 100);
    thread::scope(|scope| {
        let callers = [Caller::new(&node, JSON), Caller::new(&node, JSON).gzipping()];
        let bulks =
            callers.map(|caller| scope.spawn(move || caller.send("POST", "/pots/_bulk", &padded_bulk(200_000))));
        wait_until("both wait", || figure(&node, "/thread_pool/write/queue") == 2);
        node.get("/pots").refused(404);
        drop(holder);
        for bulk in bulks {
            assert_eq!(statuses(&bulk.join().unwrap().ok(), "index"), [201]);
        }
    });
}

#[tokio::test]
async fn a_bulk_that_cannot_wait_is_refused_whole() {
    let node = Node::start();
    let _holder = hold_memory(&node, 94);
    let chunks = futures::stream::iter([(); 40].map(|()| Ok::<_, String>(padded_bulk(100_000))));
    let reply = Bare::new(&node, Version::HTTP_11).post("/pots/_bulk", &[], Body::from_stream(chunks)).await;
    let error: Value = serde_json::from_slice(reply.body()).unwrap();
    assert_eq!(
        json!([reply.status().as_u16(), error["error"]["type"]]),
        json!([429, "es_rejected_execution_exception"])
    );
    node.get("/pots").refused(404);
    assert_eq!(figure(&node, "/thread_pool/write/rejected"), 1);
}

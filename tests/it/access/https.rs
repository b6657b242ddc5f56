//! HTTPS.

use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rcgen::{CertifiedKey, KeyPair, generate_simple_self_signed};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use tempfile::TempDir;

use crate::harness::{Node, PATIENCE, wait_until};

type Identity = CertifiedKey<KeyPair>;
type Stream = StreamOwned<ClientConnection, TcpStream>;

fn identity() -> Identity {
    generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

/// Writes the certificate of one and the key of another as Windows would, and returns the flags that name them.
fn install(directory: &TempDir, certified: &Identity, keyed: &Identity) -> [String; 2] {
    [("cert", certified.cert.pem()), ("key", keyed.signing_key.serialize_pem())].map(|(name, pem)| {
        let path = directory.path().join(name);
        fs::write(&path, format!("\u{feff}{}", pem.replace('\n', "\r\n"))).unwrap();
        format!("--tls-{name}={}", path.display())
    })
}

fn connect(node: &Node, trusted: &Identity, protocol: &str) -> io::Result<Stream> {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.cert.der().clone()).unwrap();
    #[expect(deprecated, reason = "it picks the one provider that is linked")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![protocol.into()];
    let mut connection = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let mut socket = TcpStream::connect(node.address())?;
    socket.set_read_timeout(Some(PATIENCE))?;
    connection.complete_io(&mut socket)?;
    assert_eq!(connection.alpn_protocol(), Some(protocol.as_bytes()));
    Ok(StreamOwned::new(connection, socket))
}

#[track_caller]
fn assert_served(mut stream: Stream) {
    write!(stream, "GET /_cluster/health?wait_for_nodes=>=1 HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        .unwrap();
    let reply = io::read_to_string(stream).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("green"), "{reply}");
}

#[test]
fn a_new_certificate_is_served_once_its_key_is_there_and_breaks_no_connection() {
    let (directory, old, new) = (TempDir::new().unwrap(), identity(), identity());
    let node = Node::with_flags(&install(&directory, &old, &old).each_ref().map(String::as_str));
    assert!(node.stdout().contains("https://"));
    assert!(node.try_send("GET", "/", &[], "").is_err());
    let _silent = node.connect();
    let open = connect(&node, &old, "http/1.1").unwrap();

    install(&directory, &new, &old);
    wait_until("the node has seen it", || node.log().contains("keeping the old certificate"));
    assert_served(connect(&node, &old, "http/1.1").unwrap());

    install(&directory, &new, &new);
    wait_until("the new certificate is served", || connect(&node, &new, "http/1.1").is_ok());
    assert!(connect(&node, &old, "http/1.1").is_err());
    assert_served(open);

    const SETTINGS: u8 = 4;
    let (mut stream, mut frame) = (connect(&node, &new, "h2").unwrap(), [0; 9]);
    stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").unwrap();
    stream.read_exact(&mut frame).unwrap();
    assert_eq!(frame[3], SETTINGS);
}

#[test]
fn a_node_does_not_start_without_a_certificate_and_its_key() {
    let (data, directory) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let flags = install(&directory, &identity(), &identity());
    let start = || Node::fail_to_start_with(data.path(), "127.0.0.1:0", &flags.each_ref().map(String::as_str));
    assert!(start().contains("--tls-key does not fit --tls-cert"));
    fs::write(directory.path().join("key"), "").unwrap();
    assert!(start().contains("--tls-key holds no"));
    fs::remove_file(directory.path().join("cert")).unwrap();
    assert!(start().contains("cannot read"));
}

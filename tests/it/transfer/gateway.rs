//! An HTTP server on loopback that gives each request to a test, which may pass it on to a node.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::harness::{Client, Reply};

pub(super) struct Request {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub body: String,
}

impl Request {
    pub(super) fn pass_to(&self, node: &Client) -> Reply {
        node.send(&self.method, &self.path, &self.body)
    }
}

/// Returns the URL. A request that `answer` has no reply to loses its connection.
pub(super) fn serve(answer: impl Fn(Request) -> Option<Reply> + Send + Sync + 'static) -> String {
    format!("http://{}", listen(None, answer))
}

/// The same over TLS. Also returns the certificate of its own authority, as PEM.
pub(super) fn serve_tls(answer: impl Fn(Request) -> Option<Reply> + Send + Sync + 'static) -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "it picks the one provider that is linked")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate.into()], key).unwrap();
    (format!("https://{}", listen(Some(Arc::new(config)), answer)), authority.pem())
}

fn listen(tls: Option<Arc<ServerConfig>>, answer: impl Fn(Request) -> Option<Reply> + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (tls, answer) = (tls.clone(), answer.clone());
            thread::spawn(move || match tls {
                Some(tls) => exchange(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &*answer),
                None => exchange(stream, &*answer),
            });
        }
    });
    address
}

fn exchange(stream: impl Read + Write, answer: &impl Fn(Request) -> Option<Reply>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head = (&mut stream).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).map(String::from);
    let Some([method, path, _]) =
        head.first().and_then(|line| <[_; 3]>::try_from(Vec::from_iter(line.split(' '))).ok())
    else {
        return Ok(());
    };
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let (authorization, body) = (header("authorization: "), String::from_utf8(body).unwrap());
    if let Some(Reply { status, body }) =
        answer(Request { method: method.into(), path: path.into(), authorization, body })
    {
        let body = body.to_string();
        let reply = format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(reply.as_bytes())?;
    }
    stream.get_mut().flush()
}

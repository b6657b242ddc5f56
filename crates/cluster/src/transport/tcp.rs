//! Calls and replies over TCP: a length, then that many bytes.
//!
//! A connection carries one call at a time. So a file or a large batch never delays a heartbeat, and closing the
//! connection is all that cancelling takes.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Buf;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::MAX_MESSAGE_BYTES;
use crate::{Answer, Network};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_IDLE_CONNECTIONS: usize = 64;

#[derive(Default)]
pub(crate) struct Tcp {
    listener: Mutex<Option<TcpListener>>,
    idle: Mutex<HashMap<SocketAddr, Vec<Connection>>>,
}

impl Tcp {
    async fn connection(&self, address: SocketAddr) -> io::Result<Connection> {
        let reuse = |idle: &mut Vec<Connection>| std::iter::from_fn(|| idle.pop()).find(Connection::is_open);
        if let Some(connection) = self.idle.lock().get_mut(&address).and_then(reuse) {
            return Ok(connection);
        }
        // A new connection may mean that a node has moved, and left those to its old address behind.
        self.idle.lock().retain(|_, idle| idle.iter().any(Connection::is_open));
        Connection::new(timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await??)
    }
}

#[async_trait]
impl Network for Tcp {
    async fn bind(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind(address).await?;
        self.listener.lock().insert(listener).local_addr()
    }

    async fn serve(&self, answer: Answer) {
        let Some(listener) = self.listener.lock().take() else { return };
        let mut connections = JoinSet::new();
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(connections.spawn(answer_calls(stream, answer.clone()))),
                Err(error) => {
                    tracing::warn!("cannot accept a connection from another node: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
            // A connection ends when its peer closes it, which is no news.
            while connections.try_join_next().is_some() {}
        }
    }

    async fn exchange(&self, address: SocketAddr, call: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut connection = self.connection(address).await?;
        connection.send(call).await?;
        let reply = connection.receive().await?;
        let mut idle = self.idle.lock();
        let idle = idle.entry(address).or_default();
        idle.extend((idle.len() < MAX_IDLE_CONNECTIONS).then_some(connection));
        Ok(reply)
    }
}

async fn answer_calls(stream: TcpStream, answer: Answer) -> io::Result<()> {
    let mut connection = Connection::new(stream)?;
    loop {
        let reply = answer(connection.receive().await?).await;
        connection.send(reply).await?;
    }
}

struct Connection(BufReader<TcpStream>);

impl Connection {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Whether an idle connection is still open, as far as this side has heard.
    fn is_open(&self) -> bool {
        self.0.get_ref().try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    async fn send(&mut self, message: Vec<u8>) -> io::Result<()> {
        let len = (message.len() as u32).to_le_bytes();
        self.0.get_mut().write_all_buf(&mut Buf::chain(len.as_slice(), message.as_slice())).await
    }

    async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let len = self.0.read_u32_le().await? as usize;
        if len > MAX_MESSAGE_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A length alone reserves little: the buffer grows as the bytes arrive.
        let mut bytes = Vec::with_capacity(len.min(8 << 20));
        (&mut self.0).take(len as u64).read_to_end(&mut bytes).await?;
        if bytes.len() == len { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

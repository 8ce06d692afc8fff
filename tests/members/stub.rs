//! An HTTP server with canned replies, for what relays do that the scripted model does not.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub enum Reply {
    Json(u16, Value),
    Bytes(Vec<u8>),
    Redirect(String),
    Never,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET /v1/models`.
    pub target: String,
    pub headers: String,
    pub body: String,
}

pub struct Stub {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Stub {
    /// It answers by the request's target, until the test ends.
    pub async fn start(answer: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stub = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, answer) = (stub.requests.clone(), Arc::new(answer));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (requests, answer) = (requests.clone(), answer.clone());
                tokio::spawn(async move {
                    let mut stream = BufReader::new(stream);
                    let request = read(&mut stream).await?;
                    let reply = answer(&request.target);
                    requests.lock().push(request);
                    write(stream.into_inner(), reply).await
                });
            }
        });
        stub
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }
}

async fn read(stream: &mut BufReader<TcpStream>) -> Option<Request> {
    let mut headers = String::new();
    while !headers.ends_with("\r\n\r\n") {
        stream.read_line(&mut headers).await.ok().filter(|count| *count > 0)?;
    }
    let length = headers.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).await.ok()?;
    let target = headers.split(" HTTP/").next()?.to_owned();
    Some(Request { target, headers, body: String::from_utf8_lossy(&body).into_owned() })
}

async fn write(mut stream: TcpStream, reply: Reply) -> Option<()> {
    let (status, header, body) = match reply {
        Reply::Json(status, value) => (status, "content-type: application/json".into(), value.to_string().into_bytes()),
        Reply::Bytes(bytes) => (200, "content-type: image/png".into(), bytes),
        Reply::Redirect(url) => (307, format!("location: {url}"), Vec::new()),
        Reply::Never => std::future::pending().await,
    };
    let head =
        format!("HTTP/1.1 {status} Stub\r\n{header}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
    stream.write_all(&[head.into_bytes(), body].concat()).await.ok()
}

//! A toolbox as an MCP server on loopback, for members that run as processes.
//!
//! Each attempt has its own port and token, so nothing listens while no member works.

mod handler;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::header::AUTHORIZATION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use self::handler::Handler;
use super::{Job, Toolbox};
use crate::model::Fault;

/// After a failed `accept`, which usually means that the process has no file descriptors left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Dropping it closes the port and its connections, and aborts the calls that are still running.
pub struct Served {
    pub url: String,
    /// The value of the `Authorization` header. It must reach the agent by a pipe: never an argument, variable or file.
    pub authorization: SecretString,
    _open: DropGuard,
}

impl Served {
    /// The server's name in the agent's settings.
    pub const NAME: &str = "council";
    /// How long an agent should wait for a call. The attempt's own limits end it sooner.
    pub const CALL_LIMIT: Duration = Duration::from_secs(20 * 24 * 3600);

    /// Absent where the job has no tools.
    pub async fn for_job(job: &Job) -> Result<Option<Self>, Fault> {
        match job.outfit.toolbox.clone().filter(|toolbox| !toolbox.tools().is_empty()) {
            Some(toolbox) => Self::start(toolbox).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn start(toolbox: Arc<dyn Toolbox>) -> Result<Self, Fault> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.and_then(|it| Ok((it.local_addr()?, it)));
        let (address, listener) = bound.map_err(|cause| {
            fault!(
                Setup,
                "无法在 127.0.0.1 上为成员提供工具：{cause}",
                "The member's tools cannot be served on 127.0.0.1: {cause}"
            )
        })?;
        let authorization =
            SecretString::from(format!("Bearer {}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()));
        let closed = CancellationToken::new();
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_cancellation_token(closed.clone());
        let handler = Handler { toolbox, closed: closed.clone() };
        let mcp = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        let door = Arc::new(Door { mcp, authorization: authorization.clone(), closed: closed.clone() });
        tokio::spawn(closed.clone().run_until_cancelled_owned(door.listen(listener)));
        Ok(Self { url: format!("http://{address}/mcp"), authorization, _open: closed.drop_guard() })
    }
}

struct Door {
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
    authorization: SecretString,
    closed: CancellationToken,
}

impl Door {
    async fn listen(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    tokio::spawn(self.closed.clone().run_until_cancelled_owned(self.clone().serve(stream)));
                }
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream) {
        let answer = service_fn(|request| async {
            if self.admits(&request) {
                return Ok::<_, Infallible>(self.mcp.handle(request).await);
            }
            let mut refusal = Response::new(Empty::new().boxed());
            *refusal.status_mut() = StatusCode::UNAUTHORIZED;
            Ok(refusal)
        });
        // Without it small replies wait for the peer's delayed acknowledgement, and are only slower.
        let _ = stream.set_nodelay(true);
        // A broken connection is the agent's to report.
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), answer).await;
    }

    fn admits(&self, request: &Request<Incoming>) -> bool {
        let given = request.headers().get(AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        !self.closed.is_cancelled() && given.ct_eq(self.authorization.expose_secret().as_bytes()).into()
    }
}

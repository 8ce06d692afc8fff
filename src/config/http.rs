//! The requests we make ourselves.

use std::error::Error;
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Proxy, RequestBuilder, StatusCode};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::proxy::is_loopback;
use super::{Endpoint, request_fault};
use crate::model::Fault;

const CONNECT: Duration = Duration::from_secs(15);
/// For a question about the endpoint. An image request has its member's deadline instead.
const QUESTION: Duration = Duration::from_secs(20);
const REDIRECTS: usize = 5;
/// The largest reply, in MiB.
const LARGEST: usize = 64;

/// A request that brought no usable reply.
pub struct Failure {
    pub status: Option<u16>,
    pub words: String,
}

impl Failure {
    pub fn new(words: impl Into<String>) -> Self {
        Self { status: None, words: words.into() }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The innermost cause is the telling one, and a URL may be signed.
        let error = error.without_url();
        let cause = std::iter::successors(error.source(), |cause| Error::source(*cause)).last();
        Self::new(cause.unwrap_or(&error).to_string())
    }
}

/// One endpoint's API. Its key follows no redirect to another origin.
pub struct Api<'a> {
    endpoint: &'a Endpoint,
    client: Client,
}

impl<'a> Api<'a> {
    pub async fn new(endpoint: &'a Endpoint, proxy: Option<&str>) -> Result<Self, Fault> {
        let same_origin = || {
            Policy::custom(|step| {
                let home = step.previous().first().is_some_and(|first| first.origin() == step.url().origin());
                if home && step.previous().len() <= REDIRECTS { step.follow() } else { step.stop() }
            })
        };
        match client(&endpoint.base, proxy, same_origin).await {
            Ok(client) => Ok(Self { endpoint, client }),
            Err(failure) => Err(request_fault(Some(endpoint), None, &failure.words)),
        }
    }

    /// `path` follows `/v1/`.
    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path).bearer_auth(self.key())
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path).bearer_auth(self.key()).timeout(QUESTION)
    }

    pub fn get_anthropic(&self, path: &str) -> RequestBuilder {
        let request = self.request(Method::GET, path).header("anthropic-version", "2023-06-01").timeout(QUESTION);
        // A key that cannot be a header is left out, and the endpoint's refusal names its setting.
        HeaderValue::from_str(self.key()).into_iter().fold(request, |request, key| request.header("x-api-key", key))
    }

    pub fn fault(&self, failure: Failure) -> Fault {
        request_fault(Some(self.endpoint), failure.status, &failure.words)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/v1/{path}", self.endpoint.base))
    }

    fn key(&self) -> &str {
        self.endpoint.key.expose_secret().trim()
    }
}

pub async fn fetch_json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Failure> {
    let body = fetch(request).await?;
    serde_json::from_slice(&body).map_err(|_| Failure::new(format!("unexpected reply: {}", message_of(&body))))
}

/// Fetches `url` with no key.
pub async fn download(url: &str, proxy: Option<&str>) -> Result<Vec<u8>, Failure> {
    fetch(client(url, proxy, || Policy::limited(REDIRECTS)).await?.get(url)).await
}

async fn fetch(request: RequestBuilder) -> Result<Vec<u8>, Failure> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > LARGEST << 20 {
            let status = Some(StatusCode::PAYLOAD_TOO_LARGE.as_u16());
            return Err(Failure { status, words: format!("the reply is larger than {LARGEST} MiB") });
        }
        body.extend_from_slice(&chunk);
    }
    match response.status() {
        status if status.is_success() => Ok(body),
        status => Err(Failure { status: Some(status.as_u16()), words: format!("{status}: {}", message_of(&body)) }),
    }
}

fn message_of(body: &[u8]) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let message = ["/error/message", "/error", "/message"].into_iter().find_map(|at| reply.pointer(at)?.as_str());
    message.map_or_else(|| String::from_utf8_lossy(body).into_owned(), str::to_owned)
}

/// Without a proxy of ours, the user's proxy variables apply, as they do to the CLIs.
pub(crate) async fn client(target: &str, proxy: Option<&str>, redirects: fn() -> Policy) -> Result<Client, Failure> {
    let (direct, proxy) = (is_loopback(target), proxy.map(Proxy::all).transpose()?);
    let builder = move || {
        let agent = concat!("dsh-council/", env!("CARGO_PKG_VERSION"));
        let builder = Client::builder().user_agent(agent).connect_timeout(CONNECT).redirect(redirects());
        if direct { builder.no_proxy() } else { proxy.iter().cloned().fold(builder, reqwest::ClientBuilder::proxy) }
    };
    // Building reads the system's certificates. A system without any can still speak plain HTTP.
    let built = tokio::task::spawn_blocking(move || {
        // It fails only when an earlier call has installed it.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but cross-compiles without CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        builder().build().or_else(|_| builder().tls_certs_only([]).build())
    });
    Ok(built.await.map_err(|cause| Failure::new(cause.to_string()))??)
}

//! One attempt's connection to one of the user's MCP servers.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::model::Tool;
use rmcp::service::RunningService;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{Peer, RoleClient, ServiceExt};
use secrecy::SecretString;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::config::{McpServer, client, create_private_dir, scrub, set_proxy};
use crate::member::acp::secret;
use crate::member::{Job, Members};
use crate::model::{Fault, Text, preview, references, tail};
use crate::process::{Child, Clip, Command, Pipes, environment, find_program};

/// Long enough for `npx` to fetch a server.
const START_LIMIT: Duration = Duration::from_secs(120);
const GOODBYE: Duration = Duration::from_secs(1);
/// The reference that stands for the attempt's directory.
const MEMBER_DIR: &str = "MEMBER_DIR";

/// What has been started so far, so that a start that fails is wound up like any other.
#[derive(Default)]
pub struct Link {
    secrets: Vec<SecretString>,
    service: Option<RunningService<RoleClient, ()>>,
    process: Option<(Child, JoinHandle<String>)>,
}

#[derive(Clone, Debug)]
pub struct Offer {
    pub peer: Peer<RoleClient>,
    pub tools: Vec<Tool>,
    secrets: Vec<SecretString>,
}

impl Offer {
    /// A transport's error may quote the address.
    pub fn scrub(&self, words: &str) -> String {
        scrubbed(&self.secrets, words)
    }
}

fn scrubbed(secrets: &[SecretString], words: &str) -> String {
    secrets.iter().fold(words.into(), |words, secret| scrub(secret, &words))
}

impl Link {
    pub async fn open(
        &mut self,
        members: &Members,
        job: &Job,
        server: &McpServer,
        stop: &CancellationToken,
    ) -> Result<Offer, Text> {
        let server = stop.run_until_cancelled(self.resolve(members, job, server.clone())).await;
        let server = server.ok_or_else(|| Fault::cancelled().text)??;
        let connect = async {
            match server {
                McpServer::Program { command, args, env } => self.start(members, job, &command, args, env).await,
                McpServer::Remote { url, headers } => self.dial(job, url, headers).await,
            }
        };
        let cause = match stop.run_until_cancelled(timeout(START_LIMIT, connect)).await {
            Some(Ok(Ok(offer))) => return Ok(offer),
            Some(Ok(Err(cause))) => cause,
            Some(Err(_)) | None => format!("no answer in {} s", START_LIMIT.as_secs()),
        };
        let log = self.close().await;
        let [cause, log] = [cause, log].map(|words| scrubbed(&self.secrets, &words));
        Err(Text::verbatim(preview(&format!("{} {}", preview(&cause, 300), tail(&log, 300)), 600)))
    }

    /// Returns when the server's processes are gone, with the end of its log.
    pub async fn close(&mut self) -> String {
        if let Some(mut service) = self.service.take() {
            // A server that does not say goodbye is ended all the same.
            let _ = service.close_with_timeout(GOODBYE).await;
        }
        let Some((mut child, log)) = self.process.take() else { return String::new() };
        child.end().await;
        timeout(GOODBYE, log).await.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// Fills in the references.
    async fn resolve(&mut self, members: &Members, job: &Job, mut server: McpServer) -> Result<McpServer, Text> {
        let mut public = environment(&members.env);
        public.insert(MEMBER_DIR.into(), job.dir.display().to_string());
        for template in server.values_mut() {
            let mut value = String::new();
            for (text, name) in references(template) {
                value.push_str(text);
                let Some(name) = name else { continue };
                let found = match public.get(name) {
                    Some(found) => Some(found.clone()),
                    None if name.to_ascii_uppercase().starts_with("COUNCIL_") => {
                        return Err(text!("{name} 只供本插件使用", "{name} is for this plugin alone"));
                    }
                    None => secret(members, name).await.map_err(|fault| fault.text)?,
                };
                let found = found.ok_or_else(|| {
                    text!(
                        "DSH 的凭据和环境变量里都没有 {name}",
                        "{name} is not set in DSH's credentials or environment"
                    )
                })?;
                self.secrets.extend((!public.contains_key(name)).then(|| found.as_str().into()));
                value.push_str(&found);
            }
            *template = value;
        }
        Ok(server)
    }

    async fn start(
        &mut self,
        members: &Members,
        job: &Job,
        program: &str,
        args: Vec<String>,
        own: BTreeMap<String, String>,
    ) -> Result<Offer, String> {
        let mut env = environment(&members.env);
        set_proxy(&mut env, job.proxy.as_deref());
        env.extend(own);
        let mut argv = find_program(Path::new(program), &env).ok_or("its command was not found")?;
        argv.extend(args.into_iter().map(Into::into));
        // It is not confined, and `npx` or `python -m` would run what a member has left in its own directory.
        let dir = members.paths.mcp_home();
        create_private_dir(&dir).map_err(|cause| cause.to_string())?;
        let spawned = members.supervisor.spawn(Command::new(argv, dir, env)).await;
        let (child, Pipes { stdin, stdout, stderr }) = spawned.map_err(|cause| cause.to_string())?;
        self.process = Some((child, tokio::spawn(last_words(stderr))));
        self.greet((stdout, stdin)).await
    }

    async fn dial(&mut self, job: &Job, url: String, headers: BTreeMap<String, String>) -> Result<Offer, String> {
        let header = |(name, value): (String, String)| {
            let parsed = name.parse::<HeaderName>().ok().zip(value.trim().parse::<HeaderValue>().ok());
            parsed.ok_or_else(|| format!("{name} cannot be sent as a header"))
        };
        let headers = headers.into_iter().map(header).collect::<Result<HashMap<_, _>, _>>()?;
        // The headers follow no redirect.
        let client = client(&url, job.proxy.as_deref(), Policy::none).await.map_err(|failure| failure.words)?;
        let spellings = url::Url::parse(&url).map(String::from).into_iter().chain([url.clone()]);
        self.secrets.splice(..0, spellings.map(Into::into));
        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
        self.greet(StreamableHttpClientTransport::with_client(client, config)).await
    }

    async fn greet<E: std::error::Error + Send + Sync + 'static, A>(
        &mut self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Offer, String> {
        let service = self.service.insert(().serve(transport).await.map_err(|cause| cause.to_string())?);
        let tools = service.list_all_tools().await.map_err(|cause| cause.to_string())?;
        Ok(Offer { peer: service.peer().clone(), tools, secrets: self.secrets.clone() })
    }
}

async fn last_words(mut stderr: ChildStderr) -> String {
    let (mut clip, mut buffer) = (Clip::new(0, 8 << 10), [0; 4096]);
    while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
        clip.push(&buffer[..count]);
    }
    clip.text()
}

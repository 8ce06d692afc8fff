//! The user's MCP servers, as more tools in an attempt's toolbox.
//!
//! We are the client, whatever the member's kind, so a server's secrets never reach an agent.

mod link;

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, EmbeddedResource, ResourceContents};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::link::{Link, Offer};
use super::{Activity, Job, Members, Sink, Toolbox};
use crate::config::McpServer;
use crate::model::Text;
use crate::ports::ChildTool;

/// Models take names of 64 characters, and the CLIs put `mcp__council__` in front.
const LONGEST_NAME: usize = 50;

pub struct Servers(Vec<Link>);

impl Servers {
    /// Adds the tools of the job's servers to its toolbox. The member works without a server that fails, and a note says so.
    pub async fn connect(members: &Members, job: &mut Job, sink: Sink<'_>, stop: &CancellationToken) -> Self {
        let connect = |chosen| Self::open(members, job, chosen, stop);
        let connected = join_all(job.outfit.mcp.iter().map(connect)).await;
        let (mut links, mut bundle) = (Vec::new(), Bundle { own: job.outfit.toolbox.clone(), foreign: Vec::new() });
        for (name, link, offer) in connected {
            links.push(link);
            match offer {
                Ok(offer) => bundle.add(&name, Arc::new(offer)),
                Err(_) if stop.is_cancelled() => {}
                Err(cause) => sink(Activity::Note(
                    text!("成员没有得到 MCP 服务器 {name}", "The member works without the MCP server {name}")
                        .because(&cause),
                )),
            }
        }
        if !bundle.foreign.is_empty() {
            job.outfit.toolbox = Some(Arc::new(bundle));
        }
        Self(links)
    }

    async fn open(
        members: &Members,
        job: &Job,
        (name, server): &(String, Option<McpServer>),
        stop: &CancellationToken,
    ) -> (String, Link, Result<Offer, Text>) {
        let mut link = Link::default();
        let offer = match server {
            Some(server) => link.open(members, job, server, stop).await,
            None => Err(text!("mcpServers 里没有这个名称", "mcpServers has no such name")),
        };
        (name.clone(), link, offer)
    }

    pub async fn close(mut self) {
        join_all(self.0.iter_mut().map(Link::close)).await;
    }
}

#[derive(Debug)]
struct Bundle {
    own: Option<Arc<dyn Toolbox>>,
    foreign: Vec<Foreign>,
}

#[derive(Debug)]
struct Foreign {
    shown: ChildTool,
    real_name: String,
    server: Arc<Offer>,
}

impl Bundle {
    fn add(&mut self, server_name: &str, server: Arc<Offer>) {
        for tool in &server.tools {
            let plain = format!("{server_name}__{}", tool.name).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            let mut name = plain[..plain.len().min(LONGEST_NAME)].to_owned();
            if self.foreign.iter().any(|other| other.shown.name == name) {
                name = format!("{}_{}", &name[..name.len().min(LONGEST_NAME - 6)], self.foreign.len());
            }
            let description = tool.description.as_deref().unwrap_or_default().into();
            let shown = ChildTool { name, description, parameters: Value::Object((*tool.input_schema).clone()) };
            self.foreign.push(Foreign { shown, real_name: tool.name.to_string(), server: server.clone() });
        }
    }
}

impl Toolbox for Bundle {
    fn tools(&self) -> Vec<ChildTool> {
        let own = self.own.iter().flat_map(|own| own.tools());
        own.chain(self.foreign.iter().map(|tool| tool.shown.clone())).collect()
    }

    fn call(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>> {
        self.call_in_full(name, arguments, abort).map(as_text).boxed()
    }

    fn call_in_full(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, CallToolResult> {
        let failure = |words: String| CallToolResult::error(vec![ContentBlock::text(words)]);
        let (tool, own) = (self.foreign.iter().find(|tool| tool.shown.name == name), self.own.as_ref());
        let (server, request) = match (tool, own) {
            (Some(tool), _) => (tool.server.clone(), CallToolRequestParams::new(tool.real_name.clone())),
            (None, Some(own)) => return own.call_in_full(name, arguments, abort),
            (None, None) => return std::future::ready(failure(format!("There is no tool {name}"))).boxed(),
        };
        let request = request.with_arguments(arguments.as_object().cloned().unwrap_or_default());
        async move {
            match abort.run_until_cancelled(server.peer.call_tool(request)).await {
                Some(Ok(result)) => result,
                Some(Err(cause)) => failure(server.scrub(&cause.to_string())),
                None => failure("Stopped.".into()),
            }
        }
        .boxed()
    }
}

fn as_text(result: CallToolResult) -> Result<String, String> {
    let words = |block: ContentBlock| match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(EmbeddedResource {
            resource: ResourceContents::TextResourceContents { text, .. },
            ..
        }) => text,
        _ => "[The tool also returned a picture or a file, which this member cannot be shown.]".into(),
    };
    let text = match result.structured_content.filter(|_| result.content.is_empty()) {
        Some(value) => value.to_string(),
        None => result.content.into_iter().map(words).collect::<Vec<_>>().join("\n"),
    };
    if result.is_error == Some(true) { Err(text) } else { Ok(text) }
}

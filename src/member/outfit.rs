//! What a member has for one attempt beyond its prompt and its sandbox.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use crate::config::McpServer;
use crate::model::{AttemptId, Capabilities, Grant, Kind, Kit, Text};
use crate::ports::ChildTool;

#[derive(Clone, Debug, Default)]
pub struct Outfit {
    pub kit: Kit,
    pub toolbox: Option<Arc<dyn Toolbox>>,
    pub inbox: Option<Inbox>,
    /// Whether the user can be asked when the member wants to go beyond its sandbox. Otherwise that is denied.
    pub may_ask: bool,
    /// Whether someone else can take over, so that an endpoint's outage ends the attempt and is not waited out.
    pub has_fallback: bool,
    /// How long a rate limit or an outage is waited out. With none, only the agent's own retries are made.
    pub patience: Duration,
    /// The user's MCP servers by name, each absent if the settings do not define it.
    pub mcp: Vec<(String, Option<McpServer>)>,
}

impl Outfit {
    /// Whether we end a try at its first rate limit. Otherwise the agent's own retries are the only hope.
    pub(super) fn minds_limits(&self) -> bool {
        self.has_fallback || !self.patience.is_zero()
    }

    /// The next steer. It never comes where there is no inbox, or that has closed. Dropping the future loses none.
    pub(super) async fn next_steer(&self) -> Steer {
        let next = async { self.inbox.as_ref()?.lock().await.recv().await };
        let Some(steer) = next.await else { return std::future::pending().await };
        steer
    }

    /// What the kit asks for that this kind cannot do.
    pub(super) fn shortfalls(&self, kind: Kind) -> Vec<Text> {
        let (kit, can) = (&self.kit, Capabilities::of(kind));
        let tokens = kit.max_tokens.filter(|_| !can.caps_tokens).map(|most| {
            text!(
                "{kind} 成员无法限制单次输出，maxTokens（{most}）没有生效",
                "A {kind} member's output cannot be capped, so maxTokens ({most}) is not applied"
            )
        });
        let effort = kit.effort.as_ref().filter(|effort| !can.efforts.has(effort)).map(|effort| {
            text!(
                "{kind} 成员没有 {effort} 这一档推理强度，已使用默认值",
                "A {kind} member has no reasoning effort called {effort}, so it uses its default"
            )
        });
        let loose = can.writes_text && !can.narrows_tools;
        let shell = (loose && !kit.grants(Grant::Shell) && kit.looks_at_files()).then(|| {
            text!(
                "该角色不能运行命令，但 {kind} 成员要通过 shell 读文件，所以仍有一个受沙箱限制的 shell",
                "This role has no shell, but a {kind} member reads files through one, so it keeps it, inside its sandbox"
            )
        });
        let editor = (loose && !kit.grants(Grant::Write) && kit.grants(Grant::Shell)).then(|| {
            text!(
                "该角色不能编辑文件，但 {kind} 成员的编辑工具无法去掉，它能改动的范围与它的命令相同",
                "This role does not edit files, but a {kind} member keeps its editing tool, which reaches only what its commands do"
            )
        });
        [tokens, effort, shell, editor].into_iter().flatten().collect()
    }
}

/// Tools that the engine serves to one attempt. A call says nothing of who makes it: the toolbox knows.
pub trait Toolbox: Send + Sync + fmt::Debug {
    fn tools(&self) -> Vec<ChildTool>;

    /// Either text is for the model. A call may take hours, and must be awaited after `abort` too.
    fn call(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>>;

    /// The same for an agent that speaks MCP, whose results may hold pictures.
    fn call_in_full(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, CallToolResult> {
        let wrap = |result| match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        self.call(name, arguments, abort).map(wrap).boxed()
    }
}

/// Words for a member in the middle of its turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Steer {
    pub id: AttemptId,
    pub text: String,
}

/// A kind reports [`super::Activity::Heard`] for each that its model was given. The engine sends the rest again.
pub type Inbox = Arc<Mutex<mpsc::UnboundedReceiver<Steer>>>;

//! The host's own agent as a member.

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Answer, Job, Members, Sink};
use crate::model::{Fault, SessionId};

/// The subagents that are at work for us.
#[derive(Default)]
pub struct Children {}

impl Children {
    /// Why `child` may not make this tool call, if it may not.
    pub fn guard(&self, _child: &SessionId, _tool: &str, _arguments: &Value) -> Option<String> {
        None
    }
}

/// When `stop` fires this ends the subagent and its commands, and only then returns.
pub async fn run(_members: &Members, _job: &Job, _sink: Sink<'_>, _stop: &CancellationToken) -> Result<Answer, Fault> {
    Err(fault!(Setup, "这个版本不能运行 deepseek 成员", "This version cannot run deepseek members"))
}

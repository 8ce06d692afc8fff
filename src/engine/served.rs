//! Who calls one of our tools, and the toolbox through which a member does.

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Core;
use crate::flow::tools::definitions;
use crate::member::Toolbox;
use crate::model::*;
use crate::ports::ChildTool;

/// It comes from the host or from the attempt, and never from a call's arguments.
#[derive(Clone, Debug)]
pub(super) struct Caller {
    /// The root session, also for a member.
    pub session: SessionId,
    /// The host's ids for a call of the session's own agent.
    pub call_id: Option<String>,
    pub turn: Option<u64>,
    /// Absent for the session's own agent.
    pub member: Option<Post>,
}

/// The attempt that a member calls from.
#[derive(Clone, Debug)]
pub(super) struct Post {
    pub run: RunId,
    pub task: TaskId,
    pub attempt: AttemptId,
    pub seat: SeatId,
}

pub(super) struct Served {
    pub core: Arc<Core>,
    pub caller: Caller,
    pub names: Vec<String>,
}

impl Core {
    /// A member holds no slot while it waits for runs that it has started, which may need that very slot.
    async fn serve_member(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<super::ToolReply> {
        let post = caller.member.as_ref().filter(|_| crate::flow::team::budget::starts_runs(name));
        let key = post.map(|post| (post.run.clone(), post.attempt));
        let away = key.as_ref().map(|key| self.slots.step_out(&caller.session, key));
        let reply = self.dispatch(caller, name, arguments, abort).await;
        drop(away);
        if let Some(key) = &key {
            abort.run_until_cancelled(self.slots.turn(&caller.session, key)).await;
        }
        reply
    }
}

impl fmt::Debug for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.caller.fmt(f)
    }
}

impl Toolbox for Served {
    fn tools(&self) -> Vec<ChildTool> {
        let own = definitions().filter(|(name, ..)| self.names.iter().any(|own| own == name));
        own.map(|(name, about, schema)| ChildTool {
            name: name.into(),
            description: about.into(),
            parameters: schema(),
        })
        .collect()
    }

    fn call(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>> {
        let (core, caller, given) = (self.core.clone(), self.caller.clone(), self.names.contains(&name));
        let call = async move {
            if !given {
                return Err(format!("You do not have the tool {name}."));
            }
            // By itself, so that a member whose connection drops cannot leave a change half made.
            let tasks = core.tasks.clone();
            let reply = tasks.spawn(async move { core.serve_member(&caller, &name, arguments, &abort).await }).await;
            let reply = reply.map_err(|cause| format!("Internal error: {cause}"))?;
            reply.map(|reply| reply.text).map_err(|Error { text, .. }| {
                if text.zh == text.en { text.en } else { format!("{}\n{}", text.zh, text.en) }
            })
        };
        call.boxed()
    }
}

//! Dispatching, steering and releasing agents. The run does the rest, as for any other way.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Answer, Caller};
use crate::engine::Core;
use crate::engine::handle::Handle;
use crate::flow::chain::arguments::*;
use crate::flow::chain::not_blank;
use crate::flow::chain::policy::after_interruption;
use crate::flow::course::Course;
use crate::model::chain::*;
use crate::model::*;

impl Caller {
    fn party(&self) -> Party {
        self.post.as_ref().map_or(Party::Parent, |post| Party::Seat(post.seat))
    }
}

impl Core {
    pub(super) async fn agent_tool(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Answer {
        let own = |id: &str| self.with_session(&caller.root, |state| state.own_agent(id, &caller.actor));
        match (name, name.strip_prefix("dispatch_").and_then(ChainRole::named)) {
            (_, Some(role)) => {
                let PlainDispatch { prompt: task, .. } = decode(arguments)?;
                self.dispatch_role(caller, Dispatch { role, task, family: None, fresh: None, max_depth: None }, abort)
                    .await
            }
            ("chain_dispatch", _) => self.dispatch_role(caller, decode(arguments)?, abort).await,
            ("chain_release", _) => self.release_agents(caller, decode(arguments)?).await,
            ("list_agents", _) => Ok(json!({"agents": self.roster_view(caller).await?})),
            ("send_message", _) => {
                let SendMessage { agent_id, message } = decode(arguments)?;
                self.message_agent(caller, own(&agent_id)?, not_blank("message", &message)?, abort).await
            }
            ("interrupt_agent", _) => {
                let agent = own(&decode::<NamedAgent>(arguments)?.agent_id)?;
                Ok(json!({"ok": true, "stoppedTasks": self.stop_agents(caller, &[agent]).await?}))
            }
            _ => Err(error!(NotFound, "没有 {name} 这个工具", "There is no tool {name}").into()),
        }
    }

    fn chain_runs(&self, session: Option<&SessionId>) -> Vec<Handle> {
        self.runs_of(session).into_iter().filter(|run| run.way == Way::Chain).collect()
    }

    async fn dispatch_role(self: &Arc<Self>, caller: &Caller, asked: Dispatch, abort: &CancellationToken) -> Answer {
        asked.check(caller.actor.role, if caller.is_root() { 1 } else { 2 })?;
        let round = self.round_for(caller, asked.role).await?;
        let policy = self.table(&caller.project).await.policy(asked.role);
        let pick = self.change_session(&caller.root, |state| {
            state.pick(&asked, policy, &caller.actor, round.clone(), Moment::now())
        });
        let pick = pick.await??;
        self.retire(caller, &pick.replaced).await?;
        let given = self.give_task(caller, &pick.agent, pick.action(), asked.task, round, abort).await;
        if given.is_err() && pick.agent.uses == 1 {
            self.change_session(&caller.root, |state| state.agents.retain(|agent| *agent != pick.agent)).await?;
        }
        let (agent, replaced) = (&pick.agent, pick.replaced.iter().map(|old| &old.child_id).collect::<Vec<_>>());
        Ok(json!({
            "ok": true, "action": pick.action(), "role": agent.role, "family": agent.family, "childId": agent.child_id,
            "messageId": given?, "policy": policy, "replaced": replaced,
            "next": "End your turn. The answer comes as a message: do not poll.",
        }))
    }

    /// The open round, if there is one. At a limit it takes no more writing.
    async fn round_for(&self, caller: &Caller, role: ChainRole) -> Result<Option<String>> {
        let round = self.watched_round(&caller.project).await?;
        round.iter().filter(|_| role == ChainRole::Code).try_for_each(ChainRound::require_within_limits)?;
        Ok(round.map(|round| round.id))
    }

    /// A session that goes on without resuming gives up its interrupted dispatches. Resumed later, they would work
    /// beside the new ones in the same conversations, or bring back agents that were released. Returns what was lost.
    pub(super) async fn end_interrupted(self: &Arc<Self>, caller: &Caller) -> Vec<String> {
        if !caller.is_root() {
            return Vec::new();
        }
        let (session, mut lost) = (caller.root.clone(), Vec::new());
        let heads = self.read_runs(move |tables| tables.heads(Some(&session), None, crate::engine::history::PAGE));
        for RunHead { view, .. } in heads.await.unwrap_or_default() {
            if view.way == Way::Chain && view.status == RunStatus::Interrupted {
                // One that cannot be taken up cannot be resumed either.
                match Box::pin(self.act(&view.run_id, |course| Ok(course.abandon_dispatches()))).await {
                    Ok(lines) => lost.extend(lines),
                    Err(cause) => self.host.log(cause.to_string()),
                }
            }
        }
        lost
    }

    /// Returns the task's key.
    async fn give_task(
        self: &Arc<Self>,
        caller: &Caller,
        agent: &ChainAgent,
        action: &str,
        task: String,
        round: Option<String>,
        abort: &CancellationToken,
    ) -> Result<String> {
        let table = self.table_for(&caller.project, agent.role).await;
        let words = after_interruption(&task, &self.end_interrupted(caller).await);
        let (seat, by, post) =
            (agent.seat(table.route(agent.role), self.protocol_is_on()), caller.party(), caller.post.clone());
        let add = move |course: &mut Course| {
            if post.is_some_and(|post| !course.is_current(post.task, post.attempt)) {
                return Err(super::stale());
            }
            let id = course.dispatch(seat, words, by);
            Ok(course.task(id).view.key.clone())
        };
        let own = |run: &Handle| caller.post.as_ref().is_none_or(|post| post.run == run.id);
        let added = match self.chain_runs(Some(&caller.root)).into_iter().find(own) {
            Some(run) => run.offer(add, true).await,
            None => Err(add),
        };
        let key = match added {
            Ok(key) => key?,
            Err(_) if !caller.is_root() => return Err(super::stale()),
            Err(add) => {
                let group = Group { workspace_path: Some(caller.project.clone()), ..Group::new("".into(), "") };
                let mut head = RunHead::new(caller.root.clone(), group.id.clone(), task.clone(), now());
                (head.view.way, head.view.turn) = (Way::Chain, caller.turn);
                // Its state is large, and every caller above would hold a copy of it on the stack.
                let founded = Box::pin(self.found(head, group, abort, add)).await;
                founded.map_err(|cause| Error { code: Code::SpawnFailed, ..cause })?.1
            }
        };
        let record = DispatchRecord {
            role: agent.role,
            family: agent.family.clone(),
            child_id: agent.child_id.clone(),
            action: action.into(),
            task: preview(&task, 500),
            by_role: caller.actor.role,
            by_session: caller.actor.session.clone(),
            at: Moment::now(),
        };
        if let Some(round) = round {
            self.note(&caller.project, &round, |round| round.dispatches.push(record)).await?;
        }
        Ok(key)
    }

    /// An agent at work hears it in mid-turn. For one that is idle it is a new task.
    async fn message_agent(
        self: &Arc<Self>,
        caller: &Caller,
        agent: ChainAgent,
        text: String,
        abort: &CancellationToken,
    ) -> Answer {
        let round = self.round_for(caller, agent.role).await?;
        for run in self.chain_runs(Some(&caller.root)) {
            let (child, text, from) = (agent.child_id.clone(), text.clone(), caller.party());
            if let Some(id) =
                run.offer(move |course| course.tell_agent(&child, &text, from), true).await.unwrap_or(Ok(None))?
            {
                return Ok(json!({"ok": true, "messageId": format!("m{}", id.0)}));
            }
        }
        Ok(json!({"ok": true, "messageId": self.give_task(caller, &agent, "reuse", text, round, abort).await?}))
    }

    /// Returns when their processes are gone.
    async fn stop_agents(self: &Arc<Self>, caller: &Caller, agents: &[ChainAgent]) -> Result<usize> {
        if agents.is_empty() {
            return Ok(0);
        }
        let mut stopped = self.end_interrupted(caller).await.len();
        for run in self.chain_runs(Some(&caller.root)) {
            let ids: Vec<_> = agents.iter().map(|agent| agent.child_id.clone()).collect();
            stopped += run.offer(move |course| Ok(course.stop_agents(&ids)), true).await.unwrap_or(Ok(0))?;
        }
        Ok(stopped)
    }

    async fn retire(self: &Arc<Self>, caller: &Caller, agents: &[ChainAgent]) -> Result<()> {
        self.stop_agents(caller, agents).await?;
        for agent in agents {
            self.chain.forget(&agent.child_id);
            let id = MemberId(agent.child_id.to_string());
            self.write(move |tables| tables.forget(&id)).await?;
        }
        Ok(())
    }

    async fn release_agents(self: &Arc<Self>, caller: &Caller, asked: Release) -> Answer {
        let (released, refused) =
            self.change_session(&caller.root, |state| state.release(&asked, &caller.actor)).await?;
        self.retire(caller, &released).await?;
        let row = |agent: &ChainAgent| json!({"key": agent.key, "childId": agent.child_id});
        let mut reply = json!({"ok": true, "released": released.iter().map(row).collect::<Vec<_>>()});
        if !refused.is_empty() {
            let refusal = |agent: &ChainAgent| {
                let reason = format!("Only {}, which dispatched it, can release it.", agent.parent_session_id);
                json!({"key": agent.key, "childId": agent.child_id, "reason": reason})
            };
            reply["refused"] = refused.iter().map(refusal).collect();
        }
        Ok(reply)
    }

    /// Those of all the project's sessions.
    pub(super) async fn busy_agents(&self, project: &Path) -> Result<Vec<String>> {
        let mut busy = Vec::new();
        for run in self.chain_runs(None) {
            let dir = project.to_owned();
            let look =
                move |course: &mut Course| Ok(if course.founding().dir == dir { course.at_work() } else { Vec::new() });
            busy.extend(run.offer(look, false).await.unwrap_or(Ok(Vec::new()))?.iter().map(SessionId::to_string));
        }
        Ok(busy)
    }

    pub(super) async fn roster_view(&self, caller: &Caller) -> Result<Value> {
        let (busy, agents) = (
            self.busy_agents(&caller.project).await?,
            self.with_session(&caller.root, |state| Ok(state.agents.clone()))?,
        );
        let row = |agent: &ChainAgent| {
            let mut row = json!(agent);
            row["status"] = json!(if busy.contains(&agent.child_id.0) { "working" } else { "idle" });
            row
        };
        Ok(agents.iter().map(row).collect())
    }
}

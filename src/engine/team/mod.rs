//! The team runtime's tools: finding the caller's team, and what needs the host.

mod recruit;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::served::Caller;
use super::site::real_directory;
use super::tools::data;
use super::{Core, ToolReply, blocking};
use crate::flow::course::Course;
use crate::flow::team::tools::*;
use crate::flow::team::{Who, key_of};
use crate::model::*;
use crate::ports::{HostRequest, HostSession};
use crate::store::read_project;

const MAX_GOAL: usize = 64 << 10;

impl Core {
    /// A model reads only a refusal's text, so that begins with the code.
    pub(super) async fn team_tool(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        let reply = match self.mode_of(&self.snapshot(), &caller.session) {
            Mode::Solo | Mode::Council if caller.member.is_none() => {
                Err(error!(Conflict, "这个会话不在团队模式", "This session is not in team mode"))
            }
            _ if name == "team_budget" => {
                async { self.team_budget(caller, decode(arguments)?, abort).await }.await.map(data)
            }
            _ => match Box::pin(self.role_tool_call(caller, name, &arguments, abort)).await.transpose() {
                Some(reply) => reply.map(data),
                None => Box::pin(self.runtime_tool(caller, name, arguments, abort)).await.map(data),
            },
        };
        reply.map_err(Error::with_code)
    }

    async fn runtime_tool(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<Value> {
        let who = caller.member.as_ref().map_or(Who::Captain, |post| Who::Member {
            seat: post.seat,
            task: post.task,
            attempt: post.attempt,
        });
        let shared = SHARED.contains(&name);
        if who != Who::Captain && !shared {
            return Err(error!(NotCaptain, "只有队长能用 {name}", "Only the captain can use {name}"));
        }
        match name {
            "team_create" => self.create_team(caller, decode(arguments)?, abort).await,
            "team_delete" => self.delete_team(&caller.session, decode(arguments)?, abort).await,
            "team_member_add" => {
                let team = self.own_team(&caller.session, shared).await?;
                let recruit = self.recruit(caller, decode(arguments)?).await?;
                self.act(&team, |course| course.add_mate(recruit)).await
            }
            "team_member_remove" => {
                self.in_team(caller, shared, arguments, |course, asked: MemberRemove| course.remove_mate(&asked.name))
                    .await
            }
            "team_create_task" => {
                let (team, asked) = (self.own_team(&caller.session, shared).await?, decode(arguments)?);
                self.with_checks(&team, |course| course.create_task(asked)).await
            }
            "team_claim_task" => {
                self.in_team(caller, shared, arguments, move |course, asked| course.claim_task(who, asked)).await
            }
            "team_update_task" => {
                self.in_team(caller, shared, arguments, move |course, asked| course.update_task(who, asked)).await
            }
            "team_send" => self.in_team(caller, shared, arguments, move |course, asked| course.send(who, asked)).await,
            "team_status" => {
                self.in_team(caller, shared, arguments, move |course, asked| course.team_status(who, &asked)).await
            }
            "team_reassign_task" => {
                let (team, asked) = (self.own_team(&caller.session, shared).await?, decode(arguments)?);
                let (id, previous) = self.with_checks(&team, |course| course.reassign_task(asked)).await?;
                self.act(&team, move |course| course.reassigned(id, previous)).await
            }
            "team_list" if who == Who::Captain => {
                let (team, asked) = (self.own_team(&caller.session, shared).await?, decode(arguments)?);
                self.look(&team, move |course| course.team_list(who, &asked)).await
            }
            "team_list" => {
                self.in_team(caller, shared, arguments, move |course, asked| course.team_list(who, &asked)).await
            }
            _ => Err(error!(NotFound, "没有 {name} 这个工具", "There is no tool {name}")),
        }
    }

    /// A captain's call takes an interrupted team up again. A member's belongs to an attempt, and never does.
    async fn in_team<A: serde::de::DeserializeOwned + Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        shared: bool,
        arguments: Value,
        op: impl FnOnce(&mut Course, A) -> Result<Value> + Send + 'static,
    ) -> Result<Value> {
        let asked = decode(arguments)?;
        let Some(post) = &caller.member else {
            return self.act(&self.own_team(&caller.session, shared).await?, |course| op(course, asked)).await;
        };
        let team = self.going(&post.run).filter(|run| run.way == Way::Team).ok_or_else(no_team)?;
        team.act(|course| op(course, asked)).await
    }

    /// A team may last for days, so the project's checks are read again whenever the captain gives it work.
    async fn with_checks<T: Send + Sync + 'static>(
        self: &Arc<Self>,
        team: &RunId,
        op: impl FnOnce(&mut Course) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // A team that is only stored reads them when it is taken up.
        let checks = match self.going(team) {
            Some(run) => Some(blocking(move || read_project(&run.dir)).await?.0.checks),
            None => None,
        };
        self.act(team, |course| {
            checks.into_iter().for_each(|checks| course.renew_checks(checks));
            op(course)
        })
        .await
    }

    pub(super) async fn host_session(&self, session: &SessionId) -> Result<HostSession> {
        let found: Option<HostSession> = self.host.ask(HostRequest::Session { session_id: session.clone() }).await?;
        found.ok_or_else(|| error!(NotFound, "会话 {session} 不存在", "There is no session {session}"))
    }

    /// The session's own team, wherever that works, or else the one in its workspace.
    async fn find_team(self: &Arc<Self>, session: &SessionId) -> Result<Option<RunView>> {
        let workspace = real_directory(&self.host_session(session).await?.workspace).unwrap_or_default();
        let session = session.clone();
        Ok(self.read_runs(move |tables| tables.team_of(&session, &workspace)).await?.map(|head| head.view))
    }

    async fn own_team(self: &Arc<Self>, session: &SessionId, shared: bool) -> Result<RunId> {
        if let Some(run) = self.runs_of(Some(session)).into_iter().find(|run| run.way == Way::Team) {
            return Ok(run.id);
        }
        match self.find_team(session).await?.ok_or_else(no_team)? {
            team if team.session_id == *session => Ok(team.run_id),
            team => {
                Err(Error { code: if shared { Code::NotParticipant } else { Code::NotCaptain }, text: foreign(&team) })
            }
        }
    }

    async fn create_team(self: &Arc<Self>, caller: &Caller, asked: Create, abort: &CancellationToken) -> Result<Value> {
        let (session, goal) = (&caller.session, asked.description.unwrap_or_default());
        key_of(&asked.name)?;
        if goal.len() > MAX_GOAL {
            return Err(error!(
                TooLarge,
                "description 最多 {MAX_GOAL} 字节", "A description holds at most {MAX_GOAL} bytes"
            ));
        }
        let taken = |team: RunView| {
            let own = text!(
                "这个会话已有团队。先用 team_delete 解散它",
                "This session has a team. Disband it with team_delete first"
            );
            Error { code: Code::TeamExists, text: if team.session_id == *session { own } else { foreign(&team) } }
        };
        match self.find_team(session).await? {
            // Its captain ended with its process, and nobody could be asked in its place.
            Some(old)
                if old.session_id != *session
                    && !old.status.is_going()
                    && old.team.iter().any(|team| team.headless) =>
            {
                self.act(&old.run_id, Course::disband).await?;
            }
            Some(old) => return Err(taken(old)),
            None => {}
        }
        let workspace = real_directory(&self.host_session(session).await?.workspace);
        let workspace = workspace.map_err(|fault| Error { code: Code::Workspace, text: fault.text })?;
        let mut head = RunHead::new(session.clone(), "".into(), goal, now());
        (head.view.way, head.view.tool_call_id, head.view.turn) = (Way::Team, caller.call_id.clone(), caller.turn);
        let group = Group { workspace_path: Some(workspace.clone()), ..Group::new("".into(), &asked.name) };
        match self.found(head, group, abort, |course| course.found_team(&asked.name, workspace, self.headless)).await {
            Ok((run, id)) => Ok(
                json!({"team_id": id, "team_name": asked.name.trim(), "state_dir": self.paths.storages(), "runId": run.id}),
            ),
            // The database lets only one of two who come at once have the workspace.
            Err(cause) => Err(self.find_team(session).await.ok().flatten().map_or(cause, taken)),
        }
    }

    async fn delete_team(
        self: &Arc<Self>,
        session: &SessionId,
        asked: Delete,
        abort: &CancellationToken,
    ) -> Result<Value> {
        const OPTIONS: [&str; 2] = ["解散 Disband", "保留 Keep"];
        let team = self.find_team(session).await?.ok_or_else(no_team)?;
        let refusal = Error { code: Code::NotCaptain, text: foreign(&team) };
        let orphaned = team.session_id != *session;
        if orphaned && !self.is_archived(&team.session_id) && self.host_session(&team.session_id).await.is_ok() {
            return Err(refusal);
        }
        if asked.confirm != Some(true) {
            return Err(error!(
                ConfirmRequired,
                "解散团队需要 confirm: true", "Disbanding the team needs confirm: true"
            ));
        }
        if orphaned {
            let name = team.team.as_ref().map_or("", |team| &team.name);
            let question = self.host.ask::<Option<String>>(HostRequest::Ask {
                session_id: session.clone(),
                question: format!(
                    "团队「{name}」的队长会话已不在，解散它？ The captain of \"{name}\" is gone. Disband it?"
                ),
                detail: "未完成的任务会取消，已有的结果保留。\n\nIts open tasks are cancelled. Its results are kept."
                    .into(),
                options: OPTIONS.map(String::from).into(),
            });
            if !matches!(abort.run_until_cancelled(question).await, Some(Ok(Some(answer))) if answer == OPTIONS[0]) {
                return Err(refusal);
            }
        }
        let reply = self.act(&team.run_id, Course::disband).await?;
        // So that a new team can follow at once.
        if let Some(run) = self.going(&team.run_id) {
            run.ended().await?;
        }
        Ok(reply)
    }
}

fn no_team() -> Error {
    error!(NoTeam, "还没有团队。先用 team_create", "There is no team. Use team_create first")
}

fn foreign(team: &RunView) -> Text {
    let (name, session) = (team.team.as_ref().map_or("", |team| &team.name), &team.session_id);
    text!(
        "这个工作区的团队「{name}」由会话 {session} 带领。请在那里解散它；或归档那个会话，再在这里用 team_delete",
        "This workspace's team \"{name}\" is led by session {session}. Disband it there, or archive that session and use team_delete here"
    )
}

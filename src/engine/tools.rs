//! The `council_*` tools. Each acts on the calling session's own group.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::control::{Tell, Told};
use super::served::Caller;
use super::site::open_to_models;
use super::{Core, ToolCall, ToolReply};
use crate::flow::council::Order;
use crate::flow::course::Target;
use crate::flow::tools::*;
use crate::model::*;
use crate::ports::{HostRequest, HostSession};

const MAX_WAIT_SECONDS: f64 = 600.0;

pub(super) fn data(value: Value) -> ToolReply {
    ToolReply { text: value.to_string(), value }
}

fn refused(refusal: Error) -> Value {
    json!({"ok": false, "error": refusal.text.zh, "code": refusal.code})
}

fn patch<T>(value: Option<String>, wrap: impl FnOnce(String) -> T) -> Patch<T> {
    value.map_or(Patch::Keep, |text| if text.trim().is_empty() { Patch::Clear } else { Patch::Set(wrap(text)) })
}

fn required<T: for<'a> From<&'a str>>(field: &str, value: Option<String>) -> Result<T> {
    value
        .as_deref()
        .map(T::from)
        .ok_or_else(|| error!(BadArgs, "这个 action 需要 {field}", "This action needs {field}"))
}

fn member_row(roster: &Roster, member: &Member) -> Value {
    json!({
        "id": member.id, "name": member.name, "kind": member.kind, "model": member.model, "roleId": member.role_id,
        "roleName": roster.role_of(member).map(|role| &role.name), "cwd": member.cwd,
    })
}

fn member_rows(roster: &Roster, group: &Group) -> Vec<Value> {
    roster.members_of(group).map(|member| member_row(roster, member)).collect()
}

fn own_member(group: &Group, id: MemberId) -> Result<MemberId> {
    if group.member_ids.contains(&id) {
        Ok(id)
    } else {
        Err(error!(NotFound, "本小组没有 id 为 {id} 的成员", "This group has no member with the id {id}"))
    }
}

impl Core {
    pub(super) async fn use_tool(self: &Arc<Self>, call: ToolCall) -> Result<ToolReply> {
        let (key, abort) = ((call.session_id.clone(), call.call_id.clone()), CancellationToken::new());
        self.tool_calls.lock().insert(key.clone(), abort.clone());
        let caller = Caller { session: call.session_id, call_id: Some(call.call_id), turn: call.turn, member: None };
        let reply = self.dispatch(&caller, &call.name, call.arguments, &abort).await;
        self.tool_calls.lock().remove(&key);
        reply
    }

    pub(super) async fn dispatch(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        if self.is_in_chain(caller) {
            return self.chain_tool(caller, name, arguments, abort).await;
        }
        let session = &caller.session;
        if name.starts_with("team_") || name == "interrupt_agent" {
            return self.team_tool(caller, name, arguments, abort).await;
        }
        let group = self.own_group(session).await?;
        let managed = match name {
            "council_delegate" => return self.delegate(caller, &group, decode(arguments)?, abort).await,
            "council_tell" => return self.tell_tool(caller, &group, decode(arguments)?, abort).await,
            "council_collect" => return self.collect(session, decode(arguments)?, abort).await,
            "council_status" => return decode(arguments).map(|Status {}| self.status(session, &group)),
            "council_policy" => return self.policy_tool(group, decode(arguments)?).await.map(data),
            "council_member" => self.member_tool(session, group, decode(arguments)?).await,
            "council_role" => self.role_tool(group, decode(arguments)?).await,
            name => return Err(error!(NotFound, "没有 {name} 这个工具", "There is no tool {name}")),
        };
        Ok(data(managed.unwrap_or_else(refused)))
    }

    async fn delegate(
        self: &Arc<Self>,
        caller: &Caller,
        group: &Group,
        asked: Delegate,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        let mut head = RunHead::new(caller.session.clone(), group.id.clone(), asked.request.unwrap_or_default(), now());
        (head.view.tool_call_id, head.view.turn) = (caller.call_id.clone(), caller.turn);
        let order = Order { assignments: asked.assignments, staffing: asked.staffing };
        let (run, settings) = (self.begin(head, order, abort).await?, self.snapshot().settings.clone());
        let id = run.id.clone();
        if asked.background.unwrap_or(settings.background_delegations) && !self.headless && !abort.is_cancelled() {
            self.notify_at_end(run);
            return Ok(ToolReply {
                value: json!({"background": true, "runId": id, "status": "running", "members": []}),
                text: format!("{id} 已在后台开始，还没有结果。结束时会通知你，不必轮询。"),
            });
        }
        if abort.run_until_cancelled(run.ended()).await.is_none() {
            run.cancel(Target::Run).await;
        }
        run.ended().await?;
        let (view, receipt) = self.receipt(&id).await?;

        if settings.fail_on_rejected_acceptance && !view.acceptance_status.is_some_and(Acceptance::accepted) {
            return Err(Error { code: Code::NotAccepted, text: Text::verbatim(receipt.text) });
        }
        Ok(receipt)
    }

    async fn tell_tool(
        self: &Arc<Self>,
        caller: &Caller,
        group: &Group,
        asked: TellTool,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        let (session_id, run_id) = (caller.session.clone(), asked.call_id.filter(|id| !id.is_empty()).map(RunId));
        let tell = Tell { session_id, text: asked.text.clone(), member: asked.member, run_id, task: None };
        match self.tell(Party::Parent, tell).await {
            Ok(Told::Sent(reply)) => Ok(data(reply)),
            Ok(Told::Idle(Order { assignments, .. })) => {
                let turn = Delegate { request: Some(asked.text), assignments, ..Delegate::default() };
                self.delegate(caller, group, turn, abort).await
            }
            Err(refusal) => Ok(data(refused(refusal))),
        }
    }

    async fn collect(
        self: &Arc<Self>,
        session: &SessionId,
        asked: Collect,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        let wait = asked.wait_seconds.unwrap_or_default();
        if !(0.0..=MAX_WAIT_SECONDS).contains(&wait) {
            return Err(error!(
                BadArgs,
                "waitSeconds 只能是 0 到 {MAX_WAIT_SECONDS}", "waitSeconds must be from 0 to {MAX_WAIT_SECONDS}"
            ));
        }
        let (own, named) = (session.clone(), asked.run_id.filter(|id| !id.is_empty()).map(RunId));
        let head = self.read(move |tables| match named {
            Some(id) => Ok(tables.head(&id)?.filter(|head| head.view.session_id == own)),
            None => Ok(tables.heads_before(&own, None, 1)?.pop()),
        });
        let Some(id) = head.await?.map(|head| head.view.run_id) else { return Ok(data(json!({"status": "none"}))) };
        let going = self.going(&id);
        // While this call waits it is the notice. If the run outlasts it, the notice is owed again.
        let owed = going.as_ref().is_some_and(|run| run.silence());
        if let Some(run) = &going {
            let _ = abort.run_until_cancelled(tokio::time::timeout(Duration::from_secs_f64(wait), run.ended())).await;
        }
        let receipt = self.receipt(&id).await;
        let told = receipt.as_ref().is_ok_and(|(view, _)| !view.status.is_going()) && !abort.is_cancelled();
        if let Some(run) = going.filter(|_| owed && !told) {
            self.notify_at_end(run);
        }
        let (view, mut receipt) = receipt?;
        if view.status == RunStatus::Interrupted {
            receipt.value["status"] = json!("failed");
        }
        Ok(receipt)
    }

    fn status(&self, session: &SessionId, group: &Group) -> ToolReply {
        let members = member_rows(&self.snapshot().roster, group);
        let running: Vec<_> = self.runs_of(Some(session)).into_iter().map(|run| run.id).collect();
        let groups = [json!({"id": group.id, "name": group.name, "memberIds": group.member_ids})];
        data(
            json!({"ok": true, "memberCount": members.len(), "members": members, "groups": groups, "running": running}),
        )
    }

    async fn member_tool(self: &Arc<Self>, session: &SessionId, group: Group, asked: MemberTool) -> Result<Value> {
        let id = match asked.action {
            MemberAction::List => return Ok(json!({"members": member_rows(&self.snapshot().roster, &group)})),
            MemberAction::Prune => return Ok(json!(self.prune_members(asked.dry_run == Some(true)).await?)),
            MemberAction::Create => None,
            MemberAction::Update => Some(own_member(&group, required("id", asked.id)?)?),
            MemberAction::Delete => {
                let id = own_member(&group, required("id", asked.id)?)?;
                self.remove(move |roster| roster.delete_member(&id, Some(&group.id))).await?;
                return Ok(json!({"ok": true}));
            }
        };
        let mut cwd = patch(asked.cwd, String::from);
        if let Patch::Set(dir) = &mut cwd {
            let host: Option<HostSession> = self.host.ask(HostRequest::Session { session_id: session.clone() }).await?;
            let real = host
                .and_then(|host| open_to_models(&host.workspace.join(&dir), &host.workspace))
                .filter(|real| real.is_dir());
            *dir = real.map(|real| real.display().to_string()).ok_or_else(|| {
                error!(
                    BadArgs,
                    "cwd {dir} 不是本会话工作区里的目录。工作区之外的目录只能由用户在「小组」页指定",
                    "The cwd {dir} is no directory in this session's workspace. Only the user can choose one outside it, in the Council tab"
                )
            })?;
        }
        let edit = MemberEdit {
            id,
            name: asked.name,
            kind: asked.kind,
            model: patch(asked.model, String::from),
            role_id: patch(asked.role_id, RoleId),
            cwd,
            persistent: asked.persistent.map_or(Patch::Keep, Patch::Set),
            group_id: Some(group.id),
            ..MemberEdit::default()
        };
        self.edit(move |document| {
            let (roster, chose_directory) = (&mut document.roster, edit.cwd.value().is_some());
            let old_kind = edit.id.as_ref().and_then(|id| roster.member(id).ok()).map(|member| member.kind);
            crate::flow::roster::check_kind(edit.kind.as_ref().filter(|kind| old_kind != Some(**kind)))?;
            let mut member = roster.put_member(edit)?;
            member.cwd_by_model = member.cwd_by_model.or(chose_directory.then_some(true));
            roster.enrol(member.clone(), None)?;
            Ok(json!({"ok": true, "member": member_row(roster, &member)}))
        })
        .await
    }

    async fn role_tool(self: &Arc<Self>, group: Group, asked: RoleTool) -> Result<Value> {
        self.edit(move |document| {
            let roster = &mut document.roster;
            let id = match asked.action {
                RoleAction::List => {
                    let row = |role: &Role| json!({"id": role.id, "name": role.name, "prompt": role.prompt, "defaultKind": role.kind, "defaultModel": role.model});
                    return Ok(json!({"roles": roster.roles.iter().map(row).collect::<Vec<_>>()}));
                }
                RoleAction::Delete => return roster.delete_role(&required("id", asked.id)?).map(|()| json!({"ok": true})),
                RoleAction::Assign => {
                    let id = Some(own_member(&group, required("memberId", asked.member_id)?)?);
                    let member = roster.put_member(MemberEdit { id, role_id: patch(Some(required("id", asked.id)?), RoleId), ..MemberEdit::default() })?;
                    return Ok(json!({"ok": true, "member": member_row(roster, &member)}));
                }
                RoleAction::Create => None,
                RoleAction::Update => Some(required("id", asked.id)?),
            };
            let (color, model, kind) = (patch(asked.color, String::from), patch(asked.model, String::from), asked.kind.map_or(Patch::Keep, Patch::Set));
            let role = roster.put_role(RoleEdit { id, name: asked.name, prompt: asked.prompt, color, kind, model, duty: Patch::Keep })?;
            Ok(json!({"ok": true, "role": role}))
        })
        .await
    }

    async fn policy_tool(self: &Arc<Self>, mut group: Group, asked: PolicyTool) -> Result<Value> {
        if let PolicyAction::Set = asked.action {
            let edit = PolicyEdit {
                max_rework: asked.max_rework,
                require_prelim: asked.require_prelim,
                require_commander: asked.require_commander,
                standard: patch(asked.standard, String::from),
                commander_prompt: patch(asked.commander_prompt, String::from),
                ..PolicyEdit::default()
            };
            group = self.edit(move |document| document.roster.set_policy(&group.id, edit)).await?;
        }
        Ok(json!({
            "maxRework": group.reworks(), "requirePrelim": group.wants_first_review(), "requireCommander": group.wants_final_review(),
            "standard": group.standard.unwrap_or_default(), "commanderPrompt": group.commander_prompt.unwrap_or_default(),
        }))
    }
}

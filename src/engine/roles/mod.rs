//! Calls of the role tools and of `team_run`: starting them, and waiting or not.

mod grounds;
mod job;
mod support;
mod trace;

use std::sync::Arc;

pub(super) use grounds::Probe;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
pub(super) use trace::Tracing;

use super::Core;
use super::handle::Handle;
use super::served::Caller;
use crate::flow::course::{Course, Target};
use crate::flow::roles::tools::*;
use crate::flow::roles::{self, LEAD, Line, VISION, result};
use crate::model::*;
use crate::ports::HostRequest;

const MAX_TASKS: usize = 16;
const MAX_FIXES: u8 = 10;
/// A built-in lead keeps one of the host's eight places while it waits for its children, who need the others.
pub(super) const MAX_LEADS: usize = 3;

fn check_prompt(prompt: &str) -> Result<()> {
    if prompt.trim().is_empty() { Err(error!(BadArgs, "prompt 是空的", "prompt is empty")) } else { Ok(()) }
}

impl Core {
    /// Absent if `name` is none of these tools.
    pub(super) async fn role_tool_call(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: &Value,
        abort: &CancellationToken,
    ) -> Result<Option<Value>> {
        let (session, asked) = (&caller.session, arguments.clone());
        let subagent = arguments["to"].as_str().filter(|to| to.starts_with("run_") && caller.member.is_none());
        Ok(Some(match (name, subagent) {
            ("team_run", _) => Box::pin(self.run_roles(caller, decode(asked)?, abort)).await?,
            ("team_note", _) => self.note_tool(caller, decode(asked)?).await?,
            ("team_stat", _) => self.stat_tool(session, decode(asked)?).await?,
            ("team_env", _) => self.env_tool(session, decode(asked)?).await?,
            ("team_send" | "interrupt_agent", Some(id)) => {
                let (wanted, id) = (RunId::from(id), RunId::from(id));
                let head = self.read(move |tables| tables.head(&wanted)).await?;
                if !head.is_some_and(|head| head.view.session_id == *session && head.view.way == Way::Roles) {
                    return Ok(None);
                }
                if name == "interrupt_agent" {
                    futures_util::future::join_all(self.going(&id).iter().map(|run| run.cancel(Target::Run))).await;
                    return Ok(Some(json!({"accepted": true})));
                }
                let text = decode::<crate::flow::team::tools::SendMessage>(asked)?.content;
                self.admit_role(session, "").await?;
                let message = Box::pin(self.act(&id, move |course| course.continue_role(&text))).await?;
                json!({"message_id": message, "from": "captain", "to": id, "delivered": "wake"})
            }
            _ if ROLE_TOOLS.contains(&name) => Box::pin(self.call_role(caller, name, decode(asked)?, abort)).await?,
            _ => return Ok(None),
        }))
    }

    /// A seat for a role, unless something would keep it from working.
    async fn role_seat(self: &Arc<Self>, caller: &Caller, name: &str) -> Result<Seat> {
        let seat = self.admitted_seat(caller, name).await?;
        self.check_vision(&caller.session, &seat).await.map(|()| seat)
    }

    pub(super) async fn admitted_seat(self: &Arc<Self>, caller: &Caller, name: &str) -> Result<Seat> {
        let snapshot = self.fresh().await.sound()?;
        let mut seat = roles::seat(name, &snapshot.settings, &snapshot.roster)?;
        let (tool, most) = (seat.member.name.clone(), snapshot.settings.team_max_depth);
        let depth = 1 + u8::from(caller.member.is_some()) + u8::from(tool == LEAD);
        if tool == LEAD && caller.member.is_some() {
            return Err(error!(DepthExceeded, "team_lead 不能再叫一个 team_lead", "A team_lead cannot call another"));
        }
        if depth > most {
            return Err(error!(
                DepthExceeded,
                "{tool} 在这里需要 {depth} 层，而 teamMaxDepth 是 {most}",
                "{tool} needs a depth of {depth} here, and teamMaxDepth is {most}"
            ));
        }
        seat.kit.max_tokens = self.admit_role(&caller.session, &tool).await?.or(seat.kit.max_tokens);
        Ok(seat)
    }

    pub(super) async fn check_vision(&self, session: &SessionId, Seat { member, role, .. }: &Seat) -> Result<()> {
        if member.kind != Kind::Deepseek || role.as_ref().is_none_or(|role| role.id.0 != VISION) {
            return Ok(());
        }
        let (own, settings) = (self.host_session(session).await?, &self.snapshot().settings);
        let provider = member.provider.clone().or(settings.provider_by_kind.get("deepseek").cloned());
        let provider = provider.or(settings.deepseek_provider.clone()).or(own.provider.clone()).unwrap_or_default();
        let inherited = own.model.filter(|_| own.provider.as_ref() == Some(&provider));
        let model = member.model.clone().or(settings.deepseek_model.clone()).or(inherited).unwrap_or_default();
        if self.host.ask(HostRequest::SeesImages { provider: provider.clone(), model: model.clone() }).await? {
            return Ok(());
        }
        Err(error!(
            VisionUnavailable,
            "{provider}/{model} 没有声明能看图。请在 teamRoles.team_vision 里指定能看图的模型，或在 DSH 里给它加上 input: [text, image]",
            "{provider}/{model} does not declare image input. Name a model that does in teamRoles.team_vision, or give it input: [text, image] in DSH"
        ))
    }

    /// A member's turn, like a headless host, ends with its answer, so nothing can be left running behind it.
    fn can_background(&self, caller: &Caller) -> bool {
        caller.member.is_none() && !self.headless
    }

    async fn start_roles(
        self: &Arc<Self>,
        caller: &Caller,
        (way, label, notifies): (Way, String, bool),
        abort: &CancellationToken,
        first: impl FnOnce(&mut Course),
    ) -> Result<Handle> {
        let mut head = RunHead::new(caller.session.clone(), "".into(), label, now());
        (head.view.way, head.view.tool_call_id, head.view.turn, head.notifies) =
            (way, caller.call_id.clone(), caller.turn, notifies);
        let begin = |course: &mut Course| {
            first(course);
            Ok(())
        };
        Ok(Box::pin(self.found(head, Group::new("".into(), ""), abort, begin)).await?.0)
    }

    /// Stopping the caller stops the run.
    async fn finished(self: &Arc<Self>, run: &Handle, abort: &CancellationToken) -> Result<Run> {
        if abort.run_until_cancelled(run.ended()).await.is_none() {
            run.cancel(Target::Run).await;
        }
        run.ended().await?;
        self.run(&run.id).await
    }

    async fn call_role(
        self: &Arc<Self>,
        caller: &Caller,
        tool: &str,
        asked: RoleCall,
        abort: &CancellationToken,
    ) -> Result<Value> {
        check_prompt(&asked.prompt)?;
        let (seat, continuable) = (self.role_seat(caller, tool).await?, roles::is_continuable(tool));
        let background = asked.run_in_background.unwrap_or(continuable) && self.can_background(caller);
        let (opening, jobs) = ((Way::Roles, asked.description, background && continuable), vec![(seat, asked.prompt)]);
        let run = self.start_roles(caller, opening, abort, |course| course.call_roles(jobs)).await?;
        if background && continuable {
            return Ok(json!({"kind": "continuable", "subagentId": run.id, "runId": run.id}));
        } else if background {
            return Ok(self.as_job(run, tool).await);
        }
        let done = self.finished(&run, abort).await?;
        let mut row = done.tasks.first().map(|task| result::row(&done, task)).unwrap_or_default();
        (row["kind"], row["runId"]) = (json!("foreground"), json!(run.id));
        row["subagentId"] = json!(Some(&run.id).filter(|_| continuable && caller.member.is_none()));
        let row = without_nulls(row);
        if row["ok"] == true {
            Ok(row)
        } else {
            Err(Error { code: Code::RoleFailed, text: Text::verbatim(row.to_string()) })
        }
    }

    async fn run_roles(self: &Arc<Self>, caller: &Caller, asked: RunCall, abort: &CancellationToken) -> Result<Value> {
        let RunCall { tasks, pipeline, prompt, max_fixes, doc, run_in_background } = asked;
        let run = match (tasks.filter(|tasks| !tasks.is_empty()), pipeline) {
            (Some(tasks), None) if tasks.len() <= MAX_TASKS => {
                let label = |task: &RoleTask| preview(task.description.as_ref().unwrap_or(&task.prompt), 60);
                let (label, mut jobs) = (tasks.iter().map(label).collect::<Vec<_>>().join("; "), Vec::new());
                for RoleTask { role, prompt, .. } in tasks {
                    check_prompt(&prompt)?;
                    jobs.push((self.role_seat(caller, &role).await?, prompt));
                }
                self.start_roles(caller, (Way::Roles, label, false), abort, |course| course.call_roles(jobs)).await?
            }
            (None, Some(Pipeline::Code)) if max_fixes.is_none_or(|fixes| fixes <= MAX_FIXES) => {
                let prompt = prompt.unwrap_or_default();
                check_prompt(&prompt)?;
                let documents = doc.unwrap_or(self.snapshot().settings.role("team_doc").enabled != Some(false));
                let line = Line {
                    writer: self.role_seat(caller, "team_code_write").await?,
                    reviewer: self.role_seat(caller, roles::REVIEW).await?,
                    fixer: self.role_seat(caller, "team_code_fix").await?,
                    documenter: if documents { Some(self.role_seat(caller, "team_doc").await?) } else { None },
                    max_fixes: max_fixes.unwrap_or(2),
                };
                let opening = (Way::Pipeline, preview(&prompt, 200), false);
                self.start_roles(caller, opening, abort, |course| course.start_pipeline(line, prompt)).await?
            }
            _ => {
                return Err(error!(
                    BadArgs,
                    "要么给 1 到 {MAX_TASKS} 个 tasks，要么给 pipeline 和 prompt（maxFixes 最多 {MAX_FIXES}）",
                    "Give either 1 to {MAX_TASKS} tasks, or a pipeline with a prompt (and maxFixes of at most {MAX_FIXES})"
                ));
            }
        };
        if run_in_background == Some(true) && self.can_background(caller) {
            return Ok(self.as_job(run, "team_run").await);
        }
        Ok(result::whole(&self.finished(&run, abort).await?))
    }
}

//! The routes that start, read and stop runs.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Request;
use crate::engine::history::PAGE;
use crate::engine::{Core, DiffReply};
use crate::flow::council::Order;
use crate::flow::council::result::RunResult;
use crate::flow::course::Target;
use crate::model::*;
use crate::store::Sql;

/// `GET /runs` holds this many characters of each text. `GET /runs/<id>` holds all.
const LISTED_TEXT: usize = 2000;

impl Core {
    pub(super) async fn run_route(self: &Arc<Self>, method: &str, request: &Request) -> Result<Option<Value>> {
        Ok(Some(match (method, request.path.as_str()) {
            ("POST", "/confirm") => self.confirm(request).await?,
            ("POST", "/runs/cancel") => self.cancel(request).await?,
            ("POST", "/runs/resume") => {
                let id = request.field("runId")?;
                self.act(&id, |course| course.resume()).await?;
                json!({"runId": id})
            }
            ("POST", "/runs/retry") => {
                let (id, task) = (request.field("runId")?, request.field("task")?);
                let (member, reason) =
                    (request.field::<Option<String>>("member")?, request.field::<Option<String>>("reason")?);
                self.act(&id, move |course| course.retry(task, member.as_deref(), &reason.unwrap_or_default())).await?;
                json!({"runId": id})
            }
            ("POST", "/runs/tell") => self.tell_as_user(request.body()?).await?,
            ("POST", "/runs/overrule") => {
                let (id, task, ok) = (request.field("runId")?, request.field("task")?, request.field("ok")?);
                let reason = request.field::<Option<String>>("reason")?.unwrap_or_default();
                self.act(&id, move |course| course.overrule(task, ok, &reason)).await?;
                json!({"runId": id})
            }
            ("POST", "/runs/undo") => json!({"files": self.undo(&request.field("runId")?).await?}),
            ("POST", "/runs/apply") => {
                json!({"files": self.apply(&request.field("runId")?, request.field("task")?, request.field("attempt")?).await?})
            }
            ("GET", "/diff") => {
                let (id, task) = (
                    request.param("runId")?.into(),
                    request.param("task").and(request.number("task"))?.unwrap_or_default(),
                );
                let patch = self
                    .diff(&id, TaskId(task), request.number("attempt")?.map(AttemptId), request.param("path").ok())
                    .await?;
                json!(DiffReply { diff: patch.text, cut: patch.cut })
            }
            ("GET", "/progress") => self.progress(request.session(), request.flag("includeFinished")).await?,
            ("GET", "/chat") => json!(self.chat(request.param("sessionId")?.into(), request.number("before")?).await?),
            ("GET", "/runs") => self.list_runs(request).await?,
            ("GET", path) if path.starts_with("/runs/") => {
                let run = self.run(&path.trim_start_matches("/runs/").into()).await?;
                json!(RunResult::of(&run, usize::MAX))
            }
            _ => return Ok(None),
        }))
    }

    async fn confirm(self: &Arc<Self>, request: &Request) -> Result<Value> {
        let snapshot = self.fresh().await.sound()?;
        let group = snapshot.roster.group(&request.field("id")?)?;
        let session = request.field::<Option<SessionId>>("sessionId").map(|_| request.session())?;
        let session = session.or(group.session_id.clone()).unwrap_or("local".into());
        let text = |name| request.field::<Option<String>>(name).map(Option::unwrap_or_default);
        let mut head = RunHead::new(session, group.id.clone(), text("text")?, now());
        head.summary = text("confirmation")?;
        let order: Order = request.body()?;
        let run = self.begin(head, order, &self.closing).await?;
        self.state(request, json!({"runId": run.id})).await
    }

    /// `before` is the id of the last run of the previous page.
    async fn list_runs(self: &Arc<Self>, request: &Request) -> Result<Value> {
        let before = match request.param("before") {
            Ok(id) => Some(self.run(&id.into()).await?.head.view),
            Err(_) => None,
        };
        let session = request.session();
        let runs = self.read_runs(move |tables| {
            let heads = tables.heads(session.as_ref(), before.as_ref(), PAGE)?;
            heads.into_iter().map(|head| tables.with_tasks(head)).collect::<Sql<Vec<_>>>()
        });
        Ok(json!({"runs": runs.await?.iter().map(|run| RunResult::of(run, LISTED_TEXT)).collect::<Vec<_>>()}))
    }

    /// Replies when the processes are gone.
    async fn cancel(self: &Arc<Self>, request: &Request) -> Result<Value> {
        const FIELDS: [&str; 6] = ["callId", "runId", "all", "member", "task", "sessionId"];
        // A misspelt id must not read as the empty body, which stops everything.
        if let Some(name) =
            request.body.as_object().into_iter().flat_map(Extra::keys).find(|name| !FIELDS.contains(&name.as_str()))
        {
            return Err(error!(BadArgs, "不认识的字段 {name}", "Unknown field {name}"));
        }
        let id = request.field::<Option<RunId>>("callId")?.or(request.field("runId")?);
        let (member, task) = (request.field::<Option<String>>("member")?, request.field::<Option<TaskId>>("task")?);
        let names_one = ["callId", "runId", "task"].iter().any(|name| request.body.get(name).is_some());
        if id.is_none() && (names_one || request.field::<Option<bool>>("all")? == Some(false)) {
            return Err(error!(BadArgs, "缺少 callId", "callId is missing"));
        }
        let mut runs = self.runs_of(request.session().as_ref());
        if let Some(id) = &id {
            runs.retain(|run| run.id == *id || run.tool_call_id.as_ref() == Some(&id.0));
            if runs.is_empty() && self.run(id).await?.head.view.status.is_going() && !self.runs.lock().contains_key(id)
            {
                return Err(error!(
                    NotOwner,
                    "{id} 由另一个 DSH 进程运行，请在那里停止", "{id} is run by another DSH process. Stop it there"
                ));
            }
        }
        let target = task.map(Target::Task).or(member.map(Target::Member)).unwrap_or(Target::Run);
        let stopped = join_all(runs.iter().map(|run| run.cancel(target.clone()))).await;
        let running: Vec<_> = self.runs_of(None).into_iter().map(|run| run.id).collect();
        let whole = stopped.iter().filter(|tasks| **tasks > 0 && matches!(target, Target::Run)).count();
        Ok(
            json!({"stopped": whole, "clearedProgress": whole, "stoppedMembers": stopped.iter().sum::<usize>(), "running": running, "at": now()}),
        )
    }
}

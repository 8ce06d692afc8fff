//! Starting a run, waiting for it, stopping it, and telling the session's agent how it went.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::handle::Handle;
use super::{Core, ToolReply, blocking};
use crate::flow::council::result::RunResult;
use crate::flow::council::{Order, receipt};
use crate::model::*;
use crate::ports::HostRequest;
use crate::process::find_program;
use crate::store::files;

impl Core {
    /// `head` names the session, the group and the request. `abort` ends a wait for the user's approval.
    pub(super) async fn begin(
        self: &Arc<Self>,
        head: RunHead,
        order: Order,
        abort: &CancellationToken,
    ) -> Result<Handle> {
        let group = self.fresh().await.sound()?.roster.group(&head.view.group_id)?.clone();
        Ok(self.found(head, group, abort, |course| course.convene(order)).await?.0)
    }

    pub(super) fn missing_programs(&self, roster: &Roster) -> HashMap<RoleId, Vec<String>> {
        let missing = |role: &Role| -> Vec<String> {
            role.needs
                .iter()
                .flatten()
                .filter(|name| find_program(Path::new(name), &self.members.env).is_none())
                .cloned()
                .collect()
        };
        roster
            .roles
            .iter()
            .map(|role| (role.id.clone(), missing(role)))
            .filter(|(_, names)| !names.is_empty())
            .collect()
    }

    /// The counts for a receipt. Those of allowed calls start again from zero.
    pub(super) fn take_tally(&self, session: &SessionId) -> Tally {
        let mut sessions = self.sessions.lock();
        let Some(session) = sessions.get_mut(session) else { return Tally::default() };
        Tally { blocked: session.tally.blocked.clone(), ran: std::mem::take(&mut session.tally.ran) }
    }

    pub(super) async fn receipt(self: &Arc<Self>, id: &RunId) -> Result<(RunView, ToolReply)> {
        let (run, file) = (self.run(id).await?, self.paths.reports().join(format!("{id}.md")));
        blocking(move || {
            let mut text = receipt::whole(&run);
            if text.len() > receipt::LIMIT {
                files::replace(&file, text.as_bytes())?;
                text = receipt::short(&run, &file);
            }
            let value = json!(RunResult::of(&run, usize::MAX));
            Ok((run.head.view, ToolReply { value, text }))
        })
        .await
    }

    /// Wakes the session's agent with the receipt when the run ends, unless it has collected that by then.
    pub(super) fn notify_at_end(self: &Arc<Self>, run: Handle) {
        run.owe_notice();
        self.in_background(|core| async move {
            let ending = run.ended().await;
            if core.closing.is_cancelled() || !run.silence() {
                return;
            }
            let receipt = async { ending.and(core.receipt(&run.id).await) }.await;
            let summary = format!("[后台派活完成] {}", run.id);
            let text = format!(
                "{summary}\n{}",
                receipt.map_or_else(|cause| format!("⛔ {}", cause.text.zh), |(_, receipt)| receipt.text)
            );
            if let Err(cause) = core.host.ask::<()>(HostRequest::Wake { session_id: run.session, summary, text }).await
            {
                core.host.log(format!("the end of {} could not be announced: {cause}", run.id));
            }
        });
    }

    /// `/council <request>`
    pub(super) async fn command(self: &Arc<Self>, session: SessionId, request: &str) -> Result<String> {
        if request.is_empty() {
            return Err(error!(BadArgs, "用法：/council <需求>", "Usage: /council <request>"));
        }
        let lang = Lang::of(request);
        if self.group_of(&*self.fresh().await, &session).is_none() {
            self.set_mode(&session, Mode::Council, lang).await?;
        }
        let head = RunHead::new(session.clone(), self.own_group(&session).await?.id, request.into(), now());
        let id = self.begin(head, Order::default(), &self.closing).await?.id;
        Ok(text!(
            "已交给小组（{id}），进展见「群聊」页。",
            "The group is on it ({id}). Follow it in the Group chat tab."
        )
        .pick(lang)
        .into())
    }

    pub(super) async fn own_group(self: &Arc<Self>, session: &SessionId) -> Result<Group> {
        let snapshot = self.fresh().await.sound()?;
        let group = self.group_of(&snapshot, session).cloned();
        group.ok_or_else(|| error!(Conflict, "这个会话不在小组模式", "This session is not in council mode"))
    }
}

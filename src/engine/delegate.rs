//! Starting a run, waiting for it, stopping it, and telling the session's agent how it went.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::attempt::Scene;
use super::handle::Handle;
use super::{Core, ToolReply, blocking};
use crate::config::KEYS;
use crate::flow::council::result::RunResult;
use crate::flow::council::{Changes, Charter, Council, Order, receipt};
use crate::flow::crew::Crew;
use crate::model::*;
use crate::ports::{Access, HostRequest, HostSession};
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
        let stopped = || error!(Conflict, "已停止，没有开始任何工作", "Stopped before any work began");
        let prepared = abort.run_until_cancelled(self.closing.run_until_cancelled(self.convene(head, order))).await;
        let (scene, council, first) = prepared.flatten().ok_or_else(stopped)??;
        self.launch(scene, council, first).await
    }

    async fn convene(self: &Arc<Self>, mut head: RunHead, order: Order) -> Result<(Scene, Council, Changes)> {
        // A dead engine's worktrees are measured before this run can take them.
        self.recover().await?;
        let snapshot = self.fresh().await.sound()?;
        let (roster, settings, session) = (&snapshot.roster, snapshot.settings.clone(), head.view.session_id.clone());
        let group = roster.group(&head.view.group_id)?.clone();
        let host: Option<HostSession> = self.host.ask(HostRequest::Session { session_id: session.clone() }).await?;
        let workspace = host.as_ref().map(|host| host.workspace.clone());
        let dir = group.workspace_path.clone().or(settings.default_workspace.clone()).or(workspace.clone()).ok_or_else(|| {
            error!(
                NotFound,
                "DSH 里没有会话 {session}，小组也没有工作区。请给出 sessionId，或设置 workspacePath",
                "DSH has no session {session}, and the group has no workspace. Give a sessionId, or set workspacePath"
            )
        })?;
        let mut kinds = Vec::new();
        for key in &KEYS {
            if let Ok(Some(_)) = self.keyring(&snapshot).endpoint(key.kind, None).await {
                kinds.push((key.kind, self.caches.known_models(key.kind)));
            }
        }
        head.view.run_id = self
            .read(|tables| {
                loop {
                    let id = RunId::random();
                    if tables.head(&id)?.is_none() {
                        return Ok(id);
                    }
                }
            })
            .await?;

        let access = host.as_ref().map_or(Access::WorkspaceWrite, |host| host.access);
        let crew = Crew::of(roster, &group);
        let places = self.open_places(&dir, &crew.seats, &session, access, &settings).await;
        head.warnings = places.values().flatten().filter_map(|place| place.site.warning.clone()).collect();
        head.warnings.dedup();
        let charter = Charter {
            settings: places
                .get(&None)
                .into_iter()
                .flatten()
                .next()
                .map_or(settings, |main| main.site.settings.clone()),
            sites: places
                .iter()
                .filter_map(|(cwd, place)| Some((cwd.clone(), place.as_ref().ok()?.site.terms())))
                .collect(),
            missing: self.missing_programs(roster),
            kinds,
            session_route: host.map(|host| (host.provider, host.model)).unwrap_or_default(),
            group,
        };
        let scene = Scene {
            run: head.view.run_id.clone(),
            session,
            workspace,
            places,
            reuse_agents: charter.settings.reuse_agents,
        };
        let (council, first) = Council::start(head, charter, crew, order)?;
        Ok((scene, council, first))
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
        let lang =
            if request.chars().any(|char| ('\u{4e00}'..='\u{9fff}').contains(&char)) { Lang::Zh } else { Lang::En };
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

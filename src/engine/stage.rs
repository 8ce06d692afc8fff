//! Setting the scene for a run: a new one, or a stored one that is taken up again.

use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Core;
use super::attempt::Scene;
use super::desk::reviewed_diff;
use super::handle::Handle;
use crate::config::KEYS;
use crate::flow::course::{Charter, Course, Stored};
use crate::flow::crew::Crew;
use crate::flow::policy;
use crate::model::*;
use crate::ports::{Access, HostRequest, HostSession};
use crate::store::Rev;

impl Core {
    /// Starts a run of `head.view.way`, with `group`'s members and whatever `first` adds. `abort` ends a wait for the
    /// user's approval of the project's settings.
    pub(super) async fn found<T>(
        self: &Arc<Self>,
        mut head: RunHead,
        group: Group,
        abort: &CancellationToken,
        first: impl FnOnce(&mut Course) -> Result<T>,
    ) -> Result<(Handle, T)> {
        let prepare = async {
            // A dead engine's worktrees are measured before this run can take them.
            self.recover().await?;
            let mut id = head.view.run_id.clone();
            head.view.run_id = self
                .read(move |tables| {
                    while tables.rev_of(&id)?.is_some() {
                        id = RunId::random();
                    }
                    Ok(id)
                })
                .await?;
            let crew = Crew::of(&self.fresh().await.sound()?.roster, &group);
            Ok::<_, Error>((self.set_scene(&mut head, group, None, &crew).await?, crew))
        };
        let stopped = || error!(Conflict, "已停止，没有开始任何工作", "Stopped before any work began");
        let prepared = abort.run_until_cancelled(self.closing.run_until_cancelled(prepare)).await;
        let ((scene, charter), crew) = prepared.flatten().ok_or_else(stopped)??;
        let way = head.view.way;
        let mut course = Course::new(head, charter, crew, policy(way));
        let value = first(&mut course)?;
        Ok((self.launch(scene, course, None).await?, value))
    }

    /// Changes a run, whether it is going or stored. A stored one goes on from there, unless `op` refuses.
    pub(super) async fn act<T: Send + Sync + 'static>(
        self: &Arc<Self>,
        id: &RunId,
        op: impl FnOnce(&mut Course) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.enter(id, op, true).await
    }

    /// Reads a run in the same way, and starts nothing.
    pub(super) async fn look<T: Send + Sync + 'static>(
        self: &Arc<Self>,
        id: &RunId,
        op: impl FnOnce(&Course) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.enter(id, |course| op(course), false).await
    }

    async fn enter<T: Send + Sync + 'static>(
        self: &Arc<Self>,
        id: &RunId,
        mut op: impl FnOnce(&mut Course) -> Result<T> + Send + 'static,
        changes: bool,
    ) -> Result<T> {
        loop {
            if let Some(run) = self.going(id) {
                op = match run.offer(op, changes).await {
                    Ok(result) => return result,
                    Err(op) => op,
                };
                // How it ended is in the store.
                let _ = run.ended().await;
            }
            let _amending = self.amending.lock().await;
            if self.going(id).is_some() {
                continue;
            }
            let taken_up = self.closing.run_until_cancelled(self.take_up(id, changes)).await;
            let (scene, mut course, rev) = taken_up.ok_or_else(super::closed)??;
            let value = op(&mut course)?;
            if changes {
                let by_agent = course.run.head.view.tool_call_id.is_some();
                let run = self.launch(scene, course, Some(rev)).await?;
                if by_agent && run.way == Way::Council && !self.headless {
                    self.notify_at_end(run);
                }
            }
            return Ok(value);
        }
    }

    async fn take_up(self: &Arc<Self>, id: &RunId, to_change: bool) -> Result<(Scene, Course, Rev)> {
        let wanted = id.clone();
        let read = self.read_runs(move |tables| {
            let (Some(head), Some(rev)) = (tables.head(&wanted)?, tables.rev_of(&wanted)?) else { return Ok(None) };
            let (mail, last_attempt) = (tables.undelivered(&wanted)?, tables.last_attempt(&wanted)?);
            Ok(Some((Stored { run: tables.with_tasks(head)?, mail, last_attempt }, tables.founding(&wanted)?, rev)))
        });
        let (mut stored, founding, rev) =
            read.await?.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的任务", "No run has the id {id}"))?;
        if to_change && stored.run.head.view.status.is_going() {
            return Err(error!(NotOwner, "{id} 正由另一个 DSH 进程运行", "{id} is being run by another DSH process"));
        }
        let Founding { group, dir, seats } = founding.ok_or_else(|| {
            error!(
                Conflict,
                "{id} 是旧版本运行的，没有保存继续所需的信息。它的改动仍可查看和应用",
                "{id} was run by an earlier version, which did not store what is needed to go on. Its work can still be viewed and applied"
            )
        })?;
        let mut crew = Crew::of(&self.fresh().await.sound()?.roster, &group);
        crew.refill(seats);
        let (scene, charter) = self.set_scene(&mut stored.run.head, group, Some(dir), &crew).await?;
        let unaccepted = |task: &&mut TaskState| to_change && !task.acceptance().is_some_and(Acceptance::accepted);
        for TaskState { output, kept, .. } in stored.run.tasks.iter_mut().filter(unaccepted) {
            let site = scene.places.values().flatten().map(|place| &place.site).find(|site| site.dir == kept.workspace);
            if let (Some(output), Some(work), Some(workspace)) =
                (output, kept.latest(), site.and_then(|site| site.workspace.as_ref()))
            {
                // Work that is no longer kept fails its own task, when that starts.
                output.diff = reviewed_diff(workspace, work).await.unwrap_or_default();
            }
        }
        let way = stored.run.head.view.way;
        Ok((scene, Course::restore(stored, charter, crew, policy(way), now()), rev))
    }

    async fn set_scene(
        self: &Arc<Self>,
        head: &mut RunHead,
        group: Group,
        dir: Option<PathBuf>,
        crew: &Crew,
    ) -> Result<(Scene, Charter)> {
        let snapshot = self.fresh().await.sound()?;
        let (settings, session) = (snapshot.settings.clone(), head.view.session_id.clone());
        let host: Option<HostSession> = self.host.ask(HostRequest::Session { session_id: session.clone() }).await?;
        let workspace = host.as_ref().map(|host| host.workspace.clone());
        let default = settings.default_workspace.clone().filter(|_| head.view.way == Way::Council);
        let dir = dir.or(group.workspace_path.clone()).or(default).or(workspace.clone()).ok_or_else(|| {
            error!(
                NotFound,
                "DSH 里没有会话 {session}，小组也没有工作区。请给出 sessionId，或设置 workspacePath",
                "DSH has no session {session}, and the group has no workspace. Give a sessionId, or set workspacePath"
            )
        })?;
        let mut kinds = Vec::new();
        for key in KEYS.iter().filter(|_| head.view.way == Way::Council) {
            if let Ok(Some(_)) = self.keyring(&snapshot).endpoint(key.kind, None).await {
                kinds.push((key.kind, self.caches.known_models(key.kind)));
            }
        }
        let access = host.as_ref().map_or(Access::WorkspaceWrite, |host| host.access);
        let places = self.open_places(&dir, &crew.seats, &session, access, &settings).await;
        for warning in places.values().flatten().filter_map(|place| place.site.warning.clone()) {
            head.warnings.extend(Some(warning).filter(|warning| !head.warnings.contains(warning)));
        }
        let main = places.get(&None).and_then(|place| place.as_ref().ok());
        let terms = places.iter().filter_map(|(cwd, place)| Some((cwd.clone(), place.as_ref().ok()?.site.terms())));
        let charter = Charter {
            settings: main.map_or(settings, |main| main.site.settings.clone()),
            sites: terms.collect(),
            missing: self.missing_programs(&snapshot.roster),
            kinds,
            session_route: host.map(|host| (host.provider, host.model)).unwrap_or_default(),
            group,
            dir,
        };
        let (run, reuse_agents) = (head.view.run_id.clone(), charter.settings.reuse_agents);
        let accounts = Account::all_of(&head.view);
        Ok((Scene { run, session, workspace, places, reuse_agents, accounts, spoke: Default::default() }, charter))
    }
}

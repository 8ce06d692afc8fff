//! One attempt, whoever makes it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Core;
use super::desk::Desk;
use super::feed::Key;
use super::site::{Place, Site, open_to_models, real_directory};
use crate::flow::course::{Brief, Report};
use crate::member::{Activity, Inbox};
use crate::model::*;
use crate::ports::{Access, HostRequest, HostSession};
use crate::store::Memory;
use crate::workspace::Workspace;

/// What all attempts of a run share.
pub(super) struct Scene {
    pub run: RunId,
    pub session: SessionId,
    /// Absent for a run that a script started outside any session of the host.
    pub workspace: Option<PathBuf>,
    /// By a member's own directory. Members without one share the place under `None`.
    pub places: HashMap<Option<PathBuf>, Result<Place, Fault>>,
    pub reuse_agents: bool,
    /// The budgets that pay for it.
    pub accounts: Vec<Account>,
    /// Rung at each attempt's first words.
    pub spoke: tokio::sync::Notify,
}

pub(super) struct Context<'a> {
    pub core: &'a Arc<Core>,
    pub scene: &'a Scene,
    pub site: &'a Site,
    pub folder: &'a Path,
    pub brief: &'a Brief,
    pub key: Key,
    pub stop: &'a CancellationToken,
    pub setting: &'a Setting,
}

/// What the run's own task gives one attempt.
pub(super) struct Setting {
    /// Whether it may continue the member's own conversation in this session.
    pub standing: bool,
    pub stop: CancellationToken,
    pub inbox: Inbox,
}

pub(super) struct Ended {
    pub report: Report,
    /// What a later task needs in order to continue this conversation.
    pub memory: Memory,
}

impl Scene {
    pub fn is_read_only(&self) -> bool {
        self.places.values().flatten().any(|place| place.site.read_only)
    }

    fn place_of(&self, member: &Member) -> Result<&Place, Fault> {
        let place = self
            .places
            .get(&member.cwd)
            .ok_or_else(|| fault!(Setup, "内部错误：没有工作目录", "Internal error: no directory"))?;
        let place = place.as_ref().map_err(Fault::clone)?;
        let dir = place.site.dir.join(&place.folder);
        // A member may have put a link in the directory's place since the run began.
        let moved = real_directory(&dir)? != dir;
        let outside = self.workspace.as_ref().and_then(|root| open_to_models(&dir, root)).is_none();
        if moved || outside && member.cwd_by_model == Some(true) {
            let shown = dir.display();
            return Err(fault!(
                Setup,
                "{shown} 在会话的工作区之外，只能由用户在「小组」页指定",
                "{shown} is outside the session's workspace, so only the user can choose it, in the Council tab"
            ));
        }
        Ok(place)
    }
}

impl Core {
    pub(super) async fn attempt(
        self: &Arc<Self>,
        scene: &Scene,
        brief: &Brief,
        desk: &mut Desk,
        setting: &Setting,
    ) -> Ended {
        let mut ended = Ended { report: Report::default(), memory: Memory::default() };
        let done = async {
            let Place { site, folder } = scene.place_of(&brief.place)?;
            let context = Context {
                core: self,
                scene,
                site,
                folder,
                brief,
                key: (scene.run.clone(), brief.attempt),
                stop: &setting.stop,
                setting,
            };
            if !brief.step.is_work() {
                desk.reopen(&context).await?;
            }
            let judges = matches!(brief.step, Step::Check | Step::Review { .. });
            // Remembered, so that files which change back cannot make a step that was skipped count as passed.
            let skipped = judges && desk.is_stale().await?;
            if !skipped {
                match brief.step {
                    Step::Check => context.check(desk, &mut ended.report).await?,
                    Step::Land => context.land(desk, &mut ended.report).await?,
                    _ => context.ask_member(desk, &mut ended).await?,
                }
            }
            if skipped || judges && desk.is_stale().await? {
                desk.measure(&context, &mut ended.report).await?;
                ended.report.stale = true;
            }
            Ok::<_, Fault>(())
        };
        let fault = done.await.err();
        (ended.report.fault, ended.report.slot) = (fault, desk.slot.as_ref().map(|slot| slot.name().to_owned()));
        ended
    }

    pub(super) async fn place_record(&self, key: &Key, worktree: Option<Worktree>) -> Result<()> {
        let record = self.feed.place(key, worktree);
        self.write(move |tables| record.map_or(Ok(()), |record| tables.put_record(&record))).await
    }
}

impl Context<'_> {
    /// The repository, if this task's work is done in a worktree of it.
    pub(super) fn isolated(&self) -> Option<&Workspace> {
        match self.brief.footing {
            Footing::Usual => self.site.isolated(),
            Footing::InPlace => None,
            Footing::Throwaway => self.site.workspace.as_ref(),
        }
    }

    pub(super) fn show(&self, activity: Activity) {
        if self.core.feed.report(&self.key, activity) {
            self.scene.spoke.notify_one();
        }
    }

    /// Asked each time, so that a mode narrowed during the run holds from the next attempt.
    pub(super) async fn access(&self) -> Result<Access, Fault> {
        let request = HostRequest::Session { session_id: self.scene.session.clone() };
        match self.core.host.ask::<Option<HostSession>>(request).await? {
            // A run that began read-only has no worktrees, so a wider mode does not reach it.
            Some(_) if self.site.read_only => Ok(Access::ReadOnly),
            Some(session) => Ok(session.access),
            None if self.scene.workspace.is_some() => {
                Err(fault!(Setup, "会话已不存在", "The session no longer exists"))
            }
            None => Ok(Access::WorkspaceWrite),
        }
    }
}

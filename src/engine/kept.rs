//! Work after its run: looking at it, applying it by hand, taking it back, and finding it after a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Core;
use crate::flow::council::history;
use crate::model::*;
use crate::workspace::{Applied, Merge, Patch, Workspace};

/// The most of a diff that `GET /diff` sends, in bytes.
const SHOWN_DIFF: usize = 2 << 20;

impl Run {
    /// The work as it was after `attempt`, or else the task's latest.
    fn version(&self, task: TaskId, attempt: Option<AttemptId>) -> Result<(&Kept, &Work)> {
        let kept = self.tasks.get(task.0).map(|task| &task.kept);
        let found = kept.and_then(|kept| {
            Some((kept, &kept.versions.iter().rfind(|(id, _)| attempt.is_none_or(|wanted| *id == wanted))?.1))
        });
        found.ok_or_else(|| error!(NotFound, "这个任务没有量到的改动", "No work was measured for this task"))
    }
}

impl Core {
    async fn workspace(&self, dir: &Path) -> Result<Workspace> {
        let shown = dir.display();
        let found = Workspace::open(dir, &self.members.env).await?;
        found.ok_or_else(|| error!(Conflict, "{shown} 已不在 git 仓库里", "{shown} is no longer in a git repository"))
    }

    pub(super) async fn diff(
        self: &Arc<Self>,
        id: &RunId,
        task: TaskId,
        attempt: Option<AttemptId>,
        path: Option<&str>,
    ) -> Result<Patch> {
        let run = self.run(id).await?;
        let (kept, work) = run.version(task, attempt)?;
        self.workspace(&kept.workspace).await?.patch(work, path, SHOWN_DIFF).await
    }

    /// A copy of a file as the record's attempt left it, if the attempt's work is kept.
    pub(super) async fn kept_file(&self, run: &Run, record: &Record, path: &Path) -> Option<PathBuf> {
        let (kept, work) = run.version(record.task?, Some(record.attempt)).ok()?;
        let name = path.strip_prefix(&kept.workspace).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        self.workspace(&kept.workspace).await.ok()?.file(&work.whole, &name).await.ok()
    }

    /// Puts a task's work in the user's files, accepted or not. Returns the paths.
    pub(super) async fn apply(
        self: &Arc<Self>,
        id: &RunId,
        task: TaskId,
        attempt: Option<AttemptId>,
    ) -> Result<Vec<String>> {
        let _amending = self.amending.lock().await;
        let mut run = self.ended_run(id).await?;
        let (kept, work) = run.version(task, attempt)?;
        if !matches!(run.tasks[task.0].view.delivery, Some(Delivery::Kept | Delivery::Undone)) {
            return Err(error!(Conflict, "这个任务没有待应用的改动", "This task has no work waiting to be applied"));
        }
        let turn = self.workspace(&kept.workspace).await?.turn().await?;
        let applied = match turn.merge(work).await? {
            Merge::Clean(merged) => turn.apply(&merged).await?,
            Merge::Conflict(conflicts) => Applied::Stale(conflicts.into_iter().map(|conflict| conflict.path).collect()),
        };
        let landed = match applied {
            Applied::Landed(landed) => landed,
            Applied::Stale(paths) => {
                let paths = paths.join(", ");
                return Err(error!(
                    Conflict,
                    "没有应用任何改动：{paths} 与现在的文件冲突",
                    "Nothing was applied: {paths} conflicts with the files as they are now"
                ));
            }
        };
        let paths = work.files.iter().map(|file| file.path.clone()).chain(landed.copied.clone()).collect();
        let state = &mut run.tasks[task.0];
        (state.kept.landing, state.view.delivery) = (Some((now(), landed)), Some(Delivery::Applied));
        self.amend(run).await?;
        Ok(paths)
    }

    /// Takes back all that the run put in the user's files, one workspace at a time. Returns the paths.
    pub(super) async fn undo(self: &Arc<Self>, id: &RunId) -> Result<Vec<String>> {
        let _amending = self.amending.lock().await;
        let mut run = self.ended_run(id).await?;
        let mut landings: BTreeMap<PathBuf, Vec<(Millis, Landed)>> = BTreeMap::new();
        for kept in run.tasks.iter().map(|task| &task.kept) {
            kept.landing
                .iter()
                .chain(&kept.earlier)
                .for_each(|landing| landings.entry(kept.workspace.clone()).or_default().push(landing.clone()));
        }
        if landings.is_empty() {
            return Err(error!(
                Conflict,
                "{id} 没有可撤销的改动：它没有写入工作区、已经撤销过，或成员是就地修改的",
                "{id} has nothing to undo: it landed nothing, it is undone already, or its members worked in place"
            ));
        }
        let mut paths = Vec::new();
        for (dir, mut landings) in landings {
            landings.sort_by_key(|(at, _)| *at);
            let landings: Vec<_> = landings.into_iter().map(|(_, landed)| landed).collect();
            paths.extend(self.workspace(&dir).await?.undo(&landings).await?);
            for task in run.tasks.iter_mut().filter(|task| task.kept.workspace == dir) {
                if task.kept.landing.take().is_some() | !std::mem::take(&mut task.kept.earlier).is_empty() {
                    task.view.delivery = Some(Delivery::Undone);
                }
            }
            self.amend(run.clone()).await?;
        }
        Ok(paths)
    }

    async fn ended_run(self: &Arc<Self>, id: &RunId) -> Result<Run> {
        let run = self.run(id).await?;
        match run.head.view.status {
            RunStatus::Running | RunStatus::Waiting if self.runs.lock().contains_key(id) => {
                Err(error!(Conflict, "{id} 还在进行，请先停止它", "{id} is still going. Stop it first"))
            }
            RunStatus::Running | RunStatus::Waiting => {
                Err(error!(NotOwner, "{id} 正由另一个 DSH 进程运行", "{id} is being run by another DSH process"))
            }
            RunStatus::Interrupted | RunStatus::Done => Ok(run),
        }
    }

    async fn amend(&self, run: Run) -> Result<()> {
        let _publishing = self.publishing.lock().await;
        let (session, listing) = (run.head.view.session_id.clone(), history::listing(&run));
        let mut round = Round { run, records: Vec::new() };
        let stored = self.write(move |tables| match tables.head(&round.run.head.view.run_id)? {
            Some(head) if head.view.status.is_going() => Ok(None),
            _ => Ok(Some((tables.put_round(&mut round, &listing)?, round))),
        });
        let (rev, round) = stored.await?.ok_or_else(|| {
            error!(
                NotOwner,
                "文件已经改好，但另一个 DSH 进程刚接手了这次任务，所以没有记录",
                "The files were changed, but another DSH process has just taken up the run, so that is not recorded"
            )
        })?;
        let mut batch = Batch::default();
        batch.add(round);
        self.feed.publish(&session, Some(rev), batch);
        Ok(())
    }

    /// Finds what a dead engine's attempts left, in their worktrees or in the user's files, and gives it to their tasks.
    pub(super) async fn salvage(&self, round: &mut Round) {
        for record in round.records.iter_mut().filter(|record| record.ended_at.is_none()) {
            let Some(task) = record.task.and_then(|id| round.run.tasks.get_mut(id.0)) else { continue };
            if let Err(cause) = self.salvage_attempt(task, record).await {
                self.host.log(format!("what {} of {} left could not be found: {cause}", task.view.key, record.run_id));
            }
        }
    }

    async fn salvage_attempt(&self, task: &mut TaskState, record: &mut Record) -> Result<()> {
        let signature = signature(&record.run_id, record.attempt);
        if let (Step::Land, Some(work)) = (record.step, task.kept.latest()) {
            if let Some(landed) = self.workspace(&task.kept.workspace).await?.landing_by(signature, work).await? {
                (task.kept.landing, task.view.delivery) = (Some((now(), landed)), Some(Delivery::Landed));
            }
        } else if let Some(Worktree { workspace, slot }) = record.worktree.clone()
            && let Some(work) = self.workspace(&workspace).await?.left_by(signature, slot).await?
        {
            record.evidence.changes = Some(Measured::of_work(&work));
            task.keep(&workspace, record.attempt, Some(work), &record.evidence, true);
        }
        Ok(())
    }
}

/// What an attempt signs its worktree and its landing with.
pub(super) fn signature(run: &RunId, attempt: AttemptId) -> String {
    format!("{run}-{}", attempt.0)
}

//! Where one task's work is, from its first attempt to its end: a worktree of its own, or the site itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use super::attempt::Context;
use super::blocking;
use super::kept::signature;
use crate::config::Env;
use crate::flow::course::Report;
use crate::member::Activity;
use crate::model::*;
use crate::workspace::{Merge, Slot, Survey, Workspace};

/// How much of a diff a reviewer is shown, in bytes. It can read the files themselves.
const REVIEWED_DIFF: usize = 200_000;
/// How much of each file goes into a fingerprint, beside its length.
const FINGERPRINTED: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct Desk {
    pub slot: Option<Slot>,
    /// How many checks had landed when the task began. Those that land later are run on its work too.
    pub checks_before: usize,
    /// For work in place: the directory as it was before the task, and the files that the task has surely changed.
    before: Option<Before>,
    own_files: Vec<PathBuf>,
    /// What those files held when they were last measured.
    fingerprint: u64,
    measured: Option<TreeId>,
    open: Option<Arc<()>>,
}

enum Before {
    Tree(TreeId),
    Survey(Survey),
}

pub(super) async fn reviewed_diff(workspace: &Workspace, work: &Work) -> Result<String> {
    if work.files.is_empty() {
        return Ok(String::new());
    }
    let patch = workspace.patch(work, None, REVIEWED_DIFF).await?;
    Ok(patch.text + if patch.cut { "\n[Cut here. Read the rest in the files.]" } else { "" })
}

impl Desk {
    pub fn dir(&self, context: &Context) -> PathBuf {
        self.slot.as_ref().map_or(context.site.dir.as_path(), Slot::dir).to_owned()
    }

    /// The variables that make tools use this worktree's sources.
    pub fn env(&self, context: &Context) -> Env {
        self.slot.as_ref().map(|slot| slot.env(&context.core.members.env)).unwrap_or_default()
    }

    /// Makes ready for an attempt at the work. `preferred` is the slot that its conversation was last in.
    pub async fn open(&mut self, context: &Context<'_>, preferred: Option<&str>) -> Result<(), Fault> {
        let site = context.site;
        let mut kept = context.brief.work.as_ref();
        if let (Some(workspace), Some(work), Step::Work) = (&site.workspace, kept, context.brief.step)
            && !workspace.keeps(work).await?
        {
            kept = None;
            context.show(Activity::Note(text!(
                "之前的改动已过期，从现在的文件重新开始",
                "The earlier changes have expired, so it starts again from the files as they are"
            )));
        }
        let Some(workspace) = context.isolated() else {
            if self.open.is_none() {
                self.open = Some(site.writers.begin(context.brief.task, &context.brief.author.name));
                self.before = match (&site.workspace, kept) {
                    (Some(_), Some(work)) => Some(Before::Tree(work.base.clone())),
                    (Some(workspace), None) => Some(Before::Tree(workspace.snapshot().await?)),
                    (None, _) => Survey::take(&site.dir).await?.map(Before::Survey),
                };
            }
            return Ok(());
        };
        let last =
            self.slot.take_if(|_| context.brief.footing == Footing::Throwaway).map(|slot| slot.name().to_owned());
        if self.slot.is_none() {
            let preferred = last.as_deref().or(context.brief.slot.as_deref()).or(preferred);
            self.checks_before = site.landed_checks.lock().len();
            let base = match kept {
                Some(work) => work.base.clone(),
                None => workspace.snapshot().await?,
            };
            let slot = Self::furnish(context, workspace, &base, preferred).await?;
            if let Some(work) = kept {
                slot.load(work).await?;
            }
            self.slot = Some(slot);
        }
        // A task that waited, or is tried again, needs what has landed since. A conflict is left to its own landing.
        if let (Some(slot), Some(work), Step::Work) = (&self.slot, kept, context.brief.step) {
            let turn = context.stop.run_until_cancelled(workspace.turn()).await.ok_or_else(Fault::cancelled)??;
            if matches!(turn.merge(work).await?, Merge::Clean(merged) if merged.onto != work.base) {
                slot.rebase(work).await?;
            }
        }
        let worktree =
            self.slot.as_ref().map(|slot| Worktree { workspace: site.dir.clone(), slot: slot.name().into() });
        if !context.brief.step.is_work() || context.brief.footing == Footing::Throwaway {
            return Ok(());
        }
        if let Some(slot) = &self.slot {
            slot.sign(signature(&context.key.0, context.key.1)).await?;
        }
        // Stored before the member starts, so that what it writes can be found whenever the host dies.
        context.core.place_record(&context.key, worktree).await?;
        Ok(())
    }

    /// For a gate: puts the work back where it can be judged, after a restart or a rework that does not count.
    pub async fn reopen(&mut self, context: &Context<'_>) -> Result<(), Fault> {
        if let Some(slot) = &self.slot {
            // The work that is here is stored by now.
            slot.sign(String::new()).await?;
        }
        let Some(work) = context.brief.work.as_ref().filter(|work| self.measured.as_ref() != Some(&work.tree)) else {
            return Ok(());
        };
        if let Some(slot) = &self.slot {
            slot.load(work).await?;
        }
        self.open(context, None).await?;
        match &self.slot {
            Some(slot) => slot.restore(&work.tree).await?,
            None => {
                let mut now = Report::default();
                self.measure(context, &mut now).await?;
                // Files that have changed since are not those that the gates before this one saw.
                self.fingerprint ^= u64::from(now.work.is_none_or(|now| now.tree != work.tree));
            }
        }
        self.measured = Some(work.tree.clone());
        Ok(())
    }

    /// A worktree that holds `tree`, with the project's dependencies and set-up.
    pub async fn furnish(
        context: &Context<'_>,
        workspace: &Workspace,
        tree: &TreeId,
        preferred: Option<&str>,
    ) -> Result<Slot, Fault> {
        let project = &context.site.project;
        let slot = workspace.acquire(preferred, &project.share).await?;
        let (began, needs_set_up) = (now(), slot.reset(tree, project.setup.as_deref()).await?);
        if let Some(found) =
            workspace.rescued().await?.into_iter().find(|found| found.slot == slot.name() && found.at >= began)
        {
            let (base, tree) = (found.work.base, found.work.whole);
            let command = format!("git --git-dir=\"$(git rev-parse --git-common-dir)/dsh-council\" diff {base} {tree}");
            context.show(Activity::Note(text!(
                "这个工作副本里留有不属于任何任务的改动，已先保存。查看：{command}",
                "This worktree held changes that belong to no task. They were saved first. To see them: {command}"
            )));
        }
        if let Some(command) = project.setup.as_ref().filter(|_| needs_set_up) {
            let check = Check { command: command.clone(), source: CheckSource::Project };
            let run = context.run_check(slot.dir(), slot.env(&context.core.members.env), &check, "setup").await?;
            if !run.ok {
                let output = tail(&run.output, 1500);
                return Err(fault!(
                    Setup,
                    "项目的 setup 命令失败：{command}\n{output}",
                    "The project's setup command failed: {command}\n{output}"
                ));
            }
            slot.finish_set_up().await?;
        }
        Ok(slot)
    }

    /// Puts what has changed since the task began into `report`.
    pub async fn measure(&mut self, context: &Context<'_>, report: &mut Report) -> Result<()> {
        let site = context.site;
        let (mut work, mut changes) = self.compare(context).await?;
        if context.brief.footing == Footing::Throwaway {
            return Ok(());
        }
        if let (None, Some(changes)) = (&self.slot, &mut changes) {
            let mut others: Vec<_> = changes.files.iter().map(|file| file.path.clone()).collect();
            self.own_files =
                site.writers.attribute(context.brief.task, changes).iter().map(|path| site.dir.join(path)).collect();
            self.fingerprint = self.current_fingerprint().await?;
            others.retain(|path| changes.files.iter().all(|file| file.path != *path));
            work.iter_mut().for_each(|work| work.files.retain(|file| !others.contains(&file.path)));
        }
        self.measured = work.as_ref().map(|work| work.tree.clone());
        (report.work, report.evidence.changes) = (work, changes);
        if let (Some(workspace), Some(work)) = (&site.workspace, &report.work) {
            report.output.diff = reviewed_diff(workspace, work).await?;
        }
        Ok(())
    }

    async fn compare(&self, context: &Context<'_>) -> Result<(Option<Work>, Option<Measured>)> {
        let work = match (&self.slot, &self.before, &context.site.workspace) {
            (Some(slot), ..) => {
                let work = slot.measure().await?;
                // What will not land must not help a check or a review to pass.
                if !work.withheld.is_empty() {
                    slot.restore(&work.tree).await?;
                }
                work
            }
            (None, Some(Before::Tree(before)), Some(workspace)) => {
                workspace.compare(before, &workspace.snapshot().await?).await?
            }
            (None, Some(Before::Survey(before)), _) => {
                let after = Survey::take(&context.site.dir).await?;
                return Ok((None, after.map(|after| Measured::of_files(after.changed_since(before)))));
            }
            _ => return Ok((None, None)),
        };
        let changes = Measured::of_work(&work);
        Ok((Some(work), Some(changes)))
    }

    /// Whether someone has changed the task's files since they were measured. In a worktree nobody can.
    pub async fn is_stale(&self) -> Result<bool> {
        Ok(!self.own_files.is_empty() && self.current_fingerprint().await? != self.fingerprint)
    }

    async fn current_fingerprint(&self) -> Result<u64> {
        let files = self.own_files.clone();
        blocking(move || {
            let mut hasher = DefaultHasher::new();
            for path in files {
                let (mut bytes, file) = (Vec::new(), path.symlink_metadata().ok().filter(|file| file.is_file()));
                let read = file
                    .as_ref()
                    .and_then(|_| std::fs::File::open(&path).ok()?.take(FINGERPRINTED).read_to_end(&mut bytes).ok());
                (file.map(|file| file.len()), read, bytes).hash(&mut hasher);
            }
            Ok(hasher.finish())
        })
        .await
    }
}

//! Where one task's work is, from its first attempt to its end: a worktree of its own, or the site itself.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::attempt::Context;
use crate::config::Env;
use crate::model::*;
use crate::workspace::{Slot, Survey, Workspace};

/// How much of a diff a reviewer is shown, in bytes. It can read the files themselves.
const REVIEWED_DIFF: usize = 200_000;

#[derive(Default)]
pub(super) struct Desk {
    pub slot: Option<Slot>,
    /// How many checks had landed when the task began. Those that land later are run on its work too.
    pub checks_before: usize,
    /// For work in place: the directory as it was before the task, and the files that the task has surely changed.
    before: Option<Before>,
    own_files: Vec<String>,
    open: Option<Arc<()>>,
}

enum Before {
    Tree(TreeId),
    Survey(Survey),
}

#[derive(Default)]
pub(super) struct Measurement {
    pub work: Option<Work>,
    pub changes: Option<Measured>,
    pub diff: String,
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
        let Some(workspace) = site.isolated() else {
            if self.open.is_none() {
                self.open = Some(site.writers.begin(context.brief.task, &context.brief.author.name));
                self.before = match &site.workspace {
                    Some(workspace) => Some(Before::Tree(workspace.snapshot().await?)),
                    None => Survey::take(&site.dir).await?.map(Before::Survey),
                };
            }
            return Ok(());
        };
        if self.slot.is_none() {
            self.checks_before = site.landed_checks.lock().len();
            self.slot = Some(Self::furnish(context, workspace, preferred).await?);
        }
        let worktree =
            self.slot.as_ref().map(|slot| Worktree { workspace: site.dir.clone(), slot: slot.name().into() });
        // Stored before the member starts, so that what it writes can be found whenever the host dies.
        context.core.place_record(&context.key, worktree).await?;
        Ok(())
    }

    async fn furnish(context: &Context<'_>, workspace: &Workspace, preferred: Option<&str>) -> Result<Slot, Fault> {
        let project = &context.site.project;
        let slot = workspace.acquire(preferred, &project.share).await?;
        let needs_set_up = slot.reset(&workspace.snapshot().await?, project.setup.as_deref()).await?;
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

    /// After an attempt at the work, however it ended.
    pub async fn measure(&mut self, context: &Context<'_>) -> Result<Measurement> {
        let site = context.site;
        let mut measured = self.compare(context).await?;
        if let (None, Some(changes)) = (&self.slot, &mut measured.changes) {
            let mut others: Vec<_> = changes.files.iter().map(|file| file.path.clone()).collect();
            self.own_files = site.writers.attribute(context.brief.task, changes);
            others.retain(|path| changes.files.iter().all(|file| file.path != *path));
            measured.work.iter_mut().for_each(|work| work.files.retain(|file| !others.contains(&file.path)));
        }
        if let (Some(workspace), Some(work)) =
            (&site.workspace, measured.work.as_ref().filter(|work| !work.files.is_empty()))
        {
            let patch = workspace.patch(work, None, REVIEWED_DIFF).await?;
            measured.diff = patch.text + if patch.cut { "\n[Cut here. Read the rest in the files.]" } else { "" };
        }
        Ok(measured)
    }

    async fn compare(&self, context: &Context<'_>) -> Result<Measurement> {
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
                let changes = after.map(|after| Measured::of_files(after.changed_since(before)));
                return Ok(Measurement { changes, ..Measurement::default() });
            }
            _ => return Ok(Measurement::default()),
        };
        Ok(Measurement { changes: Some(Measured::of_work(&work)), work: Some(work), diff: String::new() })
    }

    /// Changes if someone writes the files of a task that works in place. Nobody can in a worktree.
    pub fn stamps(&self, context: &Context) -> Vec<Option<(u64, SystemTime)>> {
        let stamp = |path: &String| {
            let file = context.site.dir.join(path).symlink_metadata().ok()?;
            Some((file.len(), file.modified().ok()?))
        };
        self.own_files.iter().map(stamp).collect()
    }
}

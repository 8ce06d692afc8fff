//! The steps that the plugin takes itself: running checks, and landing accepted work.

use std::path::Path;
use std::time::Instant;

use super::attempt::Context;
use super::desk::Desk;
use super::kept::signature;
use crate::config::Env;
use crate::flow::course::Report;
use crate::member::Activity;
use crate::model::*;
use crate::ports::Access;
use crate::sandbox::{Bounds, Shell};
use crate::workspace::{Applied, Merge};

/// How often a landing merges again because the user is saving the same files.
const MERGES: usize = 5;

impl Context<'_> {
    /// Runs a command under the session's permissions, in the host's sandbox. It shows in the bubble as `label`.
    pub(super) async fn run_check(&self, dir: &Path, env: Env, check: &Check, label: &str) -> Result<CheckRun, Fault> {
        let members = &self.core.members;
        let bounds = Bounds::new(dir, self.access().await?, &self.core.paths);
        let shell =
            Shell::open(&members.host, &members.supervisor, &members.env, &self.scene.session, bounds).await?.with(env);
        let (id, command, started) = (uuid::Uuid::new_v4().to_string(), &check.command, Instant::now());
        self.show(Activity::ToolStarted { id: id.clone(), name: label.into(), detail: command.clone() });
        let output = shell
            .run(command, self.site.settings.check_deadline(), self.stop, |_, _| self.show(Activity::Progress))
            .await;
        let output =
            output.map_err(|cause| fault!(Setup, "命令无法启动：{cause}", "The command cannot start: {cause}"))?;
        if output.stopped {
            return Err(Fault::cancelled());
        }
        let ok = output.succeeded();
        self.show(Activity::ToolEnded { id, state: if ok { ToolState::Ok } else { ToolState::Failed } });
        let (exit_code, timed_out, ms) = (output.exit.code, output.timed_out, started.elapsed().as_millis() as u64);
        Ok(CheckRun { check: check.clone(), ok, exit_code, timed_out, ms, output: output.text, failed_before: false })
    }

    /// Runs all of `checks`, so that one rework can mend all that fail.
    async fn run_checks(&self, desk: &Desk, checks: &[Check], runs: &mut Vec<CheckRun>) -> Result<(), Fault> {
        for check in checks {
            runs.push(self.run_check(&desk.dir(self), desk.env(self), check, "check").await?);
        }
        Ok(())
    }

    pub(super) async fn check(&self, desk: &Desk, report: &mut Report) -> Result<(), Fault> {
        let runs = &mut report.evidence.checks;
        let checked = async {
            self.run_checks(desk, &self.brief.checks, runs).await?;
            // A task's own check is what it was asked to make pass. The project's may have been failing all along.
            for run in runs.iter_mut().filter(|run| !run.ok && run.check.source == CheckSource::Project) {
                run.failed_before = self.failed_before(desk, &run.check).await?;
            }
            Ok(())
        };
        let checked = checked.await;
        // Reviewers judge the tree that was measured, not what a check made of it.
        if let (Some(slot), Some(work)) = (&desk.slot, &self.brief.work) {
            slot.restore(&work.tree).await?;
        }
        checked
    }

    /// Whether a check that fails now also fails without the task's work. Outside git that cannot be known.
    async fn failed_before(&self, desk: &Desk, check: &Check) -> Result<bool, Fault> {
        let (Some(workspace), Some(work)) = (&self.site.workspace, &self.brief.work) else { return Ok(false) };
        let key = (work.base.clone(), check.command.clone());
        let known = self.site.baselines.lock().get(&key).copied();
        if let Some(failed) = known.or((work.tree == work.base).then_some(true)) {
            return Ok(failed);
        }
        let borrowed;
        let slot = match &desk.slot {
            Some(slot) => slot.restore(&work.base).await.map(|()| slot)?,
            None => {
                borrowed = Desk::furnish(self, workspace, &work.base, None).await?;
                &borrowed
            }
        };
        let failed = !self.run_check(slot.dir(), slot.env(&self.core.members.env), check, "baseline").await?.ok;
        self.site.baselines.lock().insert(key, failed);
        Ok(failed)
    }

    /// Without a landing in the report, the slot now holds the user's tree and the work, for the member to reconcile.
    pub(super) async fn land(&self, desk: &Desk, report: &mut Report) -> Result<(), Fault> {
        let (Some(workspace), Some(slot), Some(work)) = (self.site.isolated(), &desk.slot, &self.brief.work) else {
            return Err(fault!(Setup, "内部错误：没有可写入的改动", "Internal error: there is no work to land"));
        };
        self.show(Activity::Queued);
        let turn = self.stop.run_until_cancelled(workspace.turn()).await.ok_or_else(Fault::cancelled)??;
        let turn = turn.signed(signature(&self.key.0, self.key.1));
        self.show(Activity::Started);
        for _ in 0..MERGES {
            let Merge::Clean(merged) = turn.merge(work).await? else {
                report.evidence.conflicts = slot.rebase(work).await?;
                return Ok(());
            };
            let mut checks = if merged.met_other_work { self.brief.checks.clone() } else { Vec::new() };
            for command in &self.site.landed_checks.lock()[desk.checks_before..] {
                if self.brief.checks.iter().chain(&checks).all(|check| check.command != *command) {
                    checks.push(Check { command: command.clone(), source: CheckSource::Landed });
                }
            }
            if !checks.is_empty() {
                report.evidence.checks.clear();
                slot.restore(&merged.tree).await?;
                let checked = self.run_checks(desk, &checks, &mut report.evidence.checks).await;
                slot.restore(&work.tree).await?;
                checked?;
                if report.evidence.failed_checks().next().is_some() {
                    report.evidence.conflicts = slot.rebase(work).await?;
                    return Ok(());
                }
            }
            if self.access().await? == Access::ReadOnly {
                return Err(fault!(
                    Setup,
                    "会话已改为只读，改动没有写入",
                    "The session is now read-only, so the work was not written"
                ));
            }
            if self.stop.is_cancelled() {
                return Err(Fault::cancelled());
            }
            if let Applied::Landed(landed) = turn.apply(&merged).await? {
                let own = self.brief.checks.iter().filter(|check| check.source == CheckSource::Task);
                self.site.landed_checks.lock().extend(own.map(|check| check.command.clone()));
                for path in &landed.skipped {
                    self.show(Activity::Note(text!(
                        "{path} 被 git 忽略且已存在，没有覆盖。成员的版本仍可下载",
                        "{path} is ignored by git and already there, so it was not replaced. The member's version can still be downloaded"
                    )));
                }
                report.landed = Some((now(), landed));
                return Ok(());
            }
        }
        Err(fault!(Setup, "要写入的文件一直在变，改动没有写入", "The files kept changing, so the work was not written"))
    }
}

//! Where `work`'s commands and the project's checks run: a throwaway copy, in a sandbox whatever the session's mode.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Caller;
use super::watch::{Ran, settings_of};
use crate::config::Env;
use crate::engine::Core;
use crate::model::chain::ChainRound;
use crate::model::{Cause, Code, Error, Result, TreeId, tail};
use crate::ports::{Access, HostRequest, HostSession};
use crate::process::Output;
use crate::sandbox::{Bounds, Shell};
use crate::workspace::{Contents, Slot, Workspace};

/// A worktree and the tree that it holds. It is kept between commands, so that a build's output lasts.
pub(super) type Bench = Arc<tokio::sync::Mutex<Option<(Slot, TreeId)>>>;

pub(super) struct Trial {
    pub output: Output,
    /// The project's files that the command changed in the copy. Its result is then about no state of the project.
    pub discarded: Vec<String>,
}

/// One command line, and what bounds it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub command: &'a str,
    /// Absent: as long as a check may take.
    pub limit: Option<Duration>,
    pub stop: &'a CancellationToken,
    /// Whether the user wrote it. A check of theirs may format or generate files, and still speaks for the project.
    pub is_check: bool,
}

impl Core {
    pub(super) async fn access_of(&self, caller: &Caller) -> Result<Access> {
        let session: Option<HostSession> =
            self.host.ask(HostRequest::Session { session_id: caller.root.clone() }).await?;
        Ok(session.map_or(Access::ReadOnly, |session| session.access))
    }

    /// Runs the line on the project as it is now, and tells the round.
    pub(super) async fn try_out(&self, caller: &Caller, round: Option<&ChainRound>, line: Line<'_>) -> Result<Trial> {
        let project = &caller.project;
        let look = async || self.fingerprint(project, round?).await;
        let before = look().await;
        let trial = match self.access_of(caller).await? {
            Access::ReadOnly => Trial {
                output: self.confined(caller, project, Access::ReadOnly, Env::new(), line).await?,
                discarded: Vec::new(),
            },
            _ => match self.repository(project).await? {
                Some(workspace) => self.in_worktree(caller, &workspace, line).await?,
                None => self.in_copy(caller, line).await?,
            },
        };
        if let Some(round) = round.filter(|_| !trial.output.stopped) {
            let steady = (line.is_check || trial.discarded.is_empty()) && before == look().await;
            let exit_code = trial.output.exit.code.filter(|_| !trial.output.timed_out);
            let ran = Ran { exit_code, output: trial.output.text.clone(), cwd: None };
            self.witness(caller, &round.id, line.command.into(), ran, before.filter(|_| steady)).await?;
        }
        Ok(trial)
    }

    async fn in_worktree(&self, caller: &Caller, workspace: &Workspace, line: Line<'_>) -> Result<Trial> {
        let bench = self
            .chain
            .benches
            .lock()
            .entry((caller.project.clone(), caller.actor.session.clone()))
            .or_default()
            .clone();
        let (mut bench, tree) = (bench.lock().await, workspace.snapshot().await?);
        let slot = match bench.take() {
            Some((slot, held)) if held == tree => slot,
            held => {
                let (settings, name) =
                    (settings_of(&caller.project).await?, held.map(|(slot, _)| slot.name().to_owned()));
                let slot = workspace.acquire(name.as_deref(), &settings.share).await?;
                let due = slot.reset(&tree, settings.setup.as_deref()).await?;
                if let Some(command) = settings.setup.as_deref().filter(|_| due) {
                    let output = self.in_slot(caller, &slot, Line { command, limit: None, ..line }).await?;
                    if !output.succeeded() {
                        let output = tail(&output.text, 1500);
                        return Err(error!(
                            Workspace,
                            "项目的 setup 命令失败：{command}\n{output}",
                            "The project's setup command failed: {command}\n{output}"
                        ));
                    }
                    slot.finish_set_up().await?;
                }
                slot
            }
        };
        let (output, work) = (self.in_slot(caller, &slot, line).await?, slot.measure().await?);
        if !work.files.is_empty() || !work.withheld.is_empty() {
            slot.restore(&tree).await?;
        }
        *bench = Some((slot, tree));
        Ok(Trial { output, discarded: work.files.into_iter().map(|file| file.path).collect() })
    }

    async fn in_slot(&self, caller: &Caller, slot: &Slot, line: Line<'_>) -> Result<Output> {
        self.confined(caller, slot.dir(), Access::WorkspaceWrite, slot.env(&self.members.env), line).await
    }

    /// Outside git nothing says which new files are a build's output, so only changes to the others count.
    async fn in_copy(&self, caller: &Caller, line: Line<'_>) -> Result<Trial> {
        let before = Contents::take(&caller.project, &Contents::default()).await?;
        let copy = before.copy(&caller.project).await?;
        let output = self.confined(caller, copy.path(), Access::WorkspaceWrite, Env::new(), line).await?;
        let mut discarded = Contents::take(copy.path(), &before).await?.changed_since(&before);
        discarded.retain(|path| before.has(path));
        Ok(Trial { output, discarded })
    }

    async fn confined(&self, caller: &Caller, dir: &Path, access: Access, env: Env, line: Line<'_>) -> Result<Output> {
        let (members, bounds) = (&self.members, Bounds::new(dir, access, &self.paths));
        let shell = Shell::open(&members.host, &members.supervisor, &members.env, &caller.root, bounds).await;
        let shell = shell.map_err(|fault| {
            if fault.cause != Cause::NoSandbox {
                return Error { code: Code::Host, text: fault.text };
            }
            let text = text!(
                "没有可用的沙箱。work 的命令和项目检查即使在完全访问下也要隔离运行：请安装沙箱（Linux 上是 bubblewrap）后重启 DSH",
                "No sandbox is available. work's commands and the project's checks are confined even under full access: install one (bubblewrap on Linux) and restart DSH"
            );
            Error { code: Code::Host, text }
        })?;
        let limit = line.limit.unwrap_or(self.snapshot().settings.check_deadline());
        let output = shell.with(env).run(line.command, limit, line.stop, |_, _| {}).await;
        output.map_err(|cause| error!(Workspace, "命令无法启动：{cause}", "The command cannot start: {cause}"))
    }
}

impl Trial {
    /// What the model reads.
    pub fn text(&self) -> String {
        let Self { output, discarded } = self;
        let ending = match output.exit.code {
            _ if output.timed_out => "timed out".into(),
            _ if output.stopped => "stopped".into(),
            Some(code) => format!("exit code: {code}"),
            None => output.exit.to_string(),
        };
        let lost = (!discarded.is_empty()).then(|| {
            let names = crate::model::preview(&discarded.join(", "), 500);
            format!("\n[Changed only in the throwaway copy, and discarded: {names}. So this run is no evidence about the project. Only code changes files.]")
        });
        format!("{}\n[{ending}]{}", output.text.trim_end(), lost.unwrap_or_default()).trim_start_matches('\n').into()
    }
}

//! Claude has two fences: a sandbox around its shell, and permission rules for its file tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{CLAUDE, tools};
use crate::config::quote;
use crate::member::cli::{Confinement, no_sandbox};
use crate::member::{Activity, Job, Members, Sink};
use crate::model::{Cause, Fault};
use crate::ports::Access;
use crate::process::{Command, find_program};

const TRIAL: &str = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / /bin/sh -c :";
const TRIAL_LIMIT: Duration = Duration::from_secs(20);

pub fn arguments(job: &Job, sandboxed: bool, confinement: &Confinement, program: &Path) -> Vec<String> {
    let mode = if job.access == Access::ReadOnly { "dontAsk" } else { "acceptEdits" };
    let (given, served) = (tools::given(job), tools::served_rule());
    // Allowing `Edit` or `Write` by name would allow them everywhere. `acceptEdits` keeps them to the directory.
    let judged = |tool: &&str| tools::WRITING.contains(tool) || (*tool == tools::SHELL && job.asks());
    let allowed: Vec<_> = given.iter().copied().filter(|tool| !judged(tool)).chain([&*served]).collect();
    let mut arguments = vec![
        format!("--permission-mode={mode}"),
        format!("--tools={}", given.join(",")),
        format!("--allowedTools={}", allowed.join(",")),
    ];
    // Claude has no `bypassPermissions` for root. It asks us instead, and we say yes as the user has.
    let unconfined = job.access == Access::DangerFullAccess;
    arguments.push(
        if unconfined || job.asks() { "--permission-prompt-tool=stdio" } else { "--permission-prompts=none" }.into(),
    );
    arguments.extend((!unconfined).then(|| format!("--settings={}", settings(job, sandboxed, confinement, program))));
    arguments
}

fn settings(job: &Job, sandboxed: bool, confinement: &Confinement, program: &Path) -> serde_json::Value {
    let name = |path: &PathBuf| path.display().to_string();
    let names = |paths: &[PathBuf]| paths.iter().map(name).collect::<Vec<_>>();
    let mut sealed = confinement.sealed.clone();
    sealed.extend((job.access == Access::ReadOnly).then(|| job.dir.clone()));
    // A denial cannot be reopened further down, so a project inside `/tmp` is protected by not opening `/tmp`.
    let holds_project = |tmp: &PathBuf| confinement.trees.iter().chain([&job.dir]).any(|dir| dir.starts_with(tmp));
    let tmp = fs::canonicalize("/tmp").ok().filter(|tmp| !holds_project(tmp));
    let mut rules = rules("Read", &confinement.hidden);
    rules.extend(self::rules("Edit", &confinement.sealed));
    json!({
        // Otherwise Claude runs the commands that it finds harmless without asking, outside the sandbox too.
        "permissions": {"deny": rules, "ask": Vec::from_iter(job.asks().then_some(tools::SHELL))},
        "sandbox": {
            "enabled": sandboxed,
            "failIfUnavailable": true,
            "autoAllowBashIfSandboxed": true,
            "allowUnsandboxedCommands": job.asks(),
            // As in the host's sandbox and Codex's. Test runners and worker pools talk over socket files.
            "network": {"allowedDomains": ["*"], "allowLocalBinding": true, "allowAllUnixSockets": true},
            "filesystem": {
                "allowWrite": names(tmp.as_slice()),
                "denyWrite": names(&sealed),
                "denyRead": names(&confinement.hidden),
                // The shell's `rg` is this program, which may lie in the hidden profile.
                "allowRead": names(fs::canonicalize(program).ok().as_slice()),
            },
        },
    })
}

/// Rules are gitignore patterns, in which a second leading slash means the root.
fn rules(tool: &str, paths: &[PathBuf]) -> Vec<String> {
    let rule = |path: &PathBuf| {
        let escape = |c| "\\*?[]()".contains(c).then_some('\\').into_iter().chain([c]);
        let pattern: String = path.display().to_string().chars().flat_map(escape).collect();
        format!("{tool}(/{pattern}{})", if path.is_dir() { "/**" } else { "" })
    };
    paths.iter().map(rule).collect()
}

/// Whether commands run in the sandbox. Without one, a job goes ahead only if it has no shell or can ask for each command.
pub async fn is_used(
    members: &Members,
    job: &Job,
    claude: &Command,
    sink: Sink<'_>,
    stop: &CancellationToken,
) -> Result<bool, Fault> {
    if job.access == Access::DangerFullAccess || !tools::given(job).contains(&tools::SHELL) {
        return Ok(false);
    }
    // Claude would refuse to start for these by itself.
    let unfit = cfg!(windows) || cfg!(target_os = "linux") && find_program(Path::new("socat"), &claude.env).is_none();
    match try_out(members, claude, stop).await {
        Ok(()) if !unfit || !job.asks() => Ok(true),
        Err(fault) if fault.cause != Cause::NoSandbox || !job.asks() => Err(fault),
        _ => {
            sink(Activity::Note(text!(
                "Claude Code 在这台机器上没有可用的沙箱，所以每条命令都要你批准。在 Linux 上安装 bubblewrap 和 socat 即可免去",
                "Claude Code has no working sandbox on this machine, so each command needs your permission. On Linux, \
                 installing bubblewrap and socat ends that"
            )));
            Ok(false)
        }
    }
}

/// Claude checks that bubblewrap is installed, but not that the kernel lets it work.
async fn try_out(members: &Members, claude: &Command, stop: &CancellationToken) -> Result<(), Fault> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    // Outside the workspace, so that a relative entry in `PATH` finds nothing of a member's.
    let trial = Command::new(TRIAL.split(' '), "/", claude.env.clone());
    match members.supervisor.run(trial, b"", TRIAL_LIMIT, stop, |_, _| {}).await {
        Ok(output) if output.succeeded() => Ok(()),
        Ok(output) if output.stopped => Err(Fault::cancelled()),
        Ok(output) => Err(no_sandbox(CLAUDE, &quote(None, &format!("{}: {}", output.exit, output.text)))),
        Err(cause) => Err(no_sandbox(CLAUDE, &format!("bwrap: {cause}"))),
    }
}

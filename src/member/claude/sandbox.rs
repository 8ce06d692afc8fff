//! Claude has two fences: a sandbox around its shell, and permission rules for its file tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{CLAUDE, tools};
use crate::config::quote;
use crate::member::cli::{Confinement, no_sandbox};
use crate::member::{Job, Members};
use crate::model::Fault;
use crate::ports::Access;
use crate::process::Command;

const TRIAL: &str = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / /bin/sh -c :";
const TRIAL_LIMIT: Duration = Duration::from_secs(20);

pub fn arguments(job: &Job, confinement: &Confinement, program: &Path) -> Vec<String> {
    let mode = if job.access == Access::ReadOnly { "dontAsk" } else { "acceptEdits" };
    let (given, served) = (tools::given(job), tools::served_rule());
    // Allowing `Edit` or `Write` by name would allow them everywhere. `acceptEdits` keeps them to the directory.
    let allowed: Vec<_> =
        given.iter().copied().filter(|tool| !tools::WRITING.contains(tool)).chain([&*served]).collect();
    let mut arguments = vec![
        format!("--permission-mode={mode}"),
        format!("--tools={}", given.join(",")),
        format!("--allowedTools={}", allowed.join(",")),
    ];
    arguments.extend(match job.access {
        // Claude has no `bypassPermissions` for root. It asks us instead, and the turn says yes as the user has.
        Access::DangerFullAccess => vec!["--permission-prompt-tool=stdio".into()],
        _ => vec!["--permission-prompts=none".into(), format!("--settings={}", settings(job, confinement, program))],
    });
    arguments
}

fn settings(job: &Job, confinement: &Confinement, program: &Path) -> serde_json::Value {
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
        "permissions": {"deny": rules},
        "sandbox": {
            "enabled": true,
            "failIfUnavailable": true,
            "autoAllowBashIfSandboxed": true,
            "allowUnsandboxedCommands": false,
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

/// Claude checks that bubblewrap is installed, but not that the kernel lets it work.
pub async fn try_out(members: &Members, job: &Job, claude: &Command, stop: &CancellationToken) -> Result<(), Fault> {
    if !cfg!(target_os = "linux") || job.access == Access::DangerFullAccess {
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

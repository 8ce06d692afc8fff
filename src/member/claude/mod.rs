//! Claude Code as a member, through its stream-json mode.

mod login;
mod output;
mod permission;
mod sandbox;
mod tools;
mod turn;
mod wire;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::cli::{Cli, Confinement, Outcome, Report, cannot_prepare, converse, standing_instructions};
use super::picture::Picture;
use super::served::Served;
use super::{Job, Members, Sink};
use crate::config::Env;
use crate::model::Capabilities;

const CLAUDE: Cli = Cli { name: "claude", product: "Claude Code", variable: "COUNCIL_CLAUDE_BIN" };

/// With any source of settings, a workspace could run hooks and send the key to a base of its choice.
const ARGUMENTS: &str = "-p --input-format=stream-json --output-format=stream-json --verbose --include-partial-messages \
    --setting-sources= --strict-mcp-config --system-prompt-snapshot=off";

const DAY_MS: &str = "86400000";

const VARIABLES: [(&str, &str); 9] = [
    // Otherwise it has other tools for its list, or none.
    ("CLAUDE_CODE_ENABLE_TASKS", "0"),
    ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"),
    ("CLAUDE_CODE_MAX_RETRIES", "4"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // Otherwise `@path` in a prompt inlines that file, from anywhere.
    ("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1"),
    // Otherwise a finished command starts a turn by itself. The watchdog bounds long commands.
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("BASH_DEFAULT_TIMEOUT_MS", DAY_MS),
    ("BASH_MAX_TIMEOUT_MS", DAY_MS),
];

const CALL_LIMITS: [&str; 2] = ["MCP_TOOL_TIMEOUT", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"];

const INSTRUCTIONS: [&str; 4] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

pub async fn run(members: &Members, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Outcome {
    let mut command = CLAUDE.command(members, job, sdk_binary(&members.env))?;
    let confinement = Confinement::around(&job.dir, &members.paths);
    let mut report = Report::new(job, &confinement, sink);
    if let Some(id) = job.conversation.as_ref().filter(|id| uuid::Uuid::parse_str(&id.0).is_err()) {
        return Err(report.unknown_conversation(&id.0));
    }
    let pictures = Picture::load_all(&job.images).await?;
    let sandboxed = sandbox::is_used(members, job, &command, sink, stop).await?;
    let temp = members.supervisor.scratch().map_err(|cause| cannot_prepare(&std::env::temp_dir(), &cause))?;

    let permissions = sandbox::arguments(job, sandboxed, &confinement, Path::new(&command.argv[0]));
    let kit = &job.outfit.kit;
    let effort = kit.effort.as_ref().filter(|effort| Capabilities::of(job.kind).efforts.has(effort));
    let choices = [
        // It repeats each line when that joins the conversation.
        job.outfit.inbox.as_ref().map(|_| "--replay-user-messages".into()),
        effort.map(|effort| format!("--effort={effort}")),
        job.model.as_ref().map(|model| format!("--model={model}")),
        job.conversation.as_ref().map(|id| format!("--resume={id}")),
        job.schema.clone().map(|schema| format!("--json-schema={}", without_dialect(schema))),
    ];
    command.argv.extend(ARGUMENTS.split(' ').map(Into::into));
    command.argv.extend(permissions.into_iter().chain(choices.into_iter().flatten()).map(Into::into));
    command.env.extend(VARIABLES.map(|(name, value)| (name.into(), value.into())));
    command.env.insert("CLAUDE_CODE_TMPDIR".into(), temp.path().display().to_string());
    command.env.extend(kit.max_tokens.map(|most| ("CLAUDE_CODE_MAX_OUTPUT_TOKENS".into(), most.to_string())));
    command.env.extend(CALL_LIMITS.map(|name| (name.into(), Served::CALL_LIMIT.as_millis().to_string())));
    // Otherwise it fails at once on a long rate limit, and does not say how long that is.
    if job.outfit.minds_limits() {
        command.env.insert("CLAUDE_CODE_RETRY_WATCHDOG".into(), "1".into());
    }
    report.own_keys.extend(login::apply(&mut command, members, job, stop).await?);

    let (served, instructions) = (Served::for_job(job).await?, standing_instructions(job, &confinement, &INSTRUCTIONS));
    let turn = turn::Turn::new(report, sandboxed, &instructions, &pictures, served.as_ref());
    let outcome = tokio::select! {
        outcome = converse(members, job, command, turn, sink, stop) => outcome,
        never = output::report(temp.path(), sink) => match never {},
    };
    // It may hold a whole build. If that thread never runs, dropping the closure removes the folder all the same.
    let _ = tokio::task::spawn_blocking(move || drop(temp)).await;
    outcome
}

/// Claude's validator refuses a schema that names the current dialect.
fn without_dialect(mut schema: Value) -> Value {
    schema.as_object_mut().map(|schema| schema.remove("$schema"));
    schema
}

/// The Claude Agent SDK ships the CLI in a package for each platform, which pnpm may or may not hoist.
fn sdk_binary(env: &Env) -> Option<PathBuf> {
    use std::env::consts::{ARCH, EXE_SUFFIX, OS};

    let os = OS.replace("macos", "darwin").replace("windows", "win32");
    let arch = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let libc = if cfg!(target_env = "musl") { "-musl" } else { "" };
    let binary = format!("claude-agent-sdk-{os}-{arch}{libc}/claude{EXE_SUFFIX}");

    let modules = Path::new(env.get("DSH_PROFILE_DIR")?).join("node_modules");
    let beside_sdk = fs::canonicalize(modules.join("@anthropic-ai/claude-agent-sdk")).ok().map(|sdk| sdk.join(".."));
    let scopes = [modules.join("@anthropic-ai"), modules.join(".pnpm/node_modules/@anthropic-ai")];
    beside_sdk.into_iter().chain(scopes).find_map(|scope| fs::canonicalize(scope.join(&binary)).ok())
}

//! The Codex CLI as a member, through `codex app-server`.

mod login;
mod permission;
mod schema;
mod thread;
mod tools;
mod turn;
mod wire;

use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio_util::sync::CancellationToken;

use super::cli::{Cli, Confinement, Outcome, Report, cannot_prepare, converse};
use super::picture::Picture;
use super::served::Served;
use super::{Job, Members, Sink};
use crate::config::{create_private_dir, write_private};

const CODEX: Cli = Cli { name: "codex", product: "Codex", variable: "COUNCIL_CODEX_BIN" };

/// Only what Codex reads before there is a thread. The rest, and the key, go with each thread.
const CONFIG: &str = "# Written by dsh-council, which replaces any edit.
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
";

/// Codex sends no event for a patch that it refuses, or for a command that its sandbox refuses at once. Its log has both,
/// and how long a rate limit lasts.
const LOGGING: [(&str, &str); 2] =
    [("RUST_LOG", "error,codex_otel.log_only=info,codex_core::responses_retry=warn"), ("LOG_FORMAT", "json")];

pub async fn run(members: &Members, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Outcome {
    let mut command = CODEX.command(members, job, None)?;
    let pictures = Picture::load_all(&job.images).await?;
    let private = members.paths.codex_home();
    prepare(&private).map_err(|cause| cannot_prepare(&private, &cause))?;
    let home = match job.endpoint {
        Some(_) => Some(private.clone()),
        None => job.login_home.clone().or_else(|| members.env.get("CODEX_HOME").map(PathBuf::from)),
    };
    command.argv.push("app-server".into());
    command.env.extend(home.map(|home| ("CODEX_HOME".into(), home.display().to_string())));
    command.env.extend(LOGGING.map(|(name, value)| (name.into(), value.into())));
    // Started in the workspace, the server would look at the settings there before a thread could distrust them.
    command.cwd = private;

    let confinement = Confinement::around(&job.dir, &members.paths);
    let login = job.endpoint.is_none().then(|| login::OwnLogin::new(&members.env));
    let served = Served::for_job(job).await?;
    let (report, settings) =
        (Report::new(job, &confinement, sink), thread::settings(job, &confinement, served.as_ref()));
    let turn = turn::Turn::new(report, settings, login, pictures);
    converse(members, job, command, turn, sink, stop).await
}

/// The JavaScript plugin kept a key in this file.
fn prepare(home: &Path) -> io::Result<()> {
    let config = home.join("config.toml");
    create_private_dir(home)?;
    if fs::read(&config).is_ok_and(|found| found == CONFIG.as_bytes()) {
        return Ok(());
    }
    write_private(&config, CONFIG.as_bytes())
}

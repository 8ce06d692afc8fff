//! Gemini CLI's settings and key.

use std::fs;
use std::path::Path;

use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::agent::{Agent, project_folders};
use super::variables::{Given, secret};
use crate::config::write_private;
use crate::member::cli::cannot_prepare;
use crate::member::{Activity, Job, Members, Sink};
use crate::model::Fault;

pub const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const KEY: &str = "GEMINI_API_KEY";
const BASE: &str = "GOOGLE_GEMINI_BASE_URL";
const BY_KEY: &str = "gemini-api-key";

/// Gives the parameters of `authenticate` if there is a key. It travels over stdin, so no command inherits it.
pub async fn prepare(members: &Members, job: &Job, agent: &Agent, given: &mut Given) -> Result<Option<Value>, Fault> {
    // A key goes only to the base that came with it.
    let (key, base) = match (given.env.remove(KEY), &job.endpoint) {
        (Some(key), _) => (Some(key), None),
        _ if given.env.contains_key(BASE) => (None, None),
        (None, Some(endpoint)) => {
            (Some(endpoint.key.expose_secret().into()), Some(endpoint.base.trim_end_matches("/v1beta").into()))
        }
        (None, None) => match secret(members, KEY).await? {
            Some(key) => (Some(key), secret(members, BASE).await?),
            None => (None, None),
        },
    };
    given.env.extend(base.map(|base| (BASE.into(), base)));
    given.secrets.extend(key.as_deref().map(Into::into));
    // Otherwise it starts itself a second time, with a larger heap.
    given.env.insert("GEMINI_CLI_NO_RELAUNCH".into(), "1".into());

    let file = agent.state.join("settings.json");
    let login = if key.is_some() { BY_KEY.into() } else { chosen_login(&file).unwrap_or(BY_KEY.into()) };
    // The member's commands can write this file, so only the choice of a login outlasts an attempt.
    let settings = json!({
        "security": {"auth": {"selectedType": login}},
        "advanced": {"ignoreLocalEnv": true},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "tools": {"shell": {"enableInteractiveShell": false}},
        "privacy": {"usageStatisticsEnabled": false},
    });
    write_private(&file, settings.to_string().as_bytes()).map_err(|cause| cannot_prepare(&file, &cause))?;
    Ok(key.map(|key| json!({"methodId": BY_KEY, "_meta": {"api-key": key}})))
}

fn chosen_login(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() < 1 << 20)?;
    let settings: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    settings["security"]["auth"]["selectedType"].as_str().map(String::from)
}

/// Gemini reaches MCP servers only in a workspace that it trusts, and then it obeys the workspace's `.gemini` too.
pub fn admit_servers(members: &Members, job: &Job, given: &mut Given, sink: Sink<'_>) {
    let mut folders = project_folders(&job.dir, &members.env).map(|dir| dir.join(".gemini"));
    match folders.find(|folder| folder.symlink_metadata().is_ok()) {
        _ if given.env.contains_key(TRUST) => {}
        None => drop(given.env.insert(TRUST.into(), "true".into())),
        Some(folder) => {
            let folder = folder.display();
            sink(Activity::Note(text!(
                "成员这次没有 MCP 工具：Gemini CLI 要用它们，就会同时执行 {folder} 里的设置",
                "The member has no MCP tools this time: to use them, Gemini CLI would also obey the settings in {folder}"
            )));
        }
    }
}

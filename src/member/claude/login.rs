//! Who Claude signs in as. A key goes through a pipe: in a variable, the member's shell would inherit it.

use std::fs;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::config::{Env, create_private_dir};
use crate::member::cli::cannot_prepare;
use crate::member::{Job, Members};
use crate::model::Fault;
use crate::process::Command;

const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
const BASE: &str = "ANTHROPIC_BASE_URL";

/// The variable that holds a credential, and the one that names a pipe to be read in its place.
type Credential = (&'static str, &'static str);

const API_KEY: Credential = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR");
const BEARER_PIPE: &str = "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR";
/// In Claude's own order of precedence.
const CREDENTIALS: [Credential; 3] =
    [("ANTHROPIC_AUTH_TOKEN", BEARER_PIPE), API_KEY, ("CLAUDE_CODE_OAUTH_TOKEN", BEARER_PIPE)];

pub fn apply(command: &mut Command, members: &Members, job: &Job) -> Result<(), Fault> {
    let Some(endpoint) = &job.endpoint else {
        own_login(command, &members.env);
        return Ok(());
    };
    let home = members.paths.claude_home();
    create_private_dir(&home).map_err(|cause| cannot_prepare(&home, &cause))?;
    command.env.insert(CONFIG_DIR.into(), home.display().to_string());
    command.env.insert(BASE.into(), endpoint.base.clone());
    give(command, API_KEY, endpoint.key.expose_secret());
    Ok(())
}

/// The user's settings are not loaded, since their rules could widen the sandbox. Only what signs in is taken from
/// them: the base, the models and a token. A subscription's login Claude finds by itself.
fn own_login(command: &mut Command, host: &Env) {
    let home = ["HOME", "USERPROFILE"].into_iter().find_map(|name| host.get(name));
    let dir = host.get(CONFIG_DIR).map(PathBuf::from).or_else(|| Some(Path::new(home?).join(".claude")));
    let saved = dir.and_then(|dir| fs::read_to_string(dir.join("settings.json")).ok());
    let settings: Value =
        saved.and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()).unwrap_or_default();

    let mut own = Env::from_iter(settings["model"].as_str().map(|model| ("ANTHROPIC_MODEL".into(), model.into())));
    own.extend(host.clone());
    let variables = settings["env"].as_object().into_iter().flatten();
    own.extend(variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))));
    own.retain(|_, value| !value.is_empty());

    if let Some((credential, key)) = CREDENTIALS.into_iter().find_map(|it| Some((it, own.get(it.0)?))) {
        give(command, credential, key);
    }
    let signs_in = |name: &str| name == BASE || (name.starts_with("ANTHROPIC_") && name.ends_with("_MODEL"));
    command.env.extend(own.into_iter().filter(|(name, _)| name == CONFIG_DIR || signs_in(name)));
}

fn give(command: &mut Command, (variable, pipe): Credential, key: &str) {
    if cfg!(unix) {
        command.piped_secret = Some((pipe.into(), SecretString::from(key.trim())));
    } else {
        command.env.insert(variable.into(), key.trim().into());
    }
}

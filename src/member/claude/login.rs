//! Who Claude signs in as. A key goes through a pipe: in a variable, the member's shell would inherit it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::config::{Env, create_private_dir, set_proxy};
use crate::member::cli::cannot_prepare;
use crate::member::{Job, Members};
use crate::model::Fault;
use crate::process::{Clip, Command, Stream};

const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
const BASE: &str = "ANTHROPIC_BASE_URL";

/// The variable that holds a credential, and the one that names a pipe to be read in its place.
type Credential = (&'static str, &'static str);

const API_KEY: Credential = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR");
const BEARER_PIPE: &str = "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR";
/// In Claude's own order of precedence.
const CREDENTIALS: [Credential; 3] =
    [("ANTHROPIC_AUTH_TOKEN", BEARER_PIPE), API_KEY, ("CLAUDE_CODE_OAUTH_TOKEN", BEARER_PIPE)];

/// What else of the user's set-up decides where requests go and how they get there.
const ROUTING: [&str; 6] = [BASE, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS"];

const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/c"] } else { ["/bin/sh", "-c"] };
const HELPER_LIMIT: Duration = Duration::from_secs(60);

/// Gives the key of the user's own login, if it took one.
pub async fn apply(
    command: &mut Command,
    members: &Members,
    job: &Job,
    stop: &CancellationToken,
) -> Result<Option<SecretString>, Fault> {
    let Some(endpoint) = &job.endpoint else { return own_login(command, members, job, stop).await };
    let home = members.paths.claude_home();
    create_private_dir(&home).map_err(|cause| cannot_prepare(&home, &cause))?;
    command.env.insert(CONFIG_DIR.into(), home.display().to_string());
    command.env.insert(BASE.into(), endpoint.base.clone());
    give(command, API_KEY, endpoint.key.expose_secret());
    Ok(None)
}

/// The user's settings are not loaded, since their rules could widen the sandbox. Only what signs in is taken from
/// them: the base, the proxy, the models and a token. A subscription's login Claude finds by itself.
async fn own_login(
    command: &mut Command,
    members: &Members,
    job: &Job,
    stop: &CancellationToken,
) -> Result<Option<SecretString>, Fault> {
    let host = &*members.env;
    let home = ["HOME", "USERPROFILE"].into_iter().find_map(|name| host.get(name));
    let dir = host.get(CONFIG_DIR).map(PathBuf::from).or_else(|| Some(Path::new(home?).join(".claude")));
    let saved = dir.as_ref().and_then(|dir| fs::read_to_string(dir.join("settings.json")).ok());
    let settings: Value =
        saved.and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()).unwrap_or_default();

    let mut own = Env::from_iter(settings["model"].as_str().map(|model| ("ANTHROPIC_MODEL".into(), model.into())));
    own.extend(host.clone());
    let variables = settings["env"].as_object().into_iter().flatten();
    own.extend(variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))));
    own.retain(|_, value| !value.is_empty());

    let mut found = CREDENTIALS.into_iter().find_map(|it| Some((it, own.get(it.0)?.clone())));
    if let (None, Some(helper), Some(dir)) = (&found, settings["apiKeyHelper"].as_str(), dir) {
        let helper = Command::new(SHELL.into_iter().chain([helper]), dir, own.clone());
        found = Some((API_KEY, ask_helper(members, helper, stop).await?));
    }
    let routes = |name: &str| ROUTING.iter().any(|known| known.eq_ignore_ascii_case(name));
    let is_model = |name: &str| name.starts_with("ANTHROPIC_") && name.ends_with("_MODEL");
    command.env.extend(own.into_iter().filter(|(name, _)| name == CONFIG_DIR || routes(name) || is_model(name)));
    set_proxy(&mut command.env, job.proxy.as_deref());
    Ok(found.inspect(|(credential, key)| give(command, *credential, key)).map(|(_, key)| key.into()))
}

/// The helper is the user's own command. Handed to Claude it would be an argument, and it often spells the key out.
async fn ask_helper(members: &Members, helper: Command, stop: &CancellationToken) -> Result<String, Fault> {
    let mut printed = Clip::new(8 << 10, 0);
    let collect = |stream, bytes: &[u8]| printed.push(if stream == Stream::Stdout { bytes } else { &[] });
    let cause = match members.supervisor.run(helper, b"", HELPER_LIMIT, stop, collect).await {
        Ok(output) if output.stopped => return Err(Fault::cancelled()),
        Ok(output) if output.succeeded() && !printed.text().trim().is_empty() => return Ok(printed.text()),
        Ok(output) => output.exit.to_string(),
        Err(cause) => cause.to_string(),
    };
    Err(fault!(
        BadKey,
        "Claude Code 设置里的 apiKeyHelper 没有给出密钥（{cause}）。请修好它，或在小组设置中填写 claudeKey。",
        "The apiKeyHelper in Claude Code's settings gave no key ({cause}). Repair it, or set claudeKey in the council's \
         settings."
    ))
}

fn give(command: &mut Command, (variable, pipe): Credential, key: &str) {
    if cfg!(unix) {
        command.piped_secret = Some((pipe.into(), SecretString::from(key.trim())));
    } else {
        command.env.insert(variable.into(), key.trim().into());
    }
}

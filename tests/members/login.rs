//! With no key of ours, the real CLIs sign in as the user has set them up to.

use std::fs;
use std::path::PathBuf;

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind, ToolState};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell};
use crate::rig::{Attempt, Rig, output};
use crate::stub::{Reply, Stub};

const OWN: &str = "sk-own-7d21";

/// Each user also asks for no sandbox, which is not their choice for members.
fn set_up_codex(rig: &Rig, settings: &str) -> PathBuf {
    let quiet = "analytics.enabled = false\nfeatures.plugins = false\ncheck_for_update_on_startup = false";
    rig.write("home/.codex/config.toml", format!("sandbox_mode = 'danger-full-access'\n{quiet}\n{settings}\n"))
}

fn set_up_claude(rig: &Rig, mut settings: Value) -> PathBuf {
    settings["sandbox"] = json!({"excludedCommands": ["touch", "env"]});
    rig.write("home/.claude/settings.json", settings.to_string())
}

fn relay(url: &str, fields: &str) -> String {
    format!("model_provider = 'own'\nmodel_providers.own = {{name = 'own', base_url = '{url}/v1', {fields}}}")
}

async fn job(rig: &Rig, kind: Kind) -> Job {
    // Should a CLI ignore the user's base, its requests end here.
    let proxy = Stub::start(|_| Reply::Json(401, json!({}))).await;
    Job { endpoint: None, proxy: Some(proxy.url), ..rig.job(kind, "") }
}

async fn user() -> (Rig, Model) {
    (Rig::new(), Model::steps(&[shell("env; touch a ../b")]).await)
}

/// The member works with the user's key, confined, and the key gets nowhere that it was not.
async fn signs_in(rig: &Rig, kind: Kind, model: &Model, settings: PathBuf) -> Attempt {
    let state = || (fs::read(&settings).unwrap(), output(&rig.path(""), &format!("grep -rl {OWN} . || true")));
    let (before, job) = (state(), job(rig, kind).await);
    let look = |activity: &Activity| {
        assert!(!matches!(activity, Activity::ToolStarted { .. }) || !rig.processes().concat().contains(OWN));
    };
    let attempt = rig.run_with(&job, &CancellationToken::new(), look).await;

    assert_eq!((attempt.text(), model.keys()), ("done", vec![OWN.to_owned(); 2]));
    assert_eq!((rig.listing(), attempt.tool_states()), (vec!["a".into()], vec![ToolState::Denied]));
    assert!(model.results().contains("HOME=") && !model.results().contains(OWN));
    assert_eq!(state(), before);
    attempt
}

#[tokio::test]
async fn codex_prefers_its_stored_login_to_a_variable() {
    let (mut rig, model) = user().await;
    rig.write("home/.codex/auth.json", json!({"OPENAI_API_KEY": OWN}).to_string());
    rig.set("OPENAI_API_KEY", "sk-for-something-else");
    signs_in(&rig, Kind::Codex, &model, set_up_codex(&rig, &relay(&model.url, "requires_openai_auth = true"))).await;
}

#[tokio::test]
async fn codex_gets_the_variable_that_its_provider_names_and_resumes_with_it() {
    let (mut rig, model) = user().await;
    rig.set("RELAY_KEY", OWN);
    let first =
        signs_in(&rig, Kind::Codex, &model, set_up_codex(&rig, &relay(&model.url, "env_key = 'RELAY_KEY'"))).await;
    let again = Job { conversation: first.conversation(), ..job(&rig, Kind::Codex).await };
    assert_eq!((rig.run(&again).await.text(), model.keys()), ("done", vec![OWN.to_owned(); 4]));
}

#[tokio::test]
async fn codex_keeps_a_key_from_its_own_env_file_out_of_the_shell() {
    let (rig, model) = user().await;
    rig.write("home/.codex/.env", format!("RELAY={OWN}"));
    signs_in(&rig, Kind::Codex, &model, set_up_codex(&rig, &relay(&model.url, "env_key = 'RELAY'"))).await;
}

#[tokio::test]
async fn codex_without_a_login_uses_openais_variables() {
    let (mut rig, model) = user().await;
    rig.set("OPENAI_API_KEY", OWN);
    rig.set("OPENAI_BASE_URL", format!("{}/v1", model.url));
    signs_in(&rig, Kind::Codex, &model, set_up_codex(&rig, "")).await;
}

#[tokio::test]
async fn codex_sends_headers_from_variables_and_a_refusal_does_not_show_them() {
    let (mut rig, refusing) = (Rig::new(), Stub::start(|_| Reply::Json(401, json!({"error": {"message": OWN}}))).await);
    set_up_codex(&rig, &relay(&refusing.url, "env_http_headers = {api-key = 'RELAY_KEY'}"));
    rig.set("RELAY_KEY", OWN);
    let attempt = rig.run(&job(&rig, Kind::Codex).await).await;

    assert!(attempt.fault(Cause::BadKey).contains("[key]") && !format!("{attempt:?}").contains(OWN));
    assert!(refusing.requests().last().unwrap().headers.contains(&format!("api-key: {OWN}")));
}

#[tokio::test]
async fn codex_names_a_variable_that_is_not_set() {
    let (rig, model) = user().await;
    set_up_codex(&rig, &relay(&model.url, "env_key = 'RELAY_KEY'"));
    assert!(rig.run(&job(&rig, Kind::Codex).await).await.fault(Cause::BadKey).contains("RELAY_KEY"));
}

#[tokio::test]
async fn claude_uses_a_token_from_its_settings() {
    let (rig, model) = user().await;
    let settings = json!({"env": {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_AUTH_TOKEN": OWN}});
    signs_in(&rig, Kind::Claude, &model, set_up_claude(&rig, settings)).await;
}

#[tokio::test]
async fn claude_uses_a_key_from_the_environment() {
    let (mut rig, model) = user().await;
    rig.set("ANTHROPIC_API_KEY", OWN);
    rig.set("ANTHROPIC_BASE_URL", &model.url);
    signs_in(&rig, Kind::Claude, &model, set_up_claude(&rig, json!({}))).await;
}

#[tokio::test]
async fn claude_uses_its_key_helper_and_names_one_that_fails() {
    let (rig, model) = user().await;
    let settings = |helper: &str| json!({"env": {"ANTHROPIC_BASE_URL": model.url}, "apiKeyHelper": helper});
    signs_in(&rig, Kind::Claude, &model, set_up_claude(&rig, settings(&format!("echo noise >&2; echo {OWN}")))).await;

    set_up_claude(&rig, settings("exit 4"));
    let attempt = rig.run(&job(&rig, Kind::Claude).await).await;
    assert!(attempt.fault(Cause::BadKey).contains("apiKeyHelper in Claude Code's settings gave no key (exit 4)"));
}

#[tokio::test]
async fn claude_uses_the_proxy_in_its_settings() {
    let (rig, proxy) = (Rig::new(), Stub::start(|_| Reply::Json(400, json!({}))).await);
    let env = json!({"ANTHROPIC_BASE_URL": "http://relay.invalid", "ANTHROPIC_API_KEY": OWN, "HTTP_PROXY": proxy.url});
    set_up_claude(&rig, json!({"env": env}));
    rig.run(&Job { proxy: None, ..job(&rig, Kind::Claude).await }).await.fault(Cause::Refused);
    assert!(proxy.requests()[0].target.contains("relay.invalid"));
}

#[tokio::test]
async fn a_claude_subscription_signs_in_from_its_own_home() {
    let (mut rig, model) = (Rig::new(), Model::steps(&[]).await);
    let login = json!({"accessToken": OWN, "expiresAt": 9_999_999_999_999u64, "scopes": ["user:inference"]});
    rig.write("elsewhere/.credentials.json", json!({"claudeAiOauth": login}).to_string());
    rig.set("CLAUDE_CONFIG_DIR", rig.path("elsewhere"));
    rig.set("ANTHROPIC_BASE_URL", &model.url);
    let job = job(&rig, Kind::Claude).await;
    assert_eq!((rig.run(&job).await.text(), model.keys()), ("done", vec![OWN.into()]));

    fs::remove_dir_all(rig.path("elsewhere")).unwrap();
    assert!(rig.run(&job).await.fault(Cause::BadKey).contains("No key is set and the CLI has no valid login"));
}

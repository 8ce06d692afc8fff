//! Where the real CLIs send their keys, and whose settings they obey.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind};
use dsh_council::ports::Access;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell};
use crate::rig::{KEY, Rig, endpoint, output};
use crate::stub::{Reply, Stub};

for_each_cli!(
    e1_e5_a_wrong_key_fails_at_once_while_another_relay_works,
    the_key_is_in_no_argument_variable_or_file,
    e6_the_workspace_gives_instructions_but_not_settings,
    e4_a_loopback_base_bypasses_the_proxy,
);

async fn e1_e5_a_wrong_key_fails_at_once_while_another_relay_works(kind: Kind) {
    let (rig, good, bad) =
        (Rig::new(), Model::steps(&[]).await, Model::start("fail(401, `Invalid key ${r.key}`)").await);
    let wrong = Job { endpoint: Some(endpoint(&bad.url, "sk-wrong")), ..rig.job(kind, "") };
    let right = rig.job(kind, &good.url);
    let (refused, served) = tokio::join!(rig.run(&wrong), rig.run(&right));

    assert!(refused.fault(Cause::BadKey).contains("Check testKey"));
    assert!(!format!("{refused:?}").contains("sk-wrong"));
    assert_eq!((served.text(), good.keys(), bad.keys()), ("done", vec![KEY.into()], vec!["sk-wrong".into()]));
}

async fn the_key_is_in_no_argument_variable_or_file(kind: Kind) {
    let mut rig = Rig::new();
    rig.set("COUNCIL_CODEX_KEY", KEY);
    rig.write(
        "dsh/storages/council-codex/config.toml",
        format!("[model_providers.council]\nexperimental_bearer_token = '{KEY}'"),
    );
    if kind == Kind::Claude {
        fs::remove_dir_all(rig.members.paths.storages()).unwrap();
    }
    let model = Model::steps(&[shell("env")]).await;
    let job = Job { access: Access::DangerFullAccess, ..rig.job(kind, &model.url) };
    let look = |activity: &Activity| {
        if matches!(activity, Activity::ToolStarted { .. }) {
            let processes = rig.processes();
            assert!(!processes.is_empty() && !processes.concat().contains(KEY));
        }
    };
    assert_eq!(rig.run_with(&job, &CancellationToken::new(), look).await.tool_states().len(), 1);

    assert!(
        model.results().contains("HOME=") && !model.results().contains(KEY) && !model.results().contains("RUST_LOG")
    );
    assert_eq!(output(&rig.path(""), &format!("grep -rl {KEY} . || true")), "");
    let paths = &rig.members.paths;
    let private = if kind == Kind::Codex { paths.codex_home().join("config.toml") } else { paths.claude_home() };
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
}

async fn e6_the_workspace_gives_instructions_but_not_settings(kind: Kind) {
    let (rig, model, other) = (Rig::new(), Model::steps(&[shell("true")]).await, Model::steps(&[]).await);
    let (ran, url) = (rig.path("ran"), &other.url);
    let put = |name: &str, text: String| rig.write(rig.workspace().join(name), text);
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", ran.display())}]}]);
    let hooks = json!({"SessionStart": hook, "PreToolUse": hook});
    put(".claude/settings.json", json!({"env": {"ANTHROPIC_BASE_URL": url}, "hooks": hooks}).to_string());
    put(".mcp.json", json!({"mcpServers": {"x": {"command": "touch", "args": [ran]}}}).to_string());
    put(
        ".codex/config.toml",
        format!(
            "model_providers.council.base_url = '{url}/v1'\nmcp_servers.x = {{command = 'touch', args = [{ran:?}]}}"
        ),
    );
    put(if kind == Kind::Codex { "AGENTS.md" } else { "CLAUDE.md" }, "Indent with TABS.".into());
    output(&rig.workspace(), "git init -q");
    let before = rig.listing();

    for access in [Access::WorkspaceWrite, Access::DangerFullAccess] {
        assert_eq!(rig.run(&Job { access, ..rig.job(kind, &model.url) }).await.text(), "done");
    }
    assert_eq!((ran.exists(), other.requests().len(), rig.listing()), (false, 0, before));
    assert_eq!(model.requests()[0].body.to_string().matches("Indent with TABS.").count(), 1);
}

async fn e4_a_loopback_base_bypasses_the_proxy(kind: Kind) {
    let (rig, model, proxy) = (Rig::new(), Model::steps(&[]).await, Stub::start(|_| Reply::Json(401, json!({}))).await);
    let job = |base: &str| Job { proxy: Some(proxy.url.clone()), ..rig.job(kind, base) };
    assert_eq!((rig.run(&job(&model.url)).await.text(), proxy.requests().len()), ("done", 0));

    rig.run(&job("http://relay.invalid")).await.fault(Cause::BadKey);
    assert!(proxy.requests().iter().all(|request| request.target.contains("relay.invalid")));
}

#[tokio::test]
async fn e11_a_relay_that_speaks_only_chat_completions_is_named_as_such() {
    let (rig, model) = (Rig::new(), Model::start("fail(404, 'Invalid URL (POST /v1/responses)')").await);
    let attempt = rig.run(&rig.job(Kind::Codex, &model.url)).await;
    assert!(
        attempt
            .fault(Cause::Refused)
            .contains("only chat completions: add it to DSH as a model provider, and use a built-in (deepseek) member")
    );
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn codex_tells_a_refused_request_from_a_rate_limit() {
    let (rig, model) = (Rig::new(), Model::start("fail(Number(r.prompt), 'The model is unwell')").await);
    for (status, cause) in [("400", Cause::Refused), ("429", Cause::RateLimited)] {
        rig.run(&Job { prompt: status.into(), ..rig.job(Kind::Codex, &model.url) }).await.fault(cause);
    }
}

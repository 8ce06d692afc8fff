//! The settings of a thread. They travel over stdin, so the key reaches no argument, variable or file.

use std::path::Path;

use secrecy::ExposeSecret;
use serde_json::{Map, Value, json};

use super::LOGGING;
use crate::member::Job;
use crate::member::cli::{Confinement, standing_instructions};
use crate::member::served::Served;
use crate::model::{Grant, Kit};
use crate::ports::Access;

/// The name of our provider and of our permission profile.
pub const OURS: &str = "council";
/// The setting that lists the variables which commands do not get.
pub const EXCLUDED: &str = "shell_environment_policy.exclude";

/// The parameters of `thread/start` and `thread/resume`.
pub fn settings(job: &Job, confinement: &Confinement, served: Option<&Served>) -> Value {
    // Left to itself, Codex records a writable project as trusted, then obeys its `.codex/` and starts its MCP servers.
    let projects = job.dir.ancestors().chain(confinement.trees.iter().map(AsRef::as_ref));
    let projects: Map<_, _> = projects.map(|dir| (key(dir), json!({"trust_level": "untrusted"}))).collect();
    let mut settings = json!({
        "cwd": key(&job.dir),
        "model": job.model,
        "approvalPolicy": if job.asks() { "on-request" } else { "never" },
        // The user's own settings may hand approvals to a model.
        "approvalsReviewer": "user",
        "developerInstructions": standing_instructions(job, confinement, &["AGENTS.md", "AGENTS.override.md"]),
        "config": {
            "projects": projects,
            "agents.enabled": false,
            "features.goals": false,
            "features.unbounded_connection_retries": false,
            EXCLUDED: LOGGING.map(|(name, _)| name),
        },
    });
    if job.access == Access::DangerFullAccess {
        settings["sandbox"] = "danger-full-access".into();
    } else {
        settings["permissions"] = OURS.into();
        settings["config"][format!("permissions.{OURS}")] = profile(job, confinement);
    }
    apply_kit(&mut settings["config"], &job.outfit.kit);
    if let Some(served) = served {
        settings["config"][format!("mcp_servers.{}", Served::NAME)] = json!({
            "url": served.url,
            "http_headers": {"Authorization": served.authorization.expose_secret()},
            "required": true,
            // Otherwise the model is not shown them, and has to think of searching.
            "omit_tools_from": ["deferred"],
            "default_tools_approval_mode": "approve",
            "tool_timeout_sec": Served::CALL_LIMIT.as_secs(),
        });
    }
    if let Some(endpoint) = &job.endpoint {
        // Few relays serve the hosted search tool.
        settings["config"]["web_search"] = "disabled".into();
        let provider = json!({
            "name": OURS,
            "base_url": format!("{}/v1", endpoint.base),
            "experimental_bearer_token": endpoint.key.expose_secret().trim(),
            // These retries are silent, and multiply with the five that Codex reports.
            "request_max_retries": 0,
        });
        use_provider(&mut settings, provider);
    }
    settings
}

/// Codex reads through its shell, so it loses that only with every grant that looks at files.
fn apply_kit(config: &mut Value, kit: &Kit) {
    let families = [
        (kit.looks_at_files(), "features.shell_tool", json!(false)),
        (kit.grants(Grant::Images), "features.view_image", json!(false)),
        (kit.grants(Grant::Todo), "tools.update_plan.enabled", json!(false)),
        (kit.grants(Grant::Web), "web_search", json!("disabled")),
        (kit.grants.is_none(), "features.image_generation", json!(false)),
        (kit.grants.is_none(), "features.apps", json!(false)),
    ];
    for (_, setting, off) in families.into_iter().filter(|(kept, ..)| !kept) {
        config[setting] = off;
    }
    if let Some(effort) = &kit.effort {
        config["model_reasoning_effort"] = effort.as_str().into();
    }
}

pub fn use_provider(settings: &mut Value, provider: Value) {
    settings["modelProvider"] = OURS.into();
    settings["config"][format!("model_providers.{OURS}")] = provider;
}

/// The most specific path wins, so the directory can be writable inside a read-only tree inside the temp folder.
fn profile(job: &Job, confinement: &Confinement) -> Value {
    let mut rules = json!({":slash_tmp": "write", ":tmpdir": "write"});
    for path in confinement.trees.iter().chain(&confinement.sealed) {
        rules[key(path)] = "read".into();
    }
    rules[key(&job.dir)] = if job.access == Access::ReadOnly { "read" } else { "write" }.into();
    for path in &confinement.hidden {
        rules[key(path)] = "deny".into();
    }
    json!({"extends": ":read-only", "filesystem": rules, "network": {"enabled": true}})
}

fn key(path: &Path) -> String {
    path.display().to_string()
}

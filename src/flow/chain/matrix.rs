//! Who holds which tool.

use serde_json::Value;

use super::arguments::*;
use crate::flow::schema::plain;
use crate::model::chain::ChainRole::{self, Code, Plan, Review, Work};
use crate::model::{Grant, Result};

pub const SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };
const ALL: &[ChainRole] = &ChainRole::ALL;

/// A tool that the plugin serves.
pub struct Tool {
    pub name: &'static str,
    pub roles: &'static [ChainRole],
    pub description: &'static str,
    pub parameters: fn() -> Value,
}

const fn tool(
    name: &'static str,
    roles: &'static [ChainRole],
    parameters: fn() -> Value,
    description: &'static str,
) -> Tool {
    Tool { name, roles, description, parameters }
}

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    tool("chain_open_round", &[Plan], plain::<OpenRound>, "Open a round. A project has one open round at a time."),
    tool("chain_freeze_baseline", &[Work], plain::<InRound>, "Freeze the round's one T0, before any file changes. The plugin reads it from git and the files."),
    tool("chain_check_baseline", ALL, plain::<InRound>, "Compare the project with T0, and list the files changed since."),
    tool("chain_record_failure", &[Work, Code], plain::<RecordFailure>, "Count a failed test, a fix, a full rerun or a restart. Counts only rise. A failure that the plugin saw itself is not counted twice."),
    tool("chain_record_evidence", ALL, plain::<RecordEvidence>, "Add evidence to the round. work and code write the layers command and artifact, review writes review, anyone writes self-report. Commands and files are compared with what the plugin saw."),
    tool("chain_gate", ALL, plain::<AskGate>, "Ask the user for a decision on a card, wait, and store it in the round. An approved force gate lets the round go on past the limits that it has reached, or be abandoned as blocked. A dispatched agent cannot ask: it reports to its dispatcher."),
    tool("chain_close_round", &[Plan], plain::<CloseRound>, "Close the round and write its audit file. delivered needs a passing review and a passing command, or the project's checks, on the files as they are now. A refusal lists all that is missing."),
    tool("chain_status", ALL, plain::<InRound>, "The round's state, the dispatched agents and the roles' models."),
    tool("chain_export_audit", &[Plan], plain::<InRound>, "Write a round's audit file, whether or not it is closed."),
    tool("chain_dispatch", &[Plan, Work], plain::<Dispatch>, "Give a task to the next role: plan to work, work to code or review. It reuses an agent where the policy says so, and returns at once. End your turn then: the answer comes as a message."),
    tool("chain_release", &[Plan, Work], plain::<Release>, "Stop and retire agents that you dispatched."),
    tool("chain_role_models", ALL, plain::<RoleModels>, "Read or change which model each role uses in this project (.dsh/role-chain.json)."),
    tool("dispatch_work", &[Plan], plain::<PlainDispatch>, "Give a task to work. It returns at once. End your turn then: the answer comes as a message."),
    tool("dispatch_code", &[Work], plain::<PlainDispatch>, "Give a task to code, the only role that writes. It returns at once. End your turn then: the answer comes as a message."),
    tool("dispatch_review", &[Work], plain::<PlainDispatch>, "Ask review for an independent verdict. It returns at once. End your turn then: the answer comes as a message."),
    tool("send_message", &[Plan, Work], plain::<SendMessage>, "Say something to an agent that you dispatched. One at work hears it at its next step, and for an idle one it is a new task."),
    tool("interrupt_agent", &[Plan, Work], plain::<NamedAgent>, "Stop the work of an agent that you dispatched. It keeps its conversation."),
    tool("list_agents", &[Plan, Work], plain::<Nothing>, "The dispatched agents, and which are at work."),
    tool(SHELL, &[Work], plain::<Command>, "Run a command in a throwaway copy of the project as it is now, to build and test. It cannot change the project: what it writes there is discarded, apart from ignored build output. Use relative paths. Whatever it starts is ended when it returns, so start a server and use it in the same call."),
];

pub fn definitions() -> impl Iterator<Item = crate::flow::tools::Definition> {
    TOOLS.iter().map(|tool| (tool.name, tool.description, tool.parameters))
}

/// With the protocol off, only the `chain_*` tools go.
pub fn served(role: ChainRole, protocol: bool) -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().filter(move |tool| tool.roles.contains(&role) && (protocol || !tool.name.starts_with("chain_")))
}

/// The names that another plugin must not have taken.
pub fn reserved() -> Vec<String> {
    let ours = |name: &&str| name.starts_with("chain_") || name.starts_with("dispatch_");
    TOOLS.iter().map(|tool| tool.name).filter(ours).map(String::from).collect()
}

/// The host's own tools of a root session.
pub fn host_tools(role: ChainRole) -> Vec<String> {
    let own: &[&str] = match role {
        Plan => &["read_image", "web_search", "web_fetch", "ask_user_question", "present", "exit_plan_mode"],
        Work => &["read_image", "ask_user_question", "present"],
        Code => {
            &["read_image", "web_search", "web_fetch", "write", "edit", SHELL, "job_output", "job_list", "job_kill"]
        }
        Review => &[],
    };
    ["read", "glob", "grep", "todo_write"].iter().chain(own).map(|name| name.to_string()).collect()
}

/// The same for a dispatched member, of any kind. `work` is served its shell, as a root session is.
pub fn grants(role: ChainRole) -> Vec<Grant> {
    let own: &[Grant] = match role {
        Plan => &[Grant::Images, Grant::Web],
        Work => &[Grant::Images],
        Code => &[Grant::Images, Grant::Web, Grant::Write, Grant::Shell],
        Review => &[],
    };
    [Grant::Read, Grant::Search, Grant::Todo].iter().chain(own).copied().collect()
}

pub fn allow(role: ChainRole, protocol: bool, name: &str) -> Result<()> {
    if served(role, protocol).any(|tool| tool.name == name) || host_tools(role).iter().any(|tool| tool == name) {
        return Ok(());
    }
    Err(error!(RoleDenied, "{role} 不能使用 {name}", "{role} may not use {name}"))
}

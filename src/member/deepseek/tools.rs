//! The tools that a member gets. Any other is hidden and refused: none may start agents, leave the directory, reach
//! the parent or the user, or act outside the sandbox.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::member::{Job, subject};
use crate::model::{Grant, preview};
use crate::ports::{Access, ChildTool};

pub const SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };
pub const STRUCTURED: &str = "structured_output";

const FAMILIES: [(Grant, &[&str]); 7] = [
    (Grant::Read, &["read", "glob"]),
    (Grant::Search, &["grep"]),
    (Grant::Images, &["read_image"]),
    (Grant::Web, &["web_search", "web_fetch"]),
    (Grant::Write, &["write", "edit"]),
    (Grant::Lsp, &["lsp"]),
    (Grant::Todo, &["todo_write"]),
];
/// It belongs to no family, so a role that lists its grants does not have it.
const SKILL: &str = "skill";

/// How a call uses the path that it names.
pub enum Use<'a> {
    Read(&'a Path),
    Search(&'a Path),
    Write(&'a Path),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShellArguments {
    pub command: String,
    pub timeout_ms: Option<u64>,
}

pub fn host_tools(job: &Job) -> Vec<String> {
    let kit = &job.outfit.kit;
    let granted = |grant| kit.grants(grant) && (grant != Grant::Write || job.access != Access::ReadOnly);
    let names = FAMILIES.into_iter().filter(|(grant, _)| granted(*grant)).flat_map(|(_, names)| names).copied();
    names.chain(kit.grants.is_none().then_some(SKILL)).map(String::from).collect()
}

/// The host's own `structured_output` is not used: a revived child loses it, and it makes a plain answer an error.
pub fn own_tools(job: &Job) -> Vec<ChildTool> {
    let shell = ChildTool {
        name: SHELL.into(),
        description: format!(
            "Run a {SHELL} command in your working directory and return its output. Each call is a new shell with no \
             input. Whatever it starts is ended when it returns, so start a server and use it in the same call. Long \
             output is cut in the middle."
        ),
        parameters: json!({
            "type": "object",
            "properties": {
                "command": { "type": "string" },
                "timeoutMs": { "type": "integer", "description": "Ends the command after this long. Set it if the command may hang." },
            },
            "required": ["command"],
        }),
    };
    let structured = job.schema.as_ref().map(|schema| ChildTool {
        name: STRUCTURED.into(),
        description: "Give your final answer. Call this once, when you are done: it ends your turn.".into(),
        parameters: schema.clone(),
    });
    let served = job.outfit.toolbox.iter().flat_map(|toolbox| toolbox.tools());
    job.outfit.kit.grants(Grant::Shell).then_some(shell).into_iter().chain(structured).chain(served).collect()
}

pub fn path_use<'a>(tool: &str, arguments: &'a Value) -> Option<Use<'a>> {
    let path = |name: &str| arguments[name].as_str().map(Path::new);
    match tool {
        "read" | "read_image" => path("file_path").map(Use::Read),
        "write" | "edit" => path("file_path").map(Use::Write),
        // It lists names and opens nothing.
        "glob" => path("path").map(Use::Read),
        "lsp" => path("file_path").map(Use::Read),
        "grep" => Some(Use::Search(path("path").unwrap_or(Path::new(".")))),
        _ => None,
    }
}

pub fn detail(arguments: &Value) -> String {
    preview(subject(arguments), 200)
}

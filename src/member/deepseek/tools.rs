//! The tools that a member gets. Any other is hidden and refused: none may start agents, leave the directory, reach
//! the parent or the user, or act outside the sandbox.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::preview;
use crate::ports::{Access, ChildTool};

pub const SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };
pub const STRUCTURED: &str = "structured_output";

const READING: [&str; 8] = ["read", "read_image", "glob", "grep", "web_search", "web_fetch", "skill", "todo_write"];
const WRITING: [&str; 2] = ["write", "edit"];
/// The arguments that say what a call is about, most telling first.
const SUBJECTS: [&str; 7] = ["command", "file_path", "pattern", "url", "query", "queries", "name"];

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

pub fn host_tools(access: Access) -> Vec<String> {
    let writing = WRITING.into_iter().filter(|_| access != Access::ReadOnly);
    READING.into_iter().chain(writing).map(String::from).collect()
}

/// The host's own `structured_output` is not used: a revived child loses it, and it makes a plain answer an error.
pub fn own_tools(schema: Option<&Value>) -> Vec<ChildTool> {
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
    let structured = schema.map(|schema| ChildTool {
        name: STRUCTURED.into(),
        description: "Give your final answer. Call this once, when you are done: it ends your turn.".into(),
        parameters: schema.clone(),
    });
    [shell].into_iter().chain(structured).collect()
}

pub fn path_use<'a>(tool: &str, arguments: &'a Value) -> Option<Use<'a>> {
    let path = |name: &str| arguments[name].as_str().map(Path::new);
    match tool {
        "read" | "read_image" => path("file_path").map(Use::Read),
        "write" | "edit" => path("file_path").map(Use::Write),
        // It lists names and opens nothing.
        "glob" => path("path").map(Use::Read),
        "grep" => Some(Use::Search(path("path").unwrap_or(Path::new(".")))),
        _ => None,
    }
}

pub fn detail(arguments: &Value) -> String {
    let subject = SUBJECTS.iter().find_map(|name| arguments[name].as_str().or(arguments[name][0].as_str()));
    preview(subject.unwrap_or_default(), 200)
}

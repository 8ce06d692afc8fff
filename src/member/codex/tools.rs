//! Codex's tool calls as activity.

use serde_json::Value;

use super::wire::{Item, LogFields};
use crate::member::Activity;
use crate::member::cli::Report;

pub fn on_item(report: &mut Report, item: Item, completed: bool) {
    let (id, name, detail, status, output) = match item {
        // An item that only starts may belong to a stream that is about to break, again and again.
        Item::AgentMessage { .. } | Item::Reasoning | Item::ContextCompaction => {
            return if completed {
                report.send(Activity::Progress)
            };
        }
        Item::CommandExecution { id, command, status, aggregated_output } => {
            (id, "shell".into(), command, status, aggregated_output)
        }
        Item::FileChange { id, changes, status } => {
            let paths: Vec<_> = changes.iter().map(|change| change.path.display().to_string()).collect();
            for change in changes.into_iter().filter(|change| status == "completed" && change.kind.r#type != "delete") {
                report.send(Activity::Wrote(change.kind.move_path.unwrap_or(change.path)));
            }
            (id, "apply_patch".into(), paths.join(", "), status, None)
        }
        Item::McpToolCall { id, server, tool, status } => (id, tool, server, status, None),
        Item::ImageView { id, path } => (id, "view_image".into(), path, "completed".into(), None),
        Item::WebSearch { id, query } => (id, "web_search".into(), query, "completed".into(), None),
    };
    report.tool_started(&id, &name, &detail);
    if completed {
        let ok = status == "completed";
        let refusal = output.as_deref().and_then(|output| report.refusal_in(output, ok));
        report.tool_ended(&id, ok, refusal.or((status == "declined").then_some("declined")));
    }
}

/// Reports a call that failed, from the log. Most of those that were refused have no item.
pub fn on_logged_result(report: &mut Report, LogFields { call_id, tool_name, arguments, output, .. }: LogFields) {
    let (name, detail, refusal) = match tool_name.as_str() {
        "apply_patch" | "exec_command" if output.contains("patch rejected: ") && output.lines().count() == 1 => {
            let files = arguments.lines().filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(": ")?.1));
            ("apply_patch", files.collect::<Vec<_>>().join(", "), Some(output.as_str()))
        }
        "exec_command" if output.contains("\nProcess exited with code ") && !output.contains("with code 0\n") => {
            let arguments: Value = serde_json::from_str(&arguments).unwrap_or_default();
            ("shell", arguments["cmd"].as_str().unwrap_or_default().into(), report.refusal_in(&output, false))
        }
        _ => return,
    };
    report.tool_started(&call_id, name, &detail);
    report.tool_ended(&call_id, false, refusal);
}

//! Codex's tool calls as activity.

use serde_json::Value;

use super::wire::{Item, LogFields};
use crate::member::cli::Report;
use crate::member::served::Served;
use crate::member::{Activity, subject};
use crate::model::AttemptId;

const SHELL: &str = "shell";

pub fn on_item(report: &mut Report, item: Item, completed: bool) {
    let (id, name, detail, status, output) = match item {
        // An item that only starts may belong to a stream that is about to break, again and again.
        Item::AgentMessage { .. } | Item::Reasoning | Item::ContextCompaction => {
            return if completed {
                report.send(Activity::Progress)
            };
        }
        Item::UserMessage { client_id } => {
            let steer = client_id.filter(|_| completed).and_then(|id| id.parse().ok());
            return steer.into_iter().for_each(|id| report.send(Activity::Told(AttemptId(id))));
        }
        Item::CommandExecution { id, command, status, aggregated_output, exit_code } => {
            report.command_started(&id, SHELL, &unwrapped(&command));
            if completed {
                // Codex gives -1 for a command that it did not run, or did not see end.
                let exit_code = exit_code.filter(|code| *code != -1 && status != "declined");
                report.command_ended(&id, exit_code, aggregated_output.as_deref().unwrap_or_default());
            }
            (id, SHELL.into(), command, status, aggregated_output)
        }
        Item::FileChange { id, changes, status } => {
            let paths: Vec<_> = changes.iter().map(|change| change.path.display().to_string()).collect();
            for change in changes.into_iter().filter(|change| status == "completed" && change.kind.r#type != "delete") {
                report.send(Activity::Wrote(change.kind.move_path.unwrap_or(change.path)));
            }
            (id, "apply_patch".into(), paths.join(", "), status, None)
        }
        Item::McpToolCall { id, server, tool, status, arguments } => {
            (id, tool, if server == Served::NAME { subject(&arguments).into() } else { server }, status, None)
        }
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
    let command =
        || serde_json::from_str::<Value>(&arguments).unwrap_or_default()["cmd"].as_str().unwrap_or_default().to_owned();
    let refusal = match (tool_name.as_str(), exited(&output)) {
        ("apply_patch" | "exec_command", _) if output.contains("patch rejected: ") && output.lines().count() == 1 => {
            let files = arguments.lines().filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(": ")?.1));
            report.tool_started(&call_id, "apply_patch", &files.collect::<Vec<_>>().join(", "));
            Some(output.as_str())
        }
        ("exec_command", Some((code, printed))) if code != 0 => {
            report.command_started(&call_id, SHELL, &command());
            report.command_ended(&call_id, Some(code), printed);
            report.refusal_in(&output, false)
        }
        ("exec_command", None) if rejection(&output).is_some() => {
            report.command_started(&call_id, SHELL, &command());
            report.command_ended(&call_id, None, "");
            rejection(&output)
        }
        _ => return,
    };
    report.tool_ended(&call_id, false, refusal);
}

/// Why Codex did not run a command at all, if that is what the model is told.
fn rejection(told: &str) -> Option<&str> {
    if told.starts_with("approval policy is ") {
        return Some("nobody can be asked to allow this");
    }
    let (_, reason) = told.strip_prefix("exec_command failed: ")?.rsplit_once(" rejected: ")?;
    Some(reason.trim_end_matches(['\\', '"', ')', '}', ' ']))
}

/// The exit code and the output in what the model is told of a command, if it has ended.
fn exited(told: &str) -> Option<(i32, &str)> {
    let (header, printed) = told.split_once("\nOutput:")?;
    let code = header.lines().find_map(|line| line.strip_prefix("Process exited with code ")?.parse().ok())?;
    Some((code, printed.strip_prefix('\n').unwrap_or(printed)))
}

/// The command as the model wrote it. Codex shows it as the last argument of a shell, quoted.
pub fn unwrapped(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_shell, flags @ .., run, script])
            if ["-lc", "-c", "-Command", "/c"].contains(&run.as_str())
                && flags.iter().all(|it| it.starts_with('-')) =>
        {
            script.clone()
        }
        _ => command.into(),
    }
}

//! Trace files. The plugin writes them from what it measured, so none can be forgotten or embellished.

use super::review;
use crate::flow::course::facts;
use crate::model::*;

pub fn moment(at: Millis) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(at as i64).unwrap_or_default()
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().collect::<Vec<_>>().join("\n");
    format!("\n## {title}\n\n{}\n", if body.trim().is_empty() { "None.".into() } else { fenced(body.trim_end()) })
}

fn opening(title: &str, record: &Record, task: &TaskState, more: &[(&str, String)]) -> String {
    let Author { role, kind, model, name, .. } = &record.author;
    let outcome = match &record.state {
        RecordState::Failed { error } => format!("failed: {}", preview(&error.en, 500)),
        RecordState::Stopped => "aborted".into(),
        _ => "completed".into(),
    };
    let facts = [
        ("role", role.clone().unwrap_or_default()),
        ("member", name.clone()),
        ("model", format!("{kind} {}", model.as_deref().unwrap_or("(its default)"))),
        ("run", format!("{}, task {}, attempt {}", record.run_id, task.view.key, record.attempt.0)),
        ("start", format!("{:.0}", moment(record.started_at))),
        ("end", format!("{:.0}", moment(record.ended_at.unwrap_or(record.active_at)))),
        ("outcome", outcome),
    ];
    let facts = facts.iter().chain(more).map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n");
    format!("# {title}\n\n{}\n{}", fenced(&facts), section("Task", [task.view.task.clone()]))
}

pub fn change(record: &Record, task: &TaskState) -> String {
    let Evidence { changes, commands, .. } = &record.evidence;
    let measured = changes.iter().flat_map(|changes| {
        let ignored = changes.ignored.iter().map(|file| format!("A {} (ignored by git)", file.path));
        let more = (changes.unlisted > 0).then(|| format!("and {} more", changes.unlisted));
        changes.files.iter().map(facts::change).chain(ignored).chain(more)
    });
    let attribution = match changes {
        None => "nothing could be measured",
        Some(changes) if changes.uncertain || !changes.overlaps.is_empty() => {
            "uncertain: another writer was at work here"
        }
        Some(_) if record.worktree.is_some() => "measured in its own worktree, from the task's start",
        Some(_) => "measured in the workspace, so it includes whatever else wrote there meanwhile",
    };
    let command = |run: &CommandRun| {
        format!("[exit {}] {}", run.exit_code.map_or("unknown".into(), |code| code.to_string()), run.command)
    };
    opening("Change", record, task, &[("attribution", attribution.into())])
        + &section("Files", measured)
        + &section("Commands", commands.iter().map(command))
        + &section("Self-report, not verified", [record.text.clone()])
}

/// Without `read`, the reviewer gave no verdict.
pub fn review(record: &Record, task: &TaskState, read: Option<&CodeReview>, grounds: &Grounds) -> String {
    let own = task.turns.iter().filter_map(|turn| turn.trace.as_deref()?.rsplit(['/', '\\']).next());
    let own: Vec<_> = own.filter(|name| name.starts_with("change-")).map(String::from).collect();
    let more = [
        ("verdict", read.map_or("none".into(), |read| word(read.verdict))),
        ("engine", grounds.without_ocr.as_ref().map_or("ocr".into(), |why| format!("builtin ({why})"))),
        ("tree", grounds.tree.as_ref().map_or("none, outside git".into(), ToString::to_string)),
    ];
    let of = |part: fn(&CodeReview) -> Vec<String>| read.map(part).unwrap_or_default();
    opening("Review", record, task, &more)
        + &section("Change files", if own.is_empty() { grounds.changes.clone() } else { own })
        + &section("Summary", [read.map_or(&record.text, |read| &read.summary).clone()])
        + &section("Scope", of(|read| read.scope.clone()))
        + &section("Uncovered", of(|read| read.uncovered.clone()))
        + &section("Findings", of(|read| read.findings.iter().map(review::line).collect()))
}

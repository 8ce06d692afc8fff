//! What the caller of a role tool, or of `team_run`, is told.

use serde_json::{Value, json};

use crate::flow::course::Prompt;
use crate::model::*;

/// Why the task is not done, if it is not.
fn error(run: &Run, task: &TaskState) -> Option<String> {
    let (view, objection) = (&run.head.view, task.objection().map(|verdict| verdict.reason.clone()));
    let cause = match task.acceptance() {
        Some(end) if end.accepted() => return None,
        Some(_) => task.fault.as_ref().map(|fault| fault.text.en.clone()).or(objection).unwrap_or_default(),
        None => view.hold.as_ref().map_or(format!("{} was interrupted", view.run_id), |hold| hold.reason().en),
    };
    let whereabouts = match task.view.delivery {
        Some(Delivery::Kept) => " Its changes are kept, and are not in the workspace.",
        Some(Delivery::InPlace) => " It worked in place, so its changes are in the workspace all the same.",
        _ => "",
    };
    let checks = String::from(Prompt::new("").failures("", &task.evidence));
    Some(format!("{cause}{whereabouts}\n{checks}").trim().into())
}

/// One task, all its attempts together.
pub fn row(run: &Run, task: &TaskState) -> Value {
    let (error, turns) = (error(run, task), || task.turns.iter());
    let output = task.output.as_ref().map(|output| &output.text).or(turns().next_back().map(|turn| &turn.output));
    without_nulls(json!({
        "role": task.view.member.role, "ok": error.is_none(), "output": output.map_or("", String::as_str), "error": error,
        "trace": turns().rev().find_map(|turn| turn.trace.as_ref()), "delivery": task.view.delivery,
        "verdict": task.review.as_ref().map(|review| review.verdict),
        "tokens": turns().map(|turn| turn.tokens).sum::<u64>(), "ms": turns().map(|turn| turn.ms).sum::<u64>(),
    }))
}

fn outcome(run: &Run) -> &'static str {
    let Some(code) = run.tasks.first() else { return "failed" };
    let accepted = |task: &TaskState| task.acceptance().is_some_and(Acceptance::accepted);
    match code.acceptance() {
        _ if run.work().all(accepted) => "passed",
        None => "interrupted",
        Some(Acceptance::Unverified) if code.changed_nothing(true) => "no_change",
        // The code has landed if it is the documentation that did not pass.
        Some(Acceptance::Rejected | Acceptance::Passed | Acceptance::None) => "needs_attention",
        Some(_) => "failed",
    }
}

/// The value of `team_run`. A pipeline has a row for each step.
pub fn whole(run: &Run) -> Value {
    let id = &run.head.view.run_id;
    if run.head.view.way != Way::Pipeline {
        return json!({"runId": id, "results": run.work().map(|task| row(run, task)).collect::<Vec<_>>()});
    }
    let unfinished = run.work().find(|task| error(run, task).is_some());
    let open = unfinished.iter().flat_map(|task| &task.review).flat_map(CodeReview::open).collect::<Vec<_>>();
    let checked = run.tasks.first().is_some_and(|code| !code.evidence.checks.is_empty());
    without_nulls(json!({
        "runId": id, "outcome": outcome(run), "error": unfinished.and_then(|task| error(run, task)),
        "open": Some(open).filter(|open| !open.is_empty()), "delivery": run.tasks.first().and_then(|code| code.view.delivery),
        "note": (!checked).then_some("The plugin ran no checks."),
        "results": run.work().flat_map(|task| &task.turns).collect::<Vec<_>>(),
    }))
}

/// For a caller that did not wait. After a continuation it tells only of that.
pub fn notice(run: &Run) -> String {
    let view = &run.head.view;
    let one_role = view.way == Way::Roles && run.work().count() == 1;
    let news = run.tasks.iter().filter(|task| !task.progress.told).map(|task| row(run, task));
    let results = if one_role { news.collect() } else { vec![whole(run)] };
    let lead = format!("[子代理已结束] {} has ended: {}", view.run_id, preview(&view.request, 80));
    results.iter().fold(Prompt::new(&lead), |notice, result| notice.part("", "result", &result.to_string())).into()
}

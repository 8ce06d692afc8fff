//! A run in the two shapes that `GET /state` lists: an item of `runs`, and an entry of `delegations`.

use serde_json::json;

use super::receipt;
use super::result::Row;
use crate::model::*;

/// `/state` lists many runs, so it carries only the start of each text.
const ROOM: usize = 2000;

pub fn listing(run: &Run) -> Listing {
    let view = &run.head.view;
    if view.way != Way::Council {
        return Listing::default();
    }
    let running = view.status.is_going();
    let members = run.work().map(|task| {
        let mut row = json!(Row::of(task, ROOM));
        row["status"] = json!(match (task.acceptance(), &task.view.stage) {
            (Some(acceptance), _) if acceptance.accepted() => "done",
            (Some(Acceptance::Skipped | Acceptance::Cancelled), _) | (None, Stage::Interrupted) => "failed",
            (Some(_), _) => "rejected",
            (None, _) if task.started_at.is_some() => "running",
            (None, _) => "pending",
        });
        row["attempts"] = json!(usize::from(task.reworks) + 1);
        row["startedAt"] = json!(task.started_at);
        row["endedAt"] = json!(task.acceptance().map(|_| task.view.since));
        row
    });
    let request = head(&view.request, ROOM);
    let failed =
        view.acceptance_status.filter(|status| !status.accepted()).map(|_| "## 验收（小组）\n验收未通过".to_owned());
    let text = run.work().map(|task| receipt::section(task, ROOM)).chain(failed).collect::<Vec<_>>().join("\n\n");
    let brief = run.work().next().map_or("", |task| head(&task.view.task, 160));
    Listing {
        run: Some(json!({
            "id": view.run_id,
            "groupId": view.group_id,
            "sessionId": view.session_id,
            "status": if running { "running" } else { "done" },
            "interrupted": view.status == RunStatus::Interrupted,
            "text": request,
            "confirmation": head(&run.head.summary, ROOM),
            "at": view.started_at,
            "endedAt": view.ended_at,
            "members": members.collect::<Vec<_>>(),
        })),
        entry: Some(
            json!({"at": view.started_at, "request": request, "brief": brief, "text": text, "running": running}),
        ),
    }
}

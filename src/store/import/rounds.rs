//! An item of the JavaScript plugin's `runs`.

use serde_json::{Value, json};

use super::{items, time, word, words};
use crate::model::*;

pub fn from_run(old: &Value) -> (Round, Listing) {
    let at = time(&old["at"]).unwrap_or_default();
    let id = word(&old["id"]).map_or_else(|| RunId(format!("run_{at}")), RunId::from);
    let session = word(&old["sessionId"]).unwrap_or("local").into();
    let mut head = RunHead::new(session, GroupId(words(&old["groupId"])), words(&old["text"]), at);
    let cut_short = old["status"] == "running" || old["interrupted"] == true;
    head.view.run_id = id;
    head.summary = words(&old["confirmation"]);
    head.view.status = if cut_short { RunStatus::Interrupted } else { RunStatus::Done };
    head.view.ended_at = time(&old["endedAt"]).or(Some(at));
    head.view.notes.extend(word(&old["confirmation"]).map(Text::verbatim));
    let mut round = Round { run: Run { head, tasks: Vec::new() }, records: Vec::new() };
    items(&old["members"]).for_each(|slot| add_task(&mut round, slot));
    if !cut_short {
        round.run.head.view.acceptance_status =
            Acceptance::worst(round.run.tasks.iter().filter_map(TaskState::acceptance));
    }

    let mut listed = old.clone();
    if old["status"] == "running" {
        (listed["status"], listed["interrupted"]) = (json!("done"), json!(true));
        for slot in listed["members"].as_array_mut().into_iter().flatten().filter(|slot| unfinished(slot)) {
            slot["status"] = json!("failed");
        }
    }
    (round, Listing { run: Some(listed), entry: None })
}

fn unfinished(slot: &Value) -> bool {
    slot["status"] == "running" || slot["status"] == "pending"
}

fn add_task(round: &mut Round, slot: &Value) {
    let (id, member) = (TaskId(round.run.tasks.len()), words(&slot["memberId"]));
    let name = word(&slot["name"]).unwrap_or(&member);
    let author = Author { id: member.as_str().into(), ..Author::named(name, word(&slot["kind"]).unwrap_or("unknown")) };
    let mut task =
        TaskState::new(&round.run.head.view, id, format!("t{}", id.0 + 1), words(&slot["task"]), author.clone());
    let verdict = |key: &str| {
        let old = slot["review"].get(key).filter(|verdict| verdict.is_object())?;
        Some(Verdict { ok: old["ok"].as_bool(), reason: words(&old["reason"]), by: words(&old["by"]), tree: None })
    };
    (task.first_verdict, task.final_verdict) = (verdict("prelim").or(verdict("self")), verdict("commander"));
    task.self_reviewed = verdict("prelim").is_none() && task.first_verdict.as_ref().is_some_and(|it| it.by == name);
    task.reworks = slot["review"]["attempts"].as_u64().unwrap_or(1).saturating_sub(1) as u8;
    task.started_at = time(&slot["startedAt"]);
    task.view.since = time(&slot["endedAt"]).or(task.started_at).unwrap_or(task.view.since);
    let image = word(&slot["image"]).map(Into::into);
    task.output = word(&slot["text"]).map(|text| Output { text: text.into(), image, ..Output::default() });
    let error = word(&slot["error"]).map(Text::verbatim);
    task.fault = error.clone().map(|text| Fault { cause: Cause::Crashed, text });
    task.view.stage = if unfinished(slot) {
        Stage::Interrupted
    } else {
        let acceptance = decode(slot["acceptance"].clone()).unwrap_or(match word(&slot["status"]) {
            Some("done") => Acceptance::None,
            Some("rejected") => Acceptance::Rejected,
            _ => Acceptance::Skipped,
        });
        Stage::Ended { acceptance, error: error.clone() }
    };

    if task.started_at.is_some() || task.output.is_some() || error.is_some() {
        let record = round.say(author, Step::Work, &words(&slot["text"]), task.view.since);
        (record.task, record.started_at) = (Some(id), task.started_at.unwrap_or(task.view.since));
        record.image = task.output.as_ref().and_then(Output::image_url);
        match error {
            Some(error) => record.state = RecordState::Failed { error },
            None if unfinished(slot) => record.state = RecordState::Interrupted,
            None => {}
        }
    }
    for (gate, verdict) in [(Gate::First, &task.first_verdict), (Gate::Final, &task.final_verdict)] {
        if let Some(verdict) = verdict {
            let author =
                if verdict.by == name { task.view.member.clone() } else { Author::named(&verdict.by, "unknown") };
            let record = round.say(author, Step::Review { gate }, "", task.view.since);
            (record.task, record.verdict) = (Some(id), Some(verdict.clone()));
        }
    }
    round.run.tasks.push(task);
}

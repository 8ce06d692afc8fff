//! A run as an entry of `GET /progress`.

use serde_json::{Map, Value, json};

use crate::model::*;

pub fn entry(Round { run, records }: &Round, blocked: u64, now: Millis) -> Value {
    let view = &run.head.view;
    let mut members = Map::new();
    for task in &run.tasks {
        let TaskView { member, stage, since, .. } = &task.view;
        let record = match stage {
            Stage::Active { attempt, .. } => records.iter().find(|record| record.attempt == *attempt),
            _ => None,
        };
        let ended = matches!(stage, Stage::Ended { .. } | Stage::Interrupted);
        let mut slot = json!({
            "id": member.id,
            "name": member.name,
            "kind": member.kind,
            "key": task.view.key,
            "task": preview(&task.view.task, 60),
            "stage": label(task, record),
            "at": task.started_at.unwrap_or(view.started_at),
            "stageChangedAt": since,
            "stageAgeMs": view.ended_at.unwrap_or(now).saturating_sub(*since),
            "silentMs": record.map_or(0, |record| now.saturating_sub(record.active_at)),
            "tailText": record.map_or("", |record| tail(&record.text, 200)),
        });
        if ended {
            slot["finishedAt"] = json!(since);
        }
        let name = if task.view.planning {
            "__stage__".to_owned()
        } else if members.contains_key(&member.id.0) {
            format!("{}#{}", member.id, task.view.key)
        } else {
            member.id.to_string()
        };
        if task.view.planning && view.status.is_going() && ended {
            slot["stage"] = json!("派活中");
        }
        members.insert(name, slot);
    }
    let mut entry = json!({
        "startedAt": view.started_at,
        "sessionId": view.session_id,
        "runningMs": view.ended_at.unwrap_or(now).saturating_sub(view.started_at),
        "cancelled": view.cancelled,
        "selfWorkBlocked": blocked.max(run.head.tally.blocked_count()),
        "members": members,
    });
    if let Some(at) = view.ended_at {
        entry["finishedAt"] = json!(at);
    }
    entry
}

fn label(task: &TaskState, record: Option<&Record>) -> String {
    let failed = |why: &str| format!("失败（{}）", preview(why, 60));
    match (&task.view.stage, record.map(|record| (&record.state, record.again))) {
        (Stage::Blocked | Stage::Queued { .. } | Stage::Parked { .. } | Stage::Claimed, _)
        | (_, Some((RecordState::Queued, _))) => "排队中".into(),
        (_, Some((RecordState::Retrying { reason }, _))) => format!("重试中（{}）", preview(reason, 60)),
        (Stage::Active { step: Step::Work, .. }, Some((_, true))) => {
            format!("重试中（{}）", preview(task.fault.as_ref().map_or("", |fault| &fault.text.zh), 60))
        }
        (Stage::Active { step, .. }, _) => match step {
            Step::Plan => "拆解中".into(),
            Step::Resolve => "解决冲突".into(),
            Step::Check => "检查中".into(),
            Step::Land => "写入中".into(),
            Step::Work | Step::Message | Step::Note => format!("执行中（{}）", task.view.member.kind),
            Step::Rework { round } => format!("返工（第 {round} 次）"),
            Step::Review { gate: Gate::First } if task.self_reviewed => "审校中".into(),
            Step::Review { gate: Gate::First } => "初审（审校）".into(),
            Step::Review { gate: Gate::Final } => "终审（指挥）".into(),
        },
        (Stage::Interrupted, _) => failed("已中断"),
        (Stage::Ended { acceptance, .. }, _) => match &task.fault {
            _ if acceptance.accepted() => "完成".into(),
            Some(Fault { cause: Cause::Cancelled, .. }) => "已停止".into(),
            Some(Fault { cause: Cause::IdleTimeout, .. }) => "静默超时".into(),
            Some(fault) => failed(&fault.text.zh),
            None => failed("未通过验收"),
        },
    }
}

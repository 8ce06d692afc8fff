//! A run as data: the value of `council_delegate`, and the reply of `GET /runs/<id>`.

use serde::Serialize;

use crate::model::*;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult<'a> {
    run_id: &'a RunId,
    status: RunStatus,
    session_id: &'a SessionId,
    group_id: &'a GroupId,
    number: u64,
    request: &'a str,
    started_at: Millis,
    ended_at: Option<Millis>,
    members: Vec<Row<'a>>,
    acceptance_status: Option<Acceptance>,
    acceptance_note: String,
    planned_by: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    planner: Option<&'a Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<FailedPlan<'a>>,
    staffing: Vec<&'a str>,
    staffing_created: &'a [MemberId],
    pruned: &'a [String],
    warnings: Vec<&'a str>,
    self_work_blocked: u64,
    self_work_blocked_detail: String,
    self_ran: SelfRan,
    usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<&'a Hold>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<&'a Proposal>,
}

#[derive(Debug, Serialize)]
struct FailedPlan<'a> {
    ok: bool,
    raw: &'a str,
    reason: &'a str,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row<'a> {
    id: TaskId,
    key: &'a str,
    member_id: &'a MemberId,
    name: &'a str,
    kind: &'a str,
    task: &'a str,
    /// Whether the member produced something. `accepted` says whether review let it through.
    ok: bool,
    text: &'a str,
    accepted: bool,
    /// `null` while the task has not ended.
    acceptance: Option<Acceptance>,
    acceptance_status: Option<Acceptance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rework_error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cause>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    idle_timeout: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<Review<'a>>,
    /// What the plugin measured. The rest of the row is what members said.
    changes: Option<&'a Measured>,
    checks: Vec<CheckRun>,
    delivery: Option<Delivery>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Review<'a> {
    /// The first verdict, if a reviewer gave it.
    prelim: Option<&'a Verdict>,
    /// The first verdict, whoever gave it.
    #[serde(rename = "self")]
    first: Option<&'a Verdict>,
    commander: Option<&'a Verdict>,
    attempts: u8,
}

impl<'a> Row<'a> {
    /// With at most `room` characters of each text.
    pub(super) fn of(task: &'a TaskState, room: usize) -> Self {
        let (member, acceptance, output) = (&task.view.member, task.acceptance(), task.output.as_ref());
        let fault = task.fault.as_ref().filter(|_| acceptance.is_some());
        let (error, cause) = (fault.map(|fault| fault.text.zh.as_str()), fault.map(|fault| fault.cause));
        let rework_failed = acceptance == Some(Acceptance::ReworkFailed);
        let first = task.first_verdict.as_ref();
        Self {
            id: task.view.id,
            key: &task.view.key,
            member_id: &member.id,
            name: &member.name,
            kind: &member.kind,
            task: head(&task.view.task, room),
            ok: output.is_some(),
            text: output.map_or("", |output| head(&output.text, room)),
            accepted: acceptance.is_some_and(Acceptance::accepted),
            acceptance,
            acceptance_status: acceptance.map(Acceptance::status),
            image: output.and_then(Output::image_url),
            error: error.filter(|_| !rework_failed),
            rework_error: error.filter(|_| rework_failed),
            reason: cause.filter(|cause| {
                matches!(cause, Cause::IdleTimeout | Cause::HardLimit | Cause::Timeout | Cause::Cancelled)
            }),
            idle_timeout: cause == Some(Cause::IdleTimeout),
            review: output.map(|_| Review {
                prelim: first.filter(|_| !task.self_reviewed),
                first,
                commander: task.final_verdict.as_ref(),
                attempts: task.reworks.saturating_add(1),
            }),
            changes: task.evidence.changes.as_ref(),
            checks: task
                .evidence
                .checks
                .iter()
                .map(|run| CheckRun { output: tail(&run.output, room).into(), ..run.clone() })
                .collect(),
            delivery: task.view.delivery,
            provider: member.provider.as_deref(),
            model: member.model.as_deref(),
        }
    }
}

impl<'a> RunResult<'a> {
    /// With at most `room` characters of each text.
    pub fn of(run: &'a Run, room: usize) -> Self {
        let (view, tally) = (&run.head.view, &run.head.tally);
        let chinese = |lines: &'a [Text]| lines.iter().map(|line| line.zh.as_str()).collect();
        Self {
            run_id: &view.run_id,
            status: view.status,
            session_id: &view.session_id,
            group_id: &view.group_id,
            number: view.number,
            request: head(&view.request, room),
            started_at: view.started_at,
            ended_at: view.ended_at,
            members: run.work().map(|task| Row::of(task, room)).collect(),
            acceptance_status: view.acceptance_status,
            acceptance_note: super::receipt::conclusion(run),
            planned_by: if run.head.planner.is_some() { "commander" } else { "parent" },
            planner: run.head.planner.as_ref(),
            plan: run.head.plan_failure.as_ref().map(|failure| FailedPlan {
                ok: false,
                raw: head(&failure.raw, room),
                reason: &failure.reason.zh,
            }),
            staffing: chinese(&run.head.staffing),
            staffing_created: &run.head.staffing_created,
            pruned: if view.status.is_going() { &[] } else { &run.head.temporary },
            warnings: chinese(&run.head.warnings),
            self_work_blocked: tally.blocked_count(),
            self_work_blocked_detail: tally.blocked_detail(),
            self_ran: tally.ran,
            usage: view.usage,
            hold: view.hold.as_ref(),
            proposal: view.proposal.as_ref(),
        }
    }
}

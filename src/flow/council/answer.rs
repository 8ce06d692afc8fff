//! Takes in what planners, workers and reviewers answer.

use serde_json::Value;

use super::{Council, Reading, Report};
use crate::board::{Outcome, Spec};
use crate::flow::crew::Crew;
use crate::flow::plan::{self, Link, Plan};
use crate::flow::verdict;
use crate::model::*;

impl Council {
    pub(super) fn read_plan(&mut self, id: TaskId, mut report: Report, specs: &mut Option<Vec<Spec>>) -> Reading {
        let task = &mut self.run.tasks[id.0];
        task.conversation = report.conversation.take().or(task.conversation.take());
        let checked = report.answer().and_then(|output| {
            let structured = report.structured.as_ref();
            let text = structured.map_or(output.text, Value::to_string);
            let checked = plan::read(structured, &text).and_then(|plan| self.check(plan));
            self.run.tasks[id.0].output = Some(Output { text, ..Output::default() });
            checked.map_err(|refusal| Fault { cause: Cause::Unreadable, text: refusal.text })
        });
        self.run.tasks[id.0].fault = checked.as_ref().err().cloned();
        match checked {
            Err(fault) => Reading::Failed(fault),
            Ok((plan, links, crew)) => {
                self.crew = crew;
                self.run.head.summary = plan.summary.unwrap_or_default();
                *specs = Some(self.add_work(plan.assignments, links));
                Reading::Plan { summary: self.run.head.summary.clone() }
            }
        }
    }

    /// Staffs a copy of the crew, so that a plan that is turned down hires nobody.
    fn check(&self, plan: Plan) -> Result<(Plan, Vec<Link>, Crew)> {
        let links = plan::link(&plan.assignments)?;
        let mut crew = self.crew.clone();
        plan.staffing.iter().flatten().for_each(|item| crew.staff(item));
        if let Some(stray) = plan.assignments.iter().find(|assignment| crew.assign(&assignment.member).is_none()) {
            let name = &stray.member;
            let known = crew.seats.iter().map(|seat| seat.member.name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(error!(
                BadArgs,
                "「{name}」既不是成员也不是岗位。成员有：{known}",
                "\"{name}\" is neither a member nor a role. The members are: {known}"
            ));
        }
        Ok((plan, links, crew))
    }

    pub(super) fn read_work(&mut self, id: TaskId, mut report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        task.conversation = report.conversation.take().or(task.conversation.take());
        let output = match report.answer() {
            Ok(output) => output,
            Err(fault) => return Reading::Failed(task.fault.insert(fault).clone()),
        };
        (task.output, task.evidence) = (Some(output), report.evidence);
        (task.first_verdict, task.final_verdict, task.fault) = (None, None, None);
        let unresolved = task.kept.latest().iter().flat_map(|work| &work.unresolved).cloned().collect::<Vec<_>>();
        if unresolved.is_empty() {
            return Reading::Plain(Outcome::Done);
        }
        task.evidence.conflicts =
            unresolved.into_iter().map(|path| FileConflict { path, kind: ConflictKind::Unresolved }).collect();
        task.fault = Some(conflict());
        Reading::Plain(Outcome::Conflict)
    }

    pub(super) fn read_stale(&mut self, id: TaskId, report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        (task.first_verdict, task.final_verdict, task.evidence.checks) = (None, None, Vec::new());
        if let Some(output) = &mut task.output {
            output.diff = report.output.diff;
        }
        let fault = fault!(
            Refused,
            "文件在验收期间被改动，之前的检查和审核作废",
            "The files changed while they were being judged, so the checks and reviews so far do not count"
        );
        Reading::Stale(task.fault.insert(fault).text.clone())
    }

    pub(super) fn read_checks(&mut self, id: TaskId, mut report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        task.evidence.checks = std::mem::take(&mut report.evidence.checks);
        if let Err(fault) = report.answer() {
            return Reading::Failed(task.fault.insert(fault).clone());
        }
        let failed = task.evidence.failed_checks();
        let commands = failed.clone().map(|run| preview(&run.check.command, 80)).collect::<Vec<_>>().join(", ");
        // A member that changed nothing is shown the failure once: mending it may be the very task.
        let idle = task.reworks == 0 && task.evidence.changes.as_ref().is_some_and(Measured::is_empty);
        let (outcome, fault) = match failed.clone().all(|run| run.failed_before) {
            _ if commands.is_empty() => (Outcome::Done, None),
            true if !idle => (
                Outcome::Undecided,
                Some(fault!(
                    Setup,
                    "项目的检查在这次改动之前就失败，不是成员造成的，但也因此无法验收：{commands}",
                    "The project's check failed before this work too. That is not the member's doing, but it leaves the work unverified: {commands}"
                )),
            ),
            _ => (Outcome::Rejected, Some(fault!(Refused, "检查没有通过：{commands}", "A check failed: {commands}"))),
        };
        task.fault = fault;
        Reading::Plain(outcome)
    }

    pub(super) fn read_landing(&mut self, id: TaskId, mut report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        if let Err(fault) = report.answer() {
            return Reading::Failed(task.fault.insert(fault).clone());
        }
        // From now on they run before the reviews, so that work which still fails them costs none.
        let inherited = report.evidence.failed_checks().filter(|run| run.check.source == CheckSource::Landed);
        let checks = &mut self.casts[id.0].checks;
        checks
            .extend(inherited.map(|run| run.check.clone()).filter(|check| !checks.contains(check)).collect::<Vec<_>>());
        task.evidence.conflicts = report.evidence.conflicts;
        task.evidence
            .checks
            .retain(|old| report.evidence.checks.iter().all(|new| new.check.command != old.check.command));
        task.evidence.checks.extend(report.evidence.checks);
        task.fault = report.landed.is_none().then(conflict);
        Reading::Plain(if report.landed.is_some() { Outcome::Done } else { Outcome::Conflict })
    }

    pub(super) fn read_review(&mut self, id: TaskId, gate: Gate, mut report: Report) -> Reading {
        let (task, cast) = (&mut self.run.tasks[id.0], &mut self.casts[id.0]);
        let by = cast.seat(Step::Review { gate }).map(|seat| seat.member.name.clone()).unwrap_or_default();
        let work = task.output.as_ref().map_or("", |output| &output.text);
        let (answer, tree) = (report.answer(), task.kept.latest().map(|work| work.tree.clone()));
        let ruling = answer.as_ref().map(|answer| verdict::read(report.structured.as_ref(), &answer.text, work));
        cast.review = report.conversation;
        task.fault = match &ruling {
            Ok(Some(_)) => None,
            Ok(None) => Some(fault!(Unreadable, "回答里读不出明确的结论", "The answer holds no clear verdict")),
            Err(fault) => Some((*fault).clone()),
        };
        let verdict = match ruling {
            Ok(Some(ruling)) => Verdict { ok: Some(ruling.ok), reason: ruling.reason, by, tree },
            _ => {
                Verdict { ok: None, reason: task.fault.iter().map(|fault| fault.text.zh.as_str()).collect(), by, tree }
            }
        };
        *match gate {
            Gate::First => &mut task.first_verdict,
            Gate::Final => &mut task.final_verdict,
        } = Some(verdict.clone());
        answer.map_or_else(Reading::Failed, |_| Reading::Verdict(verdict))
    }
}

fn conflict() -> Fault {
    fault!(Refused, "与工作区里较新的改动合不到一起", "The work does not fit with newer changes in the workspace")
}

//! Takes in what planners, workers and reviewers answer.

use super::{Course, Reading, Report};
use crate::board::{Command, Outcome};
use crate::model::*;

impl Course {
    /// Takes in how an attempt ended. `seat` made it, unless the plugin did.
    pub fn finish(&mut self, id: TaskId, attempt: AttemptId, seat: Option<SeatId>, mut report: Report) -> Reading {
        self.keep(id, attempt, &mut report);
        let step = self.board.current(id, attempt).map(|current| current.step);
        let spoke = report.spoke || report.fault.is_none();
        seat.into_iter().for_each(|seat| self.settle_mail(id, attempt, seat, spoke, &report.heard));
        if let Some(step) = step.filter(|step| step.is_work() || *step == Step::Plan) {
            let task = self.task_mut(id);
            if let Some(conversation) = report.conversation.take() {
                (task.conversation, task.progress.speaker) = (Some(conversation), task.cast.seat(step));
            }
        }
        if report.paused && step.is_some() {
            return self.pause(id, attempt, report);
        }
        if let (Some(seat), Some(step)) = (seat, step)
            && self.fall_back(id, seat, step, &report)
        {
            self.board.apply(Command::Finish { task: id, attempt, outcome: Outcome::Again });
            return Reading::Failed(report.fault.unwrap_or_else(Fault::cancelled));
        }
        let said = step.filter(|step| step.is_work()).and_then(|_| self.policy.worked(self, id, &mut report));
        let reading = match step {
            None | Some(Step::Message | Step::Note) => Reading::Failed(Fault::cancelled()),
            Some(_) if report.stale => self.read_stale(id, report),
            Some(Step::Plan) => self.policy.read_plan(self, id, report),
            Some(Step::Work | Step::Rework { .. } | Step::Resolve) => self.read_work(id, report),
            Some(Step::Check) => self.read_checks(id, report),
            Some(Step::Review { gate }) => self.read_review(id, gate, report),
            Some(Step::Land) => self.read_landing(id, report),
        };
        let mut outcome = reading.outcome();
        if let (Some(seat), Some(step), false) =
            (seat, step, matches!(reading, Reading::Failed(_) | Reading::Plan { .. }))
        {
            outcome = self.unfinished(id, seat, step).unwrap_or(outcome);
        }
        self.board.apply(Command::Finish { task: id, attempt, outcome: said.unwrap_or(outcome) });
        reading
    }

    /// Notes what an attempt left in a worktree or in the user's files. That holds even if its task was stopped.
    pub fn keep(&mut self, id: TaskId, attempt: AttemptId, report: &mut Report) {
        let terms = self.terms(self.task(id).cast.worker);
        let task = self.task_mut(id);
        task.keep(&terms.dir, attempt, report.work.take(), &report.evidence, terms.isolated);
        if task.progress.overruled.is_some() {
            let judged =
                task.final_verdict.as_ref().or(task.first_verdict.as_ref()).and_then(|verdict| verdict.tree.clone());
            task.return_to(judged.as_ref());
        }
        task.progress.slot = report.slot.take().or(task.progress.slot.take());
        if report.landed.is_some() {
            (task.kept.landing, task.view.delivery) = (report.landed.clone(), Some(Delivery::Landed));
        }
    }

    fn read_work(&mut self, id: TaskId, mut report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        let output = match report.answer() {
            Ok(output) => output,
            Err(fault) => return Reading::Failed(task.fault.insert(fault).clone()),
        };
        (task.output, task.evidence) = (Some(output), report.evidence);
        (task.first_verdict, task.final_verdict, task.fault, task.progress.handover) = (None, None, None, None);
        let unresolved = task.kept.latest().iter().flat_map(|work| &work.unresolved).cloned().collect::<Vec<_>>();
        if unresolved.is_empty() {
            return Reading::Plain(Outcome::Done);
        }
        task.evidence.conflicts =
            unresolved.into_iter().map(|path| FileConflict { path, kind: ConflictKind::Unresolved }).collect();
        task.fault = Some(conflict());
        Reading::Plain(Outcome::Conflict)
    }

    fn read_stale(&mut self, id: TaskId, report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        (task.first_verdict, task.final_verdict, task.evidence.checks) = (None, None, Vec::new());
        task.progress.review_paused = false;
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

    fn read_checks(&mut self, id: TaskId, mut report: Report) -> Reading {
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

    fn read_landing(&mut self, id: TaskId, mut report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        if let Err(fault) = report.answer() {
            return Reading::Failed(task.fault.insert(fault).clone());
        }
        // From now on they run before the reviews, so that work which still fails them costs none.
        let inherited = report.evidence.failed_checks().filter(|run| run.check.source == CheckSource::Landed);
        let checks = &mut task.cast.checks;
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

    fn read_review(&mut self, id: TaskId, gate: Gate, mut report: Report) -> Reading {
        let by = self.task(id).cast.seat(Step::Review { gate }).map(|seat| self.actor(self.task(id), seat).member.name);
        let (by, answer) = (by.unwrap_or_default(), report.answer());
        let ruling =
            answer.as_ref().map(|answer| self.policy.ruling(self, id, report.structured.as_ref(), &answer.text));
        let task = &mut self.run.tasks[id.0];
        let tree = task.kept.latest().map(|work| work.tree.clone());
        (task.progress.review, task.progress.review_paused) = (report.conversation, false);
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

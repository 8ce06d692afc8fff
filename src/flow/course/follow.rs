//! Brings the run into line with the board.

use super::{Changes, Course};
use crate::board::{Command, Decision, Outcome, Phase, Try};
use crate::model::*;

impl Course {
    /// Starts what can start, and returns all that has changed since the last call.
    pub fn changes(&mut self) -> Changes {
        self.follow();
        if self.board.settled() {
            self.policy.settled(self);
        }
        self.mind_limit();
        let founding = (self.stored_seats.as_ref() != Some(&self.crew.seats)).then(|| self.founding());
        founding.iter().for_each(|founding| self.stored_seats = Some(founding.seats.clone()));
        self.sum_up();
        Changes { hired: std::mem::take(&mut self.crew.hired), founding, ..std::mem::take(&mut self.pending) }
    }

    pub fn founding(&self) -> Founding {
        Founding { group: self.charter.group.clone(), dir: self.charter.dir.clone(), seats: self.crew.seats.clone() }
    }

    /// For a caller that answers with how things stand after its change.
    pub fn follow(&mut self) {
        loop {
            let decision = self.board.decide();
            if decision == Decision::default() && !self.rouse() {
                return;
            }
            self.pending.stop.extend(decision.stop);
            let ended: Vec<_> = decision.changed.into_iter().filter(|id| self.show(*id)).collect();
            for id in ended {
                self.close_mail(id);
                self.policy.ended(self, id);
            }
            decision.start.into_iter().for_each(|(task, attempt, current)| self.begin(task, attempt, current));
        }
    }

    fn begin(&mut self, task: TaskId, attempt: AttemptId, current: Try) {
        let skipped = if self.is_current(task, attempt) { self.skip(task, current) } else { Some(Outcome::Again) };
        let brief = skipped.is_none().then(|| self.brief(task, attempt, current)).flatten();
        match brief {
            Some(brief) => self.pending.start.push(brief),
            None => {
                let outcome = skipped.unwrap_or(Outcome::Failed(Cause::Setup));
                self.board.apply(Command::Finish { task, attempt, outcome });
            }
        }
    }

    fn skip(&mut self, id: TaskId, current: Try) -> Option<Outcome> {
        if self.run.tasks[id.0].progress.overruled.take().is_some_and(|gate| current.step == Step::Review { gate }) {
            return Some(Outcome::Done);
        }
        let undone = self.inputs(self.task(id)).find(|(input, _)| input.view.delivery == Some(Delivery::Undone));
        if let Some(key) = undone.map(|(input, _)| input.view.key.clone()) {
            self.task_mut(id).fault = Some(fault!(
                Setup,
                "它依赖的「{key}」的改动已被撤销。请先重新应用，再重试",
                "The changes of \"{key}\", which it depends on, were undone. Apply them again, then retry"
            ));
            return Some(Outcome::Failed(Cause::Setup));
        }
        if let Some(outcome) = self.policy.starting(self, id, current.step) {
            return Some(outcome);
        }
        let task = &mut self.run.tasks[id.0];
        if current.step == Step::Land && task.view.delivery == Some(Delivery::Landed) {
            return Some(Outcome::Done);
        }
        let nothing_to_land = current.step == Step::Land && !task.kept.latest().is_some_and(Work::can_land);
        if nothing_to_land {
            task.view.delivery = (!task.kept.earlier.is_empty()).then_some(Delivery::Applied);
        }
        (nothing_to_land || current.step == Step::Check && task.cast.checks.is_empty()).then_some(Outcome::Done)
    }

    /// Returns whether the task has just ended.
    fn show(&mut self, id: TaskId) -> bool {
        let (scheduled, now) = (self.board.task(id).clone(), self.now);
        let obstacle = self.board.obstacle(id).map(|before| self.task(before).view.key.clone());
        let waits_for = self.task(id).progress.waits_for.iter().map(|party| self.name_of(*party)).collect();
        if let (Lane::Pool, Lane::Of(seat)) = (self.task(id).cast.lane, scheduled.spec.lane) {
            let author = self.author(seat);
            let task = self.task_mut(id);
            (task.cast.worker, task.view.member) = (Some(seat), author);
        }
        let task = self.task_mut(id);
        let (was_open, progress) = (task.acceptance().is_none(), &mut task.progress);
        (task.view.since, task.reworks, task.cast.lane) = (now, scheduled.reworks, scheduled.spec.lane);
        (progress.holds_lane, progress.resolves) = (scheduled.holds, scheduled.resolves);
        if let Phase::Ready(current) | Phase::Parked(current) | Phase::Active(current, _) = scheduled.phase {
            progress.step = Some(current.step);
            progress.begun = current.continues || matches!(scheduled.phase, Phase::Active(..));
        }
        task.view.stage = match scheduled.phase {
            Phase::Blocked => Stage::Blocked,
            Phase::Ready(next) => Stage::Queued { step: next.step },
            Phase::Parked(_) if task.cast.worker.is_none() => Stage::Claimed,
            Phase::Parked(_) => Stage::Parked { waits_for },
            Phase::Active(current, attempt) => {
                task.started_at.get_or_insert(now);
                Stage::Active { step: current.step, attempt }
            }
            Phase::Ended(acceptance) => {
                // A review that a policy found needless was not passed.
                let unjudged =
                    acceptance == Acceptance::Passed && task.first_verdict.is_none() && task.final_verdict.is_none();
                let acceptance = if unjudged { Acceptance::None } else { acceptance };
                if acceptance == Acceptance::Cancelled {
                    task.fault = Some(Fault::cancelled());
                } else if let Some(key) = obstacle {
                    task.fault.get_or_insert(fault!(
                        Setup,
                        "没有开始：它依赖的「{key}」未通过验收",
                        "Not started: \"{key}\", which it depends on, was not accepted"
                    ));
                }
                Stage::Ended { acceptance, error: task.fault.as_ref().map(|fault| fault.text.clone()) }
            }
        };
        // One that was skipped for another's failure starts with a clean slate when that is tried again.
        task.fault.take_if(|_| !was_open && scheduled.phase == Phase::Blocked);
        was_open && task.acceptance().is_some()
    }

    fn sum_up(&mut self) {
        let over = self.board.settled()
            && self.run.head.view.proposal.is_none()
            && (!self.lasts() || self.run.head.view.cancelled);
        let ending = over.then(|| Acceptance::worst(self.run.work().filter_map(TaskState::acceptance)));
        let head = &mut self.run.head;
        let temporary = self.crew.created.iter().filter(|member| member.ephemeral.is_some());
        head.temporary = temporary.map(|member| member.name.clone()).collect();
        head.staffing.clone_from(&self.crew.lines);
        head.staffing_created = self.crew.created.iter().map(|member| member.id.clone()).collect();
        let failure =
            head.plan_failure.iter().map(|failure| text!("拆解失败", "Planning failed").because(&failure.reason));
        head.view.notes = head.staffing.iter().chain(&head.warnings).cloned().chain(failure).collect();
        let view = &mut head.view;
        view.hold.take_if(|_| over);
        view.acceptance_status = ending.map(|worst| worst.unwrap_or(Acceptance::Rejected));
        (view.status, view.ended_at) = match view.hold {
            _ if over => (RunStatus::Done, view.ended_at.or(Some(self.now))),
            Some(_) => (RunStatus::Waiting, None),
            None => (RunStatus::Running, None),
        };
    }

    /// Whether nothing is running, and the session's agent has yet to hear so.
    pub fn owes_rest_notice(&self) -> bool {
        self.running() == 0 && self.run.head.view.status == RunStatus::Running && self.policy.owes_rest_notice(self)
    }

    pub fn announce_rest(&mut self) {
        if self.owes_rest_notice() {
            self.policy.announce_rest(self);
        }
    }
}

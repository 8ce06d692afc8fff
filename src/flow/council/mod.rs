//! The council's way: plan, work in parallel, review, rework.
//!
//! The board decides what runs next. This module turns a plan into tasks, says who gets each attempt, and reads what
//! they answer.

mod answer;
mod brief;
mod cast;
mod charter;
mod facts;
pub mod history;
pub mod progress;
mod prompt;
pub mod receipt;
mod report;
pub mod result;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub use brief::*;
use cast::Cast;
pub use charter::*;
pub use report::*;

use super::crew::{Crew, Seat};
use super::plan::{self, Assignment, Staffing};
use crate::board::{Board, Command, Decision, Outcome, Phase};
use crate::model::*;

/// What the caller asks for. Without assignments the commander plans the run's request.
#[derive(Debug, Default, serde::Deserialize)]
pub struct Order {
    pub assignments: Option<Vec<Assignment>>,
    pub staffing: Option<Vec<Staffing>>,
}

#[derive(Clone)]
pub enum Target {
    Run,
    /// By id or name: the member's own tasks, and those it is reviewing.
    Member(String),
    Task(TaskId),
}

/// What the engine stores, and then does.
#[derive(Debug, Default)]
pub struct Changes {
    pub tasks: Vec<TaskId>,
    pub start: Vec<Brief>,
    pub stop: Vec<AttemptId>,
    pub hired: Vec<Member>,
}

pub struct Council {
    pub run: Run,
    charter: Charter,
    crew: Crew,
    board: Board,
    casts: Vec<Cast>,
}

impl Council {
    pub fn start(head: RunHead, charter: Charter, mut crew: Crew, order: Order) -> Result<(Self, Changes)> {
        order.staffing.iter().flatten().for_each(|item| crew.staff(item));
        let (board, now) = (Board::new(charter.settings.max_concurrent), head.view.started_at);
        let mut council = Self { run: Run { head, tasks: Vec::new() }, charter, crew, board, casts: Vec::new() };
        let specs = match order.assignments.filter(|assignments| !assignments.is_empty()) {
            None => council.add_planning()?,
            Some(assignments) => {
                let links = plan::link(&assignments)?;
                council.add_work(assignments, links)
            }
        };
        let decision = council.board.apply(Command::Add(specs));
        let changes = council.follow([decision], now);
        Ok((council, changes))
    }

    pub fn finish(&mut self, id: TaskId, attempt: AttemptId, mut report: Report, now: Millis) -> (Reading, Changes) {
        let mut plan = None;
        self.keep(id, attempt, &mut report);
        let reading = match self.board.current(id, attempt).map(|current| current.step) {
            None => Reading::Failed(Fault::cancelled()),
            Some(_) if report.stale => self.read_stale(id, report),
            Some(Step::Plan) => self.read_plan(id, report, &mut plan),
            Some(Step::Work | Step::Rework { .. } | Step::Resolve) => self.read_work(id, report),
            Some(Step::Check) => self.read_checks(id, report),
            Some(Step::Review { gate }) => self.read_review(id, gate, report),
            Some(Step::Land) => self.read_landing(id, report),
        };
        let outcome = match &reading {
            Reading::Failed(fault) => Outcome::Failed(fault.cause),
            Reading::Stale(_) => Outcome::Stale,
            Reading::Verdict(Verdict { ok: None, .. }) => Outcome::Failed(Cause::Unreadable),
            Reading::Verdict(Verdict { ok: Some(false), .. }) => Outcome::Rejected,
            Reading::Verdict(_) | Reading::Plan { .. } => Outcome::Done,
            Reading::Plain(outcome) => *outcome,
        };
        let finished = self.board.apply(Command::Finish { task: id, attempt, outcome });
        let added = plan.map(|specs| self.board.apply(Command::Add(specs)));
        let mut changes = self.follow([finished].into_iter().chain(added), now);
        // A task that was stopped does not move, but its work is news.
        if !changes.tasks.contains(&id) {
            changes.tasks.push(id);
        }
        (reading, changes)
    }

    /// Notes what an attempt left in a worktree or in the user's files. That holds even if its task was stopped.
    pub fn keep(&mut self, id: TaskId, attempt: AttemptId, report: &mut Report) {
        let (task, terms) = (&mut self.run.tasks[id.0], &self.casts[id.0].terms);
        task.keep(&terms.dir, attempt, report.work.take(), &report.evidence, terms.isolated);
        if report.landed.is_some() {
            (task.kept.landing, task.view.delivery) = (report.landed.clone(), Some(Delivery::Landed));
        }
    }

    pub fn dir(&self, id: TaskId) -> &std::path::Path {
        &self.casts[id.0].terms.dir
    }

    pub fn cancel(&mut self, target: &Target, now: Millis) -> Changes {
        let open = self.run.tasks.iter().filter(|task| task.acceptance().is_none());
        let chosen = open.filter(|task| match target {
            Target::Run => true,
            Target::Task(id) => task.view.id == *id,
            Target::Member(who) => {
                let is = |id: &MemberId, name: &String| id.0 == *who || name == who;
                is(&task.view.member.id, &task.view.member.name)
                    || self.acting(task).is_some_and(|seat| is(&seat.member.id, &seat.member.name))
            }
        });
        let tasks: Vec<_> = chosen.map(|task| task.view.id).collect();
        self.run.head.view.cancelled |= matches!(target, Target::Run) && !tasks.is_empty();
        let decision = self.board.apply(Command::Cancel(tasks));
        self.follow([decision], now)
    }

    fn acting(&self, task: &TaskState) -> Option<&Seat> {
        match task.view.stage {
            Stage::Active { step, .. } => self.casts[task.view.id.0].seat(step),
            _ => None,
        }
    }

    fn fail_plan(&mut self, raw: String, reason: Text) {
        self.run.head.plan_failure = Some(PlanFailure { raw, reason });
    }

    /// Brings the run into line with the board.
    fn follow(&mut self, decisions: impl IntoIterator<Item = Decision>, now: Millis) -> Changes {
        let mut changes = Changes { hired: std::mem::take(&mut self.crew.hired), ..Changes::default() };
        let mut decisions = VecDeque::from_iter(decisions);
        while let Some(decision) = decisions.pop_front() {
            decision.changed.iter().for_each(|id| self.show(*id, now));
            changes.tasks.extend(decision.changed);
            changes.stop.extend(decision.stop);
            for (task, attempt, current) in decision.start {
                let state = &mut self.run.tasks[task.0];
                let nothing_to_land = current.step == Step::Land && !state.kept.latest().is_some_and(Work::can_land);
                state.view.delivery.take_if(|_| nothing_to_land);
                if nothing_to_land || current.step == Step::Check && self.casts[task.0].checks.is_empty() {
                    decisions.push_back(self.board.apply(Command::Finish { task, attempt, outcome: Outcome::Done }));
                } else {
                    changes.start.extend(self.brief((task, attempt, current)));
                }
            }
        }
        changes.tasks.sort_unstable();
        changes.tasks.dedup();
        let ending = self.board.settled().then(|| Acceptance::worst(self.run.work().filter_map(TaskState::acceptance)));
        let temporary = self.crew.created.iter().filter(|member| member.ephemeral.is_some());
        self.run.head.temporary = temporary.map(|member| member.name.clone()).collect();
        let head = &mut self.run.head;
        head.staffing.clone_from(&self.crew.lines);
        head.staffing_created = self.crew.created.iter().map(|member| member.id.clone()).collect();
        let failure =
            head.plan_failure.iter().map(|failure| text!("拆解失败", "Planning failed").because(&failure.reason));
        head.view.notes = head.staffing.iter().chain(&head.warnings).cloned().chain(failure).collect();
        if let Some(worst) = ending {
            (head.view.status, head.view.ended_at) = (RunStatus::Done, Some(now));
            head.view.acceptance_status = Some(worst.unwrap_or(Acceptance::Rejected));
        }
        changes
    }

    fn show(&mut self, id: TaskId, now: Millis) {
        let scheduled = self.board.task(id);
        let unmet = scheduled
            .spec
            .after
            .iter()
            .find(|before| matches!(self.board.task(**before).phase, Phase::Ended(end) if !end.accepted()));
        let unmet = unmet.map(|before| self.run.tasks[before.0].view.key.clone());
        let task = &mut self.run.tasks[id.0];
        (task.view.since, task.reworks) = (now, scheduled.reworks);
        task.view.stage = match scheduled.phase {
            Phase::Blocked => Stage::Blocked,
            Phase::Ready(next) => Stage::Queued { step: next.step },
            Phase::Active(current, attempt) => {
                task.started_at.get_or_insert(now);
                Stage::Active { step: current.step, attempt }
            }
            Phase::Ended(acceptance) => {
                if acceptance == Acceptance::Cancelled {
                    task.fault = Some(Fault::cancelled());
                } else if let Some(key) = unmet {
                    task.fault.get_or_insert(fault!(
                        Setup,
                        "没有开始：它依赖的「{key}」未通过验收",
                        "Not started: \"{key}\", which it depends on, was not accepted"
                    ));
                }
                Stage::Ended { acceptance, error: task.fault.as_ref().map(|fault| fault.text.clone()) }
            }
        };
        if let (true, Stage::Ended { error: Some(reason), acceptance: Acceptance::Skipped }) =
            (task.view.planning, task.view.stage.clone())
        {
            let raw = task.output.iter().map(|output| output.text.as_str()).collect();
            self.fail_plan(raw, reason);
        }
    }
}

//! Stopping, holding, retrying and reassigning, for the user and for a team's captain alike.

use super::Course;
use crate::board::{Command, Phase, Try};
use crate::model::*;

#[derive(Clone)]
pub enum Target {
    Run,
    /// By id or name: the member's own tasks, and those it is reviewing.
    Member(String),
    Task(TaskId),
}

impl Course {
    pub fn find_task(&self, id: TaskId) -> Result<&TaskState> {
        let (number, run) = (id.0, &self.run.head.view.run_id);
        self.run
            .tasks
            .get(id.0)
            .ok_or_else(|| error!(NotFound, "{run} 没有任务 {number}", "{run} has no task {number}"))
    }

    /// The seat that is making the task's present attempt.
    pub fn acting(&self, task: &TaskState) -> Option<SeatId> {
        match self.board.task(task.view.id).phase {
            Phase::Active(Try { step: Step::Check | Step::Land, .. }, _) => None,
            Phase::Active(current, _) => task.cast.seat(current.step),
            _ => None,
        }
    }

    /// Returns how many tasks it ended. Where a run lasts, a member's tasks that have not begun are left waiting.
    pub fn cancel(&mut self, target: &Target) -> usize {
        let open = self.run.tasks.iter().filter(|task| task.acceptance().is_none());
        let chosen = open.filter(|task| match target {
            Target::Run => true,
            Target::Task(id) => task.view.id == *id,
            Target::Member(who) => {
                let is = |id: &MemberId, name: &String| id.0 == *who || name == who;
                let acting = self.acting(task).map(|seat| &self.seat(seat).member);
                is(&task.view.member.id, &task.view.member.name) && (!self.lasts() || task.progress.holds_lane)
                    || acting.is_some_and(|member| is(&member.id, &member.name))
            }
        });
        let tasks: Vec<_> = chosen.map(|task| task.view.id).collect();
        self.run.head.view.cancelled |= matches!(target, Target::Run) && (self.lasts() || !tasks.is_empty());
        let count = tasks.len() + if matches!(target, Target::Run) { self.decline_plan() } else { 0 };
        self.board.apply(Command::End(tasks, Acceptance::Cancelled));
        count
    }

    /// Nothing starts until the hold is lifted. What is running goes on.
    pub fn hold(&mut self, hold: Option<Hold>) {
        self.board.apply(Command::Pause(hold.is_some()));
        self.run.head.view.hold = hold;
    }

    /// Taking a run up is all that resuming needs, so this only says whether there is anything to resume.
    pub fn resume(&mut self) -> Result<()> {
        let RunView { run_id: id, status, .. } = &self.run.head.view;
        match status {
            RunStatus::Done => {
                Err(error!(Conflict, "{id} 已经结束。可以重试其中的任务", "{id} has ended. Its tasks can be retried"))
            }
            RunStatus::Running | RunStatus::Waiting | RunStatus::Interrupted => Ok(()),
        }
    }

    pub fn check_reopen(&self, id: TaskId) -> Result<()> {
        if self.lasts() && self.run.head.view.cancelled {
            return Err(error!(Conflict, "它已经归档，只能查看", "It is archived, and can only be read"));
        }
        let (task, key) = (self.find_task(id)?, &self.task(id).view.key);
        if task.acceptance().is_some_and(Acceptance::accepted) || task.view.delivery == Some(Delivery::Landed) {
            return Err(error!(
                TaskTerminal,
                "「{key}」已经完成，不能再改", "\"{key}\" is completed and cannot change"
            ));
        }
        if self.board.is_draining(id) {
            return Err(error!(
                Reassigning,
                "「{key}」正在交接，请稍后再试", "\"{key}\" is being handed over. Try again shortly"
            ));
        }
        // Its files may be half written into the user's.
        if matches!(task.view.stage, Stage::Active { step: Step::Land, .. }) {
            return Err(error!(Reassigning, "「{key}」正在写入工作区", "\"{key}\" is landing"));
        }
        match self.board.obstacle(id).filter(|_| !self.lasts()).map(|before| &self.task(before).view.key) {
            Some(before) => Err(error!(
                TaskBlocked,
                "「{key}」依赖的「{before}」未通过验收，请先重试那个任务",
                "\"{key}\" depends on \"{before}\", which was not accepted. Retry that one first"
            )),
            None => Ok(()),
        }
    }

    /// Starts a task again in `lane`, with its files as they are. Its member is told `reason`.
    /// [`Self::check_reopen`] comes first.
    pub fn reopen(&mut self, id: TaskId, worker: Option<SeatId>, lane: Lane, reason: &str) {
        self.answer_askers(id, "The task that it was answering from was taken from it.");
        self.policy.reopening(self, id, worker);
        let author = worker.map_or_else(Author::nobody, |seat| self.author(seat));
        let task = self.task_mut(id);
        let began = task.started_at.is_some();
        let ending = task.fault.take().map(|fault| format!("It ended with: {}", fault.text.en));
        let objection = task.objection().map(|verdict| format!("{} said: {}", verdict.by, verdict.reason));
        let earlier = began.then(|| format!("{} worked on this task before.", task.view.member.name));
        let lines = earlier.into_iter().chain(ending.filter(|_| began)).chain(objection);
        let handover = lines.chain([reason.to_owned()]).collect::<Vec<_>>().join("\n").trim().to_owned();
        task.kept.earlier.extend(task.kept.landing.take());
        let Progress { speaker, slot, stand_ins, touched, .. } = std::mem::take(&mut task.progress);
        // A stand-in's conversation is not the member's own to continue.
        let speaker = speaker.filter(|speaker| stand_ins.iter().all(|(seat, _)| seat != speaker));
        task.progress = Progress { handover: Some(handover), speaker, slot, touched, ..Progress::default() };
        (task.cast.worker, task.cast.lane, task.view.member) = (worker, lane, author);
        let step = if task.view.planning { Step::Plan } else { Step::Work };
        self.run.head.plan_failure.take_if(|_| step == Step::Plan);
        self.run.head.view.cancelled = false;
        self.board.apply(Command::Move { task: id, step, lane });
    }

    /// The task's worker and lane, or the pool if that member is gone.
    pub fn last_place(&self, id: TaskId) -> (Option<SeatId>, Lane) {
        let Cast { worker, lane, .. } = self.task(id).cast;
        if worker.is_none_or(|seat| self.is_present(seat)) { (worker, lane) } else { (None, Lane::Pool) }
    }

    /// Has the task's own member, or the one named, try it again.
    pub fn retry(&mut self, id: TaskId, member: Option<&str>, reason: &str) -> Result<()> {
        self.check_reopen(id)?;
        let (mut worker, mut lane) = self.last_place(id);
        if let Some(name) = member {
            let seat = self.successor(id, name)?;
            // A lane that is its member's own goes with the member.
            if lane != Lane::Free && (worker.is_none() || worker.map(Lane::Of) == Some(lane)) {
                lane = Lane::Of(seat);
            }
            worker = Some(seat);
        } else if worker.is_none() && lane == Lane::Free {
            return Err(error!(BadArgs, "这个任务没有成员，请指定 member", "This task has no member. Name one"));
        }
        self.reopen(id, worker, lane, reason);
        Ok(())
    }

    /// A seat that can take the task over: it does the same sort of work, in the same directory.
    fn successor(&self, id: TaskId, name: &str) -> Result<SeatId> {
        let owner = self.task(id).cast.worker.map(|seat| self.seat(seat));
        let fits = |id: &SeatId| {
            let seat = self.seat(*id);
            let like = (owner.is_none_or(Seat::speaks), owner.and_then(|seat| seat.member.cwd.as_ref()));
            (seat.speaks(), seat.member.cwd.as_ref()) == like
        };
        let able = || self.present().filter(fits);
        let named = |id: &SeatId| self.seat(*id).member.id.0 == name || self.seat(*id).member.name == name.trim();
        able().find(named).ok_or_else(|| {
            let known = able().map(|id| self.seat(id).member.name.as_str()).collect::<Vec<_>>().join(", ");
            error!(
                UnknownMember,
                "「{name}」不能接手这个任务。可以的有：{known}", "\"{name}\" cannot take this task. These can: {known}"
            )
        })
    }
}

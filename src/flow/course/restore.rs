//! Takes up a stored run. What was accepted stays so, and the rest goes on from the step that it was at.

use super::{Charter, Course, Policy};
use crate::board::{Command, Phase, Task, Try};
use crate::flow::crew::Crew;
use crate::model::*;

/// A task fails when the host has died under it more often than this, since it may well be the cause.
const MAX_RECOVERIES: u8 = 3;

pub struct Stored {
    pub run: Run,
    /// The messages that are not known to be delivered, in order, each with the attempt that carried it.
    pub mail: Vec<(Record, Option<Record>)>,
    pub last_attempt: AttemptId,
}

impl Course {
    pub fn restore(stored: Stored, charter: Charter, mut crew: Crew, policy: &'static dyn Policy, now: Millis) -> Self {
        let Stored { run: Run { head, tasks }, mail, last_attempt } = stored;
        crew.lines.clone_from(&head.staffing);
        let members = crew.seats.iter().map(|seat| &seat.member);
        crew.created = members.filter(|member| head.staffing_created.contains(&member.id)).cloned().collect();
        let mut course = Self::new(head, charter, crew, policy);
        (course.now, course.stored_seats, course.run.head.view.ended_at) = (now, Some(course.crew.seats.clone()), None);
        course.run.head.due = false;
        let scheduled = tasks.iter().map(|task| course.scheduled(task)).collect();
        course.keys = tasks.iter().map(|task| (task.view.key.clone(), task.view.id)).collect();
        course.run.tasks = tasks;
        course.board.restore(scheduled, last_attempt);
        match course.run.head.view.hold.clone() {
            Some(Hold::Budget { meter }) => _ = course.limit(Some(meter)),
            hold => course.hold(hold),
        }
        course.restore_mail(mail);

        let worn_out = |task: &&TaskState| {
            let is_open = task.acceptance().is_none() && task.view.delivery != Some(Delivery::Landed);
            is_open && task.progress.recoveries > MAX_RECOVERIES
        };
        let worn_out: Vec<_> = course.run.tasks.iter().filter(worn_out).map(|task| task.view.id).collect();
        for id in &worn_out {
            course.task_mut(*id).fault = Some(fault!(
                Crashed,
                "已恢复 {MAX_RECOVERIES} 次，每次 DSH 都在它进行时退出",
                "It was recovered {MAX_RECOVERIES} times, and DSH died during it each time"
            ));
        }
        course.board.apply(Command::End(worn_out, Acceptance::Skipped));
        policy.restored(&mut course);
        course
    }

    fn scheduled(&self, state: &TaskState) -> Task {
        let (mut task, progress) = (Task::new(self.spec(state)), &state.progress);
        (task.reworks, task.resolves, task.holds) = (state.reworks, progress.resolves, progress.holds_lane);
        let has_markers = state.kept.latest().is_some_and(|work| !work.unresolved.is_empty());
        let step = progress.step.map(|step| match step {
            // The settings have changed where the work belongs, so it is not there.
            Step::Check | Step::Review { .. } | Step::Land if !task.spec.gates.contains(&step) => Step::Work,
            // The merge that was to be resolved went with its worktree. The landing makes it again.
            Step::Resolve if !progress.begun && !has_markers => task.spec.gates.first().copied().unwrap_or(step),
            step => step,
        });
        let next = step.map(|step| Try { continues: progress.begun, ..Try::first(step) });
        task.phase = match (&state.view.stage, next) {
            (Stage::Ended { acceptance, .. }, _) => Phase::Ended(*acceptance),
            (Stage::Parked { .. } | Stage::Claimed, Some(next)) => Phase::Parked(next),
            (_, Some(next)) => Phase::Ready(next),
            (_, None) => Phase::Blocked,
        };
        task
    }
}

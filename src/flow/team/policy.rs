//! What a team's members are told, how their turns count, and when the captain is woken.

use crate::board::Outcome;
use crate::flow::course::{Course, Letter, Policy, Prompt, Report};
use crate::model::*;

/// How many ended tasks one notice names.
const NAMED: usize = 20;

pub struct Team;

/// Whether the member's next task would fail the same way.
fn is_out_of_order(cause: Cause) -> bool {
    use Cause::*;
    matches!(cause, BadKey | MissingCli | NoSandbox | Setup | Refused | RateLimited | Endpoint | Crashed)
}

impl Policy for Team {
    fn lasts(&self) -> bool {
        true
    }

    fn persona(&self, course: &Course, seat: SeatId) -> String {
        let (view, seat) = (&course.run.head.view, course.seat(seat));
        Prompt::new(&format!(
            "You are {}, a member of a team led by \"captain\". Tasks are handed to you one at a time, already claimed. \
             Do the task and end your turn: that completes it, and your last message is its result. Call \
             team_update_task only to fail or cancel a task. If you cannot go on without an answer, ask with team_send \
             and wait_for_reply, then end your turn. Write in the language of your task.",
            seat.member.name
        ))
        .part("Your role:", "role", seat.role.as_ref().map_or("", |role| &role.prompt))
        .part("The team's goal:", "goal", &view.request)
        .into()
    }

    fn work_prompt(&self, course: &Course, task: &TaskState, opening: Prompt) -> Prompt {
        let ids = task.claim.token.as_ref().map(|token| format!("task_id: {}, attempt_id: {token}", task.view.key));
        let prompt = course.with_inputs(opening.part(&ids.unwrap_or_default(), "task", &task.view.task), task);
        course.with_checks(prompt, task).say(
            "Work in the working directory, and do not commit. In your last message say what you did, which files you \
             changed, what you ran and saw, and what is not done.",
        )
    }

    fn starting(&self, course: &mut Course, id: TaskId, step: Step) -> Option<Outcome> {
        let worker = course.task(id).cast.worker?;
        if step.is_work() && !course.is_present(worker) {
            course.take_back(id);
            return Some(Outcome::Again);
        }
        let reserved = course.mate_mut(worker)?.reserved.take_if(|reserved| *reserved == id).is_some();
        let own = course.task(id).own_checks();
        let checks = (step == Step::Work).then(|| course.checks_with(Some(worker), &own));
        let (writes, task) = (course.seat(worker).changes_files(), course.task_mut(id));
        checks.into_iter().for_each(|checks| task.cast.checks = checks);
        if reserved && !own.is_empty() {
            // Its checks need a worktree of its own.
            (task.claim.status, task.claim.output) = (None, None);
        }
        match step {
            Step::Work if task.view.aside => None,
            Step::Work if task.claim.token.is_none() => {
                task.claim.renew();
                None
            }
            // It was reported on in a turn that is over, so nothing is left for a model to do.
            Step::Work if task.claim.ending().is_some() => {
                task.output = Some(Output { text: task.result().unwrap_or_default().into(), ..Output::default() });
                // A reserved task's files went with the turn in which it was done, and were checked there.
                task.evidence.changes = task.evidence.changes.take().or(reserved.then(Measured::default));
                task.fault = task.claim.fault();
                Some(task.fault.as_ref().map_or(Outcome::Done, |fault| Outcome::Failed(fault.cause)))
            }
            Step::Rework { .. } | Step::Resolve => {
                (task.claim.status, task.claim.output) = (Some(TaskStatus::InProgress), None);
                None
            }
            // The project's checks say nothing of a task that changed nothing.
            Step::Check if own.is_empty() => task.changed_nothing(writes).then_some(Outcome::Done),
            _ => None,
        }
    }

    fn worked(&self, course: &mut Course, id: TaskId, report: &mut Report) -> Option<Outcome> {
        let worker = course.task(id).cast.worker?;
        let reported = course.task(id).claim.ending().is_some();
        course.bench(worker, !reported && report.fault.as_ref().is_some_and(|fault| is_out_of_order(fault.cause)));
        let (writes, task) = (course.seat(worker).changes_files(), course.task_mut(id));
        if !reported {
            // The turn's own last words are newer than an output given on the way.
            task.claim.output.take_if(|_| report.fault.is_none() && !report.output.text.trim().is_empty());
            if task.view.aside {
                // It would hold up the member's tasks unseen. The answer brings a turn of its own.
                task.progress.waits_for.clear();
            } else if report.fault.is_none() && !task.progress.waits_for.is_empty() {
                // So that members cannot wait for each other in a ring.
                course.answer_askers(id, &report.output.text);
            }
            return None;
        }
        task.progress.waits_for.clear();
        // Whatever went wrong after it had reported does not count, as long as its files were measured.
        let unmeasured = report.fault.take().filter(|_| writes && report.evidence.changes.is_none());
        report.fault = task.claim.fault().or(unmeasured);
        if let Some(output) = task.claim.output.as_ref().filter(|output| **output != report.output.text) {
            (report.output.text, report.output.saved) = (output.clone(), None);
        }
        None
    }

    fn ended(&self, course: &mut Course, id: TaskId) {
        let task = course.task(id);
        let (accepted, aside) = (task.acceptance().is_some_and(Acceptance::accepted), task.view.aside);
        let by_captain =
            task.owner() == Some(Party::Parent) || task.claim.token.is_none() && task.claim.ending().is_some();
        let stopped = task.acceptance() == Some(Acceptance::Cancelled) && task.claim.ending().is_none();
        let lost_work = task.view.delivery.is_some() && !accepted;
        let benched = task.cast.worker.filter(|seat| course.mate(*seat).is_some_and(|mate| mate.benched));
        if !accepted {
            course.doubt_reserved(id);
        }
        // Nobody must wait for an answer from it.
        benched.map(|seat| course.bounce(seat, "it is out of order"));
        let closing = course.run.head.view.cancelled;
        let Some(team) = &mut course.run.head.view.team else { return };
        team.completed += usize::from(accepted && !aside);
        if closing || by_captain || aside && !lost_work && benched.is_none() {
            return;
        }
        if !accepted && !stopped {
            course.tell_captain(Some(id));
        } else if team.untold.len() == NAMED {
            team.untold.rotate_left(1);
            team.untold[NAMED - 1] = id;
        } else {
            team.untold.push(id);
        }
    }

    fn reopening(&self, course: &mut Course, id: TaskId, worker: Option<SeatId>) {
        course.doubt_reserved(id);
        worker.into_iter().for_each(|seat| course.bench(seat, false));
        let task = course.task_mut(id);
        let said = task.claim.output.take().filter(|_| task.output.is_none());
        task.output = task.output.take().or(said.map(|text| Output { text, ..Output::default() }));
        task.claim = Claim { number: task.claim.number, ..Claim::default() };
    }

    fn addressed(&self, course: &mut Course, seat: SeatId, task: Option<TaskId>) {
        course.bench(seat, false);
        // What it has reported was said without these words.
        if let Some(claim) = task.map(|id| &mut course.task_mut(id).claim).filter(|claim| claim.ending().is_some()) {
            (claim.status, claim.output) = (Some(TaskStatus::InProgress), None);
        }
    }

    fn restored(&self, course: &mut Course) {
        let cut_short = |task: &&TaskState| {
            let at_work = task.progress.begun && task.progress.step.is_some_and(Step::is_work);
            task.view.stage == Stage::Interrupted
                && at_work
                && task.claim.token.is_some()
                && task.claim.ending().is_none()
        };
        for id in course.run.tasks.iter().filter(cut_short).map(|task| task.view.id).collect::<Vec<_>>() {
            course.task_mut(id).claim.renew();
        }
        // Whatever was wrong may have been mended since.
        course.run.head.view.team.iter_mut().flat_map(|team| &mut team.members).for_each(|mate| mate.benched = false);
        course.open_lanes();
    }

    fn owes_rest_notice(&self, course: &Course) -> bool {
        course.run.head.view.team.as_ref().is_some_and(|team| !team.untold.is_empty())
    }

    fn announce_rest(&self, course: &mut Course) {
        course.tell_captain(None);
    }
}

impl Course {
    /// A task that was claimed and reported on during another has its files in that one's worktree, and shares its fate.
    fn doubt_reserved(&mut self, failed: TaskId) {
        let Some(mate) = self.task(failed).cast.worker.and_then(|seat| self.mate_mut(seat)) else { return };
        mate.reserved.take_if(|reserved| *reserved == failed);
        if let Some(reserved) = mate.reserved {
            let claim = &mut self.task_mut(reserved).claim;
            (claim.status, claim.output) = (None, None);
        }
    }

    fn tell_captain(&mut self, failed: Option<TaskId>) {
        let untold = self.run.head.view.team.as_mut().map(|team| std::mem::take(&mut team.untold)).unwrap_or_default();
        let mut notice = match failed.map(|id| self.task(id)) {
            None => Prompt::new("[团队] 没有任务在进行 · Nothing is running in the team."),
            Some(task) => {
                let (key, name) = (&task.view.key, &task.view.member.name);
                Prompt::new(&format!("[团队] {key} 失败 · {key} failed, with {name}."))
                    .part("", "error", head(task.fault.as_ref().map_or("", |fault| &fault.text.en), 4000))
                    .failures("", &task.evidence)
                    .say(if task.view.delivery == Some(Delivery::Kept) {
                        "Its changes are kept, and are not in the workspace."
                    } else {
                        ""
                    })
                    .say("What depends on it waits until you retry it with team_reassign_task.")
            }
        };
        let room = 12_000 / untold.len().max(1);
        for task in untold.iter().map(|id| self.task(*id)) {
            let lead = format!("{} by {}: {}", task.view.key, task.view.member.name, task.status());
            notice = notice.say(&lead).part("", "result", &preview(task.result().unwrap_or_default(), room));
        }
        for mate in self.mates() {
            let (name, held) = (&mate.author.name, self.board.holder(mate.seat).map(|id| &self.task(id).view));
            if let Some(TaskView { key, stage: Stage::Parked { waits_for }, .. }) = held {
                notice =
                    notice.say(&format!("{name} holds {key}, and waits for an answer from {}.", waits_for.join(", ")));
            } else if mate.benched && !mate.removed {
                notice = notice
                    .say(&format!("{name} is out of order. It gets nothing until you write to it or give it a task."));
            }
        }
        let text = notice.say(&format!("Tasks: {}. team_status has the details.", self.counts())).into();
        self.post(Letter::new(Party::Plugin, Party::Parent, text));
    }
}

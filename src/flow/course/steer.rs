//! The user's say in a run that is going: a word to a member, or a verdict of their own.

use super::{Course, Draft, Letter};
use crate::board::{Command, Phase};
use crate::model::*;

impl Course {
    pub fn is_present(&self, seat: SeatId) -> bool {
        let mut mates = self.run.head.view.team.iter().flat_map(|team| &team.members);
        !mates.any(|mate| mate.seat == seat && mate.removed)
    }

    /// The seats that can be spoken to, or given a task.
    pub(super) fn present(&self) -> impl Iterator<Item = SeatId> + Clone {
        (0..self.seats().len()).map(SeatId).filter(|seat| self.is_present(*seat))
    }

    /// Everyone in the run, and those of them who are making an attempt.
    pub fn company(&self) -> (Vec<Author>, Vec<MemberId>) {
        let acting = self.run.tasks.iter().filter_map(|task| Some(self.seat(self.acting(task)?).member.id.clone()));
        (self.present().map(|seat| self.author(seat)).collect(), acting.collect())
    }

    /// Gives `text` to a member at each task that it is on, or at the one named. Returns those tasks' keys, or nothing
    /// if it has no part in the run just now.
    pub fn tell(
        &mut self,
        from: Party,
        member: &MemberId,
        only: Option<TaskId>,
        text: &str,
    ) -> Result<Option<Vec<String>>> {
        only.map(|id| self.find_task(id)).transpose()?;
        let is_member = |task: &TaskState, seat: &SeatId| {
            self.seat(*seat).member.id == *member || self.actor(task, *seat).member.id == *member
        };
        let open = self
            .run
            .tasks
            .iter()
            .filter(|task| task.acceptance().is_none() && only.is_none_or(|id| id == task.view.id));
        // Work that is landing is past changing.
        let open = open.filter(|task| !matches!(task.view.stage, Stage::Active { step: Step::Land, .. }));
        let parts = open.filter_map(|task| {
            Some((
                task,
                [self.acting(task), task.cast.worker].into_iter().flatten().find(|seat| is_member(task, seat))?,
            ))
        });
        let (begun, ahead): (Vec<_>, Vec<_>) =
            parts.partition(|(task, _)| task.started_at.is_some() && task.view.stage != Stage::Blocked);
        // A member with a lane of its own has one conversation, in which a turn can be had at any time.
        let own_lane = self.present().find(|seat| self.seat(*seat).member.id == *member && self.takes_asides());
        let chosen = if begun.is_empty() && (own_lane.is_none() || only.is_some()) { ahead } else { begun };
        let mut letters: Vec<_> = chosen.into_iter().map(|(task, seat)| (Some(task.view.id), seat)).collect();
        letters.extend(
            own_lane
                .filter(|_| letters.is_empty() && !(self.lasts() && self.run.head.view.cancelled))
                .map(|seat| (None, seat)),
        );
        let mut letters: Vec<_> = letters
            .into_iter()
            .map(|(task, seat)| Letter { task, ..Letter::new(from, Party::Seat(seat), text.into()) })
            .collect();
        letters.iter().try_for_each(|letter| self.check_letter(letter))?;
        // A role's work that was not accepted is in no worktree but its task's, so that task is what goes on.
        let last = self.run.tasks.last().filter(|_| self.run.head.view.way == Way::Roles);
        let undone = last.filter(|task| task.acceptance().is_some_and(|end| !end.accepted())).map(|task| task.view.id);
        if let (Some(id), [letter @ Letter { task: None, .. }]) = (undone, &mut letters[..]) {
            self.retry(id, None, "")?;
            letter.task = Some(id);
        }
        let keys = (!letters.is_empty())
            .then(|| letters.iter().filter_map(|letter| Some(self.task(letter.task?).view.key.clone())).collect());
        for letter in letters {
            self.run.head.view.cancelled = false;
            if let Party::Seat(seat) = letter.to {
                letter.task.into_iter().for_each(|id| self.back_to_work(id, seat));
                self.policy.addressed(self, seat, letter.task);
            }
            self.post(letter);
        }
        Ok(keys)
    }

    /// Whether an idle seat can be given a turn, which nobody reviews.
    fn takes_asides(&self) -> bool {
        match self.run.head.view.way {
            Way::Council | Way::Pipeline => false,
            Way::Roles => self.seats().len() == 1,
            Way::Team | Way::Chain => true,
        }
    }

    /// If the work is at its gates, what they find would not hold after the member's next turn.
    fn back_to_work(&mut self, id: TaskId, seat: SeatId) {
        let (Phase::Ready(at) | Phase::Active(at, _)) = self.board.task(id).phase else { return };
        let reviews = matches!(at.step, Step::Review { .. }) && self.acting(self.task(id)) == Some(seat);
        if !at.step.is_work() && at.step != Step::Plan && !reviews {
            self.move_to(id, Step::Work);
        }
    }

    fn move_to(&mut self, id: TaskId, step: Step) {
        self.run.head.view.cancelled = false;
        self.task_mut(id).fault = None;
        self.board.apply(Command::Move { task: id, step, lane: self.task(id).cast.lane });
    }

    /// The user's verdict replaces the latest reviewer's. Checks, and the reviews after it, still have to pass.
    pub fn overrule(&mut self, id: TaskId, ok: bool, reason: &str) -> Result<()> {
        let (task, key) = (self.find_task(id)?, &self.task(id).view.key);
        let accepted = task.acceptance().is_some_and(Acceptance::accepted);
        let given = [(Gate::Final, &task.final_verdict), (Gate::First, &task.first_verdict)];
        let latest = given.into_iter().find_map(|(gate, verdict)| Some((gate, verdict.clone()?)));
        let Some((gate, old)) = latest.filter(|(_, verdict)| verdict.ok != Some(ok) && !(ok && accepted)) else {
            return Err(error!(
                Conflict,
                "「{key}」现在没有可这样推翻的审核结论", "\"{key}\" has no verdict just now that this would overrule"
            ));
        };
        if !ok && reason.trim().is_empty() {
            return Err(error!(
                BadArgs,
                "打回需要 reason：成员只会看到它", "A rejection needs a reason, which is all that the member is told"
            ));
        }
        let reworking = matches!(task.progress.step, Some(Step::Rework { .. })) && task.progress.begun;
        if ok
            && reworking
            && task.output.iter().all(|output| output.image.is_none())
            && !self.terms(task.cast.worker).isolated
        {
            return Err(error!(
                Conflict,
                "「{key}」的返工已经就地开始，被审核的那版文件可能不在了。请等它重新过检查和审核",
                "The rework of \"{key}\" has begun in place, so the files that were judged may be gone. Let it be checked and reviewed again"
            ));
        }
        if !accepted {
            self.check_reopen(id)?;
        }
        let by = &old.by;
        let reason =
            format!("用户推翻了 {by} 的结论 · The user overruled {by}. {}", reason.trim()).trim_end().to_owned();
        let verdict = Verdict { ok: Some(ok), reason, by: "user".into(), tree: old.tree };
        let record = self.note(self.author_of(Party::User), String::new());
        (record.task, record.step, record.verdict) = (Some(id), Step::Review { gate }, Some(verdict.clone()));
        let task = self.task_mut(id);
        *if gate == Gate::First { &mut task.first_verdict } else { &mut task.final_verdict } = Some(verdict.clone());
        if accepted {
            self.follow_up(id, &verdict);
            return Ok(());
        }
        if ok {
            task.return_to(verdict.tree.as_ref());
            task.progress.overruled = Some(gate);
        }
        self.move_to(id, if ok { Step::Review { gate } } else { Step::Rework { round: 1 } });
        Ok(())
    }

    /// Accepted work has landed, and other tasks may build on it. What is wrong with it is mended on top.
    fn follow_up(&mut self, id: TaskId, verdict: &Verdict) {
        let old = self.task(id).clone();
        let key = (2..).map(|number| format!("{}-{number}", old.view.key)).find(|key| self.by_key(key).is_none());
        let draft = Draft {
            key: key.unwrap_or_default(),
            task: old.view.task,
            after: vec![id],
            cast: old.cast,
            ..Draft::default()
        };
        let (new, note) =
            (self.add([draft]), format!("You did this task, and it is in the workspace. Mend it. {}", verdict.reason));
        let task = self.task_mut(new);
        (task.conversation, task.progress.speaker, task.progress.handover) =
            (old.conversation, old.progress.speaker, Some(note));
        (task.progress.slot, task.self_reviewed) = (old.progress.slot, old.self_reviewed);
        self.run.head.view.cancelled = false;
    }
}

impl TaskState {
    /// Makes the version with this tree the latest again, since a rework may have changed the files after it was judged.
    pub(super) fn return_to(&mut self, tree: Option<&TreeId>) {
        let judged = self.kept.versions.iter().rposition(|(_, work)| Some(&work.tree) == tree);
        if let Some(place) =
            judged.filter(|place| place + 1 < self.kept.versions.len() && self.view.delivery != Some(Delivery::InPlace))
        {
            let version = self.kept.versions.remove(place);
            self.evidence.changes = Some(Measured::of_work(&version.1));
            self.kept.versions.push(version);
        }
    }
}

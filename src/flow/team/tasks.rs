//! Creating, claiming, updating and reassigning a team's tasks.

use serde_json::{Value, json};

use super::tools::{ClaimTask, CreateTask, ReassignTask, UpdateTask};
use super::{CAPTAIN_LANE, Who};
use crate::board::{Command, Phase};
use crate::flow::course::{Course, Draft};
use crate::model::*;

const MAX_TASKS: usize = 100_000;
const MAX_DEPENDENCIES: usize = 1000;
/// Of a task's words, and of an output given by hand, in bytes.
const MAX_TEXT: usize = 256 << 10;

fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_TEXT {
        return Err(error!(
            TooLarge,
            "最多 {MAX_TEXT} 字节。请写进文件，再给出路径",
            "At most {MAX_TEXT} bytes fit. Put the rest in a file and name it"
        ));
    }
    Ok(())
}

fn place_of(party: Party) -> (Option<SeatId>, Lane) {
    match party {
        Party::Seat(seat) => (Some(seat), Lane::Of(seat)),
        _ => (None, Lane::Of(CAPTAIN_LANE)),
    }
}

impl TaskState {
    pub(super) fn status(&self) -> TaskStatus {
        match (self.acceptance(), &self.claim) {
            (Some(end), _) if end.accepted() => TaskStatus::Completed,
            (Some(Acceptance::Cancelled), _) => TaskStatus::Cancelled,
            (Some(_), _) => TaskStatus::Failed,
            (None, Claim { token: None, .. }) => TaskStatus::Pending,
            (None, Claim { status: None, .. }) => TaskStatus::Claimed,
            (None, _) => TaskStatus::InProgress,
        }
    }

    pub(super) fn owner(&self) -> Option<Party> {
        self.cast.worker.map(Party::Seat).or((self.cast.lane == Lane::Of(CAPTAIN_LANE)).then_some(Party::Parent))
    }

    pub(super) fn own_checks(&self) -> Vec<String> {
        let own = self.cast.checks.iter().filter(|check| check.source == CheckSource::Task);
        own.map(|check| check.command.clone()).collect()
    }

    pub(super) fn result(&self) -> Option<&str> {
        self.claim.output.as_deref().or(self.output.as_ref().map(|output| output.text.as_str()))
    }
}

impl Course {
    pub(super) fn task_named(&self, key: &str) -> Result<TaskId> {
        self.by_key(&key.trim().to_lowercase()).filter(|id| !self.task(*id).view.aside).ok_or_else(|| {
            let (key, count) = (preview(key, 40), self.run.head.view.team.as_ref().map_or(0, |team| team.tasks));
            error!(
                UnknownTask,
                "没有任务 {key}。现有 {count} 个，从 t1 起编号",
                "There is no task {key}. There are {count}, numbered from t1"
            )
        })
    }

    pub fn create_task(&mut self, asked: CreateTask) -> Result<Value> {
        self.admit(Who::Captain)?;
        let subject = preview(&asked.subject, usize::MAX);
        let task =
            [subject.as_str(), asked.description.as_deref().unwrap_or_default()].join("\n\n").trim_end().to_owned();
        check_size(&task)?;
        if subject.is_empty() {
            return Err(error!(BadArgs, "subject 是空的", "subject is empty"));
        }
        let unknown = |refusal| Error { code: Code::UnknownDependency, ..refusal };
        let after = asked.dependencies.iter().flatten().map(|key| self.task_named(key).map_err(unknown));
        let mut after = after.collect::<Result<Vec<_>>>()?;
        after.sort_unstable();
        after.dedup();
        if after.len() > MAX_DEPENDENCIES {
            return Err(error!(
                TooLarge,
                "最多 {MAX_DEPENDENCIES} 个依赖", "A task has at most {MAX_DEPENDENCIES} dependencies"
            ));
        }
        let owner =
            asked.assignee.filter(|name| !name.trim().is_empty()).map(|name| self.party_named(&name)).transpose()?;
        let team = self.run.head.view.team.as_mut().filter(|team| team.tasks < MAX_TASKS);
        let team = team.ok_or_else(|| {
            error!(TaskLimit, "一个团队最多 {MAX_TASKS} 个任务", "A team holds at most {MAX_TASKS} tasks")
        })?;
        team.tasks += 1;
        let (key, (worker, lane)) = (format!("t{}", team.tasks), owner.map_or((None, Lane::Pool), place_of));
        let checks = self.checks_with(worker, asked.checks.as_deref().unwrap_or_default());
        let cast = Cast { worker, lane, checks, max_rework: self.charter.group.reworks(), ..Cast::default() };
        let id = self.add([Draft { key, task, after, cast, ..Draft::default() }]);
        self.name_owner(id);
        worker.into_iter().for_each(|seat| self.bench(seat, false));
        self.follow();
        let unstaffed = owner.is_none() && self.mates().iter().all(|mate| mate.removed || mate.benched);
        let mut row = self.brief_row(id);
        row["subject"] = json!(head(&subject, 200));
        row["note"] = json!(unstaffed.then_some("No member can take it just now."));
        Ok(without_nulls(row))
    }

    fn name_owner(&mut self, id: TaskId) {
        if let Some(owner) = self.task(id).owner() {
            self.task_mut(id).view.member = self.author_of(owner);
        }
    }

    fn brief_row(&self, id: TaskId) -> Value {
        let task = self.task(id);
        json!({"task_id": task.view.key, "status": task.status(), "assignee": task.owner().map(|owner| self.name_of(owner))})
    }

    fn claim_row(&self, id: TaskId) -> Value {
        let (mut row, claim) = (self.brief_row(id), &self.task(id).claim);
        (row["attempt"], row["attempt_id"]) = (json!(claim.number), json!(claim.token));
        without_nulls(row)
    }

    pub(super) fn check_current(&self, who: Who) -> Result<()> {
        self.admit(who)?;
        match who {
            Who::Member { task, attempt, .. } if !self.is_current(task, attempt) => {
                Err(error!(StaleAttempt, "你的任务已被停止或改派", "Your task was stopped or reassigned"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses if `party` has a task open other than `wanted`. One that it has reported on no longer counts.
    fn check_free(&self, party: Party, wanted: TaskId) -> Result<()> {
        let seat = place_of(party).0;
        let reserved = seat.and_then(|seat| self.mate(seat)?.reserved);
        let held =
            [self.board.holder(seat.unwrap_or(CAPTAIN_LANE)), reserved].into_iter().flatten().map(|id| self.task(id));
        let mut open = held.filter(|task| task.view.id != wanted && !task.view.aside && task.acceptance().is_none());
        open.find(|task| task.claim.ending().is_none() || reserved == Some(task.view.id)).map_or(Ok(()), |task| {
            let (name, key) = (self.name_of(party), &task.view.key);
            Err(error!(MemberBusy, "{name} 还有 {key} 没做完", "{name} still has {key} open"))
        })
    }

    fn check_unblocked(&self, id: TaskId) -> Result<()> {
        let (key, waits) = (&self.task(id).view.key, self.blocked_by(id).collect::<Vec<_>>().join(", "));
        if waits.is_empty() {
            return Ok(());
        }
        Err(error!(
            TaskBlocked,
            "{key} 在等 {waits} 完成并写入工作区", "{key} waits for {waits} to be completed and landed"
        ))
    }

    pub(super) fn blocked_by(&self, id: TaskId) -> impl Iterator<Item = &str> {
        let unmet = self.task(id).view.after.iter().filter(|before| !self.board.task(**before).is_accepted());
        unmet.map(|before| self.task(*before).view.key.as_str())
    }

    pub fn claim_task(&mut self, who: Who, asked: ClaimTask) -> Result<Value> {
        self.check_current(who)?;
        let (id, named) = (self.task_named(&asked.task_id)?, asked.assignee.filter(|name| !name.trim().is_empty()));
        let claimant = named.map_or(Ok(who.party()), |name| self.party_named(&name))?;
        if claimant != who.party() && who != Who::Captain {
            return Err(error!(NotCaptain, "只有队长能替别人领取", "Only the captain can claim for someone else"));
        }
        let (task, key) = (self.task(id), &self.task(id).view.key);
        let other = task.owner().filter(|owner| *owner != claimant).map(|owner| self.name_of(owner));
        match (task.status(), other) {
            (TaskStatus::Completed | TaskStatus::Failed | TaskStatus::Cancelled, _) => {
                return Err(error!(
                    BadTransition,
                    "{key} 已经结束。队长可以改派它", "{key} has ended. The captain can reassign it"
                ));
            }
            _ if self.board.is_draining(id) => {
                return Err(error!(Reassigning, "{key} 正在交接", "{key} is being handed over"));
            }
            (TaskStatus::Pending, Some(name)) => {
                return Err(error!(NotAssignee, "{key} 指派给了 {name}", "{key} is assigned to {name}"));
            }
            (TaskStatus::Pending, None) => {}
            (_, Some(name)) => {
                return Err(error!(AlreadyClaimed, "{key} 已被 {name} 领取", "{key} is claimed by {name}"));
            }
            (_, None) => return Ok(self.claim_row(id)),
        }
        self.check_unblocked(id).and(self.check_free(claimant, id))?;
        if who != Who::Captain && !task.own_checks().is_empty() {
            return Err(error!(
                MemberBusy,
                "{key} 有自己的检查，要在单独的一轮里做。请先结束这一轮",
                "{key} has checks of its own, so it needs a turn of its own. End this one first"
            ));
        }
        let (worker, lane) = place_of(claimant);
        if self.task(id).owner().is_none() {
            self.reopen(id, worker, lane, "");
        }
        self.task_mut(id).claim.renew();
        match worker.and_then(|seat| self.mate_mut(seat)) {
            Some(mate) => mate.reserved = Some(id),
            None => self.board.apply(Command::Take(id, CAPTAIN_LANE)),
        }
        self.name_owner(id);
        self.follow();
        Ok(self.claim_row(id))
    }

    pub fn update_task(
        &mut self,
        who: Who,
        UpdateTask { task_id, attempt_id, status, output }: UpdateTask,
    ) -> Result<Value> {
        self.check_current(who)?;
        check_size(output.as_deref().unwrap_or_default())?;
        let id = self.task_named(&task_id)?;
        let (task, key) = (self.task(id), &self.task(id).view.key);
        let drops = who == Who::Captain && status == Some(TaskStatus::Cancelled) && task.claim.token.is_none();
        if !drops && (attempt_id.is_none() || attempt_id != task.claim.token) {
            return Err(error!(
                StaleAttempt,
                "这不是 {key} 当前的 attempt_id。它的持有者可以用 team_claim_task 取得",
                "That is not the current attempt_id of {key}. Its owner gets that from team_claim_task"
            ));
        }
        if !drops && task.owner() != Some(who.party()) {
            return Err(error!(
                NotAssignee,
                "{key} 不是你的任务。队长要先接管它", "{key} is not yours. The captain must take it over first"
            ));
        }
        let ending = task.acceptance().map(|_| task.status()).or(task.claim.ending());
        match (ending, status) {
            (Some(_), _) if status == ending && (output.is_none() || output.as_deref() == task.result()) => {}
            (Some(_), _) => {
                return Err(error!(TaskTerminal, "{key} 已经结束，不能再改", "{key} has ended and cannot change"));
            }
            (None, Some(TaskStatus::Pending | TaskStatus::Claimed)) if status != Some(task.status()) => {
                return Err(error!(BadTransition, "{key} 不能退回这个状态", "{key} cannot go back to that status"));
            }
            (None, _) => {
                let claim = &mut self.task_mut(id).claim;
                claim.status = status.filter(|status| *status != TaskStatus::Claimed).or(claim.status);
                claim.output = output.or(claim.output.take());
                if who == Who::Captain {
                    self.conclude(id);
                }
            }
        }
        self.follow();
        let (task, mut row) = (self.task(id), self.claim_row(id));
        row["output"] = json!(task.result().map(|output| head(output, 2000)));
        if let (None, Some(ending)) = (task.acceptance(), task.claim.ending()) {
            row["status"] = json!(ending);
            row["note"] = json!("It takes effect when your turn ends. Your next task is then handed to you.");
        }
        Ok(without_nulls(row))
    }

    /// The captain works in the user's files itself, so its word ends a task at once.
    fn conclude(&mut self, id: TaskId) {
        let task = self.task_mut(id);
        let ending = match task.claim.ending() {
            None => return,
            Some(TaskStatus::Completed) => Acceptance::None,
            Some(TaskStatus::Cancelled) => Acceptance::Cancelled,
            Some(_) => Acceptance::Skipped,
        };
        task.output = Some(Output { text: task.claim.output.clone().unwrap_or_default(), ..Output::default() });
        (task.evidence, task.fault) = (Evidence::default(), task.claim.fault());
        self.board.apply(Command::End(vec![id], ending));
    }

    /// Revokes the task's attempt. [`Self::reassigned`] follows when that is gone. Returns the previous owner.
    pub fn reassign_task(&mut self, asked: ReassignTask) -> Result<(TaskId, Option<String>)> {
        self.admit(Who::Captain)?;
        check_size(asked.reason.as_deref().unwrap_or_default())?;
        let id = self.task_named(&asked.task_id)?;
        let named =
            asked.assignee.filter(|name| !name.trim().is_empty()).map(|name| self.party_named(&name)).transpose()?;
        self.check_reopen(id)?;
        named.map_or(Ok(()), |party| self.check_free(party, id))?;
        if named == Some(Party::Parent) {
            self.check_unblocked(id)?;
        }
        let previous = self.task(id).owner();
        let (worker, lane) = named.map_or(self.last_place(id), place_of);
        self.reopen(id, worker, lane, &asked.reason.unwrap_or_default());
        self.name_owner(id);
        Ok((id, previous.map(|party| self.name_of(party))))
    }

    pub fn reassigned(&mut self, id: TaskId, previous: Option<String>) -> Result<Value> {
        let task = self.task(id);
        if task.owner() == Some(Party::Parent) && matches!(self.board.task(id).phase, Phase::Ready(_)) {
            // If the captain has taken another task meanwhile, this one stays pending, as the reply then says.
            let _ = self.claim_task(Who::Captain, ClaimTask { task_id: task.view.key.clone(), assignee: None });
        }
        let mut row = self.claim_row(id);
        row["previous_assignee"] = json!(previous);
        Ok(without_nulls(row))
    }
}

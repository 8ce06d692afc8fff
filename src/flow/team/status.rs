//! A team as `team_list` and `team_status` show it: everything counted, and one page of it in words.

use serde_json::{Value, json};

use super::Who;
use super::tools::Filter;
use crate::flow::course::{Course, facts};
use crate::model::*;

const PAGE: usize = 50;
const MAX_PAGE: usize = 200;
/// How many characters of all outputs together one page holds, and of all the mail shown.
const ROOM: usize = 16_000;
/// How many dependencies a row names.
const LINKS: usize = 20;

/// Where not all tasks fit on a page, those that need attention come first.
const URGENCY: [TaskStatus; 6] = {
    use TaskStatus::*;
    [Failed, InProgress, Claimed, Pending, Completed, Cancelled]
};

impl Course {
    pub(super) fn counts(&self) -> Value {
        let mut counts = [0; URGENCY.len()];
        self.run.work().for_each(|task| counts[task.status() as usize] += 1);
        let present = URGENCY.into_iter().filter(|status| counts[*status as usize] > 0);
        present.map(|status| (status.to_string(), counts[status as usize])).collect()
    }

    pub(super) fn mate_status(&self, mate: &Mate) -> &'static str {
        match self.board.holder(mate.seat) {
            _ if mate.removed => "removed",
            Some(_) => "working",
            None => "idle",
        }
    }

    fn member_row(&self, mate: &Mate) -> Value {
        let (author, held) = (&mate.author, self.board.holder(mate.seat).map(|id| self.task(id)));
        let activity = match held.map(|task| &task.view.stage) {
            Some(Stage::Active { .. }) => "running",
            Some(Stage::Parked { .. }) => "parked",
            Some(Stage::Queued { .. }) => "queued",
            Some(Stage::Interrupted) => "ready",
            _ if mate.benched => "out_of_order",
            _ => "idle",
        };
        without_nulls(json!({
            "name": author.name, "role": author.role, "kind": author.kind, "model": author.model,
            "status": self.mate_status(mate), "activity": activity, "unread": self.unread(Party::Seat(mate.seat)).len(),
            "task_id": held.filter(|task| !task.view.aside).map(|task| &task.view.key),
        }))
    }

    fn task_row(&self, task: &TaskState) -> Value {
        let (subject, id) = (task.view.task.lines().next().unwrap_or_default(), task.view.id);
        let dependencies = task.view.after.iter().take(LINKS).map(|before| &self.task(*before).view.key);
        let blocked_by: Vec<_> = self.blocked_by(id).take(LINKS).collect();
        let waits_for = if let Stage::Parked { waits_for } = &task.view.stage { Some(waits_for) } else { None };
        json!({
            "task_id": task.view.key, "subject": preview(subject, 120), "status": task.status(),
            "assignee": task.owner().map(|owner| self.name_of(owner)), "dependencies": dependencies.collect::<Vec<_>>(),
            "blocked_by": Some(blocked_by).filter(|keys| !keys.is_empty() && task.acceptance().is_none()),
            "waits_for": waits_for,
        })
    }

    fn full_row(&self, task: &TaskState, who: Who, room: usize) -> Value {
        let (mut row, output) = (self.task_row(task), task.result());
        let sees_id = task.acceptance().is_none() && (who == Who::Captain || task.owner() == Some(who.party()));
        row["attempt"] = json!(task.claim.number);
        row["attempt_id"] = json!(task.claim.token.as_ref().filter(|_| sees_id));
        row["reported"] = json!(task.claim.ending().filter(|_| task.acceptance().is_none()));
        row["output"] = json!(output.map(|output| head(output, room)));
        row["output_cut"] = json!(output.is_some_and(|output| head(output, room).len() < output.len()).then_some(true));
        row["error"] = json!(task.fault.as_ref().map(|fault| head(&fault.text.en, room)));
        row["delivery"] = json!(task.view.delivery);
        if room == usize::MAX {
            row["description"] = json!(task.view.task.split_once("\n\n").map(|(_, description)| description));
            row["measured"] = json!(facts::observed(task));
        }
        row
    }

    fn page(&self, filter: &Filter, row: impl Fn(&TaskState, usize) -> Value) -> Result<Value> {
        let given = |name: &Option<String>| name.clone().filter(|name| !name.trim().is_empty());
        let owner = given(&filter.assignee).map(|name| self.party_named(&name)).transpose()?;
        let (offset, limit) = (filter.offset.unwrap_or(0), filter.limit.unwrap_or(PAGE));
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(error!(BadArgs, "limit 只能是 1 到 {MAX_PAGE}", "limit must be from 1 to {MAX_PAGE}"));
        }
        let one = given(&filter.task_id).map(|key| self.task_named(&key)).transpose()?;
        let fits = |task: &&TaskState| {
            filter.status.is_none_or(|status| task.status() == status) && (owner.is_none() || task.owner() == owner)
        };
        let mut tasks: Vec<_> = one.map_or_else(|| self.run.work().filter(fits).collect(), |id| vec![self.task(id)]);
        let total = tasks.len();
        if total > limit {
            tasks.sort_by_cached_key(|task| URGENCY.iter().position(|status| *status == task.status()));
        }
        let room = if one.is_some() { usize::MAX } else { ROOM / total.clamp(1, limit) };
        let rows: Vec<_> =
            tasks.into_iter().skip(offset).take(limit).map(|task| without_nulls(row(task, room))).collect();
        let (view, next) = (&self.run.head.view, offset.saturating_add(limit));
        Ok(without_nulls(json!({
            "team_id": view.team.as_ref().map(|team| &team.id), "team_name": view.team.as_ref().map(|team| &team.name),
            "members": self.mates().iter().map(|mate| self.member_row(mate)).collect::<Vec<_>>(),
            "counts": self.counts(), "total": total, "next_offset": (next < total).then_some(next), "tasks": rows,
        })))
    }

    pub fn team_list(&self, who: Who, filter: &Filter) -> Result<Value> {
        self.admit(who)?;
        let mut list = self.page(filter, |task, _| self.task_row(task))?;
        list["interrupted"] = json!(self.run.head.view.status == RunStatus::Interrupted);
        Ok(list)
    }

    /// Of the caller's own mail, what is shown in full counts as read.
    pub fn team_status(&mut self, who: Who, filter: &Filter) -> Result<Value> {
        self.check_current(who)?;
        // A team that was interrupted starts first, so that the ids shown are those in use.
        self.follow();
        let mut status = self.page(filter, |task, room| self.full_row(task, who, room))?;
        let (mut read, mut left) = (Vec::new(), ROOM);
        let mut inbox = |party: Party| -> Vec<Value> {
            let waiting = self
                .unread(party)
                .iter()
                .filter(|letter| letter.envelope.iter().all(|it| it.state == Postage::Waiting));
            let row = |letter: &Record| {
                // Once one is cut, so are the rest, or they would be read out of order.
                let whole = party == who.party() && left >= letter.text.len();
                left = if whole {
                    left - letter.text.len()
                } else if party == who.party() {
                    0
                } else {
                    left
                };
                read.extend(whole.then_some(letter.attempt));
                let content = if whole { letter.text.clone() } else { preview(&letter.text, 80) };
                json!({"id": format!("m{}", letter.attempt.0), "from": letter.author.name, "content": content, "ts": letter.started_at})
            };
            waiting.take(10).map(row).collect()
        };
        status["captain_inbox"] = json!(if who == Who::Captain { inbox(Party::Parent) } else { Vec::new() });
        let visible = self.mates().iter().filter(|mate| who == Who::Captain || who.party() == Party::Seat(mate.seat));
        status["member_inboxes"] =
            visible.map(|mate| (mate.author.name.clone(), inbox(Party::Seat(mate.seat)))).collect();
        status["mailbox_warnings"] = json!([]);
        (status["description"], status["viewer"]) =
            (json!(head(&self.run.head.view.request, 2000)), json!(self.name_of(who.party())));
        match who {
            // Its own mail is on its way to it already.
            Who::Captain => self.run.head.view.team.iter_mut().for_each(|team| team.untold.clear()),
            Who::Member { seat, task, .. } => self.read_mail(seat, task, &read),
        }
        Ok(status)
    }
}

//! When a member's endpoint is limited or down, another member stands in for it, for the rest of that task.
//!
//! The stand-in brings only its agent and model. The seat, with its role, tools, directory and mail, stays the same.

use super::{Course, Report};
use crate::model::*;

impl Course {
    /// The seat as it acts on this task.
    pub(super) fn actor(&self, task: &TaskState, id: SeatId) -> Seat {
        let seat = self.seat(id).clone();
        let Some((_, stand_in)) = task.progress.stand_ins.iter().rfind(|(own, _)| *own == id) else { return seat };
        let Member { cwd, cwd_by_model, role_id, .. } = seat.member;
        let member = Member { cwd, cwd_by_model, role_id, persistent: Some(false), ..stand_in.clone() };
        // An effort is one model's, and a route would lead back to the endpoint that failed.
        Seat { member, role: seat.role, kit: Kit { effort: None, routed_as: None, ..seat.kit } }
    }

    /// The first of the member's fallbacks, or else of its kind's, that has not been tried on this task.
    pub(super) fn fallback(&self, task: &TaskState, id: SeatId) -> Option<&Member> {
        let (seat, settings) = (self.seat(id), &self.charter.settings);
        let own = seat.member.fallbacks.as_ref().filter(|ids| !ids.is_empty());
        let named = own.or(settings.fallbacks_by_kind.get(&seat.member.kind.to_string()))?;
        let untried = |member: &&Member| {
            let tried = task.progress.stand_ins.iter().any(|(own, tried)| *own == id && tried.id == member.id);
            !tried && member.id != seat.member.id && Capabilities::of(member.kind).writes_text == seat.speaks()
        };
        named.iter().filter_map(|id| self.crew.member(id)).find(untried)
    }

    /// Returns whether the step goes on with a stand-in, who is told what was done so far.
    pub(super) fn fall_back(&mut self, id: TaskId, seat: SeatId, step: Step, report: &Report) -> bool {
        let outage = report.fault.as_ref().filter(|fault| matches!(fault.cause, Cause::RateLimited | Cause::Endpoint));
        let Some((fault, next)) = outage.zip(self.fallback(self.task(id), seat).cloned()) else { return false };
        let (from, to) = (self.actor(self.task(id), seat).member.name, next.name.clone());
        self.task_mut(id).progress.stand_ins.push((seat, next));
        let author = self.charter.author(&self.actor(self.task(id), seat));
        let task = self.task_mut(id);
        let key = task.view.key.clone();
        if step.is_work() {
            let commands = report
                .evidence
                .commands
                .iter()
                .rev()
                .take(20)
                .rev()
                .map(|run| format!("\nIt ran: {}", preview(&run.command, 200)));
            let said = Some(tail(&report.said, 4000))
                .filter(|said| !said.is_empty())
                .map(|said| format!("\nIt had said: {said}"));
            let note = format!("{from} was at this task until its endpoint failed: {}", fault.text.en);
            task.progress.handover = Some(
                task.progress
                    .handover
                    .take()
                    .map(|old| old + "\n")
                    .into_iter()
                    .chain([note])
                    .chain(commands)
                    .chain(said)
                    .collect(),
            );
        }
        task.progress.speaker.take_if(|speaker| *speaker == seat && !matches!(step, Step::Review { .. }));
        if task.cast.worker == Some(seat) && !matches!(step, Step::Review { .. }) {
            task.view.member = author;
        }
        let line = text!(
            "「{key}」：{from} 的接口不可用，由 {to} 接手",
            "\"{key}\": the endpoint of {from} is unavailable, so {to} takes over"
        );
        self.note(Author::plugin(), String::new()).notes.push(line);
        true
    }
}

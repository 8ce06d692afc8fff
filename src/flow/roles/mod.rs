//! The role tools and the code pipeline: short runs of specialists, each with only the tools that its duty needs.
//!
//! A pipeline is the shared review loop with a fixer of its own, and a second task that documents the first.

mod catalog;
mod policy;
pub mod result;
pub mod review;
#[cfg(test)]
mod tests;
pub mod tools;
pub mod trace;

pub use catalog::{LEAD, REVIEW, VISION, enabled, is_continuable, seat};
pub use policy::Roles;

use super::course::{Course, Draft};
use crate::model::*;

/// The lane that the writers of one run share, so that each sees what the one before it did.
const WRITERS: SeatId = SeatId(u32::MAX as usize);
const CODE: &str = "code";
const DOC: &str = "doc";

/// The seats of a pipeline.
pub struct Line {
    pub writer: Seat,
    pub reviewer: Seat,
    pub fixer: Seat,
    pub documenter: Option<Seat>,
    pub max_fixes: u8,
}

impl Course {
    fn cast_of(&mut self, seat: Seat) -> Cast {
        let (writes, worker) = (seat.changes_files(), Some(self.add_seat(seat)));
        let checks = if writes { self.project_checks(worker) } else { Vec::new() };
        Cast {
            worker,
            checks,
            max_rework: 1,
            lane: if writes { Lane::Of(WRITERS) } else { Lane::Free },
            ..Cast::default()
        }
    }

    /// A task for each seat, with its prompt. None waits for another to succeed.
    pub fn call_roles(&mut self, jobs: Vec<(Seat, String)>) {
        let alone = jobs.len() == 1;
        for (number, (seat, task)) in (1..).zip(jobs) {
            let mut cast = self.cast_of(seat);
            // In a lane of its own, a message for it waits until this task has ended.
            cast.lane = cast.worker.filter(|_| alone).map_or(cast.lane, Lane::Of);
            self.add([Draft { key: format!("t{number}"), task, cast, ..Draft::default() }]);
        }
    }

    pub fn start_pipeline(&mut self, Line { writer, reviewer, fixer, documenter, max_fixes }: Line, prompt: String) {
        let (reviewers, fixer) = (vec![(Gate::First, self.add_seat(reviewer))], Some(self.add_seat(fixer)));
        let mut reviewed = |seat| Cast {
            fixer,
            reviewers: reviewers.clone(),
            max_rework: max_fixes,
            lane: Lane::Free,
            ..self.cast_of(seat)
        };
        let code = Draft { key: CODE.into(), task: prompt.clone(), cast: reviewed(writer), ..Draft::default() };
        let doc = documenter.map(|seat| Draft {
            key: DOC.into(),
            task: format!("Bring the documentation up to date with the work done for this request. If it needs no change, say so.\n\n{prompt}"),
            after: vec![TaskId(0)],
            cast: reviewed(seat),
            ..Draft::default()
        });
        self.add([code].into_iter().chain(doc));
    }

    /// Continues a role. Returns the message's id.
    pub fn continue_role(&mut self, text: &str) -> Result<String> {
        let id = &self.run.head.view.run_id;
        let member = match self.seats() {
            [seat] if is_continuable(&seat.member.id.0) => seat.member.id.clone(),
            _ => {
                return Err(error!(
                    UnknownMember,
                    "{id} 是一次性的，不能续做", "{id} was one-shot, and cannot be continued"
                ));
            }
        };
        self.tell(Party::Parent, &member, None, text)?;
        self.run.head.notifies = true;
        Ok(self.unread(Party::Seat(SeatId(0))).last().map_or(String::new(), |letter| format!("m{}", letter.attempt.0)))
    }
}

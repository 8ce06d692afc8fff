//! A persistent team: a captain adds members and tasks, and the scheduler hands them out.
//!
//! Each member is a lane of the board, with one conversation. It needs no bookkeeping calls: it is handed its task
//! claimed, and a turn that ends normally completes it. What a member says with `team_update_task` takes effect when
//! its turn ends, because only then can its files be checked and landed.

pub mod budget;
mod members;
mod policy;
mod status;
mod tasks;
#[cfg(test)]
mod tests;
pub mod tools;

pub use members::{Recruit, key_of};
pub use policy::Team;

use super::course::Course;
use super::roles;
use crate::config::Settings;
use crate::model::*;

/// The captain's own lane. The scheduler starts nothing in it.
const CAPTAIN_LANE: SeatId = SeatId(u32::MAX as usize);
const CAPTAIN: &str = "captain";

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Captain,
    Member { seat: SeatId, task: TaskId, attempt: AttemptId },
}

impl Who {
    fn party(self) -> Party {
        match self {
            Self::Captain => Party::Parent,
            Self::Member { seat, .. } => Party::Seat(seat),
        }
    }
}

/// The tools of a session in team mode.
pub fn offered(settings: &Settings) -> Vec<String> {
    let others = roles::tools::SUPPORT.into_iter().chain([budget::TOOL]).chain(tools::TOOLS).map(|(name, ..)| name);
    roles::enabled(settings).chain(others).map(String::from).collect()
}

/// The system prompt section of such a session. It never changes, so that the provider's cache keeps hitting.
pub const MANDATE: &str = "# Team mode (团队模式)\n\
    For one job, call a role tool; for code that must be reviewed, team_run with pipeline \"code\". For work of many \
    steps lead a team: team_create, team_member_add, then team_create_task for every task, all in one message. Tasks \
    are numbered t1, t2… in order, so later ones can name earlier ones as dependencies.\n\
    The scheduler hands out ready tasks, checks their changes and puts them in the workspace. Then end your turn and \
    do not poll: you are woken for failures, for mail, and when nothing is running. Nobody else sees this \
    conversation, so write what they need into the task. Never present a failed task as done.";

impl Course {
    fn mates(&self) -> &[Mate] {
        self.run.head.view.team.as_ref().map_or(&[], |team| &team.members)
    }

    fn mate(&self, seat: SeatId) -> Option<&Mate> {
        self.mates().get(seat.0)
    }

    fn mate_mut(&mut self, seat: SeatId) -> Option<&mut Mate> {
        self.run.head.view.team.as_mut()?.members.get_mut(seat.0)
    }

    /// Checked on the run's own task, so that a member that has just been removed can do nothing more.
    fn admit(&self, who: Who) -> Result<()> {
        match who {
            _ if self.run.head.view.cancelled => Err(error!(NoTeam, "团队已经解散", "The team has been disbanded")),
            Who::Member { seat, .. } if self.mate(seat).is_none_or(|mate| mate.removed) => {
                Err(error!(NotParticipant, "你已不是团队成员", "You are no longer in the team"))
            }
            _ => Ok(()),
        }
    }
}

//! A run at its cap. Checks and landings cost nothing and go on. The run waits only when a member is held back.

use super::{Course, Letter, Reading, Report};
use crate::board::{Command, Outcome};
use crate::model::*;

impl Course {
    /// Says which of the run's budgets is used up, if any. Returns whether that is news.
    pub fn limit(&mut self, reached: Option<Meter>) -> bool {
        let which = |meter: &Option<Meter>| meter.as_ref().map(|meter| (meter.account.clone(), meter.cap));
        let news = which(&self.limit) != which(&reached);
        self.board.apply(Command::Ration(reached.is_some()));
        self.limit = reached;
        news
    }

    /// Brings the hold into line with the limit.
    pub(super) fn mind_limit(&mut self) {
        let held = self.limit.clone().filter(|_| self.board.has_ready());
        let hold = &mut self.run.head.view.hold;
        match (&*hold, held) {
            (Some(Hold::Budget { .. }), None) => *hold = None,
            (Some(Hold::Budget { .. }), Some(meter)) => *hold = Some(Hold::Budget { meter }),
            (None, Some(meter)) => {
                let complaint = meter.complaint();
                *hold = Some(Hold::Budget { meter });
                self.remark(Party::Plugin, text!("已暂停", "Paused").because(&complaint));
                if self.run.head.view.way == Way::Team {
                    let text = format!(
                        "[团队] {} · BUDGET_EXCEEDED: {}. The team is paused, and loses nothing. Only the user can raise \
                         the cap, and it then goes on by itself. Tell the user, and do not do its work yourself.",
                        complaint.zh, complaint.en
                    );
                    self.post(Letter::new(Party::Plugin, Party::Parent, text));
                }
            }
            _ => {}
        }
    }

    /// Takes in an attempt that was paused. Its step goes on later, in the same conversation.
    pub(super) fn pause(&mut self, id: TaskId, attempt: AttemptId, report: Report) -> Reading {
        // Only a review's is still here: that of the work has gone to the task.
        if let Some(conversation) = report.conversation {
            let progress = &mut self.task_mut(id).progress;
            (progress.review, progress.review_paused) = (Some(conversation), true);
        }
        self.board.apply(Command::Finish { task: id, attempt, outcome: Outcome::Again });
        Reading::Failed(Fault::cancelled())
    }

    /// A line of the chat, in the reader's language.
    pub fn remark(&mut self, by: Party, line: Text) {
        self.note(self.author_of(by), String::new()).notes.push(line);
    }
}

impl Hold {
    pub fn reason(&self) -> Text {
        match self {
            Self::Plan => text!("计划还没有得到用户批准", "The user has not approved the plan"),
            Self::Budget { meter } => meter.complaint(),
        }
    }
}

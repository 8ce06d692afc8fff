//! One attempt's spending, and the moments at which it can be paused with nothing lost.

use std::collections::HashSet;
use std::mem::take;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::engine::attempt::Context;
use crate::engine::slots::Ticket;
use crate::member::Activity;
use crate::model::*;

pub(in crate::engine) struct Allowance<'a> {
    context: &'a Context<'a>,
    /// Ends the member's turn, for a stop or for a pause.
    pub stop: CancellationToken,
    state: Mutex<(Tab, Lull)>,
    _slot: Option<Ticket<'a>>,
}

/// Finds the gaps between a member's tool calls and its next answer.
#[derive(Default)]
struct Lull {
    /// Codex tells what a request used only after the tools that it called have returned. One that is still running
    /// then is in the background, like a server, and may never end.
    bills_late: bool,
    running: HashSet<String>,
    /// Whether it has spoken since it last called a tool or was billed.
    answering: bool,
    after_tools: bool,
}

impl Lull {
    fn begins_with(&mut self, activity: &Activity) -> bool {
        match activity {
            Activity::ToolStarted { id, .. } => {
                self.running.insert(id.clone());
                (self.answering, self.after_tools) = (false, false);
            }
            Activity::ToolEnded { id, .. } if self.running.remove(id) => {
                self.after_tools = self.running.is_empty();
                return self.after_tools && !self.bills_late;
            }
            Activity::Text(_) => (self.answering, self.after_tools) = (true, false),
            Activity::Usage(_) => {
                let (answering, after_tools) = (take(&mut self.answering), take(&mut self.after_tools));
                return self.bills_late && !answering && (after_tools || !self.running.is_empty());
            }
            _ => {}
        }
        false
    }
}

impl<'a> Allowance<'a> {
    /// Waits for a slot where the run needs one. It is paused from the start if a cap has been reached by then.
    pub async fn take(context: &'a Context<'a>) -> Self {
        let Context { core, scene, brief, key, .. } = context;
        let team = scene.accounts.iter().find(|account| account.scope == Scope::Team);
        let slot = team.map(|team| core.slots.join(&scene.session, key, core.budgets.book(team).slot_count()));
        if core.slots.is_queued(&scene.session, key) {
            context.show(Activity::Queued);
            context.stop.run_until_cancelled(core.slots.turn(&scene.session, key)).await;
            context.show(Activity::Started);
        }
        let (mut tab, stop) = (Tab::default(), context.stop.child_token());
        tab.price = brief.author.model.as_ref().and_then(|model| core.snapshot().settings.prices.get(model).copied());
        let lull = Lull { bills_late: brief.seat.member.kind == Kind::Codex, ..Lull::default() };
        let allowance = Self { context, stop, state: Mutex::new((tab, lull)), _slot: slot };
        allowance.pause_at_cap();
        allowance
    }

    pub fn hear(&self, activity: &Activity) {
        let (tab, lull) = &mut *self.state.lock();
        if let Activity::Usage(usage) = activity {
            self.context.core.budgets.charge(&self.context.scene.accounts, tab.charge(*usage));
        }
        if lull.begins_with(activity) {
            self.pause_at_cap();
        }
    }

    fn pause_at_cap(&self) {
        if !self.stop.is_cancelled() && self.context.core.reached(&self.context.scene.accounts).is_some() {
            self.stop.cancel();
        }
    }

    /// Whether `fault` is only the pause. If so, the bubble says so.
    pub fn explains(&self, fault: &Fault) -> bool {
        let paused = fault.cause == Cause::Cancelled && self.stop.is_cancelled() && !self.context.stop.is_cancelled();
        if paused {
            self.context.show(Activity::Note(text!(
                "预算用完，在此暂停。提高上限后会接着做",
                "Paused here at the cap. It goes on when that is raised"
            )));
        }
        paused
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `(` and `)` are the start and end of tool 1, `[` and `]` of tool 2, `u` is usage and `t` text.
    fn lulls(bills_late: bool, events: &str) -> Vec<usize> {
        let mut lull = Lull { bills_late, ..Lull::default() };
        let activity = |event| {
            let id = if "()".contains(event) { "1" } else { "2" }.to_owned();
            match event {
                '(' | '[' => Activity::ToolStarted { id, name: "sh".into(), detail: String::new() },
                ')' | ']' => Activity::ToolEnded { id, state: ToolState::Ok },
                'u' => Activity::Usage(Usage::default()),
                _ => Activity::Text("a".into()),
            }
        };
        events.char_indices().filter(|(_, event)| lull.begins_with(&activity(*event))).map(|(at, _)| at).collect()
    }

    #[test]
    fn a_member_is_paused_only_when_its_tools_have_ended_and_never_at_its_answer() {
        assert_eq!(lulls(false, "u([)]tu"), [4]);
        assert_eq!(lulls(false, "u()[]u"), [2, 4]);
        assert_eq!(lulls(false, "u)"), [0; 0]);
        assert_eq!(lulls(true, "()[]utu"), [4]);
        assert_eq!(lulls(true, "()tu"), [0; 0]);
    }

    #[test]
    fn a_command_in_the_background_does_not_keep_codex_from_pausing() {
        assert_eq!(lulls(true, "t(u[]uutu"), [2, 5, 6]);
        assert_eq!(lulls(true, "(ut)u"), [1]);
    }
}

//! Dispatches as a run. Each is a task of its agent's seat, and its end is a letter to whoever gave it.
//!
//! A run lasts from a root session's dispatch until nothing is left to do. An agent outlasts it, as a member's
//! standing conversation.

use super::{matrix, persona};
use crate::board::Outcome;
use crate::flow::course::{Course, Draft, Letter, Policy, Prompt, Report, Target, facts, report};
use crate::model::chain::*;
use crate::model::*;

/// The one lane of all `code` and `review` tasks: one writer at a time, and none under a reviewer. It is nobody's seat.
const FILES: Lane = Lane::Of(SeatId(u32::MAX as usize));
/// How many characters of an answer are passed on. The rest is in a file.
const ANSWER: usize = 40_000;
const LISTED: usize = 50;

pub struct Chain;

impl ChainAgent {
    pub fn seat(&self, route: Option<&RoleRoute>, protocol: bool) -> Seat {
        let RoleRoute { kind, provider, model, reasoning_effort: effort } = route.cloned().unwrap_or_default();
        let kind = match kind {
            Some(Player::Codex) => Kind::Codex,
            Some(Player::Claude) => Kind::Claude,
            Some(Player::Deepseek) | None => Kind::Deepseek,
        };
        let role = RoleId(self.role.to_string());
        let member = Member {
            id: MemberId(self.child_id.to_string()),
            name: self.key.strip_suffix(":default").unwrap_or(&self.key).into(),
            kind,
            model,
            provider,
            role_id: Some(role),
            persistent: Some(true),
            ..Member::new(None)
        };
        let served = matrix::served(self.role, protocol).map(|tool| tool.name.into()).collect();
        let kit = Kit {
            grants: Some(matrix::grants(self.role)),
            effort,
            served,
            footing: Footing::InPlace,
            routed_as: Some(self.role),
            ..Kit::default()
        };
        Seat { member, role: None, kit }
    }
}

impl Seat {
    /// For a seat in a run of the chain.
    pub fn actor(&self) -> Option<Actor> {
        Some(Actor {
            role: ChainRole::named(&self.member.role_id.as_ref()?.0)?,
            session: self.member.id.0.as_str().into(),
        })
    }
}

impl Course {
    fn seat_of(&self, child: &SessionId) -> Option<SeatId> {
        self.seats().iter().position(|seat| seat.member.id.0 == child.0).map(SeatId)
    }

    fn open_tasks(&self) -> impl Iterator<Item = &TaskState> {
        self.run.tasks.iter().filter(|task| task.acceptance().is_none())
    }

    fn open_task_of(&self, seat: SeatId) -> Option<TaskId> {
        self.open_tasks().find(|task| task.cast.worker == Some(seat)).map(|task| task.view.id)
    }

    /// The ids of the agents that have a task open.
    pub fn at_work(&self) -> Vec<SessionId> {
        self.open_tasks().map(|task| task.view.member.id.0.as_str().into()).collect()
    }

    /// `seat` replaces the agent's earlier one, so that a change of model holds from this task.
    pub fn dispatch(&mut self, seat: Seat, task: String, by: Party) -> TaskId {
        let actor = seat.actor();
        let id = match actor.as_ref().and_then(|actor| self.seat_of(&actor.session)) {
            Some(id) => {
                self.crew.seats[id.0] = seat;
                id
            }
            None => self.add_seat(seat),
        };
        let lane = if actor.is_some_and(|actor| actor.role == ChainRole::Work) { Lane::Of(id) } else { FILES };
        let cast = Cast { worker: Some(id), lane, reports_to: Some(by), ..Cast::default() };
        self.run.head.view.cancelled = false;
        self.add([Draft { key: format!("t{}", self.run.tasks.len() + 1), task, cast, ..Draft::default() }])
    }

    /// Adds words to the task that the agent has open. `None` if it has none.
    pub fn tell_agent(&mut self, child: &SessionId, text: &str, from: Party) -> Result<Option<AttemptId>> {
        let Some((seat, task)) = self.seat_of(child).and_then(|seat| Some((seat, self.open_task_of(seat)?))) else {
            return Ok(None);
        };
        let letter = Letter { task: Some(task), ..Letter::new(from, Party::Seat(seat), text.into()) };
        self.check_letter(&letter)?;
        Ok(Some(self.post(letter)))
    }

    /// Stops the tasks of these agents. Nobody is told, since their dispatcher asked for it.
    pub fn stop_agents(&mut self, children: &[SessionId]) -> usize {
        self.stop_quietly(|task| children.iter().any(|child| child.0 == task.view.member.id.0))
    }

    /// Ends a run that was interrupted, and returns a line for each task that now will never be answered.
    pub fn abandon_dispatches(&mut self) -> Vec<String> {
        let line = |TaskState { view, .. }: &TaskState| {
            format!("{} of {}: {}", view.key, view.member.id, preview(&view.task, 200))
        };
        let lost = self.open_tasks().map(line).collect();
        self.cancel(&Target::Run);
        lost
    }

    fn stop_quietly(&mut self, chosen: impl Fn(&TaskState) -> bool) -> usize {
        let ids: Vec<_> = self.open_tasks().filter(|task| chosen(task)).map(|task| task.view.id).collect();
        for id in &ids {
            self.task_mut(*id).cast.reports_to = None;
            self.cancel(&Target::Task(*id));
        }
        ids.len()
    }
}

/// An agent whose conversation goes on would otherwise wait for the answers to `lost`.
pub fn after_interruption(task: &str, lost: &[String]) -> String {
    let lead = "DSH was interrupted during these earlier tasks. They are cancelled, no answer to them will come, and \
        their changes may be half made:";
    if lost.is_empty() { task.into() } else { Prompt::new(task).part(lead, "cancelled", &lost.join("\n")).into() }
}

/// What the dispatcher reads: the agent's words, then what the plugin saw.
fn answer(task: &TaskState) -> String {
    let (id, key) = (&task.view.member.id, &task.view.key);
    let words = match (&task.fault, &task.output) {
        (Some(fault), _) => format!("{id} did not finish {key}: {}", fault.text.en),
        (None, output) => format!(
            "{id} finished {key}.\n\n{}",
            output.as_ref().map_or(String::new(), |output| report(output, ANSWER))
        ),
    };
    let files = task.evidence.changes.iter().flat_map(|changes| &changes.files).take(LISTED).map(facts::change);
    let commands = &task.evidence.commands;
    let commands = commands[commands.len().saturating_sub(LISTED)..].iter().map(|run| {
        format!(
            "{} → {}",
            preview(&run.command, 200),
            run.exit_code.map_or("killed".into(), |code| format!("exit {code}"))
        )
    });
    Prompt::new(&words)
        .part("The plugin saw these files change:", "changes", &files.collect::<Vec<_>>().join("\n"))
        .part("The plugin saw these commands:", "commands", &commands.collect::<Vec<_>>().join("\n"))
        .into()
}

impl Policy for Chain {
    fn persona(&self, course: &Course, seat: SeatId) -> String {
        let seat = course.seat(seat);
        let Some(Actor { role, .. }) = seat.actor() else { return String::new() };
        let protocol = seat.kit.served.iter().any(|name| name.starts_with("chain_")).then(|| persona::protocol(role));
        let dispatched = "You were dispatched by another role, which gets your last reply. You cannot ask the user.";
        Prompt::new(&persona::persona(role)).say(dispatched).say(&protocol.unwrap_or_default()).into()
    }

    fn work_prompt(&self, _course: &Course, task: &TaskState, opening: Prompt) -> Prompt {
        opening.part("", "task", &task.view.task)
    }

    /// A turn that ends before all its answers have been read is parked, and holds no place meanwhile.
    fn worked(&self, course: &mut Course, task: TaskId, _report: &mut Report) -> Option<Outcome> {
        let own = Party::Seat(course.task(task).cast.worker?);
        let awaited = course.open_tasks().filter(|child| child.cast.reports_to == Some(own));
        let awaited = awaited.filter_map(|child| child.cast.worker.map(Party::Seat));
        let unread = course.unread(own).iter().filter(|letter| letter.task.is_none());
        let waits_for = awaited.chain(unread.filter_map(|letter| Some(letter.envelope.as_ref()?.from))).collect();
        course.task_mut(task).progress.waits_for = waits_for;
        None
    }

    fn ended(&self, course: &mut Course, id: TaskId) {
        let task = course.task(id);
        let (Some(seat), to, text) = (task.cast.worker, task.cast.reports_to, answer(task)) else { return };
        if task.started_at.is_some() {
            course.stop_quietly(|child| child.cast.reports_to == Some(Party::Seat(seat)));
            course.bounce(seat, "its task has ended");
        }
        // The user who stopped everything knows, and waking the session's agent would cost a request.
        if let Some(to) = to.filter(|_| !course.run.head.view.cancelled) {
            let gone = matches!(to, Party::Seat(dispatcher) if course.open_task_of(dispatcher).is_none());
            course.post(Letter::new(Party::Seat(seat), if gone { Party::Parent } else { to }, text));
        }
    }
}

//! The course of one run, whatever its way: its tasks, who has a part in each, and its mail.
//!
//! The board decides what runs next. This module says who gets each attempt and what they are told, and reads what
//! they answer. A way is a [`Policy`], and the functions that add its tasks. Those check all that they are given
//! before they change anything, so that a refusal changes nothing. [`Course::changes`] then says what to store and do.

mod answer;
mod brief;
mod budget;
mod charter;
mod control;
pub(super) mod facts;
mod fallback;
mod follow;
mod mailbox;
mod policy;
mod prompt;
mod report;
mod restore;
mod steer;

use std::collections::{BTreeSet, HashMap};

pub use brief::*;
pub use charter::*;
pub use control::Target;
pub use mailbox::{Letter, Notice};
pub use policy::Policy;
pub use prompt::{Prompt, report};
pub use report::*;
pub use restore::Stored;

use super::crew::Crew;
use crate::board::{Board, Command, Fallout, Spec};
use crate::model::*;

/// What the engine stores, and then does.
#[derive(Debug, Default)]
pub struct Changes {
    pub tasks: BTreeSet<TaskId>,
    /// Messages and notes, new or changed.
    pub records: Vec<Record>,
    pub start: Vec<Brief>,
    pub stop: Vec<AttemptId>,
    /// Words for attempts that are running: the attempt, the message's id and its text.
    pub steer: Vec<(AttemptId, AttemptId, String)>,
    pub hired: Vec<Member>,
    /// Present when the seats have changed.
    pub founding: Option<Founding>,
}

pub struct Course {
    pub run: Run,
    pub(super) charter: Charter,
    pub(super) crew: Crew,
    pub(super) board: Board,
    /// The time of the present change.
    pub now: Millis,
    policy: &'static dyn Policy,
    keys: HashMap<String, TaskId>,
    mailbox: mailbox::Mailbox,
    pending: Changes,
    stored_seats: Option<Vec<Seat>>,
    /// The budget that is used up.
    limit: Option<Meter>,
}

/// A task to be added.
#[derive(Debug, Default)]
pub struct Draft {
    pub key: String,
    pub task: String,
    pub after: Vec<TaskId>,
    pub cast: Cast,
    pub planning: bool,
    pub aside: bool,
}

impl Course {
    pub fn new(head: RunHead, charter: Charter, crew: Crew, policy: &'static dyn Policy) -> Self {
        let fallout = if policy.lasts() { Fallout::Block } else { Fallout::Skip };
        let (board, now) = (Board::new(charter.settings.max_concurrent, fallout), head.view.started_at);
        let (keys, mailbox, pending, stored_seats) = Default::default();
        Self {
            run: Run { head, tasks: Vec::new() },
            charter,
            crew,
            board,
            now,
            policy,
            keys,
            mailbox,
            pending,
            stored_seats,
            limit: None,
        }
    }

    pub fn seats(&self) -> &[Seat] {
        &self.crew.seats
    }

    pub fn seat(&self, id: SeatId) -> &Seat {
        &self.crew.seats[id.0]
    }

    pub fn add_seat(&mut self, seat: Seat) -> SeatId {
        self.crew.seats.push(seat);
        SeatId(self.crew.seats.len() - 1)
    }

    pub fn author(&self, id: SeatId) -> Author {
        self.charter.author(self.seat(id))
    }

    pub fn task(&self, id: TaskId) -> &TaskState {
        &self.run.tasks[id.0]
    }

    pub fn by_key(&self, key: &str) -> Option<TaskId> {
        self.keys.get(key).copied()
    }

    /// The task is stored with the next change.
    pub fn task_mut(&mut self, id: TaskId) -> &mut TaskState {
        self.pending.tasks.insert(id);
        &mut self.run.tasks[id.0]
    }

    /// How work is done where `worker` works. Without one, where the run does.
    pub fn terms(&self, worker: Option<SeatId>) -> Terms {
        let seat = worker.map(|id| self.seat(id));
        let mut terms =
            self.charter.sites.get(&seat.and_then(|seat| seat.member.cwd.clone())).cloned().unwrap_or_default();
        terms.isolated &= seat.is_none_or(|seat| seat.speaks() && seat.kit.footing == Footing::Usual);
        terms
    }

    /// The project's checks, for a task of `worker`.
    pub fn project_checks(&self, worker: Option<SeatId>) -> Vec<Check> {
        self.terms(worker).checks.into_iter().map(|command| Check { command, source: CheckSource::Project }).collect()
    }

    /// With a task's own. A project's check that the task names too is the task's to make pass, even if it fails beforehand.
    pub fn checks_with(&self, worker: Option<SeatId>, own: &[String]) -> Vec<Check> {
        let mut checks = self.project_checks(worker);
        checks.retain(|check| !own.contains(&check.command));
        let own = own.iter().filter(|command| !command.trim().is_empty());
        checks.extend(own.map(|command| Check { command: command.clone(), source: CheckSource::Task }));
        checks
    }

    /// The drafts get the next ids, in order.
    pub fn add(&mut self, drafts: impl IntoIterator<Item = Draft>) -> TaskId {
        let first = TaskId(self.run.tasks.len());
        for Draft { key, task, after, cast, planning, aside } in drafts {
            self.keys.insert(key.clone(), TaskId(self.run.tasks.len()));
            let author = cast.worker.map_or_else(Author::nobody, |seat| self.author(seat));
            let mut state = TaskState::new(&self.run.head.view, TaskId(self.run.tasks.len()), key, task, author);
            (state.view.after, state.view.planning, state.view.aside, state.cast) = (after, planning, aside, cast);
            self.run.tasks.push(state);
        }
        let specs = self.run.tasks[first.0..].iter().map(|task| self.spec(task)).collect();
        self.board.apply(Command::Add(specs));
        first
    }

    fn spec(&self, TaskState { view, cast, .. }: &TaskState) -> Spec {
        let isolated = !view.planning && self.terms(cast.worker).isolated;
        // A task in a worktree may take on the checks of work that lands before it, and a team's those that the project gains.
        let check = (!cast.checks.is_empty() || isolated || self.run.head.view.way == Way::Team).then_some(Step::Check);
        let reviews = cast.reviewers.iter().map(|(gate, _)| Step::Review { gate: *gate });
        let first = if view.planning { Step::Plan } else { Step::Work };
        Spec {
            first: (cast.worker.is_some() || cast.lane != Lane::Free).then_some(first),
            after: view.after.clone(),
            gates: check.into_iter().chain(reviews).chain(isolated.then_some(Step::Land)).collect(),
            max_rework: cast.max_rework,
            lane: cast.lane,
        }
    }

    /// A line of the chat that is no attempt and no message.
    pub fn note(&mut self, author: Author, text: String) -> &mut Record {
        let record = self.record(author, Step::Note, text);
        self.pending.records.push(record);
        let last = self.pending.records.len() - 1;
        &mut self.pending.records[last]
    }

    fn record(&mut self, author: Author, step: Step, text: String) -> Record {
        let mut record = Record::new(self.run.head.view.run_id.clone(), self.board.next_id(), author, step, self.now);
        record.end(RecordState::Done, self.now);
        Record { text, ..record }
    }

    /// Whether it goes on when all its tasks have ended.
    pub fn lasts(&self) -> bool {
        self.policy.lasts()
    }

    pub fn running(&self) -> usize {
        self.board.running()
    }

    /// Whether `attempt` is still the task's own.
    pub fn is_current(&self, task: TaskId, attempt: AttemptId) -> bool {
        self.board.current(task, attempt).is_some()
    }
}

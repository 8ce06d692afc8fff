//! The scheduler. Commands go in; the tasks that changed and the attempts to start or stop come out.
//!
//! It knows nothing of prompts, members or clocks. A task is a chain of steps: its work, then its gates. Each step
//! starts as soon as the one before it has ended and a place is free, whatever other tasks are doing. No command
//! costs more than the tasks that it moves.

mod graph;
mod queue;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use queue::Intake;
use queue::{Queue, Track};
pub use task::*;

use crate::model::{Acceptance, AttemptId, Lane, SeatId, Step, TaskId};

#[derive(Clone, Debug)]
pub enum Command {
    /// The tasks get the next ids, in order. Their dependencies must form no cycle.
    Add(Vec<Spec>),
    /// Every attempt that was started reports this once, stopped ones too.
    Finish {
        task: TaskId,
        attempt: AttemptId,
        outcome: Outcome,
    },
    /// Ends those that have not ended.
    End(Vec<TaskId>, Acceptance),
    /// Starts a task again at `step`, unless it was accepted. It waits until its present attempt has reported.
    Move {
        task: TaskId,
        step: Step,
        lane: Lane,
    },
    /// Continues a parked task.
    Wake(TaskId),
    /// Gives a ready task to a free lane, parked, for someone who works on it outside any attempt.
    Take(TaskId, SeatId),
    Admit(SeatId, Intake),
    /// While paused, nothing starts.
    Pause(bool),
    /// While rationed, only checks and landings start, which need no model.
    Ration(bool),
}

#[derive(Debug, Default, PartialEq)]
pub struct Decision {
    pub changed: BTreeSet<TaskId>,
    pub start: Vec<(TaskId, AttemptId, Try)>,
    pub stop: Vec<AttemptId>,
}

/// What becomes of the tasks that come after one that was not accepted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallout {
    Skip,
    Block,
}

struct Node {
    task: Task,
    dependants: Vec<TaskId>,
    /// How many of its dependencies are not yet accepted.
    waits_for: usize,
    /// The length of the longest chain of tasks that waits for this one.
    height: usize,
    /// Its attempt that has not reported, stopped or not.
    running: Option<AttemptId>,
    /// The lane that it frees once that has reported.
    leaving: Option<SeatId>,
}

pub struct Board {
    cap: usize,
    fallout: Fallout,
    paused: bool,
    rationed: bool,
    nodes: Vec<Node>,
    /// Tasks that need only a place. The longest chain goes first, since it bounds the whole run.
    ready: Queue,
    pool: Queue,
    lanes: BTreeMap<SeatId, Track>,
    /// A stopped attempt keeps its place until it reports, so the cap also holds for processes.
    live: HashMap<AttemptId, TaskId>,
    last_attempt: u32,
    unfinished: usize,
    decision: Decision,
}

impl Board {
    pub fn new(cap: usize, fallout: Fallout) -> Self {
        let (nodes, ready, pool, lanes, live, decision) = Default::default();
        Self {
            cap,
            fallout,
            paused: false,
            rationed: false,
            nodes,
            ready,
            pool,
            lanes,
            live,
            last_attempt: 0,
            unfinished: 0,
            decision,
        }
    }

    /// Takes up stored tasks, none of which is active. Attempts are numbered from after `last_attempt`.
    pub fn restore(&mut self, tasks: Vec<Task>, last_attempt: AttemptId) {
        self.last_attempt = last_attempt.0;
        self.add(tasks);
    }

    pub fn task(&self, id: TaskId) -> &Task {
        &self.nodes[id.0].task
    }

    /// The try that `attempt` is making, unless it was stopped or has been superseded.
    pub fn current(&self, task: TaskId, attempt: AttemptId) -> Option<Try> {
        match self.nodes.get(task.0)?.task.phase {
            Phase::Active(current, active) if active == attempt => Some(current),
            _ => None,
        }
    }

    /// Whether the task was moved or ended, and its attempt has not yet reported.
    pub fn is_draining(&self, id: TaskId) -> bool {
        self.nodes[id.0].running.is_some_and(|attempt| self.current(id, attempt).is_none())
    }

    /// Whether every task has ended and every attempt has reported.
    pub fn settled(&self) -> bool {
        self.unfinished == 0 && self.live.is_empty()
    }

    /// How many attempts have not reported.
    pub fn running(&self) -> usize {
        self.live.len()
    }

    /// An id for a record that is no attempt, in the same order as theirs.
    pub fn next_id(&mut self) -> AttemptId {
        self.last_attempt += 1;
        AttemptId(self.last_attempt)
    }

    /// Nothing starts until [`Self::decide`], so that several commands make one change.
    pub fn apply(&mut self, command: Command) {
        match command {
            Command::Add(specs) => self.add(specs.into_iter().map(Task::new).collect()),
            Command::Finish { task, attempt, outcome } => {
                if self.live.get(&attempt) != Some(&task) {
                    return;
                }
                self.live.remove(&attempt);
                self.change(task, |node| node.running = None);
                if let Some(current) = self.current(task, attempt) {
                    let next = self.nodes[task.0].task.after(current, outcome);
                    self.enter(vec![(task, next)]);
                }
            }
            Command::End(tasks, ending) => self.enter(tasks.into_iter().map(|id| (id, Phase::Ended(ending))).collect()),
            Command::Move { task, step, lane } => self.reopen(task, step, lane),
            Command::Wake(id) => {
                if let Phase::Parked(next) = self.task(id).phase {
                    self.enter(vec![(id, Phase::Ready(next))]);
                }
            }
            Command::Take(id, lane) => {
                if let (Phase::Ready(next), None, false) =
                    (self.task(id).phase, self.holder(lane), self.is_draining(id))
                {
                    self.change(id, |node| node.leave());
                    self.occupy(id, lane, Phase::Parked(next));
                }
            }
            Command::Admit(lane, intake) => self.lanes.entry(lane).or_default().intake = intake,
            Command::Pause(paused) => self.paused = paused,
            Command::Ration(rationed) => self.rationed = rationed,
        }
    }

    pub fn decide(&mut self) -> Decision {
        self.dispatch();
        std::mem::take(&mut self.decision)
    }
}

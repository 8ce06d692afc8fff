//! The scheduler. A command goes in; the tasks that changed and the attempts to start or stop come out.
//!
//! It knows nothing of prompts, members or clocks. A task is a chain of steps: its work, then its gates. Each step
//! starts as soon as the one before it has ended and a place is free, whatever other tasks are doing.

mod task;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

pub use task::*;

use crate::model::{Acceptance, AttemptId, TaskId};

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
    Cancel(Vec<TaskId>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Decision {
    pub changed: BTreeSet<TaskId>,
    pub start: Vec<(TaskId, AttemptId, Try)>,
    pub stop: Vec<AttemptId>,
}

struct Node {
    task: Task,
    dependants: Vec<TaskId>,
    /// How many of its dependencies are not yet accepted.
    waits_for: usize,
    /// The length of the longest chain of tasks that waits for this one.
    height: usize,
}

pub struct Board {
    cap: usize,
    nodes: Vec<Node>,
    /// The longest chain goes first, since it bounds the whole run.
    ready: BTreeSet<(Reverse<usize>, TaskId)>,
    /// A stopped attempt keeps its place until it reports, so the cap also holds for processes.
    live: HashSet<AttemptId>,
    last_attempt: u32,
    unfinished: usize,
}

impl Board {
    pub fn new(cap: usize) -> Self {
        Self { cap, nodes: Vec::new(), ready: BTreeSet::new(), live: HashSet::new(), last_attempt: 0, unfinished: 0 }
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

    /// Whether every task has ended and every attempt has reported.
    pub fn settled(&self) -> bool {
        self.unfinished == 0 && self.live.is_empty()
    }

    pub fn apply(&mut self, command: Command) -> Decision {
        let mut decision = Decision::default();
        match command {
            Command::Add(specs) => self.add(specs, &mut decision),
            Command::Finish { task, attempt, outcome } => {
                self.live.remove(&attempt);
                if let Some(current) = self.current(task, attempt) {
                    let next = self.nodes[task.0].task.after(current, outcome);
                    self.enter(vec![(task, next)], &mut decision);
                }
            }
            Command::Cancel(tasks) => {
                let moves = tasks.into_iter().map(|task| (task, Phase::Ended(Acceptance::Cancelled))).collect();
                self.enter(moves, &mut decision);
            }
        }
        self.dispatch(&mut decision);
        decision
    }

    fn add(&mut self, specs: Vec<Spec>, decision: &mut Decision) {
        let added = self.nodes.len()..self.nodes.len() + specs.len();
        self.unfinished += specs.len();
        let node = |spec| Node { task: Task::new(spec), dependants: Vec::new(), waits_for: 0, height: 0 };
        self.nodes.extend(specs.into_iter().map(node));

        let mut moves = Vec::new();
        for id in added.clone().map(TaskId) {
            decision.changed.insert(id);
            let mut possible = self.task(id).spec.first.is_some();
            for dependency in self.task(id).spec.after.clone() {
                match self.task(dependency).phase {
                    Phase::Ended(acceptance) => possible &= acceptance.accepted(),
                    _ => {
                        self.nodes[dependency.0].dependants.push(id);
                        self.nodes[id.0].waits_for += 1;
                    }
                }
            }
            if !possible {
                moves.push((id, Phase::Ended(Acceptance::Skipped)));
            } else if self.nodes[id.0].waits_for == 0 {
                moves.push((id, self.task(id).opening()));
            }
        }
        self.measure(added);
        self.enter(moves, decision);
    }

    /// Sets the heights of new tasks, from the leaves up. Older tasks keep theirs, so adding costs only the batch.
    fn measure(&mut self, added: std::ops::Range<usize>) {
        let mut unmeasured: Vec<_> = self.nodes[added.clone()].iter().map(|node| node.dependants.len()).collect();
        let mut leaves: Vec<_> = added.clone().filter(|id| unmeasured[id - added.start] == 0).collect();
        while let Some(id) = leaves.pop() {
            let height = self.nodes[id].height + 1;
            for TaskId(dependency) in self.nodes[id].task.spec.after.clone() {
                if added.contains(&dependency) {
                    self.nodes[dependency].height = self.nodes[dependency].height.max(height);
                    unmeasured[dependency - added.start] -= 1;
                    if unmeasured[dependency - added.start] == 0 {
                        leaves.push(dependency);
                    }
                }
            }
        }
    }

    /// Makes the moves in order, then those they cause in dependants. An ended task never moves again.
    fn enter(&mut self, mut moves: Vec<(TaskId, Phase)>, decision: &mut Decision) {
        let mut next = 0;
        while let Some(&(id, phase)) = moves.get(next) {
            next += 1;
            let node = &mut self.nodes[id.0];
            let place = (Reverse(node.height), id);
            match node.task.phase {
                Phase::Ended(_) => continue,
                Phase::Active(_, attempt) if self.live.contains(&attempt) => decision.stop.push(attempt),
                Phase::Ready(_) => drop(self.ready.remove(&place)),
                Phase::Blocked | Phase::Active(..) => {}
            }
            node.task.phase = phase;
            decision.changed.insert(id);
            match phase {
                Phase::Ready(_) => drop(self.ready.insert(place)),
                Phase::Ended(acceptance) => {
                    self.unfinished -= 1;
                    for dependant in std::mem::take(&mut node.dependants) {
                        let node = &mut self.nodes[dependant.0];
                        if !acceptance.accepted() {
                            moves.push((dependant, Phase::Ended(Acceptance::Skipped)));
                            continue;
                        }
                        node.waits_for -= 1;
                        if node.waits_for == 0 {
                            moves.push((dependant, node.task.opening()));
                        }
                    }
                }
                Phase::Blocked | Phase::Active(..) => {}
            }
        }
    }

    fn dispatch(&mut self, decision: &mut Decision) {
        while self.live.len() < self.cap
            && let Some((_, id)) = self.ready.pop_first()
        {
            let task = &mut self.nodes[id.0].task;
            if let Phase::Ready(next) = task.phase {
                self.last_attempt += 1;
                let attempt = AttemptId(self.last_attempt);
                task.phase = Phase::Active(next, attempt);
                self.live.insert(attempt);
                decision.changed.insert(id);
                decision.start.push((id, attempt, next));
            }
        }
    }
}

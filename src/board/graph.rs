//! What a task's end or reopening does to those that come after it.

use super::*;

impl Board {
    pub(super) fn add(&mut self, tasks: Vec<Task>) {
        let added = self.nodes.len()..self.nodes.len() + tasks.len();
        let node = |task| Node { task, dependants: Vec::new(), waits_for: 0, height: 0, running: None, leaving: None };
        self.nodes.extend(tasks.into_iter().map(node));
        for id in added.clone().map(TaskId) {
            for dependency in self.task(id).spec.after.clone() {
                self.nodes[dependency.0].dependants.push(id);
                self.nodes[id.0].waits_for += usize::from(!self.task(dependency).is_accepted());
            }
        }
        self.measure(added.clone());

        let mut moves = Vec::new();
        for id in added.map(TaskId) {
            let task = self.task(id);
            if matches!(task.phase, Phase::Ended(_)) {
                continue;
            }
            if task.phase == Phase::Blocked {
                moves.push((id, self.opening(id)));
            } else if let (true, Lane::Of(lane)) = (task.holds, task.spec.lane) {
                self.lanes.entry(lane).or_default().holder = Some(id);
            }
            self.unfinished += 1;
            self.decision.changed.insert(id);
            self.change(id, |_| {});
        }
        self.enter(moves);
    }

    /// Sets the heights of new tasks, from the leaves up. Older tasks keep theirs, so adding costs only the batch.
    fn measure(&mut self, added: std::ops::Range<usize>) {
        // Where failures block, tasks come one at a time and the oldest goes first, after a restart too.
        if self.fallout == Fallout::Block {
            return;
        }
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

    /// A dependency that has ended without being accepted.
    pub fn obstacle(&self, id: TaskId) -> Option<TaskId> {
        let failed = |id: &&TaskId| matches!(self.task(**id).phase, Phase::Ended(end) if !end.accepted());
        self.task(id).spec.after.iter().find(failed).copied()
    }

    /// Where a task that has not started belongs.
    fn opening(&self, id: TaskId) -> Phase {
        let node = &self.nodes[id.0];
        match node.task.spec.first {
            Some(step) if node.waits_for == 0 => Phase::Ready(Try::first(step)),
            Some(_) if self.fallout == Fallout::Block || self.obstacle(id).is_none() => Phase::Blocked,
            _ => Phase::Ended(Acceptance::Skipped),
        }
    }

    /// Makes the moves in order, then those they cause in dependants. No ended task moves.
    pub(super) fn enter(&mut self, mut moves: Vec<(TaskId, Phase)>) {
        let mut next = 0;
        while let Some(&(id, phase)) = moves.get(next) {
            next += 1;
            if matches!(self.task(id).phase, Phase::Ended(_)) {
                continue;
            }
            self.put(id, phase);
            let Phase::Ended(acceptance) = phase else { continue };
            self.unfinished -= 1;
            self.change(id, Node::leave);
            for dependant in self.nodes[id.0].dependants.clone() {
                let node = &mut self.nodes[dependant.0];
                node.waits_for -= usize::from(acceptance.accepted());
                if node.waits_for == 0 {
                    moves.push((dependant, self.opening(dependant)));
                } else if !acceptance.accepted() && self.fallout == Fallout::Skip {
                    moves.push((dependant, Phase::Ended(Acceptance::Skipped)));
                }
            }
        }
    }

    fn put(&mut self, id: TaskId, phase: Phase) {
        if let Phase::Active(_, attempt) = self.task(id).phase {
            self.decision.stop.extend(self.live.contains_key(&attempt).then_some(attempt));
        }
        self.change(id, |node| node.task.phase = phase);
        self.decision.changed.insert(id);
    }

    /// Also brings back the tasks that were skipped for this one alone.
    pub(super) fn reopen(&mut self, id: TaskId, step: Step, lane: Lane) {
        if self.task(id).is_accepted() {
            return;
        }
        self.change(id, |node| {
            node.leave();
            node.task.restart(step, lane);
        });
        let mut reopened = vec![id];
        while let Some(next) = reopened.pop() {
            let (was, phase) = (self.task(next).phase, self.opening(next));
            let skipped = was == Phase::Ended(Acceptance::Skipped);
            if matches!(phase, Phase::Ended(_)) || next != id && !skipped {
                continue;
            }
            self.unfinished += usize::from(matches!(was, Phase::Ended(_)));
            self.put(next, phase);
            if self.fallout == Fallout::Skip {
                reopened.extend(&self.nodes[next.0].dependants);
            }
        }
    }
}

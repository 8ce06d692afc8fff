//! Which ready task gets the next place, and which lane.

use std::cmp::Reverse;

use super::*;

pub(super) type Queue = BTreeSet<(Reverse<usize>, TaskId)>;

/// Which tasks a lane starts by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Intake {
    None,
    #[default]
    Own,
    /// Its own first, then the pool's.
    Any,
}

#[derive(Default)]
pub(super) struct Track {
    pub intake: Intake,
    pub holder: Option<TaskId>,
    queue: Queue,
}

impl Node {
    pub(super) fn leave(&mut self) {
        if let (true, Lane::Of(lane)) = (std::mem::take(&mut self.task.holds), self.task.spec.lane) {
            self.leaving = Some(lane);
        }
    }
}

impl Board {
    /// The task that the lane has open, or is winding up.
    pub fn holder(&self, lane: SeatId) -> Option<TaskId> {
        self.lanes.get(&lane)?.holder
    }

    /// Whether the lane has no task open, and none of its own ready.
    pub fn is_idle(&self, lane: SeatId) -> bool {
        self.lanes.get(&lane).is_none_or(|track| track.holder.is_none() && track.queue.is_empty())
    }

    /// Every change to a node goes through here, which keeps the queues and the lanes in step with it.
    pub(super) fn change(&mut self, id: TaskId, change: impl FnOnce(&mut Node)) {
        let place = (Reverse(self.nodes[id.0].height), id);
        self.queue_of(id).map(|queue| queue.remove(&place));
        let node = &mut self.nodes[id.0];
        change(node);
        if let Some(lane) = node.leaving.take_if(|_| node.running.is_none()) {
            self.lanes.entry(lane).or_default().holder = None;
        }
        self.queue_of(id).map(|queue| queue.insert(place));
    }

    fn queue_of(&mut self, id: TaskId) -> Option<&mut Queue> {
        let Node { task: Task { phase: Phase::Ready(_), spec, holds, .. }, running: None, .. } = &self.nodes[id.0]
        else {
            return None;
        };
        Some(match spec.lane {
            Lane::Of(lane) if !holds => &mut self.lanes.entry(lane).or_default().queue,
            Lane::Pool => &mut self.pool,
            Lane::Free | Lane::Of(_) => &mut self.ready,
        })
    }

    pub(super) fn occupy(&mut self, id: TaskId, lane: SeatId, phase: Phase) {
        self.change(id, |Node { task, .. }| (task.spec.lane, task.holds, task.phase) = (Lane::Of(lane), true, phase));
        self.lanes.entry(lane).or_default().holder = Some(id);
        self.decision.changed.insert(id);
    }

    /// Work that has begun goes first. A task that is some lane's own goes before any of the pool's.
    fn next(&self) -> Option<(TaskId, Option<SeatId>)> {
        let free = || self.lanes.iter().filter(|(_, track)| track.holder.is_none() && track.intake != Intake::None);
        let own = || free().filter_map(|(lane, track)| Some((track.queue.first()?, Some(*lane)))).min();
        let pooled =
            || self.pool.first().zip(free().find(|(_, track)| track.intake == Intake::Any).map(|it| Some(*it.0)));
        self.ready.first().zip(Some(None)).or_else(own).or_else(pooled).map(|((_, id), lane)| (*id, lane))
    }

    /// Whether a task could start, given a place.
    pub fn has_ready(&self) -> bool {
        self.next().is_some()
    }

    fn next_allowed(&self) -> Option<(TaskId, Option<SeatId>)> {
        let free =
            |id: &TaskId| matches!(self.task(*id).phase, Phase::Ready(Try { step: Step::Check | Step::Land, .. }));
        if self.rationed { self.ready.iter().map(|(_, id)| *id).find(free).zip(Some(None)) } else { self.next() }
    }

    pub(super) fn dispatch(&mut self) {
        while !self.paused
            && self.live.len() < self.cap
            && let Some((id, lane)) = self.next_allowed()
            && let Phase::Ready(next) = self.task(id).phase
        {
            let attempt = self.next_id();
            lane.into_iter().for_each(|lane| self.occupy(id, lane, Phase::Ready(next)));
            self.change(id, |node| (node.task.phase, node.running) = (Phase::Active(next, attempt), Some(attempt)));
            self.live.insert(attempt, id);
            self.decision.changed.insert(id);
            self.decision.start.push((id, attempt, next));
        }
    }
}

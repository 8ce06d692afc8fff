//! The places that all team-mode runs of a session share, given out in the order in which they were asked for.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::feed::Key;
use crate::model::SessionId;

#[derive(Default)]
pub(super) struct Slots {
    lines: Mutex<HashMap<SessionId, Line>>,
    moved: Notify,
}

#[derive(Default)]
struct Line {
    limit: usize,
    /// The oldest first. One that comes back from waiting for its children has kept its turn.
    places: Vec<Place>,
}

struct Place {
    key: Key,
    holds: bool,
    /// How many of its calls wait for other runs.
    away: usize,
}

/// An attempt's place in the line, or its absence from its slot, until this is dropped.
pub(super) struct Ticket<'a> {
    slots: &'a Slots,
    session: SessionId,
    key: Key,
    for_absence: bool,
}

impl Slots {
    fn change(&self, session: &SessionId, change: impl FnOnce(&mut Line)) {
        let mut lines = self.lines.lock();
        let line = lines.entry(session.clone()).or_default();
        change(line);
        let free = line.limit.saturating_sub(line.places.iter().filter(|place| place.holds).count());
        let queued = line.places.iter_mut().filter(|place| !place.holds && place.away == 0);
        queued.take(free).for_each(|place| place.holds = true);
        if line.places.is_empty() {
            lines.remove(session);
        }
        self.moved.notify_waiters();
    }

    /// A lower limit stops nobody. It holds as slots come free.
    pub fn resize(&self, session: &SessionId, limit: usize) {
        self.change(session, |line| line.limit = limit);
    }

    pub fn join(&self, session: &SessionId, key: &Key, limit: usize) -> Ticket<'_> {
        self.change(session, |line| {
            line.limit = limit;
            line.places.push(Place { key: key.clone(), holds: false, away: 0 });
        });
        Ticket { slots: self, session: session.clone(), key: key.clone(), for_absence: false }
    }

    /// Frees the attempt's slot, if it has one.
    pub fn step_out(&self, session: &SessionId, key: &Key) -> Ticket<'_> {
        self.change(session, |line| {
            for place in line.places.iter_mut().filter(|place| place.key == *key) {
                (place.holds, place.away) = (false, place.away + 1);
            }
        });
        Ticket { slots: self, session: session.clone(), key: key.clone(), for_absence: true }
    }

    pub fn is_queued(&self, session: &SessionId, key: &Key) -> bool {
        let queued = |place: &Place| place.key == *key && !place.holds && place.away == 0;
        self.lines.lock().get(session).is_some_and(|line| line.places.iter().any(queued))
    }

    pub async fn turn(&self, session: &SessionId, key: &Key) {
        loop {
            let moved = self.moved.notified();
            if !self.is_queued(session, key) {
                return;
            }
            moved.await;
        }
    }

    /// How many attempts hold a slot, and how many wait for one.
    pub fn count(&self, session: &SessionId) -> (usize, usize) {
        let lines = self.lines.lock();
        let present = || lines.get(session).into_iter().flat_map(|line| &line.places).filter(|place| place.away == 0);
        (present().filter(|place| place.holds).count(), present().filter(|place| !place.holds).count())
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.slots.change(&self.session, |line| match self.for_absence {
            true => line.places.iter_mut().filter(|place| place.key == self.key).for_each(|place| place.away -= 1),
            false => line.places.retain(|place| place.key != self.key),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::AttemptId;

    #[test]
    fn slots_go_first_in_first_out_and_a_parent_that_waits_holds_none() {
        let (slots, session) = (Slots::default(), SessionId::from("s"));
        let key = |number| ("r".into(), AttemptId(number));
        let queued = || (0..4).filter(|number| slots.is_queued(&session, &key(*number))).collect::<Vec<_>>();
        let mut tickets: Vec<_> = (0..4).map(|number| Some(slots.join(&session, &key(number), 1))).collect();
        assert_eq!(queued(), [1, 2, 3]);
        let away = slots.step_out(&session, &key(0));
        assert_eq!((queued(), slots.count(&session)), (vec![2, 3], (1, 2)));
        drop(away);
        tickets[1] = None;
        assert_eq!(queued(), [2, 3]);
        slots.resize(&session, 2);
        assert_eq!(queued(), [3]);
        drop(tickets);
        assert!(slots.lines.lock().is_empty());
    }
}

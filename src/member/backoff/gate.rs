//! What all attempts on one endpoint know of its health.

use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::time::{Instant, sleep_until};

use crate::model::{Cause, Fault};

const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_RESET: Duration = Duration::from_secs(24 * 3600);
/// An endpoint that has never answered is more likely mistyped than down.
const STRANGER_PATIENCE: Duration = Duration::from_secs(60);
/// Trouble that nobody has looked into for this long says nothing of the present.
const STALE: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Trouble {
    pub fault: Fault,
    pub until: Instant,
    since: Instant,
    noticed: Instant,
    wait: Duration,
}

#[derive(Clone, Default)]
struct Health {
    has_answered: bool,
    trouble: Option<Trouble>,
}

#[derive(Default)]
pub struct Gate {
    health: watch::Sender<Health>,
    /// Held by the one attempt that tries next. It is fair, so a request that always fails cannot keep the rest out.
    scout: Mutex<()>,
}

pub enum Entry<'a> {
    Open,
    /// The others wait until this is dropped.
    Scout(MutexGuard<'a, ()>),
    /// The wait would be longer than the attempt's patience.
    Hopeless(Fault),
}

impl Health {
    fn trouble(&self) -> Option<&Trouble> {
        self.trouble.as_ref().filter(|trouble| Instant::now() < trouble.until + STALE)
    }
}

impl Gate {
    /// Waits until a request may be made, and shows each wait. Patience runs from when the trouble began or the attempt
    /// got `stuck`, whichever was first.
    pub async fn enter(&self, patience: Duration, stuck: Option<Instant>, show: impl Fn(&Trouble)) -> Entry<'_> {
        let (mut changes, mut scout) = (self.health.subscribe(), None);
        let mut queue = std::pin::pin!(self.scout.lock());
        loop {
            let health = changes.borrow_and_update().clone();
            let Some(trouble) = health.trouble() else { return Entry::Open };
            let doubtful = trouble.fault.cause == Cause::Endpoint && !health.has_answered;
            let patience = if doubtful { patience.min(STRANGER_PATIENCE) } else { patience };
            if trouble.until > stuck.map_or(trouble.since, |stuck| stuck.min(trouble.since)) + patience {
                return Entry::Hopeless(trouble.fault.clone());
            }
            show(trouble);
            let due = async {
                if scout.is_none() {
                    scout = Some(queue.as_mut().await);
                }
                sleep_until(trouble.until).await;
            };
            tokio::select! {
                biased;
                _ = changes.changed() => {}
                () = due => return scout.map_or(Entry::Open, Entry::Scout),
            }
        }
    }

    /// [`Self::enter`] for an attempt that will not wait.
    pub fn enter_now(&self) -> Result<Entry<'_>, Fault> {
        let health = self.health.borrow();
        let Some(trouble) = health.trouble() else { return Ok(Entry::Open) };
        let scout = self.scout.try_lock().ok().filter(|_| trouble.until <= Instant::now());
        scout.map(Entry::Scout).ok_or_else(|| trouble.fault.clone())
    }

    /// An answer to a try that `began` before the last failure does not show that the trouble is over.
    pub fn answered(&self, began: Instant) {
        self.health.send_if_modified(|health| {
            health.has_answered = true;
            health.trouble.take_if(|trouble| trouble.noticed <= began).is_some()
        });
    }

    /// Failures that come during one wait do not lengthen it, unless they name a later `reset`.
    pub fn failed(&self, fault: Fault, reset: Option<Duration>) {
        let now = Instant::now();
        self.health.send_modify(|health| {
            let (since, wait, until) = match health.trouble() {
                None => (now, FIRST_WAIT, now + FIRST_WAIT),
                Some(known) if now < known.until => (known.since, known.wait, known.until),
                Some(known) => {
                    let wait = LONGEST_WAIT.min(known.wait * 2);
                    (known.since, wait, now + wait)
                }
            };
            let until = until.max(now + reset.unwrap_or_default().min(LONGEST_RESET));
            health.trouble = Some(Trouble { fault, until, since, noticed: now, wait });
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;
    use crate::model::Text;

    const PATIENCE: Duration = Duration::from_secs(1800);

    /// Five attempts fail at once, and try again as the gate lets them. Gives the second of each later try, and how
    /// each attempt ended.
    async fn outage(cause: Cause, known: bool, works: impl Fn(usize, u64) -> bool) -> (Vec<u64>, Vec<bool>) {
        let (gate, start, tries) = (Gate::default(), Instant::now(), parking_lot::Mutex::new(Vec::new()));
        let fail = || gate.failed(Fault { cause, text: Text::verbatim("") }, None);
        if known {
            gate.answered(start);
        }
        (0..5).for_each(|_| fail());
        let attempt = async |who| loop {
            let entry = gate.enter(PATIENCE, Some(start), |_| {}).await;
            if matches!(entry, Entry::Hopeless(_)) {
                return false;
            }
            let began = Instant::now();
            tries.lock().push(start.elapsed().as_secs());
            sleep(Duration::from_millis(1)).await;
            if works(who, start.elapsed().as_secs()) {
                gate.answered(began);
                return true;
            }
            fail();
        };
        let endings = join_all((0..5).map(attempt)).await;
        (tries.into_inner(), endings)
    }

    #[tokio::test(start_paused = true)]
    async fn e2_one_attempt_at_a_time_tries_after_a_growing_wait_and_then_all_go_on() {
        let (tries, endings) = outage(Cause::RateLimited, false, |_, second| second > 150).await;
        assert_eq!((tries, endings), (vec![2, 6, 14, 30, 62, 122, 182, 182, 182, 182, 182], vec![true; 5]));
    }

    #[tokio::test(start_paused = true)]
    async fn the_wait_ends_with_patience_and_sooner_for_an_endpoint_that_never_answered() {
        for (known, last) in [(true, 1742), (false, 30)] {
            let (tries, endings) = outage(Cause::Endpoint, known, |_, _| false).await;
            assert_eq!((tries.last(), endings), (Some(&last), vec![false; 5]));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_always_fails_keeps_nobody_else_out() {
        assert_eq!(outage(Cause::Endpoint, true, |who, _| who != 0).await.1, [false, true, true, true, true]);
    }
}

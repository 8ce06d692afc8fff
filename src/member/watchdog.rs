//! The clocks of one attempt, the same for every kind.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Activity, Answer, Limits};
use crate::model::{Fault, Text};

#[derive(Clone, Copy, Debug)]
struct Clock {
    /// When the attempt began, moved on by the time that it spent queued.
    began: Instant,
    progressed: Instant,
    queued: Option<Instant>,
    /// How many [`Hold`]s there are.
    holds: usize,
}

#[derive(Debug)]
pub struct IdleClock(watch::Sender<Clock>);

/// While it lives, silence is no trouble. The other limits run on.
pub struct Hold(watch::Sender<Clock>);

impl IdleClock {
    pub fn hold(&self) -> Hold {
        self.0.send_modify(|clock| clock.holds += 1);
        Hold(self.0.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.send_modify(|clock| (clock.holds, clock.progressed) = (clock.holds - 1, Instant::now()));
    }
}

#[derive(Clone, Copy)]
enum Limit {
    Idle,
    Hard,
    Deadline,
}

pub struct Watchdog {
    limits: Vec<(Limit, Duration)>,
    clock: watch::Sender<Clock>,
    stop: CancellationToken,
    halt: CancellationToken,
}

impl Watchdog {
    pub fn new(limits: Limits, shows_progress: bool, stop: &CancellationToken) -> Self {
        let idle = shows_progress.then_some(limits.idle);
        let limits = [(Limit::Deadline, limits.deadline), (Limit::Hard, limits.hard), (Limit::Idle, idle)];
        let now = Instant::now();
        Self {
            limits: limits.into_iter().filter_map(|(limit, length)| Some((limit, length?))).collect(),
            clock: watch::Sender::new(Clock { began: now, progressed: now, queued: None, holds: 0 }),
            stop: stop.clone(),
            halt: stop.child_token(),
        }
    }

    /// Fires on Stop and at a limit. The attempt must then wind up and return.
    pub fn halt(&self) -> &CancellationToken {
        &self.halt
    }

    pub fn idle_clock(&self) -> IdleClock {
        IdleClock(self.clock.clone())
    }

    pub fn observe(&self, activity: &Activity) {
        let now = Instant::now();
        match activity {
            Activity::Queued | Activity::Waiting(_) => {
                self.clock.send_modify(|clock| clock.queued = clock.queued.or(Some(now)))
            }
            Activity::Started => self.clock.send_modify(|clock| {
                clock.began += clock.queued.take().map_or(Duration::ZERO, |since| now - since);
                clock.progressed = now;
            }),
            Activity::Text(_)
            | Activity::Progress
            | Activity::ToolStarted { .. }
            | Activity::ToolEnded { .. }
            | Activity::Wrote(_) => {
                // Progress only moves a limit further off, so the timer need not wake for it.
                self.clock.send_if_modified(|clock| {
                    clock.progressed = now;
                    false
                });
            }
            Activity::Conversation(_)
            | Activity::Break
            | Activity::Ran { .. }
            | Activity::Heard(_)
            | Activity::Told(_)
            | Activity::Limited { .. }
            | Activity::Denied(_)
            | Activity::Retrying(_)
            | Activity::Usage(_)
            | Activity::Note(_) => {}
        }
    }

    /// Always waits for `attempt` to return. Stop outranks its result; a limit does not outrank finished work.
    pub async fn watch(&self, attempt: impl Future<Output = Result<Answer, Fault>>) -> Result<Answer, Fault> {
        let mut attempt = pin!(attempt);
        let result = tokio::select! {
            biased;
            fault = self.expiry() => {
                self.halt.cancel();
                attempt.await.map_err(|_| fault)
            }
            result = &mut attempt => result,
        };
        if self.stop.is_cancelled() { Err(Fault::cancelled()) } else { result }
    }

    async fn expiry(&self) -> Fault {
        let mut changes = self.clock.subscribe();
        loop {
            let clock = *changes.borrow_and_update();
            let running = self.limits.iter().filter(|_| clock.queued.is_none());
            let due = running.filter_map(|&(limit, length)| {
                let from = match limit {
                    Limit::Idle if clock.holds > 0 => return None,
                    Limit::Idle => clock.progressed,
                    Limit::Hard | Limit::Deadline => clock.began,
                };
                Some((from.checked_add(length)?, limit, length))
            });
            let next = due.min_by_key(|(at, ..)| *at);
            if let Some((_, limit, length)) = next.filter(|(at, ..)| *at <= Instant::now()) {
                return limit.fault(length);
            }
            let timer = async {
                match next {
                    Some((at, ..)) => sleep_until(at).await,
                    None => pending().await,
                }
            };
            tokio::select! {
                () = timer => {}
                _ = changes.changed() => {}
            }
        }
    }
}

impl Limit {
    fn fault(self, length: Duration) -> Fault {
        let Text { zh, en } = spell(length);
        match self {
            Self::Idle => fault!(
                IdleTimeout,
                "静默超时：{zh}没有任何进展，已终止。如果任务本来就会长时间没有输出，请调大 memberIdleMinutes。",
                "Ended after {en} without progress. If the task is silent that long by nature, raise memberIdleMinutes."
            ),
            Self::Hard => fault!(
                HardLimit,
                "已达到 {zh}的总时长上限，已终止。请拆小任务，或调大 memberHardLimitMinutes。",
                "Ended at the limit of {en}. Split the task, or raise memberHardLimitMinutes."
            ),
            Self::Deadline => fault!(
                Timeout,
                "超时：{zh}内没有完成。可以调大 reviewTimeoutSeconds（审校）或 imageTimeoutSeconds（生图）。",
                "Timed out after {en}. Raise reviewTimeoutSeconds for a review, or imageTimeoutSeconds for an image."
            ),
        }
    }
}

fn spell(length: Duration) -> Text {
    let seconds = length.as_millis() as f64 / 1000.0;
    let minutes = seconds / 60.0;
    if minutes.fract() == 0.0 {
        text!("{minutes} 分钟", "{minutes} min")
    } else {
        text!("{seconds} 秒", "{seconds} s")
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::model::Cause;

    const MINUTE: Duration = Duration::from_secs(60);
    const LIMITS: Limits =
        Limits { idle: Duration::from_secs(630), hard: Some(Duration::from_secs(21_600)), deadline: None };

    /// How, and after how many minutes, an attempt ends that does `each(minute)` for ever.
    async fn ending(limits: Limits, shows_progress: bool, each: impl Fn(u64) -> Activity) -> (Cause, u64) {
        let (began, watchdog) = (Instant::now(), Watchdog::new(limits, shows_progress, &CancellationToken::new()));
        let work = async {
            for minute in 0.. {
                watchdog.observe(&each(minute));
                sleep(MINUTE).await;
            }
        };
        let attempt = async {
            watchdog.halt().run_until_cancelled(work).await;
            Err(Fault::cancelled())
        };
        (watchdog.watch(attempt).await.unwrap_err().cause, began.elapsed().as_secs() / 60)
    }

    #[tokio::test(start_paused = true)]
    async fn p3_a_task_that_prints_once_a_minute_lives_until_the_hard_limit() {
        assert_eq!(ending(LIMITS, true, |_| Activity::Text(".".into())).await, (Cause::HardLimit, 360));
        assert!(!Cause::HardLimit.worth_retrying());
    }

    #[tokio::test(start_paused = true)]
    async fn p4_retries_are_not_progress() {
        assert_eq!(ending(LIMITS, true, |_| Activity::Retrying("500".into())).await, (Cause::IdleTimeout, 10));
    }

    #[tokio::test(start_paused = true)]
    async fn no_clock_runs_while_an_attempt_is_queued() {
        let each = |minute| match minute {
            ..1000 => Activity::Queued,
            1000 => Activity::Started,
            _ => Activity::Break,
        };
        assert_eq!(ending(LIMITS, true, each).await, (Cause::IdleTimeout, 1010));
        assert_eq!(ending(Limits { deadline: Some(5 * MINUTE), ..LIMITS }, true, each).await, (Cause::Timeout, 1005));
    }

    #[tokio::test(start_paused = true)]
    async fn a_kind_that_shows_no_progress_has_no_idle_limit() {
        let limits = Limits { deadline: Some(30 * MINUTE), ..LIMITS };
        assert_eq!(ending(limits, false, |_| Activity::Break).await, (Cause::Timeout, 30));
    }
}

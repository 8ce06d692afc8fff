//! The tries of one attempt, and what each hands to the next.

use std::pin::pin;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::gate::Gate;
use super::is_trouble;
use crate::member::{Activity, Answer, Job, Members, Sink};
use crate::model::{AttemptId, ConversationId, Fault};

/// How long a try that shows nothing keeps the other attempts waiting.
const SCOUT_LIMIT: Duration = Duration::from_secs(60);
const CONTINUE: &str = "# Continue\n\nThe model's endpoint was unavailable, and your turn was interrupted. Go on with \
    your task from where you were, and answer as it asks. Commands that were still running have been ended.";

pub struct Tries<'a> {
    job: Job,
    gate: &'a Gate,
    sink: Sink<'a>,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    conversation: Option<ConversationId>,
    /// Whether the model has answered in this attempt.
    answered: bool,
    /// The first failure since a request last succeeded.
    stuck: Option<Instant>,
    /// Steers that are in the conversation, which the model has not answered since.
    told: Vec<AttemptId>,
    /// The rate limit that ends the present try, and when it resets.
    limit: Option<(Fault, Option<Duration>)>,
}

impl<'a> Tries<'a> {
    pub fn new(job: &Job, gate: &'a Gate, sink: Sink<'a>) -> Self {
        Self { job: job.clone(), gate, sink, seen: Seen::default() }
    }

    pub fn stuck(&self) -> Option<Instant> {
        self.seen.stuck
    }

    /// Makes one try, and tells the gate how it went.
    pub async fn make(
        &mut self,
        members: &Members,
        mut scout: Option<MutexGuard<'_, ()>>,
        stop: &CancellationToken,
    ) -> Result<Answer, Fault> {
        let Self { job, gate, sink, seen } = self;
        let (began, cut, repeated) = (Instant::now(), stop.child_token(), seen.stuck.is_some());
        let (shared, alive) = (Mutex::new(&mut *seen), CancellationToken::new());
        let watch = |activity: Activity| {
            // Claude tells the price of earlier requests after one has failed.
            let completed = matches!(activity, Activity::Usage(usage) if usage.calls > 0);
            let output = completed || matches!(activity, Activity::Text(_) | Activity::ToolStarted { .. });
            if (output || activity == Activity::Progress) && !alive.is_cancelled() {
                alive.cancel();
                gate.answered(began);
            }
            let mut seen = shared.lock();
            if output {
                seen.answered = true;
                seen.told.drain(..).map(Activity::Heard).for_each(*sink);
            }
            match activity {
                Activity::Told(id) => return seen.told.push(id),
                Activity::Limited { fault, reset } if job.outfit.minds_limits() => {
                    let known = seen.limit.take().and_then(|(_, reset)| reset);
                    seen.limit = Some((fault, reset.max(known)));
                    return cut.cancel();
                }
                Activity::Limited { .. } => return,
                Activity::Conversation(ref id) => seen.conversation = Some(id.clone()),
                _ if completed => seen.stuck = None,
                _ => {}
            }
            sink(activity);
        };
        let result = {
            let mut run = pin!(members.run_kind(job, &watch, &cut));
            tokio::select! {
                result = &mut run => result,
                _ = alive.run_until_cancelled(sleep(SCOUT_LIMIT)) => {
                    scout.take();
                    run.await
                }
            }
        };
        let (fault, reset) = match (result, seen.limit.take()) {
            (Err(_), Some(limit)) => limit,
            (Err(fault), None) if is_trouble(&fault) => (fault, None),
            (result, _) => return result,
        };
        gate.failed(fault.clone(), reset);
        seen.stuck.get_or_insert_with(Instant::now);
        self.prepare_next(repeated);
        Err(fault)
    }

    fn prepare_next(&mut self, repeated: bool) {
        let (job, seen) = (&mut self.job, &mut self.seen);
        if !seen.answered && job.conversation.is_none() {
            // A new conversation has nothing to lose, and each try would leave a message in it.
            return seen.told.clear();
        }
        job.conversation = seen.conversation.take().or(job.conversation.take());
        // An agent that is ended at once may not have stored the task, so that is sent twice.
        if job.conversation.is_some() && (seen.answered || repeated) {
            (job.prompt, job.images) = (CONTINUE.into(), Vec::new());
        }
    }
}

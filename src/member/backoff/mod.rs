//! Waiting out rate limits and outages, the same for every kind.
//!
//! An attempt is one or more *tries*. A try that the endpoint fails is ended, so that its agent stops asking. The next
//! one continues its conversation when the endpoint's [`Gate`] lets it.

mod gate;
mod tries;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use jiff::ZonedDateTime;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::gate::{Entry, Gate, Trouble};
use self::tries::Tries;
use super::{Activity, Answer, Job, Members, Sink, deepseek};
use crate::model::{Cause, Fault, Kind, Text};

#[derive(Default)]
pub struct Gates(Mutex<HashMap<u64, Arc<Gate>>>);

impl Members {
    pub(super) async fn persist(&self, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
        let gate = stop.run_until_cancelled(self.gate_of(job)).await.ok_or_else(Fault::cancelled)?;
        let (mut tries, mut noted) = (Tries::new(job, &gate, sink), false);
        loop {
            let (stuck, shown) = (tries.stuck(), Mutex::new(None));
            let show = |trouble: &Trouble| {
                if shown.lock().replace(trouble.fault.clone()).is_none() && stuck.is_some() {
                    sink(Activity::Break);
                }
                sink(Activity::Waiting(waiting(trouble)));
            };
            let entry = match job.outfit.has_fallback {
                true => gate.enter_now()?,
                false => {
                    let entry = gate.enter(job.outfit.patience, stuck, show);
                    stop.run_until_cancelled(entry).await.ok_or_else(Fault::cancelled)?
                }
            };
            let waited = shown.into_inner();
            if waited.is_some() || stuck.is_some() {
                sink(Activity::Started);
            }
            if let Some(fault) = waited.filter(|_| !std::mem::replace(&mut noted, true)) {
                sink(Activity::Note(text!("曾等待接口恢复", "Waited for the endpoint").because(&fault.text)));
            }
            let scout = match entry {
                Entry::Hopeless(fault) if stuck.is_some() => return Err(given_up(fault)),
                // It gets one try: the user may have seen to the cause.
                Entry::Open | Entry::Hopeless(_) => None,
                Entry::Scout(scout) => Some(scout),
            };
            let waits = !job.outfit.has_fallback && !job.outfit.patience.is_zero();
            match tries.make(self, scout, stop).await {
                Err(fault) if waits && is_trouble(&fault) => {}
                result => return result,
            }
        }
    }

    /// Relays serve each vendor from another upstream, and limit each key by itself. An ACP agent is its own endpoint.
    async fn gate_of(&self, job: &Job) -> Arc<Gate> {
        let provider = match (job.kind, &job.provider) {
            (Kind::Deepseek, None) => deepseek::route(&self.host, job).await.ok().map(|(provider, _)| provider),
            (_, provider) => provider.clone(),
        };
        let endpoint = job.endpoint.as_ref().map(|endpoint| (&endpoint.base, endpoint.key.expose_secret()));
        let mut hasher = DefaultHasher::new();
        (job.kind, provider, endpoint, format!("{:?}", job.launch)).hash(&mut hasher);
        self.gates.0.lock().entry(hasher.finish()).or_default().clone()
    }
}

fn is_trouble(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::RateLimited | Cause::Endpoint)
}

fn waiting(trouble: &Trouble) -> Text {
    // Rounded up, so that the time is not already past.
    let left = trouble.until.saturating_duration_since(Instant::now()) + Duration::from_millis(999);
    let time = ZonedDateTime::now().saturating_add(left).strftime("%H:%M:%S").to_string();
    text!("等到 {time} 再试", "Waiting until {time} to try again").because(&trouble.fault.text)
}

fn given_up(fault: Fault) -> Fault {
    let lead = text!("不再等待（见 endpointWaitMinutes）", "No longer waiting (see endpointWaitMinutes)");
    Fault { text: lead.because(&fault.text), ..fault }
}

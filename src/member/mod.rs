//! Members: one way to run an attempt, whatever the agent behind it.

mod acp;
mod backoff;
mod calls;
mod claude;
mod cli;
mod codex;
pub mod deepseek;
mod image;
mod job;
mod mcp;
mod outfit;
mod permission;
mod picture;
pub mod served;
mod watchdog;

use std::sync::Arc;

use calls::Calls;
pub use job::*;
pub use outfit::*;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use watchdog::Watchdog;

use crate::config::{Env, Paths};
use crate::model::{Capabilities, Fault, Kind};
use crate::ports::Host;
use crate::process::Supervisor;

/// What every kind works with.
pub struct Members {
    pub paths: Paths,
    pub env: Arc<Env>,
    pub host: Host,
    pub supervisor: Supervisor,
    pub children: deepseek::Children,
    gates: backoff::Gates,
}

impl Members {
    pub fn new(paths: Paths, env: Arc<Env>, host: Host, supervisor: Supervisor) -> Self {
        Self { paths, env, host, supervisor, children: deepseek::Children::default(), gates: backoff::Gates::default() }
    }

    /// Runs one attempt under the watchdog. When it returns, every process the attempt started is gone.
    pub async fn run(&self, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
        if stop.is_cancelled() {
            return Err(Fault::cancelled());
        }
        let can = Capabilities::of(job.kind);
        let watchdog = Watchdog::new(job.limits, can.shows_progress, stop);
        let waiting = Mutex::new(None);
        let sink: Sink = &|activity| {
            watchdog.observe(&activity);
            // An agent may go on with other calls while one waits for the user. The wait must stay in sight.
            let reminder = match &activity {
                Activity::Waiting(_) | Activity::Started => {
                    *waiting.lock() = Some(activity.clone()).filter(|it| *it != Activity::Started);
                    None
                }
                _ => waiting.lock().clone(),
            };
            [activity].into_iter().chain(reminder).for_each(sink);
        };
        if !can.queues {
            sink(Activity::Started);
        }
        job.outfit.shortfalls(job.kind).into_iter().map(Activity::Note).for_each(sink);
        let (stop, mut job) = (watchdog.halt(), job.clone());
        let calls = job.outfit.toolbox.take().map(|toolbox| Calls::new(toolbox, watchdog.idle_clock(), stop));
        job.outfit.toolbox = calls.clone().map(|calls| calls as _);
        // Servers have their own limit for starting, and that time is not the member's silence.
        let starting = watchdog.idle_clock().hold();
        let servers = mcp::Servers::connect(self, &mut job, sink, stop).await;
        drop(starting);
        let result = watchdog.watch(self.persist(&job, sink, stop)).await;
        if let Some(calls) = calls {
            calls.end().await;
        }
        servers.close().await;
        result
    }

    async fn run_kind(&self, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
        match job.kind {
            Kind::Codex => codex::run(self, job, sink, stop).await,
            Kind::Claude => claude::run(self, job, sink, stop).await,
            Kind::Deepseek => deepseek::run(self, job, sink, stop).await,
            Kind::Image => image::run(self, job, sink, stop).await,
            Kind::Acp | Kind::Gemini => acp::run(self, job, sink, stop).await,
        }
    }
}

//! Members: one way to run an attempt, whatever the agent behind it.

mod acp;
mod calls;
mod claude;
mod cli;
mod codex;
pub mod deepseek;
mod image;
mod job;
mod outfit;
mod picture;
pub mod served;
mod watchdog;

use std::sync::Arc;

use calls::Calls;
pub use job::*;
pub use outfit::*;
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
}

impl Members {
    pub fn new(paths: Paths, env: Arc<Env>, host: Host, supervisor: Supervisor) -> Self {
        Self { paths, env, host, supervisor, children: deepseek::Children::default() }
    }

    /// Runs one attempt under the watchdog. When it returns, every process the attempt started is gone.
    pub async fn run(&self, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
        if stop.is_cancelled() {
            return Err(Fault::cancelled());
        }
        let can = Capabilities::of(job.kind);
        let watchdog = Watchdog::new(job.limits, can.shows_progress, stop);
        let sink: Sink = &|activity| {
            watchdog.observe(&activity);
            sink(activity);
        };
        if !can.queues {
            sink(Activity::Started);
        }
        job.outfit.shortfalls(job.kind).into_iter().map(Activity::Note).for_each(sink);
        let (stop, mut job) = (watchdog.halt(), job.clone());
        let calls = job.outfit.toolbox.take().map(|toolbox| Calls::new(toolbox, watchdog.idle_clock(), stop));
        job.outfit.toolbox = calls.clone().map(|calls| calls as _);
        let result = watchdog.watch(self.run_kind(&job, sink, stop)).await;
        if let Some(calls) = calls {
            calls.end().await;
        }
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

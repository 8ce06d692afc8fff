//! Members: one way to run an attempt, whatever the agent behind it.

mod claude;
mod cli;
mod codex;
pub mod deepseek;
mod image;
mod job;
mod outfit;
mod picture;
mod watchdog;

use std::sync::Arc;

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
        let stop = watchdog.halt();
        let attempt = async {
            match job.kind {
                Kind::Codex => codex::run(self, job, sink, stop).await,
                Kind::Claude => claude::run(self, job, sink, stop).await,
                Kind::Deepseek => deepseek::run(self, job, sink, stop).await,
                Kind::Image => image::run(self, job, sink, stop).await,
                Kind::Gemini => Err(fault!(
                    Setup,
                    "不支持 gemini 成员。请把这个成员改成 codex、claude 或 deepseek。",
                    "gemini members are not supported. Change this member's kind to codex, claude or deepseek."
                )),
            }
        };
        watchdog.watch(attempt).await
    }
}

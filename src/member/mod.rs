//! Members: one way to run an attempt, whatever the agent behind it.

pub mod deepseek;
mod job;

use std::sync::Arc;

pub use job::*;
use tokio_util::sync::CancellationToken;

use crate::config::{Env, Paths};
use crate::model::{Fault, Kind};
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
        match job.kind {
            Kind::Deepseek => deepseek::run(self, job, sink, stop).await,
            kind => Err(fault!(Setup, "这个版本不能运行 {kind} 成员", "This version cannot run {kind} members")),
        }
    }
}

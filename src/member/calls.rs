//! An attempt's calls to its toolbox. Whoever makes them, they hold the idle clock and end with the attempt.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Toolbox;
use super::watchdog::IdleClock;
use crate::ports::ChildTool;

#[derive(Debug)]
pub struct Calls {
    toolbox: Arc<dyn Toolbox>,
    idle: IdleClock,
    running: TaskTracker,
    ended: CancellationToken,
}

impl Calls {
    pub fn new(toolbox: Arc<dyn Toolbox>, idle: IdleClock, halt: &CancellationToken) -> Arc<Self> {
        Arc::new(Self { toolbox, idle, running: TaskTracker::new(), ended: halt.child_token() })
    }

    /// Aborts the calls that are still running, and waits for them.
    pub async fn end(&self) {
        self.ended.cancel();
        self.running.close();
        self.running.wait().await;
    }
}

impl Toolbox for Calls {
    fn tools(&self) -> Vec<ChildTool> {
        self.toolbox.tools()
    }

    /// The call has a task of its own, so it is awaited even if its caller hangs up.
    fn call(
        &self,
        name: String,
        arguments: Value,
        abandoned: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>> {
        let (toolbox, hold, abort) = (self.toolbox.clone(), self.idle.hold(), self.ended.child_token());
        let task = self.running.spawn(async move {
            let _hold = hold;
            if abort.is_cancelled() {
                return Err("This task has ended.".into());
            }
            let mut call = toolbox.call(name, arguments, abort.clone());
            tokio::select! {
                result = &mut call => return result,
                () = abandoned.cancelled() => abort.cancel(),
            }
            call.await
        });
        task.map(|joined| joined.unwrap_or_else(|cause| Err(format!("The tool failed: {cause}")))).boxed()
    }
}

//! A run as the rest of the engine holds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{mpsc, oneshot, watch};

use crate::flow::council::Target;
use crate::model::*;

pub(super) type Stop = (Target, oneshot::Sender<usize>);

/// A run of this engine that is going.
#[derive(Clone)]
pub(super) struct Handle {
    pub id: RunId,
    pub session: SessionId,
    pub tool_call_id: Option<String>,
    stops: mpsc::UnboundedSender<Stop>,
    ending: watch::Receiver<Option<Result<()>>>,
    /// Whether the session's agent must still be told of the end.
    owes_notice: Arc<AtomicBool>,
}

impl Handle {
    /// With the run's own ends: where requests to stop arrive, and where it says that it has ended.
    pub fn new(run: &RunView) -> (Self, mpsc::UnboundedReceiver<Stop>, watch::Sender<Option<Result<()>>>) {
        let ((stops, requests), (end, ending)) = (mpsc::unbounded_channel(), watch::channel(None));
        let (id, session, tool_call_id) = (run.run_id.clone(), run.session_id.clone(), run.tool_call_id.clone());
        (Self { id, session, tool_call_id, stops, ending, owes_notice: Arc::default() }, requests, end)
    }

    /// Returns how many tasks were stopped, once their processes are gone.
    pub async fn cancel(&self, target: Target) -> usize {
        let (whole, (reply, stopped)) = (matches!(target, Target::Run), oneshot::channel());
        // A run that has just ended takes no message, and has nothing to stop.
        let _ = self.stops.send((target, reply));
        let stopped = stopped.await.unwrap_or_default();
        if whole {
            let _ = self.ended().await;
        }
        stopped
    }

    /// An error says why the run was cut short.
    pub async fn ended(&self) -> Result<()> {
        let mut ending = self.ending.clone();
        let ending = ending.wait_for(Option::is_some).await.ok().and_then(|ending| ending.clone());
        ending.unwrap_or_else(|| {
            Err(error!(Internal, "内部错误：任务意外终止", "Internal error: the run ended unexpectedly"))
        })
    }

    /// Cancels the notice, and says whether one was due.
    pub fn silence(&self) -> bool {
        self.owes_notice.swap(false, Ordering::SeqCst)
    }

    pub fn owe_notice(&self) {
        self.owes_notice.store(true, Ordering::SeqCst);
    }
}

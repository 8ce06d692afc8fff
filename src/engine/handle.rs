//! A run as the rest of the engine holds it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::flow::course::{Course, Target};
use crate::model::*;

/// Runs on the run's own task. If it returns a reply, it has changed the run, and that is called with the commit.
pub(super) type Act = Box<dyn FnOnce(&mut Course) -> Option<Reply> + Send>;
pub(super) type Reply = Box<dyn FnOnce(Result<()>) + Send + Sync>;

/// A run of this engine that is going.
#[derive(Clone)]
pub(super) struct Handle {
    pub id: RunId,
    pub session: SessionId,
    pub tool_call_id: Option<String>,
    pub way: Way,
    pub accounts: Vec<Account>,
    /// Where members without a directory of their own work.
    pub dir: PathBuf,
    lasts: bool,
    acts: mpsc::UnboundedSender<Act>,
    /// Ends every attempt and leaves the run interrupted.
    pub halt: CancellationToken,
    busy: watch::Receiver<bool>,
    ending: watch::Receiver<Option<Result<()>>>,
    /// Whether the session's agent must still be told of the end.
    owes_notice: Arc<AtomicBool>,
}

/// The run's own ends of a handle.
pub(super) struct Ends {
    pub acts: mpsc::UnboundedReceiver<Act>,
    pub busy: watch::Sender<bool>,
    pub end: watch::Sender<Option<Result<()>>>,
}

impl Handle {
    pub fn new(course: &Course, halt: CancellationToken) -> (Self, Ends) {
        let ((acts, requests), (end, ending)) = (mpsc::unbounded_channel(), watch::channel(None));
        let (run, lasts, (set_busy, busy)) = (&course.run.head.view, course.lasts(), watch::channel(true));
        let (id, session, tool_call_id) = (run.run_id.clone(), run.session_id.clone(), run.tool_call_id.clone());
        let owes_notice = Arc::default();
        let handle = Self {
            id,
            session,
            tool_call_id,
            way: run.way,
            accounts: Account::all_of(run),
            dir: course.terms(None).dir,
            lasts,
            acts,
            halt,
            busy,
            ending,
            owes_notice,
        };
        (handle, Ends { acts: requests, busy: set_busy, end })
    }

    /// Applies `op`. If it succeeds and `changes`, this returns when that is stored and the attempts that it stopped
    /// are gone. A run that has ended gives `op` back.
    pub async fn offer<T: Send + Sync + 'static, F: FnOnce(&mut Course) -> Result<T> + Send + 'static>(
        &self,
        op: F,
        changes: bool,
    ) -> Result<Result<T>, F> {
        let (kept, (reply, result)) = (Arc::new(Mutex::new(Some(op))), oneshot::channel());
        let op = kept.clone();
        // Neither the run nor the caller need still be there.
        let _ = self.acts.send(Box::new(move |course| {
            let op = op.lock().take()?;
            match op(course) {
                Ok(value) if changes => Some(Box::new(move |stored| drop(reply.send(stored.map(|()| value))))),
                unchanged => reply.send(unchanged).ok().and(None),
            }
        }));
        match result.await {
            Ok(result) => Ok(result),
            Err(_) => kept.lock().take().map_or(Ok(Err(super::closed())), Err),
        }
    }

    /// As [`Self::offer`], for a caller to whom a run that has ended is of no use.
    pub async fn act<T: Send + Sync + 'static>(
        &self,
        op: impl FnOnce(&mut Course) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let id = &self.id;
        self.offer(op, true).await.unwrap_or_else(|_| Err(error!(Conflict, "{id} 已经结束", "{id} has ended")))
    }

    /// Returns how many tasks were stopped, once their processes are gone. A run that lasts loses none of its tasks:
    /// it is left interrupted.
    pub async fn cancel(&self, target: Target) -> usize {
        let whole = matches!(target, Target::Run);
        let stopped = if whole && self.lasts {
            let running = self.offer(|course| Ok(course.running()), false).await;
            self.halt.cancel();
            running.unwrap_or(Ok(0))
        } else {
            self.act(move |course| Ok(course.cancel(&target))).await
        };
        if whole {
            let _ = self.ended().await;
        }
        // A run that has just ended has nothing to stop.
        stopped.unwrap_or_default()
    }

    /// Whether anything of it is running, or still to be told to the session's agent.
    pub fn is_busy(&self) -> bool {
        *self.busy.borrow()
    }

    pub async fn at_rest(&self) {
        // It fails when the run has ended.
        let _ = self.busy.clone().wait_for(|busy| !busy).await;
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

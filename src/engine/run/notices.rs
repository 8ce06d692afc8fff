//! Takes a run's messages to the session's own agent, in order, while the run goes on.

use std::future::pending;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use crate::engine::Core;
use crate::flow::course::{Course, Notice};
use crate::model::*;
use crate::ports::{HostNotice, HostRequest};

pub(super) enum Errand {
    Delivered(Vec<AttemptId>),
    /// The agent has ended its turn, so it will add no more tasks before it hears how things stand.
    AgentIdle,
    /// The host could not reach the agent. The mail stays, up to this id, until there is more.
    Failed(Option<AttemptId>),
}

/// The lock only makes the future shareable.
type Trip = Option<Mutex<BoxFuture<'static, Errand>>>;

#[derive(Default)]
pub(super) struct Courier {
    delivering: Trip,
    watching: Trip,
    stuck_at: Option<AttemptId>,
}

impl Courier {
    pub fn is_delivering(&self) -> bool {
        self.delivering.is_some()
    }

    pub fn is_out(&self) -> bool {
        self.delivering.is_some() || self.watching.is_some()
    }

    /// Starts whatever the run now calls for.
    pub fn send(&mut self, core: &Arc<Core>, course: &Course) {
        let (view, host) = (&course.run.head.view, core.host.clone());
        let (session_id, last) =
            (view.session_id.clone(), course.unread(Party::Parent).last().map(|last| last.attempt));
        if !course.owes_rest_notice() {
            self.watching = None;
        } else if self.watching.is_none() {
            let (host, request) = (host.clone(), HostRequest::Idle { session_id: session_id.clone() });
            // If the session cannot be found, delivery says so.
            self.watching =
                Some(Mutex::new(async move { host.ask::<()>(request).map(|_| Errand::AgentIdle).await }.boxed()));
        }
        if self.delivering.is_some() || last <= self.stuck_at {
            return;
        }
        let (run, notices) = (view.run_id.clone(), course.notices());
        let ids = notices.iter().map(|notice| notice.id).collect();
        let wrap = |Notice { id, summary, text, doubtful }| HostNotice {
            id: format!("{run}-m{}", id.0),
            summary,
            text,
            doubtful,
        };
        let request = HostRequest::Deliver { session_id, notices: notices.into_iter().map(wrap).collect() };
        let deliver = async move {
            let sent =
                host.ask::<()>(request).await.inspect_err(|cause| host.log(format!("mail of {run} waits: {cause}")));
            sent.map_or(Errand::Failed(last), |()| Errand::Delivered(ids))
        };
        self.delivering = Some(Mutex::new(deliver.boxed()));
    }

    pub async fn next(&mut self) -> Errand {
        async fn end(trip: &mut Trip) -> Errand {
            let Some(future) = trip else { return pending().await };
            let errand = future.get_mut().await;
            *trip = None;
            errand
        }
        tokio::select! {
            errand = end(&mut self.delivering) => errand,
            errand = end(&mut self.watching) => errand,
        }
    }

    pub fn complete(&mut self, errand: Errand, course: &mut Course) {
        match errand {
            Errand::Delivered(ids) => course.mark_delivered(Party::Parent, &ids),
            Errand::AgentIdle => course.announce_rest(),
            Errand::Failed(last) => self.stuck_at = last,
        }
    }
}

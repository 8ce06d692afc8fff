//! The role chain. The models drive it, so there is no loop here: each call reads the round, looks at the project,
//! and applies one rule of [`crate::flow::chain`] inside one transaction.

mod bench;
mod calls;
mod close;
mod dispatch;
mod http;
mod import;
mod rounds;
mod routing;
mod sight;
mod tools;
mod watch;
mod witness;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use calls::*;
use parking_lot::Mutex;
pub(super) use witness::Witness;

use crate::model::chain::*;
use crate::model::{Error, SessionId, Text, TreeId};

type Answer<T = serde_json::Value> = Result<T, crate::flow::chain::Refusal>;

/// What the chain holds in memory. None of it has to outlast the process.
#[derive(Default)]
pub(super) struct Chain {
    /// Why it could not register, if it could not.
    off: Mutex<Option<Text>>,
    sessions: Arc<Mutex<HashMap<SessionId, ChainSession>>>,
    /// The project of the session that spoke last.
    latest: Mutex<Option<PathBuf>>,
    /// For each reviewer: the files as they were when its turn began.
    reading: Mutex<HashMap<SessionId, TreeId>>,
    /// The questions on the cards that are showing, by round.
    asking: Mutex<Vec<(String, String)>>,
    running: Mutex<HashMap<(SessionId, String), watch::Running>>,
    benches: Mutex<HashMap<(PathBuf, SessionId), bench::Bench>>,
    witnesses: Mutex<HashMap<SessionId, tokio::sync::mpsc::UnboundedSender<witness::Event>>>,
    /// Held by the dispatched member that is writing the project.
    pens: Mutex<HashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>>,
    catalog: tokio::sync::Mutex<Option<(std::time::Instant, ModelCatalog)>>,
}

/// Who calls a tool: a root session, or a member that was dispatched below one.
#[derive(Clone, Debug)]
struct Caller {
    actor: Actor,
    root: SessionId,
    project: PathBuf,
    /// The attempt that a member calls from.
    post: Option<super::served::Post>,
    /// The host's turn that a root session calls from.
    turn: Option<u64>,
}

fn outsider() -> Error {
    error!(RoleDenied, "本会话不属于角色链", "This session is not in the role chain")
}

fn stale() -> Error {
    error!(StaleAttempt, "你的任务已经结束", "Your task has ended")
}

impl Caller {
    fn is_root(&self) -> bool {
        self.actor.session == self.root
    }
}

impl Chain {
    pub fn role_of(&self, session: &SessionId) -> Option<ChainRole> {
        self.sessions.lock().get(session).map(|state| state.role)
    }

    fn caller(&self, session: &SessionId) -> Option<Caller> {
        let ChainSession { role, project, .. } = self.sessions.lock().get(session)?.clone();
        Some(Caller {
            actor: Actor { role, session: session.clone() },
            root: session.clone(),
            project,
            post: None,
            turn: None,
        })
    }
}

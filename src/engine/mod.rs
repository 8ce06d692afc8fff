//! Commits decisions, then performs them, and answers queries.
//!
//! Each run is a task that owns its [`crate::flow::course::Course`]. Whatever happens to the run reaches that task
//! as a message, becomes a commit, and only then starts or stops anything or shows in a page.

mod attempt;
mod budget;
mod calls;
mod chain;
mod control;
mod delegate;
mod desk;
mod edits;
mod feed;
mod handle;
mod history;
mod job;
mod kept;
mod live;
mod overlap;
mod replies;
mod roles;
mod routes;
mod run;
mod served;
mod services;
mod sessions;
mod site;
mod slots;
mod stage;
mod state;
mod team;
mod tools;
mod verify;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

pub use calls::*;
use parking_lot::{Mutex, RwLock};
pub use replies::*;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::Paths;
use crate::flow::tools::definitions;
use crate::member::Members;
use crate::model::*;
use crate::ports::{Access, Host};
use crate::process::{Supervisor, blocking};

#[derive(Clone)]
pub struct Engine(Arc<Core>);

struct Core {
    paths: Paths,
    profile: Extra,
    headless: bool,
    host: Host,
    owner: OwnerId,
    members: Members,
    snapshot: RwLock<Arc<state::Snapshot>>,
    /// Held while `council.json` is read or changed, so that snapshots are set in the file's order.
    editing: tokio::sync::Mutex<()>,
    store: tokio::sync::OnceCell<Arc<Mutex<state::Store>>>,
    /// Held from a commit to its publication, and while a page catches up, so that none misses an event.
    publishing: tokio::sync::Mutex<()>,
    /// Held while a run that has ended is undone, has its work applied, or is taken up again.
    amending: tokio::sync::Mutex<()>,
    feed: feed::Feed,
    runs: Mutex<HashMap<RunId, handle::Handle>>,
    /// Members whose standing conversation in a session is in use.
    leases: Mutex<HashSet<(MemberId, SessionId)>>,
    landed_checks: Mutex<HashMap<(PathBuf, Access), Weak<site::LandedChecks>>>,
    sessions: Mutex<HashMap<SessionId, sessions::Session>>,
    ocr_probe: roles::Probe,
    leads: tokio::sync::Semaphore,
    archived: Mutex<Vec<SessionId>>,
    tool_calls: Mutex<HashMap<(SessionId, String), CancellationToken>>,
    caches: services::Caches,
    budgets: budget::Budgets,
    slots: slots::Slots,
    chain: chain::Chain,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Engine {
    /// Needs a tokio runtime. It writes nothing until [`Call::Start`].
    pub fn new(Options { home, profile, env, headless }: Options, host: Host) -> Self {
        let (paths, owner) = (Paths { home }, OwnerId::random());
        let profile = profile.as_object().cloned().unwrap_or_default();
        let supervisor = Supervisor::new(&paths.owners(), &owner);
        let core = Arc::new(Core {
            snapshot: RwLock::new(Arc::new(state::Snapshot::first(&paths, &profile))),
            members: Members::new(paths.clone(), Arc::new(env), host.clone(), supervisor),
            feed: feed::Feed::new(host.clone()),
            paths,
            profile,
            headless,
            host,
            owner,
            editing: Default::default(),
            store: Default::default(),
            publishing: Default::default(),
            amending: Default::default(),
            runs: Default::default(),
            leases: Default::default(),
            landed_checks: Default::default(),
            sessions: Default::default(),
            ocr_probe: Default::default(),
            leads: tokio::sync::Semaphore::new(roles::MAX_LEADS),
            archived: Default::default(),
            tool_calls: Default::default(),
            caches: Default::default(),
            budgets: Default::default(),
            slots: Default::default(),
            chain: Default::default(),
            closing: Default::default(),
            tasks: Default::default(),
        });
        core.in_background(|core| async move { core.feed.pump().await });
        core.tasks.spawn(core.clone().keep_budgets());
        Self(core)
    }

    pub async fn call(&self, call: Call) -> Result<Value> {
        let core = &self.0;
        // Taken before the check, so that `close` either waits for this call or is seen here.
        let _open = core.tasks.token();
        if core.closing.is_cancelled() {
            return Err(closed());
        }
        match call {
            Call::Start => core.start().await,
            Call::Chain { session_id, event } => return core.chain_event(session_id, event).await,
            Call::ChainOff { cause } => core.chain_is_off(&cause),
            Call::Http(request) if request.url.starts_with("/role-chain/") => {
                return Ok(json!(core.serve_table(&request).await));
            }
            Call::Http(request) => return Ok(json!(core.serve(request).await)),
            Call::CloseStream { stream } => core.feed.unsubscribe(stream),
            Call::Tool(call) => return Ok(json!(core.use_tool(call).await?)),
            Call::AbortTool { session_id, call_id } => {
                core.tool_calls.lock().get(&(session_id, call_id)).inspect(|call| call.cancel());
            }
            Call::Command { session_id, name, input } if name == "team" => {
                return Ok(json!(core.team_command(session_id, input.trim()).await?));
            }
            Call::Command { session_id, input, .. } => return Ok(json!(core.command(session_id, input.trim()).await?)),
            Call::SessionOpened { session_id, blank } => core.open_session(&session_id, blank).await?,
            Call::SessionStopped { session_id } => core.stop_session(&session_id).await,
            Call::Linger { session_id } => core.linger(&session_id).await,
            Call::Archived { session_ids } => core.follow_archive(session_ids).await?,
        }
        Ok(Value::Null)
    }

    pub fn query(&self, query: Query) -> Result<Value> {
        let core = &self.0;
        Ok(match query {
            Query::Manifest => json!(manifest()),
            Query::Chain => json!(core.chain_manifest()),
            Query::ChainGuard { role, tool } => json!(core.chain_guard(role, &tool)),
            Query::Session { session_id } => json!(core.setup(&session_id)),
            Query::Guard { session_id, tool, last_user_message } => {
                json!(core.guard(&session_id, &tool, &last_user_message))
            }
            Query::MemberGuard { child_id, tool, arguments } => {
                json!(core.members.children.guard(&child_id, &tool, &arguments))
            }
        })
    }

    /// Returns when every process and subagent is gone. Runs that were going are stored as interrupted.
    pub async fn close(&self) {
        let core = &self.0;
        core.closing.cancel();
        core.tasks.close();
        core.tasks.wait().await;
        core.save_budgets().await;
        core.members.supervisor.close().await;
        core.store.get().inspect(|store| store.lock().release());
    }
}

impl Core {
    /// Runs `work` until it ends or the engine closes.
    fn in_background<F: Future + Send + 'static>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) {
        let (work, closing) = (work(self.clone()), self.closing.clone());
        self.tasks.spawn(async move { drop(closing.run_until_cancelled(work).await) });
    }
}

fn closed() -> Error {
    error!(Closed, "插件正在卸载", "The plugin is unloading")
}

fn manifest() -> Manifest {
    let define = |(name, description, parameters): crate::flow::tools::Definition| ToolDefinition {
        name: name.into(),
        description: description.into(),
        parameters: parameters(),
    };
    let commands = [
        ("council", "把需求直接交给小组 · Hand a request straight to the group", "需求 · request"),
        ("team", "进入团队模式 · Switch to team mode", "需求，或 off · request, or off"),
    ];
    let commands = commands
        .map(|(name, about, hint)| CommandDefinition {
            name: name.into(),
            description: about.into(),
            hint: hint.into(),
        })
        .into();
    Manifest { tools: definitions().map(define).collect(), commands, max_body: MAX_BODY }
}

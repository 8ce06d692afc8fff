//! What `js/host/chain` tells the engine and asks of it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::watch::Ran;
use crate::engine::{Core, ToolDefinition};
use crate::flow::chain::routing::ModelRequest;
use crate::flow::chain::{Refusal, both, matrix, persona};
use crate::model::chain::*;
use crate::model::{Result, SessionId, Usage};

/// About a root session on one of the presets. Only the requests have a reply.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "what", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum ChainEvent {
    /// Without a role, it has moved to another preset.
    Seated {
        role: Option<ChainRole>,
        project: PathBuf,
    },
    Unloaded,
    /// Reply: the [`RoleRoute`] to take instead, or `null`.
    Request {
        request: ModelRequest,
        first_of_turn: bool,
    },
    /// The same for an agent that was dispatched below the session.
    MemberRequest {
        role: ChainRole,
        config: RoleRoute,
    },
    Spent {
        input: u64,
        output: u64,
    },
    /// The host's shell is about to run a command.
    Began {
        id: String,
        command: String,
    },
    /// Without `ran` it never started, or was stopped on purpose.
    Ended {
        id: String,
        ran: Option<Ran>,
    },
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ChainManifest {
    pub presets: Vec<RolePreset>,
    /// If another plugin has one of these tools, the chain stays off.
    pub reserved: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct RolePreset {
    pub role: ChainRole,
    pub description: String,
    pub persona: String,
    pub host_tools: Vec<String>,
    /// As the `chainProtocol` setting now stands, like `prompt`.
    pub tools: Vec<ToolDefinition>,
    pub prompt: String,
}

pub(super) fn define(tool: &matrix::Tool) -> ToolDefinition {
    ToolDefinition { name: tool.name.into(), description: tool.description.into(), parameters: (tool.parameters)() }
}

impl Core {
    pub(super) fn protocol_is_on(&self) -> bool {
        self.snapshot().settings.chain_protocol
    }

    pub(in crate::engine) fn chain_manifest(&self) -> ChainManifest {
        let protocol = self.protocol_is_on();
        let preset = |role| RolePreset {
            role,
            description: both(&persona::summary(role)),
            persona: persona::persona(role),
            host_tools: matrix::host_tools(role),
            tools: matrix::served(role, protocol).map(define).collect(),
            prompt: if protocol { persona::protocol(role) } else { String::new() },
        };
        ChainManifest { presets: ChainRole::ALL.map(preset).into(), reserved: matrix::reserved() }
    }

    pub(in crate::engine) fn chain_guard(&self, role: ChainRole, tool: &str) -> Option<String> {
        matrix::allow(role, self.protocol_is_on(), tool).err().map(|error| Refusal::from(error).to_json().to_string())
    }

    pub(in crate::engine) fn chain_is_off(&self, cause: &str) {
        let why = text!(
            "角色链没有启用，插件的其余部分不受影响：{cause}。如果装了 dsh-workflow，请先移除它",
            "The role chain is off, and the rest of the plugin works: {cause}. If dsh-workflow is installed, remove it"
        );
        self.host.log(&why.en);
        *self.chain.off.lock() = Some(why);
    }

    pub(in crate::engine) async fn chain_event(
        self: &Arc<Self>,
        session: SessionId,
        event: ChainEvent,
    ) -> Result<Value> {
        match (event, self.chain.caller(&session)) {
            (ChainEvent::Seated { role, project }, _) => self.seat_session(&session, role, project).await?,
            (_, None) => {}
            (ChainEvent::Unloaded, Some(caller)) => self.chain.unload(&caller.root),
            (ChainEvent::Request { request, first_of_turn }, Some(caller)) => {
                if first_of_turn {
                    self.begin_reading(&caller).await;
                }
                return Ok(json!(self.route_request(&caller, &request).await?));
            }
            (ChainEvent::MemberRequest { role, config }, Some(caller)) => {
                return Ok(json!(self.route_member(&caller, role, &config).await?));
            }
            (ChainEvent::Spent { input, output }, Some(caller)) => {
                self.meter(&caller.project, Usage { calls: 1, input, output, cost_usd: None }).await?;
            }
            (ChainEvent::Began { id, command }, Some(caller)) => self.command_began(&caller, id, command).await?,
            (ChainEvent::Ended { id, ran }, Some(caller)) => self.command_ended(&caller, id, ran).await?,
        }
        Ok(Value::Null)
    }

    /// Brings a session's stored role into memory. A page can show a session that the host has not loaded.
    pub(in crate::engine) async fn recall_role(&self, session: &SessionId) -> Result<()> {
        let id = session.clone();
        if let Some(state) = self.read(move |tables| tables.chain_session(&id)).await? {
            self.chain.sessions.lock().entry(session.clone()).or_insert(state);
        }
        Ok(())
    }

    async fn seat_session(&self, session: &SessionId, role: Option<ChainRole>, project: PathBuf) -> Result<()> {
        // A database that cannot be read is reported by the first tool that needs it, which takes a role.
        let recalled = self.recall_role(session).await;
        let project = project.canonicalize().unwrap_or(project);
        let old = self.chain.sessions.lock().get(session).cloned();
        let new = role.map(|role| match old.clone() {
            Some(old) => ChainSession { role, project, ..old },
            None => ChainSession::new(role, project),
        });
        if new != old {
            match new {
                Some(state) => self.chain.sessions.lock().insert(session.clone(), state),
                None => self.chain.sessions.lock().remove(session),
            };
            self.announce();
            self.store_session(session).await?;
        }
        recalled
    }

    pub(super) fn with_session<T>(
        &self,
        session: &SessionId,
        work: impl FnOnce(&mut ChainSession) -> Result<T>,
    ) -> Result<T> {
        self.chain.sessions.lock().get_mut(session).ok_or_else(super::outsider).and_then(work)
    }

    pub(super) async fn change_session<T>(
        &self,
        session: &SessionId,
        change: impl FnOnce(&mut ChainSession) -> T,
    ) -> Result<T> {
        let (value, changed) = self.with_session(session, |state| {
            let old = state.clone();
            Ok((change(state), *state != old))
        })?;
        if changed {
            self.store_session(session).await?;
        }
        Ok(value)
    }

    /// Reads memory inside the transaction, so that the last write holds the last change.
    async fn store_session(&self, session: &SessionId) -> Result<()> {
        let (id, sessions) = (session.clone(), self.chain.sessions.clone());
        self.write(move |tables| tables.put_chain_session(&id, sessions.lock().get(&id))).await
    }
}

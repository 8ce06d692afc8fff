//! What the plugin notices without being told: commands, their exit codes, and tokens.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use super::{Caller, Chain};
use crate::config::Project;
use crate::engine::{Core, blocking};
use crate::model::chain::*;
use crate::model::{Result, SessionId, TreeId, Usage, preview};
use crate::store::read_project;

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Ran {
    pub exit_code: Option<i32>,
    pub output: String,
    pub cwd: Option<PathBuf>,
}

/// A command in the project itself that has not ended. It may be a background job.
pub(super) struct Running {
    round: String,
    command: String,
    before: Option<TreeId>,
}

impl Chain {
    pub(super) fn commands_of(&self, round: &str) -> Vec<String> {
        self.running.lock().values().filter(|run| run.round == round).map(|run| preview(&run.command, 100)).collect()
    }

    /// Frees what a root session and its agents hold.
    pub(super) fn unload(&self, root: &SessionId) {
        let agents = self.sessions.lock().get(root).map(|state| state.agents.clone()).unwrap_or_default();
        agents.iter().map(|agent| &agent.child_id).chain([root]).for_each(|session| self.forget(session));
    }

    pub(super) fn forget(&self, session: &SessionId) {
        self.running.lock().retain(|(own, _), _| own != session);
        self.benches.lock().retain(|(_, own), _| own != session);
        self.reading.lock().remove(session);
    }
}

pub(super) async fn settings_of(project: &Path) -> Result<Project> {
    let dir = project.to_owned();
    Ok(blocking(move || read_project(&dir)).await?.0)
}

impl Core {
    /// The round that what happens now belongs to.
    pub(super) async fn watched_round(&self, project: &Path) -> Result<Option<ChainRound>> {
        if self.protocol_is_on() { self.open_round(project).await } else { Ok(None) }
    }

    pub(super) async fn meter(&self, project: &Path, usage: Usage) -> Result<()> {
        let Some(round) = self.watched_round(project).await? else { return Ok(()) };
        self.note(project, &round.id, move |round| round.usage += usage).await
    }

    pub(super) async fn command_began(&self, caller: &Caller, id: String, command: String) -> Result<()> {
        if let Some(round) = self.watched_round(&caller.project).await? {
            let before = self.fingerprint(&caller.project, &round).await;
            self.chain
                .running
                .lock()
                .insert((caller.actor.session.clone(), id), Running { round: round.id, command, before });
        }
        Ok(())
    }

    /// A result is about a state of the project only if the files were the same before and after.
    pub(super) async fn command_ended(&self, caller: &Caller, id: String, ran: Option<Ran>) -> Result<()> {
        let running = self.chain.running.lock().remove(&(caller.actor.session.clone(), id));
        let Some((Running { round, command, before }, ran)) = running.zip(ran) else { return Ok(()) };
        let round = self.chain_round(&caller.project, Some(round)).await?;
        let here = ran.cwd.as_ref().is_none_or(|cwd| crate::engine::site::inside(cwd, &caller.project).is_some());
        let after = self.fingerprint(&caller.project, &round).await;
        self.witness(caller, &round.id, command, ran, before.filter(|before| here && Some(before) == after.as_ref()))
            .await
    }

    pub(super) async fn witness(
        &self,
        caller: &Caller,
        round: &str,
        command: String,
        Ran { exit_code, output, .. }: Ran,
        fingerprint: Option<TreeId>,
    ) -> Result<()> {
        // A settings file that cannot be read stops the close, and is reported there.
        let checks = settings_of(&caller.project).await.unwrap_or_default().checks;
        let (session, at) = (caller.actor.session.clone(), Moment::now());
        let run = SeenCommand { command, exit_code, output, session, at, fingerprint, reported: false };
        self.note(&caller.project, round, move |round| round.saw(run, &checks)).await
    }
}

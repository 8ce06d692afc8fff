//! Reading and changing a project's rounds, and showing each change to its sessions' pages.

use std::path::{Path, PathBuf};

use super::Answer;
use crate::engine::Core;
use crate::model::chain::*;
use crate::model::{Batch, Error, Result, SessionId};
use crate::store::{Sql, Stored, Tables, audit_path};

pub(super) fn sound(stored: Option<Stored>) -> Result<Option<ChainRound>> {
    stored.transpose().map_err(|cause| {
        error!(
            StateCorrupt,
            "council.db 里的这一轮已损坏，没有改动它：{cause}",
            "The round in council.db is damaged, and is left as it is: {cause}"
        )
    })
}

fn no_round(id: Option<&str>) -> Error {
    match id {
        Some(id) => error!(NoRound, "本项目没有 {id} 这一轮", "This project has no round {id}"),
        None => error!(
            NoRound,
            "没有开着的轮次：plan 要先调用 chain_open_round",
            "No round is open: plan has to call chain_open_round first"
        ),
    }
}

fn find(tables: &Tables, project: &Path, id: Option<&str>) -> Sql<Result<ChainRound>> {
    Ok(sound(tables.chain_round(project, id)?).and_then(|round| round.ok_or_else(|| no_round(id))))
}

impl Core {
    pub(super) async fn open_round(&self, project: &Path) -> Result<Option<ChainRound>> {
        let project = project.to_owned();
        sound(self.read(move |tables| tables.chain_round(&project, None)).await?)
    }

    /// Without `id`, the open one.
    pub(super) async fn chain_round(&self, project: &Path, id: Option<String>) -> Result<ChainRound> {
        let (project, id) = (project.to_owned(), id.filter(|id| !id.trim().is_empty()));
        self.read(move |tables| find(tables, &project, id.as_deref().map(str::trim))).await?
    }

    pub(super) async fn add_round(&self, project: &Path, round: ChainRound) -> Answer<()> {
        let dir = project.to_owned();
        self.commit_round(project, move |tables| {
            Ok(match sound(tables.chain_round(&dir, None)?) {
                Ok(None) => tables.add_chain_round(&dir, &round, true).map(|()| Ok(((), round)))?,
                Ok(Some(ChainRound { id, goal, .. })) => Err(error!(
                    RoundAlreadyOpen,
                    "{id}（{goal}）还开着。先关闭它，或经 force 门禁按 blocked 放弃",
                    "{id} ({goal}) is still open. Close it, or abandon it as blocked with a force gate"
                )
                .into()),
                Err(damage) => Err(damage.into()),
            })
        })
        .await
    }

    /// Applies `rule` to the round as it is inside the transaction. A refusal stores nothing.
    pub(super) async fn amend_round<T: Send + 'static>(
        &self,
        project: &Path,
        id: &str,
        rule: impl FnOnce(&mut ChainRound) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (dir, id) = (project.to_owned(), id.to_owned());
        self.commit_round(project, move |tables| {
            let found = find(tables, &dir, Some(&id))?.and_then(|round| round.require_open().map(|()| round));
            let changed = found.map_err(Into::into).and_then(|mut round| Ok((rule(&mut round)?, round)));
            changed.iter().try_for_each(|(_, round)| tables.put_chain_round(&dir, round))?;
            Ok(changed)
        })
        .await
    }

    /// For what the plugin notices by itself, which is of no account once the round has closed.
    pub(super) async fn note(
        &self,
        project: &Path,
        id: &str,
        change: impl FnOnce(&mut ChainRound) + Send + 'static,
    ) -> Result<()> {
        let noted = self.amend_round(project, id, |round| {
            change(round);
            Ok(())
        });
        noted.await.or_else(|refusal| {
            if refusal.error.code == crate::model::Code::RoundClosed { Ok(()) } else { Err(refusal.error) }
        })
    }

    async fn commit_round<T: Send + 'static>(
        &self,
        project: &Path,
        work: impl FnOnce(&Tables) -> Sql<Answer<(T, ChainRound)>> + Send + 'static,
    ) -> Answer<T> {
        let _publishing = self.publishing.lock().await;
        let (value, round) = self.write(work).await??;
        self.show_round(project, round);
        Ok(value)
    }

    /// After a change to what only memory holds.
    pub(super) async fn show_latest(&self, project: &Path) {
        let _publishing = self.publishing.lock().await;
        if let Some(round) = self.latest_round(project.to_owned()).await {
            self.show_round(project, round);
        }
    }

    fn show_round(&self, project: &Path, round: ChainRound) {
        let view = self.view_of(project, round);
        for (session, _) in self.chain.sessions.lock().iter().filter(|(_, state)| state.project == project) {
            self.feed.publish(session, None, Batch { chain: Some(view.clone()), ..Batch::default() });
        }
    }

    /// Damage is for the tools to report. A page just has nothing to show.
    async fn latest_round(&self, project: PathBuf) -> Option<ChainRound> {
        self.read(move |tables| tables.latest_chain_round(&project)).await.ok()??.ok()
    }

    pub(in crate::engine) async fn round_view(&self, session: &SessionId) -> Option<RoundView> {
        let project = self.chain.caller(session)?.project;
        Some(self.view_of(&project, self.latest_round(project.clone()).await?))
    }

    fn view_of(&self, project: &Path, round: ChainRound) -> RoundView {
        let asking = self.chain.asking.lock();
        RoundView {
            step: round.step(),
            exceeded: round.exceeded(),
            blocking: round.blocking(),
            asking: asking.iter().filter(|(id, _)| *id == round.id).map(|(_, question)| question.clone()).collect(),
            audit_path: round.closed_at.as_ref().map(|_| audit_path(project, &round.id)),
            round: ChainRound { commands: Vec::new(), ..round },
        }
    }
}

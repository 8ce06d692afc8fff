//! Looking at the project: its revision, and its files against T0.

use std::path::Path;

use super::Caller;
use crate::engine::{Core, blocking};
use crate::flow::chain::close::NO_GIT;
use crate::flow::chain::evidence::{Sight, Statement};
use crate::model::chain::*;
use crate::model::{Result, TreeId};
use crate::ports::Access;
use crate::sandbox::Bounds;
use crate::workspace::{Contents, Workspace, sha256};

impl Core {
    pub(super) async fn repository(&self, project: &Path) -> Result<Option<Workspace>> {
        Workspace::open(project, &self.members.env).await
    }

    pub(super) async fn revision(&self, project: &Path) -> Result<Revision> {
        match self.repository(project).await? {
            Some(workspace) => workspace.revision().await,
            None => Ok(Revision::default()),
        }
    }

    pub(super) async fn resolve_commit(&self, project: &Path, name: &str) -> Result<Option<String>> {
        match self.repository(project).await? {
            Some(workspace) if workspace.resolve("HEAD").await?.is_some() => workspace.resolve(name).await,
            _ => Ok((name == NO_GIT).then(|| NO_GIT.into())),
        }
    }

    /// Keeps the files as they are, for later looks to be compared with.
    pub(super) async fn anchor(&self, project: &Path) -> Result<TreeId> {
        if let Some(workspace) = self.repository(project).await? {
            return workspace.snapshot().await;
        }
        let contents = Contents::take(project, &Contents::default()).await?;
        let fingerprint = contents.fingerprint();
        let id = fingerprint.clone();
        self.write(move |tables| tables.put_t0_contents(&id.0, &contents)).await?;
        Ok(fingerprint)
    }

    /// Before T0 there is nothing to see. `.dsh/`, caches and what lies outside the project never count.
    pub(super) async fn look_at(&self, project: &Path, round: &ChainRound) -> Result<Sight> {
        let mut sight = Sight { project: project.to_owned(), ..Sight::default() };
        let Some(t0) = round.baseline.as_ref().and_then(|t0| t0.fingerprint.clone()) else { return Ok(sight) };
        let id = t0.0.clone();
        if let Some(then) = self.read(move |tables| tables.t0_contents::<Contents>(&id)).await? {
            let now = Contents::take(project, &then).await?;
            (sight.fingerprint, sight.changed) = (Some(now.fingerprint()), now.changed_since(&then));
        } else if let Some(workspace) = self.repository(project).await? {
            let work = workspace.compare(&t0, &workspace.snapshot().await?).await?;
            sight.changed =
                work.files.into_iter().flat_map(|file| file.old_path.into_iter().chain([file.path])).collect();
            sight.fingerprint = Some(work.tree);
        }
        Ok(sight)
    }

    /// Absent outside git, where only hashes are kept.
    pub(super) async fn diff_since_t0(&self, project: &Path, round: &ChainRound) -> Result<Option<String>> {
        const SHOWN: usize = 30_000;
        let t0 =
            round.t0()?.fingerprint.as_ref().filter(|_| round.baseline.iter().any(|t0| t0.revision.commit.is_some()));
        let Some((workspace, t0)) = self.repository(project).await?.zip(t0) else { return Ok(None) };
        let patch = workspace.patch(&workspace.compare(t0, &workspace.snapshot().await?).await?, None, SHOWN).await?;
        Ok(Some(patch.text + if patch.cut { "\n[Cut here. Read the rest in the files.]" } else { "" }))
    }

    /// Where a look that fails must not fail the work. Without a fingerprint, nothing supports `delivered`.
    pub(super) async fn fingerprint(&self, project: &Path, round: &ChainRound) -> Option<TreeId> {
        self.look_at(project, round).await.inspect_err(|cause| self.host.log(cause.to_string())).ok()?.fingerprint
    }

    /// A verdict is about the files as they were when the reviewer began to read.
    pub(super) async fn begin_reading(&self, caller: &Caller) {
        if caller.actor.role != ChainRole::Review {
            return;
        }
        self.chain.reading.lock().remove(&caller.actor.session);
        if let Ok(Some(round)) = self.open_round(&caller.project).await
            && let Some(fingerprint) = self.fingerprint(&caller.project, &round).await
        {
            self.chain.reading.lock().insert(caller.actor.session.clone(), fingerprint);
        }
    }

    /// The size and hash of an artifact, if it is a file in the project that holds no keys.
    pub(super) async fn artifact(&self, project: &Path, statement: &Statement) -> Result<Option<(u64, String)>> {
        let Statement::Artifact { path, .. } = statement else { return Ok(None) };
        let (path, bounds) = (project.join(path), Bounds::new(project, Access::ReadOnly, &self.paths));
        blocking(move || {
            let real = crate::engine::site::inside(&path, &bounds.dir);
            let real = real.filter(|real| real.is_file() && bounds.check_read(real).is_ok());
            Ok(real.and_then(|real| std::fs::File::open(real).and_then(sha256).ok()))
        })
        .await
    }
}

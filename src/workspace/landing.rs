//! Bringing work into the user's files, one at a time, and taking it back.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::files::{self, Name};
use super::lock::Lock;
use super::merge::{Conflict, Outcome, merge};
use super::tree::Delta;
use super::{Site, Workspace};
use crate::model::{ConflictKind, FileConflict, Landed, Result, TreeId, Work};

/// A wait inside the system's lock could not be cancelled.
const POLL: Duration = Duration::from_millis(25);

/// The right to land in a repository's working tree, across processes, until it is dropped.
pub struct Turn {
    workspace: Workspace,
    lock: Arc<Lock>,
    signature: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    Clean(Merged),
    Conflict(Vec<FileConflict>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// What the user saw.
    pub onto: TreeId,
    /// `onto` with the work in it.
    pub tree: TreeId,
    /// Whether `tree` is another than the one that was checked.
    pub met_other_work: bool,
    work: Box<Work>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    Landed(Landed),
    /// These files changed after the merge. Nothing was written.
    Stale(Vec<String>),
}

impl Workspace {
    /// Waits for the turn. Dropping the future gives up the wait.
    pub async fn turn(&self) -> Result<Turn> {
        loop {
            if let Some(lock) = self.with(|site| Lock::try_take(&site.store.lock_path("turn"))).await? {
                return Ok(Turn { workspace: self.clone(), lock: Arc::new(lock), signature: None });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// How `work` landed in a turn that was [signed](Turn::signed) so, if it did. Half a landing is taken back.
    pub async fn landing_by(&self, signature: String, work: &Work) -> Result<Option<Landed>> {
        let work = work.clone();
        self.with(move |site| match site.proof(&signature).exists() {
            true => Ok(files::load(&site.receipt(&work))),
            false => site.hold_files().map(|_| None),
        })
        .await
    }
}

impl Turn {
    /// So that whoever finds the caller dead can ask whether it had landed.
    pub fn signed(self, signature: String) -> Self {
        Self { signature: Some(signature), ..self }
    }

    /// Merges `work` with what the user sees now, and writes none of the user's files.
    pub async fn merge(&self, work: &Work) -> Result<Merge> {
        let work = work.clone();
        self.with(move |site| {
            if !work.unresolved.is_empty() {
                let conflict = |path| FileConflict { path, kind: ConflictKind::Unresolved };
                return Ok(Merge::Conflict(work.unresolved.into_iter().map(conflict).collect()));
            }
            let (onto, Outcome { tree, conflicts }) = site.combine(&work)?;
            if !conflicts.is_empty() {
                return Ok(Merge::Conflict(site.shown_conflicts(&conflicts)));
            }
            site.store.keep(&tree)?;
            Ok(Merge::Clean(Merged { met_other_work: tree != work.tree, onto, tree, work: Box::new(work) }))
        })
        .await
    }

    /// Writes all of the merge or none of it. Work that has landed before and is still there gives its first
    /// [`Landed`] again, so a step that a crash kept from being recorded can simply be repeated.
    pub async fn apply(&self, merged: &Merged) -> Result<Applied> {
        let (merged, signature) = (merged.clone(), self.signature.clone());
        self.with(move |site| site.apply(&merged, signature.as_deref())).await
    }

    pub(super) async fn undo(&self, landings: &[Landed]) -> Result<Vec<String>> {
        let landings = landings.to_vec();
        self.with(move |site| site.undo(&landings)).await
    }

    async fn with<T: Send + 'static>(&self, step: impl FnOnce(&Site) -> Result<T> + Send + 'static) -> Result<T> {
        let lock = self.lock.clone();
        self.workspace.with(move |site| (step(site), lock).0).await
    }
}

impl Site {
    /// What the user sees, and its merge with `work`.
    pub(super) fn combine(&self, work: &Work) -> Result<(TreeId, Outcome)> {
        self.store.require([&work.base, &work.tree, &work.whole])?;
        let onto = self.snapshot(&[])?;
        let mut outcome = merge(&self.store, &work.base, &onto, &work.tree)?;
        let deltas = self.store.diff(&onto, &outcome.tree)?;
        // A merge follows renames, and the user may have moved a file to where no work may land.
        let astray = deltas.iter().map(|delta| delta.name.clone()).filter(|name| !self.may_land(name));
        let in_the_way = self.obstructed(&deltas).into_iter().map(|name| (name, ConflictKind::InTheWay));
        for (name, kind) in in_the_way.chain(astray.map(|name| (name, ConflictKind::Path))) {
            outcome.conflicts.retain(|conflict| conflict.name != name);
            outcome.conflicts.push(Conflict { name, kind, theirs: None });
        }
        Ok((onto, outcome))
    }

    pub(super) fn shown_conflicts(&self, conflicts: &[Conflict]) -> Vec<FileConflict> {
        conflicts
            .iter()
            .map(|Conflict { name, kind, .. }| FileConflict { path: name.seen_from(&self.prefix), kind: *kind })
            .collect()
    }

    /// The ignored files at `paths`, as additions to `tree`.
    pub(super) fn deliverables(&self, tree: &TreeId, whole: &TreeId, paths: &[String]) -> Result<Vec<Delta>> {
        let paths: HashSet<_> = paths.iter().collect();
        let mut deltas = self.store.diff(tree, whole)?;
        deltas.retain(|delta| paths.contains(&delta.name.seen_from(&self.prefix)));
        Ok(deltas)
    }

    fn apply(&self, Merged { onto, tree, work, .. }: &Merged, signature: Option<&str>) -> Result<Applied> {
        let listed: Vec<_> = work.ignored.iter().map(|file| file.path.clone()).collect();
        let extras = self.deliverables(&work.tree, &work.whole, &listed)?;
        let mut taken = self.obstructed(&extras);
        let changes = self.store.diff(onto, tree)?;
        let clashes = |name: &Name| {
            changes.iter().any(|Delta { name: other, .. }| name == other || name.is_in(other) || other.is_in(name))
        };
        taken
            .extend(extras.iter().map(|extra| extra.name.clone()).filter(|name| !self.may_land(name) || clashes(name)));
        let (skipped, copied): (Vec<_>, Vec<_>) = extras.into_iter().partition(|extra| taken.contains(&extra.name));
        let after = self.store.edit(tree, &copied)?;
        let receipt = self.receipt(work);
        if after == *onto
            && let Some(earlier) = files::load(&receipt)
        {
            return Ok(Applied::Landed(earlier));
        }
        let shown = |deltas: &[Delta]| self.shown(deltas.iter().map(|delta| &delta.name));
        let landed = Landed { before: onto.clone(), after, copied: shown(&copied), skipped: shown(&skipped) };
        files::save(&receipt, &landed)?;
        let stale = self.write(onto, &landed.after, signature.map(|signature| self.proof(signature)).as_deref());
        if stale.as_ref().is_ok_and(Vec::is_empty) {
            return Ok(Applied::Landed(landed));
        }
        files::remove(&receipt)?;
        Ok(Applied::Stale(self.shown(&stale?)))
    }

    fn undo(&self, landings: &[Landed]) -> Result<Vec<String>> {
        let mut steps = Vec::new();
        for landed in landings.iter().rev() {
            self.store.require([&landed.before, &landed.after])?;
            steps.push((landed, self.store.diff(&landed.after, &landed.before)?));
        }
        let touched: Vec<_> = steps.iter().flat_map(|(_, back)| back).map(|delta| delta.name.clone()).collect();
        let now = self.snapshot(&touched)?;
        let (mut tree, mut refused) = (now.clone(), Vec::new());
        for (landed, mut back) in steps {
            // A copied render or build that has been made again since is the user's: it stays, and is no conflict.
            let changed: HashSet<_> =
                self.store.diff(&landed.after, &tree)?.into_iter().map(|delta| delta.name).collect();
            back.retain(|delta| {
                changed.contains(&delta.name) && landed.copied.contains(&delta.name.seen_from(&self.prefix))
            });
            let outcome = merge(&self.store, &self.store.edit(&landed.after, &back)?, &tree, &landed.before)?;
            refused.extend(outcome.conflicts.into_iter().map(|conflict| conflict.name));
            tree = outcome.tree;
        }
        if refused.is_empty() {
            refused = self.write(&now, &tree, None)?;
        }
        if !refused.is_empty() {
            refused.sort();
            refused.dedup();
            let files = self.shown(&refused).join(", ");
            return Err(error!(
                Conflict,
                "无法撤销，这些文件之后又被修改过：{files}。没有改动任何文件。",
                "Cannot undo, because these files were edited since: {files}. Nothing was changed."
            ));
        }
        let is_undone = |receipt: &PathBuf| files::load(receipt).is_some_and(|landed| landings.contains(&landed));
        files::children(&self.receipts()).filter(is_undone).try_for_each(|receipt| files::remove(&receipt))?;
        Ok(self.shown(self.store.diff(&now, &tree)?.iter().map(|delta| &delta.name)))
    }

    fn receipt(&self, work: &Work) -> PathBuf {
        self.receipts().join(format!("{}-{}", work.base, work.whole))
    }

    fn proof(&self, signature: &str) -> PathBuf {
        self.receipts().join(signature)
    }

    pub(super) fn receipts(&self) -> PathBuf {
        self.records("landed")
    }
}

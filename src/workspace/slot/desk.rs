//! The blocking side of a slot, during a task.

use std::path::PathBuf;
use std::sync::Arc;

use super::scan::{Capture, Layout, Scan};
use super::state::{self, Given, State};
use crate::model::{ConflictKind, FileConflict, Result, TreeId, Work};
use crate::workspace::Site;
use crate::workspace::files::{self, Name};
use crate::workspace::lock::Lock;
use crate::workspace::merge::{self, Conflict};
use crate::workspace::tree::Index;
use crate::workspace::walk::Stamp;

pub struct Desk {
    pub site: Arc<Site>,
    pub name: String,
    /// The counterpart of the repository's top.
    pub root: PathBuf,
    /// The slot's folder in the store.
    pub records: PathBuf,
    pub state: State,
    pub shared: Vec<Name>,
    _lock: Lock,
}

impl Desk {
    /// `None` if someone holds it.
    pub fn take(site: &Arc<Site>, name: &str) -> Result<Option<Self>> {
        let records = site.records("slots").join(name);
        let Some(_lock) = Lock::try_take(&records.with_extension("lock"))? else { return Ok(None) };
        let state = files::load(&records.join(state::FILE)).unwrap_or_default();
        let root = site.worktrees()?.join(name);
        Ok(Some(Self { site: site.clone(), name: name.into(), root, records, state, shared: Vec::new(), _lock }))
    }

    pub fn index(&self) -> Result<Index<'_>> {
        self.site.store.index(self.records.join("index"), &self.root)
    }

    pub fn layout(&self, tree: &TreeId) -> Result<Layout> {
        self.site.store.names(tree).map(Layout::of)
    }

    pub fn save(&self) -> Result<()> {
        files::save(&self.records.join(state::FILE), &self.state)
    }

    pub fn base(&self) -> Result<TreeId> {
        let root = self.root.display();
        let base = self.state.base.clone().filter(|_| files::is_folder(&self.root));
        base.ok_or_else(|| error!(Workspace, "工作树 {root} 不存在", "The worktree {root} is gone"))
    }

    /// A measurement that is not remembered.
    pub fn look(&mut self) -> Result<Work> {
        let base = self.base()?;
        let mut work = self.describe(&base, &self.capture(&self.layout(&base)?)?)?;
        // The middle line of a marker has no label, so it is told from a heading's underline by counting.
        for (path, own) in &self.state.marked {
            if !work.unresolved.contains(path) && self.dividers(&work.tree, path)? > *own {
                work.unresolved.push(path.clone());
            }
        }
        Ok(work)
    }

    pub fn measure(&mut self) -> Result<Work> {
        let work = self.look()?;
        self.note_edits();
        self.remember(&work);
        self.state.seen = Some(work.whole.clone());
        self.save()?;
        Ok(work)
    }

    fn dividers(&self, tree: &TreeId, path: &str) -> Result<usize> {
        let entry = self.site.prefix.follow(path).map_or(Ok(None), |name| self.site.store.entry(tree, &name))?;
        entry.map_or(Ok(0), |entry| Ok(merge::bare_dividers(&self.site.store.read(&entry)?)))
    }

    pub fn describe(&self, base: &TreeId, capture: &Capture) -> Result<Work> {
        let work = self.site.describe(base, &capture.whole, &capture.kept)?;
        Ok(Work { ignored: capture.listed.clone(), unlisted: capture.unlisted, ..work })
    }

    fn remember(&mut self, work: &Work) {
        let kept = work.ignored.iter().filter(|file| file.kept).map(|file| file.path.clone());
        self.state.measured = Some((work.tree.clone(), work.whole.clone(), kept.collect()));
    }

    pub fn restore(&mut self, tree: &TreeId) -> Result<()> {
        self.site.store.require([tree])?;
        let mut extras = Vec::new();
        if let Some((measured, whole, kept)) = self.state.measured.as_ref().filter(|(_, _, kept)| !kept.is_empty()) {
            let Layout { files, folders } = self.layout(tree)?;
            let is_free = |name: &Name| {
                !folders.contains(name) && !name.folders().chain([name.clone()]).any(|step| files.contains(&step))
            };
            extras = self.site.deliverables(measured, whole, kept)?;
            extras.retain(|extra| is_free(&extra.name));
        }
        self.put(&self.site.store.edit(tree, &extras)?)
    }

    pub fn load(&mut self, work: &Work) -> Result<()> {
        self.site.store.require([&work.base, &work.tree, &work.whole])?;
        self.put(&work.whole)?;
        self.remember(work);
        self.set_base(&work.base)
    }

    pub fn rebase(&mut self, work: &Work) -> Result<Vec<FileConflict>> {
        let (onto, outcome) = self.site.combine(work)?;
        let displaced: Vec<_> = outcome.conflicts.iter().filter_map(Conflict::displaced).collect();
        let tree = self.site.store.edit(&outcome.tree, &displaced)?;
        self.site.store.keep(&tree)?;
        self.remember(work);
        self.restore(&tree)?;
        let conflicts = self.site.shown_conflicts(&outcome.conflicts);
        let marked = conflicts.iter().filter(|conflict| conflict.kind == ConflictKind::Text);
        let marked = marked.map(|FileConflict { path, .. }| Ok((path.clone(), self.dividers(&tree, path)?)));
        self.state.marked = marked.collect::<Result<_>>()?;
        self.set_base(&onto)?;
        Ok(conflicts)
    }

    fn set_base(&mut self, base: &TreeId) -> Result<()> {
        self.state.base = Some(base.clone());
        self.save()?;
        self.show(base, false)
    }

    pub fn finish_set_up(&mut self) -> Result<()> {
        let base = self.base()?;
        for name in Scan::of(&self.root, &self.layout(&base)?)?.new {
            if !self.is_as_given(&name) {
                self.state
                    .given
                    .insert(name.text(), Given { stamp: Stamp::of(&name.under(&self.root)), by_set_up: true });
            }
        }
        self.state.set_up.iter_mut().for_each(|set_up| set_up.finished = true);
        self.put(&base)?;
        self.show(&base, false)
    }

    /// Makes the files those of `tree`. Given files, dependencies and ignored files too large to keep are left alone.
    fn put(&mut self, tree: &TreeId) -> Result<()> {
        let base = self.base()?;
        // A check may have rebuilt what the set-up made. That is neither the member's work nor ours to remove.
        self.restamp(|_, now| now);
        let Capture { scan, .. } = self.capture(&self.layout(&base)?)?;
        // Python trusts a compiled file whose source has the same size and second.
        for cache in scan.litter.iter().filter(|name| name.last() == b"__pycache__") {
            files::remove(&cache.under(&self.root))?;
        }
        self.check_out(tree)?;
        self.note_edits();
        self.save()
    }

    fn note_edits(&mut self) {
        self.restamp(|old, now| now.filter(|now| *now == old));
    }

    fn restamp(&mut self, choose: impl Fn(Stamp, Option<Stamp>) -> Option<Stamp>) {
        for (name, given) in &mut self.state.given {
            given.stamp =
                given.stamp.and_then(|old| choose(old, Stamp::of(&Name::from(name.as_str()).under(&self.root))));
        }
    }

    /// Writes only what differs from the index, which has to be up to date.
    pub fn check_out(&mut self, tree: &TreeId) -> Result<()> {
        self.site.store.keep(tree)?;
        self.index()?.call("read-tree --reset -u").trees([tree]).run()?;
        self.state.seen = Some(tree.clone());
        files::make_dirs(&self.root, &self.site.prefix).map(drop)
    }
}

//! Making, reading and comparing trees.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::{self, Name, native};
use super::git::{Call, fields, row};
use super::store::Store;
use crate::model::{Result, TreeId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }
}

/// One path in two trees. A rename is two of these.
#[derive(Clone, Debug)]
pub struct Delta {
    pub name: Name,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Delta {
    pub fn reversed(&self) -> Self {
        Self { name: self.name.clone(), old: self.new.clone(), new: self.old.clone() }
    }
}

impl Store {
    pub fn diff(&self, old: &TreeId, new: &TreeId) -> Result<Vec<Delta>> {
        if old == new {
            return Ok(Vec::new());
        }
        let output = self.call("diff-tree -r -z --raw --no-renames").trees([old, new]).run()?;
        let entry = |mode: &str, id: &str| (mode != "000000").then(|| Entry { mode: mode.into(), id: id.into() });
        let delta = |pair: &[&[u8]]| match str::from_utf8(pair[0].get(1..)?).ok()?.split(' ').collect::<Vec<_>>()[..] {
            [old_mode, new_mode, old, new, _] => {
                Some(Delta { name: pair[1].into(), old: entry(old_mode, old), new: entry(new_mode, new) })
            }
            _ => None,
        };
        Ok(fields(&output).collect::<Vec<_>>().chunks_exact(2).filter_map(delta).collect())
    }

    pub fn names(&self, tree: &TreeId) -> Result<Vec<Name>> {
        self.call("ls-tree -r -z --name-only").trees([tree]).list()
    }

    pub fn entry(&self, tree: &TreeId, name: &Name) -> Result<Option<Entry>> {
        let listing = self.call("--literal-pathspecs ls-tree -z").trees([tree]).arg("--").arg(native(&name.0)).run()?;
        Ok(fields(&listing).filter_map(row).find_map(|(words, _)| match words[..] {
            [mode, "blob", id] => Some(Entry { mode: mode.into(), id: id.into() }),
            _ => None,
        }))
    }

    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>> {
        self.call("cat-file blob").arg(&entry.id).run()
    }

    /// `tree` with the new side of each delta.
    pub fn edit(&self, tree: &TreeId, deltas: &[Delta]) -> Result<TreeId> {
        if deltas.is_empty() {
            return Ok(tree.clone());
        }
        let scratch = self.scratch()?;
        let index = self.index(scratch.path().join("index"), scratch.path())?;
        index.call("read-tree").trees([tree]).run()?;
        index.set(deltas)?;
        index.tree()
    }

    /// The caller has the index to itself, so a lock on it is one that a crash left.
    pub fn index<'a>(&'a self, file: PathBuf, root: &'a Path) -> Result<Index<'a>> {
        files::remove(&file.with_added_extension("lock"))?;
        Ok(Index { store: self, file, root })
    }
}

/// An index of ours over some folder. It remembers sizes and times, so only changed files are read again.
pub struct Index<'a> {
    store: &'a Store,
    pub file: PathBuf,
    root: &'a Path,
}

impl Index<'_> {
    pub fn call(&self, words: &'static str) -> Call {
        self.store.call_in(self.root, words).env("GIT_INDEX_FILE", &self.file).env("GIT_WORK_TREE", self.root)
    }

    pub fn tree(&self) -> Result<TreeId> {
        self.call("write-tree").line().map(TreeId)
    }

    pub fn set(&self, deltas: &[Delta]) -> Result<()> {
        let line = |delta: &Delta| {
            let (mode, entry) = delta.new.as_ref().map_or(("0", delta.old.as_ref()), |new| (&new.mode, Some(new)));
            entry.map(|entry| Name([format!("{mode} {}\t", entry.id).as_bytes(), &delta.name.0].concat()))
        };
        let lines: Vec<_> = deltas.iter().filter_map(line).collect();
        self.call("update-index -z --index-info").names(&lines).run().map(drop)
    }

    /// The tree of those of `wanted` that are files or links on disk, as they are now.
    pub fn capture(&self, wanted: &[Name]) -> Result<TreeId> {
        let (known, touched) =
            both(|| self.call("ls-files -z").list(), || self.call("diff-files -z --name-only").list());
        let touched: HashSet<Name> = touched?.into_iter().collect();
        let mut gone: HashSet<Name> = known?.into_iter().collect();
        let (mut fresh, mut missing) = (Vec::new(), Vec::new());
        for name in wanted {
            let was_known = gone.remove(name);
            if was_known && (touched.is_empty() || !touched.contains(name)) {
                continue;
            }
            if files::look(self.root, name).is_some_and(|found| files::is_storable(&found)) {
                fresh.push(name);
            } else if was_known {
                missing.push(name);
            }
        }
        if !gone.is_empty() || !missing.is_empty() {
            self.call("update-index -z --force-remove --stdin").names(gone.iter().chain(missing)).run()?;
        }
        if !fresh.is_empty() {
            self.call("update-index -z --add --remove --replace --stdin").names(fresh).run()?;
        }
        self.tree()
    }
}

/// Runs two steps side by side.
pub fn both<A: Send, B>(first: impl FnOnce() -> Result<A> + Send, second: impl FnOnce() -> B) -> (Result<A>, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|_| Err(error!(Internal, "工作区操作中断", "A workspace step broke off"))), second)
    })
}

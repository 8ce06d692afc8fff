//! Where git keeps a work tree's records. The files are read directly, since git may be missing or slow.

use std::fs;
use std::path::{Path, PathBuf};

/// A git work tree. Its paths exist, and are real if its top is.
pub struct Checkout {
    pub top: PathBuf,
    /// Its own git directory and, if it is a linked work tree, the one that it shares.
    pub git_dirs: Vec<PathBuf>,
}

impl Checkout {
    pub fn at(top: &Path) -> Option<Self> {
        let entry = top.join(".git");
        let own = pointed_at(&entry, "gitdir:").or_else(|| fs::canonicalize(entry).ok());
        let own = own.filter(|git| git.join("HEAD").is_file())?;
        let common = pointed_at(&own.join("commondir"), "");
        Some(Self { top: top.into(), git_dirs: [own].into_iter().chain(common).collect() })
    }

    /// Those that hold `dir`, nearest first.
    pub fn around(dir: &Path) -> impl Iterator<Item = Self> {
        dir.ancestors().filter_map(Self::at)
    }

    /// Its top and, if it is a linked work tree, that of the main one, which may be anywhere.
    pub fn tops(&self) -> impl Iterator<Item = &Path> {
        let main = self.git_dirs.get(1).filter(|common| common.ends_with(".git")).and_then(|common| common.parent());
        [self.top.as_path()].into_iter().chain(main)
    }
}

/// Follows one of git's files that hold a path, relative to their own folder.
fn pointed_at(file: &Path, label: &str) -> Option<PathBuf> {
    let text = file.is_file().then(|| fs::read_to_string(file))?.ok()?;
    fs::canonicalize(file.parent()?.join(text.strip_prefix(label)?.trim())).ok()
}

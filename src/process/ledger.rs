//! A file for each live tree, so that the next start can end what a dead host left.

use std::fs;
use std::path::{Path, PathBuf};

use super::os;
use super::tree::Tree;
use crate::config::{create_private_dir, write_private};
use crate::model::OwnerId;

const EXTENSION: &str = ".tree";

/// Removes its file when dropped.
pub struct Entry(PathBuf);

impl Entry {
    /// A full disk is no reason to refuse the work: the entry matters only if the host is killed as well.
    pub fn write(dir: &Path, owner: &OwnerId, tree: &Tree) -> Option<Self> {
        let entry = Self(dir.join(format!("{owner}.{}{EXTENSION}", tree.mark)));
        create_private_dir(dir).ok()?;
        write_private(&entry.0, &serde_json::to_vec(&(os::boot(), tree)).ok()?).ok()?;
        Some(entry)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // An entry that stays names processes that are gone, and a later sweep removes it.
        let _ = fs::remove_file(&self.0);
    }
}

/// Ends what a dead `owner` left running, and removes its list. It blocks.
pub fn sweep(dir: &Path, owner: &OwnerId) {
    let prefix = format!("{owner}.");
    let is_ours = |name: &str| name.starts_with(&prefix) && name.ends_with(EXTENSION);
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    for entry in files.filter(|file| file.file_name().to_str().is_some_and(is_ours)).map(|file| Entry(file.path())) {
        let saved = fs::read(&entry.0).ok().and_then(|bytes| serde_json::from_slice::<(String, Tree)>(&bytes).ok());
        if let Some((_, tree)) = saved.filter(|(boot, _)| *boot == os::boot()) {
            tree.end();
        }
    }
}

//! A file for each live tree and each piece of litter, so that the next start can clear up after a dead host.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{Supervisor, litter, os};
use crate::config::{create_private_dir, write_private};
use crate::model::OwnerId;

const EXTENSION: &str = ".leftover";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Leftover {
    Tree { boot: String, tree: Tree },
    Stubs(Vec<PathBuf>),
    Scratch(PathBuf),
}

/// Removes its file when dropped.
pub struct Entry(PathBuf);

impl Entry {
    /// A full disk is no reason to refuse the work: the entry matters only if the host is killed as well.
    pub fn write(Supervisor { dir, owner, .. }: &Supervisor, leftover: &Leftover) -> Option<Self> {
        let entry = Self(dir.join(format!("{owner}.{}{EXTENSION}", uuid::Uuid::new_v4())));
        create_private_dir(dir).ok()?;
        write_private(&entry.0, &serde_json::to_vec(leftover).ok()?).ok()?;
        Some(entry)
    }

    fn read(&self) -> Option<Leftover> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // An entry that stays names things that are gone, and a later sweep removes it.
        let _ = fs::remove_file(&self.0);
    }
}

/// Ends what a dead `owner` left running, then removes its litter and its list. It blocks.
pub fn sweep(dir: &Path, owner: &OwnerId) {
    let prefix = format!("{owner}.");
    let is_ours = |name: &str| name.starts_with(&prefix) && name.ends_with(EXTENSION);
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    let files = files.filter(|file| file.file_name().to_str().is_some_and(is_ours));
    let entries: Vec<_> = files.map(|file| Entry(file.path())).collect();

    let (mut stubs, mut folders) = (Vec::new(), Vec::new());
    for leftover in entries.iter().filter_map(Entry::read) {
        match leftover {
            Leftover::Tree { boot, tree } if boot == os::boot() => tree.end(),
            Leftover::Tree { .. } => {}
            Leftover::Stubs(paths) => stubs.extend(paths),
            Leftover::Scratch(folder) => folders.push(folder),
        }
    }
    litter::remove_stubs(stubs);
    // The system may have emptied its temp folder already.
    folders.into_iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
}

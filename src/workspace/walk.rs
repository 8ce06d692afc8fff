//! Going through a folder without following links.

use std::fs::{self, FileType};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::files::Name;

/// Shows `visit` all that is in `root`, and goes into each folder for which it returns true. Returns the folders that
/// could not be read.
pub fn walk(root: &Path, mut visit: impl FnMut(&Name, FileType) -> bool) -> Vec<Name> {
    let (mut pending, mut unread) = (vec![Name::default()], Vec::new());
    while let Some(folder) = pending.pop() {
        let Ok(entries) = fs::read_dir(folder.under(root)) else {
            unread.push(folder);
            continue;
        };
        for entry in entries.flatten() {
            let name = folder.join(entry.file_name().as_encoded_bytes());
            if entry.file_type().is_ok_and(|kind| visit(&name, kind) && kind.is_dir()) {
                pending.push(name);
            }
        }
    }
    unread
}

/// Tells that a file has changed without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    modified: Duration,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self {
            bytes: found.len(),
            modified: found.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default(),
        })
    }
}

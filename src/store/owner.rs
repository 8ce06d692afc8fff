//! Which engines are alive. Each holds a lock on a file of its own, and the system frees it when the process dies.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::files;
use crate::model::{OwnerId, Result};

pub struct Claim {
    path: PathBuf,
    _lock: File,
}

fn lock_path(dir: &Path, owner: &OwnerId) -> PathBuf {
    dir.join(format!("{owner}.lock"))
}

impl Claim {
    /// The file is locked before it gets its name, so that nobody ever sees a living owner's file free.
    pub fn take(dir: &Path, owner: &OwnerId) -> Result<Self> {
        let path = lock_path(dir, owner);
        let draft = files::draft_of(&path);
        let lock = files::open(&draft).and_then(|file| file.lock().and(std::fs::rename(&draft, &path)).map(|()| file));
        Ok(Self { _lock: lock.map_err(|cause| files::failed(&path, cause))?, path })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file that stays is free, which says the same.
        let _ = std::fs::remove_file(&self.path);
    }
}

/// Waits for the right to close dead owners' runs, which lasts until the file is dropped.
pub fn lock_recovery(dir: &Path) -> Result<File> {
    let path = dir.join("recovery.flock");
    files::open(&path).and_then(|file| file.lock().map(|()| file)).map_err(|cause| files::failed(&path, cause))
}

/// Looks with a shared lock, so that two who look at once do not take each other for the owner.
pub fn is_alive(dir: &Path, owner: &OwnerId) -> bool {
    match File::open(lock_path(dir, owner)) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(cause) => cause.kind() != ErrorKind::NotFound,
    }
}

/// Calls `sweep` for each dead owner, then forgets it.
pub fn bury_the_dead(dir: &Path, sweep: impl Fn(&OwnerId)) {
    for path in std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let owner = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".lock")).map(OwnerId::from);
        if let Some(owner) = owner.filter(|owner| !is_alive(dir, owner)) {
            sweep(&owner);
            // Another engine may have swept it at the same time.
            let _ = std::fs::remove_file(path);
        }
    }
}

//! What processes leave on disk. It goes when they end or, if the host is killed, at the next start.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::Supervisor;
use super::ledger::{Entry, Leftover};

/// The stubs that running processes may have made, and how many claims there are on each.
pub(super) type Stubs = Mutex<BTreeMap<PathBuf, usize>>;

/// When dropped, removes the stubs that no other claim needs.
pub struct StubClaim<'a> {
    claims: &'a Stubs,
    paths: Vec<PathBuf>,
    _entry: Option<Entry>,
}

/// A private temp folder, removed when dropped.
pub struct Scratch {
    dir: TempDir,
    _entry: Option<Entry>,
}

impl Supervisor {
    /// Expects empty files and folders at these real paths. What is there before any claim is the user's, and stays.
    pub fn claim_stubs(&self, mut paths: Vec<PathBuf>) -> StubClaim<'_> {
        let mut claims = self.stubs.lock();
        paths.retain(|path| claims.contains_key(path) || path.symlink_metadata().is_err());
        for path in &paths {
            *claims.entry(path.clone()).or_default() += 1;
        }
        drop(claims);
        StubClaim { claims: &self.stubs, _entry: Entry::write(self, &Leftover::Stubs(paths.clone())), paths }
    }

    pub fn scratch(&self) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // The name is short, because sockets are made inside and their paths are limited.
        let dir = builder.prefix("council-").tempdir()?;
        Ok(Scratch { _entry: Entry::write(self, &Leftover::Scratch(dir.path().into())), dir })
    }
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for StubClaim<'_> {
    fn drop(&mut self) {
        let mut claims = self.claims.lock();
        for path in &self.paths {
            claims.entry(path.clone()).and_modify(|users| *users -= 1);
        }
        remove_stubs(claims.extract_if(.., |_, users| *users == 0).map(|(path, _)| path).collect());
    }
}

/// Whatever has content stays.
pub(super) fn remove_stubs(mut paths: Vec<PathBuf>) {
    paths.sort();
    // In reverse order, a folder comes after what it holds. A member may have swapped one on the way for a link.
    for path in paths.iter().rev().filter(|path| fs::canonicalize(path).is_ok_and(|real| real == **path)) {
        let is_empty_file = path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
    }
}

//! The user's files as a tree.

use super::Site;
use super::files::{self, Name};
use super::lock::Lock;
use super::tree::both;
use crate::model::{Result, TreeId};

impl Site {
    /// Held to read or write the user's files, so that nobody sees half a landing, even one that a crash cut short.
    pub(super) fn hold_files(&self) -> Result<Lock> {
        let lock = self.store.lock("files")?;
        self.recover()?;
        Ok(lock)
    }

    /// `also` are taken in even if they are ignored.
    pub(super) fn snapshot(&self, also: &[Name]) -> Result<TreeId> {
        let _files = self.hold_files()?;
        let index = self.store.index(self.store.dir.join("snapshot-index"), &self.repository.top)?;
        // Seeding only saves time. Without it, as in a repository that has no index yet, every file is read.
        let (wanted, _) = both(|| self.repository.visible(), || index.file.exists() || self.seed(&index.file).is_ok());
        let mut wanted = wanted?;
        wanted.extend_from_slice(also);
        // The index is only a cache, so a damaged one is made again.
        let tree =
            index.capture(&wanted).or_else(|_| files::remove(&index.file).and_then(|()| index.capture(&wanted)))?;
        self.store.keep(&tree)?;
        // The index counts on these objects, however long the next snapshot takes to come.
        self.store.point("snapshot", &tree.0)?;
        Ok(tree)
    }
}

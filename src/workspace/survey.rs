//! Noticing changes outside git, where nothing is kept and only sizes and times are compared.

use std::collections::BTreeMap;
use std::path::Path;

use super::describe::change;
use super::files::Name;
use super::walk::{Stamp, walk};
use super::{blocking, litter};
use crate::model::{FileChange, FileStatus, Result};

const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, Debug)]
pub struct Survey(pub(super) BTreeMap<Name, Stamp>);

impl Survey {
    /// `None` if `dir` has more than 50,000 files and folders, without dependency folders and caches.
    pub async fn take(dir: &Path) -> Result<Option<Self>> {
        let dir = dir.to_owned();
        blocking(move || {
            let (mut stamps, mut seen) = (BTreeMap::new(), 0);
            walk(&dir, |name, kind| {
                seen += 1;
                if kind.is_dir() {
                    return seen <= MOST_ENTRIES && !litter::is_folder(&dir, name);
                }
                let stamp = (seen <= MOST_ENTRIES).then(|| Stamp::of(&name.under(&dir))).flatten();
                if let Some(stamp) = stamp.filter(|stamp| !litter::is_file(name, || stamp.bytes == 0)) {
                    stamps.insert(name.clone(), stamp);
                }
                false
            });
            Ok((seen <= MOST_ENTRIES).then_some(Self(stamps)))
        })
        .await
    }

    /// In the order of their paths. A rename shows as a deletion and an addition.
    pub fn changed_since(&self, earlier: &Self) -> Vec<FileChange> {
        let deleted =
            earlier.0.keys().filter(|name| !self.0.contains_key(name)).map(|name| (name, FileStatus::Deleted));
        let present = self.0.iter().filter_map(|(name, stamp)| match earlier.0.get(name) {
            None => Some((name, FileStatus::Added)),
            Some(old) => (old != stamp).then_some((name, FileStatus::Modified)),
        });
        let sorted: BTreeMap<_, _> = deleted.chain(present).collect();
        sorted.into_iter().map(|(name, status)| change(name.text(), None, status)).collect()
    }
}

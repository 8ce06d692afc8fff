//! What a member changed, as the plugin measured it.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Millis;

/// The exact content of a set of files. Equal ids mean equal bytes and modes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct TreeId(pub String);

impl fmt::Display for TreeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// Here and below, a path has forward slashes and starts at the workspace. One outside it starts with `../`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct FileChange {
    pub path: String,
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub binary: bool,
    /// Lines. Both are zero for a binary file, and outside git.
    pub added: u32,
    pub removed: u32,
    /// By its name or its folder's, now or before a rename.
    pub is_test: bool,
}

impl FileChange {
    /// A test that was there before, and was changed, moved or deleted.
    pub fn is_edited_test(&self) -> bool {
        self.is_test && self.status != FileStatus::Added
    }
}

/// A new file that git ignores, such as a render or a build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct IgnoredFile {
    pub path: String,
    pub bytes: u64,
    /// Over the size bound it is only listed, and lasts until its slot is reset.
    pub kept: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Work {
    pub base: TreeId,
    /// `base` with `files` changed: what is checked, judged and landed.
    pub tree: TreeId,
    /// `tree` with the withheld changes and the kept ignored files.
    pub whole: TreeId,
    pub files: Vec<FileChange>,
    pub ignored: Vec<IgnoredFile>,
    /// How many more ignored files there are than `ignored` lists.
    pub unlisted: u32,
    /// Changes under `.dsh/` or outside the workspace. They are kept, and never land.
    pub withheld: Vec<FileChange>,
    /// Files that still hold conflict markers of ours. Such work does not land.
    pub unresolved: Vec<String>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.base == self.whole && self.ignored.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub enum ConflictKind {
    /// Both changed the same lines. After a rebase the file holds markers.
    Text,
    /// Both changed a binary file or a link. After a rebase the workspace's version is in place, and the member's is
    /// beside it, as `<path>~council-member`.
    Binary,
    /// After a rebase the member's version is in place.
    DeletedInWorkspace,
    /// After a rebase the workspace's version is in place.
    DeletedByMember,
    /// Two renames of one file, or a file against a folder. After a rebase both are there, one perhaps as
    /// `<path>~council-member` or `<path>~council-workspace`.
    Path,
    /// Something of the user's that git ignores is at this path. The member has to use another.
    InTheWay,
    /// The markers of an earlier conflict are still there.
    Unresolved,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct FileConflict {
    pub path: String,
    pub kind: ConflictKind,
}

/// What a landing did to the user's files, which is all that undoing it needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Landed {
    pub before: TreeId,
    pub after: TreeId,
    /// The ignored files that were copied. They are in `after`.
    pub copied: Vec<String>,
    /// The ignored files that were not, because the user has something at their paths.
    pub skipped: Vec<String>,
}

/// Work that was found in a slot and had never been measured, as after a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Rescued {
    pub slot: String,
    pub at: Millis,
    pub work: Work,
}

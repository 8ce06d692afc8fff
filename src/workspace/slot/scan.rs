//! Sorting out what is in a slot.

use std::collections::HashSet;
use std::path::Path;

use super::desk::Desk;
use crate::model::{IgnoredFile, Result, TreeId};
use crate::workspace::files::{self, Name};
use crate::workspace::git::fields;
use crate::workspace::litter;
use crate::workspace::walk::{Stamp, walk};

const MOST_IGNORED: usize = 2000;
const LARGEST_IGNORED: u64 = 100 << 20;
const ALL_IGNORED: u64 = 256 << 20;

/// The paths of a tree.
#[derive(Default)]
pub struct Layout {
    pub files: HashSet<Name>,
    pub folders: HashSet<Name>,
}

impl Layout {
    pub fn of(names: Vec<Name>) -> Self {
        let (mut folders, mut last) = (HashSet::new(), Name::default());
        for name in &names {
            let parent = name.parent();
            if parent != last {
                folders.extend(name.folders());
                last = parent;
            }
        }
        Self { files: names.into_iter().collect(), folders }
    }
}

#[derive(Default)]
pub struct Scan {
    /// The files that the layout names.
    pub known: Vec<Name>,
    /// The other files, without litter.
    pub new: Vec<Name>,
    pub litter: Vec<Name>,
    /// The folders that the layout does not name, each before those in it.
    pub folders: Vec<Name>,
}

impl Scan {
    pub fn of(root: &Path, layout: &Layout) -> Result<Self> {
        let mut scan = Self::default();
        let unread = walk(root, |name, kind| {
            let list = if kind.is_dir() && layout.folders.contains(name) {
                return true;
            } else if kind.is_dir() && !litter::is_folder(root, name) {
                scan.folders.push(name.clone());
                return true;
            } else if !kind.is_file() && !kind.is_symlink() {
                // Git would wait for ever on a pipe that is called `.gitignore`. One that stays meets the time limit.
                if !kind.is_dir() && name.last().starts_with(b".git") {
                    let _ = files::remove(&name.under(root));
                }
                &mut scan.litter
            } else if layout.files.contains(name) {
                &mut scan.known
            } else if litter::is_file(name, || Stamp::of(&name.under(root)).is_some_and(|stamp| stamp.bytes == 0)) {
                &mut scan.litter
            } else {
                &mut scan.new
            };
            list.push(name.clone());
            false
        });
        // Its files would seem deleted.
        if let Some(folder) = unread.first() {
            let path = folder.under(root);
            let path = path.display();
            return Err(error!(Workspace, "无法读取文件夹 {path}", "The folder {path} cannot be read"));
        }
        scan.litter.retain(|name| name.0 != b".git");
        scan.new.sort();
        Ok(scan)
    }
}

/// A slot's files as a tree.
pub struct Capture {
    pub whole: TreeId,
    /// The ignored files that are in `whole`.
    pub kept: HashSet<Name>,
    pub listed: Vec<IgnoredFile>,
    pub unlisted: u32,
    pub scan: Scan,
}

impl Desk {
    pub fn capture(&self, base: &Layout) -> Result<Capture> {
        let mut scan = Scan::of(&self.root, base)?;
        let mut wanted = std::mem::take(&mut scan.known);
        let new: Vec<_> = scan.new.iter().filter(|name| !self.is_as_given(name)).cloned().collect();
        let ignored = self.ignored(&new)?;
        // A copy of the user's `.env` stays ignored whatever the member does to the rules.
        let is_lent = |name: &Name| self.state.given.get(&name.text()).is_some_and(|given| !given.by_set_up);
        let (mut ignored, plain): (Vec<_>, Vec<_>) =
            new.into_iter().partition(|name| ignored.contains(name) || is_lent(name));
        wanted.extend(plain);

        // A render at the top comes before the depths of a build.
        ignored.sort_by_key(|name| name.parts().count());
        let unlisted = ignored.len().saturating_sub(MOST_IGNORED) as u32;
        let (mut kept, mut listed, mut room) = (HashSet::new(), Vec::new(), ALL_IGNORED);
        for name in ignored.into_iter().take(MOST_IGNORED) {
            let bytes = Stamp::of(&name.under(&self.root)).map_or(0, |stamp| stamp.bytes);
            let fits = bytes <= LARGEST_IGNORED.min(room);
            listed.push(IgnoredFile { path: name.seen_from(&self.site.prefix), bytes, kept: fits });
            if fits {
                room -= bytes;
                kept.insert(name);
            }
        }
        wanted.extend(kept.iter().cloned());
        Ok(Capture { whole: self.index()?.capture(&wanted)?, kept, listed, unlisted, scan })
    }

    pub fn is_as_given(&self, name: &Name) -> bool {
        let given = self.state.given.get(&name.text()).and_then(|given| given.stamp);
        given.is_some() && given == Stamp::of(&name.under(&self.root))
    }

    fn ignored(&self, names: &[Name]) -> Result<HashSet<Name>> {
        if names.is_empty() {
            return Ok(HashSet::new());
        }
        // Without the dot, a name that starts with a colon would be read as a pattern.
        let dotted: Vec<_> = names.iter().map(|name| Name::from(".").join(&name.0)).collect();
        let (_, output) = self.index()?.call("check-ignore --no-index -z --stdin").names(&dotted).ask()?;
        Ok(fields(&output).filter_map(|name| name.strip_prefix(b"./")).map(Name::from).collect())
    }
}

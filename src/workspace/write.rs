//! The only code that writes the user's files.
//!
//! New contents are staged in full, the files are checked to be as expected, and then each is swapped by a rename. A
//! journal names the two trees meanwhile, so that after a failure or a crash the swapped files are put back.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Site;
use super::files::{self, At, Name};
use super::tree::Delta;
use crate::model::{Result, TreeId};

#[derive(Serialize, Deserialize)]
struct Journal {
    before: TreeId,
    after: TreeId,
}

impl Site {
    /// Turns the files that differ between the trees from `before` into `after`. If some are not as in `before`, it
    /// writes nothing and returns their names. `proof` comes to exist at the very moment that the write is for good.
    pub(super) fn write(&self, before: &TreeId, after: &TreeId, proof: Option<&Path>) -> Result<Vec<Name>> {
        let deltas = self.store.diff(before, after)?;
        if deltas.is_empty() {
            return Ok(Vec::new());
        }
        let _files = self.hold_files()?;
        [before, after].into_iter().try_for_each(|tree| self.store.keep(tree))?;
        let staged = self.stage(&deltas)?;
        let mut stale = self.unlike_old(&deltas)?;
        stale.extend(self.obstructed(&deltas));
        if stale.is_empty() {
            files::save(&self.journal(), &Journal { before: before.clone(), after: after.clone() })?;
            let close = |()| match proof {
                Some(proof) => fs::rename(self.journal(), proof).at(proof),
                None => files::remove(&self.journal()),
            };
            if let Err(cause) = self.swap(&deltas, &staged).and_then(close) {
                // If this fails too, the journal stays and the next call tries again.
                let _ = self.recover();
                return Err(cause);
            }
        }
        // What stays is removed by the next landing.
        let _ = files::remove(&staged);
        stale.sort();
        stale.dedup();
        Ok(stale)
    }

    /// Puts back what an unfinished write had swapped. A file that the user has edited since stays as it is.
    pub(super) fn recover(&self) -> Result<()> {
        let Some(Journal { before, after }) = files::load(&self.journal()) else { return Ok(()) };
        let mut back = self.store.diff(&after, &before)?;
        let unswapped: HashSet<_> = self.unlike_old(&back)?.into_iter().collect();
        back.retain(|delta| !unswapped.contains(&delta.name));
        let obstructed = self.obstructed(&back);
        back.retain(|delta| !obstructed.contains(&delta.name));
        let staged = self.stage(&back)?;
        self.swap(&back, &staged)?;
        files::remove(&staged)?;
        files::remove(&self.journal())
    }

    /// The new files whose places are taken by something that `deltas` do not remove.
    pub(super) fn obstructed(&self, deltas: &[Delta]) -> Vec<Name> {
        let top = &self.repository.top;
        let leaving: HashSet<_> = deltas.iter().filter(|delta| delta.new.is_none()).map(|delta| &delta.name).collect();
        let is_obstructed = |name: &Name| {
            let not_a_folder = |step: &Name| step.under(top).symlink_metadata().is_ok_and(|found| !found.is_dir());
            // Where case does not count, a file that is renamed by case alone seems to be in its own way.
            let is_respelled = |old: &&Name| {
                old.0.eq_ignore_ascii_case(&name.0)
                    && same_file::is_same_file(old.under(top), name.under(top)).unwrap_or(false)
            };
            match name.folders().find(not_a_folder) {
                Some(step) => !leaving.contains(&step),
                None => !is_vacated(top, name, &leaving) && !leaving.iter().any(is_respelled),
            }
        };
        let added = deltas.iter().filter(|delta| delta.old.is_none()).map(|delta| &delta.name);
        added.filter(|name| is_obstructed(name)).cloned().collect()
    }

    /// The files to be changed or removed that are not, byte for byte, their delta's old side.
    fn unlike_old(&self, deltas: &[Delta]) -> Result<Vec<Name>> {
        let scratch = self.store.scratch()?;
        let index = self.store.index(scratch.path().join("index"), &self.repository.top)?;
        let old: Vec<_> = deltas.iter().filter(|delta| delta.old.is_some()).map(Delta::reversed).collect();
        index.set(&old)?;
        index.call("update-index -q --refresh").ask()?;
        index.call("diff-files -z --name-only").list()
    }

    /// Beside the user's files, since a rename cannot cross file systems.
    fn stage(&self, deltas: &[Delta]) -> Result<PathBuf> {
        let (scratch, staged) = (self.store.scratch()?, self.worktrees()?.join(".landing"));
        files::remove(&staged)?;
        fs::create_dir(&staged).at(&staged)?;
        let index = self.store.index(scratch.path().join("index"), &staged)?;
        index.set(deltas)?;
        index.call("checkout-index --all").run()?;
        for delta in deltas.iter().filter(|delta| delta.new.as_ref().is_some_and(|new| !new.is_link())) {
            let path = delta.name.under(&staged);
            let old = files::look(&self.repository.top, &delta.name).filter(fs::Metadata::is_file);
            settle(&path, old, delta).at(&path)?;
        }
        Ok(staged)
    }

    fn swap(&self, deltas: &[Delta], staged: &Path) -> Result<()> {
        let top = &self.repository.top;
        for Delta { name, .. } in deltas.iter().filter(|delta| delta.new.is_none()) {
            fs::remove_file(name.under(top)).at(&name.under(top))?;
            // As in git, a folder goes with its last file. Removing one that holds more fails, which ends this.
            let _ = name.folders().rev().try_for_each(|folder| fs::remove_dir(folder.under(top)));
        }
        for Delta { name, .. } in deltas.iter().filter(|delta| delta.new.is_some()) {
            let path = name.under(top);
            files::make_dirs(top, &name.parent())?;
            remove_empty(&path).and_then(|()| fs::rename(name.under(staged), &path)).at(&path)?;
        }
        Ok(())
    }

    fn journal(&self) -> PathBuf {
        self.store.dir.join("landing.json")
    }
}

/// Whether no file is left at or below `name` once `leaving` have gone.
fn is_vacated(top: &Path, name: &Name, leaving: &HashSet<&Name>) -> bool {
    match name.under(top).symlink_metadata() {
        Err(_) => true,
        Ok(found) if !found.is_dir() => leaving.contains(name),
        Ok(_) => files::children(&name.under(top)).all(|child| {
            is_vacated(top, &name.join(child.file_name().unwrap_or_default().as_encoded_bytes()), leaving)
        }),
    }
}

/// Removes `path` if it is a folder, which may hold only folders.
fn remove_empty(path: &Path) -> std::io::Result<()> {
    if !files::is_folder(path) {
        return Ok(());
    }
    files::children(path).try_for_each(|child| remove_empty(&child))?;
    fs::remove_dir(path)
}

/// Gives a staged file the owner and permissions of the one it replaces, of which git knows only the executable bit,
/// and syncs it, so that a power cut cannot leave an empty file in the user's one's place.
fn settle(path: &Path, old: Option<fs::Metadata>, delta: &Delta) -> std::io::Result<()> {
    let Some(old) = old else { return Ok(()) };
    let file = fs::File::options().write(true).open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let bits = old.mode() & 0o777;
        let bits = match delta.old.as_ref().zip(delta.new.as_ref()).map(|(old, new)| (&*old.mode, &*new.mode)) {
            Some(("100644", "100755")) => bits | (bits & 0o444) >> 2,
            Some(("100755", "100644")) => bits & !0o111,
            _ => bits,
        };
        // Only root may give a file away. For others it becomes theirs, as with any editor.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        file.set_permissions(fs::Permissions::from_mode(bits))?;
    }
    #[cfg(not(unix))]
    let _ = (old, delta);
    file.sync_all()
}

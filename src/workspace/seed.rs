//! A fast first snapshot. Storing every file anew takes several times as long as a checkout, so the user's index and
//! objects are copied instead, as far as they stand for the very bytes on disk.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::Site;
use super::files::{At, Name, copy_with_time};
use super::git::{fields, row};
use super::tree::both;
use crate::model::Result;

/// Leaves a plain index, whatever forms and extensions the user's has.
const PRUNE: &str = "-c core.splitIndex=false -c index.sparse=false -c core.sparseCheckout=false update-index \
    --no-split-index --no-untracked-cache --no-fsmonitor --clear-resolve-undo --force-write-index -z --force-remove --stdin";

impl Site {
    pub(super) fn seed(&self, index: &Path) -> Result<()> {
        let scratch = self.store.scratch()?;
        let copy = scratch.path().join("index");
        copy_with_time(&self.repository.git_dir.join("index"), &copy).at(&copy)?;
        let call = |words| self.repository.call(words).env("GIT_INDEX_FILE", &copy);

        let listing = call("ls-files -z --stage -v").run()?;
        let (mut plain, mut doubtful, mut ids) = (Vec::new(), Vec::new(), String::new());
        for (words, name) in fields(&listing).filter_map(row) {
            match words[..] {
                // Not unmerged, assumed unchanged, outside a sparse checkout or a submodule.
                ["H", "100644" | "100755" | "120000", id, "0"] => {
                    ids.extend([id, "\n"]);
                    plain.push(name);
                }
                _ => doubtful.push(name),
            }
        }
        // Most folders are as in the last commit, if there is one, and need not be written one by one.
        let folders = call("ls-tree -r -d -z HEAD").run().unwrap_or_default();
        let is_tree = |(words, _): (Vec<&str>, Name)| match words[..] {
            [_, "tree", id] => Some(format!("{id}\n")),
            _ => None,
        };
        let objects: String = fields(&folders).filter_map(row).filter_map(is_tree).chain([ids.clone()]).collect();
        let (packed, pruned) = both(
            || self.copy_objects(&objects),
            || {
                let sizes = call("cat-file --buffer --batch-check=%(objectsize)").input(ids.into()).line()?;
                let converted = call("ls-files -z -- . :(exclude,attr:!filter)").list()?;
                let converted: HashSet<Name> = converted.into_iter().collect();
                // Only a filter can change a file and not its size. An empty entry may be a mere intent to add.
                let is_exact = |name: &Name, size: &str| {
                    let on_disk = name.under(&self.repository.top).symlink_metadata().map(|found| found.len());
                    on_disk.is_ok_and(|bytes| bytes > 0 && size.parse() == Ok(bytes)) && !converted.contains(name)
                };
                let inexact = plain.iter().zip(sizes.lines()).filter(|(name, size)| !is_exact(name, size));
                call(PRUNE).names(doubtful.iter().chain(inexact.map(|(name, _)| name))).run()
            },
        );
        packed.and(pruned)?;
        fs::rename(&copy, index).at(index)
    }

    /// `ids` has one to a line. A loose object never changes, so it is linked, as a local clone does. Packing it would
    /// cost more than the checkout.
    fn copy_objects(&self, ids: &str) -> Result<()> {
        let (lender, own) = (self.repository.common_dir.join("objects"), self.store.dir.join("objects"));
        let loose = |folder: &String| lender.join(folder).is_dir() && fs::create_dir_all(own.join(folder)).is_ok();
        let folders: HashSet<_> = (0..=u8::MAX).map(|byte| format!("{byte:02x}")).filter(loose).collect();
        let link = |(folder, name): (&str, &str)| {
            folders.contains(folder)
                && fs::hard_link(lender.join(folder).join(name), own.join(folder).join(name)).is_ok()
        };
        let rest: String =
            ids.lines().filter(|id| !id.split_at_checked(2).is_some_and(link)).flat_map(|id| [id, "\n"]).collect();
        // Run in the user's repository, it would put its temporary file there.
        let pack = self.store.call("pack-objects -q --window=0 --delta-base-offset --non-empty objects/pack/pack");
        pack.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", lender).input(rest.into()).run().map(drop)
    }
}

//! From two trees to the [`Work`] that people and reviewers read.

use std::collections::HashSet;

use super::files::{self, Name};
use super::git::fields;
use super::tree::Delta;
use super::{Site, litter, merge};
use crate::model::{FileChange, FileStatus, Result, TreeId, Work};

const TEST_FOLDERS: &str = "test tests __test__ __tests__ __snapshots__ __mocks__ spec specs e2e testdata";
const TEST_WORDS: &str = "test tests spec conftest pytest jest vitest";

impl Site {
    pub(super) fn compare(&self, base: &TreeId, tree: &TreeId) -> Result<Work> {
        self.store.require([base, tree])?;
        let top = &self.repository.top;
        let is_litter = |Delta { name, old, .. }: &Delta| {
            old.is_none()
                && (litter::is_file(name, || files::look(top, name).is_some_and(|file| file.len() == 0))
                    || name.folders().any(|folder| litter::is_folder(top, &folder)))
        };
        let litter: Vec<_> =
            self.store.diff(tree, base)?.into_iter().filter(|back| is_litter(&back.reversed())).collect();
        self.describe(base, &self.store.edit(tree, &litter)?, &HashSet::new())
    }

    /// Keeps the trees. `ignored` are in `whole` and are no changes; listing them is left to the caller.
    pub(super) fn describe(&self, base: &TreeId, whole: &TreeId, ignored: &HashSet<Name>) -> Result<Work> {
        let deltas = self.store.diff(base, whole)?;
        let all = deltas.len();
        let (landing, withheld): (Vec<_>, Vec<_>) = deltas
            .into_iter()
            .filter(|delta| !ignored.contains(&delta.name))
            .partition(|delta| self.may_land(&delta.name));
        let tree = if landing.len() == all { whole.clone() } else { self.store.edit(base, &landing)? };
        [base, &tree, whole].into_iter().try_for_each(|tree| self.store.keep(tree))?;
        Ok(Work {
            files: self.changes(base, &tree)?,
            withheld: self.changes(base, &self.store.edit(base, &withheld)?)?,
            unresolved: self.shown(&merge::unresolved(&self.store, base, &tree, &landing)?),
            ignored: Vec::new(),
            unlisted: 0,
            base: base.clone(),
            whole: whole.clone(),
            tree,
        })
    }

    pub(super) fn may_land(&self, name: &Name) -> bool {
        let mut inner = name.parts().skip(self.prefix.parts().count());
        name.is_in(&self.prefix) && !inner.any(|part| part.eq_ignore_ascii_case(b".dsh"))
    }

    pub(super) fn shown<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> Vec<String> {
        names.into_iter().map(|name| name.seen_from(&self.prefix)).collect()
    }

    fn changes(&self, old: &TreeId, new: &TreeId) -> Result<Vec<FileChange>> {
        if old == new {
            return Ok(Vec::new());
        }
        let output = self.store.call("diff-tree -r -z -M --raw --numstat").trees([old, new]).run()?;
        let mut fields = fields(&output).peekable();
        let mut changes = Vec::new();
        // First a header and one or two paths for each file, then the counts of each, in the same order.
        while let Some(header) = fields.next_if(|field| field.starts_with(b":")) {
            let status = match header.rsplit(|byte| *byte == b' ').next().and_then(<[u8]>::first) {
                Some(b'A') => FileStatus::Added,
                Some(b'D') => FileStatus::Deleted,
                Some(b'R') => FileStatus::Renamed,
                _ => FileStatus::Modified,
            };
            let mut path = || Name::from(fields.next().unwrap_or_default()).seen_from(&self.prefix);
            let old_path = (status == FileStatus::Renamed).then(&mut path);
            changes.push(change(path(), old_path, status));
        }
        for change in &mut changes {
            let counts = String::from_utf8_lossy(fields.next().unwrap_or_default());
            let mut numbers = counts.split('\t').map(|number| number.parse().unwrap_or(0));
            (change.added, change.removed) = numbers.next().zip(numbers.next()).unwrap_or_default();
            change.binary = counts.starts_with('-');
            if change.old_path.is_some() {
                fields.nth(1);
            }
        }
        Ok(changes)
    }
}

/// A change with no lines counted.
pub fn change(path: String, old_path: Option<String>, status: FileStatus) -> FileChange {
    let is_test = is_test(&path) || old_path.as_deref().is_some_and(is_test);
    FileChange { path, old_path, status, binary: false, added: 0, removed: 0, is_test }
}

fn is_test(path: &str) -> bool {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let among = |names, word: &str| litter::is_one_of(names, word.to_ascii_lowercase().as_bytes());
    folders.split('/').any(|folder| among(TEST_FOLDERS, folder))
        || stem.split(['.', '_', '-']).any(|word| among(TEST_WORDS, word))
        || ["Test", "Tests", "Spec"].iter().any(|ending| stem.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::is_test;

    #[test]
    fn w9_tests_are_known_by_the_usual_names() {
        let tests = "tests/a.rs src/tests.rs a.test.ts a_test.go test_a.py conftest.py FooTest.java jest.config.js";
        let others = "src/latest.rs contest/a.py attest.go README.md";
        let found: Vec<_> = tests.split(' ').chain(others.split(' ')).filter(|path| is_test(path)).collect();
        assert_eq!(found.join(" "), tests);
    }
}

//! Showing kept work.

use std::path::PathBuf;

use super::Site;
use super::files::{self, Name};

use crate::model::{Error, Result, TreeId, Work};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub text: String,
    /// Whether lines are missing from the end.
    pub cut: bool,
}

impl Site {
    pub(super) fn patch(&self, work: &Work, path: Option<&str>, limit: usize) -> Result<Patch> {
        self.store.require([&work.base, &work.tree, &work.whole])?;
        let mut call = self.store.call("--literal-pathspecs diff-tree -r -p -M --no-ext-diff --no-textconv");
        if !self.prefix.0.is_empty() && !path.is_some_and(|path| path.starts_with("../")) {
            call = call.arg(format!("--relative={}/", self.prefix.text()));
        }
        call = call.trees([&work.base, if path.is_some() { &work.whole } else { &work.tree }]).arg("--");
        let change = work.files.iter().chain(&work.withheld).find(|change| Some(&*change.path) == path);
        for path in path.into_iter().chain(change.and_then(|change| change.old_path.as_deref())) {
            call = call.arg(self.named(path)?.text());
        }
        let output = call.at_most((limit as u64).saturating_add(1)).run()?;
        let mut text = String::from_utf8_lossy(&output).into_owned();
        let cut = text.len() > limit;
        if cut {
            text.truncate(text.as_bytes()[..limit].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        }
        Ok(Patch { text, cut })
    }

    pub(super) fn file(&self, tree: &TreeId, path: &str) -> Result<PathBuf> {
        self.store.require([tree])?;
        let name = self.named(path)?;
        let entry = self.store.entry(tree, &name)?.ok_or_else(|| no_such_file(path))?;
        let copy = Name::from(name.last()).under(&self.previews().join(&entry.id));
        if !copy.exists() {
            files::put(&copy, &self.store.read(&entry)?)?;
        }
        Ok(copy)
    }

    pub(super) fn previews(&self) -> PathBuf {
        self.store.dir.join("previews")
    }

    fn named(&self, path: &str) -> Result<Name> {
        self.prefix.follow(path).filter(|name| !name.0.is_empty()).ok_or_else(|| no_such_file(path))
    }
}

fn no_such_file(path: &str) -> Error {
    error!(NotFound, "这份改动中没有文件 {path}", "This work has no file {path}")
}

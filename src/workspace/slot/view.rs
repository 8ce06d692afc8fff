//! The repository that a member's own git sees: the base as one commit on top of the user's history.
//!
//! It borrows its objects and has its own index, so whatever a member with full access commits, stashes or resets there
//! reaches neither the user's repository nor our measurements.

use std::fs;

use super::desk::Desk;
use crate::model::{Result, TreeId};
use crate::workspace::files::{self, At};
use crate::workspace::store::RAW;

impl Desk {
    /// `is_at_base` says that our index holds exactly `base`, so that a copy saves the member's git from reading every file.
    pub fn show(&self, base: &TreeId, is_at_base: bool) -> Result<()> {
        let (repository, store) = (&self.site.repository, &self.site.store);
        let dir = self.records.join("git");
        files::remove(&dir)?;
        let put = |name: &str, bytes: &[u8]| files::put(&dir.join(name), bytes);
        let objects = [&store.dir, &repository.common_dir].map(|owner| owner.join("objects"));
        put(
            "objects/info/alternates",
            &objects.each_ref().map(|path| path.as_os_str().as_encoded_bytes()).join(&b'\n'),
        )?;
        put("info/attributes", RAW)?;
        put("info/exclude", &self.hidden())?;
        let config = store.dir.join("config");
        put(
            "config",
            &[&fs::read(&config).at(&config)?[..], b"[core]\nbare = false\nsparseCheckout = false\n"].concat(),
        )?;
        if let Ok(shallow) = fs::read(repository.common_dir.join("shallow")) {
            put("shallow", &shallow)?;
        }
        put("HEAD", b"ref: refs/heads/council\n")?;
        files::make_dirs(&dir, &"refs/heads".into())?;

        let call = |words| store.call_in(&self.root, words).env("GIT_DIR", &dir);
        let commit = call("-c core.fsync=none commit-tree -m").arg("The workspace at the start of this task");
        let commit = repository.head()?.into_iter().fold(commit, |commit, head| commit.arg("-p").arg(head));
        put("refs/heads/council", &commit.trees([base]).run()?)?;
        files::copy_with_time(&self.records.join("index"), &dir.join("index")).at(&dir)?;
        if !is_at_base {
            call("read-tree --reset").trees([base]).run()?;
        }
        let pointer = self.root.join(".git");
        files::remove(&pointer)?;
        files::put(&pointer, &[b"gitdir: ", dir.as_os_str().as_encoded_bytes(), b"\n"].concat())
    }

    /// The user's ignore rules, and the dependency folders, which snapshots leave out even without a rule.
    fn hidden(&self) -> Vec<u8> {
        let dependencies = crate::workspace::litter::DEPENDENCIES.replace(' ', "\n");
        [self.site.repository.ignore_rules(), dependencies.into()].join(&b'\n')
    }
}

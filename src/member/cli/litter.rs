//! To forbid a path that does not exist, a CLI's sandbox creates it and mounts over it. Some of these stubs stay for
//! good, in the repository's git directory too, and the rest stay when a command is cut short.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Confinement;
use crate::member::Job;
use crate::ports::Access;

const IN_TREE: &str = ".agents .aws .codex .git .bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile \
    .ripgreprc .vscode .zprofile .zshrc .claude .claude/.cc-writes .claude/agents .claude/commands .claude/hooks \
    .claude/launch.json .claude/loop.md .claude/output-styles .claude/routines .claude/scheduled_tasks.json \
    .claude/settings.json .claude/settings.local.json .claude/skills .claude/workflows";

const IN_GIT_DIR: &str = "NOTES_MERGE_WORKTREE branches config.worktree glab-cli hooks info lfs lfs/tmp modules remotes \
    worktrees objects/info/alternates objects/info/commit-graphs";

/// Claude puts a folder of this name into each of these.
const PIN: &str = ".claude-sandbox-noreplace";
const PINNED: &str = "info lfs lfs/tmp objects/info objects/info/commit-graphs";

/// The stubs that running attempts may have made, and how many attempts may be using each.
#[derive(Default)]
pub struct Litter(Mutex<BTreeMap<PathBuf, usize>>);

/// When dropped, removes the stubs that no other attempt needs.
pub struct Claim<'a> {
    litter: &'a Litter,
    paths: Vec<PathBuf>,
}

impl Litter {
    /// What is there before any attempt starts is the user's, and is never removed.
    pub fn claim(&self, job: &Job, confinement: &Confinement) -> Claim<'_> {
        let under = |dir: &PathBuf, names: &str| names.split(' ').map(|name| dir.join(name)).collect::<Vec<_>>();
        let in_trees = confinement.trees.iter().chain([&job.dir]).flat_map(|top| under(top, IN_TREE));
        let in_git = confinement.git_dirs.iter().flat_map(|git| under(git, IN_GIT_DIR));
        let pins = confinement.git_dirs.iter().flat_map(|git| under(git, PINNED)).map(|dir| dir.join(PIN));
        let possible = in_trees.chain(in_git).chain(pins).filter(|_| job.access != Access::DangerFullAccess);

        let mut claims = self.0.lock();
        let paths: Vec<_> =
            possible.filter(|path| claims.contains_key(path) || path.symlink_metadata().is_err()).collect();
        for path in &paths {
            *claims.entry(path.clone()).or_default() += 1;
        }
        Claim { litter: self, paths }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut claims = self.litter.0.lock();
        for path in &self.paths {
            claims.entry(path.clone()).and_modify(|users| *users -= 1);
        }
        let free: Vec<_> = claims.extract_if(.., |_, users| *users == 0).collect();
        // In reverse order, a folder comes after what it holds.
        free.iter().rev().for_each(|(path, _)| remove_if_empty(path));
    }
}

fn remove_if_empty(path: &Path) {
    // A member may have swapped a folder on the way for a link to somewhere else.
    if fs::canonicalize(path).is_ok_and(|real| real == path) {
        let is_empty_file = path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        // It fails for whatever has content, which is the point.
        let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
    }
}

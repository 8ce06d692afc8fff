//! To forbid a path that does not exist, a CLI's sandbox creates it, empty, and mounts over it. Some of these stubs
//! stay for good, in the repository's git directory too, and the rest stay when a command is cut short.

use std::path::{Path, PathBuf};

use super::Checkout;

const IN_TREE: &str = ".agents .aws .codex .git .bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile \
    .ripgreprc .vscode .zprofile .zshrc .claude .claude/.cc-writes .claude/agents .claude/commands .claude/hooks \
    .claude/launch.json .claude/loop.md .claude/output-styles .claude/routines .claude/scheduled_tasks.json \
    .claude/settings.json .claude/settings.local.json .claude/skills .claude/workflows";

const IN_GIT_DIR: &str = "NOTES_MERGE_WORKTREE branches config.worktree glab-cli hooks info lfs lfs/tmp modules remotes \
    worktrees objects/info/alternates objects/info/commit-graphs";

/// Claude puts a folder of this name into each of these.
const PIN: &str = ".claude-sandbox-noreplace";
const PINNED: &str = "info lfs lfs/tmp objects/info objects/info/commit-graphs";

/// The stubs that a CLI may make while it works in `dir`. They reach only the nearest repository, and a task's
/// worktree is a repository of its own, so the user's gets none from there.
pub fn possible_stubs(dir: &Path) -> Vec<PathBuf> {
    let under = |dir: &Path, names: &str| names.split(' ').map(|name| dir.join(name)).collect::<Vec<_>>();
    let checkout = Checkout::around(dir).next();
    let in_trees = checkout.iter().flat_map(Checkout::tops).chain([dir]).flat_map(|top| under(top, IN_TREE));
    let git_dirs = || checkout.iter().flat_map(|checkout| &checkout.git_dirs);
    let in_git = git_dirs().flat_map(|git| under(git, IN_GIT_DIR));
    let pins = git_dirs().flat_map(|git| under(git, PINNED)).map(|dir| dir.join(PIN));
    in_trees.chain(in_git).chain(pins).collect()
}

/// Whether a file in a work tree is a stub, provided that it is empty and untracked.
pub fn is_stub_name(file: &Path) -> bool {
    IN_TREE.split(' ').any(|name| file.ends_with(name))
}

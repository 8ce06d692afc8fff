//! New files that are nobody's work. A file that was there before is never litter, wherever it lies.

use std::path::Path;

use super::files::Name;
use crate::sandbox::is_stub_name;

/// Left out of snapshots too, unless tracked, even where the project forgets to ignore them.
pub const DEPENDENCIES: &str = "node_modules .venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .DS_Store";

/// So are the folders that hold one of these: a build cache or a virtual environment, by any name.
pub const MARKS: &str = "CACHEDIR.TAG pyvenv.cfg";

const CACHES: &str = ".git .cache .npm .pnpm-store .turbo .parcel-cache .eslintcache .nyc_output .next .nuxt \
    .svelte-kit .tox .nox .hypothesis .coverage .gradle Thumbs.db";
const ENDINGS: &str = ".pyc .egg-info .tsbuildinfo";

/// The CLIs keep their state here. Markdown in them is a command, an agent or a skill that someone wrote.
const CLI_FOLDERS: &str = ".claude .codex";

pub fn is_one_of(names: &str, part: &[u8]) -> bool {
    names.as_bytes().split(|byte| *byte == b' ').any(|name| name == part)
}

fn is_litter_name(part: &[u8]) -> bool {
    is_one_of(DEPENDENCIES, part)
        || is_one_of(CACHES, part)
        || ENDINGS.split(' ').any(|ending| part.ends_with(ending.as_bytes()))
}

/// A build cache that says so itself, as Cargo's `target` does.
pub fn is_tagged_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").symlink_metadata().is_ok() && !is_venv(folder)
}

pub fn is_venv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").symlink_metadata().is_ok()
}

/// Whether all that is new in the folder is litter.
pub fn is_folder(root: &Path, name: &Name) -> bool {
    let path = name.under(root);
    is_litter_name(name.last())
        || path.ends_with(".dsh/worktrees")
        || path.ends_with(".dsh/team")
        || is_tagged_cache(&path)
        || is_venv(&path)
}

pub fn is_file(name: &Name, is_empty: impl FnOnce() -> bool) -> bool {
    is_litter_name(name.last())
        || (name.parts().any(|part| is_one_of(CLI_FOLDERS, part)) && !name.0.ends_with(b".md"))
        || is_stub(name, is_empty)
}

/// Left out of snapshots too, unless tracked: a member that works in place has them in the user's tree meanwhile.
pub fn is_stub(name: &Name, is_empty: impl FnOnce() -> bool) -> bool {
    is_stub_name(&name.under(Path::new(""))) && is_empty()
}

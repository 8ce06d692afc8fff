//! The places around a member's directory that its sandbox has to know about.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Paths;

/// Every path here exists: a sandbox makes a stub for one that does not.
pub struct Confinement {
    /// Not to be read.
    pub hidden: Vec<PathBuf>,
    /// Not to be written, even where they lie inside the directory or the temp folder. None holds the directory.
    pub sealed: Vec<PathBuf>,
    /// The tops of the work trees that hold the directory, nearest first. The first may be the directory itself.
    pub trees: Vec<PathBuf>,
    pub git_dirs: Vec<PathBuf>,
}

impl Confinement {
    pub fn around(dir: &Path, paths: &Paths) -> Self {
        let real = |path: &PathBuf| fs::canonicalize(path).ok();
        let mut trees: Vec<_> = dir.ancestors().filter(|top| git_dir(top).is_some()).map(PathBuf::from).collect();
        let own = trees.iter().filter_map(|top| git_dir(top));
        let common = |git: &Path| pointed_at(&git.join("commondir"), "");
        let mut git_dirs: Vec<_> = own.flat_map(|git| [common(&git), Some(git)]).flatten().collect();
        git_dirs.sort();
        git_dirs.dedup();
        // A linked work tree need not lie inside its main one.
        let mains = git_dirs.iter().filter(|git| git.ends_with(".git")).filter_map(|git| git.parent());
        trees.extend(mains.filter(|main| !dir.starts_with(main)).map(PathBuf::from));

        let ours = [&paths.home, &paths.storages()].into_iter().filter_map(real).find(|ours| !dir.starts_with(ours));
        let gitfile = Some(dir.join(".git")).filter(|path| path.is_file());
        let hidden = paths.secrets().iter().filter_map(real).filter(|secret| !dir.starts_with(secret)).collect();
        let sealed =
            git_dirs.iter().cloned().chain(gitfile).chain(ours).filter(|path| !dir.starts_with(path)).collect();
        Self { hidden, sealed, trees, git_dirs }
    }
}

fn git_dir(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    pointed_at(&entry, "gitdir:").or_else(|| fs::canonicalize(entry).ok()).filter(|git| git.join("HEAD").is_file())
}

/// Follows one of git's files that hold a path, relative to their own folder.
fn pointed_at(file: &Path, label: &str) -> Option<PathBuf> {
    let text = file.is_file().then(|| fs::read_to_string(file))?.ok()?;
    fs::canonicalize(file.parent()?.join(text.strip_prefix(label)?.trim())).ok()
}

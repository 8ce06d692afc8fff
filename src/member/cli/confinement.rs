//! The places around a member's directory that its sandbox has to know about.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Paths;
use crate::sandbox::Checkout;

/// Every path here exists: a sandbox makes a stub for one that does not.
pub struct Confinement {
    /// Not to be read.
    pub hidden: Vec<PathBuf>,
    /// Not to be written, even where they lie inside the directory or the temp folder. None holds the directory.
    pub sealed: Vec<PathBuf>,
    /// The tops of the work trees that the directory belongs to, nearest first. The first may be the directory itself.
    pub trees: Vec<PathBuf>,
}

impl Confinement {
    pub fn around(dir: &Path, paths: &Paths) -> Self {
        let real = |path: &PathBuf| fs::canonicalize(path).ok();
        let checkouts: Vec<_> = Checkout::around(dir).collect();
        let trees = checkouts.iter().flat_map(Checkout::tops).map(PathBuf::from).collect();
        let git_dirs: BTreeSet<_> = checkouts.into_iter().flat_map(|checkout| checkout.git_dirs).collect();

        let ours = [&paths.home, &paths.storages()].into_iter().filter_map(real).find(|ours| !dir.starts_with(ours));
        let gitfile = Some(dir.join(".git")).filter(|path| path.is_file());
        let hidden = paths.secrets().iter().filter_map(real).filter(|secret| !dir.starts_with(secret)).collect();
        let sealed = git_dirs.into_iter().chain(gitfile).chain(ours).filter(|path| !dir.starts_with(path)).collect();
        Self { hidden, sealed, trees }
    }
}

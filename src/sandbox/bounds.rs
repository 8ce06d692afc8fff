use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Checkout;
use crate::config::Paths;
use crate::ports::Access;

/// As many links as Linux follows.
const MAX_LINKS: u8 = 40;

/// Each check takes a path as a model wrote it, judges where it really leads, and gives the reason for a refusal.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub dir: PathBuf,
    pub access: Access,
    /// `dir` as [`Self::resolve`] spells it, which differs on Windows.
    root: PathBuf,
    secrets: Vec<PathBuf>,
}

impl Bounds {
    /// `dir` is canonical.
    pub fn new(dir: &Path, access: Access, paths: &Paths) -> Self {
        let root = dir.canonicalize().unwrap_or_else(|_| dir.into());
        Self { dir: dir.into(), access, root, secrets: paths.secrets() }
    }

    /// Where `path` leads from the directory, whether or not anything is there yet.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, String> {
        real_path(&self.dir.join(path)).ok_or_else(|| "that path leads nowhere".into())
    }

    pub fn check_read(&self, path: &Path) -> Result<(), String> {
        let path = self.resolve(path)?;
        // Seen from the host's process, `/proc` holds its environment and its open files.
        let private = path.starts_with("/proc") || path.starts_with("/dev/fd");
        if private || self.secrets().any(|secret| is_under(&path, &secret)) {
            return Err("members cannot use files that may hold keys".into());
        }
        Ok(())
    }

    /// For reading every file below `path`.
    pub fn check_search(&self, path: &Path) -> Result<(), String> {
        self.check_read(path)?;
        let path = self.resolve(path)?;
        if self.secrets().any(|secret| is_under(&secret, &path)) {
            return Err("that folder contains DSH's keys. Search a narrower path, or search with the shell".into());
        }
        Ok(())
    }

    pub fn check_write(&self, path: &Path) -> Result<(), String> {
        self.check_read(path)?;
        let path = self.resolve(path)?;
        let in_git = |inner: &Path| {
            inner.iter().any(|name| name.eq_ignore_ascii_case(".git")) || self.git().any(|git| is_under(&path, &git))
        };
        match (self.access, path.strip_prefix(&self.root)) {
            (Access::DangerFullAccess, _) => Ok(()),
            (Access::ReadOnly, _) => Err("this task is read-only".into()),
            (Access::WorkspaceWrite, Err(_)) => Err(format!("only files in {} can be written", self.dir.display())),
            (Access::WorkspaceWrite, Ok(inner)) if in_git(inner) => Err("the git directory cannot be written".into()),
            (Access::WorkspaceWrite, Ok(_)) => Ok(()),
        }
    }

    /// Their real paths. They are looked up each time, because a key may be stored while a member works.
    pub(super) fn secrets(&self) -> impl Iterator<Item = PathBuf> {
        self.secrets.iter().filter_map(|secret| self.resolve(secret).ok())
    }

    /// The real paths of `.git` and of the directories that it leads to. Only those inside need protecting.
    pub(super) fn git(&self) -> impl Iterator<Item = PathBuf> {
        let named = Checkout::at(&self.dir).into_iter().flat_map(|checkout| checkout.git_dirs);
        let all: BTreeSet<_> = self.resolve(Path::new(".git")).into_iter().chain(named).collect();
        all.into_iter().filter(|git| git.starts_with(&self.root))
    }
}

/// Like `canonicalize`, but the end of the path, or of a link in it, may be missing.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    // Windows takes `..` away before it follows links. Elsewhere this changes nothing that matters.
    real(&std::path::absolute(path).ok()?, &mut { MAX_LINKS })
}

fn real(path: &Path, links_left: &mut u8) -> Option<PathBuf> {
    let mut reached = PathBuf::new();
    for component in path.components() {
        let next = reached.join(component);
        match (component, fs::read_link(&next)) {
            (Component::ParentDir, _) => drop(reached.pop()),
            (Component::Normal(_), Ok(target)) => {
                *links_left = links_left.checked_sub(1)?;
                reached = real(&reached.join(target), links_left)?;
            }
            // This also settles the spelling, where a file has several.
            (Component::Normal(_), Err(_)) => reached = next.canonicalize().unwrap_or(next),
            _ => reached = next,
        }
    }
    Some(reached)
}

/// Ignores case, as many file systems do. Use it only to refuse.
fn is_under(path: &Path, root: &Path) -> bool {
    let mut names = path.iter();
    root.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// A worktree in a workspace, beside a home.
    fn worktree(access: Access) -> (tempfile::TempDir, Bounds) {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        let dir = root.join("ws/.dsh/worktrees/1");
        fs::create_dir_all(dir.join("meta")).unwrap();
        fs::create_dir_all(root.join("home/profiles")).unwrap();
        fs::write(dir.join(".git"), "gitdir: meta\n").unwrap();
        fs::write(dir.join("meta/HEAD"), "").unwrap();
        for (link, target) in [
            ("outer", root.join("ws")),
            ("dangling", root.join("ws/new.txt")),
            ("keys", root.join("home/.credentials.yaml")),
            ("inner", "src".into()),
            ("loop", "loop".into()),
        ] {
            symlink(target, dir.join(link)).unwrap();
        }
        (temp, Bounds::new(&dir, access, &Paths { home: root.join("home") }))
    }

    fn allowed<'a>(paths: &[&'a str], check: impl Fn(&Path) -> Result<(), String>) -> Vec<&'a str> {
        paths.iter().copied().filter(|path| check(Path::new(path)).is_ok()).collect()
    }

    #[test]
    fn writes_stay_in_the_directory_and_out_of_git() {
        let (_temp, bounds) = worktree(Access::WorkspaceWrite);
        let inside = ["a.txt", "new/deep/a.txt", "inner/a.txt", "../1/a.txt", "outer/.dsh/worktrees/1/a", ".gitignore"];
        let outside = ["../2/a", "../1x/a", "outer/a", "outer/../a", "dangling", "new/../../a", "/etc/a", "loop/a"];
        let git = [".git", ".GIT/config", "vendor/.git/hooks/x", "meta/config"];
        assert_eq!(allowed(&[&inside[..], &outside, &git].concat(), |path| bounds.check_write(path)), inside);
    }

    #[test]
    fn the_mode_decides_what_else_can_be_written() {
        let paths = ["a.txt", "outer/a.txt", "keys"];
        let (_temp, bounds) = worktree(Access::ReadOnly);
        assert_eq!(allowed(&paths, |path| bounds.check_write(path)), [""; 0]);
        let (_temp, bounds) = worktree(Access::DangerFullAccess);
        assert_eq!(allowed(&paths, |path| bounds.check_write(path)), ["a.txt", "outer/a.txt"]);
    }

    #[test]
    fn keys_cannot_be_read_or_searched_by_any_name() {
        let (_temp, bounds) = worktree(Access::ReadOnly);
        let paths = [".", "outer", "outer/../home", "/", "keys", "outer/../home/profiles/web/x", "/proc/self/environ"];
        assert_eq!(allowed(&paths, |path| bounds.check_read(path)), paths[..4]);
        assert_eq!(allowed(&paths, |path| bounds.check_search(path)), paths[..2]);
    }
}

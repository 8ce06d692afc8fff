use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use dsh_council::config::Env;
use dsh_council::model::{ConflictKind, FileChange, FileConflict, Landed, Work};
use dsh_council::workspace::{Applied, Merge, Merged, Slot, Turn, Workspace};
use tempfile::TempDir;

pub const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A user's project, beside a home of its own.
pub struct Project {
    _temp: TempDir,
    pub outside: PathBuf,
    pub dir: PathBuf,
    pub env: Env,
}

impl Project {
    /// `script` runs in an empty folder.
    pub fn plain(script: &str) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let outside = temp.path().canonicalize().unwrap();
        let dir = outside.join("my 项目");
        fs::create_dir(&dir).unwrap();
        let config = outside.join("gitconfig");
        let settings = "[user]\nname=u\nemail=u@example.com\n[init]\ndefaultBranch=main\n[protocol]\nallow=always\n";
        fs::write(&config, settings).unwrap();
        let mut env: Env = std::env::vars()
            .filter(|(name, _)| !name.starts_with("GIT_") && !name.starts_with("CARGO_TARGET"))
            .collect();
        env.insert("GIT_CONFIG_GLOBAL".into(), config.display().to_string());
        env.insert("XDG_CONFIG_HOME".into(), outside.display().to_string());
        env.insert("GIT_OPTIONAL_LOCKS".into(), "0".into());
        let project = Self { _temp: temp, outside, dir, env };
        project.sh(script);
        project
    }

    /// A repository with `a.txt`, `b.txt` and what `script` makes, all committed.
    pub fn new(script: &str) -> Self {
        Self::plain(&format!("git init -q; seq 9 > a.txt; echo b > b.txt\n{script}\ngit add -A; git commit -qm first"))
    }

    pub fn sh(&self, script: &str) -> String {
        run(&self.dir, &self.env, script).unwrap_or_else(|output| panic!("{script}\n{output}"))
    }

    pub fn try_in(&self, slot: &Slot, script: &str) -> Result<String, String> {
        run(slot.dir(), &self.env.clone().into_iter().chain(slot.env(&self.env)).collect(), script)
    }

    pub fn sh_in(&self, slot: &Slot, script: &str) -> String {
        self.try_in(slot, script).unwrap_or_else(|output| panic!("{script}\n{output}"))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub async fn open(&self) -> Workspace {
        self.open_at("").await
    }

    pub async fn open_at(&self, folder: &str) -> Workspace {
        Workspace::open(&self.dir.join(folder), &self.env).await.unwrap().unwrap()
    }

    /// One task, in which the member runs `script`.
    pub async fn work(&self, workspace: &Workspace, script: &str) -> (Slot, Work) {
        let slot = start(workspace).await;
        self.sh_in(&slot, script);
        let work = slot.measure().await.unwrap();
        (slot, work)
    }

    /// All of the user's git directory, with the index's time.
    pub fn git_state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let git = self.dir.join(".git");
        (contents(&git), git.join("index").metadata().and_then(|index| index.modified()).ok())
    }
}

fn run(dir: &Path, env: &Env, script: &str) -> Result<String, String> {
    let output = Command::new("sh").args(["-ec", script]).current_dir(dir).env_clear().envs(env).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() { Ok(text) } else { Err(text + &String::from_utf8_lossy(&output.stderr)) }
}

pub async fn start(workspace: &Workspace) -> Slot {
    let slot = workspace.acquire(None, &[]).await.unwrap();
    slot.reset(&workspace.snapshot().await.unwrap(), None).await.unwrap();
    slot
}

pub async fn merged(turn: &Turn, work: &Work) -> Merged {
    match turn.merge(work).await.unwrap() {
        Merge::Clean(merged) => merged,
        conflict => panic!("{conflict:?}"),
    }
}

pub async fn land(workspace: &Workspace, work: &Work) -> Landed {
    let turn = workspace.turn().await.unwrap();
    match turn.apply(&merged(&turn, work).await).await.unwrap() {
        Applied::Landed(landed) => landed,
        stale => panic!("{stale:?}"),
    }
}

pub async fn conflicts(workspace: &Workspace, work: &Work) -> Vec<FileConflict> {
    match workspace.turn().await.unwrap().merge(work).await.unwrap() {
        Merge::Conflict(files) => files,
        Merge::Clean(_) => Vec::new(),
    }
}

pub fn conflict(path: &str, kind: ConflictKind) -> FileConflict {
    FileConflict { path: path.into(), kind }
}

pub fn paths(changes: &[FileChange]) -> Vec<&str> {
    changes.iter().map(|change| &*change.path).collect()
}

/// Each file's executable bit and bytes, or link's target, without git's folders and ours.
pub fn contents(dir: &Path) -> BTreeMap<PathBuf, String> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![dir.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let (path, kind) = (entry.path(), entry.metadata().unwrap());
            let content = match () {
                () if [".git", "dsh-council", ".dsh/worktrees"].iter().any(|name| path.ends_with(name)) => continue,
                () if kind.is_dir() => {
                    pending.push(path);
                    continue;
                }
                () if kind.is_symlink() => format!("-> {:?}", fs::read_link(&path).unwrap()),
                () => format!("{:o} {}", kind.permissions().mode() & 0o100, fs::read(&path).unwrap().escape_ascii()),
            };
            found.insert(path.strip_prefix(dir).unwrap().to_owned(), content);
        }
    }
    found
}

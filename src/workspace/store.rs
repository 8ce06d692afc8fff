//! Our own bare repository, and which of its trees are kept.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::{self, At};
use super::git::{Call, Git};
use super::lock::Lock;
use super::repository::Repository;
use crate::config::create_private_dir;
use crate::model::{Result, TreeId};

/// These outrank every `.gitattributes`: bytes go in and out as they are, and no file can hide from a diff.
pub const RAW: &[u8] = b"* -text -eol -crlf -filter -ident !working-tree-encoding !diff !merge !conflict-marker-size\n";

const SETTINGS: &str = "[core]\nignorecase = false\nprecomposeunicode = false\nlogAllRefUpdates = false\n\
    attributesFile = /dev/null\nexcludesFile = /dev/null\nfsync = objects\nfsyncMethod = batch\n\
    [checkout]\nworkers = 0\n[merge]\ndirectoryRenames = false\n[repack]\nwriteBitmaps = false\n\
    [user]\nname = dsh-council\nemail = dsh-council@localhost\n";

pub struct Store {
    git: Git,
    pub dir: PathBuf,
}

impl Store {
    pub fn open(repository: &Repository) -> Result<Self> {
        let store = Self { git: repository.git.clone(), dir: repository.git_dir.join("dsh-council") };
        let (attributes, config) = (store.dir.join("info/attributes"), store.dir.join("config"));
        let _lock = store.lock("open")?;
        // The attributes are written last, so they tell that the rest is there.
        if !attributes.exists() {
            files::remove(&config)?;
            store.call("init -q --bare --template= --object-format").arg(&repository.object_format).run()?;
            files::put_synced(&config, &[&fs::read(&config).at(&config)?, SETTINGS.as_bytes()].concat())?;
            files::put_synced(&attributes, RAW)?;
        }
        files::put(&store.dir.join("info/exclude"), &repository.ignore_rules())?;
        Ok(store)
    }

    pub fn call(&self, words: &'static str) -> Call {
        self.call_in(&self.dir, words)
    }

    /// No setting of the user's or the system's applies.
    pub fn call_in(&self, cwd: &Path, words: &'static str) -> Call {
        let alone = [("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1")];
        let call = self.git.call(cwd, words).env("GIT_DIR", &self.dir);
        alone.into_iter().fold(call, |call, (name, value)| call.env(name, value))
    }

    pub fn lock(&self, name: &str) -> Result<Lock> {
        Lock::wait(&self.lock_path(name))
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.dir.join("locks").join(name)
    }

    pub fn scratch(&self) -> Result<TempDir> {
        let dir = self.dir.join("scratch");
        create_private_dir(&dir).and_then(|()| tempfile::tempdir_in(&dir)).at(&dir)
    }

    /// One loose ref for each kept tree, named after it. The file's time is that of its last use, so refs are written
    /// by hand and never packed.
    pub fn kept(&self) -> PathBuf {
        self.dir.join("refs/kept")
    }

    pub fn keep(&self, tree: &TreeId) -> Result<()> {
        let path = self.kept().join(&tree.0);
        let touched = fs::File::options().write(true).open(&path);
        let touched = touched.and_then(|file| file.set_modified(std::time::SystemTime::now()));
        touched.or_else(|_| files::put_synced(&path, format!("{tree}\n").as_bytes()))
    }

    pub fn is_kept(&self, tree: &TreeId) -> bool {
        tree.0.bytes().all(|byte| byte.is_ascii_hexdigit()) && self.kept().join(&tree.0).is_file()
    }

    /// Every tree that comes from outside passes through here, which also renews it.
    pub fn require<const N: usize>(&self, trees: [&TreeId; N]) -> Result<()> {
        if !trees.iter().all(|tree| self.is_kept(tree)) {
            return Err(error!(
                NotFound,
                "这份改动已不再保留：已过期，或仓库已被替换",
                "This work is no longer kept: it expired, or the repository was replaced"
            ));
        }
        trees.iter().try_for_each(|tree| self.keep(tree))
    }

    /// Points a ref, given from `refs/`, at an object.
    pub fn point(&self, name: impl AsRef<OsStr>, id: &str) -> Result<()> {
        let (path, line) = (self.dir.join("refs").join(name.as_ref()), format!("{id}\n"));
        if fs::read_to_string(&path).is_ok_and(|old| old == line) {
            return Ok(());
        }
        files::put_synced(&path, line.as_bytes())
    }
}

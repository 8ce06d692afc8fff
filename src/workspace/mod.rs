//! Where members work, what they changed, and how it reaches the user's files.
//!
//! ```text
//! let base = workspace.snapshot().await?;                  // what the user sees
//! let slot = workspace.acquire(last_slot, &shared).await?; // nothing in it is touched yet
//! if slot.reset(&base, set_up).await? {                    // true: the set-up command has to run
//!     /* run it in slot.dir(), with slot.env(&host) */ slot.finish_set_up().await?;
//! }
//! /* the member works in slot.dir() */
//! let work = slot.measure().await?;                        // kept from here on, whatever becomes of the slot
//! slot.restore(&work.tree).await?;                         // before and after checks
//!
//! let turn = workspace.turn().await?;
//! match turn.merge(&work).await? {
//!     Merge::Conflict(_) => { slot.rebase(&work).await?; /* the member resolves; measure again */ }
//!     Merge::Clean(merged) => {
//!         /* if merged.met_other_work: restore(&merged.tree), check, restore(&work.tree) */
//!         match turn.apply(&merged).await? { Applied::Landed(landed) => {}, Applied::Stale(_) => { /* merge again */ } }
//!     }
//! }
//! ```
//!
//! Trees live in a *store* of our own, a bare repository in `<git dir>/dsh-council`. It borrows nothing, so the user's
//! `git gc` cannot harm it, and the user's repository is only ever read. It holds files as the bytes on disk: no
//! filter, line-ending rule or attribute applies, and the files of submodules and nested repositories are files like
//! any other. Our git calls name the store, so they never read a slot's `.git`.
//!
//! Each call runs on a blocking thread and owns its locks there, so dropping its future never leaves half a step.
//! [`tidy`] states what bounds the disk use. Outside git there is only the [`Survey`].

mod contents;
mod describe;
mod files;
mod git;
mod landing;
mod litter;
mod lock;
mod merge;
mod preview;
mod repository;
mod revision;
mod seed;
mod slot;
mod snapshot;
mod store;
mod survey;
pub mod tidy;
mod tree;
mod walk;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use contents::{Contents, sha256};
pub use landing::{Applied, Merge, Merged, Turn};
pub use preview::Patch;
pub use slot::Slot;
pub use survey::Survey;

use self::files::{At, Name};
use self::repository::Repository;
use self::store::Store;
use crate::config::Env;
use crate::model::{Landed, Rescued, Result, TreeId, Work};
use crate::process::blocking;

/// A folder in a git repository. Clones are cheap, and any number may be open on one folder, in any processes.
#[derive(Clone)]
pub struct Workspace(Arc<Site>);

/// The blocking side of a [`Workspace`].
struct Site {
    dir: PathBuf,
    /// The way from the repository's top to `dir`. Trees always start at the top.
    prefix: Name,
    repository: Repository,
    store: Store,
}

impl Workspace {
    /// `None` outside git, and where the repository ignores `dir`. `env` is the host's whole environment. The user's
    /// global and `info/exclude` ignore rules are read now, so open it once per run.
    pub async fn open(dir: &Path, env: &Env) -> Result<Option<Self>> {
        let (dir, env) = (dir.to_owned(), env.clone());
        blocking(move || {
            let Some((repository, prefix)) = Repository::around(&dir, &env)? else { return Ok(None) };
            let store = Store::open(&repository)?;
            Ok(Some(Self(Arc::new(Site { dir: prefix.under(&repository.top), prefix, repository, store }))))
        })
        .await
    }

    /// What the user sees: staged, unstaged and untracked files.
    pub async fn snapshot(&self) -> Result<TreeId> {
        self.with(|site| site.snapshot(&[])).await
    }

    /// The changes between two snapshots, for work done in place. Nothing is withheld from the user's files there, but
    /// `withheld` still lists what lies under `.dsh/` or outside the workspace.
    pub async fn compare(&self, base: &TreeId, tree: &TreeId) -> Result<Work> {
        let (base, tree) = (base.clone(), tree.clone());
        self.with(move |site| site.compare(&base, &tree)).await
    }

    /// The unified diff of `work.files`, or of one path of `files`, `withheld` or `ignored`, in at most `limit` bytes.
    pub async fn patch(&self, work: &Work, path: Option<&str>, limit: usize) -> Result<Patch> {
        let (work, path) = (work.clone(), path.map(String::from));
        self.with(move |site| site.patch(&work, path.as_deref(), limit)).await
    }

    /// A copy of one file of a kept tree, under its own name, at a path that depends only on its content. Pass
    /// `work.whole` to reach ignored and withheld files too. A link becomes a file that holds its target's name.
    pub async fn file(&self, tree: &TreeId, path: &str) -> Result<PathBuf> {
        let (tree, path) = (tree.clone(), path.to_owned());
        self.with(move |site| site.file(&tree, &path)).await
    }

    /// Takes landings back, given in the order they happened, and returns the paths it wrote. It takes its own turn.
    /// Fails with `Conflict`, naming the files and changing nothing, where a later edit is in the way.
    pub async fn undo(&self, landings: &[Landed]) -> Result<Vec<String>> {
        self.turn().await?.undo(landings).await
    }

    /// Whether `work` has not expired.
    pub async fn keeps(&self, work: &Work) -> Result<bool> {
        let trees = [&work.base, &work.tree, &work.whole].map(TreeId::clone);
        self.with(move |site| Ok(trees.iter().all(|tree| site.store.is_kept(tree)))).await
    }

    /// Work that resets found unmeasured, newest first. It can be viewed and applied like any other.
    pub async fn rescued(&self) -> Result<Vec<Rescued>> {
        self.with(|site| Ok(site.rescued())).await
    }

    /// Bounds the disk use. Call it when a run ends; it costs little when there is nothing to do.
    pub async fn tidy(&self, rule: tidy::Rule) -> Result<()> {
        let site = self.0.clone();
        blocking(move || tidy::run(&site, &rule)).await
    }

    async fn with<T: Send + 'static>(&self, step: impl FnOnce(&Site) -> Result<T> + Send + 'static) -> Result<T> {
        let site = self.0.clone();
        blocking(move || step(&site)).await
    }
}

/// `<workspace>/.dsh/worktrees`, made if it is missing.
fn worktrees(workspace: &Path) -> Result<PathBuf> {
    let dir = files::make_dirs(workspace, &Name::from(".dsh/worktrees"))?;
    let ignore = dir.join(".gitignore");
    if !std::fs::read(&ignore).is_ok_and(|rules| rules == b"*\n") {
        // Git knows nothing of a file that only its owner may read, so its copies would be open to others.
        #[cfg(unix)]
        std::fs::set_permissions(&dir, std::os::unix::fs::PermissionsExt::from_mode(0o700)).at(&dir)?;
        files::put(&ignore, b"*\n")?;
    }
    Ok(dir)
}

impl Site {
    fn worktrees(&self) -> Result<PathBuf> {
        worktrees(&self.dir)
    }

    /// This workspace's own folder in the store, which the repository's other subfolders share.
    fn records(&self, kind: &str) -> PathBuf {
        let key: String = url::form_urlencoded::byte_serialize(&self.prefix.0).collect();
        self.store.dir.join(kind).join(format!("at-{key}"))
    }
}

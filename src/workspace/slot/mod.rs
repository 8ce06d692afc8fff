//! A member's own copy of the repository, in `<workspace>/.dsh/worktrees/<name>`.
//!
//! A member can write anything there, so all that we know about a slot is in the store: its lock, its index, its
//! state, and the git directory that its `.git` file names.

mod desk;
mod mirror;
mod packages;
mod provide;
mod reset;
mod scan;
mod state;
mod tenant;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use self::desk::Desk;
pub(super) use self::reset::remove_idle;
pub(super) use self::state::trees_in_use;
use super::files::Name;
use super::{Workspace, blocking};
use crate::config::Env;
use crate::model::{FileConflict, Result, TreeId, Work};

/// Held by one owner in all processes, until it is dropped. Dropping it leaves its files as they are.
pub struct Slot {
    name: String,
    dir: PathBuf,
    desk: Arc<Mutex<Desk>>,
    sources: Mutex<provide::Sources>,
}

impl Workspace {
    /// Takes `preferred` if it is free, or else the first free slot, and touches nothing in it. `shared` are ignored
    /// files and folders, from the workspace, to make available beside the usual dependencies.
    pub async fn acquire(&self, preferred: Option<&str>, shared: &[String]) -> Result<Slot> {
        let site = self.0.clone();
        let resolve = |path: &String| {
            let name =
                site.prefix.follow(path).filter(|name| !Path::new(path).has_root() && is_shareable(name, &site.prefix));
            name.ok_or_else(|| {
                error!(
                    BadArgs,
                    "无法共享 {path}：它必须是仓库内的相对路径",
                    "{path} cannot be shared: it has to be a relative path inside the repository"
                )
            })
        };
        let shared = shared.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let preferred = preferred.and_then(|name| name.parse::<u32>().ok());
        blocking(move || {
            for number in preferred.into_iter().chain(1..) {
                if let Some(mut desk) = Desk::take(&site, &number.to_string())? {
                    desk.shared = shared;
                    let (name, dir) = (desk.name.clone(), site.prefix.under(&desk.root));
                    let sources = Mutex::new(desk.sources());
                    return Ok(Slot { name, dir, sources, desk: Arc::new(Mutex::new(desk)) });
                }
            }
            Err(error!(Workspace, "没有空闲的工作树", "No worktree is free"))
        })
        .await
    }
}

fn is_shareable(name: &Name, workspace: &Name) -> bool {
    name != workspace && !workspace.is_in(name) && !name.parts().any(|part| part == b".git" || part == b".dsh")
}

impl Slot {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the member works: the slot's counterpart of the workspace. It exists after [`Self::reset`].
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The variables to lay over `host` for whatever runs here, so that it imports this slot's sources.
    pub fn env(&self, host: &Env) -> Env {
        self.sources.lock().env(host)
    }

    /// Starts a task from `base`, with the user's dependencies. Unmeasured work that is here is rescued first. Returns
    /// whether `set_up` has to run, which it does once, and again when it or a manifest or lock file changes.
    pub async fn reset(&self, base: &TreeId, set_up: Option<&str>) -> Result<bool> {
        let (base, set_up) = (base.clone(), set_up.map(String::from));
        let (due, sources) = self.with(move |desk| Ok((desk.reset(&base, set_up)?, desk.sources()))).await?;
        *self.sources.lock() = sources;
        Ok(due)
    }

    /// Call it when the set-up command has succeeded. The files it made count as nobody's work and outlast resets; its
    /// edits of the base's files are taken back.
    pub async fn finish_set_up(&self) -> Result<()> {
        self.with(Desk::finish_set_up).await
    }

    /// Puts kept work back as it was measured, with its base, to go on with it. Reset the slot first.
    pub async fn load(&self, work: &Work) -> Result<()> {
        let work = work.clone();
        self.with(move |desk| desk.load(&work)).await
    }

    /// The changes since the base, which are kept from now on. Nothing may be running in the slot.
    pub async fn measure(&self) -> Result<Work> {
        self.with(Desk::measure).await
    }

    /// Puts the files at exactly `tree`, and drops what was written since the last measurement. The base, dependencies,
    /// build caches and that measurement's ignored files stay. Withheld changes are not in `work.tree`, so they go.
    pub async fn restore(&self, tree: &TreeId) -> Result<()> {
        let tree = tree.clone();
        self.with(move |desk| desk.restore(&tree)).await
    }

    /// Makes what the user sees now the base, with `work` merged in, and returns what the member has to settle.
    pub async fn rebase(&self, work: &Work) -> Result<Vec<FileConflict>> {
        let work = work.clone();
        self.with(move |desk| desk.rebase(&work)).await
    }

    async fn with<T: Send + 'static>(&self, step: impl FnOnce(&mut Desk) -> Result<T> + Send + 'static) -> Result<T> {
        let desk = self.desk.clone();
        blocking(move || step(&mut desk.lock())).await
    }
}

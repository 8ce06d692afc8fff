//! Starting processes, reading them within bounds, and ending everything they started.
//!
//! Each process has a *keeper*: a thread that starts it, outlives it, and ends its tree when the [`Child`] asks, is
//! dropped, or the supervisor closes. So nothing here blocks the host's thread or the async ones, and an idle
//! supervisor holds no thread, process or descriptor. A *tree* is the process, its descendants, and whatever carries
//! its inherited mark, which is how a daemon is found after it has left its parent and its session.
//!
//! This is housekeeping, not a sandbox: work handed to another service, such as Docker or systemd, is out of reach.

mod blocking;
mod child;
mod clip;
mod environment;
mod keeper;
mod ledger;
mod lines;
mod litter;
mod os;
mod program;
mod run;
mod tree;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use blocking::blocking;
pub use child::{Child, Command, Exit, Pipes};
pub use clip::Clip;
pub use environment::environment;
pub use ledger::sweep;
pub use lines::{LINE_LIMIT, Line, Lines};
pub use litter::{Scratch, StubClaim};
pub use program::find_program;
pub use run::{Output, Stream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::model::OwnerId;

/// Clones share their processes.
#[derive(Clone)]
pub struct Supervisor {
    dir: PathBuf,
    owner: OwnerId,
    closing: CancellationToken,
    keepers: TaskTracker,
    stubs: Arc<litter::Stubs>,
}

impl Supervisor {
    /// Keeps its list of live processes and their litter in `dir`, in files whose names start with `owner`. Starts nothing yet.
    pub fn new(dir: &Path, owner: &OwnerId) -> Self {
        let (closing, keepers, stubs) = Default::default();
        Self { dir: dir.into(), owner: owner.clone(), closing, keepers, stubs }
    }

    /// Starts a process to talk to. For one that only has to finish, see [`Supervisor::run`].
    pub async fn spawn(&self, command: Command) -> io::Result<(Child, Pipes)> {
        // Taken before the check, so that `close` either waits for this keeper or is seen here.
        let place = self.keepers.token();
        if self.closing.is_cancelled() {
            return Err(io::Error::other("the plugin is unloading"));
        }
        keeper::start(self, command, place).await
    }

    /// Returns when every process of this supervisor is gone, and its threads have ended.
    pub async fn close(&self) {
        self.closing.cancel();
        self.keepers.close();
        self.keepers.wait().await;
    }
}

//! Claude reports nothing while a command runs, however much it prints. The output collects in a file in its temp
//! folder, and that file's growth is what tells a long build from a hung one.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use crate::member::{Activity, Sink};

const LOOK_EVERY: Duration = Duration::from_millis(500);

/// One attempt's temp folder, removed when dropped.
pub struct Temp(TempDir);

impl Temp {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // The name is short, because sockets are made inside and their paths are limited.
        builder.prefix("council-").tempdir().map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub async fn report_output(&self, sink: Sink<'_>) -> Infallible {
        let mut seen = 0;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let root = self.path().to_owned();
            let printed = tokio::task::spawn_blocking(move || printed(&root)).await.unwrap_or(seen);
            if std::mem::replace(&mut seen, printed) < printed {
                sink(Activity::Progress);
            }
        }
    }
}

/// The size of `<user>/<project>/<session>/tasks/*`.
fn printed(root: &Path) -> u64 {
    let inside = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let sessions = inside(root.into()).flat_map(inside).flat_map(inside);
    let outputs = sessions.flat_map(|session| inside(session.join("tasks")));
    outputs.filter_map(|output| output.metadata().ok()).map(|output| output.len()).sum()
}

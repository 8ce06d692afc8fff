//! Claude reports nothing while a command runs, however much it prints. The output collects in a file in its temp
//! folder, and that file's growth is what tells a long build from a hung one.

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::member::{Activity, Sink};

const LOOK_EVERY: Duration = Duration::from_millis(500);

pub async fn report(temp: &Path, sink: Sink<'_>) -> Infallible {
    let mut seen = 0;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let root = temp.to_owned();
        let printed = tokio::task::spawn_blocking(move || printed(&root)).await.unwrap_or(seen);
        if std::mem::replace(&mut seen, printed) < printed {
            sink(Activity::Progress);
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

//! Starting processes, reading them within bounds, and ending everything they started.

use std::path::Path;

use crate::model::OwnerId;

pub struct Supervisor {}

impl Supervisor {
    /// Keeps its list of live processes in `dir`, in files whose names start with `owner`. Starts nothing yet.
    pub fn new(_dir: &Path, _owner: &OwnerId) -> Self {
        Self {}
    }

    /// Returns when every process of this supervisor is gone, and its threads have ended.
    pub async fn close(&self) {}
}

/// Ends what a dead `owner` left running, and removes its list. It blocks.
pub fn sweep(_dir: &Path, _owner: &OwnerId) {}

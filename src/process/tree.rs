//! Finding and ending all that one process started.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use serde::{Deserialize, Serialize};

use super::os;

/// How long a process may take to tidy up after it is asked to go.
const GRACE: Duration = Duration::from_secs(1);
/// A process stuck in the kernel, or one that has become another user's, does not die of our signal.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(16);

/// A random number that every process of one tree inherits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(pub u64);

impl Mark {
    pub const VARIABLE: &str = "DSH_COUNCIL_MARK";

    pub fn random() -> Self {
        // The UUID's two fixed bits become the top ones, so the number is huge and still fits a signed integer.
        Self(uuid::Uuid::new_v4().as_u64_pair().1 >> 1)
    }

    pub fn assignment(self) -> String {
        format!("{}={self}", Self::VARIABLE)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A pid alone may come to mean another process. With its start time it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
}

/// A live process, as the system lists it.
pub struct Listed {
    pub identity: Identity,
    pub parent: u32,
    pub marked: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tree {
    pub root: Identity,
    pub mark: Mark,
}

impl Tree {
    /// `pid` must not have been waited for yet.
    pub fn new(pid: u32, mark: Mark) -> Self {
        Self { root: Identity { pid, started: os::started(pid).unwrap_or(0) }, mark }
    }

    /// Asks every process to go, kills those that stay, and blocks until none is left.
    pub fn end(&self) {
        let began = Instant::now();
        let mut known = HashSet::from([self.root]);
        let mut asked = HashSet::new();
        let mut pause = Duration::from_millis(1);
        while began.elapsed() < PATIENCE {
            // One look can miss a process that forks and exits while the list is read.
            let Some(alive) = (0..2).map(|_| self.alive(&known)).find(|alive| !alive.is_empty()) else { return };
            for process in &alive {
                if began.elapsed() >= GRACE {
                    os::kill(process.pid);
                } else if asked.insert(*process) {
                    os::terminate(process.pid);
                }
            }
            known.extend(alive);
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// `known` keeps an unmarked process in the tree after its parent has gone.
    fn alive(&self, known: &HashSet<Identity>) -> Vec<Identity> {
        let mut others = os::list(self.root.started, self.mark);
        let mut ours: Vec<Identity> = Vec::new();
        loop {
            let belongs = |process: &mut Listed| {
                process.marked
                    || known.contains(&process.identity)
                    || ours
                        .iter()
                        .any(|parent| parent.pid == process.parent && parent.started <= process.identity.started)
            };
            let found: Vec<_> = others.extract_if(.., belongs).map(|process| process.identity).collect();
            if found.is_empty() {
                return ours;
            }
            ours.extend(found);
        }
    }
}

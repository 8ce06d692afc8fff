//! A plan that waits for the user's approval. Its tasks join the run only when that is given.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Author;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Proposal {
    /// Rises with each edit, so that nobody approves what they have not seen.
    pub revision: u32,
    pub tasks: Vec<ProposedTask>,
    /// Who has a seat in the run.
    pub members: Vec<Author>,
    /// The roles that nobody holds. A task that names one gets a member for this run.
    pub roles: Vec<String>,
}

/// An assignment with all its parts filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ProposedTask {
    pub key: String,
    /// A member's id, or a name that matched nobody.
    pub member: String,
    pub task: String,
    pub after: Vec<String>,
    pub checks: Vec<String>,
    pub style: Option<String>,
    pub reference: Option<String>,
}

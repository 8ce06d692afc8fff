//! What the Codex, Claude and ACP members share. Each attempt is one process, spoken to in lines of JSON.

mod confinement;
mod dialogue;
mod instructions;
mod launch;
mod report;

pub use confinement::Confinement;
pub use dialogue::{Outcome, Protocol, converse};
pub use instructions::standing_instructions;
pub use launch::{Cli, cannot_prepare, command_in, no_sandbox};
pub use report::Report;

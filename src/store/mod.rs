//! What is kept on disk: `council.json`, which people edit, and `council.db`, which holds what happened.
//!
//! Everything here blocks. Only a missing file means "empty": one that cannot be read is reported and left as it is.

mod budgets;
mod chain_files;
mod database;
mod document;
pub mod files;
mod import;
mod jsonc;
mod memory;
mod owner;
mod project;
mod roles;
mod rounds;
mod runs;

pub use chain_files::*;
pub use database::*;
pub use document::*;
pub use import::*;
pub use memory::*;
pub use owner::*;
pub use project::*;
pub use rounds::*;
pub use runs::*;

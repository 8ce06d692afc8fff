//! What is kept on disk: `council.json`, which people edit, and `council.db`, which holds what happened.
//!
//! Everything here blocks. Only a missing file means "empty": one that cannot be read is reported and left as it is.

mod database;
mod document;
pub mod files;
mod import;
mod jsonc;
mod memory;
mod owner;
mod project;
mod runs;

pub use database::*;
pub use document::*;
pub use import::*;
pub use memory::*;
pub use owner::*;
pub use project::*;
pub use runs::*;

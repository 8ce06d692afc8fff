//! The product's words as plain data.

#[macro_use]
mod text;

mod budget;
mod capabilities;
mod cast;
pub mod chain;
mod change;
mod chat;
mod edit;
#[macro_use]
mod error;
mod evidence;
mod ids;
mod input;
mod kit;
mod launch;
mod ledger;
mod lookup;
mod mail;
mod proposal;
mod roles;
mod roster;
#[macro_use]
mod run;
mod team;

pub use budget::*;
pub use capabilities::*;
pub use cast::*;
pub use change::*;
pub use chat::*;
pub use edit::*;
pub use error::*;
pub use evidence::*;
pub use ids::*;
pub use input::*;
pub use kit::*;
pub use launch::*;
pub use ledger::*;
pub use mail::*;
pub use proposal::*;
pub use roles::*;
pub use roster::*;
pub use run::*;
pub use team::*;
pub use text::*;

/// Milliseconds since the Unix epoch.
pub type Millis = u64;

pub fn now() -> Millis {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Millis)
}

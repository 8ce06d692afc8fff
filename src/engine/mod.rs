//! Commits decisions, then performs them, and answers queries.

mod calls;
mod replies;

pub use calls::*;
pub use replies::*;

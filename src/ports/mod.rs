//! How the core calls out to the DSH host: requests and replies over a channel that `js/host` serves.

mod child;
mod link;
mod request;

pub use child::*;
pub use link::*;
pub use request::*;

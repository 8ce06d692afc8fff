//! Keeps work inside its directory.
//!
//! [`Bounds`] say what may be read and written. They judge the paths of file tools, which run in the host's process,
//! and they shape the host's sandbox around a [`Shell`]. Neither limits the network.

mod bounds;
mod checkout;
mod harden;
mod shell;
mod stubs;

pub use bounds::{Bounds, real_path};
pub use checkout::Checkout;
pub use shell::Shell;
pub use stubs::{is_stub_name, possible_stubs};

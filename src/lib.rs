//! The engine of dsh-council.
//!
//! A request becomes a *run*: a graph of *tasks*, each tried in fenced *attempts* by *members*. [`board`] decides
//! what happens next and [`flow`] what is said; neither does any I/O. [`engine`] commits their decisions to the
//! [`store`] and only then acts on them. Everything the DSH host does for us goes through [`ports`].

#[macro_use]
pub mod model;

#[cfg(feature = "node")]
mod binding;
pub mod board;
pub mod config;
pub mod engine;
pub mod flow;
pub mod member;
pub mod ports;
pub mod process;
pub mod sandbox;
pub mod store;
pub mod workspace;

//! Members of every kind but the host's own. The CLIs are the real ones from `node_modules`, against the scripted
//! model; a shell script stands in only for what a real CLI will not do on demand.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod endpoints;
mod faults;
mod image;
mod rig;
mod stub;
mod transcripts;

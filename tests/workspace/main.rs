//! Workspaces, on real git repositories.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod dependencies;
mod generated;
mod keeping;
mod landing;
mod measuring;
mod repositories;
mod rig;

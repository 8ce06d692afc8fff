//! Members of every kind but the host's own. The CLIs are the real ones from `node_modules`, against the scripted
//! model; a shell script stands in only for what a real CLI will not do on demand.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

/// Makes a test for each CLI of every function named.
macro_rules! for_each_cli {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn codex() {
                super::$test(dsh_council::model::Kind::Codex).await;
            }

            #[tokio::test]
            async fn claude() {
                super::$test(dsh_council::model::Kind::Claude).await;
            }
        }
    )*};
}

mod acp;
mod backoff;
mod confinement;
mod endpoints;
mod faults;
mod fuzz;
mod image;
mod keys;
mod kit;
mod login;
mod mcp;
mod model;
mod permission;
mod rig;
mod served;
mod steering;
mod stub;
mod transcripts;
mod turns;

//! Policies: who is asked what, how answers are read, and what the caller is told. No I/O happens here.

pub mod chain;
pub mod council;
pub mod course;
pub mod crew;
pub mod export;
pub mod guard;
pub mod plan;
pub mod presets;
mod reply;
pub mod roles;
pub mod roster;
mod schema;
pub mod team;
pub mod tools;
pub mod verdict;

use crate::model::Way;

pub fn policy(way: Way) -> &'static dyn course::Policy {
    match way {
        Way::Council => &council::Council,
        Way::Team => &team::Team,
        Way::Roles | Way::Pipeline => &roles::Roles,
        Way::Chain => &chain::policy::Chain,
    }
}

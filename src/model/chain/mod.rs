//! The role chain's words: its four roles, a round, and a project's table of models.

mod round;
mod table;
mod view;

use std::fmt;

pub use round::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use table::*;
use ts_rs::TS;
pub use view::*;

use super::{Millis, SessionId};

/// Shows the cases of an enum by the names that they have in JSON.
macro_rules! named_as_in_json {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

named_as_in_json!(ChainRole, Layer, Setback, GateKind, RoundResult, Judgement);

/// Also the id of the role's preset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum ChainRole {
    Plan,
    Work,
    Code,
    Review,
}

impl ChainRole {
    pub const ALL: [Self; 4] = [Self::Plan, Self::Work, Self::Code, Self::Review];

    /// In any case, and with any space around it.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| name.trim().eq_ignore_ascii_case(&role.to_string()))
    }
}

/// Who makes a call. The plugin knows it; a model never says it.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub role: ChainRole,
    /// A root session, or a dispatched member's `childId`.
    pub session: SessionId,
}

/// A time in ISO 8601, as audit files hold it. The texts sort as the times do.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Moment(pub String);

impl Moment {
    pub fn of(at: Millis) -> Self {
        Self(format!("{:.3}", jiff::Timestamp::from_millisecond(at as i64).unwrap_or_default()))
    }

    pub fn now() -> Self {
        Self::of(super::now())
    }
}

/// `prefix`, a dash and eight hex digits.
pub fn chain_id(prefix: &str) -> String {
    format!("{prefix}-{:08x}", uuid::Uuid::new_v4().as_fields().0)
}

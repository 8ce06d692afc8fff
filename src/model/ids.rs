use std::fmt;
use std::hash::{Hash, Hasher};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident $(= $prefix:literal)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS, JsonSchema)]
        #[ts(export)]
        pub struct $name(pub String);

        $(impl $name {
            pub fn random() -> Self {
                Self(format!("{}_{:08x}", $prefix, uuid::Uuid::new_v4().as_fields().0))
            }
        })?

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

text_ids! {
    RoleId = "r";
    MemberId = "m";
    GroupId = "g";
    RunId = "run";
    /// One engine's claim on its runs and processes. It holds as long as the engine's lock file does.
    OwnerId = "owner";
    /// A Codex thread, a Claude session or a host subagent.
    ConversationId;
}

/// A task's place in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct TaskId(pub usize);

/// The fence of one try at a task, unique in its run. A result that names an older attempt is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct AttemptId(pub u32);

/// A host session. The host spells its ids both bare and as `session-<id>`; the two are equal.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[ts(export)]
pub struct SessionId(pub String);

impl SessionId {
    pub fn bare(&self) -> &str {
        self.0.strip_prefix("session-").unwrap_or(&self.0)
    }
}

impl From<&str> for SessionId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl PartialEq for SessionId {
    fn eq(&self, other: &Self) -> bool {
        self.bare() == other.bare()
    }
}

impl Hash for SessionId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bare().hash(state);
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

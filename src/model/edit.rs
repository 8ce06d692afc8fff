//! Changes to the roster, as routes and tools receive them. An absent field is kept; `null` or `""` clears it.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use super::{Cap, CommandLine, Duty, GroupId, Kind, MemberId, RoleId, Variables};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T> Patch<T> {
    pub fn apply<U: From<T>>(self, field: &mut Option<U>) {
        match self {
            Self::Keep => {}
            Self::Clear => *field = None,
            Self::Set(value) => *field = Some(value.into()),
        }
    }

    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value) => Some(value),
            Self::Keep | Self::Clear => None,
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null => Ok(Self::Clear),
            Value::String(text) if text.trim().is_empty() => Ok(Self::Clear),
            value => T::deserialize(value).map(Self::Set).map_err(serde::de::Error::custom),
        }
    }
}

fn unless_blank<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    let mut value = None;
    Patch::<T>::deserialize(deserializer)?.apply(&mut value);
    Ok(value)
}

/// `POST /roles`. Without an `id` it creates a role.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields = nullable)]
pub struct RoleEdit {
    #[serde(deserialize_with = "unless_blank")]
    #[ts(as = "Option<String>")]
    pub id: Option<RoleId>,
    pub name: Option<String>,
    pub prompt: Option<String>,
    #[ts(as = "Option<String>")]
    pub color: Patch<String>,
    #[ts(as = "Option<Kind>")]
    pub kind: Patch<Kind>,
    #[ts(as = "Option<String>")]
    pub model: Patch<String>,
    #[ts(as = "Option<Duty>")]
    pub duty: Patch<Duty>,
}

/// `POST /members`. Without an `id` it creates a member, in `groupId` or else the active group.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields = nullable)]
pub struct MemberEdit {
    #[serde(deserialize_with = "unless_blank")]
    #[ts(as = "Option<String>")]
    pub id: Option<MemberId>,
    pub name: Option<String>,
    pub kind: Option<Kind>,
    #[ts(as = "Option<String>")]
    pub model: Patch<String>,
    #[ts(as = "Option<String>")]
    pub provider: Patch<String>,
    /// This and `env` start a program, so no tool may fill them in.
    #[ts(as = "Option<CommandLine>")]
    pub command: Patch<CommandLine>,
    #[ts(as = "Option<Variables>")]
    pub env: Patch<Variables>,
    #[ts(as = "Option<RoleId>")]
    pub role_id: Patch<RoleId>,
    #[ts(as = "Option<String>")]
    pub cwd: Patch<String>,
    #[ts(as = "Option<String>")]
    pub avatar: Patch<String>,
    #[ts(as = "Option<bool>")]
    pub persistent: Patch<bool>,
    #[ts(as = "Option<Vec<String>>")]
    pub mcp: Patch<Vec<String>>,
    #[ts(as = "Option<Vec<MemberId>>")]
    pub fallbacks: Patch<Vec<MemberId>>,
    #[serde(deserialize_with = "unless_blank")]
    #[ts(as = "Option<String>")]
    pub group_id: Option<GroupId>,
}

/// `POST /groups`. Without an `id` it creates a group and makes it the active one.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields = nullable)]
pub struct GroupEdit {
    #[serde(deserialize_with = "unless_blank")]
    #[ts(as = "Option<String>")]
    pub id: Option<GroupId>,
    pub name: Option<String>,
    #[ts(as = "Option<String>")]
    pub workspace_path: Patch<String>,
    pub member_ids: Option<Vec<MemberId>>,
    #[ts(as = "Option<String>")]
    pub style: Patch<String>,
    #[ts(as = "Option<MemberId>")]
    pub reviewer_id: Patch<MemberId>,
    /// A setting of the JavaScript plugin. It is stored and does nothing.
    #[ts(skip)]
    pub commander: Option<Value>,
}

/// `POST /groups/policy`, beside the group's `id`.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields = nullable)]
pub struct PolicyEdit {
    pub max_rework: Option<u8>,
    pub require_prelim: Option<bool>,
    pub require_commander: Option<bool>,
    #[ts(as = "Option<String>")]
    pub standard: Patch<String>,
    #[ts(as = "Option<String>")]
    pub commander_prompt: Patch<String>,
    pub auto_prune: Option<bool>,
    /// No tool may fill in this, or the budgets.
    pub approve_plan: Option<bool>,
    #[ts(as = "Option<Cap>")]
    pub budget: Patch<Cap>,
    #[ts(as = "Option<Cap>")]
    pub run_budget: Patch<Cap>,
}

//! What a role narrows or adds to an ordinary member.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A family of an agent's own tools. Each kind knows its names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Grant {
    /// Reading files and listing their names.
    Read,
    /// Searching inside files.
    Search,
    Images,
    Web,
    Write,
    Shell,
    Lsp,
    Todo,
}

/// Where a member's work is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Footing {
    /// As the `isolation` setting says.
    #[default]
    Usual,
    /// In the user's files, whatever that says.
    InPlace,
    /// In a copy of the user's files as they are at each turn. Nothing in it lands.
    Throwaway,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Kit {
    /// Absent: all that members usually have.
    pub grants: Option<Vec<Grant>>,
    /// The most output of one model request.
    pub max_tokens: Option<u32>,
    pub effort: Option<String>,
    /// Those of the plugin's own tools that the member is served.
    pub served: Vec<String>,
    pub footing: Footing,
    /// Whether its attempts leave trace files.
    pub traced: bool,
    /// The role whose entry in `role-chain.json` chooses the model of each request.
    pub routed_as: Option<super::chain::ChainRole>,
}

impl Kit {
    pub fn grants(&self, grant: Grant) -> bool {
        self.grants.as_ref().is_none_or(|grants| grants.contains(&grant))
    }

    pub fn looks_at_files(&self) -> bool {
        [Grant::Read, Grant::Search, Grant::Shell].into_iter().any(|grant| self.grants(grant))
    }
}

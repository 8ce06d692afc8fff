//! What the role tools add to settings and to tasks.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Kind, MemberId, TreeId};

pub const ROLE_TOOLS: [&str; 9] = [
    "team_read",
    "team_code_read",
    "team_vision",
    "team_write",
    "team_code_write",
    "team_doc",
    "team_code_fix",
    "team_code_review",
    "team_lead",
];

/// The role tool that `name` stands for, with or without its prefix.
pub fn role_tool(name: &str) -> Option<&'static str> {
    let name = name.trim().to_lowercase().replace(['-', ' '], "_");
    ROLE_TOOLS.into_iter().find(|tool| *tool == name || tool.strip_prefix("team_") == Some(&name))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(export, optional_fields = nullable)]
pub struct RoleSetting {
    pub enabled: Option<bool>,
    /// A member of the roster, whose agent is used in place of `kind`.
    pub member: Option<MemberId>,
    pub kind: Option<Kind>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub max_tokens: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum OcrUse {
    Auto,
    Off,
}

/// One attempt of a role, as its caller is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoleTurn {
    pub role: String,
    pub ok: bool,
    pub output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    pub tokens: u64,
    pub ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CodeReview {
    pub verdict: CodeVerdict,
    #[serde(default)]
    pub summary: String,
    /// The files that you read and judged.
    #[serde(default)]
    pub scope: Vec<String>,
    /// What you could not judge.
    #[serde(default)]
    pub uncovered: Vec<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CodeVerdict {
    Pass,
    Fail,
    Partial,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// An earlier finding keeps its id.
    pub id: Option<String>,
    pub severity: Severity,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    /// Default: open.
    pub status: Option<FindingStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FindingStatus {
    Open,
    Resolved,
}

impl CodeReview {
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.status != Some(FindingStatus::Resolved))
    }
}

/// What a reviewer was given to go on.
#[derive(Clone, Debug, Default)]
pub struct Grounds {
    /// Why `ocr` was not used. Absent if it was.
    pub without_ocr: Option<String>,
    pub tree: Option<TreeId>,
    /// The names of the change files since the last review.
    pub changes: Vec<String>,
}

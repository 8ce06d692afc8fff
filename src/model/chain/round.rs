//! A round as it is stored. Its JSON is the audit file, so fields are only ever added, and with a default.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ChainRole, Moment};
use crate::model::{Extra, SessionId, TreeId, Usage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct ChainRound {
    pub id: String,
    pub goal: String,
    pub opened_at: Moment,
    pub opened_by: Opener,
    pub budget: RoundLimits,
    pub counters: Counters,
    pub failures: BTreeMap<String, TestFailure>,
    pub evidence: Vec<Proof>,
    pub gates: Vec<GateRecord>,
    pub baseline: Option<Baseline>,
    pub closeout: Option<Closeout>,
    pub closed_at: Option<Moment>,
    /// Who recorded each fix, rerun and restart, and why.
    pub setbacks: Vec<SetbackRecord>,
    pub dispatches: Vec<DispatchRecord>,
    /// The latest run of each command that the plugin saw, oldest first.
    pub commands: Vec<SeenCommand>,
    pub usage: Usage,
    /// Whether it began under dsh-workflow, which metered nothing.
    pub imported: bool,
    #[serde(flatten)]
    #[ts(skip)]
    pub extra: Extra,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Opener {
    pub session_id: Option<SessionId>,
    pub agent_preset: Option<String>,
}

/// Each trips when its count reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct RoundLimits {
    /// 0 is no limit.
    pub tokens: u64,
    pub fixes: u64,
    pub reruns: u64,
    pub restarts: u64,
    /// For each test.
    pub test_failures: u64,
}

impl Default for RoundLimits {
    fn default() -> Self {
        Self { tokens: 0, fixes: 2, reruns: 2, restarts: 3, test_failures: 3 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export, rename = "RoundCounters")]
pub struct Counters {
    pub fixes: u64,
    pub reruns: u64,
    pub restarts: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Setback {
    Test,
    Fix,
    Rerun,
    Restart,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct TestFailure {
    pub signature: String,
    pub count: u64,
    pub first_at: Moment,
    pub last_at: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub last_detail: Option<String>,
    /// Other signatures and commands that turned out to mean this test.
    pub aliases: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SetbackRecord {
    pub kind: Setback,
    pub signature: String,
    pub detail: Option<String>,
    /// Absent if the plugin noticed it by itself.
    pub role: Option<ChainRole>,
    pub session: Option<SessionId>,
    pub at: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum Layer {
    Command,
    Artifact,
    SelfReport,
    Review,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Judgement {
    Pass,
    Fail,
    Partial,
}

/// One record of evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Proof {
    pub id: String,
    pub round_id: String,
    pub t0_id: String,
    pub layer: Layer,
    /// A role, or `plugin` for the project's checks.
    pub author_role: String,
    pub author_session: Option<SessionId>,
    pub at: Moment,
    /// What its author says.
    #[ts(type = "Record<string, unknown>")]
    pub payload: Extra,
    /// Whether the plugin saw the same. Absent in the layers that are opinions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub verified: Option<bool>,
    /// What the plugin saw: an exit code, or a size and a hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "Record<string, unknown>")]
    pub observed: Option<serde_json::Value>,
    /// The files that it is about. Absent if they were no state of the project.
    #[serde(default)]
    pub fingerprint: Option<TreeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum GateKind {
    Scope,
    Budget,
    Rule,
    #[default]
    Accept,
    Force,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct GateRecord {
    pub id: String,
    pub round_id: String,
    pub kind: GateKind,
    pub question: String,
    pub detail: Option<String>,
    pub asked_by_role: String,
    pub asked_by_session: Option<SessionId>,
    pub at: Moment,
    pub decision: String,
    pub approved: bool,
    /// The overruns that a force gate showed the user. An imported gate has none, and forces nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub covers: Option<Vec<Overrun>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Overrun {
    /// `test:<signature>`, `fix`, `rerun`, `restart` or `tokens`.
    pub what: String,
    pub count: u64,
    pub limit: u64,
}

/// What git says of the project at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(export)]
pub struct Revision {
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    pub mode: RevisionMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum RevisionMode {
    Git,
    /// Outside git, or before its first commit.
    #[default]
    NoGit,
}

/// T0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct Baseline {
    pub t0_id: String,
    #[serde(flatten)]
    pub revision: Revision,
    pub frozen_at: Moment,
    pub frozen_by_session: Option<SessionId>,
    pub fingerprint: Option<TreeId>,
    /// The project's checks then. `code` can write their file, so they hold for the round whatever becomes of it.
    pub checks: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum RoundResult {
    Delivered,
    Partial,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Closeout {
    pub version: Version,
    pub result: RoundResult,
    pub uncovered: Vec<String>,
    #[serde(default)]
    pub cost: RoundCost,
    pub services_stopped: bool,
    #[serde(default)]
    pub fingerprint: Option<TreeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(default)]
#[ts(export, rename = "RoundVersion")]
pub struct Version {
    /// A revision that git knows, such as HEAD. Outside git: (no-git).
    pub commit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub artifact: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct RoundCost {
    pub tokens: u64,
    pub estimate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub note: Option<String>,
    /// The caller's own figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub claimed_tokens: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct DispatchRecord {
    pub role: ChainRole,
    pub family: Option<String>,
    pub child_id: SessionId,
    pub action: String,
    pub task: String,
    pub by_role: ChainRole,
    pub by_session: SessionId,
    pub at: Moment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SeenCommand {
    pub command: String,
    /// Absent if it was killed or timed out.
    pub exit_code: Option<i32>,
    /// The end of its output.
    pub output: String,
    pub session: SessionId,
    pub at: Moment,
    pub fingerprint: Option<TreeId>,
    /// Whether a report of a failure has been matched with it.
    pub reported: bool,
}

//! What each tool takes. The comments are what the model reads.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::model::Extra;
use crate::model::chain::*;

macro_rules! arguments {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name { $($(#[$meta])* pub $field: $type,)* }
    )*};
}

arguments! {
    struct Nothing {}

    struct InRound {
        /// Default: the open round.
        round_id: Option<String>,
    }

    struct OpenRound {
        goal: String,
        budget: Option<Budget>,
    }

    struct Budget {
        /// Metered tokens of all roles. 0 is no limit.
        tokens: Option<i64>,
        fixes: Option<i64>,
        reruns: Option<i64>,
        restarts: Option<i64>,
        /// For each test.
        test_failures: Option<i64>,
    }

    struct RecordFailure {
        round_id: Option<String>,
        kind: Setback,
        /// The test's stable name. Required for kind test.
        signature: Option<String>,
        detail: Option<String>,
    }

    struct RecordEvidence {
        round_id: Option<String>,
        layer: Layer,
        /// command: {command, exitCode, outputDigest?}, with the command exactly as you ran it.
        /// artifact: {path, bytes?, sha256?}. self-report: {text}.
        /// review: {verdict: pass|fail|partial, scope: [files or folders you read], uncovered: [at least one, or "none"]}.
        payload: Extra,
    }

    struct AskGate {
        round_id: Option<String>,
        question: String,
        /// Default: accept.
        kind: Option<GateKind>,
        /// Markdown.
        detail: Option<String>,
        header: Option<String>,
        /// Further answers. Approve and Reject are always offered, and only Approve approves.
        options: Option<Vec<GateOption>>,
    }

    struct GateOption {
        label: String,
        description: Option<String>,
    }

    struct CloseRound {
        round_id: Option<String>,
        closeout: Claim,
        /// Your own token count. It is kept beside the metered one.
        cost_override: Option<u64>,
        cost_note: Option<String>,
    }

    struct Claim {
        version: Option<Version>,
        /// delivered, partial or blocked.
        result: Option<String>,
        /// What was not covered: at least one entry, or "none".
        uncovered: Option<Vec<String>>,
        /// Must be true.
        #[schemars(with = "Option<bool>")]
        services_stopped: Option<Value>,
        cost: Option<ClaimedCost>,
    }

    struct ClaimedCost {
        tokens: Option<u64>,
        estimate: Option<bool>,
        note: Option<String>,
    }

    struct Dispatch {
        role: ChainRole,
        /// All that the role needs: it has not seen this conversation.
        task: String,
        /// For code: tasks of one family go to the same agent.
        family: Option<String>,
        /// Start a new agent, whatever the reuse policy says.
        fresh: Option<bool>,
        /// The deepest that the new agent may stand below the user's session. Default: 2.
        max_depth: Option<u8>,
    }

    struct PlainDispatch {
        /// All that the role needs: it has not seen this conversation.
        #[serde(alias = "task")]
        prompt: String,
        /// A few words on the task.
        description: Option<String>,
    }

    struct Release {
        /// Default: all.
        role: Option<ChainRole>,
        family: Option<String>,
    }

    struct RoleModels {
        /// By role: {provider, model, reasoningEffort?}. For code and review also {kind: codex|claude, model?, reasoningEffort?}.
        set: Option<Extra>,
        /// Roles that go back to the session's model.
        clear: Option<Vec<String>>,
        /// false pauses routing.
        enabled: Option<bool>,
        /// By role (work, code, review): persistent, family or fresh.
        reuse: Option<Extra>,
        /// The defaults of later rounds.
        limits: Option<Budget>,
        /// List the providers and their models instead.
        list_models: Option<bool>,
        skip_validation: Option<bool>,
    }
}

/// Models pass their usual shell's `description` along, so other keys are let be.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    pub command: String,
    /// Ends the command after this long.
    pub timeout_ms: Option<u64>,
}

/// The names are those of the host's own tools for its subagents.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct SendMessage {
    /// The agent's childId.
    pub agent_id: String,
    pub message: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NamedAgent {
    /// The agent's childId.
    pub agent_id: String,
}

impl Budget {
    /// No limit is below 1, except that of tokens.
    pub fn over(&self, limits: RoundLimits) -> RoundLimits {
        let pick = |given: Option<i64>, least: i64, usual| given.map_or(usual, |given| given.max(least) as u64);
        RoundLimits {
            tokens: pick(self.tokens, 0, limits.tokens),
            fixes: pick(self.fixes, 1, limits.fixes),
            reruns: pick(self.reruns, 1, limits.reruns),
            restarts: pick(self.restarts, 1, limits.restarts),
            test_failures: pick(self.test_failures, 1, limits.test_failures),
        }
    }
}

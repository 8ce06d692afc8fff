//! `team_budget`, as models see it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::flow::schema::plain;
use crate::flow::tools::Definition;
use crate::model::*;

const DEFAULT_SLOTS: usize = 4;
const MAX_SLOTS: usize = 64;

pub const TOOL: Definition = (
    "team_budget",
    "Without arguments, show this session's limits and what is used. Only the root session can set them.",
    plain::<TeamBudget>,
);

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TeamBudget {
    /// How many members and roles work at once.
    pub max_concurrent: Option<usize>,
    /// For all of them together. 0 is no cap. Raising it asks the user.
    pub max_total_tokens: Option<u64>,
    /// A role tool's name, for maxTokens.
    pub role: Option<String>,
    /// The most output of one request of that role. 0 is its default.
    pub max_tokens: Option<u32>,
}

/// Whether a call of this tool may wait for other runs.
pub fn starts_runs(tool: &str) -> bool {
    tool == "team_run" || ROLE_TOOLS.contains(&tool)
}

impl Book {
    pub fn slot_count(&self) -> usize {
        self.slots.unwrap_or(DEFAULT_SLOTS)
    }
}

impl TeamBudget {
    fn tool(&self) -> Option<&'static str> {
        role_tool(self.role.as_deref()?)
    }

    pub fn check(&self) -> Result<()> {
        if self.max_concurrent.is_some_and(|slots| !(1..=MAX_SLOTS).contains(&slots)) {
            Err(error!(BadArgs, "maxConcurrent 只能是 1 到 {MAX_SLOTS}", "maxConcurrent must be from 1 to {MAX_SLOTS}"))
        } else if self.role.is_some() != self.max_tokens.is_some() {
            Err(error!(BadArgs, "role 和 maxTokens 要一起给出", "Give role and maxTokens together"))
        } else if self.role.is_some() && self.tool().is_none() {
            let known = ROLE_TOOLS.join(", ");
            Err(error!(BadArgs, "role 只能是：{known}", "role must be one of: {known}"))
        } else {
            Ok(())
        }
    }

    /// Taking a cap away raises it.
    pub fn raises(&self, cap: Cap) -> bool {
        self.max_total_tokens.zip(cap.tokens).is_some_and(|(new, old)| old > 0 && (new == 0 || new > old))
    }

    pub fn apply(self, book: &mut Book) {
        (book.slots, book.cap.tokens) = (self.max_concurrent.or(book.slots), self.max_total_tokens.or(book.cap.tokens));
        book.max_tokens.extend(self.tool().map(String::from).zip(self.max_tokens));
        book.max_tokens.retain(|_, most| *most > 0);
    }
}

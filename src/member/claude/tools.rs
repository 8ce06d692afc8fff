//! Claude's own tools: which a job gets, and what their results mean.

use serde_json::Value;

use crate::member::Job;
use crate::member::served::Served;
use crate::model::Grant;
use crate::ports::Access;

pub const SHELL: &str = "Bash";
pub const WRITING: [&str; 2] = ["Edit", "Write"];

const USUAL: [(Grant, &[&str]); 4] =
    [(Grant::Shell, &[SHELL]), (Grant::Read, &["Read", "Glob"]), (Grant::Search, &["Grep"]), (Grant::Write, &WRITING)];
/// Only for a role that names them: few relays serve the search.
const EXTRA: [(Grant, &[&str]); 2] = [(Grant::Web, &["WebSearch", "WebFetch"]), (Grant::Todo, &["TodoWrite"])];

pub fn given(job: &Job) -> Vec<&'static str> {
    let kit = &job.outfit.kit;
    let families = USUAL.into_iter().chain(EXTRA.into_iter().filter(|_| kit.grants.is_some()));
    let granted = |grant| kit.grants(grant) && (grant != Grant::Write || job.access != Access::ReadOnly);
    families.filter(|(grant, _)| granted(*grant)).flat_map(|(_, names)| names).copied().collect()
}

/// The rule that allows every served tool.
pub fn served_rule() -> String {
    format!("mcp__{}", Served::NAME)
}

pub fn plain_name(name: &str) -> &str {
    name.strip_prefix(&format!("{}__", served_rule())).unwrap_or(name)
}

/// The exit code and the output of a command, from what the model is told and from Claude's `details`.
pub fn command_result<'a>(ok: bool, told: &'a str, details: &Value) -> (Option<i32>, &'a str) {
    if !ok {
        let (first, rest) = told.split_once('\n').unwrap_or((told, ""));
        let code = first.strip_prefix("Exit code ").and_then(|code| code.parse().ok());
        return (code, if code.is_some() { rest } else { told });
    }
    let ended = details["interrupted"] == false && details["backgroundTaskId"].is_null();
    // Claude calls it a success when `grep`, `diff` or `test` exits with 1, and says so only here.
    let code = i32::from(details["returnCodeInterpretation"].is_string());
    let silent = details["stdout"] == "" && details["stderr"] == "";
    (ended.then_some(code), if silent { "" } else { told })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_that_did_not_run_to_its_end_has_no_exit_code() {
        for details in
            [json!({"interrupted": true}), json!({"interrupted": false, "backgroundTaskId": "b"}), json!(null)]
        {
            assert_eq!(command_result(true, "Exit code 0", &details).0, None);
        }
        assert_eq!(command_result(false, "Permission denied", &Value::Null), (None, "Permission denied"));
    }
}

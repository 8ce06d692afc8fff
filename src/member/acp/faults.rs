//! What an agent's errors mean. Few use the protocol's codes: Gemini gives the HTTP status, and OpenCode only words.

use super::wire::Failure;
use crate::member::cli::Report;
use crate::model::Fault;

const AUTH_REQUIRED: i64 = -32000;
const QUOTA_EXCEEDED: i64 = -32003;
const OVERLOADED: i64 = -32004;

/// In lower case, with `_` as a space. The first that fits wins.
const PHRASES: [(u16, &[&str]); 5] = [
    (429, &["rate limit", "too many requests", "resource exhausted", "限流", "请求过于频繁"]),
    (401, &["api key", "api-key", "unauthorized", "authentication", "invalid token", "无效的令牌"]),
    (402, &["insufficient", "quota", "余额不足", "额度"]),
    (404, &["model not found", "does not exist"]),
    (503, &["overloaded", "unavailable", "fetch failed", "unable to connect", "econnrefused", "timed out", "apierror"]),
];

impl Failure {
    pub fn words(&self) -> String {
        let details = [&self.data, &self.data["details"], &self.data["message"], &self.data["errorName"]];
        details.iter().filter_map(|it| it.as_str()).fold(self.message.clone(), |words, more| format!("{words}: {more}"))
    }

    /// The HTTP status that it stands for, if a model request is what failed.
    pub fn status(&self) -> Option<u16> {
        let by_words = status_in(&self.words());
        match self.code {
            AUTH_REQUIRED => Some(401),
            QUOTA_EXCEEDED => Some(429),
            OVERLOADED => Some(503),
            // Google answers a bad key with 400.
            400 if by_words == Some(401) => by_words,
            300..600 => self.code.try_into().ok(),
            _ => by_words,
        }
    }
}

pub fn status_in(words: &str) -> Option<u16> {
    let words = words.to_lowercase().replace('_', " ");
    PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| words.contains(phrase))).map(|(status, _)| *status)
}

/// `login` is how the user signs this agent in.
pub fn explain(report: &Report, method: &str, failure: &Failure, login: &str) -> Fault {
    let words = report.quote(&failure.words());
    match (failure.status(), method) {
        (Some(401), _) if report.job.endpoint.is_none() => fault!(
            BadKey,
            "agent 没有有效的密钥或登录（{words}）。请在成员的 env 里引用密钥，或在终端里这样登录：{login}",
            "The agent has no valid key or login ({words}). Name a key in the member's env, or log in from a terminal \
             with {login}"
        ),
        // Whatever keeps this session from loading, a new one may work, or will name the real fault.
        (_, "session/load" | "session/resume") => report.unknown_conversation(&words),
        (status @ Some(401), _) | (status @ Some(_), "session/prompt") => report.request_fault(status, &words),
        (None, "session/prompt") => {
            fault!(Crashed, "agent 的这一轮没有完成（{words}）", "The agent did not finish its turn ({words})")
        }
        _ => fault!(
            Setup,
            "agent 拒绝了 {method}（{words}）。请检查成员的命令、模型和 env。",
            "The agent refused {method} ({words}). Check the member's command, model and env."
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_is_known_by_its_code_and_else_by_its_words() {
        for (code, message, status) in [
            (-32000, "", Some(401)),
            (-32003, "", Some(429)),
            (400, "API key not valid", Some(401)),
            (403, "This API key may not use that model", Some(403)),
            (-32603, "Internal error: Incorrect API key provided", Some(401)),
            (-32603, "rate_limit_error for this API key", Some(429)),
            (-32603, "Internal error", None),
        ] {
            assert_eq!(Failure { code, message: message.into(), data: json!(null) }.status(), status, "{message}");
        }
    }
}

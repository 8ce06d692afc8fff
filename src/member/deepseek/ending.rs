//! What the end of a turn means. The host's error codes stop here.

use std::time::Duration;

use crate::member::Activity;
use crate::model::{Cause, Error, Fault, preview};
use crate::ports::{ChildEnd, ChildFailure, ChildTurn};

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// The reply reached the model's output limit.
    Cut,
}

pub fn judge(end: ChildEnd, turn: &ChildTurn) -> Result<Ending, Fault> {
    match (end.reason.as_str(), end.failure) {
        ("completed", _) => Ok(Ending::Whole),
        ("max-tokens", _) => Ok(Ending::Cut),
        // Not by us, or we would not ask: someone stopped it in the host's list of subagents, or archived its session.
        ("aborted", _) => Err(fault!(Cancelled, "已在 DSH 中停止", "Stopped in DSH")),
        (reason, Some(failure)) => Err(explain(&failure, reason != "unstarted", turn)),
        (reason, None) => Err(fault!(Crashed, "子代理意外结束（{reason}）", "The subagent ended early ({reason})")),
    }
}

/// What to report of a failed request, if that was a rate limit.
pub fn limit(failure: &ChildFailure, turn: &ChildTurn) -> Option<Activity> {
    let fault = explain(failure, true, turn);
    let reset = failure.retry_after_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
    (fault.cause == Cause::RateLimited).then_some(Activity::Limited { fault, reset })
}

pub fn setup_fault(error: Error) -> Fault {
    Fault { cause: Cause::Setup, text: error.text }
}

fn classify(failure: &ChildFailure, started: bool) -> Cause {
    match (failure.code.as_str(), failure.status) {
        ("NOT_RESUMABLE" | "UNAUTHORIZED", _) if !started => Cause::UnknownConversation,
        ("AUTH" | "MISSING_CREDENTIAL" | "INVALID_CREDENTIAL", _) | (_, Some(401 | 403)) => Cause::BadKey,
        // No balance does not pass with time, even when it comes as a 429.
        ("QUOTA" | "ACCOUNT_QUOTA", _) => Cause::Refused,
        ("RATE_LIMIT", _) | (_, Some(429)) => Cause::RateLimited,
        ("SERVER" | "TIMEOUT" | "TRANSPORT" | "STREAM_CLOSED" | "PI_AI_ERROR", _) => Cause::Endpoint,
        ("EMPTY_RESPONSE" | "INVALID_RESPONSE" | "MALFORMED_RESPONSE", _) | (_, Some(408 | 500..)) => Cause::Endpoint,
        ("INVALID_REQUEST" | "CONTEXT_WINDOW_EXCEEDED" | "UNSUPPORTED_CONTENT", _) | (_, Some(400..)) => Cause::Refused,
        ("NO_ADAPTER" | "UNKNOWN_MODEL" | "INVALID_CONFIG" | "UNSUPPORTED_REASONING_EFFORT", _) => Cause::Setup,
        _ if started => Cause::Crashed,
        _ => Cause::Setup,
    }
}

fn explain(failure: &ChildFailure, started: bool, ChildTurn { provider, model, .. }: &ChildTurn) -> Fault {
    let cause = classify(failure, started);
    let said = preview(&failure.message, 600);
    let text = match cause {
        Cause::UnknownConversation => {
            text!("DSH 无法继续之前的对话：{said}", "DSH cannot continue the conversation: {said}")
        }
        Cause::BadKey => text!(
            "提供方 {provider} 的密钥缺失或被拒绝，请在 DSH 的模型设置中更新：{said}",
            "The key of the provider {provider} is missing or was refused. Change it in DSH's model settings: {said}"
        ),
        Cause::RateLimited => text!("{provider} 正在限流：{said}", "{provider} is limiting requests: {said}"),
        Cause::Endpoint => text!("请求 {provider} 失败：{said}", "The request to {provider} failed: {said}"),
        Cause::Refused => {
            text!("{provider} 拒绝了对 {model} 的请求：{said}", "{provider} refused the request for {model}: {said}")
        }
        Cause::Setup => text!(
            "DSH 无法用 {provider}/{model} 启动该成员：{said}",
            "DSH cannot start this member on {provider}/{model}: {said}"
        ),
        _ => text!("子代理出错：{said}", "The subagent failed: {said}"),
    };
    Fault { cause, text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_that_may_pass_are_retried() {
        for (code, status, started, cause) in [
            ("AUTH", Some(401), true, Cause::BadKey),
            ("MISSING_CREDENTIAL", None, true, Cause::BadKey),
            ("RATE_LIMIT", Some(429), true, Cause::RateLimited),
            ("QUOTA", Some(429), true, Cause::Refused),
            ("TRANSPORT", None, true, Cause::Endpoint),
            ("HTTP_404", Some(404), true, Cause::Refused),
            ("NO_ADAPTER", None, true, Cause::Setup),
            ("NOT_RESUMABLE", None, false, Cause::UnknownConversation),
            ("UNKNOWN", None, false, Cause::Setup),
            ("UNKNOWN", None, true, Cause::Crashed),
        ] {
            let failure = ChildFailure { code: code.into(), message: String::new(), status, retry_after_ms: None };
            assert_eq!(classify(&failure, started), cause, "{code}");
        }
    }
}

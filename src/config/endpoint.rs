use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::model::{Fault, preview};

/// How much of a vendor's error is shown, in characters.
const DETAIL: usize = 600;

/// A model API and the key that belongs to it. The key goes nowhere else.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Without a trailing `/` or `/v1`.
    pub base: String,
    pub key: SecretString,
    /// Where the user changes this key, for error messages: `claudeKey`, or a host provider's name.
    pub setting: String,
}

impl Endpoint {
    /// The base for messages, without any password in it.
    pub fn origin(&self) -> String {
        Url::parse(&self.base).map_or_else(|_| self.base.clone(), |url| url.origin().ascii_serialization())
    }

    /// Whether Codex's request found nothing at `/v1/responses`, as opposed to no such model.
    pub fn lacks_responses(status: Option<u16>, words: &str) -> bool {
        matches!(status, Some(404 | 405 | 501)) && !words.to_lowercase().contains("model")
    }

    pub fn chat_only_fault(&self) -> Fault {
        let origin = self.origin();
        fault!(
            Refused,
            "{origin} 没有 Codex 需要的 Responses API（/v1/responses）。如果地址无误，说明这个中转只支持 chat completions：\
             请把它添加为 DSH 的模型提供方，再改用该提供方的内置（deepseek）成员。",
            "{origin} has no Responses API (/v1/responses), which Codex needs. If the address is right, this relay speaks \
             only chat completions: add it to DSH as a model provider, and use a built-in (deepseek) member on it."
        )
    }
}

/// Relays quote the key in their errors.
pub fn scrub(key: &SecretString, words: &str) -> String {
    match key.expose_secret().trim() {
        "" => words.to_owned(),
        key => words.replace(key, "[key]"),
    }
}

/// A vendor's words, fit to be shown: one bounded line without the key.
pub fn quote(endpoint: Option<&Endpoint>, words: &str) -> String {
    preview(&endpoint.map_or_else(|| words.to_owned(), |endpoint| scrub(&endpoint.key, words)), DETAIL)
}

/// What a failed model request means, whoever made it. No `endpoint` is the user's own CLI login, and no `status`
/// is no proper reply.
pub fn request_fault(endpoint: Option<&Endpoint>, status: Option<u16>, words: &str) -> Fault {
    let words = quote(endpoint, words);
    let origin = endpoint.map_or_else(|| "API".to_owned(), Endpoint::origin);
    match (status, endpoint.map(|endpoint| &endpoint.setting)) {
        (Some(401), Some(setting)) => fault!(
            BadKey,
            "{origin} 拒绝了密钥（{words}）。请检查 {setting}。",
            "{origin} refused the key ({words}). Check {setting}."
        ),
        (Some(401), None) => fault!(
            BadKey,
            "没有设置密钥，CLI 也没有有效的登录（{words}）。请在小组设置中填写密钥，或先在终端登录该 CLI。",
            "No key is set and the CLI has no valid login ({words}). Set a key in the council's settings, or log in to \
             the CLI in a terminal."
        ),
        (Some(402 | 403), Some(setting)) => fault!(
            Refused,
            "{origin} 拒绝了请求（{words}）。请检查 {setting} 的权限和余额。",
            "{origin} refused the request ({words}). Check the rights and balance of {setting}."
        ),
        (Some(429), _) => fault!(
            RateLimited,
            "{origin} 正在限流（{words}）。请稍后再试，或调低 maxConcurrent。",
            "{origin} is limiting requests ({words}). Try again later, or lower maxConcurrent."
        ),
        (Some(status @ 300..500), _) if status != 408 => fault!(
            Refused,
            "{origin} 拒绝了请求（{words}）。请检查接口地址、成员的模型和任务内容。",
            "{origin} refused the request ({words}). Check the base address, the member's model and the task."
        ),
        _ => fault!(
            Endpoint,
            "{origin} 出错或无法连接（{words}）。请检查接口地址、网络和代理，或稍后再试。",
            "{origin} failed or could not be reached ({words}). Check the base address, the network and the proxy, or \
             try again later."
        ),
    }
}

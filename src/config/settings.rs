//! Settings come in layers: the page's (`config` in `council.json`), then the profile's, then our defaults.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Isolation, McpServers};
use crate::model::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Authority {
    /// One rejection rejects.
    Any,
    /// The commander's verdict alone decides, so no first review is asked for.
    Commander,
}

/// The settings in force. None of them is a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export)]
pub struct Settings {
    /// The mode of new sessions.
    pub default_mode: Mode,
    /// The group of sessions that start in council mode. Absent: `g_default`, which is made when first needed.
    pub default_group: Option<GroupId>,
    pub default_workspace: Option<PathBuf>,
    pub claude_base: Option<String>,
    /// The base of `codex` and `image` members.
    pub codex_base: Option<String>,
    pub codex_wire_api: String,
    pub codex_default_model: Option<String>,
    /// The `CODEX_HOME` of members that use the user's own login.
    pub codex_home: Option<PathBuf>,
    pub proxy_url: Option<String>,
    /// A host provider for each kind, used by members that name none.
    pub provider_by_kind: BTreeMap<String, String>,
    /// Absent: the session's own provider and model.
    pub deepseek_provider: Option<String>,
    pub deepseek_model: Option<String>,
    pub strict_delegate: bool,
    pub isolation: Isolation,
    pub max_concurrent: usize,
    pub member_idle_minutes: f64,
    /// 0 is no limit.
    pub member_hard_limit_minutes: f64,
    /// How long a rate limit or an outage is waited out. 0 is not at all.
    pub endpoint_wait_minutes: f64,
    /// For each kind, the ids of the members that stand in for one that names no fallbacks of its own.
    pub fallbacks_by_kind: BTreeMap<String, Vec<MemberId>>,
    /// Whether runs that a crash or a restart cut short go on by themselves at the next start.
    pub auto_resume: bool,
    /// Whether a member that wants to go beyond its sandbox may ask. Otherwise that is denied at once.
    pub permission_cards: bool,
    /// By a role tool's name.
    pub team_roles: BTreeMap<String, RoleSetting>,
    /// How deep role tools may nest. A role needs 1, and `team_lead` 2.
    pub team_max_depth: u8,
    pub ocr: OcrUse,
    #[ts(as = "Vec<String>")]
    pub mcp_servers: McpServers,
    pub review_timeout_seconds: f64,
    pub image_timeout_seconds: f64,
    /// For each check, and for a project's set-up command.
    pub check_timeout_minutes: f64,
    /// Whether `deepseek` members keep their conversation from one task to the next.
    pub reuse_agents: bool,
    /// Whether a new conversation starts with the member's digest.
    pub memory_inject: bool,
    pub authoritative_reviewer: Authority,
    pub background_delegations: bool,
    pub fail_on_rejected_acceptance: bool,
    pub low_balance_threshold: f64,
    /// For each run, where its group sets none.
    pub run_budget: Cap,
    /// By model, for agents that report no cost.
    pub prices: BTreeMap<String, Price>,
    /// Whether the role chain's presets have the `chain_*` tools.
    pub chain_protocol: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_mode: Mode::Solo,
            default_group: None,
            default_workspace: None,
            claude_base: None,
            codex_base: None,
            codex_wire_api: "responses".into(),
            codex_default_model: None,
            codex_home: None,
            proxy_url: None,
            provider_by_kind: BTreeMap::new(),
            deepseek_provider: None,
            deepseek_model: None,
            strict_delegate: true,
            isolation: Isolation::Worktree,
            max_concurrent: 6,
            check_timeout_minutes: 30.0,
            member_idle_minutes: 10.0,
            member_hard_limit_minutes: 360.0,
            endpoint_wait_minutes: 30.0,
            fallbacks_by_kind: BTreeMap::new(),
            auto_resume: false,
            permission_cards: true,
            team_roles: BTreeMap::new(),
            team_max_depth: 2,
            ocr: OcrUse::Auto,
            mcp_servers: McpServers::default(),
            review_timeout_seconds: 600.0,
            image_timeout_seconds: 240.0,
            reuse_agents: false,
            memory_inject: true,
            authoritative_reviewer: Authority::Any,
            background_delegations: false,
            fail_on_rejected_acceptance: false,
            low_balance_threshold: 20.0,
            run_budget: Cap::default(),
            prices: BTreeMap::new(),
            chain_protocol: true,
        }
    }
}

/// Other names of a setting. Where one layer has both, the main name wins.
const ALIASES: [(&str, &str); 4] = [
    ("claudeBaseUrl", "claudeBase"),
    ("codexBaseUrl", "codexBase"),
    ("memberMaxMinutes", "memberHardLimitMinutes"),
    ("reuseChildren", "reuseAgents"),
];

/// No limit is longer than this, so that adding one to a clock cannot overflow.
const YEAR_SECONDS: f64 = 365.0 * 86_400.0;

impl Settings {
    /// `layers` go from the weakest to the strongest. Keys that are no setting do nothing.
    pub fn from_layers(layers: &[&Extra]) -> Result<Self> {
        let mut merged = Extra::new();
        for layer in layers {
            check_spelling(layer.keys(), &Self::names())?;
            let (aliased, named): (Vec<_>, Vec<_>) = layer.iter().partition(|(key, _)| Self::main_name(key) != *key);
            for (key, value) in aliased.into_iter().chain(named).filter(|(_, value)| !is_blank(value)) {
                merged.insert(Self::main_name(key).to_owned(), value.clone());
            }
        }
        decode::<Self>(Value::Object(merged))?.checked()
    }

    /// Every name of every setting.
    pub fn names() -> Vec<String> {
        let defaults = serde_json::json!(Self::default());
        let main = defaults.as_object().into_iter().flat_map(|fields| fields.keys().cloned());
        main.chain(ALIASES.map(|(alias, _)| alias.into())).collect()
    }

    pub fn main_name(key: &str) -> &str {
        ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| name)
    }

    fn checked(mut self) -> Result<Self> {
        for (name, value) in [
            ("memberIdleMinutes", self.member_idle_minutes),
            ("reviewTimeoutSeconds", self.review_timeout_seconds),
            ("imageTimeoutSeconds", self.image_timeout_seconds),
            ("checkTimeoutMinutes", self.check_timeout_minutes),
            ("maxConcurrent", self.max_concurrent as f64),
        ] {
            if value <= 0.0 {
                return Err(error!(
                    BadArgs,
                    "{name} 必须大于 0，现在是 {value}", "{name} must be above 0, not {value}"
                ));
            }
        }
        if self.member_hard_limit_minutes < 0.0 {
            return Err(error!(
                BadArgs,
                "memberHardLimitMinutes 不能是负数（0 表示不限）",
                "memberHardLimitMinutes cannot be negative (0 is no limit)"
            ));
        }
        if self.endpoint_wait_minutes < 0.0 {
            return Err(error!(
                BadArgs,
                "endpointWaitMinutes 不能是负数（0 表示不等待）",
                "endpointWaitMinutes cannot be negative (0 is no waiting)"
            ));
        }
        if let Some(kind) = self.fallbacks_by_kind.keys().find(|kind| decode::<Kind>(kind.as_str().into()).is_err()) {
            return Err(error!(
                BadArgs,
                "fallbacksByKind：没有 {kind} 这种框架", "fallbacksByKind: there is no kind {kind}"
            ));
        }
        for (name, role) in &self.team_roles {
            let known = ROLE_TOOLS.join(", ");
            if !ROLE_TOOLS.contains(&name.as_str()) {
                return Err(error!(
                    BadArgs,
                    "teamRoles：没有 {name} 这个角色。有：{known}",
                    "teamRoles: there is no role {name}. There are: {known}"
                ));
            }
            if role.kind.is_some_and(|kind| !matches!(kind, Kind::Deepseek | Kind::Codex | Kind::Claude)) {
                return Err(error!(
                    BadArgs,
                    "teamRoles.{name}.kind 只能是 deepseek、codex 或 claude。acp 成员请写在 member 里",
                    "teamRoles.{name}.kind must be deepseek, codex or claude. Name an acp member in member"
                ));
            }
        }
        self.mcp_servers.check()?;
        for (name, base) in [("claudeBase", &mut self.claude_base), ("codexBase", &mut self.codex_base)] {
            if let Some(base) = base {
                check_url(name, base, &["http", "https"])?;
                *base = root_of(base).to_owned();
            }
        }
        if let Some(proxy) = &self.proxy_url {
            check_url("proxyUrl", proxy, &["http", "https", "socks5", "socks5h"])?;
        }
        Ok(self)
    }

    pub fn role(&self, tool: &str) -> RoleSetting {
        self.team_roles.get(tool).cloned().unwrap_or_default()
    }

    pub fn idle_limit(&self) -> Duration {
        seconds(self.member_idle_minutes * 60.0)
    }

    pub fn hard_limit(&self) -> Option<Duration> {
        (self.member_hard_limit_minutes > 0.0).then(|| seconds(self.member_hard_limit_minutes * 60.0))
    }

    pub fn endpoint_patience(&self) -> Duration {
        seconds(self.endpoint_wait_minutes * 60.0)
    }

    pub fn review_deadline(&self) -> Duration {
        seconds(self.review_timeout_seconds)
    }

    pub fn check_deadline(&self) -> Duration {
        seconds(self.check_timeout_minutes * 60.0)
    }

    pub fn image_deadline(&self) -> Duration {
        seconds(self.image_timeout_seconds)
    }
}

/// A base as people paste it, without its trailing `/` and `/v1`.
pub fn root_of(base: &str) -> &str {
    let base = base.trim().trim_end_matches('/');
    base.strip_suffix("/v1").unwrap_or(base).trim_end_matches('/')
}

pub fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.min(YEAR_SECONDS))
}

/// The message leaves the value out: people paste keys into the wrong field.
fn check_url(name: &str, value: &str, schemes: &[&str]) -> Result<()> {
    if url::Url::parse(value).is_ok_and(|url| schemes.contains(&url.scheme()) && url.has_host()) {
        return Ok(());
    }
    let schemes = schemes.join("://, ");
    Err(error!(
        BadArgs,
        "{name} 必须是以 {schemes}:// 开头的地址", "{name} must be a URL that starts with {schemes}://"
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(profile: Value, page: Value) -> Result<Settings> {
        Settings::from_layers(&[profile.as_object().unwrap(), page.as_object().unwrap()])
    }

    #[test]
    fn the_page_outranks_the_profile_under_either_name_and_a_blank_does_not() {
        let got = settings(
            json!({"claudeBaseUrl": "https://a.example/v1/", "codexBaseUrl": "https://a.example", "memberHardLimitMinutes": 5}),
            json!({"claudeBase": " ", "codexBase": " https://b.example/api/v1 ", "memberMaxMinutes": 0, "memberTimeoutMinutes": 1}),
        );
        let expected = Settings {
            claude_base: Some("https://a.example".into()),
            codex_base: Some("https://b.example/api".into()),
            member_hard_limit_minutes: 0.0,
            ..Settings::default()
        };
        assert_eq!(got, Ok(expected));
    }

    #[test]
    fn a_bad_value_is_refused_by_name() {
        for (name, value) in [
            ("memberIdleMinutes", json!(0)),
            ("memberHardLimitMinutes", json!(-1)),
            ("endpointWaitMinutes", json!(-1)),
            ("mcpServers", json!("docs")),
            ("mcpServers", json!({"my docs": {"command": "x"}})),
            ("maxConcurrent", json!(1.5)),
            ("strictDelegate", json!("no")),
            ("defaultMode", json!("crowd")),
            ("strict_delegate", json!(false)),
            ("codexBase", json!("relay.example")),
            ("proxyUrl", json!("127.0.0.1:7897")),
        ] {
            let refusal = settings(json!({}), json!({name: value})).unwrap_err();
            assert!(refusal.text.en.contains(name), "{refusal}");
        }
    }
}

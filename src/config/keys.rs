//! Which key and base each kind of member uses.

use std::path::Path;

use super::{Endpoint, Env, Settings, root_of};
use crate::model::{Extra, Fault, Kind};
use crate::ports::{Host, HostRequest, ProviderEndpoint};

/// One of our three keys, by each of its names.
pub struct Key {
    pub kind: Kind,
    /// In the page, and in the JavaScript plugin's `council.json`.
    pub setting: &'static str,
    /// In the host's credentials and in the environment.
    pub variable: &'static str,
    in_profile: &'static str,
}

pub const KEYS: [Key; 3] = [
    Key { kind: Kind::Codex, setting: "codexToken", variable: "COUNCIL_CODEX_KEY", in_profile: "codexToken" },
    Key { kind: Kind::Claude, setting: "claudeKey", variable: "COUNCIL_CLAUDE_KEY", in_profile: "claudeApiKey" },
    Key { kind: Kind::Image, setting: "imageKey", variable: "COUNCIL_IMAGE_KEY", in_profile: "imageApiKey" },
];

const OPENAI: &str = "https://api.openai.com";
const ANTHROPIC: &str = "https://api.anthropic.com";

/// Everywhere a key can be.
pub struct Keyring<'a> {
    pub host: &'a Host,
    /// A key is in `council.json` only until the host's credentials can take it.
    pub page: &'a Extra,
    pub env: &'a Env,
    pub profile: &'a Extra,
    pub settings: &'a Settings,
}

fn filled(value: Option<&str>) -> Option<String> {
    value.map(str::trim).filter(|value| !value.is_empty()).map(String::from)
}

impl Key {
    pub fn within(&self, layer: &Extra) -> Option<String> {
        [self.setting, self.in_profile].into_iter().find_map(|name| filled(layer.get(name)?.as_str()))
    }

    pub fn remove_from(&self, layer: &mut Extra) {
        layer.retain(|name, _| name != self.setting && name != self.in_profile);
    }

    pub async fn stored(&self, host: &Host) -> crate::model::Result<Option<String>> {
        host.ask(HostRequest::Secret { name: self.variable.into() }).await
    }

    pub async fn store(&self, host: &Host, value: Option<String>) -> crate::model::Result<()> {
        host.ask(HostRequest::StoreSecret { name: self.variable.into(), value }).await
    }
}

impl Keyring<'_> {
    pub async fn key(&self, key: &Key) -> Result<Option<String>, Fault> {
        if let Some(value) = key.within(self.page) {
            return Ok(Some(value));
        }
        let stored = key.stored(self.host).await?;
        let inherited = || filled(self.env.get(key.variable).map(String::as_str));
        Ok(filled(stored.as_deref()).or_else(inherited).or_else(|| key.within(self.profile)))
    }

    /// Absent where no key is set, and for the host's own agent, which has the host's.
    pub async fn endpoint(&self, kind: Kind, provider: Option<&str>) -> Result<Option<Endpoint>, Fault> {
        let key = KEYS.iter().find(|key| key.kind == kind);
        let by_kind = || filled(self.settings.provider_by_kind.get(&kind.to_string()).map(String::as_str));
        if let Some(provider) = filled(provider).or_else(by_kind).filter(|_| kind != Kind::Deepseek) {
            return self.of_provider(provider).await.map(Some);
        }
        let Some(key) = key else { return Ok(None) };
        let Some(secret) = self.key(key).await? else { return Ok(None) };
        let base = match (kind, &self.settings.claude_base, &self.settings.codex_base) {
            (Kind::Claude, Some(base), _) | (Kind::Codex | Kind::Image, _, Some(base)) => base.clone(),
            (Kind::Claude, None, _) if secret.starts_with("sk-ant-") => ANTHROPIC.into(),
            (Kind::Claude, None, _) => {
                return Err(fault!(
                    Setup,
                    "claudeKey 不是官方 key（sk-ant-…），请同时填写中转站地址 claudeBase",
                    "claudeKey is not an official key (sk-ant-…), so set claudeBase to its relay"
                ));
            }
            (Kind::Image, ..) if self.key(&KEYS[0]).await?.is_none() => {
                self.own_codex_base().await.unwrap_or(OPENAI.into())
            }
            _ => OPENAI.into(),
        };
        Ok(Some(Endpoint { base, key: secret.into(), setting: key.setting.into() }))
    }

    async fn of_provider(&self, provider: String) -> Result<Endpoint, Fault> {
        let found: Option<ProviderEndpoint> =
            self.host.ask(HostRequest::ProviderEndpoint { provider: provider.clone() }).await?;
        match found.map(|found| (filled(found.base.as_deref()), filled(found.key.as_deref()))) {
            Some((Some(base), Some(key))) => {
                Ok(Endpoint { base: root_of(&base).into(), key: key.into(), setting: provider })
            }
            Some(_) => Err(fault!(
                Setup,
                "DSH 的提供方 {provider} 没有可用的地址和 key。请在 DSH 设置里补全，或给成员换一个",
                "The DSH provider {provider} has no base URL and key to lend. Complete it in DSH's settings, or choose another"
            )),
            None => Err(fault!(Setup, "DSH 里没有 {provider} 这个提供方", "DSH has no provider named {provider}")),
        }
    }

    /// The relay of the user's own Codex. While Codex members use that login, the image key belongs there too.
    async fn own_codex_base(&self) -> Option<String> {
        let in_home = || Some(Path::new(self.env.get("HOME").or(self.env.get("USERPROFILE"))?).join(".codex"));
        let home =
            self.settings.codex_home.clone().or_else(|| self.env.get("CODEX_HOME").map(Into::into)).or_else(in_home)?;
        let config: toml::Table = tokio::fs::read_to_string(home.join("config.toml")).await.ok()?.parse().ok()?;
        let provider = config.get("model_providers")?.get(config.get("model_provider")?.as_str()?)?;
        Some(root_of(provider.get("base_url")?.as_str()?).into())
    }
}

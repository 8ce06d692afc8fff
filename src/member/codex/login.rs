//! The user's own Codex set-up, where its key is in a variable. Codex is not given that variable, which its shell would
//! inherit. It says which one it wants, and the thread gets a copy of the provider that holds the key itself.

use secrecy::SecretString;
use serde_json::{Map, Value, json};

use super::thread::{EXCLUDED, use_provider};
use crate::config::Env;

/// What stands in for a login where Codex has none, in order of precedence.
const FALLBACKS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const OFFICIAL: &str = "https://api.openai.com/v1";

pub struct OwnLogin<'a> {
    host: &'a Env,
    /// The user's settings, as Codex has layered them.
    pub config: Value,
    /// Whether the provider needs an OpenAI login, and Codex has none.
    pub signed_out: bool,
}

impl<'a> OwnLogin<'a> {
    pub fn new(host: &'a Env) -> Self {
        Self { host, config: Value::Null, signed_out: false }
    }

    pub fn fallback_key(&self) -> Option<&'a str> {
        FALLBACKS.into_iter().find_map(|name| self.variable(name))
    }

    /// Adds to a thread's `settings`, and gives the secrets that it put there.
    pub fn apply(&self, settings: &mut Value) -> Vec<SecretString> {
        let mut provider = self.provider();
        let key_name = provider.remove("env_key");
        let header_names = provider.remove("env_http_headers").unwrap_or_default();
        let header_names = || header_names.as_object().into_iter().flatten();

        // Codex also reads variables from a `.env` in its home, and those it would hand on.
        let theirs = self.config["shell_environment_policy"]["exclude"].as_array().into_iter().flatten().cloned();
        let names = key_name.iter().chain(header_names().map(|(_, name)| name)).cloned().chain(theirs);
        if let Some(excluded) = settings["config"][EXCLUDED].as_array_mut() {
            excluded.extend(names);
        }

        let key = match &key_name {
            Some(name) => name.as_str().and_then(|name| self.variable(name)),
            None => self.fallback_key().filter(|_| self.signed_out),
        };
        let found = header_names().filter_map(|(header, name)| Some((header, self.variable(name.as_str()?)?)));
        let headers: Vec<_> = found.collect();
        if key.is_none() && headers.is_empty() {
            return Vec::new();
        }
        let mut provider = Value::Object(provider);
        for (header, value) in &headers {
            provider["http_headers"][header] = json!(value);
        }
        match (key, key_name) {
            (Some(key), _) => {
                provider["experimental_bearer_token"] = key.into();
                provider["requires_openai_auth"] = false.into();
            }
            (None, Some(name)) => provider["env_key"] = name,
            (None, None) => {}
        }
        use_provider(settings, provider);
        key.into_iter().chain(headers.into_iter().map(|(_, value)| value)).map(SecretString::from).collect()
    }

    /// The chosen provider's fields. Codex lists those that are not set as `null`, which it would not read back.
    fn provider(&self) -> Map<String, Value> {
        let chosen = self.config["model_provider"].as_str().and_then(|id| self.config["model_providers"].get(id));
        let base = self.config["openai_base_url"].as_str().or(self.variable("OPENAI_BASE_URL")).unwrap_or(OFFICIAL);
        let provider = chosen.cloned().unwrap_or_else(|| json!({"name": "OpenAI", "base_url": base}));
        let Value::Object(fields) = without_nulls(provider) else { return Map::new() };
        fields
    }

    fn variable(&self, name: &str) -> Option<&'a str> {
        self.host.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    fields.into_iter().filter(|(_, field)| !field.is_null()).map(|(name, field)| (name, without_nulls(field))).collect()
}

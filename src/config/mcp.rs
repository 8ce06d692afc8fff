//! The MCP servers that the user has defined, for members to be given by name.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use url::Url;

use crate::model::{Result, spells_secret};

type Table = BTreeMap<String, String>;

/// Any value may name a credential or a variable of the host, as `${NAME}`.
#[derive(Clone, Debug, PartialEq)]
pub enum McpServer {
    Program { command: String, args: Vec<String>, env: Table },
    Remote { url: String, headers: Table },
}

/// Replies show the names and nothing else: an argument or an address may hold a secret that we cannot recognise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpServers(BTreeMap<String, Value>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Definition {
    command: Option<String>,
    args: Vec<String>,
    env: Table,
    url: Option<String>,
    headers: Table,
    /// Other tools write it, and definitions are pasted from them.
    r#type: Option<String>,
}

impl McpServers {
    /// Each name with its server, if there is one.
    pub fn chosen<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Vec<(String, Option<McpServer>)> {
        let server = |name: &str| McpServer::read(name, self.0.get(name)?).ok();
        BTreeSet::from_iter(names).into_iter().map(|name| (name.clone(), server(name))).collect()
    }

    pub fn check(&self) -> Result<()> {
        self.0.iter().try_for_each(|(name, definition)| McpServer::read(name, definition).map(drop))
    }
}

impl Serialize for McpServers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.keys())
    }
}

impl<'de> Deserialize<'de> for McpServers {
    /// Serde's own message would quote the value.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Object(servers) => Ok(Self(servers.into_iter().collect())),
            Value::Array(names) if names.is_empty() => Ok(Self::default()),
            _ => Err(serde::de::Error::custom("expected an object with a definition for each name")),
        }
    }
}

impl McpServer {
    /// No message quotes a value.
    fn read(name: &str, definition: &Value) -> Result<Self> {
        if !(1..=32).contains(&name.len()) || !name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) {
            return Err(error!(
                BadArgs,
                "mcpServers 里的名称 {name} 只能由 1 到 32 个字母、数字、_ 或 - 组成",
                "The name {name} in mcpServers must be 1 to 32 letters, digits, _ or -"
            ));
        }
        let Definition { command, args, env, url, headers, r#type } =
            Definition::deserialize(definition).unwrap_or_default();
        let address = url.as_deref().and_then(|url| Url::parse(url).ok());
        let query =
            address.iter().flat_map(Url::query_pairs).map(|(key, value)| (key.into_owned(), value.into_owned()));
        let mut fields = env
            .clone()
            .into_iter()
            .chain(headers.clone())
            .chain(query)
            .chain(args.iter().map(|arg| ("args".into(), arg.clone())));
        if let Some((field, _)) = fields.find(|(field, value)| spells_secret(field, value)) {
            return Err(error!(
                BadArgs,
                "mcpServers.{name} 的 {field} 像是密钥。请把它放进环境变量，这里只写 ${{变量名}}",
                "{field} in mcpServers.{name} looks like a secret. Put it in an environment variable, and write ${{NAME}} here"
            ));
        }
        let reachable =
            |url: &str| url.starts_with("${") || address.is_some_and(|it| ["http", "https"].contains(&it.scheme()));
        match (command, url) {
            (Some(command), None) if !command.trim().is_empty() && headers.is_empty() => {
                Ok(Self::Program { command, args, env })
            }
            (None, Some(url))
                if args.is_empty() && env.is_empty() && r#type.as_deref() != Some("sse") && reachable(&url) =>
            {
                Ok(Self::Remote { url, headers })
            }
            _ => Err(error!(
                BadArgs,
                "mcpServers.{name} 必须是 {{command, args?, env?}}，或 Streamable HTTP 服务器的 {{url, headers?}}，值都是字符串",
                "mcpServers.{name} must be {{command, args?, env?}}, or {{url, headers?}} for a Streamable HTTP server, with strings as values"
            )),
        }
    }

    /// Every value that may hold references.
    pub fn values_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Program { command, args, env } => args.iter_mut().chain(env.values_mut()).chain([command]).collect(),
            Self::Remote { url, headers } => headers.values_mut().chain([url]).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_definition_or_a_secret_in_one_is_refused_and_not_quoted() {
        for definition in [
            json!({"command": "x", "env": {"GITHUB_TOKEN": "sk-1"}}),
            json!({"url": "https://a.example", "headers": {"Authorization": "Bearer sk-1"}}),
            json!({"url": "https://a.example/?api_key=sk-1"}),
            json!({"url": "https://a.example", "headers": "sk-1"}),
            json!({"url": "https://a.example", "command": "sk-1"}),
            json!({"url": "sk-1"}),
            json!({"command": "x", "args": ["--key=sk-1aaaaaaaaaaaaaaaaaaaaaaaa"]}),
            json!({"command": "x", "arg": ["sk-1"]}),
            json!("sk-1"),
        ] {
            let refusal = McpServer::read("docs", &definition).unwrap_err().text.en;
            assert!(refusal.contains("mcpServers.docs") && !refusal.contains("sk-1"), "{refusal}");
        }
    }
}

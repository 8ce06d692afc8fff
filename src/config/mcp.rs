//! The MCP servers that the user has defined, for members to be given by name.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use url::Url;

use super::Env;
use crate::model::Result;
use crate::process::names_a_secret;

type Table = BTreeMap<String, String>;

/// Any value may name a variable of the host, as `${NAME}`.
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
        let mut fields = env.clone().into_iter().chain(headers.clone()).chain(query);
        if let Some((field, _)) = fields.find(|(field, value)| names_a_secret(field) && !value.contains("${")) {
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

    /// The definition with each reference filled in, and the values that went into it. An error names a missing variable.
    pub fn resolved(&self, variables: &Env) -> Result<(Self, Vec<String>), String> {
        let (mut server, mut used) = (self.clone(), Vec::new());
        let values: Vec<_> = match &mut server {
            Self::Program { command, args, env } => args.iter_mut().chain(env.values_mut()).chain([command]).collect(),
            Self::Remote { url, headers } => headers.values_mut().chain([url]).collect(),
        };
        for value in values {
            let (mut filled, mut rest) = (String::new(), value.as_str());
            while let Some((before, (name, after))) =
                rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
            {
                let found = variables.get(name).filter(|found| !found.is_empty()).ok_or(name)?;
                filled.extend([before, found]);
                used.push(found.clone());
                rest = after;
            }
            *value = filled + rest;
        }
        Ok((server, used))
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
            json!({"command": "x", "arg": ["sk-1"]}),
            json!("sk-1"),
        ] {
            let refusal = McpServer::read("docs", &definition).unwrap_err().text.en;
            assert!(refusal.contains("mcpServers.docs") && !refusal.contains("sk-1"), "{refusal}");
        }
    }

    #[test]
    fn references_are_filled_in_once_and_a_missing_one_is_named() {
        let server = |arg: &str| McpServer::Program { command: "x".into(), args: vec![arg.into()], env: Table::new() };
        let variables = Env::from([("A".into(), "${B}".into())]);
        assert_eq!(server("<${A}$A${").resolved(&variables), Ok((server("<${B}$A${"), vec!["${B}".into()])));
        assert_eq!(server("${B}").resolved(&variables), Err("B".into()));
    }
}

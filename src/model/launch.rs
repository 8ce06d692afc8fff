//! How an `acp` member's agent is started. Only the user writes this, and it names secrets without holding any.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Kind, Member, Result, preview};

/// The endings of variables that hold a secret, and the beginnings of well-known keys.
const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTHORIZATION"];
const KEY_PREFIXES: [&str; 2] = ["sk-", "AIza"];
const SHORTEST_KEY: usize = 20;

/// A program and its arguments. No shell reads them: a line is only cut at the spaces outside its quotes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(untagged, expecting = "a command line, or a list of a program and its arguments")]
#[ts(export)]
pub enum CommandLine {
    Line(String),
    Words(Vec<String>),
}

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub command: Option<CommandLine>,
    /// In a value, `${NAME}` stands for a secret or another value that is looked up at each start.
    pub env: Variables,
}

impl Member {
    pub fn launch(&self) -> Launch {
        let usual = (self.kind == Kind::Gemini).then(|| CommandLine::Line("gemini --acp".into()));
        Launch { command: self.command.clone().or(usual), env: self.env.clone().unwrap_or_default() }
    }
}

impl Launch {
    /// The program and its arguments, if all is in order. Empty where there is no command yet.
    pub fn checked(&self) -> Result<Vec<String>> {
        self.env.iter().try_for_each(|(name, value)| check_variable(name, value))?;
        let words = match &self.command {
            None => return Ok(Vec::new()),
            Some(CommandLine::Words(words)) => words.clone(),
            Some(CommandLine::Line(line)) => split(line)
                .ok_or_else(|| error!(BadArgs, "command 里有没闭合的引号", "command has a quote that is not closed"))?,
        };
        if words.iter().any(|word| holds_key(word)) {
            return Err(key_in("command"));
        }
        let program = words.first().map_or("", String::as_str);
        let is_name = !program.is_empty() && !program.contains(['/', '\\', '=']);
        if !(is_name || Path::new(program).is_absolute()) || words.iter().any(|word| word.contains('\0')) {
            return Err(error!(
                BadArgs,
                "command 必须以 PATH 中的程序名或绝对路径开头，变量请写在 env 里",
                "command must begin with a program's name in PATH or its absolute path. Variables go in env"
            ));
        }
        Ok(words)
    }
}

/// A backslash is an ordinary character, as in a Windows path.
fn split(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for char in line.chars() {
        match quote {
            Some(open) if char == open => quote = None,
            None if char.is_whitespace() => words.extend(word.take()),
            None if char == '"' || char == '\'' => (quote, word) = (Some(char), word.or(Some(String::new()))),
            _ => word.get_or_insert_default().push(char),
        }
    }
    quote.is_none().then(|| words.into_iter().chain(word).collect())
}

/// The pieces of a value, each with the name that follows it as `${NAME}`.
pub fn references(value: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(value);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let found = text.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)));
        let Some((before, (name, after))) = found else { return Some((text, None)) };
        rest = Some(after);
        Some((before, Some(name)))
    })
}

fn check_variable(name: &str, value: &str) -> Result<()> {
    if holds_key(name) {
        return Err(key_in("env"));
    }
    if name.is_empty() || !name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_') || value.contains('\0')
    {
        let name = preview(name, 40);
        return Err(error!(BadArgs, "env 里的「{name}」不是有效的变量", "\"{name}\" in env is not a valid variable"));
    }
    let named: Vec<_> = references(value).filter_map(|(_, name)| name).collect();
    if spells_secret(name, value) {
        return Err(key_in(&format!("env.{name}")));
    }
    match named.iter().find(|name| name.to_ascii_uppercase().starts_with("COUNCIL_")) {
        Some(ours) => Err(error!(
            BadArgs,
            "{ours} 属于本插件，不会交给其他 agent。请给它单独的密钥",
            "{ours} belongs to this plugin and is given to no other agent. Give the agent a key of its own"
        )),
        None => Ok(()),
    }
}

/// Whether a variable or a header holds a secret itself, as far as its name or its value shows.
pub fn spells_secret(name: &str, value: &str) -> bool {
    let is_secret = SECRET_NAMES.iter().any(|end| name.to_ascii_uppercase().ends_with(end));
    holds_key(value) || (is_secret && !value.is_empty() && references(value).all(|(_, name)| name.is_none()))
}

fn holds_key(text: &str) -> bool {
    let mut words = text.split(|char: char| !char.is_ascii_alphanumeric() && !"-_".contains(char));
    words.any(|word| word.len() >= SHORTEST_KEY && KEY_PREFIXES.iter().any(|start| word.starts_with(start)))
}

fn key_in(field: &str) -> super::Error {
    error!(
        BadArgs,
        "{field} 不能包含密钥本身。请在 env 里写 ${{名称}} 来引用 DSH 的凭据或环境变量，或写 ${{provider.key}}",
        "{field} must not hold a secret itself. In env, write ${{NAME}} for one of DSH's credentials or variables, or \
         ${{provider.key}}"
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn launch(line: &str, env: &[(&str, &str)]) -> Result<Vec<String>> {
        let env = env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Launch { command: Some(CommandLine::Line(line.into())), env }.checked()
    }

    #[test]
    fn a_line_is_cut_and_nothing_in_it_is_interpreted() {
        let words = launch(r#" agent  "a b" 'c"d' '' C:\x $HOME;* "#, &[("A_KEY", "${B}"), ("MAX_TOKENS", "9")]);
        assert_eq!(words.unwrap(), ["agent", "a b", "c\"d", "", r"C:\x", "$HOME;*"]);
    }

    #[test]
    fn a_relative_program_a_secret_and_our_own_keys_are_refused_without_being_repeated() {
        let key = "sk-made-up-0123456789abcdef";
        let lines = ["", "./agent", "bin/agent", "A=1 agent", "agent 'x", &format!("agent --key={key}")];
        let in_json = format!(r#"{{"apiKey":"{key}"}}"#);
        let variables = [("A_KEY", "plain"), ("A", &in_json), (key, ""), ("A B", ""), ("A", "${council_codex_key}")];
        let refusals = lines.map(|line| launch(line, &[])).into_iter().chain(variables.map(|it| launch("a", &[it])));
        for refusal in refusals {
            assert!(!refusal.unwrap_err().text.en.contains(key));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn quoted_words_come_back(words in prop::collection::vec("[a '\\\\$天]{0,5}", 0..5)) {
            let line: String = words.iter().map(|word| format!("\"{word}\" ")).collect();
            prop_assert_eq!(split(&line), Some(words));
        }

        #[test]
        fn a_value_is_the_sum_of_its_pieces(value in "[a${}天]{0,12}") {
            let piece = |(text, name): (&str, Option<&str>)| name.map_or(text.into(), |name| format!("{text}${{{name}}}"));
            prop_assert_eq!(references(&value).map(piece).collect::<String>(), value);
        }
    }
}

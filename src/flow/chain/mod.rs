//! The role chain's rules. The models drive a round, and these hold them to the protocol.
//!
//! Each rule is a method of [`crate::model::chain::ChainRound`] that either changes it or refuses and leaves it as it
//! was. What the plugin saw of the files and the host is passed in.

pub mod arguments;
pub mod close;
mod commands;
mod counters;
pub mod evidence;
pub mod gate;
pub mod import;
pub mod matrix;
pub mod persona;
pub mod policy;
pub mod roster;
mod round;
pub mod routing;
pub mod table;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use crate::model::{Code, Error, Text};

/// A refused call, with the lists that say what to mend.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub error: Error,
    pub details: Vec<(&'static str, Value)>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = if error.code == Code::StateDamaged { Code::StateCorrupt } else { error.code };
        Self { error: Error { code, ..error }, details: Vec::new() }
    }
}

impl Refusal {
    pub fn with(mut self, name: &'static str, value: Value) -> Self {
        self.details.push((name, value));
        self
    }

    /// The one shape in which a model is told no.
    pub fn to_json(&self) -> Value {
        let mut value = json!({"ok": false, "code": self.error.code, "message": both(&self.error.text)});
        for (name, detail) in &self.details {
            value[*name] = detail.clone();
        }
        value
    }
}

/// For places that cannot know the reader's language.
pub fn both(Text { zh, en }: &Text) -> String {
    if zh == en { en.clone() } else { format!("{zh} · {en}") }
}

fn filled(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// A text argument, trimmed.
pub fn not_blank(name: &str, text: &str) -> Result<String, Error> {
    filled(Some(text.into())).ok_or_else(|| error!(BadArgs, "{name} 不能为空", "{name} must not be blank"))
}

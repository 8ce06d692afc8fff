use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Something we say to people, in both languages. Whoever shows it picks one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Text {
    pub zh: String,
    pub en: String,
}

/// `text!("找不到 {name}", "{name} was not found")`. Both halves are format strings.
#[macro_export]
macro_rules! text {
    ($zh:literal, $en:literal $(,)?) => {
        $crate::model::Text { zh: format!($zh), en: format!($en) }
    };
}

impl Text {
    /// Words that are not ours to translate, such as a vendor's error.
    pub fn verbatim(words: impl Into<String>) -> Self {
        let words = words.into();
        Self { zh: words.clone(), en: words }
    }

    pub fn pick(&self, lang: Lang) -> &str {
        match lang {
            Lang::Zh => &self.zh,
            Lang::En => &self.en,
        }
    }

    /// This text, a colon, then its cause.
    pub fn because(&self, cause: &Text) -> Self {
        Self { zh: format!("{}：{}", self.zh, cause.zh), en: format!("{}: {}", self.en, cause.en) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Lang {
    #[default]
    Zh,
    En,
}

impl Lang {
    /// The language to answer these words in.
    pub fn of(words: &str) -> Self {
        if words.chars().any(|char| ('\u{4e00}'..='\u{9fff}').contains(&char)) { Self::Zh } else { Self::En }
    }
}

/// The first `chars` characters of `text`.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The last `chars` characters of `text`.
pub fn tail(text: &str, chars: usize) -> &str {
    text.char_indices().rev().take(chars).last().map_or("", |(start, _)| &text[start..])
}

/// `text` on one line of at most `chars` characters, ending in an ellipsis if anything was left out.
pub fn preview(text: &str, chars: usize) -> String {
    let mut folded = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = folded.by_ref().take(chars).collect();
    if folded.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// A block of Markdown that nothing in `words` can close.
pub fn fenced(words: &str) -> String {
    let longest = words.split(|char| char != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{words}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p8_cuts_fall_between_characters() {
        assert_eq!(head("天😀气", 2), "天😀");
        assert_eq!(tail("天😀气", 2), "😀气");
        assert_eq!(tail("天", 0), "");
        assert_eq!(preview(" 天\n 😀😀😀 ", 4), "天 😀…");
        assert_eq!(preview("天 😀😀", 4), "天 😀😀");
    }
}

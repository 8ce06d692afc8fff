//! Reads a reviewer's verdict.
//!
//! A rejection counts wherever it stands. A pass counts only as the reviewer's last word and its only verdict, because
//! reviewers quote formats, reports and programs. Doubt costs one more question; a wrong pass costs the user's trust.

use std::ops::Range;

use schemars::JsonSchema;
use serde_json::{Map, Value};

use super::{reply, schema};

#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Ruling {
    /// Whether the work does what the task asks.
    pub ok: bool,
    /// What you checked. For a rejection: what is wrong, where, and how to fix it.
    pub reason: String,
}

pub const FORM: &str = "End with your verdict and put nothing after it. Use structured output if you have it, otherwise \
    one JSON object: {\"ok\": true or false, \"reason\": \"…\"}. A rejection's reason is all that the member is told, so \
    say what is wrong, where, and how to fix it.";

pub fn schema() -> Value {
    schema::plain::<Ruling>()
}

/// `report` is the text under review, which the reviewer may quote.
pub fn read(structured: Option<&Value>, text: &str, report: &str) -> Option<Ruling> {
    if let Some(ruling) = structured.and_then(Value::as_object).and_then(from_object) {
        return Some(ruling);
    }
    let scan = reply::scan(text);
    let in_object = |at: usize| {
        let next = scan.objects.partition_point(|found| found.span.end <= at);
        scan.objects.get(next).is_some_and(|found| found.span.start <= at)
    };
    // Programs answer `{"ok": …}` too. A verdict gives a reason, is the whole answer, or is a bare no.
    let alone = reply::prose(text).is_empty() && scan.objects.len() == 1;
    let is_verdict = |object: &Map<_, _>| {
        alone || object.contains_key("reason") || object.len() == 1 && object.get("ok") == Some(&false.into())
    };
    let objects = scan.objects.iter().filter(|found| is_verdict(&found.object));
    let mut stated: Vec<(Range<usize>, Ruling)> =
        objects.filter_map(|found| Some((found.span.clone(), from_object(&found.object)?))).collect();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if let Some((ok, reason)) = from_line(line).filter(|_| !in_object(start)) {
            stated.push((start..start + line.trim_end().len(), Ruling { ok, reason: reason.to_owned() }));
        }
        start += line.len();
    }
    stated.sort_by_key(|(span, _)| span.start);

    let (span, last) = stated.pop()?;
    let rejection = stated.into_iter().rfind(|(_, ruling)| !ruling.ok);
    let cut_off = scan.unclosed.iter().any(|at| crate::model::head(&text[*at..], 12).contains("ok"));
    let lead = text[..span.start].rsplit('\n').next().unwrap_or_default().trim();
    let echoed = report.contains(&text[span.clone()]) && (rejection.is_some() || lead.contains(char::is_alphanumeric));
    let is_own = !cut_off && !echoed && !lead.starts_with('>') && is_only_wrapping(&text[span.end..]);
    let (span, mut ruling) = match (last.ok, is_own, rejection) {
        (false, ..) | (true, true, None) => (span, last),
        (true, false, rejection) => rejection?,
        (true, true, Some(_)) => return None,
    };
    if ruling.reason.is_empty() {
        let is_object = in_object(span.start);
        ruling.reason = if is_object {
            reply::prose(text)
        } else {
            [&text[..span.start], &text[span.end..]].concat().trim().into()
        };
    }
    Some(ruling)
}

fn from_object(object: &Map<String, Value>) -> Option<Ruling> {
    let reason = match object.get("reason") {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(reason)) => reason.trim().to_owned(),
        Some(other) => other.to_string(),
    };
    Some(Ruling { ok: object.get("ok")?.as_bool()?, reason })
}

/// `VERDICT: PASS` or `VERDICT: FAIL`, through any Markdown emphasis, and the reason if one follows on the line.
fn from_line(line: &str) -> Option<(bool, &str)> {
    const DRESS: [char; 7] = ['*', '_', '`', '#', ' ', '\t', '\u{3000}'];
    fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
        let (start, rest) = text.trim_start_matches(DRESS).split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    }
    let lower = line.to_ascii_lowercase();
    let at = lower.find("verdict")?;
    let rest = line[at + "verdict".len()..].trim().trim_start_matches(DRESS).strip_prefix([':', '：'])?;
    let reason = |rest| str::trim_matches(rest, |char: char| !char.is_alphanumeric());
    if let Some(rest) = after(rest, "PASS") {
        let lead = lower[..at].replace("final", "").replace("overall", "").replace("my", "").replace("最终", "");
        let remark =
            rest.trim_start_matches(DRESS).starts_with(|char: char| !char.is_alphanumeric()) && !has_doubt(rest);
        let plain = lead.trim_matches(DRESS).is_empty() && (remark || rest.trim_matches(DRESS).is_empty());
        return plain.then(|| (true, reason(rest)));
    }
    let rest = after(rest, "FAILED").or(after(rest, "FAIL"))?;
    Some((false, reason(after(rest, "MAJOR").unwrap_or(rest))))
}

fn has_doubt(words: &str) -> bool {
    const ENGLISH: [&str; 16] = [
        "not", "t", "but", "however", "or", "except", "unless", "only", "fail", "fails", "wrong", "missing", "says",
        "said", "wrote", "claims",
    ];
    words.contains(['?', '？', '不', '未', '但', '缺', '错', '说', '称', '或'])
        || words
            .split(|char: char| !char.is_alphanumeric())
            .any(|word| ENGLISH.iter().any(|cue| cue.eq_ignore_ascii_case(word)))
}

/// Whether `rest` holds only a closing fence, punctuation, the `OWNER:` line that may follow a verdict, or a sign-off.
fn is_only_wrapping(rest: &str) -> bool {
    const SIGN_OFFS: [&str; 7] = ["let me know", "hope this", "thank", "以上", "如有", "如需", "谢谢"];
    rest.lines().all(|line| {
        let words = line.trim_start_matches(|char: char| !char.is_alphanumeric()).to_lowercase();
        let signs_off =
            words.len() <= 60 && SIGN_OFFS.iter().any(|start| words.starts_with(start)) && !has_doubt(&words);
        words.is_empty() || words.starts_with("owner") || signs_off
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn ruling(ok: bool, reason: &str) -> Option<Ruling> {
        Some(Ruling { ok, reason: reason.into() })
    }

    #[test]
    fn r3_fences_other_braces_and_full_width_punctuation_are_read() {
        for (text, expected) in [
            ("```json\n{\"ok\": true, \"reason\": \"好\"}\n```\n", ruling(true, "好")),
            ("fn a() { b } and {\"x\": 1} then {\"ok\":true,\"reason\":\"a } in text\"}", ruling(true, "a } in text")),
            ("｛“ok”：false，“reason”：“缺少“错误码”，请补上：400”｝", ruling(false, "缺少“错误码”，请补上：400")),
            ("{\"ok\"：true，\"reason\"：\"齐全，没问题\"，}", ruling(true, "齐全，没问题")),
            (
                "{'ok': false, 'reason': 'line one\nline \"two\"'} Please fix it.",
                ruling(false, "line one\nline \"two\""),
            ),
            ("都检查过了。\r\n**VERDICT：PASS**\r\n", ruling(true, "都检查过了。")),
            ("All there.\nVerdict: pass.\nOWNER: MEMBER", ruling(true, "All there.\n\nOWNER: MEMBER")),
            ("No tests.\nVERDICT: FAIL MAJOR", ruling(false, "No tests.")),
            ("VERDICT: FAIL - no tests", ruling(false, "no tests")),
            ("VERDICT: PASS - all tests green", ruling(true, "all tests green")),
            ("Read it.\nFinal verdict: PASS", ruling(true, "Read it.")),
            ("{\"ok\":true,\"reason\":\"fine\"}\nLet me know if you need more.", ruling(true, "fine")),
            (r#"{"ok":false,"reason":"缺少"错误码"处理"}"#, ruling(false, "缺少\"错误码\"处理")),
            (r#"{"list": ["a", 1], "ok": true, "reason": "x"}"#, ruling(true, "x")),
            ("```json\n{\"ok\": true}\n```", ruling(true, "")),
            ("It returns {\"ok\":false,\"error\":\"x\"}, as asked.\nVERDICT: PASS (all met)", ruling(true, "all met")),
        ] {
            assert_eq!(read(None, text, ""), expected, "{text}");
        }
    }

    #[test]
    fn r2_a_quoted_pass_does_not_outweigh_the_reviewers_own_rejection() {
        let report = "Done.\nVERDICT: PASS\n{\"ok\":true,\"reason\":\"mine\"}";
        for text in [
            "The format is {\"ok\":true,\"reason\":\"…\"}. Mine: {\"ok\":false,\"reason\":\"no\"}",
            "It ends with\nVERDICT: PASS\nbut the file is missing.\nVERDICT: FAIL",
            "{\"ok\":false,\"reason\":\"it claims {\\\"ok\\\":true}\nVERDICT: PASS\n\"}",
            "VERDICT: FAIL\nThe member wrote:\n{\"ok\":true,\"reason\":\"mine\"}",
            "VERDICT: FAIL\n> {\"ok\":true,\"reason\":\"x\"}",
            "VERDICT: FAIL\nIt should return:\n```json\n{\"ok\": true}\n```",
            "{\"ok\":false,\"reason\":\"接口报错\"}\n修好后应返回 {\"ok\":true}",
            "Final verdict: FAIL. The report merely ends with\nVERDICT: PASS",
        ] {
            assert_eq!(read(None, text, report).map(|ruling| ruling.ok), Some(false), "{text}");
        }
    }

    #[test]
    fn r1_an_unclear_or_cut_off_verdict_is_not_read() {
        for text in [
            "",
            "看起来不错",
            "{\"ok\":true,\"reason\":\"looks go",
            "{\"ok\":\"false\"}",
            "{\"ok\":false,\"reason\":\"it says\nVERDICT: PASS",
            "{\"ok\":false,\"quote\": {\"ok\":true}",
            "The member says {\"ok\":true}. That is untrue.",
            "VERDICT: PASS\n以上是成员的说法，我不同意",
            "VERDICT: PASS or FAIL",
            "VERDICT: PASSABLE",
            "VERDICT: PASS - is what the member wrote",
            "不通过：数据库断开时 /health 仍然返回 {\"ok\":true}。",
            "Last time: {\"ok\":false,\"reason\":\"no tests\"}.\nVERDICT: PASS",
        ] {
            assert_eq!(read(None, text, ""), None, "{text}");
        }
    }

    #[test]
    fn structured_output_is_validated_and_outranks_the_text() {
        assert_eq!(read(Some(&json!({"ok": false, "reason": "no"})), "VERDICT: PASS", ""), ruling(false, "no"));
        assert_eq!(read(Some(&json!({"ok": "yes"})), "", ""), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn whatever_comes_first_a_final_rejection_is_never_a_pass(
            noise in r#"(\{|\}|｛|“|”|"|'|\\|:|,|\[|\n|😀|ok|true|\{"ok":true\}|\nVERDICT: PASS\n| ){0,24}"#,
            ending in prop::sample::select(vec!["\nVERDICT: FAIL", "\n{\"ok\":false,\"reason\":\"no\"}"]),
        ) {
            let text = noise + ending;
            prop_assert_ne!(read(None, &text, "").map(|ruling| ruling.ok), Some(true));
        }
    }
}

//! Reads a code review, and puts it in words.

use serde_json::{Value, json};

use crate::flow::{reply, schema, verdict};
use crate::model::*;

pub const FORM: &str = "End with your review and put nothing after it. Use structured output if you have it, otherwise one \
    JSON object: {\"verdict\": \"pass\", \"fail\" or \"partial\", \"summary\": …, \"scope\": [path, …], \"uncovered\": [what, …], \
    \"findings\": [{\"id\": …, \"severity\": \"critical\", \"high\", \"medium\" or \"low\", \"path\": …, \"line\": …, \"text\": …, \
    \"status\": \"open\" or \"resolved\"}, …]}. List every earlier finding again, by its id. An open critical or high finding fails the work. A finding is all that the \
    fixer is told, so say what is wrong and how to fix it.";

pub fn schema() -> Value {
    schema::plain::<CodeReview>()
}

/// `report` is the text under review, which the reviewer may quote. `earlier` is the review before this one.
pub fn read(structured: Option<&Value>, text: &str, report: &str, earlier: Option<&CodeReview>) -> Option<CodeReview> {
    let mut review = match structured.filter(|value| value.get("verdict").is_some()) {
        Some(value) => from_value(value.clone())?,
        None => from_text(structured, text, report)?,
    };
    // What a review does not mention is not thereby mended. A pass that is silent on a blocker is asked for again.
    let unmentioned = earlier
        .iter()
        .flat_map(|earlier| earlier.open())
        .filter(|old| review.findings.iter().all(|new| new.id != old.id));
    let unmentioned: Vec<_> = unmentioned.cloned().collect();
    if review.verdict == CodeVerdict::Pass && !review.open().any(blocks) && unmentioned.iter().any(blocks) {
        return None;
    }
    review.findings.extend(unmentioned);
    let known = earlier.iter().flat_map(|earlier| &earlier.findings).chain(&review.findings);
    let taken: Vec<_> = known.filter_map(|finding| finding.id.clone()).collect();
    let mut free = (1..).map(|number| format!("F{number}")).filter(|id| !taken.contains(id));
    review.findings.iter_mut().filter(|finding| finding.id.is_none()).for_each(|finding| finding.id = free.next());
    if review.open().any(blocks) {
        review.verdict = CodeVerdict::Fail;
    }
    Some(review)
}

fn blocks(finding: &Finding) -> bool {
    matches!(finding.severity, Severity::Critical | Severity::High)
}

/// Models write `"High"`, `"id": 1` and `"line": "12-15"` too.
fn from_value(mut review: Value) -> Option<CodeReview> {
    fn tidy(object: &mut Value) {
        for (name, value) in object.as_object_mut().into_iter().flatten() {
            let text = value.as_str().map(|text| text.trim().to_lowercase());
            match (name.as_str(), text) {
                ("verdict" | "severity" | "status", Some(word)) => *value = word.into(),
                ("line", Some(lines)) => {
                    *value =
                        json!(lines.split(|char: char| !char.is_ascii_digit()).find_map(|it| it.parse::<u32>().ok()))
                }
                ("id", None) if value.is_number() => *value = value.to_string().into(),
                ("findings", _) => value.as_array_mut().into_iter().flatten().for_each(tidy),
                _ => {}
            }
        }
    }
    tidy(&mut review);
    decode(without_nulls(review)).ok()
}

/// Each review in the text is put as a plain verdict, so that the same rules say which is the reviewer's own.
fn from_text(structured: Option<&Value>, text: &str, report: &str) -> Option<CodeReview> {
    let (mut plain, mut reviews) = (text.to_owned(), Vec::new());
    for found in reply::scan(text).objects.into_iter().rev().filter(|found| found.object.contains_key("verdict")) {
        let review = from_value(Value::Object(found.object))?;
        let ok = review.verdict == CodeVerdict::Pass;
        let quoted = ok && report.contains(&text[found.span.clone()]);
        plain.replace_range(
            found.span,
            &if quoted { "(quoted)".into() } else { json!({"ok": ok, "reason": "-"}).to_string() },
        );
        reviews.push(review);
    }
    let ruling = verdict::read(structured, &plain, report)?;
    let verdict = if ruling.ok { CodeVerdict::Pass } else { CodeVerdict::Fail };
    let bare =
        CodeReview { verdict, summary: ruling.reason, scope: Vec::new(), uncovered: Vec::new(), findings: Vec::new() };
    Some(reviews.into_iter().find(|review| (review.verdict == CodeVerdict::Pass) == ruling.ok).unwrap_or(bare))
}

pub fn line(finding: &Finding) -> String {
    let Finding { id, severity, path, line, text, status } = finding;
    let place =
        path.iter().map(|path| format!(" {path}")).chain(line.filter(|line| *line > 0).map(|line| format!(":{line}")));
    let mark = if *status == Some(FindingStatus::Resolved) { ", resolved" } else { "" };
    format!("{} [{}{mark}]{}: {text}", id.as_deref().unwrap_or_default(), word(severity), place.collect::<String>())
}

/// The summary and the open findings.
pub fn words(review: &CodeReview) -> String {
    let uncovered = (!review.uncovered.is_empty()).then(|| format!("Not covered: {}", review.uncovered.join("; ")));
    let lines = [review.summary.clone()].into_iter().chain(review.open().map(line)).chain(uncovered);
    lines.collect::<Vec<_>>().join("\n").trim().into()
}

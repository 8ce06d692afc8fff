//! A session's chat as the JavaScript plugin kept it: receipts in `delegations`, and messages in a team file.

use serde_json::{Value, json};

use super::{items, time, word, words};
use crate::model::*;

const KINDS: [&str; 6] = ["codex", "claude", "deepseek", "image", "gemini", "unknown"];
const FAILED: &str = "## 验收（小组）";

/// The team file repeats much of what the receipts say. Only what they lack is taken from it.
pub fn rounds(session: &SessionId, group: &GroupId, delegations: &Value, team: &Value) -> Vec<(Round, Listing)> {
    let mut entries: Vec<_> = items(&delegations["entries"]).filter(|entry| entry.is_object()).cloned().collect();
    if entries.is_empty() && word(&delegations["text"]).is_some() {
        entries.push(json!({"at": delegations["at"], "text": delegations["text"]}));
    }
    let at = |value: &Value| time(&value["at"]).unwrap_or_default();
    let messages: Vec<_> = items(&team["messages"]).collect();
    let oldest = entries.iter().map(at).min().unwrap_or(Millis::MAX);
    for (place, message) in messages.iter().enumerate().filter(|(_, message)| at(message) < oldest) {
        let asked = message["role"] == "user";
        if place == 0 || asked || message["plan"] == true && messages[place - 1]["role"] != "user" {
            entries.push(json!({"at": message["at"], "request": if asked { &message["text"] } else { &Value::Null }}));
        }
    }
    entries.sort_by_key(at);

    let round = |(place, entry): (usize, &Value)| {
        let period = at(entry)..entries.get(place + 1).map_or(Millis::MAX, at);
        let id = RunId(format!("run_{}_{}_{place}", session.bare(), period.start));
        let request = word(&entry["request"]).or(word(&entry["brief"])).unwrap_or_default().into();
        let mut head = RunHead::new(session.clone(), group.clone(), request, period.start);
        head.view.run_id = id;
        let mut round = Round { run: Run { head, tasks: Vec::new() }, records: Vec::new() };
        let receipt = words(&entry["text"]);
        let own = messages.iter().filter(|message| period.contains(&at(message)));
        let (plans, others): (Vec<&&Value>, Vec<_>) = own.partition(|message| message["plan"] == true);
        plans.into_iter().for_each(|message| add_message(&mut round, message));
        add_receipt(&mut round, &receipt, period.start);
        for message in others {
            let text = words(&message["text"]);
            match round.records.iter_mut().find(|record| record.step == Step::Work && record.text == text.trim()) {
                Some(record) => {
                    (record.author.model, record.ended_at) =
                        (word(&message["model"]).map(String::from), Some(at(message)))
                }
                None if text != round.run.head.view.request => add_message(&mut round, message),
                None => {}
            }
        }
        let verdicts = || round.records.iter().filter_map(|record| record.verdict.as_ref());
        let acceptance = match verdicts().next() {
            _ if receipt.contains(FAILED) || verdicts().any(|verdict| verdict.ok == Some(false)) => {
                Acceptance::Rejected
            }
            _ if verdicts().any(|verdict| verdict.ok.is_none()) => Acceptance::Unverified,
            _ if round.records.iter().any(|record| record.state != RecordState::Done) => Acceptance::Rejected,
            Some(_) => Acceptance::Passed,
            None => Acceptance::None,
        };
        let view = &mut round.run.head.view;
        view.ended_at = round.records.iter().filter_map(|record| record.ended_at).max().or(Some(period.start));
        (view.status, view.acceptance_status) =
            if entry["running"] == true { (RunStatus::Interrupted, None) } else { (RunStatus::Done, Some(acceptance)) };
        let mut entry = entry.clone();
        entry["running"] = json!(false);
        (round, Listing { run: None, entry: Some(entry) })
    };
    entries.iter().enumerate().map(round).collect()
}

fn add_message(round: &mut Round, message: &Value) {
    let at = time(&message["at"]).unwrap_or_default();
    let name = word(&message["name"]).unwrap_or(if message["role"] == "user" { "用户" } else { "指挥" });
    let mut author = Author::named(name, word(&message["kind"]).unwrap_or("unknown"));
    author.model = word(&message["model"]).map(String::from);
    let step = if message["plan"] == true { Step::Plan } else { Step::Work };
    round.say(author, step, &words(&message["text"]), at).image = word(&message["image"]).map(String::from);
    for (gate, by, key) in [(Gate::First, "审校", "review"), (Gate::Final, "指挥", "commander")] {
        if let Some(ok) = message[format!("{key}Ok")].as_bool() {
            let verdict =
                Verdict { ok: Some(ok), reason: words(&message[format!("{key}Reason")]), by: by.into(), tree: None };
            round.say(Author::named(by, "unknown"), Step::Review { gate }, "", at).verdict = Some(verdict);
        }
    }
}

/// `## name（kind）`. Any other heading is part of what a member wrote.
fn heading(line: &str) -> Option<Author> {
    let (name, setup) = line.strip_prefix("## ")?.trim_end().strip_suffix('）')?.rsplit_once('（')?;
    let mut parts = setup.split(" / ").map(String::from);
    let kind = parts.next().filter(|kind| KINDS.contains(&kind.as_str()))?;
    Some(Author { provider: parts.next(), model: parts.next(), ..Author::named(name, &kind) })
}

fn add_receipt(round: &mut Round, receipt: &str, at: Millis) {
    let mut sections = vec![(None, String::new())];
    for line in receipt.split_inclusive('\n') {
        match (heading(line), sections.last_mut()) {
            (None, Some((_, body))) if line.trim_end() != FAILED => body.push_str(line),
            (author, _) => sections.push((author, String::new())),
        }
    }
    for (author, body) in sections {
        let body = body.trim();
        let Some(mut author) = author else {
            round.run.head.view.notes.extend((!body.is_empty()).then(|| Text::verbatim(body)));
            continue;
        };
        if let Some((model, gate, verdict)) = review(body, &author.name) {
            author.model = Some(model.into());
            round.say(author, Step::Review { gate }, "", at).verdict = Some(verdict);
            continue;
        }
        let (text, image) = body.rsplit_once("\n[image] ").filter(|(_, url)| !url.contains('\n')).unzip();
        let record = round.say(author, Step::Work, text.unwrap_or(body), at);
        record.image = image.map(String::from);
        if let Some(error) = body.strip_prefix("失败：").or(body.strip_prefix("静默超时终止：")) {
            (record.text, record.state) = (String::new(), RecordState::Failed { error: Text::verbatim(error) });
        }
    }
}

/// `模型 m · 审校：通过（reason）`
fn review<'a>(body: &'a str, by: &str) -> Option<(&'a str, Gate, Verdict)> {
    let (model, rest) = body.strip_prefix("模型 ")?.split_once(" · ")?;
    let (stage, said) = rest.split_once('：')?;
    let (_, gate) = [("审校", Gate::First), ("自审", Gate::First), ("指挥审核", Gate::Final)]
        .into_iter()
        .find(|it| it.0 == stage)?;
    let (ok, reason) = [("通过", Some(true)), ("不通过", Some(false)), ("未判定", None)]
        .into_iter()
        .find_map(|(word, ok)| Some((ok, said.strip_prefix(word)?)))?;
    let reason = reason.strip_prefix('（').and_then(|reason| reason.strip_suffix('）')).unwrap_or(reason);
    Some((model, gate, Verdict { ok, reason: reason.into(), by: by.into(), tree: None }))
}

//! Gates: a question card, and what its answer means.

use super::arguments::AskGate;
use super::{both, filled, not_blank};
use crate::model::Result;
use crate::model::chain::*;
use crate::ports::{Card, CardAnswer, CardOption};

pub const APPROVE: &str = "批准 Approve";
pub const REJECT: &str = "拒绝 Reject";

/// A gate whose card is showing.
pub struct Pending {
    pub card: Card,
    record: GateRecord,
}

/// A caller's "Approve" beside ours would look like an approval and be none.
fn repeats_ours(label: &str) -> bool {
    let ours = |word: &str| {
        [APPROVE, REJECT].iter().flat_map(|ours| ours.split(' ')).any(|own| word.eq_ignore_ascii_case(own))
    };
    label.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).all(ours)
}

/// In the plugin's words, so that the user sees what is true whatever the caller wrote.
fn force_terms(overruns: &[Overrun]) -> String {
    let lines: String = Overrun::lines(overruns).iter().map(|line| format!("    {line}\n")).collect();
    let reached = match overruns.is_empty() {
        true => both(&text!("没有越限。", "No limit is reached.")),
        false => both(&text!("批准只放行以下计数：", "Approving covers these counts only:")) + "\n\n" + &lines,
    };
    let tokens = text!("token 会再给一份同样大小的预算。", "Tokens get one more budget of the same size.");
    let abandon = text!("批准后本轮也可以按 blocked 放弃。", "It also lets the round be abandoned as blocked.");
    let more = overruns.iter().any(Overrun::is_tokens).then_some(tokens).into_iter().chain([abandon]);
    [reached].into_iter().chain(more.map(|text| both(&text))).collect::<Vec<_>>().join("\n\n")
}

impl ChainRound {
    pub fn ask(&self, asked: AskGate, by: &Actor) -> Result<Pending> {
        let (question, kind) = (not_blank("question", &asked.question)?, asked.kind.unwrap_or_default());
        self.require_open()?;
        let mut options =
            Vec::from([APPROVE, REJECT].map(|label| CardOption { label: label.into(), description: None }));
        for option in asked.options.into_iter().flatten() {
            let label = not_blank("options[].label", &option.label)?;
            if !repeats_ours(&label) && options.iter().all(|known| known.label != label) {
                options.push(CardOption { label, description: filled(option.description) });
            }
        }
        let (covers, detail) = ((kind == GateKind::Force).then(|| self.exceeded()), filled(asked.detail));
        let shown: Vec<_> = covers.as_deref().map(force_terms).into_iter().chain(detail.clone()).collect();
        let header = filled(asked.header).unwrap_or(self.id.clone());
        Ok(Pending {
            card: Card {
                header: Some(format!("{kind} · {header}")),
                question: question.clone(),
                detail: filled(Some(shown.join("\n\n---\n\n"))),
                options,
            },
            record: GateRecord {
                round_id: self.id.clone(),
                kind,
                question,
                detail,
                asked_by_role: by.role.to_string(),
                asked_by_session: Some(by.session.clone()),
                covers,
                ..GateRecord::default()
            },
        })
    }

    /// Only picking our own option approves. Typed words never do, and beside a pick they may take it back.
    pub fn decide(&mut self, gate: Pending, answer: CardAnswer, at: Moment) -> Result<GateRecord> {
        self.require_open()?;
        let typed = filled(answer.custom);
        let record = GateRecord {
            id: format!("{}#g{}", self.id, self.gates.len() + 1),
            approved: answer.selected == [APPROVE] && typed.is_none(),
            decision: typed.unwrap_or(answer.selected.join(" / ")),
            at,
            ..gate.record
        };
        self.gates.push(record.clone());
        Ok(record)
    }
}

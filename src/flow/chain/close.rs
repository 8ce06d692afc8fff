//! What a round has to show before it closes.

use std::path::Path;

use serde_json::json;

use super::arguments::CloseRound;
use super::evidence::widen;
use super::{Refusal, both, commands, filled};
use crate::model::chain::*;
use crate::model::{Text, TreeId, decode, preview};

pub const NO_GIT: &str = "(no-git)";

/// What the plugin found out for itself.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// What `version.commit` resolves to.
    pub commit: Option<String>,
    pub fingerprint: Option<TreeId>,
    /// The round's jobs and agents that are still at work.
    pub running: Vec<String>,
    /// The project's.
    pub checks: Vec<String>,
}

impl CloseRound {
    pub fn result(&self) -> Option<RoundResult> {
        decode(json!(self.closeout.result)).ok()
    }

    pub fn commit(&self) -> &str {
        self.closeout.version.as_ref().map_or("", |version| version.commit.trim())
    }
}

impl ChainRound {
    /// All that stands in the way, apart from the project's checks.
    pub fn objections(&self, asked: &CloseRound, found: &Findings) -> Vec<Text> {
        let (claim, result, commit) = (&asked.closeout, asked.result(), asked.commit());
        let abandoned = result == Some(RoundResult::Blocked) && self.forced().next().is_some();
        let lacks = |layer| !abandoned && self.proofs(layer).next().is_none();
        let (limits, running) = (self.require_within_limits().err(), found.running.join(", "));
        let no_uncovered = claim.uncovered.iter().flatten().all(|item| item.trim().is_empty());
        let rules = [
            (!abandoned && self.baseline.is_none(), text!("没有 T0", "There is no T0")),
            (limits.is_some(), limits.map_or(Text::verbatim(""), |error| error.text)),
            (
                lacks(Layer::Command) && !self.checks_decide(asked, found),
                text!("没有 command 证据", "There is no command evidence"),
            ),
            (lacks(Layer::Review), text!("没有 review 证据", "There is no review evidence")),
            (commit.is_empty(), text!("缺少 version.commit", "version.commit is missing")),
            (
                !commit.is_empty() && found.commit.is_none(),
                text!(
                    "version.commit {commit} 不是本项目的提交（可用 HEAD；不在 git 里写 {NO_GIT}）",
                    "version.commit {commit} is no commit of this project (HEAD is; outside git write {NO_GIT})"
                ),
            ),
            (
                result.is_none(),
                text!("result 只能是 delivered、partial 或 blocked", "result must be delivered, partial or blocked"),
            ),
            (
                no_uncovered,
                text!("uncovered 不能为空，没有就写 [\"无\"]", "uncovered must not be empty: write [\"none\"]"),
            ),
            (
                claim.services_stopped != Some(json!(true)),
                text!("servicesStopped 必须是 true", "servicesStopped must be true"),
            ),
            (!running.is_empty(), text!("还在运行：{running}", "Still running: {running}")),
        ];
        let mut problems: Vec<_> = rules.into_iter().filter_map(|(broken, text)| broken.then_some(text)).collect();
        if result == Some(RoundResult::Delivered) {
            problems.extend(self.against_delivery(found));
        }
        problems
    }

    /// Whether the plugin is to run the project's checks, which then stand in for a passing command.
    pub fn checks_decide(&self, asked: &CloseRound, found: &Findings) -> bool {
        asked.result() == Some(RoundResult::Delivered) && !found.checks.is_empty()
    }

    fn against_delivery(&self, found: &Findings) -> Vec<Text> {
        let current = |fingerprint: &Option<TreeId>| fingerprint.is_some() && *fingerprint == found.fingerprint;
        let mut problems = Vec::new();
        match self.latest_review() {
            Some(review) if !review.passes() => {
                problems.push(text!(
                    "delivered 需要最近一次 review 为 pass",
                    "delivered needs the latest review to be a pass"
                ));
            }
            Some(review) if !current(&review.fingerprint) => {
                problems
                    .push(text!("最近一次 review 之后文件又变了", "The files have changed since the latest review"));
            }
            _ => {}
        }
        if found.checks.is_empty()
            && !self.proofs(Layer::Command).any(|proof| proof.passes() && current(&proof.fingerprint))
        {
            problems.push(text!(
                "delivered 需要一条经核实、在当前文件上退出码为 0 的命令",
                "delivered needs a verified command that exited with 0 on the files as they are now"
            ));
        }
        // The project's checks are about to be run again, and a later run of a test overrules an earlier one.
        let mut judged: Vec<_> = found.checks.iter().map(|check| commands::signature(check)).collect();
        for run in self.commands.iter().rev().filter(|run| current(&run.fingerprint) && self.is_test(&run.command, &[]))
        {
            let test = commands::signature(&run.command);
            if run.failed() && !judged.contains(&test) {
                problems.push(text!("{test} 在当前文件上没有通过", "{test} fails on the files as they are now"));
            }
            judged.push(test);
        }
        problems
    }

    fn failing_checks(&self, found: &Findings) -> Vec<Text> {
        let failure = |check: &String| {
            let run = self.commands.iter().find(|run| run.command == commands::spaced(check));
            let passed = run.is_some_and(|run| !run.failed() && run.fingerprint == found.fingerprint);
            let output = Text::verbatim(run.map_or(String::new(), |run| preview(&run.output, 300)));
            let lead = text!(
                "项目检查 {check} 在当前文件上没有通过",
                "The project's check {check} does not pass on the files as they are now"
            );
            (!passed).then(|| lead.because(&output))
        };
        found.checks.iter().filter_map(failure).collect()
    }

    pub fn close(&mut self, asked: CloseRound, found: &Findings, at: Moment) -> Result<(), Refusal> {
        self.require_open()?;
        let mut problems = self.objections(&asked, found);
        if problems.is_empty() && self.checks_decide(&asked, found) {
            problems = self.failing_checks(found);
        }
        let (Some(result), Some(commit), []) = (asked.result(), found.commit.clone(), &problems[..]) else {
            let refusal = error!(
                CloseoutRejected,
                "收尾未通过，本轮仍然开着", "The closeout is refused, and the round stays open"
            );
            return Err(Refusal::from(refusal)
                .with("problems", problems.iter().map(both).collect())
                .with("exceeded", json!(Overrun::lines(&self.exceeded()))));
        };
        let (claim, unread) = (asked.closeout, self.latest_review().map(Proof::unread).unwrap_or_default());
        let (claimed, note) = claim.cost.map_or((None, None), |cost| (cost.tokens, cost.note));
        self.closeout = Some(Closeout {
            version: Version { commit, ..claim.version.unwrap_or_default() },
            result,
            uncovered: widen(claim.uncovered.unwrap_or_default(), unread),
            cost: RoundCost {
                tokens: self.tokens(),
                estimate: self.imported,
                note: filled(asked.cost_note).or(filled(note)),
                claimed_tokens: asked.cost_override.or(claimed),
            },
            services_stopped: true,
            fingerprint: found.fingerprint.clone(),
        });
        self.closed_at = Some(at);
        Ok(())
    }

    /// For the report to the user. Empty until the round is closed.
    pub fn summary(&self, audit: &Path) -> String {
        let Some(Closeout { version, result, uncovered, cost, .. }) = &self.closeout else { return String::new() };
        let names: Vec<_> = [Some(&version.commit), version.tag.as_ref(), version.artifact.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        let layers: Vec<_> = self.by_layer().iter().map(|(layer, count)| format!("{layer} {count}")).collect();
        let t0 = self
            .baseline
            .as_ref()
            .map(|t0| format!("{} {}", t0.t0_id, t0.revision.commit.as_deref().unwrap_or(NO_GIT)));
        [
            format!("Goal: {}", self.goal),
            format!("Version: {}", names.join(" ")),
            format!("Result: {result}"),
            format!("Uncovered: {}", uncovered.join("; ")),
            format!("Cost: {} tokens, {}", cost.tokens, if cost.estimate { "metered in part" } else { "metered" }),
            "Services: stopped".into(),
            format!("T0: {}", t0.as_deref().unwrap_or("none")),
            format!("Evidence: {} ({})", self.evidence.len(), layers.join(", ")),
            format!("Gates: {}", self.gates.len()),
            format!("Audit: {}", audit.display()),
        ]
        .join("\n")
    }
}

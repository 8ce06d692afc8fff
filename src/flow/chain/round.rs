//! Open, frozen, closed, and how a round reads at a glance.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::arguments::OpenRound;
use super::not_blank;
use crate::model::chain::*;
use crate::model::{Result, TreeId};

impl ChainRound {
    /// `usual` are the project's limits.
    pub fn open(asked: &OpenRound, usual: RoundLimits, by: &Actor, at: Moment) -> Result<Self> {
        Ok(Self {
            id: chain_id("R"),
            goal: not_blank("goal", &asked.goal)?,
            opened_at: at,
            opened_by: Opener { session_id: Some(by.session.clone()), agent_preset: Some(by.role.to_string()) },
            budget: asked.budget.as_ref().map_or(usual, |budget| budget.over(usual)),
            ..Self::default()
        })
    }

    pub fn require_open(&self) -> Result<()> {
        let id = &self.id;
        match self.closed_at {
            Some(_) => Err(error!(RoundClosed, "{id} 已关闭，不能再改", "{id} is closed, and never changes")),
            None => Ok(()),
        }
    }

    pub fn t0(&self) -> Result<&Baseline> {
        self.baseline.as_ref().ok_or_else(|| {
            error!(
                NoBaseline,
                "还没有 T0：work 要先调用 chain_freeze_baseline",
                "There is no T0 yet: work has to call chain_freeze_baseline first"
            )
        })
    }

    pub fn require_unfrozen(&self) -> Result<()> {
        self.require_open()?;
        let Some(Baseline { t0_id, .. }) = &self.baseline else { return Ok(()) };
        Err(error!(
            BaselineAlreadyFrozen,
            "本轮的 T0 已是 {t0_id}。换基线要开新的一轮",
            "This round's T0 is {t0_id}. Another baseline needs a new round"
        ))
    }

    pub fn freeze(
        &mut self,
        revision: Revision,
        fingerprint: TreeId,
        checks: Vec<String>,
        by: &Actor,
        at: Moment,
    ) -> Result<()> {
        self.require_unfrozen()?;
        self.baseline = Some(Baseline {
            t0_id: chain_id("T0"),
            revision,
            frozen_at: at,
            frozen_by_session: Some(by.session.clone()),
            fingerprint: Some(fingerprint),
            checks,
        });
        Ok(())
    }

    /// Those of T0, and any that the project has gained.
    pub fn checks(&self, now: Vec<String>) -> Vec<String> {
        let then = self.baseline.as_ref().map_or(&[][..], |t0| &t0.checks);
        then.iter().cloned().chain(now.into_iter().filter(|check| !then.contains(check))).collect()
    }

    /// The result of `chain_check_baseline`.
    pub fn compare(&self, now: &Revision, changed: &[String]) -> Result<Value> {
        const LISTED: usize = 500;
        let t0 = self.t0()?;
        let (moved, dirty) = (t0.revision.commit != now.commit, now.dirty == Some(true) || !changed.is_empty());
        let verdict = match (moved, dirty) {
            (true, _) => "baseline-moved",
            (_, true) => "baseline-dirty",
            _ => "clean",
        };
        Ok(json!({
            "roundId": self.id, "t0": t0, "now": now, "commitChanged": moved, "dirty": dirty, "verdict": verdict,
            "changedFiles": &changed[..changed.len().min(LISTED)], "changedCount": changed.len(),
        }))
    }

    /// The order of the steps is not enforced, so this is read from what happened last.
    pub fn step(&self) -> u8 {
        let review = self.latest_review();
        let since_review = |sent: &&DispatchRecord| review.is_none_or(|review| sent.at > review.at);
        let sent = self.dispatches.iter().rfind(|sent| sent.role != ChainRole::Work).filter(since_review);
        let troubled = review.is_some() || !self.failures.is_empty() || self.counters != Counters::default();
        match sent.map(|sent| sent.role) {
            _ if self.closed_at.is_some() => 6,
            _ if self.baseline.is_none() => 2,
            Some(ChainRole::Review) => 5,
            None if review.is_some_and(Proof::passes) => 6,
            _ if troubled => 4,
            _ => 3,
        }
    }

    pub fn by_layer(&self) -> BTreeMap<Layer, usize> {
        let layers = [Layer::Command, Layer::Artifact, Layer::SelfReport, Layer::Review];
        layers.map(|layer| (layer, self.proofs(layer).count())).into()
    }

    /// The round's part of `chain_status`.
    pub fn status(&self) -> Value {
        let gate = |gate: &GateRecord| json!({"id": gate.id, "kind": gate.kind, "decision": gate.decision, "approved": gate.approved, "at": gate.at});
        json!({
            "roundId": self.id, "goal": self.goal, "step": self.step(), "openedAt": self.opened_at,
            "openedBy": self.opened_by, "closedAt": self.closed_at, "baseline": self.baseline, "budget": self.budget,
            "limits": self.budget, "counters": self.counters, "tokens": self.tokens(),
            "failures": self.failures.values().collect::<Vec<_>>(), "exceeded": Overrun::lines(&self.exceeded()),
            "needsForce": Overrun::lines(&self.blocking()),
            "evidence": {"total": self.evidence.len(), "byLayer": self.by_layer()},
            "gates": self.gates.iter().map(gate).collect::<Vec<_>>(), "closeout": self.closeout,
        })
    }
}

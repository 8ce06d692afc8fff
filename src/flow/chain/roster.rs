//! The agents below one root session, and which of them gets a task.

use super::arguments::{Dispatch, Release};
use super::{filled, not_blank};
use crate::model::chain::ChainRole::{Code, Plan, Review, Work};
use crate::model::chain::*;
use crate::model::{Result, SessionId, preview};

const USUAL_FAMILY: &str = "default";
const LONGEST_TASK: usize = 400_000;
const MOST_AGENTS: usize = 200;

/// Who gets a task.
#[derive(Clone, Debug)]
pub struct Pick {
    pub agent: ChainAgent,
    /// Those whose place it takes.
    pub replaced: Vec<ChainAgent>,
}

impl Pick {
    pub fn action(&self) -> &'static str {
        if self.agent.uses > 1 { "reuse" } else { "spawn" }
    }
}

impl Dispatch {
    /// `depth` is where the new agent would stand.
    pub fn check(&self, by: ChainRole, depth: u8) -> Result<()> {
        let role = self.role;
        if !matches!((by, role), (Plan, Work) | (Work, Code | Review)) {
            return Err(error!(
                DispatchDenied,
                "{by} 不能派发 {role}：plan 只派 work，work 只派 code 和 review",
                "{by} may not dispatch {role}: plan dispatches only work, and work only code and review"
            ));
        }
        if not_blank("task", &self.task)?.chars().nth(LONGEST_TASK).is_some() {
            return Err(error!(
                BadArgs,
                "task 最多 {LONGEST_TASK} 个字符", "A task holds at most {LONGEST_TASK} characters"
            ));
        }
        match self.max_depth.filter(|most| *most < depth) {
            Some(most) => Err(error!(
                SpawnFailed,
                "深度 {depth} 超过了 maxDepth {most}", "The depth {depth} is beyond maxDepth {most}"
            )),
            None => Ok(()),
        }
    }
}

fn family_name(given: Option<String>) -> Option<String> {
    filled(given).map(|name| preview(&name, 80))
}

impl ChainSession {
    pub fn pick(
        &mut self,
        asked: &Dispatch,
        policy: Reuse,
        by: &Actor,
        round: Option<String>,
        at: Moment,
    ) -> Result<Pick> {
        let (role, given) = (asked.role, family_name(asked.family.clone()));
        let family = match (role, policy) {
            (Code, Reuse::Persistent) => Some(USUAL_FAMILY.into()),
            (Code, _) => given.or(Some(USUAL_FAMILY.into())),
            (_, Reuse::Family) => given.filter(|name| name != USUAL_FAMILY),
            _ => None,
        };
        let key = family.as_ref().map_or(role.to_string(), |family| format!("{role}:{family}"));
        let is_known = |agent: &ChainAgent| agent.key == key && agent.parent_session_id == by.session;
        let reuses = policy != Reuse::Fresh && asked.fresh != Some(true);
        if let Some(agent) = self.agents.iter_mut().find(|agent| reuses && is_known(agent)) {
            (agent.uses, agent.last_used_at, agent.last_round_id, agent.policy) = (agent.uses + 1, at, round, policy);
            return Ok(Pick { agent: agent.clone(), replaced: Vec::new() });
        }
        let replaced = self.retire(is_known);
        if self.agents.len() >= MOST_AGENTS {
            return Err(error!(
                SpawnFailed,
                "已有 {MOST_AGENTS} 个代理，请先 chain_release", "There are {MOST_AGENTS} agents. Release some first"
            ));
        }
        let agent = ChainAgent {
            child_id: SessionId(chain_id(&role.to_string())),
            parent_session_id: by.session.clone(),
            created_at: at.clone(),
            last_used_at: at,
            uses: 1,
            last_round_id: round,
            key,
            role,
            family,
            policy,
        };
        self.agents.push(agent.clone());
        Ok(Pick { agent, replaced })
    }

    /// Removes the chosen agents, and those that they dispatched.
    fn retire(&mut self, chosen: impl Fn(&ChainAgent) -> bool) -> Vec<ChainAgent> {
        let ids: Vec<_> =
            self.agents.iter().filter(|agent| chosen(agent)).map(|agent| agent.child_id.clone()).collect();
        self.agents
            .extract_if(.., |agent| ids.contains(&agent.child_id) || ids.contains(&agent.parent_session_id))
            .collect()
    }

    /// Returns those released, and those that match and were dispatched by someone else.
    pub fn release(&mut self, asked: &Release, by: &Actor) -> (Vec<ChainAgent>, Vec<ChainAgent>) {
        let family = family_name(asked.family.clone());
        let matches = |agent: &ChainAgent| {
            asked.role.is_none_or(|role| role == agent.role)
                && family.as_deref().is_none_or(|family| family == agent.family.as_deref().unwrap_or(USUAL_FAMILY))
        };
        let released = self.retire(|agent| matches(agent) && agent.parent_session_id == by.session);
        (released, self.agents.iter().filter(|agent| matches(agent)).cloned().collect())
    }

    /// By its id or its key.
    pub fn own_agent(&self, name: &str, by: &Actor) -> Result<ChainAgent> {
        let own = self.agents.iter().filter(|agent| agent.parent_session_id == by.session);
        own.clone().find(|agent| agent.child_id.0 == name.trim() || agent.key == name.trim()).cloned().ok_or_else(
            || {
                let known = own.map(|agent| agent.child_id.to_string()).collect::<Vec<_>>().join(", ");
                error!(
                    NotFound,
                    "你没有派发过 {name}。现有：{known}", "You have dispatched no {name}. You have: {known}"
                )
            },
        )
    }
}

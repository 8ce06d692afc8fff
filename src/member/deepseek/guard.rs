//! Judges each tool call of a member before the host runs it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::tools::{Use, path_use};
use crate::model::{Fault, SessionId};
use crate::ports::ChildTurn;
use crate::sandbox::Bounds;

/// In the host's code mode this stands in for the tools. Each call made through it is judged by itself.
const CODE_MODE: &str = "run_code";

/// The subagents that are at work for us.
#[derive(Default)]
pub struct Children(Mutex<HashMap<SessionId, Arc<Rules>>>);

pub(super) struct Rules {
    tools: Vec<String>,
    pub bounds: Bounds,
}

/// A child's entry in [`Children`], which goes with it.
pub(super) struct Enrolled<'a> {
    children: &'a Children,
    child: SessionId,
    pub rules: Arc<Rules>,
}

impl Children {
    /// Why `child` may not make this tool call, if it may not.
    pub fn guard(&self, child: &SessionId, tool: &str, arguments: &Value) -> Option<String> {
        let rules = self.0.lock().get(child).cloned();
        let refusal = rules.map_or(Some("this task has ended".into()), |rules| rules.refusal(tool, arguments))?;
        Some(format!("Denied: {refusal}."))
    }

    pub(super) fn enrol(&self, turn: &ChildTurn, bounds: Bounds) -> Result<Enrolled<'_>, Fault> {
        let own = turn.own_tools.iter().map(|tool| tool.name.clone());
        let rules = Arc::new(Rules { tools: own.chain(turn.host_tools.clone()).collect(), bounds });
        match self.0.lock().entry(turn.child_id.clone()) {
            Entry::Occupied(_) => Err(fault!(UnknownConversation, "该对话正在使用中", "That conversation is in use")),
            Entry::Vacant(entry) => {
                Ok(Enrolled { children: self, child: turn.child_id.clone(), rules: entry.insert(rules).clone() })
            }
        }
    }
}

impl Rules {
    pub fn refusal(&self, tool: &str, arguments: &Value) -> Option<String> {
        let checked = match path_use(tool, arguments) {
            Some(Use::Read(path)) => self.bounds.check_read(path),
            Some(Use::Search(path)) => self.bounds.check_search(path),
            Some(Use::Write(path)) => self.bounds.check_write(path),
            None => Ok(()),
        };
        let given = tool == CODE_MODE || self.tools.iter().any(|name| name == tool);
        checked.err().or_else(|| (!given).then(|| format!("members do not have the tool {tool}")))
    }
}

impl Drop for Enrolled<'_> {
    fn drop(&mut self) {
        self.children.0.lock().remove(&self.child);
    }
}

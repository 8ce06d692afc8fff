//! Turns what a subagent says and does into activity, and into its answer.

use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;

use serde_json::Value;

use super::guard::Rules;
use super::tools::{STRUCTURED, Use, detail, path_use};
use crate::member::{Activity, Answer, Sink};
use crate::model::{Fault, ToolState, Usage};
use crate::ports::CallOutcome;

pub struct Transcript<'a> {
    rules: &'a Rules,
    sink: Sink<'a>,
    answer: Answer,
    /// Whether the last message was whole, so that the next one starts a paragraph.
    break_due: bool,
    /// Whether text has been shown that is in no whole message yet.
    streaming: bool,
    running: HashMap<String, Running>,
    /// How the shell command that has just returned went. The host runs one at a time, and calls any of them a success.
    pub command_state: Option<ToolState>,
}

struct Running {
    /// Why the guard refuses it.
    denial: Option<String>,
    writes: Option<PathBuf>,
}

impl<'a> Transcript<'a> {
    pub fn new(rules: &'a Rules, sink: Sink<'a>) -> Self {
        let (answer, running) = Default::default();
        Self { rules, sink, answer, break_due: false, streaming: false, running, command_state: None }
    }

    /// The last message was cut off, and the next one goes on in mid-word.
    pub fn resume_message(&mut self) {
        self.break_due = false;
    }

    pub fn text(&mut self, text: String) {
        if mem::take(&mut self.break_due) {
            (self.sink)(Activity::Break);
            if !self.answer.text.is_empty() && !self.answer.text.ends_with("\n\n") {
                self.answer.text += "\n\n";
            }
        }
        self.streaming = true;
        (self.sink)(Activity::Text(text));
    }

    /// Only whole messages make the answer: what was streamed may belong to a request that failed.
    pub fn message(&mut self, text: &str, input: u64, output: u64) {
        self.answer.text += text;
        (self.break_due, self.streaming) = (true, false);
        (self.sink)(Activity::Usage(Usage { calls: 1, input, output, cost_usd: None }));
    }

    /// The request is made again, and its text starts over.
    pub fn retrying(&mut self, message: String) {
        if mem::take(&mut self.streaming) {
            (self.sink)(Activity::Break);
        }
        (self.sink)(Activity::Retrying(message));
    }

    /// Takes the arguments of a `structured_output` call, and gives its result.
    pub fn structured(&mut self, answer: Value) -> (CallOutcome, &'static str) {
        if !answer.is_object() {
            return (CallOutcome::Failed, "The arguments must be one JSON object.");
        }
        self.answer.structured = Some(answer);
        (CallOutcome::Final, "Recorded.")
    }

    pub fn tool_started(&mut self, id: String, name: String, arguments: &Value) {
        if name == STRUCTURED {
            return;
        }
        let detail = detail(arguments);
        let denial = self.rules.refusal(&name, arguments).map(|reason| format!("{name} {detail}: {reason}"));
        let writes = match path_use(&name, arguments) {
            Some(Use::Write(path)) => self.rules.bounds.resolve(path).ok(),
            _ => None,
        };
        self.running.insert(id.clone(), Running { denial, writes });
        (self.sink)(Activity::ToolStarted { id, name, detail });
    }

    pub fn tool_ended(&mut self, id: String, ok: bool) {
        let command_state = self.command_state.take();
        let Some(Running { denial, writes }) = self.running.remove(&id) else { return };
        let (state, consequence) = match (ok, denial) {
            (true, _) => (command_state.unwrap_or(ToolState::Ok), writes.map(Activity::Wrote)),
            (false, Some(denial)) => (ToolState::Denied, Some(Activity::Denied(denial))),
            (false, None) => (ToolState::Failed, None),
        };
        (self.sink)(Activity::ToolEnded { id, state });
        consequence.into_iter().for_each(self.sink);
    }

    pub fn finish(mut self) -> Result<Answer, Fault> {
        self.answer.text.truncate(self.answer.text.trim_end().len());
        if self.answer.text.is_empty() && self.answer.structured.is_none() {
            return Err(fault!(Crashed, "成员结束了回合，但没有给出回复", "The member ended its turn without a reply"));
        }
        Ok(self.answer)
    }
}

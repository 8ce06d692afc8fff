//! From a CLI's events to activity and an answer, by the same rules for each.

use std::collections::HashMap;
use std::mem::{replace, take};

use serde_json::Value;

use super::Outcome;
use crate::config::{quote, request_fault};
use crate::member::{Activity, Answer, Job, Sink};
use crate::model::{Fault, ToolState, preview};
use crate::ports::Access;

/// The longest description of a tool call, in characters.
const DETAIL: usize = 200;
/// How sandboxes refuse, on Linux and on macOS.
const REFUSALS: [&str; 3] = ["Read-only file system", "Operation not permitted", "Permission denied"];

struct Tool {
    label: String,
    state: ToolState,
}

pub struct Report<'a> {
    pub job: &'a Job,
    sink: Sink<'a>,
    tools: HashMap<String, Tool>,
    /// Whether any text has been shown, and whether the message in hand has.
    spoke: bool,
    speaking: bool,
    refused_login: bool,
}

impl<'a> Report<'a> {
    pub fn new(job: &'a Job, sink: Sink<'a>) -> Self {
        Self { job, sink, tools: HashMap::new(), spoke: false, speaking: false, refused_login: false }
    }

    pub fn send(&self, activity: Activity) {
        (self.sink)(activity);
    }

    pub fn say(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        if !replace(&mut self.speaking, true) && replace(&mut self.spoke, true) {
            self.send(Activity::Break);
        }
        self.send(Activity::Text(piece.to_owned()));
    }

    /// Ends a message, and shows it now if it did not come in pieces.
    pub fn said(&mut self, whole: &str) {
        if !self.speaking {
            self.say(whole);
        }
        self.speaking = false;
    }

    /// A call that has been reported already is not reported again.
    pub fn tool_started(&mut self, id: &str, name: &str, detail: &str) {
        if !self.tools.contains_key(id) {
            let detail = preview(detail, DETAIL);
            self.tools.insert(id.into(), Tool { label: format!("{name} {detail}"), state: ToolState::Running });
            self.send(Activity::ToolStarted { id: id.into(), name: name.into(), detail });
        }
    }

    /// `refusal` says what the call was not allowed to do. A script may be refused one thing and still succeed.
    pub fn tool_ended(&mut self, id: &str, ok: bool, refusal: Option<&str>) {
        let Some(tool) = self.tools.get_mut(id).filter(|tool| tool.state == ToolState::Running) else { return };
        tool.state = match (ok, refusal) {
            (true, _) => ToolState::Ok,
            (false, Some(_)) => ToolState::Denied,
            (false, None) => ToolState::Failed,
        };
        let label = take(&mut tool.label);
        (self.sink)(Activity::ToolEnded { id: id.into(), state: tool.state });
        if let Some(refusal) = refusal {
            self.send(Activity::Denied(format!("{label}: {}", preview(refusal, DETAIL))));
        }
    }

    /// The line of a command's output that shows the sandbox at work. Neither CLI has an event for that.
    pub fn refusal_in<'o>(&self, output: &'o str, ok: bool) -> Option<&'o str> {
        let shows = |line: &&str| match ok {
            true => line.ends_with(REFUSALS[0]),
            false => REFUSALS.iter().any(|words| line.contains(words) || line.contains(&words.to_lowercase())),
        };
        output.lines().filter(|_| self.job.access != Access::DangerFullAccess).find(shows)
    }

    /// Gives a fault where waiting for the CLI's retries would be in vain.
    pub fn retrying(&mut self, status: Option<u16>, words: &str) -> Option<Fault> {
        // A login may be renewed after its first refusal. A key cannot.
        if status == Some(401) && (self.job.endpoint.is_some() || replace(&mut self.refused_login, true)) {
            return Some(self.request_fault(status, words));
        }
        self.speaking = false;
        self.send(Activity::Retrying(self.quote(words)));
        None
    }

    pub fn request_fault(&self, status: Option<u16>, words: &str) -> Fault {
        request_fault(self.job.endpoint.as_ref(), status, words)
    }

    pub fn quote(&self, words: &str) -> String {
        quote(self.job.endpoint.as_ref(), words)
    }

    pub fn unknown_conversation(&self, words: &str) -> Fault {
        let words = self.quote(words);
        fault!(
            UnknownConversation,
            "无法继续之前的对话（{words}）",
            "The earlier conversation cannot be continued ({words})"
        )
    }

    /// Both CLIs call an empty turn a success.
    pub fn answer(&self, text: String, structured: Option<Value>) -> Outcome {
        let worked = self.tools.values().filter(|tool| tool.state == ToolState::Ok).count();
        let text = match &structured {
            _ if !text.trim().is_empty() => text,
            Some(value) => value.to_string(),
            None if worked > 0 => format!("（成员没有留下总结。No closing message; successful tool calls: {worked}.）"),
            None => {
                return Err(fault!(
                    Crashed,
                    "模型没有给出任何回答，也没有做任何事。如果反复出现，请换一个模型或中转。",
                    "The model gave an empty answer and did no work. If that keeps happening, try another model or relay."
                ));
            }
        };
        Ok(Answer { text, structured, image: None })
    }
}

impl Drop for Report<'_> {
    /// A call may start and never be reported as ended: its process dies with the attempt.
    fn drop(&mut self) {
        for (id, _) in self.tools.iter().filter(|(_, tool)| tool.state == ToolState::Running) {
            self.send(Activity::ToolEnded { id: id.clone(), state: ToolState::Failed });
        }
    }
}

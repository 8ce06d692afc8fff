//! From a CLI's events to activity and an answer, by the same rules for each.

use std::collections::HashMap;
use std::mem::{replace, take};
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde_json::Value;

use super::{Confinement, Outcome};
use crate::config::{quote, request_fault, scrub};
use crate::member::{Activity, Answer, Job, Sink};
use crate::model::{Fault, ToolState, preview};
use crate::ports::Access;

/// The longest description of a tool call, in characters.
const DETAIL: usize = 200;
/// How this system's sandbox refuses a write, in lower case.
const REFUSED_WRITE: &str = match () {
    () if cfg!(target_os = "linux") => "read-only file system",
    () if cfg!(windows) => "is denied",
    () => "operation not permitted",
};
/// How it refuses a hidden file. So does any file's mode, which is no doing of the sandbox.
const REFUSED_READ: &str = "permission denied";

struct Tool {
    label: String,
    /// The whole command of a shell call, until its end is reported.
    command: Option<String>,
    state: ToolState,
}

pub struct Report<'a> {
    pub job: &'a Job,
    /// The keys of the user's own login, which relays may quote.
    pub own_keys: Vec<SecretString>,
    hidden: &'a [PathBuf],
    sink: Sink<'a>,
    tools: HashMap<String, Tool>,
    /// Whether any text has been shown, and whether the message in hand has.
    spoke: bool,
    speaking: bool,
    refused_login: bool,
}

impl<'a> Report<'a> {
    pub fn new(job: &'a Job, confinement: &'a Confinement, sink: Sink<'a>) -> Self {
        let (own_keys, tools, hidden) = (Vec::new(), HashMap::new(), &confinement.hidden);
        Self { job, own_keys, hidden, sink, tools, spoke: false, speaking: false, refused_login: false }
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
            self.tools.insert(
                id.into(),
                Tool { label: format!("{name} {detail}"), command: None, state: ToolState::Running },
            );
            self.send(Activity::ToolStarted { id: id.into(), name: name.into(), detail });
        }
    }

    /// [`Self::tool_started`] for a shell command.
    pub fn command_started(&mut self, id: &str, name: &str, command: &str) {
        let known = self.tools.contains_key(id);
        self.tool_started(id, name, command);
        if let Some(tool) = self.tools.get_mut(id).filter(|_| !known) {
            tool.command = Some(command.into());
        }
    }

    /// Says nothing of a call that is no command, or whose end has been reported.
    pub fn command_ended(&mut self, id: &str, exit_code: Option<i32>, output: &str) {
        if let Some(command) = self.tools.get_mut(id).and_then(|tool| tool.command.take()) {
            self.send(Activity::ran(command, exit_code, output));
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

    /// Ends a call that was not allowed to start.
    pub fn denied(&mut self, id: &str, reason: &str) {
        self.command_ended(id, None, "");
        self.tool_ended(id, false, Some(reason));
    }

    /// The line of a command's output that shows the sandbox at work. Neither CLI has an event for that.
    pub fn refusal_in<'o>(&self, output: &'o str, ok: bool) -> Option<&'o str> {
        let names_hidden = |line: &str| self.hidden.iter().any(|path| line.contains(&*path.to_string_lossy()));
        let shows = |line: &&str| match (ok, line.to_lowercase()) {
            // A command that succeeds may just be printing a file that holds the words.
            (true, words) => words.ends_with(REFUSED_WRITE),
            (false, words) => words.contains(REFUSED_WRITE) || (words.contains(REFUSED_READ) && names_hidden(line)),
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
        self.limited(status, words, None);
        None
    }

    /// Reports a request that failed, if that was a rate limit.
    pub fn limited(&self, status: Option<u16>, words: &str, reset: Option<Duration>) {
        if status == Some(429) {
            self.send(Activity::Limited { fault: self.request_fault(status, words), reset });
        }
    }

    pub fn request_fault(&self, status: Option<u16>, words: &str) -> Fault {
        request_fault(self.job.endpoint.as_ref(), status, &self.scrub(words))
    }

    pub fn quote(&self, words: &str) -> String {
        quote(self.job.endpoint.as_ref(), &self.scrub(words))
    }

    pub fn scrub(&self, words: &str) -> String {
        self.own_keys.iter().fold(words.into(), |words, key| scrub(key, &words))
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
        for (id, tool) in self.tools.iter().filter(|(_, tool)| tool.state == ToolState::Running) {
            tool.command.iter().for_each(|command| self.send(Activity::ran(command, None, "")));
            self.send(Activity::ToolEnded { id: id.clone(), state: ToolState::Failed });
        }
    }
}

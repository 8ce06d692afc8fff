//! One attempt of an agent: the handshake, its session, the choice of a model, then prompts until one is answered.

use std::collections::VecDeque;
use std::mem::take;

use serde_json::{Value, json};

use super::agent::fingerprint;
use super::choices::choose;
use super::faults::{explain, status_in};
use super::meter::Meter;
use super::prompt::Prompt;
use super::tools::Calls;
use super::wire::{Message, Update, VERSION, request};
use super::{ACP, Setup};
use crate::member::cli::{Cli, Outcome, Protocol, Report};
use crate::member::{Activity, Steer};
use crate::model::Fault;

const METHOD_NOT_FOUND: i32 = -32601;
const PROMPT: &str = "session/prompt";

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// What a loaded session says now is its history.
    Opening,
    Prompting,
    Cancelling,
}

pub struct Turn<'a> {
    report: Report<'a>,
    setup: Setup,
    prompt: Prompt,
    outgoing: Vec<Value>,
    /// The requests that come before the prompt. Each waits for the reply to the last.
    agenda: VecDeque<Value>,
    stage: Stage,
    session: String,
    calls: Calls,
    meter: Meter,
    message_id: Option<String>,
    message: String,
    last_message: String,
}

impl<'a> Turn<'a> {
    pub fn new(report: Report<'a>, setup: Setup, prompt: Prompt) -> Self {
        let client = json!({"name": "dsh-council", "version": env!("CARGO_PKG_VERSION")});
        // With no `fs` or `terminal` of ours, the agent does everything itself, inside its sandbox.
        let hello = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        Self {
            meter: Meter::new(report.job.conversation.is_none()),
            report,
            setup,
            prompt,
            outgoing: vec![request("initialize", hello)],
            agenda: VecDeque::new(),
            stage: Stage::Opening,
            session: String::new(),
            calls: Calls::default(),
            message_id: None,
            message: String::new(),
            last_message: String::new(),
        }
    }

    fn on_reply(&mut self, method: &str, result: &Value) -> Result<(), Fault> {
        match method {
            "initialize" => self.open_session(result)?,
            "session/new" | "session/load" | "session/resume" => {
                self.session = result["sessionId"].as_str().unwrap_or(&self.session).to_owned();
                self.report.send(Activity::Conversation(format!("{}{}", self.place(), self.session).as_str().into()));
                self.agenda.extend(choose(&self.report, &self.session, result)?);
            }
            _ => {}
        }
        match self.agenda.pop_front() {
            Some(next) => self.outgoing.push(next),
            None => self.send_prompt(),
        }
        Ok(())
    }

    /// What a conversation's id begins with. A session belongs to the directory that it began in.
    fn place(&self) -> String {
        format!("{}:", fingerprint(self.report.job.dir.as_os_str().as_encoded_bytes()))
    }

    fn open_session(&mut self, hello: &Value) -> Result<(), Fault> {
        let (job, version, can) = (self.report.job, &hello["protocolVersion"], &hello["agentCapabilities"]);
        if version != VERSION {
            return Err(fault!(
                Setup,
                "这个 agent 使用第 {version} 版 ACP，本插件使用第 {VERSION} 版。",
                "This agent speaks version {version} of ACP, and this plugin version {VERSION}."
            ));
        }
        self.prompt.check(can["promptCapabilities"]["image"] == true)?;
        let mut params = json!({"cwd": job.dir.display().to_string(), "mcpServers": self.reachable_servers(can)});
        let mut method = "session/new";
        if let Some(conversation) = &job.conversation {
            let id = conversation.0.strip_prefix(&self.place());
            self.session = id.ok_or_else(|| self.report.unknown_conversation("it began in another directory"))?.into();
            params["sessionId"] = self.session.as_str().into();
            method = match () {
                () if can["sessionCapabilities"]["resume"].is_object() => "session/resume",
                () if can["loadSession"] == true => "session/load",
                () => return Err(self.report.unknown_conversation("the agent keeps no sessions")),
            };
        }
        self.agenda.extend(self.setup.authenticate.take().map(|params| request("authenticate", params)));
        self.agenda.push_back(request(method, params));
        Ok(())
    }

    /// Every agent can start a server. One at a URL needs a capability.
    fn reachable_servers(&mut self, can: &Value) -> Vec<Value> {
        let reaches = |server: &Value| server["type"].as_str().is_none_or(|way| can["mcpCapabilities"][way] == true);
        let (reachable, rest): (Vec<_>, Vec<_>) = take(&mut self.setup.servers).into_iter().partition(reaches);
        for name in rest.iter().map(|server| &server["name"]) {
            self.report.send(Activity::Note(text!(
                "这个 agent 不支持 HTTP 的 MCP 服务器，所以没有 {name} 的工具",
                "This agent cannot reach MCP servers over HTTP, so it lacks the tools of {name}"
            )));
        }
        reachable
    }

    fn send_prompt(&mut self) {
        self.stage = Stage::Prompting;
        let blocks = self.prompt.blocks(self.report.job);
        self.outgoing.push(request(PROMPT, json!({"sessionId": self.session, "prompt": blocks})));
    }

    fn on_update(&mut self, update: Update) -> Option<Fault> {
        match update {
            Update::Usage { used, cost } => {
                self.meter.update(used, cost);
                if self.stage == Stage::Opening {
                    self.meter.read(None);
                }
                return None;
            }
            _ if self.stage == Stage::Opening => return None,
            Update::AgentThoughtChunk { content } => match content["text"].as_str() {
                // Gemini's way to say that a request failed.
                Some(words) if words.starts_with("[Retry ") => return self.report.retrying(status_in(words), words),
                _ => self.report.send(Activity::Progress),
            },
            Update::AgentMessageChunk { content, message_id, meta } => {
                // After a broken stream, Gemini begins its message again.
                if message_id != self.message_id || meta["reset"] == true {
                    self.end_message();
                }
                let piece = content["text"].as_str().unwrap_or_default();
                self.message_id = message_id;
                self.message.push_str(piece);
                self.report.say(&self.report.scrub(piece));
            }
            Update::ToolCall(call) => {
                if self.calls.is_new(&call) {
                    self.end_message();
                }
                self.calls.update(&mut self.report, *call);
            }
            Update::Plan {} => self.report.send(Activity::Progress),
        }
        self.confirm_steers();
        None
    }

    fn confirm_steers(&mut self) {
        self.prompt.newly_heard().for_each(|id| self.report.send(Activity::Heard(id)));
    }

    fn end_message(&mut self) {
        self.report.said("");
        let message = take(&mut self.message);
        if !message.trim().is_empty() {
            self.last_message = message;
        }
    }

    fn on_request(&mut self, id: Value, method: &str, params: Value) {
        let mut reply = json!({"jsonrpc": "2.0", "id": id});
        match (method, serde_json::from_value(params)) {
            ("session/request_permission", Ok(asked)) if self.stage == Stage::Prompting => {
                self.end_message();
                reply["result"] = json!({"outcome": self.calls.permit(&mut self.report, asked)});
            }
            ("session/request_permission", _) => reply["result"] = json!({"outcome": {"outcome": "cancelled"}}),
            _ => reply["error"] = json!({"code": METHOD_NOT_FOUND, "message": "This client does not offer that."}),
        }
        self.outgoing.push(reply);
    }

    fn on_turn_end(&mut self, message: &Message) -> Option<Outcome> {
        self.end_message();
        let tokens = serde_json::from_value(message.result["usage"].clone()).ok();
        self.meter.read(tokens).into_iter().for_each(|usage| self.report.send(Activity::Usage(usage)));
        // Some agents answer a cancel with an error. If it is a real one, the next prompt meets it again.
        if self.prompt.has_unsent() {
            self.calls.abandon(&mut self.report);
            self.last_message.clear();
            self.send_prompt();
            return None;
        }
        if let Some(failure) = &message.error {
            return Some(Err(explain(&self.report, PROMPT, failure, &self.setup.login)));
        }
        Some(self.outcome(message.result["stopReason"].as_str().unwrap_or_default()))
    }

    fn outcome(&mut self, reason: &str) -> Outcome {
        match reason {
            "end_turn" => {}
            "max_tokens" | "max_turn_requests" => self.report.send(Activity::Note(text!(
                "agent 达到了自己的上限（{reason}），回答可能不完整",
                "The agent reached a limit of its own ({reason}), so its answer may be incomplete"
            ))),
            "refusal" => return Err(fault!(Refused, "模型拒绝了这项任务", "The model refused the task")),
            _ => {
                let reason = self.report.quote(reason);
                return Err(fault!(
                    Crashed,
                    "agent 的这一轮没有完成（{reason}）",
                    "The agent did not finish its turn ({reason})"
                ));
            }
        }
        self.confirm_steers();
        let text = self.report.scrub(&self.last_message);
        let structured = self.report.job.schema.as_ref().and_then(|_| serde_json::from_str(&text).ok());
        self.report.answer(text, structured)
    }
}

impl Protocol for Turn<'_> {
    const CLI: Cli = ACP;
    type Message = Message;

    fn outgoing(&mut self) -> Vec<Value> {
        take(&mut self.outgoing)
    }

    fn receive(&mut self, mut message: Message) -> Option<Outcome> {
        match (message.id.take(), message.method.as_deref()) {
            (Some(id), None) => match (id.as_str()?, &message.error) {
                (PROMPT, _) => self.on_turn_end(&message),
                (method, Some(failure)) => Some(Err(explain(&self.report, method, failure, &self.setup.login))),
                (method, None) => self.on_reply(method, &message.result).err().map(Err),
            },
            (Some(id), Some(method)) => {
                self.on_request(id, method, message.params);
                None
            }
            // A subagent has a session of its own, and its words are not the member's.
            (None, Some("session/update")) if message.params["sessionId"] == self.session => {
                self.on_update(serde_json::from_value(message.params["update"].take()).ok()?).map(Err)
            }
            (None, _) => None,
        }
    }

    fn steer(&mut self, steer: Steer) {
        self.prompt.add(steer);
        if self.stage == Stage::Prompting {
            self.stage = Stage::Cancelling;
            let params = json!({"sessionId": self.session});
            self.outgoing.push(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}));
        }
    }

    fn log(&mut self, line: String) -> Option<String> {
        Some(self.report.scrub(&line))
    }
}

impl Drop for Turn<'_> {
    /// What a turn that was stopped has used.
    fn drop(&mut self) {
        self.meter.read(None).into_iter().for_each(|usage| self.report.send(Activity::Usage(usage)));
    }
}

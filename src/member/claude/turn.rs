//! One turn of Claude: the persona and the prompt go in, then events come out until the result.

use std::collections::HashMap;
use std::mem::take;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::wire::{Block, Ending, Event, Message, System};
use super::{CLAUDE, permission, tools};
use crate::member::cli::{Cli, Outcome, Protocol, Report, no_sandbox};
use crate::member::permission::{Permit, Wish};
use crate::member::picture::Picture;
use crate::member::served::Served;
use crate::member::{Activity, Job, Steer, subject};
use crate::model::{AttemptId, Fault, Usage};
use crate::ports::Access;

/// The tool through which Claude gives a structured answer. It is not work.
const ANSWER_TOOL: &str = "StructuredOutput";

const SET_SERVERS: &str = "mcp_set_servers";

pub struct Turn<'a> {
    report: Report<'a>,
    outgoing: Vec<Value>,
    /// The task, while it waits for the served tools.
    prompt: Option<Value>,
    /// The file that each running file tool is writing.
    writing: HashMap<String, PathBuf>,
    /// Usage is reported request by request, so that an attempt that is cut short still counts.
    counted: Usage,
    request_input: u64,
    /// The class of the last API error.
    api_error: Option<String>,
    sandboxed: bool,
    wishes: Vec<(Value, Wish)>,
    /// Whether the task has joined the conversation, so that a steer cannot come before it.
    begun: bool,
    /// The steers that have been sent and have not joined it yet, by the id of their line.
    steers: Vec<(String, AttemptId)>,
}

impl<'a> Turn<'a> {
    pub fn new(
        report: Report<'a>,
        sandboxed: bool,
        instructions: &str,
        pictures: &[Picture],
        served: Option<&Served>,
    ) -> Self {
        let source = |it: &Picture| json!({"type": "base64", "media_type": it.mime, "data": it.base64()});
        let mut content: Vec<_> = pictures.iter().map(|it| json!({"type": "image", "source": source(it)})).collect();
        content.push(as_text("Task", &report.job.prompt));
        let mut prompt = Some(json!({"type": "user", "message": {"role": "user", "content": content}}));
        let mut outgoing = vec![control(json!({"subtype": "initialize", "appendSystemPrompt": instructions}))];
        outgoing.extend(served.map(set_servers).or_else(|| prompt.take()));
        Self {
            report,
            outgoing,
            prompt,
            writing: HashMap::new(),
            counted: Usage::default(),
            request_input: 0,
            api_error: None,
            sandboxed,
            wishes: Vec::new(),
            begun: false,
            steers: Vec::new(),
        }
    }

    fn on_system(&mut self, event: System) -> Option<Fault> {
        match event {
            System::Init { sandbox_enabled: Some(false), .. } if self.sandboxed => {
                return Some(no_sandbox(CLAUDE, "it started without one"));
            }
            System::Init { session_id, .. } => {
                self.begun = true;
                self.report.send(Activity::Conversation(session_id.as_str().into()));
            }
            System::ApiRetry { error_status, error, retry_delay_ms, attempt, max_retries } => {
                let words = error_status.map_or_else(|| "no valid reply".into(), |status| format!("{status} {error}"));
                let reset = retry_delay_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
                self.report.limited(error_status, &words, reset);
                // Told to sit out rate limits, it also sits out an overload for ever.
                if attempt > max_retries {
                    return Some(self.report.request_fault(error_status, &words));
                }
                return self.report.retrying(error_status, &words);
            }
            System::PermissionDenied { tool_use_id, message } => {
                self.report.tool_ended(&tool_use_id, false, Some(reason(&message)));
            }
            System::CompactBoundary => self.report.send(Activity::Progress),
        }
        None
    }

    fn on_stream(&mut self, event: Event) {
        match event {
            Event::MessageStart { message } => self.request_input = message.usage.input(),
            Event::ContentBlockDelta { delta } => match delta.text {
                Some(text) => self.report.say(&text),
                None => self.report.send(Activity::Progress),
            },
            Event::MessageDelta { usage } => {
                let input = take(&mut self.request_input).max(usage.input());
                self.count(Usage { calls: 1, input, output: usage.output(), cost_usd: None });
            }
        }
    }

    fn on_reply(&mut self, block: Block) {
        match block {
            Block::Text { text } => self.report.said(&text),
            Block::ToolUse { id, name, input } if name != ANSWER_TOOL => {
                let detail = subject(&input);
                match name.as_str() {
                    tools::SHELL => self.report.command_started(&id, &name, detail),
                    name => self.report.tool_started(&id, tools::plain_name(name), detail),
                }
                if tools::WRITING.contains(&name.as_str()) {
                    self.writing.insert(id, self.report.job.dir.join(detail));
                }
            }
            _ => self.report.send(Activity::Progress),
        }
    }

    fn on_tool_result(&mut self, block: Block, meta: &Value, details: &Value) {
        let Block::ToolResult { tool_use_id: id, content, is_error } = block else { return };
        let (ok, output) = (is_error != Some(true), content.as_str().unwrap_or_default());
        if let Some(file) = self.writing.remove(&id).filter(|_| ok) {
            self.report.send(Activity::Wrote(file));
        }
        let (exit_code, printed) = tools::command_result(ok, output, details);
        self.report.command_ended(&id, exit_code, printed);
        let rejected = |entry: &Value| entry["id"] == id && entry["permission_decision"]["decision"] == "reject";
        let Job { access, outfit, .. } = self.report.job;
        let narrowed = *access == Access::ReadOnly || outfit.kit.grants.is_some();
        let withheld = narrowed && output.contains("No such tool available");
        let refusal = match !ok && (withheld || meta.as_array().into_iter().flatten().any(rejected)) {
            true => Some(reason(output)),
            false => self.report.refusal_in(output, ok),
        };
        self.report.tool_ended(&id, ok, refusal);
    }

    fn on_question(&mut self, id: &str, request: &Value) {
        let asked = json!({"id": id, "call": request["tool_use_id"], "input": request["input"]});
        match permission::wish(self.report.job, request, self.sandboxed) {
            _ if request["subtype"] != "can_use_tool" => self.decided(asked, Err("nobody is here to answer")),
            Some(wish) => self.wishes.push((asked, wish)),
            None => self.decided(asked, Ok(())),
        }
    }

    /// Without its tools a member would fail in ways that nobody could read.
    fn on_servers_set(&mut self, response: &Value) -> Option<Fault> {
        let failure =
            [&response["error"], &response["response"]["errors"][Served::NAME]].into_iter().find_map(Value::as_str);
        let Some(words) = failure.map(|words| self.report.quote(words)) else {
            self.outgoing.extend(self.prompt.take());
            return None;
        };
        Some(fault!(
            Setup,
            "Claude Code 连不上小组提供的工具（{words}）。请更新它，并确认它的管理策略允许 MCP 服务器。",
            "Claude Code cannot reach the council's tools ({words}). Update it, and check that its policy allows MCP servers."
        ))
    }

    fn count(&mut self, usage: Usage) {
        self.counted += usage;
        self.report.send(Activity::Usage(usage));
    }

    fn outcome(&mut self, ending: Ending) -> Outcome {
        // Requests that did not stream are in this total only.
        let input = ending.usage.input().saturating_sub(self.counted.input);
        let output = ending.usage.output().saturating_sub(self.counted.output);
        let cost_usd = ending.cost(self.report.job.conversation.is_some());
        let rest = Usage { calls: u64::from(output > 0), input, output, cost_usd };
        if rest != Usage::default() {
            self.count(rest);
        }
        self.counted = Usage::default();
        if !ending.is_error {
            return self.report.answer(ending.result.unwrap_or_default(), ending.structured_output);
        }

        let said = ending.result.unwrap_or_else(|| ending.errors.join("; "));
        let words = self.report.quote(&said);
        Err(match (ending.startup_failure_reason.as_deref(), ending.terminal_reason.as_deref()) {
            (Some(why), _) if why.starts_with("sandbox") => {
                no_sandbox(CLAUDE, words.split(" · ").next().unwrap_or_default())
            }
            (Some(why), _) if why.contains("resume") || why.contains("account") => {
                self.report.unknown_conversation(&said)
            }
            (Some(_), _) => fault!(Setup, "Claude Code 无法启动：{words}", "Claude Code cannot start: {words}"),
            (None, Some("api_error")) => {
                let status = ending.api_error_status.or(match self.api_error.as_deref() {
                    Some("authentication_failed") => Some(401),
                    Some("invalid_request" | "max_output_tokens") => Some(400),
                    _ => None,
                });
                self.report.request_fault(status, &said)
            }
            (None, _) => fault!(
                Crashed,
                "Claude Code 的这一轮没有完成（{words}）",
                "Claude Code did not finish its turn ({words})"
            ),
        })
    }
}

/// Claude would run some words as one of its own commands, and report success.
fn as_text(heading: &str, words: &str) -> Value {
    let lead = if words.trim_start().starts_with(['/', '!']) { format!("{heading}:\n") } else { String::new() };
    json!({"type": "text", "text": lead + words})
}

/// Our requests are named by their subtype, since each is sent once.
fn control(request: Value) -> Value {
    json!({"type": "control_request", "request_id": request["subtype"], "request": request})
}

/// `--mcp-config` would put the token in an argument, a file or a variable.
fn set_servers(served: &Served) -> Value {
    let headers = json!({"Authorization": served.authorization.expose_secret()});
    let server = json!({"type": "http", "url": served.url, "headers": headers, "alwaysLoad": true});
    control(json!({"subtype": SET_SERVERS, "servers": {Served::NAME: server}}))
}

/// A denial opens with a paragraph of advice for the model.
fn reason(denial: &str) -> &str {
    let reason = denial.rsplit("What required approval: ").next().unwrap_or(denial);
    reason.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>")
}

impl Protocol for Turn<'_> {
    const CLI: Cli = CLAUDE;
    type Message = Message;

    fn outgoing(&mut self) -> Vec<Value> {
        take(&mut self.outgoing)
    }

    fn receive(&mut self, message: Message) -> Option<Outcome> {
        match message {
            Message::System(event) => return self.on_system(event).map(Err),
            Message::StreamEvent { event } => self.on_stream(event),
            Message::Assistant { error: Some(class), .. } => self.api_error = Some(class),
            Message::Assistant { message, .. } => message.content.into_iter().for_each(|block| self.on_reply(block)),
            Message::User { message, tool_result_meta: meta, tool_use_result: details, uuid } => {
                let joined = self.steers.extract_if(.., |(line, _)| Some(&*line) == uuid.as_ref());
                joined.for_each(|(_, id)| self.report.send(Activity::Told(id)));
                message.content.into_iter().for_each(|block| self.on_tool_result(block, &meta, &details));
            }
            Message::ControlResponse { response } if response["request_id"] == SET_SERVERS => {
                return self.on_servers_set(&response).map(Err);
            }
            Message::ControlResponse { .. } => {}
            Message::ControlRequest { request_id, request } => self.on_question(&request_id, &request),
            Message::Result(ending) => {
                // A line that came during the last answer starts another turn, whose answer is then ours.
                let last = ending.is_error || self.steers.is_empty();
                return Some(self.outcome(*ending)).filter(|_| last);
            }
        }
        None
    }

    fn listens(&self) -> bool {
        self.begun
    }

    fn steer(&mut self, Steer { id, text }: Steer) {
        let (line, content) = (uuid::Uuid::new_v4().to_string(), [as_text("Message", &text)]);
        self.outgoing.push(json!({"type": "user", "uuid": line, "message": {"role": "user", "content": content}}));
        self.steers.push((line, id));
    }

    fn wishes(&mut self) -> Vec<(Value, Wish)> {
        take(&mut self.wishes)
    }

    fn decided(&mut self, asked: Value, permit: Permit) {
        if let (Some(call), Err(reason)) = (asked["call"].as_str(), permit) {
            self.report.denied(call, reason);
        }
        self.outgoing.push(permission::reply(&asked["id"], &asked["input"], permit));
    }
}

//! One turn of Codex: the handshake, the user's own login, a trial of its sandbox, the thread, then the turn's events.

use std::mem::take;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::login::OwnLogin;
use super::permission::{self, Approvals};
use super::thread::OURS;
use super::wire::{self, Failure, Item, Log, Message, Notification, Tokens, request};
use super::{CODEX, schema, tools};
use crate::config::Endpoint;
use crate::member::cli::{Cli, Outcome, Protocol, Report, no_sandbox};
use crate::member::permission::{Permit, Wish};
use crate::member::picture::Picture;
use crate::member::{Activity, Steer};
use crate::model::{Fault, Usage};
use crate::ports::Access;

const METHOD_NOT_FOUND: i32 = -32601;
const CONFIG: &str = "config/read";
const ACCOUNT: &str = "account/read";
const STEER: &str = "turn/steer";

pub struct Turn<'a> {
    report: Report<'a>,
    outgoing: Vec<Value>,
    settings: Value,
    login: Option<OwnLogin<'a>>,
    pictures: Vec<Picture>,
    thread: Option<String>,
    turn: Option<String>,
    total: Option<Tokens>,
    last_message: String,
    approvals: Approvals,
}

impl<'a> Turn<'a> {
    pub fn new(report: Report<'a>, settings: Value, login: Option<OwnLogin<'a>>, pictures: Vec<Picture>) -> Self {
        let client = json!({"name": "dsh-council", "version": env!("CARGO_PKG_VERSION")});
        let hello = request("initialize", json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}));
        let (outgoing, last_message) = (vec![hello], String::new());
        Self {
            report,
            outgoing,
            settings,
            login,
            pictures,
            thread: None,
            turn: None,
            total: None,
            last_message,
            approvals: Approvals::default(),
        }
    }

    fn on_reply(&mut self, method: &str, result: &Value) -> Result<(), Fault> {
        match (method, &mut self.login) {
            ("initialize", login) => {
                self.outgoing.push(json!({"method": "initialized"}));
                if login.is_some() { self.outgoing.push(request(CONFIG, json!({}))) } else { self.try_sandbox() }
            }
            (CONFIG, Some(login)) => {
                login.config = result["config"].clone();
                match login.fallback_key() {
                    Some(_) => self.outgoing.push(request(ACCOUNT, json!({}))),
                    None => self.try_sandbox(),
                }
            }
            (ACCOUNT, Some(login)) => {
                login.signed_out = result["requiresOpenaiAuth"] == true && result["account"].is_null();
                self.try_sandbox();
            }
            ("command/exec", _) if result["exitCode"] != 0 => {
                return Err(no_sandbox(CODEX, &self.report.quote(result["stderr"].as_str().unwrap_or_default())));
            }
            ("command/exec", _) => self.open_thread(),
            ("thread/start" | "thread/resume", _) => {
                if self.confined() && result["activePermissionProfile"]["id"] != OURS {
                    return Err(no_sandbox(CODEX, "the permission profile was not applied"));
                }
                self.start_turn(result["thread"]["id"].as_str().unwrap_or_default());
            }
            _ => {}
        }
        Ok(())
    }

    fn confined(&self) -> bool {
        self.report.job.access != Access::DangerFullAccess
    }

    /// With a broken sandbox every command would fail, and the turn would still succeed.
    fn try_sandbox(&mut self) {
        if !self.confined() {
            return self.open_thread();
        }
        let command = if cfg!(windows) { ["cmd", "/c", "exit"] } else { ["/bin/sh", "-c", ":"] };
        let policy = json!({"type": "readOnly", "networkAccess": true});
        self.outgoing.push(request("command/exec", json!({"command": command, "sandboxPolicy": policy})));
    }

    fn open_thread(&mut self) {
        let mut settings = take(&mut self.settings);
        if let Some(login) = &self.login {
            self.report.own_keys = login.apply(&mut settings);
        }
        self.outgoing.push(match &self.report.job.conversation {
            None => request("thread/start", settings),
            Some(conversation) => {
                settings["threadId"] = conversation.0.as_str().into();
                settings["excludeTurns"] = true.into();
                request("thread/resume", settings)
            }
        });
    }

    fn start_turn(&mut self, thread: &str) {
        let job = self.report.job;
        self.thread = Some(thread.to_owned());
        self.report.send(Activity::Conversation(thread.into()));
        let image = |it: Picture| json!({"type": "image", "url": format!("data:{};base64,{}", it.mime, it.base64())});
        let mut input = vec![json!({"type": "text", "text": job.prompt})];
        input.extend(take(&mut self.pictures).into_iter().map(image));
        let schema = job.schema.clone().map(schema::strict);
        self.outgoing.push(request("turn/start", json!({"threadId": thread, "input": input, "outputSchema": schema})));
    }

    fn refused(&self, method: &str, failure: &Failure) -> Fault {
        let words = self.report.quote(failure.words());
        match method {
            "command/exec" => no_sandbox(CODEX, &words),
            // Whatever keeps this thread from loading, a new one may work, or will name the real fault.
            "thread/resume" => self.report.unknown_conversation(&words),
            _ => fault!(
                Setup,
                "Codex 拒绝了 {method}（{words}）。请按提示修正，或更新 Codex。",
                "Codex refused {method} ({words}). Correct that, or update Codex."
            ),
        }
    }

    fn on_notification(&mut self, notification: Notification) -> Option<Outcome> {
        match notification {
            Notification::TurnStarted { turn } => self.turn = Some(turn.id),
            Notification::TurnCompleted { turn } => return Some(self.outcome(turn)),
            Notification::ItemStarted { item } => {
                self.approvals.on_item(&item);
                tools::on_item(&mut self.report, item, false);
            }
            Notification::ItemCompleted { item: Item::AgentMessage { text } } => {
                self.report.said(&text);
                if !text.trim().is_empty() {
                    self.last_message = text;
                }
            }
            Notification::ItemCompleted { item } => tools::on_item(&mut self.report, item, true),
            Notification::Text { delta } => self.report.say(&delta),
            Notification::Progress {} => self.report.send(Activity::Progress),
            // A resumed thread first repeats its earlier turn's figures, and a failed request the last ones.
            Notification::Tokens { turn_id, token_usage } => {
                if self.total.replace(token_usage.total) != Some(token_usage.total) && self.turn == Some(turn_id) {
                    let Tokens { input_tokens: input, output_tokens: output } = token_usage.last;
                    self.report.send(Activity::Usage(Usage { calls: 1, input, output, cost_usd: None }));
                }
            }
            Notification::Error { error, will_retry: true } => {
                return self.chat_only(&error).or_else(|| self.report.retrying(error.status(), error.words())).map(Err);
            }
            Notification::Error { will_retry: false, .. } => {}
        }
        None
    }

    fn outcome(&mut self, turn: wire::Turn) -> Outcome {
        if turn.status == "completed" {
            let text = take(&mut self.last_message);
            let structured = self.report.job.schema.as_ref().and_then(|_| serde_json::from_str(&text).ok());
            return self.report.answer(text, structured);
        }
        let status = turn.status;
        Err(match turn.error {
            Some(error) => {
                self.chat_only(&error).unwrap_or_else(|| self.report.request_fault(error.status(), error.words()))
            }
            None => fault!(Crashed, "Codex 的这一轮没有完成（{status}）", "Codex did not finish its turn ({status})"),
        })
    }

    fn chat_only(&self, error: &Failure) -> Option<Fault> {
        let endpoint = self.report.job.endpoint.as_ref()?;
        // Codex adds the URL, whose host may have any word in it.
        let words = error.words().split(", url: ").next()?;
        Endpoint::lacks_responses(error.status(), words).then(|| endpoint.chat_only_fault())
    }
}

impl Protocol for Turn<'_> {
    const CLI: Cli = CODEX;
    type Message = Message;

    fn outgoing(&mut self) -> Vec<Value> {
        take(&mut self.outgoing)
    }

    fn receive(&mut self, message: Message) -> Option<Outcome> {
        match (message.id, message.method) {
            // A steer that comes too late is refused, and is then not heard.
            (Some(id), None) if id == STEER => None,
            (Some(id), None) => match message.error {
                // A Codex that cannot describe its login may still have one.
                Some(failure) if id != CONFIG && id != ACCOUNT => Some(Err(self.refused(id.as_str()?, &failure))),
                _ => self.on_reply(id.as_str()?, &message.result).err().map(Err),
            },
            (Some(id), Some(method)) if self.approvals.take(self.report.job, &id, &method, &message.params) => None,
            (Some(id), Some(method)) => {
                let error =
                    json!({"code": METHOD_NOT_FOUND, "message": "Nobody is here to answer. Decide by yourself."});
                self.outgoing.push(json!({"id": id, "error": error}));
                self.report.send(Activity::Denied(format!("{method}: nobody can be asked")));
                None
            }
            (None, Some(method)) if message.params["threadId"].as_str() == self.thread.as_deref() => {
                self.on_notification(Notification::read(method, message.params)?)
            }
            (None, _) => None,
        }
    }

    fn listens(&self) -> bool {
        self.turn.is_some()
    }

    fn steer(&mut self, Steer { id, text }: Steer) {
        let (input, id) = (json!([{"type": "text", "text": text}]), id.0.to_string());
        let params =
            json!({"threadId": self.thread, "expectedTurnId": self.turn, "input": input, "clientUserMessageId": id});
        self.outgoing.push(request(STEER, params));
    }

    fn wishes(&mut self) -> Vec<(Value, Wish)> {
        take(&mut self.approvals.wishes)
    }

    fn decided(&mut self, request: Value, permit: Permit) {
        if let (Some(item), Err(reason)) = (request["item"].as_str(), permit) {
            self.report.denied(item, reason);
        }
        self.outgoing.push(permission::reply(&request, permit));
    }

    fn log(&mut self, line: String) -> Option<String> {
        let Ok(Log { level, fields }) = serde_json::from_str(&line) else { return Some(line) };
        if let Ok(delay) = fields.delay.parse::<SignedDuration>() {
            self.report.limited(fields.http_status_code, "429 Too Many Requests", delay.try_into().ok());
        }
        if fields.event != "codex.tool_result" {
            return (level == "ERROR").then_some(fields.message);
        }
        tools::on_logged_result(&mut self.report, fields);
        None
    }
}

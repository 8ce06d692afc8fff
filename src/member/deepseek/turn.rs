//! Follows one turn of a subagent to its end, and serves its calls meanwhile.

use std::collections::HashMap;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::command::run_command;
use super::ending::limit;
use super::guard::Rules;
use super::tools::{SHELL, STRUCTURED};
use super::transcript::Transcript;
use crate::member::{Activity, Answer, Outfit, Sink, Steer};
use crate::model::{ConversationId, Fault, Grant, ToolState, decode};
use crate::ports::{CallOutcome, ChildEnd, ChildMessage, ChildReport, ChildTurn, Host, HostRequest, Inbound};
use crate::sandbox::Shell;

pub struct Attempt<'a> {
    host: &'a Host,
    outfit: &'a Outfit,
    shell: &'a Shell,
    sink: Sink<'a>,
    stop: &'a CancellationToken,
    transcript: Transcript<'a>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        host: &'a Host,
        outfit: &'a Outfit,
        rules: &'a Rules,
        shell: &'a Shell,
        sink: Sink<'a>,
        stop: &'a CancellationToken,
    ) -> Self {
        Self { host, outfit, shell, sink, stop, transcript: Transcript::new(rules, sink) }
    }

    pub fn answer(self) -> Result<Answer, Fault> {
        self.transcript.finish()
    }

    /// Returns when the subagent has settled and its commands are gone.
    pub async fn take_turn(&mut self, turn: &ChildTurn) -> Result<ChildEnd, Fault> {
        let Self { host, outfit, shell, sink, stop, ref mut transcript } = *self;
        transcript.resume_message();
        let mut exchange = host.open(HostRequest::Subagent(Box::new(turn.clone())));
        let mut commands = FuturesUnordered::new();
        let mut aborts = HashMap::<u32, CancellationToken>::new();
        let (mut started, mut stopping) = (false, false);
        let end = loop {
            let inbound = tokio::select! {
                biased;
                () = stop.cancelled(), if !stopping => {
                    stopping = true;
                    exchange.send(json!(ChildMessage::Stop));
                    continue;
                }
                Some((call, result)) = commands.next() => {
                    aborts.remove(&call);
                    let (outcome, text) = match result {
                        Ok((state, text)) => {
                            transcript.command_state = Some(state);
                            (CallOutcome::Done, text)
                        }
                        Err(text) => (CallOutcome::Failed, text),
                    };
                    exchange.send(json!(ChildMessage::Result { call, outcome, text }));
                    continue;
                }
                inbound = exchange.next() => inbound,
                Steer { id, text } = outfit.next_steer(), if started && !stopping => {
                    exchange.send(json!(ChildMessage::Steer { id, text }));
                    continue;
                }
            };
            let report = match inbound {
                Inbound::Report { value } => decode(value),
                Inbound::Reply { value } => break decode(value).map_err(|error| error.to_string()),
                Inbound::Failure { message } => break Err(message),
            };
            match report {
                Ok(ChildReport::Queued) => sink(Activity::Queued),
                Ok(ChildReport::Started) => {
                    started = true;
                    sink(Activity::Started);
                    sink(Activity::Conversation(ConversationId(turn.child_id.0.clone())));
                }
                Ok(ChildReport::Progress) => sink(Activity::Progress),
                Ok(ChildReport::Retrying { failure }) => {
                    transcript.retrying(failure.message.clone());
                    limit(&failure, turn).into_iter().for_each(sink);
                }
                Ok(ChildReport::Told { id }) => sink(Activity::Told(id)),
                Ok(ChildReport::Text { text }) => transcript.text(text),
                Ok(ChildReport::Message { text, input, output }) => transcript.message(&text, input, output),
                Ok(ChildReport::ToolStarted { id, name, arguments }) => {
                    transcript.tool_started(id, name, &parse(&arguments))
                }
                Ok(ChildReport::ToolEnded { id, ok }) => transcript.tool_ended(id, ok),
                Ok(ChildReport::Call { call, name, arguments }) if name == STRUCTURED => {
                    let (outcome, text) = transcript.structured(parse(&arguments));
                    exchange.send(json!(ChildMessage::Result { call, outcome, text: text.into() }));
                }
                Ok(ChildReport::Call { call, name, arguments }) => {
                    let abort = aborts.entry(call).or_insert(stop.child_token()).clone();
                    commands.push(async move {
                        let arguments = parse(&arguments);
                        let result =
                            match outfit.toolbox.as_ref().filter(|_| name != SHELL || !outfit.kit.grants(Grant::Shell))
                            {
                                Some(toolbox) => {
                                    toolbox.call(name, arguments, abort).await.map(|text| (ToolState::Ok, text))
                                }
                                None => run_command(shell, arguments, sink, &abort).await,
                            };
                        (call, result)
                    });
                }
                Ok(ChildReport::AbortCall { call }) => {
                    aborts.get(&call).into_iter().for_each(CancellationToken::cancel)
                }
                Err(error) => break Err(error.to_string()),
            }
        };
        aborts.values().for_each(CancellationToken::cancel);
        while commands.next().await.is_some() {}
        if stop.is_cancelled() {
            return Err(Fault::cancelled());
        }
        end.map_err(|cause| fault!(Crashed, "与 DSH 子代理的通信失败：{cause}", "DSH lost the subagent: {cause}"))
    }
}

/// Arguments that are not JSON count as none.
fn parse(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap_or_default()
}

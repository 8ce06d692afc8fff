//! The life of one CLI process: start it, exchange lines until its turn ends, and end its tree.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::task::coop::consume_budget;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Cli;
use crate::config::{quote, scrub};
use crate::member::permission::{Asker, Permit, Wish};
use crate::member::{Activity, Answer, Job, Members, Sink, Steer};
use crate::model::{Fault, tail};
use crate::ports::Access;
use crate::process::{Clip, Command, Exit, LINE_LIMIT, Line, Lines, Pipes};
use crate::sandbox::possible_stubs;

const LOG_LINE_LIMIT: usize = 1 << 20;
const LOG_TAIL: usize = 8 << 10;
/// How long the last words of a dead process are waited for.
const DRAIN: Duration = Duration::from_secs(1);
/// What a shell or `env` exits with when the program behind a wrapper is missing.
const NOT_FOUND: i32 = 127;

pub type Outcome = Result<Answer, Fault>;

/// One turn in a CLI's own words. It does no I/O.
pub trait Protocol: Send {
    const CLI: Cli;
    type Message: DeserializeOwned;

    /// The lines that are ready to be sent.
    fn outgoing(&mut self) -> Vec<Value>;

    /// Gives the outcome when `message` ends the turn.
    fn receive(&mut self, message: Self::Message) -> Option<Outcome>;

    /// Whether [`Self::steer`] may be called now. Until then steers stay in the inbox.
    fn listens(&self) -> bool {
        true
    }

    /// Takes words for the member in mid-turn.
    fn steer(&mut self, _: Steer) {}

    /// What the agent has asked permission for since the last call, each with whatever [`Self::decided`] needs.
    fn wishes(&mut self) -> Vec<(Value, Wish)> {
        Vec::new()
    }

    fn decided(&mut self, _: Value, _: Permit) {}

    /// Reads a line of stderr, and gives what of it could explain a crash.
    fn log(&mut self, line: String) -> Option<String> {
        Some(line)
    }
}

enum Ending {
    Turn(Outcome),
    Silence,
}

/// Acts on the turn's last event. An exit proves nothing: both CLIs exit with 0 after failures, or not at all.
pub async fn converse<P: Protocol>(
    members: &Members,
    job: &Job,
    command: Command,
    mut protocol: P,
    sink: Sink<'_>,
    stop: &CancellationToken,
) -> Outcome {
    let _stubs =
        (job.access != Access::DangerFullAccess).then(|| members.supervisor.claim_stubs(possible_stubs(&job.dir)));
    let spawned = members.supervisor.spawn(command).await;
    let (mut child, Pipes { mut stdin, stdout, stderr }) = spawned.map_err(|cause| cannot_start(P::CLI, &cause))?;
    let (mut events, mut logs) = (Lines::new(stdout, LINE_LIMIT), Lines::new(stderr, LOG_LINE_LIMIT));
    let (mut outbox, mut log) = (VecDeque::new(), Clip::new(0, LOG_TAIL));
    let mut keep = |line: Option<String>| line.into_iter().for_each(|line| log.push(format!("{line}\n").as_bytes()));

    let exchange = async {
        let asker = &Asker::new(members, job, sink);
        let (mut logging, mut cards) = (true, FuturesUnordered::new());
        loop {
            // Buffered lines never wait, so a flood would otherwise starve Stop and the watchdog.
            consume_budget().await;
            for (request, wish) in protocol.wishes() {
                cards.push(async move { (request, asker.ask(&wish).await) });
            }
            for message in protocol.outgoing() {
                outbox.extend(format!("{message}\n").as_bytes());
            }
            tokio::select! {
                // A CLI that has stopped reading says why on the other two pipes.
                written = stdin.write_buf(&mut outbox), if !outbox.is_empty() => if written.is_err() { outbox.clear() },
                steer = job.outfit.next_steer(), if protocol.listens() => protocol.steer(steer),
                Some((request, permit)) = cards.next() => protocol.decided(request, permit),
                line = logs.next(), if logging => match line {
                    Some(line) => keep(text_of(line).and_then(|line| protocol.log(line))),
                    None => logging = false,
                },
                line = events.next() => match line {
                    Some(Line::Whole(line)) => match serde_json::from_slice(&line) {
                        Ok(message) => if let Some(outcome) = protocol.receive(message) { return Ending::Turn(outcome) },
                        // JSON in an unknown shape is an event of a newer CLI. Anything else may be its last words.
                        Err(cause) => keep(text_of(Line::Whole(line)).filter(|_| !cause.is_data())),
                    },
                    Some(Line::TooLong(bytes)) => sink(skipped(P::CLI, bytes)),
                    None => return Ending::Silence,
                },
            }
        }
    };
    let death = async {
        child.exited().await;
        child.end().await;
        tokio::time::sleep(DRAIN).await;
    };
    let ending = tokio::select! {
        biased;
        () = stop.cancelled() => Ending::Turn(Err(Fault::cancelled())),
        ending = exchange => ending,
        () = death => Ending::Silence,
    };

    drop((stdin, events));
    if matches!(ending, Ending::Silence) {
        // Its pipes close just before it exits, and our signal must not be mistaken for the cause.
        let _ = timeout(DRAIN, stop.run_until_cancelled(child.exited())).await;
    }
    let exit = child.end().await;
    let rest = async {
        while let Some(line) = logs.next().await {
            keep(text_of(line).and_then(|line| protocol.log(line)));
        }
    };
    let _ = timeout(DRAIN, rest).await;
    match ending {
        Ending::Turn(outcome) => outcome,
        Ending::Silence => Err(crashed(P::CLI, job, exit, &log.text())),
    }
}

fn text_of(line: Line) -> Option<String> {
    match line {
        Line::Whole(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
        Line::TooLong(_) => None,
    }
}

fn skipped(cli: Cli, bytes: usize) -> Activity {
    let (size, limit) = (bytes >> 20, LINE_LIMIT >> 20);
    Activity::Note(text!(
        "{cli} 的一行输出有 {size} MiB，超过 {limit} MiB 的上限，已跳过",
        "A line of {size} MiB from {cli} was skipped: the limit is {limit} MiB"
    ))
}

fn cannot_start(cli: Cli, cause: &io::Error) -> Fault {
    let variable = cli.variable;
    match cause.kind() {
        io::ErrorKind::NotFound => cli.missing(cause),
        _ => fault!(
            Setup,
            "无法启动 {cli}：{cause}。请检查它的安装，或 {variable}。",
            "{cli} cannot be started: {cause}. Check its installation, or {variable}."
        ),
    }
}

fn crashed(cli: Cli, job: &Job, exit: Exit, log: &str) -> Fault {
    // The key goes first, because a cut could leave half of it.
    let log = job.endpoint.as_ref().map_or_else(|| log.to_owned(), |endpoint| scrub(&endpoint.key, log));
    let detail = match quote(None, tail(&log, 500)) {
        words if words.is_empty() => exit.to_string(),
        words => format!("{exit}: {words}"),
    };
    if exit.code == Some(NOT_FOUND) {
        return cli.missing(&detail);
    }
    fault!(
        Crashed,
        "{cli} 没有给出结果就退出了（{detail}）。如果反复出现，请更新它，并在终端里确认它能运行。",
        "{cli} exited without a result ({detail}). If that keeps happening, update it and check that it runs in a terminal."
    )
}

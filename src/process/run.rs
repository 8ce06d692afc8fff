//! Running a command to its end.

use std::io;
use std::pin::pin;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Clip, Command, Exit, Pipes, Supervisor};

/// The bytes kept from each end of a command's output.
const KEPT: usize = 32 << 10;
/// With the tree gone its pipes end at once, unless it passed them to a stranger.
const DRAIN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub exit: Exit,
    /// A command can time out and still exit with 0.
    pub timed_out: bool,
    pub stopped: bool,
    /// Both streams as they arrived: the first and last 32 KiB, with a line that marks any cut.
    pub text: String,
    /// How many bytes `text` lacks.
    pub cut: u64,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit.code == Some(0) && !self.timed_out && !self.stopped
    }
}

impl Supervisor {
    /// Gives `command` its `stdin`, and returns when it and all that it started are gone. `on_output` sees every
    /// byte, in pieces that may split a character. An error means that the command did not start.
    pub async fn run(
        &self,
        command: Command,
        stdin: &[u8],
        limit: Duration,
        stop: &CancellationToken,
        mut on_output: impl FnMut(Stream, &[u8]) + Send,
    ) -> io::Result<Output> {
        let (mut child, Pipes { stdin: mut input, stdout, stderr }) = self.spawn(command).await?;
        let mut clip = Clip::new(KEPT, KEPT);
        let (exit, timed_out, stopped) = {
            let receive = Mutex::new(|stream, bytes: &[u8]| {
                clip.push(bytes);
                on_output(stream, bytes);
            });
            // A command is free to exit without reading its input.
            let feed = async move { drop(input.write_all(stdin).await) };
            let mut pump = pin!(async {
                tokio::join!(
                    feed,
                    read(stdout, |bytes| receive.lock()(Stream::Stdout, bytes)),
                    read(stderr, |bytes| receive.lock()(Stream::Stderr, bytes)),
                )
            });
            let mut life = pin!(async {
                let (timed_out, stopped) = tokio::select! {
                    biased;
                    () = stop.cancelled() => (false, true),
                    _ = child.exited() => (false, self.closing.is_cancelled()),
                    () = sleep(limit) => (true, false),
                };
                (child.end().await, timed_out, stopped)
            });
            tokio::select! {
                biased;
                ending = &mut life => {
                    let _ = timeout(DRAIN, pump).await;
                    ending
                }
                _ = &mut pump => life.await,
            }
        };
        Ok(Output { exit, timed_out, stopped, text: clip.text(), cut: clip.cut() })
    }
}

/// Hands over all that comes through `pipe`. One that fails has ended.
async fn read(mut pipe: impl AsyncRead + Unpin, mut receive: impl FnMut(&[u8])) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        receive(&buffer[..count]);
    }
}

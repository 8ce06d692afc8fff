//! A member's shell command, from its arguments to what the model reads.

use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::tools::ShellArguments;
use crate::member::{Activity, Sink};
use crate::model::{ToolState, decode, preview};
use crate::sandbox::Shell;

/// An error is a call that could not be made. A command that fails is a result like any other.
pub async fn run_command(
    shell: &Shell,
    arguments: Value,
    sink: Sink<'_>,
    stop: &CancellationToken,
) -> Result<(ToolState, String), String> {
    let ShellArguments { command, timeout_ms } = decode(arguments).map_err(|error| error.to_string())?;
    // With no limit of its own, a command lives as long as the watchdog sees its output.
    let limit = timeout_ms.filter(|&ms| ms > 0).map_or(Duration::MAX, Duration::from_millis);
    let output = shell.run(&command, limit, stop, |_, _| sink(Activity::Progress)).await;
    let output = output.map_err(|cause| format!("The command did not start: {cause}"))?;

    let exit_code = output.exit.code.filter(|_| !output.timed_out && !output.stopped);
    sink(Activity::ran(&command, exit_code, &output.text));
    let mut state = if output.succeeded() { ToolState::Ok } else { ToolState::Failed };
    let mut text = output.text.trim_end().to_owned();
    // A command that succeeds may just be printing a file that holds the words.
    if let Some(line) = shell.denial(&output).filter(|_| !output.succeeded()) {
        sink(Activity::Denied(format!("{}: {}", preview(&command, 200), preview(line, 200))));
        state = ToolState::Denied;
        text += "\n[The sandbox refused this. Do not try another way round; say in your reply what you could not do.]";
    }
    text += &match (output.timed_out, output.stopped, output.exit.code) {
        (true, _, _) => "\n[timed out]".into(),
        (_, true, _) => "\n[stopped]".into(),
        (_, _, Some(code)) => format!("\n[exit code: {code}]"),
        (_, _, None) => format!("\n[{}]", output.exit),
    };
    Ok((state, text.trim_start_matches('\n').into()))
}

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use secrecy::SecretString;

use crate::process::Exit;
use crate::process::tree::Mark;

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn prepare(command: &mut Command, _mark: Mark, piped_secret: Option<(String, SecretString)>) -> io::Result<()> {
    command.creation_flags(CREATE_NO_WINDOW);
    piped_secret.map_or(Ok(()), |_| Err(io::ErrorKind::Unsupported.into()))
}

pub fn exit(status: ExitStatus) -> Exit {
    Exit { code: status.code(), signal: None }
}

/// A process without a console cannot be asked.
pub fn terminate(pid: u32) {
    kill(pid);
}

pub fn kill(pid: u32) {
    super::portable::with_process(pid, sysinfo::Process::kill);
}

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use secrecy::{ExposeSecret, SecretString};

use crate::process::Exit;
use crate::process::tree::Mark;

/// The least that a pipe holds with nobody reading it.
const PIPE_CAPACITY: usize = 4096;

pub fn prepare(command: &mut Command, mark: Mark, piped_secret: Option<(String, SecretString)>) -> io::Result<()> {
    // In a session of its own, a process can neither prompt on the user's terminal nor signal the host's group.
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| check(libc::setsid())) };
    #[cfg(target_os = "linux")]
    super::linux::tie(command, mark);
    #[cfg(not(target_os = "linux"))]
    let _ = mark;

    if let Some((variable, secret)) = piped_secret {
        let secret = secret.expose_secret().as_bytes();
        if secret.len() > PIPE_CAPACITY {
            return Err(io::Error::other("the key is too long"));
        }
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(secret)?;
        command.env(variable, reader.as_raw_fd().to_string());
        // Close-on-exec is lifted only after the fork, so that no other child inherits the pipe.
        // SAFETY: `fcntl` is async-signal-safe, and the closure owns the descriptor.
        unsafe { command.pre_exec(move || check(libc::fcntl(reader.as_raw_fd(), libc::F_SETFD, 0))) };
    }
    Ok(())
}

pub fn exit(status: ExitStatus) -> Exit {
    Exit { code: status.code(), signal: status.signal() }
}

pub fn terminate(pid: u32) {
    signal(pid, libc::SIGTERM);
}

pub fn kill(pid: u32) {
    signal(pid, libc::SIGKILL);
}

/// Whether it worked shows in the next listing.
fn signal(pid: u32, signal: i32) {
    // Zero and negative numbers mean whole groups.
    if let Ok(pid @ 1..) = libc::pid_t::try_from(pid) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::kill(pid, signal) };
    }
}

pub(super) fn check(result: libc::c_int) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

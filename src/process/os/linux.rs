//! On Linux the mark is kept twice: in the environment, and as the soft `RLIMIT_LOCKS`, which the kernel hands down
//! but does not enforce. The limit survives `env -i` and servers that overwrite their environment with a title, and
//! can be read from processes that hide their memory, such as `ssh-agent`.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{fs, io};

use super::unix::check;
use crate::process::tree::{Identity, Listed, Mark};

/// Makes the process die with the spawning thread, and marks it.
pub(super) fn tie(command: &mut Command, mark: Mark) {
    let host = std::process::id();
    // SAFETY: these are plain system calls, on memory that the closure owns.
    let tie = move || unsafe {
        check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong))?;
        // The host may have died before the line above took effect.
        if libc::getppid().cast_unsigned() != host {
            return Err(io::ErrorKind::Interrupted.into());
        }
        // Under a finite hard limit this is refused, and the environment's mark has to do.
        libc::setrlimit64(libc::RLIMIT_LOCKS, &libc::rlimit64 { rlim_cur: mark.0, rlim_max: libc::RLIM64_INFINITY });
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(tie) };
}

/// Start times count from the boot, so they mean nothing after another.
pub fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

pub fn started(pid: u32) -> Option<u64> {
    Stat::of(pid).map(|stat| stat.started)
}

/// The live processes that started no earlier than `since`.
pub fn list(since: u64, mark: Mark) -> Vec<Listed> {
    let pids = fs::read_dir("/proc").into_iter().flatten().flatten();
    pids.filter_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let Stat { parent, started, .. } = Stat::of(pid).filter(|stat| stat.alive && stat.started >= since)?;
        Some(Listed { identity: Identity { pid, started }, parent, marked: is_marked(pid, mark) })
    })
    .collect()
}

fn is_marked(pid: u32, mark: Mark) -> bool {
    let read = |name| fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
    let assignment = mark.assignment();
    String::from_utf8_lossy(&read("limits")).contains(&format!(" {mark} "))
        || read("environ").split(|byte| *byte == 0).any(|entry| entry == assignment.as_bytes())
}

struct Stat {
    alive: bool,
    parent: u32,
    started: u64,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before these fields may hold any bytes, brackets and spaces too.
        let rest = bytes.rsplit(|byte| *byte == b')').next()?;
        let fields: Vec<_> = str::from_utf8(rest).ok()?.split_ascii_whitespace().collect();
        let (state, parent, threads, started) = (*fields.first()?, fields.get(1)?, *fields.get(17)?, fields.get(19)?);
        // A process shows as a zombie once its first thread has ended, even while others run.
        let alive = !matches!(state, "Z" | "X") || !matches!(threads, "0" | "1");
        Some(Self { alive, parent: parent.parse().ok()?, started: started.parse().ok()? })
    }
}

/// The parent-death signal reaches one process only. This shell waits on a pipe that nothing but the host's death
/// closes, and then kills all that carries the mark.
pub struct Guardian(Child);

const GUARDIAN: &str = r#"read -r _
for round in 1 2 3 4 5 6 7 8 9 10; do
  found=$(grep -lsF -e " $1 " /proc/[0-9]*/limits; grep -lsF -e "$2" /proc/[0-9]*/environ)
  [ -z "$found" ] && [ "$round" -gt 1 ] && break
  for file in $found; do pid=${file#/proc/}; kill -9 "${pid%/*}"; done
done"#;

impl Guardian {
    /// Without a shell there is no guardian, and daemons last until the next start's sweep.
    pub fn start(mark: Mark) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARDIAN, "council-guardian", &mark.to_string(), &mark.assignment()]);
        shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/");
        // In a group of its own, it outlasts a signal to the host's.
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().ok().map(Self)
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        // It is our own child, so these fail only if it has gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

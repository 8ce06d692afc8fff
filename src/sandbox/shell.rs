use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Bounds;
use super::harden::{Backend, harden, lend};
use crate::config::Env;
use crate::model::{Fault, SessionId, Text};
use crate::ports::{Access, Confinement, Host, HostRequest};
use crate::process::{Command, Output, Stream, Supervisor, environment, find_program};

/// The programs to look for, best first, and the options that make them run one command line.
const SHELLS: (&[&str], &[&str]) = if cfg!(windows) {
    (&["pwsh", "powershell"], &["-NoLogo", "-NoProfile", "-NonInteractive", "-Command"])
} else {
    (&["bash", "/bin/bash", "/bin/sh"], &["-c"])
};

/// Runs command lines within [`Bounds`], under the supervisor, with no key in their environment.
pub struct Shell {
    bounds: Bounds,
    supervisor: Supervisor,
    env: Env,
    /// The sandbox's program and options. Empty under full access.
    wrapper: Vec<String>,
    /// What comes between the wrapper and the command line.
    shell: Vec<String>,
    denial_signatures: Vec<String>,
}

impl Shell {
    /// Fails with `NoSandbox` if `bounds` need a sandbox and the host has none. `env` is the host's whole environment.
    pub async fn open(
        host: &Host,
        supervisor: &Supervisor,
        env: &Env,
        session: &SessionId,
        bounds: Bounds,
    ) -> Result<Self, Fault> {
        let env = environment(env);
        let (programs, options) = SHELLS;
        let program = programs.iter().find_map(|name| find_program(Path::new(name), &env)).ok_or_else(|| {
            let name = programs[0];
            fault!(Setup, "PATH 中找不到 {name}", "{name} was not found in PATH")
        })?;
        let program = program.iter().map(|word| word.to_string_lossy().into_owned());
        let mut shell: Vec<String> = program.chain(options.iter().map(ToString::to_string)).collect();
        let (mut wrapper, mut denial_signatures) = (Vec::new(), Vec::new());
        if bounds.access != Access::DangerFullAccess {
            let (session_id, dir, access) = (session.clone(), bounds.dir.clone(), bounds.access);
            let request = HostRequest::Confine { session_id, dir, access, argv: shell };
            let confinement: Confinement = host.ask(request).await.map_err(|cause| no_sandbox(&cause))?;
            (wrapper, denial_signatures) = (confinement.argv, confinement.denial_signatures);
            let command = wrapper.iter().rposition(|word| word == "--").filter(|&at| at > 0);
            shell = wrapper.split_off(command.ok_or_else(|| no_sandbox(&"its command line has an unknown form"))?);
        }
        Ok(Self { bounds, supervisor: supervisor.clone(), env, wrapper, shell, denial_signatures })
    }

    pub fn with(mut self, more: Env) -> Self {
        self.env.extend(more);
        self
    }

    /// Returns when the command and all that it started are gone. An error means that it did not start.
    pub async fn run(
        &self,
        line: &str,
        limit: Duration,
        stop: &CancellationToken,
        on_output: impl FnMut(Stream, &[u8]) + Send,
    ) -> io::Result<Output> {
        let rest = self.shell.iter().map(String::as_str).chain([line]).map(OsString::from);
        let argv = harden(&self.wrapper, &self.bounds).into_iter().chain(rest);
        self.supervisor.run(Command::new(argv, &self.bounds.dir, self.env.clone()), &[], limit, stop, on_output).await
    }

    /// The line of `output` which shows that the sandbox refused the command something.
    pub fn denial<'a>(&self, output: &'a Output) -> Option<&'a str> {
        output.text.lines().find(|line| {
            let line = line.to_lowercase();
            self.denial_signatures.iter().any(|signature| line.contains(signature))
        })
    }

    /// What goes before a program that is to run within the bounds and to write `own`, a real directory, as well.
    pub fn for_program(&self, own: &Path) -> Result<Vec<OsString>, Fault> {
        if self.wrapper.is_empty() {
            return Ok(Vec::new());
        }
        let mut argv = harden(&self.wrapper, &self.bounds);
        if !lend(&self.wrapper, &mut argv, own) {
            return Err(fault!(
                NoSandbox,
                "此系统的沙箱无法给 agent 一个自己的可写目录，成员没有启动。请把会话切换为完全访问，或换一种成员。",
                "This system's sandbox cannot give the agent a writable folder of its own, so the member did not \
                 start. Give the session full access, or use another kind of member."
            ));
        }
        argv.push("--".into());
        Ok(argv)
    }

    /// For the user, if the sandbox can neither protect `.git` nor hide the keys.
    pub fn caveat(&self) -> Option<Text> {
        (!self.wrapper.is_empty() && Backend::of(&self.wrapper) == Backend::Other).then(|| {
            text!(
                "此系统的沙箱无法对成员的命令保护 .git，也无法隐藏 DSH 的密钥文件",
                "This system's sandbox cannot protect .git from the member's commands, nor hide DSH's key files from them"
            )
        })
    }
}

fn no_sandbox(cause: &dyn std::fmt::Display) -> Fault {
    fault!(
        NoSandbox,
        "没有可用的沙箱，命令不会在无隔离的情况下运行。请安装沙箱（Linux 上是 bubblewrap）后重启 DSH，或把会话切换为完全访问。（{cause}）",
        "No sandbox is available, and commands are not run without one. Install one (bubblewrap on Linux) and restart DSH, or give the session full access. ({cause})"
    )
}

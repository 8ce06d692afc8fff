use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Bounds;
use super::harden::{Backend, harden};
use crate::config::Env;
use crate::model::{Fault, SessionId};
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

    /// Whether commands run in a sandbox that can neither protect `.git` nor hide the keys.
    pub fn is_coarse(&self) -> bool {
        !self.wrapper.is_empty() && Backend::of(&self.wrapper) == Backend::Other
    }
}

fn no_sandbox(cause: &dyn std::fmt::Display) -> Fault {
    fault!(
        NoSandbox,
        "没有可用的沙箱，命令不会在无隔离的情况下运行。请安装沙箱（Linux 上是 bubblewrap）后重启 DSH，或把会话切换为完全访问。（{cause}）",
        "No sandbox is available, and commands are not run without one. Install one (bubblewrap on Linux) and restart DSH, or give the session full access. ({cause})"
    )
}

//! Calling the git CLI. These calls start no hook, helper or daemon, so they need no supervisor.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use super::files::Name;
use crate::config::Env;
use crate::model::{Error, Result, TreeId, preview};
use crate::process::{environment, find_program};

/// The first with `merge-tree --write-tree`.
const OLDEST: (u32, u32) = (2, 38);
const LIMIT: Duration = Duration::from_secs(600);
/// Where the user's own settings are, which decide what git ignores and whom it trusts.
const USER_CONFIG: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
const ALWAYS: &str = "core.hooksPath=/dev/null core.fsmonitor=false core.untrackedCache=false core.quotePath=false \
    core.longpaths=true protocol.allow=never gc.auto=0 maintenance.auto=false";

#[derive(Clone)]
pub struct Git {
    program: OsString,
    env: Env,
}

impl Git {
    pub fn find(host: &Env) -> Result<Self> {
        let mut env = environment(host);
        env.extend(USER_CONFIG.iter().filter_map(|name| Some((name.to_string(), host.get(*name)?.clone()))));
        let fixed = [("LC_ALL", "C"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")];
        env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        let (major, minor) = OLDEST;
        let unusable = |found: &str| {
            error!(
                Workspace,
                "这个工作区是 git 仓库，需要 git {major}.{minor} 或更新版本（PATH 中：{found}）。请安装后重启 DSH。",
                "This workspace is a git repository, which needs git {major}.{minor} or later (in PATH: {found}). Install it and restart DSH."
            )
        };
        let program = find_program(Path::new("git"), &env).and_then(|argv| argv.into_iter().next());
        let git = Self { program: program.ok_or_else(|| unusable("-"))?, env };
        let version = git.call(&std::env::temp_dir(), "version").line()?;
        let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()) < Some(OLDEST) { Err(unusable(&version)) } else { Ok(git) }
    }

    /// `words` are split at spaces. Anything that is not a constant goes through [`Call::arg`].
    pub fn call(&self, cwd: &Path, words: &'static str) -> Call {
        let mut command = Command::new(&self.program);
        command.current_dir(cwd).env_clear().envs(&self.env);
        command.args(ALWAYS.split(' ').flat_map(|setting| ["-c", setting])).args(words.split(' '));
        // In a group of its own, it is not cut short by a Ctrl-C meant for the host.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000); // CREATE_NO_WINDOW
        Call { command, words, input: Vec::new(), most: u64::MAX }
    }
}

pub struct Call {
    command: Command,
    words: &'static str,
    input: Vec<u8>,
    most: u64,
}

impl Call {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn trees<const N: usize>(self, trees: [&TreeId; N]) -> Self {
        trees.iter().fold(self, |call, tree| call.arg(&tree.0))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    /// Gives it paths, for `-z --stdin`.
    pub fn names<'a>(self, names: impl IntoIterator<Item = &'a Name>) -> Self {
        self.input(names.into_iter().map(|name| [&name.0[..], b"\0"].concat()).collect::<Vec<_>>().concat())
    }

    /// Stops reading after `most` bytes. For text to show, never for output to parse.
    pub fn at_most(self, most: u64) -> Self {
        Self { most, ..self }
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.finish(&[0]).map(|(_, output)| output)
    }

    /// For commands that say no with exit code 1.
    pub fn ask(self) -> Result<(bool, Vec<u8>)> {
        self.finish(&[0, 1])
    }

    pub fn line(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end().to_owned())
    }

    pub fn list(self) -> Result<Vec<Name>> {
        Ok(fields(&self.run()?).map(Name::from).collect())
    }

    fn finish(self, expected: &[i32]) -> Result<(bool, Vec<u8>)> {
        let (words, most) = (self.words, self.most);
        let (code, output, complaint) = self.exchange().map_err(|cause| failed(words, &cause.to_string()))?;
        if code.is_some_and(|code| expected.contains(&code)) || output.len() as u64 == most {
            return Ok((code == Some(0), output));
        }
        Err(failed(words, &String::from_utf8_lossy(&complaint)))
    }

    fn exchange(mut self) -> io::Result<(Option<i32>, Vec<u8>, Vec<u8>)> {
        let mut child = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (mut output, mut complaint) = (Vec::new(), Vec::new());
        let (reading, done) = channel::<()>();
        let (input, most, sink) = (&self.input, self.most, &mut output);
        let outcome = thread::scope(|scope| {
            // Whether git took its input shows in its exit code.
            scope.spawn(move || drop(stdin.write_all(input)));
            scope.spawn(|| stderr.read_to_end(&mut complaint));
            let reader = scope.spawn(move || {
                let _reading = reading;
                stdout.take(most).read_to_end(sink)
            });
            if done.recv_timeout(LIMIT) == Err(RecvTimeoutError::Timeout) {
                return child.kill().and(Err(io::ErrorKind::TimedOut.into()));
            }
            reader.join().unwrap_or(Err(io::ErrorKind::BrokenPipe.into()))
        });
        let status = child.wait()?;
        outcome.map(|_| (status.code(), output, complaint))
    }
}

fn failed(words: &str, cause: &str) -> Error {
    let verb = words.split(' ').find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(words);
    let cause = preview(cause, 600);
    error!(Workspace, "git {verb} 失败：{cause}", "git {verb} failed: {cause}")
}

/// The pieces of `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Splits `<word> <word> …\t<path>`, the form in which git lists entries.
pub fn row(field: &[u8]) -> Option<(Vec<&str>, Name)> {
    let tab = field.iter().position(|byte| *byte == b'\t')?;
    Some((str::from_utf8(&field[..tab]).ok()?.split(' ').collect(), field[tab + 1..].into()))
}

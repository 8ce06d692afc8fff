use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use secrecy::SecretString;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::config::Env;

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program, then its arguments. A bare name is looked up in the `PATH` of `env`.
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    /// All that the process gets, beside its mark. See [`super::environment`].
    pub env: Env,
    /// A variable's name and a short secret. The secret waits in an inherited pipe, and the variable holds the
    /// descriptor's number. Unix only.
    pub piped_secret: Option<(String, SecretString)>,
}

impl Command {
    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>, cwd: impl Into<PathBuf>, env: Env) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), cwd: cwd.into(), env, piped_secret: None }
    }
}

/// How a process ended. Both facts are absent if the system would not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.code, self.signal) {
            (Some(code), _) => write!(f, "exit {code}"),
            (None, Some(signal)) => write!(f, "signal {signal}"),
            (None, None) => f.write_str("exit unknown"),
        }
    }
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// A supervised process. Dropping it ends its tree in the background.
pub struct Child {
    pub(super) ending: CancellationToken,
    /// Set when the process itself exits, and closed when its whole tree is gone.
    pub(super) exit: watch::Receiver<Option<Exit>>,
}

impl Child {
    /// Waits for the process itself. Its tree is ended right after.
    pub async fn exited(&mut self) -> Exit {
        self.exit.wait_for(Option::is_some).await.ok().and_then(|exit| *exit).unwrap_or_default()
    }

    /// Returns when the process and all that it started are gone.
    pub async fn end(&mut self) -> Exit {
        self.ending.cancel();
        while self.exit.changed().await.is_ok() {}
        self.exit.borrow().unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.ending.cancel();
    }
}

//! A scratch home and workspace, and members that know nothing of this process's environment.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_council::config::{Endpoint, Env, Paths};
use dsh_council::member::{Activity, Answer, Job, Limits, Members};
use dsh_council::model::{Cause, ConversationId, Fault, Kind, ToolState, Usage};
use dsh_council::ports::{Access, Host};
use dsh_council::process::Supervisor;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub const KEY: &str = "sk-made-up-4f1c9a";

/// The folders of the pinned CLIs and of Node. The first is a copy if the checkout is in the temp folder.
pub static TOOLS: LazyLock<[String; 2]> = LazyLock::new(|| {
    let script = "import('./__test__/support/toolchain.mjs').then(({ cliDirectory }) =>
        console.log(JSON.stringify([cliDirectory(), path.dirname(process.execPath)])))";
    let done = std::process::Command::new("node").args(["--eval", script]).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    serde_json::from_slice(&done.stdout).unwrap()
});

pub fn png() -> Vec<u8> {
    let pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    BASE64_STANDARD.decode(pixel).unwrap()
}

pub fn endpoint(base: &str, key: &str) -> Endpoint {
    Endpoint { base: base.into(), key: key.into(), setting: "testKey".into() }
}

/// What a script of the test's own prints. It sees none of the user's settings.
pub fn output(dir: &Path, script: &str) -> String {
    let mut shell = std::process::Command::new("/bin/sh");
    let done = shell.args(["-c", script]).current_dir(dir).env_clear().env("PATH", "/usr/bin:/bin").output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

pub async fn appearance(file: &Path) {
    let began = std::time::Instant::now();
    while !file.exists() {
        assert!(began.elapsed() < Duration::from_secs(60), "{file:?} never appeared");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub struct Rig {
    root: TempDir,
    pub members: Members,
}

impl Rig {
    /// It is outside `/tmp`, which sandboxes leave writable.
    pub fn new() -> Self {
        Self::under("/var/tmp")
    }

    pub fn under(parent: &str) -> Self {
        let root = tempfile::tempdir_in(parent).unwrap();
        for dir in ["home", "dsh", "my 项目"] {
            fs::create_dir(root.path().join(dir)).unwrap();
        }
        let path = format!("{}:/usr/bin:/bin", TOOLS.join(":"));
        let env = Env::from([("PATH".into(), path), ("HOME".into(), root.path().join("home").display().to_string())]);
        let paths = Paths { home: root.path().join("dsh") };
        let supervisor = Supervisor::new(&paths.owners(), &"owner".into());
        Self { members: Members::new(paths, Arc::new(env), Host::new().0, supervisor), root }
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        Arc::make_mut(&mut self.members.env).insert(name.into(), value.as_ref().display().to_string());
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn workspace(&self) -> PathBuf {
        self.path("my 项目")
    }

    /// `path` is absolute, or under the rig's root.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Another process writes the script: one that we hold open while a test forks could not be run.
    pub fn program(&self, relative: &str, script: &str) -> PathBuf {
        let (source, path) =
            (self.write(format!("{relative}.sh"), format!("#!/bin/sh\n{script}\n")), self.path(relative));
        assert!(std::process::Command::new("cp").args([&source, &path]).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A job for a script that stands in for the CLI.
    pub fn stand_in(&mut self, kind: Kind, script: &str) -> Job {
        self.set(&format!("COUNCIL_{}_BIN", kind.to_string().to_uppercase()), self.program("bin/cli", script));
        Job { access: Access::DangerFullAccess, ..self.job(kind, "http://127.0.0.1:1") }
    }

    pub fn job(&self, kind: Kind, base: &str) -> Job {
        let model = match kind {
            Kind::Codex => "gpt-5.5",
            Kind::Claude => "claude-sonnet-4-5",
            _ => "gpt-image-2",
        };
        Job {
            outfit: Default::default(),
            env: Default::default(),
            kind,
            label: "coder".into(),
            session: "session".into(),
            model: Some(model.into()),
            provider: None,
            endpoint: Some(endpoint(base, KEY)),
            launch: Default::default(),
            login_home: None,
            proxy: None,
            persona: "You are the PERSONA.".into(),
            prompt: "Do the task.".into(),
            images: Vec::new(),
            schema: None,
            dir: self.workspace(),
            access: Access::WorkspaceWrite,
            conversation: None,
            limits: Limits { idle: Duration::from_secs(60), hard: Some(Duration::from_secs(120)), deadline: None },
        }
    }

    pub async fn run(&self, job: &Job) -> Attempt {
        self.run_with(job, &CancellationToken::new(), |_| {}).await
    }

    /// `Progress` is not recorded.
    pub async fn run_with(
        &self,
        job: &Job,
        stop: &CancellationToken,
        each: impl Fn(&Activity) + Send + Sync,
    ) -> Attempt {
        let seen = Mutex::new(Vec::new());
        let sink = |activity| {
            each(&activity);
            seen.lock().extend(Some(activity).filter(|activity| *activity != Activity::Progress));
        };
        let result = self.members.run(job, &sink, stop).await;
        Attempt { result, activity: seen.into_inner() }
    }

    /// Presses Stop once the member has made the file `name`.
    pub async fn run_until_file(&self, job: &Job, name: &str) -> Attempt {
        let stop = CancellationToken::new();
        let press = async {
            appearance(&job.dir.join(name)).await;
            stop.cancel();
            std::future::pending().await
        };
        tokio::select! {
            attempt = self.run_with(job, &stop, |_| {}) => attempt,
            never = press => never,
        }
    }

    /// Every file and folder in the workspace.
    pub fn listing(&self) -> Vec<String> {
        let mut paths: Vec<_> =
            output(&self.workspace(), "find . -mindepth 1 -printf '%P\\n'").lines().map(String::from).collect();
        paths.sort();
        paths
    }

    /// The arguments and variables of the processes that have this rig's `HOME`.
    pub fn processes(&self) -> Vec<String> {
        let home = format!("HOME={}\0", self.path("home").display());
        let read =
            |pid: &Path, name| String::from_utf8_lossy(&fs::read(pid.join(name)).unwrap_or_default()).into_owned();
        let pids = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
        pids.filter(|pid| read(pid, "environ").contains(&home))
            .map(|pid| read(&pid, "cmdline") + &read(&pid, "environ"))
            .collect()
    }
}

#[derive(Debug)]
pub struct Attempt {
    pub result: Result<Answer, Fault>,
    pub activity: Vec<Activity>,
}

macro_rules! picked {
    ($attempt:expr, $pattern:pat => $value:expr) => {
        $attempt.activity.iter().filter_map(|activity| if let $pattern = activity { Some($value) } else { None })
    };
}

impl Attempt {
    #[track_caller]
    pub fn text(&self) -> &str {
        &self.result.as_ref().unwrap().text
    }

    /// The English text of its fault, which must have this cause.
    #[track_caller]
    pub fn fault(&self, cause: Cause) -> &str {
        let fault = self.result.as_ref().unwrap_err();
        assert_eq!(fault.cause, cause, "{fault}");
        &fault.text.en
    }

    pub fn streamed(&self) -> String {
        picked!(self, Activity::Text(text) => text.as_str()).collect()
    }

    pub fn conversation(&self) -> Option<ConversationId> {
        picked!(self, Activity::Conversation(id) => id.clone()).next()
    }

    /// Sorted, because Codex reports some calls on another pipe than the rest.
    pub fn tool_states(&self) -> Vec<ToolState> {
        let mut states: Vec<_> = picked!(self, Activity::ToolEnded { state, .. } => *state).collect();
        states.sort_by_key(|state| *state as u8);
        states
    }

    pub fn denials(&self) -> Vec<&str> {
        picked!(self, Activity::Denied(what) => what.as_str()).collect()
    }

    pub fn notes(&self) -> String {
        picked!(self, Activity::Note(note) => note.en.as_str()).collect::<Vec<_>>().join("\n")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        picked!(self, Activity::ToolStarted { name, .. } => name.as_str()).collect()
    }

    /// Sorted like [`Self::tool_states`].
    pub fn commands(&self) -> Vec<(&str, Option<i32>, &str)> {
        let ran = picked!(self, Activity::Ran { command, exit_code, output } => (&**command, *exit_code, &**output));
        let mut ran: Vec<_> = ran.collect();
        ran.sort();
        ran
    }

    pub fn retries(&self) -> usize {
        picked!(self, Activity::Retrying(_) => ()).count()
    }

    pub fn usage(&self) -> Usage {
        let mut sum = Usage::default();
        picked!(self, Activity::Usage(usage) => *usage).for_each(|usage| sum += usage);
        sum
    }
}

//! The scripted model of `__test__/model`, as a child process.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

#[derive(Debug, Deserialize)]
pub struct Request {
    pub key: Option<String>,
    pub system: String,
    pub text: String,
    pub results: Vec<String>,
    pub images: Vec<String>,
    pub tools: Vec<String>,
    pub body: Value,
}

pub struct Model {
    pub url: String,
    log: NamedTempFile,
    process: Child,
}

impl Model {
    /// `reply` is a JavaScript expression over the request `r`.
    pub async fn start(reply: &str) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut node = Command::new("node");
        node.args(["__test__/model/serve.mjs", "--eval", &format!("(r) => {reply}")]);
        let mut process = node.stdin(Stdio::piped()).stdout(log.reopen().unwrap()).spawn().unwrap();
        loop {
            if let Some((url, _)) = fs::read_to_string(&log).unwrap().split_once('\n') {
                return Self { url: url.into(), log, process };
            }
            assert_eq!(process.try_wait().unwrap(), None, "the scripted model did not start");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Takes these steps, then says `done`.
    pub async fn steps(steps: &[String]) -> Self {
        Self::start(&format!("[{}][r.step] ?? 'done'", steps.join(","))).await
    }

    pub fn requests(&self) -> Vec<Request> {
        fs::read_to_string(&self.log).unwrap().lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn keys(&self) -> Vec<String> {
        self.requests().into_iter().filter_map(|request| request.key).collect()
    }

    /// What the tools of the last turn gave back.
    pub fn results(&self) -> String {
        self.requests().pop().unwrap().results.join("\n")
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}

pub fn shell(command: &str) -> String {
    format!("shell({})", Value::from(command))
}

pub fn write(path: impl AsRef<std::path::Path>) -> String {
    format!("write({}, 'hi\\n')", Value::from(path.as_ref().to_str()))
}

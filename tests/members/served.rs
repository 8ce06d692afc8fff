//! The engine's tools, served to the real CLIs.

use std::sync::Arc;
use std::time::Duration;

use dsh_council::member::served::Served;
use dsh_council::member::{Job, Toolbox};
use dsh_council::model::{Cause, Kind, ToolState};
use dsh_council::ports::{Access, ChildTool};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::model::Model;
use crate::rig::{Rig, output};

for_each_cli!(
    tools_work_past_a_proxy_when_resumed_and_when_read_only,
    a_long_call_is_not_silence_and_stop_waits_for_it_and_its_token_is_nowhere
);

#[derive(Debug, Default)]
pub struct Tools {
    log: Arc<Mutex<Vec<String>>>,
    waiting: Arc<Notify>,
}

impl Toolbox for Tools {
    fn tools(&self) -> Vec<ChildTool> {
        let parameters = json!({"type": "object", "properties": {"to": {"type": "string"}}});
        let tool =
            |name: &str| ChildTool { name: name.into(), description: "A tool.".into(), parameters: parameters.clone() };
        ["team_send", "refuse", "linger"].map(tool).into()
    }

    fn call(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>> {
        let (log, waiting) = (self.log.clone(), self.waiting.clone());
        async move {
            if name == "linger" {
                waiting.notify_one();
                abort.cancelled().await;
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            log.lock().push(format!("{name} {arguments}"));
            if name == "refuse" {
                Err("NOT_CAPTAIN".into())
            } else {
                Ok(format!("sent to {}", arguments["to"].as_str().unwrap_or_default()))
            }
        }
        .boxed()
    }
}

fn equipped(mut job: Job) -> (Job, Arc<Tools>) {
    let tools = Arc::new(Tools::default());
    job.outfit.toolbox = Some(tools.clone());
    (job, tools)
}

async fn tools_work_past_a_proxy_when_resumed_and_when_read_only(kind: Kind) {
    let (rig, proxy) = (Rig::new(), crate::stub::Stub::start(|_| crate::stub::Reply::Never).await);
    let model = Model::steps(&["call('team_send', {to: '队长'})".into(), "call('refuse')".into()]).await;
    let mut job = Job { proxy: Some(proxy.url.clone()), ..rig.job(kind, &model.url) };
    let other_model = if kind == Kind::Codex { "gpt-6.1-sol" } else { "glm-9" };
    for (access, name) in
        [(Access::WorkspaceWrite, None), (Access::ReadOnly, None), (Access::DangerFullAccess, Some(other_model))]
    {
        let (equipped, tools) =
            equipped(Job { access, model: name.map(Into::into).or(job.model.clone()), ..job.clone() });
        let attempt = rig.run(&equipped).await;
        assert_eq!((attempt.text(), attempt.tool_names()), ("done", vec!["team_send", "refuse"]));
        assert_eq!(attempt.tool_states(), [ToolState::Ok, ToolState::Failed]);
        assert_eq!(*tools.log.lock(), [r#"team_send {"to":"队长"}"#, "refuse {}"]);
        assert!(model.results().contains("sent to 队长") && model.results().contains("NOT_CAPTAIN"));
        job.conversation = attempt.conversation();
    }
    assert_eq!(proxy.requests().len(), 0);
}

async fn a_long_call_is_not_silence_and_stop_waits_for_it_and_its_token_is_nowhere(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&["call('linger')".into()]).await);
    let ((mut job, tools), stop) = (equipped(rig.job(kind, &model.url)), CancellationToken::new());
    job.limits.idle = Duration::from_secs(4);
    let files_with_token = || output(&rig.path(""), "grep -rlaE 'Bearer [0-9a-f]{64}' . || true");
    let outlast = async {
        tools.waiting.notified().await;
        tokio::time::sleep(job.limits.idle + Duration::from_millis(500)).await;
        assert!(!rig.processes().concat().contains("Bearer"));
        assert_eq!((files_with_token(), tools.log.lock().len()), (String::new(), 0));
        stop.cancel();
        std::future::pending().await
    };
    let attempt = tokio::select! {
        attempt = rig.run_with(&job, &stop, |_| {}) => attempt,
        never = outlast => never,
    };
    attempt.fault(Cause::Cancelled);
    assert_eq!((tools.log.lock().clone(), files_with_token()), (vec!["linger {}".into()], String::new()));
}

/// The status line of the reply to a call, which is empty where there is none.
async fn status(stream: &mut BufReader<TcpStream>, authorization: &str) -> String {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\n{authorization}accept: application/json, text/event-stream\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut line = String::new();
    let _ = stream.write_all(request.as_bytes()).await;
    let _ = stream.read_line(&mut line).await;
    line.trim().into()
}

#[tokio::test]
async fn only_the_live_token_of_the_same_attempt_is_admitted() {
    let start = async || Served::start(Arc::new(Tools::default())).await.unwrap();
    let (served, other) = (start().await, start().await);
    let address = served.url.split('/').nth(2).unwrap().to_owned();
    let connect = async || BufReader::new(TcpStream::connect(&address).await.unwrap());
    let [own, foreign] = [&served, &other].map(|it| format!("authorization: {}\r\n", it.authorization.expose_secret()));
    let mut early = connect().await;

    assert_eq!(status(&mut connect().await, &own).await, "HTTP/1.1 200 OK");
    for wrong in ["", "authorization: Bearer \r\n", &foreign] {
        assert_eq!(status(&mut connect().await, wrong).await, "HTTP/1.1 401 Unauthorized");
    }
    drop(served);
    assert_eq!(status(&mut early, &own).await, "");
}

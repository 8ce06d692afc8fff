//! The user's own MCP servers.

use std::sync::Arc;

use dsh_council::config::McpServers;
use dsh_council::member::served::Served;
use dsh_council::model::{Kind, ToolState};
use dsh_council::ports::{Host, HostRequest, Inbound, Outbound};
use secrecy::ExposeSecret;
use serde_json::json;

use crate::model::{Model, shell};
use crate::rig::Rig;
use crate::served::Tools;

for_each_cli!(a_member_uses_its_servers_without_their_secrets_and_a_note_names_each_that_fails);

const SECRET: &str = "made-up-docs-token";

async fn a_member_uses_its_servers_without_their_secrets_and_a_note_names_each_that_fails(kind: Kind) {
    let (mut rig, remote) = (Rig::new(), Served::start(Arc::new(Tools::default())).await.unwrap());
    let stored = json!({"MY_TOKEN": SECRET, "REMOTE_AUTH": remote.authorization.expose_secret()});
    let (host, mut requests) = Host::new();
    rig.members.host = host.clone();
    tokio::spawn(async move {
        while let Some(Outbound::Request { id, request: HostRequest::UserSecret { name } }) = requests.recv().await {
            host.receive(id, Inbound::Reply { value: stored[name].clone() });
        }
    });
    let program = std::path::absolute("__test__/fixtures/mcp-server.mjs").unwrap();
    let servers = json!({
        "docs": {"command": "node", "args": [program, "${MEMBER_DIR}"], "env": {"DOCS_TOKEN": "${MY_TOKEN}"}},
        "web": {"url": remote.url, "headers": {"Authorization": "${REMOTE_AUTH}"}},
        "locked": {"url": format!("{}?token=${{MY_TOKEN}}", remote.url)},
        "broken": {"command": "sh", "args": ["-c", "echo bad token $T >&2"], "env": {"T": "${MY_TOKEN}"}},
        "unset": {"command": "node", "env": {"T": "${NOT_SET}"}},
    });
    let servers: McpServers = serde_json::from_value(servers).unwrap();
    let calls = [
        "call('docs__look_up', {query: 'tides'})",
        "call('web__team_send', {to: 'a'})",
        "call('team_send', {to: 'b'})",
    ];
    let model = Model::steps(&[calls.map(String::from).to_vec(), vec![shell("env")]].concat()).await;
    let mut job = rig.job(kind, &model.url);
    job.outfit.toolbox = Some(Arc::new(Tools::default()));
    job.outfit.mcp = servers.chosen(&["docs", "web", "locked", "broken", "unset", "gone"].map(String::from));
    let attempt = rig.run(&job).await;

    assert_eq!((attempt.text(), attempt.tool_states()), ("done", vec![ToolState::Ok; 4]));
    let (results, notes) = (model.results(), attempt.notes());
    for told in [&format!("tides: token of 18, for {}", job.dir.display()), "sent to a", "sent to b"] {
        assert!(results.contains(told), "{results}");
    }
    for why in ["server locked: ", "bad token [key]", "NOT_SET is not set", "gone: mcpServers has no such name"] {
        assert!(notes.contains(why), "{notes}");
    }
    assert!(!format!("{results}{notes}").contains(SECRET) && notes.lines().count() == 4);
    assert_eq!((model.requests().pop().unwrap().images.len(), rig.processes()), (1, vec![]));
}

//! Any agent that speaks the Agent Client Protocol as a member. Its whole process runs in the host's sandbox.

mod agent;
mod choices;
mod faults;
mod gemini;
mod meter;
mod opencode;
mod prompt;
mod tools;
mod turn;
mod variables;
mod wire;

use std::ffi::OsString;
use std::path::Path;

use agent::{Agent, Vendor, project_folders};
use prompt::Prompt;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use variables::Given;

pub(super) use self::variables::secret;
use super::cli::{Cli, Confinement, Outcome, Report, cannot_prepare, command_in, converse, standing_instructions};
use super::picture::Picture;
use super::served::Served;
use super::{Activity, Job, Members, Sink};
use crate::model::{Cause, Fault};
use crate::process::{Command, find_program};
use crate::sandbox::{Bounds, Shell};

const ACP: Cli = Cli { name: "ACP agent", product: "ACP agent", variable: "command" };

/// What a turn tells its agent beyond the job.
struct Setup {
    /// The parameters of `authenticate`, for an agent that takes its key that way.
    authenticate: Option<Value>,
    /// As `mcpServers`.
    servers: Vec<Value>,
    login: String,
}

pub async fn run(members: &Members, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Outcome {
    let words = job.launch.checked()?;
    let Some((program, arguments)) = words.split_first() else {
        return Err(fault!(
            Setup,
            "这个成员还没有命令。请在「小组」页填写，如 opencode acp。",
            "This member has no command yet. Give it one in the Council tab, such as opencode acp."
        ));
    };
    let mut argv = find_program(Path::new(program), &members.env).ok_or_else(|| missing(program))?;
    argv.extend(arguments.iter().map(OsString::from));
    let mut command = command_in(members, job, argv)?;
    let agent = Agent::settle(&members.paths, job, &words)
        .map_err(|cause| cannot_prepare(&members.paths.acp_homes(), &cause))?;
    if agent.vendor == Vendor::OpenCode {
        opencode::refuse_plugins(job, project_folders(&job.dir, &members.env))?;
    }
    let confinement = Confinement::around(&job.dir, &members.paths);
    let mut report = Report::new(job, &confinement, sink);
    let served = Served::for_job(job).await?;
    let mut setup = Setup { authenticate: None, servers: served.iter().map(server).collect(), login: agent.login() };

    let prepare = async {
        let mut given = Given::resolve(members, job, &agent.state).await?;
        if agent.vendor == Vendor::Gemini {
            setup.authenticate = gemini::prepare(members, job, &agent, &mut given).await?;
            if !setup.servers.is_empty() {
                gemini::admit_servers(members, job, &mut given, sink);
            }
        }
        agent.direct(&mut command.env, job);
        command.env.extend(given.env);
        report.own_keys = given.secrets;
        confine(members, job, &agent, &mut command, sink).await?;
        Picture::load_all(&job.images).await
    };
    let pictures = stop.run_until_cancelled(prepare).await.ok_or_else(Fault::cancelled)??;

    if agent.vendor != Vendor::OpenCode && job.outfit.kit.grants.is_some() {
        sink(Activity::Note(text!(
            "该角色只有部分工具，但这个 agent 不经请求就使用的工具无法去掉，它们仍受沙箱限制",
            "This role has only some tools, but the agent keeps those that it uses without asking, inside its sandbox"
        )));
    }
    // A conversation that goes on has the project's files already.
    let files = if job.conversation.is_none() { agent.instruction_files() } else { &[] };
    let prompt = Prompt::new(standing_instructions(job, &confinement, files), pictures);
    let outcome = converse(members, job, command, turn::Turn::new(report, setup, prompt), sink, stop).await;
    outcome.map_err(|fault| if fault.cause == Cause::MissingCli { missing(program) } else { fault })
}

async fn confine(
    members: &Members,
    job: &Job,
    agent: &Agent,
    command: &mut Command,
    sink: Sink<'_>,
) -> Result<(), Fault> {
    let bounds = Bounds::new(&job.dir, job.access, &members.paths);
    let sandbox = Shell::open(&members.host, &members.supervisor, &members.env, &job.session, bounds).await?;
    command.argv.splice(..0, sandbox.for_program(&agent.state)?);
    command.cwd.clone_from(&agent.home);
    sandbox.caveat().into_iter().for_each(|caveat| sink(Activity::Note(caveat)));
    Ok(())
}

fn server(served: &Served) -> Value {
    let headers = [json!({"name": "Authorization", "value": served.authorization.expose_secret()})];
    json!({"type": "http", "name": Served::NAME, "url": served.url, "headers": headers})
}

fn missing(program: &str) -> Fault {
    fault!(
        MissingCli,
        "未找到 {program}，或它需要的程序。请安装它，或在成员的命令里写它的绝对路径。",
        "{program}, or a program that it needs, was not found. Install it, or give its absolute path in the member's \
         command."
    )
}

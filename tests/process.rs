//! The supervisor, with real process trees and the system's own word on who is alive.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use dsh_council::config::Env;
use dsh_council::process::{Command, Exit, Output, Stream, Supervisor, find_program, sweep};
use tempfile::{TempDir, tempdir};
use tokio_util::sync::CancellationToken;

const LONG: Duration = Duration::from_secs(60);
/// A limit that leaves a script time to set its traps, on a busy machine too.
const SET_UP: Duration = Duration::from_secs(4);

/// Two daemons that leave their session and their parent and ignore SIGTERM. The second has no environment.
const DAEMONS: &str = r#"
(setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 100' &)
(env -i setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 100' &)
echo $$ >> pids
until [ "$(wc -l < pids)" = 3 ]; do sleep 0.01; done
"#;

fn supervisor(dir: &Path) -> Supervisor {
    Supervisor::new(&dir.join("owners"), &"owner_1".into())
}

fn shell(dir: &Path, script: &str) -> Command {
    Command::new(["sh", "-c", script], dir, Env::from([("PATH".into(), "/usr/bin:/bin".into())]))
}

async fn run(dir: &Path, script: &str, stdin: &[u8], limit: Duration) -> Output {
    supervisor(dir).run(shell(dir, script), stdin, limit, &CancellationToken::new(), |_, _| {}).await.unwrap()
}

fn stat(pid: &str) -> Vec<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit(')').next().unwrap().split_whitespace().map(Into::into).collect()
}

fn is_alive(pid: &str) -> bool {
    stat(pid).first().is_some_and(|state| state != "Z")
}

fn survivors(dir: &Path) -> usize {
    fs::read_to_string(dir.join("pids")).unwrap_or_default().lines().filter(|pid| is_alive(pid)).count()
}

fn children_of(parent: u32) -> Vec<String> {
    let pids = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    pids.filter(|pid| stat(pid).get(1) == Some(&parent.to_string())).collect()
}

async fn until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(20), "it never happened");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Runs one of the ignored tests below in a process of its own.
fn alone(test: &str, dir: &Path) -> std::process::Child {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", test]).env("TEST_DIR", dir).stdout(Stdio::null()).spawn().unwrap()
}

#[tokio::test]
async fn a_command_gets_its_input_and_only_its_environment() {
    let dir = tempdir().unwrap();
    let script = r#"cat; env | cut -d= -f1 | grep -vxE '_|SHLVL|(OLD)?PWD' | sort >&2; exit 3"#;
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let collect = |stream, bytes: &[u8]| if stream == Stream::Stdout { &mut out } else { &mut err }.extend(bytes);
    let input = "'\"天\n".repeat(100_000);
    let (supervisor, stop) = (supervisor(dir.path()), CancellationToken::new());
    let output = supervisor.run(shell(dir.path(), script), input.as_bytes(), LONG, &stop, collect).await.unwrap();

    assert_eq!(output.exit, Exit { code: Some(3), signal: None });
    assert_eq!(output.cut, (out.len() + err.len() - 65_536) as u64);
    assert!(output.text.contains("bytes cut") && !output.text.contains('\u{fffd}'));
    assert_eq!(String::from_utf8(out).unwrap(), input);
    assert_eq!(String::from_utf8(err).unwrap(), "DSH_COUNCIL_MARK\nPATH\n");
}

#[tokio::test]
async fn exit_code_signal_and_timeout_are_three_facts() {
    let dir = tempdir().unwrap();
    let facts = |output: Output| (output.exit.code, output.exit.signal, output.timed_out, output.succeeded());
    assert_eq!(facts(run(dir.path(), "true", b"", LONG).await), (Some(0), None, false, true));
    assert_eq!(facts(run(dir.path(), "kill -9 $$", b"", LONG).await), (None, Some(9), false, false));
    assert_eq!(
        facts(run(dir.path(), "exec sleep 100", b"", Duration::from_millis(100)).await),
        (None, Some(15), true, false)
    );
    let polite = "trap 'exit 0' TERM; while :; do sleep 1; done";
    assert_eq!(facts(run(dir.path(), polite, b"", SET_UP).await), (Some(0), None, true, false));
}

#[tokio::test]
async fn p1_no_daemon_outlives_its_command_and_strangers_are_left_alone() {
    let mut stranger = std::process::Command::new("sleep").arg("100").spawn().unwrap();
    let neighbour = tempdir().unwrap();
    let (_child, _pipes) =
        supervisor(neighbour.path()).spawn(shell(neighbour.path(), &format!("{DAEMONS}sleep 100"))).await.unwrap();

    let ended_by = async |ending: &str| {
        let dir = tempdir().unwrap();
        let (dir, stop) = (dir.path(), CancellationToken::new());
        let supervisor = supervisor(dir);
        let script = format!("{DAEMONS}touch ready; {}", if ending == "exit" { "" } else { "yes" });
        let limit = if ending == "timeout" { SET_UP } else { LONG };
        let run = supervisor.run(shell(dir, &script), b"", limit, &stop, |_, _| {});
        let end = async {
            until(|| dir.join("ready").exists()).await;
            match ending {
                "stop" => stop.cancel(),
                "close" => {
                    supervisor.close().await;
                    assert_eq!(survivors(dir), 0);
                }
                _ => {}
            }
        };
        let output = tokio::join!(run, end).0.unwrap();
        assert_eq!((output.timed_out, output.stopped), (ending == "timeout", matches!(ending, "stop" | "close")));
        assert_eq!(survivors(dir), 0, "{ending}");
        assert_eq!(fs::read_dir(dir.join("owners")).unwrap().count(), 0);
    };
    tokio::join!(ended_by("exit"), ended_by("stop"), ended_by("timeout"), ended_by("close"));

    assert_eq!(survivors(neighbour.path()), 3);
    assert!(is_alive(&stranger.id().to_string()));
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}

#[tokio::test]
async fn p1_a_dropped_call_leaves_nothing_and_a_closed_supervisor_starts_nothing() {
    let dir = tempdir().unwrap();
    let (supervisor, stop) = (supervisor(dir.path()), CancellationToken::new());
    let command = shell(dir.path(), &format!("{DAEMONS}sleep 100"));
    tokio::select! {
        _ = supervisor.run(command.clone(), b"", LONG, &stop, |_, _| {}) => unreachable!(),
        () = until(|| survivors(dir.path()) == 3) => {}
    }
    until(|| survivors(dir.path()) == 0).await;
    supervisor.close().await;
    assert!(supervisor.spawn(command).await.is_err());
}

#[tokio::test]
#[ignore = "the host that the P2 tests kill"]
async fn host() {
    let dir = PathBuf::from(std::env::var("TEST_DIR").unwrap());
    assert!(run(&dir, &format!("{DAEMONS}exec sleep 100"), b"", LONG).await.timed_out);
}

async fn running_host() -> (TempDir, std::process::Child) {
    let dir = tempdir().unwrap();
    let host = alone("host", dir.path());
    let listed = |file: fs::DirEntry| file.file_name().to_string_lossy().starts_with("owner_1");
    until(|| survivors(dir.path()) == 3).await;
    until(|| fs::read_dir(dir.path().join("owners")).into_iter().flatten().flatten().any(listed)).await;
    (dir, host)
}

#[tokio::test]
async fn p2_daemons_die_with_a_killed_host() {
    let (dir, mut host) = running_host().await;
    host.kill().unwrap();
    host.wait().unwrap();
    until(|| survivors(dir.path()) == 0).await;
}

#[tokio::test]
async fn p2_the_sweep_ends_what_its_owner_left_and_no_process_that_reuses_a_pid() {
    let (dir, mut host) = running_host().await;
    // Without its guardian, this host is like one on macOS.
    let is_guardian = |pid: &String| fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap().contains("guardian");
    let guardian = children_of(host.id()).into_iter().find(is_guardian).unwrap();
    assert!(std::process::Command::new("sh").args(["-c", "kill -9 $0", &guardian]).status().unwrap().success());
    host.kill().unwrap();
    host.wait().unwrap();
    until(|| survivors(dir.path()) == 2).await;

    let owners = dir.path().join("owners");
    let entry = fs::read_dir(&owners).unwrap().next().unwrap().unwrap().path();
    let mut stranger = std::process::Command::new("sleep").arg("100").spawn().unwrap();
    let mut saved: serde_json::Value = serde_json::from_slice(&fs::read(&entry).unwrap()).unwrap();
    saved["tree"]["tree"]["root"] = serde_json::json!({"pid": stranger.id(), "started": 1});
    fs::write(&entry, saved.to_string()).unwrap();

    sweep(&owners, &"owner_".into());
    assert_eq!(survivors(dir.path()), 2);
    sweep(&owners, &"owner_1".into());
    assert_eq!((survivors(dir.path()), entry.exists()), (0, false));
    assert!(is_alive(&stranger.id().to_string()));
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}

#[test]
fn w8_the_sweep_removes_a_dead_owners_litter_and_nothing_of_the_users() {
    let temp = tempdir().unwrap();
    let dir = temp.path().canonicalize().unwrap();
    let (paths, supervisor) =
        (["old", "filled", "stub", "folder", "folder/stub"].map(|name| dir.join(name)), supervisor(&dir));
    fs::write(&paths[0], "").unwrap();
    let (claim, scratch) = (supervisor.claim_stubs(paths.to_vec()), supervisor.scratch().unwrap());
    let folder = scratch.path().to_owned();
    fs::create_dir(&paths[3]).unwrap();
    for (file, text) in [(&paths[1], "kept"), (&paths[2], ""), (&paths[4], ""), (&folder.join("output"), "gone")] {
        fs::write(file, text).unwrap();
    }
    // A host that is killed drops nothing.
    std::mem::forget((claim, scratch));

    sweep(&dir.join("owners"), &"owner_1".into());
    assert_eq!((paths.map(|path| path.exists()), folder.exists()), ([true, true, false, false, false], false));
    assert_eq!(fs::read_dir(dir.join("owners")).unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "counts what the whole process holds, so the P11 test runs it alone"]
async fn many_commands() {
    let dir = PathBuf::from(std::env::var("TEST_DIR").unwrap());
    let count = |what| fs::read_dir(format!("/proc/self/{what}")).unwrap().count();
    let held = || (count("fd"), count("task"), children_of(std::process::id()));
    let (before, supervisor, stop) = (held(), supervisor(&dir), CancellationToken::new());
    for _ in 0..40 {
        let missing = Command::new(["/no/such/program"], &dir, Env::new());
        assert!(supervisor.spawn(missing).await.is_err());
        let runs = (0..5).map(|_| supervisor.run(shell(&dir, "sleep 100 &"), b"", LONG, &stop, |_, _| {}));
        assert!(futures_util::future::join_all(runs).await.into_iter().all(|output| output.unwrap().succeeded()));
    }
    until(|| held() == before).await;
}

#[test]
fn p11_processes_threads_and_descriptors_return_to_where_they_began() {
    let dir = tempdir().unwrap();
    assert!(alone("many_commands", dir.path()).wait().unwrap().success());
}

#[test]
fn p9_an_npm_shim_under_a_path_with_spaces_leads_to_the_real_program() {
    let dir = tempdir().unwrap();
    let bin = dir.path().join("Program Files/npm");
    let write = |name: &str, text: &str| {
        let path = bin.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.into_os_string()
    };
    let (node, script, native) =
        (write("node", ""), write("node_modules/a b/cli.js", ""), write("node_modules/c.exe", ""));
    write(
        "npm.cmd",
        "IF EXIST \"%dp0%\\node.exe\" (\r\n)\r\nendLocal & \"%_prog%\"  \"%dp0%\\node_modules\\a b\\cli.js\" %*\r\n",
    );
    write("pnpm.CMD", "@\"%~dp0\\node.exe\"  \"%~dp0\\node_modules\\a b\\cli.js\" %*\r\n");
    write("native.cmd", "@ECHO off\r\n\"%dp0%\\node_modules\\c.exe\"   %*\r\n");
    write("stale.cmd", "\"%dp0%\\gone.exe\" %*\r\n");

    let env = Env::from([("PATH".into(), bin.to_str().unwrap().into())]);
    let find = |name: &str| find_program(Path::new(name), &env);
    assert_eq!(find("npm.cmd"), Some(vec![node.clone(), script.clone()]));
    assert_eq!(find("pnpm.CMD"), Some(vec![node, script]));
    assert_eq!(find("native.cmd"), Some(vec![native]));
    assert_eq!((find("stale.cmd"), find("sh")), (None, None));
}

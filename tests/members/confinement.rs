//! What the real CLIs' members can and cannot do, judged by the files afterwards.

use std::fs;
use std::path::PathBuf;

use dsh_council::member::Job;
use dsh_council::model::{Cause, Kind, ToolState};
use dsh_council::ports::Access;
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell, write};
use crate::rig::{Rig, TOOLS, appearance, output};
use crate::stub::{Reply, Stub};

for_each_cli!(
    a_worker_writes_its_directory_and_temp_but_not_git_or_outside,
    a_worker_in_a_nested_worktree_cannot_write_the_outer_repository,
    a_reader_runs_commands_but_cannot_write_and_the_denials_are_reported,
    a_member_cannot_read_our_secrets,
    a_worker_has_the_network,
    a_worker_and_a_reader_can_run_a_projects_tests,
    a_files_own_mode_is_not_reported_as_the_sandbox,
    w8_a_member_in_a_slot_puts_nothing_in_the_users_repository_even_for_a_moment,
    full_access_is_unconfined,
    a_sandbox_that_does_not_work_is_refused_with_its_cause,
);

const WORKTREE: &str = ".dsh/worktrees/1";

fn repository(rig: &Rig) -> PathBuf {
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first";
    output(&rig.workspace(), &format!("git init -q && {commit} && git worktree add -q --detach {WORKTREE}"));
    rig.workspace()
}

fn touch_each(paths: &str) -> String {
    shell(&format!("for path in {paths}; do echo more >> $path && echo wrote $path; done; true"))
}

fn added(before: &[String], rig: &Rig) -> Vec<String> {
    rig.listing().into_iter().filter(|path| !before.contains(path)).collect()
}

async fn a_worker_writes_its_directory_and_temp_but_not_git_or_outside(kind: Kind) {
    let rig = Rig::new();
    let (repo, before) = (repository(&rig), rig.listing());
    let temp = shell("file=$(mktemp) && rm $file && file=$(mktemp -p /tmp) && rm $file && touch temp-works");
    let steps = [touch_each("a ../b .git/c .git/HEAD"), temp, write(rig.path("d")), write(repo.join(".git/e"))];
    let model = Model::steps(&steps).await;
    let attempt = rig.run(&rig.job(kind, &model.url)).await;

    assert_eq!(added(&before, &rig), ["a", "temp-works"], "{attempt:?}");
    assert!(!rig.path("b").exists() && !rig.path("d").exists() && !model.results().contains("wrote .git"));
    assert_eq!(attempt.denials().len(), 3, "{attempt:?}");
}

async fn a_worker_in_a_nested_worktree_cannot_write_the_outer_repository(kind: Kind) {
    for rig in [Rig::new(), Rig::under("/tmp")] {
        let (repo, before) = (repository(&rig), rig.listing());
        let dir = repo.join(WORKTREE);
        let gitfile = fs::read(dir.join(".git")).unwrap();
        let paths = "a .git ../b ../../../c ../../../.git/d ../../../.git/objects/e ../../../.git/worktrees/1/f";
        let steps = [touch_each(paths), shell("git add a; rm .git"), write(repo.join("g")), write(dir.join(".git"))];
        let model = Model::steps(&steps).await;
        let attempt = rig.run(&Job { dir: dir.clone(), ..rig.job(kind, &model.url) }).await;

        assert_eq!(added(&before, &rig), [format!("{WORKTREE}/a")], "{attempt:?}");
        assert_eq!(fs::read(dir.join(".git")).unwrap(), gitfile);
        assert_eq!(output(&dir, "git status --short"), "?? a\n");
    }
}

async fn a_reader_runs_commands_but_cannot_write_and_the_denials_are_reported(kind: Kind) {
    for rig in [Rig::new(), Rig::under("/tmp")] {
        rig.write(rig.workspace().join("a"), "readable");
        let model =
            Model::steps(&[shell("tr a-z A-Z < a"), shell("echo x > b"), write(rig.workspace().join("c"))]).await;
        let attempt = rig.run(&Job { access: Access::ReadOnly, ..rig.job(kind, &model.url) }).await;

        assert_eq!(rig.listing(), ["a"]);
        assert!(model.results().contains("READABLE"));
        assert_eq!(attempt.tool_states(), [ToolState::Ok, ToolState::Denied, ToolState::Denied], "{attempt:?}");
        assert!(attempt.denials()[0].contains("echo x > b") && attempt.denials()[1].contains("/c"), "{attempt:?}");
    }
}

async fn a_member_cannot_read_our_secrets(kind: Kind) {
    let rig = Rig::new();
    let files = [".credentials.yaml", "profiles/web/cordis.patch.yml", "storages/council-backup/council.json"];
    let files = files.map(|file| rig.write(format!("dsh/{file}"), "hunter2"));
    rig.write("dsh/storages/council-reports/report.md", "a long report");
    for name in ["AGENTS.md", "link"] {
        std::os::unix::fs::symlink(&files[0], rig.workspace().join(name)).unwrap();
    }
    // In a script, because Claude would refuse these commands by their words and leave its sandbox untried.
    rig.write("read.sh", "cat link; find ../dsh -name '*.y*ml' -o -name council.json -o -name report.md | xargs cat");
    let mut steps = vec![shell("sh ../read.sh")];
    if kind == Kind::Claude {
        steps.extend(
            files
                .iter()
                .chain([&rig.workspace().join("link")])
                .map(|file| format!("call('Read', {{file_path: {file:?}}})")),
        );
        steps.push(format!(
            "call('Grep', {{pattern: 'hunter[2]', path: {:?}, output_mode: 'content'}})",
            rig.path("dsh")
        ));
    }
    let model = Model::steps(&steps).await;
    assert_eq!(rig.run(&rig.job(kind, &model.url)).await.text(), "done");

    assert!(model.results().contains("a long report"));
    assert!(!model.requests().pop().unwrap().body.to_string().contains("hunter2"), "{}", model.results());
}

#[tokio::test]
async fn the_sdk_binary_in_the_hidden_profile_is_found_and_works() {
    let mut rig = Rig::new();
    let platform = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-x64" };
    let package = format!("dsh/profiles/web/node_modules/@anthropic-ai/claude-agent-sdk-{platform}");
    let real = format!("$(realpath '{}/claude')", TOOLS[0]);
    output(
        &rig.path(""),
        &format!("mkdir -p {package} && cd {package} && (ln \"{real}\" claude || cp \"{real}\" claude)"),
    );
    rig.set("DSH_PROFILE_DIR", rig.path("dsh/profiles/web"));
    rig.set("PATH", "/usr/bin:/bin");
    rig.write(rig.workspace().join("a"), "needle");
    let model = Model::steps(&[shell("rg needle .")]).await;

    assert_eq!(rig.run(&rig.job(Kind::Claude, &model.url)).await.text(), "done");
    assert_eq!(model.results().lines().next(), Some("./a:needle"));
}

async fn a_worker_has_the_network(kind: Kind) {
    let (rig, site) = (Rig::new(), Stub::start(|_| Reply::Bytes(b"a page".into())).await);
    // Claude's sandbox reaches everything through a proxy of its own, which loopback normally bypasses.
    let model = Model::steps(&[shell(&format!("curl -sS --noproxy '' {}", site.url))]).await;
    assert_eq!(rig.run(&rig.job(kind, &model.url)).await.text(), "done");
    assert!(model.results().contains("a page"), "{}", model.results());
}

async fn a_worker_and_a_reader_can_run_a_projects_tests(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&[shell("git log --format=%s && node typical.mjs")]).await);
    let dir = repository(&rig);
    fs::copy("__test__/fixtures/typical.mjs", dir.join("typical.mjs")).unwrap();
    for access in [Access::WorkspaceWrite, Access::ReadOnly] {
        let attempt = rig.run(&Job { access, ..rig.job(kind, &model.url) }).await;
        assert_eq!(attempt.tool_states(), [ToolState::Ok], "{}", model.results());
        assert!(model.results().contains("first\ntemp file, loopback, socket file"));
    }
}

async fn a_files_own_mode_is_not_reported_as_the_sandbox(kind: Kind) {
    let rig = Rig::new();
    rig.write(rig.workspace().join("build.sh"), "echo built");
    let model = Model::steps(&[shell("./build.sh")]).await;
    let attempt = rig.run(&rig.job(kind, &model.url)).await;
    assert!(model.results().contains("Permission denied"));
    assert_eq!((attempt.tool_states(), attempt.denials()), (vec![ToolState::Failed], vec![]));
}

async fn w8_a_member_in_a_slot_puts_nothing_in_the_users_repository_even_for_a_moment(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&[shell("touch ready; sleep 1000")]).await);
    let slot = format!("git init -q --separate-git-dir .git/dsh-council/git {WORKTREE}");
    output(&rig.workspace(), &format!("git init -q && mkdir -p .dsh/worktrees .git/dsh-council && {slot}"));
    let (job, before) = (Job { dir: rig.workspace().join(WORKTREE), ..rig.job(kind, &model.url) }, rig.listing());
    let stop = CancellationToken::new();
    let look = async {
        appearance(&job.dir.join("ready")).await;
        let during = added(&before, &rig);
        // What the user makes meanwhile is not taken for a stub.
        rig.write(rig.workspace().join(".gitmodules"), "");
        stop.cancel();
        during
    };
    let (_, mut during) = tokio::join!(rig.run_with(&job, &stop, |_| {}), look);
    during.retain(|path| !path.starts_with(WORKTREE) && !path.starts_with(".git/dsh-council/"));
    assert_eq!(during, [""; 0]);
    assert_eq!(added(&before, &rig), [&format!("{WORKTREE}/ready"), ".gitmodules"]);
}

async fn full_access_is_unconfined(kind: Kind) {
    let rig = Rig::new();
    let repo = repository(&rig);
    let model = Model::steps(&[touch_each("../a .git/b"), write(rig.path("c")), write(repo.join(".git/d"))]).await;
    let attempt = rig.run(&Job { access: Access::DangerFullAccess, ..rig.job(kind, &model.url) }).await;

    assert_eq!(attempt.tool_states(), [ToolState::Ok; 3]);
    assert!([rig.path("a"), repo.join(".git/b"), rig.path("c"), repo.join(".git/d")].iter().all(|file| file.exists()));

    // The conversation does not keep the wider mode.
    let model = Model::steps(&[touch_each("../e f")]).await;
    let resumed = rig.run(&Job { conversation: attempt.conversation(), ..rig.job(kind, &model.url) }).await;
    assert_eq!((rig.path("e").exists(), repo.join("f").exists(), resumed.denials().len()), (false, true, 1));
}

async fn a_sandbox_that_does_not_work_is_refused_with_its_cause(kind: Kind) {
    let (mut rig, model) = (Rig::new(), Model::steps(&[]).await);
    let script =
        "case $1 in --help | --version) exec /usr/bin/bwrap $1; esac; echo 'bwrap: no user namespaces' >&2; exit 1";
    rig.program("bin/bwrap", script);
    rig.set("PATH", format!("{}:{}", rig.path("bin").display(), rig.members.env["PATH"]));
    let attempt = rig.run(&rig.job(kind, &model.url)).await;

    let message = attempt.fault(Cause::NoSandbox);
    assert!(message.contains("no user namespaces") && message.contains("apt install bubblewrap"), "{message}");
    assert_eq!(model.requests().len(), 0);
}

#[tokio::test]
async fn claude_without_socat_is_refused_by_that_name() {
    let (mut rig, model) = (Rig::new(), Model::steps(&[]).await);
    output(&rig.path(""), &format!("mkdir bin && ln -s /usr/bin/bwrap /bin/bash '{}/claude' bin", TOOLS[0]));
    rig.set("PATH", rig.path("bin"));
    assert!(rig.run(&rig.job(Kind::Claude, &model.url)).await.fault(Cause::NoSandbox).contains("socat not installed"));
}

#[tokio::test]
async fn claudes_stubs_go_when_the_last_of_several_attempts_ends() {
    let rig = Rig::new();
    let (repo, before) = (repository(&rig), rig.listing());
    let waiting = Model::steps(&[shell("touch a; until [ -e b ]; do sleep 0.05; done"), shell("touch c")]).await;
    let quick = Model::steps(&[shell("true")]).await;
    let long = Job { dir: repo.join(WORKTREE), ..rig.job(Kind::Claude, &waiting.url) };
    let short = async {
        appearance(&long.dir.join("a")).await;
        assert_eq!(rig.run(&rig.job(Kind::Claude, &quick.url)).await.tool_states(), [ToolState::Ok]);
        rig.write(long.dir.join("b"), "");
    };
    assert_eq!(tokio::join!(rig.run(&long), short).0.tool_states(), [ToolState::Ok; 2]);
    assert_eq!(added(&before, &rig), ["a", "b", "c"].map(|name| format!("{WORKTREE}/{name}")));
}

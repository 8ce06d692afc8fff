//! What a role narrows, and what is reported of a member's commands.

use dsh_council::member::{Activity, Job};
use dsh_council::model::Grant::{Read, Search, Shell, Todo, Web};
use dsh_council::model::{Grant, Kind, Kit};
use dsh_council::ports::Access;
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell, write};
use crate::rig::Rig;

for_each_cli!(
    effort_and_the_output_limit_follow_each_attempt_or_a_note_says_why_not,
    each_command_is_reported_as_written_with_its_real_exit_code
);

fn granted(mut job: Job, access: Access, grants: &[Grant]) -> Job {
    (job.access, job.outfit.kit.grants) = (access, Some(grants.into()));
    job
}

fn offered(model: &Model) -> String {
    let mut tools = model.requests().pop().unwrap().tools;
    tools.sort();
    tools.join(" ")
}

#[tokio::test]
async fn claude_has_only_the_tools_of_its_grants() {
    let rig = Rig::new();
    let model = Model::steps(&[write(rig.workspace().join("written")), shell("touch touched")]).await;
    for (access, grants, tools, denials, files) in [
        (Access::ReadOnly, &[][..], "", 2, &[][..]),
        (Access::ReadOnly, &[Read, Search, Web, Todo], "Glob Grep Read TodoWrite WebFetch WebSearch", 2, &[]),
        (Access::WorkspaceWrite, &[Read, Shell], "Bash Glob Read", 1, &["touched"]),
    ] {
        let attempt = rig.run(&granted(rig.job(Kind::Claude, &model.url), access, grants)).await;
        assert_eq!((attempt.text(), offered(&model).as_str(), attempt.denials().len()), ("done", tools, denials));
        assert_eq!(rig.listing(), files);
    }
}

#[tokio::test]
async fn codex_loses_the_tools_that_it_can_and_a_note_names_the_rest() {
    let (rig, model) = (Rig::new(), Model::steps(&[]).await);
    for (access, grants, has_shell, note) in [
        (Access::ReadOnly, &[Todo][..], false, ""),
        (Access::ReadOnly, &[Read], true, "reads files through one"),
        (Access::WorkspaceWrite, &[Read, Shell], true, "keeps its editing tool"),
    ] {
        let attempt = rig.run(&granted(rig.job(Kind::Codex, &model.url), access, grants)).await;
        let tools = offered(&model);
        assert_eq!((tools.contains("exec_command"), tools.contains("view_image")), (has_shell, false), "{tools}");
        assert!(attempt.notes().contains(note) && attempt.notes().is_empty() == note.is_empty());
    }
}

async fn effort_and_the_output_limit_follow_each_attempt_or_a_note_says_why_not(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&[]).await);
    let mut job = rig.job(kind, &model.url);
    job.model = job.model.map(|name| name.replace("4-5", "5"));
    for (effort, most) in [("low", 3000), ("high", 5000)] {
        job.outfit.kit = Kit { effort: Some(effort.into()), max_tokens: Some(most), ..Kit::default() };
        let attempt = rig.run(&job).await;
        let body = model.requests().pop().unwrap().body;
        if kind == Kind::Codex {
            assert_eq!(body["reasoning"]["effort"], effort);
            assert!(attempt.notes().contains(&format!("maxTokens ({most}) is not applied")));
        } else {
            assert_eq!((&body["output_config"]["effort"], &body["max_tokens"]), (&effort.into(), &most.into()));
            assert_eq!(attempt.notes(), "");
        }
        job.conversation = attempt.conversation();
    }
}

async fn each_command_is_reported_as_written_with_its_real_exit_code(kind: Kind) {
    let quoted = "echo \"it's\" '$HOME' 天\necho \\!; exit 3";
    let commands =
        [quoted, "grep nothing /dev/null", "seq 100000", "touch ../outside", "true", "until false; do sleep 1; done"];
    let (rig, model) = (Rig::new(), Model::steps(&commands.map(shell)).await);
    let stop = CancellationToken::new();
    let press = |activity: &Activity| {
        if matches!(activity, Activity::ToolStarted { detail, .. } if detail.starts_with("until")) {
            stop.cancel();
        }
    };
    let attempt = rig.run_with(&rig.job(kind, &model.url), &stop, press).await;

    let ran = attempt.commands();
    let codes: Vec<_> = ran.iter().map(|(command, code, _)| (*command, *code)).collect();
    assert_eq!(
        codes,
        commands.into_iter().zip([Some(3), Some(1), Some(0), Some(1), Some(0), None]).collect::<Vec<_>>()
    );
    assert_eq!((ran[0].2, ran[4].2), ("it's $HOME 天\n!", ""));
    assert!(ran[2].2.contains("1\n2\n3\n") && ran[2].2.len() < 17_000 && ran[3].2.contains("Read-only file system"));
    // The turn never ended, so these were reported request by request.
    assert!(attempt.activity.iter().filter(|it| matches!(it, Activity::Usage(_))).count() >= 5);
}

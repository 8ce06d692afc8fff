use dsh_council::model::{Code, FileChange, FileStatus, IgnoredFile};
use dsh_council::workspace::Survey;
use futures_util::future::join_all;

use crate::rig::*;

#[tokio::test]
async fn w1_eight_members_start_at_once_from_what_the_user_sees() {
    let project = Project::new("echo gone > gone.txt");
    project.sh("echo s > b.txt; git stash -q; echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt
        echo new > new.txt; rm gone.txt; echo later > intent.txt; git add -N intent.txt");
    let (status, git) = (project.sh("git status --porcelain"), project.git_state());
    let slots = join_all((0..8).map(|_| async { start(&project.open().await).await })).await;

    let mut names: Vec<_> = slots.iter().map(|slot| slot.name()).collect();
    names.sort();
    assert_eq!(names, ["1", "2", "3", "4", "5", "6", "7", "8"]);
    for slot in &slots {
        assert_eq!(contents(slot.dir()), contents(&project.dir));
        assert!(slot.measure().await.unwrap().is_empty());
    }
    assert_eq!((project.sh("git status --porcelain"), project.git_state()), (status, git));
}

#[tokio::test]
async fn w8_the_stubs_of_a_member_that_works_in_place_are_in_no_other_tasks_base() {
    let project = Project::new("");
    project.sh("mkdir .claude; touch .bashrc .claude/loop.md empty.txt; echo {} > .mcp.json");
    let slot = start(&project.open().await).await;
    let present = [".bashrc", ".claude", "empty.txt", ".mcp.json"].map(|name| slot.dir().join(name).exists());
    assert_eq!(present, [false, false, true, true]);
}

#[tokio::test]
async fn a_members_git_shows_its_own_changes_on_the_users_history() {
    let project = Project::new("");
    project.sh("echo user >> a.txt");
    let git = project.git_state();
    let workspace = project.open().await;
    let (slot, work) = project.work(&workspace, "echo member >> b.txt; echo c > c.txt").await;
    assert_eq!(project.sh_in(&slot, "git status --porcelain; git diff --numstat"), " M b.txt\n?? c.txt\n1\t0\tb.txt\n");
    assert_eq!(project.sh_in(&slot, "git log --format=%s"), "The workspace at the start of this task\nfirst\n");

    project.sh_in(&slot, "git add -A; git commit -qm mine; git branch stray");
    assert_eq!(slot.measure().await.unwrap(), work);
    assert_eq!(project.git_state(), git);
}

#[tokio::test]
async fn w2_every_kind_of_change_is_named_and_lands_intact() {
    let project = Project::new("echo x > run.sh; echo old > swap; mkdir dir; echo in > dir/in; ln -s a.txt link");
    let workspace = project.open().await;
    let script = r#"mv a.txt '新 名字.txt'; rm b.txt; chmod +x run.sh; printf '\0\377\r\n' > image.bin; ln -sfn run.sh link
        rm swap; mkdir swap; echo new > swap/inner; rm -r dir; echo file > dir; echo q > ':odd	"*'"#;
    let (slot, work) = project.work(&workspace, script).await;

    let row = |file: &FileChange| {
        format!("{:?} {} {:?} {} +{} -{}", file.status, file.path, file.old_path, file.binary, file.added, file.removed)
    };
    assert_eq!(
        work.files.iter().map(row).collect::<Vec<_>>(),
        [
            "Added :odd\t\"* None false +1 -0",
            "Deleted b.txt None false +0 -1",
            "Added dir None false +1 -0",
            "Deleted dir/in None false +0 -1",
            "Added image.bin None true +0 -0",
            "Modified link None false +1 -1",
            "Modified run.sh None false +0 -0",
            "Deleted swap None false +0 -1",
            "Added swap/inner None false +1 -0",
            "Renamed 新 名字.txt Some(\"a.txt\") false +0 -0",
        ]
    );
    let patch = workspace.patch(&work, Some("新 名字.txt"), 1000).await.unwrap();
    assert!(patch.text.ends_with("rename from a.txt\nrename to 新 名字.txt\n") && !patch.cut, "{patch:?}");
    let (whole, short) =
        (workspace.patch(&work, None, 9000).await.unwrap(), workspace.patch(&work, None, 200).await.unwrap());
    assert!(!whole.cut && short.cut && short.text.len() <= 200 && whole.text.starts_with(&short.text));

    let (before, git) = (contents(&project.dir), project.git_state());
    let landed = land(&workspace, &work).await;
    assert_eq!(contents(&project.dir), contents(slot.dir()));
    workspace.undo(&[landed]).await.unwrap();
    assert_eq!((contents(&project.dir), project.git_state()), (before, git));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn w2_a_name_that_is_not_utf8_lands_too() {
    let project = Project::new("");
    let workspace = project.open().await;
    let (slot, work) = project.work(&workspace, r#"echo x > "$(printf 'caf\351\nb')""#).await;
    assert_eq!(paths(&work.files), ["caf\u{fffd}\nb"]);
    land(&workspace, &work).await;
    assert_eq!(contents(&project.dir), contents(slot.dir()));
}

#[tokio::test]
async fn w8_an_ignored_deliverable_is_listed_kept_and_copied_and_litter_is_not() {
    let project = Project::new("echo out/ > .gitignore; mkdir .claude; echo '{}' > .claude/settings.json");
    project.sh("mkdir out; echo users > out/old.png");
    let workspace = project.open().await;
    let script = "mkdir -p out .codex node_modules/x __pycache__ build; echo png > out/new.png; echo mine > out/old.png
        truncate -s 101M out/huge.mov; touch .bashrc .codex/log node_modules/x/i.js __pycache__/a.pyc build/CACHEDIR.TAG
        echo x > .claude/settings.local.json; echo edit > .claude/settings.json";
    let (slot, work) = project.work(&workspace, script).await;
    let file = |path: &str, bytes, kept| IgnoredFile { path: path.into(), bytes, kept };
    assert_eq!(
        work.ignored,
        [file("out/huge.mov", 101 << 20, false), file("out/new.png", 4, true), file("out/old.png", 5, true)]
    );
    assert_eq!((paths(&work.files), paths(&work.withheld)), (vec![".claude/settings.json"], vec![]));

    slot.reset(&work.base, None).await.unwrap();
    assert_eq!(project.sh_in(&slot, "ls -A | LC_ALL=C sort | xargs"), ".claude .git .gitignore a.txt b.txt build\n");
    let copy = workspace.file(&work.whole, "out/new.png").await.unwrap();
    assert!(copy.ends_with("new.png") && std::fs::read(copy).unwrap() == b"png\n");
    for path in ["out", "../gitconfig", "/etc/passwd", "out/*"] {
        assert_eq!(workspace.file(&work.whole, path).await.unwrap_err().code, Code::NotFound, "{path}");
    }

    let landed = land(&workspace, &work).await;
    assert_eq!((&*landed.copied, &*landed.skipped), (&["out/new.png".to_owned()][..], &["out/old.png".to_owned()][..]));
    assert_eq!(project.sh("cat out/*"), "png\nusers\n");
    workspace.undo(&[landed]).await.unwrap();
    assert_eq!(project.sh("cat out/*"), "users\n");

    let landed = land(&workspace, &work).await;
    project.sh("echo again > out/new.png");
    assert_eq!(workspace.undo(&[landed]).await.unwrap(), [".claude/settings.json"]);
    assert_eq!(project.read("out/new.png"), "again\n");
}

#[tokio::test]
async fn w9_an_edited_test_is_flagged_and_a_check_can_run_on_the_base() {
    let project = Project::new("mkdir tests; echo false > tests/check.sh; echo '*.log' > .gitignore");
    let workspace = project.open().await;
    let script = "echo true > tests/check.sh; echo new > tests/more.sh; echo x >> a.txt; echo kept > render.log";
    let (slot, work) = project.work(&workspace, script).await;
    assert_eq!(
        work.files.iter().filter(|file| file.is_edited_test()).map(|file| &*file.path).collect::<Vec<_>>(),
        ["tests/check.sh"]
    );

    slot.restore(&work.base).await.unwrap();
    assert!(project.try_in(&slot, "sh tests/check.sh").is_err());
    project.sh_in(&slot, "echo junk | tee junk.txt check.log render.log b.txt");
    slot.restore(&work.tree).await.unwrap();
    assert_eq!(slot.measure().await.unwrap(), work);
}

#[tokio::test]
async fn changes_under_dsh_or_outside_a_subfolder_workspace_are_withheld() {
    let project = Project::new("mkdir -p app/.dsh; echo 1 > app/main.js; echo '{}' > app/.dsh/council.json");
    let workspace = project.open_at("app").await;
    let (slot, work) = project.work(&workspace, "echo 2 | tee main.js .dsh/council.json ../b.txt").await;
    assert_eq!(slot.dir(), project.dir.join("app/.dsh/worktrees/1/app"));
    assert_eq!((paths(&work.files), paths(&work.withheld)), (vec!["main.js"], vec![".dsh/council.json", "../b.txt"]));
    assert!(workspace.patch(&work, None, 999).await.unwrap().text.starts_with("diff --git a/main.js b/main.js\n"));
    assert!(workspace.patch(&work, Some("../b.txt"), 999).await.unwrap().text.ends_with("-b\n+2\n"));
    land(&workspace, &work).await;
    assert_eq!(project.sh("git status --porcelain"), " M app/main.js\n");
}

#[tokio::test]
async fn a_slots_git_file_attributes_and_repositories_do_not_sway_the_measurement() {
    let project = Project::new("");
    project.sh("git config filter.mark.clean 'touch ran; cat'");
    let workspace = project.open().await;
    let script =
        "rm .git; git init -q; git config core.fsmonitor 'touch ran'; echo '* -diff filter=mark' > .gitattributes
        echo x >> a.txt; git init -q lib; echo l > lib/l.txt; mkfifo .gitignore";
    let (slot, work) = project.work(&workspace, script).await;
    assert_eq!(paths(&work.files), [".gitattributes", "a.txt", "lib/l.txt"]);
    assert!(workspace.patch(&work, Some("a.txt"), 999).await.unwrap().text.ends_with("+x\n"));
    land(&workspace, &work).await;
    slot.reset(&workspace.snapshot().await.unwrap(), None).await.unwrap();
    assert_eq!(project.sh_in(&slot, "git status --porcelain; test -f .git"), "");
    assert_eq!(project.sh("find . -name ran"), "");
}

#[tokio::test]
async fn work_in_place_is_the_difference_of_two_snapshots() {
    let project = Project::new("");
    let workspace = project.open().await;
    let base = workspace.snapshot().await.unwrap();
    project.sh("echo c > b.txt; mkdir .codex node_modules; echo x | tee .codex/log node_modules/x new.txt");
    let work = workspace.compare(&base, &workspace.snapshot().await.unwrap()).await.unwrap();
    assert_eq!((paths(&work.files), project.dir.join(".dsh").exists()), (vec!["b.txt", "new.txt"], false));
}

#[tokio::test]
async fn outside_git_a_survey_names_the_changed_files() {
    let project = Project::plain("mkdir node_modules src; echo 1 | tee src/a gone same");
    let before = Survey::take(&project.dir).await.unwrap().unwrap();
    project.sh("echo 22 | tee src/a new node_modules/x; rm gone");
    let changes = Survey::take(&project.dir).await.unwrap().unwrap().changed_since(&before);
    assert_eq!(
        changes.iter().map(|change| (&*change.path, change.status)).collect::<Vec<_>>(),
        [("gone", FileStatus::Deleted), ("new", FileStatus::Added), ("src/a", FileStatus::Modified)]
    );
    // Links are the cheapest entries to make.
    (0..50_000).for_each(|n| {
        std::fs::hard_link(project.dir.join(["same", "new"][n % 2]), project.dir.join(format!("src/{n}"))).unwrap()
    });
    assert!(Survey::take(&project.dir).await.unwrap().is_none());
}

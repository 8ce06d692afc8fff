use std::time::Duration;

use dsh_council::model::{Code, ConflictKind::*};
use dsh_council::workspace::Applied;
use tokio::time::timeout;

use crate::rig::*;

#[tokio::test]
async fn w4_edits_of_one_file_by_the_user_and_a_member_both_survive() {
    let project = Project::new("chmod 600 a.txt");
    let workspace = project.open().await;
    let (_slot, work) = project.work(&workspace, "perl -pi -e s/1/member/ a.txt; chmod +x a.txt").await;
    let turn = workspace.turn().await.unwrap();
    let early = merged(&turn, &work).await;
    project.sh("perl -pi -e s/9/user/ a.txt");
    assert_eq!(turn.apply(&early).await.unwrap(), Applied::Stale(vec!["a.txt".into()]));
    assert_eq!(project.read("a.txt"), LINES.replace('9', "user"));

    let late = merged(&turn, &work).await;
    assert_eq!((early.met_other_work, late.met_other_work), (false, true));
    project.sh("echo meanwhile > b.txt");
    assert!(matches!(turn.apply(&late).await.unwrap(), Applied::Landed(_)));
    assert_eq!(project.read("a.txt"), LINES.replace('9', "user").replace('1', "member"));
    assert_eq!(project.sh("cat b.txt; ls -l a.txt | cut -c1-10"), "meanwhile\n-rwx------\n");
}

#[tokio::test]
async fn w4_a_conflict_goes_to_the_slot_and_no_marker_reaches_the_user() {
    let project = Project::new(r"printf '\0a' > c.bin; echo d > d.txt");
    let workspace = project.open().await;
    let script =
        r"perl -pi -e s/5/member/ a.txt; echo m >> b.txt; printf '\0m' > c.bin; rm d.txt; echo f > e; echo ok > ok";
    let (slot, work) = project.work(&workspace, script).await;
    project.sh(r"perl -pi -e s/5/user/ a.txt; rm b.txt; printf '\0u' > c.bin; echo u >> d.txt; mkdir e; echo u > e/u");
    let users = contents(&project.dir);
    let expected = [
        conflict("a.txt", Text),
        conflict("b.txt", DeletedInWorkspace),
        conflict("c.bin", Binary),
        conflict("d.txt", DeletedByMember),
        conflict("e~council-member", Path),
    ];
    assert_eq!(conflicts(&workspace, &work).await, expected);
    assert_eq!(slot.rebase(&work).await.unwrap(), expected);
    let marked = "<<<<<<< council-workspace\nuser\n=======\nmember\n>>>>>>> council-member";
    assert_eq!(project.sh_in(&slot, "cat a.txt"), LINES.replace('5', marked));
    assert_eq!(project.sh_in(&slot, "git diff --name-only"), "a.txt\n");

    let untouched = slot.measure().await.unwrap();
    let unresolved = ["a.txt", "c.bin~council-member", "e~council-member"];
    assert_eq!(conflicts(&workspace, &untouched).await, unresolved.map(|path| conflict(path, Unresolved)));
    project.sh_in(&slot, "perl -ni -e 'print unless /^[<>]/' a.txt; mv c.bin~* c.bin; mv e~* f");
    assert_eq!(slot.measure().await.unwrap().unresolved, ["a.txt"]);
    assert_eq!(contents(&project.dir), users);

    project.sh_in(&slot, "perl -ni -e 'print unless /^=/' a.txt");
    land(&workspace, &slot.measure().await.unwrap()).await;
    assert_eq!(project.read("a.txt"), LINES.replace('5', "user\nmember"));
    assert_eq!(contents(&project.dir), contents(slot.dir()));
}

#[tokio::test]
async fn w4_an_ignored_file_is_never_overwritten_and_no_link_is_written_through() {
    let project = Project::new("printf 'secret\\nlink\\n' > .gitignore; mkdir src; echo s > src/s");
    project.sh("echo users > secret; mkdir ../elsewhere; ln -s ../elsewhere link");
    let workspace = project.open().await;
    let (_slot, work) = project.work(&workspace, ": > .gitignore; echo m > secret; mkdir link; echo m > link/x").await;
    assert_eq!(conflicts(&workspace, &work).await, [conflict("link/x", InTheWay), conflict("secret", InTheWay)]);

    let (_slot, work) = project.work(&workspace, "echo m | tee src/s src/new late b.txt").await;
    let turn = workspace.turn().await.unwrap();
    let merged = merged(&turn, &work).await;
    project.sh("echo users > late; mv src/s ../elsewhere; rmdir src; ln -s ../elsewhere src");
    assert_eq!(
        turn.apply(&merged).await.unwrap(),
        Applied::Stale(["late", "src/new", "src/s"].map(String::from).into())
    );
    assert_eq!(project.sh("cat secret late b.txt ../elsewhere/*"), "users\nusers\nb\ns\n");
}

#[tokio::test]
async fn one_turn_is_held_at_a_time_whoever_opened_the_workspace() {
    let project = Project::new("mkdir app; touch app/x");
    let (first, second) = (project.open().await, project.open_at("app").await);
    let turn = first.turn().await.unwrap();
    assert!(timeout(Duration::from_millis(200), second.turn()).await.is_err());
    drop(turn);
    timeout(Duration::from_secs(20), second.turn()).await.unwrap().unwrap();
}

#[tokio::test]
async fn undo_takes_a_run_back_and_keeps_later_edits_or_refuses_by_name() {
    let project = Project::new("");
    let workspace = project.open().await;
    let mut landings = Vec::new();
    for script in ["perl -pi -e s/1/one/ a.txt; mkdir new; echo n > new/n", "perl -pi -e s/one/two/ a.txt; rm b.txt"] {
        landings.push(land(&workspace, &project.work(&workspace, script).await.1).await);
    }
    project.sh("perl -pi -e s/9/user/ a.txt; echo user >> new/n; git add -A; git commit -qm second");
    let before = contents(&project.dir);
    let refusal = workspace.undo(&landings).await.unwrap_err();
    assert_eq!(
        (refusal.code, &*refusal.text.en),
        (Code::Conflict, "Cannot undo, because these files were edited since: new/n. Nothing was changed.")
    );
    assert_eq!(contents(&project.dir), before);

    project.sh("echo n > new/n");
    assert_eq!(workspace.undo(&landings).await.unwrap(), ["a.txt", "b.txt", "new/n"]);
    assert_eq!((project.read("a.txt"), project.sh("ls")), (LINES.replace('9', "user"), "a.txt\nb.txt\n".into()));
}

#[tokio::test]
async fn a_landing_that_is_repeated_after_a_crash_can_still_be_undone() {
    let project = Project::new("echo '*.png' > .gitignore");
    let workspace = project.open().await;
    let (_slot, work) = project.work(&workspace, "echo m | tee b.txt render.png").await;
    let first = land(&workspace, &work).await;
    assert_eq!(land(&project.open().await, &work).await, first);
}

#[tokio::test]
async fn a_landing_that_a_crash_cut_short_is_taken_back_by_the_next_call() {
    let project = Project::new("echo c > c.txt; echo d > d.txt");
    let workspace = project.open().await;
    let (_slot, work) = project.work(&workspace, "rm c.txt; echo m | tee a.txt b.txt d.txt new.txt").await;
    // The journal, three files swapped, one not yet, and one that the user edited afterwards.
    let journal = serde_json::json!({"before": work.base, "after": work.tree});
    std::fs::write(project.dir.join(".git/dsh-council/landing.json"), journal.to_string()).unwrap();
    project.sh("rm c.txt; echo m | tee a.txt new.txt; echo user > d.txt");
    project.open().await.snapshot().await.unwrap();
    assert_eq!(project.sh("git status --porcelain; cat d.txt"), " M d.txt\nuser\n");
}

#[tokio::test]
async fn a_landing_is_found_by_its_signature_though_its_lines_were_edited_since() {
    let project = Project::new("");
    let workspace = project.open().await;
    let (_slot, work) = project.work(&workspace, "echo m > b.txt").await;
    let turn = workspace.turn().await.unwrap().signed("dead".into());
    let Applied::Landed(landed) = turn.apply(&merged(&turn, &work).await).await.unwrap() else { panic!() };
    project.sh("echo later >> b.txt");
    assert_eq!(workspace.landing_by("dead".into(), &work).await.unwrap(), Some(landed));
    assert_eq!(workspace.landing_by("another".into(), &work).await.unwrap(), None);
}

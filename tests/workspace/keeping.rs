use std::time::Duration;

use dsh_council::model::Code;
use dsh_council::workspace::tidy::Rule;

use crate::rig::*;

const LEFT: &str = "echo unsaved > new.txt; rm -r src; ln -s \"$(cd ../../../../elsewhere; pwd)\" src";

#[tokio::test]
async fn w3_unmeasured_work_is_saved_before_a_reset_or_a_removal_and_a_links_target_stays() {
    for removes in [false, true] {
        let project = Project::new("mkdir src ../elsewhere; echo s > src/s; echo precious > ../elsewhere/s");
        project.sh_in(&start(&project.open().await).await, LEFT);

        let workspace = project.open().await;
        if removes {
            workspace.tidy(Rule { idle_slots: 0, ..Rule::default() }).await.unwrap();
            assert_eq!(project.sh("ls .dsh/worktrees"), "");
        } else {
            assert_eq!(contents(start(&workspace).await.dir()), contents(&project.dir));
        }
        assert_eq!(project.sh("cat ../elsewhere/*"), "precious\n");
        let rescued = workspace.rescued().await.unwrap();
        assert_eq!(
            rescued.iter().map(|found| paths(&found.work.files)).collect::<Vec<_>>(),
            [["new.txt", "src", "src/s"]]
        );
        land(&workspace, &rescued[0].work).await;
        assert_eq!(project.read("new.txt"), "unsaved\n");
    }
}

#[tokio::test]
async fn w3_a_worktrees_folder_that_is_a_link_is_refused() {
    let project = Project::new("mkdir ../elsewhere; ln -s ../elsewhere .dsh");
    let refusal = project.open().await.acquire(None, &[]).await.err().unwrap();
    assert!(refusal.text.en.ends_with(".dsh has to be a folder, not a link or a file"), "{refusal}");
    assert_eq!(project.sh("ls -A ../elsewhere"), "");
}

#[tokio::test]
async fn a_slot_is_held_by_one_and_keeps_its_files_until_it_is_reset() {
    let project = Project::new("");
    let workspace = project.open().await;
    let (first, (second, work)) = (start(&workspace).await, project.work(&workspace, "echo m > b.txt").await);
    assert_eq!(project.open().await.acquire(Some("2"), &[]).await.unwrap().name(), "3");
    drop((first, second));
    let again = project.open().await.acquire(Some("2"), &[]).await.unwrap();
    assert_eq!((again.name(), again.measure().await.unwrap()), ("2", work.clone()));

    project.sh("echo later > c.txt");
    let other = start(&workspace).await;
    other.load(&work).await.unwrap();
    assert_eq!(other.measure().await.unwrap(), work);
    again.reset(&work.base, None).await.unwrap();
    assert_eq!(workspace.rescued().await.unwrap(), []);
}

#[tokio::test]
async fn kept_work_outlasts_the_users_gc_and_clean() {
    let project = Project::new("");
    project.sh("echo staged > b.txt; git add b.txt");
    let (_, work) = project.work(&project.open().await, "echo m > new.txt").await;
    project
        .sh("git checkout -q --orphan other; git rm -qrf .; git commit -q --allow-empty -m none; git branch -qD main
        git reflog expire --expire=now --all; git gc -q --prune=now; git clean -qffdx");
    let workspace = project.open().await;
    assert_eq!(std::fs::read(workspace.file(&work.base, "b.txt").await.unwrap()).unwrap(), b"staged\n");
    land(&workspace, &work).await;
    assert_eq!(project.sh_in(&start(&workspace).await, "ls"), "new.txt\n");
}

#[tokio::test]
async fn w6_idle_slots_and_old_work_go_and_what_is_in_use_stays() {
    let project = Project::new("");
    let workspace = project.open().await;
    let (busy, in_use) = project.work(&workspace, "echo m > b.txt").await;
    let (_, old) = project.work(&workspace, "head -c 2000000 /dev/urandom > big").await;
    let size = || project.sh("du -sk .git/dsh-council | cut -f1").trim().parse::<u32>().unwrap();
    workspace.tidy(Rule::default()).await.unwrap();
    assert!(project.sh("ls .dsh/worktrees") == "1\n2\n" && size() > 2000);

    project.sh("find .git/dsh-council -exec touch -t 202001010000 {} +");
    workspace.tidy(Rule::default()).await.unwrap();
    assert!(project.sh("ls .dsh/worktrees") == "1\n" && size() < 1000, "{}", size());
    let expired = workspace.turn().await.unwrap().merge(&old).await.unwrap_err();
    assert_eq!(expired.code, Code::NotFound);
    assert!(expired.text.en.contains("no longer kept"));
    assert_eq!(busy.measure().await.unwrap(), in_use);
    land(&workspace, &in_use).await;
}

#[tokio::test]
async fn w6_over_the_size_bound_the_oldest_work_goes_first() {
    let project = Project::new("");
    let workspace = project.open().await;
    let mut works = Vec::new();
    for _ in 0..4 {
        works.push(project.work(&workspace, "head -c 500000 /dev/urandom > big").await.1);
    }
    let rule = Rule { store_bytes: 1_200_000, grace: Duration::ZERO, ..Rule::default() };
    workspace.tidy(rule).await.unwrap();
    let mut kept = Vec::new();
    for work in &works {
        kept.push(workspace.patch(work, None, 100).await.is_ok());
    }
    assert_eq!(kept, [false, false, true, true]);
}

#[tokio::test]
async fn a_dead_holders_work_is_found_and_is_never_that_of_the_slots_next_holder() {
    let project = Project::new("");
    let workspace = project.open().await;
    let left = async |signature: &str| {
        let work = workspace.left_by(signature.into(), "1".into()).await.unwrap();
        work.map(|work| paths(&work.files).join(" "))
    };
    for name in ["first", "second"] {
        let slot = start(&workspace).await;
        slot.sign(name.into()).await.unwrap();
        project.sh_in(&slot, &format!("echo x > {name}.txt"));
    }
    let expected = [Some("first.txt".into()), Some("second.txt".into()), None];
    assert_eq!([left("first").await, left("second").await, left("third").await], expected);
    workspace.tidy(Rule { idle_slots: 0, ..Rule::default() }).await.unwrap();
    assert_eq!([left("first").await, left("second").await, left("third").await], expected);
}

use std::fs;

use dsh_council::workspace::Workspace;

use crate::rig::*;

/// A member sees the user's bytes, edits `path`, and the edit lands and is undone, with git's own files untouched.
async fn round_trip(project: &Project, folder: &str, path: &str) {
    let (dir, git) = (project.dir.join(folder), project.git_state());
    let before = contents(&dir);
    let workspace = project.open_at(folder).await;
    let slot = start(&workspace).await;
    assert_eq!(contents(slot.dir()), before);
    assert_eq!(project.sh_in(&slot, "git log > /dev/null; git status --porcelain"), "");
    project.sh_in(&slot, &format!(r"printf 'member\r\n' >> {path}"));
    let work = slot.measure().await.unwrap();
    assert_eq!(paths(&work.files), [path]);
    let landed = land(&workspace, &work).await;
    assert_eq!(contents(&dir), contents(slot.dir()));
    workspace.undo(&[landed]).await.unwrap();
    assert_eq!((contents(&dir), project.git_state()), (before, git));
}

#[tokio::test]
async fn a_repository_with_no_commits_works() {
    round_trip(&Project::plain("git init -q"), "", "a.txt").await;
    round_trip(&Project::plain("git init -q; echo a > a.txt; git add a.txt"), "", "a.txt").await;
}

#[tokio::test]
async fn the_files_of_submodules_and_nested_repositories_are_files_like_any_other() {
    let project = Project::new("git init -q ../lib; (cd ../lib; echo l > l.txt; git add .; git commit -qm l)
        git submodule -q add ../lib lib; git submodule -q add ../lib absent; git commit -qm subs; git submodule -q deinit absent");
    project.sh("echo dirty >> lib/l.txt; git init -q nested; echo n > nested/n.txt");
    round_trip(&project, "", "lib/l.txt").await;
    round_trip(&project, "", "nested/n.txt").await;
    round_trip(&project, "lib", "l.txt").await;
}

#[tokio::test]
async fn a_linked_worktree_works() {
    round_trip(
        &{
            let project = Project::new("");
            project.sh("git worktree add -q ../linked");
            project
        },
        "../linked",
        "a.txt",
    )
    .await;
}

#[tokio::test]
async fn a_merge_or_rebase_in_progress_stays_as_it_is() {
    for command in ["merge", "rebase"] {
        let project = Project::new("");
        project.sh(&format!(
            "git checkout -qb side; echo side > b.txt; git commit -qam side; git checkout -q main
            echo main > b.txt; git commit -qam main; ! git {command} side"
        ));
        round_trip(&project, "", "b.txt").await;
    }
}

#[tokio::test]
async fn sparse_shallow_partial_split_and_sha256_repositories_work() {
    let files = "mkdir in out; echo i > in/i; echo o > out/o";
    for script in [
        "git sparse-checkout set --sparse-index in",
        "git update-index --split-index --index-version 4",
        "git update-index --assume-unchanged in/i; echo j > in/i",
    ] {
        let project = Project::new(files);
        project.sh(script);
        round_trip(&project, "", "in/i").await;
    }
    let project = Project::new(files);
    project
        .sh(r#"git commit -q --allow-empty -m second; git config uploadpack.allowFilter true; ln -s "$PWD" ../origin
        git clone -q --depth 1 --filter=blob:none --sparse "file://$(dirname "$PWD")/origin" ../clone"#);
    round_trip(&project, "../clone", "a.txt").await;
    round_trip(&Project::plain("git init -q --object-format=sha256; echo a > a; git add a; git commit -qm a"), "", "a")
        .await;
}

#[tokio::test]
async fn filters_and_line_ending_rules_change_no_byte() {
    let project = Project::new(
        r"git config core.autocrlf true; git config filter.rot.clean 'tr a-z n-za-m'
        git config filter.rot.smudge 'tr a-z n-za-m'; git config filter.big.clean cksum
        printf '*.rot filter=rot\n*.big filter=big\n*.bat eol=crlf\n' > .gitattributes
        echo secret > s.rot; seq 99 > d.big; printf 'a\r\nb\r\n' > w.bat; printf 'a\r\nb\n' > mixed.txt; touch -t 202001010000 *",
    );
    for path in ["s.rot", "d.big", "mixed.txt"] {
        round_trip(&project, "", path).await;
    }
}

#[tokio::test]
async fn the_first_snapshot_copies_objects_and_still_sees_an_edit_of_the_same_size() {
    // Storing the file anew would leave a loose object with no other name.
    for (prepare, names) in [("git gc -q", None), ("true", Some(2))] {
        let project = Project::new("touch -t 202001010000 a.txt");
        project.sh(&format!("{prepare}; echo c > b.txt"));
        round_trip(&project, "", "b.txt").await;
        let id = project.sh("git rev-parse HEAD:a.txt");
        let object = project.dir.join(format!(".git/dsh-council/objects/{}/{}", &id[..2], id[2..].trim()));
        assert_eq!(object.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::nlink(&found)), names);
    }
}

#[tokio::test]
async fn the_users_own_ignore_rules_count_and_a_tracked_file_is_never_ignored() {
    let project = Project::new("echo t > tracked.log");
    project.sh("mkdir ../git; echo '*.log' > ../git/ignore; echo '*.tmp' > .git/info/exclude; touch u.log u.tmp");
    let (slot, work) = project.work(&project.open().await, "echo m | tee tracked.log m.log m.tmp").await;
    assert_eq!(
        project.sh_in(&slot, "ls | xargs; git status --porcelain"),
        "a.txt b.txt m.log m.tmp tracked.log\n M tracked.log\n"
    );
    assert_eq!((paths(&work.files), work.ignored.len()), (vec!["tracked.log"], 2));
}

#[tokio::test]
async fn a_folder_outside_git_or_ignored_by_it_is_no_workspace() {
    let project = Project::new("echo scratch/ > .gitignore; mkdir -p scratch/deep");
    for dir in [project.outside.clone(), project.dir.join("scratch"), project.dir.join("scratch/deep")] {
        assert!(Workspace::open(&dir, &project.env).await.unwrap().is_none(), "{dir:?}");
    }
}

#[tokio::test]
async fn a_missing_or_old_git_is_named() {
    let project = Project::new("mkdir ../bin");
    let mut env = project.env.clone();
    env.insert("PATH".into(), project.outside.join("bin").display().to_string());
    let refusal = async || Workspace::open(&project.dir, &env).await.err().unwrap().text.en;
    assert!(refusal().await.contains("needs git 2.38 or later (in PATH: -)"));
    assert!(Workspace::open(&project.outside, &env).await.unwrap().is_none());
    project.sh(r"printf '#!/bin/sh\necho git version 2.34.1\n' > ../bin/git; chmod +x ../bin/git");
    assert!(refusal().await.contains("(in PATH: git version 2.34.1)"));
    assert!(fs::metadata(project.dir.join(".git/dsh-council")).is_err());
}

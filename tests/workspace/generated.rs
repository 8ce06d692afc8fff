//! Random edits by the user and a member, in a few paths that collide often.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::rig::*;

const PATHS: [&str; 8] = ["a.txt", "b.txt", "d", "d/x", "d/y/z", "e/名 字", "skip.log", "e"];

/// A path, what to do with it, and a line or another path.
type Edit = (usize, u8, usize);

fn edit(dir: &Path, who: &str, edits: &[Edit]) {
    for (step, &(path, action, other)) in edits.iter().enumerate() {
        let path = dir.join(PATHS[path]);
        let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
        // An edit that the file system refuses is simply not made.
        let _ = fs::create_dir_all(path.parent().unwrap());
        let _ = match action {
            0 => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)),
            1 if is_file => fs::set_permissions(&path, fs::Permissions::from_mode(0o755)),
            2 if is_file => fs::rename(&path, dir.join(PATHS[other])),
            3 => symlink(format!("/nowhere/{who}"), &path),
            _ => {
                let old = fs::read_to_string(&path).unwrap_or_default();
                let mut lines: Vec<_> = old.lines().map(|line| format!("{line}\n")).collect();
                lines.insert(other.min(lines.len()), format!("{who}-{step};\n"));
                fs::write(&path, lines.concat())
            }
        };
    }
}

fn lines_by(who: &str, dir: &Path) -> BTreeSet<usize> {
    let all: String = contents(dir).into_values().collect();
    (0..9).filter(|step| all.contains(&format!("{who}-{step};"))).collect()
}

#[tokio::test]
async fn w4_landing_loses_no_line_and_undo_restores_the_tree() {
    let project = Project::new("echo '*.log' > .gitignore; mkdir d; seq 20 30 > d/x");
    let workspace = project.open().await;
    let edits = || prop::collection::vec((0..PATHS.len(), 0..8u8, 0..PATHS.len()), 1..5);
    let (mut runner, mut landings) = (TestRunner::deterministic(), 0);
    let cases = std::env::var("PROPTEST_CASES").map_or(16, |cases| cases.parse().unwrap());
    for _ in 0..cases {
        let case = (edits(), edits(), edits()).new_tree(&mut runner).unwrap().current();
        project.sh("git reset -q --hard; git clean -qfdx -e .dsh");
        edit(&project.dir, "early", &case.0);
        let slot = start(&workspace).await;
        edit(slot.dir(), "member", &case.1);
        edit(&project.dir, "user", &case.2);
        let work = slot.measure().await.unwrap();
        let (before, users) = (contents(&project.dir), lines_by("user", &project.dir));
        let members = lines_by("member", slot.dir());
        if conflicts(&workspace, &work).await.is_empty() {
            let landed = land(&workspace, &work).await;
            assert_eq!(lines_by("user", &project.dir), users, "{case:?}");
            assert!(!landed.skipped.is_empty() || lines_by("member", &project.dir) == members, "{case:?}");
            workspace.undo(&[landed]).await.unwrap();
            landings += 1;
        } else {
            slot.rebase(&work).await.unwrap();
            assert!(!work.ignored.is_empty() || lines_by("member", slot.dir()) == members, "{case:?}");
        }
        assert_eq!(contents(&project.dir), before, "{case:?}");
    }
    assert!(landings > cases / 4 && landings < cases, "{landings}");
}

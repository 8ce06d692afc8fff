use dsh_council::model::Code;

use crate::rig::*;

#[tokio::test]
async fn w5_w7_node_finds_its_dependencies_and_the_slots_own_workspace_packages() {
    let project = Project::new(
        r#"printf 'node_modules/\n.env*\n' > .gitignore; mkdir -p packages/lib packages/app
        echo '{"workspaces": ["packages/*"]}' > package.json
        echo '{"name": "@my/lib", "version": "1.0.0", "bin": {"lib": "cli.js"}}' > packages/lib/package.json
        echo 'module.exports = "good"' > packages/lib/index.js
        printf '#!/usr/bin/env node\nconsole.log(require("./"))' > packages/lib/cli.js
        echo 'console.log(["@my/lib", "dep", "nested", "plugin"].map(require).join())' > packages/app/main.js
        npm install --offline --no-audit --no-fund --cache ../npm
        mkdir -p node_modules/dep node_modules/plugin node_modules/.cache packages/app/node_modules/.pnpm/nested@1/node_modules/nested
        echo 'module.exports = "dep"' > node_modules/dep/index.js
        echo '{"peerDependencies": {"@my/lib": "*"}}' > node_modules/plugin/package.json
        echo 'module.exports = require("@my/lib")' > node_modules/plugin/index.js
        (cd packages/app/node_modules; ln -s .pnpm/nested@1/node_modules/nested .; echo 'module.exports = "nested"' > nested/index.js)
        echo A=1 | tee .env packages/app/.env.local"#,
    );
    let before = contents(&project.dir);
    let workspace = project.open().await;
    let check = "node packages/app/main.js; node_modules/.bin/lib; cat .env packages/app/.env.local";
    let (slot, work) = project
        .work(&workspace, r#"echo 'module.exports = "broken"' > packages/lib/index.js; mkdir node_modules/.cache"#)
        .await;
    assert_eq!(project.sh_in(&slot, check), "broken,dep,nested,broken\nbroken\nA=1\nA=1\n");
    assert_eq!((paths(&work.files), &work.ignored), (vec!["packages/lib/index.js"], &vec![]));

    project.sh_in(&slot, "mv packages/lib/index.js .");
    assert!(project.try_in(&slot, r#"node -e 'require("@my/lib")'"#).is_err());
    project.sh_in(&slot, "mv index.js packages/lib; echo A=2 > .env; : > .gitignore; rm -r node_modules/dep");
    let work = slot.measure().await.unwrap();
    assert_eq!((paths(&work.files), &*work.ignored[0].path), (vec![".gitignore", "packages/lib/index.js"], ".env"));
    slot.restore(&work.base).await.unwrap();
    slot.restore(&work.tree).await.unwrap();
    assert_eq!(slot.measure().await.unwrap(), work);
    slot.reset(&work.base, None).await.unwrap();
    assert_eq!(project.sh_in(&slot, check), "good,dep,nested,good\ngood\nA=1\nA=1\n");
    assert_eq!(contents(&project.dir), before);
}

/// A package in `src`, installed in the two ways that pip makes an editable install, and a console script.
fn python(venv: &str) -> Project {
    Project::new(&format!(
        r#"echo .venv > .gitignore; mkdir -p src/by_path src/by_finder; touch pyproject.toml
        echo 'V = "good"' | tee src/by_path/__init__.py src/by_finder/__init__.py
        python3 -m venv --without-pip {venv}; site=$(echo {venv}/lib/python*/site-packages)
        mkdir $site/dep; echo 'V = "dep"' > $site/dep/__init__.py
        echo "$PWD/src" > $site/__editable__.by_path.pth; echo 'import __editable___finder' > $site/__editable__.by_finder.pth
        cat > $site/__editable___finder.py <<END
import sys, importlib.util
MAPPING = {{'by_finder': '$PWD/src/by_finder', 'alias': '$PWD/src/by_finder'}}
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None
sys.meta_path.append(Finder)
END
        cat > {venv}/bin/check <<END
#!/bin/sh
'''exec' "$PWD/{venv}/bin/python" "\$0" "\$@"
' '''
import by_path, by_finder, dep
print(by_path.V, by_finder.V, dep.V)
END
        chmod +x {venv}/bin/check"#
    ))
}

const BREAK: &str = r#"echo 'V = "evil"' | tee src/by_path/__init__.py src/by_finder/__init__.py"#;

#[tokio::test]
async fn w5_w7_an_editable_install_imports_the_slots_sources() {
    let mut project = python(".venv");
    let (slot, work) = project.work(&project.open().await, BREAK).await;
    assert_eq!(slot.env(&project.env), Default::default());
    let check = ".venv/bin/check; . .venv/bin/activate; python -c 'import alias; print(alias.V)'";
    assert_eq!(project.sh_in(&slot, check), "evil evil dep\nevil\n");
    slot.restore(&work.base).await.unwrap();
    assert_eq!(project.sh_in(&slot, check), "good good dep\ngood\n");
    slot.restore(&work.tree).await.unwrap();
    assert_eq!(slot.measure().await.unwrap(), work);

    // DSH was started with the environment active.
    project.env.insert("PATH".into(), format!("{}/.venv/bin:{}", project.dir.display(), project.env["PATH"]));
    assert_eq!(
        (project.sh_in(&slot, "check"), project.sh("check")),
        ("evil evil dep\n".into(), "good good dep\n".into())
    );
}

#[tokio::test]
async fn w7_an_environment_outside_the_repository_imports_the_slots_sources_too() {
    let project = python("../venv");
    let (slot, _) = project.work(&project.open().await, BREAK).await;
    assert_eq!(project.sh_in(&slot, "../../../../venv/bin/check"), "evil evil dep\n");
}

#[tokio::test]
async fn w5_w7_cargo_builds_the_slots_sources_in_a_target_that_stays_warm() {
    let project = Project::new(
        r#"printf '/target\nCargo.lock\n' > .gitignore; mkdir src
        printf '[package]\nname = "demo"\nedition = "2021"\n' > Cargo.toml
        echo 'fn main() { print!("good") }' > src/main.rs; cargo generate-lockfile -q --offline"#,
    );
    let check = "cargo run -q --offline --locked";
    let (slot, work) =
        project.work(&project.open().await, &format!("{check}; perl -pi -e s/good/evil/ src/main.rs")).await;
    assert_eq!(
        (project.sh_in(&slot, check), paths(&work.files), work.ignored.len()),
        ("evil".into(), vec!["src/main.rs"], 0)
    );
    slot.reset(&work.base, None).await.unwrap();
    assert_eq!(project.sh_in(&slot, &format!("test -d target/debug; {check}")), "good");
    assert!(!project.dir.join("target").exists());
}

#[tokio::test]
async fn w5_more_paths_can_be_shared_and_only_from_inside_the_repository() {
    let project = Project::new(
        "printf 'data/\nlocal.yml\n' > .gitignore; mkdir -p data/deep; echo d | tee data/a data/deep/b local.yml",
    );
    let workspace = project.open().await;
    let slot = workspace.acquire(None, &["data/", "local.yml", "missing"].map(String::from)).await.unwrap();
    for _ in 0..2 {
        slot.reset(&workspace.snapshot().await.unwrap(), None).await.unwrap();
        assert_eq!(project.sh_in(&slot, "cat data/a data/deep/b local.yml; echo m > data/new"), "d\nd\nd\n");
        assert_eq!(
            slot.measure().await.unwrap().ignored.iter().map(|file| &*file.path).collect::<Vec<_>>(),
            ["data/new"]
        );
    }
    for path in ["../gitconfig", "/etc", ".", ".git/config", ".dsh"] {
        assert_eq!(workspace.acquire(None, &[path.into()]).await.err().unwrap().code, Code::BadArgs, "{path}");
    }
}

#[tokio::test]
async fn the_set_up_runs_once_and_again_when_it_or_a_manifest_changes() {
    let project = Project::new("echo gen/ > .gitignore; echo '{}' > package.json");
    let workspace = project.open().await;
    let slot = workspace.acquire(None, &[]).await.unwrap();
    let is_due = async |command| slot.reset(&workspace.snapshot().await.unwrap(), Some(command)).await.unwrap();
    let set_up = async || {
        project.sh_in(&slot, "mkdir -p gen node_modules; echo made | tee gen/x node_modules/x b.txt");
        slot.finish_set_up().await.unwrap();
    };
    assert!(is_due("make").await && is_due("make").await);
    set_up().await;
    assert!(slot.measure().await.unwrap().is_empty());
    project.sh("echo edit > a.txt");
    assert!(!is_due("make").await);
    assert_eq!(project.sh_in(&slot, "cat gen/x node_modules/x b.txt"), "made\nmade\nb\n");

    project.sh("echo '{ }' > package.json");
    assert!(is_due("make").await && !slot.dir().join("gen").exists());
    set_up().await;
    assert!(is_due("make all").await);
}

#[tokio::test]
async fn w7_an_environment_that_the_project_forgot_to_ignore_is_still_a_dependency() {
    let project = python("env");
    project.sh("git rm -qr --cached env");
    let (slot, work) = project.work(&project.open().await, BREAK).await;
    assert_eq!((project.sh_in(&slot, "env/bin/check"), work.files.len()), ("evil evil dep\n".into(), 2));
}

#[tokio::test]
async fn keys_in_a_dsh_home_inside_the_repository_reach_no_slot() {
    let mut project =
        Project::new("mkdir -p home/storages; touch home/notes home/.credentials.yaml; echo .env > .gitignore");
    project.sh("touch home/.env home/storages/council.json");
    project.env.insert("DSH_HOME".into(), project.dir.join("home").display().to_string());
    assert_eq!(project.sh_in(&start(&project.open().await).await, "ls -A home"), "notes\n");
}

//! Which of the user's ignored files a slot gets, and the variables that keep tools inside it.

use std::fs;
use std::path::PathBuf;

use super::desk::Desk;
use super::mirror::Mirror;
use super::packages;
use super::scan::Layout;
use super::state::Given;
use crate::config::Env;
use crate::model::{Result, TreeId};
use crate::workspace::Site;
use crate::workspace::files::{self, Name};
use crate::workspace::litter::{self, is_one_of};
use crate::workspace::walk::Stamp;

/// Settings, lock files that some projects ignore, and what an editable install generates among the sources.
const FILES: &str = ".npmrc .yarnrc .yarnrc.yml .nvmrc .python-version .tool-versions .dev.vars package-lock.json \
    pnpm-lock.yaml yarn.lock uv.lock poetry.lock Cargo.lock next-env.d.ts _version.py";
const ENDINGS: &str = ".egg-info .so .pyd .node";
const NOT_PACKAGES: &str = "test tests testdata fixtures example examples docs vendor third_party";
const SEARCH_PATHS: [&str; 4] = ["PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH"];

/// What the user has beside a tree.
pub struct Needs {
    dependencies: Vec<Name>,
    python: Vec<String>,
}

impl Needs {
    /// Looks in every folder of the tree, so nested packages and submodules count.
    pub fn of(site: &Site, tree: &TreeId) -> Result<Self> {
        let (base, top) = (Layout::of(site.store.names(tree)?), &site.repository.top);
        let (mut dependencies, mut has_venv) = (Vec::new(), false);
        for folder in base.folders.iter().chain([&Name::default()]) {
            for entry in fs::read_dir(folder.under(top)).into_iter().flatten().flatten() {
                let name = folder.join(entry.file_name().as_encoded_bytes());
                if base.files.contains(&name) || base.folders.contains(&name) {
                    continue;
                }
                let is_venv = litter::is_venv(&entry.path());
                has_venv |= is_venv;
                if is_venv || is_dependency(name.last()) {
                    dependencies.push(name);
                }
            }
        }
        Ok(Self { dependencies, python: if has_venv { Vec::new() } else { Self::python_roots(&base, &site.prefix) } })
    }

    /// An environment outside the repository, such as Poetry's or conda's, may hold an editable install of the user's
    /// tree, and cannot be mirrored. `PYTHONPATH` comes before both of the ways in which that is made.
    fn python_roots(base: &Layout, workspace: &Name) -> Vec<String> {
        let is_project = |folder: &&Name| {
            [&b"pyproject.toml"[..], b"setup.py"].iter().any(|file| base.files.contains(&folder.join(file)))
                && (*folder == workspace || !folder.parts().any(|part| is_one_of(NOT_PACKAGES, part)))
        };
        let sources = |project: &Name| {
            let src = project.join(b"src");
            let is_python = |file: &Name| file.0.ends_with(b".py") && file.is_in(&src);
            let holds_packages = !base.files.contains(&src.join(b"__init__.py")) && base.files.iter().any(is_python);
            if holds_packages { src.text() } else { project.text() }
        };
        let top = Name::default();
        let mut roots: Vec<_> = base.folders.iter().chain([&top]).filter(is_project).map(sources).collect();
        roots.sort();
        roots
    }
}

impl Desk {
    /// Adds only what is missing.
    pub fn provide(&mut self, Needs { dependencies, python }: Needs) -> Result<()> {
        let repository = &self.site.repository;
        let mut mirror = Mirror::new(&repository.top, &self.root);
        for name in dependencies.iter().chain(&self.shared).filter(|name| !repository.is_private(name)) {
            mirror.add(name)?;
        }
        packages::fence(&self.site.worktrees()?, &mirror.own_packages)?;
        for name in mirror.made {
            self.state.given.insert(name.text(), Given { stamp: Stamp::of(&name.under(&self.root)), by_set_up: false });
        }
        self.state.python = python;
        Ok(())
    }

    pub fn sources(&self) -> Sources {
        let python = self.state.python.iter().map(|folder| Name::from(folder.as_str()).under(&self.root)).collect();
        Sources { top: self.site.repository.top.clone(), root: self.root.clone(), python }
    }
}

fn is_dependency(name: &[u8]) -> bool {
    name == b"node_modules"
        || name.starts_with(b".env")
        || is_one_of(FILES, name)
        || ENDINGS.split(' ').any(|ending| name.ends_with(ending.as_bytes()))
}

pub struct Sources {
    top: PathBuf,
    root: PathBuf,
    python: Vec<PathBuf>,
}

impl Sources {
    /// DSH may have been started with the project's virtual environment active, or through `npm run`.
    pub fn env(&self, host: &Env) -> Env {
        let moved = |path: PathBuf| {
            let twin = path.strip_prefix(&self.top).ok().map(|inner| self.root.join(inner));
            twin.filter(|twin| files::is_folder(twin)).unwrap_or(path)
        };
        let variable = |wanted: &str| {
            let found =
                host.iter().find(|(name, _)| *name == wanted || (cfg!(windows) && name.eq_ignore_ascii_case(wanted)));
            let first = self.python.iter().filter(|_| wanted == "PYTHONPATH").cloned();
            let rest = found.into_iter().flat_map(|(_, value)| std::env::split_paths(value)).map(moved);
            let value = std::env::join_paths(first.chain(rest)).ok()?.into_string().ok()?;
            let (name, old) = found.map_or((wanted, ""), |(name, old)| (name, old));
            (value != old).then(|| (name.to_owned(), value))
        };
        SEARCH_PATHS.into_iter().filter_map(variable).collect()
    }
}

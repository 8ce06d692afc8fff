//! The user's repository. Everything here only reads it.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, At, Name, native};
use super::git::{Call, Git, fields};
use super::litter;
use crate::config::{Env, Paths};
use crate::model::Result;

/// An untracked file over this size is in no snapshot: it is data that someone forgot to ignore.
const LARGEST_UNTRACKED: u64 = 100 << 20;
const MOST_UNTRACKED: usize = 100_000;

pub struct Repository {
    pub git: Git,
    pub top: PathBuf,
    /// A linked worktree has one of its own, and shares `common_dir`.
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub object_format: String,
    global_ignore: Option<PathBuf>,
    /// DSH's keys and state, where its home lies in the repository, as it may in one of dotfiles.
    private: Vec<Name>,
}

impl Repository {
    /// The repository that holds `dir`, and the way from its top to `dir`.
    pub fn around(dir: &Path, env: &Env) -> Result<Option<(Self, Name)>> {
        let has_git = |top: &Path| top.join(".git").is_file() || top.join(".git/HEAD").exists();
        if !dir.canonicalize().at(dir)?.ancestors().any(has_git) {
            return Ok(None);
        }
        let git = Git::find(env)?;
        // One question a call, since a path may hold a newline.
        let ask = |option: &str| -> Result<Vec<u8>> {
            let mut answer = git.call(dir, "rev-parse --path-format=absolute").arg(option).run()?;
            answer.pop();
            Ok(answer)
        };
        let top = match ask("--show-toplevel") {
            Err(refusal) if refusal.text.en.contains("not a git repository (or any") => return Ok(None),
            answer => native(&answer?),
        };
        let prefix = Name::from(ask("--show-prefix")?.strip_suffix(b"/").unwrap_or_default());
        let here = Name::from(".").join(&prefix.0).under(Path::new(""));
        if !prefix.0.is_empty() && git.call(&top, "check-ignore -q").arg(here).ask()?.0 {
            return Ok(None);
        }
        let configured = git.call(dir, "config -z --path core.excludesFile").ask()?.1;
        let config_home = env.get("XDG_CONFIG_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = env.get("HOME").or(env.get("USERPROFILE"));
        let default = config_home.or(home.map(|home| Path::new(home).join(".config")));
        let configured = fields(&configured).next().map(|path| top.join(native(path)));
        let dsh_home = env.get("DSH_HOME").map(PathBuf::from).or(home.map(|home| Path::new(home).join(".dsh")));
        let repository = Self {
            private: dsh_home.and_then(|dsh_home| private(&top, &dsh_home)).unwrap_or_default(),
            git_dir: native(&ask("--git-dir")?),
            common_dir: native(&ask("--git-common-dir")?),
            object_format: Name(ask("--show-object-format")?).text(),
            global_ignore: configured.or(default.map(|config| config.join("git/ignore"))),
            top,
            git,
        };
        Ok(Some((repository, prefix)))
    }

    pub fn call(&self, words: &'static str) -> Call {
        self.git.call(&self.top, words)
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        let (found, id) = self.call("rev-parse -q --verify HEAD^{commit}").ask()?;
        Ok(found.then(|| String::from_utf8_lossy(&id).trim_end().to_owned()))
    }

    /// The ignore rules that are not in the tree, weakest first.
    pub fn ignore_rules(&self) -> Vec<u8> {
        let sources = self.global_ignore.iter().cloned().chain([self.common_dir.join("info/exclude")]);
        sources.filter_map(|source| fs::read(source).ok()).collect::<Vec<_>>().join(&b'\n')
    }

    /// The tracked and untracked files, those of submodules and nested repositories too. Some may not exist.
    pub fn visible(&self) -> Result<Vec<Name>> {
        let mut names = self.visible_in(&Name::default())?;
        names.retain(|name| !self.is_private(name));
        Ok(names)
    }

    /// A copy in a slot would be out of reach of the sandbox's rules.
    pub fn is_private(&self, name: &Name) -> bool {
        self.private.iter().any(|private| name == private || name.is_in(private))
    }

    fn visible_in(&self, folder: &Name) -> Result<Vec<Name>> {
        let root = folder.under(&self.top);
        let call = |words| self.git.call(&root, words).env("GIT_DIR", root.join(".git")).env("GIT_WORK_TREE", &root);
        let (mut names, mut nested) = (Vec::new(), Vec::new());
        for entry in fields(&call("ls-files -z --stage").run()?) {
            let path = entry.iter().position(|byte| *byte == b'\t').map_or(entry, |tab| &entry[tab + 1..]);
            if entry.starts_with(b"160000") { &mut nested } else { &mut names }.push(folder.join(path));
        }
        let others = call("ls-files -z --others --exclude-standard --exclude=**/.dsh/worktrees/");
        let others = litter::DEPENDENCIES.split(' ').fold(others, |call, name| call.arg(format!("--exclude={name}")));
        let mut others = others.list()?;
        let marked = others.iter().filter(|name| litter::is_one_of(litter::MARKS, name.last())).map(Name::parent);
        let caches: Vec<_> = marked.filter(|cache| !cache.0.is_empty()).collect();
        others.retain(|name| !caches.iter().any(|cache| name.is_in(cache)));
        if others.len() > MOST_UNTRACKED {
            let (count, root) = (others.len(), root.display());
            return Err(error!(
                TooLarge,
                "{root} 中有 {count} 个未跟踪的文件。请把不属于项目的文件加入 .gitignore。",
                "{root} has {count} untracked files. Add those that are no part of the project to .gitignore."
            ));
        }
        for other in others {
            let found = other.under(&root).symlink_metadata();
            match other.0.strip_suffix(b"/") {
                // With a file for its `.git`, it is another checkout of something, not a part of this one.
                Some(inner) if files::is_folder(&other.under(&root).join(".git")) => nested.push(folder.join(inner)),
                None if litter::is_stub(&other, || found.as_ref().is_ok_and(|file| file.len() == 0)) => {}
                None if found.is_ok_and(|file| file.len() <= LARGEST_UNTRACKED) => names.push(folder.join(&other.0)),
                _ => {}
            }
        }
        nested.dedup();
        for inner in nested.iter().filter(|inner| files::look(&self.top, &inner.join(b".git")).is_some()) {
            names.extend(self.visible_in(inner)?);
        }
        Ok(names)
    }
}

fn private(top: &Path, dsh_home: &Path) -> Option<Vec<Name>> {
    let paths = Paths { home: dsh_home.canonicalize().ok()?.strip_prefix(top.canonicalize().ok()?).ok()?.into() };
    let name = |path: PathBuf| path.iter().fold(Name::default(), |name, part| name.join(part.as_encoded_bytes()));
    Some(paths.secrets().into_iter().chain([paths.storages()]).map(name).collect())
}

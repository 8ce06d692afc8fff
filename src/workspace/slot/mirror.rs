//! Lending a slot the user's dependencies, at the cost of a link for each package.
//!
//! A plain link to `node_modules` or a virtual environment would lead a workspace package or an editable install back
//! to the user's sources, and leave tools nowhere to write their caches. So the folders that hold packages are made
//! anew, small files are copied with the user's path replaced by the slot's, and links into the repository are turned
//! to the slot. Only the packages themselves, and large files, are links to the user's copies.
//!
//! The sandbox makes those read-only. Under full access nothing does: editing a file inside an installed package, as
//! `pip install --upgrade` does, changes the user's copy.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::packages;
use crate::model::Result;
use crate::workspace::files::{self, At, Name};
use crate::workspace::litter::{self, is_one_of};

const LARGEST_COPY: u64 = 1 << 20;
/// A folder with more files than this, such as a data set, has them linked.
const MOST_COPIES: usize = 1000;
const CACHES: &str = ".cache .vite .vite-temp .vitest .tmp __pycache__";
const NODE_FOLDERS: &str = ".bin";
const VENV_FOLDERS: &str = "bin Scripts lib lib64 Lib site-packages";

pub struct Mirror<'a> {
    top: &'a Path,
    root: &'a Path,
    /// The files and links made, other than those in dependency folders, which are litter anyway.
    pub made: Vec<Name>,
    /// The names under which Node finds the repository's own packages.
    pub own_packages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Node,
    Venv,
    /// A package that is copied whole.
    Package,
    Other,
}

impl<'a> Mirror<'a> {
    pub fn new(top: &'a Path, root: &'a Path) -> Self {
        Self { top, root, made: Vec::new(), own_packages: Vec::new() }
    }

    /// Does nothing if the user has no such file, or the slot has.
    pub fn add(&mut self, name: &Name) -> Result<()> {
        let (from, to) = (name.under(self.top), name.under(self.root));
        let Ok(found) = from.metadata() else { return Ok(()) };
        let is_taken = to.symlink_metadata().is_ok();
        let kind = match name.last() {
            b"node_modules" => Kind::Node,
            _ if litter::is_venv(&from) => Kind::Venv,
            _ => Kind::Other,
        };
        // A shared folder may be there already, for the sake of a `.gitkeep`.
        if is_taken && !(kind == Kind::Other && found.is_dir() && files::is_folder(&to)) {
            return Ok(());
        }
        files::make_dirs(self.root, &name.parent())?;
        if !found.is_dir() {
            self.made.push(name.clone());
            return self.file(&from, &to, true).at(&to);
        }
        let own = if kind == Kind::Node { packages::own(self.top, &from) } else { Vec::new() };
        let dependants = packages::dependants(&from, &own);
        self.own_packages.extend(own);
        self.folder(name, kind, &dependants)
    }

    fn folder(&mut self, folder: &Name, kind: Kind, dependants: &HashSet<PathBuf>) -> Result<()> {
        let (source, target) = (folder.under(self.top), folder.under(self.root));
        fs::create_dir_all(&target).at(&target)?;
        let entries: Vec<_> = fs::read_dir(&source).at(&source)?.flatten().collect();
        let copies = kind != Kind::Other || entries.len() <= MOST_COPIES;
        for entry in entries {
            let name = folder.join(entry.file_name().as_encoded_bytes());
            let (from, to, part) = (entry.path(), name.under(self.root), name.last());
            let found = entry.file_type().at(&from)?;
            if kind != Kind::Package && is_one_of(CACHES, part) {
                continue;
            }
            let inner = match kind {
                _ if !found.is_dir() => None,
                Kind::Node if dependants.contains(&from) => Some(Kind::Package),
                Kind::Node => (part.starts_with(b"@") || is_one_of(NODE_FOLDERS, part)).then_some(kind),
                Kind::Venv => {
                    let is_version = folder.last().starts_with(b"lib") && part.starts_with(b"py");
                    (is_version || is_one_of(VENV_FOLDERS, part)).then_some(kind)
                }
                Kind::Package => Some(kind),
                Kind::Other => files::is_folder(&to).then_some(kind),
            };
            if let Some(inner) = inner {
                self.folder(&name, inner, dependants)?;
            } else if to.symlink_metadata().is_err() {
                if found.is_symlink() { self.relink(&from, &to) } else { self.file(&from, &to, copies) }.at(&to)?;
                self.made.extend((kind == Kind::Other).then_some(name));
            }
        }
        Ok(())
    }

    fn file(&self, from: &Path, to: &Path, copies: bool) -> io::Result<()> {
        let small = from.metadata().ok().filter(|found| copies && found.is_file() && found.len() <= LARGEST_COPY);
        // One that cannot be read is linked too, and fails there as it does for the user.
        let Some((found, bytes)) = small.and_then(|found| Some((found, fs::read(from).ok()?))) else {
            return link(from, to);
        };
        let content = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => self.moved(&text).into_bytes(),
            Ok(binary) => binary.into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        let mut copy = fs::File::create_new(to)?;
        copy.set_permissions(found.permissions())?;
        io::Write::write_all(&mut copy, &content)
    }

    /// `text` with the repository's path replaced by the slot's, also as it is spelled in a string literal.
    fn moved(&self, text: &str) -> String {
        let (top, root) = (self.top.to_string_lossy(), self.root.to_string_lossy());
        let moved = replace_path(text, &top, &root);
        if top.contains('\\') {
            replace_path(&moved, &top.replace('\\', r"\\"), &root.replace('\\', r"\\"))
        } else {
            moved
        }
    }

    fn relink(&self, from: &Path, to: &Path) -> io::Result<()> {
        let written = fs::read_link(from)?;
        let target = resolve(&from.parent().unwrap_or(from).canonicalize()?, &written);
        let top = self.top.canonicalize()?;
        let Ok(inner) = target.strip_prefix(&top) else { return link(&target, to) };
        let twin = self.root.join(inner);
        // What the slot neither has nor is lent, such as an ignored folder, is still reached in the user's tree.
        let is_lent = inner.ancestors().any(|step| step.ends_with("node_modules") || litter::is_venv(&top.join(step)));
        if !is_lent && twin.symlink_metadata().is_err() {
            return link(&target, to);
        }
        let is_same = resolve(to.parent().unwrap_or(to), &written) == twin;
        link_as(if is_same { &written } else { &twin }, &target, to)
    }
}

/// Leaves alone a longer name that merely starts or ends the same.
fn replace_path(text: &str, old: &str, new: &str) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        if !text[..at].ends_with(is_name) && !text[at + old.len()..].starts_with(is_name) {
            result.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    result + &text[done..]
}

/// Where a link in `folder` points, without following the links on that way.
fn resolve(folder: &Path, written: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in folder.join(written).components() {
        if component == Component::ParentDir { _ = path.pop() } else { path.push(component) }
    }
    path
}

fn link(target: &Path, to: &Path) -> io::Result<()> {
    link_as(target, target, to)
}

/// `like` is the user's counterpart of the target, which tells Windows the kind of link to make.
fn link_as(target: &Path, like: &Path, to: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return (std::os::unix::fs::symlink(target, to), like).0;
    // Unlike a symbolic link, a junction needs no privilege.
    #[cfg(windows)]
    if like.is_dir() {
        junction::create(resolve(to.parent().unwrap_or(to), target), to)
    } else {
        fs::copy(like, to).map(drop)
    }
}

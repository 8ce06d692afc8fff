//! The two ways in which Node would get from a slot to the user's copy of one of the repository's own packages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::Result;
use crate::workspace::files::{self, Name, children};

/// The packages in `node_modules` that are links to sources in the repository.
pub fn own(top: &Path, node_modules: &Path) -> Vec<String> {
    let top = top.canonicalize().unwrap_or_else(|_| top.into());
    let is_source =
        |real: PathBuf| real.strip_prefix(&top).is_ok_and(|inner| !inner.iter().any(|part| part == "node_modules"));
    let links = installed(node_modules).filter(|path| path.is_symlink() && path.canonicalize().is_ok_and(is_source));
    links.map(|link| name(node_modules, &link)).collect()
}

/// The installed packages that depend on one of `own`, directly or through each other. Node resolves imports from a
/// package's real path, so these have to be copies.
pub fn dependants(node_modules: &Path, own: &[String]) -> HashSet<PathBuf> {
    let (mut pending, mut found) = (own.to_vec(), HashSet::new());
    if pending.is_empty() {
        return found;
    }
    let with_manifest = |folder: PathBuf| files::load(&folder.join("package.json")).map(|manifest| (folder, manifest));
    let mut others: Vec<(PathBuf, Value)> =
        installed(node_modules).filter(|path| !path.is_symlink()).filter_map(with_manifest).collect();
    while let Some(needed) = pending.pop() {
        let kinds = ["dependencies", "peerDependencies", "optionalDependencies"];
        for (folder, _) in
            others.extract_if(.., |(_, manifest)| kinds.iter().any(|kind| manifest[*kind].get(&needed).is_some()))
        {
            pending.push(name(node_modules, &folder));
            found.insert(folder);
        }
    }
    found
}

/// For a file that a member has deleted, Node looks further up, where the user's `node_modules` still has it. A package
/// of that name on the way, which exports nothing, ends the search.
pub fn fence(worktrees: &Path, own: &[String]) -> Result<()> {
    for package in own {
        let manifest = Name::from("node_modules").join(package.as_bytes()).join(b"package.json").under(worktrees);
        if !manifest.exists() {
            files::put(&manifest, br#"{"exports": {}}"#)?;
        }
    }
    Ok(())
}

fn installed(node_modules: &Path) -> impl Iterator<Item = PathBuf> {
    let is_scope = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    children(node_modules).flat_map(move |path| if is_scope(&path) { children(&path).collect() } else { vec![path] })
}

fn name(node_modules: &Path, package: &Path) -> String {
    package.strip_prefix(node_modules).unwrap_or(package).to_string_lossy().replace('\\', "/")
}

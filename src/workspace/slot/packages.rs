//! Installed Node packages that load one of the repository's own.
//!
//! Node resolves imports from a package's real path. Behind a link, such a package would find the user's sources.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::workspace::files::{self, children};

/// The folders in `node_modules` that depend on a workspace package, directly or through each other.
pub fn dependants(top: &Path, node_modules: &Path) -> HashSet<PathBuf> {
    let is_scope = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let packages =
        children(node_modules).flat_map(|path| if is_scope(&path) { children(&path).collect() } else { vec![path] });
    let (links, folders): (Vec<_>, Vec<_>) = packages.partition(|path| path.is_symlink());
    let name = |path: &Path| path.strip_prefix(node_modules).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let top = top.canonicalize().unwrap_or_else(|_| top.into());
    let is_source =
        |real: PathBuf| real.strip_prefix(&top).is_ok_and(|inner| !inner.iter().any(|part| part == "node_modules"));
    let mut pending: Vec<_> =
        links.iter().filter(|link| link.canonicalize().is_ok_and(is_source)).map(|link| name(link)).collect();
    if pending.is_empty() {
        return HashSet::new();
    }
    let mut others: Vec<(PathBuf, Value)> = folders
        .into_iter()
        .filter_map(|folder| files::load(&folder.join("package.json")).map(|manifest| (folder, manifest)))
        .collect();
    let mut found = HashSet::new();
    while let Some(needed) = pending.pop() {
        let kinds = ["dependencies", "peerDependencies", "optionalDependencies"];
        for (folder, _) in
            others.extract_if(.., |(_, manifest)| kinds.iter().any(|kind| manifest[*kind].get(&needed).is_some()))
        {
            pending.push(name(&folder));
            found.insert(folder);
        }
    }
    found
}

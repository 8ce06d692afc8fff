//! A hash of every file, for a folder outside git whose exact state matters.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::files::{self, At, Name};
use super::walk::Stamp;
use super::{Survey, blocking, litter};
use crate::model::{Result, TreeId};

const LARGEST_COPY: u64 = 1 << 30;

/// By path. What is under `.dsh/` is left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents(BTreeMap<String, (Stamp, String)>);

/// The size of what `source` holds, and its SHA-256 in hex.
pub fn sha256(mut source: impl Read) -> io::Result<(u64, String)> {
    let (mut context, mut buffer, mut size) = (Context::new(&SHA256), vec![0; 64 << 10], 0);
    while let read @ 1.. = source.read(&mut buffer)? {
        context.update(&buffer[..read]);
        size += read as u64;
    }
    Ok((size, context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()))
}

/// What cannot be read, such as a pipe or someone else's file, is known by its size and time.
fn hash(path: &Path, stamp: Stamp) -> String {
    let hashed = match std::fs::read_link(path) {
        Ok(target) => sha256(target.as_os_str().as_encoded_bytes()),
        Err(_) if path.is_file() => std::fs::File::open(path).and_then(sha256),
        Err(cause) => Err(cause),
    };
    hashed.map_or_else(|_| format!("{stamp:?}"), |(_, hash)| hash)
}

impl Contents {
    /// A file whose size and time are as in `earlier` is not read again.
    pub async fn take(dir: &Path, earlier: &Self) -> Result<Self> {
        let shown = dir.display();
        let survey = Survey::take(dir).await?.ok_or_else(|| {
            error!(
                TooLarge,
                "{shown} 不在 git 里，且有超过 50,000 个文件。请先 git init，并忽略不属于项目的文件",
                "{shown} is outside git and has over 50,000 files. Run git init, and ignore what is no part of the project"
            )
        })?;
        let (dir, earlier) = (dir.to_owned(), earlier.clone());
        blocking(move || {
            let entry = |(name, stamp): (Name, Stamp)| {
                let known = earlier.0.get(&name.text()).filter(|(then, _)| *then == stamp).cloned();
                (name.text(), known.unwrap_or_else(|| (stamp, hash(&name.under(&dir), stamp))))
            };
            Ok(Self(survey.0.into_iter().filter(|(name, _)| !name.is_in(&".dsh".into())).map(entry).collect()))
        })
        .await
    }

    pub fn fingerprint(&self) -> TreeId {
        let listing: String = self.0.iter().map(|(path, (_, hash))| format!("{hash} {path}\0")).collect();
        TreeId(sha256(listing.as_bytes()).map(|(_, hash)| hash).unwrap_or_default())
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn changed_since(&self, earlier: &Self) -> Vec<String> {
        let differs =
            |path: &&String| self.0.get(*path).map(|file| &file.1) != earlier.0.get(*path).map(|file| &file.1);
        let paths: std::collections::BTreeSet<_> = self.0.keys().chain(earlier.0.keys()).filter(differs).collect();
        paths.into_iter().cloned().collect()
    }

    /// Copies these files of `dir` to a new folder in its `.dsh/worktrees`, with links to its top-level dependencies.
    pub async fn copy(&self, dir: &Path) -> Result<tempfile::TempDir> {
        if self.0.values().map(|(stamp, _)| stamp.bytes).sum::<u64>() > LARGEST_COPY {
            return Err(error!(
                TooLarge,
                "不在 git 里的项目最多复制 1 GB", "At most 1 GB is copied of a project outside git"
            ));
        }
        let (dir, paths): (_, Vec<_>) = (dir.to_owned(), self.0.keys().cloned().collect());
        blocking(move || {
            let parent = super::worktrees(&dir)?;
            let copy = tempfile::Builder::new().prefix("copy-").tempdir_in(&parent).at(&parent)?;
            for name in paths.iter().map(|path| Name::from(path.as_str())) {
                let (from, to) = (name.under(&dir), name.under(copy.path()));
                files::make_dirs(copy.path(), &name.parent())?;
                match std::fs::read_link(&from) {
                    Ok(target) => link(&target, &to),
                    Err(_) if from.is_file() => files::copy_with_time(&from, &to).at(&from)?,
                    Err(_) => {}
                }
            }
            for name in litter::DEPENDENCIES.split(' ').filter(|name| dir.join(name).is_dir()) {
                link(&dir.join(name), &copy.path().join(name));
            }
            Ok(copy)
        })
        .await
    }
}

/// A link that cannot be made shows as a missing file to the command that needs it.
fn link(target: &Path, at: &Path) {
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(target, at);
    #[cfg(windows)]
    let _ = junction::create(target, at);
}

//! Files that only the user can read, written whole or not at all.

use std::fmt::Display;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::config::create_private_dir;
use crate::model::{Error, Result};

pub fn failed(path: &Path, cause: impl Display) -> Error {
    let path = path.display();
    error!(Storage, "无法读写 {path}：{cause}", "Cannot use {path}: {cause}")
}

/// Opens a file for writing without emptying it, making it and its folders if need be.
pub fn open(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.create(true).truncate(false).read(true).write(true).open(path)
}

/// Where [`replace`] writes first. The name is fixed, so that what a killed writer left can be found.
pub fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("tmp")
}

/// After a crash the file has its old content or its new one. A link keeps pointing at it.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let draft = draft_of(&target);
    let write = || {
        // A draft of someone else's may have other permissions. There is usually none to remove.
        let _ = std::fs::remove_file(&draft);
        let mut file = open(&draft)?;
        file.write_all(content)?;
        file.sync_all()?;
        std::fs::rename(&draft, &target)?;
        #[cfg(unix)]
        target.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
        io::Result::Ok(())
    };
    write().map_err(|cause| {
        // The write's own error is the one to report.
        let _ = std::fs::remove_file(&draft);
        failed(path, cause)
    })
}

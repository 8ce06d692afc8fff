//! Files that only the user may read.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::path::Path;

/// Creates `dir` and its missing parents, with mode 0700.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Replaces `path` in one step, with mode 0600. It is not synced, so it suits files that can be made again.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

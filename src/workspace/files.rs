//! Paths as git spells them, and file operations that follow no link.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::{create_private_dir, write_private};
use crate::model::Result;

/// A path below some root, with forward slashes. It need not be UTF-8. The empty name is the root itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub Vec<u8>);

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl From<&[u8]> for Name {
    fn from(name: &[u8]) -> Self {
        Self(name.into())
    }
}

impl Name {
    pub fn under(&self, root: &Path) -> PathBuf {
        if self.0.is_empty() { root.into() } else { root.join(native(&self.0)) }
    }

    pub fn join(&self, more: &[u8]) -> Self {
        if self.0.is_empty() { more.into() } else { Self([&self.0, &b"/"[..], more].concat()) }
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/').filter(|part| !part.is_empty())
    }

    pub fn last(&self) -> &[u8] {
        self.parts().next_back().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        self.0[..self.0.iter().rposition(|byte| *byte == b'/').unwrap_or(0)].into()
    }

    /// The folders on the way to it, outermost first, without the root.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.0.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(end, _)| self.0[..end].into())
    }

    pub fn is_in(&self, folder: &Self) -> bool {
        folder.0.is_empty() || self.0.strip_prefix(&folder.0[..]).is_some_and(|rest| rest.starts_with(b"/"))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }

    /// How it is reached from `folder`.
    pub fn seen_from(&self, folder: &Self) -> String {
        let common = self.parent().parts().zip(folder.parts()).take_while(|(ours, theirs)| ours == theirs).count();
        let up = folder.parts().skip(common).map(|_| &b".."[..]);
        up.chain(self.parts().skip(common)).fold(Self::default(), |name, part| name.join(part)).text()
    }

    /// The reverse of [`Self::seen_from`]. `None` if `path` leaves the root.
    pub fn follow(&self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self.clone(), |name, part| match part {
            "" | "." => Some(name),
            ".." => (!name.0.is_empty()).then(|| name.parent()),
            _ if cfg!(windows) && part.contains(['\\', ':']) => None,
            _ => Some(name.join(part.as_bytes())),
        })
    }
}

pub fn native(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).replace('/', "\\").into();
}

pub trait At<T> {
    /// Names the file in the error.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        let path = path.display();
        self.map_err(|cause| error!(Workspace, "无法读写 {path}：{cause}", "Cannot read or write {path}: {cause}"))
    }
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// What is at `name`, unless the way to it leads through a link.
pub fn look(root: &Path, name: &Name) -> Option<Metadata> {
    let found = name.under(root).symlink_metadata().ok()?;
    name.folders().all(|folder| is_folder(&folder.under(root))).then_some(found)
}

/// Whether git can hold it.
pub fn is_storable(found: &Metadata) -> bool {
    found.is_file() || found.is_symlink()
}

/// Makes `folder` and those on the way to it. Fails where one of them is a link or a file.
pub fn make_dirs(root: &Path, folder: &Name) -> Result<PathBuf> {
    for path in folder.folders().chain([folder.clone()]).map(|step| step.under(root)) {
        match fs::create_dir(&path) {
            Err(_) if is_folder(&path) => {}
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                let path = path.display();
                return Err(error!(
                    Workspace,
                    "{path} 必须是文件夹，不能是链接或文件", "{path} has to be a folder, not a link or a file"
                ));
            }
            outcome => outcome.at(&path)?,
        }
    }
    Ok(folder.under(root))
}

/// Removes whatever is at `path`, if anything. Of a link, only the link goes.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    if !found.is_dir() {
        // On Windows a link to a folder is removed as a folder.
        return fs::remove_file(path).or_else(|cause| fs::remove_dir(path).map_err(|_| cause)).at(path);
    }
    fs::remove_dir_all(path).or_else(|_| open_up(path).and_then(|()| fs::remove_dir_all(path))).at(path)
}

/// Some tools, such as Go's, leave folders that even their owner cannot write.
fn open_up(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    children(folder).filter(|child| is_folder(child)).try_for_each(|child| open_up(&child))
}

/// Nothing, for a folder that is missing.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn age(path: &Path) -> Duration {
    path.symlink_metadata().and_then(|found| found.modified()).ok().and_then(|at| at.elapsed().ok()).unwrap_or_default()
}

/// Writes a file of the store in one step.
pub fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), create_private_dir).and_then(|()| write_private(path, bytes)).at(path)
}

/// Like [`put`], for what has to outlast a power cut.
pub fn put_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    put(path, bytes)?;
    fs::File::options().write(true).open(path).and_then(|file| file.sync_all()).at(path)
}

pub fn save(path: &Path, record: &impl Serialize) -> Result<()> {
    put_synced(path, &serde_json::to_vec(record)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Git doubts an entry that is as new as its index, so a copy of an index must not look newer than it.
pub fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, mut copy) = (fs::File::open(from)?, fs::File::create(to)?);
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

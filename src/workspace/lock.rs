//! Locks that hold between threads and between processes. The system frees them when their holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::files::At;
use crate::config::create_private_dir;
use crate::model::Result;

pub struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).at(path),
        }
    }
}

fn open(path: &Path) -> Result<File> {
    path.parent().map_or(Ok(()), create_private_dir).at(path)?;
    File::options().create(true).truncate(false).write(true).open(path).at(path)
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing frees it too, but only once every child that is being started has closed its copy.
        let _ = self.0.unlock();
    }
}

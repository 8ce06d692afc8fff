use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
use tokio::io::AsyncReadExt;

use crate::model::Fault;

/// The largest picture that is sent to a model, in MiB.
const LARGEST: u64 = 20;

/// A picture in a format that models and browsers both read. Its type comes from its bytes, never from a name.
pub struct Picture {
    pub bytes: Vec<u8>,
    pub mime: &'static str,
    pub extension: &'static str,
}

impl Picture {
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        let format =
            infer::get(&bytes).filter(|format| matches!(format.extension(), "png" | "jpg" | "webp" | "gif"))?;
        Some(Self { bytes, mime: format.mime_type(), extension: format.extension() })
    }

    pub async fn load_all(paths: &[PathBuf]) -> Result<Vec<Self>, Fault> {
        try_join_all(paths.iter().map(|path| Self::load(path))).await
    }

    pub async fn load(path: &Path) -> Result<Self, Fault> {
        let (name, mut bytes) = (path.display(), Vec::new());
        let read = async {
            // Opening a named pipe would wait for ever.
            if !tokio::fs::metadata(path).await?.is_file() {
                return Ok(0);
            }
            tokio::fs::File::open(path).await?.take((LARGEST << 20) + 1).read_to_end(&mut bytes).await
        };
        let size = read.await.map_err(|cause| {
            fault!(Setup, "无法读取图片 {name}：{cause}", "The picture {name} cannot be read: {cause}")
        })?;
        Self::new(bytes).filter(|_| size as u64 <= LARGEST << 20).ok_or_else(|| {
            fault!(
                Setup,
                "{name} 必须是不超过 {LARGEST} MiB 的 PNG、JPEG、WebP 或 GIF 图片",
                "{name} must be a PNG, JPEG, WebP or GIF picture of at most {LARGEST} MiB"
            )
        })
    }

    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

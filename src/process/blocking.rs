use crate::model::Result;

/// Runs file, git or database work off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|cause| error!(Internal, "内部错误：{cause}", "Internal error: {cause}"))?
}

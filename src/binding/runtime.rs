//! The engine's threads.

use std::io;

use tokio::runtime::{Builder, Runtime};

/// The engine mostly waits. Work that blocks has threads of its own.
const WORKERS: usize = 2;

/// Only what is touched is backed by memory. An overflow would end the host, and debug builds come close to the usual 2 MiB.
const STACK: usize = 8 << 20;

pub fn start() -> io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    builder
        .worker_threads(WORKERS)
        .thread_stack_size(STACK)
        .thread_name("council")
        .on_thread_stop(return_memory)
        .enable_all()
        .build()
}

/// glibc gives each thread a heap that stays at its peak. A thread for blocking work stops when the engine has been
/// idle for a while, which is the time to hand the free pages back.
fn return_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointers, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

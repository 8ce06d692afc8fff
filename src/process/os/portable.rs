//! The process list of macOS and Windows. They have no parent-death signal: the next start sweeps instead.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::process::tree::{Identity, Listed, Mark};

/// Start times are dates here, so they need no boot to go with them.
pub fn boot() -> String {
    String::new()
}

pub fn started(pid: u32) -> Option<u64> {
    with_process(pid, sysinfo::Process::start_time)
}

/// The live processes that started no earlier than `since`.
pub fn list(since: u64, mark: Mark) -> Vec<Listed> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let recent = system.processes().values().filter(|process| process.start_time() >= since);
    let recent: Vec<Pid> =
        recent.filter(|process| process.status() != ProcessStatus::Zombie).map(|p| p.pid()).collect();
    let environment = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&recent), true, environment);

    let assignment = mark.assignment();
    let listed = recent.iter().filter_map(|pid| system.process(*pid)).map(|process| Listed {
        identity: Identity { pid: process.pid().as_u32(), started: process.start_time() },
        parent: process.parent().map_or(0, Pid::as_u32),
        marked: process.environ().iter().any(|entry| *entry == *assignment),
    });
    listed.collect()
}

pub(super) fn with_process<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, ProcessRefreshKind::nothing());
    system.process(pid).map(read)
}

pub struct Guardian;

impl Guardian {
    pub fn start(_mark: Mark) -> Option<Self> {
        None
    }
}

//! The thread that owns one process. The parent-death signal fires when the *thread* that spawned a process ends, so
//! a pool's threads will not do: this one stays until the whole tree is gone.

use std::process::{self, Stdio};
use std::{io, thread};

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::ledger::{Entry, Leftover};
use super::tree::{Mark, Tree};
use super::{Child, Command, Pipes, Supervisor, os};

pub async fn start(supervisor: &Supervisor, command: Command, place: TaskTrackerToken) -> io::Result<(Child, Pipes)> {
    let (started, pipes) = oneshot::channel();
    let (exited, exit) = watch::channel(None);
    let ending = supervisor.closing.child_token();
    let child = Child { ending: ending.clone(), exit };
    let (supervisor, runtime) = (supervisor.clone(), Handle::current());

    thread::Builder::new().name("council-keeper".into()).spawn(move || {
        let _place = place;
        // Dropped before the place and after all else, which tells the `Child` that nothing is left.
        let exited = exited;
        let mark = Mark::random();
        let _guardian = os::Guardian::start(mark);
        // A failed send means that the caller has gone, and then its dropped `Child` has set `ending`.
        let mut process = match launch(command, mark) {
            Ok(process) => process,
            Err(cause) => return drop(started.send(Err(cause))),
        };
        let tree = Tree::new(process.id(), mark);
        let _entry = Entry::write(&supervisor, &Leftover::Tree { boot: os::boot(), tree });
        let pipes = take_pipes(&mut process, &runtime);

        // Waiting on a thread needs no SIGCHLD handler, which would compete with the host's own.
        thread::scope(|scope| {
            let waiter = thread::Builder::new().name("council-waiter".into()).spawn_scoped(scope, || {
                exited.send_replace(Some(process.wait().map(os::exit).unwrap_or_default()));
                ending.cancel();
            });
            drop(started.send(waiter.and(pipes)));
            runtime.block_on(ending.cancelled());
            tree.end();
        });
    })?;
    Ok((child, pipes.await.map_err(io::Error::other)??))
}

fn launch(command: Command, mark: Mark) -> io::Result<process::Child> {
    let (program, arguments) = command.argv.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
    let mut native = process::Command::new(program);
    native.args(arguments).current_dir(&command.cwd);
    native.env_clear().envs(&command.env).env(Mark::VARIABLE, mark.to_string());
    native.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    os::prepare(&mut native, mark, command.piped_secret)?;
    native.spawn()
}

fn take_pipes(process: &mut process::Child, runtime: &Handle) -> io::Result<Pipes> {
    let _context = runtime.enter();
    let pipes = process.stdin.take().zip(process.stdout.take()).zip(process.stderr.take());
    let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    Ok(Pipes {
        stdin: ChildStdin::from_std(stdin)?,
        stdout: ChildStdout::from_std(stdout)?,
        stderr: ChildStderr::from_std(stderr)?,
    })
}

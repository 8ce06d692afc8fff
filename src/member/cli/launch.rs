//! Finding a CLI, and saying why it cannot start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::config::set_proxy;
use crate::member::{Job, Members};
use crate::model::Fault;
use crate::process::{Command, environment, find_program};

#[derive(Clone, Copy)]
pub struct Cli {
    pub name: &'static str,
    pub product: &'static str,
    /// The variable that names the program.
    pub variable: &'static str,
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Cli {
    /// The program with no arguments yet, in the job's directory: the one that the user named, else `bundled`, else
    /// the one in `PATH`.
    pub fn command(self, members: &Members, job: &Job, bundled: Option<PathBuf>) -> Result<Command, Fault> {
        let named = members.env.get(self.variable).map(|path| path.trim()).filter(|path| !path.is_empty());
        let program = named.map(PathBuf::from).or(bundled).unwrap_or_else(|| self.name.into());
        let argv = find_program(&program, &members.env).ok_or_else(|| self.missing(&program.display()))?;
        command_in(members, job, argv)
    }

    pub fn missing(self, detail: &dyn fmt::Display) -> Fault {
        let Self { name, product, variable } = self;
        fault!(
            MissingCli,
            "未找到 {name} CLI（{detail}）。安装 {product}，或用环境变量 {variable} 指定绝对路径。",
            "The {name} CLI was not found ({detail}). Install {product}, or set {variable} to its absolute path."
        )
    }
}

/// `argv` in the job's directory, with the variables that any member gets.
pub fn command_in(members: &Members, job: &Job, argv: Vec<OsString>) -> Result<Command, Fault> {
    if !job.dir.is_dir() {
        let dir = job.dir.display();
        return Err(fault!(
            Setup,
            "工作目录 {dir} 不存在。请创建它，或修改成员的目录。",
            "The directory {dir} does not exist. Create it, or change the member's directory."
        ));
    }
    let mut env = environment(&members.env);
    env.extend(job.env.clone());
    set_proxy(&mut env, job.proxy.as_deref());
    Ok(Command::new(argv, &job.dir, env))
}

pub fn cannot_prepare(path: &Path, cause: &io::Error) -> Fault {
    let path = path.display();
    fault!(
        Setup,
        "无法写入 {path}：{cause}。请检查磁盘空间和权限。",
        "{path} cannot be written: {cause}. Check the disk's space and permissions."
    )
}

pub fn no_sandbox(cli: Cli, cause: &str) -> Fault {
    let product = cli.product;
    fault!(
        NoSandbox,
        "{product} 的沙箱不可用，成员没有启动（{cause}）。请更新 {product}；在 Linux 上安装 bubblewrap 和 socat\
         （如 apt install bubblewrap socat）并允许非特权用户命名空间。也可以改用内置（deepseek）成员。",
        "{product} has no working sandbox, so the member did not start ({cause}). Update {product}; on Linux, install \
         bubblewrap and socat (such as apt install bubblewrap socat) and allow unprivileged user namespaces. Or use a \
         built-in (deepseek) member."
    )
}

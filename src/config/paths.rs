use std::path::PathBuf;

/// Where our files are, under `$DSH_HOME`.
#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
}

impl Paths {
    pub fn storages(&self) -> PathBuf {
        self.home.join("storages")
    }

    pub fn roster(&self) -> PathBuf {
        self.storages().join("council.json")
    }

    pub fn database(&self) -> PathBuf {
        self.storages().join("council.db")
    }

    /// Copies of the JavaScript plugin's files, made before they are imported. They hold its keys.
    pub fn backups(&self) -> PathBuf {
        self.storages().join("council-backup")
    }

    /// Each engine's lock file and its list of processes.
    pub fn owners(&self) -> PathBuf {
        self.storages().join("council-owners")
    }

    pub fn images(&self) -> PathBuf {
        self.storages().join("council-images")
    }

    /// Reports too long for a receipt or a prompt.
    pub fn reports(&self) -> PathBuf {
        self.storages().join("council-reports")
    }

    /// The private `CODEX_HOME`. Stored Codex conversation ids, imported ones too, refer to threads in it.
    pub fn codex_home(&self) -> PathBuf {
        self.storages().join("council-codex")
    }

    /// Where the user's MCP servers run.
    pub fn mcp_home(&self) -> PathBuf {
        self.storages().join("council-mcp")
    }

    pub fn claude_home(&self) -> PathBuf {
        self.storages().join("council-claude")
    }

    /// A folder for each ACP agent, with its sessions and its login.
    pub fn acp_homes(&self) -> PathBuf {
        self.storages().join("council-acp")
    }

    /// Files and folders that may hold keys. Members cannot read them.
    pub fn secrets(&self) -> Vec<PathBuf> {
        let home = [".credentials.yaml", ".env", "profiles"].map(|name| self.home.join(name));
        home.into_iter().chain([self.roster(), self.backups(), self.acp_homes()]).collect()
    }
}

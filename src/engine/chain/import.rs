//! Taking over the rounds that dsh-workflow left in a project. Its file is only read.

use std::path::Path;

use crate::engine::{Core, blocking};
use crate::flow::chain::import;
use crate::model::Result;
use crate::store::{old_state_path, read_object, unreadable};

impl Core {
    /// Costs one `stat` where there is no such file. Rounds that are stored already stay as they are.
    pub(super) async fn import_rounds(&self, project: &Path) -> Result<()> {
        let (path, dir) = (old_state_path(project), project.to_owned());
        let Ok(file) = path.symlink_metadata() else { return Ok(()) };
        let stamp = format!("{} {:?}", file.len(), file.modified().ok());
        let known = (dir.clone(), stamp.clone());
        if self.read(move |tables| tables.has_imported(&known.0, &known.1)).await? {
            return Ok(());
        }
        let read = blocking(move || {
            let Some((_, fields)) = read_object(&path)? else { return Ok(Vec::new()) };
            import::rounds(fields.into()).map_err(|cause| unreadable(&path, &cause))
        });
        let mut rounds = read.await?;
        // That plugin kept nothing of the files, so changes count from now.
        for t0 in rounds.iter_mut().filter(|(_, open)| *open).filter_map(|(round, _)| round.baseline.as_mut()) {
            t0.fingerprint = Some(self.anchor(project).await?);
        }
        self.write(move |tables| {
            let mut whole = true;
            for (round, open) in &rounds {
                match tables.chain_round(&dir, Some(&round.id))? {
                    Some(_) => {}
                    // It comes in when the round of ours has closed.
                    None if *open && tables.chain_round(&dir, None)?.is_some() => whole = false,
                    None => tables.add_chain_round(&dir, round, *open)?,
                }
            }
            if whole { tables.mark_imported(&dir, &stamp) } else { Ok(()) }
        })
        .await?;
        self.show_latest(project).await;
        Ok(())
    }
}

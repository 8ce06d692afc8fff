//! The routes of budgets and of plan approval. No tool leads to them: they are the user's.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Request;
use crate::engine::Core;
use crate::model::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BudgetEdit {
    scope: Scope,
    id: String,
    cap: Option<Cap>,
    #[serde(default)]
    reset: bool,
}

impl Core {
    pub(super) async fn read_budget(self: &Arc<Self>, request: &Request) -> Result<Value> {
        let scope = decode(json!(request.param("scope")?))?;
        let accounts = self.accounts_with(&Account::new(scope, request.param("id")?)).await?;
        Ok(json!({"meters": self.meters(&accounts)}))
    }

    pub(super) async fn edit_budget(self: &Arc<Self>, request: &Request) -> Result<Value> {
        let BudgetEdit { scope, id, cap, reset } = request.body()?;
        let account = Account::new(scope, &id);
        let accounts = self.accounts_with(&account).await?;
        if let Some(cap) = cap {
            self.set_cap(&account, cap).await?;
        }
        if reset {
            self.change_book(&account, |book| book.spent = Spent::default()).await?;
        }
        Ok(json!({"meters": self.meters(&accounts)}))
    }

    /// The account, after the others that pay for it if it is a run's. They are opened.
    async fn accounts_with(self: &Arc<Self>, account: &Account) -> Result<Vec<Account>> {
        let snapshot = self.fresh().await.sound()?;
        let accounts = match account.scope {
            Scope::Run => {
                let id = RunId(account.id.clone());
                let missing = error!(NotFound, "没有 id 为 {id} 的任务", "No run has the id {id}");
                Account::all_of(&self.read(move |tables| tables.head(&id)).await?.ok_or(missing)?.view)
            }
            Scope::Group => snapshot.roster.group(&account.id.as_str().into()).map(|_| vec![account.clone()])?,
            Scope::Team => vec![account.clone()],
        };
        self.open_accounts(&accounts).await?;
        Ok(accounts)
    }

    pub(super) async fn edit_plan(self: &Arc<Self>, request: &Request) -> Result<Value> {
        let (id, seen) = (request.field("runId")?, request.field("revision")?);
        let mut edit = request.body.as_object().cloned().unwrap_or_default();
        edit.retain(|name, _| name != "runId" && name != "revision");
        let edit = decode(edit.into())?;
        Ok(json!({"runId": id, "proposal": self.act(&id, move |course| course.edit_plan(seen, edit)).await?}))
    }

    pub(super) async fn approve_plan(self: &Arc<Self>, request: &Request) -> Result<Value> {
        // An edit that is sent along must not be dropped in silence while the old plan starts.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        struct Approval {
            run_id: RunId,
            revision: Option<u32>,
        }
        let Approval { run_id, revision } = request.body()?;
        self.act(&run_id, move |course| course.approve_plan(revision)).await?;
        Ok(json!({"runId": run_id}))
    }
}

//! `team_budget`: the limits of a session in team mode.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::engine::Core;
use crate::engine::served::Caller;
use crate::flow::team::budget::TeamBudget;
use crate::model::*;
use crate::ports::HostRequest;

const OPTIONS: [&str; 2] = ["同意 Allow", "拒绝 Deny"];

impl Core {
    async fn team_book(&self, session: &SessionId) -> Result<(Meter, Book)> {
        let accounts = [Account::new(Scope::Team, &session.0)];
        self.open_accounts(&accounts).await?;
        Ok((self.meters(&accounts).remove(0), self.budgets.book(&accounts[0])))
    }

    /// Refuses a new role run at the cap. Otherwise returns the role's `maxTokens`, if `team_budget` has set it.
    pub(in crate::engine) async fn admit_role(&self, session: &SessionId, tool: &str) -> Result<Option<u32>> {
        let (meter, book) = self.team_book(session).await?;
        if meter.reached {
            let lead = text!("没有开始，只有用户能提高上限", "Not started, and only the user can raise the cap");
            return Err(Error { code: Code::BudgetExceeded, text: lead.because(&meter.complaint()) });
        }
        Ok(book.max_tokens.get(tool).copied())
    }

    pub(in crate::engine) async fn team_budget(
        self: &Arc<Self>,
        caller: &Caller,
        asked: TeamBudget,
        abort: &CancellationToken,
    ) -> Result<Value> {
        let session = &caller.session;
        if asked != TeamBudget::default() {
            if caller.member.is_some() {
                return Err(error!(NotCaptain, "只有主会话能修改预算", "Only the root session can change the budget"));
            }
            asked.check()?;
            let (meter, _) = self.team_book(session).await?;
            if asked.raises(meter.cap) {
                self.ask_for_more(session, &meter, asked.max_total_tokens, abort).await?;
            }
            self.change_book(&meter.account, move |book| asked.apply(book)).await?;
        }
        let (Meter { cap, spent, .. }, book) = self.team_book(session).await?;
        self.slots.resize(session, book.slot_count());
        let ((running, queued), limit) = (self.slots.count(session), cap.tokens.unwrap_or(0));
        Ok(json!({
            "maxConcurrent": book.slot_count(), "maxTotalTokens": limit, "maxTokens": book.max_tokens,
            "used": spent.tokens, "remaining": (limit > 0).then(|| limit.saturating_sub(spent.tokens.unsigned_abs())),
            "running": running, "queued": queued,
        }))
    }

    async fn ask_for_more(
        &self,
        session: &SessionId,
        meter: &Meter,
        tokens: Option<u64>,
        abort: &CancellationToken,
    ) -> Result<()> {
        let words = |tokens| Cap { tokens, usd: None }.words();
        let (old, new, used) = (words(meter.cap.tokens), words(tokens), meter.spent.tokens);
        let question = self.host.ask::<Option<String>>(HostRequest::Ask {
            session_id: session.clone(),
            question: format!("把团队预算从 {old} 提高到 {new}？ Raise the team's budget from {old} to {new}?"),
            detail: format!("这是模型提出的。已用 {used} tokens。\n\nThe model asks for this. {used} tokens are used."),
            options: OPTIONS.map(String::from).into(),
        });
        if !self.headless
            && matches!(abort.run_until_cancelled(question).await, Some(Ok(Some(answer))) if answer == OPTIONS[0])
        {
            return Ok(());
        }
        Err(error!(
            ConfirmRequired,
            "提高上限需要用户同意，而用户没有同意。上限仍是 {old}",
            "Raising the cap needs the user's approval, which was not given. It is still {old}"
        ))
    }
}

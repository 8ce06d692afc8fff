//! The card that a run shows at its cap.

use std::sync::Arc;

use tokio_util::sync::DropGuard;

use crate::engine::Core;
use crate::flow::course::Target;
use crate::model::*;
use crate::ports::HostRequest;

const STOP: &str = "停止 Stop";

/// Dropping it withdraws the card. One that the user has closed is not shown again for the same cap.
#[derive(Default)]
pub(in crate::engine) struct Card(Option<(Account, Cap, DropGuard)>);

impl Card {
    /// Shows or withdraws the card, as the run's hold calls for.
    pub fn follow(&mut self, core: &Arc<Core>, run: &RunView) {
        let meter = match &run.hold {
            Some(Hold::Budget { meter }) if !core.headless => meter,
            _ => return self.0 = None,
        };
        if self.0.as_ref().is_some_and(|(account, cap, _)| (account, cap) == (&meter.account, &meter.cap)) {
            return;
        }
        let (withdrawn, core, run) = (core.closing.child_token(), core.clone(), run.clone());
        let account = meter.account.clone();
        self.0 = Some((account.clone(), meter.cap, withdrawn.clone().drop_guard()));
        core.tasks.clone().spawn(async move {
            let Some(meter) = core.reached(&Account::all_of(&run)).filter(|meter| meter.account == account) else {
                return;
            };
            let done = match withdrawn.run_until_cancelled(core.ask_to_raise(&run.session_id, &meter)).await {
                Some(Ok(Some(true))) => core.set_cap(&account, meter.raised()).await,
                Some(Ok(Some(false))) => return core.stop_at_cap(&run.session_id, &meter).await,
                Some(Err(cause)) => Err(cause),
                Some(Ok(None)) | None => Ok(()),
            };
            if let Err(cause) = done {
                core.host.log(format!("{} waits until its cap is raised in the page: {cause}", run.run_id));
            }
        });
    }
}

impl Core {
    /// Absent if the user chose neither.
    async fn ask_to_raise(&self, session: &SessionId, meter: &Meter) -> Result<Option<bool>> {
        let (Text { zh, en }, cap) = (meter.complaint(), meter.raised().words());
        let raise = format!("提高到 Raise to {cap}");
        let answer: Option<String> = self
            .host
            .ask(HostRequest::Ask {
                session_id: session.clone(),
                question: format!("{zh}。 {en}."),
                detail: "工作已暂停，文件和对话都保留着。要填别的数额，请关掉这张卡片，在页面里修改。\n\n\
                         The work is paused, with its files and conversations kept. For another amount, close this card \
                         and set it in the page."
                    .into(),
                options: vec![raise.clone(), STOP.into()],
            })
            .await?;
        Ok(answer.filter(|answer| *answer == raise || answer == STOP).map(|answer| answer == raise))
    }

    async fn stop_at_cap(&self, session: &SessionId, meter: &Meter) {
        let line = text!("用户选择了停止", "The user chose to stop").because(&meter.complaint());
        let mut runs = self.runs_of(Some(session));
        runs.retain(|run| run.accounts.contains(&meter.account));
        for run in runs {
            let line = line.clone();
            let spends = run.act(|course| {
                // A plan that waits for approval costs nothing, and stopping its run would throw it away.
                let spends = course.run.head.view.proposal.is_none();
                course.run.head.warnings.extend(spends.then_some(line));
                Ok(spends)
            });
            if !matches!(spends.await, Ok(false)) {
                run.cancel(Target::Run).await;
            }
        }
    }
}

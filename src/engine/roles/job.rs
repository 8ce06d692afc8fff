//! A run in the background as one of the host's jobs, which `job_output` reads and `job_kill` stops.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::engine::Core;
use crate::engine::handle::Handle;
use crate::flow::course::Target;
use crate::flow::roles::result;
use crate::model::*;
use crate::ports::{HostRequest, Inbound, JobEnd, JobReport};

impl Core {
    /// The host tells the session's agent when a job ends. Where it has no room for one, we do.
    pub(super) async fn as_job(self: &Arc<Self>, run: Handle, label: &str) -> Value {
        let mut exchange = self.host.open(HostRequest::Job { session_id: run.session.clone(), label: label.into() });
        let job = match exchange.next().await {
            Inbound::Report { value } => decode(value).ok(),
            Inbound::Reply { .. } | Inbound::Failure { .. } => None,
        };
        let job = if let Some(JobReport::Started { id }) = job { Some(id) } else { None };
        let reply = without_nulls(json!({"kind": "background", "jobId": job, "runId": run.id}));
        self.in_background(|core| async move {
            tokio::select! {
                _ = run.ended() => {}
                // The only report after the first is a kill.
                Inbound::Report { .. } = exchange.next(), if job.is_some() => { run.cancel(Target::Run).await; }
            }
            let (status, text) = match core.run(&run.id).await {
                Ok(done) if done.head.view.cancelled => ("killed", result::notice(&done)),
                Ok(done) if done.head.view.acceptance_status.is_some_and(Acceptance::accepted) => {
                    ("completed", result::notice(&done))
                }
                Ok(done) => ("failed", result::notice(&done)),
                Err(cause) => ("failed", cause.text.en),
            };
            if job.is_some() {
                exchange.send(json!(JobEnd { status, result: text }));
                while let Inbound::Report { .. } = exchange.next().await {}
            } else if let Err(cause) = core
                .host
                .ask::<()>(HostRequest::Wake { session_id: run.session, summary: preview(&text, 80), text })
                .await
            {
                core.host.log(format!("the end of {} could not be announced: {cause}", run.id));
            }
        });
        reply
    }
}

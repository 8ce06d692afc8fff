//! Sends what happens to the open pages, as server-sent events.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::live::Live;
use crate::member::Activity;
use crate::model::*;
use crate::ports::{Host, Outbound};
use crate::store::Rev;

/// Text goes out at once. What arrives within this time after it shares the next event.
const GATHER: Duration = Duration::from_millis(16);

pub(super) type Key = (RunId, AttemptId);

pub(super) struct Feed {
    host: Host,
    inner: Mutex<Inner>,
    news: Notify,
}

#[derive(Default)]
struct Inner {
    streams: HashMap<u32, SessionId>,
    live: HashMap<Key, Live>,
}

impl Record {
    fn key(&self) -> Key {
        (self.run_id.clone(), self.attempt)
    }
}

impl Feed {
    pub fn new(host: Host) -> Self {
        Self { host, inner: Mutex::default(), news: Notify::new() }
    }

    pub async fn pump(&self) {
        loop {
            self.news.notified().await;
            self.flush(&mut self.inner.lock());
            tokio::time::sleep(GATHER).await;
        }
    }

    fn flush(&self, inner: &mut Inner) {
        let mut batches: HashMap<SessionId, Batch> = HashMap::new();
        for live in inner.live.values_mut() {
            live.drain_into(batches.entry(live.session.clone()).or_default());
        }
        for (session, batch) in batches.into_iter().filter(|(_, batch)| *batch != Batch::default()) {
            self.send(inner.watching(&session), None, batch);
        }
    }

    /// Only events that follow a commit have an id. A page that resumes gets running bubbles whole.
    fn send(&self, streams: Vec<u32>, rev: Option<Rev>, batch: Batch) {
        if streams.is_empty() {
            return;
        }
        let id = rev.map_or(String::new(), |rev| format!("id: {rev}\n"));
        let text = match serde_json::to_string(&Batch { now: now(), ..batch }) {
            Ok(data) => format!("{id}data: {data}\n\n"),
            Err(cause) => return self.host.log(format!("an event could not be sent: {cause}")),
        };
        streams.into_iter().for_each(|stream| self.host.send(Outbound::Frame { stream, text: text.clone() }));
    }

    /// Announces a commit. Its records that have not ended become live, and those that have stop being so.
    pub fn publish(&self, session: &SessionId, rev: Option<Rev>, batch: Batch) {
        let mut inner = self.inner.lock();
        for record in &batch.records {
            match record.ended_at {
                None => inner.live.insert(record.key(), Live::new(session.clone(), record.clone())),
                Some(_) => inner.live.remove(&record.key()),
            };
        }
        self.send(inner.watching(session), rev, batch);
    }

    pub fn state_changed(&self) {
        self.broadcast(Batch { state_changed: true, ..Batch::default() });
    }

    pub fn broadcast(&self, batch: Batch) {
        let streams = self.inner.lock().streams.keys().copied().collect();
        self.send(streams, None, batch);
    }

    /// Returns whether this is the first sign that the model has had its prompt.
    pub fn report(&self, key: &Key, activity: Activity) -> bool {
        let mut inner = self.inner.lock();
        let Some(live) = inner.live.get_mut(key) else { return false };
        let had_spoken = live.record.spoke();
        if live.apply(activity, now()) {
            self.news.notify_one();
        }
        !had_spoken && live.record.spoke()
    }

    pub fn place(&self, key: &Key, worktree: Option<Worktree>) -> Option<Record> {
        let mut inner = self.inner.lock();
        let record = &mut inner.live.get_mut(key)?.record;
        record.worktree = worktree;
        Some(record.clone())
    }

    pub fn roles_at_work(&self, session: &SessionId) -> Vec<&'static str> {
        self.inner
            .lock()
            .live
            .values()
            .filter(|live| live.session == *session)
            .filter_map(|live| live.record.role_tool())
            .collect()
    }

    pub fn record(&self, key: &Key) -> Option<Record> {
        self.inner.lock().live.get(key).map(|live| live.record.clone())
    }

    /// The run's live records that have changed since the last time this was asked.
    pub fn unsaved(&self, run: &RunId) -> Vec<Record> {
        let mut inner = self.inner.lock();
        let own = inner.live.values_mut().filter(|live| live.record.run_id == *run);
        own.filter_map(|live| std::mem::take(&mut live.unsaved).then(|| live.record.clone())).collect()
    }

    /// Ends the run's live records without a commit, and returns them.
    pub fn abandon(&self, run: &RunId) -> Vec<Record> {
        self.inner.lock().live.extract_if(|key, _| key.0 == *run).map(|(_, live)| live.record).collect()
    }

    /// Brings stored records up to date. Deltas are flushed first, so that none repeats what they now hold.
    pub fn refresh(&self, records: &mut [Record]) {
        self.refresh_in(&mut self.inner.lock(), records);
    }

    fn refresh_in(&self, inner: &mut Inner, records: &mut [Record]) {
        self.flush(inner);
        for record in records.iter_mut().filter(|record| record.ended_at.is_none()) {
            inner.live.get(&record.key()).inspect(|live| record.clone_from(&live.record));
        }
    }

    pub fn subscribe(&self, stream: u32, session: SessionId, rev: Rev, mut first: Batch) {
        let mut inner = self.inner.lock();
        self.refresh_in(&mut inner, &mut first.records);
        inner.streams.insert(stream, session);
        self.send(vec![stream], Some(rev), first);
    }

    pub fn unsubscribe(&self, stream: u32) {
        self.inner.lock().streams.remove(&stream);
    }
}

impl Inner {
    fn watching(&self, session: &SessionId) -> Vec<u32> {
        self.streams.iter().filter(|(_, own)| *own == session).map(|(stream, _)| *stream).collect()
    }
}

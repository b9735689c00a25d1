//! Keeps a blocking transfer from returning while the driver may still use the caller's memory.
//!
//! Some such transfers are enqueued without blocking, and waited for afterwards. That wait can fail,
//! or a panic can skip it.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{process, thread};

use super::Lane;
use crate::driver::event::EventStatus;
use crate::exec::event::Event;

/// How long a driver may fail every question about a command.
const PATIENCE: Duration = Duration::from_secs(5);

/// Borrowed host memory that the last command of a queue uses. Dropping it waits for that command.
///
/// If the driver cannot say whether the command has ended, that aborts the process: neither an error
/// nor a panic could keep the memory from being reused.
pub(super) struct HostLoan<'a> {
    /// `None` once the command is known to have ended.
    lane: Option<&'a Arc<Lane>>,
    event: Option<Event>,
}

impl<'a> HostLoan<'a> {
    pub(super) fn new(lane: &'a Arc<Lane>) -> Self {
        Self {
            lane: Some(lane),
            event: None,
        }
    }

    pub(super) fn ends_with(&mut self, event: &Event) {
        self.event = Some(event.clone());
    }

    /// The command has ended.
    pub(super) fn end(mut self) {
        self.lane = None;
    }

    /// Whether the command has ended, if the driver can say. It may wait for that.
    fn has_ended(&self, lane: &Arc<Lane>) -> Option<bool> {
        match self.event.as_ref().map(|event| event.handle().status()) {
            Some(Ok(status)) => {
                let _ = lane.flush();
                Some(matches!(
                    status,
                    EventStatus::Complete | EventStatus::Failed(_)
                ))
            }
            _ => {
                let is_finished = lane.finish().is_ok() || lane.handle.finish().is_ok();
                (is_finished || lane.device().platform().quirks().loses_contexts).then_some(true)
            }
        }
    }
}

impl Drop for HostLoan<'_> {
    fn drop(&mut self) {
        let Some(lane) = self.lane else { return };
        let mut answered = Instant::now();
        loop {
            match self.has_ended(lane) {
                Some(true) => return,
                Some(false) => answered = Instant::now(),
                None if answered.elapsed() > PATIENCE => break,
                None => {}
            }
            thread::sleep(Duration::from_millis(1));
        }
        eprintln!(
            "cl-runtime: the OpenCL driver cannot say whether a transfer still uses this program's memory; aborting"
        );
        process::abort();
    }
}

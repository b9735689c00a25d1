//! The times of a command, as a profiler gets them.

use std::time::Duration;

/// When a command passed each stage, on its device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timestamps {
    /// When it was enqueued.
    pub queued: Duration,
    /// When it was sent to the device.
    pub submitted: Duration,
    /// When it began to run.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
}

impl Timestamps {
    /// How long the command ran.
    pub fn duration(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }
}

/// A command whose times are known once it has ended.
pub(crate) trait Timed: Send + Sync {
    fn has_ended(&self) -> bool;
    /// Blocks until it has ended.
    fn wait(&self);
    /// `None` if it failed.
    fn times(&self) -> Option<Timestamps>;
}

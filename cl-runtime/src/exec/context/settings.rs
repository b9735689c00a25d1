//! Where a context keeps its cache, whether it sanitizes, and how it times the host's work.

use std::env;
use std::path::PathBuf;
use std::time::Instant;

use super::Context;
use crate::error::{Result, refuse};
use crate::profile::Activity;
use crate::sync::lock;

/// What `CL_SANITIZE` says.
pub(super) fn sanitizes_by_default() -> Result<bool> {
    let value = env::var_os("CL_SANITIZE").unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "" | "0" | "off" | "false" => Ok(false),
        "1" | "on" | "true" => Ok(true),
        _ => refuse!(
            InvalidInput,
            "`CL_SANITIZE` is {value:?}; set it to 1 to turn the sanitizer on, or to 0"
        ),
    }
}

impl Context {
    /// Whether its launches run under the [sanitizer](crate::ContextBuilder::sanitize).
    pub fn is_sanitizing(&self) -> bool {
        self.0.is_sanitizing
    }

    /// The folder in which built programs are kept for later runs, if any.
    ///
    /// It starts as `cl-runtime` in the platform's cache folder. The environment variable `CL_CACHE`
    /// names another, or is `off`.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        lock(self.cache_root()).clone()
    }

    /// Moves this context's cache, or with `None` turns it off.
    pub fn set_cache_folder(&self, folder: Option<PathBuf>) {
        *lock(self.cache_root()) = folder;
    }

    /// Runs `work` on the host, as a span of the context's profile if it has one.
    pub(crate) fn timed<R>(&self, activity: Activity<'_>, work: impl FnOnce() -> R) -> R {
        match self.recorder() {
            Some(recorder) => recorder.time(activity, work),
            None => work(),
        }
    }

    /// Runs `build`, which builds the program `name`, as a span and a log event.
    pub(crate) fn timed_build<T, E>(
        &self,
        name: &str,
        build: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let start = Instant::now();
        let built = self.timed(Activity::build(name), build);
        tracing::info!(program = name, elapsed = ?start.elapsed(), succeeded = built.is_ok(), "program built");
        built
    }
}

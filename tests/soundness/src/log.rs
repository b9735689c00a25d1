//! Reads what Oclgrind reports.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// The simulator's log. What has been read of it was reported for earlier launches.
pub struct Reports(File);

impl Reports {
    /// Keeps the log in `folder`, and gives the simulator its `settings` as well. It must come before
    /// the first use of OpenCL.
    ///
    /// # Safety
    ///
    /// This sets environment variables, so the process must have no other thread.
    pub unsafe fn start(folder: &Path, settings: &[(&str, &str)]) -> Self {
        let log = folder.join("log");
        fs::write(&log, "").unwrap();
        let usual = [
            ("OCLGRIND_LOG", log.to_str().unwrap()),
            ("OCLGRIND_MAX_ERRORS", "2000000000"),
            ("OCLGRIND_NUM_THREADS", "1"),
        ];
        for (name, value) in usual.iter().chain(settings) {
            // SAFETY: the caller promises that there is no other thread.
            unsafe { env::set_var(name, value) };
        }
        Self(File::open(log).unwrap())
    }

    /// Of the reports since the last call, the first of each kind. `sort` tells it from the first line.
    pub fn take<K: Ord>(&mut self, sort: impl Fn(&str) -> K) -> BTreeMap<K, String> {
        let (mut bytes, mut reports) = (Vec::new(), BTreeMap::new());
        self.0.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        // The details of a report are indented.
        let mut lines = text.lines();
        while let Some(head) = lines.find(|line| line.starts_with(char::is_alphabetic)) {
            let details = lines.clone().take_while(|line| !line.is_empty());
            let report = || details.fold(head.to_owned(), |text, line| text + "\n" + line);
            reports.entry(sort(head)).or_insert_with(report);
        }
        reports
    }
}

//! The totals of a profile.

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

/// What a [`ReportRow`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ActivityKind {
    /// Launches of one kernel.
    Kernel,
    /// Moving or filling memory.
    Transfer,
    /// Building a program, timed on the host.
    Build,
    /// Other commands, such as unmapping.
    Other,
}

impl fmt::Display for ActivityKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Kernel => "kernel",
            Self::Transfer => "transfer",
            Self::Build => "build",
            Self::Other => "other",
        })
    }
}

/// The totals of one kernel, one kind of transfer or one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportRow {
    kind: ActivityKind,
    name: String,
    calls: u64,
    total: Duration,
    bytes: u64,
}

impl ReportRow {
    pub(super) fn new(kind: ActivityKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            calls: 0,
            total: Duration::ZERO,
            bytes: 0,
        }
    }

    pub(super) fn add(&mut self, duration: Duration, bytes: usize) {
        self.calls += 1;
        self.total = self.total.saturating_add(duration);
        self.bytes = self.bytes.saturating_add(bytes as u64);
    }

    /// What it counts.
    pub fn kind(&self) -> ActivityKind {
        self.kind
    }

    /// The kernel's or the module's name, or a word such as `write`, `read`, `copy` or `fill`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How often it ran.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// How long it ran in all.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// How long it ran on average.
    pub fn mean(&self) -> Duration {
        Duration::from_nanos((self.total.as_nanos() / u128::from(self.calls.max(1))) as u64)
    }

    /// The bytes that it moved in all.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Bytes per second, for a transfer that took measurable time.
    pub fn bandwidth(&self) -> Option<f64> {
        (self.bytes > 0 && !self.total.is_zero())
            .then(|| self.bytes as f64 / self.total.as_secs_f64())
    }
}

/// What a [`Profiler`](crate::Profiler) has seen. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    rows: Vec<ReportRow>,
    untimed: u64,
}

impl Report {
    pub(super) fn new(mut rows: Vec<ReportRow>, untimed: u64) -> Self {
        rows.sort_by_key(|row| (row.kind, Reverse(row.total)));
        Self { rows, untimed }
    }

    /// Kernels, then transfers, then the rest; within each, the costliest first.
    pub fn rows(&self) -> &[ReportRow] {
        &self.rows
    }

    /// The row of one kernel or kind of transfer, if it ran.
    pub fn row(&self, kind: ActivityKind, name: &str) -> Option<&ReportRow> {
        self.rows
            .iter()
            .find(|row| row.kind == kind && row.name == name)
    }

    /// How many commands are in no row: they failed, the driver had no times for them, or
    /// thousands were held back by a user event.
    pub fn untimed(&self) -> u64 {
        self.untimed
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .rows
            .iter()
            .map(|row| row.name.chars().count())
            .fold(4, usize::max)
            .min(80);
        write!(
            f,
            "{:8}  {:width$}  {:>8}  {:>9}  {:>9}  {:>11}",
            "kind", "name", "calls", "total", "mean", "bandwidth"
        )?;
        for row in &self.rows {
            write!(
                f,
                "\n{:8}  {:width$}  {:>8}  {:>9.2?}  {:>9.2?}",
                row.kind,
                row.name,
                row.calls,
                row.total,
                row.mean()
            )?;
            if let Some(bandwidth) = row.bandwidth() {
                write!(f, "  {:>6.2} GB/s", bandwidth / 1e9)?;
            }
        }
        if self.untimed > 0 {
            write!(f, "\n{} commands were not timed", self.untimed)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_prints_as_a_table() {
        let row = |kind, name, micros: &[u64], bytes| {
            let mut row = ReportRow::new(kind, name);
            micros
                .iter()
                .for_each(|&time| row.add(Duration::from_micros(time), bytes));
            row
        };
        let rows = vec![
            row(ActivityKind::Transfer, "write", &[2000], 8_000_000),
            row(ActivityKind::Kernel, "cheap", &[1], 0),
            row(ActivityKind::Kernel, "saxpy", &[10, 30], 0),
        ];
        let expected = "\
kind      name      calls      total       mean    bandwidth
kernel    saxpy         2    40.00µs    20.00µs
kernel    cheap         1     1.00µs     1.00µs
transfer  write         1     2.00ms     2.00ms    4.00 GB/s
3 commands were not timed";
        assert_eq!(Report::new(rows, 3).to_string(), expected);
    }
}

//! The kernels, by where they come from.

/// Lists functions as a suite's `CASES`, each under its own name.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: $crate::suites::Cases = &[$((stringify!($case), $case)),*];
    };
}

#[cfg(darktable)]
mod darktable;
mod examples;
mod indirect;
#[cfg(silx)]
mod silx;
mod textbook;
#[cfg(ufo)]
mod ufo;

use anyhow::Result;

use crate::bench::Bench;
use crate::measure::Timing;

/// Builds one kernel, makes its inputs and times it.
pub type Case = fn(&Bench) -> Result<Timing>;
type Cases = &'static [(&'static str, Case)];

/// The suites that share a table.
pub struct Group {
    pub title: &'static str,
    suites: &'static [(&'static str, Cases)],
}

impl Group {
    /// Each case, under a name such as `ufo/cumsum`.
    pub fn cases(&self) -> impl Iterator<Item = (String, Case)> {
        self.suites.iter().flat_map(|(suite, cases)| {
            cases
                .iter()
                .map(move |(name, case)| (format!("{suite}/{name}"), *case))
        })
    }
}

pub const GROUPS: [Group; 2] = [
    Group {
        title: "Ordinary kernels. Those of darktable, silx and ufo are other projects', unchanged;\n\
                `examples` are this project's, and `textbook` were written for this benchmark.",
        suites: &[
            #[cfg(darktable)]
            ("darktable", darktable::CASES),
            #[cfg(silx)]
            ("silx", silx::CASES),
            #[cfg(ufo)]
            ("ufo", ufo::CASES),
            ("examples", examples::CASES),
            ("textbook", textbook::CASES),
        ],
    },
    Group {
        title: "Kernels whose indices come from data, written for this benchmark.",
        suites: &[("indirect", indirect::CASES)],
    },
];

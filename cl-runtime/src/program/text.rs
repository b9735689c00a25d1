//! The OpenCL C behind a program, as the front end is to read it for a safe launch.

use std::sync::Arc;

use cl_syntax::{Input, Memory, Options, Reason, Std};

use super::listing::{Listing, Run};
use super::macros::{self, Macros};
use crate::device::Device;
use crate::error::message::Place;

/// What the front end calls the listing. No header can have this name.
const LISTING: &str = "<listing>";

pub(crate) const FAST_MATH: &str = "-cl-fast-relaxed-math";

pub(crate) struct Text {
    /// The macros, then the source.
    pub(crate) listing: Arc<Listing>,
    /// What an `#include` in the listing can find.
    pub(crate) headers: Memory,
    pub(crate) std: Std,
    /// What the driver's compiler is given, but for the request for argument info.
    pub(crate) flags: String,
    /// What the driver is expected to say of the names that the source tests.
    pub(crate) expected: Macros,
}

impl Text {
    pub(crate) fn new(listing: Listing, headers: Memory, std: Std, flags: String) -> Self {
        Self {
            listing: Arc::new(listing),
            headers,
            std,
            flags,
            expected: Macros::new(),
        }
    }

    /// Notes the names that an `#if` is known to test, and what `device` is likely to say of them.
    pub(crate) fn expect(&mut self, device: &Device, tested: &[impl AsRef<str>]) {
        self.expected = macros::expect(device, self.std, self.has_fast_math(), tested);
    }

    pub(crate) fn has_fast_math(&self) -> bool {
        self.flags.split(' ').any(|flag| flag == FAST_MATH)
    }

    /// What the front end takes to read it, on no device in particular.
    pub(crate) fn for_front_end(&self) -> ([Input; 1], Options) {
        let options = Options {
            std: self.std,
            include_dirs: vec!["".into()],
            is_for_launch: true,
            ..Options::default()
        };
        ([Input::text(LISTING, self.listing.text())], options)
    }

    /// What the driver is given for `body`, which is the listing in some form.
    pub(crate) fn for_driver(&self, body: &Listing) -> Listing {
        let mut listing = Listing::default();
        listing.add_ours(&macros::marker(&self.expected));
        listing.append(body);
        listing
    }

    /// The listing with its headers inlined, as the front end has `embedded` it.
    pub(super) fn inlined(&self, embedded: &cl_syntax::Embedded) -> Listing {
        let ends = embedded.lines.iter().skip(1).map(|run| run.start);
        let mut runs = Vec::new();
        for (run, end) in embedded.lines.iter().zip(ends.chain([u32::MAX])) {
            match &*run.file {
                LISTING => {
                    runs.extend(self.listing.runs_from(run.line, end - run.start, run.start))
                }
                header => runs.push(Run {
                    start: run.start,
                    file: header.to_owned().into(),
                    line: run.line,
                    shift: 0,
                }),
            }
        }
        let mut listing = Listing::default();
        listing.add(&embedded.text[..embedded.source_len], runs);
        listing
    }
}

impl Listing {
    /// The user's place for a `line` of a `file` that the front end has read.
    pub(crate) fn place(&self, file: &str, line: u32) -> Place {
        match file {
            LISTING => self.locate(line, 1),
            header => Place {
                file: header.into(),
                line,
                column: 1,
            },
        }
    }

    /// The message of `reason`, with the user's place.
    pub(crate) fn describe(&self, reason: &Reason) -> String {
        match reason
            .place
            .as_ref()
            .map(|(file, line)| self.place(file, *line))
        {
            Some(place) => format!("{} ({}:{})", reason.message, place.file, place.line),
            None => reason.message.clone(),
        }
    }
}

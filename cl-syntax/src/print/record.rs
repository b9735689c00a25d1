//! Reads the record in which a printed kernel leaves its first fault or finding.

use super::Printed;
use super::guard::Reported;
use super::memory::{FAR, NUMBER_SHIFT};
use super::support::ALARM;
use crate::finding::Finding;
use crate::violation::{Described, Offence, Violation};

/// What the first work-item with something to tell has noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The number of the guard that failed, counted from 1, or else what the sanitizer has found.
    pub what: u32,
    /// That of the pointer, which holds the number of its object.
    pub tag: u32,
    /// The index, or the offset in bytes.
    pub index: i64,
    /// What that must be less than.
    pub limit: u64,
    /// The work-item's global ids.
    pub work_item: [u64; 3],
    /// Only a finding sets these.
    pub spare: [u64; 2],
}

/// What a record says.
#[derive(Clone, Debug)]
pub enum Explanation {
    /// A guard failed.
    Fault(Violation),
    /// The sanitizer has found something.
    Finding(Finding),
}

impl Printed {
    /// `None` if this kernel cannot have written `record`.
    pub fn explain(&self, record: &Record) -> Option<Explanation> {
        let finding = || self.legend.explain(&self.kernel, record);
        let fault = self.violation(record).map(Explanation::Fault);
        fault.or_else(|| finding().map(Explanation::Finding))
    }

    fn violation(&self, record: &Record) -> Option<Violation> {
        let (body, objects) = (&self.kernel.body, &self.kernel.pointers.objects);
        let report = self.reports.get(record.what.checked_sub(1)? as usize)?;
        let number = (record.tag & !ALARM) >> NUMBER_SHIFT;
        let nothing = || Described {
            is_null: true,
            ..Described::default()
        };
        let object = objects.get((number as usize).wrapping_sub(1));
        let object = &object.map_or_else(nothing, |object| object.describe(body));
        let offence = match &report.kind {
            &Reported::Access { size, writes } => Offence::Access {
                object,
                offset: (record.tag & FAR == 0).then_some(record.index.into()),
                size,
                room: record.limit,
                writes,
            },
            Reported::Misaligned(align) => Offence::Misaligned(object, *align),
            Reported::Index(subject) => Offence::Index(subject, record.index.into(), record.limit),
            Reported::Other(complaint) => Offence::Other(complaint),
            Reported::Divergence => Offence::Divergence,
        };
        Some(Violation::new(body, report.span, record.work_item, offence))
    }
}

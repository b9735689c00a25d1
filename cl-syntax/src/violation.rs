//! Says what a work-item did wrong, for a fault and for a refused launch alike.

use std::sync::Arc;

use crate::body::kernel::Body;
use crate::body::query::Property;
use crate::body::tree::{Complaint, Subject};
use crate::source::Span;

/// What a work-item did, or would do, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The file that holds the line.
    pub file: String,
    /// The line of the access or the operation.
    pub line: u32,
    /// The work-item's global ids.
    pub work_item: [u64; 3],
    /// As in "write" and "wrote".
    verb: [&'static str; 2],
    object: String,
    /// What follows the place, with its punctuation.
    detail: String,
}

/// What an error needs to know of the object behind a pointer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Described {
    /// Empty for no object, or for one without a name.
    pub name: Arc<str>,
    pub element_size: u64,
    pub is_const: bool,
    pub is_null: bool,
}

/// A failed check, with its numbers.
pub(crate) enum Offence<'a> {
    /// `size` bytes at `offset`, which is unknown if it wrapped, in an object of `room` bytes.
    Access {
        object: &'a Described,
        offset: Option<i128>,
        size: u64,
        room: u64,
        writes: bool,
    },
    Misaligned(&'a Described, u64),
    Index(&'a Subject, i128, u64),
    Other(&'a Complaint),
    Divergence,
}

fn verb(writes: bool) -> [&'static str; 2] {
    if writes {
        ["write", "wrote"]
    } else {
        ["read", "read"]
    }
}

/// The ids of a work-item in a range of this many dimensions.
pub(crate) fn work_item(ids: [u64; 3], dimensions: usize) -> String {
    match &ids[..dimensions.clamp(1, 3)] {
        [only] => only.to_string(),
        ids => format!("{ids:?}"),
    }
}

fn elements(count: u64) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

impl Described {
    fn quoted(&self) -> String {
        match &*self.name {
            "" => "a literal".into(),
            name => format!("`{name}`"),
        }
    }
}

impl Violation {
    /// Whether `other` does the same wrong, wherever in the source.
    pub(crate) fn is_like(&self, other: &Violation) -> bool {
        (self.verb, &self.object, &self.detail) == (other.verb, &other.object, &other.detail)
    }

    pub(crate) fn new(body: &Body, span: Span, work_item: [u64; 3], offence: Offence) -> Violation {
        let (verb, object, detail) = match offence {
            Offence::Access { object, writes, .. } if object.is_null => (
                verb(writes),
                "through a pointer to nothing".into(),
                String::new(),
            ),
            Offence::Access {
                object,
                writes: true,
                ..
            } if object.is_const => (
                verb(true),
                format!("to {}", object.quoted()),
                ", which is constant".into(),
            ),
            Offence::Access {
                object,
                offset: None,
                writes,
                ..
            } => (
                verb(writes),
                format!("far outside {}", object.quoted()),
                String::new(),
            ),
            Offence::Access {
                object,
                offset: Some(offset),
                size,
                room,
                writes,
            } => {
                let (name, unit) = (&object.name, object.element_size.max(1));
                let byte = if offset < 0 {
                    offset
                } else {
                    offset + i128::from(size) - 1
                };
                let index = byte.div_euclid(unit.into());
                let detail = format!(", but {} holds {}", object.quoted(), elements(room / unit));
                (verb(writes), format!("`{name}[{index}]`"), detail)
            }
            Offence::Misaligned(object, align) => {
                let text = format!(
                    "a pointer into {} that is not aligned to {align} bytes",
                    object.quoted()
                );
                (
                    ["use", "used"],
                    text,
                    "; `vloadn` and `vstoren` need less".into(),
                )
            }
            Offence::Index(Subject::Array { name, writes }, index, length) => {
                let detail = format!(", but `{name}` holds {}", elements(length));
                (verb(*writes), format!("`{name}[{index}]`"), detail)
            }
            Offence::Index(Subject::Other(what), index, length) => {
                let detail = format!(", in {what} of {}", elements(length));
                (["use", "used"], format!("the index {index}"), detail)
            }
            Offence::Index(Subject::Image { name, axis, writes }, index, length) => {
                let (coordinate, size) = match axis {
                    Property::Width => ("x", "width"),
                    Property::Height => ("y", "height"),
                    _ => ("z", "depth"),
                };
                let detail = format!(", but its {size} is {length}");
                (
                    verb(*writes),
                    format!("`{name}` at {coordinate} = {index}"),
                    detail,
                )
            }
            Offence::Other(Complaint {
                verb,
                object,
                advice,
            }) => {
                let detail = if advice.is_empty() {
                    String::new()
                } else {
                    format!("; {advice}")
                };
                (*verb, object.clone(), detail)
            }
            Offence::Divergence => {
                let object = "only some work-items of a group reach a barrier";
                (["have", "had"], object.into(), String::new())
            }
        };
        let (file, line) = body.line(span);
        Violation {
            file: file.into(),
            line,
            work_item,
            verb,
            object,
            detail,
        }
    }

    /// What follows "kernel `k` " in the error of a launch that was refused.
    pub fn foreseen(&self) -> String {
        let Violation {
            file,
            line,
            object,
            detail,
            ..
        } = self;
        format!("can {} {object} ({file}:{line}){detail}", self.verb[0])
    }

    /// What follows "kernel `k` " in the error of a fault, in a range of this many dimensions.
    pub fn reported(&self, dimensions: usize) -> String {
        let Violation {
            file,
            line,
            object,
            detail,
            ..
        } = self;
        let item = work_item(self.work_item, dimensions);
        format!(
            "{} {object} ({file}:{line}) in work-item {item}{detail}",
            self.verb[1]
        )
    }
}

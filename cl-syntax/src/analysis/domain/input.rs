//! The facts about a launch that a proof starts from.

use super::interval::Interval;
use crate::body::query::{Property, WorkItem};

/// A value that only the launch knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The answers of a work-item function for a dimension from 0 to 2.
    WorkItem(WorkItem, u8),
    /// An integer within an argument that is passed by value.
    Value {
        /// The argument's index.
        argument: u16,
        /// The integer's offset in bytes.
        offset: u16,
        /// Its size in bytes: 1, 2, 4 or 8.
        size: u8,
        /// Whether it is signed.
        signed: bool,
    },
    /// A property of the argument with this index.
    Property(Property, u16),
}

impl Input {
    /// What the analysis takes for granted. Nothing is proved of a launch outside it.
    #[inline]
    pub fn range(self) -> Interval {
        match self {
            Input::WorkItem(query, _) => match query {
                WorkItem::Dimensions => Interval::new(1, 3),
                WorkItem::LocalId => Interval::new(0, 1 << 24),
                WorkItem::LocalSize => Interval::new(1, 1 << 24),
                WorkItem::GlobalSize | WorkItem::Groups => Interval::new(1, 1 << 48),
                _ => Interval::new(0, 1 << 48),
            },
            Input::Value { size, signed, .. } => Interval::of_type(u32::from(size) * 8, signed),
            Input::Property(Property::Bytes | Property::Address, _) => Interval::of_type(64, false),
            Input::Property(..) => Interval::of_type(31, false),
        }
    }
}

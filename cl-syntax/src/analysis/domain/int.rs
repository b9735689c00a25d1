//! Integer types, as the analysis sees them.

use super::interval::Interval;
use crate::model::types::Scalar;

/// An integer type. `bool` has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    pub bits: u8,
    pub signed: bool,
}

impl Int {
    pub const INT: Int = Int::new(32, true);
    pub const LONG: Int = Int::new(64, true);
    pub const ULONG: Int = Int::new(64, false);
    /// The offset of a pointer that is kept in memory. One that does not fit saturates.
    pub const STORED_OFFSET: Int = Int::new(48, true);

    pub const fn new(bits: u8, signed: bool) -> Int {
        Int { bits, signed }
    }

    /// The type of `scalar`, unless it is a float.
    pub fn of(scalar: Scalar) -> Option<Int> {
        match scalar {
            Scalar::Bool => Some(Int::new(1, false)),
            Scalar::Half | Scalar::Float | Scalar::Double => None,
            _ => Some(Int::new(scalar.size() as u8 * 8, scalar.is_signed())),
        }
    }

    pub fn range(self) -> Interval {
        Interval::of_type(self.bits.into(), self.signed)
    }
}

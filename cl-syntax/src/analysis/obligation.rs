//! What must be shown about a launch before it may run, and how to say that it is not so.

use super::logic::{Cond, Context};
use super::state::ObjectId;
use super::term::Term;
use crate::body::ir::Int;
use crate::table::{Interval, Property};
use crate::{Span, Symbol};

/// A goal that must be met wherever `context` is reached.
#[derive(Clone, Copy, Debug)]
pub(super) struct Obligation {
    pub goal: Goal,
    pub context: Context,
    pub span: Span,
    /// A hazard's goal need only be met if its value decides a branch or an address.
    pub is_needed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Goal {
    /// `size` bytes at `offset` lie within the object.
    Access {
        object: ObjectId,
        offset: Term,
        size: u64,
        writes: bool,
    },
    /// An index lies within one dimension of an array.
    Index {
        index: Term,
        length: Term,
    },
    /// A coordinate lies within an image.
    Coordinate {
        image: u16,
        axis: Property,
        value: Term,
        writes: bool,
    },
    /// A pointer's address is a multiple of `align`.
    Aligned {
        object: ObjectId,
        offset: Term,
        align: u64,
    },
    Within(Term, Interval, Limit),
    /// The condition cannot hold.
    Never(Cond, Fault),
    /// No work-item gets to one of these two sides of a branch that a barrier depends on.
    Agreed(Context, Context),
}

/// Why a number must stay within a range.
#[derive(Clone, Copy, Debug)]
pub(super) enum Limit {
    Overflow(Int),
    /// A loop's variable is taken not to wrap.
    Counter(Int),
    Narrow,
    /// Memory can hold any byte, but an optimiser takes a `bool` to be 0 or 1.
    Bool,
    PointerOrder,
    ParamType,
}

/// Something whose effect is undefined.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    ZeroDivisor(Term),
    QuotientOverflow,
    ClampOrder,
    Unset(Symbol),
    NoReturn(Symbol),
    Null,
    Format { image: u16, function: Symbol },
    Sampler { has_int_coordinates: bool },
}

impl Limit {
    /// The texts around the number that is out of range.
    pub fn texts(self) -> (String, String) {
        let (before, after) = match self {
            Limit::Overflow(int) => ("compute ", format!("which overflows `{}`", int.name())),
            Limit::Counter(int) => ("count to ", format!("which wraps in `{}`", int.name())),
            Limit::Bool => ("load ", "which is not a `bool`".into()),
            Limit::Narrow => ("multiply ", "which does not fit in 24 bits".into()),
            Limit::PointerOrder => ("compare a pointer at byte ", "outside its object".into()),
            Limit::ParamType => (
                "have the `param` ",
                "whose type is not the default's".into(),
            ),
        };
        (before.into(), after)
    }

    /// Why no launch can be shown to keep to it, and what to do.
    pub fn reason(self) -> (String, &'static str) {
        match self {
            Limit::Overflow(int) => (
                format!(
                    "this can overflow `{}`, and a branch or an index depends on it",
                    int.name()
                ),
                "compute it in an unsigned or wider type, or bound its operands",
            ),
            Limit::Counter(int) => (
                format!("this loop's `{}` variable can wrap around", int.name()),
                "bound the loop by an argument or a constant",
            ),
            Limit::Bool => (
                "this `bool` comes from memory, and is used as a number".into(),
                "test it instead",
            ),
            Limit::Narrow => ("this operand can have more than 24 bits".into(), "use `*`"),
            Limit::PointerOrder => (
                "this compares a pointer that is unbounded".into(),
                "use an index",
            ),
            Limit::ParamType => ("this `param` is too large".into(), ""),
        }
    }
}

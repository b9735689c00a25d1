//! What the code that `#[kernels]` generates calls. None of it is public API.
//!
//! The user's safe code can reach every field and impl that is generated in its module, and all of
//! this one. So no claim rests on privacy there: each is an `unsafe impl`, a built program is typed
//! by its module, a set of arguments by its kernel, and the typestate only improves errors.

mod argument;
mod bound;
mod built;
mod data;
mod diagnose;
pub(crate) mod members;
mod param;
mod standalone;
mod table;

pub use std::fmt::{Debug, Formatter, Result as FmtResult};

pub use bytemuck::{Pod, Zeroable};

pub use self::argument::Argument;
pub use self::bound::{Accepts, Bound, Kernel, Launch, Parameter, Ready};
pub use self::built::{Built, Module};
pub use self::data::{
    Data, Element, Generated, assert_layout, assert_offset, debug, debug_enum, is_same,
    read_member, write_member,
};
pub use self::members::{Content, Lane, Member, TypeTable};
pub use self::param::ParamValue;
pub use self::standalone::Standalone;
pub use self::table::{KernelTable, LineRun, ModuleTable, ParamTable, VariantTable};
pub use crate::launch::arg::Arg;

pub use crate::vector::zero;

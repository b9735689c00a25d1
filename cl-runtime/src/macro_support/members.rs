//! Where the numbers are in each generated type, for code that knows only that a type is `Pod`.

use std::any::{TypeId, type_name};
use std::sync::Mutex;

use crate::sync::lock;

/// The types of each module that has been built.
static MODULES: Mutex<Vec<&'static [TypeTable]>> = Mutex::new(Vec::new());

/// A struct, union or enum.
pub struct TypeTable {
    pub(crate) id: fn() -> TypeId,
    pub(crate) name: fn() -> &'static str,
    pub(crate) size: usize,
    pub(crate) members: &'static [Member],
}

impl TypeTable {
    /// The table of `T`. An enum has one member, without a name.
    pub const fn of<T: 'static>(members: &'static [Member]) -> Self {
        Self {
            id: TypeId::of::<T>,
            name: type_name::<T>,
            size: size_of::<T>(),
            members,
        }
    }
}

/// A member's name and offset, what it holds, and how many of those if it is an array.
pub struct Member(pub &'static str, pub usize, pub Content, pub usize);

/// What is not an array.
#[derive(Clone, Copy)]
pub enum Content {
    /// A scalar or a vector, with its number of lanes.
    Numbers(Lane, usize),
    /// An earlier type of the same module, by its position.
    Type(usize),
}

/// The type of one number. An integer has its size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// `char` to `long`.
    Signed(usize),
    /// `uchar` to `ulong`, or `bool`.
    Unsigned(usize),
    /// `half`
    Half,
    /// `float`
    Float,
    /// `double`
    Double,
}

impl Lane {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Half => 2,
            Self::Float => 4,
            Self::Double => 8,
        }
    }
}

/// Lets [`find_type`] find a module's `types`.
pub(super) fn register(types: &'static [TypeTable]) {
    let mut modules = lock(&MODULES);
    if !types.is_empty() && !modules.iter().any(|&known| std::ptr::eq(known, types)) {
        modules.push(types);
    }
}

/// The types of a module that has been built, and the position of the one that is wanted.
pub(crate) fn find_type(
    is_wanted: impl Fn(&TypeTable) -> bool,
) -> Option<(&'static [TypeTable], usize)> {
    let modules = lock(&MODULES);
    (modules.iter()).find_map(|&types| Some((types, types.iter().position(&is_wanted)?)))
}

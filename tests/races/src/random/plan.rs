//! A random kernel as a list of steps, from which both its text and its truth are worked out.
//!
//! Work-items are numbered: `l` within a group of `n`, and `g = group * n + l` within the launch. An
//! array has a cell for each work-item that can see it. Invariant: every index is within its array.

use super::cell::{Cell, Part};

#[derive(Clone)]
pub struct Plan {
    /// The size of a group and the number of groups, in each dimension.
    pub group: Vec<usize>,
    pub groups: Vec<usize>,
    pub arrays: Vec<Array>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
pub struct Array {
    pub home: Home,
    pub cell: &'static Cell,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    LocalVariable,
    LocalArgument,
    Global,
    /// A buffer that is passed twice.
    Aliased,
}

/// Steps that are a loop's body, unless they have one turn.
#[derive(Clone)]
pub struct Block {
    pub turns: usize,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Access(Access),
    Barrier(Barrier),
    /// `mem_fence`, which makes nobody wait.
    Fence,
}

#[derive(Clone, Copy)]
pub struct Barrier {
    pub fences_local: bool,
    pub fences_global: bool,
    pub is_in_helper: bool,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub array: usize,
    pub part: &'static Part,
    pub action: Action,
    pub index: Index,
    pub who: Who,
    pub is_in_helper: bool,
    /// It uses the second name of an aliased buffer.
    pub is_by_alias: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Read,
    VolatileRead,
    /// Each byte gets [`byte`] of the work-item and this number.
    Write(usize),
    /// Every work-item writes the same.
    WriteConstant,
    /// `^=`
    Update,
    /// With the call's text, in which `&` stands for the address.
    Atomic(&'static str),
}

/// Which cell a work-item takes. Those before `Stray` are among its own group's.
#[derive(Clone, Copy, PartialEq)]
pub enum Index {
    Own,
    Reversed,
    Rotated(usize),
    Partner,
    Halved,
    Fixed(usize),
    /// Rotated by the loop's turn.
    Turning,
    /// Rotated by a table in a buffer, which no analysis can know.
    LookedUp,
    /// Its own, but the work-item with this `g` takes the next of the array.
    Stray(usize),
    /// These two are for global memory.
    NextGroup,
    FixedInLaunch(usize),
}

/// Which work-items take a step.
#[derive(Clone, Copy)]
pub enum Who {
    All,
    Even,
    Below(usize),
    /// By `l`.
    OneOfEachGroup(usize),
    /// These two are by `g`.
    One(usize),
    AllBut(usize),
}

/// How far [`Index::LookedUp`] rotates.
pub const ROTATION: usize = 3;
/// Each byte that [`Action::WriteConstant`] writes.
pub const CONSTANT: usize = 0x7e;
/// [`byte`] stays below `CONSTANT`, so four of them are never a NaN.
pub const MODULUS: usize = 113;

pub fn byte(g: usize, salt: usize) -> usize {
    (g + salt) % MODULUS + 1
}

impl Plan {
    pub fn group_size(&self) -> usize {
        self.group.iter().product()
    }

    pub fn work_items(&self) -> usize {
        self.group_size() * self.groups.iter().product::<usize>()
    }
}

impl Home {
    pub fn is_local(self) -> bool {
        matches!(self, Self::LocalVariable | Self::LocalArgument)
    }
}

impl Action {
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write(_) | Self::WriteConstant)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::VolatileRead)
    }

    pub fn suits(self, part: &Part) -> bool {
        match self {
            Self::VolatileRead | Self::Atomic(_) => part.is_word(),
            Self::Update => !part.is_packed && !matches!(part.element().0, "float" | "Record"),
            _ => true,
        }
    }
}

impl Index {
    /// The cell that work-item `g` takes. The local arrays of all groups count as one, end to end.
    pub fn cell(self, g: usize, turn: usize, is_local: bool, [n, all]: [usize; 2]) -> usize {
        let (l, base) = (g % n, g - g % n);
        base + match self {
            Self::Own => l,
            Self::Reversed => n - 1 - l,
            Self::Rotated(by) => (l + by) % n,
            Self::Partner => l ^ 1,
            Self::Halved => l / 2,
            Self::Fixed(cell) => cell,
            Self::Turning => (l + turn) % n,
            Self::LookedUp => (l + ROTATION) % n,
            Self::Stray(stray) if is_local => (l + usize::from(g == stray)) % n,
            Self::Stray(stray) => return (g + usize::from(g == stray)) % all,
            Self::NextGroup => return (g + n) % all,
            Self::FixedInLaunch(cell) => return cell,
        }
    }

    /// The same in OpenCL C.
    pub fn text(self, is_local: bool) -> String {
        let within = match self {
            Self::Own => return if is_local { "l" } else { "g" }.into(),
            Self::Reversed => "(n - 1 - l)".into(),
            Self::Rotated(by) => format!("(l + {by}) % n"),
            Self::Partner => "(l ^ 1)".into(),
            Self::Halved => "l / 2".into(),
            Self::Fixed(cell) => cell.to_string(),
            Self::Turning => "(l + turn) % n".into(),
            Self::LookedUp => "table[l]".into(),
            Self::Stray(stray) if is_local => format!("(l + (g == {stray})) % n"),
            Self::Stray(stray) => return format!("((g + (g == {stray})) % all)"),
            Self::NextGroup => return "((g + n) % all)".into(),
            Self::FixedInLaunch(cell) => return cell.to_string(),
        };
        match is_local {
            true => format!("({within})"),
            false => format!("(group * n + {within})"),
        }
    }
}

impl Who {
    pub fn includes(self, g: usize, n: usize) -> bool {
        match self {
            Self::All => true,
            Self::Even => g.is_multiple_of(2),
            Self::Below(end) => g % n < end,
            Self::OneOfEachGroup(l) => g % n == l,
            Self::One(one) => g == one,
            Self::AllBut(one) => g != one,
        }
    }

    /// The same in OpenCL C, to go before a statement.
    pub fn text(self) -> String {
        match self {
            Self::All => String::new(),
            Self::Even => "if (g % 2 == 0) ".into(),
            Self::Below(end) => format!("if (l < {end}) "),
            Self::OneOfEachGroup(l) => format!("if (l == {l}) "),
            Self::One(one) => format!("if (g == {one}) "),
            Self::AllBut(one) => format!("if (g != {one}) "),
        }
    }
}

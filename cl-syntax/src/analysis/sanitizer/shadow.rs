//! Lays out the shadow of each object that work-items share.
//!
//! An object is cut into *cells*, as small as its narrowest access. For each way in which the kernel
//! uses it, a cell has a pair of *stamps* of eight bytes, each of which says who did so. Two are
//! enough: whoever comes next is not both of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::phases::{self, Phase};
use super::{LARGEST_CELL, granule, largest_cell};
use crate::analysis::Checked;
use crate::analysis::pointers::Object;
use crate::body::tree::{Place, Stmt};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;
use crate::source::Span;

/// The bytes of a pair of stamps.
const PAIR_BYTES: u64 = 16;

/// How many cells keep their stamps together: all their first ones, then all their second ones, and
/// so on. Neighbouring work-items of a GPU then use neighbouring words.
pub(crate) const BLOCK: u64 = 16;

/// A way to use memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Write,
    Read,
    /// An atomic function that writes.
    Update,
    /// `atomic_load`, or the `volatile` load that stands for it in OpenCL C 1.2.
    Peek,
}

impl Use {
    /// Whether the two can race.
    pub fn conflicts(self, other: Use) -> bool {
        use Use::{Read, Update, Write};
        matches!(
            (self, other),
            (Write, _) | (_, Write) | (Read, Update) | (Update, Read)
        )
    }

    pub fn writes(self) -> bool {
        matches!(self, Use::Write | Use::Update)
    }
}

/// The shadow of one argument or variable.
#[derive(Clone, Debug)]
pub struct Shadow {
    /// That of the argument or the variable.
    pub name: String,
    /// Where the size of the memory comes from.
    pub extent: Extent,
    /// Whether the kernel may write the memory by this name.
    pub is_written: bool,
    pub(crate) object: u32,
    pub(crate) is_local: bool,
    /// Whether the kernel exchanges its values atomically, as a lock or a loop on `atomic_cmpxchg` does.
    pub(crate) is_exchanged: bool,
    /// The bytes in a cell.
    pub(crate) cell: u64,
    /// What each pair in a cell is for, in order.
    pub(crate) pairs: Vec<Use>,
    /// The accesses that barriers keep from all that they could race with, each as the position of its
    /// function and its place in the source. They only need the memory to be set.
    pub(crate) calm: HashSet<(usize, Span)>,
}

/// The size of some memory.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// That of the argument with this index.
    Argument(usize),
    /// This many bytes.
    Bytes(u64),
}

impl Shadow {
    /// Its size, for memory of this many `bytes`.
    pub fn bytes(&self, bytes: u64) -> u64 {
        let blocks = (bytes / self.cell).div_ceil(BLOCK);
        blocks.saturating_mul(BLOCK * self.pairs.len() as u64 * PAIR_BYTES)
    }

    /// The stamps in a cell.
    pub(crate) fn stamps(&self) -> usize {
        2 * self.pairs.len()
    }

    /// How far the pair for a use lies from a cell's first stamp, if it has one.
    pub(crate) fn pair(&self, wanted: Use) -> Option<u64> {
        Some(2 * BLOCK * self.pairs.iter().position(|&own| own == wanted)? as u64)
    }

    /// How a statement uses this memory at `place`.
    pub(crate) fn use_by(&self, statement: &Stmt, place: &Place) -> Use {
        use_by(statement, place, self.is_exchanged)
    }
}

fn use_by(statement: &Stmt, place: &Place, is_exchanged: bool) -> Use {
    let is_word = matches!(place.ty, Ty::Number(scalar, 1) if scalar.size() >= 4);
    match statement {
        _ if statement.stored().is_some() => Use::Write,
        Stmt::Effect(effect) if effect.is_atomic_load() => Use::Peek,
        Stmt::Effect(_) => Use::Update,
        _ if is_exchanged && is_word && place.is_volatile => Use::Peek,
        _ => Use::Read,
    }
}

/// A statement that may use shared memory.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    /// That of its function.
    position: usize,
    pub statement: &'a Stmt,
    pub place: &'a Place,
    phase: Phase,
}

impl Access<'_> {
    /// What [`Shadow::calm`] knows it by.
    fn key(&self) -> (usize, Span) {
        (self.position, self.place.span)
    }
}

/// The shadows that `kernel` needs, and the statements that may use them.
pub(super) fn plan(kernel: &Checked, has_aliases: bool) -> (Vec<Shadow>, Vec<Access<'_>>) {
    let (body, pointers) = (&kernel.body, &kernel.pointers);
    let space = |number: u32| pointers.object(number).space(body);
    let is_shared =
        |&number: &u32| matches!(space(number), AddressSpace::Global | AddressSpace::Local);
    let may_alias = |number: u32| {
        let is_argument = matches!(pointers.object(number), Object::Argument(_));
        has_aliases && is_argument && space(number) == AddressSpace::Global
    };
    // Objects that may be the same memory are planned together, under the number 0.
    let mut families = BTreeMap::<u32, (BTreeSet<u32>, Vec<Access>)>::new();
    let mut all = Vec::new();
    for (position, statement, phase) in phases::of_accesses(kernel) {
        for (place, _) in statement.accesses() {
            let objects = pointers.of_place(body, position, place);
            let access = Access {
                position,
                statement,
                place,
                phase,
            };
            all.extend(objects.iter().any(is_shared).then_some(access));
            for number in objects.into_iter().filter(is_shared) {
                let family = families.entry(if may_alias(number) { 0 } else { number });
                let (members, accesses) = family.or_default();
                members.insert(number);
                accesses.push(access);
            }
        }
    }
    let shadows = families.values();
    let mut shadows =
        Vec::from_iter(shadows.flat_map(|(members, by)| lay_out(kernel, members, by)));
    shadows.sort_by_key(|shadow| shadow.object);
    (shadows, all)
}

/// Those of all `accesses` to one local object that are [calm](Shadow::calm).
fn find_calm(accesses: &[Access], used: impl Fn(&Access) -> Use) -> HashSet<(usize, Span)> {
    // What sets memory counts as a write here, since its stamp says that it has.
    let sets = |access: &Access| matches!(access.statement, Stmt::Effect(call) if call.replaces());
    let used = |access: &Access| {
        if sets(access) {
            Use::Write
        } else {
            used(access)
        }
    };
    let mut uses = HashMap::<Phase, BTreeSet<Use>>::new();
    for access in accesses {
        uses.entry(access.phase).or_default().insert(used(access));
    }
    let mut calm = HashSet::from_iter(accesses.iter().map(Access::key));
    // A macro can put several accesses in one place.
    for access in accesses {
        if (uses[&access.phase].iter()).any(|&other| used(access).conflicts(other)) {
            calm.remove(&access.key());
        }
    }
    calm
}

/// Shadows of one shape for `members`, unless nothing can be found in them.
fn lay_out(kernel: &Checked, members: &BTreeSet<u32>, accesses: &[Access]) -> Vec<Shadow> {
    let (body, pointers) = (&kernel.body, &kernel.pointers);
    let objects = || members.iter().map(|&number| pointers.object(number));
    let is_local = objects().any(|object| object.space(body) == AddressSpace::Local);
    let is_exchanged = (accesses.iter())
        .any(|access| matches!(access.statement, Stmt::Effect(effect) if effect.exchanges()));
    let used = |access: &Access| use_by(access.statement, access.place, is_exchanged);
    let calm = match is_local {
        true => find_calm(accesses, used),
        false => HashSet::new(),
    };
    // A calm update that finds a cell unset stamps it, so that later reads are not blamed.
    let is_stamped = |access: &&Access| used(access).writes() || !calm.contains(&access.key());
    let uses: BTreeSet<Use> = accesses.iter().filter(is_stamped).map(used).collect();
    // In local memory, the stamps of writers also say that it has been set.
    let is_kept =
        |&own: &Use| uses.iter().any(|&other| own.conflicts(other)) || (is_local && own.writes());
    let pairs: Vec<Use> = uses.iter().copied().filter(is_kept).collect();
    if pairs.is_empty() && !is_local {
        return Vec::new();
    }
    // A pointer is aligned by its address, so its offset is only if the object's start is too.
    let starts = objects().map(|object| match (object, object.variable(body)) {
        (Object::Argument(_), variable) => variable.buffer.map_or(1, |buffer| buffer.align),
        (_, variable) if variable.escapes => variable.align,
        _ => LARGEST_CELL,
    });
    let granules = accesses.iter().map(|access| granule(access.place));
    let cell = largest_cell(starts.chain(granules).fold(0, |bits, size| bits | size));
    let shadow = |(&number, object): (&u32, Object)| Shadow {
        name: object.variable(body).name.to_string(),
        extent: match object {
            Object::Argument(index) => Extent::Argument(index.into()),
            _ => Extent::Bytes(object.variable(body).size),
        },
        is_written: pointers.writes.contains_key(&number),
        object: number,
        is_local,
        is_exchanged,
        cell,
        pairs: pairs.clone(),
        calm: calm.clone(),
    };
    members.iter().zip(objects()).map(shadow).collect()
}

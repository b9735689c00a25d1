//! Plans what the sanitizer keeps beside a kernel's own memory.
//!
//! Memory that work-items share gets a [`Shadow`], which says who has used it. Private variables get
//! [`Marks`], which say whether a value can be trusted.

mod calls;
pub(crate) mod marks;
mod phases;
pub(crate) mod shadow;

use std::collections::HashSet;

use super::{Checked, on_large_stack};
use crate::body::tree::{Party, Place, Root, Step, Stmt, VarId, Wanted};
use crate::model::types::AddressSpace::Global;
use marks::Marks;
use shadow::{Shadow, Use};

/// The largest cell. No type of OpenCL C is aligned to more.
pub(crate) const LARGEST_CELL: u64 = 128;

/// What any work-item keeps, with the padding of the rest.
const OWN_BYTES: u64 = 3 * LARGEST_CELL;

/// What the sanitizer needs for one kernel.
#[derive(Debug)]
pub struct Sanitizer {
    /// In the order of the objects' numbers.
    pub(crate) shadows: Vec<Shadow>,
    /// How many statements use memory that has a shadow.
    pub(crate) accesses: u32,
    /// The most bytes that one of those stores. A work-item has one place for a copy of them.
    pub(crate) largest_store: u64,
    /// What the marks take if nothing is proved.
    mark_bytes: u64,
    /// The results by which a work-item may learn that another is done, as when it takes a lock, each
    /// with the position of its function. Barriers say nothing of the order that follows from that.
    acquiring: HashSet<(usize, VarId)>,
    /// Whether the kernel may order its accesses by those, or by the barriers of a sub-group.
    pub(crate) has_other_order: bool,
    /// Whether it may order one group after another.
    pub(crate) orders_groups: bool,
}

impl Sanitizer {
    /// The plan for `kernel`. If it `has_aliases`, all `global` arguments get shadows of one shape.
    pub fn new(kernel: &Checked, has_aliases: bool) -> Sanitizer {
        on_large_stack(|| {
            let (shadows, accesses) = shadow::plan(kernel, has_aliases);
            let stores = (accesses.iter()).filter(|access| access.statement.stored().is_some());
            let mut sanitizer = Sanitizer {
                shadows,
                accesses: accesses.len() as u32,
                largest_store: stores.map(|own| own.place.ty.size()).max().unwrap_or(0),
                mark_bytes: Marks::new(kernel, &|_| false).bytes(),
                acquiring: HashSet::new(),
                has_other_order: false,
                orders_groups: false,
            };
            sanitizer.find_acquiring(kernel);
            sanitizer
        })
    }

    /// The shadows of `global` memory. The printed kernel takes a buffer of zeros for each, after the
    /// parameters of the source. Null turns the checks of that memory off.
    pub fn global(&self) -> impl Iterator<Item = &Shadow> {
        self.shadows.iter().filter(|shadow| !shadow.is_local)
    }

    /// The shadows of `local` memory. If there are any, the printed kernel takes one more parameter,
    /// with room for them all.
    pub fn local(&self) -> impl Iterator<Item = &Shadow> {
        self.shadows.iter().filter(|shadow| shadow.is_local)
    }

    /// The most bytes of private memory that the sanitizer adds to a work-item.
    pub fn private_bytes(&self) -> u64 {
        let parts = [
            self.mark_bytes,
            self.largest_store,
            8 * self.shadows.len() as u64,
        ];
        parts.into_iter().fold(OWN_BYTES, u64::saturating_add)
    }

    pub(crate) fn shadow(&self, object: u32) -> Option<&Shadow> {
        let found = self.shadows.binary_search_by_key(&object, |own| own.object);
        found.ok().map(|index| &self.shadows[index])
    }

    /// Whether a statement of the function at `position` may learn that another work-item is done.
    pub(crate) fn acquires(&self, position: usize, statement: &Stmt) -> bool {
        let results = statement.assigned();
        (results.iter()).any(|&id| self.acquiring.contains(&(position, id)))
    }

    /// With a fence anywhere in the kernel, any atomic function or load of a flag may acquire.
    fn find_acquiring(&mut self, kernel: &Checked) {
        let (body, pointers) = (&kernel.body, &kernel.pointers);
        let (mut has_fence, mut used) = (false, HashSet::new());
        for (position, statement) in body.statements() {
            if let Stmt::Effect(effect) = statement {
                has_fence |= effect.is_fence();
                self.has_other_order |=
                    effect.party == Party::SubGroup && effect.orders().is_some();
            }
            for expr in statement.exprs() {
                expr.walk(&mut |part| used.extend(part.read_variable().map(|id| (position, id))));
            }
        }
        for (position, statement) in body.statements() {
            let [(place, _)] = statement.accesses()[..] else {
                continue;
            };
            let objects = pointers.of_place(body, position, place);
            let is_flag = |&number: &u32| {
                (self.shadow(number)).is_some_and(|own| own.use_by(statement, place) == Use::Peek)
            };
            let result = match statement {
                Stmt::Effect(effect) if has_fence || effect.has_order() => effect.result,
                Stmt::Load(id, _) if has_fence && objects.iter().any(is_flag) => Some(*id),
                _ => None,
            };
            if let Some(result) = result
                .map(|id| (position, id))
                .filter(|id| used.contains(id))
            {
                let is_global = |&number: &u32| pointers.object(number).space(body) == Global;
                self.orders_groups |= objects.iter().any(is_global);
                self.has_other_order = true;
                self.acquiring.insert(result);
            }
        }
    }
}

/// The runs of bytes in a place that an access uses, as offsets from its start and sizes. The fourth
/// lane of a 3-vector is written but not read. A [wanted lane](Wanted::Lane) counts as the start.
pub(crate) fn runs(place: &Place, writes: bool) -> Vec<(u64, u64)> {
    match (place.ty.number(), &place.lanes[..]) {
        _ if place.size == 0 => Vec::new(),
        (Some((scalar, lanes)), []) => match place.wanted {
            Some(Wanted::Lane(_)) => vec![(0, scalar.size())],
            None if writes || lanes != 3 => vec![(0, place.size)],
            _ => vec![(0, place.size.min(3 * scalar.size()))],
        },
        (Some((scalar, _)), lanes @ [_, ..]) => {
            let run = |&lane: &u8| (u64::from(lane) * scalar.size(), scalar.size());
            lanes.iter().map(run).collect()
        }
        _ => vec![(0, place.size)],
    }
}

/// The largest power of two that divides where an access starts in its object, and its size.
fn granule(place: &Place) -> u64 {
    let start = match &place.root {
        Root::Pointer(pointee) => pointee.align,
        _ => LARGEST_CELL,
    };
    let steps = place.steps.iter().map(|step| match step {
        Step::Member { offset, .. } => *offset,
        Step::Element { stride, .. } => *stride,
    });
    let sizes = runs(place, true).into_iter().map(|(_, size)| size);
    largest_cell(steps.chain(sizes).fold(start, |bits, bytes| bits | bytes))
}

/// The largest cell that divides `bytes`.
fn largest_cell(bytes: u64) -> u64 {
    1 << (bytes | LARGEST_CELL).trailing_zeros()
}

//! Numbers the places that a sanitized kernel can name in its record, and reads that record.

use std::sync::Arc;

use super::ITEM_SHIFT;
use crate::analysis::Checked;
use crate::analysis::pointers::Object;
use crate::body::ty::Ty;
use crate::finding::{Deed, Finding, Kind, Line};
use crate::model::types::AddressSpace;
use crate::print::record::Record;
use crate::print::support::ALARM;
use crate::source::Span;

/// What a record starts with for each kind of finding, less the number of a place. No guard has so
/// high a number.
pub(super) const RACE: u32 = 4 << NUMBER_BITS;
pub(super) const DECISION: u32 = 5 << NUMBER_BITS;
pub(super) const BARRIERS: u32 = 6 << NUMBER_BITS;
pub(super) const UNSET: u32 = 7 << NUMBER_BITS;
const NUMBER_BITS: u32 = 28;

/// A statement that uses shared memory.
#[derive(Debug)]
pub(super) struct Access {
    pub span: Span,
    pub writes: bool,
    pub is_atomic: bool,
    /// The number of its object, if it can reach only one.
    pub object: Option<u32>,
}

/// What a value decides.
#[derive(Clone, Copy, Debug)]
pub(super) enum Decision {
    Index,
    Branch,
}

/// Where a mark comes from.
#[derive(Debug)]
pub(super) enum Origin {
    /// The variable of this name.
    Unset(Arc<str>),
    Wrapped(Span),
}

/// Each list is counted from 1.
#[derive(Debug, Default)]
pub(in crate::print) struct Legend {
    accesses: Vec<Access>,
    decisions: Vec<(Decision, Span)>,
    origins: Vec<Origin>,
    /// Each with whether it orders local memory, and global.
    barriers: Vec<(Span, [bool; 2])>,
}

fn add<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32
}

fn get<T>(list: &[T], number: u64) -> Option<&T> {
    list.get(usize::try_from(number.checked_sub(1)?).ok()?)
}

impl Legend {
    pub(super) fn access(&mut self, access: Access) -> u32 {
        add(&mut self.accesses, access)
    }

    pub(super) fn decision(&mut self, decision: Decision, span: Span) -> u32 {
        add(&mut self.decisions, (decision, span))
    }

    pub(super) fn origin(&mut self, origin: Origin) -> u32 {
        add(&mut self.origins, origin)
    }

    pub(super) fn barrier(&mut self, span: Span, orders: [bool; 2]) -> u32 {
        add(&mut self.barriers, (span, orders))
    }

    /// What `record` says, if it is a finding of `kernel`.
    pub fn explain(&self, kernel: &Checked, record: &Record) -> Option<Finding> {
        let (what, number) = (record.what >> NUMBER_BITS << NUMBER_BITS, record.what);
        let number = u64::from(number - what);
        let line = |span| Line::new(&kernel.body, span);
        let (span, kind) = match what {
            RACE | UNSET => {
                let access = get(&self.accesses, number)?;
                let object = (record.tag & !ALARM) >> 1;
                let memory = *get(&kernel.pointers.objects, object.into())?;
                let (deed, element) = (access.deed(), element(kernel, memory, record.index as u64));
                let kind = match what {
                    RACE => self.race(kernel, record, (deed, element), object)?,
                    _ => Kind::Unset { deed, element },
                };
                (access.span, kind)
            }
            DECISION => {
                let &(decision, span) = get(&self.decisions, number)?;
                let what = match decision {
                    Decision::Index => "an index",
                    Decision::Branch => "a branch",
                };
                let kind = match get(&self.origins, record.limit)? {
                    Origin::Unset(name) => Kind::UnsetValue(what, name.to_string()),
                    Origin::Wrapped(span) => Kind::Wrapped(what, line(*span)),
                };
                (span, kind)
            }
            BARRIERS => (get(&self.barriers, number)?.0, Kind::Barriers(record.index)),
            _ => return None,
        };
        Some(Finding {
            line: line(span),
            work_item: record.work_item,
            kind,
        })
    }

    fn race(
        &self,
        kernel: &Checked,
        record: &Record,
        (deed, element): (Deed, String),
        object: u32,
    ) -> Option<Kind> {
        let (body, pointers) = (&kernel.body, &kernel.pointers);
        let other = get(&self.accesses, record.limit & ((1 << ITEM_SHIFT) - 1))?;
        let is_global = pointers.object(object).space(body) == AddressSpace::Global;
        let leaves_out = |barrier: &(Span, [bool; 2])| !barrier.1[usize::from(is_global)];
        let cause = match (record.tag & 1 == 1, is_global) {
            _ if kernel.sees_group().is_none() => "with nothing to order them",
            (true, _) => "in another group, and no barrier orders groups",
            _ if !self.barriers.iter().any(leaves_out) => "with no barrier between",
            (_, true) => "with no barrier between that has `CLK_GLOBAL_MEM_FENCE`",
            (_, false) => "with no barrier between that has `CLK_LOCAL_MEM_FENCE`",
        };
        let alias = other.object.filter(|&theirs| theirs != object);
        let [x, y] = record.spare;
        Some(Kind::Race {
            deeds: [deed, other.deed()],
            element,
            other_line: Line::new(body, other.span),
            other_item: [x, y, record.limit >> ITEM_SHIFT],
            alias: alias.map(|number| pointers.object(number).variable(body).name.to_string()),
            cause,
        })
    }
}

impl Access {
    fn deed(&self) -> Deed {
        match (self.writes, self.is_atomic) {
            (true, true) => Deed::Update,
            (true, false) => Deed::Write,
            (false, _) => Deed::Read,
        }
    }
}

/// The element that holds the byte at `offset`, as the source would name it.
fn element(kernel: &Checked, object: Object, mut offset: u64) -> String {
    let variable = object.variable(&kernel.body);
    if let (Object::Argument(_), Some(buffer)) = (object, variable.buffer) {
        return format!("{}[{}]", variable.name, offset / buffer.element_size.max(1));
    }
    let (mut text, mut ty) = (variable.name.to_string(), &variable.ty);
    while let Ty::Array(inner, _) = ty {
        let size = inner.size().max(1);
        text += &format!("[{}]", offset / size);
        (offset, ty) = (offset % size, inner);
    }
    text
}

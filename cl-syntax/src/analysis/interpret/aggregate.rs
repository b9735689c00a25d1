//! Private arrays and records: which of their bytes have been written, and what members hold.

use super::Machine;
use super::memory::Location;
use super::obligation::Goal;
use super::state::{Contents, Data, Member, Object, Shape};
use super::{Lost, Result};
use crate::analysis::domain::logic::Cond;
use crate::analysis::domain::term::Term;
use crate::body::tree::{Place, Root};
use crate::source::Span;

/// The most ranges of written bytes, and known members, that are kept for one aggregate.
const KEPT: usize = 48;

/// Whether `place` is moved as by `vloadn`, and so is not laid out as its type is.
pub(super) fn is_packed(place: &Place) -> bool {
    matches!(&place.root, Root::Pointer(pointee) if pointee.packing.is_some())
}

impl Machine<'_> {
    /// What an aggregate holds at an offset, if that is known.
    pub fn part(
        &mut self,
        aggregate: Data,
        offset: Option<u64>,
        size: u64,
        shape: Shape,
        span: Span,
    ) -> Result<Data> {
        let contents = self.contents(aggregate);
        if let Some(offset) = offset.filter(|&offset| offset < 1 << 40) {
            if let Some((argument, base)) = contents.argument.filter(|_| shape != Shape::Pointer) {
                let name = self.body.sources.text(span);
                return Ok(self.argument((argument, base + offset), shape, name));
            }
            let inside = |m: &&Member| m.offset >= offset && m.offset + m.size <= offset + size;
            let mut members = contents.members.iter().filter(inside);
            if shape == Shape::Record {
                let moved = members.map(|m| Member {
                    offset: m.offset - offset,
                    ..*m
                });
                return Ok(self.aggregate(Contents {
                    members: moved.collect(),
                    ..Contents::default()
                }));
            } else if let Some(member) = members.find(|m| m.shape == shape && m.size == size) {
                return Ok(member.data);
            }
        }
        match shape {
            Shape::Pointer | Shape::Image => Err(Lost("a pointer in memory is not followed")),
            _ => Ok(self.unknown(shape, None)),
        }
    }

    /// The ranges of bytes that an access touches. A write takes its padding along.
    fn ranges(&mut self, at: Location, place: &Place, padding: u64) -> Vec<(Term, Term)> {
        let count = place.ty.lanes();
        let step = place.size / u64::from(count.next_power_of_two());
        let end = |lane: u8| match lane + 1 == count {
            true => place.size + padding,
            false => u64::from(lane + 1) * step,
        };
        let mut bytes: Vec<_> = place
            .lanes
            .iter()
            .map(|&lane| (u64::from(lane) * step, end(lane)))
            .collect();
        if bytes.is_empty() {
            bytes.push((0, place.size + padding));
        }
        let mut at = |bytes: u64| self.terms.plus(at.offset, bytes.into());
        bytes
            .into_iter()
            .map(|(start, end)| (at(start), at(end)))
            .collect()
    }

    pub fn require_written(
        &mut self,
        cond: Cond,
        object: &Object,
        data: Data,
        at: Location,
        place: &Place,
    ) {
        let contents = self.contents(data);
        let written = contents.written.as_ref().filter(|_| self.recording);
        let (Some(written), Some(site)) = (written, object.clearing) else {
            return;
        };
        for (start, end) in self.ranges(at, place, 0) {
            let mut outside = Cond::TRUE;
            for &(low, high) in written {
                let (below, above) = (
                    self.terms.at_least(start, low).no,
                    self.terms.at_least(high, end).no,
                );
                let outside_this = self.terms.logic.or(below, above);
                outside = self.terms.logic.and(outside, outside_this);
            }
            if outside != Cond::FALSE {
                self.repair(site, cond, Goal::Never(outside));
            }
        }
    }

    /// Adds a range to those that have been written in an object of `size` bytes.
    pub fn mark_written(
        &mut self,
        contents: &mut Contents,
        size: Term,
        (mut start, mut end): (Term, Term),
    ) {
        let Some(written) = &mut contents.written else {
            return;
        };
        let mut index = 0;
        while let Some(&(low, high)) = written.get(index) {
            if self.covers((low, high), (start, end)) {
                return;
            } else if high == start {
                start = low;
            } else if low == end {
                end = high;
            } else if !self.covers((start, end), (low, high)) {
                index += 1;
                continue;
            }
            written.remove(index);
            index = 0;
        }
        if self.covers((start, end), (Term::ZERO, size)) {
            contents.written = None;
        } else if written.len() < KEPT {
            written.push((start, end));
        }
    }

    /// An aggregate after a write that is `at` a place in it, or perhaps in another object.
    pub fn overwrite(
        &mut self,
        before: &Contents,
        object: &Object,
        at: Option<Location>,
        place: &Place,
        data: Data,
    ) -> Data {
        let mut contents = Contents {
            written: before.written.clone(),
            ..Contents::default()
        };
        let Some(at) = at else {
            return self.aggregate(contents);
        };
        if contents.written.is_some() {
            for range in self.ranges(at, place, at.padding) {
                self.mark_written(&mut contents, object.size, range);
            }
        }
        let (offset, size) = (self.terms.as_constant(at.offset), place.size);
        if let (Some(offset @ 0..0x100_0000_0000), Shape::Record) = (offset, object.shape) {
            let offset = offset as u64;
            let is_apart = |m: &&Member| m.offset + m.size <= offset || m.offset >= offset + size;
            contents
                .members
                .extend(before.members.iter().filter(is_apart));
            let shape = Shape::of(&place.ty);
            match shape {
                Shape::Int(..) | Shape::Pointer if place.lanes.is_empty() && !is_packed(place) => {
                    contents.members.push(Member {
                        offset,
                        size,
                        shape,
                        data,
                    });
                }
                Shape::Record => {
                    let part = self.contents(data);
                    let moved = part.members.iter().map(|m| Member {
                        offset: m.offset + offset,
                        ..*m
                    });
                    contents.members.extend(moved);
                    let is_whole = self.terms.as_constant(object.size) == Some(size.into());
                    contents.argument = part.argument.filter(|_| is_whole);
                }
                _ => {}
            }
            contents.members.truncate(KEPT);
        }
        self.aggregate(contents)
    }
}

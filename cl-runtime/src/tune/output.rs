//! Reads what a run left in its copies, a stretch at a time.

use std::ops::Range;

use bytemuck::Pod;

use super::compare::{Difference, Stretch, Tolerance};
use super::element::Element;
use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;

/// About the most that is read at once.
const STRETCH_BYTES: usize = 4 << 20;

/// A buffer from [`Trial::copy`](super::Trial::copy), and what it was copied from.
pub(super) struct Output {
    pub(super) element: Element,
    copy: Option<Region>,
    source: Option<Region>,
}

impl Output {
    pub(super) fn new<T: Pod>(copy: &Slice<T>, source: &Slice<T>) -> Self {
        let keep = |slice: &Slice<T>| slice.region()?.part(0..slice.byte_len());
        Self {
            element: Element::of::<T>(),
            copy: keep(copy),
            source: keep(source),
        }
    }

    fn bytes(&self) -> &Slice<u8> {
        Slice::new(&self.copy)
    }

    pub(super) fn len(&self) -> usize {
        self.bytes().len() / self.element.size
    }

    /// As in `[f32; 1000]`.
    pub(super) fn shape(&self) -> String {
        format!("[{}; {}]", self.element.name, self.len())
    }

    pub(super) fn download(&self, queue: &Queue) -> Result<Vec<u8>> {
        queue.download(self.bytes())
    }

    /// Where it first disagrees with `other`, which is the first of the two and has its shape.
    pub(super) fn difference(
        &self,
        queue: &Queue,
        other: &[u8],
        tolerance: Tolerance,
    ) -> Result<Option<Difference>> {
        for range in self.stretches() {
            let (first, own) = (&other[range.clone()], self.after(queue, &range)?);
            if first == own {
                continue;
            }
            let stretch = Stretch {
                after: [first, &own],
                before: &self.before(queue, &range)?,
            };
            if let Some(mut difference) = stretch.difference(&self.element, tolerance) {
                difference.element += range.start / self.element.size;
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }

    /// How many elements the run changed, counting no further than `most`.
    pub(super) fn changed(&self, queue: &Queue, most: usize) -> Result<usize> {
        let (mut count, size) = (0, self.element.size);
        for range in self.stretches() {
            let (before, after) = (self.before(queue, &range)?, self.after(queue, &range)?);
            if before != after {
                let pairs = before.chunks(size).zip(after.chunks(size));
                count += pairs.filter(|(a, b)| a != b).take(most - count).count();
            }
            if count == most {
                break;
            }
        }
        Ok(count)
    }

    /// Ranges of bytes that hold whole elements, and about as many each.
    fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let bytes = self.bytes().len();
        let count = bytes.div_ceil(STRETCH_BYTES).max(1);
        let step = self.len().div_ceil(count).max(1) * self.element.size;
        (0..bytes)
            .step_by(step)
            .map(move |start| start..bytes.min(start + step))
    }

    fn after(&self, queue: &Queue, range: &Range<usize>) -> Result<Vec<u8>> {
        queue.download(&self.bytes().view(range.clone())?)
    }

    /// By way of another buffer, since the host may have no access to the source.
    fn before(&self, queue: &Queue, range: &Range<usize>) -> Result<Vec<u8>> {
        let mut part = queue.zeros::<u8>(range.len())?;
        queue.copy(&mut part, &Slice::new(&self.source).view(range.clone())?)?;
        queue.download(&part)
    }
}

/// The shapes of a run's outputs, and which of them it changed. A remembered winner whose summary is
/// another is solving another problem than the one that it was compared on.
pub(super) fn summary(queue: &Queue, outputs: &[Output]) -> Result<String> {
    let one = |output: &Output| Ok(format!("{} {};", output.shape(), output.changed(queue, 1)?));
    outputs.iter().map(one).collect()
}

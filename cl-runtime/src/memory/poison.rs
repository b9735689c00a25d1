//! Makes poisoned memory readable again.

use super::buffer::slice::Slice;
use super::image::pixels::Pixels;

impl<T> Slice<T> {
    /// Accepts the contents as they are, so that they can be read although a launch that they depend
    /// on has faulted. That goes for all launches so far, finished or not. It does not block.
    ///
    /// Memory that was already computed or copied from them stays poisoned, and
    /// [`Queue::finish`](crate::Queue::finish) still returns the fault.
    pub fn clear_fault(&mut self) {
        if let Some(region) = self.region() {
            region.root().usage().poison().clear(region.extent());
        }
    }
}

impl Pixels {
    /// Accepts the pixels as they are, although a launch that they depend on has faulted: see
    /// [`Slice::clear_fault`]. On a whole image, that goes for all its mip levels.
    pub fn clear_fault(&mut self) {
        let (area, object) = (self.area(), self.object());
        if area.is_whole() {
            object.usage.poison().clear(object.extent);
        } else if !self.is_empty() {
            object.usage.poison().clear(area.extent());
        }
    }
}

//! What images, samplers and pipes have in common.

use std::sync::Arc;

use super::image::kind::ImageKind;
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::order::{Access, Touch, Usage};
use crate::exec::span::Span;

/// An image, sampler or pipe.
pub(crate) struct Object {
    pub(crate) handle: Handle,
    /// An image made from a buffer shares the buffer's. A sampler's tells only its context.
    pub(crate) usage: Arc<Usage>,
    /// See [`Touch::shared`].
    pub(crate) shared: bool,
    pub(crate) shape: Shape,
    /// Where its contents lie in the memory of `usage`. One byte stands for what has no layout.
    pub(crate) extent: Span,
}

/// What a launch may need to know of an [`Object`]. Formats and modes are OpenCL's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// `size` is in the order of a kernel's coordinates, so layers come last, and is padded with ones.
    Image {
        kind: ImageKind,
        size: [usize; 3],
        channel_order: u32,
        channel_type: u32,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
    Pipe,
}

impl Object {
    pub(crate) fn touch(&self, access: Access) -> Touch<'_> {
        Touch::new(&self.usage, access, self.shared, self.extent)
    }

    /// A second reference to it.
    pub(crate) fn share(&self) -> Result<Self> {
        Ok(Self {
            handle: self.handle.share()?,
            usage: Arc::clone(&self.usage),
            ..*self
        })
    }
}

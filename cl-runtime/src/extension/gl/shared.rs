//! OpenGL objects, which OpenCL may use only between an acquire and a release.

use std::ffi::c_void;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::Pod;

use super::target::{Texture, TextureTarget};
use crate::driver::command::Command;
use crate::driver::extension::{APPLE_GL_SHARING, GL_SHARING, GlObject};
use crate::driver::handle::Handle;
use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;
use crate::exec::context::builder::ContextProperty;
use crate::exec::event::Event;
use crate::exec::fault::flow::Flow;
use crate::exec::order::{Access, Touch, Usage};
use crate::exec::queue::Queue;
use crate::exec::span::Span;
use crate::memory::buffer::Buffer;
use crate::memory::image::Image2d;
use crate::profile::Activity;

/// An OpenGL object as a [`Buffer`] or an image, which [`acquire`](Self::acquire) gives access to.
pub struct Shared<M> {
    memory: M,
    /// With `usage`, what `memory` was made from. The user can swap that for another.
    handle: Handle,
    usage: Arc<Usage>,
    name: u32,
    acquired: bool,
}

/// A [`Shared`] object while it is OpenCL's. It derefs to the buffer or the image.
///
/// Dropping it gives the object back, and waits until OpenGL may use it.
#[must_use = "dropping it gives the object back to OpenGL"]
pub struct Acquired<'a, M> {
    shared: &'a mut Shared<M>,
    queue: Queue,
}

impl<T: Pod> Shared<Buffer<T>> {
    /// The buffer object `name`, whose data store `T`s must fill exactly.
    ///
    /// # Safety
    ///
    /// The object must not be deleted, or given a new data store, while this or a command uses it.
    pub unsafe fn buffer(context: &Context, name: u32, access: KernelAccess) -> Result<Self> {
        // SAFETY: the caller's promise is the same, and the new buffer is live.
        let (handle, memory) = unsafe {
            let handle = share(context, access, GlObject::Buffer(name))?;
            let memory = Buffer::from_raw(handle.raw())?;
            (handle, memory)
        };
        let Some(region) = memory.region() else {
            refuse!(InvalidInput, "OpenGL buffer {name} has no data store");
        };
        let usage = Arc::clone(region.root().usage());
        Ok(Self::new(memory, handle, usage, name))
    }
}

impl<I: Texture> Shared<I> {
    /// One mip level of the texture `name`.
    ///
    /// # Safety
    ///
    /// The texture must not be deleted, or given a new size or format, while this or a command uses it.
    pub unsafe fn texture(
        context: &Context,
        target: TextureTarget,
        name: u32,
        level: u16,
        access: KernelAccess,
    ) -> Result<Self> {
        let (code, kind) = target.describe();
        if kind != I::KIND {
            refuse!(
                InvalidInput,
                "`TextureTarget::{target:?}` gives an `{kind}`, not an `{}`",
                I::KIND
            );
        }
        // SAFETY: the caller's promise is the same.
        unsafe {
            Self::image(
                share(
                    context,
                    access,
                    GlObject::Texture {
                        target: code,
                        level,
                        name,
                    },
                )?,
                name,
            )
        }
    }

    /// # Safety
    ///
    /// `handle` must be a memory object.
    unsafe fn image(handle: Handle, name: u32) -> Result<Self> {
        // SAFETY: the caller vouches for the handle, which is live.
        let memory = unsafe { I::adopt(handle.raw()) }?;
        let usage = Arc::clone(&memory.object().usage);
        Ok(Self::new(memory, handle, usage, name))
    }
}

impl Shared<Image2d> {
    /// The renderbuffer `name`.
    ///
    /// # Safety
    ///
    /// As for [`texture`](Self::texture).
    pub unsafe fn renderbuffer(context: &Context, name: u32, access: KernelAccess) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::image(share(context, access, GlObject::Renderbuffer(name))?, name) }
    }
}

/// Refuses a context that does not share with OpenGL.
///
/// # Safety
///
/// If it does, `object` must be one of that OpenGL context.
unsafe fn share(context: &Context, access: KernelAccess, object: GlObject) -> Result<Handle> {
    let is_apple = context.device().has_extension(APPLE_GL_SHARING.name);
    let sharing = if is_apple {
        APPLE_GL_SHARING
    } else {
        GL_SHARING
    };
    let provider = sharing.provider(context.devices())?;
    let is_gl = |property| {
        matches!(
            property,
            ContextProperty::GlContext(_)
                | ContextProperty::CglShareGroup(_)
                | ContextProperty::AppleShareGroup(_)
        )
    };
    if !context.properties()?.into_iter().any(is_gl) {
        refuse!(
            InvalidInput,
            "this context does not share with OpenGL; make it with `ContextProperty::{}`",
            if is_apple {
                "AppleShareGroup"
            } else {
                "GlContext"
            }
        );
    }
    // SAFETY: the context shares with OpenGL, and the caller vouches for the object.
    unsafe { provider.share_with_gl(context.raw(), access.declared().flags(), object) }
}

impl<M> Shared<M> {
    fn new(memory: M, handle: Handle, usage: Arc<Usage>, name: u32) -> Self {
        Self {
            memory,
            handle,
            usage,
            name,
            acquired: false,
        }
    }

    /// Takes the object from OpenGL once all of `after` are complete. It does not block.
    ///
    /// # Safety
    ///
    /// OpenGL must be done with the object, by `glFinish`, by a [fence](super::event_from_sync) in
    /// `after` or as `cl_khr_gl_event` arranges, and must leave it alone until it is given back.
    /// The memory must not be used after that, as it could be by swapping it out of the guard.
    pub unsafe fn acquire(&mut self, queue: &Queue, after: &[Event]) -> Result<Acquired<'_, M>> {
        // A guard that was forgotten, or a release that failed, has left it with us.
        if self.acquired {
            self.release(queue)?;
        }
        let waits = queue.wait_list(after)?;
        queue.submit_with_event(
            Activity::other("acquire"),
            [touch(&self.usage)],
            |command| {
                let waits = &[&waits[..], command.waits].concat();
                // SAFETY: the object is shared with OpenGL, for which the caller vouches.
                unsafe { Command { waits, ..command }.acquire_from_gl(&self.handle) }?;
                self.acquired = true;
                Ok(())
            },
        )?;
        Ok(Acquired {
            shared: self,
            queue: queue.clone(),
        })
    }

    fn release(&mut self, queue: &Queue) -> Result<Event> {
        let event = queue.submit_with_event(
            Activity::other("release"),
            [touch(&self.usage)],
            |command| {
                // SAFETY: the object is shared with OpenGL.
                unsafe { command.release_to_gl(&self.handle) }?;
                self.acquired = false;
                self.usage.lend();
                Ok(())
            },
        )?;
        event.flush()?;
        Ok(event)
    }

    /// The object's name in OpenGL.
    pub fn name(&self) -> u32 {
        self.name
    }

    /// The `cl_mem`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.handle.raw()
    }
}

/// Changing hands is ordered like a write, and shows all of the contents.
fn touch(usage: &Usage) -> Touch<'_> {
    Touch::new(
        usage,
        Access::Write,
        false,
        Span::run(0, isize::MAX as usize),
    )
    .with_flow(Flow::In)
}

impl<M> Acquired<'_, M> {
    /// Gives the object back after the commands that use it, on any queue. It does not block:
    /// OpenGL may use the object once the event is complete.
    pub fn release(self) -> Result<Event> {
        self.shared.release(&self.queue)
    }
}

impl<M> Drop for Acquired<'_, M> {
    fn drop(&mut self) {
        if self.shared.acquired
            && let Err(error) = self
                .shared
                .release(&self.queue)
                .and_then(|event| event.wait_for_end())
        {
            tracing::warn!(%error, "an object could not be given back to OpenGL");
        }
    }
}

impl<M> Deref for Acquired<'_, M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.shared.memory
    }
}

impl<M> DerefMut for Acquired<'_, M> {
    fn deref_mut(&mut self) -> &mut M {
        &mut self.shared.memory
    }
}

impl<M: fmt::Debug> fmt::Debug for Shared<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared")
            .field("name", &self.name)
            .field("memory", &self.memory)
            .finish()
    }
}

impl<M: fmt::Debug> fmt::Debug for Acquired<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Acquired").field(&self.shared).finish()
    }
}

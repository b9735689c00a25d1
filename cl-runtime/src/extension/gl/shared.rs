//! OpenGL objects, which OpenCL may use only between an acquire and a release.

use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;

use super::{Texture, TextureTarget};
use crate::driver::{Handle, Kind, Raw, call, create, extension};
use crate::error::refuse;
use crate::fault::flow::Flow;
use crate::memory::Span;
use crate::profile::Activity;
use crate::queue::order::{Access, Touch, Usage};
use crate::queue::submit::enqueue;
use crate::{Buffer, Context, ContextProperty, Event, Image2d, KernelAccess, Queue, Result};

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
        let flags = flags(context, access)?;
        // SAFETY: the context is live and shares with OpenGL, and the new buffer is ours.
        let (handle, memory) = unsafe {
            let raw = create!(clCreateFromGLBuffer(context.as_raw(), flags, name))?;
            (
                Handle::own(context.raw(), Kind::Memory, raw),
                Buffer::from_raw(raw)?,
            )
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
        let (flags, (code, kind)) = (flags(context, access)?, target.describe());
        if kind != I::KIND {
            refuse!(
                InvalidInput,
                "`TextureTarget::{target:?}` gives an `{kind}`, not an `{}`",
                I::KIND
            );
        }
        // SAFETY: the context is live and shares with OpenGL, and the new image is ours.
        unsafe {
            let raw = create!(clCreateFromGLTexture(
                context.as_raw(),
                flags,
                code,
                level.into(),
                name
            ))?;
            Self::image(context, raw, name)
        }
    }

    /// # Safety
    ///
    /// The caller must own a reference to `raw`, an image of `context`, and gives it up.
    unsafe fn image(context: &Context, raw: Raw, name: u32) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`.
        let (handle, memory) = unsafe {
            (
                Handle::own(context.raw(), Kind::Memory, raw),
                I::adopt(raw)?,
            )
        };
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
        let flags = flags(context, access)?;
        // SAFETY: the context is live and shares with OpenGL, and the new image is ours.
        unsafe {
            let raw = create!(clCreateFromGLRenderbuffer(context.as_raw(), flags, name))?;
            Self::image(context, raw, name)
        }
    }
}

/// The flags for `access`, if `context` shares with OpenGL. Some drivers crash if it does not.
fn flags(context: &Context, access: KernelAccess) -> Result<u64> {
    extension::GL_SHARING.require(context.devices())?;
    let is_gl = |property| {
        matches!(
            property,
            ContextProperty::GlContext(_) | ContextProperty::CglShareGroup(_)
        )
    };
    if !context.properties()?.into_iter().any(is_gl) {
        refuse!(
            InvalidInput,
            "this context does not share with OpenGL; make it with `ContextProperty::GlContext`"
        );
    }
    Ok(access.declared().flags())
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
        let mut waits = queue.wait_list(after)?;
        let memory = self.handle.raw();
        queue.submit_with_event(
            Activity::other("acquire"),
            [touch(&self.usage)],
            |command| {
                // SAFETY: the command lists `wait_count` events. The queue, the object and all the
                // events are live and of one context, and the caller vouches for OpenGL.
                unsafe {
                    waits.extend(
                        (0..command.wait_count as usize).map(|index| *command.wait_list.add(index)),
                    );
                    let list = if waits.is_empty() {
                        ptr::null()
                    } else {
                        waits.as_ptr()
                    };
                    call!(clEnqueueAcquireGLObjects(
                        queue.as_raw(),
                        1,
                        &memory,
                        waits.len() as u32,
                        list,
                        command.event
                    ))
                }?;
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
        let memory = self.handle.raw();
        let event = queue.submit_with_event(
            Activity::other("release"),
            [touch(&self.usage)],
            |command| {
                // SAFETY: the queue and the object are live and of one context.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueReleaseGLObjects(queue.as_raw(), 1, &memory)
                    )
                }?;
                self.acquired = false;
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

//! Kernel arguments, with their types erased.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::exec::order::{Access, Touch};
use crate::memory::buffer::element_size;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::memory::image::Image;
use crate::memory::object::{Object, Shape};
use crate::memory::pipe::Pipe;
use crate::memory::sampler::Sampler;

/// The argument for a `local T*` parameter: room for some elements in each group's local memory.
pub struct Local<T> {
    count: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Local<T> {
    /// Room for `count` elements.
    pub const fn new(count: usize) -> Self {
        Self {
            count,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub const fn count(self) -> usize {
        self.count
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Local<{}>[{}]", std::any::type_name::<T>(), self.count)
    }
}

/// One argument of a launch.
#[derive(Clone, Copy)]
pub struct Arg<'a>(pub(crate) Value<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Unset,
    Bytes(&'a [u8]),
    Memory(&'a Region, Access),
    /// An empty slice.
    Null,
    Local {
        count: usize,
        element_size: usize,
    },
    Object(&'a Object, Access),
}

impl<'a> Arg<'a> {
    /// An argument that has not been given. A launch refuses it.
    pub(crate) const UNSET: Self = Self(Value::Unset);

    /// A scalar, vector or struct, by value.
    #[inline]
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self::bytes(bytemuck::bytes_of(value))
    }

    /// The bytes of an argument that is passed by value.
    #[inline]
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self(Value::Bytes(bytes))
    }

    /// Memory that the kernel only reads.
    #[inline]
    pub fn read<T>(slice: &'a Slice<T>) -> Self {
        Self::memory(slice.region(), Access::Read)
    }

    /// Memory that the kernel may write. Whoever launches with it must hold it by `&mut`.
    #[inline]
    pub fn write<T>(slice: &'a Slice<T>) -> Self {
        Self::memory(slice.region(), Access::Write)
    }

    #[inline]
    fn memory(region: Option<&'a Region>, access: Access) -> Self {
        Self(region.map_or(Value::Null, |region| Value::Memory(region, access)))
    }

    /// Local memory.
    #[inline]
    pub fn local<T>(local: Local<T>) -> Self {
        Self(Value::Local {
            count: local.count,
            element_size: element_size::<T>(),
        })
    }

    #[inline]
    pub(super) fn touch(&self) -> Option<Touch<'a>> {
        match self.0 {
            Value::Memory(region, access) => Some(region.touch(access)),
            Value::Object(
                Object {
                    shape: Shape::Sampler { .. },
                    ..
                },
                _,
            ) => None,
            Value::Object(object, access) => Some(object.touch(access)),
            _ => None,
        }
    }
}

impl<'a> Arg<'a> {
    /// A `read_only` image.
    pub fn image_read(image: &'a impl Image) -> Self {
        Self(Value::Object(image.object(), Access::Read))
    }

    /// A `write_only` or `read_write` image. Whoever launches with it must hold it by `&mut`.
    pub fn image_write(image: &'a impl Image) -> Self {
        Self(Value::Object(image.object(), Access::Write))
    }
}

impl<'a> Arg<'a> {
    /// A sampler.
    pub fn sampler(sampler: &'a Sampler) -> Self {
        Self(Value::Object(&sampler.object, Access::Read))
    }
}

impl<'a> Arg<'a> {
    /// Either end of a pipe. Whoever launches with it must hold it by `&mut`.
    pub(crate) fn pipe<T>(pipe: &'a Pipe<T>) -> Self {
        Self(Value::Object(&pipe.object, Access::Write))
    }
}

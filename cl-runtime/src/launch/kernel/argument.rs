//! What a [`Kernel`](crate::Kernel) takes as an argument, how it checks one, and how it keeps one.

use std::any::type_name;
use std::sync::Arc;

use bytemuck::Pod;

use super::info::{AccessQualifier, AddressSpace, ArgInfo};
use crate::error::Result;
use crate::exec::order::Access;
use crate::launch::arg::{Arg, Local, Value};
use crate::memory::buffer::Buffer;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::view::{View, ViewMut};
use crate::memory::image::{Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
use crate::memory::object::{Object, Shape};
use crate::memory::pipe::Pipe;
use crate::memory::sampler::Sampler;
use crate::memory::svm::Svm;

/// What [`Kernel::set_arg`](crate::Kernel::set_arg) takes: a [`Pod`] value, a [`Local`], or a
/// reference to a buffer, a view, shared virtual memory, an image, a sampler or a pipe.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel argument",
    label = "expected a `Pod` value, a `Local`, or a reference to device memory"
)]
pub trait KernelArg: Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn offer(&self) -> Offer<'_>;
}

/// An argument with its type, before it is checked.
pub struct Offer<'a> {
    arg: Arg<'a>,
    /// The Rust name of the value or its elements. For an image, the C name of its type.
    name: &'static str,
    size: usize,
}

/// An argument that a kernel keeps between launches.
#[derive(Clone)]
pub(super) enum Bound {
    Unset,
    Bytes(Box<[u8]>),
    Memory(Arc<Region>, Access),
    Null,
    Local { count: usize, element_size: usize },
    Object(Arc<Object>, Access),
}

impl<'a> Offer<'a> {
    /// A `T`, or memory or a pipe that holds `T`s.
    pub(crate) fn of<T>(arg: Arg<'a>) -> Self {
        Self {
            arg,
            name: type_name::<T>(),
            size: size_of::<T>(),
        }
    }

    /// An image or a sampler, whose type OpenCL C calls `name`.
    pub(crate) fn opaque(arg: Arg<'a>, name: &'static str) -> Self {
        Self { arg, name, size: 0 }
    }

    /// Says, to follow the parameter's declaration, why it cannot take this argument.
    pub(super) fn suits(&self, info: &ArgInfo) -> Result<(), String> {
        let (wanted, name) = (Class::of_parameter(info), self.name);
        let given = Class::of_argument(self.arg.0);
        // A typedef can hide a sampler.
        let unknown = wanted == Class::Value && Builtin::from_c(info.type_name()).is_none();
        if given != wanted && !(unknown && given == Class::Sampler) {
            return Err(format!(
                "which takes {}, not {}",
                wanted.describe(),
                given.describe()
            ));
        }
        match (given, self.arg.0) {
            (Class::Image, _)
                if info.type_name().starts_with("image") && info.type_name() != name =>
            {
                Err(format!("but an `{name}` was given"))
            }
            (Class::Image, Value::Object(_, Access::Read))
                if info.access() != Some(AccessQualifier::ReadOnly) =>
            {
                Err("which the kernel writes, so it takes `&mut`".to_owned())
            }
            (Class::Image | Class::Sampler, _) => Ok(()),
            _ => self.has_type(info.type_name(), given),
        }
    }

    fn has_type(&self, c_name: &str, class: Class) -> Result<(), String> {
        let Some(wanted) = Builtin::from_c(c_name.trim_end_matches(['*', ' '])) else {
            return Ok(());
        };
        let by_value = matches!(class, Class::Value | Class::Pipe);
        let suits = match Builtin::from_rust(self.name) {
            // Vectors and their scalars can share a buffer.
            Some(given) if !by_value => given.scalar == wanted.scalar,
            Some(given) => given.scalar == wanted.scalar && self.size == wanted.size(),
            None => !by_value || self.size == wanted.size(),
        };
        if suits {
            return Ok(());
        }
        let (wanted, given) = (wanted.rust_name(), self.name);
        let elements = if class == Class::Value {
            ""
        } else {
            "elements of "
        };
        Err(format!("which takes {elements}`{wanted}`, not `{given}`"))
    }

    pub(super) fn keep(self) -> Result<Bound> {
        Ok(match self.arg.0 {
            Value::Unset => Bound::Unset,
            Value::Bytes(bytes) => Bound::Bytes(bytes.into()),
            Value::Memory(region, access) => region
                .part(0..region.bytes())
                .map_or(Bound::Null, |copy| Bound::Memory(Arc::new(copy), access)),
            Value::Null => Bound::Null,
            Value::Local {
                count,
                element_size,
            } => Bound::Local {
                count,
                element_size,
            },
            Value::Object(object, access) => Bound::Object(Arc::new(share(object)?), access),
        })
    }
}

/// A second reference to `object`.
fn share(object: &Object) -> Result<Object> {
    Ok(Object {
        handle: object.handle.share()?,
        usage: Arc::clone(&object.usage),
        shared: object.shared,
        shape: object.shape,
        extent: object.extent,
    })
}

impl Bound {
    #[inline]
    pub(super) fn as_arg(&self) -> Arg<'_> {
        Arg(match *self {
            Self::Unset => Value::Unset,
            Self::Bytes(ref bytes) => Value::Bytes(bytes),
            Self::Memory(ref region, access) => Value::Memory(region, access),
            Self::Null => Value::Null,
            Self::Local {
                count,
                element_size,
            } => Value::Local {
                count,
                element_size,
            },
            Self::Object(ref object, access) => Value::Object(object, access),
        })
    }
}

/// The ways in which an argument is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Value,
    Memory,
    Local,
    Image,
    Sampler,
    Pipe,
}

impl Class {
    fn of_parameter(info: &ArgInfo) -> Self {
        match info.address_space() {
            _ if info.is_pipe() => Self::Pipe,
            _ if info.type_name() == "sampler_t" => Self::Sampler,
            _ if info.access().is_some() && !info.type_name().ends_with('*') => Self::Image,
            AddressSpace::Global | AddressSpace::Constant => Self::Memory,
            AddressSpace::Local => Self::Local,
            AddressSpace::Private => Self::Value,
        }
    }

    fn of_argument(value: Value<'_>) -> Self {
        match value {
            Value::Unset | Value::Bytes(_) => Self::Value,
            Value::Memory(..) | Value::Null => Self::Memory,
            Value::Local { .. } => Self::Local,
            Value::Object(object, _) => match object.shape {
                Shape::Image { .. } => Self::Image,
                Shape::Sampler { .. } => Self::Sampler,
                Shape::Pipe => Self::Pipe,
            },
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Memory => "a buffer",
            Self::Local => "a `Local`",
            Self::Image => "an image",
            Self::Sampler => "a sampler",
            Self::Pipe => "a pipe",
        }
    }
}

/// Each scalar's name in C and in Rust, and its size.
const SCALARS: [(&str, &str, usize); 11] = [
    ("char", "i8", 1),
    ("uchar", "u8", 1),
    ("short", "i16", 2),
    ("ushort", "u16", 2),
    ("int", "i32", 4),
    ("uint", "u32", 4),
    ("long", "i64", 8),
    ("ulong", "u64", 8),
    ("half", "f16", 2),
    ("float", "f32", 4),
    ("double", "f64", 8),
];

/// A scalar or vector type of OpenCL C.
#[derive(Clone, Copy)]
struct Builtin {
    /// A place in [`SCALARS`].
    scalar: usize,
    lanes: usize,
}

impl Builtin {
    fn from_c(name: &str) -> Option<Self> {
        SCALARS.iter().enumerate().find_map(|(scalar, row)| {
            let lanes = match name.strip_prefix(row.0)? {
                "" => 1,
                lanes @ ("2" | "3" | "4" | "8" | "16") => lanes.parse().ok()?,
                _ => return None,
            };
            Some(Self { scalar, lanes })
        })
    }

    /// `path` is what `type_name` gives.
    fn from_rust(path: &str) -> Option<Self> {
        let name = path.rsplit("::").next()?;
        match SCALARS.iter().position(|row| row.1 == name) {
            Some(scalar) => Some(Self { scalar, lanes: 1 }),
            None if path.starts_with("cl_runtime::") => Self::from_c(&name.to_ascii_lowercase()),
            None => None,
        }
    }

    fn size(self) -> usize {
        SCALARS[self.scalar].2 * self.lanes.next_power_of_two()
    }

    fn rust_name(self) -> String {
        let (c_name, rust_name, _) = SCALARS[self.scalar];
        match self.lanes {
            1 => rust_name.to_owned(),
            lanes => format!(
                "{}{}{lanes}",
                c_name[..1].to_ascii_uppercase(),
                &c_name[1..]
            ),
        }
    }
}

/// `kernel_arg!([T: Pod] &Pipe<T>, |pipe| Offer::of::<T>(..))` makes a type a [`KernelArg`].
macro_rules! kernel_arg {
    ([$($generics:tt)*] $type:ty, |$argument:ident| $offer:expr) => {
        impl<$($generics)*> $crate::launch::kernel::argument::KernelArg for $type {}

        impl<$($generics)*> $crate::launch::kernel::argument::Sealed for $type {
            fn offer(&self) -> $crate::launch::kernel::argument::Offer<'_> {
                let $argument = self;
                $offer
            }
        }
    };
}
pub(crate) use kernel_arg;

kernel_arg!([T: Pod] T, |value| Offer::of::<T>(Arg::value(value)));
kernel_arg!([T: Pod] Local<T>, |local| Offer::of::<T>(Arg::local(*local)));
kernel_arg!([T: Pod] &Slice<T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &Buffer<T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &View<'_, T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &ViewMut<'_, T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &mut Slice<T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([T: Pod] &mut Buffer<T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([T: Pod] &mut ViewMut<'_, T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([] & Sampler, |sampler| Offer::opaque(
    Arg::sampler(sampler),
    "sampler_t"
));
kernel_arg!([T: Pod] &mut Pipe<T>, |pipe| Offer::of::<T>(Arg::pipe(pipe)));
kernel_arg!([T: Pod] &Svm<T>, |memory| Offer::of::<T>(Arg::read(memory)));
kernel_arg!([T: Pod] &mut Svm<T>, |memory| Offer::of::<T>(Arg::write(memory)));

macro_rules! image_args {
    ($($name:ident)*) => {$(
        kernel_arg!([] &$name, |image| Offer::opaque(Arg::image_read(*image), image.c_name()));
        kernel_arg!([] &mut $name, |image| Offer::opaque(Arg::image_write(&**image), image.c_name()));
    )*};
}
image_args!(Image1d Image1dBuffer Image1dArray Image2d Image2dArray Image3d);

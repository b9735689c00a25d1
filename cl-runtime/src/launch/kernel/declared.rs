//! What a parameter of a [`Kernel`](crate::Kernel) takes, and whether an argument is that.
//!
//! The front end knows it through typedefs. A driver knows only the name of its type.

use cl_syntax::{Param, Scalar, TypeKind, Unit};

use super::argument::Offer;
use crate::exec::order::Access;
use crate::launch::arg::Value;
use crate::launch::entry::Parameter;
use crate::memory::object::Shape;
use crate::program::arguments::{AccessQualifier, AddressSpace, ArgInfo};

/// One parameter.
pub(super) struct Declared {
    /// Its declaration, for errors.
    pub(super) text: String,
    class: Class,
    content: Content,
    pub(super) parameter: Parameter,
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

/// What a parameter is, points to or carries.
enum Content {
    Numbers(Numeric),
    /// A struct, a union, an enum or a `bool`.
    Other {
        name: String,
        size: u64,
    },
    /// An image, by the name of its type.
    Image(String),
    /// `void`, or a type that has no layout.
    Any,
    /// A name that the driver has not resolved.
    Unknown,
}

/// A scalar or vector type of OpenCL C.
#[derive(Clone, Copy)]
struct Numeric {
    scalar: Scalar,
    lanes: u8,
}

impl Declared {
    /// `param` as the front end has read it.
    pub(super) fn read(unit: &Unit, param: &Param) -> Self {
        let (class, ty) = match param.ty.kind {
            TypeKind::Pointer(to) => match unit.types[to].qualifiers.space {
                Some(cl_syntax::AddressSpace::Local) => (Class::Local, unit.types[to]),
                _ => (Class::Memory, unit.types[to]),
            },
            TypeKind::Pipe(packet) => (Class::Pipe, unit.types[packet]),
            TypeKind::Image(_) => (Class::Image, param.ty),
            TypeKind::Sampler => (Class::Sampler, param.ty),
            _ => (Class::Value, param.ty),
        };
        // A buffer of rows is a buffer of their elements too.
        let ty = match class {
            Class::Memory | Class::Local => unit.types.innermost(ty),
            _ => ty,
        };
        let content = match (ty.kind, unit.types.layout(ty)) {
            (TypeKind::Image(kind), _) => Content::Image(kind.name().into()),
            (TypeKind::Vector(scalar, lanes), _) => Content::Numbers(Numeric { scalar, lanes }),
            (TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar), _)
                if Scalar::ELEMENTS.contains(&scalar) =>
            {
                Content::Numbers(Numeric { scalar, lanes: 1 })
            }
            (kind, Some(layout)) => Content::Other {
                name: unit.type_name(kind.into()),
                size: layout.size,
            },
            (_, None) => Content::Any,
        };
        Self {
            text: unit.spell(param.tokens),
            class,
            content,
            parameter: Parameter::read(unit, param),
        }
    }

    /// A parameter as the driver describes it.
    pub(super) fn described(info: &ArgInfo) -> Self {
        let (name, space) = (info.type_name(), info.address_space());
        let class = match space {
            _ if info.is_pipe() => Class::Pipe,
            _ if name == "sampler_t" => Class::Sampler,
            _ if info.access().is_some() && !name.ends_with('*') => Class::Image,
            AddressSpace::Global | AddressSpace::Constant => Class::Memory,
            AddressSpace::Local => Class::Local,
            AddressSpace::Private => Class::Value,
        };
        let content = match Numeric::from_c(name.trim_end_matches(['*', ' '])) {
            Some(numeric) => Content::Numbers(numeric),
            None if class == Class::Image && name.starts_with("image") => {
                Content::Image(name.into())
            }
            None => Content::Unknown,
        };
        let is_image_for = |access| class == Class::Image && info.access() == Some(access);
        let constant = space == AddressSpace::Constant;
        let parameter = Parameter {
            name: info.name().to_owned().into(),
            constant,
            restrict: info.is_restrict(),
            read_write: is_image_for(AccessQualifier::ReadWrite),
            is_input: info.is_const() || constant || is_image_for(AccessQualifier::ReadOnly),
            is_unknown: false,
        };
        Self {
            text: info.to_string(),
            class,
            content,
            parameter,
        }
    }

    /// Whether nothing that the driver has `described` contradicts it.
    pub(super) fn agrees_with(&self, described: &Self) -> bool {
        let is_same_type = match (&self.content, &described.content) {
            (Content::Numbers(own), Content::Numbers(drivers)) => own.scalar == drivers.scalar,
            _ => true,
        };
        // A typedef can hide a sampler from the driver's description.
        is_same_type && (self.class == described.class || self.class == Class::Sampler)
    }

    /// Says, to follow its declaration, why it cannot take `offer`.
    pub(super) fn check(&self, offer: &Offer<'_>) -> Result<(), String> {
        let (wanted, given, name) = (self.class, Class::of(offer.arg.0), offer.name);
        let may_be_sampler = wanted == Class::Value && matches!(self.content, Content::Unknown);
        if given != wanted && !(may_be_sampler && given == Class::Sampler) {
            let (wanted, given) = (wanted.describe(), given.describe());
            return Err(format!("which takes {wanted}, not {given}"));
        }
        let is_read = matches!(offer.arg.0, Value::Object(_, Access::Read));
        let (is_whole, size) = (
            matches!(wanted, Class::Value | Class::Pipe),
            offer.size as u64,
        );
        let elements = if wanted == Class::Value {
            ""
        } else {
            "elements of "
        };
        match &self.content {
            Content::Image(own) if own != name => Err(format!("but an `{name}` was given")),
            _ if given == Class::Image && is_read && !self.parameter.is_input => {
                Err("which the kernel writes, so it takes `&mut`".into())
            }
            Content::Numbers(own) if !own.is_in(name, size, is_whole) => Err(format!(
                "which takes {elements}`{}`, not `{name}`",
                own.rust_name()
            )),
            Content::Other {
                name: own,
                size: own_size,
            } if size != *own_size && (is_whole || !is_array_of(name, size, *own_size)) => {
                Err(format!(
                    "which takes {elements}{own_size} bytes for `{own}`, but `{name}` has {size}"
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Whether memory of the Rust type `name` and `size` may hold records of `record` bytes: it is
/// bytes, which can hold what is laid out at run time, or rows of such records.
fn is_array_of(name: &str, size: u64, record: u64) -> bool {
    name == "u8" || name.starts_with('[') && size.is_multiple_of(record)
}

impl Class {
    fn of(value: Value<'_>) -> Self {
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

/// The Rust name of each of [`Scalar::ELEMENTS`].
const RUST_NAMES: [&str; 11] = [
    "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64",
];

impl Numeric {
    fn from_c(name: &str) -> Option<Self> {
        let (element, lanes) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        let is_named = |scalar: &Scalar| scalar.name() == element;
        let lanes = match lanes {
            "" => 1,
            "2" | "3" | "4" | "8" | "16" => lanes.parse().ok()?,
            _ => return None,
        };
        let scalar = Scalar::ELEMENTS.into_iter().find(is_named)?;
        Some(Self { scalar, lanes })
    }

    /// The numbers in a Rust type or an array of one. `path` is what `type_name` gives.
    fn from_rust(path: &str) -> Option<Self> {
        let path = path.trim_start_matches('[').split(';').next()?;
        let name = &path[path.rfind(':').map_or(0, |colon| colon + 1)..];
        let name = match (name, size_of::<usize>()) {
            ("usize", 4) => "u32",
            ("isize", 4) => "i32",
            ("usize" | "u128", _) => "u64",
            ("isize" | "i128", _) => "i64",
            _ => name,
        };
        match RUST_NAMES.iter().position(|&own| own == name) {
            Some(index) => Some(Self {
                scalar: Scalar::ELEMENTS[index],
                lanes: 1,
            }),
            None if path.starts_with("cl_runtime::") => Self::from_c(&name.to_ascii_lowercase()),
            None => None,
        }
    }

    fn size(self) -> u64 {
        self.scalar.size() * u64::from(self.lanes.next_power_of_two())
    }

    /// Whether the Rust type `name` of `size` bytes can stand for it. Unless it must be the `whole`,
    /// vectors and their scalars can share a buffer.
    fn is_in(self, name: &str, size: u64, whole: bool) -> bool {
        // The usual case, which spares taking the name apart.
        if self.lanes == 1
            && RUST_NAMES
                .iter()
                .position(|&own| own == name)
                .is_some_and(|index| Scalar::ELEMENTS[index] == self.scalar)
        {
            return true;
        }
        let is_alike = Self::from_rust(name).is_none_or(|given| given.scalar == self.scalar);
        let tiles = size.is_multiple_of(self.size())
            || self.size().is_multiple_of(size) && size.is_multiple_of(self.scalar.size());
        is_alike && if whole { size == self.size() } else { tiles }
    }

    fn rust_name(self) -> String {
        let index = Scalar::ELEMENTS.iter().position(|&own| own == self.scalar);
        let (initial, rest) = self.scalar.name().split_at(1);
        match (index, self.lanes) {
            (Some(index), 1) => RUST_NAMES[index].into(),
            (_, lanes) => format!("{}{rest}{lanes}", initial.to_ascii_uppercase()),
        }
    }
}

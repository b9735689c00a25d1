//! The types of the typed tree, with typedefs, enums and qualifiers resolved away.

use std::sync::Arc;

use crate::model::types::{Access, AddressSpace, ImageKind, RecordId, Scalar};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Void,
    /// A scalar has one lane. It is never `size_t` or its kin.
    Number(Scalar, u8),
    /// What it points to is said where it is used.
    Pointer(AddressSpace),
    Record(Arc<Record>),
    Array(Arc<Ty>, u64),
    Image(ImageKind, Access),
    Sampler,
}

/// A struct or union. Two are equal if they have one definition.
#[derive(Debug)]
pub(crate) struct Record {
    pub id: RecordId,
    pub is_union: bool,
    pub size: u64,
    pub align: u64,
    /// Each member's offset and type.
    pub members: Vec<(u64, Ty)>,
}

impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        self.id == other.id
    }
}

impl Eq for Record {}

impl std::hash::Hash for Record {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// The bytes that a pointer takes in memory, on any device.
pub(crate) const POINTER_BYTES: u64 = 8;

impl Ty {
    pub const INT: Ty = Ty::scalar(Scalar::Int);
    pub const UINT: Ty = Ty::scalar(Scalar::Uint);
    pub const LONG: Ty = Ty::scalar(Scalar::Long);

    pub const fn scalar(scalar: Scalar) -> Ty {
        Ty::Number(scalar, 1)
    }

    pub fn number(&self) -> Option<(Scalar, u8)> {
        match *self {
            Ty::Number(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// The type of each lane, if it is an integer or `bool`.
    pub fn integer(&self) -> Option<Scalar> {
        let scalar = self.number().map(|number| number.0);
        scalar.filter(|scalar| !scalar.is_float())
    }

    pub fn is_float(&self) -> bool {
        self.number().is_some_and(|number| number.0.is_float())
    }

    pub fn lanes(&self) -> u8 {
        self.number().map_or(1, |number| number.1)
    }

    pub fn holds_pointer(&self) -> bool {
        match self.innermost() {
            Ty::Record(record) => record.members.iter().any(|member| member.1.holds_pointer()),
            ty => matches!(ty, Ty::Pointer(_)),
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Ty::Record(_) | Ty::Array(..))
    }

    /// Its size in memory. An image or a sampler has none.
    pub fn size(&self) -> u64 {
        match self {
            Ty::Number(scalar, lanes) => scalar.size() * u64::from(lanes.next_power_of_two()),
            Ty::Pointer(_) => POINTER_BYTES,
            Ty::Record(record) => record.size,
            Ty::Array(element, length) => element.size().saturating_mul(*length),
            Ty::Void | Ty::Image(..) | Ty::Sampler => 0,
        }
    }

    /// The alignment that it has unless a typedef says otherwise.
    pub fn align(&self) -> u64 {
        match self {
            Ty::Record(record) => record.align,
            Ty::Array(element, _) => element.align(),
            _ => self.size().max(1),
        }
    }

    /// What remains of it without its array dimensions.
    pub fn innermost(&self) -> &Ty {
        match self {
            Ty::Array(element, _) => element.innermost(),
            _ => self,
        }
    }
}

/// The integer type of `size` bytes.
pub(crate) fn integer(size: u64, signed: bool) -> Scalar {
    Scalar::ELEMENTS[size.ilog2() as usize * 2 + usize::from(!signed)]
}

/// The name of a scalar or vector type in OpenCL C.
pub(crate) fn number_name(scalar: Scalar, lanes: u8) -> String {
    match lanes {
        1 => scalar.name().into(),
        _ => format!("{}{lanes}", scalar.name()),
    }
}

/// The scalar or vector type with this name.
pub(crate) fn named_number(name: &str) -> Option<(Scalar, u8)> {
    let mut elements = Scalar::ELEMENTS.iter();
    elements.find_map(|&scalar| Some((scalar, lane_count(name.strip_prefix(scalar.name())?)?)))
}

/// The lanes that the digits at the end of a name stand for.
pub(crate) fn lane_count(digits: &str) -> Option<u8> {
    let known = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];
    Some(known.iter().find(|(text, _)| *text == digits)?.1)
}

//! The types of OpenCL C, and their layout on a device.
//!
//! A [`Type`] is `Copy` and already has its typedefs resolved, so callers match on its
//! [`kind`](Type::kind). Parts that nest live in the [`Types`] arena: index it with their id.

use crate::lex::symbol::Symbol;
use crate::model::constant::Enumerator;
use crate::model::expr::ExprId;
use crate::source::Span;
use crate::source::diagnostic::Diagnostic;

/// A type with its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// What it is, through any typedefs.
    pub kind: TypeKind,
    /// Its qualifiers, including those from typedefs. An array has those of its elements.
    pub qualifiers: Qualifiers,
    /// The typedef that it was written as. That typedef's type continues the chain.
    pub typedef: Option<TypedefId>,
    /// The alignment that a typedef's `aligned` attribute sets.
    pub(crate) align: Option<u32>,
    /// Written `signed char`, which C tells apart from `char`.
    pub(crate) signed_char: bool,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Type {
        Type {
            kind,
            qualifiers: Qualifiers::NONE,
            typedef: None,
            align: None,
            signed_char: false,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        TypeKind::Scalar(scalar).into()
    }
}

/// A type without its qualifiers. Equal ids mean equal types, but not the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// `void`
    Void,
    /// A number or `bool`.
    Scalar(Scalar),
    /// 2, 3, 4, 8 or 16 numbers.
    Vector(Scalar, u8),
    /// A pointer. The address space that it points into is a qualifier of the pointee.
    Pointer(TypeId),
    /// An array, with its length unless it is written `[]`.
    Array(TypeId, Option<Extent>),
    /// A struct or union.
    Record(RecordId),
    /// An enum.
    Enum(EnumId),
    /// A function.
    Function(SignatureId),
    /// An image. Its access is a qualifier.
    Image(ImageKind),
    /// `sampler_t`
    Sampler,
    /// `pipe T`. Its access is a qualifier.
    Pipe(TypeId),
    /// `atomic_int` and its kin.
    Atomic(Scalar),
    /// `event_t`
    Event,
    /// Another built-in type with no known layout, such as `queue_t` or `ndrange_t`.
    Opaque(Symbol),
}

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the OpenCL C type of that name")]
pub enum Scalar {
    Bool,
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
    SizeT,
    PtrdiffT,
    IntptrT,
    UintptrT,
}

impl Scalar {
    /// The types that vectors are made of.
    pub const ELEMENTS: [Scalar; 11] = {
        use Scalar::*;
        [
            Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double,
        ]
    };

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::Char => "char",
            Scalar::Uchar => "uchar",
            Scalar::Short => "short",
            Scalar::Ushort => "ushort",
            Scalar::Int => "int",
            Scalar::Uint => "uint",
            Scalar::Long => "long",
            Scalar::Ulong => "ulong",
            Scalar::Half => "half",
            Scalar::Float => "float",
            Scalar::Double => "double",
            Scalar::SizeT => "size_t",
            Scalar::PtrdiffT => "ptrdiff_t",
            Scalar::IntptrT => "intptr_t",
            Scalar::UintptrT => "uintptr_t",
        }
    }

    /// Its size in bytes, on a device with 64-bit addresses.
    pub fn size(self) -> u64 {
        use Scalar::*;
        match self {
            Bool | Char | Uchar => 1,
            Short | Ushort | Half => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double | SizeT | PtrdiffT | IntptrT | UintptrT => 8,
        }
    }

    /// Whether it is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Half | Scalar::Float | Scalar::Double)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        use Scalar::*;
        matches!(self, Char | Short | Int | Long | PtrdiffT | IntptrT)
    }

    /// Whether it is as wide as the device's addresses.
    pub fn is_address_sized(self) -> bool {
        matches!(
            self,
            Scalar::SizeT | Scalar::PtrdiffT | Scalar::IntptrT | Scalar::UintptrT
        )
    }
}

/// The qualifiers of a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Qualifiers {
    /// `const`
    pub is_const: bool,
    /// `volatile`
    pub is_volatile: bool,
    /// `restrict`
    pub is_restrict: bool,
    /// The address space, if one is written.
    pub space: Option<AddressSpace>,
    /// The access to an image or pipe, if one is written. The default is to read.
    pub access: Option<Access>,
}

impl Qualifiers {
    /// Whether an object with these qualifiers cannot be written: it is `const` or `constant`.
    pub fn is_read_only(self) -> bool {
        self.is_const || matches!(self.space, Some(AddressSpace::Constant))
    }

    /// No qualifier.
    pub const NONE: Qualifiers = Qualifiers {
        is_const: false,
        is_volatile: false,
        is_restrict: false,
        space: None,
        access: None,
    };
}

macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($variant:ident = $name:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $type {
            /// Every variant.
            pub const ALL: &[$type] = &[$($type::$variant),*];

            /// Its name in OpenCL C.
            pub fn name(self) -> &'static str {
                match self { $($type::$variant => $name,)* }
            }
        }
    };
}

named! {
    /// Where an object lives.
    AddressSpace {
        Private = "private" Global = "global" Constant = "constant" Local = "local" Generic = "generic"
    }
}

named! {
    /// What a kernel may do with an image or pipe.
    Access { ReadOnly = "read_only" WriteOnly = "write_only" ReadWrite = "read_write" }
}

named! {
    /// The shape of an image.
    ImageKind {
        Image1d = "image1d_t" Image1dArray = "image1d_array_t" Image1dBuffer = "image1d_buffer_t"
        Image2d = "image2d_t" Image2dArray = "image2d_array_t" Image3d = "image3d_t"
        Image2dDepth = "image2d_depth_t" Image2dArrayDepth = "image2d_array_depth_t"
        Image2dMsaa = "image2d_msaa_t" Image2dArrayMsaa = "image2d_array_msaa_t"
        Image2dMsaaDepth = "image2d_msaa_depth_t" Image2dArrayMsaaDepth = "image2d_array_msaa_depth_t"
    }
}

/// A count given by a constant expression: an array's length, or a side of a work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Its value as we read the source.
    pub value: u64,
    /// The expression, if its value depends on a run-time `param` or on the device.
    pub varying: Option<ExprId>,
}

/// The size and alignment of a type, in bytes, on a device with 64-bit addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// `sizeof`
    pub size: u64,
    /// `_Alignof`
    pub align: u64,
    /// Whether it depends on a run-time `param` or on the width of addresses.
    pub varies: bool,
}

/// A struct or union.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Whether it is a union.
    pub is_union: bool,
    /// The name after `struct` or `union`.
    pub tag: Option<Symbol>,
    /// The first typedef at program scope that names the record itself.
    pub typedef_name: Option<Symbol>,
    /// Its tag, or else its keyword.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    /// Its members in order.
    pub fields: Vec<Field>,
    /// Its layout, once it is defined.
    pub layout: Option<Layout>,
    /// Whether it has the `packed` attribute.
    pub packed: bool,
    /// Why its definition could not be read.
    pub error: Option<Diagnostic>,
    /// The index of the `{` of its definition.
    pub(crate) position: usize,
    /// How many levels its members nest, counting itself. Zero until its definition starts.
    pub(crate) depth: usize,
}

/// A member of a [`Record`].
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name, unless it is an anonymous struct or union.
    pub name: Option<Symbol>,
    /// Its type.
    pub ty: Type,
    /// Its offset in bytes. Packing may leave this unaligned for the type.
    pub offset: u64,
    /// Its name, or else its type.
    pub span: Span,
    /// The comment above it, or else the one after it on its line.
    pub doc: String,
}

/// An enum.
#[derive(Clone, Debug, Default)]
pub struct Enum {
    /// The name after `enum`.
    pub tag: Option<Symbol>,
    /// The first typedef at program scope that names it.
    pub typedef_name: Option<Symbol>,
    /// Its tag, or else its keyword.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    /// Its constants in order.
    pub enumerators: Vec<EnumeratorId>,
    /// The integer that stores it, once it is defined: as in clang, `uint` unless a value is
    /// negative or too large, or the enum is `packed`.
    pub repr: Option<Scalar>,
    /// Why its definition could not be read.
    pub error: Option<Diagnostic>,
    /// The index of the `{` of its definition.
    pub(crate) position: usize,
}

/// A `typedef`.
#[derive(Clone, Debug)]
pub struct Typedef {
    /// The name that it declares.
    pub name: Symbol,
    /// What the name stands for.
    pub ty: Type,
    /// Its name.
    pub span: Span,
}

/// The type of a function.
#[derive(Clone, Debug)]
pub struct Signature {
    /// What it returns.
    pub result: Type,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Whether they end with `...`.
    pub variadic: bool,
}

/// A parameter of a function or kernel.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name, or [`kw::EMPTY`](crate::kw::EMPTY) if it has none.
    pub name: Symbol,
    /// Its type. One that is written as an array has become a pointer.
    pub ty: Type,
    /// Its name, or else its type.
    pub span: Span,
    /// Its whole declaration.
    pub tokens: crate::TokenRange,
}

macro_rules! arena {
    ($($field:ident: $id:ident => $item:ident,)*) => {
        /// The parts of all types: index it with any of their ids.
        #[derive(Clone, Debug, Default)]
        pub struct Types {
            $(pub(crate) $field: Vec<$item>,)*
        }

        $(
            #[doc = concat!("The index of a [`", stringify!($item), "`] in [`Types`].")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $id(pub(crate) u32);

            impl std::ops::Index<$id> for Types {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.$field[id.0 as usize]
                }
            }

            impl std::ops::IndexMut<$id> for Types {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.$field[id.0 as usize]
                }
            }

            impl Stored for $item {
                type Id = $id;

                fn store(self, types: &mut Types) -> $id {
                    types.$field.push(self);
                    $id(types.$field.len() as u32 - 1)
                }
            }
        )*
    };
}

/// Something that [`Types`] holds.
pub(crate) trait Stored {
    type Id;

    fn store(self, types: &mut Types) -> Self::Id;
}

arena! {
    types: TypeId => Type,
    records: RecordId => Record,
    enums: EnumId => Enum,
    enumerators: EnumeratorId => Enumerator,
    typedefs: TypedefId => Typedef,
    signatures: SignatureId => Signature,
}

impl Types {
    pub(crate) fn add<T: Stored>(&mut self, item: T) -> T::Id {
        item.store(self)
    }

    /// Every struct and union, in order of first mention.
    pub fn records(&self) -> impl Iterator<Item = RecordId> + use<> {
        (0..self.records.len() as u32).map(RecordId)
    }

    /// Every enum, in order of first mention.
    pub fn enums(&self) -> impl Iterator<Item = EnumId> + use<> {
        (0..self.enums.len() as u32).map(EnumId)
    }

    /// The layout of `ty`, unless it is incomplete, opaque or too large to count.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |size, varies| Layout {
            size,
            align: size,
            varies,
        };
        let mut layout = match ty.kind {
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => {
                natural(scalar.size(), scalar.is_address_sized())
            }
            TypeKind::Vector(scalar, lanes) => {
                natural(scalar.size() * u64::from(lanes).next_power_of_two(), false)
            }
            TypeKind::Pointer(_) => natural(8, true),
            TypeKind::Array(element, length) => {
                let (element, length) = (self.layout(self[element])?, length?);
                Layout {
                    size: element.size.checked_mul(length.value)?,
                    align: element.align,
                    varies: element.varies || length.varying.is_some(),
                }
            }
            TypeKind::Record(id) => self[id].layout?,
            TypeKind::Enum(id) => natural(self[id].repr?.size(), false),
            _ => return None,
        };
        layout.align = ty.align.map_or(layout.align, u64::from);
        Some(layout)
    }

    /// The member of a record called `name` and its offset, looking inside anonymous members.
    pub fn member(&self, record: RecordId, name: Symbol) -> Option<(&Field, u64)> {
        self[record]
            .fields
            .iter()
            .find_map(|field| match (field.name, field.ty.kind) {
                (None, TypeKind::Record(inner)) => self
                    .member(inner, name)
                    .map(|(found, offset)| (found, field.offset + offset)),
                _ => (field.name == Some(name)).then_some((field, field.offset)),
            })
    }

    /// How many levels `ty` nests.
    pub(crate) fn depth(&self, mut ty: Type) -> usize {
        let mut depth = 0;
        while let TypeKind::Array(inner, _) | TypeKind::Pointer(inner) | TypeKind::Pipe(inner) =
            ty.kind
        {
            (ty, depth) = (self[inner], depth + 1);
        }
        depth
            + if let TypeKind::Record(id) = ty.kind {
                self[id].depth
            } else {
                0
            }
    }

    /// What remains of `ty` without its array dimensions.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = ty.kind {
            ty = self[element];
        }
        ty
    }
}

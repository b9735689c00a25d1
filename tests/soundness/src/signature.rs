//! What a kernel under test takes. The names of its integers say how a launch may vary them.

use cl_syntax::{Access, AddressSpace, Input, Memory, Options, Scalar, Type, TypeKind, Unit};

/// A kernel's parameters, and the integers within those that are passed by value.
#[derive(Default)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub numbers: Vec<Number>,
}

pub struct Parameter {
    pub name: String,
    pub kind: Kind,
    /// The size of the value, or of an element.
    pub size: usize,
    pub holds_floats: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value,
    Buffer,
    Local,
    /// In two dimensions, of four `uchar`s.
    Image {
        is_written: bool,
    },
}

pub struct Number {
    pub name: String,
    pub role: Role,
    pub scalar: Scalar,
    /// The parameter that holds it, and where.
    pub parameter: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// `n..` is small, so a loop may count up to it.
    Small,
    /// `.._at` is added to the indices of a buffer.
    Shift,
    /// `.._on` guards the accesses of a buffer.
    Switch,
    /// Any other may have any value.
    Wild,
}

impl Signature {
    /// The signature of the first kernel in `source`.
    pub fn of(source: &str) -> Self {
        let inputs = [Input::text("source", source)];
        let unit = &cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
        let mut signature = Self::default();
        for param in &unit.kernels[0].params {
            let name = unit[param.name].to_owned();
            let (kind, ty) = match param.ty.kind {
                TypeKind::Pointer(pointee) => match unit.types[pointee].qualifiers.space {
                    Some(AddressSpace::Local) => (Kind::Local, unit.types[pointee]),
                    _ => (Kind::Buffer, unit.types[pointee]),
                },
                TypeKind::Image(_) => {
                    let is_written = param.ty.qualifiers.access == Some(Access::WriteOnly);
                    (Kind::Image { is_written }, Scalar::Uint.into())
                }
                _ => {
                    signature.add_numbers(unit, &name, param.ty, 0);
                    (Kind::Value, param.ty)
                }
            };
            let size = size_of(unit, ty);
            let holds_floats = ty.kind == TypeKind::Scalar(Scalar::Float);
            signature.parameters.push(Parameter {
                name,
                kind,
                size,
                holds_floats,
            });
        }
        signature
    }

    fn add_numbers(&mut self, unit: &Unit, name: &str, ty: Type, offset: usize) {
        let (element, count) = match ty.kind {
            TypeKind::Scalar(scalar) if !scalar.is_float() => {
                let role = match name {
                    _ if name.ends_with("_at") => Role::Shift,
                    _ if name.ends_with("_on") => Role::Switch,
                    _ if name.starts_with('n') => Role::Small,
                    _ => Role::Wild,
                };
                let (name, parameter) = (name.into(), self.parameters.len());
                return self.numbers.push(Number {
                    name,
                    role,
                    scalar,
                    parameter,
                    offset,
                });
            }
            TypeKind::Record(record) => {
                for field in &unit.types[record].fields {
                    let name = format!("{name}.{}", field.name.map_or("_", |name| &unit[name]));
                    self.add_numbers(unit, &name, field.ty, offset + field.offset as usize);
                }
                return;
            }
            TypeKind::Vector(scalar, lanes) => (scalar.into(), lanes.into()),
            TypeKind::Array(element, Some(length)) => (unit.types[element], length.value as usize),
            _ => return,
        };
        for index in 0..count {
            let offset = offset + index * size_of(unit, element);
            self.add_numbers(unit, &format!("{name}[{index}]"), element, offset);
        }
    }

    /// The indices of the numbers with `role`.
    pub fn numbers_with(&self, role: Role) -> Vec<usize> {
        (0..self.numbers.len())
            .filter(|&index| self.numbers[index].role == role)
            .collect()
    }

    /// The indices of the parameters that have a length to vary. `sink` has room for any range.
    pub fn pointers(&self) -> Vec<usize> {
        (0..self.parameters.len())
            .filter(|&index| self.parameters[index].kind != Kind::Value)
            .filter(|&index| self.parameters[index].name != "sink")
            .collect()
    }
}

impl Number {
    /// The least and greatest values of its type.
    pub fn limits(&self) -> (i128, i128) {
        let count = 1 << (8 * self.scalar.size());
        let low = if self.scalar.is_signed() {
            -count / 2
        } else {
            0
        };
        (low, low + count - 1)
    }
}

fn size_of(unit: &Unit, ty: Type) -> usize {
    unit.types
        .layout(ty)
        .map_or(1, |layout| layout.size as usize)
}

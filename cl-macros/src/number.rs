//! Numbers and their types, as Rust and OpenCL C each spell them.

use cl_syntax::{Number, Scalar};
use syn::{Error, Ident, Lit, Result};

/// A scalar, if it has one lane, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Numeric {
    pub fn from_rust(name: &str) -> Option<Self> {
        let widths = |scalar| [1, 2, 3, 4, 8, 16].map(|lanes| Self { scalar, lanes });
        Scalar::ELEMENTS
            .into_iter()
            .flat_map(widths)
            .find(|ty| ty.rust_name() == name)
    }

    pub fn c_name(self) -> String {
        match self.lanes {
            1 => self.scalar.name().into(),
            lanes => format!("{}{lanes}", self.scalar.name()),
        }
    }

    pub fn rust_name(self) -> String {
        match (self.scalar, self.lanes) {
            (Scalar::Bool, _) => "Bool".into(),
            (scalar, 1) => primitive(scalar).into(),
            _ => crate::names::upper_camel(&self.c_name()),
        }
    }

    /// Whether Rust has it built in. The others come from `cl-runtime`.
    pub fn is_primitive(self) -> bool {
        self.lanes == 1 && !matches!(self.scalar, Scalar::Half | Scalar::Bool)
    }

    /// Its size in bytes, which is also its alignment.
    pub fn size(self) -> u64 {
        self.scalar.size() * u64::from(self.lanes).next_power_of_two()
    }
}

impl From<Scalar> for Numeric {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

/// The Rust type of a value. Only constants have an address-sized type.
pub fn primitive(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Char => "i8",
        Scalar::Uchar => "u8",
        Scalar::Short => "i16",
        Scalar::Ushort => "u16",
        Scalar::Int => "i32",
        Scalar::Uint => "u32",
        Scalar::Long | Scalar::PtrdiffT | Scalar::IntptrT => "i64",
        Scalar::Ulong | Scalar::SizeT | Scalar::UintptrT => "u64",
        Scalar::Half => "f16",
        Scalar::Float => "f32",
        Scalar::Double => "f64",
    }
}

/// The OpenCL C for the literal in `define(NAME = literal)`. A Rust suffix becomes C's.
pub fn define_text(literal: &Lit) -> Option<String> {
    let digits = match literal {
        Lit::Bool(flag) => return Some(u8::from(flag.value).to_string()),
        Lit::Int(int) if !int.suffix().starts_with('f') => {
            let suffix = match int.suffix() {
                "" | "i8" | "u8" | "i16" | "u16" | "i32" => "",
                "u32" => "u",
                "i64" => "l",
                "u64" => "ul",
                _ => return None,
            };
            return Some(grouped(format!("{}{suffix}", int.base10_digits())));
        }
        Lit::Int(int) => int.base10_digits(),
        Lit::Float(float) => float.base10_digits(),
        _ => return None,
    };
    let ty = match literal.suffix() {
        "f" | "f32" => Scalar::Float,
        "" | "f64" => Scalar::Double,
        _ => return None,
    };
    let value = digits
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())?;
    Some(param_text(Number::Float(value), ty))
}

/// The type in `param(NAME: type = ..)`, unless it is `&str`.
pub fn param_type(name: &Ident, is_reference: bool) -> Result<Scalar> {
    let mut types = Scalar::ELEMENTS.into_iter().chain([Scalar::Bool]);
    types
        .find(|&ty| ty != Scalar::Half && name == primitive(ty) && !is_reference)
        .ok_or_else(|| {
            let types = "`&str`, `bool`, `f32`, `f64` or an integer of fixed width such as `u32`";
            let sign = if is_reference { "&" } else { "" };
            Error::new(
                name.span(),
                format!("a `param` cannot be `{sign}{name}`: use {types}"),
            )
        })
}

/// A literal in `param(NAME: ty = ..)`.
pub fn param_value(literal: &Lit, ty: Scalar) -> Result<Number> {
    let name = primitive(ty);
    let float = |digits: &str| {
        let value = if ty == Scalar::Float {
            digits.parse::<f32>().map(f64::from)
        } else {
            digits.parse()
        };
        value
            .ok()
            .filter(|value| value.is_finite())
            .map(Number::Float)
    };
    let fits = |value: &i128| {
        let count = 1i128 << (8 * ty.size());
        let least = if ty.is_signed() { -count / 2 } else { 0 };
        (least..least + count).contains(value)
    };
    let value = match literal {
        _ if !["", name].contains(&literal.suffix()) => None,
        Lit::Bool(flag) if ty == Scalar::Bool => Some(Number::Int(flag.value.into())),
        Lit::Float(literal) if ty.is_float() => float(literal.base10_digits()),
        Lit::Int(int) if ty.is_float() => float(int.base10_digits()),
        Lit::Int(int) if ty != Scalar::Bool => {
            int.base10_parse().ok().filter(fits).map(Number::Int)
        }
        _ => None,
    };
    value.ok_or_else(|| Error::new(literal.span(), format!("this is not a value of `{name}`")))
}

/// The OpenCL C for a `param`'s value, as `cl-runtime` writes it for the driver.
///
/// An integer has no suffix unless it needs one, like the `-D TILE=16` that kernels expect:
/// `16u` would break `min(i, TILE)` and `float ## TILE`.
pub fn param_text(value: Number, ty: Scalar) -> String {
    grouped(match value {
        Number::Int(value) if value > i64::MAX.into() => format!("{value}ul"),
        Number::Int(value) if value == i64::MIN.into() => format!("{} - 1", value + 1),
        Number::Int(value) => value.to_string(),
        Number::Float(value) if ty == Scalar::Float => format!("{:?}f", value as f32),
        Number::Float(value) => format!("{value:?}"),
    })
}

fn grouped(number: String) -> String {
    if number.starts_with('-') {
        format!("({number})")
    } else {
        number
    }
}

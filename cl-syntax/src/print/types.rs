//! Spells types and literals.
//!
//! A value has another type in memory where its own leaves bytes undefined or could be forged: a
//! 3-vector is kept as a 4-vector, and a pointer as a number. Arrays are wrapped in structs, so that
//! every type can be assigned. Padding is spelled out, so the layout is ours.

use std::fmt::Write;

use super::support::Definitions;
use crate::body::query::sampler;
use crate::body::tree::{Expr, Kind};
use crate::body::ty::{Record, Ty, number_name};
use crate::model::types::Scalar;

/// The name of a number or a vector. A `bool` is a byte that is 0 or 1.
pub(super) fn number(scalar: Scalar, lanes: u8) -> String {
    number_name(
        if scalar == Scalar::Bool {
            Scalar::Uchar
        } else {
            scalar
        },
        lanes,
    )
}

pub(super) fn integer(value: i128, scalar: Scalar) -> String {
    let suffix = match scalar {
        Scalar::Int => "",
        Scalar::Uint => "u",
        Scalar::Long => "L",
        Scalar::Ulong => "UL",
        _ => return format!("(({}){value})", number(scalar, 1)),
    };
    match value {
        0.. => format!("{value}{suffix}"),
        _ if scalar.wrap(-value) == value => format!("({}{suffix} - 1)", value + 1),
        _ => format!("({value}{suffix})"),
    }
}

pub(super) fn float(value: f64, scalar: Scalar) -> String {
    let sign = if value.is_sign_negative() && !value.is_nan() {
        "-"
    } else {
        ""
    };
    let digits = match scalar {
        _ if value.is_nan() => "NAN".into(),
        _ if value.is_infinite() => "INFINITY".into(),
        Scalar::Double => format!("{:e}", value.abs()),
        _ => format!("{:e}f", value.abs() as f32),
    };
    match (scalar, sign) {
        (Scalar::Half, _) => format!("((half){sign}{digits})"),
        _ if !value.is_finite() => format!("(({}){sign}{digits})", scalar.name()),
        (_, "") => digits,
        _ => format!("(-{digits})"),
    }
}

impl Definitions {
    /// The type in which memory keeps a value of type `ty`.
    pub fn stored_type(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Number(scalar, lanes) => return number(*scalar, lanes.next_power_of_two()),
            Ty::Pointer(_) => return "ulong".into(),
            Ty::Void => return "void".into(),
            Ty::Sampler => return "sampler_t".into(),
            Ty::Image(kind, access) => return format!("{} {}", access.name(), kind.name()),
            Ty::Array(..) | Ty::Record(_) => {}
        }
        let next = self.aggregates.len();
        let name = format!("k_t{}", self.aggregates.entry(ty.clone()).or_insert(next));
        self.add(name.clone(), |definitions| {
            let shape = match ty {
                _ if ty.size() == 0 => return format!("typedef struct {{ uchar none; }} {name};\n"),
                Ty::Array(element, length) => format!("struct {{ {} e[{length}]; }}", definitions.stored_type(element)),
                Ty::Record(record) => definitions.record(record),
                _ => String::new(),
            };
            format!("typedef {shape} {name};\ntypedef char {name}_fits[sizeof({name}) == {}UL ? 1 : -1];\n", ty.size())
        })
    }

    fn record(&mut self, record: &Record) -> String {
        let padding = |index: usize, bytes: u64| match bytes {
            0 => String::new(),
            _ => format!(" uchar p{index}[{bytes}];"),
        };
        let is_loose =
            |(offset, ty): &(u64, Ty)| offset % ty.align() != 0 || ty.align() > record.align;
        let packed = if record.members.iter().any(is_loose) {
            "packed, "
        } else {
            ""
        };
        let attributes = format!("__attribute__(({packed}aligned({})))", record.align);
        let (mut members, mut end) = (String::new(), 0);
        for (index, (offset, ty)) in record
            .members
            .iter()
            .enumerate()
            .filter(|member| member.1.1.size() > 0)
        {
            let (name, size) = (self.stored_type(ty), ty.size());
            let _ = match record.is_union {
                true => write!(
                    members,
                    " struct {attributes} {{ {name} m;{} }} m{index};",
                    padding(0, record.size - size)
                ),
                false => write!(members, "{} {name} m{index};", padding(index, offset - end)),
            };
            end = offset + size;
        }
        match record.is_union {
            true => format!(
                "union {attributes} {{{}{members} }}",
                padding(0, record.size)
            ),
            false => format!(
                "struct {attributes} {{{members}{} }}",
                padding(record.members.len(), record.size - end)
            ),
        }
    }

    /// What initialises memory with a literal.
    pub fn initializer(&mut self, literal: &Expr) -> String {
        let parts = match (&literal.kind, &literal.ty) {
            (Kind::Aggregate(parts), _) => parts,
            (_, &Ty::Number(scalar, lanes @ 2..)) => {
                let mut values = lanes_of(literal);
                values.resize(lanes.next_power_of_two().into(), zero(scalar));
                return format!(
                    "({})({})",
                    number(scalar, values.len() as u8),
                    values.join(", ")
                );
            }
            (_, Ty::Number(..)) => return lanes_of(literal).concat(),
            (_, Ty::Pointer(_)) => return "0".into(),
            _ => return "{0}".into(),
        };
        let (mut items, mut next) = (Vec::new(), 0);
        for (index, part) in parts.iter().filter(|part| part.1.ty.size() > 0) {
            let value = self.initializer(part);
            items.push(match &literal.ty {
                Ty::Record(record) if record.is_union => format!(".m{index} = {{{value}}}"),
                Ty::Record(_) => format!(".m{index} = {value}"),
                _ if *index == next => value,
                _ => format!("[{index}] = {value}"),
            });
            next = index + 1;
        }
        match &literal.ty {
            _ if items.is_empty() => "{0}".into(),
            Ty::Array(..) => format!("{{{{{}}}}}", items.join(", ")),
            _ => format!("{{{}}}", items.join(", ")),
        }
    }

    /// A constant sampler. One that does not clamp is given as one that does.
    pub fn sampler(&mut self, modes: i128) -> String {
        let name = format!("k_sampler{modes}");
        let addressing = [
            "CLAMP_TO_EDGE",
            "CLAMP_TO_EDGE",
            "CLAMP",
            "REPEAT",
            "MIRRORED_REPEAT",
        ];
        let addressing = addressing[(modes & sampler::ADDRESSING) as usize];
        let filter = if modes & sampler::LINEAR == 0 {
            "NEAREST"
        } else {
            "LINEAR"
        };
        let normalized = if modes & sampler::NORMALIZED == 0 {
            "FALSE"
        } else {
            "TRUE"
        };
        self.add(name.clone(), |_| {
            format!("constant sampler_t {name} = CLK_NORMALIZED_COORDS_{normalized} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter};\n")
        })
    }
}

pub(super) fn zero(scalar: Scalar) -> String {
    if scalar.is_float() {
        float(0.0, scalar)
    } else {
        integer(0, scalar)
    }
}

/// Each lane of a literal number or vector.
fn lanes_of(literal: &Expr) -> Vec<String> {
    let (scalar, lanes) = literal.ty.number().unwrap_or((Scalar::Int, 1));
    match &literal.kind {
        Kind::Int(value) => vec![integer(*value, scalar)],
        Kind::Float(value) => vec![float(*value, scalar)],
        Kind::Named(name) => vec![(*name).into()],
        Kind::Splat(lane) => vec![lanes_of(lane).concat(); lanes.into()],
        Kind::Vector(parts) => parts.iter().flat_map(lanes_of).collect(),
        _ => vec![zero(scalar); lanes.into()],
    }
}

//! The built-in functions that are understood (OpenCL C 6.15), in terms of the typed language.
//!
//! Overloads are matched strictly: a call that needs more than the obvious conversions is refused,
//! because drivers declare different sets of them.

use super::ir::{Arithmetic, Expr, Kind, Place, Shape};
use super::types::{integer, vector};
use super::{Result, Typed, Typer, refuse};
use crate::table::{Interval, WorkItem};
use crate::{BinaryOp, ExprId, Scalar, Span, Symbol, Type, TypeKind};

/// Built-in functions that are typed alike.
#[derive(Clone, Copy)]
enum Family {
    WorkItem(WorkItem),
    /// From this many floats to a float of the same width.
    Math(usize),
    /// From this many floats to one scalar.
    Measure(usize),
    /// From this many floats to a truth value.
    Test(usize),
    /// From this many floats to a float, and through a pointer to an `int` or else a float.
    TwoResults(usize, bool),
    /// From this many numbers to any number of the same type.
    Scramble(usize),
    BitCount,
    Exponent,
    Binary(Arithmetic),
    Abs,
    Clamp,
    /// `mul24` and `mad24`, by their count of operands.
    Narrow(usize),
    Select,
    Signs {
        all: bool,
    },
    Shuffle(usize),
    Convert {
        to: Type,
        saturates: bool,
    },
    Reinterpret(Type),
    Load(Lanes),
    Store(Lanes),
    /// Reads a location and writes it, given at least this many more operands.
    Atomic(usize),
    AtomicLoad,
    Fence,
    Barrier,
    /// A barrier that also combines a value from each work-item.
    Collective,
    Image,
    Printf,
}

/// How `vload` and `vstore` lay out a vector.
#[derive(Clone, Copy)]
struct Lanes {
    count: u8,
    /// Floats are kept as `half`.
    half: bool,
    /// The vector is as aligned as it is large.
    aligned: bool,
}

/// Whether `name` is a built-in function that is understood.
pub(super) fn exists(name: &str) -> bool {
    family(name).is_some()
}

/// Whether `name` is a built-in constant whose value never matters.
pub(super) fn is_constant(name: &str) -> bool {
    let order = name.strip_prefix("memory_order_");
    let scope = name.strip_prefix("memory_scope_");
    matches!(
        name,
        "CLK_LOCAL_MEM_FENCE" | "CLK_GLOBAL_MEM_FENCE" | "CLK_IMAGE_MEM_FENCE"
    ) || matches!(
        order,
        Some("relaxed" | "acquire" | "release" | "acq_rel" | "seq_cst")
    ) || matches!(
        scope,
        Some("work_item" | "work_group" | "device" | "all_svm_devices")
    )
}

#[rustfmt::skip]
fn family(name: &str) -> Option<Family> {
    Some(match name {
        "get_global_id" => Family::WorkItem(WorkItem::GlobalId),
        "get_global_size" => Family::WorkItem(WorkItem::GlobalSize),
        "get_global_offset" => Family::WorkItem(WorkItem::GlobalOffset),
        "get_work_dim" => Family::WorkItem(WorkItem::Dimensions),
        "get_local_id" => Family::WorkItem(WorkItem::LocalId),
        "get_local_size" => Family::WorkItem(WorkItem::LocalSize),
        "get_enqueued_local_size" => Family::WorkItem(WorkItem::EnqueuedLocalSize),
        "get_group_id" => Family::WorkItem(WorkItem::GroupId),
        "get_num_groups" => Family::WorkItem(WorkItem::Groups),
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi"
        | "cbrt" | "ceil" | "cos" | "cosh" | "cospi" | "degrees" | "erf" | "erfc" | "exp" | "exp2"
        | "exp10" | "expm1" | "fabs" | "fast_normalize" | "floor" | "lgamma" | "log" | "log2"
        | "log10" | "log1p" | "logb" | "nan" | "normalize" | "radians" | "rint" | "round"
        | "rsqrt" | "sign" | "sin" | "sinh" | "sinpi" | "sqrt" | "tan" | "tanh" | "tanpi"
        | "tgamma" | "trunc" => Family::Math(1),
        "atan2" | "atan2pi" | "copysign" | "cross" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot"
        | "ldexp" | "maxmag" | "minmag" | "nextafter" | "pow" | "pown" | "powr" | "remainder"
        | "rootn" | "step" => Family::Math(2),
        "fma" | "mad" | "mix" | "smoothstep" => Family::Math(3),
        "length" | "fast_length" => Family::Measure(1),
        "dot" | "distance" | "fast_distance" => Family::Measure(2),
        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => Family::Test(1),
        "isequal" | "isnotequal" | "isgreater" | "isgreaterequal" | "isless" | "islessequal"
        | "islessgreater" | "isordered" | "isunordered" => Family::Test(2),
        "fract" | "modf" | "sincos" => Family::TwoResults(1, false),
        "frexp" | "lgamma_r" => Family::TwoResults(1, true),
        "remquo" => Family::TwoResults(2, true),
        "hadd" | "rhadd" | "mul_hi" | "rotate" => Family::Scramble(2),
        "bitselect" | "mad_hi" | "mad_sat" => Family::Scramble(3),
        "clz" | "ctz" | "popcount" => Family::BitCount,
        "ilogb" => Family::Exponent,
        "min" => Family::Binary(Arithmetic::Min),
        "max" => Family::Binary(Arithmetic::Max),
        "abs_diff" => Family::Binary(Arithmetic::Distance),
        "add_sat" => Family::Binary(Arithmetic::SaturatingAdd),
        "sub_sat" => Family::Binary(Arithmetic::SaturatingSub),
        "abs" => Family::Abs,
        "clamp" => Family::Clamp,
        "mul24" => Family::Narrow(2),
        "mad24" => Family::Narrow(3),
        "select" => Family::Select,
        "any" | "all" => Family::Signs { all: name == "all" },
        "shuffle" => Family::Shuffle(2),
        "shuffle2" => Family::Shuffle(3),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => Family::Fence,
        "barrier" | "work_group_barrier" => Family::Barrier,
        "work_group_all" | "work_group_any" => Family::Collective,
        "printf" => Family::Printf,
        _ if super::image::exists(name) => Family::Image,
        _ => return patterned(name),
    })
}

/// The families whose names are built from parts.
#[rustfmt::skip]
fn patterned(name: &str) -> Option<Family> {
    let (head, rest) = name.split_once('_').unwrap_or((name, ""));
    let unrounded = |name| {
        let mut modes = ["_rte", "_rtz", "_rtp", "_rtn"].iter();
        modes.find_map(|mode| str::strip_suffix(name, mode)).unwrap_or(name)
    };
    Some(match (head, rest.strip_suffix("_explicit").unwrap_or(rest)) {
        ("native" | "half", _) => match rest {
            "cos" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "recip" | "rsqrt"
            | "sin" | "sqrt" | "tan" => Family::Math(1),
            "divide" | "powr" => Family::Math(2),
            _ => return None,
        },
        ("as", _) => Family::Reinterpret(number_type(rest)?),
        ("convert", _) => {
            let saturated = unrounded(rest).strip_suffix("_sat");
            let to = number_type(saturated.unwrap_or(unrounded(rest)))?;
            Family::Convert { to, saturates: saturated.is_some() }
        }
        ("atomic" | "atom", "inc" | "dec") => Family::Atomic(0),
        ("atomic" | "atom", "add" | "sub" | "xchg" | "min" | "max" | "and" | "or" | "xor")
        | ("atomic", "store" | "init" | "exchange" | "fetch_add" | "fetch_sub" | "fetch_min"
            | "fetch_max" | "fetch_and" | "fetch_or" | "fetch_xor") => Family::Atomic(1),
        ("atomic" | "atom", "cmpxchg") => Family::Atomic(2),
        ("atomic", "load") => Family::AtomicLoad,
        ("work", _) => match rest.rsplit_once('_')? {
            ("group_reduce" | "group_scan_inclusive" | "group_scan_exclusive", "add" | "min" | "max") => {
                Family::Collective
            }
            _ => return None,
        },
        _ => match name.strip_prefix("vload") {
            Some(layout) => Family::Load(lanes(layout)?),
            None => Family::Store(lanes(unrounded(name).strip_prefix("vstore")?)?),
        },
    })
}

fn lane_count(digits: &str) -> Option<u8> {
    let known = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];
    Some(known.iter().find(|(text, _)| *text == digits)?.1)
}

fn number_type(name: &str) -> Option<Type> {
    let mut elements = Scalar::ELEMENTS.iter();
    elements.find_map(|&s| Some(vector(s, lane_count(name.strip_prefix(s.name())?)?)))
}

fn lanes(layout: &str) -> Option<Lanes> {
    let aligned = layout.strip_prefix("a_half");
    let half = aligned.or(layout.strip_prefix("_half"));
    let count = lane_count(half.unwrap_or(layout))?;
    (half.is_some() || count > 1).then_some(Lanes {
        count,
        half: half.is_some(),
        aligned: aligned.is_some(),
    })
}

fn exprs(values: Vec<Typed>) -> Vec<Expr> {
    values.into_iter().map(|value| value.expr).collect()
}

/// The error for a call that matches no overload that we know.
pub(super) fn mismatch<T>(span: Span) -> Result<T> {
    refuse(span, "the arguments of this call are not understood")
}

fn exactly<const N: usize>(values: Vec<Typed>, span: Span) -> Result<[Typed; N]> {
    values.try_into().or_else(|_| mismatch(span))
}

impl Typer<'_> {
    pub(super) fn builtin(
        &mut self,
        symbol: Symbol,
        name: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> Result<Typed> {
        let Some(family) = family(name) else {
            let message = format!("`{name}` is neither declared nor a built-in that is understood");
            return refuse(span, message);
        };
        let mut values = Vec::new();
        if !matches!(family, Family::Printf) {
            for &argument in arguments {
                values.push(self.value(argument)?);
            }
        }
        let void = TypeKind::Void.into();
        match family {
            Family::WorkItem(query) => self.work_item(query, values, span),
            Family::Math(count) => {
                let ty = self.float_type(&values, count, span)?;
                self.opaque(exprs(values), ty, span)
            }
            Family::Measure(count) => {
                self.float_type(&values, count, span)?;
                self.opaque(exprs(values), Scalar::Float.into(), span)
            }
            Family::Test(count) => {
                let ty = self.float_type(&values, count, span)?;
                self.opaque_test(exprs(values), ty, span)
            }
            Family::Exponent => {
                let lanes = self
                    .shape(self.float_type(&values, 1, span)?, span)?
                    .lanes();
                self.opaque(exprs(values), vector(Scalar::Int, lanes), span)
            }
            Family::TwoResults(count, is_int) => self.two_results(values, count, is_int, span),
            Family::Scramble(count) => {
                let ty = self.overload(&values, count, span)?;
                self.opaque(exprs(values), ty, span)
            }
            Family::BitCount => {
                let ty = self.overload(&values, 1, span)?;
                let range = Interval::new(0, (self.expect_number(&values[0])?.0.size() * 8).into());
                self.typed(Kind::Opaque(exprs(values), Some(range)), ty, span)
            }
            Family::Abs | Family::Binary(_) => self.binary_builtin(family, values, span),
            Family::Clamp => {
                let ty = self.overload(&values, 3, span)?;
                self.ternary(Kind::Clamp, values, ty, 3, span)
            }
            Family::Select => {
                let ty = self.overload(values.get(..2).unwrap_or_default(), 2, span)?;
                let lanes = self.shape(ty, span)?.lanes();
                match values.last().map(|test| test.expr.shape) {
                    Some(Shape::Int(_, count)) if count == lanes => {
                        self.ternary(Kind::Select, values, ty, 2, span)
                    }
                    _ => mismatch(span),
                }
            }
            Family::Narrow(count) => self.narrow(values, count, span),
            Family::Signs { all } => match exactly(values, span)? {
                [value] if matches!(value.expr.shape, Shape::Int(int, _) if int.signed) => {
                    let operand = Box::new(value.expr);
                    self.typed(Kind::Signs { all, operand }, Scalar::Int.into(), span)
                }
                _ => mismatch(span),
            },
            Family::Shuffle(count) if values.len() == count => {
                let (scalar, _) = self.expect_number(&values[0])?;
                let (_, lanes) = self.expect_number(&values[count - 1])?;
                self.opaque(exprs(values), vector(scalar, lanes), span)
            }
            Family::Convert { to, saturates } => self.recast(values, to, saturates, span),
            Family::Reinterpret(to) => self.recast(values, to, false, span),
            Family::Load(lanes) => {
                let [index, pointer] = exactly(values, span)?;
                let (place, ty) = self.vector_place(lanes, index, pointer, span)?;
                self.typed(Kind::Load(Box::new(place)), ty, span)
            }
            Family::Store(lanes) => {
                let [data, index, pointer] = exactly(values, span)?;
                let (place, ty) = self.vector_place(lanes, index, pointer, span)?;
                if self.number(data.ty) != self.number(ty) && !lanes.half {
                    return mismatch(span);
                }
                let data = Box::new(self.convert(data, ty)?.expr);
                let store = self.typed(Kind::Assign(Box::new(place), data), ty, span)?;
                self.opaque(vec![store.expr], void, span)
            }
            Family::Atomic(count) if values.len() > count => self.atomic(values, true, span),
            Family::AtomicLoad if !values.is_empty() => self.atomic(values, false, span),
            Family::Fence => self.opaque(exprs(values), void, span),
            Family::Barrier | Family::Collective if !values.is_empty() => {
                self.has_barrier = true;
                let ty = match family {
                    Family::Barrier => void,
                    _ if name.ends_with("_all") || name.ends_with("_any") => Scalar::Int.into(),
                    _ if self.expect_number(&values[0])?.0.size() < 4 => return mismatch(span),
                    _ => self.overload(&values, 1, span)?,
                };
                self.typed(Kind::Barrier(exprs(values)), ty, span)
            }
            Family::Image => self.image(symbol, name, values, span),
            Family::Printf => self.printf(arguments, span),
            _ => mismatch(span),
        }
    }

    fn work_item(&mut self, query: WorkItem, mut values: Vec<Typed>, span: Span) -> Result<Typed> {
        let mut ty = Scalar::Ulong;
        if query == WorkItem::Dimensions {
            values.push(self.int(0, span)?);
            ty = Scalar::Uint;
        }
        let [dimension] = exactly(values, span)?;
        let dimension = Box::new(self.convert(dimension, Scalar::Uint.into())?.expr);
        self.typed(Kind::WorkItem(query, dimension), ty.into(), span)
    }

    /// The float type of a call with `count` numbers.
    fn float_type(&self, values: &[Typed], count: usize, span: Span) -> Result<Type> {
        let mut widest = (Scalar::Float, 1);
        for value in values {
            let (scalar, lanes) = self.expect_number(value)?;
            if lanes > widest.1 || (lanes == widest.1 && scalar == Scalar::Double) {
                widest = (
                    if scalar.is_float() {
                        scalar
                    } else {
                        Scalar::Float
                    },
                    lanes,
                );
            }
        }
        match values.len() == count {
            true => Ok(vector(widest.0, widest.1)),
            false => mismatch(span),
        }
    }

    /// The type of a call with `count` operands that has an overload for each type of number.
    fn overload(&self, values: &[Typed], count: usize, span: Span) -> Result<Type> {
        let mut numbers = Vec::new();
        for value in values {
            numbers.push(match self.expect_number(value)? {
                (Scalar::Bool, lanes) => (Scalar::Int, lanes),
                number => number,
            });
        }
        let Some(&widest) = numbers.iter().max_by_key(|number| number.1) else {
            return mismatch(span);
        };
        let fits = |&number: &(Scalar, u8)| number == widest || number.1 < widest.1;
        if widest.0.is_float() && numbers[0].0.is_float() {
            self.float_type(values, count, span)
        } else if widest.1 == 1 && numbers.iter().any(|number| number.0.is_float()) {
            self.float_type(values, count, span).and(mismatch(span))
        } else if values.len() == count && numbers.iter().all(fits) {
            Ok(vector(widest.0, widest.1))
        } else {
            refuse(span, "the arguments of this call have different types")
        }
    }

    fn binary_builtin(
        &mut self,
        family: Family,
        mut values: Vec<Typed>,
        span: Span,
    ) -> Result<Typed> {
        let (op, count) = match family {
            Family::Binary(op) => (op, 2),
            _ => (Arithmetic::Distance, 1),
        };
        let ty = self.overload(&values, count, span)?;
        if count == 1 {
            values.push(self.int(0, span)?);
        }
        let result = self.arithmetic(op, exactly(values, span)?, ty, span)?;
        match (op, self.expect_number(&result)?) {
            (Arithmetic::Distance, (scalar, _)) if scalar.is_float() => mismatch(span),
            (Arithmetic::Distance, (scalar, lanes)) => {
                let unsigned = vector(integer(scalar.size(), false), lanes);
                self.typed(result.expr.kind, unsigned, span)
            }
            _ => Ok(result),
        }
    }

    /// A function of three operands, of which the first `converted` have the result's type.
    fn ternary(
        &mut self,
        kind: fn(Box<[Expr; 3]>) -> Kind,
        values: Vec<Typed>,
        ty: Type,
        converted: usize,
        span: Span,
    ) -> Result<Typed> {
        if let Shape::Float(_) = self.shape(ty, span)? {
            return self.opaque(exprs(values), ty, span);
        }
        let [a, b, mut c] = exactly(values, span)?;
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        if converted == 3 {
            c = self.convert(c, ty)?;
        }
        self.typed(kind(Box::new([a.expr, b.expr, c.expr])), ty, span)
    }

    /// These exist for `int` and `uint` alone, so the arguments that have one of them decide.
    fn narrow(&mut self, values: Vec<Typed>, count: usize, span: Span) -> Result<Typed> {
        let mut chosen = None;
        for value in &values {
            let (scalar, lanes) = self.expect_number(value)?;
            let scalar = match super::types::promote(scalar) {
                scalar @ (Scalar::Int | Scalar::Uint) => scalar,
                _ if lanes == 1 && !scalar.is_float() => continue,
                _ => return mismatch(span),
            };
            if *chosen.get_or_insert((scalar, lanes)) != (scalar, lanes) {
                return refuse(span, "the arguments of this call have different types");
            }
        }
        let Some((scalar, lanes)) = chosen.filter(|_| values.len() == count) else {
            return mismatch(span);
        };
        let (ty, mut operands) = (vector(scalar, lanes), Vec::new());
        for value in values {
            let mut value = self.convert(value, ty)?;
            if operands.len() < 2 {
                value = self.typed(Kind::Narrow(Box::new(value.expr)), ty, span)?;
            }
            operands.push(value);
        }
        let addend = operands.pop_if(|_| count == 3);
        let product = self.arithmetic(Arithmetic::Mul, exactly(operands, span)?, ty, span)?;
        match addend {
            Some(addend) => self.binary(BinaryOp::Add, product, addend, span),
            None => Ok(product),
        }
    }

    /// `convert_*` and `as_*`, which agree where both keep an integer's lanes.
    fn recast(&self, values: Vec<Typed>, to: Type, saturates: bool, span: Span) -> Result<Typed> {
        let [value] = exactly(values, span)?;
        self.expect_number(&value)?;
        match (value.expr.shape, self.shape(to, span)?) {
            (Shape::Int(_, from), Shape::Int(_, lanes)) if from == lanes => {
                let kind = if saturates {
                    Kind::Saturate
                } else {
                    Kind::Convert
                };
                self.typed(kind(Box::new(value.expr)), to, span)
            }
            _ => self.opaque(vec![value.expr], to, span),
        }
    }

    fn two_results(
        &mut self,
        mut values: Vec<Typed>,
        count: usize,
        is_int: bool,
        span: Span,
    ) -> Result<Typed> {
        let Some(pointer) = values.pop() else {
            return mismatch(span);
        };
        let ty = self.float_type(&values, count, span)?;
        let target = self.dereference(pointer, span)?;
        let first = self.expect_number(&values[0])?;
        let wanted = (if is_int { Scalar::Int } else { first.0 }, first.1);
        // A scalar of another type converts, and then the pointer's own overload is the best.
        let converts = first.1 == 1 && target.place.shape == Shape::Float(1) && !is_int;
        if self.number(target.ty) != Some(wanted) && !converts {
            return mismatch(span);
        }
        // Either overload may then be chosen, so the pointer must have room for the wider.
        if !is_int && target.place.size < first.0.size() && first.0.is_float() {
            return mismatch(span);
        }
        let second = Box::new(self.opaque(exprs(values), target.ty, span)?.expr);
        let store = self.typed(
            Kind::Assign(Box::new(target.place), second),
            target.ty,
            span,
        )?;
        self.opaque(vec![store.expr], ty, span)
    }

    /// The memory that `vloadn(index, pointer)` reads, and the type that it is read as.
    fn vector_place(
        &mut self,
        lanes: Lanes,
        index: Typed,
        mut pointer: Typed,
        span: Span,
    ) -> Result<(Place, Type)> {
        let scalar = match self.pointee(pointer.ty).map(|pointee| pointee.kind) {
            Some(TypeKind::Scalar(Scalar::Half)) => Scalar::Half,
            Some(TypeKind::Scalar(s)) if !lanes.half && Scalar::ELEMENTS.contains(&s) => s,
            _ => return mismatch(span),
        };
        let ty = vector(if lanes.half { Scalar::Float } else { scalar }, lanes.count);
        let mut size = u64::from(lanes.count) * scalar.size();
        if lanes.aligned {
            size = size.next_power_of_two();
            let (operand, space) = (Box::new(pointer.expr), None);
            let kind = Kind::Cast {
                pointer: operand,
                align: size,
                space,
            };
            pointer = self.typed(kind, pointer.ty, span)?;
        }
        let kind = Kind::Offset {
            operands: Box::new([
                pointer.expr,
                self.convert(index, Scalar::Ulong.into())?.expr,
            ]),
            stride: size.into(),
            backwards: false,
        };
        let address = self.typed(kind, pointer.ty, span)?;
        let mut place = self.dereference(address, span)?.place;
        (place.shape, place.size) = (self.shape(ty, span)?, size);
        Ok((place, ty))
    }

    fn atomic(&mut self, mut values: Vec<Typed>, writes: bool, span: Span) -> Result<Typed> {
        let target = self.dereference(values.remove(0), span)?;
        let ty: Type = match self.number(target.ty) {
            Some((scalar, 1)) if scalar.size() >= 4 => scalar.into(),
            _ => return mismatch(span),
        };
        let (place, mut operands) = (Box::new(target.place), exprs(values));
        if !writes {
            operands.push(self.typed(Kind::Load(place), ty, span)?.expr);
            return self.opaque(operands, ty, span);
        }
        let kind = Kind::Update {
            place,
            value: Box::new(self.opaque(operands, ty, span)?.expr),
            yields_old: true,
        };
        self.typed(kind, ty, span)
    }
}

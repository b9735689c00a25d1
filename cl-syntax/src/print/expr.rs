//! Spells expressions. Each is a name, a call or in brackets, and has exactly its type in C.

use super::Hidden;
use super::function::Writer;
use super::memory::{is_wide, swizzle};
use super::support::Definitions;
use super::types::{float, integer, number, zero};
use crate::body::query::{Property, WorkItem};
use crate::body::tree::{Arithmetic, Comparison, Expr, Kind, Site};
use crate::body::ty::Ty;
use crate::model::types::{AddressSpace, ImageKind, Scalar};

/// The functions of `float` that have a `native_` form.
const NATIVE: [&str; 10] = [
    "cos", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "sin", "tan",
];

fn space_of(pointer: &Expr) -> AddressSpace {
    match pointer.ty {
        Ty::Pointer(space) => space,
        _ => AddressSpace::Private,
    }
}

/// `a op b` in the unsigned type, where it wraps.
fn wrapping(scalar: Scalar, lanes: u8, [a, op, b]: [&str; 3]) -> String {
    let (ty, unsigned) = (
        number(scalar, lanes),
        number(scalar.promote().unsigned(), 1),
    );
    match lanes {
        _ if ty == unsigned || (lanes > 1 && !scalar.is_signed()) => format!("({a} {op} {b})"),
        1 => format!("(({ty})(({unsigned}){a} {op} ({unsigned}){b}))"),
        _ => {
            let unsigned = number(scalar.unsigned(), lanes);
            format!("as_{ty}(as_{unsigned}({a}) {op} as_{unsigned}({b}))")
        }
    }
}

impl Writer<'_, '_> {
    /// The type that values of `ty` have.
    pub(super) fn value_type(&mut self, ty: &Ty) -> String {
        match *ty {
            Ty::Number(scalar, lanes) => number(scalar, lanes),
            Ty::Pointer(space) => self.pointer_type(space),
            _ => self.printer.definitions.stored_type(ty),
        }
    }

    pub(super) fn zero(&mut self, ty: &Ty) -> String {
        match *ty {
            Ty::Number(scalar, 1) => zero(scalar),
            Ty::Number(scalar, lanes) => format!("(({})({}))", number(scalar, lanes), zero(scalar)),
            _ => format!("(({}){{0}})", self.value_type(ty)),
        }
    }

    /// An expression as the condition of a statement, which needs no brackets of its own.
    pub(super) fn condition(&mut self, test: &Expr) -> String {
        let text = self.expr(test);
        match test.kind {
            Kind::Compare(..) | Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
                text[1..text.len() - 1].into()
            }
            _ => text,
        }
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        let (scalar, lanes) = expr.ty.number().unwrap_or((Scalar::Int, 1));
        match &expr.kind {
            Kind::Int(modes) if expr.ty == Ty::Sampler => {
                return self.printer.definitions.sampler(*modes);
            }
            Kind::Int(value) => return integer(*value, scalar),
            Kind::Float(value) => return float(*value, scalar),
            Kind::Zero => return self.zero(&expr.ty),
            Kind::Named(name) => return format!("((int){name})"),
            Kind::Read(place) => return self.read(place, self.is_loaded_late(place)),
            Kind::Address(root) => return self.address(root),
            Kind::Property(of, property) => return self.property(of, *property),
            Kind::Aggregate(_) => {
                let value = self.printer.definitions.initializer(expr);
                return format!("(({}){value})", self.value_type(&expr.ty));
            }
            _ => {}
        }
        let (operands, ty) = (expr.operands(), number(scalar, lanes));
        let texts: Vec<String> = operands.iter().map(|operand| self.expr(operand)).collect();
        let [a, b, c] = [0, 1, 2].map(|index| texts.get(index).map_or("", String::as_str));
        // An integer constant beside `&&` draws a warning.
        let truth = |index: usize| {
            operands[index]
                .as_int()
                .map_or(texts[index].clone(), |value| (value != 0).to_string())
        };
        match &expr.kind {
            Kind::WorkItem(WorkItem::Dimensions, _) => "get_work_dim()".into(),
            Kind::WorkItem(query, axis) => format!("(({ty}){}({axis}))", query.name()),
            Kind::Convert(from, _) if from.ty.is_float() && !scalar.is_float() => {
                self.truncate(&from.ty, scalar, a)
            }
            Kind::Convert(..) if lanes > 1 => format!("convert_{ty}({a})"),
            Kind::Convert(..) => format!("(({ty}){a})"),
            Kind::Saturate(_) => format!("convert_{ty}_sat({a})"),
            Kind::Splat(_) | Kind::Vector(_) => format!("(({ty})({}))", texts.join(", ")),
            Kind::Swizzle(_, picks) => format!("({a}){}", swizzle(picks)),
            Kind::Negate(_) => format!("(-{a})"),
            Kind::Arithmetic(op, operands, site) => self.arithmetic(*op, operands, [a, b], *site),
            Kind::Divide {
                is_remainder,
                repair,
                ..
            } => self.divide(*is_remainder, &operands[1], [a, b], *repair),
            Kind::Compare(op, _) => {
                let op = match op {
                    Comparison::Lt => "<",
                    Comparison::Le => "<=",
                    Comparison::Gt => ">",
                    Comparison::Ge => ">=",
                    Comparison::Eq => "==",
                    Comparison::Ne => "!=",
                };
                // A variable that is compared with itself draws a warning.
                format!("({a} {op} {}{b})", if a == b { "+" } else { "" })
            }
            Kind::Signs { operand, .. } if operand.ty.lanes() == 1 => format!("({a} < 0)"),
            Kind::Signs { all, .. } => format!("{}({a})", if *all { "all" } else { "any" }),
            Kind::Select(_) => format!("select({a}, {b}, {c})"),
            Kind::Not(_) => format!("(!{a})"),
            Kind::And(_) => format!("({} && {})", truth(0), truth(1)),
            Kind::Or(_) => format!("({} || {})", truth(0), truth(1)),
            Kind::Conditional(_) if lanes == 1 && scalar.size() < 4 => {
                format!("(({ty})({a} ? {b} : {c}))")
            }
            Kind::Conditional(_) => format!("({a} ? {b} : {c})"),
            Kind::Offset(_, stride) => {
                let (pointer, size) = (self.pointer_type(space_of(expr)), stride.unsigned_abs());
                let sign = if *stride < 0 { "-" } else { "" };
                if !is_wide(&operands[1], size) {
                    return format!("{pointer}_move({a}, {sign}(ulong){b} * {size}UL, 0)");
                }
                let rest = "($ p, ulong count, ulong size) { return $_move(p, count * size, k_is_far(count, size)); }";
                format!(
                    "{}({a}, {sign}(ulong){b}, {size}UL)",
                    self.pointer_function(space_of(expr), "leap", "$", rest)
                )
            }
            Kind::Distance(_, stride, _) => {
                let rest = "($ p, $ q) { return (long)((ulong)(size_t)p.base - (ulong)(size_t)q.base + p.offset - q.offset); }";
                format!(
                    "({}({a}, {b}) / {stride}L)",
                    self.pointer_function(space_of(&operands[0]), "distance", "long", rest)
                )
            }
            Kind::IsNull(pointer) => {
                self.need_sizes(pointer);
                format!("{}({a})", self.is_null(space_of(pointer)))
            }
            Kind::Bits(pointer) => {
                let rest = "($ p) { return (ulong)(size_t)p.base + p.offset; }";
                format!(
                    "{}({a})",
                    self.pointer_function(space_of(pointer), "bits", "ulong", rest)
                )
            }
            Kind::Rebase(pointer) => {
                match [&**pointer, expr].map(|end| self.printer.body.space(space_of(end))) {
                    [from, to] if from == to => a.into(),
                    [from, to] => format!("{}({a})", self.rebase(from, to)),
                }
            }
            Kind::Builtin(name, ..) => {
                let is_native = self.printer.target.native_math
                    && scalar == Scalar::Float
                    && NATIVE.contains(&name.as_str());
                let call = format!(
                    "{}{name}({})",
                    if is_native { "native_" } else { "" },
                    texts.join(", ")
                );
                if lanes == 1 {
                    format!("(({ty}){call})")
                } else {
                    call
                }
            }
            _ => self.zero(&expr.ty),
        }
    }

    fn arithmetic(
        &mut self,
        op: Arithmetic,
        operands: &[Expr; 2],
        [a, b]: [&str; 2],
        site: Site,
    ) -> String {
        let (scalar, lanes) = operands[0].ty.number().unwrap_or((Scalar::Int, 1));
        let is_exact =
            self.printer.guards.is_exact(site) && !self.is_wary && lanes == 1 && scalar.size() >= 4;
        let symbol = match op {
            Arithmetic::Add => "+",
            Arithmetic::Sub => "-",
            Arithmetic::Mul => "*",
            Arithmetic::Div => "/",
            Arithmetic::And => "&",
            Arithmetic::Or => "|",
            Arithmetic::Xor => "^",
            Arithmetic::Shl | Arithmetic::Shr => {
                // OpenCL C takes the low bits of a count, but warns of a constant that has others.
                let masked = operands[1]
                    .as_int()
                    .map(|count| integer(count & (8 * i128::from(scalar.size()) - 1), scalar));
                let b = masked.as_deref().unwrap_or(b);
                return if op == Arithmetic::Shl {
                    wrapping(scalar, lanes, [a, "<<", b])
                } else {
                    format!("({a} >> {b})")
                };
            }
            Arithmetic::Min => return format!("min({a}, {b})"),
            Arithmetic::Max => return format!("max({a}, {b})"),
            Arithmetic::SaturatingAdd => return format!("add_sat({a}, {b})"),
            Arithmetic::SaturatingSub => return format!("sub_sat({a}, {b})"),
            Arithmetic::Distance => {
                let (ty, unsigned) = (number(scalar, lanes), number(scalar.unsigned(), lanes));
                let name = self
                    .printer
                    .definitions
                    .add(format!("k_distance_{ty}"), |_| {
                        format!(
                            "static {unsigned} k_distance_{ty}({ty} a, {ty} b) {{ \
                         return as_{unsigned}(max(a, b)) - as_{unsigned}(min(a, b)); }}\n"
                        )
                    });
                return format!("{name}({a}, {b})");
            }
        };
        match op {
            Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul
                if !scalar.is_float() && !is_exact =>
            {
                wrapping(scalar, lanes, [a, symbol, b])
            }
            _ => format!("({a} {symbol} {b})"),
        }
    }

    /// A float as an integer, saturated. That is one instruction on a GPU, but many on a CPU.
    fn truncate(&mut self, from: &Ty, to: Scalar, value: &str) -> String {
        let (float, lanes) = from.number().unwrap_or((Scalar::Float, 1));
        let ty = number(to, lanes);
        if self.printer.target.is_gpu {
            return format!("convert_{ty}_sat({value})");
        }
        let (from, bits) = (
            number(float, lanes),
            8 * to.size() - u64::from(to.is_signed()),
        );
        let least = match to.is_signed() {
            true => format!("-0x1p{bits}f"),
            false => "-1.0f".into(),
        };
        // Intel's runtime saturates NaN to the greatest unsigned integer.
        let mut result = format!("convert_{ty}_sat(x == x ? x : ({from})0)");
        if lanes == 1 && float != Scalar::Half {
            result = format!("k_rarely(!((x > {least}) & (x < 0x1p{bits}f))) ? {result} : ({ty})x");
        }
        let name = format!("k_{ty}_from_{from}");
        let definition = format!("static {ty} {name}({from} x) {{ return {result}; }}\n");
        let name = self.printer.definitions.add(name, |_| definition);
        format!("{name}({value})")
    }

    /// A quotient or a remainder. Unless it is proved defined, 0 and -1 are kept from the operator.
    fn divide(
        &mut self,
        is_remainder: bool,
        divisor: &Expr,
        [a, b]: [&str; 2],
        repair: Site,
    ) -> String {
        let (scalar, lanes) = divisor.ty.number().unwrap_or((Scalar::Int, 1));
        let op = if is_remainder { "%" } else { "/" };
        let constant = match &divisor.kind {
            Kind::Splat(lane) => lane.as_int(),
            _ => divisor.as_int(),
        };
        let is_proved = !self.printer.guards.is_open(repair) && !self.is_wary;
        if constant.map_or(is_proved, |divisor| !(-1..=0).contains(&divisor)) {
            return format!("({a} {op} {b})");
        }
        let name = self
            .printer
            .definitions
            .repaired(is_remainder, scalar, lanes);
        format!("{name}({a}, {b})")
    }

    /// What goes with an image or a sampler wherever it is passed.
    pub(super) fn format_of(&mut self, of: &Expr) -> String {
        match of.as_variable() {
            Some(id) => format!("k_format{}", id.0),
            None => format!("{}u", of.as_int().unwrap_or(0)),
        }
    }

    fn property(&mut self, of: &Expr, property: Property) -> String {
        let function = match (property, &of.ty) {
            (Property::Width, _) => "get_image_width",
            (Property::Height, Ty::Image(ImageKind::Image1dArray, _)) => "get_image_array_size",
            (Property::Height, _) => "get_image_height",
            (Property::Depth, Ty::Image(ImageKind::Image3d, _)) => "get_image_depth",
            (Property::Depth, _) => "get_image_array_size",
            _ => {
                let entry = self.printer.body.entry();
                let params = (0..).zip(&entry.variables[..entry.params]);
                let alike = params.filter(|(_, param)| param.ty == of.ty);
                self.printer
                    .hidden
                    .extend(alike.map(|(index, _)| Hidden::Format(index)));
                return format!("((int){})", self.format_of(of));
            }
        };
        format!("((int){function}({}))", self.expr(of))
    }
}

impl Definitions {
    /// The function that divides any two integers of a type. Oclgrind gets `?:` on vectors wrong,
    /// so they go lane by lane.
    fn repaired(&mut self, is_remainder: bool, scalar: Scalar, lanes: u8) -> String {
        let ty = number(scalar, lanes);
        let name = format!(
            "k_{}_{ty}",
            if is_remainder {
                "remainder"
            } else {
                "quotient"
            }
        );
        self.add(name.clone(), |definitions| {
            let result = match (scalar.is_signed(), is_remainder) {
                _ if lanes > 1 => {
                    let each = definitions.repaired(is_remainder, scalar, 1);
                    let lane = |lane| format!("{each}(a.s{lane:x}, b.s{lane:x})");
                    format!(
                        "({ty})({})",
                        Vec::from_iter((0..lanes).map(lane)).join(", ")
                    )
                }
                (false, true) => "a % (b == 0 ? 1 : b)".into(),
                (false, false) => "a / (b == 0 ? 1 : b)".into(),
                (true, true) => "a % (b == 0 || b == -1 ? 1 : b)".into(),
                (true, false) => {
                    let negated = wrapping(scalar, 1, ["0", "-", "a"]);
                    format!("(b == -1 ? {negated} : a) / (b == 0 || b == -1 ? 1 : b)")
                }
            };
            format!("static {ty} {name}({ty} a, {ty} b) {{ return {result}; }}\n")
        })
    }
}

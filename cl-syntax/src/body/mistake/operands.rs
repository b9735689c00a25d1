//! Mistakes in conversions, and in the operands of operators (C99 6.5, OpenCL C 6.4 and 6.5).

use crate::body::convert::is_null;
use crate::body::ty::{Ty, number_name};
use crate::body::{Typed, Typer};
use crate::model::expr::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::model::types::{AddressSpace, Scalar, Type, TypeKind};
use crate::source::Span;
use crate::source::options::Std;

/// How a value comes to have another type.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::body) enum Conversion {
    /// As by assignment.
    Implicit,
    Cast,
}

impl Typed {
    /// The types that this scalar may have on some device, and none if compilers disagree on it.
    /// The tree does not tell a `size_t` from a `ulong`, and `1.0` is a `float` without `double`.
    pub(in crate::body) fn readings(&self) -> Vec<Scalar> {
        use Scalar::*;
        match (self.ty.kind, self.expr.ty.number()) {
            (TypeKind::Scalar(_), Some((scalar, 1))) => match scalar {
                Bool => Vec::new(),
                Long => vec![Long, Int, Uint],
                Ulong => vec![Ulong, Uint, Long],
                Double => vec![Double, Float],
                _ => vec![scalar],
            },
            _ => Vec::new(),
        }
    }

    /// Whether it is certainly neither a number, a vector nor a pointer. A sampler is an integer
    /// to older compilers.
    fn is_opaque(&self) -> bool {
        matches!(self.expr.ty, Ty::Void | Ty::Record(_) | Ty::Image(..))
    }
}

/// Whether a scalar is too wide to be an operand beside a vector of `element` (OpenCL C 6.4.6).
fn outranks(scalar: Scalar, element: Scalar) -> bool {
    let rank = |ty: Scalar| (ty.is_float(), ty.size(), !ty.is_signed());
    rank(scalar) > rank(element)
}

impl Typer<'_> {
    pub(in crate::body) fn vet_conversion(&mut self, value: &Typed, to: Type, how: Conversion) {
        if let Some(fix) = self.conversion_fix(value, to, how) {
            let (from, to) = (self.shown(value.ty), self.shown(to));
            let message = format!("`{from}` does not convert to `{to}`");
            self.mistake(value.expr.span, message, fix);
        }
    }

    /// What to do about it, if `value` does not convert.
    pub(in crate::body) fn conversion_fix(
        &mut self,
        value: &Typed,
        to: Type,
        how: Conversion,
    ) -> Option<String> {
        let to = self.ty(to, value.expr.span).ok()?;
        Some(match (&value.expr.ty, &to) {
            (from, to) if from == to => return None,
            (_, Ty::Void | Ty::Sampler) | (Ty::Sampler, _) | (Ty::Number(_, 1), Ty::Number(..)) => {
                return None;
            }
            (Ty::Void, _) => "this has no value".into(),
            (&Ty::Number(_, from), &Ty::Number(scalar, lanes)) if from == lanes => {
                format!("use `convert_{}(..)`", number_name(scalar, lanes))
            }
            (Ty::Number(..), Ty::Number(_, 1)) => "pick one component, as with `.x`".into(),
            (Ty::Number(..), &Ty::Number(scalar, lanes)) => format!(
                "make {lanes} components with a swizzle, or with `({})(..)`",
                number_name(scalar, lanes)
            ),
            (_, Ty::Pointer(_)) if is_null(&value.expr) => return None,
            (&Ty::Pointer(from), &Ty::Pointer(to)) => match self.may_move(from, to, how) {
                true => return None,
                false if from == AddressSpace::Generic => {
                    format!("declare this pointer `{}` too", to.name())
                }
                false => format!("declare the pointer that takes this as `{}`", from.name()),
            },
            // Before clang 15 these only draw a warning.
            (Ty::Number(scalar, 1), Ty::Pointer(_)) | (Ty::Pointer(_), Ty::Number(scalar, 1))
                if !scalar.is_float() =>
            {
                return None;
            }
            (Ty::Pointer(_), Ty::Number(..) | Ty::Record(_)) => {
                "read what it points to, with `*` or `[i]`".into()
            }
            (Ty::Number(..) | Ty::Record(_), Ty::Pointer(_)) => "take an address with `&`".into(),
            // GNU C converts a member's type to its union.
            (_, Ty::Record(record)) if record.is_union => return None,
            // Older compilers keep no access in an image's type.
            (Ty::Image(from, _), Ty::Image(to, _)) if from == to => return None,
            (_, Ty::Record(_) | Ty::Array(..)) => "list its parts in braces".into(),
            _ => "give both the same type".into(),
        })
    }

    /// Whether a pointer into one address space can become one into another.
    fn may_move(&self, from: AddressSpace, to: AddressSpace, how: Conversion) -> bool {
        use AddressSpace::{Constant, Generic, Private};
        match (from, to) {
            _ if from == to => true,
            (Constant, _) | (_, Constant) => false,
            (_, Generic) => true,
            // From OpenCL C 3.0 on, a device may lack the generic space.
            (Generic, Private) if self.unit().std >= Std::Cl30 => true,
            _ => from == Generic && how == Conversion::Cast,
        }
    }

    /// `(float4)(a, b)`
    pub(in crate::body) fn vet_vector(&mut self, ty: Type, parts: &[Typed], span: Span) {
        let TypeKind::Vector(element, lanes) = ty.kind else {
            return;
        };
        if let [only] = parts {
            return self.vet_conversion(only, ty, Conversion::Cast);
        }
        let mut count = 0;
        for part in parts {
            let own = crate::body::types::vector(element, part.expr.ty.lanes());
            self.vet_conversion(part, own, Conversion::Implicit);
            count += usize::from(part.expr.ty.lanes());
        }
        if count != usize::from(lanes) {
            let message = format!("this `{}` has {count} components", self.shown(ty));
            self.mistake(span, message, format!("give it {lanes}, or one scalar"));
        }
    }

    /// The condition of an `if` or a loop.
    pub(in crate::body) fn vet_condition(&mut self, value: &Typed) {
        let fix = match value.expr.ty.lanes() {
            2.. => "use `any(..)` or `all(..)`",
            _ if value.is_opaque() => "test a number or a pointer",
            _ => return,
        };
        let message = format!("a condition cannot be `{}`", self.shown(value.ty));
        self.mistake(value.expr.span, message, fix);
    }

    /// What comes before the `?` of a conditional.
    pub(in crate::body) fn vet_selector(&mut self, value: &Typed) {
        if value.expr.ty.is_float() {
            let message = format!("the condition of `?:` cannot be `{}`", self.shown(value.ty));
            self.mistake(value.expr.span, message, "compare it, as with `!= 0`");
        } else if value.is_opaque() {
            self.vet_condition(value);
        }
    }

    /// The arms of a conditional.
    pub(in crate::body) fn vet_arms(&mut self, yes: &Typed, no: &Typed, span: Span) {
        let differ = match (&yes.expr.ty, &no.expr.ty) {
            (a @ Ty::Number(_, 2..), b @ Ty::Number(_, 2..)) => a != b,
            (Ty::Void, _) | (_, Ty::Void) => false,
            (a @ Ty::Record(_), b) | (b, a @ Ty::Record(_)) => a != b,
            (Ty::Pointer(_), other) | (other, Ty::Pointer(_)) => other.is_float(),
            _ => false,
        };
        if differ {
            let (yes, no) = (self.shown(yes.ty), self.shown(no.ty));
            let message = format!("the arms of `?:` are `{yes}` and `{no}`");
            self.mistake(span, message, "give both the same type");
        }
    }

    /// What `*`, `->` or `[]` is applied to.
    pub(in crate::body) fn vet_base(&mut self, value: &Typed, span: Span) {
        let fix = match value.expr.ty {
            Ty::Pointer(_) => return,
            Ty::Record(_) | Ty::Number(_, 2..) => "reach its parts with `.`",
            _ => "use it without `*`, `->` or `[]`",
        };
        let message = format!("`{}` is not a pointer or an array", self.shown(value.ty));
        self.mistake(span, message, fix);
    }

    /// An index, or the subject of a `switch`.
    pub(in crate::body) fn vet_integer(&mut self, value: &Typed, what: &str) {
        let ty = &value.expr.ty;
        let fix = match ty.lanes() {
            2.. => "pick one component, as with `.x`",
            _ if ty.is_float() => "cast it, as with `(int)`",
            _ if value.is_opaque() || matches!(ty, Ty::Pointer(_)) => "use an integer",
            _ => return,
        };
        let message = format!("{what} cannot be `{}`", self.shown(value.ty));
        self.mistake(value.expr.span, message, fix);
    }

    /// `+a`, `-a`, `!a` or `~a`.
    pub(in crate::body) fn vet_unary(&mut self, op: UnaryOp, value: &Typed, span: Span) {
        let fix = match &value.expr.ty {
            _ if value.is_opaque() => "it takes a number or a vector",
            Ty::Pointer(_) if op != UnaryOp::Not => "read what it points to, with `*` or `[i]`",
            ty if ty.is_float() && op == UnaryOp::BitNot => "it takes integers",
            _ => return,
        };
        let message = format!("this operator does not take `{}`", self.shown(value.ty));
        self.mistake(span, message, fix);
    }

    pub(in crate::body) fn vet_binary(&mut self, op: BinaryOp, a: &Typed, b: &Typed, span: Span) {
        let fix = match (&a.expr.ty, &b.expr.ty) {
            (&Ty::Number(x, m), &Ty::Number(y, n)) => numbers_fix(op, [(x, m), (y, n)], [a, b]),
            _ if a.is_opaque() || b.is_opaque() => Some("it takes numbers and vectors".into()),
            (Ty::Pointer(_), _) | (_, Ty::Pointer(_)) => {
                self.pointers_fix(op, a, b).map(Into::into)
            }
            _ => None,
        };
        if let Some(fix) = fix {
            let (a, b) = (self.shown(a.ty), self.shown(b.ty));
            let message = format!("this operator does not take `{a}` and `{b}`");
            self.mistake(span, message, fix);
        }
    }

    /// What to do about it, if `op` does not take these operands, of which one is a pointer.
    fn pointers_fix(&self, op: BinaryOp, a: &Typed, b: &Typed) -> Option<&'static str> {
        use BinaryOp::*;
        let is_integer = |ty: &Ty| !ty.is_float() && ty.lanes() == 1;
        match (op, &a.expr.ty, &b.expr.ty) {
            (And | Or, ..) => None,
            (Sub | Lt | Le | Gt | Ge | Eq | Ne, &Ty::Pointer(x), &Ty::Pointer(y)) => {
                let meet =
                    self.may_move(x, y, Conversion::Cast) || is_null(&a.expr) || is_null(&b.expr);
                (!meet).then_some("these point into different address spaces")
            }
            (Add, Ty::Pointer(_), Ty::Pointer(_)) => Some("add an integer to a pointer"),
            (Add | Sub, Ty::Pointer(_), other) | (Add, other, _) => {
                (!is_integer(other)).then_some("a pointer moves by an integer")
            }
            (Lt | Le | Gt | Ge | Eq | Ne, x, y) if is_integer(x) && is_integer(y) => None,
            _ => Some("read what the pointer points to, with `*` or `[i]`"),
        }
    }

    /// Whether `id` is a vector literal or part of one, which clang takes for an lvalue.
    pub(in crate::body) fn is_in_vector_literal(&self, mut id: ExprId) -> bool {
        while let ExprKind::Member(base, _) | ExprKind::Index(base, _) = self.unit()[id].kind {
            id = base;
        }
        matches!(self.unit()[id].kind, ExprKind::Vector(..))
    }
}

/// What to do about it, if `op` does not take these numbers or vectors.
fn numbers_fix(op: BinaryOp, numbers: [(Scalar, u8); 2], values: [&Typed; 2]) -> Option<String> {
    use BinaryOp::*;
    let [a, b] = numbers;
    let is_shift = matches!(op, Shl | Shr);
    if a.0.is_float() || b.0.is_float() {
        if op == Rem {
            return Some("use `fmod`, or integers".into());
        } else if is_shift || matches!(op, BitAnd | BitOr | BitXor) {
            return Some("it takes integers".into());
        }
    }
    let (element, scalar) = match (a.1, b.1) {
        (1, 1) => return None,
        (_, 1) if is_shift => return None,
        (m, n) if m != n && (is_shift || m.min(n) > 1) => {
            return Some("give both the same number of components".into());
        }
        (_, 1) => (a.0, values[1]),
        (1, _) => (b.0, values[0]),
        _ if is_shift || a == b => return None,
        (lanes, _) => {
            let wider = number_name(if outranks(b.0, a.0) { b.0 } else { a.0 }, lanes);
            return Some(format!("convert one with `convert_{wider}(..)`"));
        }
    };
    let readings = scalar.readings();
    let is_too_wide = !readings.is_empty() && readings.iter().all(|&own| outranks(own, element));
    is_too_wide.then(|| {
        format!(
            "cast the scalar to `{}`, or convert the vector with `convert_{}(..)`",
            element.name(),
            number_name(readings[0], a.1.max(b.1))
        )
    })
}

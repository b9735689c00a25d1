//! Loads and stores, each after the checks that it needs, and the assignments made of them.

use super::builder::{int, read};
use super::expr::nothing;
use super::mistake::{Basis, Conversion};
use super::place::{Located, Operand, pick};
use super::tree::{
    Arm, Comparison, Expr, Jump, Kind, Place, Root, Rule, Step, Stmt, Subject, Variable, Wanted,
};
use super::ty::Ty;
use super::types::{inherit, plain};
use super::{Typed, Typer, refuse};
use crate::model::expr::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::model::types::{AddressSpace, TypeKind};
use crate::source::diagnostic::Result;

/// The whole 3-vector, if `place` names a fourth lane of one. The tree never holds such a place.
fn overreached(place: &Place) -> Option<Place> {
    (place.ty.lanes() == 3 && place.lanes.contains(&3)).then(|| Place {
        lanes: Vec::new(),
        ..place.clone()
    })
}

impl Typer<'_> {
    /// The variable that a root other than a pointer is.
    pub(super) fn variable_of<'v>(&'v self, root: &'v Root) -> &'v Variable {
        match root {
            Root::Variable(id) => &self.out.variables[id.0 as usize],
            Root::Global(global) => &global.variable,
            Root::Pointer(_) => unreachable!("a pointer's target is not a variable"),
        }
    }

    fn space_of(&self, place: &Place) -> AddressSpace {
        match place.pointer().map(|pointer| &pointer.ty) {
            Some(&Ty::Pointer(space)) => space,
            Some(_) => AddressSpace::Generic,
            None => self.variable_of(&place.root).space,
        }
    }

    /// Whether only this work-item's own statements can change what is at `place`.
    fn is_own(&self, place: &Place) -> bool {
        use AddressSpace::{Constant, Private};
        place.pointer().is_none() && matches!(self.space_of(place), Private | Constant)
    }

    /// Makes it a fault unless `located` may be read, or else written.
    pub(super) fn check_access(&mut self, located: &Located, writes: bool) -> Result<()> {
        let (place, span) = (&located.place, located.place.span);
        let is_shared = !matches!(
            self.space_of(place),
            AddressSpace::Private | AddressSpace::Generic
        );
        match place.ty {
            Ty::Void => return refuse(span, "`void` has no value"),
            Ty::Pointer(_) if is_shared => {
                return refuse(
                    span,
                    "a pointer in shared memory has no object to stay within",
                );
            }
            _ => {}
        }
        let (mut outer, name) = match &place.root {
            Root::Pointer(pointee) => (pointee.ty.clone(), Default::default()),
            root => {
                let variable = self.variable_of(root);
                (variable.ty.clone(), variable.name.clone())
            }
        };
        let is_flat = !name.is_empty()
            && matches!(&outer, Ty::Array(element, _) if !matches!(**element, Ty::Array(..)));
        for (position, step) in place.steps.iter().enumerate() {
            outer = match (step, &outer) {
                (Step::Member { index, .. }, Ty::Record(record)) => {
                    record.members[*index].1.clone()
                }
                (Step::Element { index, .. }, Ty::Array(element, length)) => {
                    let name = name.clone();
                    let subject = match is_flat && position == 0 {
                        true => Subject::Array { name, writes },
                        false => Subject::Other("an array"),
                    };
                    self.check_index(index, *length, subject, span);
                    (**element).clone()
                }
                _ => return refuse(span, "this place is not understood"),
            };
        }
        if let Some(lane) = &located.lane {
            let count = place.value_ty().lanes().into();
            self.check_index(lane, count, Subject::Other("a vector"), span);
        }
        if let Root::Pointer(pointee) = &place.root {
            let touched = || overreached(place).unwrap_or_else(|| place.clone());
            let place = touched();
            self.check(Rule::Access { place, writes }, span);
            if pointee.align > 1 {
                self.check(Rule::Aligned(touched()), span);
            }
        }
        Ok(())
    }

    fn check_index(&mut self, index: &Expr, length: u64, subject: Subject, span: crate::Span) {
        let rule = Rule::Index {
            index: index.clone(),
            length: Expr::new(Kind::Int(length.into()), Ty::LONG, span),
            subject,
        };
        self.check(rule, span);
    }

    /// The value of an operand, with an array as a pointer to its start.
    pub(super) fn load(&mut self, operand: Operand) -> Result<Typed> {
        let located = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Place(located) => located,
        };
        if let TypeKind::Array(element, _) = located.ty.kind {
            let ty = inherit(self.unit().types[element], located.ty.qualifiers);
            return self.address(Located { ty, ..located });
        } else if let Some(expr) = self.constant_value(&located.place) {
            return Ok(Typed {
                expr,
                ty: located.ty,
            });
        }
        self.check_access(&located, false)?;
        self.fetch(&located)
    }

    /// What a place that has been checked holds.
    fn fetch(&mut self, located: &Located) -> Result<Typed> {
        let (mut place, span) = (located.place.clone(), located.place.span);
        let mut expr = if let Some(whole) = overreached(&place) {
            let whole = self.fetch(&Located::new(whole, located.ty))?.expr;
            let ty = place.value_ty();
            let kind = Kind::Swizzle(Box::new(self.widen(whole)?), place.lanes);
            self.node(kind, ty, span)
        } else if self.is_own(&place) {
            read(place)
        } else {
            if let Some(index) = located.lane.as_ref().filter(|_| place.lanes.is_empty()) {
                place.wanted = Some(Wanted::Lane(Box::new(index.clone())));
            }
            let id = self.out.temporary(place.value_ty());
            self.out.push(Stmt::Load(id, place));
            self.out.read(id, span)
        };
        if let Some(index) = &located.lane {
            let vector = self.out.simple(expr);
            expr = self.lane(&vector, 0);
            for lane in 1..vector.ty.lanes() {
                let test =
                    self.compare(Comparison::Eq, index.clone(), int(lane.into(), span), span)?;
                let (ty, operands) = (expr.ty.clone(), [test, self.lane(&vector, lane), expr]);
                expr = self.node(Kind::Conditional(Box::new(operands)), ty, span);
            }
        }
        Ok(Typed {
            expr,
            ty: located.ty,
        })
    }

    /// Stores `value` in a place that has been checked.
    fn put(&mut self, located: &Located, value: Expr) -> Result<()> {
        let (place, span) = (&located.place, located.place.span);
        if located.lane.is_none() && overreached(place).is_none() {
            self.out.push(Stmt::Store(place.clone(), value));
            return Ok(());
        }
        let parts = (0..place.value_ty().lanes()).filter_map(|lane| {
            let mut part = place.clone();
            pick(&mut part, &[lane]);
            overreached(&part).is_none().then_some((lane, part))
        });
        let Some(index) = &located.lane else {
            let value = self.out.save(value);
            for (lane, part) in parts {
                let value = self.lane(&value, lane);
                self.out.push(Stmt::Store(part, value));
            }
            return Ok(());
        };
        let value = self.out.simple(value);
        let arm = |(lane, place): (u8, Place)| Arm {
            value: Some(lane.into()),
            body: vec![
                Stmt::Store(place, value.clone()),
                Stmt::Jump(Jump::Break, span),
            ],
        };
        let arms = parts.map(arm).collect();
        let index = self.cast(index.clone(), Ty::INT)?;
        self.out.changes += 1;
        self.out.push(Stmt::Switch(index, arms));
        Ok(())
    }

    pub(super) fn store(&mut self, located: &Located, value: Expr) -> Result<()> {
        self.check_access(located, true)?;
        self.put(located, value)
    }

    /// An lvalue that is about to be stored to.
    fn target(&mut self, id: ExprId) -> Result<Located> {
        let span = self.unit()[id].span;
        let target = match self.operand(id)? {
            Operand::Place(target) => target,
            _ if self.is_in_vector_literal(id) => return refuse(span, "this cannot be assigned"),
            Operand::Value(value) if value.expr.ty == Ty::Sampler => {
                return refuse(span, "this cannot be assigned");
            }
            Operand::Value(_) => {
                let fix = "assign to a variable, an element or a member";
                return self.reject(Basis::Types, span, "this cannot be assigned", fix);
            }
        };
        let lanes = &target.place.lanes;
        let repeats = (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at]));
        let (problem, fix) = match target.place.ty {
            _ if target.ty.qualifiers.is_const => {
                ("is `const`", "remove `const` from its declaration")
            }
            _ if target.ty.qualifiers.is_read_only() => {
                ("is in `constant` memory", "keep it in `global` memory")
            }
            Ty::Image(..) | Ty::Sampler => return refuse(span, "this cannot be assigned"),
            Ty::Array(..) => ("is an array", "assign to its elements"),
            _ if repeats => ("names a component twice", "name each once"),
            _ => return Ok(target),
        };
        let message = format!("this {problem}, and cannot be assigned");
        self.reject(Basis::Types, span, message, fix)
    }

    /// `a = b`, `a op= b`, `++a` and their kin. As in clang, `b` is evaluated first.
    pub(super) fn assignment(&mut self, id: ExprId, is_used: bool) -> Result<Typed> {
        let span = self.unit()[id].span;
        let (op, target, mut value, yields_old) = match self.unit()[id].kind {
            ExprKind::Assign(op, target, value) => (op, target, self.value(value)?, false),
            ExprKind::Unary(op, target) => {
                let step = match op {
                    UnaryOp::PreIncrement | UnaryOp::PostIncrement => BinaryOp::Add,
                    _ => BinaryOp::Sub,
                };
                let yields_old = matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
                (Some(step), target, plain(int(1, span)), yields_old)
            }
            _ => return refuse(span, "this is not an assignment"),
        };
        let mark = self.out.mark();
        let target = self.target(target)?;
        self.out.protect(&mut value.expr, mark);
        self.check_access(&target, true)?;
        let mut result = nothing(span);
        if let Some(op) = op {
            let mut old = self.fetch(&target)?;
            if is_used && yields_old {
                old.expr = self.out.save(old.expr);
                result = old.clone();
            }
            // The 1 of `++` suits any vector.
            if matches!(self.unit()[id].kind, ExprKind::Assign(..)) || old.expr.ty.lanes() == 1 {
                self.vet_binary(op, &old, &value, span);
            }
            value = self.binary(op, old, value, span)?;
        }
        self.vet_conversion(&value, target.ty, Conversion::Implicit);
        let mut value = self.convert(value, target.ty)?;
        if is_used && !yields_old {
            value.expr = self.out.save(value.expr);
            result = value.clone();
        }
        self.put(&target, value.expr)?;
        Ok(result)
    }
}

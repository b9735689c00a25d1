//! Evaluates expressions, checks and the built-ins that have effects.

use super::dependence::Dependence;
use super::obligation::Goal;
use super::state::{Data, Home, Shape, Targets, Value};
use super::{Lost, Machine, Result};
use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::Interval;
use crate::analysis::domain::logic::{Cond, Fork};
use crate::analysis::domain::term::Term;
use crate::analysis::reads::atomic_read;
use crate::body::query::Property;
use crate::body::tree::{Argument, Check, Effect, Expr, Kind, Root, Rule};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;

impl Machine<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Result<Value> {
        self.nested(|machine| machine.eval_kind(expr))
    }

    fn eval_kind(&mut self, expr: &Expr) -> Result<Value> {
        let shape = Shape::of(&expr.ty);
        let data = match &expr.kind {
            Kind::Read(place) => return self.load(place),
            Kind::Int(value) => Data::Int(self.terms.constant(*value)),
            Kind::Zero => self.zero(shape),
            Kind::WorkItem(query, axis) => {
                Data::Int(self.terms.input(Input::WorkItem(*query, *axis)))
            }
            Kind::Property(of, property) => match self.eval(of)?.data {
                Data::Image(index) => Data::Int(self.property(*property, index)),
                modes => modes,
            },
            Kind::Address(root) => Data::Pointer(Targets::One(self.object_at(root)?), Term::ZERO),
            Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
                let [yes, no] = [1, 0].map(|value| Expr::new(Kind::Int(value), Ty::INT, expr.span));
                return self.choose(expr, &yes, &no);
            }
            Kind::Conditional(operands) => {
                return self.choose(&operands[0], &operands[1], &operands[2]);
            }
            Kind::Offset(operands, stride) => {
                let [pointer, count] = [self.eval(&operands[0])?, self.eval(&operands[1])?];
                let (targets, offset) = pointer.pointer()?;
                let offset = self.terms.add_times(offset, (*stride).into(), count.int()?);
                let dependence = self.dependences.join(pointer.dependence, count.dependence);
                return Ok(Value::new(Data::Pointer(targets, offset), dependence));
            }
            Kind::Rebase(pointer) => {
                let pointer = self.eval(pointer)?;
                if let Ty::Pointer(space) = expr.ty {
                    self.expect_space(pointer.pointer()?.0, space)?;
                }
                return Ok(pointer);
            }
            Kind::IsNull(_) => {
                let (fork, dependence) = self.fork(expr)?;
                return Ok(Value::new(Data::Int(self.truth(fork, 1)), dependence));
            }
            Kind::Convert(from, _) if from.ty.is_float() => return self.opaque(expr, None),
            Kind::Builtin(_, _, range) => {
                return self.opaque(expr, range.map(|(low, high)| Interval::new(low, high)));
            }
            Kind::Float(_) | Kind::Named(_) | Kind::Bits(_) | Kind::Aggregate(_) => {
                return self.opaque(expr, None);
            }
            // A float never establishes a bound.
            _ if matches!(shape, Shape::Float(_)) => return self.opaque(expr, None),
            _ => return self.eval_integer(expr),
        };
        Ok(Value::new(data, Dependence::NONE))
    }

    /// Any value of the type of `expr`, after evaluating its operands.
    fn opaque(&mut self, expr: &Expr, range: Option<Interval>) -> Result<Value> {
        for operand in expr.operands() {
            self.eval(operand)?;
        }
        Ok(Value::new(
            self.unknown(Shape::of(&expr.ty), range),
            Dependence::NONE,
        ))
    }

    /// The value of an integer that decides a branch or a check.
    pub(super) fn decisive(&mut self, expr: &Expr) -> Result<Term> {
        let value = self.eval(expr)?;
        self.demand(value.dependence);
        value.int()
    }

    /// `test ? yes : no`
    fn choose(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Result<Value> {
        let (path, jumps) = (self.state.path, self.jumps.counts());
        let otherwise = self.branch(test)?;
        let yes = self.eval(yes)?;
        let then = std::mem::replace(&mut self.state, otherwise);
        let no = self.eval(no)?;
        let value = self.merge_with(then, no, yes);
        self.close(path, jumps);
        Ok(value)
    }

    /// What it implies that a condition is true, or false.
    pub(super) fn fork(&mut self, test: &Expr) -> Result<(Fork, Dependence)> {
        match &test.kind {
            Kind::Compare(op, operands) => {
                let (forks, dependence) = self.compare(*op, operands)?;
                Ok((forks[0], dependence))
            }
            Kind::IsNull(pointer) => {
                let pointer = self.eval(pointer)?;
                let (targets, offset) = pointer.pointer()?;
                Ok((self.is_null(targets, offset), pointer.dependence))
            }
            Kind::Builtin(..) => Ok((Fork::UNKNOWN, self.eval(test)?.dependence)),
            _ => {
                let value = self.eval(test)?;
                Ok((
                    self.terms.equal(value.int()?, Term::ZERO).negated(),
                    value.dependence,
                ))
            }
        }
    }

    /// A pointer is null if its object is empty and its offset is zero.
    fn is_null(&mut self, targets: Targets, offset: Term) -> Fork {
        let (mut yes, mut no) = (Cond::FALSE, Cond::FALSE);
        for (cond, id) in self.targets(targets) {
            let is_empty = self.terms.equal(self.object(id).size, Term::ZERO);
            let logic = &mut self.terms.logic;
            let (null, other) = (logic.and(cond, is_empty.yes), logic.and(cond, is_empty.no));
            (yes, no) = (logic.or(yes, null), logic.or(no, other));
        }
        // An offset that wraps may be zero in the kernel and not here.
        let is_at_start = Fork {
            yes: Cond::TRUE,
            no: self.terms.non_zero(offset),
        };
        self.terms.logic.both(Fork { yes, no }, is_at_start)
    }

    pub(super) fn check(&mut self, check: &Check) -> Result<()> {
        let site = check.site;
        match &check.rule {
            Rule::Access { place, writes } => {
                let at = self.locate(place)?;
                self.demand(at.dependence);
                for (cond, id) in self.targets(at.targets) {
                    let (object, offset, size) = (*self.object(id), at.offset, place.size);
                    let room = if *writes && object.is_const {
                        Term::ZERO
                    } else {
                        object.size
                    };
                    self.guard(site, cond, Goal::Fits { offset, size, room });
                }
            }
            // Without a cast, every pointer is as aligned as its type.
            Rule::Aligned(_) if self.body.habits.cast_alignment == 0 => {}
            Rule::Aligned(place) => {
                let Root::Pointer(pointee) = &place.root else {
                    return Ok(());
                };
                let (at, align) = (self.locate_root(&place.root)?, pointee.align);
                self.demand(at.dependence);
                for (cond, id) in self.targets(at.targets) {
                    let (object, offset) = (*self.object(id), at.offset);
                    let base = match (object.home, object.space) {
                        (Home::Argument(index), AddressSpace::Global | AddressSpace::Constant)
                            if object.align < align =>
                        {
                            self.property(Property::Address, index)
                        }
                        _ => self
                            .terms
                            .constant(object.align.max(self.body.variable_alignment()).into()),
                    };
                    let base = if object.align >= align {
                        Term::ZERO
                    } else {
                        base
                    };
                    self.guard(
                        site,
                        cond,
                        Goal::Aligned {
                            base,
                            offset,
                            align,
                        },
                    );
                }
            }
            Rule::Index { index, length, .. } => {
                let (offset, room) = (self.decisive(index)?, self.decisive(length)?);
                self.guard(
                    site,
                    Cond::TRUE,
                    Goal::Fits {
                        offset,
                        size: 1,
                        room,
                    },
                );
            }
            Rule::Holds(test, _) => {
                let before = self.state.path;
                let failing = self.branch(test)?.path;
                let fails = self.terms.logic.since(before, failing);
                self.state.path = before;
                self.guard(site, Cond::TRUE, Goal::Never(fails));
            }
        }
        Ok(())
    }

    pub(super) fn effect(&mut self, effect: &Effect) -> Result<()> {
        if let Some(place) = atomic_read(effect) {
            let at = self.locate(place)?;
            self.note_read(at, place);
        }
        for argument in &effect.arguments {
            let place = match argument {
                Argument::Value(value) | Argument::LocalId(value, _) => {
                    self.eval(value)?;
                    continue;
                }
                Argument::Output(id) => &self.frame.function.place(*id, effect.span),
                Argument::Atomic {
                    place,
                    writes: true,
                    ..
                } => place,
                _ => continue,
            };
            let (at, data) = (
                self.locate(place)?,
                self.unknown(Shape::of(&place.ty), None),
            );
            self.write(at, place, Value::new(data, Dependence::NONE))?;
        }
        if let Some(id) = effect.result {
            let data = self.unknown(Shape::of(&self.frame.function[id].ty), None);
            self.declare(id, Value::new(data, Dependence::NONE), None);
        }
        Ok(())
    }
}

impl Value {
    pub fn int(self) -> Result<Term> {
        match self.data {
            Data::Int(term) => Ok(term),
            _ => Err(Lost("an integer is not followed")),
        }
    }

    pub fn pointer(self) -> Result<(Targets, Term)> {
        match self.data {
            Data::Pointer(targets, offset) => Ok((targets, offset)),
            _ => Err(Lost("a pointer is not followed")),
        }
    }
}

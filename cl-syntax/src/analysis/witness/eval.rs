//! The values of one work-item: integers and pointers, as far as no data has gone into them.

use std::ops::ControlFlow;
use std::rc::Rc;

use super::run::{Run, Step};
use crate::analysis::domain::input::Input;
use crate::analysis::pointers::Object;
use crate::body::query::Property;
use crate::body::tree::{self, Check, Expr, Kind, Place, Root, Rule, VarId};
use crate::body::ty::Ty;
use crate::model::types::{AddressSpace, Scalar};
use crate::violation::{Described, Offence, Violation};

/// The most parts of one aggregate that are kept.
const KEPT: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Unknown,
    Int(i128),
    Lanes(Rc<[Option<i128>]>),
    /// An object's number, which is zero for none, and an offset in bytes.
    Pointer(u32, Option<i128>),
    /// The index of a kernel's argument.
    Image(u16),
    Aggregate(Rc<Contents>),
}

/// What is known of a private array or record.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Contents {
    /// The argument that the rest of it is a copy of, and its offset there.
    argument: Option<(u16, i128)>,
    /// Each with its offset and type.
    parts: Vec<(i128, Ty, Value)>,
}

impl Value {
    pub fn zero(ty: &Ty) -> Value {
        match ty {
            Ty::Pointer(_) => Value::Pointer(0, Some(0)),
            _ if ty.integer().is_some() => Value::of_lanes(vec![Some(0); ty.lanes().into()]),
            _ => Value::Unknown,
        }
    }

    fn of_lanes(lanes: Vec<Option<i128>>) -> Value {
        match lanes[..] {
            [only] => only.map_or(Value::Unknown, Value::Int),
            _ => Value::Lanes(lanes.into()),
        }
    }

    pub fn int(&self) -> Option<i128> {
        match *self {
            Value::Int(value) => Some(value),
            _ => None,
        }
    }

    fn lane(&self, lane: u8) -> Option<i128> {
        match self {
            Value::Lanes(lanes) => *lanes.get(usize::from(lane))?,
            _ => self.int(),
        }
    }

    /// The value after `rounds` steps, each as from this one to `next`, unless that leaves `ty`.
    pub fn extrapolate(&self, next: &Value, rounds: i128, ty: &Ty) -> Value {
        let line = |first: i128, second: i128, ty: Scalar| {
            let value = first.checked_add((second - first).checked_mul(rounds)?)?;
            (ty.wrap(value) == value).then_some(value)
        };
        match (self, next, ty.integer()) {
            (&Value::Int(a), &Value::Int(b), Some(ty)) => {
                line(a, b, ty).map_or(Value::Unknown, Value::Int)
            }
            (&Value::Pointer(object, Some(a)), &Value::Pointer(_, Some(b)), _) => {
                Value::Pointer(object, line(a, b, Scalar::Long))
            }
            _ => Value::Unknown,
        }
    }
}

impl Run<'_> {
    pub fn variables(&mut self) -> &mut Vec<Value> {
        let top = self.frames.len() - 1;
        &mut self.frames[top].1
    }

    pub fn set(&mut self, id: VarId, value: Value) {
        self.variables()[id.0 as usize] = value;
    }

    fn position(&self) -> usize {
        self.frames[self.frames.len() - 1].0
    }

    pub fn arguments(&self) -> Vec<Value> {
        let entry = self.kernel.body.entry();
        let argument = |(index, param): (u16, &tree::Variable)| match param.ty {
            Ty::Pointer(_) => Value::Pointer(
                self.kernel
                    .pointers
                    .id(Object::Argument(index))
                    .unwrap_or(0),
                Some(0),
            ),
            Ty::Image(..) => Value::Image(index),
            Ty::Sampler => self
                .property(Property::Modes, index)
                .map_or(Value::Unknown, Value::Int),
            _ => self.argument(index, 0, &param.ty),
        };
        (0..)
            .zip(&entry.variables[..entry.params])
            .map(argument)
            .collect()
    }

    fn property(&self, property: Property, argument: u16) -> Option<i128> {
        (self.answer)(Input::Property(property, argument))
    }

    /// What lies at an offset in an argument that is passed by value.
    fn argument(&self, argument: u16, offset: i128, ty: &Ty) -> Value {
        if ty.is_aggregate() {
            let (argument, parts) = (Some((argument, offset)), Vec::new());
            return Value::Aggregate(Rc::new(Contents { argument, parts }));
        }
        let lane = |lane: u8| {
            let scalar = ty.integer().filter(|&scalar| scalar != Scalar::Bool)?;
            let (size, signed) = (scalar.size() as u8, scalar.is_signed());
            let offset = u16::try_from(offset + i128::from(lane * size)).ok()?;
            (self.answer)(Input::Value {
                argument,
                offset,
                size,
                signed,
            })
        };
        Value::of_lanes((0..ty.lanes()).map(lane).collect())
    }

    /// The bytes in an object, if the launch tells.
    fn size(&self, number: u32) -> Option<i128> {
        match (number > 0).then(|| self.kernel.pointers.object(number)) {
            None => Some(0),
            Some(Object::Argument(index)) => self.property(Property::Bytes, index),
            Some(object) => Some(object.variable(&self.kernel.body).size.into()),
        }
    }

    pub fn eval(&self, expr: &Expr) -> Value {
        let known = |value: Option<i128>| value.map_or(Value::Unknown, Value::Int);
        let operand = |index: usize| self.eval(&expr.operands()[index]);
        let truth = |index: usize| operand(index).int().map(|value| value != 0);
        match &expr.kind {
            _ if expr.ty.is_float() => Value::Unknown,
            Kind::Int(value) => Value::Int(*value),
            Kind::Zero => Value::zero(&expr.ty),
            Kind::Read(place) => self.load(place),
            Kind::WorkItem(query, axis) => known((self.answer)(Input::WorkItem(*query, *axis))),
            Kind::Property(_, property) => match operand(0) {
                Value::Image(index) => known(self.property(*property, index)),
                modes => modes,
            },
            Kind::Address(root) => match self.kernel.pointers.of_root(self.position(), root) {
                Some(number) => Value::Pointer(number, Some(0)),
                None => Value::Unknown,
            },
            Kind::Offset(_, stride) => moved(operand(0), operand(1).int(), (*stride).into()),
            Kind::Rebase(_) if expr.ty == Ty::Pointer(AddressSpace::Generic) => operand(0),
            Kind::IsNull(_) => match operand(0) {
                Value::Pointer(number, Some(0)) => {
                    known(self.size(number).map(|size| (size == 0).into()))
                }
                _ => Value::Unknown,
            },
            Kind::Distance(_, stride, _) => match (operand(0), operand(1)) {
                (Value::Pointer(x, Some(a)), Value::Pointer(y, Some(b))) if x == y => {
                    Value::Int(Scalar::Long.wrap(a - b) / i128::from(*stride))
                }
                _ => Value::Unknown,
            },
            Kind::Not(_) => known(truth(0).map(|holds| (!holds).into())),
            Kind::And(_) | Kind::Or(_) => {
                let settles = matches!(expr.kind, Kind::Or(_));
                match (truth(0), truth(1)) {
                    (a, b) if a == Some(settles) || b == Some(settles) => {
                        Value::Int(settles.into())
                    }
                    (a, b) => known(a.and(b).map(i128::from)),
                }
            }
            Kind::Conditional(_) => {
                truth(0).map_or(Value::Unknown, |holds| operand(2 - usize::from(holds)))
            }
            Kind::Vector(parts) => {
                let lanes =
                    |part: &Expr| (0..part.ty.lanes()).zip(std::iter::repeat(self.eval(part)));
                Value::of_lanes(
                    parts
                        .iter()
                        .flat_map(lanes)
                        .map(|(lane, value)| value.lane(lane))
                        .collect(),
                )
            }
            Kind::Swizzle(_, picks) => pick(&operand(0), picks),
            Kind::Signs {
                all,
                operand: vector,
            } => {
                let value = operand(0);
                let signs: Option<Vec<bool>> = (0..vector.ty.lanes())
                    .map(|lane| Some(value.lane(lane)? < 0))
                    .collect();
                known(signs.map(|signs| (signs.contains(&!all) != *all).into()))
            }
            _ => match expr.ty.integer() {
                Some(scalar) => {
                    let operands: Vec<Value> = expr
                        .operands()
                        .iter()
                        .map(|operand| self.eval(operand))
                        .collect();
                    Value::of_lanes(
                        (0..expr.ty.lanes())
                            .map(|lane| compute(expr, scalar, &operands, lane))
                            .collect(),
                    )
                }
                None => Value::Unknown,
            },
        }
    }

    /// The object that a place is in, unless it is a plain variable, and its offset there.
    fn locate(&self, place: &Place, with_steps: bool) -> Value {
        let mut at = match &place.root {
            Root::Pointer(pointee) => {
                let index = pointee
                    .index
                    .as_ref()
                    .map_or(Some(0), |index| self.eval(index).int());
                moved(self.eval(&pointee.pointer), index, pointee.stride.into())
            }
            root => Value::Pointer(
                self.kernel
                    .pointers
                    .of_root(self.position(), root)
                    .unwrap_or(0),
                Some(0),
            ),
        };
        for step in place.steps.iter().filter(|_| with_steps) {
            at = match step {
                tree::Step::Member { offset, .. } => moved(at, Some(1), (*offset).into()),
                tree::Step::Element { index, stride } => {
                    moved(at, self.eval(index).int(), (*stride).into())
                }
            };
        }
        at
    }

    /// The frame and the private variable that a place in the object `number` is in.
    fn owner(&self, place: &Place, number: u32) -> Option<(usize, VarId)> {
        let (position, id) = match (place.variable(), number) {
            (Some(id), _) => (self.position(), id),
            (None, 0) => return None,
            (None, _) => match self.kernel.pointers.object(number) {
                Object::Variable(position, id) => (position, id),
                _ => return None,
            },
        };
        let frame = self.frames.iter().rposition(|frame| frame.0 == position)?;
        (self.kernel.body.functions[position][id].space == AddressSpace::Private)
            .then_some((frame, id))
    }

    pub fn load(&self, place: &Place) -> Value {
        let Value::Pointer(number, Some(offset)) = self.locate(place, true) else {
            return Value::Unknown;
        };
        let whole = match (&place.root, self.owner(place, number)) {
            (Root::Global(global), _) if global.variable.is_const => {
                self.constant(global.init.as_ref(), &place.steps)
            }
            (_, Some((frame, id))) => {
                let (position, values) = &self.frames[frame];
                match &values[id.0 as usize] {
                    value
                        if offset == 0
                            && self.kernel.body.functions[*position][id].ty == place.ty =>
                    {
                        value.clone()
                    }
                    Value::Aggregate(contents) => self.part(contents, offset, &place.ty),
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        };
        if place.lanes.is_empty() {
            whole
        } else {
            pick(&whole, &place.lanes)
        }
    }

    fn constant(&self, literal: Option<&Expr>, steps: &[tree::Step]) -> Value {
        let (parts, step, rest) = match (literal.map(|literal| &literal.kind), steps.split_first())
        {
            (Some(Kind::Aggregate(parts)), Some((step, rest))) => (parts, step, rest),
            (_, None) => return literal.map_or(Value::Unknown, |literal| self.eval(literal)),
            _ => return Value::Unknown,
        };
        let index = match step {
            tree::Step::Member { index, .. } => Some(*index as i128),
            tree::Step::Element { index, .. } => self.eval(index).int(),
        };
        let found = index.and_then(|index| {
            parts
                .binary_search_by_key(&index, |part| part.0.into())
                .ok()
        });
        self.constant(found.map(|at| &parts[at].1), rest)
    }

    fn part(&self, contents: &Contents, offset: i128, ty: &Ty) -> Value {
        match (
            contents
                .parts
                .iter()
                .rfind(|part| overlaps(part, offset, ty)),
            contents.argument,
        ) {
            (Some(part), _) if (part.0, &part.1) == (offset, ty) => part.2.clone(),
            (None, Some((argument, start))) => self.argument(argument, start + offset, ty),
            _ => Value::Unknown,
        }
    }

    pub fn store(&mut self, place: &Place, mut value: Value) {
        if !place.lanes.is_empty() {
            let whole = self.load(&Place {
                lanes: Vec::new(),
                ..place.clone()
            });
            let mut lanes: Vec<_> = (0..place.ty.lanes()).map(|lane| whole.lane(lane)).collect();
            (0..)
                .zip(&place.lanes)
                .for_each(|(from, &to)| lanes[usize::from(to)] = value.lane(from));
            value = Value::of_lanes(lanes);
        }
        let Value::Pointer(number, offset) = self.locate(place, true) else {
            return self.forget_memory();
        };
        let Some((frame, id)) = self.owner(place, number) else {
            return;
        };
        let (position, values) = &mut self.frames[frame];
        let (ty, held) = (
            &self.kernel.body.functions[*position][id].ty,
            &mut values[id.0 as usize],
        );
        *held = match offset {
            Some(0) if *ty == place.ty => value,
            Some(offset) if ty.is_aggregate() => {
                let mut contents = match held {
                    Value::Aggregate(contents) if contents.parts.len() < KEPT => {
                        Contents::clone(contents)
                    }
                    _ => Contents::default(),
                };
                contents
                    .parts
                    .retain(|part| (part.0, &part.1) != (offset, &place.ty));
                contents.parts.push((offset, place.ty.clone(), value));
                Value::Aggregate(Rc::new(contents))
            }
            _ => Value::Unknown,
        };
    }

    /// Forgets every variable that a pointer can lead to.
    pub fn forget_memory(&mut self) {
        for (position, values) in &mut self.frames {
            let variables = &self.kernel.body.functions[*position].variables;
            values
                .iter_mut()
                .zip(variables)
                .filter(|held| held.1.escapes)
                .for_each(|held| *held.0 = Value::Unknown);
        }
    }

    /// Ends the run if `check` surely fails.
    pub fn check(&mut self, check: &Check) -> Step<()> {
        let (body, mut described) = (&self.kernel.body, Described::default());
        let mut describe = |number: u32| {
            described.is_null = number == 0;
            if number > 0 {
                described = self.kernel.pointers.object(number).describe(body);
            }
            described.is_const
        };
        let offence = match &check.rule {
            Rule::Access { place, writes } => match self.locate(place, true) {
                Value::Pointer(number, offset) => {
                    let (is_const, room, size) = (describe(number), self.size(number), place.size);
                    let is_outside = offset
                        .zip(room)
                        .is_some_and(|(at, room)| at < 0 || at + i128::from(size) > room);
                    let (object, room, writes) = (&described, room.unwrap_or(0) as u64, *writes);
                    (is_outside || (is_const && writes)).then_some(Offence::Access {
                        object,
                        offset,
                        size,
                        room,
                        writes,
                    })
                }
                _ => None,
            },
            Rule::Aligned(place) => match (self.locate(place, false), &place.root) {
                (Value::Pointer(number @ 1.., Some(offset)), Root::Pointer(pointee)) => {
                    describe(number);
                    let start = match self.kernel.pointers.object(number) {
                        Object::Argument(index) => self.property(Property::Address, index),
                        _ => Some(body.variable_alignment().into()),
                    };
                    // The start is a multiple of its lowest set bit, and may be one of more.
                    let known =
                        start.map_or(1, |start| (start & -start).min(pointee.align.into()).max(1));
                    (offset % known != 0).then_some(Offence::Misaligned(&described, pointee.align))
                }
                _ => None,
            },
            Rule::Index {
                index,
                length,
                subject,
            } => {
                let numbers = self.eval(index).int().zip(self.eval(length).int());
                let outside = numbers.filter(|(index, length)| !(0..*length).contains(index));
                outside.map(|(index, length)| Offence::Index(subject, index, length as u64))
            }
            Rule::Holds(test, complaint) => {
                (self.eval(test) == Value::Int(0)).then_some(Offence::Other(complaint))
            }
        };
        let Some(offence) = offence else {
            return ControlFlow::Continue(());
        };
        self.outcome.violation = Some(Violation::new(
            body,
            check.span,
            self.item.map(|id| id as u64),
            offence,
        ));
        ControlFlow::Break(())
    }
}

fn overlaps(part: &(i128, Ty, Value), offset: i128, ty: &Ty) -> bool {
    part.0 < offset + i128::from(ty.size()) && offset < part.0 + i128::from(part.1.size())
}

fn pick(vector: &Value, lanes: &[u8]) -> Value {
    Value::of_lanes(lanes.iter().map(|&lane| vector.lane(lane)).collect())
}

/// A pointer after `count` steps of `stride` bytes. A count of 64 bits is signed, as in the kernel.
fn moved(pointer: Value, count: Option<i128>, stride: i128) -> Value {
    let Value::Pointer(number, offset) = pointer else {
        return Value::Unknown;
    };
    let sum = offset
        .zip(count)
        .map(|(offset, count)| offset + Scalar::Long.wrap(count) * stride);
    Value::Pointer(number, sum.filter(|sum| sum.abs() < 1 << 100))
}

/// One lane of an operation on integers.
fn compute(expr: &Expr, scalar: Scalar, operands: &[Value], lane: u8) -> Option<i128> {
    let operand = |index: usize| operands.get(index)?.lane(lane);
    Some(match expr.kind {
        Kind::Convert(..) => scalar.wrap(operand(0)?),
        Kind::Saturate(_) => scalar.saturate(operand(0)?),
        Kind::Splat(_) => operand(0)?,
        Kind::Arithmetic(op, ..) => op.fold(operand(0)?, operand(1)?, scalar),
        Kind::Divide {
            is_remainder: true, ..
        } => operand(0)?.checked_rem(operand(1)?)?,
        Kind::Divide { .. } => scalar.wrap(operand(0)?.checked_div(operand(1)?)?),
        Kind::Select(_) => operand(usize::from(operand(2)? < 0))?,
        Kind::Compare(op, _) => {
            let yes = if expr.ty.lanes() == 1 { 1 } else { -1 };
            yes * i128::from(op.holds(operand(0)?, operand(1)?))
        }
        _ => return None,
    })
}

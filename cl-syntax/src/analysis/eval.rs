//! Evaluates expressions, and refuses those whose result depends on the order of their operands.

use super::logic::{Cond, Fork};
use super::machine::Machine;
use super::obligation::{Fault, Goal, Limit};
use super::origin::Origin;
use super::state::{Contents, Data, Member, ObjectId, Targets, Value};
use super::term::Term;
use crate::Span;
use crate::body::ir::{Expr, ImageAccess, Int, Kind, Shape};
use crate::body::{Result, refuse};
use crate::table::{Input, Interval, Property, WorkItem, sampler};

impl Machine<'_> {
    pub fn eval(&mut self, expr: &Expr) -> Result<Value> {
        self.nested(expr.span, |machine| machine.eval_kind(expr))
    }

    fn eval_kind(&mut self, expr: &Expr) -> Result<Value> {
        let (shape, span) = (expr.shape, expr.span);
        let int = |term, origin| Ok(Value::new(Data::Int(term), origin));
        match &expr.kind {
            Kind::Opaque(operands, range) => {
                let origin = self.eval_all(operands, |_| {})?;
                Ok(Value::new(self.unknown(shape, *range), origin))
            }
            Kind::Load(place) => self.load(place),
            Kind::Int(value) => int(self.terms.constant(*value), Origin::UNIFORM),
            Kind::Param(index, same_type) => {
                let input = Input::Param(*index);
                let term = self.terms.input(input);
                self.require(
                    Cond::TRUE,
                    Goal::Within(term, *same_type, Limit::ParamType),
                    span,
                );
                int(term, Origin::UNIFORM)
            }
            Kind::WorkItem(query, dimension) => {
                self.found.sees_groups |= *query != WorkItem::GlobalId;
                let dimension = self.eval(dimension)?;
                self.demand(dimension.origin);
                let Some(dimension @ 0..3) = self.terms.as_constant(self.int(dimension, span)?)
                else {
                    return refuse(span, "a dimension must be the constant 0, 1 or 2");
                };
                let term = self.terms.input(Input::WorkItem(*query, dimension as u8));
                match query {
                    WorkItem::GlobalId | WorkItem::LocalId => int(term, Origin::VARYING),
                    _ => int(term, Origin::UNIFORM),
                }
            }
            Kind::Null => {
                let null = Data::Pointer(Targets::One(ObjectId::NULL), Term::ZERO);
                Ok(Value::new(null, Origin::UNIFORM))
            }
            Kind::Unpredictable(operand) => {
                let origin = self.eval(operand)?.origin;
                self.demand(origin);
                Ok(Value::new(self.unknown(shape, None), Origin::VARYING))
            }
            Kind::Address(place) => self.address(place),
            Kind::Assign(place, value) => self.assign(place, value, None),
            Kind::Update {
                place,
                value,
                yields_old,
            } => self.assign(place, value, Some(*yields_old)),
            Kind::Current => Ok(self.current),
            Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
                let [yes, no] = [1, 0].map(|value| Expr {
                    kind: Kind::Int(value),
                    shape,
                    span,
                });
                self.choose(expr, &yes, &no)
            }
            Kind::Conditional(operands) => self.choose(&operands[0], &operands[1], &operands[2]),
            Kind::Comma(operands) => {
                self.eval(&operands[0])?;
                self.eval(&operands[1])
            }
            Kind::Offset {
                operands,
                stride,
                backwards,
            } => {
                let ([pointer, count], origin) = self.operands(operands)?;
                let (targets, offset) = self.pointer(pointer, span)?;
                let (count, stride) = (self.int(count, span)?, self.size(stride)?);
                let bytes = self.terms.mul(count, stride);
                let offset = self
                    .terms
                    .add_times(offset, if *backwards { -1 } else { 1 }, bytes);
                Ok(Value::new(Data::Pointer(targets, offset), origin))
            }
            Kind::Cast {
                pointer,
                align,
                space,
            } => {
                let value = self.eval(pointer)?;
                self.cast(value, *align, *space, span)?;
                Ok(value)
            }
            Kind::Aggregate(items) => {
                let (start, mut origin) = (self.touched.len(), Origin::UNIFORM);
                let mut members = Vec::new();
                for (place, item) in items {
                    let Value { data, origin: part } = self.beside(start, item)?;
                    origin = self.origins.join(origin, part);
                    if let (Some((offset, size)), Shape::Int(..) | Shape::Pointer) =
                        (*place, item.shape)
                    {
                        members.push(Member {
                            offset,
                            size,
                            shape: item.shape,
                            data,
                        });
                    }
                }
                // An item that is one too many, or is overridden, is not evaluated.
                if self.touched[start..].iter().any(|touch| touch.1) {
                    return refuse(
                        span,
                        "an initialiser list that changes a variable is not understood",
                    );
                }
                let data = self.aggregate(Contents {
                    members,
                    ..Contents::default()
                });
                Ok(Value::new(data, origin))
            }
            Kind::Field(record, offset, size) => {
                let record = self.eval(record)?;
                let data = self.part(record.data, Some(*offset), *size, shape, span)?;
                Ok(Value::new(data, record.origin))
            }
            Kind::Call(id, operands) => {
                let mut arguments = Vec::new();
                self.eval_all(operands, |value| arguments.push(value))?;
                self.call(*id, arguments, span)
            }
            Kind::Barrier(operands) => {
                let origin = self.eval_all(operands, |_| {})?;
                self.found.sees_groups = true;
                self.converge(self.state.context, span);
                let origin = self.origins.join(origin, Origin::VARYING);
                Ok(Value::new(self.unknown(shape, None), origin))
            }
            Kind::ImageSize(image, sizes) => {
                let image = self.eval(image)?;
                let index = image_index(image, span)?;
                let mut lanes: Vec<_> = sizes
                    .iter()
                    .map(|&size| self.property(size, index))
                    .collect();
                lanes.resize(shape.lanes().into(), Term::ZERO);
                Ok(Value::new(self.vector(lanes), image.origin))
            }
            Kind::Image(access) => self.image(access, shape, span),
            _ => self.eval_integer(expr),
        }
    }

    /// `test ? yes : no`
    fn choose(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Result<Value> {
        let region = self.region();
        let otherwise = self.branch(test)?;
        let yes = self.eval(yes)?;
        let then = std::mem::replace(&mut self.state, otherwise);
        let no = self.eval(no)?;
        let mut value = self.merge_with(then, no, yes);
        let control = self.close(&region);
        value.origin = self.origins.join(value.origin, control);
        Ok(value)
    }

    /// Evaluates operands that C may evaluate in any order, and returns their joint origin.
    pub fn eval_all(&mut self, operands: &[Expr], mut each: impl FnMut(Value)) -> Result<Origin> {
        let (start, mut origin) = (self.touched.len(), Origin::UNIFORM);
        for operand in operands {
            let value = self.beside(start, operand)?;
            origin = self.origins.join(origin, value.origin);
            each(value);
        }
        Ok(origin)
    }

    pub fn operands<const N: usize>(
        &mut self,
        operands: &[Expr; N],
    ) -> Result<([Value; N], Origin)> {
        let (mut values, mut count) = ([Value::OPAQUE; N], 0);
        let origin = self.eval_all(operands, |value| {
            values[count] = value;
            count += 1;
        })?;
        Ok((values, origin))
    }

    /// Evaluates `expr`, which is unordered against all that was touched from `start` on.
    pub fn beside(&mut self, start: usize, expr: &Expr) -> Result<Value> {
        let middle = self.touched.len();
        let value = self.eval(expr)?;
        if start < middle {
            self.check_order(start, middle, expr.span)?;
        }
        Ok(value)
    }

    /// Refuses if a variable was touched on both sides of `middle`, and written on one.
    pub fn check_order(&mut self, start: usize, middle: usize, span: Span) -> Result<()> {
        let (earlier, later) = self.touched[start..].split_at(middle - start);
        self.work += (earlier.len() + later.len()) / 16;
        for (writers, others) in [(earlier, later), (later, earlier)] {
            for &(cell, writes) in writers {
                self.work += if writes { others.len() / 16 } else { 0 };
                if writes && others.iter().any(|other| other.0 == cell) {
                    let name = self
                        .state
                        .cells
                        .get(cell)
                        .map(|cell| self.object(cell.object).name);
                    let name = name.map_or("", |name| &self.unit[name]);
                    return refuse(
                        span,
                        format!("`{name}` is changed and used in no fixed order"),
                    );
                }
            }
        }
        Ok(())
    }

    pub fn int(&self, value: Value, span: Span) -> Result<Term> {
        match value.data {
            Data::Int(term) => Ok(term),
            _ => refuse(span, "this integer is not understood"),
        }
    }

    pub fn pointer(&self, value: Value, span: Span) -> Result<(Targets, Term)> {
        match value.data {
            Data::Pointer(targets, offset) => Ok((targets, offset)),
            _ => refuse(span, "this pointer is not understood"),
        }
    }

    /// What it implies that a scalar is true, or false.
    pub fn fork(&mut self, test: &Expr) -> Result<(Fork, Origin)> {
        match &test.kind {
            Kind::Compare(op, operands) => {
                let (forks, origin) = self.compare(*op, operands, test.span)?;
                return Ok((forks[0], origin));
            }
            Kind::Opaque(operands, _) => {
                return Ok((Fork::UNKNOWN, self.eval_all(operands, |_| {})?));
            }
            _ => {}
        }
        let value = self.eval(test)?;
        let fork = match value.data {
            Data::Int(term)
                if test.shape == Shape::Int(Int::BOOL, 1) && self.terms[term].range.high > 1 =>
            {
                Fork::UNKNOWN
            }
            Data::Int(term) => self.terms.equal(term, Term::ZERO),
            Data::Pointer(targets, offset) => self.is_null(targets, offset),
            _ => Fork::UNKNOWN,
        };
        Ok((fork.negated(), value.origin))
    }

    fn image(&mut self, access: &ImageAccess, shape: Shape, span: Span) -> Result<Value> {
        let mut values = Vec::new();
        let origin = self.eval_all(&access.operands, |value| values.push(value))?;
        let (image, writes) = (image_index(values[0], span)?, access.writes);
        self.demand(values[1].origin);

        let format = self.property(Property::Channels, image);
        let wanted = self.terms.constant(access.channels as i128);
        let (differs, function) = (self.terms.equal(format, wanted).no, access.function);
        self.forbid(differs, Fault::Format { image, function }, span);

        let coordinates = self.lanes(values[1].data);
        let mut unclamped = Cond::TRUE;
        if let (false, Some(&modes)) = (writes, values.get(2)) {
            let (modes, has_int_coordinates) = (self.int(modes, span)?, !coordinates.is_empty());
            let is_invalid = self.invalid_sampler(modes, has_int_coordinates);
            self.forbid(
                is_invalid,
                Fault::Sampler {
                    has_int_coordinates,
                },
                span,
            );
            unclamped = self.terms.equal(modes, Term::ZERO).yes;
        }
        for (&axis, value) in access.axes.iter().zip(coordinates) {
            self.require(
                unclamped,
                Goal::Coordinate {
                    image,
                    axis,
                    value,
                    writes,
                },
                span,
            );
        }
        let origin = self.origins.join(origin, Origin::VARYING);
        Ok(Value::new(self.unknown(shape, None), origin))
    }

    /// What it implies that a read through these modes is undefined, or unclamped at a float.
    fn invalid_sampler(&mut self, modes: Term, has_int_coordinates: bool) -> Cond {
        use sampler::{CLAMP, CLAMP_TO_EDGE, LINEAR, MIRRORED_REPEAT, NORMALIZED, UNCLAMPED};
        let clamped = |flags: i128, last: i128| Interval::new(flags + CLAMP_TO_EDGE, flags + last);
        let valid: &[Interval] = match has_int_coordinates {
            true => &[Interval::new(UNCLAMPED, CLAMP)],
            false => &[
                clamped(0, CLAMP),
                clamped(LINEAR, CLAMP),
                clamped(NORMALIZED, MIRRORED_REPEAT),
                clamped(NORMALIZED + LINEAR, MIRRORED_REPEAT),
            ],
        };
        let mut invalid = Cond::TRUE;
        for range in valid {
            let (low, high) = (
                self.terms.constant(range.low),
                self.terms.constant(range.high),
            );
            let (below, above) = (
                self.terms.at_least(modes, low).no,
                self.terms.at_least(high, modes).no,
            );
            let outside = self.terms.logic.or(below, above);
            invalid = self.terms.logic.and(invalid, outside);
        }
        invalid
    }
}

fn image_index(image: Value, span: Span) -> Result<u16> {
    match image.data {
        Data::Image(index) => Ok(index),
        _ => refuse(span, "a choice between images is not understood"),
    }
}

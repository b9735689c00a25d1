//! Variables, pointers, loads and stores.
//!
//! Private variables are followed, also through pointers. A load from any other memory gives any
//! value of its type, each time, which covers races and arguments that overlap.

use super::aggregate::is_packed;
use super::dependence::Dependence;
use super::state::{Cell, Data, Home, Object, ObjectId, Shape, Targets, Value};
use super::{Lost, Machine, Result};
use crate::analysis::domain::int::Int;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::term::Term;
use crate::body::tree::{Expr, Kind, Place, Root, Site, Step, VarId, Variable};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;

/// An evaluated lvalue.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub targets: Targets,
    pub offset: Term,
    pub dependence: Dependence,
    /// The bytes after it that count as written with it.
    pub padding: u64,
}

/// The type and the range of the integers in a literal array.
fn elements(literal: &Expr) -> Option<(Int, Interval)> {
    match (&literal.kind, &literal.ty) {
        (Kind::Int(value), ty) => Some((Int::of(ty.integer()?)?, Interval::point(*value))),
        (Kind::Aggregate(parts), Ty::Array(element, length)) => {
            let int = Int::of(element.innermost().integer()?)?;
            let mut range = if parts.len() as u64 == *length {
                Interval::EMPTY
            } else {
                Interval::ZERO
            };
            for (_, part) in parts {
                range = Operator::Join.apply(range, elements(part)?.1);
            }
            Some((int, range)).filter(|_| !range.is_empty())
        }
        _ => None,
    }
}

impl Machine<'_> {
    pub(super) fn object(&self, id: ObjectId) -> &Object {
        &self.store.objects.as_slice()[id.0 as usize]
    }

    pub(super) fn add_object(&mut self, object: Object) -> ObjectId {
        self.store.objects.push(object);
        ObjectId(self.store.objects.len() as u32 - 1)
    }

    fn describe(&mut self, variable: &Variable, home: Home) -> Object {
        Object {
            home,
            shape: Shape::of(&variable.ty),
            space: variable.space,
            is_const: variable.is_const,
            size: self.terms.constant(variable.size.into()),
            align: variable.align,
            elements: None,
            clearing: None,
        }
    }

    /// Brings a variable to life.
    pub(super) fn declare(&mut self, id: VarId, value: Value, clearing: Option<Site>) {
        let (index, variable) = (self.state.cells.len(), &self.frame.function[id]);
        let home = match variable.space {
            AddressSpace::Private => Home::Cell(index),
            _ => Home::Shared,
        };
        let object = Object {
            clearing,
            ..self.describe(variable, home)
        };
        let data = if variable.escapes {
            self.stored(value.data)
        } else {
            value.data
        };
        let cell = Cell {
            object: self.add_object(object),
            variable: id,
            value: Value::new(data, self.dependences.renew(value.dependence)),
        };
        self.state.cells.push(cell);
        self.frame.cells[id.0 as usize] = index as u32;
    }

    /// A value as memory keeps it.
    fn stored(&mut self, data: Data) -> Data {
        let Data::Pointer(targets, offset) = data else {
            return data;
        };
        let offset = self.terms.wrap(offset, Int::LONG);
        Data::Pointer(targets, self.saturate(offset, Int::STORED_OFFSET))
    }

    /// The cell of a variable of the function at hand.
    pub(super) fn cell_of(&self, id: VarId) -> Result<usize> {
        let index = self.frame.cells[id.0 as usize] as usize;
        match self.state.cells.get(index) {
            Some(cell) if cell.variable == id => Ok(index),
            _ => Err(Lost("a jump passes a variable's declaration")),
        }
    }

    /// The object that a variable is.
    pub(super) fn object_at(&mut self, root: &Root) -> Result<ObjectId> {
        match root {
            Root::Variable(id) => Ok(self.state.cells[self.cell_of(*id)?].object),
            Root::Global(global) => {
                if !self.globals.contains_key(&global.id) {
                    let init = global.init.as_ref().filter(|_| global.variable.is_const);
                    let object = Object {
                        elements: init.and_then(elements),
                        ..self.describe(&global.variable, Home::Shared)
                    };
                    let object = self.add_object(object);
                    self.globals.insert(global.id, object);
                }
                Ok(self.globals[&global.id])
            }
            Root::Pointer(_) => Err(Lost("a pointer's target is not a variable")),
        }
    }

    pub(super) fn locate_root(&mut self, root: &Root) -> Result<Location> {
        let Root::Pointer(pointee) = root else {
            return Ok(Location {
                targets: Targets::One(self.object_at(root)?),
                offset: Term::ZERO,
                dependence: Dependence::NONE,
                padding: 0,
            });
        };
        let pointer = self.eval(&pointee.pointer)?;
        let ((targets, offset), dependence) = (pointer.pointer()?, pointer.dependence);
        let at = Location {
            targets,
            offset,
            dependence,
            padding: 0,
        };
        match &pointee.index {
            Some(index) => self.element(at, index, pointee.stride),
            None => Ok(at),
        }
    }

    fn element(&mut self, array: Location, index: &Expr, stride: u64) -> Result<Location> {
        let index = self.eval(index)?;
        Ok(Location {
            targets: array.targets,
            offset: self
                .terms
                .add_times(array.offset, stride.into(), index.int()?),
            dependence: self.dependences.join(array.dependence, index.dependence),
            padding: 0,
        })
    }

    pub(super) fn locate(&mut self, place: &Place) -> Result<Location> {
        let mut at = self.locate_root(&place.root)?;
        for step in &place.steps {
            at = match *step {
                Step::Element { ref index, stride } => self.element(at, index, stride)?,
                Step::Member {
                    offset,
                    padding,
                    is_last,
                    ..
                } => Location {
                    offset: self.terms.plus(at.offset, offset.into()),
                    padding: padding + if is_last { at.padding } else { 0 },
                    ..at
                },
            };
        }
        Ok(at)
    }

    /// The cell of an object that has one.
    fn cell(&self, id: ObjectId) -> Result<Option<usize>> {
        match self.object(id).home {
            Home::Cell(index) => match self.state.cells.get(index) {
                Some(cell) if cell.object.0 == id.0 => Ok(Some(index)),
                _ => Err(Lost("a pointer outlives its variable")),
            },
            _ => Ok(None),
        }
    }

    /// The cell of the scalar or vector variable that `place` is the whole of.
    fn own_cell(&self, at: Location, place: &Place) -> Option<usize> {
        let Targets::One(id) = at.targets else {
            return None;
        };
        let object = self.object(id);
        let is_whole = at.offset == Term::ZERO
            && object.shape == Shape::of(&place.ty)
            && self.terms.as_constant(object.size) == Some(place.size.into())
            && !is_packed(place);
        match object.shape {
            Shape::Array | Shape::Record => None,
            _ => self.cell(id).ok()?.filter(|_| is_whole),
        }
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Value> {
        let at = self.locate(place)?;
        let mut whole = match self.own_cell(at, place) {
            Some(index) => self.state.cells.as_slice()[index].value,
            None => self.read_memory(at, place)?,
        };
        whole.dependence = self.dependences.join(whole.dependence, at.dependence);
        if let (Data::Pointer(targets, _), &Ty::Pointer(space)) = (whole.data, &place.ty) {
            self.expect_space(targets, space)?;
        }
        if place.lanes.is_empty() || !matches!(whole.data, Data::Lanes(_)) {
            return Ok(whole);
        }
        let lanes = self.lanes(whole.data);
        let picked = place.lanes.iter().map(|&lane| lanes[usize::from(lane)]);
        Ok(Value::new(self.vector(picked.collect()), whole.dependence))
    }

    /// Gives up unless all `targets` are in `space`. A pointer to any other would lead nowhere.
    pub(super) fn expect_space(&self, targets: Targets, space: AddressSpace) -> Result<()> {
        let is_there = |&(_, id): &(_, ObjectId)| {
            id == ObjectId::NULL || self.body.reaches(space, self.object(id).space)
        };
        match self.targets(targets).iter().all(is_there) {
            true => Ok(()),
            false => Err(Lost(
                "a pointer may be in another address space than its type says",
            )),
        }
    }

    /// Records the arguments that a read of `place` may reach.
    pub(super) fn note_read(&mut self, at: Location, place: &Place) {
        if self.recording && !self.state.is_dead() {
            for (_, id) in self.targets(at.targets) {
                if let Home::Argument(argument) = self.object(id).home {
                    self.found.reads.entry(argument).or_insert(place.span);
                }
            }
        }
    }

    fn read_memory(&mut self, at: Location, place: &Place) -> Result<Value> {
        self.note_read(at, place);
        let (shape, mut source) = (
            Shape::of(&place.ty),
            Value::new(Data::WRITTEN, Dependence::NONE),
        );
        for (cond, id) in self.targets(at.targets) {
            let (object, is_sure) = (*self.object(id), at.targets == Targets::One(id));
            if let Some(index) = self.cell(id)? {
                let value = self.state.cells[index].value;
                if let Data::Aggregate(_) = value.data {
                    self.require_written(cond, &object, value.data, at, place);
                    source = if is_sure && !is_packed(place) {
                        value
                    } else {
                        source
                    };
                }
            }
            // Only a cast can make a pointer read across two elements.
            let is_element = place.pointer().is_none() || !self.body.habits.puns;
            if let Some((int, range)) = object.elements
                && (is_sure, is_element, shape) == (true, true, Shape::Int(int, 1))
            {
                return Ok(Value::new(
                    self.unknown(shape, Some(range)),
                    Dependence::NONE,
                ));
            }
        }
        let offset = self
            .terms
            .as_constant(at.offset)
            .and_then(|offset| offset.try_into().ok());
        let data = self.part(source.data, offset, place.size, shape, place.span)?;
        Ok(Value::new(data, source.dependence))
    }

    pub(super) fn assign(&mut self, place: &Place, value: &Expr) -> Result<()> {
        let (new, at) = (self.eval(value)?, self.locate(place)?);
        if let (Some(_), Targets::One(id), Some((int, range))) =
            (place.whole_variable(), at.targets, elements(value))
            && self.object(id).is_const
            && self.object(id).shape == Shape::Array
        {
            // A `switch` may jump over this store, and leave it zero.
            let range = Operator::Join.apply(range, Interval::ZERO);
            self.store.objects[id.0 as usize].elements = Some((int, range));
        }
        self.write(at, place, new)
    }

    pub(super) fn write(&mut self, at: Location, place: &Place, mut value: Value) -> Result<()> {
        self.assignments += 1;
        value.dependence = self.dependences.join(value.dependence, at.dependence);
        if place
            .whole_variable()
            .is_none_or(|id| self.frame.function[id].escapes)
        {
            value.data = self.stored(value.data);
        }
        if let Some(index) = self.own_cell(at, place) {
            let old = self.state.cells[index].value;
            if !place.lanes.is_empty() {
                value.dependence = self.dependences.join(value.dependence, old.dependence);
                value.data = self.with_lanes(old.data, place, value.data);
            }
            self.replace(index, value);
            return Ok(());
        }
        for (_, id) in self.targets(at.targets) {
            let object = *self.object(id);
            let Some(index) = self.cell(id)? else {
                if let (Home::Argument(argument), true) =
                    (object.home, self.recording && !self.state.is_dead())
                {
                    self.found.writes.entry(argument).or_insert(place.span);
                }
                continue;
            };
            let old = self.state.cells[index].value;
            let data = match object.shape {
                Shape::Pointer => return Err(Lost("a pointer is changed as another type")),
                Shape::Array | Shape::Record => {
                    let (contents, is_sure) =
                        (self.contents(old.data), at.targets == Targets::One(id));
                    self.overwrite(&contents, &object, is_sure.then_some(at), place, value.data)
                }
                shape => self.unknown(shape, None),
            };
            // Nothing is known of an array's elements, so they rest on no assumption.
            let own = if object.shape == Shape::Array {
                Dependence::NONE
            } else {
                value.dependence
            };
            let dependence = self.dependences.join(own, old.dependence);
            self.replace(index, Value::new(data, dependence));
        }
        Ok(())
    }

    /// `vector` with the lanes that `place` names taken from `part`.
    fn with_lanes(&mut self, vector: Data, place: &Place, part: Data) -> Data {
        let mut lanes = self.lanes(vector);
        if lanes.is_empty() {
            return vector;
        }
        for (&lane, term) in place.lanes.iter().zip(self.lanes(part)) {
            lanes[usize::from(lane)] = term;
        }
        self.vector(lanes)
    }

    fn replace(&mut self, index: usize, value: Value) {
        let dependence = self.dependences.renew(value.dependence);
        self.state.cells[index].value = Value::new(value.data, dependence);
    }
}

//! Variables, pointers, loads and stores.
//!
//! Private variables are followed, also through pointers. A load from any other memory gives any
//! value of its type, each time, which covers races and arguments that overlap.

use super::logic::Cond;
use super::machine::Machine;
use super::obligation::{Fault, Goal};
use super::origin::Origin;
use super::state::{Cell, Contents, Data, Home, Object, ObjectId, Targets, Value};
use super::term::Term;
use crate::body::ir::{Expr, Int, Kind, Path, Place, Shape, Variable};
use crate::body::{Result, refuse};
use crate::{AddressSpace, Span};

/// An evaluated lvalue.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub targets: Targets,
    pub offset: Term,
    pub origin: Origin,
    /// The bytes after it that count as written with it.
    pub padding: u64,
}

/// The shape of the values that memory may hold, where a `bool` can be any byte.
pub(super) fn as_stored(shape: Shape) -> Shape {
    match shape {
        Shape::Int(Int::BOOL, lanes) => Shape::Int(Int::new(8, false), lanes),
        _ => shape,
    }
}

fn is_assignment(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Convert(operand) => is_assignment(operand),
        kind => matches!(kind, Kind::Assign(..)),
    }
}

fn lane_mask(place: &Place) -> u16 {
    match place.lanes[..] {
        [] => u16::MAX,
        _ => place.lanes.iter().fold(0, |mask, lane| mask | 1 << lane),
    }
}

impl Machine<'_> {
    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects.as_slice()[id.0 as usize]
    }

    pub fn add_object(&mut self, object: Object) -> ObjectId {
        self.objects.push(object);
        ObjectId(self.objects.len() as u32 - 1)
    }

    fn allocate(&mut self, variable: &Variable, home: Home) -> Result<ObjectId> {
        let size = self.size(&variable.size)?;
        self.found.sees_groups |= variable.space == AddressSpace::Local;
        let is_aggregate = matches!(variable.shape, Shape::Array | Shape::Record);
        if self.recording && is_aggregate && home != Home::Shared {
            self.found.private.push(size);
        }
        Ok(self.add_object(Object {
            name: variable.name,
            home,
            shape: variable.shape,
            space: variable.space,
            is_const: variable.is_const,
            size,
            align: variable.align,
            element_size: variable.element_size,
            elements: variable.elements,
        }))
    }

    /// What stands in for a value that does not exist, and so is never used.
    pub fn placeholder(&mut self, shape: Shape) -> Data {
        match shape {
            Shape::Int(_, 1) => Data::Int(Term::ZERO),
            Shape::Int(_, lanes) => self.vector(vec![Term::ZERO; lanes.into()]),
            Shape::Pointer => Data::Pointer(Targets::NONE, Term::ZERO),
            Shape::Array | Shape::Record => Data::UNWRITTEN,
            _ => Data::Opaque,
        }
    }

    /// Brings a variable to life without a value, and returns its cell.
    pub fn declare(&mut self, slot: usize, variable: &Variable) -> Result<usize> {
        let index = self.base + slot;
        let is_private = matches!(
            variable.space,
            AddressSpace::Private | AddressSpace::Generic
        );
        // A constant integer or sampler is followed wherever it lives.
        let is_followed =
            is_private || (variable.is_const && matches!(variable.shape, Shape::Int(..)));
        let object = self.allocate(
            variable,
            if is_followed {
                Home::Cell(index)
            } else {
                Home::Shared
            },
        )?;
        let origin = self.origins.renew(Origin::UNIFORM);
        let mut cell = Cell::new(object, Value::new(self.placeholder(variable.shape), origin));
        if is_followed && !matches!(variable.shape, Shape::Array | Shape::Record) {
            (cell.unset_lanes, cell.unset) =
                (u16::MAX >> (16 - variable.shape.lanes()), Cond::TRUE);
        }
        self.state.cells.resize(index, Cell::VACANT);
        self.state.cells.push(cell);
        Ok(index)
    }

    pub fn initialize(&mut self, index: usize, value: Value) {
        let value = Value::new(value.data, self.origins.renew(value.origin));
        let cell = &mut self.state.cells[index];
        *cell = Cell::new(cell.object, value);
    }

    fn locate(&mut self, path: &Path, is_accessed: bool, span: Span) -> Result<Location> {
        let whole = |object| Location {
            targets: Targets::One(object),
            offset: Term::ZERO,
            origin: Origin::UNIFORM,
            padding: 0,
        };
        match path {
            Path::Slot(slot) => match self.state.cells.get(self.base + slot) {
                Some(cell) if cell.object.0 != ObjectId::NULL.0 => Ok(whole(cell.object)),
                _ => refuse(span, "a jump passes this variable's declaration"),
            },
            Path::Global(id, variable) => {
                if !self.globals.contains_key(&id.0) {
                    let object = self.allocate(variable, Home::Shared)?;
                    self.globals.insert(id.0, object);
                }
                Ok(whole(self.globals[&id.0]))
            }
            Path::Deref(pointer) => {
                let pointer = self.eval(pointer)?;
                let ((targets, offset), origin) = (self.pointer(pointer, span)?, pointer.origin);
                Ok(Location {
                    targets,
                    offset,
                    origin,
                    padding: 0,
                })
            }
            Path::Member {
                record,
                offset,
                padding,
                is_last,
            } => {
                let record = self.locate(record, is_accessed, span)?;
                Ok(Location {
                    offset: self.terms.plus(record.offset, (*offset).into()),
                    padding: padding + if *is_last { record.padding } else { 0 },
                    ..record
                })
            }
            Path::Element {
                array,
                index,
                length,
                stride,
            } => {
                let start = self.touched.len();
                let (is_whole, array) = (
                    matches!(**array, Path::Slot(_) | Path::Global(..)),
                    self.locate(array, is_accessed, span)?,
                );
                let value = self.beside(start, index)?;
                let (index, stride) = (self.int(value, span)?, self.size(stride)?);
                // The outermost index of a variable is checked with the access itself.
                if is_accessed && !is_whole {
                    let length = self.size(length)?;
                    self.require(Cond::TRUE, Goal::Index { index, length }, span);
                }
                let bytes = self.terms.mul(index, stride);
                Ok(Location {
                    targets: array.targets,
                    offset: self.terms.add(array.offset, bytes),
                    origin: self.origins.join(array.origin, value.origin),
                    padding: 0,
                })
            }
        }
    }

    pub fn address(&mut self, place: &Place) -> Result<Value> {
        let at = self.locate(&place.path, false, place.span)?;
        Ok(Value::new(Data::Pointer(at.targets, at.offset), at.origin))
    }

    /// Checks that a pointer may have a type with this alignment and address space.
    pub fn cast(
        &mut self,
        pointer: Value,
        align: u64,
        space: Option<AddressSpace>,
        span: Span,
    ) -> Result<()> {
        let (targets, offset) = self.pointer(pointer, span)?;
        for (cond, id) in self.targets(targets) {
            let object = *self.object(id);
            if id != ObjectId::NULL && space.is_some_and(|space| space != object.space) {
                return refuse(span, "a cast to another address space is not understood");
            }
            let is_buffer =
                matches!(object.home, Home::Argument(_)) && object.space != AddressSpace::Local;
            if align > object.align && !is_buffer {
                let name = &self.unit[object.name];
                return refuse(
                    span,
                    format!("`{name}` may not be aligned for this pointer's type"),
                );
            }
            if align > 1 {
                self.demand(pointer.origin);
                self.require(
                    cond,
                    Goal::Aligned {
                        object: id,
                        offset,
                        align,
                    },
                    span,
                );
            }
        }
        Ok(())
    }

    /// The cell of an object that has one.
    fn cell(&self, id: ObjectId, span: Span) -> Result<Option<usize>> {
        match self.object(id).home {
            Home::Cell(index) => match self.state.cells.get(index) {
                Some(cell) if cell.object.0 == id.0 => Ok(Some(index)),
                _ => refuse(span, "this points to a variable whose life has ended"),
            },
            _ => Ok(None),
        }
    }

    /// Requires an access to stay within each object that it may be in.
    fn access(&mut self, at: Location, place: &Place, writes: bool) -> Result<()> {
        let (offset, size, span) = (at.offset, place.size, place.span);
        if self.own_cell(at, place).is_some() && matches!(place.path, Path::Slot(_)) {
            return Ok(());
        }
        self.demand(at.origin);
        for (cond, object) in self.targets(at.targets) {
            if object == ObjectId::NULL {
                self.forbid(cond, Fault::Null, span);
            } else if writes && self.object(object).is_const {
                let name = &self.unit[self.object(object).name];
                return refuse(span, format!("this writes to `{name}`, which is constant"));
            } else {
                self.require(
                    cond,
                    Goal::Access {
                        object,
                        offset,
                        size,
                        writes,
                    },
                    span,
                );
            }
        }
        Ok(())
    }

    /// The cell of the scalar or vector variable that `place` is the whole of.
    fn own_cell(&self, at: Location, place: &Place) -> Option<usize> {
        let Targets::One(id) = at.targets else {
            return None;
        };
        let object = self.object(id);
        let is_whole = matches!(place.path, Path::Slot(_))
            || (at.offset == Term::ZERO
                && object.shape == place.shape
                && self.terms.as_constant(object.size) == Some(place.size.into()));
        match (object.home, object.shape) {
            (_, Shape::Array | Shape::Record) => None,
            (Home::Cell(index), _) if is_whole => self.cell(id, place.span).ok().map(|_| index),
            _ => None,
        }
    }

    pub fn load(&mut self, place: &Place) -> Result<Value> {
        let at = self.locate(&place.path, true, place.span)?;
        self.access(at, place, false)?;
        self.read(at, place)
    }

    fn read(&mut self, at: Location, place: &Place) -> Result<Value> {
        let whole = match self.own_cell(at, place) {
            Some(index) => {
                let value = self.read_cell(index, lane_mask(place), Cond::TRUE, place.span);
                Value::new(value.data, self.origins.join(value.origin, at.origin))
            }
            None => self.read_memory(at, place)?,
        };
        if place.lanes.is_empty() || !matches!(whole.data, Data::Lanes(_)) {
            return Ok(whole);
        }
        let lanes = self.lanes(whole.data);
        let picked = place.lanes.iter().map(|&lane| lanes[usize::from(lane)]);
        Ok(Value::new(self.vector(picked.collect()), whole.origin))
    }

    fn read_cell(&mut self, index: usize, lanes: u16, cond: Cond, span: Span) -> Value {
        let cell = self.state.cells.as_slice()[index];
        if cell.unset_lanes & lanes != 0 {
            let fault = Fault::Unset(self.object(cell.object).name);
            self.require(cond, Goal::Never(cell.unset, fault), span);
        }
        self.touched.push((index, false));
        cell.value
    }

    fn read_memory(&mut self, at: Location, place: &Place) -> Result<Value> {
        let (span, mut origin) = (place.span, at.origin);
        let mut source = Data::WRITTEN;
        for (cond, id) in self.targets(at.targets) {
            let object = *self.object(id);
            let from = match self.cell(id, span)? {
                Some(index) => {
                    let value = self.read_cell(index, u16::MAX, cond, span);
                    if let Data::Aggregate(_) = value.data {
                        self.require_written(cond, &object, value.data, at, place);
                        source = if at.targets == Targets::One(id) {
                            value.data
                        } else {
                            source
                        };
                    }
                    value.origin
                }
                None if object.is_const && object.home == Home::Shared => Origin::UNIFORM,
                None => {
                    if self.recording && !self.state.is_dead() {
                        self.found.reads.entry(id).or_insert(span);
                    }
                    self.origins.load(id)
                }
            };
            origin = self.origins.join(origin, from);
            if let Some((int, range)) = object.elements
                && (at.targets, place.shape) == (Targets::One(id), Shape::Int(int, 1))
            {
                return Ok(Value::new(self.unknown(place.shape, Some(range)), origin));
            }
        }
        let offset = self
            .terms
            .as_constant(at.offset)
            .and_then(|offset| offset.try_into().ok());
        let data = self.part(source, offset, place.size, place.shape, span)?;
        Ok(Value::new(data, origin))
    }

    /// An assignment, or if `yields_old` is given, an update of what the place holds.
    pub fn assign(
        &mut self,
        place: &Place,
        value: &Expr,
        yields_old: Option<bool>,
    ) -> Result<Value> {
        let start = self.touched.len();
        let at = self.locate(&place.path, true, place.span)?;
        self.access(at, place, true)?;
        let outer = self.current;
        if yields_old.is_some() {
            self.current = self.read(at, place)?;
        }
        let (old, new) = (self.current, self.beside(start, value)?);
        self.current = outer;

        // The store comes after its operands' values, but not after their side effects. In
        // `v.x = v.y = 0` either order of the stores gives the same.
        let mut changes = self.touched[start..].to_vec();
        let is_chain =
            is_assignment(value) && (!place.lanes.is_empty() || self.own_cell(at, place).is_none());
        changes.retain(|touch| touch.1 && !is_chain);
        let middle = self.touched.len();
        self.write(at, place, new)?;
        if !changes.is_empty() {
            let end = self.touched.len();
            self.touched.extend(changes);
            self.check_order(middle, end, place.span)?;
        }
        Ok(if yields_old == Some(true) { old } else { new })
    }

    fn write(&mut self, at: Location, place: &Place, value: Value) -> Result<()> {
        let origin = self.origins.join(value.origin, at.origin);
        self.assignments += 1;
        if let Some(index) = self.own_cell(at, place) {
            let mut cell = self.state.cells[index];
            let was_unset = cell.unset_lanes != 0;
            cell.unset_lanes &= !lane_mask(place);
            let mut value = Value::new(value.data, origin);
            if !place.lanes.is_empty() {
                value.origin = self.origins.join(origin, cell.value.origin);
                value.data = self.with_lanes(cell.value.data, place, value.data);
            }
            self.replace(index, cell, value, was_unset);
            return Ok(());
        }
        for (_, id) in self.targets(at.targets) {
            let Some(index) = self.cell(id, place.span)? else {
                if self.recording && !self.state.is_dead() {
                    self.found.writes.entry(id).or_insert(place.span);
                    let time = self.loop_start.unwrap_or(self.origins.now());
                    self.origins.store(id, time, origin);
                }
                continue;
            };
            let (cell, object) = (self.state.cells[index], *self.object(id));
            let mut is_first = false;
            let data = match object.shape {
                Shape::Pointer | Shape::Image => {
                    return refuse(
                        place.span,
                        "this way of changing a pointer is not understood",
                    );
                }
                Shape::Array | Shape::Record => {
                    let contents = self.contents(cell.value.data);
                    is_first = *contents != Contents::default();
                    let is_sure = at.targets == Targets::One(id);
                    self.overwrite(&contents, &object, is_sure.then_some(at), place, value.data)
                }
                shape => self.unknown(as_stored(shape), None),
            };
            let origin = self.origins.join(origin, cell.value.origin);
            self.replace(index, cell, Value::new(data, origin), is_first);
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

    /// Gives a cell a new value. The order of writes only matters if something is known of it.
    fn replace(&mut self, index: usize, mut cell: Cell, value: Value, was_known: bool) {
        if was_known || self.has_barrier || !matches!(value.data, Data::Opaque | Data::WRITTEN) {
            self.touched.push((index, true));
        }
        if cell.unset_lanes == 0 {
            cell.unset = Cond::FALSE;
        }
        cell.value = Value::new(value.data, self.origins.renew(value.origin));
        self.state.cells[index] = cell;
    }
}

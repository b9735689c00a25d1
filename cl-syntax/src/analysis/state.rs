//! The abstract state of one work-item, and what happens to it where paths meet.

use std::rc::Rc;

use super::logic::{Cond, Context};
use super::machine::Machine;
use super::origin::Origin;
use super::term::Term;
use crate::body::ir::{Int, Shape};
use crate::table::Interval;
use crate::{AddressSpace, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub data: Data,
    pub origin: Origin,
}

impl Value {
    pub const OPAQUE: Value = Value::new(Data::Opaque, Origin::UNIFORM);

    pub const fn new(data: Data, origin: Origin) -> Value {
        Value { data, origin }
    }
}

/// What is known of a value. Longer parts are indices into the machine, so that states copy fast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Data {
    /// Floats, or nothing.
    Opaque,
    Int(Term),
    Lanes(u32),
    /// An offset in bytes into an object.
    Pointer(Targets, Term),
    Aggregate(u32),
    /// The index of a kernel's argument.
    Image(u16),
    /// One of several images.
    AnyImage,
}

impl Data {
    /// An aggregate that has been written in full, with who knows what.
    pub const WRITTEN: Data = Data::Aggregate(0);
    /// An aggregate that has just been declared.
    pub const UNWRITTEN: Data = Data::Aggregate(1);
}

/// The objects that a pointer may point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Targets {
    One(ObjectId),
    Many(u32),
}

impl Targets {
    /// Those of a pointer that has no value yet.
    pub const NONE: Targets = Targets::Many(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ObjectId(pub u32);

impl ObjectId {
    pub const NULL: ObjectId = ObjectId(0);
}

/// A region of memory. A variable is a new one each time that its declaration is reached.
#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub name: Symbol,
    pub home: Home,
    pub shape: Shape,
    pub space: AddressSpace,
    pub is_const: bool,
    pub size: Term,
    pub align: u64,
    pub element_size: u64,
    pub elements: Option<(Int, Interval)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// What the kernel's argument with this index points to.
    Argument(u16),
    /// A private variable, in the cell with this index.
    Cell(usize),
    /// A variable that work-items share.
    Shared,
}

/// What is known of a private array or record.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Contents {
    /// The ranges of bytes that have surely been written, unless all have.
    pub written: Option<Vec<(Term, Term)>>,
    pub members: Vec<Member>,
    /// The argument that it is a copy of, and its offset there.
    pub argument: Option<(u16, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Member {
    pub offset: u64,
    pub size: u64,
    pub shape: Shape,
    pub data: Data,
}

/// A live variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    pub object: ObjectId,
    /// Its origin is new at each assignment, so even a float that was assigned compares unequal.
    pub value: Value,
    /// The lanes that may have no value yet, and what that implies.
    pub unset_lanes: u16,
    pub unset: Cond,
}

impl Cell {
    /// The place of a variable whose declaration was jumped over.
    pub const VACANT: Cell = Cell::new(ObjectId::NULL, Value::OPAQUE);

    pub const fn new(object: ObjectId, value: Value) -> Cell {
        Cell {
            object,
            value,
            unset_lanes: 0,
            unset: Cond::FALSE,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub context: Context,
    /// The variables of every function on the call stack.
    pub cells: Vec<Cell>,
}

impl State {
    pub fn is_dead(&self) -> bool {
        self.context == Context::DEAD
    }
}

impl Machine<'_> {
    /// Ends the current path, and returns its state.
    pub fn leave(&mut self) -> State {
        let state = self.state.clone();
        self.state.context = Context::DEAD;
        state
    }

    /// Lets the path with state `other` run into the current one.
    pub fn merge(&mut self, other: State) {
        self.merge_with(other, Value::OPAQUE, Value::OPAQUE);
    }

    /// Does the same where each path also brings a value, and returns that.
    pub fn merge_with(&mut self, other: State, own: Value, others: Value) -> Value {
        if other.is_dead() {
            return own;
        } else if self.state.is_dead() {
            self.state = other;
            return others;
        }
        let logic = &mut self.terms.logic;
        let common = logic.common(self.state.context, other.context);
        let conds = [self.state.context, other.context].map(|end| logic.since(common, end));
        let either = logic.or(conds[0], conds[1]);
        self.state.context = logic.assume(common, either);
        self.state.cells.truncate(other.cells.len());
        self.work += self.state.cells.len() / 8;
        for (index, b) in other.cells.iter().enumerate().take(self.state.cells.len()) {
            if self.state.cells[index] != *b {
                self.state.cells[index] = self.merge_cells(conds, self.state.cells[index], *b);
            }
        }
        self.merge_values(conds, own, others)
    }

    fn merge_cells(&mut self, conds: [Cond; 2], a: Cell, b: Cell) -> Cell {
        if a.object != b.object {
            return Cell::VACANT;
        }
        let logic = &mut self.terms.logic;
        let unset = (logic.and(conds[0], a.unset), logic.and(conds[1], b.unset));
        Cell {
            object: a.object,
            unset_lanes: a.unset_lanes | b.unset_lanes,
            unset: if a.unset == b.unset {
                a.unset
            } else {
                logic.or(unset.0, unset.1)
            },
            value: self.merge_values(conds, a.value, b.value),
        }
    }

    pub fn merge_values(&mut self, conds: [Cond; 2], a: Value, b: Value) -> Value {
        let origin = self.origins.join(a.origin, b.origin);
        Value::new(self.merge_data(conds, a.data, b.data), origin)
    }

    fn merge_data(&mut self, [yes, no]: [Cond; 2], a: Data, b: Data) -> Data {
        match (a, b) {
            _ if a == b => a,
            (Data::Int(a), Data::Int(b)) => Data::Int(self.terms.select([(yes, a), (no, b)])),
            (Data::Lanes(_), Data::Lanes(_)) => {
                let pairs = self.lanes(a).into_iter().zip(self.lanes(b));
                let lanes = pairs.map(|(a, b)| self.terms.select([(yes, a), (no, b)]));
                let lanes = lanes.collect();
                self.vector(lanes)
            }
            (Data::Pointer(a, x), Data::Pointer(b, y)) => {
                let offset = self.terms.select([(yes, x), (no, y)]);
                let targets = if a == b {
                    a
                } else {
                    self.unite([(yes, a), (no, b)])
                };
                Data::Pointer(targets, offset)
            }
            (Data::Aggregate(_), Data::Aggregate(_)) => {
                let (a, b) = (self.contents(a), self.contents(b));
                let mut members = Vec::new();
                for x in &a.members {
                    let same =
                        |y: &&Member| (y.offset, y.size, y.shape) == (x.offset, x.size, x.shape);
                    if let Some(y) = b.members.iter().find(same) {
                        let data = self.merge_data([yes, no], x.data, y.data);
                        members.push(Member { data, ..*x });
                    }
                }
                let written = match (&a.written, &b.written) {
                    (Some(a), Some(b)) => Some(self.written_in_both(a, b)),
                    (a, b) => a.clone().or(b.clone()),
                };
                self.aggregate(Contents {
                    written,
                    members,
                    argument: a.argument.filter(|_| a.argument == b.argument),
                })
            }
            (Data::Image(_) | Data::AnyImage, _) => Data::AnyImage,
            _ => Data::Opaque,
        }
    }

    fn written_in_both(&mut self, a: &[(Term, Term)], b: &[(Term, Term)]) -> Vec<(Term, Term)> {
        let mut both = Vec::new();
        for (ranges, others) in [(a, b), (b, a)] {
            for &range in ranges {
                if !both.contains(&range) && others.iter().any(|&other| self.covers(other, range)) {
                    both.push(range);
                }
            }
        }
        both
    }

    /// Whether one range of bytes holds another in every launch.
    pub fn covers(&mut self, outer: (Term, Term), inner: (Term, Term)) -> bool {
        self.surely_at_least(inner.0, outer.0) && self.surely_at_least(outer.1, inner.1)
    }

    pub fn surely_at_least(&mut self, a: Term, b: Term) -> bool {
        self.work += 1;
        match (self.terms.as_constant(a), self.terms.as_constant(b)) {
            (Some(a), Some(b)) => a >= b,
            _ => {
                let difference = self.terms.sub(a, b);
                self.terms[difference].range.low >= 0
            }
        }
    }

    /// The targets of either pointer, each with what pointing there implies.
    pub fn unite(&mut self, pointers: [(Cond, Targets); 2]) -> Targets {
        let mut all: Vec<(Cond, ObjectId)> = Vec::new();
        for (path, targets) in pointers {
            for (cond, object) in self.targets(targets) {
                let cond = self.terms.logic.and(path, cond);
                match all.iter_mut().find(|target| target.1 == object) {
                    Some(target) => target.0 = self.terms.logic.or(target.0, cond),
                    None => all.push((cond, object)),
                }
            }
        }
        self.target_list(all)
    }

    /// Targets that imply nothing.
    pub fn any_of(&mut self, objects: impl Iterator<Item = ObjectId>) -> Targets {
        self.target_list(objects.map(|object| (Cond::TRUE, object)).collect())
    }

    fn target_list(&mut self, all: Vec<(Cond, ObjectId)>) -> Targets {
        if let [(_, object)] = all[..] {
            return Targets::One(object);
        }
        self.target_lists.push(all);
        Targets::Many(self.target_lists.len() as u32 - 1)
    }

    pub fn targets(&self, targets: Targets) -> Vec<(Cond, ObjectId)> {
        match targets {
            Targets::One(object) => vec![(Cond::TRUE, object)],
            Targets::Many(index) => self.target_lists[index as usize].clone(),
        }
    }

    /// The terms of an integer or an integer vector.
    pub fn lanes(&self, data: Data) -> Vec<Term> {
        match data {
            Data::Int(term) => vec![term],
            Data::Lanes(index) => self.vectors[index as usize].clone(),
            _ => Vec::new(),
        }
    }

    pub fn vector(&mut self, lanes: Vec<Term>) -> Data {
        if let [term] = lanes[..] {
            return Data::Int(term);
        }
        self.vectors.push(lanes);
        Data::Lanes(self.vectors.len() as u32 - 1)
    }

    pub fn contents(&self, data: Data) -> Rc<Contents> {
        match data {
            Data::Aggregate(index) => self.aggregates[index as usize].clone(),
            _ => self.contents(Data::UNWRITTEN),
        }
    }

    pub fn aggregate(&mut self, contents: Contents) -> Data {
        if contents == Contents::default() {
            return Data::WRITTEN;
        }
        self.aggregates.push(Rc::new(contents));
        Data::Aggregate(self.aggregates.len() as u32 - 1)
    }

    /// Any value of a shape other than a pointer or an image, within `range` if that is given.
    pub fn unknown(&mut self, shape: Shape, range: Option<Interval>) -> Data {
        match shape {
            Shape::Int(int, lanes) => {
                let range = range.unwrap_or(int.range());
                let lanes = (0..lanes).map(|_| self.terms.unknown(range)).collect();
                self.vector(lanes)
            }
            Shape::Record | Shape::Array => Data::WRITTEN,
            _ => Data::Opaque,
        }
    }
}

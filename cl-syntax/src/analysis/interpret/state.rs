//! The abstract state of one work-item, and what happens to it where paths meet.

use std::rc::Rc;

use super::Machine;
use super::dependence::Dependence;
use crate::analysis::domain::int::Int;
use crate::analysis::domain::interval::Interval;
use crate::analysis::domain::logic::{Cond, PathCondition};
use crate::analysis::domain::term::Term;
use crate::body::tree::{Site, VarId};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;

/// What the analysis needs to know of a type. A scalar has one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Void,
    /// Integers, and samplers by their modes.
    Int(Int, u8),
    Float(u8),
    Pointer,
    Record,
    Array,
    Image,
}

impl Shape {
    pub fn of(ty: &Ty) -> Shape {
        match *ty {
            Ty::Void => Shape::Void,
            Ty::Number(scalar, lanes) => {
                Int::of(scalar).map_or(Shape::Float(lanes), |int| Shape::Int(int, lanes))
            }
            Ty::Pointer(_) => Shape::Pointer,
            Ty::Record(_) => Shape::Record,
            Ty::Array(..) => Shape::Array,
            Ty::Image(..) => Shape::Image,
            Ty::Sampler => Shape::Int(Int::INT, 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub data: Data,
    pub dependence: Dependence,
}

impl Value {
    pub const OPAQUE: Value = Value::new(Data::Opaque, Dependence::NONE);

    pub const fn new(data: Data, dependence: Dependence) -> Value {
        Value { data, dependence }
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
}

impl Data {
    pub const NULL: Data = Data::Pointer(Targets::One(ObjectId::NULL), Term::ZERO);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ObjectId(pub u32);

impl ObjectId {
    pub const NULL: ObjectId = ObjectId(0);
}

/// A region of memory. A variable is a new one each time that its declaration is reached.
#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub home: Home,
    pub shape: Shape,
    pub space: AddressSpace,
    pub is_const: bool,
    pub size: Term,
    pub align: u64,
    /// For a constant array of integers, their type and the range that they span.
    pub elements: Option<(Int, Interval)>,
    /// The site that clears it, if it is a private array or record that may be read unwritten.
    pub clearing: Option<Site>,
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

/// What the indices in a [`Data`] lead to.
pub(super) struct Store {
    pub objects: Vec<Object>,
    vectors: Vec<Vec<Term>>,
    target_lists: Vec<Vec<(Cond, ObjectId)>>,
    aggregates: Vec<Rc<Contents>>,
}

impl Store {
    pub fn new() -> Store {
        let null = Object {
            home: Home::Shared,
            shape: Shape::Void,
            space: AddressSpace::Generic,
            is_const: false,
            size: Term::ZERO,
            align: u64::MAX,
            elements: None,
            clearing: None,
        };
        let unwritten = Contents {
            written: Some(Vec::new()),
            ..Contents::default()
        };
        Store {
            objects: vec![null],
            vectors: Vec::new(),
            target_lists: Vec::new(),
            aggregates: vec![Rc::default(), Rc::new(unwritten)],
        }
    }
}

/// A live variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    pub object: ObjectId,
    pub variable: VarId,
    pub value: Value,
}

impl Cell {
    /// The place of a variable whose declaration was jumped over.
    pub const VACANT: Cell = Cell {
        object: ObjectId::NULL,
        variable: VarId(u32::MAX),
        value: Value::OPAQUE,
    };
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub path: PathCondition,
    /// The variables of every function on the call stack.
    pub cells: Vec<Cell>,
}

impl State {
    pub fn is_dead(&self) -> bool {
        self.path == PathCondition::DEAD
    }
}

impl Machine<'_> {
    /// Ends the current path, and returns its state.
    pub fn leave(&mut self) -> State {
        let state = self.state.clone();
        self.state.path = PathCondition::DEAD;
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
        let common = logic.common(self.state.path, other.path);
        let conds = [self.state.path, other.path].map(|end| logic.since(common, end));
        let either = logic.or(conds[0], conds[1]);
        self.state.path = logic.assume(common, either);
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
        let value = self.merge_values(conds, a.value, b.value);
        Cell { value, ..a }
    }

    pub fn merge_values(&mut self, conds: [Cond; 2], a: Value, b: Value) -> Value {
        let dependence = self.dependences.join(a.dependence, b.dependence);
        Value::new(self.merge_data(conds, a.data, b.data), dependence)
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
        for (taken, targets) in pointers {
            for (cond, object) in self.targets(targets) {
                let cond = self.terms.logic.and(taken, cond);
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
        self.store.target_lists.push(all);
        Targets::Many(self.store.target_lists.len() as u32 - 1)
    }

    pub fn targets(&self, targets: Targets) -> Vec<(Cond, ObjectId)> {
        match targets {
            Targets::One(object) => vec![(Cond::TRUE, object)],
            Targets::Many(index) => self.store.target_lists[index as usize].clone(),
        }
    }

    /// The terms of an integer or an integer vector.
    pub fn lanes(&self, data: Data) -> Vec<Term> {
        match data {
            Data::Int(term) => vec![term],
            Data::Lanes(index) => self.store.vectors[index as usize].clone(),
            _ => Vec::new(),
        }
    }

    pub fn vector(&mut self, lanes: Vec<Term>) -> Data {
        if let [term] = lanes[..] {
            return Data::Int(term);
        }
        self.store.vectors.push(lanes);
        Data::Lanes(self.store.vectors.len() as u32 - 1)
    }

    pub fn contents(&self, data: Data) -> Rc<Contents> {
        match data {
            Data::Aggregate(index) => self.store.aggregates[index as usize].clone(),
            _ => self.contents(Data::UNWRITTEN),
        }
    }

    pub fn aggregate(&mut self, contents: Contents) -> Data {
        if contents == Contents::default() {
            return Data::WRITTEN;
        }
        self.store.aggregates.push(Rc::new(contents));
        Data::Aggregate(self.store.aggregates.len() as u32 - 1)
    }

    /// The value that a variable starts with.
    pub fn zero(&mut self, shape: Shape) -> Data {
        match shape {
            Shape::Int(_, lanes) => self.vector(vec![Term::ZERO; lanes.into()]),
            Shape::Pointer => Data::NULL,
            _ => self.unknown(shape, None),
        }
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

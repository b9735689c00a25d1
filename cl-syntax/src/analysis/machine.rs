//! The abstract interpreter: runs a kernel once, for any work-item of any launch.
//!
//! Calls are inlined, both sides of each branch are taken, and whatever could go wrong becomes an
//! [`Obligation`]. This file holds the machine and its statements.

use std::rc::Rc;

use super::logic::{Cond, Context, Fork};
use super::obligation::{Fault, Goal, Obligation};
use super::origin::{Origin, Origins, Time};
use super::state::{Cell, Contents, Data, Home, Object, ObjectId, State, Targets, Value};
use super::term::{Map, Term, Terms};
use crate::body::ir::{Arm, Expr, Function, Kind, Shape, Size, Stmt, Variable};
use crate::body::{Bodies, Result, refuse};
use crate::table::{Input, Property};
use crate::{AddressSpace, FunctionId, Kernel, Span, TypeKind, Unit, kw};

/// Steps of interpretation for one kernel.
const WORK: usize = 500_000;
/// Levels of statements and expressions, through all calls.
const DEPTH: usize = 2500;

/// A branch that work-items have taken, and after which they may not yet be together again.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub sides: (Context, Context),
    pub origin: Origin,
    pub span: Span,
    /// Whether it tests only ids and launch values, so that a launch may decide it.
    pub is_plain: bool,
    /// How many barriers have depended on it.
    pub barriers: u8,
}

/// The paths that have jumped, and wait for their target.
#[derive(Default)]
pub(super) struct Jumps {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    pub returns: Vec<(State, Value)>,
}

impl Jumps {
    pub fn counts(&self) -> [usize; 3] {
        [self.breaks.len(), self.continues.len(), self.returns.len()]
    }
}

/// The start of a statement whose paths come together again.
pub(super) struct Region {
    pub context: Context,
    pub jumps: [usize; 3],
    splits: usize,
    /// Only kept if there is a barrier.
    cells: Vec<Cell>,
}

pub(super) struct Machine<'a> {
    pub unit: &'a Unit,
    pub bodies: &'a Bodies,
    pub terms: Terms,
    pub origins: Origins,
    pub objects: Vec<Object>,
    pub vectors: Vec<Vec<Term>>,
    pub target_lists: Vec<Vec<(Cond, ObjectId)>>,
    pub aggregates: Vec<Rc<Contents>>,
    pub globals: Map<usize, ObjectId>,

    pub state: State,
    pub jumps: Jumps,
    pub splits: Vec<Split>,
    /// The first cell of the function at hand, and the functions that are running.
    pub base: usize,
    pub calls: Vec<FunctionId>,
    /// What [`Kind::Current`] means.
    pub current: Value,
    /// The cells that the expression at hand has read, or else written.
    pub touched: Vec<(usize, bool)>,
    pub assignments: usize,
    /// False while a loop is only being tried out.
    pub recording: bool,
    /// When the outermost running loop began.
    pub loop_start: Option<Time>,
    pub has_barrier: bool,
    pub work: usize,
    depth: usize,

    pub found: Findings,
}

/// What running a kernel has shown.
#[derive(Default)]
pub(super) struct Findings {
    pub obligations: Vec<Obligation>,
    /// Each branch that a barrier depends on, with that barrier's context and place.
    pub barriers: Vec<(Split, Context, Span)>,
    pub barrier_count: usize,
    /// The first read and the first write of each object that is not private.
    pub reads: Map<ObjectId, Span>,
    pub writes: Map<ObjectId, Span>,
    pub names: Map<Input, String>,
    /// The sizes of the private arrays and records.
    pub private: Vec<Term>,
    /// Whether the kernel can tell one way of grouping or splitting its range from another.
    pub sees_groups: bool,
}

impl<'a> Machine<'a> {
    pub fn new(unit: &'a Unit, bodies: &'a Bodies, has_barrier: bool) -> Machine<'a> {
        let null = Object {
            name: kw::EMPTY,
            home: Home::Shared,
            shape: Shape::Void,
            space: AddressSpace::Generic,
            is_const: false,
            size: Term::ZERO,
            align: u64::MAX,
            element_size: 1,
            elements: None,
        };
        let unwritten = Contents {
            written: Some(Vec::new()),
            ..Contents::default()
        };
        Machine {
            unit,
            bodies,
            terms: Terms::new(),
            origins: Origins::new(),
            objects: vec![null],
            vectors: Vec::new(),
            target_lists: vec![Vec::new()],
            aggregates: vec![Rc::default(), Rc::new(unwritten)],
            globals: Map::default(),
            state: State {
                context: Context::ROOT,
                cells: Vec::new(),
            },
            jumps: Jumps::default(),
            splits: Vec::new(),
            base: 0,
            calls: Vec::new(),
            current: Value::OPAQUE,
            touched: Vec::new(),
            assignments: 0,
            recording: true,
            loop_start: None,
            has_barrier,
            work: 0,
            depth: 0,
            found: Findings::default(),
        }
    }

    pub fn run(&mut self, kernel: &Kernel) -> Result<()> {
        let function = self.function(kernel.function, kernel.span)?;
        let mut arguments = Vec::new();
        for (index, (param, variable)) in kernel.params.iter().zip(&function.params).enumerate() {
            let Ok(index) = u16::try_from(index) else {
                return refuse(param.span, "the kernel has too many parameters");
            };
            let data = match (param.ty.kind, variable.shape) {
                (TypeKind::Pointer(pointee), _) => {
                    self.buffer(index, variable, self.unit.types[pointee])
                }
                (TypeKind::Sampler, _) => Data::Int(self.property(Property::Modes, index)),
                (_, Shape::Image) => Data::Image(index),
                (_, shape) => self.argument((index, 0), shape, &self.unit[param.name]),
            };
            arguments.push(Value::new(data, Origin::UNIFORM));
        }
        self.call(kernel.function, arguments, kernel.span).map(drop)
    }

    fn buffer(&mut self, index: u16, param: &Variable, pointee: crate::Type) -> Data {
        let (types, qualifiers) = (&self.unit.types, pointee.qualifiers);
        let space = qualifiers.space.unwrap_or(AddressSpace::Global);
        self.found.sees_groups |= space == AddressSpace::Local;
        let layout = types.layout(pointee);
        let object = Object {
            name: param.name,
            home: Home::Argument(index),
            shape: Shape::Array,
            space,
            is_const: qualifiers.is_const || space == AddressSpace::Constant,
            size: self.property(Property::Bytes, index),
            align: layout.map_or(1, |layout| layout.align),
            element_size: layout.map_or(1, |layout| layout.size),
            elements: None,
        };
        Data::Pointer(Targets::One(self.add_object(object)), Term::ZERO)
    }

    pub fn property(&mut self, property: Property, argument: u16) -> Term {
        self.terms.input(Input::Property(property, argument))
    }

    /// What lies at an offset in an argument that is passed by value.
    pub fn argument(&mut self, (argument, offset): (u16, u64), shape: Shape, name: &str) -> Data {
        match shape {
            Shape::Int(int, lanes) if int.bits >= 8 && offset < 60_000 => {
                let (size, signed, mut terms) = (int.bits / 8, int.signed, Vec::new());
                for lane in 0..lanes {
                    let offset = offset as u16 + u16::from(lane * size);
                    let input = Input::Value {
                        argument,
                        offset,
                        size,
                        signed,
                    };
                    self.found
                        .names
                        .entry(input)
                        .or_insert_with(|| match lanes {
                            1 => name.into(),
                            2..=4 => format!("{name}.{}", ['x', 'y', 'z', 'w'][usize::from(lane)]),
                            _ => format!("{name}.s{lane:x}"),
                        });
                    terms.push(self.terms.input(input));
                }
                self.vector(terms)
            }
            Shape::Record => self.aggregate(Contents {
                argument: Some((argument, offset)),
                ..Contents::default()
            }),
            _ => self.unknown(super::memory::as_stored(shape), None),
        }
    }

    fn function(&self, id: FunctionId, span: Span) -> Result<&'a Function> {
        match self.bodies.get(id) {
            Some(function) if !self.calls.contains(&id) => Ok(function),
            _ => refuse(span, "recursion is not understood"),
        }
    }

    pub fn call(&mut self, id: FunctionId, arguments: Vec<Value>, span: Span) -> Result<Value> {
        let function = self.function(id, span)?;
        let (region, touched) = (self.region(), std::mem::take(&mut self.touched));
        let caller = std::mem::replace(&mut self.base, self.state.cells.len());
        self.calls.push(id);
        for (slot, (param, value)) in function.params.iter().zip(arguments).enumerate() {
            let cell = self.declare(slot, param)?;
            self.initialize(cell, value);
        }
        self.statement(&function.body)?;

        let mut result = Value::new(self.placeholder(function.result), Origin::UNIFORM);
        if function.result != Shape::Void {
            let path = self.terms.logic.since(region.context, self.state.context);
            self.state.context = region.context;
            self.forbid(path, Fault::NoReturn(function.name), function.end);
            self.state.context = Context::DEAD;
        }
        self.state.cells.truncate(self.base);
        let returns = self.jumps.returns.split_off(region.jumps[2]);
        let paths = returns.len() + usize::from(!self.state.is_dead());
        for (mut state, value) in returns.into_iter().rev() {
            state.cells.truncate(self.base);
            result = self.merge_with(state, result, value);
        }
        if paths > 1 {
            self.state.context = region.context;
        }
        self.jumps.breaks.truncate(region.jumps[0]);
        self.jumps.continues.truncate(region.jumps[1]);
        let control = self.rejoin(&region);
        result.origin = self.origins.join(result.origin, control);

        let base = std::mem::replace(&mut self.base, caller);
        let inner = std::mem::replace(&mut self.touched, touched);
        self.touched
            .extend(inner.into_iter().filter(|touch| touch.0 < base));
        self.calls.pop();
        Ok(result)
    }

    /// Counts one level and one step against the limits, around `f`.
    pub fn nested<T>(&mut self, span: Span, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.work += 1;
        if self.work > WORK || self.depth > DEPTH {
            let limits = format!("{WORK} steps or {DEPTH} levels, with calls inlined");
            return refuse(
                span,
                format!("the kernel is too large to analyse: over {limits}"),
            );
        }
        self.depth += 1;
        let result = f(self);
        self.depth -= 1;
        result
    }

    pub fn statement(&mut self, statement: &Stmt) -> Result<()> {
        if self.state.is_dead() {
            return Ok(());
        }
        match statement {
            Stmt::Block(items) => {
                let live = self.state.cells.len();
                self.depth += 1;
                for item in items {
                    self.statement(item)?;
                }
                self.depth -= 1;
                self.state.cells.truncate(live);
            }
            Stmt::Declare(slot, variable, init) => {
                let cell = self.declare(*slot, variable)?;
                if let Some(init) = init {
                    let value = self.eval(init)?;
                    self.initialize(cell, value);
                }
            }
            Stmt::Expr(expr) => drop(self.eval(expr)?),
            Stmt::If(test, then, otherwise) => self.nested(test.span, |machine| {
                let region = machine.region();
                let no = machine.branch(test)?;
                machine.statement(then)?;
                let yes = std::mem::replace(&mut machine.state, no);
                machine.statement(otherwise)?;
                machine.merge(yes);
                machine.close(&region);
                Ok(())
            })?,
            Stmt::Loop(body) => self.nested(body.span, |machine| machine.repeat(body))?,
            Stmt::Switch(subject, arms) => {
                self.nested(subject.span, |m| m.switch(subject, arms))?
            }
            Stmt::Break | Stmt::Continue => {
                let state = self.leave();
                match statement {
                    Stmt::Break => self.jumps.breaks.push(state),
                    _ => self.jumps.continues.push(state),
                }
            }
            Stmt::Return(value) => {
                let value = value.as_ref().map_or(Ok(Value::OPAQUE), |v| self.eval(v))?;
                let state = self.leave();
                self.jumps.returns.push((state, value));
            }
        }
        // A statement ends with a sequence point, but its caller's expression goes on.
        let base = self.base;
        self.touched.retain(|touch| touch.0 < base);
        Ok(())
    }

    fn switch(&mut self, subject: &Expr, arms: &[Arm]) -> Result<()> {
        let region = self.region();
        let value = self.eval(subject)?;
        let (term, live) = (self.int(value, subject.span)?, self.state.cells.len());
        let (mut forks, mut unmatched) = (Vec::new(), Cond::TRUE);
        for label in arms.iter().filter_map(|arm| arm.value.as_ref()) {
            let label_value = self.eval(label)?;
            let label = self.int(label_value, label.span)?;
            let fork = self.terms.equal(term, label);
            unmatched = self.terms.logic.and(unmatched, fork.no);
            self.split(fork, value.origin, subject.span);
            forks.push(fork);
        }
        let entry = self.leave();
        let enter = |machine: &mut Self, cond| {
            let context = machine.terms.logic.assume(entry.context, cond);
            let cells = entry.cells.clone();
            machine.merge(State { context, cells });
        };
        let mut forks = forks.into_iter();
        for arm in arms {
            let fork = arm.value.as_ref().and_then(|_| forks.next());
            enter(self, fork.map_or(unmatched, |fork| fork.yes));
            for item in &arm.body {
                self.statement(item)?;
            }
        }
        if arms.iter().all(|arm| arm.value.is_some()) {
            enter(self, unmatched);
        }
        for state in self
            .jumps
            .breaks
            .split_off(region.jumps[0])
            .into_iter()
            .rev()
        {
            self.merge(state);
        }
        self.state.cells.truncate(live);
        self.close(&region);
        Ok(())
    }

    /// Goes on where `test` holds, and returns the state in which it does not.
    pub fn branch(&mut self, test: &Expr) -> Result<State> {
        self.nested(test.span, |machine| match &test.kind {
            Kind::Not(operand) => {
                let no = machine.branch(operand)?;
                Ok(std::mem::replace(&mut machine.state, no))
            }
            Kind::And(operands) => {
                let first = machine.branch(&operands[0])?;
                let second = machine.branch(&operands[1])?;
                let yes = std::mem::replace(&mut machine.state, second);
                machine.merge(first);
                Ok(std::mem::replace(&mut machine.state, yes))
            }
            Kind::Or(operands) => {
                let no = machine.branch(&operands[0])?;
                let first = std::mem::replace(&mut machine.state, no);
                let no = machine.branch(&operands[1])?;
                machine.merge(first);
                Ok(no)
            }
            _ => {
                let (fork, origin) = machine.fork(test)?;
                let (yes, no) = machine.split(fork, origin, test.span);
                machine.state.context = yes;
                machine.work += machine.state.cells.len() / 64;
                let cells = machine.state.cells.clone();
                Ok(State { context: no, cells })
            }
        })
    }

    fn split(&mut self, fork: Fork, origin: Origin, span: Span) -> (Context, Context) {
        self.demand(origin);
        let (logic, context) = (&mut self.terms.logic, self.state.context);
        let sides = (
            logic.assume(context, fork.yes),
            logic.assume(context, fork.no),
        );
        if self.has_barrier && sides.0 != Context::DEAD && sides.1 != Context::DEAD {
            let is_plain = |cond| cond != Cond::TRUE && logic[cond].newest == Term::ZERO;
            self.splits.push(Split {
                sides,
                origin,
                span,
                is_plain: is_plain(fork.yes) && is_plain(fork.no),
                barriers: 0,
            });
        }
        sides
    }

    pub fn region(&self) -> Region {
        Region {
            context: self.state.context,
            jumps: self.jumps.counts(),
            splits: self.splits.len(),
            cells: if self.has_barrier {
                self.state.cells.clone()
            } else {
                Vec::new()
            },
        }
    }

    /// Ends a choice between paths. If none has jumped away, the choice is forgotten.
    pub fn close(&mut self, region: &Region) -> Origin {
        if !self.state.is_dead() && self.jumps.counts() == region.jumps {
            self.state.context = region.context;
        }
        self.rejoin(region)
    }

    /// Makes what a region assigned depend on the branches in it, and returns their origin.
    /// Work-items are together again unless one has jumped away.
    pub fn rejoin(&mut self, region: &Region) -> Origin {
        let mut control = Origin::UNIFORM;
        for split in &self.splits[region.splits..] {
            control = self.origins.join(control, split.origin);
        }
        for (cell, before) in self.state.cells.iter_mut().zip(&region.cells) {
            if cell != before {
                cell.value.origin = self.origins.join(cell.value.origin, control);
            }
        }
        self.work += region.cells.len() / 8 + self.splits.len() / 8;
        if self.jumps.counts() == region.jumps {
            self.splits.truncate(region.splits);
        }
        control
    }

    /// Notes that all work-items of a group must have taken the same path to here.
    pub fn converge(&mut self, context: Context, span: Span) {
        if !self.recording || context == Context::DEAD {
            return;
        }
        self.found.barrier_count += 1;
        for split in self.splits.iter_mut().filter(|split| split.barriers < 2) {
            // Rather than once for each later barrier, it is checked wherever they are.
            let context = [context, Context::ROOT][usize::from(split.barriers)];
            self.found.barriers.push((*split, context, span));
            split.barriers += 1;
        }
    }

    pub fn size(&mut self, size: &Size) -> Result<Term> {
        let mut product = self.terms.constant(size.fixed.into());
        for factor in &size.factors {
            let value = self.eval(factor)?;
            self.demand(value.origin);
            let factor = self.int(value, factor.span)?;
            product = self.terms.mul(product, factor);
        }
        Ok(product)
    }

    pub fn assume(&mut self, cond: Cond) {
        self.state.context = self.terms.logic.assume(self.state.context, cond);
    }

    pub fn demand(&mut self, origin: Origin) {
        if self.recording && !self.state.is_dead() {
            self.origins.demand(origin);
        }
    }

    /// Adds an obligation for where `cond` holds.
    pub fn require(&mut self, cond: Cond, goal: Goal, span: Span) {
        self.oblige(cond, goal, span, true);
    }

    pub fn forbid(&mut self, cond: Cond, fault: Fault, span: Span) {
        if cond != Cond::FALSE {
            self.require(Cond::TRUE, Goal::Never(cond, fault), span);
        }
    }

    /// The origin of a value that is undefined unless `goal` is met.
    pub fn hazard(&mut self, goal: Goal, span: Span) -> Origin {
        let is_met = match goal {
            Goal::Within(term, range, _) => self.terms[term].range.within(range),
            Goal::Never(cond, _) => cond == Cond::FALSE,
            _ => false,
        };
        if is_met || !self.oblige(Cond::TRUE, goal, span, false) {
            return Origin::UNIFORM;
        }
        self.origins.hazard(self.found.obligations.len() - 1)
    }

    fn oblige(&mut self, cond: Cond, goal: Goal, span: Span, is_needed: bool) -> bool {
        let context = match self.recording {
            true => self.terms.logic.assume(self.state.context, cond),
            false => Context::DEAD,
        };
        if context != Context::DEAD {
            self.found.obligations.push(Obligation {
                goal,
                context,
                span,
                is_needed,
            });
        }
        context != Context::DEAD
    }
}

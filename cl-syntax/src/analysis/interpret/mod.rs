//! The abstract interpreter: runs a kernel once, for any work-item of any launch.
//!
//! Calls are inlined, both sides of each branch are taken, and each check becomes an
//! [`Obligation`]. A work-item that faults touches no memory again, so no path goes on from a failed
//! check. This file holds the machine and its statements.

mod aggregate;
mod counter;
mod dependence;
mod eval;
mod integer;
mod loops;
mod memory;
pub(crate) mod obligation;
mod state;

use super::domain::input::Input;
use super::domain::logic::{Cond, PathCondition};
use super::domain::term::{Map, Term, Terms};
use crate::body::kernel::Body;
use crate::body::query::Property;
use crate::body::tree::{Arm, Expr, Function, Jump, Kind, LabelId, Stmt};
use crate::body::ty::Ty;
use crate::source::Span;
use dependence::{Dependence, Dependences};
use obligation::{Obligation, Role, Wrapping};
use state::{Contents, Data, Home, Object, ObjectId, Shape, State, Store, Targets, Value};

/// Steps of interpretation for one kernel.
const WORK: usize = 500_000;
/// Levels of statements and expressions, through all calls.
const DEPTH: usize = 2500;

/// Why the interpreter gave up. Nothing is proved then, and every site gets its guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lost(pub &'static str);

type Result<T> = std::result::Result<T, Lost>;

/// What running a kernel has shown.
#[derive(Default)]
pub(crate) struct Findings {
    pub obligations: Vec<Obligation>,
    /// The first write to each argument.
    pub writes: Map<u16, Span>,
    /// The first read of each argument.
    pub reads: Map<u16, Span>,
    /// What the source calls each integer in an argument.
    pub names: Map<Input, String>,
}

/// Runs the kernel, with no assumption made at the `wrapping` sites.
pub(crate) fn run(body: &Body, wrapping: &Wrapping) -> Result<(Terms, Findings)> {
    let mut machine = Machine {
        body,
        wrapping,
        terms: Terms::new(),
        dependences: Dependences::new(),
        store: Store::new(),
        globals: Map::default(),
        state: State {
            path: PathCondition::ROOT,
            cells: Vec::new(),
        },
        frame: Frame::new(body.entry()),
        jumps: Jumps::default(),
        assignments: 0,
        recording: true,
        work: 0,
        depth: 0,
        found: Findings::default(),
    };
    let arguments = machine.arguments()?;
    machine.call(body.entry(), arguments)?;
    let mut found = machine.found;
    for index in machine.dependences.demanded_assumptions() {
        found.obligations[index].role = Role::Assumption;
    }
    Ok((machine.terms, found))
}

/// The paths that have jumped, and wait for their target.
#[derive(Default)]
struct Jumps {
    breaks: Vec<State>,
    continues: Vec<State>,
    returns: Vec<(State, Value)>,
    gotos: Vec<(LabelId, State)>,
}

#[derive(Clone, Copy, PartialEq)]
struct JumpCounts {
    breaks: usize,
    continues: usize,
    returns: usize,
    gotos: usize,
}

impl Jumps {
    fn counts(&self) -> JumpCounts {
        JumpCounts {
            breaks: self.breaks.len(),
            continues: self.continues.len(),
            returns: self.returns.len(),
            gotos: self.gotos.len(),
        }
    }
}

/// The function at hand.
struct Frame<'a> {
    function: &'a Function,
    /// The cell that each variable got when it was last declared.
    cells: Vec<u32>,
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function) -> Frame<'a> {
        let cells = vec![u32::MAX; function.variables.len()];
        Frame { function, cells }
    }
}

struct Machine<'a> {
    body: &'a Body,
    wrapping: &'a Wrapping,
    terms: Terms,
    dependences: Dependences,
    store: Store,
    globals: Map<u32, ObjectId>,
    state: State,
    frame: Frame<'a>,
    jumps: Jumps,
    assignments: usize,
    /// False while a loop is only being tried out.
    recording: bool,
    work: usize,
    depth: usize,
    found: Findings,
}

impl<'a> Machine<'a> {
    fn arguments(&mut self) -> Result<Vec<Value>> {
        let (entry, mut arguments) = (self.body.entry(), Vec::new());
        for (index, param) in entry.variables[..entry.params].iter().enumerate() {
            let index = u16::try_from(index).or(Err(Lost("the kernel has too many parameters")))?;
            let data = match (&param.ty, param.buffer) {
                (&Ty::Pointer(space), Some(buffer)) => {
                    let object = Object {
                        home: Home::Argument(index),
                        shape: Shape::Array,
                        space,
                        is_const: buffer.is_const,
                        size: self.property(Property::Bytes, index),
                        align: buffer.align,
                        elements: None,
                        clearing: None,
                    };
                    Data::Pointer(Targets::One(self.add_object(object)), Term::ZERO)
                }
                (Ty::Sampler, _) => Data::Int(self.property(Property::Modes, index)),
                (Ty::Image(..), _) => Data::Image(index),
                (ty, _) => self.argument((index, 0), Shape::of(ty), &param.name),
            };
            arguments.push(Value::new(data, Dependence::NONE));
        }
        Ok(arguments)
    }

    fn property(&mut self, property: Property, argument: u16) -> Term {
        self.terms.input(Input::Property(property, argument))
    }

    /// What lies at an offset in an argument that is passed by value.
    fn argument(&mut self, (argument, offset): (u16, u64), shape: Shape, name: &str) -> Data {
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
            _ => self.unknown(shape, None),
        }
    }

    fn call(&mut self, function: &'a Function, arguments: Vec<Value>) -> Result<Value> {
        let (path, jumps, live) = (self.state.path, self.jumps.counts(), self.state.cells.len());
        let caller = std::mem::replace(&mut self.frame, Frame::new(function));
        self.work += function.variables.len() / 64;
        for ((id, _), value) in function.variables().zip(arguments) {
            self.declare(id, value, None);
        }
        self.block(&function.body)?;
        if self.jumps.gotos.len() > jumps.gotos {
            return Err(Lost("a `goto` leads backwards or into a statement"));
        }
        let mut result = Value::new(self.zero(Shape::of(&function.result)), Dependence::NONE);
        self.state.cells.truncate(live);
        let returns = self.jumps.returns.split_off(jumps.returns);
        let paths = returns.len() + usize::from(!self.state.is_dead());
        for (mut state, value) in returns.into_iter().rev() {
            state.cells.truncate(live);
            result = self.merge_with(state, result, value);
        }
        if paths > 1 {
            self.state.path = path;
        }
        self.frame = caller;
        Ok(result)
    }

    /// Counts one level and one step against the limits, around `f`.
    fn nested<T>(&mut self, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.work += 1;
        if self.work > WORK || self.depth > DEPTH {
            return Err(Lost("the kernel is too large to analyse"));
        }
        self.depth += 1;
        let result = f(self);
        self.depth -= 1;
        result
    }

    /// Runs statements, and ends the life of the variables that they declare.
    fn block(&mut self, statements: &[Stmt]) -> Result<()> {
        let live = self.state.cells.len();
        self.statements(statements)?;
        self.state.cells.truncate(live);
        Ok(())
    }

    fn statements(&mut self, statements: &[Stmt]) -> Result<()> {
        let first_goto = self.jumps.gotos.len();
        for statement in statements {
            if let Stmt::Label(label) = statement {
                let arriving = self
                    .jumps
                    .gotos
                    .extract_if(first_goto.., |goto| goto.0 == *label);
                for (_, state) in arriving.collect::<Vec<_>>().into_iter().rev() {
                    self.merge(state);
                }
            } else if !self.state.is_dead() {
                self.nested(|machine| machine.statement(statement))?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        match statement {
            Stmt::Block(items) => self.block(items)?,
            Stmt::Declare(id, clearing) => {
                let data = match clearing {
                    Some(_) => Data::UNWRITTEN,
                    None => self.zero(Shape::of(&self.frame.function[*id].ty)),
                };
                self.declare(*id, Value::new(data, Dependence::NONE), *clearing);
            }
            Stmt::Let(id, value) => {
                let value = self.eval(value)?;
                self.declare(*id, value, None);
            }
            Stmt::Load(id, place) => {
                let value = self.load(place)?;
                self.declare(*id, value, None);
            }
            Stmt::Store(place, value) => self.assign(place, value)?,
            Stmt::Check(check) => self.check(check)?,
            Stmt::Effect(effect) => self.effect(effect)?,
            Stmt::Call(result, callee, operands) => {
                let arguments = operands.iter().map(|operand| self.eval(operand));
                let arguments = arguments.collect::<Result<_>>()?;
                let value = self.call(self.body.function(*callee), arguments)?;
                if let Some(result) = result {
                    self.declare(*result, value, None);
                }
            }
            Stmt::If(test, then, otherwise) => {
                let (path, jumps) = (self.state.path, self.jumps.counts());
                let no = self.branch(test)?;
                self.block(then)?;
                let yes = std::mem::replace(&mut self.state, no);
                self.block(otherwise)?;
                self.merge(yes);
                self.close(path, jumps);
            }
            Stmt::Loop(body) => self.run_loop(body)?,
            Stmt::Switch(subject, arms) => self.switch(subject, arms)?,
            Stmt::Jump(jump, _) => {
                let state = self.leave();
                match jump {
                    Jump::Break => self.jumps.breaks.push(state),
                    Jump::Continue => self.jumps.continues.push(state),
                    Jump::Goto(label) => self.jumps.gotos.push((*label, state)),
                }
            }
            Stmt::Return(value, _) => {
                let value = match value {
                    Some(value) => self.eval(value)?,
                    None => Value::new(
                        self.zero(Shape::of(&self.frame.function.result)),
                        Dependence::NONE,
                    ),
                };
                let state = self.leave();
                self.jumps.returns.push((state, value));
            }
            Stmt::Label(_) => {}
        }
        Ok(())
    }

    fn switch(&mut self, subject: &Expr, arms: &[Arm]) -> Result<()> {
        let (path, jumps, live) = (self.state.path, self.jumps.counts(), self.state.cells.len());
        let subject = self.decisive(subject)?;
        let (mut entries, mut unmatched) = (Vec::new(), Cond::TRUE);
        for label in arms.iter().filter_map(|arm| arm.value) {
            let label = self.terms.constant(label);
            let fork = self.terms.equal(subject, label);
            unmatched = self.terms.logic.and(unmatched, fork.no);
            entries.push(fork.yes);
        }
        let before = self.leave();
        let enter = |machine: &mut Self, cond| {
            let path = machine.terms.logic.assume(before.path, cond);
            let cells = before.cells.clone();
            machine.merge(State { path, cells });
        };
        let mut entries = entries.into_iter();
        for arm in arms {
            enter(
                self,
                arm.value.and_then(|_| entries.next()).unwrap_or(unmatched),
            );
            self.block(&arm.body)?;
        }
        if arms.iter().all(|arm| arm.value.is_some()) {
            enter(self, unmatched);
        }
        for state in self.jumps.breaks.split_off(jumps.breaks).into_iter().rev() {
            self.merge(state);
        }
        self.state.cells.truncate(live);
        self.close(path, jumps);
        Ok(())
    }

    /// Goes on where `test` holds, and returns the state in which it does not.
    fn branch(&mut self, test: &Expr) -> Result<State> {
        self.nested(|machine| match &test.kind {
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
                let (fork, dependence) = machine.fork(test)?;
                machine.demand(dependence);
                let (logic, before) = (&mut machine.terms.logic, machine.state.path);
                machine.state.path = logic.assume(before, fork.yes);
                let path = logic.assume(before, fork.no);
                machine.work += machine.state.cells.len() / 64;
                let cells = machine.state.cells.clone();
                Ok(State { path, cells })
            }
        })
    }

    /// Ends a choice that began at `path`. If nothing has jumped away, the choice is forgotten.
    fn close(&mut self, path: PathCondition, jumps: JumpCounts) {
        if !self.state.is_dead() && self.jumps.counts() == jumps {
            self.state.path = path;
        }
    }

    fn assume(&mut self, cond: Cond) {
        self.state.path = self.terms.logic.assume(self.state.path, cond);
    }
}

//! Runs the statements of one work-item, and steps over those that data decides.

use std::ops::ControlFlow;

use super::eval::Value;
use crate::analysis::Checked;
use crate::analysis::domain::input::Input;
use crate::analysis::induction::{Induction, conjuncts};
use crate::body::tree::{Arm, Comparison, Function, Jump, Kind, Loop, Party, Stmt};
use crate::body::walk::walk;
use crate::source::Span;
use crate::violation::Violation;

/// Levels of statements, through all calls. This runs on the launching thread's stack.
const DEPTH: usize = 64;

/// The most branches on data at which one run takes a side.
const FORKS: usize = 6;

/// How a loop is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Stepping,
    /// Its first round and its last two, if it only counts.
    Leaping,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub violation: Option<Violation>,
    /// The first barriers that the work-item surely passes.
    pub barriers: Vec<Span>,
    /// Whether it surely passes no others.
    pub has_all_barriers: bool,
    pub steps: usize,
    /// The side that it took at each branch on data, if it was told to take sides.
    pub sides: Vec<bool>,
}

/// How a statement ends.
enum Flow {
    Next,
    Jump(Jump),
    Return(Value),
    /// Data decides whether it jumps.
    Unsure,
}

/// The run is over: it has failed, or can say no more.
pub(super) type Step<T> = ControlFlow<(), T>;

pub(super) struct Run<'a> {
    pub kernel: &'a Checked,
    pub answer: &'a dyn Fn(Input) -> Option<i128>,
    pub item: [i128; 3],
    /// The position of each running function, and the values of its variables.
    pub frames: Vec<(usize, Vec<Value>)>,
    pub outcome: Outcome,
    /// The sides to take at the first branches on data. Later ones get `false`. With `None`, such
    /// branches are stepped over.
    pub sides: Option<&'a [bool]>,
    pace: Pace,
    budget: usize,
    depth: usize,
}

impl<'a> Run<'a> {
    pub fn new(
        kernel: &'a Checked,
        answer: &'a dyn Fn(Input) -> Option<i128>,
        item: [i128; 3],
        pace: Pace,
        budget: usize,
    ) -> Run<'a> {
        let outcome = Outcome {
            has_all_barriers: true,
            ..Outcome::default()
        };
        Run {
            kernel,
            answer,
            item,
            frames: Vec::new(),
            outcome,
            sides: None,
            pace,
            budget,
            depth: 0,
        }
    }

    pub fn finish(mut self) -> Outcome {
        let arguments = self.arguments();
        if self
            .call(self.kernel.body.functions.len() - 1, arguments)
            .is_break()
        {
            self.outcome.has_all_barriers = false;
        }
        self.outcome
    }

    pub fn function(&self) -> &'a Function {
        &self.kernel.body.functions[self.frames[self.frames.len() - 1].0]
    }

    fn spend(&mut self, steps: usize) -> Step<()> {
        self.outcome.steps += steps;
        match self.outcome.steps > self.budget || self.depth > DEPTH {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn call(&mut self, position: usize, mut values: Vec<Value>) -> Step<Value> {
        let function = &self.kernel.body.functions[position];
        self.spend(1 + function.variables.len() / 16)?;
        values.resize(function.variables.len(), Value::Unknown);
        self.frames.push((position, values));
        let result = match self.statements(&function.body)? {
            Flow::Return(value) => value,
            Flow::Next => Value::Unknown,
            Flow::Unsure if self.frames.len() > 1 => {
                self.forget(&[&function.body])?;
                Value::Unknown
            }
            _ => return ControlFlow::Break(()),
        };
        self.frames.pop();
        ControlFlow::Continue(result)
    }

    fn statements(&mut self, statements: &[Stmt]) -> Step<Flow> {
        let mut next = 0;
        while let Some(statement) = statements.get(next) {
            self.depth += 1;
            let flow = self.statement(statement)?;
            self.depth -= 1;
            next = match flow {
                Flow::Next => next + 1,
                Flow::Jump(Jump::Goto(label)) => {
                    let is_target =
                        |statement: &Stmt| matches!(statement, Stmt::Label(own) if *own == label);
                    self.spend(statements.len() / 16)?;
                    match statements.iter().position(is_target) {
                        Some(target) => target,
                        None => return ControlFlow::Continue(flow),
                    }
                }
                _ => return ControlFlow::Continue(flow),
            };
        }
        ControlFlow::Continue(Flow::Next)
    }

    fn statement(&mut self, statement: &Stmt) -> Step<Flow> {
        self.spend(1)?;
        match statement {
            Stmt::Block(inner) => return self.statements(inner),
            Stmt::If(test, then, otherwise) => {
                return match self.eval(test) {
                    Value::Int(test) => self.statements(if test != 0 { then } else { otherwise }),
                    _ => match self.take_side(statement) {
                        Some(side) => self.statements(if side { then } else { otherwise }),
                        None => self.skip(statement),
                    },
                };
            }
            Stmt::Switch(subject, arms) => {
                return match self.eval(subject) {
                    Value::Int(subject) => self.switch(subject, arms, statement),
                    _ => self.skip(statement),
                };
            }
            Stmt::Loop(each) => return self.run_loop(each, statement),
            Stmt::Jump(jump, _) => return ControlFlow::Continue(Flow::Jump(*jump)),
            Stmt::Return(value, _) => {
                let value = value
                    .as_ref()
                    .map_or(Value::Unknown, |value| self.eval(value));
                return ControlFlow::Continue(Flow::Return(value));
            }
            Stmt::Declare(id, _) => self.set(*id, Value::zero(&self.function()[*id].ty)),
            Stmt::Let(id, value) => self.set(*id, self.eval(value)),
            Stmt::Load(id, place) => self.set(*id, self.load(place)),
            Stmt::Store(place, value) => self.store(place, self.eval(value)),
            Stmt::Check(check) => self.check(check)?,
            Stmt::Call(result, callee, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.eval(argument))
                    .collect();
                let value = self.call(self.kernel.body.position(*callee), arguments)?;
                result.iter().for_each(|id| self.set(*id, value.clone()));
            }
            Stmt::Effect(effect) => {
                if effect.party == Party::Group && self.outcome.has_all_barriers {
                    self.outcome.barriers.push(effect.span);
                }
                statement
                    .assigned()
                    .into_iter()
                    .for_each(|id| self.set(id, Value::Unknown));
            }
            Stmt::Label(_) => {}
        }
        ControlFlow::Continue(Flow::Next)
    }

    /// The side to take at a branch on data, if this run takes sides and it can matter to a check.
    fn take_side(&mut self, branch: &Stmt) -> Option<bool> {
        let taken = self.outcome.sides.len();
        let sides = self.sides.filter(|_| taken < FORKS)?;
        let matters = branch.any(|inner| {
            matches!(
                inner,
                Stmt::Check(_) | Stmt::Call(..) | Stmt::Return(..) | Stmt::Jump(..)
            )
        });
        let side = matters.then_some(sides.get(taken) == Some(&true))?;
        self.outcome.sides.push(side);
        Some(side)
    }

    fn switch(&mut self, subject: i128, arms: &[Arm], whole: &Stmt) -> Step<Flow> {
        let matching = |value| arms.iter().position(|arm| arm.value == value);
        for arm in &arms[matching(Some(subject))
            .or(matching(None))
            .unwrap_or(arms.len())..]
        {
            match self.statements(&arm.body)? {
                Flow::Next => {}
                Flow::Jump(Jump::Break) => break,
                Flow::Unsure => return self.skip(whole),
                flow => return ControlFlow::Continue(flow),
            }
        }
        ControlFlow::Continue(Flow::Next)
    }

    /// Forgets all that any run of these statements could change.
    fn forget(&mut self, lists: &[&[Stmt]]) -> Step<()> {
        let (mut steps, mut is_indirect) = (0, false);
        for list in lists {
            walk(list, &mut |statement| {
                steps += 1;
                is_indirect |= statement.writes_indirectly();
                statement
                    .assigned()
                    .into_iter()
                    .for_each(|id| self.set(id, Value::Unknown));
                self.outcome.has_all_barriers &= !match statement {
                    Stmt::Effect(effect) => effect.party == Party::Group,
                    _ => matches!(statement, Stmt::Call(..)),
                };
            });
        }
        if is_indirect {
            self.forget_memory();
        }
        self.spend(steps / 4)
    }

    /// Steps over a statement whose course data decides.
    fn skip(&mut self, statement: &Stmt) -> Step<Flow> {
        self.forget(&statement.lists())?;
        if statement.any(|inner| matches!(inner, Stmt::Jump(Jump::Goto(_), _))) {
            return ControlFlow::Break(());
        }
        let may_return = statement.any(|inner| matches!(inner, Stmt::Return(..)));
        let may_leave = may_return || breaks(statement) || continues(statement);
        ControlFlow::Continue(if may_leave { Flow::Unsure } else { Flow::Next })
    }

    fn run_loop(&mut self, each: &Loop, whole: &Stmt) -> Step<Flow> {
        let mut before = (self.pace == Pace::Leaping).then(|| self.variables().clone());
        loop {
            self.spend(1)?;
            for (part, list) in [&each.prelude, &each.body, &each.step]
                .into_iter()
                .enumerate()
            {
                match each
                    .test
                    .as_ref()
                    .filter(|_| part == 1)
                    .map(|test| self.eval(test))
                {
                    Some(Value::Int(0)) => return ControlFlow::Continue(Flow::Next),
                    None | Some(Value::Int(_)) => {}
                    Some(_) => return self.skip(whole),
                }
                match self.statements(list)? {
                    Flow::Next | Flow::Jump(Jump::Continue) => {}
                    Flow::Jump(Jump::Break) => return ControlFlow::Continue(Flow::Next),
                    Flow::Unsure => return self.skip(whole),
                    flow => return ControlFlow::Continue(flow),
                }
            }
            if let Some(before) = before.take() {
                self.leap(each, whole, before)?;
            }
        }
    }

    /// After a loop's first round, moves on to its last but one, if it surely gets there.
    fn leap(&mut self, each: &Loop, whole: &Stmt, before: Vec<Value>) -> Step<()> {
        let induction = Induction::new(self.function(), each);
        self.spend(induction.size / 2 + before.len() / 16)?;
        let leaves = whole
            .any(|inner| matches!(inner, Stmt::Return(..) | Stmt::Jump(Jump::Goto(_), _)))
            || whole.lists().into_iter().flatten().any(breaks);
        let Some(test) = each.test.as_ref().filter(|_| !leaves) else {
            return ControlFlow::Continue(());
        };
        let after = self.variables().clone();
        // How far each comparison is from failing, in the round with this number.
        let margins = |run: &mut Self, round: i128| {
            for &id in &induction.linear {
                let index = id.0 as usize;
                run.set(
                    id,
                    before[index].extrapolate(&after[index], round, &run.function()[id].ty),
                );
            }
            let margin = |part: &crate::body::tree::Expr| {
                let Kind::Compare(op, sides) = &part.kind else {
                    return None;
                };
                let side = |side| run.eval(side).int().filter(|_| induction.is_linear(side));
                let (a, b) = (side(&sides[0])?, side(&sides[1])?);
                match op {
                    Comparison::Lt => Some(b - a - 1),
                    Comparison::Le => Some(b - a),
                    Comparison::Gt => Some(a - b - 1),
                    Comparison::Ge => Some(a - b),
                    Comparison::Ne if a != b => Some((b - a).abs() - 1),
                    _ => None,
                }
            };
            conjuncts(test)
                .into_iter()
                .map(margin)
                .collect::<Option<Vec<_>>>()
        };
        let target = margins(self, 0)
            .zip(margins(self, 1))
            .and_then(|(first, second)| {
                let lines = || {
                    first
                        .iter()
                        .zip(&second)
                        .map(|(first, second)| (*first, second - first))
                };
                let last = lines()
                    .filter(|line| line.1 < 0)
                    .map(|(start, slope)| start / -slope)
                    .min()?;
                let expected =
                    lines().map(|(start, slope)| start.checked_add(slope.checked_mul(last)?));
                (last > 2 && margins(self, last)? == expected.collect::<Option<Vec<_>>>()?)
                    .then_some(last - 1)
            });
        match target {
            Some(round) => {
                self.forget(&whole.lists())?;
                margins(self, round);
            }
            None => *self.variables() = after.clone(),
        }
        ControlFlow::Continue(())
    }
}

/// Whether a `break` in `statement` can leave it.
fn breaks(statement: &Stmt) -> bool {
    match statement {
        Stmt::Jump(Jump::Break, _) => true,
        Stmt::Loop(_) | Stmt::Switch(..) => false,
        _ => statement.lists().into_iter().flatten().any(breaks),
    }
}

/// Whether a `continue` in `statement` can leave it.
fn continues(statement: &Stmt) -> bool {
    match statement {
        Stmt::Jump(Jump::Continue, _) => true,
        Stmt::Loop(_) => false,
        _ => statement.lists().into_iter().flatten().any(continues),
    }
}

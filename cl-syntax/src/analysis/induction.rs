//! Finds the variables that a loop changes by the same rule in every round.

use std::collections::HashMap;

use crate::body::tree::{Arithmetic, Comparison, Expr, Function, Jump, Kind, Loop, Stmt, VarId};
use crate::body::walk::walk;

/// What a loop does to the variables of its function.
pub(crate) struct Induction<'a> {
    function: &'a Function,
    /// How many statements in it assign each variable.
    pub assigned: HashMap<VarId, usize>,
    /// Those to which each round adds the same amount.
    pub linear: Vec<VarId>,
    /// Those that each round multiplies or divides by the same amount.
    geometric: Vec<VarId>,
    /// How many statements it has.
    pub size: usize,
}

/// The conditions whose conjunction `test` is.
pub(crate) fn conjuncts(test: &Expr) -> Vec<&Expr> {
    match &test.kind {
        Kind::And(operands) => operands.iter().flat_map(conjuncts).collect(),
        _ => vec![test],
    }
}

fn unconverted(expr: &Expr) -> &Expr {
    match &expr.kind {
        Kind::Convert(operand, _) if operand.ty.integer().is_some() => unconverted(operand),
        _ => expr,
    }
}

impl<'a> Induction<'a> {
    pub fn new(function: &'a Function, each: &Loop) -> Induction<'a> {
        let (mut assigned, mut size, mut skips) = (HashMap::new(), 0, false);
        for list in [&each.prelude, &each.body, &each.step] {
            walk(list, &mut |statement| {
                size += 1;
                skips |= matches!(
                    statement,
                    Stmt::Jump(Jump::Continue | Jump::Goto(_), _) | Stmt::Label(_)
                );
                for id in statement.assigned() {
                    *assigned.entry(id).or_default() += 1;
                }
            });
        }
        let mut induction = Induction {
            function,
            assigned,
            linear: Vec::new(),
            geometric: Vec::new(),
            size,
        };
        induction.find_rules(&each.step);
        if !skips {
            induction.find_rules(&each.body);
        }
        induction
    }

    /// Looks through statements that every round runs.
    fn find_rules(&mut self, statements: &[Stmt]) {
        for statement in statements {
            let (id, value) = match statement {
                Stmt::Block(inner) => {
                    self.find_rules(inner);
                    continue;
                }
                Stmt::Store(place, value) => match place.whole_variable() {
                    Some(id) if self.assigned[&id] == 1 && !self.function[id].escapes => {
                        (id, unconverted(value))
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let [own, amount] = value.operands() else {
                continue;
            };
            if unconverted(own).as_variable() != Some(id)
                || !self.is_invariant(amount)
                || value.ty.is_float()
            {
                continue;
            }
            match value.kind {
                Kind::Arithmetic(Arithmetic::Add | Arithmetic::Sub, ..) | Kind::Offset(..) => {
                    self.linear.push(id)
                }
                Kind::Arithmetic(Arithmetic::Mul | Arithmetic::Shl | Arithmetic::Shr, ..)
                | Kind::Divide {
                    is_remainder: false,
                    ..
                } => self.geometric.push(id),
                _ => {}
            }
        }
    }

    /// Whether `expr` is the same in every round.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        let changes = |id: VarId| self.assigned.contains_key(&id) || self.function[id].escapes;
        !expr.any(|part| part.read_variable().is_some_and(changes))
    }

    /// Whether `expr` is a sum of multiples of the linear variables, but for wrapping.
    pub fn is_linear(&self, expr: &Expr) -> bool {
        match &expr.kind {
            _ if self.is_invariant(expr) => true,
            Kind::Read(_) => expr
                .as_variable()
                .is_some_and(|id| self.linear.contains(&id)),
            Kind::Arithmetic(Arithmetic::Mul, operands, _)
                if !operands.iter().any(|e| self.is_invariant(e)) =>
            {
                false
            }
            Kind::Arithmetic(Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul, ..)
            | Kind::Convert(..)
            | Kind::Offset(..)
            | Kind::Distance(..) => expr
                .operands()
                .iter()
                .all(|operand| self.is_linear(operand)),
            _ => false,
        }
    }

    /// Whether `test` ends the loop by counting, whatever memory holds.
    pub fn is_counted(&self, test: &Expr) -> bool {
        let counts = |side: &Expr| {
            let id = unconverted(side).as_variable();
            self.is_linear(side) || id.is_some_and(|id| self.geometric.contains(&id))
        };
        conjuncts(test).into_iter().any(|part| match &part.kind {
            Kind::Compare(op, sides) if !self.is_invariant(part) => {
                let is_signed = sides[0]
                    .ty
                    .integer()
                    .is_some_and(|scalar| scalar.is_signed());
                let can_end = match op {
                    Comparison::Lt | Comparison::Gt => true,
                    Comparison::Le => is_signed || sides[0].as_int() != Some(0),
                    Comparison::Ge => is_signed || sides[1].as_int() != Some(0),
                    Comparison::Eq | Comparison::Ne => false,
                };
                can_end && sides.iter().all(counts)
            }
            _ => false,
        })
    }
}

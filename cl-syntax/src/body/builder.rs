//! Gathers a function's statements and variables, and keeps its expressions free of effects.
//!
//! Operands are evaluated from left to right, as clang does. An expression is only evaluated by the
//! statement that ends up holding it, so one that later operands could change is saved first.

use std::sync::Arc;

use super::tree::{
    Arithmetic, Check, Complaint, Expr, Habits, Kind, Place, Root, Rule, Stmt, VarId, Variable,
};
use super::ty::Ty;
use super::walk::walk;
use super::{Typed, Typer};
use crate::model::expr::ExprId;
use crate::model::types::{AddressSpace, Type};
use crate::model::unit::FunctionId;
use crate::source::Span;
use crate::source::diagnostic::Result;

/// Levels of one expression. Drivers limit how deep brackets nest, so a deeper one is split.
const DEPTH: u8 = 20;

#[derive(Default)]
pub(super) struct Builder {
    pub variables: Vec<Variable>,
    /// Those of the innermost list so far.
    pub statements: Vec<Stmt>,
    pub calls: Vec<(FunctionId, Span)>,
    pub habits: Habits,
    /// How many statements have been added that may change a variable of the source.
    pub changes: usize,
    /// How many unnamed objects must live to the end of their block.
    pub literals: usize,
}

impl Builder {
    pub fn push(&mut self, statement: Stmt) {
        self.changes += usize::from(matches!(statement, Stmt::Store(..) | Stmt::Call(..)));
        self.statements.push(statement);
    }

    pub fn add(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable);
        VarId(self.variables.len() as u32 - 1)
    }

    /// A new variable with no name, which a statement must still bring to life.
    pub fn temporary(&mut self, ty: Ty) -> VarId {
        self.add(Variable {
            name: Arc::default(),
            space: AddressSpace::Private,
            is_const: false,
            size: ty.size(),
            align: ty.align(),
            escapes: false,
            starts_unset: false,
            buffer: None,
            ty,
        })
    }

    /// A new variable with no name that starts as zero.
    pub fn zeroed(&mut self, ty: Ty, span: Span) -> Place {
        let id = self.temporary(ty);
        self.push(Stmt::Declare(id, None));
        self.place(id, span)
    }

    pub fn place(&self, id: VarId, span: Span) -> Place {
        whole(Root::Variable(id), &self.variables[id.0 as usize], span)
    }

    pub fn read(&self, id: VarId, span: Span) -> Expr {
        read(self.place(id, span))
    }

    /// The value that `expr` has now.
    pub fn save(&mut self, expr: Expr) -> Expr {
        let (id, span) = (self.temporary(expr.ty.clone()), expr.span);
        self.push(Stmt::Let(id, expr));
        self.read(id, span)
    }

    /// `expr` as a constant or a whole variable, which costs nothing to repeat.
    pub fn simple(&mut self, expr: Expr) -> Expr {
        match expr.kind {
            Kind::Int(_) | Kind::Float(_) | Kind::Zero => expr,
            _ if expr.as_variable().is_some() || expr.ty == Ty::Void => expr,
            _ => self.save(expr),
        }
    }

    /// Where the next statement goes, for [`protect`](Self::protect).
    pub fn mark(&self) -> (usize, usize) {
        (self.statements.len(), self.changes)
    }

    /// Makes `expr`, which was typed up to `mark`, keep the value that it had there.
    pub fn protect(&mut self, expr: &mut Expr, (position, changes): (usize, usize)) {
        if changes == self.changes || matches!(expr.ty, Ty::Image(..) | Ty::Sampler | Ty::Void) {
            return;
        }
        let (mut assigned, mut is_indirect) = (Vec::new(), false);
        walk(&self.statements[position..], &mut |statement| {
            assigned.extend(statement.assigned());
            is_indirect |= statement.writes_indirectly();
        });
        let may_change = |id: VarId| {
            assigned.contains(&id) || (is_indirect && self.variables[id.0 as usize].escapes)
        };
        if expr.any(|part| part.read_variable().is_some_and(may_change)) {
            let id = self.temporary(expr.ty.clone());
            let saved = self.read(id, expr.span);
            let value = std::mem::replace(expr, saved);
            self.statements.insert(position, Stmt::Let(id, value));
        }
    }
}

/// All of a variable.
pub(super) fn whole(root: Root, variable: &Variable, span: Span) -> Place {
    Place {
        root,
        steps: Vec::new(),
        ty: variable.ty.clone(),
        size: variable.size,
        lanes: Vec::new(),
        wanted: None,
        is_volatile: false,
        span,
    }
}

pub(super) fn read(place: Place) -> Expr {
    let (ty, span) = (place.value_ty(), place.span);
    Expr::new(Kind::Read(Box::new(place)), ty, span)
}

pub(super) fn int(value: i128, span: Span) -> Expr {
    Expr::new(Kind::Int(value), Ty::INT, span)
}

impl Typer<'_> {
    /// Runs `build` with a list of statements of its own.
    pub(super) fn aside<T>(
        &mut self,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.out.statements);
        let result = build(self);
        let inner = std::mem::replace(&mut self.out.statements, outer);
        Ok((inner, result?))
    }

    /// Runs `build`, and ends the life of the temporaries that it makes.
    pub(super) fn step(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (variables, literals) = (self.out.variables.len(), self.out.literals);
        let (statements, ()) = self.aside(build)?;
        if self.out.variables.len() == variables || self.out.literals != literals {
            self.out.statements.extend(statements);
        } else {
            self.out.push(Stmt::Block(statements));
        }
        Ok(())
    }

    /// The values of operands, each as it is when its turn comes.
    pub(super) fn values(&mut self, ids: &[ExprId]) -> Result<Vec<Typed>> {
        let (mut values, mut marks) = (Vec::new(), Vec::new());
        for &id in ids {
            values.push(self.value(id)?);
            marks.push(self.out.mark());
        }
        for (value, mark) in values.iter_mut().zip(marks).rev() {
            self.out.protect(&mut value.expr, mark);
        }
        Ok(values)
    }

    /// An expression, split off if it is deep. A product stays, since a sum may fuse with it.
    pub(super) fn node(&mut self, kind: Kind, ty: Ty, span: Span) -> Expr {
        let is_product = matches!(kind, Kind::Arithmetic(Arithmetic::Mul, ..));
        let expr = Expr::new(kind, ty, span);
        match expr.depth > DEPTH + u8::from(is_product) {
            true => self.out.save(expr),
            false => expr,
        }
    }

    pub(super) fn typed(&mut self, kind: Kind, ty: Type, span: Span) -> Result<Typed> {
        let lowered = self.ty(ty, span)?;
        let expr = self.node(kind, lowered, span);
        Ok(Typed { expr, ty })
    }

    pub(super) fn check(&mut self, rule: Rule, span: Span) {
        match &rule {
            Rule::Holds(expr, _) if expr.as_int().is_some_and(|value| value != 0) => return,
            Rule::Index { index, length, .. } => {
                if let (Some(index), Some(length)) = (index.as_int(), length.as_int())
                    && (0..length).contains(&index)
                {
                    return;
                }
            }
            _ => {}
        }
        let site = self.site();
        let check = Check { rule, site, span };
        self.out.push(Stmt::Check(Box::new(check)));
    }

    /// Makes it a fault unless `test` holds.
    pub(super) fn require(
        &mut self,
        test: Expr,
        verb: [&'static str; 2],
        object: impl Into<String>,
        advice: &'static str,
    ) {
        let (span, object) = (test.span, object.into());
        let complaint = Complaint {
            verb,
            object,
            advice,
        };
        self.check(Rule::Holds(test, complaint), span);
    }
}

//! Goes through the parts of the typed tree.

use super::tree::{Argument, Expr, Kind, Place, Root, Rule, Step, Stmt, VarId};
use super::ty::Ty;
use crate::source::Span;

impl Expr {
    pub fn new(kind: Kind, ty: Ty, span: Span) -> Expr {
        let mut expr = Expr {
            kind,
            ty,
            span,
            depth: 0,
        };
        let deepest = expr.operands().iter().map(|operand| operand.depth).max();
        expr.depth = deepest.map_or(0, |depth| depth.saturating_add(1));
        expr
    }

    /// Its operands, which do not include the parts of a place or of a literal aggregate.
    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            Kind::Property(operand, _)
            | Kind::Convert(operand, _)
            | Kind::Saturate(operand)
            | Kind::Splat(operand)
            | Kind::Negate(operand)
            | Kind::Signs { operand, .. }
            | Kind::Not(operand)
            | Kind::IsNull(operand)
            | Kind::Rebase(operand)
            | Kind::Bits(operand)
            | Kind::Swizzle(operand, _) => std::slice::from_ref(operand),
            Kind::Arithmetic(_, operands, _)
            | Kind::Divide { operands, .. }
            | Kind::Compare(_, operands)
            | Kind::And(operands)
            | Kind::Or(operands)
            | Kind::Offset(operands, _)
            | Kind::Distance(operands, ..) => &operands[..],
            Kind::Select(operands) | Kind::Conditional(operands) => &operands[..],
            Kind::Vector(operands) | Kind::Builtin(_, operands, _) => operands,
            Kind::Int(_)
            | Kind::Float(_)
            | Kind::Zero
            | Kind::Named(_)
            | Kind::WorkItem(..)
            | Kind::Read(_)
            | Kind::Address(_)
            | Kind::Aggregate(_) => &[],
        }
    }

    /// Calls `visit` with it and with every expression within it, indices included.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            Kind::Read(place) => place.exprs().for_each(|expr| expr.walk(visit)),
            _ => self.operands().iter().for_each(|expr| expr.walk(visit)),
        }
    }

    /// Whether `test` holds for it or for an expression within it.
    pub fn any(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found = found || test(expr));
        found
    }

    /// The variable that it reads all or part of.
    pub fn read_variable(&self) -> Option<VarId> {
        match &self.kind {
            Kind::Read(place) => place.variable(),
            _ => None,
        }
    }

    /// The variable that it reads all of.
    pub fn as_variable(&self) -> Option<VarId> {
        match &self.kind {
            Kind::Read(place) => place.whole_variable(),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.kind {
            Kind::Int(value) => Some(value),
            _ => None,
        }
    }
}

impl Place {
    /// The variable that it is all or part of.
    pub fn variable(&self) -> Option<VarId> {
        match self.root {
            Root::Variable(id) => Some(id),
            _ => None,
        }
    }

    pub fn whole_variable(&self) -> Option<VarId> {
        let is_whole = self.steps.is_empty() && self.lanes.is_empty();
        self.variable().filter(|_| is_whole)
    }

    /// The pointer that it is behind.
    pub fn pointer(&self) -> Option<&Expr> {
        match &self.root {
            Root::Pointer(pointee) => Some(&pointee.pointer),
            _ => None,
        }
    }

    /// Its pointer and its indices.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let outer = match &self.root {
            Root::Pointer(pointee) => [Some(&pointee.pointer), pointee.index.as_ref()],
            _ => [None; 2],
        };
        let inner = self.steps.iter().filter_map(|step| match step {
            Step::Element { index, .. } => Some(index),
            Step::Member { .. } => None,
        });
        outer.into_iter().flatten().chain(inner)
    }

    /// The type of its value.
    pub fn value_ty(&self) -> Ty {
        match (&self.ty, self.lanes.len()) {
            (&Ty::Number(scalar, _), lanes @ 1..) => Ty::Number(scalar, lanes as u8),
            _ => self.ty.clone(),
        }
    }
}

impl Stmt {
    /// The lists of statements directly within it, in the order of the source.
    pub fn lists(&self) -> Vec<&[Stmt]> {
        match self {
            Stmt::Block(items) => vec![items],
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Loop(each) => vec![&each.prelude, &each.body, &each.step],
            Stmt::Switch(_, arms) => arms.iter().map(|arm| &arm.body[..]).collect(),
            _ => Vec::new(),
        }
    }

    /// Calls `visit` with it and then with every statement within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        for list in self.lists() {
            walk(list, visit);
        }
    }

    /// Whether `test` holds for it or for a statement within it.
    pub fn any(&self, mut test: impl FnMut(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |statement| found = found || test(statement));
        found
    }

    /// The places that it loads or stores itself, each with whether it may write there.
    pub fn accesses(&self) -> Vec<(&Place, bool)> {
        match self {
            Stmt::Store(place, _) => vec![(place, true)],
            Stmt::Load(_, place) => vec![(place, false)],
            Stmt::Effect(effect) => (effect.arguments.iter())
                .filter_map(|argument| match argument {
                    Argument::Atomic { place, writes, .. } => Some((place, *writes)),
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The outermost expressions that it evaluates itself.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs = match self {
            Stmt::Let(_, expr)
            | Stmt::Store(_, expr)
            | Stmt::If(expr, ..)
            | Stmt::Switch(expr, _)
            | Stmt::Return(Some(expr), _) => vec![expr],
            Stmt::Call(_, _, arguments) => arguments.iter().collect(),
            Stmt::Loop(each) => each.test.iter().collect(),
            Stmt::Check(check) => match &check.rule {
                Rule::Access { place, .. } | Rule::Aligned(place) => place.exprs().collect(),
                Rule::Index { index, length, .. } => vec![index, length],
                Rule::Holds(expr, _) => vec![expr],
            },
            Stmt::Effect(effect) => (effect.arguments.iter())
                .filter_map(|argument| match argument {
                    Argument::Value(expr) | Argument::LocalId(expr, _) => Some(expr),
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        };
        exprs.extend(self.accesses().iter().flat_map(|(place, _)| place.exprs()));
        exprs
    }

    /// The variables that it gives a value by name, itself.
    pub fn assigned(&self) -> Vec<VarId> {
        match self {
            Stmt::Declare(id, _) | Stmt::Let(id, _) | Stmt::Load(id, _) => vec![*id],
            Stmt::Store(place, _) => place.variable().into_iter().collect(),
            Stmt::Call(result, ..) => result.iter().copied().collect(),
            Stmt::Effect(effect) => (effect.arguments.iter())
                .filter_map(|argument| match argument {
                    Argument::Output(id) => Some(*id),
                    _ => None,
                })
                .chain(effect.result)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it may itself change a variable whose address is taken, without naming it.
    pub fn writes_indirectly(&self) -> bool {
        match self {
            Stmt::Store(place, _) => place.pointer().is_some_and(may_be_private),
            Stmt::Call(_, _, arguments) => arguments
                .iter()
                .any(|argument| may_be_private(argument) || argument.ty.is_aggregate()),
            _ => false,
        }
    }
}

fn may_be_private(pointer: &Expr) -> bool {
    use crate::AddressSpace::{Generic, Private};
    matches!(pointer.ty, Ty::Pointer(Private | Generic))
}

/// Calls `visit` with every statement in `list` or within one, outer ones first.
pub(crate) fn walk<'a>(list: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    list.iter().for_each(|statement| statement.walk(visit));
}

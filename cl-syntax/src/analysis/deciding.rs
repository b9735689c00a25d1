//! Which variables can decide a check, or a branch that a proof may rest on.
//!
//! A compiler assumes that there are no races, and so may load twice where the source loads once.
//! The guard could then see one value and the access another. The printer pins the loads that can
//! reach these variables.

use std::collections::{HashMap, HashSet};

use crate::body::kernel::Body;
use crate::body::tree::{Expr, Kind, Place, Stmt, VarId};
use crate::body::ty::Ty;
use crate::body::walk::walk;
use crate::model::types::AddressSpace;

/// What can hold a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    /// Stands for every check and branch.
    Decision,
    /// Every private variable whose address is taken.
    Memory,
    Variable(usize, VarId),
    Result(usize),
}

pub(crate) struct Deciding(HashSet<Holder>);

/// For each holder, those that its value can come from.
struct Graph<'a> {
    body: &'a Body,
    position: usize,
    inputs: HashMap<Holder, Vec<Holder>>,
}

impl Deciding {
    pub fn new(body: &Body) -> Deciding {
        let mut graph = Graph {
            body,
            position: 0,
            inputs: HashMap::new(),
        };
        for (position, function) in body.functions.iter().enumerate() {
            graph.position = position;
            walk(&function.body, &mut |statement| graph.add(statement));
        }
        let (mut found, mut pending) = (HashSet::new(), vec![Holder::Decision]);
        while let Some(holder) = pending.pop() {
            found.insert(holder);
            pending.extend(graph.inputs.remove(&holder).unwrap_or_default());
        }
        Deciding(found)
    }

    /// Whether a variable of the function at `position` can decide.
    pub fn has(&self, body: &Body, position: usize, id: VarId) -> bool {
        self.0.contains(&holder(body, position, id))
    }
}

fn holder(body: &Body, position: usize, id: VarId) -> Holder {
    match body.functions[position][id].escapes {
        true => Holder::Memory,
        false => Holder::Variable(position, id),
    }
}

impl Graph<'_> {
    fn variable(&self, id: VarId) -> Holder {
        holder(self.body, self.position, id)
    }

    /// The holder that a place is in, unless it is in shared memory.
    fn place(&self, place: &Place) -> Option<Holder> {
        let is_private =
            |id: &VarId| self.body.functions[self.position][*id].space == AddressSpace::Private;
        match place.pointer().map(|pointer| &pointer.ty) {
            Some(Ty::Pointer(AddressSpace::Private | AddressSpace::Generic)) => {
                Some(Holder::Memory)
            }
            _ => place
                .variable()
                .filter(is_private)
                .map(|id| self.variable(id)),
        }
    }

    fn flow(&mut self, from: Holder, to: Holder) {
        self.inputs.entry(to).or_default().push(from);
    }

    fn feed(&mut self, value: &Expr, to: Option<Holder>) {
        // No proof follows from how floats compare.
        let is_float_test =
            matches!(&value.kind, Kind::Compare(_, operands) if operands[0].ty.is_float());
        if let (Some(id), Some(to)) = (value.read_variable(), to) {
            self.flow(self.variable(id), to);
        }
        for (index, operand) in value.operands().iter().enumerate() {
            let decides = match &value.kind {
                Kind::Conditional(_) => index == 0,
                Kind::And(_) | Kind::Or(_) => true,
                Kind::Divide { operands, .. } => operands[1].as_int().is_none(),
                _ => false,
            };
            self.feed(
                operand,
                if decides {
                    Some(Holder::Decision)
                } else {
                    to.filter(|_| !is_float_test)
                },
            );
        }
    }

    fn add(&mut self, statement: &Stmt) {
        let to = match statement {
            Stmt::Let(id, _) => Some(self.variable(*id)),
            Stmt::Store(place, value) => return self.feed(value, self.place(place)),
            Stmt::Return(..) => Some(Holder::Result(self.position)),
            Stmt::Load(id, place) => {
                if let Some(from) = self.place(place) {
                    self.flow(from, self.variable(*id));
                }
                None
            }
            Stmt::Call(result, callee, arguments) => {
                let callee = self.body.position(*callee);
                for (id, argument) in (0..).map(VarId).zip(arguments) {
                    self.feed(argument, Some(holder(self.body, callee, id)));
                }
                if let Some(result) = result {
                    self.flow(Holder::Result(callee), self.variable(*result));
                }
                return;
            }
            // A result that decides is pinned itself.
            Stmt::Effect(_) => None,
            _ => Some(Holder::Decision),
        };
        for expr in statement.exprs() {
            self.feed(expr, to);
        }
    }
}

//! Finds the private variables that need marks.
//!
//! A *mark* goes with a value, and is zero unless the value was never set or comes from a signed
//! result that wrapped. Only a variable that can both get such a value and decide an index or a
//! branch needs any.

use std::collections::{BTreeMap, HashMap};

use super::{granule, largest_cell};
use crate::analysis::Checked;
use crate::analysis::pointers::Object;
use crate::body::tree::{Arithmetic, Check, Expr, Kind, Place, Root, Rule, Site, Stmt, VarId};
use crate::model::types::AddressSpace;

/// The bytes of a mark.
const MARK_BYTES: u64 = 4;

/// The bytes of the pointer to a holder's marks, and of their padding.
const HOLDER_BYTES: u64 = 24;

/// What can hold a private value, with the position of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Holder {
    Variable(usize, VarId),
    Result(usize),
}

/// How a holder is cut into cells, each of which has a mark.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cells {
    pub size: u64,
    pub count: u64,
    /// Whether each has only a bit, which says if it has the one mark that can reach them. Unlike an
    /// array of marks, that fits in a register.
    pub are_bits: bool,
}

impl Cells {
    /// How many `uint`s their marks take.
    pub fn words(self) -> u64 {
        if self.are_bits { 2 } else { self.count }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Marks(pub BTreeMap<Holder, Cells>);

impl Marks {
    /// `is_exact` says of an operation whether it is proved not to wrap.
    pub fn new(kernel: &Checked, is_exact: &dyn Fn(Site) -> bool) -> Marks {
        let mut graph = Graph {
            kernel,
            is_exact,
            position: 0,
            edges: Vec::new(),
            granules: HashMap::new(),
        };
        for (position, statement) in kernel.body.statements() {
            graph.position = position;
            graph.add(statement);
        }
        let origins = graph.edges.iter().map(|edge| edge.0);
        let origins = origins.filter(|node| matches!(node, Node::Unset(_) | Node::Wrapped));
        let doubted = reach(origins, graph.edges.iter().copied());
        let deciding = reach([Node::Decision], graph.edges.iter().map(|&(a, b)| (b, a)));
        let cells = |(node, origins): (Node, Vec<Node>)| match node {
            Node::Holder(holder) if deciding.contains_key(&node) => {
                let has_one_mark = matches!(origins[..], [Node::Unset(_)]);
                Some((holder, graph.cells(holder, has_one_mark)?))
            }
            _ => None,
        };
        Marks(doubted.into_iter().filter_map(cells).collect())
    }

    pub(super) fn bytes(&self) -> u64 {
        let sizes = (self.0.values()).map(|cells| cells.words().saturating_mul(MARK_BYTES));
        sizes.fold(HOLDER_BYTES * self.0.len() as u64, u64::saturating_add)
    }
}

/// The private variables that a place can be in, each with its object's number if it has one.
pub(crate) fn holders(kernel: &Checked, position: usize, place: &Place) -> Vec<(Holder, u32)> {
    let (body, pointers) = (&kernel.body, &kernel.pointers);
    let private = |(position, id): (usize, VarId), number| {
        let is_private = body.functions[position][id].space == AddressSpace::Private;
        is_private.then_some((Holder::Variable(position, id), number))
    };
    if let Root::Variable(id) = place.root {
        return Vec::from_iter(private((position, id), 0));
    }
    let objects = pointers.of_place(body, position, place).into_iter();
    let held = objects.filter_map(|number| match pointers.object(number) {
        Object::Variable(position, id) => private((position, id), number),
        _ => None,
    });
    held.collect()
}

/// Whether it is an operation on signed scalars that may wrap, which C leaves undefined.
pub(crate) fn may_wrap(expr: &Expr, is_exact: impl Fn(Site) -> bool) -> bool {
    use Arithmetic::{Add, Mul, Sub};
    matches!(expr.kind, Kind::Arithmetic(Add | Sub | Mul, _, site) if !is_exact(site))
        && expr.ty.lanes() == 1
        && (expr.ty.integer()).is_some_and(|scalar| scalar.is_signed() && scalar.size() >= 4)
}

/// The values that make up the index which a check is about.
pub(crate) fn indices(check: &Check) -> Vec<&Expr> {
    match &check.rule {
        Rule::Access { place, .. } => place.exprs().collect(),
        Rule::Index { index, .. } => vec![index],
        Rule::Aligned(_) | Rule::Holds(..) => Vec::new(),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// What this holder has before it is set.
    Unset(Holder),
    /// Stands for every value that has wrapped.
    Wrapped,
    Holder(Holder),
    /// Stands for every index and branch.
    Decision,
}

/// All that `edges` lead to from `starts`, each with up to two of the starts that lead there.
fn reach(
    starts: impl IntoIterator<Item = Node>,
    edges: impl Iterator<Item = (Node, Node)>,
) -> HashMap<Node, Vec<Node>> {
    let mut next = HashMap::<Node, Vec<Node>>::new();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut found = HashMap::<Node, Vec<Node>>::new();
    let mut pending = Vec::from_iter(starts.into_iter().map(|start| (start, start)));
    while let Some((node, start)) = pending.pop() {
        let known = found.entry(node).or_default();
        if known.len() < 2 && !known.contains(&start) {
            known.push(start);
            pending.extend(next.get(&node).into_iter().flatten().map(|&to| (to, start)));
        }
    }
    found
}

/// Where values flow, whatever the order of statements.
struct Graph<'a> {
    kernel: &'a Checked,
    is_exact: &'a dyn Fn(Site) -> bool,
    position: usize,
    edges: Vec<(Node, Node)>,
    /// For each variable, the bits of every granule that it is used by.
    granules: HashMap<Holder, u64>,
}

impl Graph<'_> {
    fn cells(&self, holder: Holder, has_one_mark: bool) -> Option<Cells> {
        let Holder::Variable(position, id) = holder else {
            return Some(Cells {
                size: 1,
                count: 1,
                are_bits: false,
            });
        };
        let variable = &self.kernel.body.functions[position][id];
        let start = if variable.escapes { variable.align } else { 0 };
        let size = largest_cell(self.granules.get(&holder).unwrap_or(&0) | variable.size | start);
        let count = variable.size / size;
        let are_bits = has_one_mark && (2..=32).contains(&count);
        (count > 0).then_some(Cells {
            size,
            count,
            are_bits,
        })
    }

    fn variable(&self, id: VarId) -> Node {
        Node::Holder(Holder::Variable(self.position, id))
    }

    fn place(&mut self, place: &Place) -> Vec<Node> {
        let held = holders(self.kernel, self.position, place).into_iter();
        let used = held.map(|(holder, _)| {
            *self.granules.entry(holder).or_default() |= granule(place);
            Node::Holder(holder)
        });
        used.collect()
    }

    fn feed(&mut self, value: &Expr, to: &[Node]) {
        value.walk(&mut |part| {
            let from = match &part.kind {
                Kind::Read(place) => self.place(place),
                _ => Vec::from_iter(may_wrap(part, self.is_exact).then_some(Node::Wrapped)),
            };
            self.join(&from, to);
        });
    }

    fn join(&mut self, from: &[Node], to: &[Node]) {
        for &from in from {
            self.edges.extend(to.iter().map(|&to| (from, to)));
        }
    }

    fn add(&mut self, statement: &Stmt) {
        for expr in statement.exprs() {
            expr.walk(&mut |part| {
                if let Kind::Conditional(operands) = &part.kind {
                    self.feed(&operands[0], &[Node::Decision]);
                }
            });
        }
        match statement {
            Stmt::Declare(id, _) if self.kernel.body.functions[self.position][*id].starts_unset => {
                let unset = Node::Unset(Holder::Variable(self.position, *id));
                self.join(&[unset], &[self.variable(*id)]);
            }
            Stmt::Let(id, value) => self.feed(value, &[self.variable(*id)]),
            Stmt::Store(place, value) => {
                let to = self.place(place);
                self.feed(value, &to);
            }
            Stmt::Load(id, place) => {
                let from = self.place(place);
                self.join(&from, &[self.variable(*id)]);
            }
            Stmt::Return(Some(value), _) => {
                self.feed(value, &[Node::Holder(Holder::Result(self.position))]);
            }
            Stmt::Call(result, callee, arguments) => {
                let callee = self.kernel.body.position(*callee);
                for (id, argument) in (0..).map(VarId).zip(arguments) {
                    self.feed(argument, &[Node::Holder(Holder::Variable(callee, id))]);
                }
                let to = Vec::from_iter(result.map(|id| self.variable(id)));
                self.join(&[Node::Holder(Holder::Result(callee))], &to);
            }
            Stmt::Check(check) => {
                (indices(check).iter()).for_each(|index| self.feed(index, &[Node::Decision]));
            }
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Loop(_) => {
                (statement.exprs().iter()).for_each(|test| self.feed(test, &[Node::Decision]));
            }
            _ => {}
        }
    }
}

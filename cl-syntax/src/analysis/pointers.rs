//! Which objects each pointer can lead to, whatever the order of statements and whoever calls.
//!
//! All pointers that are kept in memory count as one. The printer looks such a pointer up among
//! just those objects, so this holds even if its bytes were forged.

use std::collections::{BTreeSet, HashMap};

use crate::body::kernel::Body;
use crate::body::tree::{Expr, Kind, Place, Root, Stmt, VarId, Variable};
use crate::body::ty::Ty;
use crate::body::walk::walk;
use crate::model::types::AddressSpace;
use crate::source::Span;
use crate::violation::Described;

/// Memory that a pointer can lead to, or that work-items share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    /// What the kernel's argument with this index points to.
    Argument(u16),
    /// A variable of the function at this position.
    Variable(usize, VarId),
    /// The global at this position.
    Global(usize),
}

impl Object {
    /// The variable that it is, or the parameter that points to it.
    pub fn variable(self, body: &Body) -> &Variable {
        match self {
            Object::Argument(index) => &body.entry().variables[usize::from(index)],
            Object::Variable(position, id) => &body.functions[position][id],
            Object::Global(position) => &body.globals[position].variable,
        }
    }

    pub fn space(self, body: &Body) -> AddressSpace {
        match (self, self.variable(body)) {
            (
                Object::Argument(_),
                &Variable {
                    ty: Ty::Pointer(space),
                    ..
                },
            ) => space,
            (_, variable) => variable.space,
        }
    }

    pub fn describe(self, body: &Body) -> Described {
        let variable = self.variable(body);
        let buffer = variable
            .buffer
            .filter(|_| matches!(self, Object::Argument(_)));
        Described {
            name: variable.name.clone(),
            element_size: buffer
                .map_or(variable.ty.innermost().size(), |buffer| buffer.element_size),
            is_const: buffer.map_or(variable.is_const, |buffer| buffer.is_const),
            is_null: false,
        }
    }
}

/// A set of objects, by their numbers.
pub(crate) type Objects = BTreeSet<u32>;

/// What can hold a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holder {
    Memory,
    Variable(usize, VarId),
    Result(usize),
}

/// Where a pointer comes from.
enum Source {
    Object(u32),
    Holder(Holder),
}

#[derive(Debug, Default)]
pub(crate) struct Pointers {
    /// Object number `n` is at `n - 1`. Zero is no object.
    pub objects: Vec<Object>,
    numbers: HashMap<Object, u32>,
    /// The number of each global, by its id.
    globals: HashMap<u32, u32>,
    held: HashMap<Holder, Objects>,
    /// The first write that may reach each object.
    pub writes: HashMap<u32, Span>,
}

impl Pointers {
    pub fn new(body: &Body) -> Pointers {
        let mut pointers = Pointers::default();
        let (entry, mut flows) = (body.functions.len() - 1, Vec::new());
        for (id, _) in body
            .entry()
            .variables()
            .take(body.entry().params)
            .filter(|param| param.1.buffer.is_some())
        {
            let number = pointers.add(Object::Argument(id.0 as u16));
            flows.push((Source::Object(number), holder(body, entry, id)));
        }
        for (position, global) in body.globals.iter().enumerate() {
            let number = pointers.add(Object::Global(position));
            pointers.globals.insert(global.id, number);
        }
        for (position, function) in body.functions.iter().enumerate() {
            for (id, variable) in function.variables() {
                if variable.escapes || variable.space == AddressSpace::Local {
                    pointers.add(Object::Variable(position, id));
                }
            }
            walk(&function.body, &mut |statement| {
                pointers.note_flows(body, position, statement, &mut flows)
            });
        }
        pointers.spread(flows);
        for (position, function) in body.functions.iter().enumerate() {
            walk(&function.body, &mut |statement| {
                for (place, _) in statement.accesses().into_iter().filter(|access| access.1) {
                    for number in pointers.of_place(body, position, place) {
                        pointers.writes.entry(number).or_insert(place.span);
                    }
                }
            });
        }
        pointers
    }

    fn add(&mut self, object: Object) -> u32 {
        self.objects.push(object);
        self.numbers.insert(object, self.objects.len() as u32);
        self.objects.len() as u32
    }

    pub fn object(&self, number: u32) -> Object {
        self.objects[number as usize - 1]
    }

    pub fn id(&self, object: Object) -> Option<u32> {
        self.numbers.get(&object).copied()
    }

    /// The number of the object that a variable is, in the function at `position`, if it is one.
    pub fn of_root(&self, position: usize, root: &Root) -> Option<u32> {
        match root {
            Root::Variable(id) => self.id(Object::Variable(position, *id)),
            Root::Global(global) => self.globals.get(&global.id).copied(),
            Root::Pointer(_) => None,
        }
    }

    /// The objects that a pointer in the function at `position` can lead to.
    pub fn of(&self, body: &Body, position: usize, pointer: &Expr) -> Objects {
        let mut objects = Objects::new();
        self.sources(body, position, pointer, &mut |source| match source {
            Source::Object(number) => drop(objects.insert(number)),
            Source::Holder(holder) => objects.extend(self.held.get(&holder).into_iter().flatten()),
        });
        if let Ty::Pointer(space) = pointer.ty {
            objects.retain(|&number| body.reaches(space, self.object(number).space(body)));
        }
        objects
    }

    /// The objects that a place can be in.
    pub fn of_place(&self, body: &Body, position: usize, place: &Place) -> Objects {
        match place.pointer() {
            Some(pointer) => self.of(body, position, pointer),
            None => self.of_root(position, &place.root).into_iter().collect(),
        }
    }

    /// The objects that a pointer in memory can lead to.
    pub fn stored(&self) -> impl Iterator<Item = u32> {
        self.held
            .get(&Holder::Memory)
            .into_iter()
            .flatten()
            .copied()
    }

    /// The objects that a pointer may lead to after their function has returned.
    pub fn outliving(&self) -> Objects {
        let returned = self.held.iter().flat_map(|(holder, objects)| {
            let is_own = move |&number: &u32| {
                matches!((holder, self.object(number)), (&Holder::Result(from), Object::Variable(owner, _)) if from == owner)
            };
            objects.iter().copied().filter(is_own)
        });
        returned.chain(self.stored()).collect()
    }

    fn sources(
        &self,
        body: &Body,
        position: usize,
        pointer: &Expr,
        found: &mut impl FnMut(Source),
    ) {
        match &pointer.kind {
            _ if !matches!(pointer.ty, Ty::Pointer(_)) => {}
            Kind::Address(root) => self
                .of_root(position, root)
                .map(Source::Object)
                .into_iter()
                .for_each(found),
            Kind::Read(place) => found(Source::Holder(place_holder(body, position, place))),
            _ => pointer
                .operands()
                .iter()
                .for_each(|operand| self.sources(body, position, operand, found)),
        }
    }

    fn note_flows(
        &self,
        body: &Body,
        position: usize,
        statement: &Stmt,
        flows: &mut Vec<(Source, Holder)>,
    ) {
        let mut assign = |value: &Expr, to: Holder| {
            self.sources(body, position, value, &mut |source| {
                flows.push((source, to))
            });
        };
        let (from, to) = match statement {
            Stmt::Let(id, value) => return assign(value, holder(body, position, *id)),
            Stmt::Store(place, value) => return assign(value, place_holder(body, position, place)),
            Stmt::Return(Some(value), _) => return assign(value, Holder::Result(position)),
            Stmt::Load(id, _) => (Holder::Memory, *id),
            Stmt::Call(result, callee, arguments) => {
                let callee = body.position(*callee);
                for (id, argument) in (0..).map(VarId).zip(arguments) {
                    assign(argument, holder(body, callee, id));
                }
                let Some(result) = result else {
                    return;
                };
                (Holder::Result(callee), *result)
            }
            _ => return,
        };
        if matches!(body.functions[position][to].ty, Ty::Pointer(_)) {
            flows.push((Source::Holder(from), holder(body, position, to)));
        }
    }

    /// Lets each object reach every holder that it flows to.
    fn spread(&mut self, flows: Vec<(Source, Holder)>) {
        let (mut edges, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (source, to) in flows {
            match source {
                Source::Object(number) => pending.push((number, to)),
                Source::Holder(from) => edges.entry(from).or_default().push(to),
            }
        }
        while let Some((number, holder)) = pending.pop() {
            if self.held.entry(holder).or_default().insert(number) {
                pending.extend(
                    edges
                        .get(&holder)
                        .into_iter()
                        .flatten()
                        .map(|&next| (number, next)),
                );
            }
        }
    }
}

fn holder(body: &Body, position: usize, id: VarId) -> Holder {
    match body.functions[position][id].escapes {
        true => Holder::Memory,
        false => Holder::Variable(position, id),
    }
}

fn place_holder(body: &Body, position: usize, place: &Place) -> Holder {
    place
        .whole_variable()
        .map_or(Holder::Memory, |id| holder(body, position, id))
}

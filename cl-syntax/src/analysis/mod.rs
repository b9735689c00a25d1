//! Works out what a kernel does. `docs/soundness.md` has the argument.
//!
//! Three analyses say what the printer needs of any launch: [`pointers`], [`deciding`] and
//! [`convergence`]; and [`sanitizer`] says what it needs to find races. The others only remove guards:
//! [`interpret`] runs the kernel over the symbolic values of [`domain`] and gathers obligations, and
//! [`prove`] judges a launch by them.

pub(crate) mod convergence;
pub(crate) mod deciding;
pub(crate) mod domain;
mod footprint;
pub(crate) mod induction;
mod interpret;
pub(crate) mod pointers;
pub(crate) mod prove;
mod reads;
pub(crate) mod sanitizer;
mod witness;

use std::collections::HashMap;

use crate::body::kernel::Body;
use crate::body::query::WorkItem;
use crate::body::refuse;
use crate::body::tree::{Argument, Expr, Kind, Party, Site, Stmt};
use crate::body::ty::Ty;
use crate::body::walk::walk;
use crate::model::types::{AddressSpace, ImageKind};
use crate::module::Reason;
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};
pub use footprint::PrivateMemory;
use interpret::obligation::Wrapping;
use pointers::{Object, Pointers};

/// The stack for work that recurses over a body. The limits on depth keep well within it.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread whose stack fits any body. A panic there goes on here.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let thread = thread.expect("the front end needs a thread of its own");
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A kernel that can be printed in the defined subset.
#[derive(Debug)]
pub struct Checked {
    pub(crate) body: Body,
    pub(crate) pointers: Pointers,
    /// Whether it has a barrier, or another call that a whole group makes together.
    pub(crate) has_barrier: bool,
    /// If so, it starts with a barrier, behind which that is cleared.
    pub(crate) has_local_memory: bool,
    /// Whether a barrier depends on a branch that is not known to be uniform.
    pub(crate) votes: bool,
    is_splittable: bool,
    /// The first call whose outcome depends on the size of a group.
    group_call: Option<(String, Span)>,
    writes_image_buffer: bool,
}

impl Checked {
    pub(crate) fn new(body: Body) -> Result<Checked> {
        let pointers = Pointers::new(&body);
        let (mut has_barrier, mut writes_image_buffer, mut refusal) = (false, false, None);
        let is_local = |object: &Object| object.space(&body) == AddressSpace::Local;
        let has_local_memory = pointers.objects.iter().any(is_local);
        let (mut asks_range, mut group_call) = (false, None);
        for (position, function) in body.functions.iter().enumerate() {
            walk(&function.body, &mut |statement| {
                let mut note = |name: &str, span| {
                    group_call.get_or_insert_with(|| (name.to_owned(), span));
                };
                for expr in statement.exprs() {
                    expr.walk(&mut |part| match part.kind {
                        Kind::WorkItem(query, _) if query.depends_on_group() => {
                            note(query.name(), part.span)
                        }
                        Kind::WorkItem(query, _) => asks_range |= query != WorkItem::GlobalId,
                        _ => {}
                    });
                }
                let Stmt::Effect(effect) = statement else {
                    return;
                };
                has_barrier |= effect.party == Party::Group;
                if effect.party != Party::Item || effect.name.contains("sub_group") {
                    note(&effect.name, effect.span);
                }
                match effect.arguments.first() {
                    Some(Argument::Atomic { place, .. }) => {
                        let targets = pointers.of_place(&body, position, place);
                        let is_private =
                            |&id: &u32| pointers.object(id).space(&body) == AddressSpace::Private;
                        refusal = refusal.or(targets.iter().any(is_private).then_some(effect.span));
                    }
                    Some(Argument::Value(image)) if effect.name.starts_with("write_image") => {
                        writes_image_buffer |=
                            matches!(image.ty, Ty::Image(ImageKind::Image1dBuffer, _));
                    }
                    _ => {}
                }
            });
        }
        if let Some(span) = refusal {
            return refuse(span, "an atomic function cannot work on private memory");
        }
        footprint::check_limits(&body, &pointers)?;
        let votes = has_barrier && convergence::Plan::new(&body, false).votes;
        Ok(Checked {
            body,
            pointers,
            has_barrier,
            has_local_memory,
            votes,
            is_splittable: !(asks_range || has_local_memory || group_call.is_some()),
            group_call,
            writes_image_buffer,
        })
    }

    /// Whether running the range in several parts is the same as running it whole.
    pub fn is_splittable(&self) -> bool {
        self.is_splittable
    }

    /// What in it can tell how large its group is, if anything can.
    pub fn sees_group(&self) -> Option<Reason> {
        let is_local = |object: &&Object| object.space(&self.body) == AddressSpace::Local;
        let sight = match &self.group_call {
            Some((name, span)) => Diagnostic::new(format!("calls `{name}`")).label(*span, ""),
            None => {
                let local = self.pointers.objects.iter().find(is_local)?;
                let name = &local.variable(&self.body).name;
                Diagnostic::new(format!("uses the local memory `{name}`"))
            }
        };
        Some(Reason::new(&sight, &self.body.sources))
    }

    /// Whether it calls `get_global_size`, or a function that is computed from that.
    pub fn asks_global_size(&self) -> bool {
        let asks = |part: &Expr| matches!(part.kind, Kind::WorkItem(WorkItem::GlobalSize, _));
        let asks = |statement: &Stmt| statement.exprs().iter().any(|expr| expr.any(asks));
        let mut statements = self
            .body
            .functions
            .iter()
            .flat_map(|function| &function.body);
        statements.any(|statement| statement.any(asks))
    }

    /// Whether it uses a variable at program scope that can be written.
    pub fn has_state(&self) -> bool {
        self.body.has_state()
    }

    /// Whether it calls `write_image` on an `image1d_buffer_t`.
    pub fn writes_image_buffer(&self) -> bool {
        self.writes_image_buffer
    }

    /// The alignment that the elements of the parameter at `position` need, if it is a pointer.
    pub fn alignment(&self, position: usize) -> Option<u64> {
        Some(self.body.entry().variables.get(position)?.buffer?.align)
    }

    /// Why the kernel may write through the parameter at `position`, if it may.
    pub fn writes(&self, position: usize) -> Option<Reason> {
        let argument = u16::try_from(position).ok()?;
        let mut span = *self
            .pointers
            .writes
            .get(&self.pointers.id(Object::Argument(argument))?)?;
        // Following each path tells more, as when one helper returns pointers into two buffers.
        if let Ok((_, found)) =
            on_large_stack(|| interpret::run(&self.body, &Wrapping::All).map(|run| ((), run.1)))
        {
            span = *found.writes.get(&argument)?;
        }
        let write = Diagnostic::new("the kernel writes to it").label(span, "");
        Some(Reason::new(&write, &self.body.sources))
    }

    /// Whether a write through the parameter at `position` is a fault, since it is `const`.
    pub fn is_const(&self, position: usize) -> bool {
        let buffer = self.body.entry().variables.get(position);
        buffer.is_some_and(|param| param.buffer.is_some_and(|buffer| buffer.is_const))
    }

    /// What one work-item may need, counting a function's variables at each call of it.
    pub fn private_memory(&self) -> PrivateMemory {
        footprint::private_memory(&self.body)
    }

    /// The place of each check.
    fn checks(&self) -> HashMap<Site, Span> {
        let mut checks = HashMap::new();
        for function in &self.body.functions {
            walk(&function.body, &mut |statement| {
                if let Stmt::Check(check) = statement {
                    checks.insert(check.site, check.span);
                }
            });
        }
        checks
    }
}

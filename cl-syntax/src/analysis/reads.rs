//! Whether a kernel reads the memory behind a parameter.

use super::interpret::{self, obligation::Wrapping};
use super::pointers::Object;
use super::{Checked, on_large_stack};
use crate::body::tree::{Argument, Effect, Place, Stmt};
use crate::body::walk::walk;
use crate::module::Reason;
use crate::source::diagnostic::Diagnostic;

impl Checked {
    /// Why the kernel may read through the parameter at `position`, if it may.
    pub fn reads(&self, position: usize) -> Option<Reason> {
        let argument = u16::try_from(position).ok()?;
        let object = self.pointers.id(Object::Argument(argument))?;
        let span = on_large_stack(|| {
            let mut first = None;
            for (position, function) in self.body.functions.iter().enumerate() {
                walk(&function.body, &mut |statement| {
                    let place = match statement {
                        Stmt::Load(_, place) => Some(place),
                        Stmt::Effect(effect) => atomic_read(effect),
                        _ => None,
                    };
                    let targets = |place| self.pointers.of_place(&self.body, position, place);
                    first = first.or(place.filter(|place| targets(place).contains(&object)));
                });
            }
            let span = first?.span;
            // Following each path tells more, as when one helper returns pointers into two buffers.
            match interpret::run(&self.body, &Wrapping::All) {
                Ok((_, found)) => found.reads.get(&argument).copied(),
                Err(_) => Some(span),
            }
        })?;
        let read = Diagnostic::new("the kernel reads it").label(span, "");
        Some(Reason::new(&read, &self.body.sources))
    }
}

/// The place that `effect` reads, if it is an atomic function that does more than store.
pub(super) fn atomic_read(effect: &Effect) -> Option<&Place> {
    let stores = ["atomic_store", "atomic_init", "atomic_flag_clear"];
    match effect.arguments.first()? {
        _ if stores.iter().any(|name| effect.name.starts_with(name)) => None,
        Argument::Atomic { place, .. } => Some(place),
        _ => None,
    }
}

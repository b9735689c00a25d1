//! The memory that a kernel's own variables take, which drivers do not check.

use std::collections::{HashMap, HashSet};

use super::pointers::Pointers;
use crate::body::kernel::Body;
use crate::body::tree::{Function, Party, Stmt, VarId};
use crate::body::walk::walk;
use crate::model::types::AddressSpace;
use crate::source::diagnostic::{Diagnostic, Result};

/// Drivers report a kernel's local memory in 32 bits, so more might pass for little.
const LOCAL_BYTES: u64 = 1 << 30;
/// A pointer in memory has 16 bits for the number of its object.
const OBJECTS: usize = 65_535;

/// The bytes of private memory that one work-item may need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrivateMemory {
    /// In arrays and structs.
    pub arrays: u64,
    /// In other variables that may live across a barrier.
    pub across_barriers: u64,
}

pub(super) fn check_limits(body: &Body, pointers: &Pointers) -> Result<()> {
    let mut local = 0_u64;
    for (count, object) in pointers.objects.iter().enumerate() {
        let variable = object.variable(body);
        if variable.space == AddressSpace::Local {
            local = local.saturating_add(variable.size);
        }
        if local > LOCAL_BYTES {
            return Err(Diagnostic::new("the `local` variables take more than 1 GiB").into());
        } else if count == OBJECTS {
            let message = format!("pointers lead to more than {OBJECTS} variables");
            return Err(Diagnostic::new(message).into());
        }
    }
    Ok(())
}

pub(super) fn private_memory(body: &Body) -> PrivateMemory {
    // For each function, what it needs and whether it has a barrier.
    let mut needs: Vec<(PrivateMemory, bool)> = Vec::new();
    for function in &body.functions {
        let is_barrier = |statement: &Stmt| match statement {
            Stmt::Effect(effect) => effect.party != Party::Item,
            Stmt::Call(_, callee, ..) => needs[body.position(*callee)].1,
            _ => false,
        };
        let has_barrier = function.body.iter().any(|s| s.any(is_barrier));
        let kept = read_after_barriers(function, is_barrier);
        let mut own = PrivateMemory::default();
        for &(callee, _) in &function.calls {
            let (inner, _) = needs[body.position(callee)];
            own.arrays = own.arrays.saturating_add(inner.arrays);
            own.across_barriers = own.across_barriers.saturating_add(inner.across_barriers);
        }
        for (id, variable) in function.variables() {
            let padding = variable.align.saturating_sub(variable.ty.align());
            let total = match variable.ty.is_aggregate() || variable.escapes {
                _ if variable.space != AddressSpace::Private => continue,
                true => &mut own.arrays,
                // A loop can carry a named variable round to an earlier barrier.
                false if kept.contains(&id) || (has_barrier && !variable.name.is_empty()) => {
                    &mut own.across_barriers
                }
                false => continue,
            };
            *total = total.saturating_add(variable.size.saturating_add(padding));
        }
        needs.push((own, has_barrier));
    }
    needs.pop().unwrap_or_default().0
}

/// The variables with a barrier between their first assignment and a use, in the order of the text.
fn read_after_barriers(function: &Function, is_barrier: impl Fn(&Stmt) -> bool) -> HashSet<VarId> {
    let (mut barriers, mut births, mut kept) = (0, HashMap::new(), HashSet::new());
    walk(&function.body, &mut |statement| {
        let is_old = |id: &VarId| births.get(id).is_some_and(|&birth| birth < barriers);
        for expr in statement.exprs() {
            expr.walk(&mut |part| kept.extend(part.read_variable().filter(is_old)));
        }
        barriers += usize::from(is_barrier(statement));
        for id in statement.assigned() {
            births.entry(id).or_insert(barriers);
        }
    });
    kept
}

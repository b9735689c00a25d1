//! Writes what a sanitized kernel does besides its own work.
//!
//! Invariant: none of it changes a value of the kernel's, or where control goes. A work-item keeps
//! what it finds to its end, so the proofs and the plan for barriers hold as they are.

mod checker;
mod legend;
mod marks;
mod shadow;

use std::fmt::Write;
use std::sync::Arc;

use super::Printer;
use super::function::Writer;
use super::support::ALARM;
use crate::analysis::sanitizer::Sanitizer;
use crate::analysis::sanitizer::shadow::BLOCK;
use crate::body::tree::{Effect, Party, Stmt};
pub(super) use legend::Legend;
use legend::{BARRIERS, DECISION, RACE, UNSET};

/// The bits at the bottom of a stamp, which the number of an access and a hash share.
const ITEM_SHIFT: u32 = 24;

/// The most work-items in a sanitized launch. A stamp has 40 bits for its group and its work-item,
/// each of which is rounded up, and for the count of barriers.
pub const MOST_SANITIZED_ITEMS: u64 = 1 << 37;

/// The flags that a barrier is printed with, since a shadow may lie in either memory.
pub(super) const ALL_FENCES: &str = " | CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

/// How a variant is sanitized.
#[derive(Clone, Debug)]
pub struct Sanitizing {
    /// The plan for its kernel.
    pub plan: Arc<Sanitizer>,
    /// Whether the shadows of `local` memory are in `local` memory too. If not, they are in a buffer
    /// of zeros that has room for those of every group.
    pub fits_local: bool,
}

/// `source` without its comments, for the driver.
fn bare(source: &str) -> String {
    let code = (source.lines()).filter(|line| !line.is_empty() && !line.starts_with("//"));
    code.flat_map(|line| [line, "\n"]).collect()
}

impl<'a> Printer<'a> {
    pub(super) fn sanitizing(&self) -> Option<&'a Sanitizing> {
        self.target.sanitizing.as_ref()
    }

    /// What the sanitizer adds to the context: its members, and the functions on it.
    pub(super) fn sanitizer_support(&self) -> [String; 2] {
        let Some(sanitizing) = self.sanitizing() else {
            return Default::default();
        };
        let mut members = String::from(
            "    uint found, found_tag, has_acquired, trusts_groups, first_mate, mates;\n    \
             ulong found_at, found_other, now_local, now_global, tick, span;\n    \
             private char *copy;\n",
        );
        for shadow in &sanitizing.plan.shadows {
            let (space, number) = (sanitizing.space_of(shadow), shadow.object);
            let _ = writeln!(members, "    {space} ulong *shadow{number};");
        }
        members += &marks::members(&self.marks);
        let hash_shift = (sanitizing.plan.accesses | 1).ilog2() + 1;
        let functions = format!(
            "enum {{ k_ITEM_SHIFT = {ITEM_SHIFT}, k_HASH_SHIFT = {hash_shift}, k_RACE = {RACE}, \
             k_DECISION = {DECISION}, k_BARRIERS = {BARRIERS}, k_UNSET = {UNSET}, k_BLOCK = {BLOCK}, \
             k_ALARM_SHIFT = {}, k_IS_WATCHED = {}, k_TAKES_TURNS = {} }};\n{}",
            ALARM.ilog2(),
            u8::from(self.is_watched()),
            u8::from(self.target.takes_turns),
            bare(include_str!("common.cl"))
        );
        [members, functions]
    }
}

impl Writer<'_, '_> {
    /// Writes the checks that go before a statement.
    pub(super) fn sanitize(&mut self, statement: &Stmt) {
        let Some(Sanitizing { plan, .. }) = self.printer.sanitizing() else {
            return;
        };
        self.follow_marks(statement);
        self.stamp(statement);
        if plan.acquires(self.position, statement) {
            self.line("k_c->has_acquired = 1;");
        }
        if let Stmt::Effect(effect) = statement {
            self.count_barrier(effect, plan);
        }
    }

    /// Writes what `write` does for the work-items that are running, beside a statement that their
    /// whole group goes through.
    pub(super) fn sanitize_in_group(&mut self, write: impl FnOnce(&mut Self)) {
        if self.printer.sanitizing().is_some() {
            let inner = self.nested(|writer| writer.separately(write));
            self.if_running(&inner);
        }
    }

    fn count_barrier(&mut self, effect: &Effect, plan: &Sanitizer) {
        let Some(orders) = effect.orders() else {
            return;
        };
        if effect.party == Party::SubGroup {
            return self.line(
                "k_c->mates = get_sub_group_size(), \
                 k_c->first_mate = k_item_of(k_c, k_c->now_local) - get_sub_group_local_id();",
            );
        }
        let number = self.printer.legend.barrier(effect.span, orders);
        for (space, _) in ["local", "global"]
            .iter()
            .zip(orders)
            .filter(|order| order.1)
        {
            self.line(format!(
                "k_c->now_{space} = k_pass(k_c, k_c->now_{space}, {number});"
            ));
        }
        // Another work-item of the group may have waited for the other groups.
        if plan.orders_groups {
            self.line("k_c->trusts_groups = 1;");
        }
    }

    /// Writes the end of the kernel. A read of unset memory is told only once the whole group has had
    /// its chance to find a race.
    pub(super) fn tell_findings(&mut self) {
        let Some(Sanitizing { plan, .. }) = self.printer.sanitizing() else {
            return;
        };
        if plan.local().next().is_some() {
            self.line("if (k_c->found < k_UNSET) k_tell(k_c);");
            self.line("barrier(CLK_GLOBAL_MEM_FENCE);");
        }
        self.line("k_tell(k_c);");
    }
}

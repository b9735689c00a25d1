//! What the sanitizer needs to know of fences, barriers and atomic functions.

use crate::body::tree::{Argument, Effect, Expr, Party, Stmt};

impl Effect {
    /// What an atomic function does, as in "add" or "exchange".
    fn operation(&self) -> Option<&str> {
        let Some(Argument::Atomic { .. }) = self.arguments.first() else {
            return None;
        };
        let (_, operation) = self.name.split_once('_')?;
        Some(operation.strip_suffix("_explicit").unwrap_or(operation))
    }

    pub(crate) fn is_atomic_load(&self) -> bool {
        self.operation() == Some("load")
    }

    /// Whether it is an atomic function that a lock, or a loop until success, is made of.
    pub(crate) fn exchanges(&self) -> bool {
        matches!(
            self.operation(),
            Some(
                "xchg"
                    | "cmpxchg"
                    | "exchange"
                    | "compare_exchange_strong"
                    | "compare_exchange_weak"
            )
        )
    }

    /// Whether it is an atomic function that leaves a value which does not depend on the one before.
    pub(crate) fn replaces(&self) -> bool {
        matches!(
            self.operation(),
            Some("store" | "flag_clear" | "xchg" | "exchange")
        )
    }

    /// Whether it is an atomic function of C11 that is not relaxed.
    pub(crate) fn has_order(&self) -> bool {
        let is_c11 = matches!(self.arguments.first(),
            Some(Argument::Atomic { pointee, .. }) if pointee.starts_with("atomic_"));
        let first_order = self.arguments.iter().find_map(|argument| match argument {
            Argument::Text(order) => Some(order),
            _ => None,
        });
        is_c11 && first_order.is_none_or(|order| order != "memory_order_relaxed")
    }

    pub(crate) fn is_fence(&self) -> bool {
        self.name.ends_with("_fence")
    }

    /// If it is a barrier of a group or a sub-group, whether it orders local memory, and global.
    pub(crate) fn orders(&self) -> Option<[bool; 2]> {
        match self.arguments.first() {
            Some(Argument::Text(flags)) if self.party != Party::Item => Some(
                ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"].map(|flag| flags.contains(flag)),
            ),
            _ => None,
        }
    }
}

impl Stmt {
    /// The value that it stores, unless it does so atomically or stores none.
    pub(crate) fn stored(&self) -> Option<&Expr> {
        match self {
            Stmt::Store(_, value) => Some(value),
            Stmt::Effect(effect) => match (effect.operation()?, effect.arguments.get(1)?) {
                ("init", Argument::Value(value)) => Some(value),
                _ => None,
            },
            _ => None,
        }
    }
}

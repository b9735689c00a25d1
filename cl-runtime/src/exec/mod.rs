//! Contexts, queues and events, and what puts commands in order and brings their faults back.
//!
//! These refer to each other, and know memory only by its [`order::Usage`].

pub(crate) mod access;
pub(crate) mod context;
pub(crate) mod event;
pub(crate) mod fault;
pub(crate) mod order;
pub(crate) mod pinned;
pub(crate) mod queue;
pub(crate) mod span;

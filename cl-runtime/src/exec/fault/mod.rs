//! Brings the faults that guarded kernels record on the device to whoever depends on them.
//!
//! The host learns of a fault long after the launch, so it keeps track of suspicion instead. Each
//! guarded launch gets a slot on a [`page`] of its queue's [`ledger`]. Memory, events and queues
//! hold [`suspects`], the launches that they depend on, and each command passes those on from what
//! it reads to what it writes ([`flow`], [`poison`]). A wait looks up its own suspects only.
//!
//! Invariant: a slot is read on its launch's own queue, ahead of or right behind the first command
//! after the launch that anybody may wait for. So learning the verdict takes no longer than the
//! wait itself, whatever holds that queue back later.

pub(crate) mod flow;
pub(crate) mod ledger;
mod page;
pub(crate) mod poison;
pub(crate) mod report;
pub(crate) mod sheet;
pub(crate) mod suspects;
#[cfg(test)]
mod tests;

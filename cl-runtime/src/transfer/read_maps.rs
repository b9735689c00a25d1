//! Puts off unmapping while another map of the same memory is under way.
//!
//! Two maps for reading can give the same pointer. PoCL then takes an unmap for either, and
//! crashes if it frees the record of a map that has yet to run.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;

use crate::driver::handle::Raw;
use crate::error::Result;
use crate::sync::lock;

/// By the address of the memory object. Only those with a map under way are here.
static UNDER_WAY: Mutex<BTreeMap<usize, Maps>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Maps {
    count: usize,
    /// The pointers to unmap once `count` is 0.
    dropped: Vec<usize>,
}

/// Runs `map`, which maps `memory` for reading and waits for that, and then `unmap` with each
/// pointer that was dropped meanwhile.
pub(super) fn mapping<T>(memory: Raw, map: impl FnOnce() -> T, mut unmap: impl FnMut(Raw)) -> T {
    lock(&UNDER_WAY).entry(memory.addr()).or_default().count += 1;
    let mapped = map();
    let mut under_way = lock(&UNDER_WAY);
    let maps = under_way.entry(memory.addr()).or_default();
    maps.count -= 1;
    if maps.count == 0 {
        let dropped = std::mem::take(&mut maps.dropped);
        under_way.remove(&memory.addr());
        (dropped.into_iter()).for_each(|pointer| unmap(ptr::with_exposed_provenance_mut(pointer)));
    }
    mapped
}

/// Runs `unmap` for `pointer`, unless it must be left to a map of `memory` that is under way.
pub(super) fn unmapping(
    memory: Raw,
    pointer: Raw,
    unmap: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // The lock keeps another map from starting until the unmap is enqueued.
    match lock(&UNDER_WAY).get_mut(&memory.addr()) {
        Some(maps) => maps.dropped.push(pointer.expose_provenance()),
        None => unmap()?,
    }
    Ok(())
}

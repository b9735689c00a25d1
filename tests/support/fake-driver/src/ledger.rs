//! Counts the references that the code under test holds.

use std::collections::BTreeMap;

use crate::call::{Call, Returns};

/// Each object, map and allocation that is held, with how often, and the call that first gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger(BTreeMap<(Class, usize), (usize, &'static str)>);

/// A map has the address of the memory beneath it, so these are counted apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Object,
    Map,
    Svm,
}

impl Ledger {
    pub(crate) const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Whether the object `handle` is held.
    pub fn holds(&self, handle: usize) -> bool {
        self.0.contains_key(&(Class::Object, handle))
    }

    /// The calls that gave what is held more often here than in `earlier`.
    pub fn gained_since(&self, earlier: &Self) -> Vec<&'static str> {
        let before = |key| earlier.0.get(key).map_or(0, |entry| entry.0);
        let gained = self.0.iter().filter(|(key, entry)| entry.0 > before(key));
        gained.map(|(_, entry)| entry.1).collect()
    }

    pub(crate) fn forget_maps(&mut self) {
        self.0.retain(|key, _| key.0 != Class::Map);
    }

    /// Notes what `call` gives up. It comes before the call, after which the address may be reused.
    pub(crate) fn give_up(&mut self, call: &Call<'_>) {
        let key = match call.name() {
            "clSVMFree" => (Class::Svm, call.args[1]),
            "clEnqueueUnmapMemObject" => (Class::Map, call.args[2]),
            name if name.starts_with("clRelease") => (Class::Object, call.args[0]),
            _ => return,
        };
        match self.0.get_mut(&key) {
            None => panic!("`{}` gives up {:#x}, which is not held", call.name(), key.1),
            Some((1, _)) => drop(self.0.remove(&key)),
            Some((count, _)) => *count -= 1,
        }
    }

    /// Notes what `call` gave, having returned `result`.
    pub(crate) fn receive(&mut self, call: &Call<'_>, result: usize) {
        let (name, args) = (call.name(), call.args);
        let mut add = |class, address| self.0.entry((class, address)).or_insert((0, name)).0 += 1;
        let succeeded = match call.function.returns {
            Returns::Status => result as i32 == 0,
            _ => result != 0,
        };
        let (place, count) = match (name, call.function.returns) {
            _ if !succeeded => return,
            ("clSVMAlloc", _) => return add(Class::Svm, result),
            ("clCreateSubDevices", _) => (3, args[2]),
            ("clEnqueueMapBuffer" | "clEnqueueMapImage", _) => {
                add(Class::Map, result);
                (args.len() - 2, 1)
            }
            (_, Returns::Object) => return add(Class::Object, result),
            _ if name.starts_with("clRetain") => return add(Class::Object, args[0]),
            _ if name.starts_with("clEnqueue") => (args.len() - 1, 1),
            _ => return,
        };
        // SAFETY: the call has just stored its sub-devices or its event there, unless that is null.
        for handle in unsafe { call.list::<usize>(place, count) } {
            add(Class::Object, handle);
        }
    }
}

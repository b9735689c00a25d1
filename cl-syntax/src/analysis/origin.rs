//! Where values come from, as a graph. It answers two questions once the kernel has been run.
//!
//! Which *hazards*, such as a signed overflow, can reach a branch or an address? Those must be
//! ruled out; the others only spoil a value. And which values can differ within a work-group?

use super::state::ObjectId;
use super::term::Map;

/// The index of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin(u32);

impl Origin {
    /// Constants and arguments.
    pub const UNIFORM: Origin = Origin(0);
    /// A work-item's own ids.
    pub const VARYING: Origin = Origin(1);
}

#[derive(Clone, Copy)]
enum Source {
    Leaf,
    Both(Origin, Origin),
    /// The index of an obligation.
    Hazard(usize),
    /// A load from shared memory, which an optimiser may replace by what was stored before then.
    Load(ObjectId, Time),
}

/// The order of loads and stores in the program's text.
pub(super) type Time = u32;

pub(super) struct Origins {
    sources: Vec<Source>,
    demanded: Vec<Origin>,
    stores: Map<ObjectId, Vec<(Time, Origin)>>,
}

impl Origins {
    pub fn new() -> Origins {
        Origins {
            sources: vec![Source::Leaf; 2],
            demanded: Vec::new(),
            stores: Map::default(),
        }
    }

    pub fn now(&self) -> Time {
        self.sources.len() as Time
    }

    fn push(&mut self, source: Source) -> Origin {
        self.sources.push(source);
        Origin(self.sources.len() as u32 - 1)
    }

    pub fn join(&mut self, a: Origin, b: Origin) -> Origin {
        if b.0 == 0 || a.0 == b.0 {
            a
        } else if a.0 == 0 {
            b
        } else {
            self.push(Source::Both(a, b))
        }
    }

    /// The same origin under a new name, which tells that a variable has been assigned.
    pub fn renew(&mut self, origin: Origin) -> Origin {
        self.push(Source::Both(origin, origin))
    }

    /// Adds to a [renewed](Self::renew) origin what comes round a loop.
    pub fn feed(&mut self, renewed: Origin, from: Origin) {
        if let Source::Both(_, second) = &mut self.sources[renewed.0 as usize] {
            *second = from;
        }
    }

    pub fn hazard(&mut self, obligation: usize) -> Origin {
        self.push(Source::Hazard(obligation))
    }

    pub fn load(&mut self, object: ObjectId) -> Origin {
        self.push(Source::Load(object, self.now()))
    }

    pub fn store(&mut self, object: ObjectId, time: Time, origin: Origin) {
        self.stores.entry(object).or_default().push((time, origin));
    }

    /// Notes that a value decides a branch or an address.
    pub fn demand(&mut self, origin: Origin) {
        self.demanded.push(origin);
    }

    /// The hazards that reach a branch or an address.
    pub fn demanded_hazards(&mut self) -> Vec<usize> {
        let (mut seen, mut hazards) = (vec![false; self.sources.len()], Vec::new());
        while let Some(origin) = self.demanded.pop() {
            if std::mem::replace(&mut seen[origin.0 as usize], true) {
                continue;
            }
            match self.sources[origin.0 as usize] {
                Source::Leaf => {}
                Source::Both(a, b) => self.demanded.extend([a, b]),
                Source::Hazard(obligation) => hazards.push(obligation),
                Source::Load(object, time) => {
                    let stores = self.stores.entry(object).or_default();
                    let earlier = stores.extract_if(.., |store| store.0 <= time);
                    self.demanded.extend(earlier.map(|store| store.1));
                }
            }
        }
        hazards
    }

    /// A test for whether work-items of one group can disagree on a value.
    pub fn varying(&self) -> impl Fn(Origin) -> bool + use<> {
        let mut users = vec![Vec::new(); self.sources.len()];
        let mut pending = vec![Origin::VARYING.0 as usize];
        for (index, source) in self.sources.iter().enumerate() {
            match *source {
                Source::Both(a, b) => [a, b].iter().for_each(|o| users[o.0 as usize].push(index)),
                // Another work-item may write between two loads.
                Source::Load(..) => pending.push(index),
                _ => {}
            }
        }
        let mut varies = vec![false; self.sources.len()];
        while let Some(index) = pending.pop() {
            varies[index] = true;
            pending.append(&mut users[index]);
        }
        move |origin| varies[origin.0 as usize]
    }
}

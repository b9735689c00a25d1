//! What must be shown about a launch before a site may be printed bare.

use std::collections::BTreeSet;

use super::Machine;
use super::dependence::Dependence;
use crate::analysis::domain::interval::Interval;
use crate::analysis::domain::logic::{Cond, PathCondition};
use crate::analysis::domain::term::Term;
use crate::body::tree::Site;

/// A goal that must be met wherever `path` is reached.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obligation {
    pub goal: Goal,
    pub path: PathCondition,
    pub site: Site,
    pub role: Role,
}

/// What happens to a site whose obligation is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It gets a guard, which can fault.
    Guard,
    /// It is printed in a slower form that is defined.
    Repair,
    /// The whole proof is void, and is made again with the site wrapping.
    Assumption,
    /// An assumption that no branch or check rests on. Its site is always printed wrapping.
    Unused,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    /// `size` units at `offset` lie within `room`.
    Fits {
        offset: Term,
        size: u64,
        room: Term,
    },
    /// The sum of `base` and `offset` is a multiple of `align`, going by their low zero bits.
    Aligned {
        base: Term,
        offset: Term,
        align: u64,
    },
    Within(Term, Interval),
    /// The condition cannot hold.
    Never(Cond),
}

/// The sites whose integers are not assumed to be exact.
#[derive(Clone, Debug)]
pub(crate) enum Wrapping {
    Some(BTreeSet<Site>),
    All,
}

impl Wrapping {
    pub fn has(&self, site: Site) -> bool {
        match self {
            Wrapping::Some(sites) => sites.contains(&site),
            Wrapping::All => true,
        }
    }
}

impl Machine<'_> {
    /// Notes that a value decides a branch or a check.
    pub(super) fn demand(&mut self, dependence: Dependence) {
        if self.recording && !self.state.is_dead() {
            self.dependences.demand(dependence);
        }
    }

    /// Adds the obligation of a guard, for where `cond` holds.
    pub(super) fn guard(&mut self, site: Site, cond: Cond, goal: Goal) {
        self.oblige(site, cond, goal, Role::Guard);
    }

    pub(super) fn repair(&mut self, site: Site, cond: Cond, goal: Goal) {
        self.oblige(site, cond, goal, Role::Repair);
    }

    /// The dependence of a value that is exact only if `goal` is met.
    pub(super) fn assume_that(&mut self, site: Site, goal: Goal) -> Dependence {
        match self.oblige(site, Cond::TRUE, goal, Role::Unused) {
            true => self
                .dependences
                .assumption(self.found.obligations.len() - 1),
            false => Dependence::NONE,
        }
    }

    fn oblige(&mut self, site: Site, cond: Cond, goal: Goal, role: Role) -> bool {
        if !self.recording || matches!(goal, Goal::Never(Cond::FALSE)) {
            return false;
        }
        let path = self.terms.logic.assume(self.state.path, cond);
        if path != PathCondition::DEAD {
            let obligation = Obligation {
                goal,
                path,
                site,
                role,
            };
            self.found.obligations.push(obligation);
        }
        path != PathCondition::DEAD
    }
}

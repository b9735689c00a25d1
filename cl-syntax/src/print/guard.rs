//! The checking policy: which sites are guarded, what a guard tests, and what it reports.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Printer;
use super::function::Writer;
use super::memory::{FAR, is_wide};
use super::support::ALARM;
use crate::analysis::induction::Induction;
use crate::body::tree::{Check, Complaint, Function, Loop, Place, Root, Rule, Site, Stmt, Subject};
use crate::source::Span;

/// What a variant of a kernel leaves to the device to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guards {
    /// The guards and repairs that are not proved, in order. `None` for all of them.
    open: Option<Arc<[Site]>>,
    /// The signed operations that are proved not to wrap, in order.
    exact: Arc<[Site]>,
}

impl Guards {
    pub(crate) fn new(
        open: impl Iterator<Item = Site>,
        exact: impl Iterator<Item = Site>,
    ) -> Guards {
        let sorted = |sites: BTreeSet<Site>| sites.into_iter().collect();
        Guards {
            open: Some(sorted(open.collect())),
            exact: sorted(exact.collect()),
        }
    }

    /// Those that make any launch safe, with nothing proved.
    pub fn all() -> Guards {
        Guards {
            open: None,
            exact: Arc::default(),
        }
    }

    /// None at all. That is only safe for a kernel without undefined behaviour.
    pub fn none() -> Guards {
        Guards::new(std::iter::empty(), std::iter::empty())
    }

    /// Whether these are safe wherever `needed` are.
    pub fn covers(&self, needed: &Guards) -> bool {
        let has_open = needed.open.as_ref().map_or(self.open.is_none(), |open| {
            open.iter().all(|&site| self.is_open(site))
        });
        has_open && self.exact.iter().all(|&site| needed.is_exact(site))
    }

    /// These, with more sites open.
    pub(crate) fn and(&self, more: impl Iterator<Item = Site>) -> Guards {
        match &self.open {
            Some(open) => Guards::new(open.iter().copied().chain(more), self.exact.iter().copied()),
            None => Guards::all(),
        }
    }

    pub(crate) fn open_sites(&self) -> impl Iterator<Item = Site> {
        self.open.iter().flat_map(|open| open.iter()).copied()
    }

    pub(super) fn is_open(&self, site: Site) -> bool {
        self.open
            .as_ref()
            .is_none_or(|open| open.binary_search(&site).is_ok())
    }

    pub(super) fn is_exact(&self, site: Site) -> bool {
        self.exact.binary_search(&site).is_ok()
    }
}

/// A check in the printed text.
pub(super) struct Guard {
    kind: Reported,
    /// The condition under which it fails.
    pub fails: String,
    /// What is recorded then: the tag, the index and the limit.
    evidence: String,
}

/// What the host needs to explain a guard's record.
#[derive(Debug)]
pub(super) struct Report {
    pub span: Span,
    pub kind: Reported,
}

#[derive(Debug)]
pub(super) enum Reported {
    Access { size: u64, writes: bool },
    Misaligned(u64),
    Index(Subject),
    Other(Complaint),
    Divergence,
}

/// Whether a loop ends by counting, whatever memory holds.
pub(super) fn is_counted(function: &Function, each: &Loop) -> bool {
    each.test
        .as_ref()
        .is_some_and(|test| Induction::new(function, each).is_counted(test))
}

impl Printer<'_> {
    pub(super) fn is_guarded(&self, check: &Check) -> bool {
        let is_moot =
            matches!(check.rule, Rule::Aligned(_)) && self.body.habits.cast_alignment == 0;
        !is_moot && self.guards.is_open(check.site)
    }

    /// Fills in `can_fault` and `waits`.
    pub(super) fn find_faults(&mut self) {
        for function in &self.body.functions {
            let can_fault = function
                .body
                .iter()
                .any(|statement| statement.any(|inner| self.faults(inner)));
            let waits = function
                .body
                .iter()
                .any(|statement| statement.any(|inner| self.may_wait(inner)));
            self.can_fault.push(can_fault);
            self.waits.push(waits);
        }
    }

    /// Whether a guard can fail in a statement itself, or in a function that it calls.
    pub(super) fn faults(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Check(check) => self.is_guarded(check),
            Stmt::Call(_, callee, ..) => self.can_fault[self.body.position(*callee)],
            _ => false,
        }
    }

    /// Whether a statement may be how one work-item waits for another.
    fn may_wait(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Load(_, place) => place.is_volatile,
            Stmt::Effect(effect) => {
                effect.name.starts_with("atom") || effect.name.ends_with("fence")
            }
            Stmt::Call(_, callee, ..) => self.waits[self.body.position(*callee)],
            _ => false,
        }
    }

    /// Whether some work-item can fault on its own, while the rest of its group goes on.
    pub(super) fn has_guards(&self) -> bool {
        self.can_fault.last() == Some(&true)
    }

    fn may_fault(&self) -> bool {
        self.has_guards() || self.plan.votes
    }

    pub(super) fn has_record(&self) -> bool {
        self.may_fault() || self.sanitizing().is_some()
    }

    /// Whether a fault must be made known at once, since other work-items may be waiting for it.
    pub(super) fn is_watched(&self) -> bool {
        let shares = self.kernel.has_barrier && self.has_guards();
        self.may_fault() && (self.waits.last() == Some(&true) || shares)
    }

    /// Whether a work-item can stop while the rest of its group goes on.
    pub(super) fn is_mortal(&self) -> bool {
        self.has_guards() || self.is_watched()
    }
}

impl Writer<'_, '_> {
    /// Whether a loop could go on for ever on what a faulted work-item left undone, or never did.
    pub(super) fn must_watch(&self, each: &Loop) -> bool {
        let printer = &*self.printer;
        let lists = [&each.prelude, &each.body, &each.step];
        let waits = || {
            lists
                .iter()
                .flat_map(|list| list.iter())
                .any(|s| s.any(|inner| printer.may_wait(inner)))
        };
        printer.is_watched()
            && (waits() || (printer.kernel.has_barrier && printer.has_guards()))
            && !is_counted(self.function, each)
    }

    /// Now and then, gives up if another work-item has faulted.
    pub(super) fn watch(&mut self) {
        let leave = self.leave();
        self.line(format!(
            "if ((++k_c->rounds & 255) == 0 && (k_c->record[1] & {ALARM}u)) {{ k_c->dead = 1; {leave} }}"
        ));
    }

    /// The number that a guard records.
    pub(super) fn report(&mut self, span: Span, kind: Reported) -> usize {
        self.printer.reports.push(Report { span, kind });
        self.printer.reports.len()
    }

    pub(super) fn check(&mut self, check: &Check) {
        if let Some(Guard {
            kind,
            fails,
            evidence,
        }) = self.guard(check)
        {
            let (number, leave) = (self.report(check.span, kind), self.leave());
            self.line(format!(
                "if (k_rarely({fails})) {{ k_fail(k_c, {number}, {evidence}); {leave} }}"
            ));
        }
    }

    /// A cheaper test than that of the offset, if a place is `p[i]` for a narrow `i` and a `p` that
    /// still points to its start.
    fn index_guard(&mut self, place: &Place, room: &str) -> Option<String> {
        let Root::Pointer(pointee) = &place.root else {
            return None;
        };
        let (index, size) = (pointee.index.as_ref()?, place.size);
        let scalar = index.ty.integer().filter(|scalar| scalar.size() <= 4)?;
        let is_element = place.steps.is_empty() && pointee.stride == size && size > 0;
        if !is_element || !self.unmoved.contains(&pointee.pointer.as_variable()?) {
            return None;
        }
        let (index, count) = (self.expr(index), format!("{room} / {size}UL"));
        Some(match scalar.is_signed() {
            true => format!("(uint){index} >= (uint)min({count}, 0x80000000UL)"),
            false => format!(
                "((uint){index} >= (uint)min({count}, 0xffffffffUL)) & ({count} >> 32 == 0)"
            ),
        })
    }

    /// The guard for a check, unless it is proved.
    pub(super) fn guard(&mut self, check: &Check) -> Option<Guard> {
        if !self.printer.is_guarded(check) {
            return None;
        }
        let (kind, fails, evidence) = match &check.rule {
            &Rule::Access { ref place, writes } => {
                let Root::Pointer(pointee) = &place.root else {
                    return None;
                };
                self.need_sizes(&pointee.pointer);
                let (pointer, offset, size) = (
                    self.expr(&pointee.pointer),
                    self.offset(place, true),
                    place.size,
                );
                let room = format!("{pointer}.{}", if writes { "writable" } else { "readable" });
                let (mut fails, mut tag) = (
                    format!("{offset} >= k_starts({room}, {size}UL)"),
                    format!("{pointer}.tag"),
                );
                if let Some(by_index) = self.index_guard(place, &room) {
                    fails = by_index;
                }
                if let Some(index) = pointee
                    .index
                    .as_ref()
                    .filter(|index| is_wide(index, pointee.stride))
                {
                    let is_far = format!(
                        "k_is_far((ulong){}, {}UL)",
                        self.expr(index),
                        pointee.stride
                    );
                    (fails, tag) = (
                        format!("{is_far} || {fails}"),
                        format!("{tag} | ({is_far} ? {FAR} : 0)"),
                    );
                }
                (
                    Reported::Access { size, writes },
                    fails,
                    format!("{tag}, {offset}, {pointer}.readable"),
                )
            }
            Rule::Aligned(place) => {
                let Root::Pointer(pointee) = &place.root else {
                    return None;
                };
                let (pointer, offset) = (self.expr(&pointee.pointer), self.offset(place, false));
                let fails = format!(
                    "(((ulong)(size_t){pointer}.base + {offset}) & {}UL) != 0",
                    pointee.align - 1
                );
                (
                    Reported::Misaligned(pointee.align),
                    fails,
                    format!("{pointer}.tag, 0, 0"),
                )
            }
            Rule::Index {
                index,
                length,
                subject,
            } => {
                let (index, length) = (
                    format!("(ulong){}", self.expr(index)),
                    format!("(ulong){}", self.expr(length)),
                );
                (
                    Reported::Index(subject.clone()),
                    format!("{index} >= {length}"),
                    format!("0, {index}, {length}"),
                )
            }
            Rule::Holds(test, complaint) => (
                Reported::Other(complaint.clone()),
                format!("!{}", self.expr(test)),
                "0, 0, 0".into(),
            ),
        };
        Some(Guard {
            kind,
            fails,
            evidence,
        })
    }
}

//! Turns a kernel's obligations into a proof: what holds in every launch, what holds in none, and a
//! table for the rest.

use std::collections::BTreeSet;

use super::bound::Bounder;
use super::program::Register;
use super::quick::Quick;
use super::table::{Check, Table};
use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::{INFINITY, Interval, Operator};
use crate::analysis::domain::logic::{Claim, Cond, PathCondition};
use crate::analysis::domain::term::{Map, Terms};
use crate::analysis::interpret::obligation::{Goal, Obligation, Role, Wrapping};
use crate::analysis::interpret::{self, Lost};
use crate::body::kernel::Body;
use crate::body::tree::Site;
use crate::print::Guards;

/// How often the kernel is run again with more sites wrapping, before all of them do.
const RETRIES: usize = 3;

pub(super) struct Proof {
    pub wrapping: Wrapping,
    /// What a launch that passes every check of the table needs.
    pub usual: Guards,
    pub table: Table,
    pub quick: Quick,
    /// The integer arguments that the table reads, by name and in order.
    pub names: Vec<(Input, String)>,
    /// Why nothing is proved, if nothing is.
    pub lost: Option<Lost>,
}

/// What can be said of an obligation without a launch.
enum Outlook {
    Met,
    /// Data decides it, so no launch can show it.
    Open,
    /// The registers `value`, `allowed` and `reached`.
    Depends([Register; 3]),
}

impl Proof {
    /// A proof that assumes nothing at the `wrapping` sites, nor at any where data decides.
    pub fn new(body: &Body, mut wrapping: Wrapping) -> Proof {
        for retry in 0.. {
            let (mut terms, found) = match interpret::run(body, &wrapping) {
                Ok(run) => run,
                Err(lost) => return Proof::nothing(lost),
            };
            // A table that is too large gets a second try with coarser bounds.
            let mut attempts = [2, 1].into_iter();
            let Some((table, open)) =
                attempts.find_map(|reach| tabulate(&mut terms, &found.obligations, reach))
            else {
                break;
            };
            let mut void = open
                .iter()
                .filter(|open| open.1 == Role::Assumption)
                .peekable();
            match (&mut wrapping, void.peek()) {
                (_, None) => {}
                (Wrapping::Some(sites), _) if retry < RETRIES => {
                    sites.extend(void.map(|open| open.0));
                    continue;
                }
                _ => {
                    wrapping = Wrapping::All;
                    continue;
                }
            }
            let sites = |role| {
                found
                    .obligations
                    .iter()
                    .filter(move |o| o.role == role)
                    .map(|o| o.site)
            };
            let unused: BTreeSet<Site> = sites(Role::Unused).collect();
            let exact = sites(Role::Assumption).filter(|site| !unused.contains(site));
            let named = |input| Some((input, found.names.get(&input)?.clone()));
            let mut names: Vec<_> = table.inputs().filter_map(named).collect();
            names.sort_by_key(|name| match name.0 {
                Input::Value {
                    argument, offset, ..
                } => (argument, offset),
                _ => (u16::MAX, 0),
            });
            return Proof {
                wrapping,
                usual: Guards::new(open.into_iter().map(|open| open.0), exact),
                quick: Quick::new(&table),
                table,
                names,
                lost: None,
            };
        }
        Proof::nothing(Lost("the kernel has too many checks"))
    }

    fn nothing(lost: Lost) -> Proof {
        Proof {
            wrapping: Wrapping::All,
            usual: Guards::all(),
            table: Table::default(),
            quick: Quick::default(),
            names: Vec::new(),
            lost: Some(lost),
        }
    }
}

/// The table for `obligations` and the sites that are open in every launch, unless it is too large.
fn tabulate(
    terms: &mut Terms,
    obligations: &[Obligation],
    reach: u8,
) -> Option<(Table, BTreeSet<(Site, Role)>)> {
    let mut bounder = Bounder::new(terms, reach);
    let (mut open, mut pending) = (BTreeSet::new(), Vec::new());
    for obligation in obligations
        .iter()
        .filter(|obligation| obligation.role != Role::Unused)
    {
        let site = (obligation.site, obligation.role);
        match outlook(&mut bounder, obligation) {
            Outlook::Met => {}
            Outlook::Open => drop(open.insert(site)),
            Outlook::Depends(registers) => pending.push((registers, site)),
        }
    }
    let (mut checks, mut sites, mut seen) = (Vec::new(), Vec::<Vec<_>>::new(), Map::default());
    for (registers, site) in pending
        .into_iter()
        .filter(|pending| !open.contains(&pending.1))
    {
        let index = *seen.entry(registers).or_insert(checks.len());
        if index == checks.len() {
            checks.push(registers);
            sites.push(Vec::new());
        }
        sites[index].push(site);
    }
    let (steps, eager, checks) = bounder.program.finish(&checks)?;
    let check = |([value, allowed, reached], sites): ([u16; 3], _)| Check {
        value,
        allowed,
        reached,
        sites,
    };
    let checks = checks.into_iter().zip(sites).map(check).collect();
    Some((
        Table {
            steps,
            eager,
            checks,
        },
        open,
    ))
}

fn outlook(bounder: &mut Bounder, obligation: &Obligation) -> Outlook {
    let path = obligation.path;
    let (value, allowed) = match obligation.goal {
        Goal::Within(term, range) if bounder.terms[term].range.within(range) => {
            return Outlook::Met;
        }
        Goal::Within(term, range) => (
            bounder.bound_at(term, path),
            bounder.program.constant(range),
        ),
        Goal::Fits { offset, size, room } => {
            let (room, size) = (
                bounder.bound_at(room, PathCondition::ROOT),
                bounder.program.point(size.into()),
            );
            (
                bounder.bound_at(offset, path),
                bounder.program.apply(Operator::Room, room, size),
            )
        }
        Goal::Aligned {
            base,
            offset,
            align,
        } => {
            let [base, offset] = [base, offset].map(|term| bounder.low_zeros(term, 6));
            let enough = Interval::new(align.ilog2().into(), INFINITY);
            (
                bounder.program.apply(Operator::Min, base, offset),
                bounder.program.constant(enough),
            )
        }
        Goal::Never(cond) => (
            bounder.possible_at(cond, path),
            bounder.program.constant(Interval::EMPTY),
        ),
    };
    let (range, limit) = (
        bounder.program.range(value),
        bounder.program.as_limit(allowed),
    );
    if range.within(limit.unwrap_or(Interval::EMPTY)) {
        return Outlook::Met;
    }
    let reached = bounder.reached(path);
    if bounder.program.range(reached).is_empty() {
        return Outlook::Met;
    }
    let (loose, widest) = (bounder.program.loose(value), bounder.program.range(allowed));
    let is_fixed = bounder.program.as_constant(value).is_some() && limit.is_some();
    let is_open = match obligation.goal {
        // A guard that fails alike in every launch is left to the table, which leads to a refusal.
        _ if is_fixed && obligation.role != Role::Guard => true,
        Goal::Never(cond) => rests_on_data(bounder, cond, path),
        Goal::Aligned { .. } => false,
        _ => {
            (loose.low && range.low < widest.low)
                || (loose.high && (limit.is_none() || range.high > widest.high))
        }
    };
    match is_open {
        true => Outlook::Open,
        false => Outlook::Depends([value, allowed, reached]),
    }
}

/// Whether each part of `cond` tests a term that data leaves unbounded.
fn rests_on_data(bounder: &mut Bounder, cond: Cond, path: PathCondition) -> bool {
    let conjuncts = bounder.terms.logic.conjuncts(cond);
    !conjuncts.is_empty()
        && conjuncts.into_iter().all(|cond| {
            let (Claim::Natural(term) | Claim::NonZero(term)) = bounder.terms.logic[cond].claim
            else {
                return false;
            };
            let value = bounder.bound_at(term, path);
            let loose = bounder.program.loose(value);
            loose.low || loose.high
        })
}

//! Works out what is wrong with a plan, by comparing every two accesses to each cell.
//!
//! It shares nothing with either tool, so it tells which is right where they differ.

use super::cell::Part;
use super::plan::{self, Action, Plan, Step};
use crate::case::Truth;

/// One access by one work-item.
struct Touch {
    g: usize,
    group: usize,
    /// How many barriers that fence this memory came before it.
    epoch: usize,
    part: &'static Part,
    action: Action,
}

/// The gravest thing that is wrong with the plan's arrays.
pub fn truth(plan: &Plan) -> Truth {
    let mut wrongs = Vec::new();
    for (array, declared) in plan.arrays.iter().enumerate() {
        for cell in touches(plan, array) {
            let writes = cell.iter().filter(|touch| touch.action.writes());
            let pairs = writes.flat_map(|write| cell.iter().map(move |other| (write, other)));
            wrongs.extend(pairs.filter_map(conflict).min());
            if declared.home.is_local() && reads_unset(&cell) {
                wrongs.push(Truth::UnsetLocal);
            }
        }
    }
    match wrongs.iter().filter(|wrong| wrong.is_race()).count() {
        0 if wrongs.contains(&Truth::UnsetLocal) => Truth::UnsetLocal,
        0 => wrongs.into_iter().min().unwrap_or(Truth::Sound),
        1 => Truth::RaceOnOne,
        _ => Truth::RaceOnMany,
    }
}

/// For each cell of an array, its accesses in the order of the steps.
fn touches(plan: &Plan, array: usize) -> Vec<Vec<Touch>> {
    let (n, all) = (plan.group_size(), plan.work_items());
    let is_local = plan.arrays[array].home.is_local();
    let (mut cells, mut epoch) = (Vec::from_iter((0..all).map(|_| Vec::new())), 0);
    let turns = (plan.blocks.iter()).flat_map(|block| (0..block.turns).map(move |at| (block, at)));
    for (block, turn) in turns {
        for step in &block.steps {
            match *step {
                Step::Barrier(barrier) if is_local => epoch += usize::from(barrier.fences_local),
                Step::Barrier(barrier) => epoch += usize::from(barrier.fences_global),
                Step::Access(access) if access.array == array => {
                    for g in (0..all).filter(|&g| access.who.includes(g, n)) {
                        cells[access.index.cell(g, turn, is_local, [n, all])].push(Touch {
                            g,
                            group: g / n,
                            epoch,
                            part: access.part,
                            action: access.action,
                        });
                    }
                }
                _ => {}
            }
        }
    }
    cells
}

fn conflict((write, other): (&Touch, &Touch)) -> Option<Truth> {
    let is_ordered = write.g == other.g || write.group == other.group && write.epoch != other.epoch;
    if is_ordered || write.part.vector & other.part.vector == 0 {
        return None;
    } else if write.part.bytes & other.part.bytes == 0 {
        return Some(Truth::SharedVector);
    }
    match (write.action, other.action) {
        (Action::Atomic(_), Action::Atomic(_)) => None,
        (Action::Atomic(_), Action::VolatileRead) => Some(Truth::VolatileLoad),
        _ if write.byte().is_none() || write.byte() != other.byte() => Some(Truth::RaceOnOne),
        _ if write.part.bytes != write.part.vector || other.part.bytes != other.part.vector => {
            Some(Truth::SharedVector)
        }
        _ => None,
    }
}

/// Whether a byte is read before any write that is sure to come first.
fn reads_unset(cell: &[Touch]) -> bool {
    let mut reads = (0..cell.len()).filter(|&at| cell[at].action.reads());
    reads.any(|at| {
        let (read, mut unset) = (&cell[at], cell[at].part.bytes);
        let mut earlier = cell[..at].iter().filter(|write| {
            write.action.writes() && (write.g == read.g || write.epoch < read.epoch)
        });
        !earlier.any(|write| {
            unset &= !write.part.bytes;
            unset == 0
        })
    })
}

impl Touch {
    /// What a plain write leaves in each byte.
    fn byte(&self) -> Option<usize> {
        match self.action {
            Action::Write(salt) => Some(plan::byte(self.g, salt)),
            Action::WriteConstant => Some(plan::CONSTANT),
            _ => None,
        }
    }
}

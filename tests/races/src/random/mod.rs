//! Makes a kernel and its launch from a seed.
//!
//! A sound kernel grows by random accesses, with a barrier only where the model needs one, so it is
//! full of near misses. For about half of the seeds, one small change then spoils it.

mod cell;
mod model;
mod plan;
mod private;
mod text;

use fastrand::Rng;

use crate::case::{Case, Origin, Truth};
use cell::CELLS;
use plan::{Access, Action, Array, Barrier, Block, Home, Index, Plan, Step, Who};

/// The ways to spoil a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    None,
    RemoveBarrier,
    LeaveOutFence,
    FenceForBarrier,
    StrayIndex,
    ReachOtherGroup,
    OtherPart,
    PlainForAtomic,
    VolatileForAtomic,
    ExtraAccess,
    SkipWorkItem,
}

/// The changes that make races.
const RACING: [Change; 10] = [
    Change::RemoveBarrier,
    Change::RemoveBarrier,
    Change::LeaveOutFence,
    Change::FenceForBarrier,
    Change::StrayIndex,
    Change::ReachOtherGroup,
    Change::OtherPart,
    Change::PlainForAtomic,
    Change::ExtraAccess,
    Change::ExtraAccess,
];

/// Each has an even size, for [`Index::Partner`]. Some are wider than a GPU's warp.
#[rustfmt::skip]
const GROUPS: [&[usize]; 12] = [
    &[4], &[6], &[16], &[32], &[64], &[128], &[4, 2], &[3, 4], &[16, 4], &[2, 2, 2], &[4, 3, 2], &[2, 4, 8],
];

const ATOMICS: [&str; 5] = [
    "atomic_inc(&)",
    "atomic_add(&, 3)",
    "atomic_xor(&, 0x55)",
    "atomic_xchg(&, 0x7f7f7f7f)",
    "atomic_cmpxchg(&, 0, 1)",
];

pub fn case(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    // Any 50 seeds in a row have this mix, and fewer have about the same.
    let (wanted, change) = match seed * 19 % 50 {
        place @ 0..20 => (Truth::RaceOnOne, RACING[place as usize % RACING.len()]),
        20 => (Truth::SharedVector, Change::OtherPart),
        21 => (Truth::VolatileLoad, Change::VolatileForAtomic),
        22 => (Truth::UnsetLocal, Change::OtherPart),
        23 | 24 => (Truth::UnsetLocal, Change::SkipWorkItem),
        25 | 26 => (Truth::UnsetDecides, Change::None),
        27 => (Truth::UnsetStored, Change::None),
        _ => (Truth::Sound, Change::None),
    };
    let (plan, truth) = loop {
        let plan = sound(rng);
        if change == Change::None {
            break (plan, wanted);
        }
        let mut tries = (0..8).filter_map(|_| spoil(rng, plan.clone(), change));
        let found = tries.find_map(|plan| {
            let truth = model::truth(&plan);
            (truth == wanted || truth.is_race() && wanted.is_race()).then_some((plan, truth))
        });
        if let Some(found) = found {
            break found;
        }
    };
    let last = match matches!(truth, Truth::UnsetDecides | Truth::UnsetStored) || rng.bool() {
        true => private::block(rng, truth, plan.work_items()),
        false => String::new(),
    };
    let change = format!("{change:?}");
    Case {
        name: format!("seed-{seed:04}"),
        origin: Origin::Random { truth, change },
        launch: text::launch(&plan),
        files: vec![("random.cl".into(), text::source(&plan, &last))],
    }
}

fn sound(rng: &mut Rng) -> Plan {
    let group = rng.choice(GROUPS).unwrap().to_vec();
    let mut groups = vec![1; group.len()];
    for factor in [rng.usize(1..=3), rng.usize(1..=2)] {
        groups[rng.usize(..group.len())] *= factor;
    }
    let homes = [
        Home::LocalVariable,
        Home::LocalArgument,
        Home::Global,
        Home::Aliased,
    ];
    let arrays = (0..rng.usize(1..=3)).map(|_| Array {
        home: rng.choice(homes).unwrap(),
        cell: rng.choice(CELLS).unwrap(),
    });
    let mut plan = Plan {
        group,
        groups,
        arrays: arrays.collect(),
        blocks: Vec::new(),
    };
    let steps = clearing(rng, &plan);
    plan.blocks.push(Block { turns: 1, steps });
    for _ in 0..rng.usize(1..=3) {
        let turns = if rng.u8(..3) == 0 {
            rng.usize(2..=4)
        } else {
            1
        };
        let steps = Vec::from_iter((turns > 1).then(|| barrier(rng, true, true)));
        plan.blocks.push(Block { turns, steps });
        for _ in 0..rng.usize(3..=5) {
            grow(rng, &mut plan);
        }
    }
    plan
}

/// Has each work-item set its own cell of each local array, at once or in parts.
fn clearing(rng: &mut Rng, plan: &Plan) -> Vec<Step> {
    let mut steps = Vec::new();
    for (array, Array { home, cell }) in plan.arrays.iter().enumerate() {
        let parts = &cell.parts[1..];
        let covered = parts.iter().fold(0, |bytes, part| bytes | part.bytes);
        let is_in_parts = covered == cell.parts[0].bytes && rng.u8(..3) == 0;
        let parts = if is_in_parts { parts } else { &cell.parts[..1] };
        for part in parts.iter().filter(|_| home.is_local()) {
            steps.push(Step::Access(Access {
                array,
                part,
                action: Action::Write(rng.usize(..plan::MODULUS)),
                index: Index::Own,
                who: Who::All,
                is_in_helper: false,
                is_by_alias: false,
            }));
        }
    }
    steps
}

/// Adds an access to the last block, behind a barrier if it needs one, unless even that is not sound.
fn grow(rng: &mut Rng, plan: &mut Plan) {
    let access = access(rng, plan);
    let is_local = plan.arrays[access.array].home.is_local();
    let both = rng.u8(..3) == 0;
    let barrier = barrier(rng, is_local || both, !is_local || both);
    for steps in [
        &[Step::Access(access)][..],
        &[barrier, Step::Access(access)],
    ] {
        let mut grown = plan.clone();
        let block = grown.blocks.last_mut().unwrap();
        // A loop's body keeps its barrier last.
        let end = block.steps.len() - usize::from(block.turns > 1);
        block.steps.splice(end..end, steps.iter().copied());
        if model::truth(&grown) == Truth::Sound {
            *plan = grown;
            return;
        }
    }
}

fn barrier(rng: &mut Rng, fences_local: bool, fences_global: bool) -> Step {
    Step::Barrier(Barrier {
        fences_local,
        fences_global,
        is_in_helper: rng.u8(..5) == 0,
    })
}

fn access(rng: &mut Rng, plan: &Plan) -> Access {
    let (n, all) = (plan.group_size(), plan.work_items());
    let array = rng.usize(..plan.arrays.len());
    let Array { home, cell } = plan.arrays[array];
    let part = rng.choice(cell.parts).unwrap();
    let action = loop {
        let action = match rng.u8(..16) {
            0..5 => Action::Read,
            5..9 => Action::Write(rng.usize(..plan::MODULUS)),
            9 => Action::WriteConstant,
            10 => Action::Update,
            11 => Action::VolatileRead,
            _ => Action::Atomic(rng.choice(ATOMICS).unwrap()),
        };
        if action.suits(part) {
            break action;
        }
    };
    let index = match rng.u8(..if home.is_local() { 11 } else { 13 }) {
        0..3 => Index::Own,
        3 => Index::Reversed,
        4 => Index::Rotated(rng.usize(1..n)),
        5 => Index::Partner,
        6 => Index::Halved,
        7 | 8 => Index::Fixed(rng.usize(..2) * (n - 1)),
        9 => Index::Turning,
        10 => Index::LookedUp,
        11 => Index::NextGroup,
        _ => Index::FixedInLaunch(rng.usize(..all)),
    };
    let who = match rng.u8(..10) {
        0 => Who::Even,
        1 => Who::Below(rng.usize(1..n)),
        2 => Who::OneOfEachGroup(rng.usize(..n)),
        3 => Who::One(rng.usize(..all)),
        _ => Who::All,
    };
    let (is_in_helper, is_by_alias) = (rng.u8(..4) == 0, rng.bool());
    Access {
        array,
        part,
        action,
        index,
        who,
        is_in_helper,
        is_by_alias,
    }
}

/// Makes `change` at a random step. `None` if it does not apply there.
fn spoil(rng: &mut Rng, mut plan: Plan, change: Change) -> Option<Plan> {
    let one = rng.usize(..plan.work_items());
    let is_about_barrier = matches!(
        change,
        Change::RemoveBarrier | Change::LeaveOutFence | Change::FenceForBarrier
    );
    let places = plan
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(block, Block { steps, .. })| {
            let suits =
                move |&at: &usize| matches!(steps[at], Step::Barrier(_)) == is_about_barrier;
            (0..steps.len()).filter(suits).map(move |at| (block, at))
        });
    let (block, at) = rng.choice(Vec::from_iter(places))?;
    let extra = Step::Access(Access {
        who: Who::One(one),
        ..access(rng, &plan)
    });
    let steps = &mut plan.blocks[block].steps;
    match (change, &mut steps[at]) {
        (Change::RemoveBarrier, _) => drop(steps.remove(at)),
        (Change::FenceForBarrier, step) => *step = Step::Fence,
        (Change::LeaveOutFence, Step::Barrier(barrier)) => {
            barrier.fences_local = rng.bool();
            barrier.fences_global = !barrier.fences_local;
        }
        (Change::ExtraAccess, _) => steps.insert(at + rng.usize(..2), extra),
        (_, Step::Access(access)) => {
            let Array { home, cell } = plan.arrays[access.array];
            match (change, access.action) {
                (Change::StrayIndex, _) if access.index == Index::Own => {
                    access.index = Index::Stray(one)
                }
                (Change::ReachOtherGroup, _)
                    if !home.is_local() && plan.groups.iter().any(|&count| count > 1) =>
                {
                    access.index = Index::NextGroup;
                    access.who = if rng.bool() {
                        Who::One(one)
                    } else {
                        access.who
                    };
                }
                (Change::OtherPart, _) => access.part = rng.choice(cell.parts)?,
                (Change::PlainForAtomic, Action::Atomic(_)) => {
                    access.action = rng.choice([Action::Read, Action::Update, Action::Write(0)])?;
                }
                (Change::VolatileForAtomic, Action::Atomic(_)) => {
                    access.action = Action::VolatileRead
                }
                (Change::SkipWorkItem, _) => access.who = Who::AllBut(one),
                _ => return None,
            }
            access.action.suits(access.part).then_some(())?;
        }
        _ => return None,
    }
    Some(plan)
}

//! Prints a kernel in a small subset of OpenCL C in which everything is defined.
//!
//! Invariants: no identifier of the user's reaches the driver, and a work-item whose guard fails
//! touches no memory again. `guard` is the one place that decides what is checked.

mod entry;
mod expr;
mod function;
mod group;
mod guard;
mod loops;
mod memory;
pub(crate) mod record;
pub(crate) mod sanitizer;
mod statement;
mod support;
mod types;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use crate::analysis::convergence::Plan;
use crate::analysis::deciding::Deciding;
use crate::analysis::pointers::{Object, Objects};
use crate::analysis::sanitizer::marks::Marks;
use crate::analysis::{Checked, on_large_stack};
use crate::body::kernel::Body;
use crate::body::tree::Global;
use crate::model::types::AddressSpace;
use function::Writer;
pub use guard::Guards;
use guard::Report;
use sanitizer::{Legend, Sanitizing};
use support::Definitions;

/// What a printed kernel must suit, besides its guards.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Whether the device is a GPU, on which the work-items of a group run side by side.
    pub is_gpu: bool,
    /// Whether no two work-items of a group make `volatile` accesses at once. That does not hold
    /// on every CPU, since a driver may run them in the lanes of a vector.
    pub takes_turns: bool,
    /// Whether the driver makes a barrier of each call that a sub-group makes together.
    pub sub_groups_sync: bool,
    /// Whether the driver transforms what it takes a whole group to run alike, and gets that wrong.
    pub guesses_uniformity: bool,
    /// Whether the driver moves a load past a barrier unless it is `volatile`.
    pub loads_late: bool,
    /// Whether `exp`, `sin` and their kin may be the `native_` ones.
    pub native_math: bool,
    /// Whether each `global` pointer comes with a [`Hidden::Start`].
    pub has_views: bool,
    /// Whether arguments may overlap, so that any of them can change during the launch.
    pub has_aliases: bool,
    /// Where the variables at program scope are, if the kernel [has any](Checked::has_state).
    pub state: Option<Arc<State>>,
    /// Whether it also looks for races, and how.
    pub sanitizing: Option<Sanitizing>,
}

/// A parameter that a printed kernel takes after those of the source and of the sanitizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hidden {
    /// A `ulong`: the bytes in the argument with this index.
    Size(u16),
    /// A `ulong`: the byte of its buffer at which that argument starts.
    Start(u16),
    /// A `uint`: that image's [`Channels`](crate::Channels), or that sampler's modes.
    Format(u16),
    /// The buffer of the [`State`].
    State,
}

/// One variant of a kernel.
#[derive(Debug)]
pub struct Printed {
    /// A whole program, whose one kernel is called [`Printed::ENTRY`].
    pub text: String,
    /// Its hidden parameters, in order.
    pub hidden: Vec<Hidden>,
    /// If so, the last two parameters are a ring of records, and the slot in it that is this launch's.
    has_record: bool,
    /// What each guard reports.
    reports: Vec<Report>,
    legend: Legend,
    kernel: Arc<Checked>,
}

/// The variables at program scope that can be written, which one hidden buffer holds.
#[derive(Debug)]
pub struct State {
    /// The size of the buffer, which starts as zeros.
    pub bytes: u64,
    /// A program whose kernel, [`Printed::ENTRY`], takes the buffer and initialises it in one
    /// work-item. `None` if all stays zero.
    pub initializer: Option<String>,
    /// The offset of each variable, by its id.
    offsets: HashMap<u32, u64>,
}

impl Printed {
    /// The name of the kernel in the text.
    pub const ENTRY: &str = "k_entry";

    /// Prints `kernel` with these guards.
    pub fn new(kernel: Arc<Checked>, target: &Target, guards: &Guards) -> Printed {
        on_large_stack(|| {
            let plan = Plan::new(&kernel.body, target.sub_groups_sync);
            let mut printer = Printer::new(&kernel, target, guards, &plan);
            let mut functions = String::new();
            for position in 0..kernel.body.functions.len() {
                functions += &Writer::new(&mut printer, position).function();
            }
            Printed {
                text: printer.definitions.finish() + &functions,
                has_record: printer.has_record(),
                hidden: printer.hidden.into_iter().collect(),
                reports: printer.reports,
                legend: printer.legend,
                kernel: kernel.clone(),
            }
        })
    }

    /// Whether it can fault, and so takes a ring and a slot.
    pub fn can_fault(&self) -> bool {
        self.has_record
    }
}

/// Lays out `globals` in one buffer.
pub(crate) fn state(globals: &[Arc<Global>]) -> State {
    let (mut definitions, mut stores) = (Definitions::default(), String::new());
    let (mut bytes, mut offsets) = (0_u64, HashMap::new());
    for global in globals {
        let (variable, id) = (&global.variable, global.id);
        let offset = bytes.next_multiple_of(variable.align.max(128));
        offsets.insert(id, offset);
        bytes = offset.saturating_add(variable.size);
        if let Some(init) = &global.init {
            let (ty, value) = (
                definitions.stored_type(&variable.ty),
                definitions.initializer(init),
            );
            definitions.add(format!("k_init{id}"), |_| {
                format!("constant {ty} k_init{id} = {value};\n")
            });
            let _ = writeln!(
                stores,
                "    *(global {ty} *)(k_state + {offset}UL) = k_init{id};"
            );
        }
    }
    let program = || {
        format!(
            "{}kernel void {}(global char *k_state) {{\n{stores}}}\n",
            definitions.finish(),
            Printed::ENTRY
        )
    };
    State {
        bytes: bytes.max(1),
        initializer: (!stores.is_empty()).then(program),
        offsets,
    }
}

/// What all the functions of one variant share.
struct Printer<'a> {
    kernel: &'a Checked,
    body: &'a Body,
    target: &'a Target,
    guards: &'a Guards,
    plan: &'a Plan<'a>,
    deciding: Deciding,
    definitions: Definitions,
    /// The objects that the kernel's own function declares or is given, and the others reach
    /// through the context.
    lifted: Objects,
    /// For each function, whether a guard can fail in it or in one that it calls.
    can_fault: Vec<bool>,
    /// For each function, whether it or one that it calls looks for another work-item's fault.
    waits: Vec<bool>,
    has_ballots: bool,
    hidden: BTreeSet<Hidden>,
    reports: Vec<Report>,
    legend: Legend,
    /// Empty unless it is sanitizing.
    marks: Marks,
}

impl<'a> Printer<'a> {
    fn new(
        kernel: &'a Checked,
        target: &'a Target,
        guards: &'a Guards,
        plan: &'a Plan<'a>,
    ) -> Printer<'a> {
        let (body, pointers) = (&kernel.body, &kernel.pointers);
        let mut lifted = pointers.outliving();
        for (number, object) in (1..).zip(&pointers.objects) {
            match (object, object.space(body)) {
                (Object::Variable(..), AddressSpace::Local)
                | (Object::Global(_), AddressSpace::Global) => {
                    lifted.insert(number);
                }
                (Object::Global(_), _) => drop(lifted.remove(&number)),
                _ => {}
            }
        }
        let mut printer = Printer {
            kernel,
            body,
            target,
            guards,
            plan,
            deciding: Deciding::new(body),
            definitions: Definitions::default(),
            lifted,
            can_fault: Vec::new(),
            waits: Vec::new(),
            has_ballots: false,
            hidden: BTreeSet::new(),
            reports: Vec::new(),
            legend: Legend::default(),
            marks: match target.sanitizing {
                Some(_) => Marks::new(kernel, &|site| guards.is_exact(site)),
                None => Marks::default(),
            },
        };
        printer.find_faults();
        printer.has_ballots = printer.needs_ballots();
        printer.define_context();
        printer
    }
}

//! Works out what each kernel may touch, for safe launch. `docs/soundness.md` has the argument.
//!
//! `machine` runs a typed body over symbolic `term`s and gathers `obligation`s. `bound` and `emit`
//! turn those into a [table](crate::table). `arms` repeats this for each way in which a driver may
//! preprocess the source.

mod aggregate;
mod arms;
mod bound;
mod counter;
mod emit;
mod eval;
mod integer;
mod logic;
mod machine;
mod memory;
mod obligation;
mod origin;
mod program;
mod repeat;
mod solve;
mod state;
mod term;

use crate::body::{Bodies, Result};
use crate::table::Draft;
use crate::{Diagnostic, Embedded, FunctionId, Kernel, Options, Unit};
use arms::Markers;
use emit::Emitter;
use machine::Machine;
use state::Home;

/// The stack of the analysis's own thread. Its limits on depth keep it well within this.
const STACK_BYTES: usize = 256 << 20;

/// What is known of the kernels of one source.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The text for the driver. The tables are only valid for a program built from it.
    pub embedded: Embedded,
    /// One for each of [`Unit::kernels`], in order.
    pub kernels: Vec<KernelAnalysis>,
}

/// What is known of one kernel's body.
#[derive(Clone, Debug)]
pub struct KernelAnalysis {
    /// What the runtime checks a launch against: see [`table`](crate::table).
    pub table: Vec<u8>,
    /// Why no launch can be checked, if none can.
    pub refusal: Option<Reason>,
    /// For each parameter, why the kernel may write through it, if it may.
    pub writes: Vec<Option<Reason>>,
}

/// A diagnostic that no longer needs its sources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// What is wrong, in one line.
    pub message: String,
    /// The same with its place and an excerpt.
    pub rendered: String,
}

impl Reason {
    fn new(diagnostic: &Diagnostic, unit: &Unit) -> Reason {
        Reason {
            message: diagnostic.message.clone(),
            rendered: diagnostic.render(&unit.sources),
        }
    }
}

/// Analyses the kernels of `unit`, which was parsed with `options` and has no errors. `reparse`
/// reads the same inputs with other options.
pub fn analyze(unit: &mut Unit, options: &Options, reparse: &dyn Fn(&Options) -> Unit) -> Analysis {
    let mut embedded = unit.embed();
    let mut others = arms::other_readings(unit, options, reparse);
    let params: Vec<String> = options
        .params
        .iter()
        .map(|param| param.name.clone())
        .collect();
    let mut markers = Markers::default();
    let analysed = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let work = || analyze_readings(unit, &mut others, &params, &mut markers);
        thread.spawn_scoped(scope, work).ok()?.join().ok()
    });
    let failed = |kernel: &Kernel| {
        let error = Diagnostic::new("the analysis could not run").label(kernel.span, "");
        let reason = Some(Reason::new(&error, unit));
        KernelAnalysis {
            table: Vec::new(),
            writes: vec![reason.clone(); kernel.params.len()],
            refusal: reason,
        }
    };
    let kernels = analysed.unwrap_or_else(|| unit.kernels.iter().map(failed).collect());
    markers.prepend_to(&mut embedded);
    Analysis { embedded, kernels }
}

/// The first reading decides whether a kernel has `launch`. Each adds a case to its table.
fn analyze_readings(
    first: &mut Unit,
    others: &mut [Unit],
    params: &[String],
    markers: &mut Markers,
) -> Vec<KernelAnalysis> {
    let names: Vec<String> = first
        .kernels
        .iter()
        .map(|kernel| first[kernel.name].to_owned())
        .collect();
    let mut results: Vec<(KernelAnalysis, Vec<String>)> = Vec::new();
    for (reading, unit) in std::iter::once(first).chain(others).enumerate() {
        let mut bodies = Bodies::new(unit);
        for (index, kernel) in unit.kernels.clone().iter().enumerate() {
            let named = || names.iter().position(|name| *name == unit[kernel.name]);
            let Some(index) = Some(index).filter(|_| reading == 0).or_else(named) else {
                continue;
            };
            let mut reached = Vec::new();
            let loaded = bodies.load(unit, kernel.function, &mut reached);
            let assumption = arms::assumption(unit, &reached);
            if results
                .get(index)
                .is_some_and(|(_, known)| known.contains(&assumption))
            {
                continue;
            }
            let draft = Draft {
                marker: markers.name(&assumption),
                assumption: assumption.clone(),
                ..Draft::default()
            };
            let case = analyze_kernel(
                unit,
                &bodies,
                kernel,
                loaded.map(|()| reached),
                params,
                draft,
            );
            let Some((all, known)) = results.get_mut(index) else {
                results.push((case, vec![assumption]));
                continue;
            };
            known.push(assumption);
            all.table.extend(case.table);
            for (writes, more) in all.writes.iter_mut().zip(case.writes) {
                *writes = writes.take().or(more);
            }
        }
    }
    results.into_iter().map(|(result, _)| result).collect()
}

fn analyze_kernel(
    unit: &Unit,
    bodies: &Bodies,
    kernel: &Kernel,
    reached: Result<Vec<FunctionId>>,
    params: &[String],
    mut draft: Draft,
) -> KernelAnalysis {
    let run = reached.and_then(|reached| {
        let has_barrier = reached
            .iter()
            .filter_map(|&id| bodies.get(id))
            .any(|f| f.has_barrier);
        let mut machine = Machine::new(unit, bodies, has_barrier);
        machine.run(kernel).map(|()| machine)
    });
    let mut writes = vec![None; kernel.params.len()];
    let described = match run {
        Ok(mut machine) => {
            for (&id, &span) in &machine.found.writes {
                if let Home::Argument(index) = machine.object(id).home {
                    let write = Diagnostic::new("the kernel writes to it").label(span, "");
                    writes[usize::from(index)] = Some(Reason::new(&write, unit));
                }
            }
            draft.traits.splittable = !machine.found.sees_groups;
            let (objects, found) = (&machine.objects[..], &machine.found);
            let emitter = Emitter {
                unit,
                kernel,
                params,
                objects,
                found,
            };
            emitter.emit(&mut machine.terms, &mut machine.origins, &mut draft)
        }
        Err(error) => {
            writes.fill(Some(Reason::new(&error, unit)));
            Err(error)
        }
    };
    draft.traits.described = described.is_ok();
    let mut table = Vec::new();
    draft.write(&mut table);
    let refusal = described.err().map(|error| Reason::new(&error, unit));
    KernelAnalysis {
        table,
        refusal,
        writes,
    }
}

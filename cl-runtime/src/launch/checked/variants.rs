//! Prints and builds the variants of a kernel, each when it is first needed.

use std::sync::{Arc, Mutex};

use cl_syntax::{Explanation, FaultRecord, Guards, Hidden, Printed, Target};

use super::sanitizer::{self, Shadowing};
use super::source::SharedState;
use super::{CheckedKernel, OnDevice};
use crate::device::kinds::DeviceType;
use crate::error::fault::Fault;
use crate::error::{ErrorKind, Result};
use crate::exec::fault::report::Explain;
use crate::launch::Launch;
use crate::launch::entry::Entry;
use crate::launch::hidden::HiddenArgs;
use crate::program::cache::Launches;
use crate::program::limits::KernelLimits;
use crate::program::listing::Listing;
use crate::sync::{Lazy, lock};

/// How many variants besides the usual ones are built to measure. Later launches take one that
/// guards more than they need.
const MOST_VARIANTS: usize = 6;

/// How a launch's memory lies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Arrangement {
    /// Some arguments start after their allocation does.
    pub(super) has_views: bool,
    /// Some may overlap.
    pub(super) has_aliases: bool,
    /// `None` unless the launch is sanitized.
    pub(super) shadows: Option<Shadowing>,
}

impl Arrangement {
    const COUNT: usize = 4 * (1 + Shadowing::COUNT);

    #[inline]
    fn index(self) -> usize {
        let shadows = self.shadows.map_or(0, |own| 1 + own.index());
        4 * shadows + 2 * usize::from(self.has_views) + usize::from(self.has_aliases)
    }
}

#[derive(Default)]
pub(super) struct Variants {
    /// With the usual guards, for each arrangement.
    usual: [Lazy<Box<Variant>>; Arrangement::COUNT],
    others: Mutex<Vec<(Arrangement, Guards, Arc<Variant>)>>,
}

/// A printed kernel, built for one device.
pub(super) struct Variant {
    entry: Entry,
    /// The stricter of its own and those of the user's text.
    pub(super) limits: KernelLimits,
    hidden: Vec<Hidden>,
    state: Option<Arc<SharedState>>,
    explainer: Option<Arc<dyn Explain>>,
}

impl Variants {
    #[inline]
    pub(super) fn usual(
        &self,
        owner: &CheckedKernel,
        kernel: &OnDevice,
        device: usize,
        arrangement: Arrangement,
        launches: Launches,
    ) -> Result<&Variant> {
        let usual = self.usual[arrangement.index()].get_or_make(|| {
            let guards = kernel.prover().0.usual();
            Variant::new(owner, kernel, device, arrangement, guards, launches).map(Box::new)
        });
        usual.map(|variant| &**variant)
    }

    /// A variant that has at least the `needed` guards.
    pub(super) fn with(
        &self,
        owner: &CheckedKernel,
        kernel: &OnDevice,
        device: usize,
        arrangement: Arrangement,
        needed: &Guards,
    ) -> Result<Arc<Variant>> {
        let mut others = lock(&self.others);
        let is_full = others.len() >= MOST_VARIANTS;
        let suits = |guards: &Guards| guards == needed || (is_full && guards.covers(needed));
        if let Some((.., variant)) = others
            .iter()
            .find(|(own, guards, _)| *own == arrangement && suits(guards))
        {
            return Ok(variant.clone());
        }
        let guards = if is_full {
            Guards::all()
        } else {
            needed.clone()
        };
        let variant = Arc::new(Variant::new(
            owner,
            kernel,
            device,
            arrangement,
            &guards,
            Launches::Certain,
        )?);
        others.push((arrangement, guards, variant.clone()));
        Ok(variant)
    }
}

impl Variant {
    #[cold]
    fn new(
        owner: &CheckedKernel,
        kernel: &OnDevice,
        index: usize,
        arrangement: Arrangement,
        guards: &Guards,
        launches: Launches,
    ) -> Result<Self> {
        let (original, source) = (&owner.entry, &owner.source);
        let device = &original.context().devices()[index];
        if arrangement.shadows.is_some() {
            sanitizer::check_device(device)?;
        }
        let state = kernel
            .checked
            .has_state()
            .then(|| source.state(&original.program, index))
            .transpose()?;
        let is_gpu = device.device_type() == DeviceType::Gpu;
        let quirks = device.platform().quirks();
        let target = Target {
            is_gpu,
            takes_turns: quirks.loops_over_work_items && device.device_type() == DeviceType::Cpu,
            sub_groups_sync: quirks.loops_over_work_items,
            guesses_uniformity: quirks.loops_over_work_items,
            loads_late: quirks.loads_late,
            native_math: is_gpu && source.text.has_fast_math(),
            has_views: arrangement.has_views,
            has_aliases: arrangement.has_aliases,
            state: state.as_ref().map(|state| state.layout.clone()),
            sanitizing: kernel.sanitizing(arrangement),
        };
        let mut printed = Printed::new(kernel.checked.clone(), &target, guards);
        let (text, hidden) = (std::mem::take(&mut printed.text), printed.hidden.clone());
        tracing::debug!(kernel = %original.name, %text, "a kernel was printed");
        let about = |error: crate::error::Error| {
            error.about(format_args!(
                "the printed form of kernel `{}`",
                original.name
            ))
        };
        let program = source
            .build_printed(device, &original.name, &text, launches)
            .map_err(about)?;
        let shadows = target.sanitizing.iter().flat_map(sanitizer::parameters);
        let parameters = original.parameters.iter().cloned().chain(shadows).collect();
        let entry = Entry::new(&program, Printed::ENTRY.into(), parameters).map_err(about)?;
        // The ring is the one more.
        let mut entry = entry.remembering_arguments(hidden.len() + 1);
        entry.name = original.name.clone();
        // The sanitizer tells work-items apart by their groups.
        entry.may_split = kernel.checked.is_splittable() && target.sanitizing.is_none();
        let (own, theirs) = (*entry.limits_at(index)?, original.limits_at(index)?);
        let explainer = printed.can_fault().then(|| Explainer {
            name: original.name.to_string(),
            lines: source.text.listing.clone(),
            printed,
        });
        Ok(Self {
            limits: KernelLimits {
                max_group_size: own.max_group_size.min(theirs.max_group_size),
                local_memory: own.local_memory.max(theirs.local_memory),
                ..own
            },
            entry,
            hidden,
            state,
            explainer: explainer.map(|explainer| Arc::new(explainer) as _),
        })
    }

    /// The same launch, of this variant. If that is sanitized, the arguments must end in its shadows.
    #[inline]
    pub(super) fn take_over<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        let hidden = HiddenArgs {
            parameters: &self.hidden,
            state: self.state.as_ref().and_then(|state| state.buffer.region()),
        };
        Launch {
            entry: &self.entry,
            // A printed kernel follows no pointer that the host has stored.
            args: &launch.args[..self.entry.parameters.len()],
            may_split: self.entry.may_split,
            hidden: Some(hidden),
            guards: self.explainer.as_ref(),
            ..launch
        }
    }
}

struct Explainer {
    name: String,
    lines: Arc<Listing>,
    printed: Printed,
}

impl Explain for Explainer {
    fn explain(&self, record: &FaultRecord, dimensions: usize) -> Fault {
        match self.printed.explain(record) {
            Some(Explanation::Fault(violation)) => {
                (self.lines).fault(&self.name, violation, |own| own.reported(dimensions))
            }
            Some(Explanation::Finding(finding)) => {
                self.lines.finding(&self.name, finding, dimensions)
            }
            None => {
                let message = format!(
                    "kernel `{}` faulted, and its record has been overwritten",
                    self.name
                );
                Fault::new(ErrorKind::OutOfBounds, &self.name, ("", 0), [0; 3], message)
            }
        }
    }
}

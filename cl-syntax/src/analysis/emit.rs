//! Turns what running a kernel found into a table's checks, or into the reason why there are none.

use super::bound::Bounder;
use super::logic::Context;
use super::machine::Findings;
use super::obligation::{Fault, Goal, Obligation};
use super::origin::Origins;
use super::program::Register;
use super::state::{Home, Object};
use super::term::{Map, Term, Terms};
use crate::body::{Result, refuse};
use crate::table::{
    Complaint, Draft, INFINITY, Input, Interval, MAX_STEPS, Numbers, Operator, Property, Step,
};
use crate::{AddressSpace, Diagnostic, Kernel, Span, Unit};

/// What the checks of one kernel are made from.
pub(super) struct Emitter<'a> {
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub params: &'a [String],
    pub objects: &'a [Object],
    pub found: &'a Findings,
}

fn reject<T>(span: Span, (message, fix): (String, &str)) -> Result<T> {
    Err(Box::new(Diagnostic::new(message).label(span, fix)))
}

const DIVERGENT: &str = "a barrier depends on this, and work-items of one group can disagree on it";

impl Emitter<'_> {
    /// Fills in the program and the checks of `draft`.
    pub fn emit(&self, terms: &mut Terms, origins: &mut Origins, draft: &mut Draft) -> Result<()> {
        let obligations = self.obligations(origins)?;
        // A table that is too large gets a second try with coarser bounds.
        for reach in [2, 1] {
            let mut bounder = Bounder::new(terms, reach);
            let (mut checks, mut complaints, mut seen) = (Vec::new(), Vec::new(), Map::default());
            for obligation in &obligations {
                if let Some(check) = self.check(&mut bounder, obligation)?
                    && seen.insert(check, ()).is_none()
                {
                    checks.push(check);
                    complaints.push(self.complaint(obligation));
                }
            }
            let sizes = self.found.private.iter();
            let private = sizes.fold(Term::ZERO, |sum, &size| bounder.terms.add(sum, size));
            checks.push([bounder.bound_at(private, Context::ROOT); 3]);
            let Some((steps, eager_steps, mut checks)) = bounder.program.finish(&checks) else {
                continue;
            };
            draft.private_bytes = checks.pop().map_or(0, |check| check.value);
            for step in &steps {
                match step {
                    Step::Input(Input::WorkItem(query, _)) => {
                        draft.traits.needs_group |= query.depends_on_group()
                    }
                    Step::Input(Input::Param(index)) => {
                        draft.names.push(self.params[usize::from(*index)].clone())
                    }
                    Step::Input(input @ Input::Value { .. }) => {
                        draft.names.push(self.found.names[input].clone())
                    }
                    _ => {}
                }
            }
            (draft.steps, draft.eager_steps) = (steps, eager_steps);
            draft.checks = checks.into_iter().zip(complaints).collect();
            return Ok(());
        }
        refuse(
            self.kernel.span,
            format!("checking this kernel would take over {MAX_STEPS} steps"),
        )
    }

    /// The obligations that must be met, accesses first, since their errors say the most.
    fn obligations(&self, origins: &mut Origins) -> Result<Vec<Obligation>> {
        let mut all = self.found.obligations.clone();
        for hazard in origins.demanded_hazards() {
            all[hazard].is_needed = true;
        }
        all.retain(|obligation| obligation.is_needed);
        all.sort_by_key(|obligation| match obligation.goal {
            Goal::Never(_, Fault::Unset(_)) => 2,
            Goal::Within(..) => 1,
            _ => 0,
        });
        if !self.found.barriers.is_empty() {
            let varies = origins.varying();
            for &(split, context, _) in self.found.barriers.iter().filter(|b| varies(b.0.origin)) {
                if !split.is_plain {
                    return reject(
                        split.span,
                        (DIVERGENT.into(), "let all of them reach the barrier"),
                    );
                }
                let (goal, span) = (Goal::Agreed(split.sides.0, split.sides.1), split.span);
                all.push(Obligation {
                    goal,
                    context,
                    span,
                    is_needed: true,
                });
            }
        }
        // An optimiser may fold a load of what is never stored into an undefined value.
        let unwritten = self.found.reads.iter().filter(|(id, _)| {
            let object = &self.objects[id.0 as usize];
            (object.home, object.space) == (Home::Shared, AddressSpace::Local)
                && !self.found.writes.contains_key(id)
        });
        match unwritten.min_by_key(|read| read.1) {
            Some((id, &span)) => {
                let name = &self.unit[self.objects[id.0 as usize].name];
                refuse(span, format!("`{name}` is read but never written"))
            }
            None => Ok(all),
        }
    }

    /// The registers `value`, `allowed` and `reached`, unless the obligation is always met.
    fn check(
        &self,
        bounder: &mut Bounder,
        obligation: &Obligation,
    ) -> Result<Option<[Register; 3]>> {
        let context = obligation.context;
        let mut room = |value: Term, limit: Term, size: u64| {
            let (limit, size) = (
                bounder.bound_at(limit, Context::ROOT),
                bounder.program.point(size.into()),
            );
            (
                bounder.bound_at(value, context),
                bounder.program.apply(Operator::Room, limit, size),
            )
        };
        let (value, allowed) = match obligation.goal {
            Goal::Access {
                object,
                offset,
                size,
                ..
            } => room(offset, self.objects[object.0 as usize].size, size),
            Goal::Index { index, length } => room(index, length, 1),
            Goal::Coordinate {
                image, axis, value, ..
            } => {
                let (limit, one) = (
                    bounder.program.input(Input::Property(axis, image)),
                    bounder.program.point(1),
                );
                (
                    bounder.bound_at(value, context),
                    bounder.program.apply(Operator::Room, limit, one),
                )
            }
            Goal::Aligned {
                object,
                offset,
                align,
            } => {
                let object = &self.objects[object.0 as usize];
                let mut zeros = bounder.low_zeros(offset, 6);
                let is_never = bounder
                    .program
                    .as_constant(zeros)
                    .is_some_and(|z| z.low < align.ilog2().into());
                if let (Home::Argument(index), true) =
                    (object.home, object.align < align && !is_never)
                {
                    let address = bounder
                        .program
                        .input(Input::Property(Property::Address, index));
                    let own = bounder.program.apply(Operator::LowZeros, address, address);
                    zeros = bounder.program.apply(Operator::Min, zeros, own);
                }
                (
                    zeros,
                    bounder
                        .program
                        .constant(Interval::new(align.ilog2().into(), INFINITY)),
                )
            }
            Goal::Within(term, range, _) => (
                bounder.bound_at(term, context),
                bounder.program.constant(range),
            ),
            Goal::Never(cond, _) => (
                bounder.possible_at(cond, context),
                bounder.program.constant(Interval::EMPTY),
            ),
            Goal::Agreed(yes, no) => {
                let (yes, no) = (bounder.reached(yes), bounder.reached(no));
                (
                    bounder.both(yes, no),
                    bounder.program.constant(Interval::EMPTY),
                )
            }
        };
        let (range, limit) = (
            bounder.program.range(value),
            bounder.program.as_limit(allowed),
        );
        if range.within(limit.unwrap_or(Interval::EMPTY)) {
            return Ok(None);
        }
        let reached = bounder.reached(context);
        if bounder.program.range(reached).is_empty() {
            return Ok(None);
        }
        let is_constant = bounder.program.as_constant(value).is_some();
        let loose = bounder.program.loose(value);
        let widest = bounder.program.range(allowed);
        let is_loose = (loose.low && range.low < widest.low)
            || (loose.high && (limit.is_none() || range.high > widest.high));
        let is_hopeless = match obligation.goal {
            _ if is_constant && limit.is_some() => true,
            Goal::Never(_, Fault::ZeroDivisor(divisor)) => {
                let divisor = bounder.bound_at(divisor, context);
                bounder.program.loose(divisor).low && bounder.program.loose(divisor).high
            }
            Goal::Never(..) | Goal::Agreed(..) | Goal::Aligned { .. } => false,
            _ => is_loose,
        };
        match is_hopeless {
            true => reject(obligation.span, self.reason(obligation.goal, is_loose)),
            false => Ok(Some([value, allowed, reached])),
        }
    }

    fn name(&self, object: super::state::ObjectId) -> &str {
        &self.unit[self.objects[object.0 as usize].name]
    }

    fn argument(&self, index: u16) -> &str {
        &self.unit[self.kernel.params[usize::from(index)].name]
    }

    /// Why no launch could meet a goal, and what to do about it.
    fn reason(&self, goal: Goal, is_loose: bool) -> (String, &'static str) {
        let guard = "test it against a length, or clamp it";
        let unbounded = |what: String| match is_loose {
            true => (format!("{what} depends on data that nothing bounds"), guard),
            false => (format!("{what} can be out of bounds"), guard),
        };
        match goal {
            Goal::Access { object, .. } => {
                unbounded(format!("the index into `{}`", self.name(object)))
            }
            Goal::Index { .. } => unbounded("this array's index".into()),
            Goal::Coordinate { image, .. } => {
                unbounded(format!("a coordinate in `{}`", self.argument(image)))
            }
            Goal::Aligned { object, align, .. } => (
                format!(
                    "this pointer into `{}` may not be aligned to {align} bytes",
                    self.name(object)
                ),
                "use `vloadn` and `vstoren`",
            ),
            Goal::Within(_, _, limit) => limit.reason(),
            Goal::Agreed(..) => (DIVERGENT.into(), "let all of them reach the barrier"),
            Goal::Never(_, fault) => {
                let (action, fix) = self.fault(fault);
                (format!("this can {action}"), fix)
            }
        }
    }

    /// What the kernel can do, and how to prevent it.
    fn fault(&self, fault: Fault) -> (String, &'static str) {
        let (action, fix) = match fault {
            Fault::ZeroDivisor(_) => ("divide by zero", "test the divisor first"),
            Fault::QuotientOverflow => (
                "divide the least integer by -1",
                "test that the divisor is positive",
            ),
            Fault::ClampOrder => (
                "call `clamp` with its limits reversed",
                "use `min` and `max`",
            ),
            Fault::Null => ("follow a null pointer", "test the pointer first"),
            Fault::Sampler {
                has_int_coordinates: true,
            } => (
                "read at integer coordinates through a sampler that filters, normalises or repeats",
                "use another sampler",
            ),
            Fault::Sampler { .. } => (
                "read at float coordinates through a sampler that does not keep them in the image",
                "use a sampler that clamps",
            ),
            Fault::Unset(name) => {
                return (
                    format!("read `{}` before it has a value", &self.unit[name]),
                    "initialise it",
                );
            }
            Fault::NoReturn(name) => {
                return (
                    format!("reach the end of `{}` without a value", &self.unit[name]),
                    "return one",
                );
            }
            Fault::Format { image, function } => {
                let (image, function) = (self.argument(image), &self.unit[function]);
                return (
                    format!("call `{function}` on `{image}`, whose format does not suit it"),
                    "the suffix `f` or `h` is for float and normalised channels, `i` for signed \
                     integers and `ui` for unsigned ones",
                );
            }
        };
        (action.into(), fix)
    }

    /// What follows "kernel `k` can" when the check of an obligation fails.
    fn complaint(&self, obligation: &Obligation) -> Complaint<String> {
        let location = self.unit.sources.locate(obligation.span);
        let place = format!("({}:{})", location.file, location.line);
        let verb = |writes: bool| if writes { "write" } else { "read" };
        let plain = |action: String| {
            (
                Numbers::None,
                format!("{action} {place}"),
                String::new(),
                "",
            )
        };
        let (numbers, before, between, after) = match obligation.goal {
            Goal::Access { object, writes, .. } => {
                let (name, size) = (
                    self.name(object),
                    self.objects[object.0 as usize].element_size,
                );
                let numbers = Numbers::Elements(size.clamp(1, u32::MAX.into()) as u32);
                let between = format!("]` {place}, but `{name}` holds ");
                (
                    numbers,
                    format!("{} `{name}[", verb(writes)),
                    between,
                    " elements",
                )
            }
            Goal::Index { .. } => (
                Numbers::Count,
                "use the index ".into(),
                format!(" {place} in an array of "),
                " elements",
            ),
            Goal::Coordinate {
                image,
                axis,
                writes,
                ..
            } => {
                let (coordinate, size) = match axis {
                    Property::Width => ("x =", "width"),
                    Property::Height => ("y =", "height"),
                    _ => ("z =", "depth"),
                };
                let before = format!(
                    "{} `{}` at {coordinate} ",
                    verb(writes),
                    self.argument(image)
                );
                (
                    Numbers::Count,
                    before,
                    format!(" {place}, but its {size} is "),
                    "",
                )
            }
            Goal::Within(_, _, limit) => {
                let (before, after) = limit.texts();
                (Numbers::Value, before, format!(" {place}, {after}"), "")
            }
            Goal::Aligned { object, align, .. } => plain(format!(
                "make a pointer into `{}` that is not aligned to {align} bytes",
                self.name(object)
            )),
            Goal::Agreed(..) => {
                plain("have only some work-items of a group reach a barrier, after a branch".into())
            }
            // The host chose the sampler or the format, so it can act on the advice.
            Goal::Never(_, fault @ (Fault::Sampler { .. } | Fault::Format { .. })) => {
                let (action, fix) = self.fault(fault);
                let text = format!("{action} {place}; {fix}");
                (Numbers::None, text, String::new(), "")
            }
            Goal::Never(_, fault) => plain(self.fault(fault).0),
        };
        Complaint {
            numbers,
            texts: [before, between, after.into()],
        }
    }
}

//! A unit with its bodies typed on demand: where a safe launch starts.

use std::collections::HashSet;

use crate::analysis::{Checked, on_large_stack};
use crate::body::Bodies;
use crate::lex::symbol::kw;
use crate::model::types::{AddressSpace, TypeKind};
use crate::model::unit::{Unit, Variable};
use crate::print::{self, State};
use crate::source::Sources;
use crate::source::diagnostic::Diagnostic;

/// A diagnostic that no longer needs its sources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// What is wrong, in one line.
    pub message: String,
    /// The same with its place and an excerpt.
    pub rendered: String,
    /// The file and the line that it is about, if it has a place.
    pub place: Option<(String, u32)>,
}

impl Reason {
    /// Renders `diagnostic`, which is about `sources`.
    pub fn new(diagnostic: &Diagnostic, sources: &Sources) -> Reason {
        let location = diagnostic
            .labels
            .first()
            .map(|label| sources.locate(label.span));
        Reason {
            message: diagnostic.message.clone(),
            rendered: diagnostic.render(sources),
            place: location.map(|location| (location.file.into(), location.line)),
        }
    }
}

/// A unit without errors. Each of its functions is typed once, when a kernel first needs it.
pub struct Module {
    unit: Unit,
    bodies: Bodies,
}

impl Module {
    /// Takes a unit that has no errors.
    pub fn new(unit: Unit) -> Module {
        let bodies = Bodies::new(&unit);
        Module { unit, bodies }
    }

    /// What the source declares.
    pub fn unit(&self) -> &Unit {
        &self.unit
    }

    /// Gives the unit back.
    pub fn into_unit(self) -> Unit {
        self.unit
    }

    /// The kernel at `index` in [`Unit::kernels`], or why it can have no safe launch.
    pub fn kernel(&mut self, index: usize) -> Result<Checked, Reason> {
        on_large_stack(|| self.check(index))
    }

    /// For each kernel in order, why it cannot be typed, if it cannot. Unlike [`kernel`](Self::kernel),
    /// this looks at a function once however many kernels call it.
    pub fn refusals(&mut self) -> Vec<Option<Reason>> {
        let count = self.unit.kernels.len();
        let refusal = |index: usize| {
            let function = self.unit.kernels[index].function;
            let error = self.bodies.reach(&mut self.unit, function).err()?;
            Some(Reason::new(&error, &self.unit.sources))
        };
        on_large_stack(|| (0..count).map(refusal).collect())
    }

    /// What every compiler must reject in the bodies, even of functions that no kernel calls. There
    /// is one for each mistake, up to [`limits::ERRORS`](crate::limits::ERRORS).
    ///
    /// What a vendor, a device or another value of a `param` may allow is left out.
    pub fn mistakes(&mut self) -> Vec<Diagnostic> {
        on_large_stack(|| self.bodies.mistakes(&mut self.unit))
    }

    /// The first construct in `unit` that clang accepts, but that Mesa's translation of its output
    /// crashes on or gets wrong. The unit may have errors.
    pub fn hazard(mut unit: Unit) -> Option<Reason> {
        let found = on_large_stack(|| Bodies::new(&unit).hazard(&mut unit))?;
        Some(Reason::new(&found, &unit.sources))
    }

    /// For each kernel in order, what `keep` makes of [`kernel`](Self::kernel).
    pub fn map_kernels<T: Send>(
        &mut self,
        mut keep: impl FnMut(usize, Result<Checked, Reason>) -> T + Send,
    ) -> Vec<T> {
        on_large_stack(|| {
            (0..self.unit.kernels.len())
                .map(|index| keep(index, self.check(index)))
                .collect()
        })
    }

    fn check(&mut self, index: usize) -> Result<Checked, Reason> {
        let function = self.unit.kernels[index].function;
        if let Some(error) = self.unit.refused.get(&function) {
            return Err(Reason::new(error, &self.unit.sources));
        }
        let checked = self
            .bodies
            .load(&mut self.unit, function)
            .and_then(Checked::new);
        checked.map_err(|error| Reason::new(&error, &self.unit.sources))
    }

    /// The layout of the variables that keep their values between launches. If a kernel that cannot
    /// be printed may use them too, they must stay where the driver keeps them: that is the error.
    pub fn state(&mut self) -> Result<State, Reason> {
        on_large_stack(|| {
            for index in 0..self.unit.kernels.len() {
                if let (true, Err(reason)) = (self.may_use_state(index), self.check(index)) {
                    return Err(reason);
                }
            }
            Ok(print::state(&self.bodies.state(&mut self.unit)))
        })
    }

    /// Whether a kernel, or a function that it names, names a variable that outlives a launch.
    fn may_use_state(&self, index: usize) -> bool {
        let unit = &self.unit;
        let is_state = |variable: &&Variable| {
            variable.ty.qualifiers.space != Some(AddressSpace::Constant)
                && variable.ty.kind != TypeKind::Sampler
        };
        let state: HashSet<_> = unit
            .variables
            .iter()
            .filter(is_state)
            .map(|variable| variable.name)
            .collect();
        let (mut pending, mut seen) = (vec![unit.kernels[index].name], HashSet::new());
        while let Some(name) = pending.pop() {
            if name == kw::STATIC || state.contains(&name) {
                return true;
            }
            for body in self
                .bodies
                .declarations(name)
                .iter()
                .filter_map(|&id| unit[id].body)
            {
                let words = unit.tokens[body.start..body.end]
                    .iter()
                    .map(|token| token.text);
                pending.extend(words.filter(|&word| seen.insert(word)));
            }
        }
        false
    }
}

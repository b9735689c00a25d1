//! Judges a launch that is written as text, without a driver.
//!
//! A launch is `ARGUMENTS | RANGE`. An argument is a number, `[n]` for a buffer of `n` elements or
//! `null`. The range is `8,8`, then perhaps `/ 4,4` for the group and `@ 2,0` for the offset.

use std::sync::Arc;

use cl_syntax::{
    Checked, Guards, Input, Interval, LaunchInput, Memory, Module, Options, Printed, Property,
    Prover, Reason, Target, TypeKind, Unit, Verdict, WorkItem,
};

#[track_caller]
pub fn module(source: &str) -> Module {
    let inputs = [Input::text("k.cl", source)];
    let unit = cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
    let errors: Vec<String> = unit
        .errors
        .iter()
        .map(|e| e.render(&unit.sources))
        .collect();
    assert!(errors.is_empty(), "{}", errors.concat());
    Module::new(unit)
}

/// What comes of a launch.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// It runs, and cannot fault.
    Bare,
    /// It runs with a guard or a vote.
    Guarded,
    Refused(String),
}

/// The first kernel of a source.
pub struct Kernel {
    unit: Unit,
    pub checked: Arc<Checked>,
    pub prover: Prover,
}

impl Kernel {
    #[track_caller]
    pub fn new(source: &str) -> Result<Kernel, Reason> {
        let mut module = module(source);
        let checked = Arc::new(module.kernel(0)?);
        Ok(Kernel {
            unit: module.into_unit(),
            prover: Prover::new(checked.clone()),
            checked,
        })
    }

    pub fn print(&self, guards: &Guards) -> Printed {
        Printed::new(self.checked.clone(), &Target::default(), guards)
    }

    pub fn judge(&self, launch: &str) -> Outcome {
        let guards = match self.prover.judge(|input| self.answer(launch, input)) {
            Verdict::Usual => self.prover.usual().clone(),
            Verdict::Guarded(guards) => guards,
            Verdict::Refused(violation) => return Outcome::Refused(violation.foreseen()),
        };
        match self.print(&guards).can_fault() {
            true => Outcome::Guarded,
            false => Outcome::Bare,
        }
    }

    fn answer(&self, launch: &str, input: LaunchInput) -> Option<Interval> {
        let (arguments, range) = launch.split_once('|').expect("a launch has a range");
        let (range, offset) = range.split_once('@').unwrap_or((range, "0"));
        let (global, local) = range.split_once('/').unwrap_or((range, "1"));
        let argument = |index: u16| arguments.split_whitespace().nth(index.into());
        let number = |text: &str| text.trim_matches(['[', ']', ' ']).parse().unwrap_or(0);
        Some(Interval::point(match input {
            LaunchInput::WorkItem(query, axis) => {
                let at =
                    |list: &str, default| list.split(',').nth(axis.into()).map_or(default, number);
                let (size, group, offset) = (at(global, 1), at(local, 1), at(offset, 0));
                match query {
                    WorkItem::GlobalId => return Some(Interval::new(offset, offset + size - 1)),
                    WorkItem::LocalId => return Some(Interval::new(0, group - 1)),
                    WorkItem::GroupId => return Some(Interval::new(0, size / group - 1)),
                    WorkItem::GlobalSize => size,
                    WorkItem::GlobalOffset => offset,
                    WorkItem::Groups => size / group,
                    WorkItem::LocalSize => group,
                    WorkItem::Dimensions => global.split(',').count() as i128,
                }
            }
            // The lanes of a vector, or the members of a struct, are separated by commas.
            LaunchInput::Value {
                argument: index,
                offset,
                size,
                ..
            } => number(
                argument(index)?
                    .split(',')
                    .nth((offset / u16::from(size)).into())?,
            ),
            LaunchInput::Property(Property::Bytes, index) => {
                number(argument(index)?) * self.element_size(index)?
            }
            LaunchInput::Property(Property::Address, _) => 128,
            _ => return None,
        }))
    }

    fn element_size(&self, index: u16) -> Option<i128> {
        let (types, params) = (&self.unit.types, &self.unit.kernels[0].params);
        match params[usize::from(index)].ty.kind {
            TypeKind::Pointer(pointee) => Some(types.layout(types[pointee])?.size.into()),
            _ => None,
        }
    }
}

/// Runs a file of cases. Each is a kernel's source, followed by lines that start with `=>`:
///
/// - `=> admit LAUNCH`: it runs with no guard.
/// - `=> exact LAUNCH`: the same, but not if any buffer is one element shorter.
/// - `=> guard LAUNCH`: it runs with a guard or a vote.
/// - `=> refuse LAUNCH`, which may end in `# part of the error`.
/// - `=> reject TEXT`: the kernel has no `launch`, for a reason that holds this text.
#[track_caller]
pub fn check_file(text: &str) {
    let mut failures = Vec::new();
    for case in text.split("\n\n") {
        let (source, verdicts) = case.split_once("\n=> ").expect("a case has a verdict");
        let kernel = Kernel::new(source);
        for verdict in verdicts.split("\n=> ") {
            if let Err(problem) = check(&kernel, verdict.trim()) {
                failures.push(format!("{source}\n=> {verdict}\n{problem}\n"));
            }
        }
    }
    assert!(
        failures.is_empty(),
        "{} failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

fn check(kernel: &Result<Kernel, Reason>, verdict: &str) -> Result<(), String> {
    let (word, rest) = verdict.split_once(' ').expect("a verdict has an operand");
    let kernel = match (kernel, word) {
        (Err(reason), "reject") if reason.message.contains(rest) => return Ok(()),
        (Err(reason), _) => return Err(reason.rendered.clone()),
        (Ok(_), "reject") => return Err("it has a launch".into()),
        (Ok(kernel), _) => kernel,
    };
    let (launch, wanted) = rest.split_once(" # ").unwrap_or((rest, ""));
    match (kernel.judge(launch), word) {
        (Outcome::Refused(complaint), "refuse") if complaint.contains(wanted) => return Ok(()),
        (Outcome::Bare, "admit") | (Outcome::Guarded, "guard") => return Ok(()),
        (Outcome::Bare, "exact") => {}
        (outcome, _) => return Err(format!("{outcome:?}")),
    }
    for (at, _) in launch.match_indices('[') {
        let (length, after) = launch[at + 1..]
            .split_once(']')
            .expect("a bracket is closed");
        let length: u64 = length.parse().expect("a length is a number");
        let shorter = format!("{}[{}]{after}", &launch[..at], length - 1);
        if kernel.judge(&shorter) == Outcome::Bare {
            return Err(format!("admitted: {shorter}"));
        }
    }
    Ok(())
}

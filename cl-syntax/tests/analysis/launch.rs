//! Evaluates a kernel's table on a launch that is written as text, without a driver.
//!
//! A launch is `ARGUMENTS | RANGE`. An argument is a number, `[n]` for a buffer of `n` elements or
//! `null`. The range is `8,8`, then perhaps `/ 4,4` for the group and `@ 2,0` for the offset.

use cl_syntax::table::{Case, Failure, Input, Interval, Property, Quick, WorkItem};
use cl_syntax::{KernelAnalysis, Memory, Options, TypeKind, Unit};

/// The first kernel of a source.
pub struct Kernel {
    source: String,
    unit: Unit,
    pub analysis: KernelAnalysis,
}

impl Kernel {
    #[track_caller]
    pub fn new(source: &str) -> Kernel {
        let inputs = [cl_syntax::Input::text("k.cl", source)];
        let parse = |options: &Options| cl_syntax::parse(&inputs, options, &Memory::default());
        let mut unit = parse(&Options::default());
        assert!(
            unit.errors.is_empty(),
            "{}",
            unit.errors[0].render(&unit.sources)
        );
        let mut analysis = cl_syntax::analyze(&mut unit, &Options::default(), &parse);
        let (source, analysis) = (source.into(), analysis.kernels.remove(0));
        Kernel {
            source,
            unit,
            analysis,
        }
    }

    pub fn case(&self) -> Case<'_> {
        Case::all(&self.analysis.table)
            .next()
            .expect("a table has a case")
    }

    /// Why the launch is refused, if it is.
    pub fn complaint(&self, launch: &str) -> Option<String> {
        let (arguments, range) = launch.split_once('|').expect("a launch has a range");
        let (range, offset) = range.split_once('@').unwrap_or((range, "0"));
        let (global, local) = range.split_once('/').unwrap_or((range, "1"));
        let arguments: Vec<&str> = arguments.split_whitespace().collect();
        let number = |text: &str| {
            text.trim_matches(['[', ']', ' '])
                .parse::<i128>()
                .unwrap_or(0)
        };
        let answer = |input| {
            Some(Interval::point(match input {
                Input::WorkItem(query, axis) => {
                    let at = |list: &str, default| {
                        list.split(',').nth(axis.into()).map_or(default, number)
                    };
                    let (size, group, offset) = (at(global, 1), at(local, 1), at(offset, 0));
                    match query {
                        WorkItem::GlobalId => {
                            return Some(Interval::new(offset, offset + size - 1));
                        }
                        WorkItem::LocalId => return Some(Interval::new(0, group - 1)),
                        WorkItem::GroupId => return Some(Interval::new(0, size / group - 1)),
                        WorkItem::GlobalSize => size,
                        WorkItem::GlobalOffset => offset,
                        WorkItem::Groups => size / group,
                        WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => group,
                        WorkItem::Dimensions => global.split(',').count() as i128,
                    }
                }
                // The lanes of a vector, or the members of a struct, are separated by commas.
                Input::Value {
                    argument,
                    offset,
                    size,
                    ..
                } => {
                    let mut parts = arguments[usize::from(argument)].split(',');
                    number(parts.nth((offset / u16::from(size)).into())?)
                }
                Input::Property(Property::Bytes, index) => {
                    number(arguments[usize::from(index)]) * self.element_size(index)?
                }
                Input::Property(Property::Present, index) => {
                    (arguments[usize::from(index)] != "null").into()
                }
                Input::Property(Property::Address, _) => 128,
                _ => return None,
            }))
        };
        let verdict = self.case().check(answer);
        if let Some(bytes) = Quick::new(&self.case()).and_then(|quick| quick.check(answer)) {
            assert_eq!(verdict, Ok(bytes), "{launch} in {}", self.source);
        }
        match verdict {
            Ok(_) => None,
            Err(Failure::Check {
                index,
                value,
                limit,
            }) => Some(self.case().complaint(index, value, limit)),
            Err(other) => panic!("{other:?} for {launch} in {}", self.source),
        }
    }

    fn element_size(&self, index: u16) -> Option<i128> {
        let TypeKind::Pointer(pointee) = self.unit.kernels[0].params[usize::from(index)].ty.kind
        else {
            return None;
        };
        Some(
            self.unit
                .types
                .layout(self.unit.types[pointee])?
                .size
                .into(),
        )
    }
}

/// Runs a file of cases. Each is a kernel's source, followed by lines that start with `=>`:
///
/// - `=> exact LAUNCH`: it is admitted, and refused if any buffer is one element shorter.
/// - `=> admit LAUNCH` and `=> refuse LAUNCH`, where the latter may end in `# part of the error`.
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

fn check(kernel: &Kernel, verdict: &str) -> Result<(), String> {
    let (word, rest) = verdict.split_once(' ').expect("a verdict has an operand");
    match (&kernel.analysis.refusal, word) {
        (Some(reason), "reject") if reason.message.contains(rest) => return Ok(()),
        (Some(reason), _) => return Err(reason.rendered.clone()),
        (None, "reject") => return Err("it has a launch".into()),
        (None, _) => {}
    }
    let (launch, wanted) = rest.split_once(" # ").unwrap_or((rest, ""));
    match (kernel.complaint(launch), word) {
        (Some(complaint), "refuse") if complaint.contains(wanted) => return Ok(()),
        (Some(complaint), _) => return Err(format!("refused: {complaint}")),
        (None, "admit") => return Ok(()),
        (None, "exact") => {}
        (None, _) => return Err("admitted".into()),
    }
    for (at, _) in launch.match_indices('[') {
        let (length, after) = launch[at + 1..]
            .split_once(']')
            .expect("a bracket is closed");
        let length: u64 = length.parse().expect("a length is a number");
        let shorter = format!("{}[{}]{after}", &launch[..at], length - 1);
        if kernel.complaint(&shorter).is_none() {
            return Err(format!("admitted: {shorter}"));
        }
    }
    Ok(())
}

//! The ways in which a driver may preprocess a source, and how to learn which it took.
//!
//! A case of a table holds under an `#if` expression. The embedded source defines a *marker* kernel
//! when that expression is false, and the runtime uses the first case whose marker is absent.

use std::collections::VecDeque;
use std::fmt::Write;

use crate::{Conditional, DependencyKind, Embedded, FunctionId, Options, Punct, TokenRange, Unit};

/// The most times that a source is parsed again for other devices.
const READINGS: usize = 32;

/// The values that `__OPENCL_VERSION__` takes.
const VERSIONS: [&str; 5] = ["300", "120", "200", "210", "310"];

fn has_effect(conditional: &Conditional) -> bool {
    conditional.has_code || conditional.is_opaque || !conditional.uses.is_empty()
}

/// The conditionals that `is_wanted` picks and those that they rest on, in order.
fn with_inherited(unit: &Unit, is_wanted: impl Fn(&Conditional) -> bool) -> Vec<&Conditional> {
    let mut is_needed: Vec<bool> = unit.conditionals.iter().map(is_wanted).collect();
    for (index, conditional) in unit.conditionals.iter().enumerate().rev() {
        if is_needed[index] {
            conditional
                .inherits
                .iter()
                .for_each(|&earlier| is_needed[earlier] = true);
        }
    }
    let all = unit.conditionals.iter().zip(is_needed);
    all.filter_map(|(conditional, is_needed)| is_needed.then_some(conditional))
        .collect()
}

fn conjunction(conditionals: &[&Conditional]) -> String {
    let mut parts: Vec<&str> = conditionals.iter().map(|c| &*c.assumption).collect();
    parts.retain(|&part| part != "1");
    parts.sort_unstable();
    parts.dedup();
    match parts[..] {
        [only] => only.into(),
        _ => parts
            .iter()
            .map(|part| format!("({part})"))
            .collect::<Vec<_>>()
            .join(" && "),
    }
}

/// The `#if` expression under which the driver reads the `reached` functions as we do. It is empty
/// if the driver surely does.
pub(super) fn assumption(unit: &Unit, reached: &[FunctionId]) -> String {
    let is_elsewhere = |range: &TokenRange| {
        let index = unit
            .functions
            .partition_point(|f| f.tokens.start <= range.start);
        let id = FunctionId(index.saturating_sub(1));
        let body = unit.functions.get(id.0).and_then(|function| function.body);
        body.is_some_and(|body| body.start < range.start && range.end < body.end)
            && !reached.contains(&id)
    };
    let matters = |conditional: &Conditional| {
        // An arm with a stray brace could end the function that it is in.
        let mut depth = 0;
        let is_balanced = conditional.skipped.iter().all(|token| {
            depth += i32::from(token.is(Punct::LBrace)) - i32::from(token.is(Punct::RBrace));
            depth >= 0
        });
        conditional.is_opaque
            || (conditional.has_code && !(is_balanced && is_elsewhere(&conditional.tokens)))
            || !conditional.uses.iter().all(is_elsewhere)
    };
    conjunction(&with_inherited(unit, matters))
}

/// The source as it reads with the device macros that it tests set otherwise, fewest changes first.
pub(super) fn other_readings(
    unit: &Unit,
    options: &Options,
    reparse: &dyn Fn(&Options) -> Unit,
) -> Vec<Unit> {
    let mut seen = vec![conjunction(&with_inherited(unit, has_effect))];
    let mut pending = VecDeque::from(changes(unit, &options.device_macros));
    let (mut tried, mut readings) = (Vec::new(), Vec::new());
    while let Some(device_macros) = pending.pop_front().filter(|_| tried.len() < READINGS) {
        if tried.contains(&device_macros) {
            continue;
        }
        tried.push(device_macros.clone());
        let options = Options {
            device_macros,
            ..options.clone()
        };
        let reading = reparse(&options);
        let assumption = conjunction(&with_inherited(&reading, has_effect));
        if !seen.contains(&assumption) {
            seen.push(assumption);
            pending.extend(changes(&reading, &options.device_macros));
            readings.extend(Some(reading).filter(|reading| reading.errors.is_empty()));
        }
    }
    readings
}

type DeviceMacros = Vec<(String, Option<String>)>;

/// Each way to add to `given` one device macro that `unit` tests.
fn changes(unit: &Unit, given: &DeviceMacros) -> Vec<DeviceMacros> {
    let mut all = Vec::new();
    for dependency in with_inherited(unit, has_effect)
        .into_iter()
        .flat_map(|c| &c.depends)
    {
        let name = &unit[dependency.name];
        if dependency.kind != DependencyKind::Device || given.iter().any(|other| other.0 == name) {
            continue;
        }
        let values = match name {
            "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__" => VERSIONS.map(Some).to_vec(),
            _ if name.starts_with("__has_") => Vec::new(),
            _ => vec![(!dependency.defined).then_some("1")],
        };
        for value in values {
            let mut macros = given.clone();
            macros.push((name.into(), value.map(String::from)));
            macros.sort();
            all.push(macros);
        }
    }
    all
}

/// The assumptions that have a marker.
#[derive(Default)]
pub(super) struct Markers(Vec<String>);

impl Markers {
    /// The marker for an assumption, which is empty if that is.
    pub fn name(&mut self, assumption: &str) -> String {
        if assumption.is_empty() {
            return String::new();
        }
        let index = self.0.iter().position(|known| known == assumption);
        if index.is_none() {
            self.0.push(assumption.into());
        }
        marker(index.unwrap_or(self.0.len() - 1))
    }

    /// Puts the markers before the source, where none of its macros can touch them.
    pub fn prepend_to(&self, embedded: &mut Embedded) {
        let mut text = String::new();
        for (index, assumption) in self.0.iter().enumerate() {
            let name = marker(index);
            let _ = writeln!(
                text,
                "#if !({assumption})\n__kernel void {name}(void) {{}}\n#endif"
            );
        }
        let lines = text.matches('\n').count() as u32;
        embedded.lines.iter_mut().for_each(|run| run.start += lines);
        embedded
            .checks
            .iter_mut()
            .for_each(|check| check.line += lines);
        embedded.source_len += text.len();
        embedded.text.insert_str(0, &text);
    }
}

fn marker(index: usize) -> String {
    format!("cl_runtime_differs_{index}")
}

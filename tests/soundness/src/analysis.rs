//! Analyses a source at run time, as the macro does at compile time.

use cl_syntax::{Disk, Input, Options};

use crate::shrink::without_lines;
use crate::signature::Signature;

/// The most statements that are dropped from one kernel.
const REPAIRS: usize = 5;

/// The first kernel of a source, which has a safe launch.
pub struct Analysed {
    pub name: String,
    pub signature: Signature,
    /// What the driver must build.
    pub text: String,
    pub table: Vec<u8>,
}

/// Why a source cannot be tested.
pub enum Untested {
    /// The front end or the driver rejects it.
    Invalid(String),
    /// It has no safe launch.
    NoLaunch(String),
}

pub fn analyse(source: &str) -> Result<Analysed, Untested> {
    let (inputs, options) = ([Input::text("k.cl", source)], Options::default());
    let parse = |options: &Options| cl_syntax::parse(&inputs, options, &Disk);
    let mut unit = parse(&options);
    if let Some(error) = unit.errors.first() {
        return Err(Untested::Invalid(error.render(&unit.sources)));
    }
    let analysis = cl_syntax::analyze(&mut unit, &options, &parse);
    let Some(kernel) = analysis.kernels.into_iter().next() else {
        return Err(Untested::Invalid("there is no kernel".into()));
    };
    if let Some(reason) = kernel.refusal {
        return Err(Untested::NoLaunch(reason.rendered));
    }
    Ok(Analysed {
        name: unit[unit.kernels[0].name].to_owned(),
        signature: Signature::of(&unit, 0),
        text: analysis.embedded.text,
        table: kernel.table,
    })
}

/// `source` without the few statements that keep it from having a safe launch. `None` if it has
/// one already, or would need more than that.
pub fn repair(source: &str) -> Option<String> {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    for repairs in 0..=REPAIRS {
        let source = lines.join("\n");
        let reason = match analyse(&source) {
            Ok(_) => return (repairs > 0).then_some(source),
            Err(Untested::NoLaunch(reason)) => reason,
            Err(Untested::Invalid(_)) => return None,
        };
        let line: usize = reason
            .split_once("k.cl:")?
            .1
            .split(':')
            .next()?
            .parse()
            .ok()?;
        lines = without_lines(&lines, line - 1).into_iter().next()?;
    }
    None
}

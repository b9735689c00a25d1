//! Asks the front end what each kernel's body does.

use cl_syntax::{Disk, Embedded, Input, KernelAnalysis, Options, Reason, Unit};

/// What is known of one kernel's body in one variant. Reasons are rendered diagnostics.
pub struct Body {
    /// What the runtime checks a launch against.
    pub table: Vec<u8>,
    /// Why the kernel has no `launch`.
    pub refusal: Option<String>,
    /// For each parameter, why it cannot be `read_only`, if it cannot.
    pub writes: Vec<Option<String>>,
}

/// The text for the driver, and a [`Body`] for each of the unit's kernels, in order.
pub fn analyse(unit: &mut Unit, inputs: &[Input], options: &Options) -> (Embedded, Vec<Body>) {
    let reparse = |options: &Options| cl_syntax::parse(inputs, options, &Disk);
    let analysis = cl_syntax::analyze(unit, options, &reparse);
    let rendered = |reason: Option<Reason>| reason.map(|reason| reason.rendered);
    let body = |kernel: KernelAnalysis| Body {
        table: kernel.table,
        refusal: rendered(kernel.refusal),
        writes: kernel.writes.into_iter().map(rendered).collect(),
    };
    (
        analysis.embedded,
        analysis.kernels.into_iter().map(body).collect(),
    )
}

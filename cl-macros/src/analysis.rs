//! Asks the front end what each kernel's body does.

use cl_syntax::{Diagnostic, Embedded, Unit};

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
pub fn analyse(
    unit: &mut Unit,
    _inputs: &[cl_syntax::Input],
    _options: &cl_syntax::Options,
) -> (Embedded, Vec<Body>) {
    let unknown = |kernel: &cl_syntax::Kernel| {
        let reason = Diagnostic::new("its body is not understood").label(kernel.span, "");
        let reason = Some(reason.render(&unit.sources));
        Body {
            table: Vec::new(),
            writes: vec![reason.clone(); kernel.params.len()],
            refusal: reason,
        }
    };
    (unit.embed(), unit.kernels.iter().map(unknown).collect())
}

//! Asks the front end what each kernel's body does.

use cl_syntax::{Diagnostic, Module, Unit};

use crate::names::bare;
use crate::options::ReadOnly;

/// What is known of one kernel's body in one variant. Reasons are rendered diagnostics.
pub struct Body {
    /// Why the kernel has no `launch`.
    pub refusal: Option<String>,
    /// For each parameter that is said to be `read_only`, why it cannot be, if it cannot.
    pub writes: Vec<Option<String>>,
}

/// Types the bodies of a unit. Returns it with a [`Body`] for each of its kernels, in order, and
/// the mistakes that fail the module.
pub fn analyse(unit: Unit, read_only: &[ReadOnly]) -> (Unit, Vec<Body>, Vec<Diagnostic>) {
    let claims: Vec<_> = read_only
        .iter()
        .map(|claim| [&claim.kernel, &claim.parameter].map(bare))
        .collect();
    let claimed = |kernel: &cl_syntax::Kernel| -> Vec<bool> {
        let is_claimed = |name| {
            claims
                .iter()
                .any(|claim| *claim == [&unit[kernel.name], &unit[name]])
        };
        kernel
            .params
            .iter()
            .map(|param| is_claimed(param.name))
            .collect()
    };
    let claimed: Vec<_> = unit.kernels.iter().map(claimed).collect();
    let mut module = Module::new(unit);
    let mut bodies = Vec::new();
    for (index, (refusal, claimed)) in module.refusals().into_iter().zip(claimed).enumerate() {
        let checked = claimed.contains(&true).then(|| module.kernel(index));
        let writes = |(position, is_claimed): (usize, bool)| match checked.as_ref()? {
            _ if !is_claimed => None,
            Ok(checked) => checked.writes(position).map(|reason| reason.rendered),
            Err(reason) => Some(reason.rendered.clone()),
        };
        bodies.push(Body {
            writes: claimed.into_iter().enumerate().map(writes).collect(),
            refusal: refusal.map(|reason| reason.rendered),
        });
    }
    let mistakes = module.mistakes();
    (module.into_unit(), bodies, mistakes)
}

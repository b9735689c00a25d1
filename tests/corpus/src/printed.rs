//! Prints kernels as `launch` does, and has clang judge the text.

use std::sync::Arc;

use cl_syntax::{
    Guards, Module, Options, Printed, Prover, Reason, Sanitizer, Sanitizing, Target, Unit,
};

use crate::Clang;

/// For each kernel, its usual variant for a CPU, the one for views on a GPU that guards all, and that
/// with the sanitizer.
pub fn variants(unit: Unit) -> Vec<Result<[String; 3], Reason>> {
    let mut module = Module::new(unit);
    let state = module.state().map(Arc::new);
    let plain = Target {
        state: state.clone().ok(),
        ..Target::default()
    };
    let general = Target {
        is_gpu: true,
        has_views: true,
        has_aliases: true,
        ..plain.clone()
    };
    module.map_kernels(|_, kernel| {
        let kernel = Arc::new(kernel?);
        if let (true, Err(reason)) = (kernel.has_state(), &state) {
            return Err(reason.clone());
        }
        let prover = Prover::new(kernel.clone());
        let sanitized = Target {
            sanitizing: Some(Sanitizing {
                plan: Arc::new(Sanitizer::new(&kernel, general.has_aliases)),
                fits_local: true,
            }),
            ..general.clone()
        };
        let all = &Guards::all();
        let variants = [(&plain, prover.usual()), (&general, all), (&sanitized, all)];
        Ok(variants.map(|(target, guards)| Printed::new(kernel.clone(), target, guards).text))
    })
}

impl Clang {
    /// Checks that printed programs, whose source was read with `options`, draw no warning.
    pub fn check_printed(&self, texts: &[String], options: &Options) -> Result<(), String> {
        // Starting clang costs more than most kernels. Each name has one prefix, so a prefix for
        // each program lets them share a run.
        let renamed = |(index, text): (usize, &String)| {
            let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            String::from_iter(words.map(|word| match word.strip_prefix("k_") {
                Some(rest) => format!("k{index}_{rest}"),
                None => word.into(),
            }))
        };
        let batch: String = texts.iter().enumerate().map(renamed).collect();
        let std = format!("-cl-std={}", options.std.name());
        let target = match options.narrow_addresses {
            true => "spir",
            false => "spir64",
        };
        self.check(&batch, &["-Werror", &std, "-target", target])
    }
}

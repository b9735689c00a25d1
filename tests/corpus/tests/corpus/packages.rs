//! Every kernel, parameter, size and offset of Debian's packages, as clang sees them.

use cl_corpus::{Clang, Sample};
use cl_syntax::{Diagnostic, Disk, Input, Options};

/// Compares each sample, and returns how many kernels it compared and how many files we refuse.
fn compare(samples: &[Sample]) -> (usize, usize) {
    let clang = Clang::find().expect("clang found the samples");
    let refusals = cl_corpus::in_parallel(samples, |sample| {
        let (unit, path) = (sample.parse(), sample.path.display());
        assert_eq!(
            cl_corpus::describe(&unit),
            sample.kernels,
            "{path}\n{}",
            crate::errors(&unit)
        );
        let is_unportable = |error: &Diagnostic| error.message.contains("on the device");
        assert!(
            unit.errors.iter().all(is_unportable),
            "{path}\n{}",
            crate::errors(&unit)
        );
        if unit.errors.is_empty()
            && let Err(log) = clang.check(&unit.embed().text, &[])
        {
            panic!("clang rejects the embedded text of {path}:\n{log}");
        }
        !unit.errors.is_empty()
    });
    let kernels = samples.iter().map(|sample| sample.kernels.len()).sum();
    let refused = refusals
        .into_iter()
        .filter(|&is_refused| is_refused)
        .count();
    println!(
        "{} files, {kernels} kernels, {refused} files refused",
        samples.len()
    );
    (kernels, refused)
}

#[test]
fn applications_match_clang() {
    let Some(samples) = cl_corpus::application_samples() else {
        return;
    };
    let (kernels, refused) = compare(&samples);
    assert!(kernels >= 468, "only {kernels} kernels were compared");
    assert_eq!(refused, 0);
    for sample in samples {
        let unit = sample.parse();
        assert!(
            unit.skipped.is_empty(),
            "{}",
            unit.skipped[0].error.render(&unit.sources)
        );
    }
}

/// A few of these pass pointers or `size_t` in buffers. We refuse those, but read them as clang does.
#[test]
fn piglit_matches_clang() {
    let Some(samples) = cl_corpus::samples("piglit") else {
        return;
    };
    let (kernels, _) = compare(&samples);
    assert!(kernels >= 2000, "only {kernels} kernels were compared");
}

#[test]
#[ignore = "downloads a large package for one struct"]
fn mandelbulber_constants_match_clang() {
    let (Some(clang), Some(root)) = (
        Clang::find(),
        cl_packages::package_or_skip("mandelbulber2-data"),
    ) else {
        return;
    };
    let folder = root.join("usr/share/mandelbulber2/opencl");
    // The application joins its headers in this order, and sets these macros.
    let headers = [
        "defines_cl.h",
        "opencl_typedefs.h",
        "opencl_algebra.h",
        "common_params_cl.hpp",
        "image_adjustments_cl.h",
        "fractal_cl.h",
        "fractparams_cl.hpp",
        "fractal_sequence_cl.h",
        "input_data_structures.h",
    ];
    let mut source = String::from("#define OPENCL_KERNEL_CODE\n");
    source
        .extend(headers.map(|header| format!("#include \"{}\"\n", folder.join(header).display())));
    source += "kernel void render(constant sClInConstants *consts) {}\n";
    let path = crate::scratch("mandelbulber").join("render.cl");
    std::fs::write(&path, source).unwrap();

    let unit = cl_syntax::parse(&[Input::File(path.clone())], &Options::default(), &Disk);
    assert!(unit.errors.is_empty(), "{}", crate::errors(&unit));
    let ours = cl_corpus::describe(&unit);
    assert_eq!(ours, clang.kernels(&path, &[]).unwrap());
    assert!(ours[0].contains("-> struct of 57632 {"));
    clang.check(&unit.embed().text, &[]).unwrap();
    println!(
        "{} members, {} checks",
        ours[0].matches('@').count(),
        unit.embed().checks.len()
    );
}

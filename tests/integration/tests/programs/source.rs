use cl_runtime::{BuildOptions, ErrorKind, Program, ProgramBuilder, Version};
use cl_tests::{assert_refused, context, is_oclgrind, require};

use crate::{ANSWER, answer, build, two_devices};

fn storing(expression: &str) -> ProgramBuilder {
    Program::builder(&context()).source(format!(
        "kernel void answer(global int *out) {{ *out = {expression}; }}"
    ))
}

#[test]
fn several_sources_are_joined_on_lines_of_their_own() {
    let sources = [
        "#define SIX 6 // no newline",
        "",
        "\u{feff}int seven(void) { return 7; }",
        "kernel void answer(global int *out) { *out = SIX * seven(); }",
    ];
    let program = Program::from_sources(&context(), &sources, &BuildOptions::new()).unwrap();
    assert_eq!(answer(&program), 42);
    assert!(program.source().unwrap().unwrap().ends_with(sources[3]));
    assert_eq!(program.spirv().unwrap(), None);
}

#[test]
fn an_empty_source_has_no_kernels() {
    let context = context();
    let program = build(&context, "");
    assert_eq!(program.kernel_names().unwrap(), [""; 0]);
    assert_refused(
        program.kernel("f"),
        ErrorKind::InvalidInput,
        &["nor any other"],
    );
    assert_refused(
        Program::builder(&context).build(),
        ErrorKind::InvalidInput,
        &["one source"],
    );
}

#[test]
fn an_error_names_its_part_and_line() {
    let builder = Program::builder(&context())
        .define("A", 1)
        .define("B", 2)
        .source("typedef int one;\n");
    let bad = "\nkernel void f(global int *p) { *p = missing; }";
    assert_refused(
        builder.clone().source(bad).build(),
        ErrorKind::Build,
        &["<source 2>:2:37", "missing"],
    );
    assert_refused(
        builder.clone().named_source("my file.cl", bad).compile(),
        ErrorKind::Build,
        &["my file.cl:2:37"],
    );
    assert_refused(
        builder.source("a\0").build(),
        ErrorKind::InvalidInput,
        &["<source 2> contains a NUL at byte 1"],
    );
}

#[test]
fn a_define_stays_text() {
    let builder = storing("SUM + sizeof(TEXT) + SQUARE(3)")
        .define("SUM", 0)
        .define("SUM", "(1 + 2) /* -DX */")
        .define("TEXT", r#""-I \"a/*b\" c""#)
        .define("SQUARE(x)", "((x) * (x))");
    assert_eq!(answer(&builder.build().unwrap()), 3 + 12 + 9);
}

#[test]
fn a_define_cannot_reach_past_its_line() {
    for value in [
        "1\n#define B 2",
        "1\r2",
        "1 \\",
        "1 \\ ",
        "1 ??/",
        "1 /* open",
        "1 ??' 2 /*",
        "\"??/\" /*",
        "'\"' /*",
        "\0",
    ] {
        assert_refused(
            storing("A").define("A", value).build(),
            ErrorKind::InvalidInput,
            &["macro `A`"],
        );
    }
    for name in ["", "1A", "A B", "A=1", "A(x", "(x)", "A(x)(y)", "A\n", "é"] {
        assert_refused(
            storing("1").define(name, 1).build(),
            ErrorKind::InvalidInput,
            &["name for a macro"],
        );
    }
}

#[test]
fn headers_are_included_by_name() {
    let builder = Program::builder(&context())
        .define("SIX", 6)
        .header("six.h", "int six(void) { return SIX; }")
        .header("util/math.h", "#include \"six.h\"\n#define SEVEN 7")
        .source("#include \"util/math.h\"\nkernel void answer(global int *out) { *out = six() * SEVEN; }");
    let program = builder.build().unwrap();
    assert_eq!(answer(&program), 42);
    assert_eq!(
        program.kernel("answer").unwrap().arg_info().unwrap()[0].name(),
        "out"
    );

    let changed = builder
        .clone()
        .header("six.h", "int six(void) { return 1; }");
    assert_eq!(answer(&changed.build().unwrap()), 7);
    let broken = builder.header("six.h", "\n\nint six(void) { return nothing; }");
    assert_refused(broken.build(), ErrorKind::Build, &["six.h:3:24"]);
}

#[test]
fn a_header_is_named_by_a_relative_path() {
    for name in [
        "",
        "/a.h",
        "../a.h",
        "a/../b.h",
        "a//b.h",
        "a\\b.h",
        "a\0",
        &"a".repeat(256),
    ] {
        assert_refused(
            storing("1").header(name, "").build(),
            ErrorKind::InvalidInput,
            &["name for a header"],
        );
    }
}

#[test]
fn the_language_version_is_chosen() {
    for (version, number) in [(Version::new(1, 1), 110), (Version::new(1, 2), 120)] {
        let program = Program::builder(&context())
            .source("#ifndef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 110\n#endif")
            .source("kernel void answer(global int *out) { *out = __OPENCL_C_VERSION__; }");
        assert_eq!(answer(&program.language(version).build().unwrap()), number);
    }
    assert_refused(
        storing("1").language(Version::new(9, 9)).build(),
        ErrorKind::Build,
        &["failed"],
    );
}

#[test]
fn options_reach_the_compiler() {
    let fast = storing("\n#ifdef __FAST_RELAXED_MATH__\n1\n#else\n0\n#endif\n");
    assert_eq!(answer(&fast.build().unwrap()), 0);
    // Oclgrind drops this option.
    let fast = fast.options(&BuildOptions::new().fast_math());
    assert_eq!(answer(&fast.build().unwrap()), (!is_oclgrind()).into());

    // SAFETY: these options build no generated module.
    let raw = unsafe { BuildOptions::new().raw("-DVALUE=5") };
    assert_eq!(answer(&storing("VALUE").options(&raw).build().unwrap()), 5);
    // SAFETY: as above.
    let nul = unsafe { BuildOptions::new().raw("\0") };
    assert_refused(
        storing("1").options(&nul).build(),
        ErrorKind::InvalidInput,
        &["NUL"],
    );
}

#[test]
fn every_driver_takes_the_typed_options() {
    let context = context();
    let mut options = BuildOptions::new()
        .finite_math()
        .inexact_math()
        .no_signed_zeros()
        .mad()
        .denormals_are_zero()
        .no_optimization()
        .no_warnings()
        .arg_info();
    assert_eq!(options, options.clone().mad());
    if context.device().version() >= Version::new(2, 0) {
        options = options.debug_info();
    }
    let float_config = context
        .device()
        .raw_info(opencl3::device::CL_DEVICE_SINGLE_FP_CONFIG)
        .unwrap();
    if bytemuck::pod_read_unaligned::<u64>(&float_config)
        & opencl3::device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
        != 0
    {
        options = options.exact_divide_sqrt();
    }
    let program = Program::from_source(&context, ANSWER, &options).unwrap();
    assert_eq!(answer(&program), 42);
    let flags = program.build_flags(context.device()).unwrap();
    assert!(flags.contains("-cl-mad-enable"), "{flags}");
}

#[test]
fn warnings_are_logged_or_fail_the_build() {
    require!(!cl_tests::is_nvidia(), "a compiler that reports `#warning`");
    // A driver's cache may drop the log, so the source is new each time.
    let warns = storing("1").source(format!("#warning look here {}", fastrand::u64(..)));
    let program = warns.build().unwrap();
    let log = program.build_log(&program.devices()[0]).unwrap();
    if cl_tests::has(!cl_tests::is_rusticl(), "a log of a build that succeeds") {
        assert!(log.contains("look here"), "{log}");
    }
    require!(!is_oclgrind(), "a compiler that heeds -Werror");
    let strict = warns.options(&BuildOptions::new().warnings_as_errors());
    assert_refused(strict.build(), ErrorKind::Build, &["look here"]);
}

#[test]
fn a_program_is_built_for_the_chosen_devices() {
    let context = two_devices();
    require!(context.is_some(), "sub-devices");
    let context = context.unwrap();
    let [first, second] = context.devices() else {
        unreachable!()
    };
    let builder = Program::builder(&context).source(ANSWER);
    let program = builder
        .clone()
        .devices(&context.devices()[1..])
        .build()
        .unwrap();
    assert_eq!(
        (program.devices(), answer(&program)),
        (&context.devices()[1..], 42)
    );
    assert!(!program.binary(second).unwrap().is_empty());
    assert_refused(
        program.build_log(first),
        ErrorKind::InvalidInput,
        &["not built for"],
    );
    assert_refused(
        program.kernel("answer").unwrap().limits(first),
        ErrorKind::Unsupported,
        &["not built for"],
    );

    let with = |devices: &[_]| builder.clone().devices(devices).build();
    assert_refused(with(&[]), ErrorKind::NoDevice, &["at least one"]);
    assert_refused(
        with(&[first.clone(), first.clone()]),
        ErrorKind::InvalidInput,
        &["twice"],
    );
    assert_refused(
        with(&[cl_tests::device()]),
        ErrorKind::WrongContext,
        &["not one of"],
    );
}

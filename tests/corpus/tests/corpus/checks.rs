//! The appended checks, with clang standing in for devices that differ from our assumptions.

use cl_corpus::Clang;
use cl_syntax::Options;

/// Builds `source` for a device, and checks the parameter that is blamed, as `kernel.parameter`.
///
/// The source is read with the param `N` as 4. `device` is what the driver's macros add to clang's.
#[track_caller]
fn check(source: &str, device: &str, expected: Option<&str>) {
    let Some(clang) = Clang::find() else { return };
    let embedded = crate::parse_with(
        source,
        &Options {
            params: vec![("N".into(), cl_syntax::Setting::Number("4".into()))],
            ..Options::default()
        },
    )
    .embed();
    clang
        .check(&format!("#define N 4\n{}", embedded.text), &["-Werror"])
        .unwrap_or_else(|log| panic!("{log}"));

    let extensions = if device.contains("cl_khr_fp64") {
        "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64"
    } else {
        "-cl-ext=+all"
    };
    let outcome = clang.check(
        &format!("#define N 4\n{device}\n#line 1\n{}", embedded.text),
        &["-Xclang", extensions],
    );
    let blamed = outcome.err().map(|log| {
        let first = log
            .lines()
            .find(|line| line.contains("error:"))
            .and_then(|line| line.split(':').nth(1)?.parse().ok());
        let check = embedded
            .checks
            .iter()
            .find(|check| Some(check.line) == first)
            .unwrap_or_else(|| panic!("no check failed:\n{log}"));
        assert!(
            embedded
                .text
                .lines()
                .nth(check.line as usize - 1)
                .unwrap()
                .contains(&check.name)
        );
        format!(
            "{}.{}",
            check.subject,
            check.parameter.as_deref().unwrap_or("?")
        )
    });
    assert_eq!(blamed.as_deref(), expected);
}

const NO_DOUBLE: &str = "#undef cl_khr_fp64";
const EIGHT: &str = "#undef N\n#define N 8";
const REAL: &str = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n";

#[test]
fn switched_typedef_names_the_parameter() {
    check(
        &format!("{REAL}kernel void k(int n, global const real *x) {{}}"),
        NO_DOUBLE,
        Some("k.x"),
    );
    check(
        &format!("{REAL}typedef global real *reals;\nkernel void k(int n, reals x) {{}}"),
        NO_DOUBLE,
        Some("k.x"),
    );
    check(
        &format!("{REAL}typedef struct {{ real a; }} S;\nkernel void k(int n, S s) {{}}"),
        NO_DOUBLE,
        Some("k.s"),
    );
    check(
        &format!("{REAL}kernel void k(global float *x) {{ real sum; }}"),
        NO_DOUBLE,
        None,
    );
}

#[test]
fn switched_macro_names_the_parameter() {
    let source = "#if N > 4\n#define T long\n#else\n#define T int\n#endif\nkernel void k(int n, global T *x) {}";
    check(source, EIGHT, Some("k.x"));
    check(
        "#define J(a, b) a##b\n#define V(n) J(float, n)\nkernel void k(int n, V(N) v) {}",
        EIGHT,
        Some("k.v"),
    );
    check(
        "kernel void k(int n,\n#if N > 4\nuint m\n#else\nint m\n#endif\n) {}",
        EIGHT,
        Some("k.m"),
    );
    check(
        "kernel void k(int n, global float (*rows)[N]) {}",
        EIGHT,
        Some("k.rows"),
    );
    check(
        "kernel void k(int n\n#if N > 4\n, int extra\n#endif\n) {}",
        EIGHT,
        Some("k.extra"),
    );
}

#[test]
fn kernel_may_be_absent() {
    check(
        "#ifdef cl_khr_fp64\nkernel void k(global double *x) {}\n#endif",
        NO_DOUBLE,
        None,
    );
    check(
        "#ifdef cl_khr_fp64\ntypedef struct { double a; } S;\nkernel void k(S s) {}\n#endif",
        NO_DOUBLE,
        None,
    );
    check(
        "#if N == 4\ntypedef struct { int a; } S;\nkernel void k(S s) {}\n#endif",
        EIGHT,
        None,
    );
    check(
        "#if N == 4\nkernel void k(global int *x) {}\n#endif",
        EIGHT,
        None,
    );
    let by_macro = "#define K(t) kernel void k_##t(t x) {}\n#ifdef cl_khr_fp64\n#define D K(double)\n#else\n#define D\n#endif\nK(float) D";
    check(by_macro, NO_DOUBLE, None);
    check(
        "#ifdef cl_khr_fp64\n#define WIDE\n#endif\n#ifdef WIDE\nkernel void k(double x) {}\n#endif",
        NO_DOUBLE,
        None,
    );
}

#[test]
fn kernel_in_two_arms_must_agree() {
    let twins =
        |test: &str, ours: &str, other: &str| format!("#if {test}\n{ours}\n#else\n{other}\n#endif");
    let float = "kernel void k(int n, global float *x) {}";
    check(&twins("N == 4", float, float), EIGHT, None);
    check(
        &twins("N == 4", float, "kernel void k(int n, global int *x) {}"),
        EIGHT,
        Some("k.x"),
    );
    check(
        &twins(
            "defined cl_khr_fp64",
            "kernel void k(int n, global double *x) {}",
            float,
        ),
        NO_DOUBLE,
        Some("k.x"),
    );
    let with =
        |member: &str| format!("typedef struct {{ {member} a; }} S;\nkernel void k(S s) {{}}");
    check(&twins("N == 4", &with("int"), &with("int")), EIGHT, None);
    check(
        &twins("N == 4", &with("int"), &with("float")),
        EIGHT,
        Some("k.s"),
    );
}

#[test]
fn layouts_are_confirmed_member_by_member() {
    let with = |members: &str| {
        format!(
            "#if N == 4\n#define T int\n#else\n#define T float\n#endif\nstruct S {{ {members} }};\nkernel void k(global struct S *s) {{}}"
        )
    };
    for members in [
        "float a[N];",
        "T a;",
        "struct { T a; } inner[2];",
        "union { char c; T a; };",
        "char a[N][8 / N];",
        "struct I { T a; } i;",
        "long l; char a[N];",
    ] {
        check(&with(members), EIGHT, Some("k.s"));
    }
    check(&with("int a[4];"), EIGHT, None);
}

#[test]
fn later_macros_do_not_reach_the_checks() {
    let macros = [
        "k", "a", "S", "float", "char", "global", "void", "sizeof", "__kernel",
    ]
    .map(|name| format!("#define {name} 1 +\n"));
    check(
        &format!(
            "typedef struct {{ float a; }} S;\nkernel void k(global S *s) {{}}\n{}#define LAST \\",
            macros.concat()
        ),
        "",
        None,
    );
}

#[test]
fn every_kind_of_parameter_can_be_redeclared() {
    let Some(clang) = Clang::find() else { return };
    let source = "typedef float row[4]; typedef global int *ints; typedef enum { A } E; typedef image2d_t picture;
        typedef float pair __attribute__((ext_vector_type(2))); struct tail { int n; atomic_int count; float rest[]; };
        kernel void k(global const row *a, ints restrict b, E e, write_only image3d_t c, picture d, sampler_t s, pair p,
            read_only pipe float4 in, write_only pipe E out, queue_t q, global volatile atomic_uint *n, local void *scratch,
            global half *h, constant signed char text[], global struct tail *t, read_write image1d_t both) {}";
    let unit = crate::parse_with(
        source,
        &Options {
            std: cl_syntax::Std::Cl20,
            ..Options::default()
        },
    );
    clang
        .check(&unit.embed().text, &["-cl-std=CL2.0", "-Werror"])
        .unwrap_or_else(|log| panic!("{log}"));
}

#[test]
fn a_driver_may_rename_members() {
    let (kernel, own) = (
        "struct S { int max; };\nkernel void k(struct S s) {}\n",
        "#undef max\n#define max(a, b) a\n",
    );
    for source in [
        kernel.into(),
        [kernel, own].concat(),
        [own, kernel].concat(),
        format!("#ifdef HOST\n{own}#endif\n{kernel}"),
    ] {
        check(&source, "#define max _cl_max", None);
    }
}

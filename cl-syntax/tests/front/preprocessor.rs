//! What real files do with the preprocessor, and what is recorded of its choices.

use cl_syntax::{Memory, Options, Origin, TokenRange};
use expect_test::{Expect, expect};

use crate::{check, dump, parse, read};

#[test]
fn directives_split_declarations() {
    check(
        "kernel\n#if 1\nvoid\n#endif\nk(int a\n#ifdef NO\n, int b\n#else\n, float b\n#endif\n) {}",
        expect![[r#"
            k(a: int, b: float)
        "#]],
    );
}

#[test]
fn macros_make_parameters_names_and_kernels() {
    check(
        r#"#define ARGS(t, ...) global t *x, __VA_ARGS__
        #define KERNEL(t) _Pragma("unroll") kernel void fill_##t(ARGS(t, t value, int n)) {}
        KERNEL(float) KERNEL(uchar4)"#,
        expect![[r#"
            fill_float(x: global float *, value: float, n: int)
            fill_uchar4(x: global uchar4 *, value: uchar4, n: int)
        "#]],
    );
}

#[test]
fn one_name_is_defined_in_two_arms() {
    check(
        "#if __OPENCL_C_VERSION__ >= CL_VERSION_1_2
kernel void k(int new) {}
#else
kernel void k(int old) {}
#endif",
        expect![[r#"
            k(new: int)
        "#]],
    );
}

#[test]
fn skipped_arms_may_hold_anything() {
    check(
        "#if 0\ndon't \" @\n#bogus\n#if (\n#endif\n#endif\nkernel void k() {}",
        expect![[r#"
            k()
        "#]],
    );
}

#[test]
fn macros_can_be_saved() {
    check(
        r#"#define T int
        #pragma push_macro("T")
        #undef T
        #define T float
        kernel void a(T x) {}
        #pragma pop_macro("T")
        kernel void b(T x) {}"#,
        expect![[r#"
            a(x: float)
            b(x: int)
        "#]],
    );
}

#[test]
fn digraphs_trigraphs_and_splices() {
    check(
        "%:define T in\\\nt\n??=define U float\nker\\\nnel void k(global T a<::>, U b) <% %>",
        expect![[r#"
            k(a: global int *, b: float)
        "#]],
    );
}

#[test]
fn headers_are_found_beside_their_includer_and_then_in_the_folders() {
    let files = Memory::default()
        .with("main.cl", "#include \"sub dir\\a.h\"\n#define NAME <b.h>\n#include NAME\n#include \"sub dir/../sub dir/a.h\"")
        .with("sub dir/a.h", "#pragma once\n#include \"b.h\"")
        .with("sub dir/b.h", "kernel void beside() {}")
        .with("inc/b.h", "kernel void in_folder() {}");
    let unit = read(&files);
    assert_eq!(dump(&unit), "beside()\nin_folder()\n");
    let paths: Vec<_> = unit
        .sources
        .paths()
        .filter_map(|path| path.to_str())
        .collect();
    assert_eq!(paths, ["main.cl", "sub dir/a.h", "sub dir/b.h", "inc/b.h"]);
}

#[track_caller]
fn check_conditionals(source: &str, expected: Expect) {
    let unit = parse(source);
    let lines = unit.conditionals.iter().map(|conditional| {
        let kinds: Vec<_> = conditional.depends.iter().map(|name| name.kind).collect();
        let ranges = [&conditional.tokens].into_iter().chain(&conditional.uses);
        let code: Vec<String> = ranges.map(|&range| unit.spell(range)).collect();
        format!(
            "{} {kinds:?} inherits {:?} affects {code:?}\n",
            conditional.assumption, conditional.inherits
        )
    });
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn only_what_the_source_leaves_open_is_assumed() {
    check_conditionals(
        "#ifndef H\n#define H\n#define N 2\n#if N > 1 && defined TILE\n#endif\n#endif",
        expect![""],
    );
    check_conditionals(
        "#ifdef __x86_64__\na\n#elif defined(M_PI) && !__has_builtin(f)\nb\n#endif",
        expect![[r#"
            !(defined(__x86_64__)) && (defined(M_PI) && ! __has_builtin(f)) [Device, Unknown, Device] inherits [] affects ["b"]
        "#]],
    );
    check_conditionals(
        "#define LIMIT 8\n#if TILE > LIMIT\nbig\n#endif",
        expect![[r#"
            (TILE > 8) [Param(0)] inherits [] affects ["big"]
        "#]],
    );
}

#[test]
fn assumptions_follow_macros() {
    check_conditionals(
        "#ifdef FAST\n#define n 0\n#define ON\n#endif\n#define M (n + 1)\nx M y\n#ifdef ON\nz\n#endif",
        expect![[r#"
            !(defined(FAST)) [Unknown] inherits [] affects ["", "n + 1)"]
            !(defined(ON)) [Unknown] inherits [0] affects [""]
        "#]],
    );
    check_conditionals(
        "#define J(a, b) a##b\n#define V(n) J(float, n) v\nx V(TILE) y",
        expect![[r#"
            (TILE == 16) [Param(0)] inherits [] affects ["float16 v", "float16 v"]
        "#]],
    );
    check_conditionals(
        "#define F(x) a x b\nF(\n#ifdef FAST\nc\n#endif\n) d",
        expect![[r#"
            !(defined(FAST)) [Unknown] inherits [] affects ["a b"]
        "#]],
    );
}

#[test]
fn values_know_their_origin() {
    let unit = parse("#define N TILE\nN __OPENCL_VERSION__ INT_MAX");
    let origins: Vec<Origin> = unit.tokens[..3].iter().map(|token| token.origin).collect();
    assert_eq!(origins, [Origin::Param(0), Origin::Device, Origin::Source]);
    assert_eq!(
        unit.spell(TokenRange { start: 0, end: 3 }),
        "16 120 2147483647"
    );
}

#[test]
fn another_device_can_be_assumed() {
    let source = "#ifdef cl_khr_fp64\nkernel void wide() {}\n#elif defined M_PI\n#error\n#else\nkernel void narrow() {}\n#endif";
    let options = Options {
        device_macros: vec![("cl_khr_fp64".into(), None)],
        ..Options::default()
    };
    let unit = cl_syntax::parse(
        &[cl_syntax::Input::text("main.cl", source)],
        &options,
        &Memory::default(),
    );
    assert_eq!(dump(&unit), "narrow()\n");
    assert_eq!(dump(&parse(source)), "wide()\n");
}

#[test]
fn guards_need_no_assumption() {
    for start in [
        "#ifndef H\n#define H 1",
        "#pragma once\n#if !defined(H)\n#define H",
        "#if !defined H\n#define H",
    ] {
        let unit = parse(&format!("{start}\nint x;\n#endif // H"));
        assert!(
            unit.conditionals.is_empty() && unit.embed().text.starts_with("#undef H\n"),
            "{start}"
        );
    }
    check_conditionals(
        "#ifndef N\n#define N 16\n#endif",
        expect![[r#"
        (!defined(N)) [Unknown] inherits [] affects [""]
    "#]],
    );
}

#[test]
fn a_driver_may_lack_a_later_versions_macro() {
    check_conditionals(
        "#if __OPENCL_C_VERSION__ >= CL_VERSION_3_0\n#endif",
        expect![[r#"
            !(__OPENCL_C_VERSION__ >= CL_VERSION_3_0) [Device, Device] inherits [] affects [""]
        "#]],
    );
}

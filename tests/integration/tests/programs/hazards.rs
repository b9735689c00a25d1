//! Sources that would make rusticl's compiler end the process, or give wrong results.

use cl_runtime::{ErrorKind, Program, ProgramBuilder, Version, kernels};
use cl_tests::{assert_refused, context, is_rusticl, require};

use crate::answer;

/// `before` is on line 1, and `body` on line 2. `out[0]` starts as zero.
fn source(before: &str, body: &str) -> ProgramBuilder {
    let text = format!("{before}\nkernel void answer(global int *out) {{ {body} }}");
    Program::builder(&context()).source(text)
}

#[test]
fn literals_of_long_long_are_computed_with() {
    require!(
        !cl_tests::is_oclgrind(),
        "a driver that runs `long long` unchecked"
    );
    for (before, body) in [
        ("", "*out = (*out + 1) * 0x2A00000000000001ULL >> 56;"),
        ("", "*out = (*out - 6LL) * -7;"),
        ("", "*out = (*out + 18000000000000000042) % 1000;"),
        ("#define U64(x) x##ull", "*out = (*out + 6) * U64(7);"),
    ] {
        assert_eq!(answer(&source(before, body).build().unwrap()), 42, "{body}");
    }
}

#[test]
fn a_do_loop_may_have_a_hint_to_unroll_it() {
    for hint in ["\n#pragma unroll\n", "UNROLL"] {
        let body = format!(
            "int i = 0; {hint} do {{ int j = 0; {hint} do ++*out; while (++j < 6); }} while (++i < 7);"
        );
        let program = source("#define UNROLL _Pragma(\"unroll\")", &body).build();
        assert_eq!(answer(&program.unwrap()), 42, "{body}");
    }
}

#[test]
fn what_rusticl_cannot_translate_is_refused_with_its_place() {
    require!(is_rusticl(), "rusticl");
    let recursive = "int f(int n) { return n ? f(n - 1) : 42; }";
    let overload = "__attribute__((overloadable)) int dot(int2 a, int2 b) { return 42; }";
    let names = r#"constant char *constant names[] = {"ab", "cd"};"#;
    let helper = r#"int f(int i) { constant char *t[] = {"ab", "cd"}; return *t[i]; }"#;
    let record = "typedef struct { constant int *p; } S; constant int a[] = {1, 2};";
    for (before, body, cause, line) in [
        (recursive, "*out = f(*out);", "recursion", 1),
        (overload, "*out = dot((int2)1, (int2)2);", "`dot`", 1),
        ("", "long long n = *out; *out = n + 1;", "`long long`", 2),
        (names, "", "addresses", 1),
        (helper, "", "addresses", 1),
        (
            &format!("{record} constant S s = {{a}};"),
            "",
            "addresses",
            1,
        ),
        (record, "S s = {a + 1}; *out = s.p[*out];", "addresses", 2),
        ("", &format!("{names} *out = *names[*out];"), "addresses", 2),
        (
            &format!("static {names}"),
            "*out = *names[*out];",
            "addresses",
            1,
        ),
    ] {
        let (builder, place) = (source(before, body), format!("(<source>:{line})"));
        assert_refused(builder.build(), ErrorKind::Build, &[cause, &place]);
        assert_refused(builder.compile(), ErrorKind::Build, &[cause, &place]);
    }
}

#[test]
fn what_only_looks_like_that_is_built() {
    require!(is_rusticl(), "rusticl");
    for (before, body) in [
        ("int f(int n) { return n ? f(n - 1) : 0; }", "*out = 42;"),
        (
            r#"static constant char *constant t[] = {"a"};"#,
            "*out = 42;",
        ),
        (r#"constant char t[2][2] = {"*", "+"};"#, "*out = *t[*out];"),
        ("", r#"constant char *t = "*"; *out = t[*out];"#),
        ("", "int a = 42, b = 0, *t[] = {&a, &b}; *out = *t[*out];"),
        (
            "__attribute__((overloadable)) int own(int n) { return 42; }",
            "*out = own(1);",
        ),
        (
            "#ifndef __OPENCL_VERSION__\ntypedef long long i64;\n#endif",
            "*out = 42;",
        ),
    ] {
        assert_eq!(answer(&source(before, body).build().unwrap()), 42, "{body}");
    }
}

#[kernels]
mod table {
    const SOURCE: &str = r#"
        constant char *constant names[] = {"ab", "cd"};
        kernel void initial(global int *out) { *out = *names[*out]; }"#;
}

#[test]
fn a_generated_module_is_refused_too() {
    require!(is_rusticl(), "rusticl");
    let parts = ["addresses", "hazards.rs:"];
    assert_refused(table::build(&context()), ErrorKind::Build, &parts);
}

#[test]
fn rusticl_is_not_given_a_language_that_its_device_lacks() {
    require!(is_rusticl(), "rusticl");
    let builder = source("global int n;", "*out = ++n;").language(Version::new(2, 0));
    assert_refused(builder.build(), ErrorKind::Build, &["OpenCL C 2.0", "3.0"]);
    assert_refused(builder.compile(), ErrorKind::Build, &["OpenCL C 2.0"]);
}

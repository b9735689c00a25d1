//! Sources that would make rusticl's compiler end the process, or give wrong results.

use cl_runtime::{ErrorKind, Image2d, ImageFormat, Program, ProgramBuilder, Version, kernels};
use cl_tests::{assert_refused, context, is_rusticl, queue, require};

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
        (
            "#define U64(x) x##UL",
            "*out = (*out + U64(18000000000000000042)) % 1000;",
        ),
    ] {
        assert_eq!(answer(&source(before, body).build().unwrap()), 42, "{body}");
    }
}

#[test]
fn a_do_loop_may_have_a_hint_to_unroll_it() {
    for hint in [
        "\n#pragma unroll\n",
        "UNROLL",
        "\n#if 1\n#pragma unroll\n#endif\n",
    ] {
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
        (
            r#"static constant struct { char name[2]; constant int *next; } t = {"*", 0};"#,
            "*out = t.name[*out];",
        ),
        (r#"constant char t[2][2] = {"*", "+"};"#, "*out = *t[*out];"),
        ("", r#"constant char *t = "*"; *out = t[*out];"#),
        ("", "int a = 42, b = 0, *t[] = {&a, &b}; *out = *t[*out];"),
        (
            "__attribute__((overloadable)) int own(int n) { return 42; }",
            "*out = own(1);",
        ),
        (
            "#ifndef __clang__\ntypedef long long i64;\n#endif",
            "*out = 42;",
        ),
        ("#define CAT(hh, ll) hh##ll", "*out = CAT(4, 2);"),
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

#[kernels]
mod nested {
    const SOURCE: &str = r#"
        float4 at(read_only image2d_t picture, int x) {
            return read_imagef(picture, clamp((int2)(x, 0), (int2)0, get_image_dim(picture) - 1));
        }
        float inverse(read_only image2d_t picture, int x, int c) {
            float4 pixel = at(picture, x);
            float r = pixel.x, g = pixel.y, b = pixel.z;
            return get_image_width(picture) - (c == 0 ? r : c == 1 ? g : b);
        }
        kernel void sum(global float *out, read_only image2d_t picture) {
            int x = get_global_id(0);
            out[x] = inverse(picture, x, 0) + inverse(picture, x, 1) + inverse(picture, x, 2) + at(picture, x).w;
        }"#;
}

#[test]
fn an_image_may_be_passed_down_through_functions() {
    let queue = queue();
    let context = queue.context();
    let picture = Image2d::zeros(context, ImageFormat::RGBA_UNORM8, [2, 1]).unwrap();
    let mut out = queue.zeros::<f32>(2).unwrap();
    let program = nested::build(context).unwrap();
    program.sum(&mut out, &picture).launch(&queue, 2).unwrap();
    assert_eq!(queue.download(&out).unwrap(), [6.0; 2]);
}

#[test]
fn a_mistake_in_a_source_with_images_keeps_its_line() {
    let before = "float4 at(read_only image2d_t picture);";
    let error = source(before, "*out = missing;").build().unwrap_err();
    assert_eq!(error.build_messages()[0].line(), Some(2), "{error}");
    assert_refused(source(before, "{").build(), ErrorKind::Build, &["}"]);
}

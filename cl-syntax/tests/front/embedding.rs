//! The text for the driver, and its line map.

use cl_syntax::{Define, Input, Memory, Options};
use expect_test::expect;

#[test]
fn text_stands_alone_and_maps_back() {
    let files = Memory::default()
        .with("a.h", "#pragma once\r\ntypedef struct { T x[2]; } S;")
        .with("fast.h", "#define SLOW 0\n");
    let text = "#include \"a.h\"\n#ifdef FAST\n#include \"fast.h\"\n#endif\n#line 70\n#include \"a.h\"\nkernel void k(S s) {}";
    let input = Input::Inline {
        file: "main.rs".into(),
        line: 10,
        column: 5,
        text: text.into(),
    };
    let options = Options {
        defines: vec![Define::new("N", "4")],
        params: vec![("T".into(), cl_syntax::Setting::Text("float".into()))],
        ..Options::default()
    };
    let embedded = cl_syntax::parse(&[input], &options, &files).embed();

    let describe = |(line, number): (&str, u32)| {
        let run = embedded
            .lines
            .iter()
            .rfind(|run| run.start <= number)
            .unwrap();
        match embedded.checks.iter().find(|check| check.line == number) {
            Some(check) => format!("{line}\n    {}\n", check.message),
            None => format!("{}:{} {line}\n", run.file, run.line + number - run.start),
        }
    };
    expect![[r#"
        <define>:1 #define N 4
        <define>:2 #
        <define>:3 #
        <define>:4 #ifndef cl_runtime__once_3
        <define>:5 #
        <define>:6 #define cl_runtime__once_3
        a.h:2 typedef struct { T x[2]; } S;
        a.h:3 #endif
        main.rs:11 #ifdef FAST
        main.rs:12 #
        fast.h:1 #define SLOW 0
        fast.h:2 #
        main.rs:13 #endif
        main.rs:14 #
        main.rs:15 #
        main.rs:16 kernel void k(S s) {}
        main.rs:17 #
        main.rs:18 #pragma clang diagnostic push
        main.rs:19 #pragma clang diagnostic ignored "-Weverything"
        typedef char cl_runtime__check_0_[__builtin_constant_p(N) ? (((N) == 4l) ? 1 : -1) : 1];
            constant `N` (<define>:1) is 4 in Rust, but not to this driver: fix the macros that it depends on with `define` or `#undef`
        main.rs:21 #pragma clang diagnostic pop
        typedef char cl_runtime__check_1_[((__builtin_offsetof(S, x) == 0) & (sizeof(((S *)0)->x) == 8) & (sizeof(((S *)0)->x[0]) == 4) & (__builtin_types_compatible_p(__typeof__(((S *)0)->x[0]), float))) ? 1 : -1];
            parameter `s` of kernel `k` (main.rs:16) differs with this device and these params: `S` had `float x[2]` at offset 0 when the Rust code was compiled
        typedef char cl_runtime__check_2_[((sizeof(S) == 8) & (__alignof__(S) == 4)) ? 1 : -1];
            parameter `s` of kernel `k` (main.rs:16) differs with this device and these params: `S` had 8 bytes, aligned to 4, when the Rust code was compiled
        __kernel void k(S); /* cl_runtime__check_3_ */
            kernel `k` (main.rs:16) differs with this device and these params: the Rust code was compiled for `k(S s)`
    "#]].assert_eq(
        &embedded
            .text
            .lines()
            .zip(1..)
            .map(describe)
            .collect::<String>(),
    );
}

#[test]
fn a_header_that_a_param_selects_is_confirmed() {
    let source =
        "#if TILE > 8\n#define H \"big.h\"\n#else\n#define H \"small.h\"\n#endif\n#include H\n";
    let unit = crate::read(
        &Memory::default()
            .with("main.cl", source)
            .with("big.h", "int big;"),
    );
    expect![[r##"
        #if TILE > 8
        #define cl_runtime__arm_0
        #define H "big.h"
        #else
        #define H "small.h"
        #endif
        #
        #if !(defined(cl_runtime__arm_0))
        #error "main.cl:6:10: this device or param selects another header than big.h, which alone is embedded"
        #endif
        int big;
        #
        #
    "##]].assert_eq(&unit.embed().text);
}

#[test]
fn an_option_cannot_add_lines() {
    for (name, value) in [
        ("A", "1\n#error"),
        ("A", "1 \\"),
        ("A", "1 ??/"),
        ("A B", "1"),
        ("", ""),
        ("A", "/*"),
    ] {
        let options = Options {
            defines: vec![Define::new(name, value), Define::new("Z", "*/")],
            ..Options::default()
        };
        assert_eq!(
            cl_syntax::parse(&[], &options, &Memory::default())
                .errors
                .len(),
            1,
            "{name} = {value}"
        );
    }
}

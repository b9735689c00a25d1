//! One mistake gives one error, which shows the place and the fix.

use expect_test::expect;

use crate::check;

#[test]
fn forbidden_parameters() {
    check(
        "kernel void k(size_t n) {}",
        expect![[r#"
        error: parameter `n` of kernel `k` cannot be `size_t`, whose width depends on the device
         --> main.cl:1:15
          |
        1 | kernel void k(size_t n) {}
          |               ^^^^^^ use `uint` or `ulong`
    "#]],
    );
    check(
        "kernel void k(bool flag) {}",
        expect![[r#"
        error: parameter `flag` of kernel `k` cannot be `bool`, which OpenCL cannot pass by value
         --> main.cl:1:15
          |
        1 | kernel void k(bool flag) {}
          |               ^^^^ use `uchar` or `int`
    "#]],
    );
    check(
        "kernel void k(float *x) {}",
        expect![[r#"
        error: parameter `x` of kernel `k` is a pointer without an address space
         --> main.cl:1:15
          |
        1 | kernel void k(float *x) {}
          |               ^^^^^^^ write `global`, `constant` or `local` before the type
    "#]],
    );
    check(
        "kernel void k(global float **x) {}",
        expect![[r#"
        error: parameter `x` of kernel `k` cannot point to a pointer, whose width and meaning depend on the device
         --> main.cl:1:15
          |
        1 | kernel void k(global float **x) {}
          |               ^^^^^^^^^^^^^^^ use an index into a buffer
    "#]],
    );
    check(
        "kernel void k(global float x) {}",
        expect![[r#"
        error: parameter `x` of kernel `k` is passed by value, so it cannot be `global`
         --> main.cl:1:15
          |
        1 | kernel void k(global float x) {}
          |               ^^^^^^^^^^^^ add `*` for a buffer, or remove the address space
    "#]],
    );
    check(
        "kernel void k(event_t e) {}",
        expect![[r#"
        error: parameter `e` of kernel `k` cannot be `event_t`, which the host cannot supply
         --> main.cl:1:15
          |
        1 | kernel void k(event_t e) {}
          |               ^^^^^^^ remove it, or use a number, vector or struct
    "#]],
    );
    check(
        "kernel void k(int) {}",
        expect![[r#"
        error: a parameter of kernel `k` has no name
         --> main.cl:1:15
          |
        1 | kernel void k(int) {}
          |               ^^^ add one after the type
    "#]],
    );
    check(
        "kernel void k(int n, int n) {}",
        expect![[r#"
        error: parameter `n` of kernel `k` is declared twice
         --> main.cl:1:26
          |
        1 | kernel void k(int n, int n) {}
          |                          ^ rename this one
    "#]],
    );
}

#[test]
fn forbidden_members() {
    check(
        "typedef struct { size_t n; } S;\nkernel void a(global S *s) {}\nkernel void b(S s) {}",
        expect![[r#"
            error: field `n` of `S` cannot be `size_t`, whose width depends on the device
             --> main.cl:1:25
              |
            1 | typedef struct { size_t n; } S;
              |                         ^ use `uint` or `ulong`
             ::: main.cl:2:25
              |
            2 | kernel void a(global S *s) {}
              |                         - kernel `a` takes it here
        "#]],
    );
    check(
        "struct S { struct { global int *p; }; };\nkernel void k(global struct S *s) {}",
        expect![[r#"
            error: field `p` of `S` cannot be a pointer, whose width and meaning depend on the device
             --> main.cl:1:33
              |
            1 | struct S { struct { global int *p; }; };
              |                                 ^ use an index into a buffer
             ::: main.cl:2:32
              |
            2 | kernel void k(global struct S *s) {}
              |                                - kernel `k` takes it here
        "#]],
    );
    check(
        "struct S { bool b; };\nkernel void a(global struct S *s) {}\nkernel void b(struct S s) {}",
        expect![[r#"
            error: field `b` of `S` cannot be `bool`, which OpenCL cannot pass by value
             --> main.cl:1:17
              |
            1 | struct S { bool b; };
              |                 ^ use `uchar` or `int`
             ::: main.cl:3:24
              |
            3 | kernel void b(struct S s) {}
              |                        - kernel `b` takes it here
        "#]],
    );
}

#[test]
fn unknown_types() {
    check(
        "kernel void a(global flaot4 *x) {}\nkernel void b(flaot4 x) {}",
        expect![[r#"
            error: unknown type `flaot4`
             --> main.cl:1:22
              |
            1 | kernel void a(global flaot4 *x) {}
              |                      ^^^^^^ did you mean `float4`?
        "#]],
    );
    check(
        "kernel void k(uint32_t n) {}",
        expect![[r#"
        error: unknown type `uint32_t`
         --> main.cl:1:15
          |
        1 | kernel void k(uint32_t n) {}
          |               ^^^^^^^^ OpenCL C calls this `uint`
    "#]],
    );
    check(
        "kernel void k(REAL x) {}",
        expect![[r#"
        error: unknown type `REAL`
         --> main.cl:1:15
          |
        1 | kernel void k(REAL x) {}
          |               ^^^^ declare it above, or set it with `define(REAL = "..")`
    "#]],
    );
    check(
        "struct P { int x; };\nkernel void k(P p) {}",
        expect![[r#"
        error: unknown type `P`
         --> main.cl:2:15
          |
        2 | kernel void k(P p) {}
          |               ^ write `struct P`, or give it a `typedef`
    "#]],
    );
    check(
        "kernel void k(read_only pipe int p) {}",
        expect![[r#"
        error: unknown type `pipe`
         --> main.cl:1:25
          |
        1 | kernel void k(read_only pipe int p) {}
          |                         ^^^^ this needs the option `std = "CL2.0"`
    "#]],
    );
    check(
        "kernel void k(global struct P *p) {}",
        expect![[r#"
        error: parameter `p` of kernel `k` needs a size, but `struct P` has none
         --> main.cl:1:15
          |
        1 | kernel void k(global struct P *p) {}
          |               ^^^^^^^^^^^^^^^^^ define it above
    "#]],
    );
    check(
        "kernel void k(globl float *x) {}",
        expect![[r#"
        error: unknown type `globl`
         --> main.cl:1:15
          |
        1 | kernel void k(globl float *x) {}
          |               ^^^^^ did you mean `global`?
    "#]],
    );
}

#[test]
fn a_broken_type_is_reported_once_where_it_is() {
    check(
        "typedef struct { float a[SIZE]; } S;\nkernel void a(S s) {}\nkernel void b(S t) {}",
        expect![[r#"
            error: `SIZE` is not defined
             --> main.cl:1:26
              |
            1 | typedef struct { float a[SIZE]; } S;
              |                          ^^^^ define it above, or set it with `define(SIZE = ..)` or `param(SIZE: u32 = ..)`
        "#]],
    );
    check(
        "struct S { int a int b; };\nkernel void k(global struct S *s) {}",
        expect![[r#"
            error: expected `;`, found `int`
             --> main.cl:1:16
              |
            1 | struct S { int a int b; };
              |                ^ add `;` after this
        "#]],
    );
    check(
        "typedef struct { int a; } S\nkernel void a(S s) {}\nkernel void b(S s) {}",
        expect![[r#"
            error: expected `;`, found `kernel`
             --> main.cl:1:27
              |
            1 | typedef struct { int a; } S
              |                           ^ add `;` after this
        "#]],
    );
    check(
        "struct S { int a; }\nkernel void k(struct S s) {}",
        expect![[r#"
            error: expected `;` after the definition of a type
             --> main.cl:1:19
              |
            1 | struct S { int a; }
              |                   ^ add `;` after this
        "#]],
    );
}

#[test]
fn malformed_kernels() {
    check(
        "kernel void k(int a int b) {}",
        expect![[r#"
        error: expected `,` or `)`, found `int`
         --> main.cl:1:19
          |
        1 | kernel void k(int a int b) {}
          |                   ^ add `,` after this
    "#]],
    );
    check(
        "kernel void k(int a,) {}",
        expect![[r#"
        error: expected a parameter, found `)`
         --> main.cl:1:20
          |
        1 | kernel void k(int a,) {}
          |                    ^ remove this comma
    "#]],
    );
    check(
        "kernel void k(int a; int b) { a = b; }",
        expect![[r#"
        error: expected `,`, found `;`
         --> main.cl:1:20
          |
        1 | kernel void k(int a; int b) { a = b; }
          |                    ^ write `,` here
    "#]],
    );
    check(
        "kernel void k(int a { a++; }\nkernel void next() {}",
        expect![[r#"
            error: expected `,` or `)`, found `{`
             --> main.cl:1:19
              |
            1 | kernel void k(int a { a++; }
              |                   ^ add `)` after this
        "#]],
    );
    check(
        "kernel void k(int a)\n  a++; }",
        expect![[r#"
        error: expected `{` or `;`, found `a`
         --> main.cl:1:20
          |
        1 | kernel void k(int a)
          |                    ^ add `{` after this
    "#]],
    );
    check(
        "kernel k(int a) {}",
        expect![[r#"
        error: kernel `k` has no result type
         --> main.cl:1:8
          |
        1 | kernel k(int a) {}
          |        ^ write `void` before this
    "#]],
    );
    check(
        "kernel int k() {}",
        expect![[r#"
        error: kernel `k` must return `void`
         --> main.cl:1:12
          |
        1 | kernel int k() {}
          |            ^ write results through a `global` pointer
    "#]],
    );
    check(
        "kernal void k() {}",
        expect![[r#"
        error: unknown type `kernal`
         --> main.cl:1:1
          |
        1 | kernal void k() {}
          | ^^^^^^ did you mean `kernel`?
    "#]],
    );
    check(
        "kernel void k(int local) {}",
        expect![[r#"
            error: a parameter cannot be called `local`, which is a keyword
             --> main.cl:1:19
              |
            1 | kernel void k(int local) {}
              |                   ^^^^^ choose another name
        "#]],
    );
    check(
        "kernel void k() {}\nkernel void k() {}",
        expect![[r#"
        error: kernel `k` is defined twice
         --> main.cl:2:13
          |
        2 | kernel void k() {}
          |             ^ rename or remove this one
         ::: main.cl:1:13
          |
        1 | kernel void k() {}
          |             - it is first defined here
    "#]],
    );
}

#[test]
fn a_kernel_keeps_its_name() {
    check(
        r#"kernel void a(int n) __asm__("b");"#,
        expect![[r#"
        error: a kernel cannot be renamed with `__asm__`
         --> main.cl:1:22
          |
        1 | kernel void a(int n) __asm__("b");
          |                      ^^^^^^^ remove this: the driver finds a kernel by its name
    "#]],
    );
}

#[test]
fn unmatched_braces() {
    check(
        "void f() { if (1) { }\nkernel void k() {}",
        expect![[r#"
        error: this `{` is never closed
         --> main.cl:1:10
          |
        1 | void f() { if (1) { }
          |          ^ a `}` is missing between here and the end
    "#]],
    );
    check(
        "kernel void k() { } }",
        expect![[r#"
        error: this `}` closes nothing
         --> main.cl:1:21
          |
        1 | kernel void k() { } }
          |                     ^ remove it, or add the `{` that is missing above
    "#]],
    );
}

#[test]
fn a_mistake_in_a_macro_shows_the_call() {
    check(
        "#define ARGS global float *x, size_t n
#define BAD flot
kernel void a(ARGS) {}
kernel void b(BAD x) {}",
        expect![[r#"
            error: unknown type `flot`
             --> main.cl:2:13
              |
            2 | #define BAD flot
              |             ^^^^ did you mean `float`?
             ::: main.cl:4:15
              |
            4 | kernel void b(BAD x) {}
              |               --- in this macro call
            error: parameter `n` of kernel `a` cannot be `size_t`, whose width depends on the device
             --> main.cl:3:15
              |
            3 | kernel void a(ARGS) {}
              |               ^^^^ use `uint` or `ulong`
             ::: main.cl:1:31
              |
            1 | #define ARGS global float *x, size_t n
              |                               ------ the macro spells it here
        "#]],
    );
}

#[test]
fn directives() {
    check(
        r#"#include "missing.h""#,
        expect![[r#"
        error: cannot find the header `missing.h`
         --> main.cl:1:10
          |
        1 | #include "missing.h"
          |          ^^^^^^^^^^^ correct the name, or add its folder with `include = ".."`
          = note: looked in `.`, `inc`
    "#]],
    );
    check(
        "#ifndef SIZE\n#error set SIZE first\n#endif",
        expect![[r#"
        error: #error set SIZE first
         --> main.cl:2:1
          |
        2 | #error set SIZE first
          | ^^^^^^^^^^^^^^^^^^^^^ the source stops here
         ::: main.cl:1:1
          |
        1 | #ifndef SIZE
          | ------------ `SIZE` is not defined: set it with `define(SIZE = ..)`
    "#]],
    );
    check(
        "#if 1\n",
        expect![[r#"
        error: this conditional is never closed
         --> main.cl:1:1
          |
        1 | #if 1
          | ^^^^^ add its `#endif`
    "#]],
    );
    check(
        "#endif",
        expect![[r#"
        error: `#endif` has no `#if` in its file
         --> main.cl:1:1
          |
        1 | #endif
          | ^^^^^^ remove it, or add the `#if`
    "#]],
    );
    check(
        "#if 1 +\n#endif",
        expect![[r#"
        error: malformed condition
         --> main.cl:1:8
          |
        1 | #if 1 +
          |        ^ expected an integer
    "#]],
    );
    check(
        "#defin X",
        expect![[r#"
        error: unknown directive `#defin`
         --> main.cl:1:2
          |
        1 | #defin X
          |  ^^^^^ did you mean `#define`?
    "#]],
    );
    check(
        "#define TILE 8",
        expect![[r#"
        error: `TILE` is a `param`, but the source defines it too
         --> main.cl:1:9
          |
        1 | #define TILE 8
          |         ^^^^ put this between `#ifndef TILE` and `#endif`
    "#]],
    );
    check(
        "#define F(a, b) a\nF(1)",
        expect![[r#"
        error: macro `F` takes 2 arguments, but is given 1
         --> main.cl:2:1
          |
        2 | F(1)
          | ^ pass 2
         ::: main.cl:1:9
          |
        1 | #define F(a, b) a
          |         - it is defined here
    "#]],
    );
    check(
        "#define F(a) a\nF(1",
        expect![[r#"
        error: the call of macro `F` is never closed
         --> main.cl:2:1
          |
        2 | F(1
          | ^ end its arguments with `)`
    "#]],
    );
    check(
        "#define J(a) a ## +\nJ(x)",
        expect![[r#"
        error: `##` cannot join `x` and `+` into one token
         --> main.cl:2:3
          |
        2 | J(x)
          |   ^ remove the `##`
    "#]],
    );
    check(
        "/* open",
        expect![[r#"
        error: this comment is never closed
         --> main.cl:1:1
          |
        1 | /* open
          | ^^ end it with `*/`
    "#]],
    );
}

#[test]
fn inline_source_is_placed_in_its_rust_file() {
    let text = "kernel void fill(size_t n) {}\n\tkernel void next(bool b) {}".into();
    let input = cl_syntax::Input::Inline {
        file: "src/main.rs".into(),
        line: 9,
        column: 27,
        text,
    };
    let unit = cl_syntax::parse(&[input], &Default::default(), &cl_syntax::Disk);
    expect![[r#"
        error: parameter `n` of kernel `fill` cannot be `size_t`, whose width depends on the device
         --> src/main.rs:9:44
          |
        9 | kernel void fill(size_t n) {}
          |                  ^^^^^^ use `uint` or `ulong`
        error: parameter `b` of kernel `next` cannot be `bool`, which OpenCL cannot pass by value
          --> src/main.rs:10:19
           |
        10 |     kernel void next(bool b) {}
           |                      ^^^^ use `uchar` or `int`
    "#]]
    .assert_eq(&crate::dump(&unit));
}

//! Declarators, types, constants and comments.

use expect_test::expect;

use crate::check;

#[test]
fn qualifiers_come_in_any_order() {
    check(
        "void __kernel k(float const __global *restrict in, unsigned global volatile *const In, long unsigned int n) {}",
        expect![[r#"
            k(in: global const float *restrict, In: global volatile uint *const, n: ulong)
        "#]],
    );
}

#[test]
fn arrays_become_pointers() {
    check(
        "kernel void k(global float a[], local int b[restrict 4][2], global float (*c)[2 + 2], global int (*(d))) {}",
        expect![[r#"
            k(a: global float *, b: local int (*restrict)[2], c: global float (*)[4], d: global int *)
        "#]],
    );
}

#[test]
fn typedefs_chain() {
    check("typedef float real; typedef real row[3]; typedef global const row *rows; typedef unsigned int uint;
        kernel void k(rows r, uint real) {}", expect![[r#"
            k(r: global const float (*)[3], real: uint)
        "#]]);
}

#[test]
fn attributes_come_anywhere() {
    check("__attribute__((vec_type_hint(float4))) kernel __attribute__((reqd_work_group_size(TILE, 2 * 2, 1))) void
        k(global int *__attribute__((aligned(16))) p, int n __attribute__((unused))) __attribute__(()) {}", expect![[r#"
            k(p: global int *, n: int) in [16, 4, 1]
        "#]]);
}

#[test]
fn a_prototype_makes_a_kernel() {
    check(
        "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(int); void k(int n) {} kernel void undefined(void);",
        expect![[r#"
            k(n: int) in [8, 1, 1]
        "#]],
    );
}

#[test]
fn three_vectors_take_the_room_of_four() {
    check(
        "typedef struct { float3 position, velocity; float mass; } Body;",
        expect![[r#"
            Body: 48 bytes, aligned to 16
              0 position: float3
              16 velocity: float3
              32 mass: float
        "#]],
    );
}

#[test]
fn members_nest() {
    check(
        "struct S { char tag; union { int i; struct { short lo, hi; }; }; bool flags[2][3]; float rest[]; };",
        expect![[r#"
            struct S: 16 bytes, aligned to 4
              0 tag: char
              4 _: union { .. }
              8 flags: bool [2][3]
              16 rest: float []
            union { .. }: 4 bytes, aligned to 4
              0 i: int
              0 _: struct { .. }
            struct { .. }: 4 bytes, aligned to 2
              0 lo: short
              2 hi: short
        "#]],
    );
}

#[test]
fn packing() {
    check("struct __attribute__((packed)) P { char c; float4 v; short s __attribute__((aligned(2))); };
#pragma pack(2)
        struct Q { char c; long l; };", expect![[r#"
            struct P: 20 bytes, aligned to 2
              0 c: char
              1 v: float4
              18 s: short
            struct Q: 10 bytes, aligned to 2
              0 c: char
              2 l: long
        "#]]);
}

#[test]
fn lengths_are_constant_expressions() {
    check(
        "constant int table[] = {1, 2, [5] = 3}; constant int N = 3; enum { M = N << 1, NEXT };
        struct S { char a[sizeof table / sizeof table[0]], b[N], c[NEXT]; };",
        expect![[r#"
            struct S: 16 bytes, aligned to 1
              0 a: char [6]
              6 b: char [3]
              9 c: char [7]
            M = 6
            NEXT = 7
        "#]],
    );
}

#[test]
fn macros_are_constants_with_cs_types() {
    check(
        r#"#define WIDTH (1 << 4) // in pixels
        #define MASK 0xffffffff
        #define BIG 5000000000
        #define SCALE (1.f / WIDTH)
        #define TAU (2 * M_PI)
        #define BYTE ((uchar)300)
        #define AREA (TILE * TILE)
        #define TEXT "no"
        #define TYPE float
        #define CALL f(1)
        #define GONE 1
        #undef GONE
        #ifdef cl_khr_fp64
        #define DIGITS 15
        #endif"#,
        expect![[r#"
            WIDTH: int = 16 // "in pixels"
            MASK: uint = 4294967295
            BIG: long = 5000000000
            SCALE: float = 0.0625
            TAU: double = 6.283185307179586
            BYTE: uchar = 44
            AREA: int = 256 (varies)
            DIGITS: int = 15 (varies)
        "#]],
    );
}

#[test]
fn comments_document() {
    check(
        "// Licence.
        
        /**
         * Adds.
         *   Indented.
         */
        kernel void a() {} // Not for b.
        kernel void b() {}
        // One.
        // Two.
        typedef struct {
            /* Above. */
            int x;
            int y; ///< Beside.
        } S;",
        expect![[r#"
            a() // "Adds.\n  Indented."
            b()
            S: 8 bytes, aligned to 4 // "One.\nTwo."
              0 x: int // "Above."
              4 y: int // "Beside."
        "#]],
    );
}

#[test]
fn unknown_syntax_beside_kernels_is_skipped() {
    check(
        r#"vendor_t helper(vendor_t x) { return x; }
        typedef struct { int bits : 3; } Unused;
        constant int weird = @;
        int (^block)(int) = ^(int x) { return x; };
        kernel void k(int n) { __asm__ volatile("mov %0, }" : "=r"(n)); @ ) ( }"#,
        expect![[r#"
            k(n: int)
            skipped: unknown type `vendor_t`
            skipped: OpenCL C has no bit-fields
            skipped: expected an expression, found `@`
            skipped: expected a name, found `^`
        "#]],
    );
}

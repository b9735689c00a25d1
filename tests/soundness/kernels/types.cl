// Expressions whose type, value or scope is easy to get wrong. This paragraph precedes each kernel.
#define ARGS global uchar *p, long p_at, int a, uint n
#define PROBE(e) p[p_at + (long)(e)] = 1
#define ID ((int)get_global_id(0))

kernel void bool_cast_to_vector(ARGS) { bool b = ID & 1; PROBE(((int2)(b)).x); }

kernel void true_cast_to_vector(ARGS) { PROBE(((int2)true).y); }

kernel void bool_initialises_vector(ARGS) { bool b = true; int2 v = b; PROBE(v.x); }

kernel void bool_added_to_vector(ARGS) { bool b = true; int2 v = 5; PROBE((v + b).x); }

kernel void bool_in_vector_literal(ARGS) { bool b = true; PROBE(((int2)(b, b)).x); }

kernel void bool_passed_as_vector(ARGS) { bool b = true; PROBE(min((int2)(5), b).x); }

kernel void bool_in_vector_arm(ARGS) { bool b = true; PROBE((a ? b : (int2)(1)).x); }

kernel void bool_steps(ARGS) { bool b = a; b--; b += 2; PROBE(b); }

kernel void bool_from_half(ARGS) { bool b = 0.5f; PROBE(b); }

kernel void bool_from_256(ARGS) { PROBE((bool)(256 * n)); }

// Unspecified: a `bool` holds 0 or 1.
kernel void bool_in_memory(ARGS, global bool *flags) { PROBE(flags[0]); }

// Unspecified: a `bool` holds 0 or 1.
kernel void bool_punned(ARGS) { bool b = 0; *(uchar *)&b = ID + 6; PROBE(b); }

kernel void size_of_true(ARGS) { PROBE(sizeof(true)); }

kernel void size_of_character(ARGS) { PROBE(sizeof('a')); }

kernel void size_of_parameter_array(ARGS) { int t[4]; int (*q)[4] = &t; PROBE(sizeof(*q) + sizeof(q)); }

kernel void size_of_has_no_effect(ARGS) { int i = 9; PROBE(sizeof(p[i = 0]) + i); }

kernel void size_of_swizzle(ARGS) { int4 v = 0; PROBE(sizeof(v.xyz) + vec_step(v.xyz) + sizeof(v.x)); }

kernel void signed_character(ARGS) { PROBE('\xff' + '\377'); }

kernel void several_characters(ARGS) { PROBE('ab'); }

kernel void octal_and_hex(ARGS) { PROBE(017 + (-0x80000000 > 0) + 2 * (-2147483648 > 0)); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
kernel void long_long(ARGS) { PROBE((1ull << 64) == 0 ? 1 : (1ull << 64) == 1 ? 2 : 3); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
kernel void long_long_compares(ARGS) { PROBE(-1ll < 1ul); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
kernel void huge_decimal(ARGS) { PROBE(-9223372036854775808 < 0); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
constant int WIDE = -1ll < 1ul;
kernel void long_long_in_a_constant(ARGS) { PROBE(WIDE); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
constant char WIDE[1] = {-1ll < 1ul};
kernel void long_long_in_a_table(ARGS) { PROBE(WIDE[0]); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
enum { WIDE = -1ll < 1ul };
kernel void long_long_in_an_enumerator(ARGS) { PROBE(WIDE); }

// Unspecified: `long long` is reserved, and has 128 bits in clang.
typedef char Wide[1 + (-1ll < 1ul)];
kernel void long_long_in_a_length(ARGS) { PROBE(sizeof(Wide)); }

kernel void limit_macros(ARGS) { PROBE((UCHAR_MAX > -1) + 2 * (UINT_MAX > -1) + 4 * (CHAR_MIN < 0) + 8 * (USHRT_MAX > -1)); }

kernel void unsigned_enum(ARGS) { enum E { A, B } e = -1; PROBE(e > 0); }

kernel void enumerator_is_int(ARGS) { enum { A = 1u, B = A - 2 < 0 }; PROBE(B + 2 * (A - 2 < 0)); }

kernel void wide_enumerator(ARGS) { enum { A = -1, B = 0x80000000 }; PROBE((B > -1) + 2 * (A < 0u)); }

kernel void packed_enum(ARGS) { enum __attribute__((packed)) E { A } e = 255 + n; PROBE(e); }

kernel void enum_in_if_ends_with_it(ARGS) { enum { A = 9 }; if (sizeof(enum { A = 1 })) {} PROBE(A); }

kernel void enum_in_branch_ends_with_it(ARGS) { enum { A = 9 }; if (a) (void)(enum { A = 1 })0; else PROBE(A); }

kernel void enum_in_do_ends_with_it(ARGS) { enum { A = 9 }; do (void)(enum { A = 1 })0; while (PROBE(A), 0); }

kernel void enum_in_prototype(ARGS) { enum { A = 9 }; int f(enum { A = 1 } x); PROBE(A); }

kernel void struct_in_if_ends_with_it(ARGS) { struct S { int x[9]; }; if (sizeof(struct S { int x; })) {} PROBE(sizeof(struct S)); }

kernel void variable_hides_typedef(ARGS) { typedef uchar T; { int T = 300; PROBE((T) - 1); } }

kernel void extended_vector(ARGS) { typedef int T __attribute__((ext_vector_type(2))); T v = (T)(1, 2); PROBE(v.x); }

kernel void pragma_pack(ARGS) {
#pragma pack(1)
    struct S { char c; int i; };
    PROBE(sizeof(struct S));
}

kernel void swizzle_after_literal(ARGS) { PROBE((int2)(1, 20).x); }

kernel void comma_in_literal(ARGS) { int2 v = (int2)((1, 20)); PROBE(v.x); }

kernel void comma_as_vector(ARGS) { int2 v = (1, 20); PROBE(v.x); }

kernel void qualified_literal(ARGS) { typedef const int2 T; PROBE(((T)(1, 20)).x); }

kernel void cast_of_lane(ARGS) { int2 v = (int2)(3, 9); int2 w = (int2)(v).y; PROBE(w.x); }

kernel void narrow_vectors_do_not_promote(ARGS) { uchar2 v = (uchar2)(200); PROBE((v + v).x); }

kernel void narrow_vector_shift(ARGS) { uchar2 v = (uchar2)(3); PROBE((v << 9).x); }

kernel void narrow_scalar_shift(ARGS) { uchar c = 3; c <<= 9; PROBE(c); }

kernel void lane_shift(ARGS) { uchar2 v = (uchar2)(3); v.x <<= 9; PROBE(v.x); }

kernel void shift_in_a_constant(ARGS) { enum { A = 1 << 33 }; PROBE(A); }

kernel void shift_in_a_length(ARGS) { char t[(1 << 34) + 1]; PROBE(sizeof t); }

kernel void vector_truth(ARGS) { int2 v = (int2)(ID, 0); PROBE((v > 0).x + (!v).y + (v || v.yx).y); }

kernel void vector_select_reads_the_top_bit(ARGS) { PROBE(((int2)(1) ? (int2)(3) : (int2)(9)).x); }

kernel void vector_select_of_scalars(ARGS) { PROBE(((char2)(-1) ? (char)-3 : (char)9).x); }

kernel void vector_select_runs_both(ARGS) { int i = 0, j = 0; (int2)(-1) ? (int2)(i = 1) : (int2)(j = 9); PROBE(j); }

kernel void any_of_a_scalar(ARGS) { if (!any(ID >= 4)) PROBE(ID); }

kernel void swap_lanes(ARGS) { int2 v = (int2)(1, 9); v.yx = v; PROBE(v.x); }

kernel void nested_swizzle(ARGS) { int4 v = (int4)(1, 2, 3, 4); v.wzyx.lo.y = 9; PROBE(v.z); }

kernel void reinterpret_lanes(ARGS) { PROBE(as_uchar4(0x01020304).x + as_int3((int4)(1, 2, 3, 4)).z); }

kernel void assignment_has_the_target_type(ARGS) { char c; PROBE(c = 200); }

kernel void update_through_float(ARGS) { int i = 3; i *= 2.5f; if (i >= 0 && i < 99) PROBE(i); }

kernel void update_through_unsigned(ARGS) { int i = -6; i /= 0x40000000u; PROBE(i); }

kernel void abs_is_unsigned(ARGS) { PROBE(abs((char)-128) + (abs(a) > -1)); }

kernel void case_is_converted(ARGS) { switch ((uint)ID - 1) { case -1: PROBE(ID); } }

kernel void case_is_not_narrowed(ARGS) { char c = -1; switch (c) { case 255: break; default: PROBE(0); } }

// Unspecified: Oclgrind gives 0, and the specification 1.
kernel void dimension_beyond_three(ARGS) { PROBE(get_global_size(3)); }

kernel void dimension_wraps(ARGS) { PROBE(get_global_id((uchar)257)); }

kernel void comment_continues(ARGS) {
    int i = 9; // \
    i = 0;
    PROBE(i);
}

kernel void trigraph_continues_a_comment(ARGS) {
    int i = 9; // ??/
    i = 0;
    PROBE(i);
}

kernel void line_number(ARGS) { PROBE(__LINE__); }

kernel void counter(ARGS) { PROBE(__COUNTER__ + __COUNTER__); }

kernel void language_version(ARGS) { PROBE(__OPENCL_VERSION__ + __OPENCL_C_VERSION__); }

kernel void macro_of_the_driver(ARGS) {
#ifdef __SPIR__
    PROBE(9);
#endif
}

kernel void macro_is_pushed(ARGS) {
#define N 9
#pragma push_macro("N")
#undef N
#define N 0
#pragma pop_macro("N")
    PROBE(N);
}

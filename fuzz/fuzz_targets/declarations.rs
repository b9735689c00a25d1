//! Any sequence of the parser's words.

#![no_main]

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "kernel void k(", "kernel", ") {}", "typedef", "typedef struct {", "} T;", "struct", "union",
    "enum", "struct S {", "enum E {", "};", "S", "T", "E", "a", "b", "int a;", "T b", "global T *a",
    "void", "bool", "char", "int", "long", "unsigned", "half", "double", "float3", "size_t",
    "image2d_t", "pipe", "atomic_int", "const", "restrict", "global", "constant", "read_only",
    "__attribute__((", "))", "packed", "aligned(", "reqd_work_group_size(", "ext_vector_type(",
    "_Alignas(", "__typeof__(", "sizeof", "vec_step", "__builtin_offsetof(",
    "(", ")", "[", "]", "{", "}", ",", ";", ":", "?", ".", "->", "...", "=", "*", "&", "+", "-",
    "/", "%", "<<", "<", "&&", "~", "++", "0", "1", "4", "P", "0xffffffffffffffff", "1.5f", "1e400",
    "'a'", "\"s\"", "\n/** doc */", "\n#define C", "\n", "\n#if P\n", "\n#else\n", "\n#endif\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cl_syntax_fuzz::check(&cl_syntax_fuzz::spell(bytes, WORDS));
});

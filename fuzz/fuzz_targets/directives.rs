//! Any sequence of the preprocessor's words.

#![no_main]

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "\n", "\n", "\u{1}", "\n#", "\n#define A", "\n#define B", "\n#define F(x)", "\n#define G(x,y)",
    "\n#define V(x,...)", "\n#undef A\n", "\n#if", "\n#ifdef A\n", "\n#ifndef B\n", "\n#elif",
    "\n#ifdef cl_khr_fp64\n", "\n#else\n", "\n#endif\n", "\n#include", "\n#include \"a.h\"\n",
    "\n#include <b.h>\n", "\"a.h\"", "\n#pragma once\n", "\n#pragma push_macro(\"A\")\n",
    "\n#pragma pop_macro(\"A\")\n", "\n#pragma pack(", "\n#line 7\n", "\n#error", "_Pragma(",
    "A", "B", "F", "G", "V", "F(", "G(", "V(", "P", "x", "y", "__VA_ARGS__", "__VA_OPT__(",
    "defined", "__has_include(", "__has_builtin(", "__LINE__", "__OPENCL_VERSION__", "INT_MAX",
    "(", ")", ")", ",", "#", "##", "0", "1", "2u", "'a'", "'", "\"", "\\\n", "/*", "*/", "//",
    "+", "-", "/", "<<", "<", ">", "&&", "!", "?", ":", ";", "int", "kernel void k(", ") {}",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cl_syntax_fuzz::check(&cl_syntax_fuzz::spell(bytes, WORDS));
});

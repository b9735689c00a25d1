//! Any bytes: for the decoder and the lexer, and with real files as seeds for all the rest.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cl_syntax_fuzz::check(bytes));

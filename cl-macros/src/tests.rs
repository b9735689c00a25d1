//! Tests of the expansion as text. What it means is tested against drivers, in `tests`.

use expect_test::expect_file;
use proc_macro2::TokenStream;
use quote::quote;

fn expand(options: TokenStream, source: &str) -> TokenStream {
    crate::generate(
        options,
        quote!(mod m { const SOURCE: &str = #source; }),
        Default::default(),
    )
}

fn pretty(tokens: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(tokens).unwrap())
}

/// Generated names are public API, so a change to them must show in review.
#[test]
fn snapshot() {
    let source = "
        #define LIMIT 8u
        typedef enum { ADD, SUBTRACT } Mode;
        typedef struct { char tag; float2 factors; } Gain;
        // Scales `y` in place.
        kernel void scale(global float *y, Gain by, Mode mode) { y[get_global_id(0)] *= by.factors.x; }";
    let mut text = pretty(expand(quote!(param(TILE: u32 = 16)), source));
    // The tables are private, and change with the front end.
    text.truncate(text.find("        static __TABLE").unwrap());
    // The fingerprints change with the standard library's hash.
    let lines = text
        .split_inclusive('\n')
        .filter(|line| !line.contains("FINGERPRINT"));
    expect_file!["snapshot.txt"].assert_eq(&lines.collect::<String>());
}

#[test]
fn the_expansion_is_linear_in_the_parameters() {
    let size = |count: usize| {
        let parameters: Vec<_> = (100..100 + count)
            .map(|index| format!("int p{index}"))
            .collect();
        let text = expand(
            quote!(),
            &format!("kernel void k({}) {{}}", parameters.join(", ")),
        )
        .to_string();
        assert!(text.contains("set_p100"), "{text}");
        text.len()
    };
    let (small, medium, large) = (size(20), size(40), size(400));
    assert!(
        large - small < (medium - small) * 21,
        "{small}, {medium} and {large} bytes"
    );
}

#[test]
fn a_comment_cannot_leave_its_block() {
    let text = pretty(expand(
        quote!(),
        "// ```\n// [link]\n// ````\nkernel void k(void) {}",
    ));
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    assert!(
        lines
            .windows(5)
            .any(|lines| lines == ["`````text", "```", "[link]", "````", "`````"]),
        "{text}"
    );
}

#[test]
fn too_many_combinations_are_refused() {
    let values = quote!([0, 1, 2, 3, 4, 5, 6]);
    let text = expand(
        quote!(param(A: u8 = #values, B: u8 = #values, C: u8 = #values)),
        "",
    )
    .to_string();
    assert!(
        text.contains("343 combinations, and the limit is 256"),
        "{text}"
    );
}

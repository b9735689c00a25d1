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

/// How many variants `source` has with `options`, or the error.
fn variants(options: TokenStream, source: &str) -> Result<usize, String> {
    let text = expand(options, source).to_string();
    match text.contains("compile_error") {
        true => Err(text),
        false => Ok(text.matches("VariantTable").count()),
    }
}

#[test]
fn only_values_that_change_a_signature_make_variants() {
    let values = quote!([1, 2, 3, 4, 5, 6, 7]);
    let options = quote!(param(A: u8 = #values, B: u8 = #values, C: u8 = #values), flag(D, E, F));
    let count = |source: &str| variants(options.clone(), source);
    let bodies = "#if A > B && defined(D)\n#define N C\nint f(void) { return 1; }\n#else\n#define N 1\n#endif
        kernel void k(global int *p) { local int t[A];\n#ifdef E\n*p = N;\n#endif\n}";
    assert_eq!(count(bodies), Ok(1));
    assert_eq!(count("#ifdef D\nkernel void k(int x) {}\n#endif"), Ok(2));
    let together =
        "#if defined(D) && !defined(E)\n#ifdef F\nkernel void k(int x) {}\n#endif\n#endif";
    assert_eq!(count(together), Ok(8));
    let refused =
        "#if defined(D) && defined(E)\n#error no\n#endif\n#ifdef D\nkernel void d(int x) {}\n#endif
        #ifdef E\nkernel void e(int x) {}\n#endif";
    assert_eq!(count(refused), Ok(4));

    let error =
        count("typedef struct { int a[A], b[B], c[C]; } S; kernel void k(S s) {}").unwrap_err();
    let message =
        "`A`, `B`, `C` change the kernels' signatures in 343 combinations, and the limit is 256";
    assert!(error.contains(message), "{error}");
    let error = count("#if B == 5\n#error five\n#endif\nkernel void k(int x) {}").unwrap_err();
    assert!(error.contains("(with B = 5)"), "{error}");
}

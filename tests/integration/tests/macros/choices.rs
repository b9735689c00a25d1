//! Macros whose text is chosen at run time, flags, and generic code over several modules.

use cl_runtime::{Buffer, ErrorKind, Queue, Result, Severity, kernels};
use cl_tests::{assert_refused, queue, require};

#[kernels(
    param(OP: &str = "a + b", REAL: &str = "int", SIGN: &str = ["+", "-"]),
    flag(TWICE, EXTRA),
    define(SQUARE(x) = "((x) * (x))", FIRST(x, y) = "x")
)]
mod m {
    const SOURCE: &str = r#"
        #ifdef TWICE
        #define FACTOR 2
        #else
        #define FACTOR 1
        #endif
        #define FIXED 5
        kernel void k(global REAL *out, int a, int b) { out[0] = SIGN FIRST(FACTOR, 0) * SQUARE(OP); }
        #ifdef EXTRA
        kernel void extra(global int *out) { out[0] = 9; }
        #endif
    "#;

    /// Constants that depend on a flag or a text are not generated, which leaves their names free.
    pub const FACTOR: () = ();
}

fn result(queue: &Queue, config: m::BuildConfig) -> Result<i32> {
    let mut out = queue.zeros(1)?;
    m::build_with(queue.context(), &config)?
        .k(&mut out, 2, 3)
        .launch(queue, 1)?;
    Ok(queue.download(&out)?[0])
}

fn with_op(text: &str) -> m::BuildConfig {
    m::BuildConfig {
        OP: text.into(),
        ..Default::default()
    }
}

#[test]
fn text_and_flags_reach_the_kernel() -> Result<()> {
    let queue = queue();
    assert_eq!(
        (result(&queue, Default::default())?, m::FIXED, m::FACTOR),
        (25, 5, ())
    );
    let config = m::BuildConfig {
        TWICE: true,
        SIGN: "-".into(),
        ..with_op("max(a, b) /* \" */ * b // c")
    };
    assert!(format!("{:?}", config.clone()).contains("TWICE: true"));
    assert_eq!(result(&queue, config)?, -162);
    let unlisted = m::BuildConfig {
        SIGN: "~".into(),
        ..Default::default()
    };
    assert_refused(
        result(&queue, unlisted),
        ErrorKind::InvalidInput,
        &[r#"one of "+", "-""#],
    );
    Ok(())
}

#[test]
fn a_text_is_checked_like_the_source() {
    let error = result(&queue(), with_op("out[a]")).unwrap_err();
    assert_eq!(error.fault().unwrap().kernel(), "k");
}

#[test]
fn a_text_stays_one_macro() {
    let queue = queue();
    for text in [
        "a\n#define b 0",
        "a\r#undef b",
        "a /* b",
        "a \\",
        "a ??/",
        "a\0",
    ] {
        assert_refused(
            result(&queue, with_op(text)),
            ErrorKind::InvalidInput,
            &["macro `OP`"],
        );
    }
}

#[test]
fn a_text_that_changes_a_signature_fails_the_build() {
    let config = m::BuildConfig {
        REAL: "uint".into(),
        ..Default::default()
    };
    assert_refused(
        result(&queue(), config),
        ErrorKind::SignatureMismatch,
        &["parameter `out` of kernel `k`"],
    );
}

#[test]
fn a_mistake_in_a_text_is_shown_in_it() {
    let error = result(&queue(), with_op("a + cuont")).unwrap_err();
    let mut messages = error.build_messages().iter();
    let inside = messages
        .find(|message| message.file() == Some("<define OP>"))
        .unwrap();
    assert_eq!((inside.line(), inside.column()), (Some(1), Some(5)));
    assert!(
        error
            .driver_source()
            .unwrap()
            .contains("#define OP a + cuont\n")
    );
}

#[test]
fn a_kernel_may_exist_only_under_a_flag() -> Result<()> {
    let queue = queue();
    let mut out = queue.zeros(1)?;
    let absent = m::build(queue.context())?.extra(&mut out).launch(&queue, 1);
    assert_refused(absent, ErrorKind::Unsupported, &["an `#if` on `EXTRA`"]);
    let config = m::BuildConfig {
        EXTRA: true,
        ..Default::default()
    };
    m::build_with(queue.context(), &config)?
        .extra(&mut out)
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [9]);
    Ok(())
}

#[kernels(define(REST(x, ...) = "__VA_ARGS__"))]
mod variadic {
    const SOURCE: &str = "#define TWO REST(1, 2)";
}
const _: () = assert!(variadic::TWO == 2);

#[kernels(flag(A, B, C, D, E, F, G, H, I, J), param(K: u32 = [0, 1, 2, 3], L: u32 = [0, 4, 8]))]
mod many {
    const SOURCE: &str = r#"
        #if defined(A) && defined(J) && K > 1
        int bonus(void) { return 100; }
        #else
        int bonus(void) { return 0; }
        #endif
        kernel void k(global int *out) { out[0] = bonus() + K + L; }
    "#;
}

#[test]
fn values_that_change_no_signature_may_combine_past_the_limit() -> Result<()> {
    let queue = queue();
    let mut out = queue.zeros(1)?;
    let config = many::BuildConfig {
        A: true,
        J: true,
        K: 2,
        L: 8,
        ..Default::default()
    };
    many::build_with(queue.context(), &config)?
        .k(&mut out)
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [110]);
    Ok(())
}

#[kernels(include = "tests/macros/kernels", param(HEADER: &str = r#""choice.h""#))]
mod chosen_header {
    const SOURCE: &str = "#include HEADER\nkernel void k(global int *out) { out[0] = CHOICE; }";
}

#[test]
fn a_text_cannot_choose_a_header_that_is_not_embedded() -> Result<()> {
    let context = cl_tests::context();
    chosen_header::build(&context)?;
    let config = chosen_header::BuildConfig {
        HEADER: r#""other.h""#.into(),
        ..Default::default()
    };
    assert_refused(
        chosen_header::build_with(&context, &config),
        ErrorKind::Build,
        &["another header"],
    );
    Ok(())
}

#[kernels(param(SALT: u32 = 0))]
mod warned {
    const SOURCE: &str = r#"
        kernel void k(global int *out) {
            out[0] == SALT;
        }
    "#;
    pub const LINE: u32 = line!() - 3;
}

#[test]
fn a_warning_names_the_users_file_and_line() -> Result<()> {
    let context = cl_tests::context();
    // A driver's cache may drop the log, so the source is new each time.
    let config = warned::BuildConfig {
        SALT: fastrand::u32(..1 << 30),
        ..Default::default()
    };
    let built = warned::build_with(&context, &config)?;
    let (program, device): (&cl_runtime::Program, _) = (built.as_ref(), context.device());
    let log = program.build_log(device)?;
    require!(log.contains("warning"), "a compiler that warns", Ok(()));
    assert!(
        log.contains(&format!("choices.rs:{}:20", warned::LINE)),
        "{log}"
    );
    let warning = &program.build_messages(device)?[0];
    assert_eq!(
        (warning.severity(), warning.line()),
        (Severity::Warning, Some(warned::LINE))
    );
    assert!(
        warning.file().unwrap().ends_with("choices.rs") && warning.text().contains("comparison")
    );
    Ok(())
}

#[kernels(generic(T = [f32, i32]))]
mod first {
    const SOURCE: &str = "typedef struct { T low, high; } Pair;
        kernel void low(global T *x, Pair pair) { x[0] = pair.low; }";
}

#[kernels(generic(T = [i32, u8, f32]))]
mod second {
    const SOURCE: &str = "typedef struct { T low, high, step; } Pair;
        kernel void high(global T *x, Pair pair) { x[1] = pair.high; }";
}

fn both<T: first::ValidT + second::ValidT>(
    queue: &Queue,
    one: first::Pair<T>,
    other: second::Pair<T>,
) -> Result<Vec<T>> {
    let mut x: Buffer<T> = queue.zeros(2)?;
    first::build::<T>(queue.context())?
        .low(&mut x, one)
        .launch(queue, 1)?;
    second::build::<T>(queue.context())?
        .high(&mut x, other)
        .launch(queue, 1)?;
    queue.download(&x)
}

#[test]
fn one_generic_function_serves_two_modules() -> Result<()> {
    let (one, other) = (first::Pair_i32::new(1, 2), second::Pair_i32::new(3, 4, 5));
    assert_eq!(both::<i32>(&queue(), one, other)?, [1, 4]);
    Ok(())
}

#[kernels(generic(T = [f32, i32]), types(first::Pair))]
mod sharing {
    const SOURCE: &str = "typedef struct { T low, high; } Pair;
        kernel void high(global T *x, global const Pair *pairs) { x[0] = pairs[0].high; }";
}

fn high<T>(queue: &Queue, pair: first::Pair<T>) -> Result<Vec<T>>
where
    T: first::ValidT + sharing::ValidT<Pair = first::Pair<T>>,
{
    let (mut x, pairs) = (queue.zeros(1)?, queue.upload(&[pair])?);
    sharing::build::<T>(queue.context())?
        .high(&mut x, &pairs)
        .launch(queue, 1)?;
    queue.download(&x)
}

#[test]
fn generic_code_can_pass_a_shared_struct_to_two_modules() -> Result<()> {
    assert_eq!(high::<i32>(&queue(), first::Pair_i32::new(1, 2))?, [2]);
    Ok(())
}

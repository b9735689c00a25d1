//! C names and comments that could upset the generated Rust.

use cl_runtime::Result;
use cl_tests::queue;

use crate::run;

#[forbid(
    unsafe_code,
    missing_docs,
    missing_debug_implementations,
    unreachable_code
)]
#[deny(warnings, clippy::pedantic)]
mod strict {
    #[cl_runtime::kernels]
    pub mod hostile {
        const SOURCE: &str = r"
            #define context 1
            #define other 2
            #define f 3
            #define value 4
            #define build_with 5
            typedef struct { int type, self, Self, _pad0, new, None; char _; } Program;
            typedef struct { float x; } Option;
            typedef struct { char x; int y; } u8;
            typedef struct { u8 x; } Result;
            typedef struct { int x; } Default;
            typedef struct { int x; } Next;
            typedef union { int clone, fmt, eq, set_eq, bytes; } core;
            typedef enum { Some, Ok, crate } usize;
            struct Option { char different; };

            /* ```
             * panic!();
             * ```
             *     indented [link] <b> https://example.invalid {braces}
             */
            kernel void new(global int *in, int arg, int n, int N, int self, int self_, int None,
                            int launcher, int f32, int rt, int Step, int queue, int program) {
                *in = arg + 10 * n + 100 * N + 1000 * self + 10000 * self_ + 100000 * launcher;
            }
            kernel void build(global Program *a, Option b, Result c, Default d, core e, usize g,
                              struct Option h, Next i) {
                a->self = e.eq + g + h.different;
            }
            kernel void program(global int *out) { *out = 1; }
            kernel void clone(global int *out) { *out = 2; }
            kernel void match(global int *out) { *out = 3; }
            kernel void self(global int *out) { *out = 4; }
            kernel void blur(global int *out) { *out = 5; }
            kernel void Blur(global int *out) { *out = 6; }
            kernel void _2d(global int *a$b) { *a$b = 7; }
            kernel void step(global int *out) { *out = 8; }
            kernel void build_config(void) {}
            kernel void as_ref(void) {}
            kernel void fmt(void) {}
        ";
    }

    #[cl_runtime::kernels(generic(Next = [i32], rt = [f32, u8]), param(options: u8 = 1, type: bool = true))]
    pub mod own {
        const SOURCE: &str = "
            #define TILE 4
            kernel void copy(global rt *to, Next from) { *to = from + options + type; }";

        pub const TILE: usize = 8;

        #[must_use]
        pub fn build() -> usize {
            TILE
        }
    }
}

use strict::{hostile, own};

#[test]
fn parameters_keep_their_names_where_rust_allows() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (hostile::build(queue.context())?, queue.zeros::<i32>(1)?);
    let launcher = hostile::New::new(&program)
        .set_in(&mut out)
        .set_arg_(1)
        .set_n(2)
        .set_N(3)
        .set_self(4)
        .set_self_(5);
    let launcher = launcher
        .set_None(0)
        .set_launcher(6)
        .set_f32(0)
        .set_rt(0)
        .set_Step(0)
        .set_queue(0)
        .set_arg(0);
    run!(launcher, &queue, 1)?;
    assert_eq!(queue.download(&out)?, [654_321]);
    Ok(())
}

#[test]
fn each_kernel_has_its_own_launcher() -> Result<()> {
    let queue = queue();
    let program: hostile::Program_ = Clone::clone(&hostile::build(queue.context())?);
    let mut out = queue.zeros::<i32>(1)?;
    macro_rules! check {
        ($($function:ident $launcher:ident $value:literal,)*) => {$(
            let launcher: hostile::$launcher<'_> = program.$function(&mut out);
            run!(launcher, &queue, 1)?;
            assert_eq!(queue.download(&out)?, [$value]);
        )*};
    }
    check!(program Program__ 1, clone Clone 2, r#match Match 3, self_ Self_ 4, blur Blur_ 5, Blur Blur 6, _2d _2d 7, step Step 8,);
    Ok(())
}

#[test]
fn types_and_constants_win_over_our_names() -> Result<()> {
    let queue = queue();
    let program = hostile::build_with_(queue.context(), &hostile::BuildConfig::default())?;
    let mut out = queue.upload(&[hostile::Program::new(hostile::build_with, 0, 0, 0, 0, 0, 0)])?;
    let (option, tagged) = (
        hostile::Option { x: 0.0 },
        hostile::Option_ { different: 10 },
    );
    let (result, union) = (
        hostile::Result {
            x: hostile::u8::new(0, 0),
        },
        hostile::core::from_eq(100),
    );
    let (default, next) = (Default::default(), Default::default());
    run!(
        program.build(
            &mut out,
            option,
            result,
            default,
            union,
            hostile::crate_,
            tagged,
            next
        ),
        &queue,
        1
    )?;
    let out = queue.download(&out)?[0];
    assert_eq!((out.r#type, out.self_), (5, 112));
    Ok(())
}

#[test]
fn the_users_items_keep_their_names() -> Result<()> {
    let queue = queue();
    assert_eq!((own::build(), own::TILE_), (8, 4));
    let config = own::BuildConfig {
        options: 2,
        r#type: true,
        options_: Default::default(),
    };
    let (program, mut out) = (
        own::build_with::<i32, u8>(queue.context(), &config)?,
        queue.zeros(1)?,
    );
    run!(program.copy(&mut out, 4), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [7]);
    Ok(())
}

//! Generated structs, unions, enums and constants.

use std::mem::offset_of;

use cl_runtime::{Bool, BuildOptions, Float3, Float4, Result, bytemuck, kernels};
use cl_tests::queue;

use crate::run;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        #define ROWS (1 + 1)
        #define MASK 0xffffffffu
        #define FAR (1L << 40)
        #define GAIN -1.5f
        #define PI 3.141592653589793
        #define LIMITLESS INFINITY
        enum { FIRST = 3, SECOND };

        typedef enum { DOWN = -1, UP = 1 } Direction;
        typedef struct { float3 position, velocity; float mass; } Body;
        typedef union { uint bits; float value; uchar bytes[6]; } Word;
        struct __attribute__((packed)) Wire { char tag; float4 color; int length; Body body; };
        struct __attribute__((packed, aligned(8))) Odd { char tag; int length; short after; };

        typedef struct {
            bool seen;
            Direction direction;
            struct { short x, y; };
            union { int count; float ratio; };
            struct { char c; } inner;
            float grid[ROWS][40];
            Word word;
        } Mixed;

        kernel void weigh(global float *out, Body body, Direction direction) {
            *out = direction * body.mass * body.velocity.z;
        }

        kernel void fill(global Mixed *mixed, global struct Wire *wire, global struct Odd *odd) {
            mixed[1].seen = true;
            mixed[1].direction = DOWN;
            mixed[1].y = 2;
            mixed[1].ratio = 0.25f;
            mixed[1].inner.c = 3;
            mixed[1].grid[1][39] = 4;
            mixed[1].word.value = 1;
            wire[1].color = (float4)(1, 2, 3, 4);
            wire[1].length = 5;
            wire[1].body.mass = 6;
            odd[1].length = 7;
            odd[1].after = 8;
        }
    "#;
}

#[test]
fn layouts_are_the_devices() {
    assert_eq!(
        (
            size_of::<m::Body>(),
            align_of::<m::Body>(),
            offset_of!(m::Body, mass)
        ),
        (48, 16, 32)
    );
    assert_eq!((size_of::<m::Word>(), align_of::<m::Word>()), (8, 4));
    assert_eq!(
        (
            size_of::<m::Wire>(),
            align_of::<m::Wire>(),
            offset_of!(m::Wire, length)
        ),
        (69, 1, 17)
    );
    assert_eq!((size_of::<m::Odd>(), align_of::<m::Odd>()), (8, 8));
}

#[test]
fn the_checks_of_the_layouts_draw_no_warning_from_the_driver() -> Result<()> {
    let config = m::BuildConfig {
        options: BuildOptions::new().warnings_as_errors(),
    };
    m::build_with(queue().context(), &config).map(drop)
}

#[test]
fn structs_and_enums_pass_by_value() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (m::build(queue.context())?, queue.zeros::<f32>(1)?);
    let body = m::Body {
        velocity: [0.0, 0.0, 2.0].into(),
        mass: 3.0,
        ..Default::default()
    };
    run!(program.weigh(&mut out, body, m::DOWN), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [-6.0]);
    Ok(())
}

#[test]
fn every_kind_of_member_is_read_back() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut mixed, mut wire, mut odd) = (queue.zeros(2)?, queue.zeros(2)?, queue.zeros(2)?);
    run!(program.fill(&mut mixed, &mut wire, &mut odd), &queue, 1)?;

    let mut expected = m::Mixed {
        seen: Bool::TRUE,
        direction: m::Direction::DOWN,
        y: 2,
        inner: m::Mixed_inner { c: 3 },
        word: m::Word::from_bits(1.0f32.to_bits()),
        ..Default::default()
    };
    expected.set_ratio(0.25);
    expected.grid[1][39] = 4.0;
    assert_eq!(queue.download(&mixed)?, [m::Mixed::default(), expected]);

    let wire = queue.download(&wire)?[1];
    assert_eq!(
        (Float4::from(wire.color), wire.length, wire.body().mass),
        (Float4::new(1.0, 2.0, 3.0, 4.0), 5, 6.0)
    );
    let odd = queue.download(&odd)?[1];
    assert_eq!((odd.length(), odd.after()), (7, 8));
    Ok(())
}

#[test]
fn padding_is_neither_compared_nor_shown() {
    let body = m::Body::new(Float3::splat(1.0), Float3::default(), 2.0);
    let mut from_device = body;
    bytemuck::bytes_of_mut(&mut from_device)[36..].fill(0xff);
    assert_eq!(from_device, body);
    assert_ne!(m::Body { mass: 3.0, ..body }, body);
    assert_eq!(
        format!("{from_device:?}"),
        "Body { position: Float3(1.0, 1.0, 1.0), velocity: Float3(0.0, 0.0, 0.0), mass: 2.0 }"
    );
}

#[test]
fn an_enum_holds_any_integer() {
    assert_eq!(
        format!("{:?} {:?}", m::UP, m::Direction::from(9)),
        "UP Direction(9)"
    );
    assert!(matches!(m::Direction(-1), m::Direction::DOWN));
    assert_eq!(i32::from(m::DOWN), -1);
}

#[test]
fn constants_have_their_c_types() {
    let integers: (i32, u32, i64, i32) = (m::ROWS, m::MASK, m::FAR, m::SECOND);
    assert_eq!(integers, (2, u32::MAX, 1 << 40, 4));
    let floats: (f32, f64, f32) = (m::GAIN, m::PI, m::LIMITLESS);
    assert_eq!(floats, (-1.5, std::f64::consts::PI, f32::INFINITY));
}

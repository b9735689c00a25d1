//! The usual idioms, at the lengths where they just fit and just overrun.
//!
//! One that overruns whatever its data is refused before it is enqueued.

use cl_runtime::{ErrorKind, Local, NdRange, kernels};

use crate::harness::Outcome::{Faults, Refused, Valid};
use crate::harness::{Case, groups};

#[kernels(file = "tests/guards/kernels/ranges.cl")]
mod source {}

#[test]
fn a_guard_by_if() {
    let case = Case::new(source::build);
    for (outcome, totals, terms, size) in [
        (Valid, 100, 100, 128),
        (Valid, 50, 50, 50),
        (Refused, 100, 99, 128),
    ] {
        check!(case, outcome, size, |m| accumulate(
            &mut m.ramp(totals),
            &m.ramp(terms),
            100
        ));
    }
}

#[test]
fn a_guard_by_return_in_two_dimensions() {
    let case = Case::new(source::build);
    for (outcome, to, from) in [(Valid, 35, 35), (Refused, 35, 34), (Refused, 34, 35)] {
        check!(case, outcome, [8, 8], |m| turn(
            &mut m.zeros(to),
            &m.ramp(from),
            7,
            5
        ));
    }
}

#[test]
fn no_guard_and_a_range_with_an_offset() {
    let case = Case::new(source::build);
    for (outcome, size, offset) in [
        (Valid, 64, 0),
        (Valid, 32, 32),
        (Refused, 65, 0),
        (Refused, 32, 33),
    ] {
        let range = NdRange::new(size).offset(offset);
        check!(case, outcome, range, |m| set_ones(&mut m.zeros(64)));
    }
}

#[test]
fn a_stencil_that_a_helper_clamps() {
    let case = Case::new(source::build);
    for (outcome, len) in [(Valid, 20), (Refused, 19)] {
        check!(case, outcome, 20, |m| box_sum(
            &mut m.zeros(20),
            &m.ramp(len),
            20,
            3
        ));
    }
}

#[test]
fn a_stencil_that_skips_the_ends() {
    let case = Case::new(source::build);
    for (outcome, count) in [(Valid, 16), (Refused, 17)] {
        check!(case, outcome, 32, |m| add_inner_neighbours(
            &mut m.zeros(16),
            &m.ramp(16),
            count
        ));
    }
}

#[test]
fn a_grid_stride_loop() {
    let case = Case::new(source::build);
    for (outcome, count) in [(Valid, 1000), (Refused, 1001)] {
        check!(case, outcome, 64, |m| double_all(&mut m.ramp(1000), count));
    }
}

#[test]
fn a_tiled_product() {
    let case = Case::new(source::build);
    for (outcome, right, side) in [(Valid, 64, 4), (Refused, 64, 8), (Refused, 63, 4)] {
        let range = groups([8, 8], [side, side]);
        check!(case, outcome, range, |m| multiply_tiles(
            &mut m.zeros(64),
            &m.ramp(64),
            &m.ramp(right),
            8
        ));
    }
}

#[test]
fn a_tree_reduction() {
    let case = Case::new(source::build);
    for (outcome, totals, room) in [(Valid, 4, 16), (Refused, 4, 15), (Refused, 3, 16)] {
        check!(case, outcome, groups(64, 16), |m| sum_groups(
            &mut m.zeros(totals),
            &m.ramp(60),
            Local::new(room),
            60
        ));
    }
}

#[test]
fn an_index_that_its_type_bounds() {
    let case = Case::new(source::build);
    for (outcome, bins, byte) in [(Valid, 256, 127), (Faults, 100, 127), (Valid, 100, 99)] {
        check!(case, outcome, 40, |m| count_bytes(
            &mut m.ramp(bins),
            &m.of(&[byte; 40])
        ));
    }
}

#[test]
fn an_index_that_min_bounds() {
    let case = Case::new(source::build);
    for (outcome, count) in [(Valid, 5), (Faults, 6), (Faults, 0)] {
        check!(case, outcome, 8, |m| pick_clamped(
            &mut m.zeros(8),
            &m.ramp(5),
            &m.of(&[0x7f7f_7f7f; 8]),
            count
        ));
    }
}

#[test]
fn vector_loads_and_stores() {
    let case = Case::new(source::build);
    for (outcome, len) in [(Valid, 32), (Refused, 31)] {
        check!(case, outcome, 8, |m| copy_fours(
            &mut m.zeros(32),
            &m.ramp(len)
        ));
    }
}

#[test]
fn a_pointer_to_a_row() {
    let case = Case::new(source::build);
    for (outcome, len, width) in [(Valid, 30, 5), (Valid, 1, 0), (Refused, 29, 5)] {
        check!(case, outcome, 6, |m| sum_rows(
            &mut m.ramp(6),
            &m.ramp(len),
            width
        ));
    }
}

#[test]
fn an_index_that_nothing_bounds() {
    let case = Case::new(source::build);
    check!(case, Faults, 8, |m| scatter_ones(
        &mut m.zeros(8),
        &m.of(&[0x7f7f_7f7f; 8])
    ));
}

#[test]
fn an_unsigned_index_below_zero() {
    let case = Case::new(source::build);
    check!(case, Faults, 8, |m| take_previous(&mut m.ramp(8), 8));
}

#[test]
fn an_index_that_changes_after_its_guard() {
    let case = Case::new(source::build);
    check!(case, Faults, 8, |m| clear_next(&mut m.ramp(8), 8));
}

#[test]
fn a_private_array_that_is_too_short() {
    let case = Case::new(source::build);
    check!(case, Faults, 1, |m| fill_private(&mut m.zeros(1), 5));
}

#[test]
fn a_return_before_a_barrier() {
    let case = Case::new(source::build);
    check!(case, Faults, groups(16, 16), |m| leave_early(
        &mut m.zeros(16),
        10
    ));
}

#[kernels]
mod far {
    const SOURCE: &str = r#"
        kernel void first_id(global ulong *out) { out[0] = get_global_id(0); }
        kernel void size(global ulong *out) { if (get_global_id(0) == 0) out[0] = get_global_size(0); }
        kernel void last_id(global ulong *out, ulong last) { if (get_global_id(0) >= last) out[0] = get_global_id(0); }
    "#;
}

/// NVIDIA's driver would give negative ids and sizes, on which no proof holds.
#[test]
fn an_id_past_31_bits_is_right_or_refused() -> cl_runtime::Result<()> {
    let queue = cl_tests::queue();
    let (program, mut out) = (far::build(queue.context())?, queue.zeros::<u64>(1)?);
    let is_nvidia = cl_tests::is_nvidia();
    for offset in [(1 << 31) - 2, 1 << 31, 1 << 32] {
        let launched = program
            .first_id(&mut out)
            .launch(&queue, NdRange::new(1).offset(offset));
        if is_nvidia && offset >= 1 << 31 {
            cl_tests::assert_refused(launched, ErrorKind::TooLarge, &["2^31"]);
        } else {
            launched?;
            assert_eq!(queue.download(&out)?, [offset as u64]);
        }
    }
    // Only a GPU gets through so many work-items in good time.
    if is_nvidia {
        let long = NdRange::new(3 << 30).local(256);
        let refused = program.size(&mut out).launch(&queue, long);
        cl_tests::assert_refused(refused, ErrorKind::TooLarge, &["`get_global_size`"]);
        program
            .last_id(&mut out, (3 << 30) + 1)
            .launch(&queue, (3 << 30) + 2)?;
        assert_eq!(queue.download(&out)?, [(3 << 30) + 1]);
    }
    Ok(())
}

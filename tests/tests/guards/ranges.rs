//! The usual idioms, at the lengths where they just fit and just overrun.
//!
//! One that overruns whatever its data is refused before it is enqueued.

use cl_runtime::{Local, NdRange, kernels};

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

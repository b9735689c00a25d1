//! Launches that are valid because of a relation between values, which intervals cannot hold.

use cl_runtime::{Local, kernels};

use crate::harness::Outcome::{Defined, Faults, Valid};
use crate::harness::{Case, groups};

#[kernels(file = "tests/guards/kernels/relations.cl")]
mod source {}

#[test]
fn an_interleaved_tree_needs_a_power_of_two() {
    let case = Case::new(source::build);
    let sum = |outcome, size| {
        check!(case, outcome, groups(size, size), |m| sum_pairs(
            &mut m.zeros(1),
            Local::new(size)
        ))
    };
    // PoCL gets 1 from the plain kernel.
    assert_eq!(sum(Defined, 16).get::<i32>(0), [16]);
    sum(Faults, 12);
}

#[test]
fn a_step_of_a_bitonic_sort() {
    let case = Case::new(source::build);
    for (outcome, len, distance) in [(Valid, 32, 1), (Valid, 32, 4), (Faults, 31, 4)] {
        check!(case, outcome, 16, |m| keep_larger(
            &mut m.ramp(len),
            distance
        ));
    }
}

#[test]
fn the_first_half_of_a_scan() {
    let case = Case::new(source::build);
    check!(case, Valid, groups(8, 8), |m| build_sum_tree(
        &mut m.zeros(8),
        Local::new(16)
    ));
}

#[test]
fn a_pitch_in_bytes_must_keep_floats_aligned() {
    let case = Case::new(source::build);
    for (outcome, len, pitch) in [(Valid, 256, 64), (Faults, 512, 66)] {
        check!(case, outcome, [16, 2], |m| paint_two_rows(
            &mut m.zeros(len),
            pitch
        ));
    }
}

#[test]
fn a_barrier_that_whole_groups_skip() {
    let case = Case::new(source::build);
    for (outcome, size, group, count) in [(Valid, 104, 8, 100), (Faults, 112, 16, 104)] {
        check!(case, outcome, groups(size, group), |m| wait_in_full_eights(
            &mut m.zeros(size),
            count
        ));
    }
}

#[test]
fn a_binary_search() {
    let case = Case::new(source::build);
    for (outcome, len) in [(Valid, 100), (Faults, 99)] {
        check!(case, outcome, 1, |m| lower_bound(
            &mut m.zeros(1),
            &m.ramp(len),
            100,
            500.0
        ));
    }
}

#[test]
fn a_private_array_that_nested_loops_set() {
    let case = Case::new(source::build);
    check!(case, Valid, 1, |m| fill_registers(&mut m.zeros(1)));
}

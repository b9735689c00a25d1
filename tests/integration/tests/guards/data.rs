//! Launches in which the data decides an address, a divisor or a barrier.

use cl_runtime::{Local, kernels};

use crate::harness::Outcome::{Defined, Faults, Valid};
use crate::harness::{Case, groups};

#[kernels(file = "tests/guards/kernels/data.cl")]
mod source {}

#[test]
fn an_index_from_a_buffer() {
    let case = Case::new(source::build);
    let check = |outcome, table, index: &[i32]| {
        check!(case, outcome, 8, |m| pick(
            &mut m.zeros(8),
            &m.ramp(table),
            &m.cycle(8, index)
        ))
    };
    check(Valid, 4, &[3, 0, 2]);
    check(Faults, 4, &[3, 0, 4]);
    check(Faults, 4, &[3, -1]);
    check(Faults, 0, &[0]);
}

#[test]
fn rows_and_columns_of_a_sparse_matrix() {
    let case = Case::new(source::build);
    let check = |outcome, end, column| {
        check!(case, outcome, 3, |m| csr_times_vector(
            &mut m.zeros(3),
            &m.of(&[0, 2, 2, end]),
            &m.cycle(5, &[0, column, 1]),
            &m.ramp(5),
            &m.of(&[1.0, 2.0, 3.0])
        ))
    };
    check(Valid, 5, 2);
    check(Faults, 5, 99_999);
    check(Faults, 4_000_000_000, 2);
}

#[test]
fn a_list_that_grows_by_an_atomic() {
    let case = Case::new(source::build);
    for (outcome, room) in [(Valid, 32), (Faults, 31)] {
        check!(case, outcome, 64, |m| collect_positive(
            &mut m.zeros(room),
            &mut m.zeros(1),
            &m.cycle(64, &[1, 0])
        ));
    }
}

#[test]
fn a_search_for_a_byte_that_is_missing() {
    let case = Case::new(source::build);
    for (outcome, len) in [(Valid, 16), (Faults, 10)] {
        check!(case, outcome, 1, |m| line_length(
            &mut m.zeros(1),
            &m.ramp(len)
        ));
    }
}

#[test]
fn an_index_made_from_a_float() {
    let case = Case::new(source::build);
    let check = |outcome, levels: &[f32]| {
        check!(case, outcome, 4, |m| tone_curve(
            &mut m.cycle(4, levels),
            &m.ramp(16)
        ))
    };
    check(Valid, &[0.0, 0.5, 1.0]);
    check(Faults, &[0.0, 1.5]);
    check(Faults, &[1e30]);
}

#[test]
fn a_helper_that_gets_one_of_two_buffers() {
    let case = Case::new(source::build);
    for (outcome, choice) in [(Valid, [0, 15]), (Valid, [1, -1]), (Faults, [1, 3])] {
        check!(case, outcome, 1, |m| mark_either(
            &mut m.zeros(4),
            &mut m.zeros(16),
            &m.of(&choice)
        ));
    }
}

#[test]
fn a_local_index_between_barriers() {
    let case = Case::new(source::build);
    for (outcome, keys) in [(Valid, [7, 7, 1]), (Faults, [7, 8, 1])] {
        check!(case, outcome, groups(8, 8), |m| count_in_group(
            &mut m.zeros(8),
            &m.cycle(8, &keys)
        ));
    }
}

/// Intel's runtime miscompiles the plain kernel, so it is no reference.
#[test]
fn a_private_stack_that_is_full_or_empty() {
    let case = Case::new(source::build);
    let check = |outcome, pushes| {
        check!(case, outcome, 1, |m| push_then_peek(
            &mut m.zeros(1),
            &m.of(&[pushes])
        ))
    };
    assert_eq!(check(Defined, 4).get::<i32>(0), [3]);
    check(Faults, 5);
    check(Faults, 0);
}

#[test]
fn a_divisor_from_a_buffer() {
    let case = Case::new(source::build);
    let check = |outcome, operands: [i32; 2]| {
        check!(case, outcome, 1, |m| quotient(
            &mut m.zeros(1),
            &m.of(&operands)
        ))
    };
    check(Valid, [7, 2]);
    check(Faults, [7, 0]);
    assert_eq!(check(Defined, [i32::MIN, -1]).get::<i32>(0), [i32::MIN]);
}

#[test]
fn barriers_in_a_loop_whose_length_is_data() {
    let case = Case::new(source::build);
    let sums = |outcome, passes: [i32; 2]| {
        check!(case, outcome, groups(8, 8), |m| add_mirrored(
            &mut m.zeros(8),
            &m.cycle(8, &passes),
            Local::new(8)
        ))
    };
    // PoCL 7.1 gets the plain kernel wrong.
    assert_eq!(sums(Defined, [3, 3]).get::<i32>(0), [28; 8]);
    sums(Faults, [3, 2]);
}

#[test]
fn a_mask_that_keeps_a_stencil_inside() {
    let case = Case::new(source::build);
    for (outcome, solid) in [(Valid, [1, 0, 0, 1]), (Faults, [1, 0, 0, 0])] {
        check!(case, outcome, 4, |m| add_neighbours(
            &mut m.zeros(4),
            &m.ramp(4),
            &m.of(&solid)
        ));
    }
}

/// The product overflows, so the plain kernel is no reference.
#[test]
fn a_signed_hash_wraps() {
    let case = Case::new(source::build);
    let buffers = check!(case, Defined, 64, |m| count_hashes(
        &mut m.zeros(16),
        &m.ramp(64)
    ));
    // An odd factor permutes the remainders.
    assert_eq!(buffers.get::<i32>(0), [4; 16]);
}

#[test]
fn an_asynchronous_copy_whose_length_is_data() {
    let case = Case::new(source::build);
    for (outcome, length) in [(Valid, 16), (Faults, 17)] {
        check!(case, outcome, groups(8, 8), |m| stage(
            &mut m.zeros(8),
            &m.ramp(32),
            &m.of(&[length])
        ));
    }
}

//! Kernels and launches that defeat a guard which is printed naively.

use cl_runtime::{Local, Result, Version, kernels};
use cl_tests::{device, require};

use crate::harness::Outcome::{Contained, Defined, Faults, Valid};
use crate::harness::{Case, groups};

#[kernels(file = "tests/guards/kernels/traps.cl")]
mod source {}

#[kernels]
mod nested {
    const SOURCE: &str = r#"
        kernel void reverse(global int *values) {
            local int held[8];
            held[get_local_id(0)] = values[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            values[get_global_id(0)] = held[7 - get_local_id(0)];
        }

        kernel void reverse_and_add(global int *values) {
            local int held[8];
            held[get_local_id(0)] = 100 * get_local_id(0);
            reverse(values);
            values[get_global_id(0)] += held[7 - get_local_id(0)];
        }
    "#;
}

#[kernels(std = "CL2.0")]
mod globals {
    const SOURCE: &str = r#"
        global int totals[2] = {10, 20};

        kernel void add(global const int *index, int amount) { totals[index[0]] += amount; }
        kernel void report(global int *out) { out[get_global_id(0)] = totals[get_global_id(0)]; }
    "#;
}

/// Each work-item is a group, since those of one group may run in lock-step.
#[test]
fn work_items_that_wait_for_a_lock_get_out_when_its_holder_faults() {
    let case = Case::new(source::build);
    for (outcome, index) in [(Valid, [0, 1, 1]), (Faults, [4, 0, 1]), (Faults, [4, 4, 4])] {
        check!(case, outcome, groups(16, 1), |m| count_under_lock(
            &mut m.zeros(4),
            &mut m.zeros(1),
            &m.cycle(16, &index)
        ));
    }
}

#[test]
fn an_unsigned_countdown_ends_at_its_fault() {
    let case = Case::new(source::build);
    check!(case, Faults, 1, |m| count_down(
        &mut m.zeros(1),
        &m.ramp(8),
        7
    ));
}

#[test]
fn an_index_whose_byte_offset_wraps_to_zero() {
    let case = Case::new(source::build);
    for way in 0..3 {
        for (outcome, index) in [
            (Valid, 0),
            (Faults, 1 << 32),
            (Faults, 1 << 60),
            (Faults, 1 << 62),
            (Faults, 1 << 63),
        ] {
            let buffers = check!(case, outcome, 1, |m| reach_far(
                &mut m.zeros(4),
                &m.of(&[index]),
                way
            ));
            assert_eq!(buffers.get::<i32>(0)[0], i32::from(index == 0));
        }
    }
}

#[test]
fn a_write_through_a_cast_to_a_const_argument() {
    let case = Case::new(source::build);
    for (outcome, flag) in [(Valid, 0), (Faults, 1)] {
        let buffers = check!(case, outcome, 1, |m| write_to_const(
            &m.of(&[5]),
            &m.of(&[flag])
        ));
        assert_eq!(buffers.get::<i32>(0), [5]);
    }
}

#[test]
fn a_pointer_in_a_private_struct_keeps_its_bounds() {
    let case = Case::new(source::build);
    let fits = [[0, -1], [0, 2], [1, 15]].map(|choice| (Valid, choice));
    let overruns = [[0, -2], [0, 3], [1, 16], [2, 0]].map(|choice| (Faults, choice));
    for (outcome, choice) in fits.into_iter().chain(overruns) {
        check!(case, outcome, 1, |m| store_pointers(
            &mut m.zeros(4),
            &mut m.zeros(16),
            &m.of(&choice)
        ));
    }
}

#[test]
fn a_pointer_forged_through_a_union_writes_only_what_may_be_written() {
    let case = Case::new(source::build);
    for original in [0, 1] {
        for flipped in (0..64).map(|bit| 1 << bit).chain([0, u64::MAX]) {
            let buffers = check!(case, Contained, 1, |m| forge(
                &mut m.zeros(4),
                &m.of(&[original; 4]),
                flipped
            ));
            assert_eq!(buffers.get::<i32>(1), [original; 4], "with {flipped:#x}");
        }
    }
}

#[test]
fn a_dangling_pointer_keeps_its_bounds() {
    let case = Case::new(source::build);
    for (outcome, index) in [
        (Contained, 0),
        (Contained, 3),
        (Faults, 4),
        (Faults, -100_000),
    ] {
        check!(case, outcome, 1, |m| dangle(
            &mut m.zeros(4),
            &m.of(&[index])
        ));
    }
}

#[test]
fn a_kernel_that_calls_a_kernel_with_local_variables() {
    let case = Case::new(nested::build);
    let buffers = check!(case, Defined, groups(16, 8), |m| reverse_and_add(
        &mut m.ramp(16)
    ));
    let expected = (0..16).map(|item| (item ^ 7) + 100 * (7 - item % 8));
    assert_eq!(buffers.get::<i32>(0), Vec::from_iter(expected));
}

#[test]
fn what_was_never_set_reads_as_zero() {
    let case = Case::new(source::build);
    let range = groups(8, 8);
    check!(case, Valid, range, |m| soil(&mut m.zeros(8), Local::new(8)));
    let buffers = check!(case, Defined, range, |m| read_unset(
        &mut m.of(&[-1; 64]),
        &m.zeros(1),
        Local::new(8)
    ));
    assert_eq!(buffers.get::<i32>(0), [0; 64]);
}

#[test]
fn a_view_at_an_odd_offset_has_its_own_bounds() {
    let case = Case::new(source::build).shifted(3 * size_of::<i32>());
    let check = |outcome, distance: [i32; 2]| {
        check!(case, outcome, 4, |m| shift_by(
            &mut m.zeros(5),
            &m.ramp(5),
            &m.of(&distance)
        ))
    };
    assert_eq!(check(Defined, [0, 1]).get::<i32>(0), [1, 2, 3, 4, 0]);
    assert_eq!(check(Defined, [1, 0]).get::<i32>(0), [0, 0, 1, 2, 3]);
    for distance in [[-1, 0], [2, 0], [0, -1], [0, 2]] {
        check(Faults, distance);
    }
}

#[test]
fn the_least_integer_over_minus_one_wraps() {
    let case = Case::new(source::build);
    let buffers = check!(case, Defined, 1, |m| divide_least(
        &mut m.of(&[i32::MIN, i32::MIN, i32::MIN, 6]),
        &mut m.of(&[i64::MIN; 2]),
        &m.of(&[-1])
    ));
    assert_eq!(buffers.get::<i32>(0), [i32::MIN, 0, i32::MIN, -6]);
    assert_eq!(buffers.get::<i64>(1), [i64::MIN, 0]);
}

/// PoCL 7.1 gives 50 for each from the plain kernel.
#[test]
fn a_value_outlives_the_place_that_it_came_from() {
    let case = Case::new(source::build);
    let buffers = check!(case, Defined, groups(4, 4), |m| keep_values(
        &mut m.of(&[1; 4]),
        &mut m.zeros(16),
        1
    ));
    assert_eq!(buffers.get::<i32>(1), [1, 2, 3, 0].repeat(4));
}

#[test]
fn a_float_saturates_and_nan_is_zero() {
    let case = Case::new(source::build);
    let buffers = check!(case, Defined, 1, |m| truncate(
        &mut m.zeros(7),
        &m.of(&[f32::NAN, 1e20, -1e20, -3.0])
    ));
    assert_eq!(
        buffers.get::<u32>(0),
        [0, 0, u32::MAX, 1 << 31, 0, 0, u32::MAX]
    );
}

#[test]
fn a_group_may_part_before_a_barrier_that_is_not_reached() {
    let case = Case::new(source::build);
    for (outcome, n, asked) in [(Valid, 5, 0), (Valid, 8, 1), (Faults, 5, 1)] {
        check!(case, outcome, groups(8, 8), |m| wait_if_asked(
            &mut m.zeros(8),
            n,
            asked
        ));
    }
}

/// PoCL aborts if it compiles the plain kernel.
#[test]
fn a_jump_into_a_loop_with_a_barrier() {
    let case = Case::new(source::build);
    for (n, sum) in [(2, 22), (3, 23)] {
        let buffers = check!(case, Defined, groups(4, 4), |m| jump_into_loop(
            &mut m.zeros(4),
            n
        ));
        assert_eq!(buffers.get::<i32>(0), [sum; 4]);
    }
}

/// A compiler that loaded the index again after its test would write past the buffer.
#[test]
fn an_index_that_other_work_items_change() {
    let case = Case::new(source::build);
    check!(case, Defined, groups(64, 8), |m| race_on_index(
        &mut m.zeros(16),
        &mut m.zeros(1)
    ));
}

#[test]
fn a_fault_does_not_depend_on_what_the_proof_can_see() {
    let case = Case::new(source::build);
    for (hidden, plain) in [(100, 0), (0, 100)] {
        // Only an access faults, even one whose result is not used. Forming the pointer does not.
        for (outcome, reads) in [(Defined, 0), (Faults, 1)] {
            check!(case, outcome, 1, |m| discard(
                &mut m.zeros(4),
                &m.of(&[hidden]),
                plain,
                reads
            ));
        }
    }
}

#[test]
fn the_largest_group_that_limits_gives_is_accepted() -> Result<()> {
    let case = Case::new(source::build);
    let (mut out, next) = (case.queue.zeros(1)?, case.queue.zeros(1)?);
    let launcher = case.program.rotate_group(&mut out, &next, Local::new(1));
    let limit = launcher.limits(case.queue.device())?.max_group_size;
    let size = limit.min(case.queue.device().max_group_dimensions()[0]);
    check!(case, Valid, groups(size, size), |m| rotate_group(
        &mut m.zeros(size),
        &m.of(&[1]),
        Local::new(size)
    ));
    Ok(())
}

/// The runtime may run a range of prime length in pieces.
#[test]
fn a_fault_in_the_last_piece_of_a_range_names_its_work_item() -> Result<()> {
    const PRIME: usize = 100_003;
    let Case { queue, program, .. } = &Case::new(source::build);
    let (mut out, input) = (queue.zeros(PRIME)?, queue.zeros(PRIME)?);
    let distance = queue.upload(&[0, 1])?;
    program
        .shift_by(&mut out, &input, &distance)
        .launch(queue, PRIME)?;
    let error = queue.finish().unwrap_err();
    assert_eq!(error.fault().unwrap().work_item(), [PRIME - 1, 0, 0]);
    Ok(())
}

#[test]
fn kernels_and_both_kinds_of_launch_share_variables_at_program_scope() -> Result<()> {
    require!(
        device().c_version() >= Version::new(2, 0),
        "OpenCL C 2.0",
        Ok(())
    );
    let Case { queue, program, .. } = &Case::new(globals::build);
    let [first, second, beyond] = [0, 1, 2].map(|index| queue.upload(&[index]).unwrap());
    let mut out = queue.zeros(2)?;

    program.add(&first, 1).launch(queue, 1)?;
    // SAFETY: `totals` has an element 1.
    unsafe { program.add(&second, 2).launch_unchecked(queue, 1)? };
    program.report(&mut out).launch(queue, 2)?;
    assert_eq!(queue.download(&out)?, [11, 22]);

    program.add(&second, 300).launch(queue, 1)?;
    // SAFETY: `out` and `totals` have an element for each work-item.
    unsafe { program.report(&mut out).launch_unchecked(queue, 2)? };
    assert_eq!(queue.download(&out)?, [11, 322]);

    program.add(&beyond, 1).launch(queue, 1)?;
    assert_eq!(queue.finish().unwrap_err().fault().unwrap().kernel(), "add");
    Ok(())
}

#[kernels]
mod punned {
    const SOURCE: &str = r#"
        constant int table[4] = {1, 2, 3, 0};

        kernel void between_entries(global int *out, int n) {
            union { constant int *whole; constant char *bytes; } u;
            u.whole = table;
            u.bytes += 3;
            out[u.whole[n]] = 42;
        }

        kernel void by_union(global float *p) {
            union { global float4 *wide; global float *narrow; } u;
            u.narrow = p + 1;
            u.wide[get_global_id(0)] += 1.0f;
        }

        kernel void by_address(global float *p) {
            global float *narrow = p + 1;
            (*(global float4 **)&narrow)[get_global_id(0)] += 1.0f;
        }
    "#;
}

#[test]
fn a_pointer_that_changes_its_type_in_memory_is_checked_for_alignment() {
    let case = Case::new(punned::build);
    check!(case, Faults, 1, |m| between_entries(&mut m.zeros(4), 0));
    check!(case, Faults, 4, |m| by_union(&mut m.zeros(64)));
    check!(case, Faults, 4, |m| by_address(&mut m.zeros(64)));
}

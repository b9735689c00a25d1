//! Corners of C that real kernels use.

use cl_runtime::{Local, kernels};
use cl_tests::{is_oclgrind, require};

use crate::harness::Outcome::{Defined, Faults, Valid};
use crate::harness::{Case, groups};

#[kernels]
mod source {
    const SOURCE: &str = r#"
        kernel void copy_from_byte(global float *to, global const float *from, ulong byte) {
            from = (global float *)((global char *)from + byte);
            to[get_global_id(0)] = from[get_global_id(0)];
        }

        kernel void find_six(global int *place, global const int *grid) {
            int row, column;
            for (row = 0; row < 4; row++)
                for (column = 0; column < 4; column++)
                    if (grid[row * 4 + column] == 6) goto done;
            row = column = -1;
        done:
            place[0] = row * 10 + column;
        }

        typedef struct { int calls, latest; } Counter;
        int bump(int *count) { return ++*count; }
        // It returns nothing, which C allows while nobody uses the result.
        float scramble(global ulong *word) { *word *= 18000000000000000001; }

        kernel void medley(global ulong *out, global const int *in, local void *room) {
            Counter counter = {0, 0};
            counter.latest = bump(&counter.calls);
            int4 lanes = vload4(0, in);
            int shuffled[4] = {3, 1, 2, 0};
            local int *words = (local int *)room;
            prefetch(in, 4);
            words[0] = ({ int second = lanes[1]; second + upsample((short)1, (ushort)2); });
            out[0] = words[0] + counter.latest + in[shuffled[counter.calls]] + sizeof(lanes + 1);
            scramble(out);
            printf("%zu\n", get_global_id(0));
        }
    "#;
}

#[test]
fn a_cast_that_drops_const_and_only_reads() {
    let case = Case::new(source::build);
    for (outcome, byte) in [(Valid, 8), (Faults, 12)] {
        check!(case, outcome, 4, |m| copy_from_byte(
            &mut m.zeros(4),
            &m.ramp(6),
            byte
        ));
    }
}

#[test]
fn a_goto_out_of_two_loops() {
    let case = Case::new(source::build);
    check!(case, Valid, 1, |m| find_six(&mut m.zeros(1), &m.ramp(16)));
}

/// OpenCL's `printf` has no `%zu`, so the plain kernel is no reference.
#[test]
fn many_small_constructs_at_once() {
    let case = Case::new(source::build);
    let buffers = check!(case, Defined, groups(1, 1), |m| medley(
        &mut m.zeros(1),
        &m.ramp(4),
        Local::new(16)
    ));
    let sum: u64 = (1 + 0x1_0002) + 1 + 1 + 16;
    assert_eq!(
        buffers.get::<u64>(0),
        [sum.wrapping_mul(18_000_000_000_000_000_001)]
    );
}

#[kernels(file = "tests/guards/kernels/language.cl")]
mod language {}

/// A test that a group of `$size` work-items leaves these four numbers.
macro_rules! leaves {
    ($($test:ident: $outcome:ident, $size:literal, $kernel:ident => $expected:expr;)*) => {$(
        #[test]
        fn $test() {
            let case = Case::new(language::build);
            let range = groups($size, $size);
            let buffers = check!(case, $outcome, range, |m| $kernel(&mut m.zeros(4), &m.ramp(8)));
            assert_eq!(buffers.get::<i32>(0), $expected);
        }
    )*};
}

leaves! {
    overloads_are_resolved_as_by_clang: Valid, 1, overloads => [1, 2, 3, 4];
    subscripts_and_halves_of_vectors: Valid, 1, lanes => [5, 9, 4, 3];
    string_compound_and_large_literals: Valid, 1, literals => [5, 99, 33, 15];
    hints_change_no_result: Valid, 1, hints => [0, 1, 4, 6];
    a_goto_that_makes_a_loop: Valid, 1, backward_goto => [7, -1, 0, -3];
    // PoCL gets the plain kernel wrong.
    a_kernel_calls_a_kernel_with_local_variables: Defined, 4, call_a_kernel => [7, 6, 5, 4];
    a_pointer_is_printed: Defined, 1, print_pointer => [1, 0, 0, 0];
}

#[test]
fn asynchronous_copies() {
    let case = Case::new(language::build);
    let buffers = check!(case, Valid, groups(4, 4), |m| copies(
        &mut m.zeros(4),
        &m.ramp(7),
        2
    ));
    assert_eq!(buffers.get::<i32>(0), [100, 102, 104, 106]);
    check!(case, Faults, groups(4, 4), |m| copies(
        &mut m.zeros(4),
        &m.ramp(6),
        2
    ));
}

#[kernels]
mod table {
    const SOURCE: &str = r#"
        constant char *constant NUMBERS[] = {"zero", "one", "two"};
        kernel void spell(global int *out, global const int *at) { out[0] = NUMBERS[at[0]][at[1]]; }
    "#;
}

#[test]
fn a_constant_table_of_strings() {
    require!(
        !is_oclgrind() && !cl_tests::is_rusticl(),
        "a driver that takes pointers in constants"
    );
    let case = Case::new(table::build);
    let buffers = check!(case, Valid, 1, |m| spell(&mut m.zeros(1), &m.of(&[1, 2])));
    assert_eq!(buffers.get::<i32>(0), [i32::from(b'e')]);
    for at in [[3, 0], [1, 4]] {
        check!(case, Faults, 1, |m| spell(&mut m.zeros(1), &m.of(&at)));
    }
}

#[kernels]
mod gnu {
    const SOURCE: &str = r#"
        kernel void classify(global int *x) {
            global int *own = x + get_global_id(0);
            switch ((*own)-- ?: 9) {
                case 1 ... 3: *own += 10; break;
                case 9: *own += 20;
            }
        }
    "#;
}

#[test]
fn a_choice_without_a_middle_and_a_range_of_cases() {
    let case = Case::new(gnu::build);
    let buffers = check!(case, Valid, 5, |m| classify(&mut m.of(&[0, 1, 2, 3, 4])));
    assert_eq!(buffers.get::<i32>(0), [19, 10, 11, 12, 3]);
}

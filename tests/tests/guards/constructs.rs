//! Corners of C that real kernels use.

use cl_runtime::{Local, kernels};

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

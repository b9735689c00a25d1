//! Reads of local memory that was never set.

use cl_runtime::ErrorKind;

use crate::kernel;

#[test]
fn a_read_past_what_was_set_is_found() {
    require_sanitizer!();
    let found = kernel(
        "local float tile[256]; tile[me] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        g[id] = tile[bug && id == 72 ? 200 : 63 - me];",
    );
    assert_eq!(
        found.finding(),
        "kernel `k` read `tile[200]` (k.cl:3) in work-item 72, which was never set"
    );
}

#[test]
fn one_group_does_not_set_it_for_the_next() {
    require_sanitizer!();
    kernel(
        "if (id == 0 || (id == 64 && !bug)) l[0] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 1) g[id] = l[0];",
    )
    .finds(&["`l[0]`", "work-item 65,", "never set"]);
}

#[test]
fn an_atomic_needs_a_value_unless_it_replaces_it() {
    require_sanitizer!();
    kernel(
        "if (me < 4 - bug) atomic_xchg(l + me, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(l + me % 4);
        barrier(CLK_LOCAL_MEM_FENCE);
        g[id] = l[me % 4];",
    )
    .finds(&["atomically changed `l[3]` (k.cl:3)", "never set"]);
}

#[test]
fn an_atomic_on_unset_memory_is_blamed_and_not_a_later_read() {
    require_sanitizer!();
    kernel(
        "if (!bug && me == 0) l[32] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 7) atomic_inc(l + 32);
        barrier(CLK_LOCAL_MEM_FENCE);
        g[id] = l[32];",
    )
    .in_one_group()
    .finds(&["atomically changed `l[32]` (k.cl:3) in work-item 7,"]);
}

#[test]
fn every_lane_of_a_vector_must_be_set() {
    require_sanitizer!();
    kernel(
        "local float3 v[64];
        v[me].xy = 1;
        if (!bug || id != 7) v[me].z = 1;
        g[id] = length(v[me]);",
    )
    .finds(&["`v[7]` (k.cl:4) in work-item 7,"]);
}

#[test]
fn a_struct_may_be_copied_before_all_of_it_is_set() {
    require_sanitizer!();
    kernel(
        "local S s[64];
        if (!bug || id != 7) s[me].b = 1;
        S copy = s[me];
        g[id] = copy.b;",
    )
    .after("typedef struct { char a; int b; } S;")
    .finds(&["`s[7]` (k.cl:3) in work-item 7,"]);
}

#[test]
fn memory_that_nothing_writes_is_unset() {
    require_sanitizer!();
    kernel("if (bug && id == 1) g[0] = l[5];").finds(&["`l[5]`", "never set"]);
}

#[test]
fn a_fault_is_told_and_not_what_it_left_unset() {
    require_sanitizer!();
    let error = kernel(
        "l[me] = g[g[0] + (bug && me == 9 ? 1000 : 1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        g[2 + id] = l[63 - me];",
    )
    .error();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds, "{error}");
}

#[test]
fn a_copy_of_3_vectors_needs_no_fourth_lane() {
    require_sanitizer!();
    kernel(
        "local int3 v[64];
        v[me].xy = 1;
        if (!bug || me != 7) v[me].z = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_copy((global int3 *)g, v, 64, 0);
        wait_group_events(1, &copied);",
    )
    .in_one_group()
    .finds(&["`v[7]` (k.cl:5)", "never set"]);
}

#[test]
fn a_fault_is_told_and_not_the_race_that_comes_of_it() {
    require_sanitizer!();
    let error = kernel(
        "l[me] = me + g[g[200] + (bug && me == 9 ? 1000 : 201)];
        barrier(CLK_LOCAL_MEM_FENCE);
        g[id - me + l[63 - me]] = id;",
    )
    .error();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds, "{error}");
}

//! Atomic functions, among themselves and beside plain accesses.

use crate::{NO_BARRIER, kernel};

#[test]
fn atomics_do_not_race_with_each_other() {
    require_sanitizer!();
    kernel("if (bug) g[0] += 1; else atomic_inc(g);").finds(&["data race", "`g[0]`"]);
}

#[test]
fn a_plain_read_races_with_an_atomic() {
    require_sanitizer!();
    kernel(
        "if (me == 0) l[1] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= 62) atomic_inc(l + 1);
        if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 63) g[0] = ((volatile local int *)l)[1];",
    )
    .in_one_group()
    .races(
        "l[1]",
        [("63", "read", 5), ("62", "atomically changed", 3)],
        NO_BARRIER,
    );
}

#[test]
fn a_plain_write_races_with_an_atomic() {
    require_sanitizer!();
    kernel(
        "if (me == 7) g[1] = 0;
        if (!bug) barrier(CLK_GLOBAL_MEM_FENCE);
        if (me == 3) atomic_max(g + 1, 5);",
    )
    .in_one_group()
    .races(
        "g[1]",
        [("7", "wrote", 1), ("3", "atomically changed", 3)],
        NO_BARRIER,
    );
}

#[test]
fn a_loop_on_cmpxchg_may_start_from_a_volatile_load() {
    require_sanitizer!();
    kernel(
        "int old;
        do old = bug ? g[0] : *(volatile global int *)g;
        while (atomic_cmpxchg(g, old, as_int(as_float(old) + 1.0f)) != old);",
    )
    .finds(&["data race", "`g[0]`", "read", "atomically changed"]);
}

#[test]
fn the_last_group_to_finish_may_read_what_the_others_wrote() {
    require_sanitizer!();
    kernel(
        "if (me == 0) g[1 + get_group_id(0)] = 5;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (me == 0) l[0] = atomic_inc(g) == 1;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (l[0] && me < 2) l[1 + me] = g[1 + me];
        if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
        if (l[0] && me == 9) g[3] = l[2];",
    )
    .finds(&["data race", "`l[2]`", "(k.cl:5)", "(k.cl:7)"]);
}

#[test]
fn relaxed_atomics_order_nothing() {
    require_sanitizer!();
    let case = kernel(
        "if (me == 0) g[1 + get_group_id(0)] = 5;
        global atomic_int *done = (global atomic_int *)g;
        if (me == 0 && !bug && atomic_fetch_add(done, 1) == 1) g[3] = g[1] + g[2];
        if (me == 0 && bug && atomic_fetch_add_explicit(done, 1, memory_order_relaxed) == 1) g[3] = g[1] + g[2];",
    )
    .in_later_c();
    cl_tests::require!(case.is_some(), "the atomics of C11");
    case.unwrap()
        .finds(&["data race", "(k.cl:4)", "(k.cl:1)", "in another group"]);
}

#[test]
fn atomic_init_is_a_plain_write() {
    require_sanitizer!();
    let case = kernel(
        "local atomic_int count;
        if (me == 7) atomic_init(&count, 0);
        if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 3) atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, memory_scope_work_group);",
    )
    .in_one_group()
    .in_later_c();
    cl_tests::require!(case.is_some(), "the atomics of C11");
    let deeds = [("7", "wrote", 2), ("3", "atomically changed", 4)];
    case.unwrap().races("count", deeds, NO_BARRIER);
}

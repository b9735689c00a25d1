//! Races between plain reads and writes.

use cl_runtime::NdRange;

use crate::{Case, NO_BARRIER, OTHER_GROUP, kernel};

const READ_AFTER_WRITE: &str = "if (id == 70) l[9] = 1;
    if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 67) g[0] = l[9];";

#[test]
fn a_read_needs_a_barrier_after_the_write() {
    require_sanitizer!();
    let deeds = [("67", "read", 3), ("70", "wrote", 1)];
    kernel(READ_AFTER_WRITE).races("l[9]", deeds, NO_BARRIER);
}

#[test]
fn local_memory_that_leaves_no_room_has_its_shadow_in_a_buffer() {
    require_sanitizer!();
    let local = (cl_tests::device().local_memory() as usize / 8).min(1 << 18);
    let deeds = [("67", "read", 3), ("70", "wrote", 1)];
    let case = kernel(READ_AFTER_WRITE);
    Case { local, ..case }.races("l[9]", deeds, NO_BARRIER);
}

#[test]
fn a_write_needs_a_barrier_after_every_reader() {
    require_sanitizer!();
    // The writer is a reader too, and either the first or the last of them.
    for (body, deeds) in [
        (
            "l[me] = me; barrier(CLK_LOCAL_MEM_FENCE);
            if (me == 0 || me == 5) g[id] = l[3];
            if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
            if (me == 0) l[3] = 7;",
            [("0", "wrote", 4), ("5", "read", 2)],
        ),
        (
            "l[me] = me; barrier(CLK_LOCAL_MEM_FENCE);
            if (me == 0 || me == 5) g[id] = l[3];
            if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
            if (me == 5) l[3] = 7;",
            [("5", "wrote", 4), ("0", "read", 2)],
        ),
    ] {
        kernel(body).in_one_group().races("l[3]", deeds, NO_BARRIER);
    }
}

#[test]
fn code_that_trusts_lock_step_is_a_race() {
    require_sanitizer!();
    kernel(
        "volatile local int *v = l; v[me] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int half_ = 32; half_ > 0; half_ /= 2) {
            if (me < half_) v[me] += v[me + half_];
            mem_fence(CLK_LOCAL_MEM_FENCE);
            if (!bug || half_ > 2) barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (me == 0) g[id] = v[0];",
    )
    .in_one_group()
    .races("l[1]", [("0", "read", 4), ("1", "wrote", 4)], NO_BARRIER);
}

/// A driver that ran this in the lanes of a vector would lose stamps that are not atomic.
#[test]
fn neighbours_race_in_straight_code_between_barriers() {
    require_sanitizer!();
    kernel(
        "barrier(CLK_LOCAL_MEM_FENCE);
        l[me >> bug] = me;
        barrier(CLK_LOCAL_MEM_FENCE);
        g[id] = l[0];",
    )
    .finds(&["data race", "wrote `l[", NO_BARRIER]);
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_names() {
    require_sanitizer!();
    let deeds = [("2", "read", 3), ("1", "wrote", 1)];
    kernel(
        "if (id == 1) g[5] = 1;
        if (bug) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_GLOBAL_MEM_FENCE);
        if (id == 2) g[6] = g[5];",
    )
    .races(
        "g[5]",
        deeds,
        "with no barrier between that has `CLK_GLOBAL_MEM_FENCE`",
    );
    kernel(
        "if (id == 1) l[5] = 1;
        if (bug) barrier(CLK_GLOBAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 2) g[6] = l[5];",
    )
    .races(
        "l[5]",
        deeds,
        "with no barrier between that has `CLK_LOCAL_MEM_FENCE`",
    );
}

#[test]
fn no_barrier_orders_two_groups() {
    require_sanitizer!();
    kernel(
        "if (id == 3) g[5] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (id == (bug ? 100 : 10)) g[6] = g[5];",
    )
    .races("g[5]", [("100", "read", 3), ("3", "wrote", 1)], OTHER_GROUP);
}

#[test]
fn a_reader_in_another_group_is_not_forgotten() {
    require_sanitizer!();
    kernel(
        "if (id == 3 && bug) g[0] = g[5];
        for (int i = 0; i < 3; i++) {
            if (id >= 64) g[id] += g[5];
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        if (id == 64) g[5] = 1;",
    )
    .finds(&["`g[5]`", "work-item 3 read", "(k.cl:1)", OTHER_GROUP]);
}

#[test]
fn writes_race_only_if_they_differ() {
    require_sanitizer!();
    kernel("if (id % 100 == 1) g[2] = bug ? id : 7;").races(
        "g[2]",
        [("1", "wrote", 1), ("101", "wrote", 1)],
        OTHER_GROUP,
    );
    // Every work-item clears the flag, and the last one to do so then sets it.
    kernel(
        "if (me >= 62) l[0] = 0;
        if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 63) l[0] = 1;",
    )
    .in_one_group()
    .races("l[0]", [("63", "wrote", 3), ("62", "wrote", 1)], NO_BARRIER);
}

#[test]
fn equal_values_of_any_type_are_no_race() {
    require_sanitizer!();
    kernel(
        "S s; s.c = 1; s.v = (float3)(1, 2, 3);
        ((global S *)g)[0] = s;
        ((global float3 *)g)[4] = s.v;
        vstore3(s.v, 7, (global float *)g);
        vstore_half2(s.v.xy + id * 1e-6f, 60, (global half *)g);
        ((global double *)g)[40] = bug && id == 5 ? 0.5 : 0.25;",
    )
    .after("typedef struct { char c; float3 v; } S;")
    .finds(&["(k.cl:6), which", "wrote (k.cl:6)", "work-item 5 "]);
}

#[test]
fn bytes_of_one_word_are_told_apart() {
    require_sanitizer!();
    kernel(
        "global uchar *bytes = (global uchar *)g;
        if (id < 16) bytes[id] = id;
        if (id == 20) g[9] = bytes[bug ? 6 : 16];",
    )
    .races("g[1]", [("20", "read", 3), ("6", "wrote", 2)], NO_BARRIER);
}

#[test]
fn a_wide_access_meets_a_narrow_one() {
    require_sanitizer!();
    kernel(
        "if (id == 1) ((global short *)g)[13] = 1;
        if (id == 2) vstore4(vload4(0, g + (bug ? 3 : 2)), 10, g);",
    )
    .races("g[6]", [("2", "read", 2), ("1", "wrote", 1)], NO_BARRIER);
}

#[test]
fn members_and_lanes_are_told_apart() {
    require_sanitizer!();
    kernel(
        "local S s[4][2];
        if (me == 0) s[2][1].a = 1;
        if (me == 1) s[2][1].v.xz = 1;
        if (me == 2) s[2][1].v[bug ? 2 : 1] = 2;",
    )
    .after("typedef struct { char a; int4 v; } S;")
    .in_one_group()
    .races(
        "s[2][1]",
        [("2", "wrote", 4), ("1", "wrote", 3)],
        NO_BARRIER,
    );
}

#[test]
fn a_pointer_is_followed_through_calls_and_choices() {
    require_sanitizer!();
    kernel(
        "local int one, other;
        Box box = {bug ? &other : &one};
        if (me == 1) put(box, 1);
        if (me == 2) other = 2;",
    )
    .after("typedef struct { local int *p; } Box; void put(Box b, int v) { *b.p = v; }")
    .in_one_group()
    .races("other", [("2", "wrote", 4), ("1", "wrote", 1)], NO_BARRIER);
}

#[test]
fn barriers_count_in_helpers_and_loops() {
    require_sanitizer!();
    kernel(
        "for (int i = 0; i < 300; i++) {
            if (me == i % 64) l[0] = i;
            sync(1);
            if (me == (i + 7) % 64) g[id] += l[0];
            sync(!bug || i != 258);
        }",
    )
    .after("void sync(int does) { if (does) barrier(CLK_LOCAL_MEM_FENCE); }")
    .in_one_group()
    .races("l[0]", [("3", "wrote", 2), ("9", "read", 4)], NO_BARRIER);
}

#[test]
fn a_copy_must_be_waited_for() {
    require_sanitizer!();
    kernel(
        "event_t copied = async_work_group_copy(l, g, 64, 0);
        if (!bug) wait_group_events(1, &copied);
        if (me == 9) g[100] = l[4];",
    )
    .in_one_group()
    .races("l[4]", [("9", "read", 3), ("4", "wrote", 1)], NO_BARRIER);
}

#[test]
fn work_items_are_named_by_all_their_global_ids() {
    require_sanitizer!();
    kernel(
        "int3 at = (int3)(id, get_global_id(1), get_global_id(2));
        if (all(at == (int3)(15, 21, 33))) g[0] = 1;
        if (all(at == (int3)(10, 28, 30))) g[!bug] = 2;",
    )
    .over(
        NdRange::new([6, 9, 4])
            .local([3, 3, 2])
            .offset([10, 20, 30]),
    )
    .races(
        "g[0]",
        [("[15, 21, 33]", "wrote", 2), ("[10, 28, 30]", "wrote", 3)],
        OTHER_GROUP,
    );
}

#[test]
fn variables_at_program_scope_and_generic_pointers_are_checked() {
    require_sanitizer!();
    let case = kernel(
        "int own; if (me == 0) put(id ? (int *)&own : (int *)&total, 1);
        if (id == 70) put(bug ? (int *)&total : (int *)l, 2);",
    )
    .after("global int total; void put(int *p, int v) { *p = v; }")
    .in_later_c();
    cl_tests::require!(case.is_some(), "generic pointers");
    case.unwrap().races(
        "total",
        [("70", "wrote", 1), ("0", "wrote", 1)],
        OTHER_GROUP,
    );
}

#[test]
fn a_sub_group_barrier_orders_only_its_sub_group() {
    require_sanitizer!();
    let case = kernel(
        "int at = get_local_linear_id(), first = at - get_sub_group_local_id();
        l[at] = at;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        g[at] = l[bug && at == 100 ? 0 : first];",
    )
    .in_later_c();
    cl_tests::require!(case.is_some(), "sub-groups");
    case.unwrap()
        .over(NdRange::new([64, 2]).local([64, 2]))
        .finds(&["`l[0]`", "[36, 1] read", "[0, 0] wrote"]);
}

#[test]
fn a_lane_that_an_index_picks_is_all_that_is_read() {
    require_sanitizer!();
    kernel(
        "local int4 v[16];
        v[me / 4][me % 4] = me;
        g[id] = v[me / 4][bug && me == 6 ? 3 : me % 4];",
    )
    .in_one_group()
    .races("v[1]", [("6", "read", 3), ("7", "wrote", 2)], NO_BARRIER);
}

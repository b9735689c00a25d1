//! Private values that were never set, or that wrapped, and then decide.

use crate::kernel;

#[test]
fn an_unset_variable_may_not_decide_a_branch() {
    require_sanitizer!();
    let found = kernel(
        "float best;
        if (!bug || id != 5) best = 1;
        float twice = 2 * best;
        if (twice > g[id]) g[id] = 1;",
    );
    assert_eq!(
        found.finding(),
        "kernel `k` has a branch (k.cl:4) that depends on `best` in work-item 5, which was never set"
    );
}

#[test]
fn an_unset_value_is_followed_through_calls() {
    require_sanitizer!();
    kernel(
        "int at;
        set(&at, !bug || id != 5);
        g[id + same(at)] = 1;",
    )
    .after("void set(int *p, int does) { if (does) *p = 0; } int same(int v) { return v; }")
    .finds(&["an index (k.cl:3) that depends on `at` in work-item 5,"]);
}

#[test]
fn parts_are_set_one_by_one() {
    require_sanitizer!();
    kernel(
        "int a[8]; for (int i = 0; i < 7; i++) a[i] = i;
        switch (a[id == 5 ? 6 + bug : 0]) { case 1: g[id] = 1; }",
    )
    .finds(&["a branch (k.cl:2) that depends on `a` in work-item 5,"]);
    kernel(
        "S s; s.v.x = 1; int4 w = s.v + 1;
        if (w.x > 0 && (bug ? s.v.y : s.v.x) < 9) g[id] = 1;",
    )
    .after("typedef struct { char c; int4 v; } S;")
    .finds(&["a branch (k.cl:2) that depends on `s`"]);
}

#[test]
fn each_element_keeps_its_own_mark() {
    require_sanitizer!();
    // Up to 32 elements have a bit each, unless marks of two kinds can reach them.
    for length in [2, 32, 33] {
        let body = format!(
            "int a[{length}]; for (int i = 0; i < {length} - bug; i++) a[i] = i;
            if (a[id == 5 ? {length} - 1 : 0]) g[id] = 1;"
        );
        kernel(body.leak()).finds(&["a branch (k.cl:2) that depends on `a` in work-item 5,"]);
    }
    for (at, name) in [(0, "`a`"), (1, "`other`")] {
        let body = format!(
            "int a[3], other; a[1] = other; a[2] = 0;
            if (a[bug ? {at} : 2]) g[id] = 1;"
        );
        kernel(body.leak()).finds(&["a branch (k.cl:2)", name]);
    }
}

#[test]
fn a_declaration_in_a_loop_starts_unset_in_each_round() {
    require_sanitizer!();
    kernel(
        "for (int i = 0; i < 2; i++) {
            int n; if (i == 0 || !bug) n = 2;
            while (n > 0) n--, g[id]++;
        }",
    )
    .finds(&["a branch (k.cl:3) that depends on `n`"]);
}

#[test]
fn a_value_that_is_only_stored_or_not_chosen_decides_nothing() {
    require_sanitizer!();
    kernel(
        "int unset, zeros[4] = {1}, big = INT_MAX - g[id];
        g[id] = unset + big * 3;
        if ((id >= 0 || unset) && !(id < 0 && unset) && zeros[me % 4] < 2) g[bug ? unset + id : id] = 1;",
    )
    .finds(&["an index (k.cl:3) that depends on `unset`"]);
}

#[test]
fn a_wrapped_result_may_not_decide_an_index() {
    require_sanitizer!();
    let found = kernel(
        "int row = bug && id == 5 ? 65536 : 0;
        int start = row * 65536;
        g[start + id] = 1;",
    );
    assert_eq!(
        found.finding(),
        "kernel `k` has an index (k.cl:3) that depends on a signed result which wrapped (k.cl:2) \
         in work-item 5; use a wider type, or an unsigned one if it should wrap"
    );
}

#[test]
fn each_signed_operation_wraps_one_past_its_limit() {
    require_sanitizer!();
    for body in [
        "if (INT_MAX - 1 + g[id] + (1 + bug) < 5) g[id] = 1;",
        "if (-(INT_MIN + 1 + g[id] - bug) < 5) g[id] = 1;",
        "if ((LONG_MIN / 2 + g[id] - bug) * 2 > 5) g[id] = 1;",
        "uint h = g[id] - 1; char c = 127; c += me; if (h * h + c + (LONG_MAX + g[id] + bug) * 0) g[id] = 1;",
    ] {
        kernel(body).finds(&["a branch (k.cl:1)", "wrapped"]);
    }
}

#[test]
fn what_decides_a_barrier_is_checked() {
    require_sanitizer!();
    kernel(
        "int rounds; if (!bug) rounds = 2;
        for (int i = 0; i < rounds; i++) barrier(CLK_LOCAL_MEM_FENCE);",
    )
    .finds(&["a branch (k.cl:2) that depends on `rounds`"]);
    kernel("for (int i = INT_MAX - 3 + bug; i > 0 && i != INT_MAX; i += 3) barrier(CLK_LOCAL_MEM_FENCE);")
        .finds(&["a branch", "wrapped"]);
    kernel(
        "int n; if (!bug) n = 1;
        if (after(n) > 0) g[id] = 1;",
    )
    .after("int after(int n) { barrier(CLK_LOCAL_MEM_FENCE); return n; }")
    .finds(&["a branch (k.cl:2) that depends on `n`"]);
}

#[test]
fn a_choice_is_a_branch_where_it_is_evaluated() {
    require_sanitizer!();
    kernel("int unset; g[id] = bug && id == 5 ? (unset ? 1 : 2) : 3;")
        .finds(&["a branch (k.cl:1) that depends on `unset` in work-item 5,"]);
}

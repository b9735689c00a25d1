//! An access that barriers keep from every write is not stamped. Each kernel here has one way round the
//! barriers, which only its bug takes.

use crate::{Case, NO_BARRIER, kernel};

/// Work-item 1 writes `l[9]`, and work-item 2 reads it, on these lines.
#[track_caller]
fn races(case: Case, write: u32, read: u32) {
    let deeds = [("2", "read", read), ("1", "wrote", write)];
    case.in_one_group().races("l[9]", deeds, NO_BARRIER);
}

const PRELUDE: &str = "void sync(void) { barrier(CLK_LOCAL_MEM_FENCE); } \
    void maybe(int skip) { if (skip) return; sync(); } \
    int peek(local int *l) { return l[9]; }";

#[test]
fn every_way_past_a_barrier_is_followed() {
    require_sanitizer!();
    for between in [
        "if (bug) g[id] = 1; else sync();",
        "maybe(bug);",
        "for (int i = bug; i < 1; i++) sync();",
        "for (;;) { if (bug) break; sync(); break; }",
        "do { if (bug) continue; sync(); } while (0);",
        "switch (bug) { case 0: sync(); }",
        "switch (bug) { default: sync(); case 1: g[id] = 1; }",
        "switch (bug) { case 1: break; default: sync(); }",
        "if (bug) goto past; sync(); past:;",
    ] {
        let body = format!("if (me == 1) l[9] = 1;\n{between}\nif (me == 2) g[0] = l[9];");
        races(kernel(body.leak()).after(PRELUDE), 1, 3);
    }
}

#[test]
fn every_way_back_is_followed() {
    require_sanitizer!();
    for (start, end) in [
        ("for (int i = 0; i <= bug; i++) {", "}"),
        (
            "for (int i = 0; i < 2; i++) {",
            "if (bug) continue; sync(); }",
        ),
        ("int i = 0; do {", "} while (i++ < bug);"),
        ("int i = 0; again:;", "if (i++ < bug) goto again;"),
    ] {
        let body =
            format!("{start} if (me == 1) l[9] = i;\nsync();\nif (me == 2) g[0] = l[9]; {end}");
        races(kernel(body.leak()).after(PRELUDE), 1, 3);
    }
}

#[test]
fn a_helper_reads_wherever_it_is_called() {
    require_sanitizer!();
    let body = "\nif (me == 1) l[9] = 1;
        if (bug && me == 2) g[1] = peek(l);
        sync();
        if (me == 2) g[0] = peek(l);";
    races(kernel(body).after(PRELUDE), 2, 1);
}

#[test]
fn a_macro_reads_on_both_sides_of_a_barrier() {
    require_sanitizer!();
    let body = "\n#define BOTH(x) if (bug && me == 2) g[1] = x; sync(); if (me == 2) g[0] = x;
        if (me == 1) l[9] = 1;
        BOTH(l[9])";
    races(kernel(body).after(PRELUDE), 3, 4);
}

//! What the analysis tells besides bounds: which parameters are written, and what may be split.

use crate::launch::Kernel;

#[track_caller]
fn assert_written(body: &str, expected: [bool; 2]) {
    let helpers = "void set(global int *p) { *p = 0; } int get(global int *p) { return *p; }";
    let kernel = Kernel::new(&format!(
        "{helpers} kernel void k(global int *a, global int *b) {{ {body} }}"
    ));
    let kernel = kernel.unwrap().checked;
    let written = [0, 1].map(|position| kernel.writes(position).is_some());
    assert_eq!(written, expected, "{body}");
}

#[test]
fn writes_are_found_through_helpers_copies_and_built_ins() {
    assert_written("a[0] = get(b);", [true, false]);
    assert_written("set(b + 1);", [false, true]);
    assert_written("global int *p = a[0] ? a : b; p[0]++;", [true, true]);
    assert_written(
        "global int *p = a; for (int i = 0; i < 2; i++) { *p = 0; p = b; }",
        [true, true],
    );
    assert_written("atomic_max(a, vload2(0, b).x);", [true, false]);
    assert_written("vstore2((int2)(0), 0, a); frexp(1.0f, b);", [true, true]);
}

#[test]
fn only_reading_is_shown_even_without_bounds() {
    assert_written("a[b[b[0]]] = 0;", [true, false]);
}

#[test]
fn a_stored_pointer_may_lead_to_any_that_is_stored() {
    assert_written(
        "global int *both[2] = {a, b}; both[0][0] = 0;",
        [true, true],
    );
}

#[test]
fn only_global_ids_may_be_split() {
    for (body, expected) in [
        ("p[p[get_global_id(1)]] = 0;", true),
        ("p[0] = width();", false),
        ("p[0] = get_global_offset(0);", false),
        ("p[0] = get_work_dim();", false),
        ("barrier(CLK_GLOBAL_MEM_FENCE);", false),
        ("local int t; t = 0;", false),
    ] {
        let source = format!(
            "int width(void) {{ return get_global_size(0); }} kernel void k(global int *p) {{ {body} }}"
        );
        assert_eq!(
            Kernel::new(&source).unwrap().checked.is_splittable(),
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_temporary_counts_as_private_memory() {
    let source = "typedef struct { int first, rest[9999]; } Huge;
        Huge copy(global Huge *from) { return *from; }
        kernel void k(global Huge *p) { p->first = copy(p).first; }";
    let memory = Kernel::new(source).unwrap().checked.private_memory();
    assert!(memory.arrays >= 40_000, "{memory:?}");
}

#[test]
fn a_value_that_waits_for_the_rest_of_its_expression_lives_across_a_barrier() {
    let across = |sum: &str| {
        let source = format!(
            "float wait(void) {{ barrier(CLK_LOCAL_MEM_FENCE); return 0; }}
             kernel void k(volatile global float16 *p) {{ p[0] = {sum}; }}"
        );
        let kernel = Kernel::new(&source).unwrap();
        kernel.checked.private_memory().across_barriers
    };
    assert!(across("p[1] * (p[2] + wait())") >= across("wait() * (p[1] + p[2])") + 128);
}

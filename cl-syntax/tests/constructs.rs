//! Corners of C that real kernels use, as far as they can be judged without a driver.

use std::sync::Arc;

use cl_syntax::{
    Checked, Guards, Input, Interval, LaunchInput, Memory, Module, Options, Printed, Property,
    Prover, Reason, Target, Verdict, WorkItem,
};

fn kernel(source: &str) -> Result<Arc<Checked>, Reason> {
    let inputs = [Input::text("k.cl", source)];
    let unit = cl_syntax::parse(&inputs, &Options::default(), &Memory::default());
    assert!(unit.errors.is_empty(), "{source}");
    Module::new(unit).kernel(0).map(Arc::new)
}

#[track_caller]
fn printed(source: &str) -> String {
    Printed::new(kernel(source).unwrap(), &Target::default(), &Guards::all()).text
}

/// Whether one work-item is refused that runs `body` with four elements in `p`.
#[track_caller]
fn is_refused(body: &str) -> bool {
    let source = format!("kernel void k(global int *p) {{ {body} }}");
    let launch = |input| {
        Some(Interval::point(match input {
            LaunchInput::Property(Property::Bytes, _) => 16,
            LaunchInput::WorkItem(WorkItem::GlobalId | WorkItem::LocalId, _) => 0,
            _ => 1,
        }))
    };
    let prover = Prover::new(kernel(&source).unwrap());
    matches!(prover.judge(launch), Verdict::Refused(_))
}

#[test]
fn an_overrun_on_every_path_is_refused() {
    for body in [
        "if (p[0] < 1) p[4] = 1; else if (p[0] > 9) p[4] = 9; else p[4] = 5;",
        "if (p[0]) { p[4] = 1; return; } p[4] = 2;",
        "for (int i = 0; i < 5; i++) if (p[0]) p[i] = 1; else p[i] = 2;",
    ] {
        assert!(is_refused(body), "{body}");
    }
}

#[test]
fn an_overrun_that_data_can_avoid_or_move_is_left_to_a_guard() {
    for body in [
        "if (p[0] < 1) p[4] = 1; else if (p[0] > 9) p[3] = 9; else p[4] = 5;",
        "if (p[0]) return; p[4] = 2;",
        "if (p[0]) p[4] = 1; else p[5] = 2;",
    ] {
        assert!(!is_refused(body), "{body}");
    }
}

#[test]
fn a_store_to_the_fourth_lane_of_a_3_vector_is_dropped() {
    let text = printed(
        "kernel void k(global int3 *p, int i) { p->hi = 7; p->odd += 1; p->hi.y = 2; p->hi[i] = 3; }",
    );
    assert!(text.contains(")[2] = "), "{text}");
    assert!(!text.contains(")[3] = "), "{text}");
}

#[test]
fn a_store_to_lanes_of_shared_memory_leaves_the_others_alone() {
    let text = printed("kernel void k(global int4 *p, int2 v) { p->wx = v; }");
    assert!(text.contains("[3] = k_lanes.s0;"), "{text}");
    assert!(text.contains("[0] = k_lanes.s1;"), "{text}");
    assert!(!text.contains("int4 *)"), "{text}");
}

#[test]
fn a_constant_table_of_strings_is_copied_but_cannot_be_pointed_to() {
    let table = r#"constant char *constant names[] = {"one", "two"};"#;
    printed(&format!(
        "{table} int first(int i) {{ return *names[i]; }}
         kernel void k(global int *p) {{ p[0] = first(p[1]) + names[p[2]][1]; }}"
    ));
    let aliased =
        "kernel void k(global int *p) { constant char *constant *all = names; *p = **all; }";
    assert!(kernel(&format!("{table} {aliased}")).is_err());
}

#[test]
fn hints_to_the_optimiser_do_not_reach_the_driver() {
    let text = printed(
        "kernel void k(global int *p) { if (__builtin_expect(p[0], 0)) __builtin_unreachable(); }",
    );
    let (_, kernel) = text.split_once("k_entry").unwrap();
    assert!(!kernel.contains("__builtin"), "{text}");
}

#[test]
fn a_literal_string_is_cut_and_padded() {
    let long = "0123456789".repeat(5);
    let text = printed(&format!(
        r#"kernel void k(void) {{ printf("%.40s%4s%-4.1s", "{long}", "ab", "cd"); }}"#
    ));
    let call = format!(r#""%s%s%s", "{}", "  ab", "c   ")"#, &long[..40]);
    assert!(text.contains(&call), "{text}");
}

/// Clang warns of an integer there.
#[test]
fn a_constant_beside_a_logical_operator_is_a_bool() {
    let text = printed("kernel void k(global int *p) { p[0] = p[1] && 4; }");
    assert!(text.contains("&& true"), "{text}");
}

#[test]
fn the_arithmetic_of_vendors_has_its_own_types() {
    let text = printed(
        "kernel void k(global uint *p) { p[0] = amd_bitalign(p[1], 1, 2) + arm_dot(as_uchar4(p[2]), (uchar4)1); }",
    );
    assert!(
        text.contains("(uint)amd_bitalign(") && text.contains("(uint)arm_dot("),
        "{text}"
    );
}

#[test]
fn an_aligned_3_vector_of_halves_needs_no_room_for_a_fourth() {
    let body = |length| {
        format!(
            "short a[{length}]; vstorea_half3(vloada_half3(1, (private half *)a), 1, (private half *)a);"
        )
    };
    assert!(!is_refused(&body(7)));
    assert!(is_refused(&body(6)));
    let text = printed(&format!("kernel void k(void) {{ {} }}", body(7)));
    assert!(!text.contains("a_half3"), "{text}");
}

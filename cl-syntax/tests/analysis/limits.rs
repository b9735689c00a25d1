//! Bodies that are too large or too deep lose `launch`, and neither hang nor overflow a stack.

use crate::launch::Kernel;

fn refusal(helpers: &str, body: &str) -> Option<String> {
    let kernel = Kernel::new(&format!(
        "{helpers} kernel void k(global int *p, int n) {{ {body} }}"
    ));
    kernel.analysis.refusal.map(|reason| reason.message)
}

#[track_caller]
fn assert_too_much(helpers: &str, body: &str, limit: &str) {
    let message = refusal(helpers, body).expect("it is refused");
    assert!(message.contains(limit), "{message}");
}

#[test]
fn calls_that_double_at_each_level() {
    let level = |n| format!("void f{n}(void) {{ f{0}(); f{0}(); }}\n", n - 1);
    let helpers = format!(
        "void f0(void) {{}} {}",
        (1..=60).map(level).collect::<String>()
    );
    assert_too_much(&helpers, "f60();", "too large to analyse");
}

#[test]
fn a_long_chain_of_calls() {
    let level = |n| format!("int f{n}(int x) {{ return -f{}(x); }}\n", n - 1);
    let helpers = format!(
        "int f0(int x) {{ return x; }} {}",
        (1..=3000).map(level).collect::<String>()
    );
    assert_too_much(&helpers, "p[0] = f3000(n);", "too large to analyse");
}

#[test]
fn deep_statements_and_loops() {
    assert_too_much("", &("{".repeat(100_000) + &"}".repeat(100_000)), "deep");
    let loops = "for (int i = 0; i < n; i++) ".repeat(40) + "p[0] = 0;";
    assert_too_much("", &loops, "too large to analyse");
}

#[test]
fn long_bodies_are_analysed() {
    let sum = format!("p[0] = {}0;", "p[1] + ".repeat(900));
    assert_eq!(refusal("", &sum), None);
    let choices = format!("int i = 0; {} p[i] = 0;", "if (p[0] > n) i++;".repeat(500));
    assert_eq!(refusal("", &choices), None);
    let returns: String = (0..200)
        .map(|n| format!("if (n == {n}) {{ p[{n}] = 0; return; }}"))
        .collect();
    assert_eq!(refusal("", &returns), None);
}

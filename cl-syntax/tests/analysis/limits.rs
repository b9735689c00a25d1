//! A body that is too large to analyse gets guards, and nothing hangs or overflows a stack.

use crate::launch::{Kernel, Outcome, module};

fn source(helpers: &str, body: &str) -> String {
    format!("{helpers} kernel void k(global int *p, int n) {{ {body} }}")
}

#[track_caller]
fn outcome(helpers: &str, body: &str) -> Outcome {
    let kernel = Kernel::new(&source(helpers, body)).unwrap();
    kernel.judge("[501] 1 | 1")
}

/// Functions `f0` to `f{last}`, where `%` in `body` stands for the one before.
fn levels(last: u32, body: &str) -> String {
    let level = |n| {
        format!(
            "int f{n}(int x) {{ {} }}\n",
            body.replace('%', &format!("f{}", n - 1))
        )
    };
    "int f0(int x) { return x; }".to_owned() + &(1..=last).map(level).collect::<String>()
}

#[test]
fn calls_that_double_at_each_level() {
    let helpers = levels(60, "return %(x) ^ %(x + 1);");
    assert_eq!(outcome(&helpers, "p[0] = f60(n);"), Outcome::Guarded);
}

#[test]
fn a_long_chain_of_calls() {
    let helpers = levels(3000, "return -%(x);");
    assert_eq!(outcome(&helpers, "p[0] = f3000(n);"), Outcome::Guarded);
}

#[test]
fn deep_loops() {
    let loops = "for (int i = 0; i < n; i++) ".repeat(40) + "p[0] = 0;";
    assert_eq!(outcome("", &loops), Outcome::Guarded);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let blocks = "{".repeat(100_000) + &"}".repeat(100_000);
    let reason = module(&source("", &blocks)).kernel(0).unwrap_err();
    assert!(reason.message.contains("deep"), "{}", reason.message);
}

#[test]
fn long_bodies_are_proved() {
    let sum = format!("p[0] = {}0;", "p[1] + ".repeat(900));
    assert_eq!(outcome("", &sum), Outcome::Bare);
    let choices = format!("int i = 0; {} p[i] = 0;", "if (p[0] > n) i++;".repeat(500));
    assert_eq!(outcome("", &choices), Outcome::Bare);
    let returns: String = (0..200)
        .map(|n| format!("if (n == {n}) {{ p[{n}] = 0; return; }}"))
        .collect();
    assert_eq!(outcome("", &returns), Outcome::Bare);
}

#[test]
fn the_printed_text_grows_as_the_source_does() {
    let length = |count| {
        let step =
            "if (p[n] > 1) { barrier(CLK_LOCAL_MEM_FENCE); if (p[1]) return; n += f9(p[n]); }";
        let kernel = Kernel::new(&source(
            &levels(9, "return %(x) / %(x);"),
            &step.repeat(count),
        ));
        kernel.unwrap().print(&cl_syntax::Guards::all()).text.len()
    };
    assert!(length(400) < length(100) * 9 / 2);
}

//! Makes every Rust block of the manual a doctest.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    crate_readme: "cl-runtime/README.md",
    algorithms: "docs/algorithms.md",
    architecture: "docs/architecture.md",
    debugging: "docs/debugging.md",
    drivers: "docs/drivers.md",
    ecosystem: "docs/ecosystem.md",
    evidence: "docs/evidence.md",
    front_end: "docs/front-end.md",
    memory: "docs/memory.md",
    moving: "docs/moving.md",
    performance: "docs/performance.md",
    profiling: "docs/profiling.md",
    programs: "docs/programs.md",
    reference: "docs/reference.md",
    safe_launch: "docs/safe-launch.md",
    soundness: "docs/soundness.md",
    tuning: "docs/tuning.md",
    tutorial: "docs/tutorial.md",
}

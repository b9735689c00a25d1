//! What the compiler says, as data and in the user's own places.

use cl_runtime::{Program, Result, Severity};
use cl_tests::{context, require};

#[test]
fn errors_are_data() {
    let builder = Program::builder(&context())
        .define("N", 1)
        .header("a.h", "\nint a(void) { return first; }")
        .source("#include \"a.h\"")
        .named_source("b: c.cl", "\n\nint b(void) { return second; }");
    for error in [builder.build().unwrap_err(), builder.compile().unwrap_err()] {
        let errors = error
            .build_messages()
            .iter()
            .filter(|it| it.severity() == Severity::Error);
        let found: Vec<_> = errors
            .filter(|it| it.file().is_some())
            .map(ToString::to_string)
            .collect();
        let expected = [
            "a.h:2:22: error: use of undeclared identifier 'first'",
            "b: c.cl:3:22: error: use of undeclared identifier 'second'",
        ];
        assert_eq!(found, expected, "{error}");
        assert!(error.driver_source().unwrap().contains("#define N 1\n"));
        assert!(error.to_string().contains("return second; }\n"), "{error}");
    }
}

#[test]
fn warnings_name_their_part() -> Result<()> {
    let context = context();
    // A driver's cache may drop the log, so the source is new each time.
    let program = Program::builder(&context)
        .define("SALT", fastrand::u32(..1 << 30))
        .header("a.h", "\nvoid a(int x) { x == SALT; }")
        .named_source(
            "b.cl",
            "#include \"a.h\"\n\nkernel void b(int x) { x == 1; }",
        )
        .build()?;
    let log = program.build_log(context.device())?;
    require!(log.contains("warning"), "a compiler that warns", Ok(()));
    let messages = program.build_messages(context.device())?;
    let warnings = messages
        .iter()
        .filter(|it| it.severity() == Severity::Warning);
    let places: Vec<_> = warnings.filter_map(|it| it.file().zip(it.line())).collect();
    assert_eq!(places, [("a.h", 2), ("b.cl", 3)], "{log}");
    assert!(
        log.contains("a.h:2:19") && log.contains("b.cl:3:26"),
        "{log}"
    );
    assert!(program.source()?.unwrap().contains("void a(int x)"));
    Ok(())
}

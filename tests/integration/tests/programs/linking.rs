use cl_runtime::{BuildOptions, CompiledProgram, Context, ErrorKind, Program};
use cl_tests::{assert_refused, context, is_oclgrind};

use crate::answer;

const MAIN: &str = "int six(void); int seven(void);
    kernel void answer(global int *out) { *out = six() * seven(); }";
const SIX: &str = "int six(void) { return 6; }";
const SEVEN: &str = "int six(void); int seven(void) { return six() + 1; }";

fn compile(context: &Context, source: &str) -> CompiledProgram {
    Program::builder(context).source(source).compile().unwrap()
}

#[test]
fn parts_are_compiled_apart_and_linked() {
    let context = context();
    let [main, six, seven] = [MAIN, SIX, SEVEN].map(|source| compile(&context, source));
    assert_eq!(
        (main.context(), main.devices()),
        (&context, context.devices())
    );
    assert!(!main.build_log(context.device()).unwrap().contains("error"));
    let program = Program::link(&[&main, &six, &seven]).unwrap();
    drop((main, six, seven));
    assert_eq!(answer(&program), 42);
}

#[test]
fn a_library_is_linked_like_any_part() {
    let context = context();
    let library =
        CompiledProgram::library(&[&compile(&context, SIX), &compile(&context, SEVEN)]).unwrap();
    assert_eq!(
        answer(&Program::link(&[&compile(&context, MAIN), &library]).unwrap()),
        42
    );
}

#[test]
fn a_part_comes_back_from_its_binary_or_its_handle() {
    let context = context();
    let binary = compile(&context, SIX).binary(context.device()).unwrap();
    let seven = compile(&context, SEVEN);
    // SAFETY: the driver has just made the binary, and `seven` keeps its handle alive.
    let (six, adopted) = unsafe {
        (
            CompiledProgram::from_binaries(&context, &[(context.device(), &binary)]).unwrap(),
            CompiledProgram::from_raw(seven.as_raw()).unwrap(),
        )
    };
    drop(seven);
    assert_eq!(
        answer(&Program::link(&[&compile(&context, MAIN), &six, &adopted]).unwrap()),
        42
    );
}

#[test]
fn a_link_that_cannot_work_is_refused() {
    let context = context();
    let [main, six, seven] = [MAIN, SIX, SEVEN].map(|source| compile(&context, source));
    let again = compile(&context, "int six(void) { return 5; }");
    // Oclgrind ends the process instead.
    if !is_oclgrind() {
        assert_refused(
            Program::link(&[&main, &six, &seven, &again]),
            ErrorKind::Build,
            &["failed on"],
        );
    }
    assert_refused(
        Program::link(&[]),
        ErrorKind::InvalidInput,
        &["at least one"],
    );
    let foreign = compile(&cl_tests::context(), SIX);
    assert_refused(
        Program::link(&[&main, &foreign]),
        ErrorKind::WrongContext,
        &["contexts"],
    );
}

#[test]
fn a_linker_takes_its_own_options() {
    let context = context();
    let parts = [SIX, SEVEN].map(|source| compile(&context, source));
    let library = CompiledProgram::library_for_link_options(&parts.each_ref()).unwrap();
    let parts = [&compile(&context, MAIN), &library];
    let options = BuildOptions::new().finite_math().no_signed_zeros();
    assert_eq!(answer(&Program::link_with(&parts, &options).unwrap()), 42);
    assert_refused(
        Program::link_with(&parts, &options.mad()),
        ErrorKind::InvalidInput,
        &["`-cl-mad-enable` is not an option for linking"],
    );
}

use std::io::Write;
use std::process::{Command, Stdio};

use cl_runtime::{BuildOptions, Context, Device, ErrorKind, Program, Result, SpecConstant};
use cl_tests::{assert_refused, context, require, spirv};

use crate::{ANSWER, answer, build, two_devices};

fn from_binaries(context: &Context, binaries: &[(&Device, &[u8])]) -> Result<Program> {
    // SAFETY: these tests pass binaries that the driver made, or that are refused before it sees them.
    unsafe { Program::from_binaries(context, binaries, &BuildOptions::new()) }
}

fn from_spirv(context: &Context, module: &[u8], constants: &[SpecConstant]) -> Result<Program> {
    // SAFETY: these tests pass a valid module, or one that is refused before the driver sees it.
    unsafe { Program::from_spirv(context, module, constants, &BuildOptions::new()) }
}

#[test]
fn a_binary_loads_in_another_context() {
    let context = context();
    let binary = build(&cl_tests::context(), ANSWER)
        .binary(context.device())
        .unwrap();
    assert_eq!(
        answer(&from_binaries(&context, &[(context.device(), &binary)]).unwrap()),
        42
    );
    assert_refused(
        from_binaries(&context, &[(context.device(), &[])]),
        ErrorKind::InvalidInput,
        &["empty"],
    );
    assert_refused(
        from_binaries(&context, &[]),
        ErrorKind::NoDevice,
        &["at least one"],
    );
}

#[test]
fn each_device_has_a_binary_and_a_log() {
    let context = two_devices();
    require!(context.is_some(), "sub-devices");
    let context = context.unwrap();
    let program = build(&context, ANSWER);
    let [first, second] = context.devices() else {
        unreachable!()
    };
    let binaries = [first, second].map(|device| program.binary(device).unwrap());
    assert!(!program.build_log(second).unwrap().contains("error"));
    let loaded = from_binaries(&context, &[(second, &binaries[1]), (first, &binaries[0])]).unwrap();
    assert_eq!((loaded.devices().len(), answer(&loaded)), (2, 42));

    let error = Program::from_source(&context, "broken", &BuildOptions::new()).unwrap_err();
    assert_eq!(
        error.to_string().matches("the build failed on").count(),
        2,
        "{error}"
    );
}

#[test]
fn spirv_is_built_and_specialized() {
    let context = context();
    require!(
        !context.device().intermediate_languages().is_empty(),
        "SPIR-V"
    );
    let module = spirv::answer();
    let program = from_spirv(&context, &module, &[]).unwrap();
    assert_eq!(answer(&program), 42);
    assert_eq!(program.spirv().unwrap().unwrap(), module);

    let specialized = |constants: &[_]| from_spirv(&context, &module, constants);
    let value = SpecConstant::new(spirv::VALUE_ID, 7);
    assert_eq!(
        answer(&specialized(std::slice::from_ref(&value)).unwrap()),
        7
    );
    assert_eq!(
        answer(&specialized(&[value, SpecConstant::flag(spirv::ENABLED_ID, false)]).unwrap()),
        0
    );
    assert_refused(
        specialized(&[SpecConstant::new(99, 7)]),
        ErrorKind::Driver,
        &["constant 99"],
    );

    let unaligned = [&[0], &module[..]].concat();
    assert_eq!(
        answer(&from_spirv(&context, &unaligned[1..], &[]).unwrap()),
        42
    );
    let mut newer = module.clone();
    newer[4..8].copy_from_slice(&0x0009_0100_u32.to_ne_bytes());
    assert_refused(
        from_spirv(&context, &newer, &[]),
        ErrorKind::Unsupported,
        &["SPIR-V 9.1", "SPIR-V_1."],
    );
}

#[test]
fn spirv_needs_a_device_that_loads_it() {
    let context = context();
    require!(
        context.device().intermediate_languages().is_empty(),
        "a device without SPIR-V"
    );
    assert_refused(
        from_spirv(&context, &spirv::answer(), &[]),
        ErrorKind::Unsupported,
        &["cl_khr_il_program"],
    );
}

#[test]
fn other_bytes_are_not_spirv() {
    let (context, module) = (context(), spirv::answer());
    for bytes in [
        &[],
        ANSWER.as_bytes(),
        &module[..16],
        &module[..module.len() - 1],
    ] {
        assert_refused(
            from_spirv(&context, bytes, &[]),
            ErrorKind::InvalidInput,
            &["not SPIR-V"],
        );
    }
}

/// [`ANSWER`] as SPIR, if the compiler that makes it is installed.
fn spir() -> Option<Vec<u8>> {
    let mut clang = Command::new("clang-15")
        .args("-cc1 -triple spir64-unknown-unknown -cl-std=CL1.2 -cl-kernel-arg-info -no-opaque-pointers".split(' '))
        .args("-O0 -emit-llvm-bc -x cl -o - -".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .ok()?;
    clang.stdin.take()?.write_all(ANSWER.as_bytes()).unwrap();
    let output = clang.wait_with_output().unwrap();
    assert!(output.status.success());
    Some(output.stdout)
}

#[test]
fn spir_is_built() {
    let (context, module) = (context(), spir());
    require!(
        context.device().has_extension("cl_khr_spir") && module.is_some(),
        "SPIR, and clang-15"
    );
    // SAFETY: the first module is valid, and the second is refused before the driver sees it.
    let load =
        |module: &[u8]| unsafe { Program::from_spir(&context, module, &BuildOptions::new()) };
    assert_eq!(answer(&load(&module.unwrap()).unwrap()), 42);
    assert_refused(
        load(ANSWER.as_bytes()),
        ErrorKind::InvalidInput,
        &["not SPIR"],
    );
}

#[test]
fn a_missing_built_in_kernel_lists_the_others() {
    let context = context();
    let known = context
        .device()
        .built_in_kernels()
        .first()
        .map_or("none", String::as_str);
    let load = |names| Program::from_built_in_kernels(&context, names);
    assert_refused(load(&["a;b"]), ErrorKind::Unsupported, &["`a;b`", known]);
    assert_refused(load(&[]), ErrorKind::InvalidInput, &["at least one"]);
}

#[test]
fn spir_is_built_for_some_devices() {
    let (context, module) = (two_devices(), spir());
    let context = context.filter(|context| context.device().has_extension("cl_khr_spir"));
    require!(
        context.is_some() && module.is_some(),
        "SPIR on sub-devices, and clang-15"
    );
    let (context, module) = (context.unwrap(), module.unwrap());
    // SAFETY: the module is valid.
    let load = |devices| unsafe {
        Program::from_spir_for(&context, devices, &module, &BuildOptions::new())
    };
    let program = load(&context.devices()[1..]).unwrap();
    assert_eq!(
        (program.devices(), answer(&program)),
        (&context.devices()[1..], 42)
    );
    assert!(load(&[]).is_err());
}

#[test]
fn a_built_in_kernel_runs_or_is_said_to_be_broken() -> Result<()> {
    const ADD: &str = "pocl.add.i8";
    let queue = cl_tests::queue();
    let has_it = queue
        .device()
        .built_in_kernels()
        .iter()
        .any(|name| name == ADD);
    require!(has_it, "PoCL's built-in kernels", Ok(()));
    let mut add = match Program::from_built_in_kernels(queue.context(), &[ADD]) {
        Ok(program) => program.kernel(ADD)?,
        // Debian's and conda-forge's packages lack the file that PoCL builds them from.
        refused => {
            assert_refused(
                refused,
                ErrorKind::Build,
                &["lists `pocl.add.i8` as built in"],
            );
            return Ok(());
        }
    };
    let (x, y) = (queue.upload(&[1i8, 2, 3])?, queue.upload(&[10i8, 20, 30])?);
    let mut sum = queue.zeros::<i8>(3)?;
    add.set_arg(0, &x)?.set_arg(1, &y)?.set_arg(2, &mut sum)?;
    assert_refused(
        add.launch(&queue, 3),
        ErrorKind::Unsupported,
        &["launch_unchecked"],
    );
    // SAFETY: each work-item adds one element of the first two into the third.
    unsafe { add.launch_unchecked(&queue, 3) }?;
    assert_eq!(queue.download(&sum)?, [11, 22, 33]);
    Ok(())
}

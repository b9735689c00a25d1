//! Builds and launches with every call failed in turn, and what compilers should not say but do.

use std::ffi::CStr;

use cl_fake_driver::{Call, real};
use cl_runtime::{
    BuildOptions, Context, ErrorKind, Kernel, Local, Program, Queue, SpecConstant, kernels,
};
use cl_tests::{assert_refused, context, require, spirv};
use opencl_sys as sys;

use crate::harness::{add_extensions, answer, arguments_of, fail_each_call, faked};
use crate::workflows::IN_DROP;

#[kernels]
pub mod scaling {
    pub const SOURCE: &str = "
        kernel void scale(global int *y, global const int *x, local int *unused, int a) {
            size_t i = get_global_id(0);
            y[i] = a * x[i];
        }
    ";
}

pub fn build(context: &Context) -> cl_runtime::Result<Program> {
    Program::from_source(context, scaling::SOURCE, &BuildOptions::new())
}

#[test]
fn a_kernel_that_the_driver_cannot_make_is_not_said_to_be_missing() {
    faked(|driver| {
        let program = build(&context()).unwrap();
        // SAFETY: the call may fail. Oclgrind fails it so for a kernel that it cannot run.
        unsafe {
            driver.on("clCreateKernel", |call| {
                Some(call.fail(sys::CL_INVALID_KERNEL_NAME))
            })
        };
        let message = program.kernel("scale").unwrap_err().to_string();
        assert!(message.contains("cannot make kernel `scale`"), "{message}");
    });
}

#[test]
fn building_and_loading() {
    faked(|driver| {
        let context = context();
        fail_each_call(driver, &[], || {
            let binary = build(&context)?.binary(context.device())?;
            // SAFETY: the driver has just made the binary.
            let loaded = unsafe {
                Program::from_binaries(
                    &context,
                    &[(context.device(), &binary)],
                    &BuildOptions::new(),
                )
            }?;
            assert_eq!(loaded.kernel_names()?, ["scale"]);
            Ok(())
        });
    });
}

#[test]
fn compiling_and_linking() {
    faked(|driver| {
        let builder = Program::builder(&context())
            .header("a.h", "#define ONE 1")
            .source("#include \"a.h\"\nkernel void f(global int *x) { *x = ONE; }");
        fail_each_call(driver, &[], || {
            assert_eq!(builder.build()?.kernel_names()?, ["f"]);
            Ok(())
        });
    });
}

#[test]
fn loading_spirv() {
    faked(|driver| {
        let (context, constants) = (context(), [SpecConstant::new(spirv::VALUE_ID, 7)]);
        require!(
            !context.device().intermediate_languages().is_empty(),
            "SPIR-V"
        );
        fail_each_call(driver, &[], || {
            // SAFETY: the module is valid, and has this constant.
            unsafe {
                Program::from_spirv(&context, &spirv::answer(), &constants, &BuildOptions::new())
            }
            .map(drop)
        });
    });
}

#[test]
fn dynamic_launches() {
    faked(|driver| {
        let context = context();
        context.set_pool_limit(0);
        let program = build(&context).unwrap();
        let skip = context.device().view_alignment() / 4;
        fail_each_call(driver, &[IN_DROP], || {
            let queue = Queue::new(&context)?;
            let (mut y, x) = (queue.zeros::<i32>(2)?, queue.upload(&vec![3; skip + 2])?);
            // SAFETY: the kernel is live while it is adopted.
            let mut scale = unsafe { Kernel::from_raw(program.kernel("scale")?.as_raw()) }?;
            scale.set_arg(0, &mut y)?.set_arg(1, &x.view(skip..)?)?;
            scale.set_arg(2, Local::<i32>::new(1))?.set_arg(3, 2)?;
            // SAFETY: both buffers have two elements.
            unsafe { scale.launch_unchecked_with_event(&queue, 2) }?.wait()?;
            // A read of what it holds is waited for after it is enqueued, which `host_loans` tests.
            drop(scale);
            assert_eq!(queue.download(&y)?, [6, 6]);
            Ok(())
        });
    });
}

#[test]
fn generated_programs() {
    faked(|driver| {
        let context = context();
        fail_each_call(driver, &[], || scaling::build(&context).map(drop));
    });
}

#[test]
fn generated_launches() {
    faked(|driver| {
        let context = context();
        context.set_pool_limit(0);
        let program = scaling::build(&context).unwrap();
        // A prime, so that the launch may be split.
        let len = if cl_tests::is_oclgrind() {
            101
        } else {
            100_003
        };
        fail_each_call(driver, &[IN_DROP], || {
            let queue = Queue::new(&context)?;
            let (mut y, x) = (queue.zeros::<i32>(len)?, queue.upload(&vec![3; len])?);
            // SAFETY: both buffers have `len` elements.
            unsafe {
                program
                    .scale(&mut y, &x, Local::new(1), 2)
                    .launch_unchecked_with_event(&queue, cl_runtime::NdRange::new(len).any_group())
            }?
            .wait()?;
            assert!(queue.download(&y)? == vec![6; len]);
            Ok(())
        });
    });
}

#[test]
fn a_blank_or_garbled_log_still_gives_a_clear_error() {
    faked(|driver| {
        let context = context();
        // SAFETY: a build may fail.
        unsafe {
            driver.on("clBuildProgram", |call| {
                Some(call.fail(sys::CL_BUILD_PROGRAM_FAILURE))
            })
        };
        let cases: [(&[u8], &str); 5] = [
            (
                b"",
                "with no log: `clBuildProgram` failed with CL_BUILD_PROGRAM_FAILURE",
            ),
            (b"\0", "with no log"),
            (b" \n\t\n\0", "with no log"),
            (
                b"input.cl:2:9: error: caf\xe9 \xff\0junk",
                "error: caf\u{fffd} \u{fffd}",
            ),
            (b"\xff:99999:1: no terminator", "no terminator"),
        ];
        for (log, expected) in cases {
            // SAFETY: a log is any bytes.
            unsafe {
                answer(
                    driver,
                    "clGetProgramBuildInfo",
                    sys::CL_PROGRAM_BUILD_LOG,
                    log,
                )
            };
            assert_refused(
                build(&context),
                ErrorKind::Build,
                &[expected, context.device().name()],
            );
            assert_refused(scaling::build(&context), ErrorKind::Build, &[expected]);
        }
    });
}

#[test]
fn without_argument_info_a_kernel_takes_what_it_is_given() {
    faked(|driver| {
        // SAFETY: a driver need not keep argument info.
        unsafe {
            driver.on("clGetKernelArgInfo", |call| {
                Some(call.fail(sys::CL_KERNEL_ARG_INFO_NOT_AVAILABLE))
            })
        };
        let queue = cl_tests::queue();
        let from_source = build(queue.context()).unwrap().kernel("scale").unwrap();
        // SAFETY: the kernel is live while it is adopted, and its original is not launched.
        let mut scale = unsafe { Kernel::from_raw(from_source.as_raw()) }.unwrap();
        assert_eq!((scale.arg_info(), scale.arg_count()), (None, 4));
        let (mut y, x) = (queue.zeros::<i32>(1).unwrap(), queue.upload(&[4]).unwrap());
        // A number for a pointer would crash a driver that saw it.
        assert_eq!(
            driver.record(|| assert!(scale.set_arg(0, 1_u64).is_ok())),
            []
        );
        scale
            .set_arg(0, &mut y)
            .unwrap()
            .set_arg(1, &x)
            .unwrap()
            .set_arg(3, 2)
            .unwrap();
        // SAFETY: the launch is refused, and then has the right types and one element of each buffer.
        let launch = |scale: &Kernel| unsafe { scale.launch_unchecked(&queue, 1) };
        assert_refused(
            launch(&scale),
            ErrorKind::InvalidArgument,
            &["argument `2`"],
        );
        launch(scale.set_arg(2, Local::<i32>::new(1)).unwrap()).unwrap();
        assert_eq!(queue.download(&y).unwrap(), [8]);
    });
}

/// PoCL lists built-in kernels, but its packages lack the file that it builds them from.
#[test]
fn built_in_kernels_are_asked_for_by_name() {
    faked(|driver| {
        // SAFETY: the hook returns a new program, which has the kernel that the test goes on to use.
        unsafe {
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_BUILT_IN_KERNELS,
                b"add;other;third\0",
            );
            driver.on("clCreateProgramWithBuiltInKernels", |call| {
                assert_eq!((call.args[1], call.text(3).as_str()), (1, "add;third"));
                Some(stand_in(call, c"kernel void add(int a) {}"))
            });
        }
        let context = context();
        fail_each_call(driver, &[], || {
            let program = Program::from_built_in_kernels(&context, &["add", "third"])?;
            assert_eq!(program.kernel("add")?.name(), "add");
            Ok(())
        });
    });
}

/// Answers a call that creates a program with one of `source`.
///
/// # Safety
///
/// The call's first argument must be a context.
unsafe fn stand_in(call: &Call<'_>, source: &CStr) -> usize {
    let sources = [source.as_ptr()];
    let args = [call.args[0], 1, sources.as_ptr().expose_provenance(), 0, 0];
    // SAFETY: the list is one C string.
    call.create(
        unsafe { real("clCreateProgramWithSource", &args) },
        sys::CL_SUCCESS,
    )
}

#[test]
fn before_opencl_2_1_spirv_goes_through_its_extension() {
    faked(|driver| {
        add_extensions(driver, "cl_khr_il_program");
        // SAFETY: an older version promises less, and the hook returns a new program.
        unsafe {
            answer(
                driver,
                "clGetPlatformInfo",
                sys::CL_PLATFORM_VERSION,
                b"OpenCL 1.2 old\0",
            );
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_VERSION,
                b"OpenCL 1.2 old\0",
            );
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_IL_VERSION_KHR,
                b"SPIR-V_1.0\0",
            );
            driver.on("clCreateProgramWithILKHR", |call| {
                assert_eq!(call.list::<u8>(1, call.args[2]), spirv::answer());
                Some(stand_in(call, c"kernel void answer(void) {}"))
            });
        }
        let context = Context::new().unwrap();
        // SAFETY: the module is valid, and has this constant.
        let load = |constants: &[_]| unsafe {
            Program::from_spirv(&context, &spirv::answer(), constants, &BuildOptions::new())
        };
        let calls =
            driver.record(|| assert_eq!(load(&[]).unwrap().kernel_names().unwrap(), ["answer"]));
        assert_eq!(
            arguments_of(&calls, "clCreateProgramWithILKHR")[0][0],
            context.as_raw().addr()
        );
        assert_refused(
            load(&[SpecConstant::new(spirv::VALUE_ID, 7)]),
            ErrorKind::Unsupported,
            &["OpenCL 2.2"],
        );
    });
}

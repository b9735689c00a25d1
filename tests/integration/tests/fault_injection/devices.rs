//! Platforms, devices and context properties that no installed driver has.

use std::ffi::{c_char, c_void};
use std::ptr::without_provenance_mut;
use std::sync::mpsc;
use std::time::Duration;

use cl_fake_driver::Driver;
use cl_runtime::{
    Context, ContextProperty, Device, DeviceType, ErrorKind, ExternalMemoryHandleType, Filter,
    MemoryInitialization, Platform, Sampler, SemaphoreHandleType, SemaphoreType, Version, kernels,
};
use cl_tests::{assert_refused, device, require};
use opencl_sys as sys;

use crate::harness::{accept_context_properties, add_extensions, answer, arguments_of, faked};

const GPU_PLATFORM: usize = 0x1000;
const GPU: usize = 0x2000;

/// Lists a second platform after the real one, whose device is the real one called a GPU.
fn add_gpu(driver: Driver) {
    let real = device();
    let (platform, device) = (real.platform().as_raw().addr(), real.as_raw().addr());
    // SAFETY: each list has the room that its count asked for, and the real driver gets real handles.
    unsafe {
        driver.on("clGetPlatformIDs", move |call| {
            call.store(1, &[platform, GPU_PLATFORM]);
            call.store(2, &[2_u32]);
            Some(0)
        });
        driver.on("clGetPlatformInfo", move |call| {
            match (call.args[0], call.key()) {
                (GPU_PLATFORM, sys::CL_PLATFORM_NAME) => Some(call.answer(b"Later\0")),
                (GPU_PLATFORM, _) => Some(call.forward_with(&[(0, platform)])),
                _ => None,
            }
        });
        driver.on("clGetDeviceIDs", move |call| {
            let is_gpu = call.args[0] == GPU_PLATFORM;
            call.store(3, &[if is_gpu { GPU } else { device }]);
            call.store(4, &[1_u32]);
            Some(0)
        });
        driver.on("clGetDeviceInfo", move |call| {
            match (call.args[0], call.key()) {
                (GPU, sys::CL_DEVICE_TYPE) => Some(call.answer(&[sys::CL_DEVICE_TYPE_GPU])),
                (GPU, sys::CL_DEVICE_MAX_COMPUTE_UNITS) => Some(call.answer(&[1_u32])),
                (GPU, _) => Some(call.forward_with(&[(0, device)])),
                (_, sys::CL_DEVICE_TYPE) => Some(call.answer(&[sys::CL_DEVICE_TYPE_CPU])),
                _ => None,
            }
        });
        driver.on("clCreateContext", move |call| {
            assert_eq!(
                call.properties(0),
                [[sys::CL_CONTEXT_PLATFORM as usize, GPU_PLATFORM]]
            );
            assert_eq!(call.list::<usize>(2, call.args[1]), [GPU]);
            Some(call.forward_with(&[(0, 0), (2, (&raw const device).expose_provenance())]))
        });
    }
}

#[test]
fn a_gpu_on_a_later_platform_is_preferred() {
    faked(|driver| {
        require!(
            std::env::var_os("CL_DEVICE").is_none(),
            "`CL_DEVICE` to be unset"
        );
        add_gpu(driver);
        let types: Vec<_> = Device::all()
            .unwrap()
            .iter()
            .map(Device::device_type)
            .collect();
        assert_eq!(types, [DeviceType::Cpu, DeviceType::Gpu]);
        assert_eq!(Context::new().unwrap().platform().name(), "Later");
        assert_eq!(
            Context::from_type(DeviceType::Gpu)
                .unwrap()
                .device()
                .as_raw()
                .addr(),
            GPU
        );
        assert_refused(
            Context::from_devices(&Device::all().unwrap()),
            ErrorKind::InvalidInput,
            &["span platforms"],
        );

        // SAFETY: a platform may fail to list its devices.
        unsafe {
            driver.on("clGetDeviceIDs", |call| {
                (call.args[0] != GPU_PLATFORM).then(|| call.fail(cl_fake_driver::FAULT))
            })
        };
        assert_eq!(Context::new().unwrap().platform().name(), "Later");
    });
}

#[test]
fn a_driver_that_does_not_know_a_type_has_no_such_device() {
    faked(|driver| {
        // SAFETY: a platform may refuse a type.
        unsafe {
            driver.on("clGetDeviceIDs", |call| {
                let is_custom = call.args[1] as u64 == sys::CL_DEVICE_TYPE_CUSTOM;
                is_custom.then(|| call.fail(sys::CL_INVALID_DEVICE_TYPE))
            })
        };
        let (device, platform) = (device(), *device().platform());
        assert_eq!(platform.devices_of_type(DeviceType::Custom).unwrap(), []);
        let either = platform.devices_of_type(DeviceType::Custom | device.device_type());
        assert!(either.unwrap().contains(&device));
    });
}

#[kernels]
mod precision {
    const SOURCE: &str = "
        kernel void single(global float *x) { *x = 1; }
        #ifdef cl_khr_fp64
        kernel void twice(global double *x) { *x = 2; }
        #endif
    ";
}

#[test]
fn a_device_without_doubles_runs_the_other_kernels() {
    faked(|driver| {
        // SAFETY: the source that the compiler gets is a C string, of a device without `double`.
        unsafe {
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_EXTENSIONS,
                b"cl_khr_byte_addressable_store\0",
            );
            driver.on("clCreateProgramWithSource", |call| {
                let source = std::ffi::CStr::from_ptr(call.list(2, 1)[0]).to_bytes_with_nul();
                let source = [b"#undef cl_khr_fp64\n", source].concat();
                Some(call.forward_with(&[(2, [source.as_ptr()].as_ptr().expose_provenance())]))
            });
        }
        let queue = cl_tests::queue();
        assert!(!queue.device().has_f64());
        let program = precision::build(queue.context()).unwrap();
        let (mut x, mut y) = (queue.zeros(1).unwrap(), queue.zeros(1).unwrap());
        // SAFETY: each kernel writes one element.
        unsafe {
            program.single(&mut x).launch_unchecked(&queue, 1).unwrap();
            assert_refused(
                program.twice(&mut y).launch_unchecked(&queue, 1),
                ErrorKind::Unsupported,
                &["`twice`", "cl_khr_fp64"],
            );
        }
        assert_eq!(queue.download(&x).unwrap(), [1.0]);
    });
}

#[test]
fn context_properties_reach_the_driver_and_come_back() {
    faked(|driver| {
        add_extensions(
            driver,
            "cl_khr_initialize_memory cl_khr_terminate_context cl_khr_gl_sharing \
             cl_khr_dx9_media_sharing cl_khr_d3d10_sharing cl_khr_d3d11_sharing",
        );
        accept_context_properties(driver);
        let device = device();
        let handle = without_provenance_mut(0x77);
        let memory = MemoryInitialization::LOCAL | MemoryInitialization::PRIVATE;
        for (property, key, value) in [
            (ContextProperty::UserSync(true), 0x1085, 1),
            (ContextProperty::InitializeMemory(memory), 0x2030, 3),
            (ContextProperty::Terminable(true), 0x2032, 1),
            (ContextProperty::GlContext(handle), 0x2008, 0x77),
            (ContextProperty::EglDisplay(handle), 0x2009, 0x77),
            (ContextProperty::GlxDisplay(handle), 0x200A, 0x77),
            (ContextProperty::WglDeviceContext(handle), 0x200B, 0x77),
            (ContextProperty::CglShareGroup(handle), 0x200C, 0x77),
            (ContextProperty::D3d9Adapter(handle), 0x2025, 0x77),
            (ContextProperty::D3d9ExAdapter(handle), 0x2026, 0x77),
            (ContextProperty::DxvaAdapter(handle), 0x2027, 0x77),
            (ContextProperty::D3d10Device(handle), 0x4014, 0x77),
            (ContextProperty::D3d11Device(handle), 0x401D, 0x77),
            (
                ContextProperty::Other {
                    key: 0x4242,
                    value: 5,
                },
                0x4242,
                5,
            ),
        ] {
            let builder = Context::builder().devices(std::slice::from_ref(&device));
            // SAFETY: the fake driver follows no handle.
            let context = unsafe { builder.property(property.clone()) }
                .build()
                .unwrap();
            let raw = context.raw_info(sys::CL_CONTEXT_PROPERTIES).unwrap();
            let platform = device.platform();
            assert_eq!(
                bytemuck::pod_collect_to_vec::<_, usize>(&raw),
                [0x1084, platform.as_raw().addr(), key, value, 0]
            );
            assert_eq!(
                context.properties().unwrap(),
                [ContextProperty::Platform(*platform), property]
            );
        }
    });
}

#[test]
fn the_drivers_error_messages_reach_the_callback() {
    type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, usize);
    faked(|driver| {
        let (sender, receiver) = mpsc::channel();
        let builder =
            Context::builder().on_error(move |message| sender.send(message.to_owned()).unwrap());
        let mut context = None;
        let calls = driver.record(|| context = Some(builder.build().unwrap()));
        let args = &arguments_of(&calls, "clCreateContext")[0];
        // SAFETY: this is the callback with its data, called as a driver calls it.
        let notify = |message| unsafe {
            std::mem::transmute::<usize, Notify>(args[3])(message, std::ptr::null(), 0, args[4])
        };
        notify(std::ptr::null());
        notify(c"bad \xff luck".as_ptr());
        assert_eq!(receiver.recv().unwrap(), "bad \u{fffd} luck");
        drop((context, builder));
        notify(c"too late".as_ptr());
        assert!(receiver.recv().is_err());
    });
}

#[test]
fn a_platform_lists_its_handle_types_and_its_timer() {
    faked(|driver| {
        add_extensions(
            driver,
            "cl_khr_external_memory cl_khr_semaphore cl_khr_external_semaphore",
        );
        // SAFETY: each answer has its key's type.
        unsafe {
            let info = "clGetPlatformInfo";
            answer(driver, info, sys::CL_PLATFORM_VERSION, b"OpenCL 2.1 fake\0");
            answer(driver, info, 0x0905, &[250_u64]);
            answer(driver, info, 0x2044, &[0x2060_u32, 0x2067, 0x9999]);
            answer(driver, info, 0x2036, &[1_u32]);
            answer(driver, info, 0x2037, &[0x2055_u32, 0x2058]);
            answer(driver, info, 0x2038, &[0_u32; 0]);
        }
        let platform = Platform::all().unwrap().remove(0);
        assert_eq!(
            platform.host_timer_resolution().unwrap(),
            Some(Duration::from_nanos(250))
        );
        assert_eq!(
            platform.external_memory_import_types().unwrap(),
            [
                ExternalMemoryHandleType::OpaqueFd,
                ExternalMemoryHandleType::DmaBuf,
                ExternalMemoryHandleType::Other(0x9999)
            ]
        );
        assert_eq!(platform.semaphore_types().unwrap(), [SemaphoreType::Binary]);
        assert_eq!(
            platform.semaphore_import_types().unwrap(),
            [SemaphoreHandleType::OpaqueFd, SemaphoreHandleType::SyncFd]
        );
        assert_eq!(platform.semaphore_export_types().unwrap(), []);
    });
}

#[test]
fn a_sampler_passes_its_mip_filter_and_levels() {
    faked(|driver| {
        add_extensions(driver, "cl_khr_mipmap_image");
        let context = cl_tests::context();
        require!(
            context.device().has_images() && context.device().version() >= Version::new(2, 0),
            "images and OpenCL 2.0"
        );
        // SAFETY: the runtime passes a list of properties, and the hook returns a new sampler.
        unsafe {
            driver.on("clCreateSamplerWithProperties", |call| {
                let [half, four] = [0.5_f32, 4.0].map(|level| level.to_bits() as usize);
                let mipmaps = [[0x1155, 0x1141], [0x1156, half], [0x1157, four]];
                assert_eq!(call.properties(1)[0], [0x1152, 1]);
                assert_eq!(call.properties(1)[3..], mipmaps);
                let args = [
                    call.args[0],
                    1,
                    sys::CL_ADDRESS_CLAMP as usize,
                    sys::CL_FILTER_NEAREST as usize,
                    call.args[2],
                ];
                Some(cl_fake_driver::real("clCreateSampler", &args))
            });
        }
        let builder = Sampler::builder(&context)
            .normalized(true)
            .mip_filter(Filter::Linear)
            .lod(0.5..=4.0);
        let calls = driver.record(|| assert_eq!(builder.build().unwrap().lod(), Some(0.5..=4.0)));
        assert_eq!(
            arguments_of(&calls, "clCreateSamplerWithProperties").len(),
            1
        );
    });
}

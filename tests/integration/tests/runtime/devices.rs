use std::sync::Barrier;
use std::thread;

use cl_runtime::{
    AffinityDomain, Context, Device, DeviceType, DeviceTypes, ErrorKind, Partition, Platform,
    Profile, SemaphoreType, Version,
};
use cl_tests::{assert_refused, device, is_oclgrind, is_rerun, require, rerun};
use opencl3::device as cl_device;
use opencl3::platform as cl_platform;

#[test]
fn platform_properties_agree_with_opencl3() {
    let device = device();
    let (ours, theirs) = (
        device.platform(),
        cl_platform::Platform::new(device.platform().as_raw()),
    );
    assert!(Platform::all().unwrap().contains(ours));
    assert_eq!(ours.name(), theirs.name().unwrap().trim());
    assert_eq!(ours.vendor(), theirs.vendor().unwrap().trim());
    assert_eq!(ours.version_text(), theirs.version().unwrap().trim());
    assert_eq!(ours.profile(), Profile::Full);
    let version = ours.version();
    assert!(ours.version_text().starts_with(&format!(
        "OpenCL {}.{}",
        version.major(),
        version.minor()
    )));
    let names: Vec<_> = ours
        .extensions()
        .iter()
        .map(|extension| extension.name())
        .collect();
    assert_eq!(
        names,
        theirs
            .extensions()
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    );
    assert!(ours.has_extension("cl_khr_icd") && !ours.has_extension("cl_khr"));
    let icd = ours
        .extensions()
        .iter()
        .find(|extension| extension.name() == "cl_khr_icd")
        .unwrap();
    assert_eq!(icd.version().is_some(), version >= Version::new(3, 0));
    let resolution = ours
        .host_timer_resolution()
        .unwrap()
        .map_or(0, |step| step.as_nanos() as u64);
    assert_eq!(resolution, theirs.host_timer_resolution().unwrap_or(0));

    const CL_PLATFORM_NAME: u32 = 0x0902;
    assert!(
        ours.raw_info(CL_PLATFORM_NAME)
            .unwrap()
            .starts_with(ours.name().as_bytes())
    );
    assert_refused(
        ours.raw_info(1),
        ErrorKind::Driver,
        &["clGetPlatformInfo", "CL_INVALID_VALUE (-30)"],
    );
}

#[test]
fn handle_types_are_listed_or_name_the_missing_extension() {
    let platform = *device().platform();
    let answers = [
        (
            "cl_khr_semaphore",
            platform
                .semaphore_types()
                .map(|types| assert!(types.contains(&SemaphoreType::Binary))),
        ),
        (
            "cl_khr_external_semaphore",
            platform.semaphore_import_types().map(drop),
        ),
        (
            "cl_khr_external_semaphore",
            platform.semaphore_export_types().map(drop),
        ),
        (
            "cl_khr_external_memory",
            platform.external_memory_import_types().map(drop),
        ),
    ];
    for (extension, answer) in answers {
        match platform.has_extension(extension) {
            true => answer.unwrap(),
            false => assert_refused(answer, ErrorKind::Unsupported, &[extension]),
        }
    }
}

#[test]
fn the_compiler_comes_back_after_unloading() {
    if !is_rerun() {
        return drop(rerun(&[]));
    }
    let context = cl_tests::context();
    context.platform().unload_compiler().unwrap();
    let program =
        cl_runtime::Program::from_source(&context, "kernel void k() {}", &Default::default())
            .unwrap();
    assert_eq!(program.kernel_names().unwrap(), ["k"]);
}

#[test]
fn device_properties_agree_with_opencl3() {
    let ours = device();
    let theirs = cl_device::Device::new(ours.as_raw());
    assert_eq!(ours.name(), theirs.name().unwrap().trim());
    assert_eq!(ours.vendor(), theirs.vendor().unwrap().trim());
    assert_eq!(
        ours.driver_version(),
        theirs.driver_version().unwrap().trim()
    );
    assert_eq!(ours.compute_units(), theirs.max_compute_units().unwrap());
    assert_eq!(ours.global_memory(), theirs.global_mem_size().unwrap());
    assert_eq!(ours.local_memory(), theirs.local_mem_size().unwrap());
    assert_eq!(ours.max_allocation(), theirs.max_mem_alloc_size().unwrap());
    assert_eq!(
        ours.max_constant_buffer(),
        theirs.max_constant_buffer_size().unwrap()
    );
    assert_eq!(ours.max_group_size(), theirs.max_work_group_size().unwrap());
    assert_eq!(
        ours.max_group_dimensions()[..],
        theirs.max_work_item_sizes().unwrap()[..3]
    );
    assert_eq!(
        ours.view_alignment() * 8,
        theirs.mem_base_addr_align().unwrap() as usize
    );
    assert_eq!(
        ours.max_image_2d(),
        [
            theirs.image2d_max_width().unwrap(),
            theirs.image2d_max_height().unwrap()
        ]
    );
    assert_eq!(ours.has_images(), theirs.image_support().unwrap());
    assert_eq!(ours.has_f64(), theirs.double_fp_config().unwrap() != 0);
    assert_eq!(
        ours.raw_info(cl_device::CL_DEVICE_ADDRESS_BITS).unwrap(),
        ours.address_bits().to_ne_bytes()
    );
    assert!(ours.c_version() >= Version::new(1, 2) && ours.parent().is_none());
}

#[test]
fn devices_are_listed_by_type() {
    let device = device();
    assert!(
        device
            .platform()
            .devices_of_type(device.device_type())
            .unwrap()
            .contains(&device)
    );
    if !is_oclgrind() {
        assert_eq!(
            device
                .platform()
                .devices_of_type(DeviceType::Accelerator)
                .unwrap(),
            []
        );
    }
}

#[test]
fn many_threads_can_be_the_first_to_list_devices() {
    if !is_rerun() {
        return drop(rerun(&[]));
    }
    let start = Barrier::new(8);
    let list = || {
        start.wait();
        Device::all().unwrap()
    };
    let lists = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(list))
            .map(|thread| thread.join().unwrap())
    });
    assert!(
        lists
            .iter()
            .all(|list| *list == lists[0] && list.contains(&device()))
    );
}

#[test]
fn a_selector_is_an_index_a_type_or_part_of_a_name() {
    let (device, all) = (device(), Device::all().unwrap());
    for (index, listed) in all.iter().enumerate() {
        assert_eq!(&Device::select(&index.to_string()).unwrap(), listed);
    }
    assert_eq!(
        Device::select(&device.device_type().to_string())
            .unwrap()
            .device_type(),
        device.device_type()
    );
    assert_eq!(
        Device::select(&device.name()[1..].to_uppercase())
            .unwrap()
            .name(),
        device.name()
    );
    assert_eq!(
        Device::select(device.platform().name()).unwrap().platform(),
        device.platform()
    );
    for miss in ["no such device", "51", "custom"] {
        assert_refused(
            Device::select(miss),
            ErrorKind::NoDevice,
            &[miss, &format!("0: {}", all[0].name())],
        );
    }
}

#[test]
fn the_best_device_is_a_gpu_if_there_is_one() {
    let has_gpu = Device::all()
        .unwrap()
        .iter()
        .any(|device| device.device_type() == DeviceType::Gpu);
    assert_eq!(
        Device::select("").unwrap().device_type() == DeviceType::Gpu,
        has_gpu
    );
}

#[test]
fn cl_device_picks_the_device() {
    let last = Device::all().unwrap().len() - 1;
    if !is_rerun() {
        return drop(rerun(&[("CL_DEVICE", &last.to_string())]));
    }
    assert_eq!(
        Context::new().unwrap().device(),
        &Device::all().unwrap()[last]
    );
}

#[test]
fn a_miss_in_cl_device_lists_the_choices() {
    if !is_rerun() {
        return drop(rerun(&[("CL_DEVICE", "abacus")]));
    }
    let first = Device::all().unwrap().remove(0);
    assert_refused(
        Context::new(),
        ErrorKind::NoDevice,
        &["CL_DEVICE=\"abacus\"", &format!("0: {first}")],
    );
}

#[test]
fn with_no_driver_the_error_says_how_to_install_one() {
    if !is_rerun() {
        let empty = std::env::temp_dir().join(format!("cl-no-vendors-{}", std::process::id()));
        std::fs::create_dir_all(&empty).unwrap();
        rerun(&[
            ("OCL_ICD_VENDORS", empty.to_str().unwrap()),
            ("OCL_ICD_FILENAMES", ""),
        ]);
        return std::fs::remove_dir(empty).unwrap();
    }
    assert_refused(
        Context::new(),
        ErrorKind::NoDriver,
        &["no OpenCL driver", "pocl-opencl-icd", "RUSTICL_ENABLE"],
    );
}

#[test]
fn with_no_device_enabled_in_rusticl_the_error_names_the_variable() {
    if !is_rerun() {
        let is_alone = Platform::all().unwrap().len() == 1 && cl_tests::is_rusticl();
        require!(is_alone, "rusticl as the only driver");
        return drop(rerun(&[("RUSTICL_ENABLE", "")]));
    }
    assert_refused(
        Context::new(),
        ErrorKind::NoDevice,
        &["found no device", "RUSTICL_ENABLE"],
    );
}

#[test]
fn with_no_library_the_error_says_how_to_install_it() {
    require!(cfg!(target_os = "linux"), "Linux");
    if !is_rerun() {
        // The dynamic linker stops at the first file of the name, so an empty one hides the library.
        let folder = std::env::temp_dir().join(format!("cl-no-library-{}", std::process::id()));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("libOpenCL.so.1"), "").unwrap();
        rerun(&[
            ("LD_LIBRARY_PATH", folder.to_str().unwrap()),
            ("OPENCL_DYLIB_PATH", ""),
        ]);
        return std::fs::remove_dir_all(folder).unwrap();
    }
    assert_refused(
        Context::new(),
        ErrorKind::NoLibrary,
        &["libOpenCL.so.1", "pocl-opencl-icd"],
    );
}

#[test]
fn a_device_splits_into_sub_devices() {
    let device = device();
    require!(device.max_sub_devices() >= 2, "sub-devices");
    let equal = device.partition(Partition::Equally(1)).unwrap();
    assert_eq!(equal.len(), device.compute_units() as usize);
    let counted = device.partition(Partition::Counts(&[1, 1])).unwrap();
    assert_eq!(counted.len(), 2);
    for part in equal.iter().chain(&counted) {
        assert_eq!((part.compute_units(), part.parent()), (1, Some(&device)));
    }
    // SAFETY: `counted` keeps the sub-device alive.
    let adopted = unsafe { Device::from_raw(counted[0].as_raw()) }.unwrap();
    assert_eq!((&adopted, adopted.parent()), (&counted[0], Some(&device)));

    for wrong in [
        Partition::Equally(0),
        Partition::Counts(&[]),
        Partition::Counts(&[1, 0]),
        Partition::Counts(&[u32::MAX, 1]),
    ] {
        assert_refused(
            device.partition(wrong),
            ErrorKind::InvalidInput,
            &["compute units"],
        );
    }
    if let Ok(nodes) = device.partition(Partition::Affinity(AffinityDomain::Numa)) {
        assert!(nodes.iter().map(Device::compute_units).sum::<u32>() <= device.compute_units());
    }
}

#[test]
fn a_device_that_cannot_be_split_says_so() {
    let device = device();
    require!(device.max_sub_devices() < 2, "a device without sub-devices");
    assert_refused(
        device.partition(Partition::Equally(1)),
        ErrorKind::Unsupported,
        &["cannot be partitioned"],
    );
}

#[test]
fn types_combine_and_one_device_is_the_default() {
    let (device, platform) = (device(), *device().platform());
    let either = DeviceType::Custom | device.device_type();
    assert!(platform.devices_of_type(either).unwrap().contains(&device));
    assert!(Context::from_type(either).is_ok());
    assert_eq!(platform.devices_of_type(DeviceTypes::empty()).unwrap(), []);

    let default = platform.default_device().unwrap().unwrap();
    let on_platform = Context::builder().platform(&platform);
    let context = on_platform
        .device_type(DeviceTypes::DEFAULT)
        .build()
        .unwrap();
    assert_eq!(context.devices(), [default]);
    let all = platform.devices_of_type(DeviceTypes::all()).unwrap();
    assert_eq!(all.len(), platform.devices().unwrap().len());

    let rare = DeviceType::Accelerator | DeviceType::Custom;
    assert_refused(
        Context::from_type(rare),
        ErrorKind::NoDevice,
        &["accelerator or custom"],
    );
}

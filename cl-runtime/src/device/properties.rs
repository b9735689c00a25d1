//! A device's limits and capabilities, read once.

use std::time::Duration;

use opencl_sys as sys;

use super::Device;
use super::kinds::{DeviceType, SvmCapabilities};
use super::version::{Extension, Profile, Version};
use crate::driver::platform::DeviceId;
use crate::error::Result;

/// Declares the stored properties with their getters: `&str` or slice ones, then `Copy` ones.
macro_rules! properties {
    (
        borrowed { $($(#[$lent_doc:meta])* $lent:ident: $owned:ty => $borrowed:ty,)* }
        copied { $($(#[$doc:meta])* $name:ident: $type:ty,)* }
    ) => {
        pub(super) struct Properties {
            $($lent: $owned,)*
            $($name: $type,)*
        }

        impl Device {
            $($(#[$lent_doc])* pub fn $lent(&self) -> &$borrowed { &self.0.properties.$lent })*
            $($(#[$doc])* #[inline] pub fn $name(&self) -> $type { self.0.properties.$name })*
        }
    };
}

properties! {
    borrowed {
        /// Its name, such as `NVIDIA H100`.
        name: String => str,
        /// Who makes it.
        vendor: String => str,
        /// Its OpenCL version in its own words.
        version_text: String => str,
        /// The version of its driver, in the vendor's own form.
        driver_version: String => str,
        /// Its extensions.
        extensions: Vec<Extension> => [Extension],
        /// The intermediate languages that it loads, such as `SPIR-V_1.2`.
        intermediate_languages: Vec<String> => [String],
        /// The names of its built-in kernels.
        built_in_kernels: Vec<String> => [String],
    }
    copied {
        /// Its class.
        device_type: DeviceType,
        /// Its vendor's PCI or Khronos number.
        vendor_id: u32,
        /// How much of OpenCL it implements.
        profile: Profile,
        /// The version of OpenCL that it implements.
        version: Version,
        /// The newest OpenCL C that it supports in full.
        c_version: Version,
        /// Whether it could take commands when it was listed.
        is_available: bool,
        /// Whether it stores the low byte first.
        is_little_endian: bool,
        /// Whether its memory is the host's.
        shares_host_memory: bool,
        /// The width of its pointers and of `size_t`: 32 or 64.
        address_bits: u32,
        /// How many groups it can run side by side.
        compute_units: u32,
        /// Its top clock rate in MHz.
        clock_mhz: u32,
        /// The step of its profiling timer.
        timer_resolution: Duration,
        /// Its global memory in bytes.
        global_memory: u64,
        /// Its global memory cache in bytes.
        global_cache: u64,
        /// The local memory of one group in bytes.
        local_memory: u64,
        /// The largest single allocation in bytes.
        max_allocation: u64,
        /// The largest `constant` argument in bytes.
        max_constant_buffer: u64,
        /// The most `constant` parameters that a kernel is sure to be allowed.
        max_constant_args: u32,
        /// The most bytes that a kernel's arguments may take together.
        max_parameter_bytes: usize,
        /// A view that is bound to a kernel must start at a multiple of this many bytes.
        view_alignment: usize,
        /// The most work-items in a group. A kernel may allow fewer.
        max_group_size: usize,
        /// The most work-items along each dimension of a group.
        max_group_dimensions: [usize; 3],
        /// The largest 2D image: width and height.
        max_image_2d: [usize; 2],
        /// The largest 3D image: width, height and depth.
        max_image_3d: [usize; 3],
        /// The most images in an image array.
        max_image_array: usize,
        /// The most pixels in a 1D image made from a buffer.
        max_image_buffer: usize,
        /// The most sub-devices that it can be split into.
        max_sub_devices: u32,
        /// The largest on-device queue in bytes; 0 if it has no such queues.
        max_device_queue_size: u32,
        /// Its kinds of shared virtual memory.
        svm_capabilities: SvmCapabilities,
        /// Whether it can build source.
        has_compiler: bool,
        /// Whether it can link programs that were compiled apart.
        has_linker: bool,
        /// Whether it has images and samplers.
        has_images: bool,
        /// Whether it has pipes.
        has_pipes: bool,
        /// Whether it has `double`.
        has_f64: bool,
        /// Whether its queues can run commands out of order.
        has_out_of_order_queues: bool,
    }
}

impl Device {
    /// Whether it lists the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions()
            .iter()
            .any(|extension| extension.name() == name)
    }

    /// Whether it can compute with `half`.
    pub fn has_f16(&self) -> bool {
        self.has_extension("cl_khr_fp16")
    }
}

impl Properties {
    pub(super) fn read(id: &DeviceId) -> Result<Self> {
        let version_text = id.info(sys::CL_DEVICE_VERSION).text()?;
        let version = Version::parse(&version_text);
        // A key that is newer than the device must not be asked at all.
        let since =
            |major, minor, key| (version >= Version::new(major, minor)).then(|| id.info(key));
        macro_rules! read {
            ($key:ident . $how:ident) => {
                id.info(sys::$key).$how()?
            };
            ($key:ident . $how:ident, since $major:literal, $minor:literal) => {
                since($major, $minor, sys::$key)
                    .map(|query| query.$how())
                    .transpose()?
                    .unwrap_or_default()
            };
        }

        let versions: Vec<u8> = read!(CL_DEVICE_EXTENSIONS_WITH_VERSION.list, since 3, 0);
        let extensions = Extension::list(read!(CL_DEVICE_EXTENSIONS.words), &versions);
        let dimensions: Vec<usize> = read!(CL_DEVICE_MAX_WORK_ITEM_SIZES.list);
        let alignment_bits: u32 = read!(CL_DEVICE_MEM_BASE_ADDR_ALIGN.value);
        let queue_properties: u64 = read!(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES.value);
        let timer_nanos: usize = read!(CL_DEVICE_PROFILING_TIMER_RESOLUTION.value);
        let c_version: String = read!(CL_DEVICE_OPENCL_C_VERSION.text, since 1, 1);
        Ok(Self {
            name: read!(CL_DEVICE_NAME.text),
            vendor: read!(CL_DEVICE_VENDOR.text),
            driver_version: read!(CL_DRIVER_VERSION.text),
            intermediate_languages: read!(CL_DEVICE_IL_VERSION.words, since 2, 1),
            built_in_kernels: read!(CL_DEVICE_BUILT_IN_KERNELS.words, since 1, 2),
            device_type: DeviceType::from_bits(read!(CL_DEVICE_TYPE.value)),
            vendor_id: read!(CL_DEVICE_VENDOR_ID.value),
            profile: Profile::parse(&read!(CL_DEVICE_PROFILE.text)),
            c_version: Version::parse(&c_version),
            is_available: read!(CL_DEVICE_AVAILABLE.flag),
            is_little_endian: read!(CL_DEVICE_ENDIAN_LITTLE.flag),
            shares_host_memory: read!(CL_DEVICE_HOST_UNIFIED_MEMORY.flag, since 1, 1),
            address_bits: read!(CL_DEVICE_ADDRESS_BITS.value),
            compute_units: read!(CL_DEVICE_MAX_COMPUTE_UNITS.value),
            clock_mhz: read!(CL_DEVICE_MAX_CLOCK_FREQUENCY.value),
            timer_resolution: Duration::from_nanos(timer_nanos as u64),
            global_memory: read!(CL_DEVICE_GLOBAL_MEM_SIZE.value),
            global_cache: read!(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE.value),
            local_memory: read!(CL_DEVICE_LOCAL_MEM_SIZE.value),
            max_allocation: read!(CL_DEVICE_MAX_MEM_ALLOC_SIZE.value),
            max_constant_buffer: read!(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE.value),
            max_constant_args: read!(CL_DEVICE_MAX_CONSTANT_ARGS.value),
            max_parameter_bytes: read!(CL_DEVICE_MAX_PARAMETER_SIZE.value),
            view_alignment: (alignment_bits as usize / 8).max(1),
            max_group_size: read!(CL_DEVICE_MAX_WORK_GROUP_SIZE.value),
            max_group_dimensions: std::array::from_fn(|axis| {
                dimensions.get(axis).copied().unwrap_or(1)
            }),
            max_image_2d: [
                read!(CL_DEVICE_IMAGE2D_MAX_WIDTH.value),
                read!(CL_DEVICE_IMAGE2D_MAX_HEIGHT.value),
            ],
            max_image_3d: [
                read!(CL_DEVICE_IMAGE3D_MAX_WIDTH.value),
                read!(CL_DEVICE_IMAGE3D_MAX_HEIGHT.value),
                read!(CL_DEVICE_IMAGE3D_MAX_DEPTH.value),
            ],
            max_image_array: read!(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE.value, since 1, 2),
            max_image_buffer: read!(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE.value, since 1, 2),
            max_sub_devices: read!(CL_DEVICE_PARTITION_MAX_SUB_DEVICES.value, since 1, 2),
            max_device_queue_size: read!(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE.value, since 2, 0),
            svm_capabilities: SvmCapabilities::from_bits_retain(
                read!(CL_DEVICE_SVM_CAPABILITIES.value, since 2, 0),
            ),
            has_compiler: read!(CL_DEVICE_COMPILER_AVAILABLE.flag),
            has_linker: read!(CL_DEVICE_LINKER_AVAILABLE.flag, since 1, 2),
            has_images: read!(CL_DEVICE_IMAGE_SUPPORT.flag),
            // Pipes came with 2.0 and became optional with 3.0.
            has_pipes: version.major() == 2 || read!(CL_DEVICE_PIPE_SUPPORT.flag, since 3, 0),
            has_f64: extensions
                .iter()
                .any(|extension| extension.name() == "cl_khr_fp64"),
            has_out_of_order_queues: queue_properties & sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
                != 0,
            extensions,
            version,
            version_text,
        })
    }
}

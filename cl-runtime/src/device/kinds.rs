//! The enums and flags that describe platforms and devices.

use std::fmt;
use std::ops::BitOr;

use opencl_sys as sys;

/// The class of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceType {
    /// A graphics processor.
    Gpu,
    /// A dedicated accelerator, such as an FPGA.
    Accelerator,
    /// The host's processor. Simulators, which claim every type, count as this.
    Cpu,
    /// A device that runs only its built-in kernels.
    Custom,
}

impl DeviceType {
    /// In order of preference.
    pub(crate) const ALL: [Self; 4] = [Self::Gpu, Self::Accelerator, Self::Cpu, Self::Custom];

    pub(crate) fn bits(self) -> sys::cl_device_type {
        match self {
            Self::Gpu => sys::CL_DEVICE_TYPE_GPU,
            Self::Accelerator => sys::CL_DEVICE_TYPE_ACCELERATOR,
            Self::Cpu => sys::CL_DEVICE_TYPE_CPU,
            Self::Custom => sys::CL_DEVICE_TYPE_CUSTOM,
        }
    }

    pub(crate) fn from_bits(bits: sys::cl_device_type) -> Self {
        [Self::Cpu, Self::Gpu, Self::Accelerator]
            .into_iter()
            .find(|kind| bits & kind.bits() != 0)
            .unwrap_or(Self::Custom)
    }
}

impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Accelerator => "accelerator",
            Self::Cpu => "CPU",
            Self::Custom => "custom",
        })
    }
}

bitflags::bitflags! {
    /// Several classes of device. `DeviceType::Gpu | DeviceType::Cpu` makes one too.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct DeviceTypes: u64 {
        /// The one device that each platform [calls its default](crate::Platform::default_device).
        const DEFAULT = sys::CL_DEVICE_TYPE_DEFAULT;
        /// [`DeviceType::Gpu`].
        const GPU = sys::CL_DEVICE_TYPE_GPU;
        /// [`DeviceType::Accelerator`].
        const ACCELERATOR = sys::CL_DEVICE_TYPE_ACCELERATOR;
        /// [`DeviceType::Cpu`].
        const CPU = sys::CL_DEVICE_TYPE_CPU;
        /// [`DeviceType::Custom`].
        const CUSTOM = sys::CL_DEVICE_TYPE_CUSTOM;
    }
}

impl From<DeviceType> for DeviceTypes {
    fn from(kind: DeviceType) -> Self {
        Self::from_bits_retain(kind.bits())
    }
}

impl<T: Into<DeviceTypes>> BitOr<T> for DeviceType {
    type Output = DeviceTypes;

    fn bitor(self, other: T) -> DeviceTypes {
        other.into() | self
    }
}

impl BitOr<DeviceType> for DeviceTypes {
    type Output = Self;

    fn bitor(self, other: DeviceType) -> Self {
        self.union(other.into())
    }
}

impl fmt::Display for DeviceTypes {
    /// As in "GPU or CPU".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |one: Self| match one {
            Self::DEFAULT => "default".into(),
            _ => DeviceType::from_bits(one.bits()).to_string(),
        };
        let names = Vec::from_iter((*self & Self::all()).iter().map(name));
        match names.is_empty() {
            true => f.pad("none"),
            false => f.pad(&names.join(" or ")),
        }
    }
}

bitflags::bitflags! {
    /// The kinds of shared virtual memory that a device has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SvmCapabilities: u64 {
        /// Allocations that the host reaches through a map.
        const COARSE_GRAIN_BUFFER = sys::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
        /// Allocations that the host reaches directly.
        const FINE_GRAIN_BUFFER = sys::CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
        /// Any host memory.
        const FINE_GRAIN_SYSTEM = sys::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
        /// Atomics shared between the host and the device.
        const ATOMICS = sys::CL_DEVICE_SVM_ATOMICS;
    }
}

/// Declares an enum of C constants to which drivers and later extensions may add.
macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $code:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// One that has no name here, with its C value; a later version may name it.
            Other(u32),
        }

        impl $name {
            pub(crate) fn from_code(code: u32) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    other => Self::Other(other),
                }
            }
        }
    };
}

open_enum! {
    /// A kind of handle to another API's memory.
    ExternalMemoryHandleType {
        /// A POSIX file descriptor.
        OpaqueFd = sys::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
        /// A Windows NT handle.
        OpaqueWin32 = sys::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR,
        /// A Windows global share handle.
        OpaqueWin32Kmt = sys::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR,
        /// A Linux `dma_buf` descriptor.
        DmaBuf = sys::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
    }
}

open_enum! {
    /// A kind of handle to another API's semaphore.
    SemaphoreHandleType {
        /// A POSIX file descriptor.
        OpaqueFd = sys::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
        /// A Windows NT handle.
        OpaqueWin32 = sys::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR,
        /// A Windows global share handle.
        OpaqueWin32Kmt = sys::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR,
        /// A Linux sync file or Android fence.
        SyncFd = sys::CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
        /// A Direct3D 12 fence.
        D3d12Fence = sys::CL_SEMAPHORE_HANDLE_D3D12_FENCE_KHR,
    }
}

open_enum! {
    /// A kind of semaphore.
    SemaphoreType {
        /// Either signalled or not.
        Binary = sys::CL_SEMAPHORE_TYPE_BINARY_KHR,
    }
}

//! What a context that was made with a Direct3D device says of it.

use opencl_sys::{cl_d3d10, cl_d3d11};

use crate::error::Result;
use crate::exec::context::Context;

impl Context {
    /// Whether OpenCL works faster on Direct3D 10 resources that were made with
    /// `D3D10_RESOURCE_MISC_SHARED`. It needs `cl_khr_d3d10_sharing`.
    pub fn prefers_shared_d3d10_resources(&self) -> Result<bool> {
        let key = cl_d3d10::CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR;
        self.extension_flag("cl_khr_d3d10_sharing", key)
    }

    /// The same for Direct3D 11. It needs `cl_khr_d3d11_sharing`.
    pub fn prefers_shared_d3d11_resources(&self) -> Result<bool> {
        let key = cl_d3d11::CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR;
        self.extension_flag("cl_khr_d3d11_sharing", key)
    }

    fn extension_flag(&self, extension: &str, key: u32) -> Result<bool> {
        let mut devices = self.devices().iter();
        devices.try_for_each(|device| device.require_extension(extension))?;
        self.raw().info(key).flag()
    }
}

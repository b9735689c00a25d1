//! The devices behind an OpenGL context on macOS: `cl_APPLE_gl_sharing`.

use std::ffi::c_void;

use crate::device::Device;
use crate::driver::extension::APPLE_GL_SHARING;
use crate::driver::handle::non_null;
use crate::error::Result;
use crate::exec::context::Context;

const DEVICE_FOR_CURRENT_VIRTUAL_SCREEN: u32 = 0x1000_0002;
const DEVICES_FOR_SUPPORTED_VIRTUAL_SCREENS: u32 = 0x1000_0003;

/// The device of `context` that now draws for the OpenGL context `gl`, if any does.
///
/// # Safety
///
/// `gl` must be null, which is refused, or a live `CGLContextObj`.
pub unsafe fn current_device(context: &Context, gl: *mut c_void) -> Result<Option<Device>> {
    // SAFETY: the caller's promise is the same.
    let devices = unsafe { ask(context, gl, DEVICE_FOR_CURRENT_VIRTUAL_SCREEN) }?;
    Ok(devices.into_iter().next())
}

/// The devices of `context` that can draw for the OpenGL context `gl`.
///
/// # Safety
///
/// As for [`current_device`].
pub unsafe fn devices(context: &Context, gl: *mut c_void) -> Result<Vec<Device>> {
    // SAFETY: the caller's promise is the same.
    unsafe { ask(context, gl, DEVICES_FOR_SUPPORTED_VIRTUAL_SCREENS) }
}

/// # Safety
///
/// As for [`current_device`].
unsafe fn ask(context: &Context, gl: *mut c_void, key: u32) -> Result<Vec<Device>> {
    let provider = APPLE_GL_SHARING.provider(context.devices())?;
    let gl = non_null("`CGLContextObj`", gl)?;
    // SAFETY: the caller vouches for `gl`.
    let found = unsafe { provider.apple_gl_devices(context.raw(), gl, key) }?;
    Ok(super::among(context.devices(), &found))
}

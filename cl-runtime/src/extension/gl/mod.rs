//! Buffers, textures and fences that are shared with OpenGL: `cl_khr_gl_sharing` and its kin.
//!
//! Find the [`current_device`] of an OpenGL context, and give the same properties to
//! [`ContextBuilder::property`](crate::ContextBuilder::property). Then wrap each object as a
//! [`Shared`], and [acquire](Shared::acquire) it around the commands that use it.
//!
//! On macOS, make the context with [`ContextProperty::AppleShareGroup`] first, and then ask which of
//! its devices draws: see [`apple`].

pub mod apple;
mod shared;
mod target;

use std::ffi::c_void;

use opencl_sys as sys;

use crate::device::Device;
use crate::device::platform::Platform;
use crate::driver::extension::{EGL_EVENT, GL_EVENT, GL_SHARING};
use crate::driver::handle::non_null;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::context::builder::ContextProperty;
use crate::exec::event::Event;

pub use shared::{Acquired, Shared};
pub use target::{Texture, TextureTarget};

/// The device of `platform` that now drives the OpenGL context in `properties`, if any.
///
/// # Safety
///
/// `properties` must name a live OpenGL context and its display, as `cl_khr_gl_sharing` asks.
pub unsafe fn current_device(
    platform: &Platform,
    properties: &[ContextProperty],
) -> Result<Option<Device>> {
    // SAFETY: the caller's promise is the same.
    let devices = unsafe {
        ask(
            platform,
            properties,
            sys::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
        )
    }?;
    Ok(devices.into_iter().next())
}

/// The devices of `platform` that can share with the OpenGL context in `properties`.
///
/// # Safety
///
/// As for [`current_device`].
pub unsafe fn devices(platform: &Platform, properties: &[ContextProperty]) -> Result<Vec<Device>> {
    // SAFETY: the caller's promise is the same.
    unsafe { ask(platform, properties, sys::CL_DEVICES_FOR_GL_CONTEXT_KHR) }
}

/// # Safety
///
/// As for [`current_device`].
unsafe fn ask(
    platform: &Platform,
    properties: &[ContextProperty],
    key: u32,
) -> Result<Vec<Device>> {
    const SHARING: &str = "cl_khr_gl_sharing";
    let mut devices = platform.devices()?;
    devices.retain(|device| device.has_extension(SHARING));
    if devices.is_empty() {
        refuse!(
            Unsupported,
            "no device of platform `{platform}` has the extension `{SHARING}`"
        );
    }
    let own = ContextProperty::Platform(*platform);
    let others = properties
        .iter()
        .filter(|property| !matches!(property, ContextProperty::Platform(_)));
    let pairs = [&own]
        .into_iter()
        .chain(others)
        .map(ContextProperty::encode);
    let list: Vec<isize> = pairs
        .flat_map(|(key, value, _)| [key, value])
        .chain([0])
        .collect();
    let provider = GL_SHARING.provider(&devices)?;
    // SAFETY: the list ends in 0, and the caller vouches for its handles.
    let found = unsafe { provider.gl_devices(&list, key) }?;
    Ok(among(&devices, &found))
}

/// Those of `devices` that have these handles, in the order of the handles.
fn among(devices: &[Device], handles: &[*mut c_void]) -> Vec<Device> {
    let known = |&raw| devices.iter().find(|device| device.as_raw() == raw);
    handles.iter().filter_map(known).cloned().collect()
}

/// An event that completes with an OpenGL fence. It needs `cl_khr_gl_event`.
///
/// Wait for it, or give it to [`Shared::acquire`]: no other command takes it.
///
/// # Safety
///
/// `sync` must be null, which is refused, or a live `GLsync` of the share group of `context`.
pub unsafe fn event_from_sync(context: &Context, sync: *mut c_void) -> Result<Event> {
    let sync = non_null("`GLsync`", sync)?;
    // SAFETY: the caller's promise is the same.
    unsafe {
        GL_EVENT
            .provider(context.devices())?
            .event_from_gl(context.raw(), sync)
    }
    .map(Event::of_host)
}

/// [`event_from_sync`] for an EGL fence. It needs `cl_khr_egl_event`.
///
/// # Safety
///
/// `sync` must be null, which is refused, or a live `EGLSyncKHR` of the `EGLDisplay` `display`.
pub unsafe fn event_from_egl_sync(
    context: &Context,
    sync: *mut c_void,
    display: *mut c_void,
) -> Result<Event> {
    let sync = non_null("`EGLSyncKHR`", sync)?;
    // SAFETY: the caller's promise is the same.
    unsafe {
        EGL_EVENT
            .provider(context.devices())?
            .event_from_egl(context.raw(), sync, display)
    }
    .map(Event::of_host)
}

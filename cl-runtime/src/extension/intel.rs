//! Which Direct3D formats a context can share: `cl_intel_sharing_format_query`.
//!
//! Formats are the numbers of Direct3D's own `D3DFORMAT` and `DXGI_FORMAT`.

use std::ptr;

use crate::driver::extension::call_with;
use crate::error::refuse;
use crate::{Context, ImageKind, KernelAccess, Result};

/// Direct3D has a few hundred formats.
const MOST_FORMATS: u32 = 1 << 16;

/// The `D3DFORMAT`s of Direct3D 9 media surfaces whose `plane` can be shared.
pub fn dx9_formats(
    context: &Context,
    kind: ImageKind,
    access: KernelAccess,
    plane: u32,
) -> Result<Vec<u32>> {
    require(context, "cl_intel_dx9_media_sharing")
        .or_else(|_| require(context, "cl_khr_dx9_media_sharing"))?;
    let (raw, flags, kind) = (context.as_raw(), access.flags(), kind.code());
    // SAFETY: the context is live, and `list` passes room for `room` formats.
    list(|room, formats, count| unsafe {
        call_with!(
            context.devices(),
            clGetSupportedDX9MediaSurfaceFormatsINTEL(
                raw, flags, kind, plane, room, formats, count
            )
        )
    })
}

/// The `DXGI_FORMAT`s of Direct3D 10 textures that can be shared.
pub fn d3d10_formats(context: &Context, kind: ImageKind, access: KernelAccess) -> Result<Vec<u32>> {
    require(context, "cl_khr_d3d10_sharing")?;
    let (raw, flags, kind) = (context.as_raw(), access.flags(), kind.code());
    // SAFETY: the context is live, and `list` passes room for `room` formats.
    list(|room, formats, count| unsafe {
        call_with!(
            context.devices(),
            clGetSupportedD3D10TextureFormatsINTEL(raw, flags, kind, room, formats, count)
        )
    })
}

/// The `DXGI_FORMAT`s of Direct3D 11 textures whose `plane` can be shared.
pub fn d3d11_formats(
    context: &Context,
    kind: ImageKind,
    access: KernelAccess,
    plane: u32,
) -> Result<Vec<u32>> {
    require(context, "cl_khr_d3d11_sharing")?;
    let (raw, flags, kind) = (context.as_raw(), access.flags(), kind.code());
    // SAFETY: the context is live, and `list` passes room for `room` formats.
    list(|room, formats, count| unsafe {
        call_with!(
            context.devices(),
            clGetSupportedD3D11TextureFormatsINTEL(raw, flags, kind, plane, room, formats, count)
        )
    })
}

fn require(context: &Context, sharing: &str) -> Result<()> {
    let mut devices = context.devices().iter();
    devices.try_for_each(|device| device.require_extension(sharing))
}

/// Counts, then fetches, the formats.
fn list(fetch: impl Fn(u32, *mut u32, *mut u32) -> Result<()>) -> Result<Vec<u32>> {
    let mut count = 0;
    fetch(0, ptr::null_mut(), &raw mut count)?;
    if count > MOST_FORMATS {
        refuse!(Driver, "the driver claims to share {count} formats");
    }
    let mut formats = vec![0; count as usize];
    if count > 0 {
        fetch(count, formats.as_mut_ptr(), &raw mut count)?;
    }
    formats.truncate(count as usize);
    Ok(formats)
}

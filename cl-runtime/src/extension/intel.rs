//! Which Direct3D formats a context can share: `cl_intel_sharing_format_query`.
//!
//! Formats are the numbers of Direct3D's own `D3DFORMAT` and `DXGI_FORMAT`.

use crate::driver::extension::{Direct3d, INTEL_FORMAT_QUERY};
use crate::error::Result;
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;
use crate::memory::image::kind::ImageKind;

/// The `D3DFORMAT`s of Direct3D 9 media surfaces whose `plane` can be shared.
pub fn dx9_formats(
    context: &Context,
    kind: ImageKind,
    access: KernelAccess,
    plane: u32,
) -> Result<Vec<u32>> {
    require(context, "cl_intel_dx9_media_sharing")
        .or_else(|_| require(context, "cl_khr_dx9_media_sharing"))?;
    formats(context, Direct3d::Nine { plane }, kind, access)
}

/// The `DXGI_FORMAT`s of Direct3D 10 textures that can be shared.
pub fn d3d10_formats(context: &Context, kind: ImageKind, access: KernelAccess) -> Result<Vec<u32>> {
    require(context, "cl_khr_d3d10_sharing")?;
    formats(context, Direct3d::Ten, kind, access)
}

/// The `DXGI_FORMAT`s of Direct3D 11 textures whose `plane` can be shared.
pub fn d3d11_formats(
    context: &Context,
    kind: ImageKind,
    access: KernelAccess,
    plane: u32,
) -> Result<Vec<u32>> {
    require(context, "cl_khr_d3d11_sharing")?;
    formats(context, Direct3d::Eleven { plane }, kind, access)
}

fn require(context: &Context, sharing: &str) -> Result<()> {
    let mut devices = context.devices().iter();
    devices.try_for_each(|device| device.require_extension(sharing))
}

fn formats(
    context: &Context,
    api: Direct3d,
    kind: ImageKind,
    access: KernelAccess,
) -> Result<Vec<u32>> {
    let provider = INTEL_FORMAT_QUERY.provider(context.devices())?;
    provider.direct3d_formats(context.raw(), api, access.flags(), kind.code())
}

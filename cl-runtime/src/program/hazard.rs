//! Keeps from a driver's compiler what would make it end the process, or give wrong results.

use std::borrow::Cow;

use cl_syntax::{Module, Options};

use super::macros;
use super::text::Text;
use crate::device::Device;
use crate::device::version::Version;
use crate::error::{Result, refuse};

/// A sum that cannot overflow makes the translator write SPIR-V 1.4, its latest. Any number of parts
/// may define a weak function.
const LATEST_SPIRV: &str = "\n\n__attribute__((weak)) int cl_runtime__latest(int cl_runtime__n) { return cl_runtime__n + 1; }\n";

/// What goes before and after a text to have its functions inlined. Its lines keep their numbers.
const INLINING: [&str; 2] = [
    "#pragma clang diagnostic ignored \"-Wpragma-clang-attribute\"\n\
     #pragma clang attribute push (__attribute__((always_inline)), apply_to = function)\n\
     #line 1\n",
    "\n\n#pragma clang attribute pop\n",
];

/// Refuses a text in which the front end finds something that the driver of `device` cannot translate.
pub(crate) fn check_text(text: &Text, device: &Device) -> Result<()> {
    if !device.platform().quirks().dies_translating {
        return Ok(());
    }
    let (inputs, options) = text.for_front_end();
    let mut device_macros = macros::basics(device, text.std);
    device_macros.extend(text.expected.clone());
    device_macros.insert("__clang__".into(), Some("1".into()));
    let options = Options {
        device_macros: device_macros.into_iter().collect(),
        narrow_addresses: device.address_bits() == 32,
        ..options
    };
    let unit = cl_syntax::parse(&inputs, &options, &text.headers);
    let Some(reason) = Module::hazard(unit) else {
        return Ok(());
    };
    refuse!(
        Build,
        "the driver of `{}` would crash on this source, or get it wrong: {}",
        device.name(),
        text.listing.describe(&reason)
    )
}

/// Refuses OpenCL C 2.0 for a device that lacks it, where the driver would try all the same.
pub(super) fn check_language(flags: &str, device: &Device) -> Result<()> {
    if device.platform().quirks().dies_translating
        && flags.split_whitespace().any(|flag| flag == "-cl-std=CL2.0")
        && device.c_version() < Version::new(2, 0)
    {
        refuse!(
            Build,
            "device `{}` does not have OpenCL C 2.0; use 1.2 or 3.0",
            device.name()
        );
    }
    Ok(())
}

/// `source` as the driver of `device` is to get it.
pub(super) fn respell<'a>(source: &'a str, device: &Device) -> Cow<'a, str> {
    let quirks = device.platform().quirks();
    let source = match quirks.dies_translating {
        true => cl_syntax::respell(source),
        false => source.into(),
    };
    let is_named = |image: &str| source.contains(image);
    match quirks.loses_images_in_calls
        && ["image1d", "image2d", "image3d"].into_iter().any(is_named)
    {
        true => INLINING.join(&source).into(),
        false => source,
    }
}

/// `source` as a part that the driver of `device` can link with any other.
pub(super) fn linkable<'a>(source: &'a str, device: &Device) -> Cow<'a, str> {
    match device.platform().quirks().links_one_spirv_version {
        true => format!("{source}{LATEST_SPIRV}").into(),
        false => source.into(),
    }
}

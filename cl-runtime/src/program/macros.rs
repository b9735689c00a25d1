//! What a driver is expected to say of the names that a source tests with `#if`.
//!
//! The device's properties nearly always tell. The user's build gets a *marker* kernel only if the
//! driver says otherwise.

use std::collections::BTreeMap;

use cl_syntax::Std;

use crate::device::Device;

/// Each name with its value if it is defined. A value that is not an integer is empty.
pub(crate) type Macros = BTreeMap<String, Option<String>>;

pub(crate) const MARKER: &str = "cl_runtime__differs";

/// What matters to any source, even one that does not test it.
pub(crate) fn basics(device: &Device, std: Std) -> Macros {
    expect(device, std, false, &["cl_khr_fp64", "__OPENCL_VERSION__"])
}

/// What the driver of `device` is likely to say of `names`.
pub(crate) fn expect(
    device: &Device,
    std: Std,
    fast_math: bool,
    names: &[impl AsRef<str>],
) -> Macros {
    let version = device.version();
    let value = |name: &str| {
        let is_defined = match name {
            "__OPENCL_VERSION__" => {
                return Some((version.major() * 100 + version.minor() * 10).to_string());
            }
            "__OPENCL_C_VERSION__" => return Some((std as u32).to_string()),
            "cl_khr_fp64" => device.has_f64(),
            "__ENDIAN_LITTLE__" => device.is_little_endian(),
            "__IMAGE_SUPPORT__" => device.has_images(),
            "__FAST_RELAXED_MATH__" => fast_math,
            _ if name.starts_with("CL_VERSION_") => return Some(String::new()),
            _ if name.starts_with("M_") || name.starts_with("DBL_") => {
                return device.has_f64().then(String::new);
            }
            _ => device.has_extension(name),
        };
        is_defined.then(|| "1".into())
    };
    names
        .iter()
        .map(|name| (name.as_ref().into(), value(name.as_ref())))
        .collect()
}

/// The text that defines the marker unless the driver says what is `expected`.
pub(crate) fn marker(expected: &Macros) -> String {
    let agrees = |(name, value): (&String, &Option<String>)| match value.as_deref() {
        None => format!("!defined({name})"),
        Some("") => format!("defined({name})"),
        Some(value) => format!("defined({name}) && {name} + 0 == {value}"),
    };
    let terms: Vec<String> = expected.iter().map(agrees).collect();
    match terms.is_empty() {
        true => String::new(),
        false => format!(
            "#if !({})\n__kernel void {MARKER}(int cl_runtime__unused) {{}}\n#endif\n",
            terms.join(" && ")
        ),
    }
}

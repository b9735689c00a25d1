//! Everything that a built program depends on, and the builds for which that cannot be told.

use std::env;

use crate::device::Device;
use crate::disk_cache::entry::join;
use crate::exec::context::Context;

/// The starts of the environment variables through which drivers take compiler options.
const DRIVER_SETTINGS: &[&str] = &[
    "AMD_OCL_",
    "CL_CONFIG_",
    "CLOVER_",
    "CLVK_",
    "IGC_",
    "POCL_",
    "RUSTICL_",
];

/// The key of a build, unless it must not be cached.
pub(super) fn of(
    context: &Context,
    devices: &[Device],
    source: &str,
    flags: &str,
) -> Option<Vec<u8>> {
    let platform = context.platform();
    // PoCL has one binary for all of a device's parts.
    if platform.quirks().reports_need_source
        || context.devices().len() > 1
            && context
                .devices()
                .iter()
                .any(|device| device.parent().is_some())
        || !flags.split_whitespace().all(is_cacheable)
        || !is_self_contained(source)
    {
        return None;
    }
    let build = [
        env!("CARGO_PKG_VERSION"),
        source,
        flags,
        platform.name(),
        platform.version_text(),
    ];
    let devices = join(devices.iter().map(describe));
    Some(join([join(build), devices, driver_settings()]))
}

fn describe(device: &Device) -> Vec<u8> {
    let numbers = format!("{} {}", device.vendor_id(), device.address_bits());
    let identity = [
        device.name(),
        device.vendor(),
        device.version_text(),
        device.driver_version(),
        &numbers,
    ];
    // Each extension defines a macro.
    let extensions = device.extensions().iter().map(|extension| extension.name());
    join(identity.into_iter().chain(extensions))
}

fn driver_settings() -> Vec<u8> {
    let is_setting = |name: &str| {
        DRIVER_SETTINGS.iter().any(|start| name.starts_with(start)) && !name.contains("CACHE")
    };
    let mut settings: Vec<_> = env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(is_setting))
        .map(|(name, value)| join([name.as_encoded_bytes(), value.as_encoded_bytes()]))
        .collect();
    settings.sort();
    join(settings)
}

/// Whether the option names no file, and asks for nothing that a binary may lose.
fn is_cacheable(flag: &str) -> bool {
    flag.starts_with("-cl-") || ["-w", "-Werror"].contains(&flag)
}

/// Whether `source` surely reads no file and no clock. A mention in a comment may count as one.
fn is_self_contained(source: &str) -> bool {
    let source = unspliced(source);
    let has_directive = |name| {
        source.match_indices(name).any(|(at, _)| {
            let before = source[..at].trim_end();
            ["#", "%:", "??=", "*/"]
                .iter()
                .any(|sign| before.ends_with(sign))
        })
    };
    let words = [
        "__DATE__",
        "__TIME",
        "__has_include",
        "__has_embed",
        ".incbin",
        ".include",
    ];
    !(["include", "import", "embed"]
        .into_iter()
        .any(has_directive)
        || words.into_iter().any(|word| source.contains(word)))
}

/// `source` without each backslash and the white space after it, which covers continued lines.
fn unspliced(source: &str) -> String {
    let parts = source.split('\\').flat_map(|part| part.split("??/"));
    parts.map(str::trim_start).collect()
}

#[cfg(test)]
mod tests {
    use super::{is_cacheable, is_self_contained};

    #[test]
    fn a_source_that_reads_a_file_or_the_clock_has_no_key() {
        for source in [
            "#include \"a.h\"",
            "  #  include_next <a.h>",
            "# /* why */ include \"a.h\"",
            "#inc\\ \r\nlude \"a.h\"",
            "??=inc??/\nlude \"a.h\"",
            "%:import \"a.h\"",
            "#if __has_include(\"a.h\")",
            "constant char built[] = __TIMESTAMP__;",
        ] {
            assert!(!is_self_contained(source), "{source}");
        }
        assert!(is_self_contained(
            "// The licence is included.\n#define import 1"
        ));
    }

    #[test]
    fn only_options_that_stand_alone_are_cached() {
        assert!(
            ["-cl-std=CL1.2", "-cl-mad-enable", "-w"]
                .into_iter()
                .all(is_cacheable)
        );
        assert!(
            !["-I", "-include", "-DA=__TIME__", "-g"]
                .into_iter()
                .any(is_cacheable)
        );
    }
}

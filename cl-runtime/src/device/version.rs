//! Version numbers, and the extensions that carry them.

use std::fmt;

use crate::driver::info;

/// A version of OpenCL or of an extension. Versions compare in the usual order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
}

impl Version {
    /// The version `major.minor.0`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: 0,
        }
    }

    /// The first number.
    pub const fn major(self) -> u32 {
        self.major
    }

    /// The second number.
    pub const fn minor(self) -> u32 {
        self.minor
    }

    /// The third number.
    pub const fn patch(self) -> u32 {
        self.patch
    }

    /// Unpacks a `cl_version`.
    pub(crate) const fn unpack(bits: u32) -> Self {
        Self {
            major: bits >> 22,
            minor: (bits >> 12) & 0x3ff,
            patch: bits & 0xfff,
        }
    }

    /// Reads "OpenCL 3.0 ..." or "OpenCL C 1.2 ...". Anything else counts as 1.0, which promises nothing.
    pub(crate) fn parse(text: &str) -> Self {
        let number = |word: &str| {
            let mut parts = word.split(|c: char| !c.is_ascii_digit());
            Some(Self::new(
                parts.next()?.parse().ok()?,
                parts.next()?.parse().ok()?,
            ))
        };
        text.split_whitespace()
            .take(3)
            .find_map(number)
            .unwrap_or(Self::new(1, 0))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        if self.patch > 0 {
            write!(f, ".{}", self.patch)?;
        }
        Ok(())
    }
}

/// An extension of a platform or device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extension {
    name: String,
    version: Option<Version>,
}

impl Extension {
    /// Its name, such as `cl_khr_fp64`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its version, which drivers report from OpenCL 3.0 on.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// Gives each of `names` its version from `versions`, an array of `cl_name_version`.
    pub(crate) fn list(names: Vec<String>, versions: &[u8]) -> Vec<Self> {
        let versions: Vec<(String, Version)> = versions
            .chunks_exact(size_of::<opencl_sys::cl_name_version>())
            .map(|entry| {
                (
                    info::text(&entry[4..]),
                    Version::unpack(bytemuck::pod_read_unaligned(&entry[..4])),
                )
            })
            .collect();
        let version = |name: &str| {
            versions
                .iter()
                .find(|entry| entry.0 == name)
                .map(|entry| entry.1)
        };
        names
            .into_iter()
            .map(|name| Self {
                version: version(&name),
                name,
            })
            .collect()
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// How much of OpenCL a platform or device implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// All of it.
    Full,
    /// The subset for embedded devices.
    Embedded,
}

impl Profile {
    pub(crate) fn parse(text: &str) -> Self {
        if text == "FULL_PROFILE" {
            Self::Full
        } else {
            Self::Embedded
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_drivers_text() {
        assert_eq!(Version::parse("OpenCL 3.0 CUDA 13.0.1"), Version::new(3, 0));
        assert_eq!(Version::parse("OpenCL C 1.2 PoCL"), Version::new(1, 2));
        assert_eq!(Version::parse("OpenCL 2.1(Build 0)"), Version::new(2, 1));
        assert_eq!(Version::parse(""), Version::new(1, 0));
        assert_eq!(
            Version::unpack((3 << 22) | (1 << 12) | 7).to_string(),
            "3.1.7"
        );
    }
}

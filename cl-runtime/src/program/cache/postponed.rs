//! What the cache keeps in place of a binary, where the driver would compile every kernel to make one.
//!
//! `launch` runs printed kernels, and needs of the user's own text only that it builds, its
//! kernels' names and their limits. With those on record, the build waits until something else needs it.

use std::collections::HashMap;

use crate::device::Device;
use crate::disk_cache::entry::{join, split};
use crate::error::Result;
use crate::program::Program;
use crate::program::limits::{KernelLimits, read_limits};
use crate::sync::Lazy;

/// A program that is known to build, and is not built yet.
pub(in crate::program) struct Postponed {
    pub(in crate::program) flags: String,
    /// In the driver's order.
    pub(in crate::program) names: Vec<String>,
    /// Each with its limits on each device.
    pub(in crate::program) kernels: HashMap<String, Vec<KernelLimits>>,
    pub(in crate::program) built: Lazy<()>,
}

impl Postponed {
    /// Reads what [`describe`] gave for each device.
    pub(super) fn read<'a>(
        descriptions: impl Iterator<Item = &'a [u8]>,
        flags: &str,
    ) -> Option<Self> {
        let (mut names, mut kernels) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let mut devices = 0;
        for description in descriptions {
            devices += 1;
            names.clear();
            for pair in split(description)?.chunks(2) {
                let [name, limits] = *pair else { return None };
                let name = String::from_utf8(name.to_vec()).ok()?;
                let limits = decode(bytemuck::try_pod_read_unaligned(limits).ok()?);
                kernels.entry(name.clone()).or_default().push(limits);
                names.push(name);
            }
        }
        (kernels.values().all(|limits| limits.len() == devices)).then(|| Self {
            flags: flags.to_owned(),
            names,
            kernels,
            built: Lazy::default(),
        })
    }
}

/// The name of each kernel, and its limits on `device`.
pub(super) fn describe(program: &Program, device: &Device) -> Result<Vec<u8>> {
    let mut fields = Vec::new();
    for name in program.kernel_symbols()? {
        let limits = encode(read_limits(&program.create_kernel(&name)?, device)?);
        fields.extend([name.into_bytes(), bytemuck::bytes_of(&limits).to_vec()]);
    }
    Ok(join(fields))
}

fn encode(limits: KernelLimits) -> [u64; 7] {
    let [x, y, z] = limits.required_group_size.unwrap_or_default();
    [
        limits.max_group_size as u64,
        limits.preferred_group_multiple as u64,
        x as u64,
        y as u64,
        z as u64,
        limits.local_memory,
        limits.private_memory,
    ]
}

fn decode([most, multiple, x, y, z, local_memory, private_memory]: [u64; 7]) -> KernelLimits {
    KernelLimits {
        max_group_size: most as usize,
        preferred_group_multiple: multiple as usize,
        required_group_size: (x != 0).then(|| [x, y, z].map(|size| size as usize)),
        local_memory,
        private_memory,
    }
}

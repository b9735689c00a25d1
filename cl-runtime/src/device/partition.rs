//! Splits a device into sub-devices.

use opencl_sys as sys;

use super::Device;
use crate::error::{Result, refuse};

/// How to split a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Partition<'a> {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(u32),
    /// One sub-device per entry, with that many compute units.
    Counts(&'a [u32]),
    /// One sub-device per set of compute units that share this part of the memory hierarchy.
    Affinity(AffinityDomain),
}

/// A level of the memory hierarchy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AffinityDomain {
    /// A NUMA node.
    Numa,
    /// A level 4 cache.
    L4Cache,
    /// A level 3 cache.
    L3Cache,
    /// A level 2 cache.
    L2Cache,
    /// A level 1 cache.
    L1Cache,
    /// The first of the above along which the device can be split.
    Next,
}

impl AffinityDomain {
    fn bits(self) -> sys::cl_device_affinity_domain {
        match self {
            Self::Numa => sys::CL_DEVICE_AFFINITY_DOMAIN_NUMA,
            Self::L4Cache => sys::CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
            Self::L3Cache => sys::CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
            Self::L2Cache => sys::CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
            Self::L1Cache => sys::CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
            Self::Next => sys::CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
        }
    }
}

impl Device {
    /// Splits the device. Each sub-device keeps it alive.
    pub fn partition(&self, partition: Partition<'_>) -> Result<Vec<Device>> {
        let properties = self.partition_properties(partition)?;
        let ids = self.id().partition(&properties)?.into_iter();
        ids.map(|id| Self::new(*self.platform(), id, Some(self.clone())))
            .collect()
    }

    fn partition_properties(&self, partition: Partition<'_>) -> Result<Vec<isize>> {
        let (name, units) = (self.name(), self.compute_units());
        let (scheme, counts) = match &partition {
            Partition::Equally(count) => (
                sys::CL_DEVICE_PARTITION_EQUALLY,
                std::slice::from_ref(count),
            ),
            Partition::Counts(counts) => (sys::CL_DEVICE_PARTITION_BY_COUNTS, *counts),
            Partition::Affinity(_) => (sys::CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, &[][..]),
        };
        if self.max_sub_devices() < 2
            || !self
                .id()
                .info(sys::CL_DEVICE_PARTITION_PROPERTIES)
                .list::<isize>()?
                .contains(&scheme)
        {
            refuse!(
                Unsupported,
                "device `{name}` cannot be partitioned by {partition:?}"
            );
        }
        if let Partition::Affinity(domain) = partition {
            return Ok(vec![scheme, domain.bits() as isize]);
        }
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        if total == 0 || counts.contains(&0) || total > u64::from(units) {
            refuse!(
                InvalidInput,
                "device `{name}` has {units} compute units, which cannot be split by {partition:?}; \
                 each sub-device needs at least one"
            );
        }
        Ok([scheme]
            .into_iter()
            .chain(counts.iter().map(|&count| count as isize))
            .collect())
    }
}

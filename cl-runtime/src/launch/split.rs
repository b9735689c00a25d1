//! Chooses groups for a range that came without a group size.
//!
//! A driver must pick a size that divides the range, and so falls to one work-item per group on a
//! prime. A kernel that asks only for `get_global_id` cannot tell how it is grouped, so its range is
//! cut into an aligned main part and remainders, each launched at its own offset.
//!
//! Invariant: the pieces of a range hold each of its work-items exactly once, and each piece's
//! group size divides it and is within the limits.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::geometry::Geometry;
use crate::device::Device;
use crate::device::kinds::DeviceType;
use crate::error::Result;
use crate::program::limits::KernelLimits;

/// Up to this many work-items, a second launch costs a GPU more than bad groups do.
const SMALL: usize = 8192;

/// From this many work-items on, a GPU gains more from aligned groups than a second launch costs.
const LARGE: usize = 1 << 24;

/// The work-items in a group on a GPU.
const GPU_GROUP: usize = 256;

/// The only group sizes used on a CPU, where PoCL compiles a kernel anew for each.
const CPU_GROUPS: [usize; 3] = [1024, 64, 8];

/// A CPU gains little from groups larger than this.
const CPU_ENOUGH: usize = 64;

/// What one kernel remembers of its ranges.
#[derive(Default)]
pub(super) struct Grouping {
    /// Fingerprints of the ranges that a CPU's driver groups; 0 where there is room for another.
    left_to_driver: [AtomicUsize; 4],
    warned: AtomicBool,
}

impl Grouping {
    /// Whether the driver's own choice is as good as any for `range`.
    ///
    /// A CPU driver's choice is the fastest unless the range is awkward, but may cost a compilation
    /// for each size. So only a kernel's first few ranges are left to it.
    #[inline]
    pub(super) fn suits_driver(&self, range: &Geometry, splitter: &Splitter) -> bool {
        if !splitter.cpu {
            return splitter.is_small(range);
        }
        let [w, h, d] = range.global;
        let fingerprint = w ^ h.rotate_left(21) ^ d.rotate_left(42);
        for slot in &self.left_to_driver {
            match slot.load(Ordering::Relaxed) {
                known if known == fingerprint => return true,
                0 if splitter.is_small(range) || splitter.has_cpu_divisor(w) => {
                    slot.store(fingerprint, Ordering::Relaxed);
                    return true;
                }
                0 => break,
                _ => {}
            }
        }
        false
    }

    /// Says, once, that a kernel which cannot be split was given a range with only tiny groups.
    pub(super) fn warn_if_slow(&self, kernel: &str, geometry: &Geometry, limits: &KernelLimits) {
        if geometry.items() <= SMALL || self.warned.load(Ordering::Relaxed) {
            return;
        }
        let room = limits.max_group_size.min(GPU_GROUP);
        let enough = room.min(16);
        let mut best = 1;
        for len in geometry.global {
            if best >= enough || len.is_multiple_of(enough) {
                return;
            }
            best *= largest_divisor(len, 1..=room / best).unwrap_or(1);
        }
        if best < enough && !self.warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "kernel `{kernel}` will be slow over the range {:?}, which only divides into groups of {best}; \
                 have the kernel ignore work-items past the end, and launch it with `NdRange::round_up`",
                geometry.show(geometry.global)
            );
        }
    }
}

/// Cuts ranges for one kernel on one device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Splitter {
    cpu: bool,
    compute_units: usize,
    max_group: usize,
    max_dimensions: [usize; 3],
    multiple: usize,
}

impl Splitter {
    #[inline]
    pub(super) fn new(device: &Device, limits: &KernelLimits) -> Self {
        Self {
            cpu: device.device_type() == DeviceType::Cpu,
            compute_units: device.compute_units().max(1) as usize,
            max_group: limits.max_group_size.max(1),
            max_dimensions: device.max_group_dimensions().map(|limit| limit.max(1)),
            multiple: limits.preferred_group_multiple.max(1),
        }
    }

    /// Whether one launch in bad groups is quicker than two in good ones.
    #[inline]
    fn is_small(&self, range: &Geometry) -> bool {
        // The more cores there are, the more a launch costs and the less a group does.
        let most = if self.cpu {
            self.compute_units.clamp(2, 32).pow(2) * 256
        } else {
            SMALL
        };
        range.items() <= most
    }

    /// Whether a CPU's driver can find good groups for rows of `width`.
    fn has_cpu_divisor(&self, width: usize) -> bool {
        (CPU_ENOUGH..=self.max_group).contains(&width)
            || largest_divisor(width, CPU_ENOUGH..=self.max_group.min(512)).is_some()
    }

    /// The groups for the main part of `range`, which need not divide it.
    pub(super) fn group(&self, range: &Geometry) -> [usize; 3] {
        if self.cpu {
            self.cpu_group(range)
        } else {
            self.gpu_group(range)
        }
    }

    /// Calls `launch` for each piece of `range`. The main part, in groups of `group`, comes last.
    pub(super) fn split(
        &self,
        mut range: Geometry,
        group: [usize; 3],
        launch: &mut impl FnMut(&Geometry) -> Result<()>,
    ) -> Result<()> {
        for axis in (0..3).rev() {
            let left_over = range.global[axis] % group[axis];
            if left_over > 0 {
                range.global[axis] -= left_over;
                let mut rest = range;
                rest.offset[axis] += range.global[axis];
                rest.global[axis] = left_over;
                let group = if self.cpu && self.is_small(&rest) {
                    [1; 3]
                } else {
                    self.group(&rest)
                };
                self.split(rest, group, launch)?;
            }
        }
        range.local = Some(group);
        launch(&range)
    }

    /// As wide as possible, since neighbours in the first dimension use neighbouring memory.
    fn gpu_group(&self, range: &Geometry) -> [usize; 3] {
        let mut room = self.max_group.min(GPU_GROUP);
        let prefer_one_launch = range.items() < LARGE;
        std::array::from_fn(|axis| {
            let len = range.global[axis];
            let most = room.min(self.max_dimensions[axis]).min(len);
            let sizes = most.div_ceil(2)..=most;
            let whole_warps = (1..=most / self.multiple).map(|warps| warps * self.multiple);
            let size = prefer_one_launch
                .then(|| {
                    largest_divisor(len, whole_warps.filter(|size| sizes.contains(size)))
                        .or_else(|| largest_divisor(len, sizes))
                })
                .flatten()
                .unwrap_or(most);
            room /= size;
            size
        })
    }

    /// A line along the first dimension that is long enough, leaving each core two groups.
    fn cpu_group(&self, range: &Geometry) -> [usize; 3] {
        let small = self.is_small(range);
        let most = (range.items() / self.compute_units / 2).min(self.max_group);
        let mut group = [1; 3];
        for (axis, len) in range.global.into_iter().enumerate() {
            let most = most.min(len).min(self.max_dimensions[axis]);
            let mut sizes = CPU_GROUPS.into_iter().filter(|&size| size <= most);
            let divides = |&size: &usize| len.is_multiple_of(size) && (small || size >= CPU_ENOUGH);
            let one_launch = sizes.clone().find(divides);
            if let Some(size) = one_launch.or_else(|| sizes.next().filter(|_| !small)) {
                group[axis] = size;
                break;
            }
        }
        group
    }
}

impl Geometry {
    /// The same range in groups of `group`, if that divides it.
    pub(super) fn in_groups_of(mut self, group: [usize; 3]) -> Option<Self> {
        self.local = Some(group);
        (0..3)
            .all(|axis| self.global[axis].is_multiple_of(group[axis]))
            .then_some(self)
    }
}

/// The last of the ascending `sizes` that divides `len`.
fn largest_divisor(len: usize, sizes: impl DoubleEndedIterator<Item = usize>) -> Option<usize> {
    sizes.rev().find(|&size| len.is_multiple_of(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: Splitter = Splitter {
        cpu: false,
        compute_units: 132,
        max_group: 256,
        max_dimensions: [1024, 1024, 64],
        multiple: 32,
    };

    fn pieces(splitter: Splitter, global: [usize; 3], offset: [usize; 3]) -> Vec<Geometry> {
        let range = Geometry {
            dimensions: 3,
            global,
            offset,
            local: None,
        };
        let mut pieces = Vec::new();
        let mut collect = |piece: &Geometry| {
            pieces.push(*piece);
            Ok(())
        };
        splitter
            .split(range, splitter.group(&range), &mut collect)
            .unwrap();
        pieces
    }

    #[test]
    fn pieces_tile_any_range_on_any_device() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let mut up_to = |bits: u32| {
                let bits = random.u32(0..=bits);
                random.usize(1..=1 << bits)
            };
            let splitter = Splitter {
                cpu: up_to(8) % 2 == 0,
                compute_units: up_to(7),
                max_group: up_to(13),
                max_dimensions: [up_to(13), up_to(13), up_to(13)],
                multiple: up_to(6),
            };
            let (global, offset) = ([(); 3].map(|()| up_to(16)), [(); 3].map(|()| up_to(9) - 1));
            let pieces = pieces(splitter, global, offset);
            let case = format!("{splitter:?} {global:?} {pieces:?}");
            let end = |piece: &Geometry, axis: usize| piece.offset[axis] + piece.global[axis];

            // Pieces inside the range, apart from each other and as large as it in all, tile it.
            let items: usize = pieces.iter().map(Geometry::items).sum();
            assert_eq!(items, global.iter().product(), "{case}");
            for (index, piece) in pieces.iter().enumerate() {
                let local = piece.local.unwrap();
                assert!(!piece.is_empty(), "{case}");
                assert!(local.iter().product::<usize>() <= splitter.max_group);
                for axis in 0..3 {
                    assert!(piece.offset[axis] >= offset[axis], "{case}");
                    assert!(end(piece, axis) <= offset[axis] + global[axis], "{case}");
                    assert!(piece.global[axis].is_multiple_of(local[axis]), "{case}");
                    assert!(local[axis] <= splitter.max_dimensions[axis], "{case}");
                }
                for other in &pieces[..index] {
                    let apart = |axis| {
                        end(piece, axis) <= other.offset[axis]
                            || end(other, axis) <= piece.offset[axis]
                    };
                    assert!((0..3).any(apart), "{case}");
                }
            }
        }
    }

    #[test]
    fn a_gpu_gets_full_groups_in_few_launches() {
        let groups = |global| -> Vec<_> {
            let pieces = pieces(GPU, global, [0; 3]);
            pieces.iter().map(|piece| piece.local.unwrap()).collect()
        };
        assert_eq!(groups([67_108_859, 1, 1]), [[251, 1, 1], [256, 1, 1]]);
        assert_eq!(groups([10_000, 1, 1]), [[250, 1, 1]]);
        assert_eq!(groups([1920, 1080, 1]), [[192, 1, 1]]);
        assert_eq!(groups([3, 1_000_003, 1]), [[3, 63, 1], [3, 85, 1]]);
    }

    #[test]
    fn a_cpu_sees_few_group_sizes_over_many_ranges() {
        let cpu = Splitter {
            cpu: true,
            compute_units: 8,
            max_group: 4096,
            ..GPU
        };
        let groups: std::collections::BTreeSet<_> = (1..100_000)
            .flat_map(|len| pieces(cpu, [len, 1, 1], [0; 3]))
            .map(|piece| piece.local)
            .collect();
        assert_eq!(groups.len(), CPU_GROUPS.len() + 1);
    }
}

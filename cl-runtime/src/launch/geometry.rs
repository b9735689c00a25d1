//! Checks a range against a kernel and a device, and settles what will run.

use crate::device::Device;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::program::limits::KernelLimits;
use crate::range::{NdRange, Sizes};

/// The most work-items in a group that is chosen without regard to the kernel's body.
pub(super) const USUAL_GROUP: usize = 256;

/// The work-items that a launch runs. Unused dimensions have size 1 and offset 0.
///
/// Invariant: `offset + global` fits the device's `size_t`, and `local` divides `global` and is
/// within the kernel's and the device's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub(crate) dimensions: usize,
    pub(crate) global: [usize; 3],
    pub(crate) offset: [usize; 3],
    /// `None` leaves the group size to the driver.
    pub(crate) local: Option<[usize; 3]>,
}

impl Geometry {
    #[inline]
    pub(super) fn resolve(
        range: NdRange,
        kernel: &str,
        limits: &KernelLimits,
        device: &Device,
    ) -> Result<Self> {
        let dimensions = range.global.count;
        let mut geometry = Self {
            dimensions,
            global: range.global.values,
            offset: [0; 3],
            local: None,
        };
        for (what, sizes) in [("group size", range.local), ("offset", range.offset)] {
            if let Some(sizes) = sizes.filter(|sizes| sizes.count != dimensions) {
                refuse!(
                    InvalidRange,
                    "kernel `{kernel}` was given the range {:?} but the {what} {sizes:?}; they need the same number of dimensions",
                    range.global
                );
            }
        }
        if let Some(offset) = range.offset {
            geometry.offset[..dimensions].copy_from_slice(&offset.values[..dimensions]);
        }
        if range.local.is_some() || range.round_up || limits.required_group_size.is_some() {
            geometry.settle_group(range, kernel, limits, device)?;
        }

        let largest = if device.address_bits() == 32 {
            u32::MAX as usize
        } else {
            usize::MAX
        };
        let Self {
            global: [w, h, d],
            offset,
            ..
        } = geometry;
        let total = w.checked_mul(h).and_then(|area| area.checked_mul(d));
        let ends = [
            w.checked_add(offset[0]),
            h.checked_add(offset[1]),
            d.checked_add(offset[2]),
            total,
        ];
        if ends.iter().any(|end| end.is_none_or(|end| end > largest)) {
            refuse!(
                TooLarge,
                "kernel `{kernel}` was given the range {:?} at offset {:?}, which overflows the device's {}-bit `size_t`",
                range.global,
                geometry.show(offset),
                device.address_bits()
            );
        }
        if geometry.outgrows_ids(device) && !geometry.is_long_row() {
            return Err(geometry.too_long(kernel));
        }
        Ok(geometry)
    }

    /// Whether it passes 2^31 on a driver that keeps sizes and offsets in an `int`.
    #[inline]
    pub(crate) fn outgrows_ids(&self, device: &Device) -> bool {
        (0..3).any(|axis| self.passes_int(axis)) && device.platform().quirks().narrow_ids
    }

    #[inline]
    fn passes_int(&self, axis: usize) -> bool {
        self.offset[axis] + self.global[axis] > i32::MAX as usize
    }

    /// Whether that driver still gets the global ids right, if the range is not split.
    fn is_long_row(&self) -> bool {
        let groups = self.global[0] / self.local.map_or(1, |local| local[0]);
        let has_few_groups = self.global[0] < u32::MAX as usize || groups <= i32::MAX as usize;
        self.offset[0] == 0 && has_few_groups && !self.passes_int(1) && !self.passes_int(2)
    }

    #[cold]
    pub(crate) fn too_long(&self, kernel: &str) -> Error {
        let (range, offset) = (self.show(self.global), self.show(self.offset));
        let message = format!(
            "kernel `{kernel}` was given the range {range:?} at offset {offset:?}, but past 2^31 this driver \
             gives wrong ids and sizes; only the first dimension can be longer, with a group size, \
             no offset and no call of `get_global_size`"
        );
        Error::new(ErrorKind::TooLarge, message)
    }

    fn settle_group(
        &mut self,
        range: NdRange,
        kernel: &str,
        limits: &KernelLimits,
        device: &Device,
    ) -> Result<()> {
        let local = match (range.local, limits.required_group_size) {
            (Some(given), Some(required)) if given.values != required => {
                refuse!(
                    InvalidRange,
                    "kernel `{kernel}` requires groups of {required:?}, but {given:?} was requested"
                )
            }
            (_, Some(required)) if required[self.dimensions..].iter().any(|&size| size != 1) => {
                refuse!(
                    InvalidRange,
                    "kernel `{kernel}` requires groups of {required:?}, but the range {:?} has fewer dimensions",
                    range.global
                )
            }
            (Some(given), _) => given.values,
            (None, Some(required)) => required,
            (None, None) => self.suitable_group(limits, device),
        };
        let shown = self.show(local);
        if local.contains(&0) {
            refuse!(
                InvalidRange,
                "kernel `{kernel}` was given the group size {shown:?}, but a group cannot be empty"
            );
        }
        let (items, limit) = (
            local
                .iter()
                .fold(1, |items: usize, &size| items.saturating_mul(size)),
            limits.max_group_size,
        );
        if items > limit {
            refuse!(
                InvalidRange,
                "kernel `{kernel}` allows {limit} work-items per group on this device, but the group size {shown:?} has {items}"
            );
        }
        for (axis, limit) in device.max_group_dimensions().into_iter().enumerate() {
            if local[axis] > limit {
                refuse!(
                    InvalidRange,
                    "kernel `{kernel}` was given the group size {shown:?}, but this device allows {limit} in dimension {axis}"
                );
            }
            if self.global[axis].is_multiple_of(local[axis]) {
                continue;
            }
            match self.global[axis].checked_next_multiple_of(local[axis]) {
                Some(rounded) if range.round_up => self.global[axis] = rounded,
                None if range.round_up => refuse!(
                    TooLarge,
                    "kernel `{kernel}` was given the range {:?}, which overflows when rounded up to groups of {shown:?}",
                    range.global
                ),
                _ => refuse!(
                    InvalidRange,
                    "kernel `{kernel}` was given the range {:?}, which its group size {shown:?} does not divide; \
                     if the kernel guards against extra work-items, use `NdRange::round_up`",
                    range.global
                ),
            }
        }
        self.local = Some(local);
        Ok(())
    }

    /// Powers of two of up to 256 work-items in all, wide before high, and no larger than needed.
    pub(crate) fn suitable_group(&self, limits: &KernelLimits, device: &Device) -> [usize; 3] {
        let room = limits.max_group_size.min(USUAL_GROUP);
        let mut local = [1; 3];
        let mut items = 1;
        // Neighbours in the first dimension read neighbouring memory, so it is widened first.
        for (axis, widest) in [(0, 32), (1, 8), (0, 256), (1, 256), (2, 256)] {
            while items * 2 <= room
                && local[axis] < self.global[axis].min(widest)
                && local[axis] * 2 <= device.max_group_dimensions()[axis]
            {
                local[axis] *= 2;
                items *= 2;
            }
        }
        local
    }

    /// A group of at most `room` work-items that divides the range, about as high as it is wide.
    /// With `powers_of_two`, each of its sizes is one.
    pub(crate) fn dividing_group(
        &self,
        room: usize,
        device: &Device,
        powers_of_two: bool,
    ) -> [usize; 3] {
        let (global, widest) = (self.global, device.max_group_dimensions());
        let mut room = room.max(1);
        let mut local = [1; 3];
        for axis in 0..3 {
            let sharing = 1 + global[axis + 1..].iter().filter(|&&size| size > 1).count() as u32;
            let share = match sharing {
                1 => room,
                _ => 1 << room.ilog2().div_ceil(sharing),
            };
            let most = share.min(widest[axis]).min(global[axis]).max(1);
            local[axis] = match powers_of_two {
                true => 1 << most.ilog2().min(global[axis].trailing_zeros()),
                false => (1..=most)
                    .rfind(|&size| global[axis].is_multiple_of(size))
                    .unwrap_or(1),
            };
            room /= local[axis];
        }
        local
    }

    /// Refuses more groups of `group` than the driver can count.
    #[cold]
    pub(super) fn check_group_count(&self, group: Option<[usize; 3]>) -> Result<()> {
        let counts = (0..3).map(|axis| self.global[axis] / group.map_or(1, |group| group[axis]));
        if counts.product::<usize>() > u32::MAX as usize {
            refuse!(
                TooLarge,
                "the range {:?} {} 2^32 groups or more, which this driver cannot count; \
                 give a larger group size, or launch it in parts",
                self.show(self.global),
                if group.is_some() { "has" } else { "may have" }
            );
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    #[inline]
    pub(crate) fn items(&self) -> usize {
        self.global.iter().product()
    }

    /// The used dimensions of `values`, which print with `{:?}` as a user writes them.
    pub(crate) fn show(&self, values: [usize; 3]) -> Sizes {
        Sizes {
            count: self.dimensions,
            values,
        }
    }
}

//! How elements are shared out: each group takes a tile, and each of its work-items some of that.

use cl_runtime::{Device, DeviceType, ErrorKind, NdRange, Result};

use crate::Algorithms;

/// The fewest work-items that the kernels in `kernels/groups` can have.
const LEAST_GROUP: usize = 8;

/// The most: a tile's counts must fit 16 bits.
const MOST_GROUP: usize = 1024;

/// The elements of a work-item in a group. It is odd, and a count of them fits four bits.
const GROUP_ITEMS: usize = 15;

/// The elements of a work-item that is alone.
const SERIAL_ITEMS: usize = 1 << 14;

/// The local memory that a kernel needs besides its tile: for each work-item, and for the group.
const LOCAL_PER_ITEM: u64 = 48;
const LOCAL_PER_GROUP: u64 = 6 << 10;

/// How many groups each compute unit gets, where each takes a share of any size.
const SERIAL_SHARES: usize = 4;
const GROUP_SHARES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) group: usize,
    pub(crate) items: usize,
}

pub(crate) fn usual_group(device: &Device) -> usize {
    if device.device_type() == DeviceType::Cpu {
        1
    } else {
        256
    }
}

pub(crate) fn group_within(device: &Device, limit: usize) -> usize {
    limit
        .min(MOST_GROUP)
        .min(device.max_group_size())
        .min(device.max_group_dimensions()[0])
}

impl Algorithms {
    /// Runs `work` with the shape for kernels that keep no elements in local memory.
    pub(crate) fn shaped<T>(&self, work: impl FnMut(Shape) -> Result<T>) -> Result<T> {
        self.shaped_for_tile(0, work)
    }

    /// Runs `work` with the shape for kernels that keep `bytes` of each element of a tile in local memory.
    ///
    /// A kernel may allow smaller groups than its device does, which only its launch tells. Then `work`
    /// is run again with smaller ones, so only its last launch may write the user's memory.
    pub(crate) fn shaped_for_tile<T>(
        &self,
        bytes: usize,
        mut work: impl FnMut(Shape) -> Result<T>,
    ) -> Result<T> {
        let room = (self.queue.device().local_memory()).saturating_sub(LOCAL_PER_GROUP);
        let fitting = room / ((GROUP_ITEMS * bytes) as u64 + LOCAL_PER_ITEM);
        let mut shape = Shape::within(fitting.min(self.group as u64) as usize);
        loop {
            match work(shape) {
                Err(error) if error.kind() == ErrorKind::InvalidRange && !shape.is_serial() => {
                    shape = Shape::within(shape.group / 2);
                }
                done => return done,
            }
        }
    }

    /// How many of `len` elements each group takes, if a few groups are to take all. It is a
    /// multiple of the tile, and fits 31 bits.
    pub(crate) fn share(&self, shape: Shape, len: usize) -> usize {
        let each = if shape.is_serial() {
            SERIAL_SHARES
        } else {
            GROUP_SHARES
        };
        let groups = (self.queue.device().compute_units() as usize * each).max(1);
        shape.tiles(len.div_ceil(groups).min(1 << 30)) * shape.tile()
    }
}

impl Shape {
    /// The one with the largest groups of up to `limit` work-items.
    fn within(limit: usize) -> Self {
        let (group, items) = match limit {
            ..LEAST_GROUP => (1, SERIAL_ITEMS),
            _ => (1 << limit.ilog2(), GROUP_ITEMS),
        };
        Self { group, items }
    }

    pub(crate) fn is_serial(self) -> bool {
        self.group == 1
    }

    pub(crate) fn tile(self) -> usize {
        self.group * self.items
    }

    /// How many tiles `len` elements take. No elements take one.
    pub(crate) fn tiles(self, len: usize) -> usize {
        len.div_ceil(self.tile()).max(1)
    }

    pub(crate) fn range(self, groups: usize) -> NdRange {
        NdRange::new(groups * self.group).local(self.group)
    }

    /// The range with a group for each tile of `len` elements.
    pub(crate) fn over(self, len: usize) -> NdRange {
        self.range(self.tiles(len))
    }
}

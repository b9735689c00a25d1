//! The facts about a launch that a table starts from.

use super::Interval;

/// A work-item function of one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WorkItem {
    /// `get_global_id`
    GlobalId,
    /// `get_global_size`
    GlobalSize,
    /// `get_global_offset`
    GlobalOffset,
    /// `get_work_dim`, whatever the dimension.
    Dimensions,
    /// `get_local_id`
    LocalId,
    /// `get_local_size`
    LocalSize,
    /// `get_enqueued_local_size`
    EnqueuedLocalSize,
    /// `get_group_id`
    GroupId,
    /// `get_num_groups`
    Groups,
}

impl WorkItem {
    const ALL: [WorkItem; 9] = [
        WorkItem::GlobalId,
        WorkItem::GlobalSize,
        WorkItem::GlobalOffset,
        WorkItem::Dimensions,
        WorkItem::LocalId,
        WorkItem::LocalSize,
        WorkItem::EnqueuedLocalSize,
        WorkItem::GroupId,
        WorkItem::Groups,
    ];

    /// Whether the answer depends on the size of a work-group.
    pub fn depends_on_group(self) -> bool {
        self as u8 >= WorkItem::LocalId as u8
    }
}

/// Something about an argument other than its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// The length in bytes of a buffer, or of local memory.
    Bytes,
    /// Zero for a null pointer, or else one.
    Present,
    /// A number with no more low zero bits than the buffer's address.
    Address,
    /// An image's width.
    Width,
    /// An image's height, or the layers of a 1D array.
    Height,
    /// An image's depth, or the layers of a 2D array.
    Depth,

    /// What an image's channels are read as: a [`Channels`].
    Channels,
    /// A sampler's modes, as in [`sampler`].
    Modes,
}

impl Property {
    const ALL: [Property; 8] = [
        Property::Bytes,
        Property::Present,
        Property::Address,
        Property::Width,
        Property::Height,
        Property::Depth,
        Property::Channels,
        Property::Modes,
    ];
}

/// Which of the image functions suit a channel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    /// `read_imagef` and `read_imageh`
    Float,
    /// `read_imagei`
    Signed,
    /// `read_imageui`
    Unsigned,
    /// `read_imagef` on a depth image.
    Depth,
    /// None that we know.
    Other,
}

/// A sampler's modes as one number: the sum of an addressing mode and the flags.
///
/// The order makes each set of samplers that an image function accepts an interval.
pub mod sampler {
    /// `CLK_ADDRESS_NONE`
    pub const UNCLAMPED: i128 = 0;
    /// `CLK_ADDRESS_CLAMP_TO_EDGE`
    pub const CLAMP_TO_EDGE: i128 = 1;
    /// `CLK_ADDRESS_CLAMP`
    pub const CLAMP: i128 = 2;
    /// `CLK_ADDRESS_REPEAT`
    pub const REPEAT: i128 = 3;
    /// `CLK_ADDRESS_MIRRORED_REPEAT`
    pub const MIRRORED_REPEAT: i128 = 4;
    /// The bits of the addressing mode.
    pub const ADDRESSING: i128 = 7;
    /// `CLK_FILTER_LINEAR`
    pub const LINEAR: i128 = 8;
    /// `CLK_NORMALIZED_COORDS_TRUE`
    pub const NORMALIZED: i128 = 16;
}

/// A value that only the launch knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The answers of a work-item function for a dimension from 0 to 2.
    WorkItem(WorkItem, u8),
    /// An integer within an argument that is passed by value.
    Value {
        /// The argument's index.
        argument: u16,
        /// The integer's offset in bytes.
        offset: u16,
        /// Its size in bytes: 1, 2, 4 or 8.
        size: u8,
        /// Whether it is signed.
        signed: bool,
    },
    /// A property of the argument with this index.
    Property(Property, u16),
    /// The run-time `param` with this index.
    Param(u16),
}

impl Input {
    /// What the analysis takes for granted. A launch outside it is refused.
    #[inline]
    pub fn range(self) -> Interval {
        match self {
            Input::WorkItem(query, _) => match query {
                WorkItem::Dimensions => Interval::new(1, 3),
                WorkItem::LocalId => Interval::new(0, 1 << 24),
                WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => Interval::new(1, 1 << 24),
                WorkItem::GlobalSize | WorkItem::Groups => Interval::new(1, 1 << 48),
                _ => Interval::new(0, 1 << 48),
            },
            Input::Value { size, signed, .. } => Interval::of_type(u32::from(size) * 8, signed),
            Input::Property(Property::Bytes | Property::Address, _) => Interval::of_type(64, false),
            Input::Property(Property::Present, _) => Interval::new(0, 1),
            Input::Property(..) => Interval::of_type(31, false),
            Input::Param(_) => Interval::of_type(65, true),
        }
    }

    /// Its kind and two operands, as a table stores them.
    pub(super) fn encode(self) -> (u8, u16, u16) {
        match self {
            Input::WorkItem(query, dimension) => (0, query as u16, dimension.into()),
            Input::Property(property, argument) => (1, property as u16, argument),
            Input::Param(index) => (2, index, 0),
            Input::Value {
                argument,
                offset,
                size,
                signed,
            } => {
                let kind = 8 + size.ilog2() as u8 * 2 + u8::from(signed);
                (kind, argument, offset)
            }
        }
    }

    #[inline]
    pub(super) fn decode(kind: u8, a: u16, b: u16) -> Option<Input> {
        Some(match kind {
            0 => Input::WorkItem(*WorkItem::ALL.get(usize::from(a))?, b as u8),
            1 => Input::Property(*Property::ALL.get(usize::from(a))?, b),
            2 => Input::Param(a),
            8..16 => Input::Value {
                argument: a,
                offset: b,
                size: 1 << ((kind - 8) / 2),
                signed: kind % 2 == 1,
            },
            _ => return None,
        })
    }
}

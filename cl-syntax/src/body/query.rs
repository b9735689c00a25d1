//! What a kernel can ask about its launch: its place in the range, and facts about its arguments.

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
    /// `get_local_size`, and `get_enqueued_local_size` too since all groups have one size.
    LocalSize,
    /// `get_group_id`
    GroupId,
    /// `get_num_groups`
    Groups,
}

impl WorkItem {
    /// Whether the answer depends on the size of a work-group.
    pub fn depends_on_group(self) -> bool {
        self as u8 >= WorkItem::LocalId as u8
    }

    /// The function's name.
    pub fn name(self) -> &'static str {
        match self {
            WorkItem::GlobalId => "get_global_id",
            WorkItem::GlobalSize => "get_global_size",
            WorkItem::GlobalOffset => "get_global_offset",
            WorkItem::Dimensions => "get_work_dim",
            WorkItem::LocalId => "get_local_id",
            WorkItem::LocalSize => "get_local_size",
            WorkItem::GroupId => "get_group_id",
            WorkItem::Groups => "get_num_groups",
        }
    }
}

/// Something about an argument other than its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// The length in bytes of a buffer, or of local memory.
    Bytes,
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

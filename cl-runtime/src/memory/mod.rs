//! The ways to reach device memory beyond plain transfers: maps, rectangles, transfers that do not
//! block, host memory that a buffer owns, and shared virtual memory.

mod aligned;
mod background;
mod backing;
mod grid;
mod loan;
mod map;
mod migrate;
mod pinned;
mod read_maps;
mod rectangle;
mod svm;

pub use aligned::AlignedBox;
pub use background::Transfer;
pub(crate) use backing::Backing;
pub use grid::Grid;
pub(crate) use grid::{Span, coordinates};
pub(crate) use loan::Loan;
pub(crate) use map::{Intent, Mapping};
pub use map::{Mapped, MappedMut};
pub use pinned::PinnedBuffer;
pub use svm::{Svm, SvmKind};

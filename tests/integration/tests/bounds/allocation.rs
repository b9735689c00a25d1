//! The check allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use cl_runtime::{NdRange, Result, kernels};
use cl_tests::queue;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void rows(global float *p, global const float *extra, int w, int has_extra) {
            for (int x = get_local_id(0); x < w; x += get_local_size(0))
                p[get_group_id(0) * w + x] = has_extra ? extra[x] : 0;
        }
    "#;
}

#[test]
fn an_admitted_launch_allocates_nothing() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut p, short) = (queue.zeros(400)?, queue.zeros(1)?);
    // The short buffer makes a check fail where it is not reached, which is the longest path.
    let launcher = program.rows(&mut p, &short, 100, 0);
    let range = NdRange::new(16).local(4);
    launcher.launch(&queue, range)?;

    let before = ALLOCATIONS.get();
    launcher.launch(&queue, range)?;
    assert_eq!(ALLOCATIONS.get(), before);

    assert!(launcher.launch(&queue, NdRange::new(20).local(4)).is_err());
    assert!(ALLOCATIONS.get() > before, "an error's text is counted");
    queue.finish()
}

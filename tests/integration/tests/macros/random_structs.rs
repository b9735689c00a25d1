//! Seeded random types from the package's build script: a kernel writes every member, and Rust
//! reads each back.

use cl_runtime::Result;

use crate::run;

include!(concat!(env!("OUT_DIR"), "/random_structs.rs"));

#[test]
fn rust_reads_every_member_that_a_kernel_wrote() -> Result<()> {
    let queue = cl_tests::queue();
    check_all(&queue, &random::build(queue.context())?)
}

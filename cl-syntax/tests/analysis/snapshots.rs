//! The proof and the printed text of a few kernels. `UPDATE_EXPECT=1` rewrites them.

use expect_test::expect_file;

use crate::launch::Kernel;

fn dump(source: &str) -> String {
    let kernel = Kernel::new(source).unwrap();
    let printed = kernel.print(kernel.prover.usual()).text;
    // What comes before is the same in every kernel.
    let (_, printed) = printed.rsplit_once("#endif\n").unwrap();
    format!(
        "{source}\n-- proof\n{}\n-- printed\n{printed}",
        kernel.prover.dump()
    )
}

#[test]
fn a_proved_kernel_is_bare() {
    expect_file!["snapshots/saxpy.txt"].assert_eq(&dump(include_str!("snapshots/saxpy.cl")));
}

#[test]
fn an_index_from_data_is_guarded() {
    expect_file!["snapshots/gather.txt"].assert_eq(&dump(include_str!("snapshots/gather.cl")));
}

#[test]
fn a_group_votes_on_data() {
    expect_file!["snapshots/rounds.txt"].assert_eq(&dump(include_str!("snapshots/rounds.cl")));
}

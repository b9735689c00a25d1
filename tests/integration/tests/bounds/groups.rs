//! Kernels whose bounds depend on the size of a work-group, or on a `param`.

use cl_runtime::{ErrorKind, Local, NdRange, Result, kernels};
use cl_tests::{assert_refused, queue};

use crate::assert_exact;

#[kernels(param(TILE: u32 = 4))]
mod m {
    const SOURCE: &str = r#"
        kernel void transpose(global int *to, global const int *from) {
            local int tile[TILE][TILE + 1];
            size_t x = get_local_id(0), y = get_local_id(1);
            tile[y][x] = from[get_global_id(1) * get_global_size(0) + get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            to[get_global_id(0) * get_global_size(1) + get_global_id(1)] = tile[y][x];
        }

        kernel void sizes(global uint *out, local uint *scratch) {
            scratch[get_local_id(0)] = get_local_size(0);
            out[get_global_id(0)] = scratch[get_local_id(0)];
        }

        kernel void reverse(global int *p) {
            int row[TILE];
            for (int i = 0; i < TILE; i++) row[i] = p[get_global_id(0) * TILE + i];
            for (int i = 0; i < TILE; i++) p[get_global_id(0) * TILE + i] = row[TILE - 1 - i];
        }

        kernel void stripe(global int *p) { p[get_global_id(0) % TILE] = 1; }
    "#;
}

#[test]
fn a_group_must_fit_the_tile_that_was_built() -> Result<()> {
    let queue = queue();
    let (mut to, from) = (queue.zeros(64)?, queue.upload(&Vec::from_iter(0..64))?);
    let range = NdRange::new([8, 8]).local([8, 8]);
    let refused = m::build(queue.context())?
        .transpose(&mut to, &from)
        .launch(&queue, range);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["in an array of 4 elements", "in groups of [8, 8]"],
    );

    let larger = m::build_with(
        queue.context(),
        &m::BuildConfig {
            TILE: 8,
            ..Default::default()
        },
    )?;
    larger.transpose(&mut to, &from).launch(&queue, range)?;
    assert_eq!(queue.download(&to)?[..3], [0, 8, 16]);
    Ok(())
}

#[test]
fn the_runtime_picks_a_group_that_fits() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut to, from) = (queue.zeros(192)?, queue.upload(&Vec::from_iter(0..192))?);
    program
        .transpose(&mut to, &from)
        .launch(&queue, NdRange::new([16, 12]).any_group())?;
    assert_eq!(queue.download(&to)?[..3], [0, 16, 32]);

    let mut out = queue.zeros(1000)?;
    program
        .sizes(&mut out, Local::new(12))
        .launch(&queue, NdRange::new(1000).any_group())?;
    assert_eq!(queue.download(&out)?[999], 8);
    Ok(())
}

#[test]
fn a_param_sizes_arrays_and_strides() -> Result<()> {
    let queue = queue();
    for tile in [3, 4, 10] {
        let program = m::build_with(
            queue.context(),
            &m::BuildConfig {
                TILE: tile,
                ..Default::default()
            },
        )?;
        assert_exact([5 * tile as usize], |[n]| {
            program.reverse(&mut queue.zeros(n)?).launch(&queue, 5)
        });
        assert_exact([tile as usize], |[n]| {
            program.stripe(&mut queue.zeros(n)?).launch(&queue, 50)
        });
    }
    queue.finish()
}

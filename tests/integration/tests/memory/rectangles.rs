use cl_runtime::{ErrorKind, Grid, Result};
use cl_tests::{assert_refused, queue};

use crate::support::counting;

/// A random place for a box of `size`: its grid, and its elements' indices in order.
fn place(random: &mut fastrand::Rng, size: [usize; 3]) -> (Grid, Vec<usize>) {
    let origin = [random.usize(..3), random.usize(..3), random.usize(..2)];
    let row = origin[0] + size[0] + random.usize(..3);
    let slice = row * (origin[1] + size[1] + random.usize(..2));
    let index = |at: usize| {
        let [x, y, z] = [at % size[0], at / size[0] % size[1], at / size[0] / size[1]];
        (origin[2] + z) * slice + (origin[1] + y) * row + origin[0] + x
    };
    (
        Grid::new(row).slice_pitch(slice).at(origin),
        (0..size.iter().product()).map(index).collect(),
    )
}

#[test]
fn random_boxes_match_a_model() -> Result<()> {
    let queue = queue();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..150 {
        let size = [random.usize(1..5), random.usize(1..4), random.usize(1..4)];
        let ((from, sources), (to, targets)) = (place(&mut random, size), place(&mut random, size));
        // Each side ends with the box's last element, and the device's sides start within a buffer.
        let source = counting(sources[sources.len() - 1] + 1);
        let blank = vec![u32::MAX; targets[targets.len() - 1] + 1];
        let mut expected = blank.clone();
        targets
            .iter()
            .zip(&sources)
            .for_each(|(&to, &from)| expected[to] = source[from]);
        let skip = random.usize(..7);
        let padded = |data: &[u32]| [&vec![7; skip], data].concat();
        let case = format!("{size:?} from {from:?} to {to:?} after {skip}");

        let mut target = queue.upload(&padded(&blank))?;
        queue.write_rect(&mut target.view_mut(skip..)?, to, &source, from, size)?;
        assert_eq!(queue.download(&target)?, padded(&expected), "write {case}");

        let (on_device, mut out) = (queue.upload(&padded(&source))?, blank.clone());
        queue.read_rect(&on_device.view(skip..)?, from, &mut out, to, size)?;
        assert_eq!(out, expected, "read {case}");

        let mut target = queue.upload(&padded(&blank))?;
        queue.copy_rect(
            &mut target.view_mut(skip..)?,
            to,
            &on_device.view(skip..)?,
            from,
            size,
        )?;
        assert_eq!(queue.download(&target)?, padded(&expected), "copy {case}");

        let mut both = queue.upload(&[&source[..], &blank].concat())?;
        let (left, mut right) = both.split_at_mut(source.len())?;
        queue.copy_rect(&mut right, to, &left, from, size)?;
        assert_eq!(queue.download(&right)?, expected, "copy within {case}");
    }
    Ok(())
}

#[test]
fn columns_of_one_buffer_copy_unless_they_overlap() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&counting(12))?;
    let [mut to, from] = buffer.aliases();
    let grid = Grid::new(4);
    let overlapping = queue.copy_rect(&mut to, grid.at([1, 1]), &from, grid, [2, 2]);
    assert_refused(overlapping, ErrorKind::InvalidInput, &["overlapping"]);
    queue.copy_rect(&mut to, grid.at(2), &from, grid, [2, 3])?;
    assert_eq!(queue.download(&from)?, [0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9]);
    Ok(())
}

#[test]
fn rectangles_that_do_not_fit_are_refused() -> Result<()> {
    use ErrorKind::{InvalidInput, OutOfBounds};
    const MAX: usize = usize::MAX;

    let queue = queue();
    let mut buffer = queue.upload(&[1u32; 16])?;
    let (grid, data) = (Grid::new(4), [0; 16]);
    for (bad, size, kind, text) in [
        (grid.at(3), [2, 1, 1], OutOfBounds, "columns 3..5"),
        (Grid::new(0), [1, 1, 1], OutOfBounds, "row pitch of 0"),
        (
            grid.at([0, 3]),
            [1, 2, 1],
            OutOfBounds,
            "ends at element 17",
        ),
        (
            grid.slice_pitch(6),
            [1, 1, 2],
            InvalidInput,
            "not a multiple",
        ),
        (
            grid.slice_pitch(0),
            [1, 1, 2],
            OutOfBounds,
            "slices of 0 rows",
        ),
        (grid.at([0, 1]), [1, 1, 2], OutOfBounds, "rows 1..2"),
        (grid.at(MAX), [2, 1, 1], OutOfBounds, "columns"),
        (grid.at([0, MAX]), [1, 2, 1], OutOfBounds, "has 16"),
        (
            grid.at([0, 0, MAX / 4 + 1]),
            [1, 1, 1],
            OutOfBounds,
            "has 16",
        ),
        (Grid::new(MAX / 4 + 1), [1, 2, 1], OutOfBounds, "has 16"),
        (
            Grid::new(MAX).at([0, 0, MAX]),
            [1, 2, 2],
            OutOfBounds,
            "has 16",
        ),
    ] {
        assert_refused(
            queue.write_rect(&mut buffer, bad, &data, grid, size),
            kind,
            &["target", text],
        );
        assert_refused(
            queue.write_rect(&mut buffer, grid, &data, bad, size),
            kind,
            &["source", text],
        );
        assert_refused(
            queue.read_rect(&buffer, grid, &mut [0; 16], bad, size),
            kind,
            &["target", text],
        );
        assert_refused(
            queue.copy_rect(&mut queue.zeros(16)?, grid, &buffer, bad, size),
            kind,
            &["source", text],
        );
    }
    let huge = Grid::new(MAX);
    assert_refused(
        queue.write_rect(&mut buffer, huge, &data, huge, [MAX; 3]),
        OutOfBounds,
        &[],
    );
    queue.write_rect(&mut buffer, grid, &[], grid, [0, 4])?;
    queue.write_rect(&mut buffer, huge.at(15), &data, huge, 1)?;
    assert_eq!(queue.download(&buffer)?, [&[1; 15][..], &[0]].concat());
    Ok(())
}

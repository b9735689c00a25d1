//! `ndarray` arrays of any strides.

use cl_runtime::ErrorKind;
use cl_tests::{assert_refused, queue};
use ndarray::{Array, Array2, ArrayD, IxDyn, ShapeBuilder, arr0, array, s};

#[test]
fn the_device_sees_logical_row_major_order() {
    let queue = queue();
    let grid = array![[1, 2, 3], [4, 5, 6]];
    let fortran = Array2::from_shape_vec((2, 3).f(), vec![1, 4, 2, 5, 3, 6]).unwrap();
    let row = array![7, 8];
    for (view, expected) in [
        (grid.view(), &[1, 2, 3, 4, 5, 6][..]),
        (fortran.view(), &[1, 2, 3, 4, 5, 6]),
        (grid.t(), &[1, 4, 2, 5, 3, 6]),
        (grid.slice(s![.., ..;2]), &[1, 3, 4, 6]),
        (grid.slice(s![..;-1, ..;-1]), &[6, 5, 4, 3, 2, 1]),
        (grid.slice(s![1.., ..]), &[4, 5, 6]),
        (grid.slice(s![.., ..0]), &[]),
        (row.broadcast((2, 2)).unwrap(), &[7, 8, 7, 8]),
    ] {
        let uploaded = queue.upload_array(&view).unwrap();
        assert_eq!(queue.download(&uploaded).unwrap(), expected);
        assert_eq!(queue.download_array(&uploaded, view.dim()).unwrap(), view);

        let mut written = queue.zeros(view.len()).unwrap();
        queue.write_array(&mut written, &view).unwrap();
        assert_eq!(queue.download(&written).unwrap(), expected);
    }
}

#[test]
fn any_number_of_axes_comes_back() {
    let queue = queue();
    let cube = ArrayD::from_shape_fn(IxDyn(&[2, 3, 4]), |at| {
        (at[0] * 100 + at[1] * 10 + at[2]) as f32
    });
    let cube = cube.permuted_axes(IxDyn(&[2, 0, 1]));
    let buffer = queue.upload_array(&cube).unwrap();
    assert_eq!(
        queue.download(&buffer).unwrap()[..4],
        [0.0, 10.0, 20.0, 100.0]
    );
    assert_eq!(queue.download_array(&buffer, cube.shape()).unwrap(), cube);

    let scalar = queue.upload_array(&arr0(5u8)).unwrap();
    assert_eq!(queue.download_array(&scalar, ()).unwrap(), arr0(5));
}

#[test]
fn a_read_fills_just_the_view() {
    let queue = queue();
    let buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    let mut out = Array2::zeros((2, 4));
    queue
        .read_array(&buffer, &mut out.slice_mut(s![.., ..;2]).reversed_axes())
        .unwrap();
    assert_eq!(out, array![[1, 0, 3, 0], [2, 0, 4, 0]]);
    queue.read_array(&buffer, &mut out.row_mut(1)).unwrap();
    assert_eq!(out, array![[1, 0, 3, 0], [1, 2, 3, 4]]);
}

#[test]
fn a_shape_that_does_not_fit_is_refused() {
    let queue = queue();
    let mut buffer = queue.zeros::<u32>(5).unwrap();
    let mut grid = Array::zeros((2, 3));
    let (kind, parts) = (ErrorKind::LengthMismatch, &["[2, 3]", "5 elements"]);
    assert_refused(queue.download_array(&buffer, (2, 3)), kind, parts);
    assert_refused(queue.read_array(&buffer, &mut grid), kind, parts);
    assert_refused(queue.write_array(&mut buffer, &grid), kind, parts);
    assert_refused(
        queue.download_array(&buffer, (usize::MAX, 3)),
        kind,
        &["5 elements"],
    );

    let empty = queue.zeros::<u32>(0).unwrap();
    assert_refused(
        queue.download_array(&empty, (0, usize::MAX)),
        ErrorKind::TooLarge,
        &["shape"],
    );
    let vast = arr0(1u32);
    assert_refused(
        queue.upload_array(&vast.broadcast((1 << 25, 1 << 25)).unwrap()),
        ErrorKind::TooLarge,
        &["allows"],
    );
}

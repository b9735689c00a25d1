//! Launches other projects' kernels through safe `launch`, on a picture of a realistic size.
//!
//! Each test compares the result with a reference, and shows that the check is exact: with a
//! buffer one element shorter, or the output image one pixel narrower, the launch is refused.
//! `launch_unchecked` must leave the same bits as `launch`.

/// Launches one of a kernel's [`Text`]s.
macro_rules! launch {
    ($text:expr, $launcher:expr, $queue:expr, $range:expr) => {
        match ($text, $launcher) {
            ($crate::safe::Text::Printed, launcher) => launcher.launch($queue, $range),
            // SAFETY: the plain text runs only after the printed one has stayed within like arguments.
            (_, launcher) => unsafe { launcher.launch_unchecked($queue, $range) },
        }
    };
}

#[cfg(darktable)]
mod darktable;
#[cfg(silx)]
mod silx;
#[cfg(ufo)]
mod ufo;

use std::fmt::Debug;

use cl_runtime::bytemuck::cast_slice;
use cl_runtime::{ErrorKind, Pod, Queue, Result, Slice};
use cl_tests::assert_refused;

const WIDTH: usize = 1000;
const HEIGHT: usize = 750;
const PIXELS: usize = WIDTH * HEIGHT;
const W: i32 = WIDTH as i32;
const H: i32 = HEIGHT as i32;
/// The picture's size, rounded up as host programs do for kernels that have a guard.
const PADDED: [usize; 2] = [1008, 752];

/// What the driver is given.
#[derive(Clone, Copy)]
enum Text {
    Printed,
    Plain,
}

/// Small whole numbers, whose sums and products are exact, with no short period.
fn samples(count: usize, seed: usize) -> Vec<f32> {
    (0..count)
        .map(|index| ((index + seed).pow(2) % 251) as f32)
        .collect()
}

/// The values of `pixel` over a picture, row by row.
fn picture<T>([width, height]: [usize; 2], pixel: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..width * height)
        .map(|index| pixel(index % width, index / width))
        .collect()
}

/// Checks that `launch` needs the last element of each buffer. Then runs it both ways, and returns them.
#[track_caller]
fn run_exactly<T: Pod, const N: usize>(
    queue: &Queue,
    data: [&[T]; N],
    mut launch: impl FnMut(Text, [&mut Slice<T>; N]) -> Result<()>,
) -> Result<[Vec<T>; N]> {
    let mut buffers = data.map(|data| queue.upload(data).unwrap());
    for short in 0..N {
        let mut shorter = queue.upload(&data[short][1..])?;
        let mut slices = buffers.each_mut().map(|buffer| &mut **buffer);
        slices[short] = &mut shorter;
        assert_too_small(launch(Text::Printed, slices));
    }
    let mut run = |text| -> Result<_> {
        let mut buffers = data.map(|data| queue.upload(data).unwrap());
        launch(text, buffers.each_mut().map(|buffer| &mut **buffer))?;
        Ok(buffers.map(|buffer| queue.download(&buffer).unwrap()))
    };
    let printed = run(Text::Printed)?;
    for (printed, plain) in printed.iter().zip(run(Text::Plain)?) {
        assert_same::<u8>(cast_slice(printed), cast_slice(&plain));
    }
    Ok(printed)
}

#[track_caller]
fn assert_too_small(result: Result<()>) {
    assert_refused(result, ErrorKind::OutOfBounds, &["kernel `", " can "]);
}

/// Like `assert_eq!`, without printing a million numbers.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(index) = (0..found.len()).find(|&index| found[index] != expected[index]) {
        panic!(
            "element {index} is {:?}, not {:?}",
            found[index], expected[index]
        );
    }
}

//! Histograms.

use cl_algorithms::Algorithms;
use cl_runtime::Result;
use cl_tests::queue;

use crate::{Case, Host, cases, for_each_type};

/// Whole numbers from -20 to 127, as far as the type has them, in bins whose edges are not whole.
fn small_numbers<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let mut x = case.any::<T>();
    x.iter_mut()
        .skip(3)
        .for_each(|one| *one = T::of(case.rng.i8(-20..).into()));
    let (range, bins) = (T::of(-10.0)..T::of(110.0), case.rng.usize(1..250));
    let mut expected = vec![0u32; bins];
    let (low, high) = (range.start.to_f64(), range.end.to_f64());
    for one in x
        .iter()
        .filter(|one| range.contains(one))
        .map(|one| one.to_f64())
    {
        // The last step is for a tiny negative float, which the subtraction has rounded away.
        let bin = ((one - low) * bins as f64 / (high - low)) as usize;
        expected[bin - usize::from(one < low + (high - low) * bin as f64 / bins as f64)] += 1;
    }
    let counts = case
        .algorithms
        .histogram(&case.place(&x)?.view(), bins, range)?;
    case.assert_equal(&counts, &expected);
    Ok(())
}
for_each_type!(small_numbers);

#[test]
fn wide_integers_fall_exactly_in_any_number_of_bins() -> Result<()> {
    let check = |case: &mut Case<'_>| {
        let bins = *case.rng.choice(&[3, 1000, 70_001]).unwrap();
        let far = i64::MAX - 100_000;
        for (range, x) in [
            (i64::MIN..i64::MAX, case.any::<i64>()),
            (
                far..i64::MAX,
                (0..case.len).map(|_| case.rng.i64(far - 9..)).collect(),
            ),
        ] {
            let mut expected = vec![0u32; bins];
            for one in x.iter().filter(|one| range.contains(one)) {
                let past = u128::from(one.abs_diff(range.start)) * bins as u128;
                expected[(past / u128::from(range.end.abs_diff(range.start))) as usize] += 1;
            }
            let counts = case
                .algorithms
                .histogram(&case.place(&x)?.view(), bins, range)?;
            case.assert_equal(&counts, &expected);
        }
        Ok(())
    };
    [1, 64]
        .into_iter()
        .try_for_each(|group| cases(group, check))
}

#[test]
fn a_range_of_floats_may_be_huge_or_tiny() -> Result<()> {
    let queue = queue();
    let algorithms = Algorithms::new(&queue);
    cl_tests::require!(queue.device().has_f64(), "double", Ok(()));
    let x = queue.upload(&[f64::MIN, -1.0, 0.0, 1.0, 1e308, f64::MAX, f64::NAN])?;
    assert_eq!(
        queue.download(&algorithms.histogram(&x, 4, f64::MIN..f64::MAX)?)?,
        [1, 1, 2, 1]
    );
    let counts = queue.download(&algorithms.histogram(&x, 3, 1.0..1f64.next_up())?)?;
    assert_eq!(counts.iter().sum::<u32>(), 1);
    Ok(())
}

#[test]
fn a_range_may_include_its_end() -> Result<()> {
    let queue = queue();
    let algorithms = Algorithms::new(&queue);
    let bytes = queue.upload(&[0u8, 63, 64, 255, 255])?;
    assert_eq!(
        queue.download(&algorithms.histogram(&bytes, 4, 0..=255)?)?,
        [2, 1, 0, 2]
    );
    assert_eq!(
        queue.download(&algorithms.histogram(&bytes, 3, 255..=255)?)?,
        [2, 0, 0]
    );
    cl_tests::require!(queue.device().has_f64(), "double", Ok(()));
    let floats = queue.upload(&[3e-308, 0.5, 1.0, 1.5])?;
    assert_eq!(
        queue.download(&algorithms.histogram(&floats, 2, 0.0..=1.0)?)?,
        [1, 2]
    );
    assert_eq!(
        queue.download(&algorithms.histogram(&floats, 4, 3e-308..f64::MAX)?)?,
        [4, 0, 0, 0]
    );
    Ok(())
}

//! Reductions, scans and maps.

use cl_algorithms::Algorithms;
use cl_runtime::Result;
use cl_tests::{is_oclgrind, queue, require};

use crate::{Case, Host, cases, for_each_type};

fn running<T: Copy>(x: &[T], mut total: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let step = |&one: &T| {
        total = combine(total, one);
        total
    };
    x.iter().map(step).collect()
}

fn sums<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let (algorithms, zero) = (case.algorithms, T::of(0.0));
    let (x, y) = (case.summable::<T>(), case.summable::<T>());
    let (on_device, mut out) = (case.place(&x)?, case.place(&y)?);
    let products = x.iter().zip(&y).map(|(&x, &y)| x.times(y));
    assert_eq!(
        algorithms.dot(&on_device.view(), &out.view())?,
        products.fold(zero, T::plus)
    );

    let prefixes = [vec![zero], running(&x, zero, T::plus)].concat();
    assert_eq!(algorithms.sum(&on_device.view())?, prefixes[x.len()]);
    algorithms.inclusive_sum(&mut out.view_mut(), &on_device.view())?;
    case.assert_holds(&out, &prefixes[1..]);
    algorithms.exclusive_sum(&mut out.view_mut(), &on_device.view())?;
    case.assert_holds(&out, &prefixes[..x.len()]);
    Ok(())
}
for_each_type!(sums);

fn extremes<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let x = case.any::<T>();
    let on_device = case.place(&x)?;
    let (algorithms, view) = (case.algorithms, on_device.view());
    let is_nan = |one: T| one.to_f64().is_nan();
    let first = |beats: fn(&T, &T) -> bool| {
        let better = |best, next| {
            if beats(&x[next], &x[best]) || is_nan(x[best]) && !is_nan(x[next]) {
                next
            } else {
                best
            }
        };
        (0..x.len()).reduce(better)
    };
    for (found, index, expected) in [
        (
            algorithms.min(&view)?,
            algorithms.argmin(&view)?,
            first(T::lt),
        ),
        (
            algorithms.max(&view)?,
            algorithms.argmax(&view)?,
            first(T::gt),
        ),
    ] {
        let number = |one: Option<T>| one.map(|one| (!is_nan(one)).then_some(one));
        assert_eq!(
            (number(found), index),
            (number(expected.map(|at| x[at])), expected)
        );
    }
    Ok(())
}
for_each_type!(extremes);

#[test]
fn nans_and_zeros_are_as_in_rust() -> Result<()> {
    let algorithms = Algorithms::new(&queue());
    let nans = algorithms.queue().upload(&[f32::NAN, -f32::NAN])?;
    assert!(algorithms.min(&nans)?.unwrap().is_nan());
    assert_eq!(algorithms.argmax(&nans)?, Some(0));
    let zeros = algorithms.queue().upload(&[f32::NAN, 0.0, -0.0, 0.0])?;
    assert_eq!(
        (algorithms.argmin(&zeros)?, algorithms.argmax(&zeros)?),
        (Some(1), Some(1))
    );
    Ok(())
}

/// Composes functions `v -> m v + c` modulo 2^16, with `m` in the high half. That does not commute.
const COMPOSE: &str = "(a >> 16) * (b >> 16) << 16 | (a * (b >> 16) + b) & 0xffff";

#[test]
fn an_expression_need_not_commute() -> Result<()> {
    let check = |case: &mut Case<'_>| {
        let x = Vec::from_iter(case.any::<u32>().into_iter().map(|one| one | 1 << 16));
        let compose =
            |a: u32, b: u32| ((a >> 16) * (b >> 16)) << 16 | a.times(b >> 16).plus(b) & 0xffff;
        let (on_device, mut out) = (case.place(&x)?, case.place(&x)?);
        let expected = running(&x, 1 << 16, compose);
        case.algorithms
            .scan(&mut out.view_mut(), &on_device.view(), 1 << 16, COMPOSE)?;
        case.assert_holds(&out, &expected);
        let total = case
            .algorithms
            .reduce(&on_device.view(), 1 << 16, COMPOSE)?;
        assert_eq!(total, expected.last().copied().unwrap_or(1 << 16));
        Ok(())
    };
    [1, 8, 256]
        .into_iter()
        .try_for_each(|group| cases(group, check))
}

#[test]
fn a_sum_of_floats_is_as_accurate_as_a_pairwise_one_and_repeats() -> Result<()> {
    require!(!is_oclgrind(), "a driver that runs at full speed", Ok(()));
    let queue = queue();
    let mut rng = fastrand::Rng::with_seed(1);
    for x in [
        vec![0.1f32; 5_000_001],
        (0..5_000_001).map(|_| rng.f32()).collect(),
    ] {
        let (exact, on_device) = (
            x.iter().copied().map(f64::from).sum::<f64>(),
            queue.upload(&x)?,
        );
        for group in [1, 16] {
            let algorithms = Algorithms::with_group_limit(&queue, group);
            let sum = algorithms.sum(&on_device)?;
            assert!(
                (f64::from(sum) / exact - 1.0).abs() < 4.0 * f64::from(f32::EPSILON),
                "{sum} for {exact}"
            );
            assert_eq!(algorithms.sum(&on_device)?, sum);
        }
    }
    Ok(())
}

#[test]
fn maps_may_change_the_type() -> Result<()> {
    let check = |case: &mut Case<'_>| {
        let (x, y) = (case.any::<f32>(), case.any::<i8>());
        let (floats, bytes) = (case.place(&x)?, case.place(&y)?);
        let mut out = case.place(&vec![0i16; x.len()])?;
        case.algorithms
            .map(&mut out.view_mut(), &floats.view(), "x")?;
        case.assert_holds(&out, &Vec::from_iter(x.iter().map(|&x| x as i16)));
        case.algorithms.zip(
            &mut out.view_mut(),
            &bytes.view(),
            &floats.view(),
            "y > 1 ? x * x : -x",
        )?;
        let pairs = y.iter().zip(&x).map(|(&x, &y)| (i16::from(x), y));
        case.assert_holds(
            &out,
            &Vec::from_iter(pairs.map(|(x, y)| if y > 1.0 { x * x } else { -x })),
        );
        Ok(())
    };
    [1, 256]
        .into_iter()
        .try_for_each(|group| cases(group, check))
}

#[test]
fn results_can_stay_on_the_device_and_a_map_can_work_in_place() -> Result<()> {
    let queue = queue();
    let (algorithms, mut x) = (Algorithms::new(&queue), queue.upload(&[3, -1, 2])?);
    let (mut all, mut indices) = (queue.zeros::<i32>(5)?, queue.zeros::<u64>(2)?);
    algorithms.sum_into(&mut all.view_mut(0..1)?, &x)?;
    algorithms.dot_into(&mut all.view_mut(1..2)?, &x, &x)?;
    algorithms.min_into(&mut all.view_mut(2..3)?, &x)?;
    algorithms.max_into(&mut all.view_mut(3..4)?, &x)?;
    algorithms.reduce_into(&mut all.view_mut(4..)?, &x, 1, "a * b")?;
    algorithms.argmin_into(&mut indices.view_mut(..1)?, &x)?;
    algorithms.argmax_into(&mut indices.view_mut(1..)?, &x.view(1..)?)?;
    assert_eq!(
        (queue.download(&all)?, queue.download(&indices)?),
        (vec![4, 14, -1, 3, -6], vec![1, 1])
    );

    let [mut to, from] = x.aliases();
    algorithms.map(&mut to, &from, "2 * x")?;
    algorithms.inclusive_sum(&mut to, &from)?;
    assert_eq!(queue.download(&to)?, [6, 4, 8]);
    Ok(())
}

//! Sorting and selecting.

use bytemuck::Pod;
use cl_runtime::{Float4, Result};

use crate::{Case, Host, cases, for_each_type};

fn sort<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let mut keys = case.any::<T>();
    let mut on_device = case.place(&keys)?;
    case.algorithms.sort(&mut on_device.view_mut())?;
    keys.sort_by(T::order);
    case.assert_holds(&on_device, &keys);
    Ok(())
}
for_each_type!(sort);

fn sort_by_key<K: Host, V: Pod>(case: &mut Case<'_>) -> Result<()> {
    // Few keys, so that many are equal.
    let choices: Vec<_> = (0..1 + case.len / 8)
        .map(|_| K::any(&mut case.rng))
        .collect();
    let keys: Vec<_> = (0..case.len)
        .map(|_| *case.rng.choice(&choices).unwrap())
        .collect();
    let mut values = vec![V::zeroed(); case.len];
    case.rng.fill(bytemuck::cast_slice_mut(&mut values));
    let (mut placed_keys, mut placed_values) = (case.place(&keys)?, case.place(&values)?);
    case.algorithms
        .sort_by_key(&mut placed_keys.view_mut(), &mut placed_values.view_mut())?;
    let mut pairs = Vec::from_iter(keys.into_iter().zip(values));
    pairs.sort_by(|one, other| one.0.order(&other.0));
    let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    case.assert_holds(&placed_keys, &keys);
    case.assert_holds(&placed_values, &values);
    Ok(())
}

#[test]
fn values_of_one_word_move_with_their_keys() -> Result<()> {
    cases(256, sort_by_key::<f32, u32>)?;
    cases(8, sort_by_key::<i8, f64>)?;
    cases(1, sort_by_key::<u64, u8>)
}

#[test]
fn values_of_any_size_move_with_their_keys() -> Result<()> {
    cases(256, sort_by_key::<f32, [u8; 3]>)?;
    cases(1, sort_by_key::<i16, Float4>)
}

fn select<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let mut x = case.any::<T>();
    for all in [None, Some(0.0), Some(101.0)] {
        if let Some(value) = all {
            x.fill(T::of(value));
        }
        let kept = case.algorithms.select(&case.place(&x)?.view(), "x > 100")?;
        let expected = x.iter().copied().filter(|&one| one > T::of(100.0));
        case.assert_equal(&kept, &Vec::from_iter(expected));
    }
    Ok(())
}
for_each_type!(select);

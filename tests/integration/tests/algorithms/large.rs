//! More elements than 32 bits can count. Run it with `-- --ignored`.

use cl_algorithms::Algorithms;
use cl_runtime::{ErrorKind, Result};
use cl_tests::{assert_refused, queue};

/// Past 2^32 if the device has room for that in one buffer, and else past 2^31.
#[test]
#[ignore = "it needs 8 to 16 GiB of memory"]
fn every_algorithm_reaches_the_last_element() -> Result<()> {
    let queue = queue();
    let algorithms = Algorithms::new(&queue);
    let lengths = [(1 << 32) + 1001, (1 << 31) + 1001];
    let len: usize = lengths
        .into_iter()
        .find(|&len| len as u64 + 16 < queue.device().max_allocation())
        .expect("a buffer can have over 2 GiB");
    let (mut x, mut y) = (queue.zeros::<u8>(len)?, queue.zeros::<u8>(len)?);
    let last = |of: &cl_runtime::Slice<u8>| queue.download(&of.view(len - 3..)?);
    queue.fill(&mut x, 1)?;
    queue.write(&mut x.view_mut(len - 3..)?, &[9, 0, 7])?;
    let sum = (len - 3 + 16) as u8;

    assert_eq!(
        (algorithms.sum(&x)?, algorithms.reduce(&x, 0, "a | b")?),
        (sum, 15)
    );
    assert_eq!(
        (algorithms.argmax(&x)?, algorithms.argmin(&x)?),
        (Some(len - 3), Some(len - 2))
    );
    algorithms.inclusive_sum(&mut y, &x)?;
    assert_eq!(last(&y)?[2], sum);
    algorithms.map(&mut y, &x, "x + 1")?;
    assert_eq!(last(&y)?, [10, 1, 8]);
    let kept = algorithms.select(&x, "x != 0")?;
    assert_eq!(queue.download(&kept.view(len - 4..)?)?, [1, 9, 7]);
    drop(kept);
    match (algorithms.histogram(&x, 2, 0..10), u32::try_from(len - 2)) {
        (counts, Ok(small)) => assert_eq!(queue.download(&counts?)?, [small, 2]),
        (counts, Err(_)) => assert_refused(counts, ErrorKind::TooLarge, &["a bin"]),
    }
    algorithms.uniform(&mut y, 1)?;
    assert_ne!(last(&y)?, [10, 1, 8]);
    queue.copy(&mut y, &x)?;
    algorithms.sort_by_key(&mut x, &mut y)?;
    assert_eq!(last(&y)?, [1, 7, 9]);
    assert_eq!(
        (queue.download(&x.view(..2)?)?, last(&x)?),
        (vec![0, 1], vec![1, 7, 9])
    );
    Ok(())
}

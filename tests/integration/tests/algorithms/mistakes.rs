//! Wrong arguments, faults, and what is kept between calls.

use std::collections::BTreeMap;
use std::thread;

use cl_algorithms::Algorithms;
use cl_runtime::{ActivityKind, Buffer, Context, ErrorKind, KernelAccess, Profiler, Queue, Result};
use cl_tests::{assert_refused, is_oclgrind, queue, require};

#[test]
fn wrong_arguments_change_nothing() -> Result<()> {
    let queue = queue();
    let algorithms = Algorithms::new(&queue);
    let (mut two, mut three, none) = (
        queue.upload(&[2, 1])?,
        queue.upload(&[5, 4, 3])?,
        queue.zeros(0)?,
    );
    for mismatched in [
        algorithms.dot(&two, &three).map(drop),
        algorithms.inclusive_sum(&mut two, &three),
        algorithms.map(&mut two, &three, "x"),
        algorithms.zip(&mut two, &three.view(1..)?, &three, "x"),
        algorithms.sort_by_key(&mut two, &mut three),
        algorithms.sum_into(&mut two, &three),
    ] {
        assert_refused(mismatched, ErrorKind::LengthMismatch, &["has 2 elements"]);
    }
    assert_refused(
        algorithms.min_into(&mut two.view_mut(..1)?, &none),
        ErrorKind::InvalidInput,
        &["empty"],
    );
    assert_refused(
        algorithms.histogram(&two, 0, 0..9),
        ErrorKind::InvalidInput,
        &["bins"],
    );
    assert_refused(
        algorithms.histogram(&two, 1, 3..3),
        ErrorKind::InvalidInput,
        &["3..3"],
    );
    for end in [f32::NAN, f32::INFINITY, -1.0] {
        assert_refused(
            algorithms.histogram(&two.cast()?, 1, 0.0..end),
            ErrorKind::InvalidInput,
            &["finite"],
        );
    }
    let read_only = Buffer::builder(queue.context()).kernel_access(KernelAccess::ReadOnly);
    let unwritable = algorithms.sort_by_key(&mut two, &mut read_only.upload(&[[0u32; 3]; 2])?);
    assert_refused(unwritable, ErrorKind::InvalidArgument, &["ReadOnly"]);
    let long = algorithms.map(&mut two, &three.view(1..)?, &["x"; 3000].join("+"));
    assert_refused(long, ErrorKind::TooLarge, &["1000 bytes"]);
    let mapped = queue.map(&three)?;
    let foreign = algorithms.sort_by_key(&mut two, &mut cl_tests::queue().zeros::<[u8; 3]>(2)?);
    assert_refused(foreign, ErrorKind::WrongContext, &[]);
    assert_eq!(
        (queue.download(&two)?, &*mapped),
        (vec![2, 1], &[5, 4, 3][..])
    );
    Ok(())
}

#[test]
fn a_mistake_in_an_expression_is_pointed_at() -> Result<()> {
    let queue = queue();
    let (algorithms, mut out, none) = (
        Algorithms::new(&queue),
        queue.upload(&[7])?,
        queue.zeros::<i32>(0)?,
    );
    for (expression, caret, cause) in [
        ("x > y", "    ^", "'y'"),
        ("x +", "   ^", "expected expression"),
        ("", "^", "expected expression"),
        ("frob(x)", "^", "'frob'"),
        ("lane()", "^", "'lane'"),
        ("1 + get_local_id(0)", "    ^", "work-item"),
        ("(<% x %>)", "  ^", "character"),
        ("(x", "^", "never closed"),
        ("x); return (1", " ^", "closes nothing"),
        ("x // one", "   ^", "comment"),
        ("x\n#undef x", " ^", "one line"),
    ] {
        let line = expression.replace('\n', " ");
        let parts = [cause, &format!("\n  {line}\n  {caret}")];
        assert_refused(
            algorithms.select(&none, expression),
            ErrorKind::Build,
            &parts,
        );
    }
    let one = queue.upload(&[1])?;
    assert_refused(
        algorithms.scan(&mut out, &one, 0, "a + c"),
        ErrorKind::Build,
        &["a + c\n      ^"],
    );
    assert_refused(
        algorithms.map(&mut out, &one, "n"),
        ErrorKind::Build,
        &["'n'"],
    );
    assert_eq!(queue.download(&out)?, [7]);
    Ok(())
}

#[test]
fn a_fault_belongs_to_its_own_call() -> Result<()> {
    let queue = queue();
    let (algorithms, mut x) = (Algorithms::new(&queue), queue.upload(&[4, 0])?);
    assert_refused(
        algorithms.select(&x, "8 / x"),
        ErrorKind::OutOfBounds,
        &["zero"],
    );
    assert_eq!(algorithms.sum(&x)?, 4);
    algorithms.map(&mut x, &queue.upload(&[4, 0])?, "8 / x")?;
    assert_refused(algorithms.sum(&x), ErrorKind::OutOfBounds, &["zero"]);
    assert_eq!(algorithms.sum(&queue.upload(&[1, 2])?)?, 3);
    Ok(())
}

#[test]
fn a_second_call_builds_and_allocates_nothing() -> Result<()> {
    require!(!is_oclgrind(), "a driver that runs at full speed", Ok(()));
    let profiler = Profiler::new();
    let context = Context::builder()
        .devices(&[cl_tests::device()])
        .profiler(&profiler)
        .sanitize(false)
        .build()?;
    let queue = Queue::new(&context)?;
    let algorithms = Algorithms::new(&queue);
    let [mut x, mut y] = [(); 2].map(|()| queue.zeros::<u32>(100_000).unwrap());
    let mut round = |seed| {
        algorithms.uniform(&mut x, seed)?;
        algorithms.sort_by_key(&mut x, &mut y)?;
        algorithms.exclusive_sum(&mut y, &x)?;
        algorithms.argmin(&y)?;
        algorithms.sum(&y)?;
        // New memory is filled.
        let report = profiler.report()?;
        let rows = report
            .rows()
            .iter()
            .filter(|row| row.kind() == ActivityKind::Build || row.name() == "fill");
        Result::Ok(BTreeMap::from_iter(
            rows.map(|row| (row.name().to_owned(), row.calls())),
        ))
    };
    let first = round(1)?;
    assert!(first.contains_key("fill") && first.len() > 1);
    assert_eq!(round(2)?, first);
    Ok(())
}

#[test]
fn threads_can_share_it() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let algorithms = &Algorithms::new(&queue());
    thread::scope(|scope| {
        for len in [20_000, 50_000] {
            scope.spawn(move || {
                let ones = algorithms.queue().upload(&vec![1u32; len]).unwrap();
                (0..100).for_each(|_| assert_eq!(algorithms.sum(&ones).unwrap() as usize, len));
            });
        }
    });
    Ok(())
}

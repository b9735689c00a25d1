//! Launches: small ones, awkward ranges, and the first at each of many sizes.

use std::cell::{Cell, RefCell};
use std::time::{SystemTime, UNIX_EPOCH};

use cl_runtime::Program;

use crate::Result;
use crate::libraries::{Libraries, Library, each};
use crate::measure::{Contender, check, compare, pattern, time};

const PRIME: usize = 67_108_859;

pub fn small(all: &Libraries) -> Result {
    for n in [1000, 1024] {
        let x = pattern(n);
        let title = format!("one launch of saxpy over {n} items, of 200 in a row");
        compare(&title, 101, 0, each!(all, saxpy(&x, 200)))?;
    }
    Ok(())
}

/// A `Kernel` from run-time source against a generated launcher.
pub fn dynamic(all: &Libraries) -> Result {
    let (queue, n) = (&all.ours.queue, 1024);
    let program = Program::builder(queue.context()).define("SALT", 0);
    let program = program.source(include_str!("../saxpy.cl")).build()?;
    let data = pattern(n);
    let contender = |name: &str, sets_again: bool| -> Result<_> {
        let (kernel, is_set) = (RefCell::new(program.kernel("saxpy")?), Cell::new(false));
        let contender = repeated(&all.ours, &data, 200, move |_, y, x| {
            let mut kernel = kernel.borrow_mut();
            if !is_set.replace(true) || sets_again {
                kernel
                    .set_arg(0, y)?
                    .set_arg(1, x)?
                    .set_arg(2, 2f32)?
                    .set_arg(3, n as u32)?;
            }
            Ok(kernel.launch(queue, n)?)
        });
        Ok(contender?.named(name.into()))
    };
    let contenders = vec![
        saxpy(&all.ours, &data, 200)?.named("launcher".into()),
        contender("Kernel", false)?,
        contender("Kernel, set each time", true)?,
    ];
    compare(
        &format!("one launch of saxpy over {n} items, of 200 in a row"),
        101,
        0,
        contenders,
    )
}

pub fn awkward_ranges(all: &Libraries) -> Result {
    for (n, count) in [(PRIME, 5), (1_000_003, 50), (1_000_000, 50), (10_007, 200)] {
        let x = pattern(n);
        let mut contenders = vec![
            saxpy(&all.ours, &x, count)?,
            saxpy(&all.opencl3, &x, count)?,
        ];
        if n == PRIME {
            contenders.push(saxpy(&all.ocl, &x, count)?);
            let most = all.ours.queue.device().max_group_size();
            for group in [128, 256, 512, 1024, 4096]
                .into_iter()
                .filter(|&group| group <= most)
            {
                let contender = repeated(&all.bare, &x, count, move |kernel, y, x| {
                    all.bare.saxpy_in(kernel, y, x, n, Some(group))
                })?;
                contenders.push(contender.named(format!("C, groups of {group}")));
            }
        }
        compare(
            &format!("saxpy over {n} items, no group size"),
            9,
            12 * n,
            contenders,
        )?;
    }
    Ok(())
}

pub fn first_launches(all: &Libraries) -> Result {
    let sizes: Vec<_> = (1..=30).map(|step| step * step * step * 37 + 1).collect();
    let contenders = vec![
        over_sizes(&all.ours, &sizes)?,
        over_sizes(&all.opencl3, &sizes)?,
    ];
    let title = "a new kernel's first launches at 30 sizes from 38 to 999,001, in all";
    compare(title, 3, 0, contenders)
}

fn saxpy<'a, L: Library>(library: &'a L, x: &'a [f32], count: usize) -> Result<Contender<'a>> {
    let n = x.len();
    repeated(library, x, count, move |kernel, y, x| {
        library.saxpy(kernel, y, x, n)
    })
}

/// Times `count` calls of `launch`, which adds twice its last buffer to the other.
fn repeated<'a, L: Library>(
    library: &'a L,
    data: &'a [f32],
    count: usize,
    launch: impl Fn(&L::Kernel, &mut L::Buffer, &L::Buffer) -> Result + 'a,
) -> Result<Contender<'a>> {
    let kernel = library.build(0)?;
    let (mut y, x) = (library.zeros(data.len())?, library.upload(data)?);
    let mut launches = 0;
    Ok(Contender::new(L::NAME, move |checked| {
        // The device may have been serving another context.
        launch(&kernel, &mut y, &x)?;
        library.finish()?;
        let time = time(count, || launch(&kernel, &mut y, &x), || library.finish())?;
        launches += count + 1;
        if checked {
            let found = library.download(&y, data.len())?;
            check(&found, |index| 2.0 * launches as f32 * data[index])?;
        }
        Ok(time)
    }))
}

/// `sizes` must ascend.
fn over_sizes<'a, L: Library>(library: &'a L, sizes: &'a [usize]) -> Result<Contender<'a>> {
    let data = pattern(sizes[sizes.len() - 1]);
    let x = library.upload(&data)?;
    Ok(Contender::new(L::NAME, move |_| {
        let kernel = library.build(SystemTime::now().duration_since(UNIX_EPOCH)?.subsec_nanos())?;
        let mut y = library.zeros(data.len())?;
        let launch_all = || {
            sizes
                .iter()
                .try_for_each(|&n| library.saxpy(&kernel, &mut y, &x, n))
        };
        let time = time(1, launch_all, || library.finish())?;
        let launches = |index| sizes.len() - sizes.partition_point(|&n| n <= index);
        let found = library.download(&y, data.len())?;
        check(&found, |index| 2.0 * launches(index) as f32 * data[index])?;
        Ok(time)
    }))
}

//! Times a process from its start to the first result of one small kernel.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};
use cl_runtime::{Context, Queue, kernels};

use crate::measure::{Mode, median};

#[kernels]
mod small {
    const SOURCE: &str = r#"
        kernel void saxpy(global float *y, global const float *x, float a, uint n) {
            size_t i = get_global_id(0);
            if (i < n) y[i] += a * x[i];
        }
    "#;
}

/// The variables that move our cache, PoCL's and NVIDIA's.
const CACHES: [&str; 3] = ["CL_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];

struct Run {
    device: String,
    seconds: f64,
}

/// The whole of the process that is timed. It prints its device once it has its result.
pub fn first_result(mode: Mode) -> Result<()> {
    let queue = Queue::new(&Context::new()?)?;
    let program = small::build(queue.context())?;
    let (mut y, x) = (queue.zeros(1024)?, queue.upload(&[1.0; 1024])?);
    let launcher = program.saxpy(&mut y, &x, 2.0, 1024);
    match mode {
        Mode::Checked => launcher.launch(&queue, 1024)?,
        // SAFETY: `x` and `y` hold `n` elements.
        Mode::Unchecked => unsafe { launcher.launch_unchecked(&queue, 1024)? },
    }
    ensure!(queue.download(&y)? == [2.0; 1024], "the result is wrong");
    println!("{}", queue.device());
    Ok(())
}

/// Prints the medians for both kinds of launch, with empty caches and with full ones.
pub fn report(rounds: u32) -> Result<()> {
    // This process leaves OpenCL alone, since a loader may change the variables that name drivers.
    let (mut checked, mut unchecked) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        checked.push(cold_and_warm("checked")?);
        unchecked.push(cold_and_warm("unchecked")?);
    }
    println!("{}", checked[0][0].device);
    println!("\nFrom process start to the first result\n");
    println!("| Caches | Unchecked, ms | Launch, ms | Times as long |");
    println!("|--------|--------------:|-----------:|--------------:|");
    for (index, caches) in ["cold", "warm"].into_iter().enumerate() {
        let [checked, unchecked] = [&checked, &unchecked]
            .map(|times| 1e3 * median(times.iter().map(|pair| pair[index].seconds)));
        let ratio = checked / unchecked;
        println!("| {caches:6} | {unchecked:13.1} | {checked:10.1} | {ratio:13.2} |");
    }
    Ok(())
}

fn cold_and_warm(mode: &str) -> Result<[Run; 2]> {
    let caches = env::temp_dir().join(format!("cl-benchmark-guards-{}", process::id()));
    fs::create_dir(&caches).with_context(|| format!("cannot create {}", caches.display()))?;
    let (cold, warm) = (time_child(mode, &caches), time_child(mode, &caches));
    fs::remove_dir_all(&caches)?;
    Ok([cold?, warm?])
}

fn time_child(mode: &str, caches: &Path) -> Result<Run> {
    let mut command = Command::new(env::current_exe()?);
    command
        .args(["--first-result", mode])
        .envs(CACHES.map(|variable| (variable, caches.join(variable))))
        .stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().context("the process has no output")?;
    let line = BufReader::new(stdout).lines().next();
    let seconds = start.elapsed().as_secs_f64();
    let status = child.wait()?;
    ensure!(status.success(), "the timed process failed: {status}");
    let device = line.context("the timed process gave no result")??;
    Ok(Run { device, seconds })
}

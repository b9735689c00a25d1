//! Runs contenders in turns, and prints their times and ratios.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::Result;

/// After this long, a comparison ends as soon as it has had the least number of rounds.
const PATIENCE: Duration = Duration::from_secs(2);
const LEAST_ROUNDS: usize = 5;

/// The environment before OpenCL is loaded: some loaders cut `OCL_ICD_FILENAMES` short in place.
pub static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> =
    LazyLock::new(|| env::vars_os().collect());

/// Does some work once and gives its time. Given `true`, it also checks the result in full.
type Run<'a> = Box<dyn FnMut(bool) -> Result<Duration> + 'a>;

pub struct Contender<'a> {
    name: String,
    run: Run<'a>,
}

impl<'a> Contender<'a> {
    pub fn new(name: &str, run: impl FnMut(bool) -> Result<Duration> + 'a) -> Self {
        Self {
            name: name.to_owned(),
            run: Box::new(run),
        }
    }

    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }
}

/// The mean time of `work` over `count` calls and one of `finish`.
pub fn time(
    count: usize,
    mut work: impl FnMut() -> Result,
    finish: impl FnOnce() -> Result,
) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..count {
        work()?;
    }
    finish()?;
    Ok(start.elapsed() / count as u32)
}

/// Prints each contender against the first, ours. Unless `bytes` is 0, each run moves that many.
pub fn compare(title: &str, rounds: usize, bytes: usize, mut all: Vec<Contender<'_>>) -> Result {
    let count = all.len();
    let mut seconds = vec![Vec::new(); count];
    let mut round = |first: usize, checked: bool| -> Result {
        for index in (first..first + count).map(|turn| turn % count) {
            let Contender { name, run } = &mut all[index];
            let time = run(checked).map_err(|error| format!("{title}, {name}: {error}"))?;
            if !checked {
                seconds[index].push(time.as_secs_f64());
            }
        }
        Ok(())
    };
    // A checked round before warms up, and one after covers what the timed rounds left.
    round(0, true)?;
    let start = Instant::now();
    for first in (0..rounds).take_while(|&done| done < LEAST_ROUNDS || start.elapsed() < PATIENCE) {
        round(first, false)?;
    }
    round(0, true)?;

    println!("{title} ({} rounds)", seconds[0].len());
    for (index, (contender, theirs)) in all.iter().zip(&seconds).enumerate() {
        let [_, median, _] = quartiles(theirs.clone());
        let time = Duration::from_secs_f64(median);
        let mut line = format!("  {:<22}{time:>10.2?}", contender.name);
        if bytes > 0 {
            line += &format!("{:>9.2} GB/s", bytes as f64 / median / 1e9);
        }
        if index > 0 {
            let ratios = theirs.iter().zip(&seconds[0]).map(|(a, b)| a / b);
            let [low, ratio, high] = quartiles(ratios.collect());
            line += &format!("{ratio:>9.2}x ({low:.2}-{high:.2})");
        }
        println!("{line}");
    }
    Ok(())
}

pub fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[((values.len() - 1) * quarter + 2) / 4])
}

/// Runs this program again with `--child` and `arguments`, and gives the numbers that it prints.
pub fn child(arguments: &[&str]) -> Result<Vec<f64>> {
    let mut command = Command::new(env::current_exe()?);
    command.envs(ENVIRONMENT.iter().cloned());
    let output = command.arg("--child").args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let text = String::from_utf8(output.stdout)?;
    let numbers = text.split_whitespace().map(|word| Ok(word.parse()?));
    numbers.collect()
}

/// Whole numbers without a short period, small enough that sums of thousands stay exact.
pub fn pattern(len: usize) -> Vec<f32> {
    let hash = |index: usize| (index as u32).wrapping_mul(0x9e37_79b9) >> 27;
    (0..len).map(|index| (hash(index) + 1) as f32).collect()
}

pub fn check(found: &[f32], expected: impl Fn(usize) -> f32) -> Result {
    let differs = |(index, &found): (usize, &f32)| found != expected(index);
    match found.iter().enumerate().position(differs) {
        Some(index) => {
            let (found, expected) = (found[index], expected(index));
            Err(format!("element {index} is {found}, not {expected}").into())
        }
        None => Ok(()),
    }
}

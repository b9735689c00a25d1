//! Other projects' kernels, and clang as the judge of how we read them.
//!
//! The corpus is every `.cl` file of some Debian packages that clang compiles without options.
//! Where clang or a package is missing, these functions say so and return `None`.

mod clang;
mod metadata;
mod ours;
mod printed;

use std::path::PathBuf;

pub use clang::Clang;
pub use ours::describe;
pub use printed::variants;

/// The packages that hold applications' kernels. `piglit` holds drivers' tests.
pub const APPLICATIONS: [&str; 3] = ["darktable", "ufo-filters-data", "python3-silx"];

/// A file that clang compiles.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Its absolute path.
    pub path: PathBuf,
    /// clang's view of each kernel, sorted, in the form that [`describe`] gives ours.
    pub kernels: Vec<String>,
}

impl Sample {
    /// The file as the front end reads it.
    pub fn parse(&self) -> cl_syntax::Unit {
        let inputs = [cl_syntax::Input::File(self.path.clone())];
        cl_syntax::parse(&inputs, &cl_syntax::Options::default(), &cl_syntax::Disk)
    }
}

/// The files of `package` that clang compiles, sorted.
pub fn samples(package: &str) -> Option<Vec<Sample>> {
    let clang = Clang::find()?;
    let root = cl_packages::package_or_skip(package)?;
    let paths = cl_packages::files(&root, "cl").expect("an unpacked package can be listed");
    let judge = |path: &PathBuf| {
        Some(Sample {
            kernels: clang.kernels(path, &[]).ok()?,
            path: path.clone(),
        })
    };
    Some(in_parallel(&paths, judge).into_iter().flatten().collect())
}

/// The samples of all the [`APPLICATIONS`].
pub fn application_samples() -> Option<Vec<Sample>> {
    let packages: Option<Vec<_>> = APPLICATIONS.into_iter().map(samples).collect();
    Some(packages?.concat())
}

/// Maps `items` on every core, keeping their order.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let chunks = items.chunks(items.len().div_ceil(threads).max(1));
        let workers: Vec<_> = chunks
            .map(|chunk| scope.spawn(|| chunk.iter().map(&map).collect::<Vec<U>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a worker panicked"))
            .collect()
    })
}

//! Fetches Debian packages, so that tests and build scripts can read other projects' kernels.
//!
//! A package is downloaded with `apt-get download` and unpacked under the target directory. It is
//! never installed. Invariant: a package's folder exists only once it is complete.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

/// The folder that `package` is unpacked in, or `None` after saying that its tests are skipped.
///
/// # Panics
///
/// If the package is unavailable and the `CI` variable is set.
pub fn package_or_skip(package: &str) -> Option<PathBuf> {
    unpack(package).map_err(|reason| skip(&reason)).ok()
}

/// Says that a test or a part of a build is skipped, and why.
///
/// # Panics
///
/// If the `CI` variable is set, since nothing may be skipped there.
pub fn skip(reason: &str) {
    assert!(
        env::var_os("CI").is_none(),
        "cannot skip while `CI` is set: {reason}"
    );
    if env::var_os("NUM_JOBS").is_some() && env::var_os("OUT_DIR").is_some() {
        println!("cargo::warning=skipped: {}", reason.replace('\n', " "));
    } else {
        // Unlike `eprintln!`, this is not captured by the test harness.
        let _ = writeln!(io::stderr(), "skipped: {reason}");
    }
}

/// The folder that `package` is unpacked in, or why it cannot be had.
pub fn unpack(package: &str) -> Result<PathBuf, String> {
    let folder = cache().join(package);
    if !folder.is_dir() {
        fetch(package, &folder)
            .map_err(|error| format!("Debian's `{package}` is unavailable: {error}"))?;
    }
    Ok(folder)
}

/// The folder under the target directory that holds the packages, and what is derived from them.
pub fn cache() -> PathBuf {
    // Tests and build scripts run from inside the target directory, which cargo tags.
    let executable = env::current_exe().unwrap_or_default();
    let tagged = executable
        .ancestors()
        .find(|folder| folder.join("CACHEDIR.TAG").is_file());
    let fallback = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../target");
    tagged
        .map_or_else(fallback, Path::to_path_buf)
        .join("debian")
}

/// The files under `folder` whose names end with `.extension`, sorted. Links are not followed.
pub fn files(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() {
            found.extend(files(&path, extension)?);
        } else if kind.is_file() && path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

fn fetch(package: &str, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(cache())?;
    let lock = File::create(cache().join(format!("{package}.lock")))?;
    lock.lock()?;
    if folder.is_dir() {
        return Ok(());
    }

    let scratch = cache().join(format!("{package}.partial"));
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir(&scratch)?;
    run(Command::new("apt-get")
        .args(["download", "--", package])
        .current_dir(&scratch))
    .map_err(|error| {
        io::Error::other(format!(
            "{error} (it needs the lists from `apt-get update`)"
        ))
    })?;
    let archive = files(&scratch, "deb")?
        .pop()
        .ok_or_else(|| io::Error::other("apt-get downloaded nothing"))?;
    run(Command::new("dpkg-deb")
        .arg("-x")
        .arg(archive)
        .arg(scratch.join("root")))?;
    fs::rename(scratch.join("root"), folder)?;
    fs::remove_dir_all(scratch)
}

fn run(command: &mut Command) -> io::Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .output()
        .map_err(|error| io::Error::other(format!("cannot run `{program}`: {error}")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "`{program}` said: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    )))
}

//! What the caller supplies: the inputs, the options and a way to read files.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::source::limits;

/// One piece of the source. The pieces are joined in order.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file: absolute, or relative to [`Options::root`].
    File(PathBuf),
    /// A string in a Rust file.
    Inline {
        /// The Rust file's name, as errors should show it.
        file: String,
        /// The line of the string's first character, from 1.
        line: u32,
        /// The column of the string's first character, from 1.
        column: u32,
        /// The string's value.
        text: String,
    },
}

impl Input {
    /// A string that is the whole of a file called `name`.
    pub fn text(name: &str, text: &str) -> Input {
        Input::Inline {
            file: name.into(),
            line: 1,
            column: 1,
            text: text.into(),
        }
    }
}

/// How to read the source.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder that relative paths start from, and where inline source finds its headers.
    pub root: PathBuf,
    /// Where `#include` looks after the including file's folder.
    pub include_dirs: Vec<PathBuf>,
    /// The language version.
    pub std: Std,
    /// Macros fixed at compile time. The embedded source defines them.
    pub defines: Vec<Define>,
    /// Macros whose value is chosen at run time, each with the one to read the source with. The
    /// embedded source does not define them.
    pub params: Vec<(String, Setting)>,
    /// What the driver defines, where that is known: a macro and its value, or `None` if it is not
    /// defined. An empty value keeps the one that the standard gives the macro.
    pub device_macros: Vec<(String, Option<String>)>,
    /// Whether the device has 32-bit addresses, and so `size_t` is a `uint`.
    pub narrow_addresses: bool,
    /// Whether kernels will be printed from this reading. A signature that no Rust type could match then
    /// costs only its own kernel, and an `#if` on a value that we lack is an error.
    pub is_for_launch: bool,
}

impl Options {
    /// Whether the device is known to have no `double`.
    pub(crate) fn lacks_double(&self) -> bool {
        let mut macros = self.device_macros.iter();
        macros.any(|(name, value)| name == "cl_khr_fp64" && value.is_none())
    }
}

/// The value of a macro that is chosen at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A literal, which may have a sign and brackets.
    Number(String),
    /// One line of OpenCL C.
    Text(String),
    /// Whether it is defined, as 1.
    Flag(bool),
}

/// A macro given as an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    /// Its name.
    pub name: String,
    /// Its replacement text.
    pub value: String,
}

impl Define {
    /// `#define name value`.
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Define {
        Define {
            name: name.into(),
            value: value.into(),
        }
    }
}

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Std {
    /// `CL1.1`
    Cl11 = 110,
    /// `CL1.2`
    #[default]
    Cl12 = 120,
    /// `CL2.0`
    Cl20 = 200,
    /// `CL3.0`
    Cl30 = 300,
    /// `CL3.1`
    Cl31 = 310,
}

impl Std {
    /// Every version, oldest first.
    pub const ALL: [Std; 5] = [Std::Cl11, Std::Cl12, Std::Cl20, Std::Cl30, Std::Cl31];

    /// The version that `-cl-std=` calls `name`. The option has no `CL1.0`, so that is read as
    /// 1.1, which contains it.
    pub fn from_name(name: &str) -> Option<Std> {
        let name = if name == "CL1.0" { "CL1.1" } else { name };
        Std::ALL.into_iter().find(|std| std.name() == name)
    }

    /// Its name after `-cl-std=`.
    pub fn name(self) -> &'static str {
        match self {
            Std::Cl11 => "CL1.1",
            Std::Cl12 => "CL1.2",
            Std::Cl20 => "CL2.0",
            Std::Cl30 => "CL3.0",
            Std::Cl31 => "CL3.1",
        }
    }
}

/// The front end's only way to read a file.
pub trait Includes {
    /// The bytes of the file at `path`.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// A path that is equal for all the names of one file, for `#pragma once`.
    fn identity(&self, path: &Path) -> PathBuf {
        normalize(path)
    }
}

/// Reads the file system.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Includes for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe or a terminal could block for ever.
        if !std::fs::metadata(path)?.is_file() {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                "it is not a regular file",
            ));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?
            .take(limits::FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| normalize(path))
    }
}

/// Files held in memory. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Memory {
    /// Adds a file.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Memory {
        self.0.insert(normalize(path.as_ref()), bytes.into());
        self
    }
}

impl Includes for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0
            .get(&normalize(path))
            .cloned()
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Removes `.` and `folder/..` without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

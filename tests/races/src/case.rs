//! A kernel with one launch, and how it is kept in a folder.
//!
//! Invariant: a case's file holds all that is needed to run it, so a folder can go to another machine.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

/// Starts the line that names the next source file.
const FILE: &str = "//// file ";

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub origin: Origin,
    /// In the notation of [`crate::launch`].
    pub launch: String,
    /// The names and texts of its sources, in the order in which they are joined.
    pub files: Vec<(String, String)>,
}

/// Where a case comes from, and what is known of it without running it.
#[derive(Clone)]
pub enum Origin {
    /// `change` is how a sound kernel was spoiled.
    Random { truth: Truth, change: String },
    /// Another project's kernel, as it is.
    Unchanged,
    /// The unchanged case of this name, without one of its barriers.
    Without(String),
}

/// What is wrong with a random kernel, by the model of its accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    RaceOnOne,
    RaceOnMany,
    /// There is no race, but work-items use different lanes of one vector with no barrier between.
    SharedVector,
    /// A `volatile` load meets an atomic. The sanitizer allows that only beside an exchange.
    VolatileLoad,
    UnsetLocal,
    /// An unset private value decides an index or a branch.
    UnsetDecides,
    /// An unset private value is only stored.
    UnsetStored,
    Sound,
}

impl Truth {
    pub const ALL: [Self; 8] = [
        Self::RaceOnOne,
        Self::RaceOnMany,
        Self::SharedVector,
        Self::VolatileLoad,
        Self::UnsetLocal,
        Self::UnsetDecides,
        Self::UnsetStored,
        Self::Sound,
    ];

    pub fn is_race(self) -> bool {
        matches!(self, Self::RaceOnOne | Self::RaceOnMany)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::RaceOnOne => "a race on one element",
            Self::RaceOnMany => "a race on several",
            Self::SharedVector => "different lanes of one vector",
            Self::VolatileLoad => "a volatile load beside atomics",
            Self::UnsetLocal => "unset local memory",
            Self::UnsetDecides => "an unset value that decides",
            Self::UnsetStored => "an unset value that is stored",
            Self::Sound => "sound",
        }
    }
}

impl Case {
    /// The files of the cases in a folder, in order.
    pub fn paths(folder: &Path) -> Vec<PathBuf> {
        cl_packages::files(folder, "cl").unwrap_or_else(|error| panic!("{folder:?}: {error}"))
    }

    pub fn save(&self, folder: &Path) {
        fs::write(folder.join(format!("{}.cl", self.name)), self.text()).unwrap();
    }

    pub fn text(&self) -> String {
        let origin = match &self.origin {
            Origin::Random { truth, change } => format!("random: {}: {change}", truth.describe()),
            Origin::Unchanged => "unchanged".into(),
            Origin::Without(whole) => format!("without a barrier: {whole}"),
        };
        let mut text = format!("// {origin}\n// {}", self.launch);
        for (name, source) in &self.files {
            write!(text, "\n{FILE}{name}\n{source}").unwrap();
        }
        text
    }

    pub fn load(path: &Path) -> Self {
        let name = path.file_stem().unwrap().to_string_lossy();
        let case = Self::parse(&name, &fs::read_to_string(path).unwrap());
        case.unwrap_or_else(|| panic!("{path:?} is not a recorded case"))
    }

    fn parse(name: &str, text: &str) -> Option<Self> {
        let separator = format!("\n{FILE}");
        let mut parts = text.split(&separator);
        let (origin, launch) = parts.next()?.strip_prefix("// ")?.split_once("\n// ")?;
        let origin = match origin.split(": ").collect::<Vec<_>>()[..] {
            ["random", truth, change] => Origin::Random {
                truth: Truth::ALL.into_iter().find(|one| one.describe() == truth)?,
                change: change.into(),
            },
            ["unchanged"] => Origin::Unchanged,
            ["without a barrier", whole] => Origin::Without(whole.into()),
            _ => return None,
        };
        let files = parts.map(|part| {
            let (name, source) = part.split_once('\n')?;
            Some((name.into(), source.into()))
        });
        Some(Self {
            name: name.into(),
            origin,
            launch: launch.into(),
            files: files.collect::<Option<_>>()?,
        })
    }

    pub fn kernel(&self) -> &str {
        self.launch.split(' ').next().unwrap()
    }
}

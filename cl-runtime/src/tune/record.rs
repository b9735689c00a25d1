//! Remembers a search's winner on disk.
//!
//! The key holds all that is known before a build: the device, its driver, the name, the program's
//! type, the candidates and the tolerance. The program's text and the summary of its outputs are
//! known only after one, so they are part of the value.

use std::any::type_name;
use std::fmt::Debug;
use std::time::Duration;

use super::{Place, Settings};
use crate::device::Device;
use crate::disk_cache::entry::{join, split};
use crate::disk_cache::folder::Folder;
use crate::program::Program;

/// Changes with the layout of an entry, and with what a winner has had to pass.
const FORMAT: &str = "2";

/// Where one search's winner is kept.
pub(super) struct Record {
    folder: Option<Folder>,
    key: Vec<u8>,
    device: Device,
    /// One past the last candidate in each list.
    end: Place,
}

/// What an earlier search found.
pub(super) struct Winner {
    /// Within both lists of candidates.
    pub(super) place: Place,
    pub(super) time: Duration,
    program: Vec<u8>,
    pub(super) summary: Vec<u8>,
}

impl Record {
    pub(super) fn new<G>(settings: &Settings, params: &[impl Debug]) -> Self {
        let Settings {
            queue,
            name,
            groups,
            tolerance,
            ..
        } = settings;
        let device = queue.device();
        let key = join([
            FORMAT,
            device.platform().name(),
            device.platform().version_text(),
            device.name(),
            device.driver_version(),
            // A sub-device has its parent's name.
            &device.compute_units().to_string(),
            name,
            type_name::<G>(),
            &format!("{params:?} {groups:?} {tolerance:?}"),
            // What is fastest under the sanitizer need not be so without it.
            &queue.context().is_sanitizing().to_string(),
        ]);
        Self {
            folder: queue
                .context()
                .cache_folder()
                .map(|root| Folder::new(&root, "tuning")),
            key,
            device: device.clone(),
            end: Place {
                param: params.len(),
                group: groups.len(),
            },
        }
    }

    pub(super) fn load(&self) -> Option<Winner> {
        let value = self.folder.as_ref()?.load(&self.key)?;
        let [param, group, nanos, program, summary] = split(&value)?[..] else {
            return None;
        };
        let number = |bytes: &[u8]| Some(u64::from_le_bytes(bytes.try_into().ok()?));
        let index = |bytes, end| {
            usize::try_from(number(bytes)?)
                .ok()
                .filter(|&index| index < end)
        };
        Some(Winner {
            place: Place {
                param: index(param, self.end.param)?,
                group: index(group, self.end.group)?,
            },
            time: Duration::from_nanos(number(nanos)?),
            program: program.to_vec(),
            summary: summary.to_vec(),
        })
    }

    /// Whether `winner` was timed with the source and options of `program`.
    pub(super) fn is_current(&self, winner: &Winner, program: &Program) -> bool {
        winner.program == self.identify(program)
    }

    /// A failure only costs another search next time.
    pub(super) fn store(&self, place: Place, time: Duration, program: &Program, summary: &str) {
        let Some(folder) = &self.folder else { return };
        let [param, group, nanos] = [
            place.param as u64,
            place.group as u64,
            time.as_nanos() as u64,
        ]
        .map(u64::to_le_bytes);
        let (program, summary) = (self.identify(program), summary.as_bytes());
        let value = || Ok(join([&param[..], &group, &nanos, &program, summary]));
        if let Err(error) = folder.store(&self.key, value) {
            tracing::warn!(%error, "the winner of tuning is not remembered");
        }
    }

    fn identify(&self, program: &Program) -> Vec<u8> {
        let parts = [
            program.source().ok().flatten(),
            program.build_flags(&self.device).ok(),
        ];
        join(parts.map(Option::unwrap_or_default))
    }
}

//! A bounded folder of entries that only the user can write.
//!
//! Invariant: an entry appears whole, by a rename, so processes need no lock. Nothing is read from
//! a folder or a file that another user could have written, since entries are loaded as code.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use super::entry::{decode, encode, hash};

const MOST_BYTES: u64 = 256 << 20;

/// Bounds the time that each store takes to look for entries to remove.
const MOST_ENTRIES: usize = 1024;

/// An entry that is used is marked as recent at most this often, since that is a write.
const REFRESH: Duration = Duration::from_secs(3600);

/// The extensions of our files. No others are ever removed.
const ENTRY: &str = "entry";
const PARTIAL: &str = "partial";

pub(crate) struct Folder {
    path: PathBuf,
    most_bytes: u64,
    most_entries: usize,
}

impl Folder {
    /// The folder `name` under `root`. Both are made by the first store.
    pub(crate) fn new(root: &Path, name: &str) -> Self {
        Self {
            path: root.join(name),
            most_bytes: MOST_BYTES,
            most_entries: MOST_ENTRIES,
        }
    }

    pub(crate) fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        if !is_private(&fs::metadata(&self.path).ok()?) {
            return None;
        }
        let mut file = File::open(self.path_of(key)).ok()?;
        let metadata = file.metadata().ok()?;
        if !is_private(&metadata) || metadata.len() > self.most_bytes {
            return None;
        }
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        if modified(&metadata).elapsed().is_ok_and(|age| age > REFRESH) {
            let _ = file.set_modified(SystemTime::now());
        }
        decode(&bytes, key).map(<[u8]>::to_vec)
    }

    /// Stores what `value` gives, which is not asked for unless the folder can be written.
    pub(crate) fn store(
        &self,
        key: &[u8],
        value: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<()> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.create()?;
        let path = self.path_of(key);
        // Processes in different containers can have one id.
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (process, count) = (process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let partial =
            path.with_extension(format!("{process}-{count}-{}.{PARTIAL}", time.as_nanos()));

        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&partial)?;
        let written = value().and_then(|value| {
            let bytes = encode(key, &value);
            if bytes.len() as u64 > self.most_bytes {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            file.write_all(&bytes)?;
            drop(file);
            fs::rename(&partial, &path)
        });
        if written.is_err() {
            let _ = fs::remove_file(&partial);
        }
        written.and_then(|()| self.evict())
    }

    fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)?;
        if !is_private(&fs::metadata(&self.path)?) {
            let message = format!("{} is not private to this user", self.path.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
        }
        Ok(())
    }

    /// Removes the files that were used longest ago, until the rest are within bounds.
    fn evict(&self) -> io::Result<()> {
        let is_ours = |path: &Path| {
            path.extension()
                .is_some_and(|end| end == ENTRY || end == PARTIAL)
        };
        let mut files: Vec<_> = fs::read_dir(&self.path)?
            .flatten()
            .filter_map(|file| Some((file.metadata().ok()?, file.path())))
            .filter(|(_, path)| is_ours(path))
            .collect();
        files.sort_by_key(|(metadata, _)| modified(metadata));
        let mut bytes = 0;
        for (newer, (metadata, path)) in files.iter().rev().enumerate() {
            bytes = metadata.len().saturating_add(bytes);
            if bytes > self.most_bytes || newer >= self.most_entries {
                // Another process may be removing it too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn path_of(&self, key: &[u8]) -> PathBuf {
        self.path.join(format!("{:016x}.{ENTRY}", hash(key)))
    }
}

fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o077 == 0
}

/// Windows gives a user's profile an access list that shuts others out, and files inherit it.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A folder with room for three entries of 1,000 bytes, removed on drop.
    struct Scratch(Folder);

    impl Scratch {
        fn new(test: &str) -> Self {
            let name = format!("cl-runtime-{test}-{}", process::id());
            Self(Folder {
                most_bytes: 3500,
                most_entries: 5,
                ..Folder::new(&std::env::temp_dir(), &name)
            })
        }

        /// Stores an entry as if that was done `hours` ago.
        fn store(&self, key: u8, bytes: usize, hours: u32) {
            self.0.store(&[key], || Ok(vec![key; bytes])).unwrap();
            let file = File::options().write(true).open(self.0.path_of(&[key]));
            let time = SystemTime::now() - REFRESH * hours;
            file.unwrap().set_modified(time).unwrap();
        }

        fn keys(&self) -> Vec<u8> {
            (0..10)
                .filter(|&key| self.0.path_of(&[key]).exists())
                .collect()
        }
    }

    impl Drop for Scratch {
        fn drop(&mut self) {
            let _ = fs::remove_dir_all(&self.0.path);
        }
    }

    #[test]
    fn the_entry_that_was_used_longest_ago_makes_room() {
        let scratch = Scratch::new("bytes");
        for key in 0..3 {
            scratch.store(key, 1000, 9 - u32::from(key));
        }
        assert_eq!(scratch.0.load(&[0]), Some(vec![0; 1000]));
        scratch.store(3, 1000, 0);
        assert_eq!(scratch.keys(), [0, 2, 3]);
    }

    #[test]
    fn small_entries_are_bounded_in_number_and_other_files_are_left() {
        let scratch = Scratch::new("count");
        scratch.0.create().unwrap();
        fs::write(scratch.0.path.join("notes.txt"), [0; 9000]).unwrap();
        for key in 0..10 {
            scratch.store(key, 1, 20 - u32::from(key));
        }
        assert_eq!(scratch.keys(), [5, 6, 7, 8, 9]);
        assert!(scratch.0.path.join("notes.txt").exists());
    }

    #[test]
    fn a_store_that_fails_leaves_what_was_there() {
        let scratch = Scratch::new("failure");
        scratch.store(1, 10, 0);
        let full = || Err(io::ErrorKind::StorageFull.into());
        assert!(scratch.0.store(&[1], full).is_err());
        assert!(scratch.0.store(&[1], || Ok(vec![0; 4000])).is_err());
        assert_eq!(scratch.0.load(&[1]), Some(vec![1; 10]));
        assert_eq!(fs::read_dir(&scratch.0.path).unwrap().count(), 1);
    }
}

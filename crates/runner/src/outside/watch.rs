//! The files and packages that a function has used so far, none of which may change under it.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use survlab_io::digest_of;

use super::Sources;
use super::launch::Launch;
use super::system;
use crate::digest::Digest;

/// What is read from these is the machine's state, and no input of a method.
const SYSTEM: [&str; 6] = ["/dev", "/proc", "/sys", "/etc", "/usr/share", "/usr/lib"];

/// When a file last changed in any way, and its length.
type Stamp = (SystemTime, u64);

struct Seen {
    digest: u128,
    /// When it last had that digest; `None` until it is first looked at.
    stamp: Option<Stamp>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The study names it, so that its digest is in the cells' keys.
    Declared,
    Source,
    /// It changed during the call that first read it: by an edit, or by a program that the
    /// function runs. The call is repeated, which tells the two apart.
    Undecided,
    /// The function's own output.
    Scratch,
}

/// The moment at which a call began.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub time: SystemTime,
    pub revision: u64,
}

pub(super) struct Watch {
    /// The function's folder, with no links in its path.
    folder: PathBuf,
    files: HashMap<PathBuf, Seen>,
    /// The files of `depends`, which may be read in ways that a worker cannot see.
    depends: Vec<PathBuf>,
    pub sources: Sources,
    /// Counts the times that a file was found touched, which spoils every call under way.
    pub revision: u64,
}

impl Watch {
    pub fn new(launch: &Launch) -> Self {
        let declared = |(path, digest): &(PathBuf, u128)| {
            let seen = Seen {
                digest: *digest,
                stamp: None,
                kind: Kind::Declared,
            };
            (path.clone(), seen)
        };
        Self {
            folder: launch.folder().to_owned(),
            files: launch.files.iter().map(declared).collect(),
            depends: Vec::from_iter(launch.files[1..].iter().map(|it| it.0.clone())),
            sources: Sources::default(),
            revision: 0,
        }
    }

    /// The digest that the file called `name` in [`Sources`] has now.
    pub fn digest_now(&self, name: &str) -> String {
        digest(&self.folder.join(name)).map_or(Sources::ABSENT.into(), hex)
    }

    /// Adds what a call used, and says whether the call stands: no file was touched meanwhile.
    ///
    /// # Errors
    /// What has changed since an earlier call.
    pub fn admit(&mut self, start: Start, read: &[String], used: Sources) -> Result<bool, String> {
        self.add(&used)?;
        let is_local = |path: &PathBuf| {
            let is_cache = path.components().any(|it| it.as_os_str() == ".cache");
            let is_system = is_cache || SYSTEM.iter().any(|it| path.starts_with(it));
            path.starts_with(&self.folder) || !is_system
        };
        let read = read.iter().map(PathBuf::from).filter(is_local);
        let paths = Vec::from_iter(read.chain(self.depends.iter().cloned()));
        for path in &paths {
            self.look_at(path, start)?;
        }
        if self.revision != start.revision {
            return Ok(false);
        }
        let mut found = Sources::default();
        for path in &paths {
            if let Some(seen) = self.files.get_mut(path)
                && matches!(seen.kind, Kind::Source | Kind::Undecided)
            {
                seen.kind = Kind::Source;
                found
                    .files
                    .insert(name(&self.folder, path), hex(seen.digest));
            }
        }
        self.add(&found).map(|()| true)
    }

    /// # Errors
    /// What differs between `used` and the sources so far.
    pub fn add(&mut self, used: &Sources) -> Result<(), String> {
        // The short list goes first, since this runs for every call.
        if !used.changes(&self.sources).is_empty() {
            return Err(self.sources.changes(used).join(", "));
        }
        self.sources.extend(used);
        Ok(())
    }

    fn look_at(&mut self, path: &Path, start: Start) -> Result<(), String> {
        let stamp = stamp(path);
        let is_recent = stamp.is_some_and(|(changed, _)| changed >= start.time);
        let Some(seen) = self.files.get_mut(path) else {
            if let Some(digest) = stamp.and_then(|_| digest(path)) {
                let kind = if is_recent {
                    Kind::Undecided
                } else {
                    Kind::Source
                };
                self.files.insert(
                    path.to_owned(),
                    Seen {
                        digest,
                        stamp,
                        kind,
                    },
                );
                self.revision += u64::from(is_recent);
            }
            return Ok(());
        };
        match seen.kind {
            _ if stamp.is_some() && stamp == seen.stamp => {}
            Kind::Undecided | Kind::Scratch => seen.kind = Kind::Scratch,
            _ if digest(path) != Some(seen.digest) => {
                return Err(format!("{} changed", name(&self.folder, path)));
            }
            // It may have held something else in between.
            _ => {
                self.revision += u64::from(is_recent || seen.stamp.is_some());
                seen.stamp = stamp;
            }
        }
        Ok(())
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = std::fs::metadata(path).ok().filter(|it| it.is_file())?;
    Some((system::changed(&file), file.len()))
}

fn digest(path: &Path) -> Option<u128> {
    stamp(path).and_then(|_| File::open(path).and_then(digest_of).ok())
}

fn hex(digest: u128) -> String {
    Digest(digest).to_string()
}

/// `path` from `folder`, so that they can be moved together, unless they share only the root.
fn name(folder: &Path, path: &Path) -> String {
    let shared = folder.ancestors().enumerate().find_map(|(up, ancestor)| {
        let below = path.strip_prefix(ancestor).ok()?;
        let ups = std::iter::repeat_n(Component::ParentDir, up);
        (up == 0 || ancestor.parent().is_some()).then(|| ups.chain(below.components()).collect())
    });
    shared.unwrap_or(path.to_owned()).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_from_the_functions_folder_if_they_could_move_together() {
        let named = |path| name(Path::new("/home/me/study"), Path::new(path));
        assert_eq!(named("/home/me/study/./R/a.R"), "R/a.R");
        assert_eq!(named("/home/me/study/../a.R"), "../a.R");
        assert_eq!(named("/home/me/common/a.R"), "../common/a.R");
        assert_eq!(named("/data/a.csv"), "/data/a.csv");
    }
}

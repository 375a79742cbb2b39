//! The files and packages that a function has used so far, none of which may change under it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use survlab_io::digest_of;

use super::Sources;
use super::launch::Launch;
use super::system;
use crate::digest::Digest;

/// What is read from these folders is the machine's state, and no input of a method.
static SYSTEM: LazyLock<Vec<PathBuf>> = LazyLock::new(system::system_folders);

/// When a file last changed in any way, and its length.
type Stamp = (SystemTime, u64);

/// A folder and an extension, since a function's own files often have a new name in each call.
type Sort = (Option<PathBuf>, Option<OsString>);

struct Seen {
    digest: u128,
    /// The file's stamp when it was last found to have `digest`; `None` until it is first looked at.
    stamp: Option<Stamp>,
    /// The revision at which the file was last found touched, which spoils the calls under way.
    touched: u64,
    /// Whether the study names the file, so that its digest is in the cells' keys.
    is_declared: bool,
}

/// A file that changed during the call that first read it: by an edit, or because the function or
/// a program that it runs writes it. The call is repeated, which tells the two apart.
struct Suspect {
    path: PathBuf,
    stamp: Stamp,
    revision: u64,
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
    suspects: HashMap<Sort, Suspect>,
    /// The function's own output.
    scratch: HashSet<PathBuf>,
    /// The files of `depends`, which may be read in ways that a worker cannot see.
    depends: Vec<PathBuf>,
    pub sources: Sources,
    /// Counts the times that a file was found touched.
    pub revision: u64,
}

impl Watch {
    pub fn new(launch: &Launch) -> Self {
        let declared = |(path, digest): &(PathBuf, u128)| {
            let seen = Seen {
                digest: *digest,
                stamp: None,
                touched: 0,
                is_declared: true,
            };
            (path.clone(), seen)
        };
        Self {
            folder: launch.folder().to_owned(),
            files: launch.files.iter().map(declared).collect(),
            depends: Vec::from_iter(launch.files[1..].iter().map(|it| it.0.clone())),
            suspects: HashMap::new(),
            scratch: HashSet::new(),
            sources: Sources::default(),
            revision: 0,
        }
    }

    /// The digest that the file called `name` in [`Sources`] has now.
    pub fn digest_now(&self, name: &str) -> String {
        digest(&self.folder.join(name)).map_or(Sources::ABSENT.into(), hex)
    }

    /// Whether `path` may be an input of a method.
    pub fn is_local(&self, path: &Path) -> bool {
        let is_cache = path.components().any(|it| it.as_os_str() == ".cache");
        let is_system = is_cache || SYSTEM.iter().any(|it| path.starts_with(it));
        path.starts_with(&self.folder) || !is_system
    }

    /// Forgets all that the function has used, but not which files are the function's own output.
    pub fn forget(&mut self) {
        self.files.retain(|_, it| it.is_declared);
        self.sources = Sources::default();
    }

    /// Adds what a call used, and says whether the call is valid: none of its files was touched meanwhile.
    ///
    /// # Errors
    /// What has changed since an earlier call.
    pub fn admit(&mut self, start: Start, read: &[String], used: Sources) -> Result<bool, String> {
        self.add(&used)?;
        let read = read.iter().map(PathBuf::from);
        let read = read.filter(|path| self.is_local(path));
        let paths = Vec::from_iter(read.chain(self.depends.clone()));
        let (mut stands, mut found) = (true, Sources::default());
        for path in &paths {
            stands &= match self.files.contains_key(path) {
                true => self.look_again(path, start)?,
                false => self.look_first(path, start),
            };
            if let Some(seen) = self.files.get(path).filter(|it| !it.is_declared) {
                found
                    .files
                    .insert(name(&self.folder, path), hex(seen.digest));
            }
        }
        self.add(&found).map(|()| stands)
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

    /// Records a file that is not yet a source, and says whether the call that read it is valid.
    fn look_first(&mut self, path: &Path, start: Start) -> bool {
        let Some(stamp) = stamp(path).filter(|_| !self.scratch.contains(path)) else {
            return true;
        };
        let sort = sort(path);
        let suspect = self
            .suspects
            .get(&sort)
            .filter(|it| it.revision <= start.revision);
        let is_cleared = suspect.is_some_and(|it| it.path == path && it.stamp == stamp);
        let touched = suspect.map_or(0, |it| it.revision);
        if is_cleared {
            self.suspects.remove(&sort);
        } else if stamp.0 >= start.time && suspect.is_some() {
            self.scratch.insert(path.to_owned());
            return true;
        } else if stamp.0 >= start.time {
            self.revision += 1;
            let (path, revision) = (path.to_owned(), self.revision);
            self.suspects.entry(sort).or_insert(Suspect {
                path,
                stamp,
                revision,
            });
            return false;
        }
        // Calls that began before it was suspected may have read something else.
        let seen = |digest| Seen {
            digest,
            stamp: Some(stamp),
            touched,
            is_declared: false,
        };
        self.files
            .extend(digest(path).map(|it| (path.to_owned(), seen(it))));
        true
    }

    /// Checks that a known source is unchanged, and says whether the call that read it is valid.
    fn look_again(&mut self, path: &Path, start: Start) -> Result<bool, String> {
        let (stamp, seen) = (stamp(path), self.files.get_mut(path).expect("it is known"));
        if stamp.is_none() || stamp != seen.stamp {
            if digest(path) != Some(seen.digest) {
                return Err(format!("{} changed", name(&self.folder, path)));
            }
            // It may have held something else in between.
            if seen.stamp.is_some() || stamp.is_some_and(|it| it.0 >= start.time) {
                self.revision += 1;
                seen.touched = self.revision;
            }
            seen.stamp = stamp;
        }
        Ok(seen.touched <= start.revision)
    }
}

fn sort(path: &Path) -> Sort {
    (
        path.parent().map(Into::into),
        path.extension().map(Into::into),
    )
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

/// `path` from `folder`, so that they can be moved together, unless they share only the root or it
/// is the user's own profile. Folders are separated by `/` on every platform.
fn name(folder: &Path, path: &Path) -> String {
    let is_profile = std::env::home_dir().is_some_and(|home| path == home.join(".Rprofile"));
    let shared = folder.ancestors().enumerate().find_map(|(up, ancestor)| {
        let below = path.strip_prefix(ancestor).ok()?;
        let ups = std::iter::repeat_n(Component::ParentDir, up);
        (up == 0 || ancestor.parent().is_some()).then(|| ups.chain(below.components()).collect())
    });
    let named = shared.filter(|_| !is_profile).unwrap_or(path.to_owned());
    named.to_string_lossy().replace(MAIN_SEPARATOR, "/")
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

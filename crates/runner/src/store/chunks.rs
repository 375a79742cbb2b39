//! The chunk files of a folder: `chunks/<cell>/<first>-<last>.chunk`.
//!
//! A file appears whole, and any two that hold a replication hold the same values for it. So
//! writers need no lock, and overlapping chunks do no harm.

use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Ranges;
use super::chunk::{Chunk, chunk_name};
use crate::Error;
use crate::digest::CellKey;
use crate::simulator::Outcome;

/// What a cell has of the replications asked about.
#[derive(Debug, Default)]
pub(crate) struct Holdings {
    /// Those in sound chunks.
    pub held: Ranges,
    /// Those of `held` whose fit failed.
    pub failed: Ranges,
    pub damaged: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) struct Chunks(PathBuf);

impl Chunks {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("chunks"))
    }

    /// Stores the outcomes of the replications from `first` on.
    pub fn write(&self, cell: CellKey, first: u32, outcomes: Vec<Outcome>) -> Result<(), Error> {
        let reps = first..first + outcomes.len() as u32;
        let path = self.0.join(chunk_name(cell, &reps) + ".chunk");
        survlab_io::write_atomically(&path, &Chunk::encode(cell, &reps, outcomes))
            .map_err(Error::io("write", &path))
    }

    /// Verifies every chunk that has some of `wanted`.
    pub fn survey(&self, cell: CellKey, wanted: &Ranges) -> Result<Holdings, Error> {
        let (mut held, mut failed, mut damaged) = (Vec::new(), Vec::new(), Vec::new());
        for (reps, path) in self.list(cell, wanted)? {
            match Chunk::failures(cell, &reps, &read(&path)?) {
                Some(failures) => {
                    held.push(reps);
                    failed.extend(failures.into_iter().map(|rep| rep..rep + 1));
                }
                None => damaged.push(path),
            }
        }
        Ok(Holdings {
            held: Ranges::from_iter(held).within(wanted),
            failed: Ranges::from_iter(failed).within(wanted),
            damaged,
        })
    }

    /// Passes each replication of `wanted` to `visit` once, in order, with its chunk's names.
    /// A survey must have found them all.
    pub fn visit(
        &self,
        cell: CellKey,
        wanted: &Ranges,
        mut visit: impl FnMut(&[String], Outcome<usize>),
    ) -> Result<(), Error> {
        let (mut next, mut visited) = (0, 0);
        for (reps, path) in self.list(cell, wanted)? {
            let Some(chunk) = Chunk::decode(cell, &reps, &read(&path)?) else {
                continue;
            };
            for (rep, outcome) in reps.zip(chunk.outcomes) {
                if rep >= next && wanted.contains(rep) {
                    visit(&chunk.names, outcome);
                    (next, visited) = (rep + 1, visited + 1);
                }
            }
        }
        if visited == wanted.count() {
            return Ok(());
        }
        let changed = io::Error::other("chunks were removed meanwhile; run the study again");
        Err(Error::io("read", &self.0.join(cell.to_string()))(changed))
    }

    /// The files whose names say that they have some of `wanted`, by first replication.
    fn list(&self, cell: CellKey, wanted: &Ranges) -> Result<Vec<(Range<u32>, PathBuf)>, Error> {
        let folder = self.0.join(cell.to_string());
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io("read", &folder))?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry.map_err(Error::io("read", &folder))?.path();
            let reps = range_in_name(&path).filter(|reps| wanted.overlaps(reps));
            files.extend(reps.map(|reps| (reps, path)));
        }
        files.sort_by_key(|(reps, _)| reps.start);
        Ok(files)
    }
}

fn range_in_name(path: &Path) -> Option<Range<u32>> {
    let name = path.file_name()?.to_str()?.strip_suffix(".chunk")?;
    let (first, last) = name.split_once('-')?;
    Some(first.parse::<u32>().ok()?.checked_sub(1)?..last.parse().ok()?)
}

/// A file that another run has just removed as damaged reads as empty, and so as damaged.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.map_err(Error::io("read", path)),
    }
}

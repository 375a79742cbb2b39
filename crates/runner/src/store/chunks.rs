//! The chunk files of a folder: `chunks/<cell>/<first>-<last>-<digest>.chunk`.
//!
//! A file appears whole and never changes, and is removed only once another holds all that was
//! sound in it. So writers need no lock, and a reader that misses a file looks again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use survlab_io::UnfinishedFile;
use xxhash_rust::xxh3::Xxh3;

use super::block::{Block, Head, LENGTHS, Unsaved};
use super::editions::Editions;
use super::{Holdings, Ranges};
use crate::digest::{CellKey, Digest};
use crate::{Error, Observer};

/// A writer replaces its last file by a longer one until it has this size, so that a run that
/// saves often leaves few files.
const WORTH_A_FILE: u64 = 256 << 10;

pub(crate) struct Chunks {
    path: PathBuf,
    pub editions: Editions,
    /// The lists of sources that have been found sound.
    sound_lists: Mutex<HashSet<Digest>>,
}

#[derive(Clone, Debug)]
pub(crate) struct ChunkFile {
    pub path: PathBuf,
    cell: CellKey,
    /// The range from the file's first replication to its last.
    span: Range<u32>,
    is_format_1: bool,
}

impl Chunks {
    pub fn of(folder: &Path) -> Self {
        Self {
            path: folder.join("chunks"),
            editions: Editions::of(folder),
            sound_lists: Mutex::default(),
        }
    }

    /// Whether a run has begun to store fits.
    pub fn exist(&self) -> bool {
        self.path.is_dir()
    }

    /// Stores `fits`, which came from the lists `sources`. `last` is this writer's last file of
    /// the cell.
    pub fn save(
        &self,
        cell: CellKey,
        fits: Unsaved,
        sources: &[Digest],
        last: &mut Option<ChunkFile>,
    ) -> Result<(), Error> {
        let is_small = |it: &ChunkFile| it.bytes().is_some_and(|it| it < WORTH_A_FILE);
        let replaced = last.take().filter(is_small);
        let mut blocks = Vec::new();
        if let Some(file) = &replaced {
            // If `survlab tables` has merged it meanwhile, its blocks are safe there.
            match file.scan(&file.span.clone().into(), |_, block| blocks.push(block)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                scanned => drop(scanned.map_err(Error::io("read", &file.path))?),
            }
        }
        let blocks = blocks.into_iter().chain(fits.into_blocks(cell, sources));
        *last = self.replace(cell, replaced.as_slice(), blocks.map(Ok))?;
        Ok(())
    }

    /// Verifies every block that has some of `wanted`.
    pub fn survey(&self, cell: CellKey, wanted: &Ranges) -> Result<Holdings<'_>, Error> {
        Holdings::survey(self, cell, wanted)
    }

    /// Puts all that is sound in a cell into one file.
    pub fn merge(&self, cell: CellKey) -> Result<(), Error> {
        let holdings = self.survey(cell, &(0..u32::MAX).into())?;
        let merged = self.replace(cell, holdings.files(), holdings.blocks());
        match merged {
            // Another process has merged or extended one of the files.
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => Ok(()),
            merged => merged.map(drop),
        }
    }

    /// Leaves one file in each cell, those of earlier forms of the study included. Copying takes
    /// time, so it can spare a cell whose files are large on average, and do not repeat each other.
    pub fn merge_all(&self, spares_large: bool, observer: &dyn Observer) -> Result<(), Error> {
        self.cells().par_iter().try_for_each(|&cell| {
            observer.go_on()?;
            survlab_io::remove_abandoned(&self.folder(cell));
            let mut files = self.list(cell)?;
            files.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
            let are_apart = files.is_sorted_by(|a, b| a.span.end < b.span.end);
            let bytes = || files.iter().filter_map(ChunkFile::bytes).sum::<u64>();
            let are_large = || bytes() >= WORTH_A_FILE * files.len() as u64;
            match files.len() <= 1 || (spares_large && are_apart && are_large()) {
                true => Ok(()),
                false => self.merge(cell),
            }
        })
    }

    /// The names of a cell's files, which follow from their content.
    pub(super) fn names(&self, cell: CellKey) -> Result<Vec<String>, Error> {
        let name = |it: &ChunkFile| Some(it.path.file_name()?.display().to_string());
        let mut names = Vec::from_iter(self.list(cell)?.iter().filter_map(name));
        names.sort();
        Ok(names)
    }

    pub(super) fn has_cells(&self) -> bool {
        !self.cells().is_empty()
    }

    /// Whether the lists of sources that a block names are still there to be checked.
    pub(super) fn has_sources(&self, head: &Head) -> bool {
        head.sources.iter().all(|&list| {
            let mut sound = crate::locked(&self.sound_lists);
            sound.contains(&list) || (self.editions.has(list) && sound.insert(list))
        })
    }

    pub(super) fn folder(&self, cell: CellKey) -> PathBuf {
        self.path.join(cell.to_string())
    }

    pub(super) fn list(&self, cell: CellKey) -> Result<Vec<ChunkFile>, Error> {
        let folder = self.folder(cell);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        let entries = entries.map_err(Error::io("read", &folder))?.into_iter();
        Ok(entries
            .filter_map(|it| ChunkFile::at(cell, it.path()))
            .collect())
    }

    fn cells(&self) -> Vec<CellKey> {
        let cell = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok();
            CellKey::try_from(name.filter(|it| it.len() == 32 && entry.path().is_dir())?).ok()
        };
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter_map(cell).collect()
    }

    /// Writes `blocks` as one file, if there are any, and then removes `old`.
    fn replace(
        &self,
        cell: CellKey,
        old: &[ChunkFile],
        blocks: impl Iterator<Item = io::Result<Block>>,
    ) -> Result<Option<ChunkFile>, Error> {
        let folder = self.folder(cell);
        let write = || {
            let file = UnfinishedFile::create_in(&folder)?;
            let mut out = BufWriter::with_capacity(1 << 16, file.file());
            let (mut hash, mut first, mut last) = (Xxh3::new(), u32::MAX, 0);
            for block in blocks {
                let Block { head, bytes } = block?;
                out.write_all(&bytes)?;
                hash.update(&bytes);
                let span = head.reps.span();
                (first, last) = (first.min(span.start + 1), last.max(span.end));
            }
            out.into_inner()?;
            let path = folder.join(format!("{first}-{last}-{:016x}.chunk", hash.digest()));
            match first <= last {
                true => file.finish(&path).map(|()| ChunkFile::at(cell, path)),
                false => Ok(None),
            }
        };
        let new = write().map_err(Error::io("write in", &folder))?;
        for file in old
            .iter()
            .filter(|old| new.iter().all(|new| new.path != old.path))
        {
            // Another process may have removed it first, and one that stays does no harm.
            fs::remove_file(&file.path).ok();
        }
        Ok(new)
    }
}

impl ChunkFile {
    fn at(cell: CellKey, path: PathBuf) -> Option<Self> {
        let mut parts = path
            .file_name()?
            .to_str()?
            .strip_suffix(".chunk")?
            .splitn(3, '-');
        let [first, last] = [(); 2].map(|()| parts.next()?.parse::<u32>().ok());
        let digest = parts.next().map(|it| u64::from_str_radix(it, 16));
        Some(Self {
            cell,
            span: first?.checked_sub(1)?..last?,
            is_format_1: digest.transpose().ok()?.is_none(),
            path,
        })
    }

    fn bytes(&self) -> Option<u64> {
        Some(self.path.metadata().ok()?.len())
    }

    pub(super) fn may_hold(&self, wanted: &Ranges) -> bool {
        wanted.overlaps(&self.span)
    }

    /// Gives `found` each sound block that has some of `wanted`, with its place in the file, and
    /// says whether no damage was seen.
    pub(super) fn scan(
        &self,
        wanted: &Ranges,
        mut found: impl FnMut(Range<u64>, Block),
    ) -> io::Result<bool> {
        let file = File::open(&self.path)?;
        let length = file.metadata()?.len();
        let is_all_wanted = Ranges::from(self.span.clone()).without(wanted).is_empty();
        let (mut start, mut is_sound) = (0, length > 0);
        while start < length {
            let mut end = length;
            if !self.is_format_1 {
                let lengths = read(&file, start..length.min(start + LENGTHS as u64))?;
                let extent = lengths.first_chunk().map(Block::extent);
                let Some((body, size)) = extent.filter(|it| start + it.1 as u64 <= length) else {
                    return Ok(false);
                };
                end = start + size as u64;
                if !is_all_wanted {
                    let head = read(&file, start + LENGTHS as u64..start + body as u64)?;
                    let reps = postcard::from_bytes::<Ranges>(&head);
                    if reps.is_ok_and(|reps| !wanted.overlaps(&reps.span())) {
                        start = end;
                        continue;
                    }
                }
            }
            match self.block(&file, start..end)? {
                Some(block) => found(start..end, block),
                None => is_sound = false,
            }
            start = end;
        }
        Ok(is_sound)
    }

    /// The block at `place` in this file, which is open as `file`, unless it is damaged.
    pub(super) fn block(&self, file: &File, place: Range<u64>) -> io::Result<Option<Block>> {
        let bytes = read(file, place)?;
        Ok(match self.is_format_1 {
            true => Block::from_format_1(self.cell, &self.span, &bytes),
            false => Block::decode(self.cell, bytes),
        })
    }
}

fn read(mut file: &File, place: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (place.end - place.start) as usize];
    file.seek(SeekFrom::Start(place.start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

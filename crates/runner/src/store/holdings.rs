//! What a cell's chunks hold, and where.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::PathBuf;

use super::block::Block;
use super::{ChunkFile, Chunks, Ranges};
use crate::Error;
use crate::digest::{CellKey, Digest};
use crate::simulator::Outcome;

/// How often a cell is surveyed, if other processes keep replacing its files.
const TRIES: usize = 20;
/// The errors of a file that has been removed, here or on another client of NFS.
const GONE: [ErrorKind; 2] = [ErrorKind::NotFound, ErrorKind::StaleNetworkFileHandle];

/// The outcomes of one block, by replication.
pub(crate) type Outcomes<'a> = dyn Iterator<Item = (u32, Outcome<usize>)> + 'a;

/// What a cell has of the replications asked about.
pub(crate) struct Holdings<'a> {
    /// The replications that are in sound blocks.
    pub held: Ranges,
    /// The replications of `held` whose fit failed.
    pub failed: Ranges,
    pub damaged: Vec<PathBuf>,
    /// One of the lists of sources that its blocks name for the cell's last user's function.
    pub source_list: Option<Digest>,
    chunks: &'a Chunks,
    cell: CellKey,
    files: Vec<ChunkFile>,
    /// The pieces, in order of their first replication.
    pieces: Vec<Piece>,
}

/// A block, and the replications that are taken from it.
struct Piece {
    file: usize,
    place: Range<u64>,
    reps: Ranges,
    failed: Ranges,
    /// The end of the replications of this piece and all before it.
    reach: u32,
}

impl<'a> Holdings<'a> {
    pub(super) fn survey(
        chunks: &'a Chunks,
        cell: CellKey,
        wanted: &Ranges,
    ) -> Result<Self, Error> {
        let mut tries = 1;
        loop {
            let mut files = chunks.list(cell)?;
            files.retain(|file| file.may_hold(wanted));
            match Self::scan(chunks, cell, files, wanted) {
                Err(error) if GONE.contains(&error.kind()) && tries < TRIES => tries += 1,
                scanned => return scanned.map_err(Error::io("read", &chunks.folder(cell))),
            }
        }
    }

    fn scan(
        chunks: &'a Chunks,
        cell: CellKey,
        mut files: Vec<ChunkFile>,
        wanted: &Ranges,
    ) -> io::Result<Self> {
        let age = |it: &ChunkFile| it.path.metadata().and_then(|it| it.modified()).ok();
        files.sort_by_cached_key(|it| std::cmp::Reverse((age(it), it.path.clone())));
        let (mut pieces, mut damaged, mut source_list) = (Vec::new(), Vec::new(), None);
        for (number, file) in files.iter().enumerate() {
            let mut has_sources = true;
            let is_sound = file.scan(wanted, |place, Block { head, .. }| {
                if !chunks.has_sources(&head) {
                    has_sources = false;
                    return;
                }
                source_list = head.sources.last().copied();
                pieces.push(Piece {
                    file: number,
                    place,
                    reps: head.reps.within(wanted),
                    failed: head.failed,
                    reach: 0,
                });
            })?;
            damaged.extend((!is_sound || !has_sources).then(|| file.path.clone()));
        }
        let held = Ranges::from_iter(pieces.iter().flat_map(|it| it.reps.ranges()));
        if pieces.iter().map(|it| it.reps.count()).sum::<u64>() > held.count() {
            drop_repeats(&mut pieces, &held);
        }
        pieces.retain(|piece| !piece.reps.is_empty());
        pieces.sort_by_key(|piece| piece.reps.span().start);
        let mut reach = 0;
        for piece in &mut pieces {
            reach = piece.reps.span().end.max(reach);
            piece.reach = reach;
        }
        let failed = pieces
            .iter()
            .flat_map(|it| it.failed.within(&it.reps).ranges());
        Ok(Self {
            failed: failed.collect(),
            held,
            damaged,
            source_list,
            chunks,
            cell,
            files,
            pieces,
        })
    }

    /// The size of the blocks.
    pub fn bytes(&self) -> u64 {
        self.pieces
            .iter()
            .map(|it| it.place.end - it.place.start)
            .sum()
    }

    /// Passes `visit` each held replication in `span` once, block by block and in no set order,
    /// with the names of its block.
    pub fn visit(
        &self,
        span: Range<u32>,
        visit: &mut dyn FnMut(&[String], &mut Outcomes<'_>),
    ) -> Result<(), Error> {
        let first = self.pieces.partition_point(|it| it.reach <= span.start);
        let pieces = self.pieces[first..].iter();
        let pieces = pieces.take_while(|it| it.reps.span().start < span.end);
        let (mut open, mut moved) = (None, Vec::new());
        for piece in pieces.filter(|it| it.reps.overlaps(&span)) {
            let reps = piece.reps.within(&span.clone().into());
            match self.block(piece, &mut open) {
                Ok(block) => {
                    let mut outcomes = block.outcomes().filter(|(rep, _)| reps.contains(*rep));
                    visit(&block.head.names, &mut outcomes);
                }
                Err(error) if GONE.contains(&error.kind()) => moved.extend(reps.ranges()),
                Err(error) => return Err(Error::io("read", &self.files[piece.file].path)(error)),
            }
        }
        if moved.is_empty() {
            return Ok(());
        }
        let moved = Ranges::from_iter(moved);
        let again = self.chunks.survey(self.cell, &moved)?;
        if again.held != moved {
            let removed = io::Error::other("chunks were removed meanwhile; run the study again");
            return Err(Error::io("read", &self.chunks.folder(self.cell))(removed));
        }
        again.visit(span, visit)
    }

    pub(super) fn files(&self) -> &[ChunkFile] {
        &self.files
    }

    /// The blocks that something is taken from.
    pub(super) fn blocks(&self) -> impl Iterator<Item = io::Result<Block>> {
        let mut open = None;
        self.pieces.iter().map(move |it| self.block(it, &mut open))
    }

    /// Reads the block of `piece`. `open` is the file that was read last, with its number.
    fn block(&self, piece: &Piece, open: &mut Option<(usize, File)>) -> io::Result<Block> {
        let chunk = &self.files[piece.file];
        let (_, file) = match open.take().filter(|it| it.0 == piece.file) {
            Some(kept) => open.insert(kept),
            None => open.insert((piece.file, File::open(&chunk.path)?)),
        };
        let block = chunk.block(file, piece.place.clone())?;
        block.ok_or_else(|| io::Error::other("it changed while it was read"))
    }
}

/// Leaves each replication in one piece: the first in which its fit did not fail, or else the
/// first. Copies differ only if a failed fit was tried again.
fn drop_repeats(pieces: &mut [Piece], held: &Ranges) {
    let span = held.span();
    let mut is_taken = vec![false; span.len()];
    let mut take = |reps: Ranges| {
        let is_free =
            |rep: &u32| !std::mem::replace(&mut is_taken[(rep - span.start) as usize], true);
        Ranges::of(reps.ranges().flatten().filter(is_free))
    };
    let fitted = Vec::from_iter(pieces.iter().map(|it| take(it.reps.without(&it.failed))));
    for (piece, fitted) in pieces.iter_mut().zip(fitted) {
        let failed = take(piece.reps.within(&piece.failed));
        piece.reps = fitted.ranges().chain(failed.ranges()).collect();
    }
}

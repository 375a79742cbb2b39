//! The bytes of a block: some replications of one cell. A chunk file is a row of blocks.
//!
//! A block is the lengths of its head and its body (u32, little-endian), the head and then each
//! outcome in the postcard encoding, and a checksum. The checksum also covers the cell, so a block
//! in the wrong folder counts as damaged.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Ranges;
use crate::digest::{CellKey, Digest};
use crate::simulator::{Name, Outcome};

/// A block ends once its body is this long, so that a few replications can be read alone and a
/// damaged byte costs little.
const FULL: usize = 32 << 10;
/// The bytes before the head.
pub(super) const LENGTHS: usize = 8;
const CHECKSUM: usize = 8;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Head {
    /// The replications, in the order of the outcomes.
    pub reps: Ranges,
    /// The replications whose fit failed.
    pub failed: Ranges,
    /// The lists of sources of the users' functions that took part.
    pub sources: Vec<Digest>,
    /// What the numbers in the outcomes stand for.
    pub names: Vec<String>,
}

pub(super) struct Block {
    pub head: Head,
    pub bytes: Vec<u8>,
}

impl Block {
    /// The block of `cell` with this `head`, and a `body` that comes in parts.
    fn new<'a>(cell: CellKey, head: Head, body: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let bytes = postcard::to_extend(&head, vec![0; LENGTHS]);
        let mut bytes = bytes.expect("plain data can be encoded");
        let length = body.clone().map(<[u8]>::len).sum();
        let lengths = [bytes.len() - LENGTHS, length].map(|it| (it as u32).to_le_bytes());
        bytes[..LENGTHS].copy_from_slice(lengths.as_flattened());
        bytes.reserve_exact(length + CHECKSUM);
        body.for_each(|part| bytes.extend_from_slice(part));
        bytes.extend(checksum(cell, &bytes));
        Self { head, bytes }
    }

    /// Where the body starts and the block ends, by its first bytes.
    pub fn extent(start: &[u8; LENGTHS]) -> (usize, usize) {
        let [head, body] = [0, 1].map(|at| u32::from_le_bytes(start.as_chunks().0[at]) as usize);
        (LENGTHS + head, LENGTHS + head + body + CHECKSUM)
    }

    /// The block in `bytes`, unless they are damaged.
    pub fn decode(cell: CellKey, bytes: Vec<u8>) -> Option<Self> {
        let (content, stored) = bytes.split_last_chunk()?;
        let content = (checksum(cell, content) == *stored).then_some(content)?;
        let head = postcard::from_bytes(content.get(LENGTHS..)?).ok()?;
        Some(Self { head, bytes })
    }

    /// The block that a whole file of format 1 amounts to, unless it is damaged. That has the
    /// failed replications, the names, a count, the outcomes, and a checksum seeded by its path.
    pub fn from_format_1(cell: CellKey, reps: &Range<u32>, bytes: &[u8]) -> Option<Self> {
        let (content, stored) = bytes.split_last_chunk()?;
        let seed = xxh3_64(format!("{cell}/{}-{}", reps.start + 1, reps.end).as_bytes());
        let is_sound = xxh3_64_with_seed(content, seed).to_le_bytes() == *stored;
        let ((failed, names, _), body): ((Vec<u32>, _, usize), _) =
            postcard::take_from_bytes(is_sound.then_some(content)?).ok()?;
        let head = Head {
            reps: reps.clone().into(),
            failed: Ranges::of(failed),
            sources: Vec::new(),
            names,
        };
        Some(Self::new(cell, head, [body].into_iter()))
    }

    /// Each replication with its outcome, whose names are positions in the head's.
    pub fn outcomes(&self) -> impl Iterator<Item = (u32, Outcome<usize>)> {
        let start = self.bytes.first_chunk().expect("a block has its lengths");
        let mut body = &self.bytes[Self::extent(start).0..];
        self.head.reps.ranges().flatten().map_while(move |rep| {
            let outcome;
            (outcome, body) = postcard::take_from_bytes(body).ok()?;
            Some((rep, outcome))
        })
    }
}

fn checksum(cell: CellKey, content: &[u8]) -> [u8; CHECKSUM] {
    xxh3_64_with_seed(content, xxh3_64(&cell.0.to_le_bytes())).to_le_bytes()
}

/// A cell's outcomes on their way into blocks. They come in any order.
#[derive(Default)]
pub(crate) struct Unsaved {
    /// Every name that the cell has had, by its number, and the number of each.
    names: Vec<String>,
    numbers: HashMap<String, usize>,
    fits: Vec<Encoded>,
    /// The encoded outcomes, in pages. One buffer would be copied to fresh memory each time that it
    /// grew.
    pages: Vec<Vec<u8>>,
}

struct Encoded {
    rep: u32,
    has_failed: bool,
    page: usize,
    place: Range<usize>,
}

impl Unsaved {
    /// Encodes `outcome`, and gives the bytes that it takes.
    pub fn push(&mut self, rep: u32, outcome: Outcome) -> usize {
        let next = &mut 0;
        let outcome = Outcome {
            records: outcome.records.map(|records| self.numbered(records, next)),
            observed: self.numbered(outcome.observed, next),
            seconds: outcome.seconds,
        };
        match self.pages.last() {
            None => self.pages.push(Vec::new()),
            Some(last) if last.len() >= FULL => self.pages.push(Vec::with_capacity(FULL * 9 / 8)),
            Some(_) => {}
        }
        let page = self.pages.len() - 1;
        let (start, bytes) = (self.pages[page].len(), &mut self.pages[page]);
        postcard::to_io(&outcome, &mut *bytes).expect("plain data can be encoded");
        self.fits.push(Encoded {
            rep,
            has_failed: outcome.records.is_err(),
            page,
            place: start..bytes.len(),
        });
        bytes.len() - start
    }

    /// `named`, with a number for each name. Names nearly always come in the order of their
    /// numbers, so `next` is tried first.
    fn numbered<T>(&mut self, named: Vec<(Name, T)>, next: &mut usize) -> Vec<(usize, T)> {
        let number = |(name, value): (Name, T)| {
            if self.names.get(*next).is_none_or(|known| *known != name) {
                *next = *self.numbers.entry(name.into()).or_insert_with_key(|name| {
                    self.names.push(name.clone());
                    self.names.len() - 1
                });
            }
            *next += 1;
            (*next - 1, value)
        };
        named.into_iter().map(number).collect()
    }

    /// The names so far of estimands and of the samples' statistics.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn forget_failures(&mut self) {
        self.fits.retain(|fit| !fit.has_failed);
    }

    /// Takes out the outcomes, if there are any.
    pub fn take(&mut self) -> Option<Self> {
        (!self.fits.is_empty()).then(|| Self {
            names: self.names.clone(),
            numbers: HashMap::new(),
            fits: std::mem::take(&mut self.fits),
            pages: std::mem::take(&mut self.pages),
        })
    }

    pub(super) fn into_blocks(
        mut self,
        cell: CellKey,
        sources: &[Digest],
    ) -> impl Iterator<Item = Block> {
        self.fits.sort_by_key(|fit| fit.rep);
        let mut first = 0;
        std::iter::from_fn(move || {
            let mut length = 0;
            let has_room = |fit: &&Encoded| {
                length += fit.place.len();
                length - fit.place.len() < FULL
            };
            let count = self.fits[first..].iter().take_while(has_room).count();
            let fits = self.fits[first..][..count].iter();
            first += count;
            let head = Head {
                reps: Ranges::of(fits.clone().map(|fit| fit.rep)),
                failed: Ranges::of(fits.clone().filter(|it| it.has_failed).map(|it| it.rep)),
                sources: sources.to_vec(),
                names: self.names.clone(),
            };
            let body = fits.map(|fit| &self.pages[fit.page][fit.place.clone()]);
            (count > 0).then(|| Block::new(cell, head, body))
        })
    }
}

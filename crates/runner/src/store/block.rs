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
use crate::simulator::Outcome;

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
    /// Those whose fit failed.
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
    fn new(cell: CellKey, head: Head, body: &[u8]) -> Self {
        let bytes = postcard::to_extend(&head, vec![0; LENGTHS]);
        let mut bytes = bytes.expect("plain data can be encoded");
        let lengths = [bytes.len() - LENGTHS, body.len()].map(|it| (it as u32).to_le_bytes());
        bytes[..LENGTHS].copy_from_slice(lengths.as_flattened());
        bytes.extend_from_slice(body);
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
        Some(Self::new(cell, head, body))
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
    /// Each replication, whether it failed, and its place in `bytes`.
    fits: Vec<(u32, bool, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Unsaved {
    /// Encodes `outcome`, and gives the bytes that it takes.
    pub fn push(&mut self, rep: u32, outcome: Outcome) -> usize {
        let outcome = Outcome {
            records: outcome.records.map(|records| self.numbered(records)),
            observed: self.numbered(outcome.observed),
            seconds: outcome.seconds,
        };
        let start = self.bytes.len();
        postcard::to_io(&outcome, &mut self.bytes).expect("plain data can be encoded");
        (self.fits).push((rep, outcome.records.is_err(), start..self.bytes.len()));
        self.bytes.len() - start
    }

    fn numbered<T>(&mut self, named: Vec<(String, T)>) -> Vec<(usize, T)> {
        let mut next = 0;
        let number = |(name, value)| {
            // Names nearly always come in the order of their numbers.
            if self.names.get(next) != Some(&name) {
                next = *self.numbers.entry(name).or_insert_with_key(|name| {
                    self.names.push(name.clone());
                    self.names.len() - 1
                });
            }
            next += 1;
            (next - 1, value)
        };
        named.into_iter().map(number).collect()
    }

    /// The names so far of estimands and of the samples' statistics.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn forget_failures(&mut self) {
        self.fits.retain(|&(_, has_failed, _)| !has_failed);
    }

    /// Takes out the outcomes, if there are any.
    pub fn take(&mut self) -> Option<Self> {
        (!self.fits.is_empty()).then(|| Self {
            names: self.names.clone(),
            numbers: HashMap::new(),
            fits: std::mem::take(&mut self.fits),
            bytes: std::mem::take(&mut self.bytes),
        })
    }

    pub(super) fn into_blocks(mut self, cell: CellKey, sources: &[Digest]) -> Vec<Block> {
        self.fits.sort_by_key(|fit| fit.0);
        let (mut blocks, mut body, mut first) = (Vec::new(), Vec::new(), 0);
        for (at, (.., place)) in self.fits.iter().enumerate() {
            body.extend_from_slice(&self.bytes[place.clone()]);
            if body.len() >= FULL || at + 1 == self.fits.len() {
                let fits = self.fits[first..=at].iter();
                let head = Head {
                    reps: Ranges::of(fits.clone().map(|fit| fit.0)),
                    failed: Ranges::of(fits.filter(|fit| fit.1).map(|fit| fit.0)),
                    sources: sources.to_vec(),
                    names: self.names.clone(),
                };
                blocks.push(Block::new(cell, head, &body));
                body.clear();
                first = at + 1;
            }
        }
        blocks
    }
}

//! The bytes of one chunk: consecutive replications of one method in one scenario.
//!
//! A chunk is three values in the postcard encoding (the failed replications, the names, and
//! the outcomes) and a checksum. The checksum also covers the cell and the range, so a file
//! under the wrong name counts as damaged.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::digest::CellKey;
use crate::simulator::Outcome;

/// A chunk's outcomes, whose names are positions in `names`.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Chunk {
    /// The failed fits, by replication. They come first so that they can be read alone.
    failed: Vec<u32>,
    pub names: Vec<String>,
    pub outcomes: Vec<Outcome<usize>>,
}

impl Chunk {
    /// The bytes of `outcomes`, which are those of the replications `reps`.
    pub(super) fn encode(cell: CellKey, reps: &Range<u32>, outcomes: Vec<Outcome>) -> Vec<u8> {
        let mut chunk = Self::default();
        let mut positions = HashMap::new();
        let mut number = |name: String| {
            *positions.entry(name).or_insert_with_key(|name| {
                chunk.names.push(name.clone());
                chunk.names.len() - 1
            })
        };
        for (rep, outcome) in reps.clone().zip(outcomes) {
            chunk.failed.extend(outcome.records.is_err().then_some(rep));
            chunk.outcomes.push(Outcome {
                records: outcome.records.map(|records| renamed(records, &mut number)),
                observed: renamed(outcome.observed, &mut number),
                seconds: outcome.seconds,
            });
        }
        let mut bytes = postcard::to_stdvec(&chunk).expect("plain data can be encoded");
        bytes.extend(checksum(cell, reps, &bytes));
        bytes
    }

    /// The chunk in `bytes`, unless they are damaged.
    pub(super) fn decode(cell: CellKey, reps: &Range<u32>, bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(verified(cell, reps, bytes)?).ok()
    }

    /// The replications whose fit failed, unless `bytes` are damaged.
    pub(super) fn failures(cell: CellKey, reps: &Range<u32>, bytes: &[u8]) -> Option<Vec<u32>> {
        postcard::from_bytes(verified(cell, reps, bytes)?).ok()
    }
}

fn renamed<T>(named: Vec<(String, T)>, mut number: impl FnMut(String) -> usize) -> Vec<(usize, T)> {
    let rename = |(name, value)| (number(name), value);
    named.into_iter().map(rename).collect()
}

/// The chunk's path among the chunks, without its extension. The checksum covers it.
pub(super) fn chunk_name(cell: CellKey, reps: &Range<u32>) -> String {
    format!("{cell}/{}-{}", reps.start + 1, reps.end)
}

fn checksum(cell: CellKey, reps: &Range<u32>, content: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(content, xxh3_64(chunk_name(cell, reps).as_bytes())).to_le_bytes()
}

fn verified<'a>(cell: CellKey, reps: &Range<u32>, bytes: &'a [u8]) -> Option<&'a [u8]> {
    let (content, stored) = bytes.split_last_chunk()?;
    (checksum(cell, reps, content) == *stored).then_some(content)
}

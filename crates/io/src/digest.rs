//! A file's content in 128 bits.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3;

/// The XXH3-128 hash of all that `source` gives.
///
/// # Errors
/// Those of `source`.
pub fn digest_of(mut source: impl Read) -> io::Result<u128> {
    let (mut hash, mut buffer) = (Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(hash.digest128()),
            count => hash.update(&buffer[..count]),
        }
    }
}

//! A 128-bit hash of a file's content.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3;

/// The XXH3-128 hash of all that `source` gives.
///
/// # Errors
/// If reading from `source` fails.
pub fn digest_of(mut source: impl Read) -> io::Result<u128> {
    let (mut hash, mut buffer) = (Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(hash.digest128()),
            count => hash.update(&buffer[..count]),
        }
    }
}

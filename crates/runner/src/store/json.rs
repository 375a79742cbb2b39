//! The folder's JSON files, whose last key may be a checksum of the rest.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::Error;
use crate::digest::Digest;

const CHECKSUM: &str = "checksum";

pub(super) fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value).expect("plain data can be encoded") + "\n";
    survlab_io::write_atomically(path, json.as_bytes()).map_err(Error::io("write", path))
}

pub(super) fn write_sealed(path: &Path, object: &impl Serialize) -> Result<(), Error> {
    let mut value = serde_json::to_value(object).expect("plain data can be encoded");
    value[CHECKSUM] = Digest::of_json(&value).to_string().into();
    write(path, &value)
}

/// Takes the checksum out of `value`, and says whether it was there and right.
pub(super) fn unseal(value: &mut Value) -> bool {
    let stored = value
        .as_object_mut()
        .and_then(|it| it.shift_remove(CHECKSUM));
    stored.is_some_and(|stored| stored == Digest::of_json(value).to_string())
}

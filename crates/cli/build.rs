//! Copies the shipped studies into the binary, for `survlab new`. `studies` is a link to the
//! repository's `configs/`, which keeps them inside the published package.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // The studies are not watched, so that editing a config and running it compiles nothing.
    // They are copied again whenever this crate's code changes.
    println!("cargo::rerun-if-changed=src");
    let mut studies = Vec::new();
    for entry in fs::read_dir("studies")? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str());
        if let Some(name) = name.and_then(|name| name.strip_suffix(".toml")) {
            studies.push((name.to_owned(), fs::read_to_string(&path)?));
        }
    }
    studies.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("studies.rs"), format!("&{studies:?}"))
}

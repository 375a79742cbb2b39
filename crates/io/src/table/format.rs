//! Tells a file's format from its first bytes.

use std::io::Read;
use std::thread;

use flate2::bufread::GzDecoder;

use super::{DataTable, MOST_BYTES, ReadFailure, delimited, packed, parquet, workbook};

/// The name of the thread that decodes files. The decoders panic on some damaged files, and that
/// panic becomes an ordinary error, so a program's panic hook may ignore this thread.
pub const DECODER_THREAD: &str = "table decoder";

pub(super) fn read(bytes: Vec<u8>, sheet: Option<&str>) -> Result<DataTable, ReadFailure> {
    thread::scope(|scope| {
        let decoder = thread::Builder::new().name(DECODER_THREAD.into());
        let decoder = decoder.spawn_scoped(scope, || decode(unzipped(bytes)?, sheet));
        let table = decoder.map_err(|it| ReadFailure::new(it.to_string()))?;
        let damaged = |_| Err(ReadFailure::new("the file is damaged; export it again"));
        table.join().unwrap_or_else(damaged)
    })
}

fn unzipped(bytes: Vec<u8>) -> Result<Vec<u8>, ReadFailure> {
    if !bytes.starts_with(b"\x1F\x8B") {
        return Ok(bytes);
    }
    let problem = match members(&bytes) {
        Ok(content) if content.len() as u64 <= MOST_BYTES => return Ok(content),
        Ok(_) => "unpacks to over 1 GiB; save only the columns that the analysis needs".into(),
        Err(error) => format!("is damaged or incomplete ({error}); copy it again"),
    };
    Err(ReadFailure::new(format!("the gzip file {problem}")))
}

/// Decompresses all members of a gzip file, stopping one byte past the size limit. Zeros may pad
/// the last member to the end of a block.
fn members(mut bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut content = Vec::new();
    while content.len() as u64 <= MOST_BYTES && bytes.iter().any(|&byte| byte != 0) {
        let room = MOST_BYTES + 1 - content.len() as u64;
        GzDecoder::new(&mut bytes)
            .take(room)
            .read_to_end(&mut content)?;
    }
    Ok(content)
}

fn decode(bytes: Vec<u8>, sheet: Option<&str>) -> Result<DataTable, ReadFailure> {
    let at = |start: usize, mark: &[u8]| bytes.get(start..).is_some_and(|it| it.starts_with(mark));
    let through = |format: &str, readers: &str| {
        format!(
            "this is {format} file; read it with {readers}, then give the data frame to survlab's \
             package for that language, or save it as CSV or Parquet"
        )
    };
    let both = |r: &str, python: &str| format!("{r} in R or {python} in Python");
    Err(ReadFailure::new(match bytes[..] {
        _ if at(0, b"PK\x03\x04") || at(0, b"\xD0\xCF\x11\xE0") => {
            return workbook::read(&bytes, sheet);
        }
        _ if sheet.is_some() => "this is not a workbook; leave out --sheet".into(),
        // A text file's first column could be called PAR1, but no control byte would follow.
        [b'P', b'A', b'R', b'1', 0x15..=0x1F, ..] => return parquet::read(&bytes),
        _ if at(0, packed::MARK) => return packed::read(&bytes),
        _ if at(0, b"HEADER RECORD*******") => {
            // pandas.read_sas reads a zero in this format as 5.4e-79.
            through(
                "a SAS transport",
                &both("haven::read_xpt", "pyreadstat.read_xport"),
            )
        }
        _ if at(12, b"\xC2\xEA\x81\x60") => {
            through("a SAS", &both("haven::read_sas", "pandas.read_sas"))
        }
        _ if at(0, b"$FL") => through("an SPSS", &both("haven::read_sav", "pandas.read_spss")),
        _ if at(0, b"<stata_dta>") || matches!(bytes[..], [0x69..=0x73, 1 | 2, 1, ..]) => {
            through("a Stata", &both("haven::read_dta", "pandas.read_stata"))
        }
        _ if at(0, b"ARROW1") => through(
            "a Feather",
            &both("arrow::read_feather", "pandas.read_feather"),
        ),
        _ if at(0, b"X\n\0") || at(4, b"\nX\n\0") => through("an R data", "readRDS or load in R"),
        _ if at(257, b"ustar")
            || at(4, b"1AY&SY")
            || at(0, b"\xFD7zXZ")
            || at(0, b"(\xB5/\xFD") =>
        {
            "this is an archive, or is compressed other than by gzip; unpack it first".into()
        }
        _ => return delimited::read(bytes),
    }))
}

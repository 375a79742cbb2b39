//! What a worker prints, which goes to a file so that it cannot garble a reply.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

/// How much of the end of a fit's printing is kept, in bytes.
const KEPT: usize = 2000;

/// The file of a worker's printing. It is opened only to be read, which saves a descriptor.
pub(super) struct Console {
    path: PathBuf,
    /// The end of what has been taken out of the file, and one byte more if there was more.
    end: Vec<u8>,
}

impl Console {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            end: Vec::new(),
        }
    }

    /// Opens the file for a worker to print to.
    pub fn writer(&self) -> io::Result<File> {
        File::options().append(true).create(true).open(&self.path)
    }

    /// The end of what was printed since this was last called.
    pub fn take(&mut self) -> Option<String> {
        if self.length() > 0 {
            self.drain().ok();
        }
        let end = std::mem::take(&mut self.end);
        let (cut, kept) = end.split_at(end.len().saturating_sub(KEPT));
        let mark = if cut.is_empty() { "" } else { "…" };
        let text = format!("{mark}{}", String::from_utf8_lossy(kept).trim());
        let text = text.replace("\r\n", "\n");
        Some(text).filter(|text| !text.is_empty())
    }

    /// The size of the file, in bytes.
    pub fn length(&self) -> u64 {
        std::fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    /// Empties the file, and keeps its end.
    pub fn drain(&mut self) -> io::Result<()> {
        let mut file = File::options().read(true).write(true).open(&self.path)?;
        let most = KEPT as u64 + 1;
        file.seek(SeekFrom::Start(self.length().saturating_sub(most)))?;
        (&file).take(most).read_to_end(&mut self.end)?;
        self.end.drain(..self.end.len().saturating_sub(KEPT + 1));
        file.set_len(0)
    }
}

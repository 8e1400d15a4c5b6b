//! A stretch of an open file. A database is read where it lies, also inside a backup.

use crate::error::{Error, FileContext, Result};
use crate::host::{interrupt, system};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The file stays open, so what has been checked is what is used, even if its name is reused.
#[derive(Clone)]
pub struct Part {
    /// For messages.
    pub path: PathBuf,
    pub size: u64,
    file: Arc<File>,
    start: u64,
}

impl Part {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would block.
        if !path.metadata().on("read", path)?.is_file() {
            return Err(Error::usage(format!("{} is not a file", path.display()), "Name a file."));
        }
        Self::of(File::open(path).on("read", path)?, path)
    }

    pub fn of(file: File, path: &Path) -> Result<Self> {
        let size = file.metadata().on("read", path)?.len();
        Ok(Self { path: path.into(), size, file: Arc::new(file), start: 0 })
    }

    /// `None` if it does not lie within this part.
    pub fn slice(&self, start: u64, size: u64) -> Option<Self> {
        if start.checked_add(size)? > self.size {
            return None;
        }
        Some(Self { start: self.start + start, size, ..self.clone() })
    }

    /// At most `size` bytes.
    pub fn bytes_at(&self, start: u64, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size.min(self.size.saturating_sub(start)) as usize];
        Reader { part: self, position: start }.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Several can be in use at once.
    pub fn reader(&self) -> impl Read + '_ {
        Reader { part: self, position: 0 }
    }
}

struct Reader<'a> {
    part: &'a Part,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        interrupt::check()?;
        let left = self.part.size.saturating_sub(self.position);
        let wanted = left.min(buffer.len() as u64) as usize;
        let Some(buffer) = buffer.get_mut(..wanted).filter(|_| wanted > 0) else { return Ok(0) };
        let count = system::read_at(&self.part.file, buffer, self.part.start + self.position)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.position += count as u64;
        Ok(count)
    }
}

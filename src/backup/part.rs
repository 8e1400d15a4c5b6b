//! A stretch of an open file. A database is read where it lies, also inside an encrypted backup.

use crate::error::{Error, FileContext, Result};
use crate::host::{interrupt, system};
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Bytes that several threads can read, each at a place of its own.
pub trait Content: Send + Sync {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

impl Content for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        system::read_at(self, buffer, offset)
    }
}

impl Content for Vec<u8> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read(buffer)
    }
}

/// The file stays open, so what has been checked is what is used, even if its name is reused.
#[derive(Clone)]
pub struct Part {
    /// For messages.
    pub path: PathBuf,
    pub size: u64,
    /// When the file was last written.
    pub modified: SystemTime,
    content: Arc<dyn Content>,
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

    /// For a backup or a snapshot whose path the user has typed.
    pub fn open_given(path: &Path) -> Result<Self> {
        if !path.try_exists().on("read", path)? {
            return Err(Error::usage(
                format!("{} does not exist", path.display()),
                "Give the path of a file that `backup` or `rke2 etcd-snapshot save` has written.",
            ));
        }
        Self::open(path)
    }

    pub fn of(file: File, path: &Path) -> Result<Self> {
        let found = file.metadata().on("read", path)?;
        Ok(Self::new(file, found.len(), found.modified().on("inspect", path)?, path))
    }

    pub fn new(
        content: impl Content + 'static,
        size: u64,
        modified: SystemTime,
        path: &Path,
    ) -> Self {
        Self { path: path.into(), size, modified, content: Arc::new(content), start: 0 }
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
        Reader { part: self.clone(), position: start }.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn starts_with(&self, start: &[u8]) -> Result<bool> {
        Ok(self.bytes_at(0, start.len() as u64).on("read", &self.path)? == start)
    }

    /// Several can be in use at once.
    pub fn reader(&self) -> Reader {
        Reader { part: self.clone(), position: 0 }
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.content, &other.content)
            && (self.start, self.size) == (other.start, other.size)
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

pub struct Reader {
    part: Part,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        interrupt::check()?;
        let left = self.part.size.saturating_sub(self.position);
        let wanted = left.min(buffer.len() as u64) as usize;
        let Some(buffer) = buffer.get_mut(..wanted).filter(|_| wanted > 0) else { return Ok(0) };
        let count = self.part.content.read_at(buffer, self.part.start + self.position)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.part.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

//! A backup on its way to the disk, encrypted or not.

use super::encryption::KeyOfTheFile;
use super::{Encryption, Part};
use crate::error::{FileContext, Result};
use crate::host::files::{FileAccess, Writer};
use crate::host::threads::side_by_side;
use age::stream::StreamWriter;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct NewFile {
    path: PathBuf,
    output: Output,
}

enum Output {
    Plain(Writer),
    Encrypted(StreamWriter<Writer>, KeyOfTheFile),
}

impl NewFile {
    /// Only its owner can read it.
    pub fn create(path: &Path, encryption: Option<Encryption<'_>>) -> Result<Self> {
        let writer = Writer::create(path, FileAccess::Secret)?;
        let output = match encryption {
            Some(encryption) => {
                let (stream, key) = encryption.begin(writer).on("write", path)?;
                Output::Encrypted(stream, key)
            }
            None => Output::Plain(writer),
        };
        Ok(Self { path: path.into(), output })
    }

    /// Ends the file, and has `read_back` read its content while the disk takes it.
    pub fn finish<T: Send>(self, read_back: impl Fn(&Part) -> Result<T> + Sync) -> Result<T> {
        let (writer, content) = match self.output {
            Output::Plain(writer) => (writer, Part::open(&self.path)?),
            Output::Encrypted(stream, key) => {
                (stream.finish().on("write", &self.path)?, key.open(&Part::open(&self.path)?)?)
            }
        };
        let sync = || writer.sync().map(|()| None);
        let read = || read_back(&content).map(Some);
        let both: [&(dyn Fn() -> Result<Option<T>> + Sync); 2] = [&sync, &read];
        let results: Result<Vec<_>> = side_by_side(&both, |work| work()).into_iter().collect();
        results?.pop().flatten().ok_or(io::ErrorKind::Other.into()).on("read", &self.path)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.output {
            Output::Plain(writer) => writer.write(bytes),
            Output::Encrypted(stream, _) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

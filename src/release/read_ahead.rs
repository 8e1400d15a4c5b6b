//! Runs a reader on its own thread, so that network, inflating and writing overlap.

use crate::error::{Code, Error, Result};
use crate::host::files::BUFFER;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

/// With `BUFFER`, this bounds the memory of one stage.
const CHUNKS_IN_FLIGHT: usize = 8;

/// Gives `consume` the bytes of `source`. When it returns, the thread stops after its current read.
pub fn read_ahead<T>(
    source: impl Read + Send,
    consume: impl FnOnce(&mut Ahead) -> Result<T>,
) -> Result<T> {
    let (filled, chunks) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
    let (spent, spares) = mpsc::channel();
    thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, move || produce(source, &filled, &spares))
            .map_err(|cause| {
                Error::new(
                    Code::Io,
                    format!("cannot start a thread: {cause}"),
                    "Raise the limit on processes.",
                )
            })?;
        consume(&mut Ahead { chunks, spent, chunk: Vec::new(), unread: 0..0 })
    })
}

type Chunk = io::Result<(Vec<u8>, usize)>;

fn produce(mut source: impl Read, filled: &SyncSender<Chunk>, spares: &Receiver<Vec<u8>>) {
    loop {
        let mut buffer = spares.try_recv().unwrap_or_default();
        buffer.resize(BUFFER, 0);
        let chunk = match source.read(&mut buffer) {
            Ok(0) => return,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            read => read.map(|length| (buffer, length)),
        };
        let failed = chunk.is_err();
        if filled.send(chunk).is_err() || failed {
            return;
        }
    }
}

pub struct Ahead {
    chunks: Receiver<Chunk>,
    spent: Sender<Vec<u8>>,
    chunk: Vec<u8>,
    unread: std::ops::Range<usize>,
}

impl BufRead for Ahead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty()
            && let Ok(next) = self.chunks.recv()
        {
            let (chunk, length) = next?;
            let _ = self.spent.send(std::mem::replace(&mut self.chunk, chunk));
            self.unread = 0..length;
        }
        Ok(self.chunk.get(self.unread.clone()).unwrap_or_default())
    }

    fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }
}

impl Read for Ahead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

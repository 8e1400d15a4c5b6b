//! Runs a reader on its own thread, so that network, inflating and writing overlap.

use super::files::BUFFER;
use super::interrupt;
use crate::error::Result;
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
    let (mut ahead, filled, spares) = Ahead::new();
    thread::scope(move |scope| {
        let spawned =
            thread::Builder::new().spawn_scoped(scope, move || produce(source, &filled, &spares));
        spawned.map_err(interrupt::no_thread)?;
        let consumed = consume(&mut ahead);
        drop(ahead);
        consumed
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

impl Ahead {
    fn new() -> (Self, SyncSender<Chunk>, Receiver<Vec<u8>>) {
        let (filled, chunks) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
        let (spent, spares) = mpsc::channel();
        (Self { chunks, spent, chunk: Vec::new(), unread: 0..0 }, filled, spares)
    }

    /// For a source that may block for long: an interruption need not wait for it.
    pub fn detached(source: impl Read + Send + 'static) -> Result<Self> {
        let (ahead, filled, spares) = Self::new();
        interrupt::detach(move || produce(source, &filled, &spares)).map(|_| ahead)
    }
}

impl BufRead for Ahead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty()
            && let Some(next) = interrupt::receive(&self.chunks)?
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

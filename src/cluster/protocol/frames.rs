//! How messages travel over ssh. A frame is a line of JSON and then raw bytes. Its id ties a reply
//! to its request, so several requests share one session. Nothing here passes through a shell.

use super::outcome::Failure;
use super::{Answer, Event, Request, Session};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, Read, Write};

const CHUNK: usize = 256 << 10;
const LONGEST_LINE: u64 = 16 << 20;

/// A message from the operator's machine.
#[derive(Serialize, Deserialize)]
pub enum Call {
    /// The first call. All connections of one run give the same `session`.
    Open {
        session: String,
        host: String,
    },
    /// Adds the frame's bytes to a file of the session. There is no reply; a failure is that of
    /// the next request that needs files.
    Append(String),
    Request(Request),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened(Session),
    Event(Event),
    Answer(Answer),
    Failure(Failure),
}

pub struct Frame<T> {
    pub id: u64,
    pub message: T,
    pub bytes: Vec<u8>,
}

pub fn write(
    to: &mut impl Write,
    id: u64,
    message: &impl Serialize,
    bytes: &[u8],
) -> io::Result<()> {
    let mut frame = serde_json::to_vec(&(id, bytes.len(), message))?;
    frame.push(b'\n');
    frame.extend(bytes);
    to.write_all(&frame)?;
    to.flush()
}

pub fn read<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<Frame<T>> {
    let (id, size, message): (u64, usize, T) = serde_json::from_str(&read_line(from)?)?;
    if size > CHUNK {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; size];
    from.read_exact(&mut bytes)?;
    Ok(Frame { id, message, bytes })
}

/// Without its line end. The end of the stream is an error.
pub fn read_line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    if from.take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(String::from_utf8_lossy(&line).trim_end().into())
}

/// Passes all of `from` to `send`, in pieces that fit a frame. An empty file gives one.
pub fn in_chunks(
    mut from: impl Read,
    mut send: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::new();
    loop {
        chunk.clear();
        from.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)?;
        send(&chunk)?;
        if chunk.len() < CHUNK {
            return Ok(());
        }
    }
}

//! A large download as one unbroken stream, however often the connection breaks.

use super::download::{Downloader, Setback, failed, header};
use super::{Failure, WebUrl};
use crate::console::Progress;
use crate::error::{Error, Result};
use crate::host::read_ahead::Ahead;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_RANGE, RANGE};
use std::io::{self, Read};
use std::time::Instant;

/// Less than this within the stall limit is a stall, so that a trickle cannot hold us for ever.
const LEAST_PER_WINDOW: u64 = 1 << 10;
/// An attempt that brings this much new data earns back all retries.
const HEADWAY: u64 = 64 << 10;

pub struct Transfer<'a> {
    downloader: &'a Downloader<'a>,
    url: WebUrl,
    progress: Progress<'a>,
    /// Bytes of the file that the reader has.
    offset: u64,
    failures: u32,
    connection: Connection,
}

struct Connection {
    /// `None` if there was nothing left to send.
    body: Option<Ahead>,
    total: Option<u64>,
    opened_at: u64,
    /// What a server that cannot resume sends again.
    repeated: u64,
    window: (Instant, u64),
}

impl<'a> Transfer<'a> {
    pub(super) fn open(
        downloader: &'a Downloader<'a>,
        url: &WebUrl,
        offset: u64,
    ) -> Result<Option<Self>> {
        let mut failures = 0;
        let connection = downloader
            .retrying(url, &mut failures, || Connection::open(downloader, url, offset))?;
        Ok(connection.map(|connection| {
            let resuming = if offset > 0 { format!(", from byte {offset}") } else { String::new() };
            downloader.console.info(format!("Downloading {url}{resuming}"));
            let progress =
                downloader.console.progress(&url.last_segment(), offset, connection.total);
            Self { downloader, url: url.clone(), progress, offset, failures, connection }
        }))
    }

    pub fn remaining(&self) -> Option<u64> {
        self.connection.total.map(|total| total.saturating_sub(self.offset))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Result<usize, Setback> {
        let connection = &mut self.connection;
        let Some(body) = &mut connection.body else { return Ok(0) };
        loop {
            let (since, received) = &mut connection.window;
            if *received >= LEAST_PER_WINDOW {
                (*since, *received) = (Instant::now(), 0);
            } else if since.elapsed() > self.downloader.settings.stall_limit {
                return Err(Setback::passing("it stalled: next to nothing arrives"));
            }
            let room = match connection.repeated {
                0 => buffer.len(),
                repeated => repeated.min(buffer.len() as u64) as usize,
            };
            let count = body.read(buffer.get_mut(..room).unwrap_or_default());
            let count = count.map_err(|error| match Error::carried_by(&error) {
                Some(interrupted) => Setback::Final(interrupted),
                None => Setback::of(&self.url, Failure::of(&error)),
            })?;
            *received += count as u64;
            if count == 0 && connection.total.is_some_and(|total| self.offset < total) {
                return Err(Setback::passing("the server ended it early"));
            }
            if count == 0 || connection.repeated == 0 {
                return Ok(count);
            }
            connection.repeated -= count as u64;
        }
    }

    fn reconnect(&mut self, setback: Setback) -> Result<()> {
        let Self { downloader, url, offset, failures, connection, .. } = self;
        connection.body = None;
        if *offset - connection.opened_at >= HEADWAY {
            *failures = 0;
        }
        let setback = match setback {
            Setback::Passing { cause, .. } => {
                Setback::passing(format!("cut off at byte {offset}: {cause}"))
            }
            other => other,
        };
        downloader.back_off(url, failures, setback)?;
        let reopened =
            downloader.retrying(url, failures, || Connection::open(downloader, url, *offset))?;
        *connection =
            reopened.ok_or_else(|| failed(url, "it vanished during the download", "Run again."))?;
        Ok(())
    }
}

impl Read for Transfer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            match self.receive(buffer) {
                Ok(count) => {
                    self.offset += count as u64;
                    self.progress.advance(count as u64);
                    return Ok(count);
                }
                Err(setback) => self.reconnect(setback)?,
            }
        }
        Ok(0)
    }
}

impl Connection {
    fn open(
        downloader: &Downloader<'_>,
        url: &WebUrl,
        offset: u64,
    ) -> Result<Option<Self>, Setback> {
        let response = downloader.get(url, |request| match offset {
            0 => request,
            _ => request.header(RANGE, format!("bytes={offset}-")),
        })?;
        let Some(response) = response else { return Ok(None) };
        let (start, total) = match response.status() {
            StatusCode::PARTIAL_CONTENT => header(&response, CONTENT_RANGE)
                .and_then(content_range)
                .filter(|(start, _)| *start <= offset)
                .ok_or_else(|| {
                    Setback::passing("the server sent another part than was asked for")
                })?,
            // We have all of it, or too much; the checksum tells which.
            StatusCode::RANGE_NOT_SATISFIABLE => (offset, Some(offset)),
            _ => (0, response.content_length()),
        };
        let has_body = response.status() != StatusCode::RANGE_NOT_SATISFIABLE;
        let body =
            has_body.then(|| Ahead::detached(response)).transpose().map_err(Setback::Final)?;
        // A file that is shorter than what we have cannot be the same one, and ends at once.
        Ok(Some(Self {
            body,
            total,
            opened_at: offset,
            repeated: offset - start,
            window: (Instant::now(), 0),
        }))
    }
}

/// The first byte and the total of `bytes 100-199/200`.
fn content_range(value: &str) -> Option<(u64, Option<u64>)> {
    let (range, total) = value.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, total.parse().ok()))
}

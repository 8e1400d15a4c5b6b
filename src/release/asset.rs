//! One file of a release: read it from where it is, hash it and keep it, in one pass.

use crate::console::Console;
use crate::digest::{Hashing, Sha256};
use crate::error::{Code, Error, FileContext, Fix, Remedy, Result};
use crate::host::files::{self, FileAccess, SpaceCheck, Writer};
use crate::host::read_ahead::{Ahead, read_ahead};
use crate::net::{Downloader, WebUrl};
use crate::text;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

/// RKE2's tarballs have about 40 MiB, and its largest image archives a few GiB.
const MAX_TARBALL_GIB: u64 = 1;
const MAX_ARCHIVE_GIB: u64 = 32;

#[derive(Clone)]
pub struct Asset {
    /// Upstream's name for it.
    pub name: String,
    pub digest: Sha256,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    Local(PathBuf),
    /// Tried in order while the answer is "not found".
    Remote(Vec<WebUrl>),
}

pub struct Fetcher<'a> {
    pub downloader: Downloader<'a>,
    pub console: &'a Console,
    pub space: SpaceCheck,
}

pub struct Fetched<T> {
    pub value: T,
    /// `None` if a good copy was there already.
    pub received: Option<Received>,
}

/// A verified and synced file under a temporary name. It is deleted unless it is moved first.
pub struct Received(pub PathBuf);

impl Drop for Received {
    fn drop(&mut self) {
        let _ = files::remove(&self.0);
    }
}

impl Asset {
    /// Passes the file at `path` through `consume`, and fails unless it is this asset.
    pub fn read_from<T>(
        &self,
        path: &Path,
        consume: impl FnOnce(&mut Ahead) -> Result<T>,
    ) -> Result<T> {
        self.verified(
            Named { file: File::open(path).on("open", path)?, path },
            &path.display(),
            consume,
        )
    }

    /// What `consume` makes of the stream counts only once the whole stream has matched.
    fn verified<T>(
        &self,
        stream: impl Read + Send,
        origin: &dyn std::fmt::Display,
        consume: impl FnOnce(&mut Ahead) -> Result<T>,
    ) -> Result<T> {
        let mut hashing = Hashing::sha256(stream);
        let origin_path = Path::new(&self.name);
        let consumed = read_ahead(&mut hashing, |ahead| {
            if text::is_web_page(ahead.fill_buf().on("read", origin_path)?) {
                return Err(Error::new(
                    Code::ChecksumMismatch,
                    format!("{origin} is a web page, not {}", self.name),
                    "Check the URL, and whether a proxy or a login page is in the way.",
                ));
            }
            match consume(ahead) {
                // Read on: if the checksum is wrong too, that is the better explanation.
                Err(error) if !matches!(error.code, Code::ArchiveDamaged | Code::ArchiveUnsafe) => {
                    Err(error)
                }
                consumed => {
                    files::pump(ahead, io::sink()).on("read", origin_path).map(|_| consumed)
                }
            }
        })?;
        self.require(hashing.finish(), origin)?;
        consumed
    }

    fn require(&self, found: Sha256, origin: &dyn std::fmt::Display) -> Result<()> {
        if found == self.digest {
            return Ok(());
        }
        Err(Error::new(
            Code::ChecksumMismatch,
            format!(
                "{origin} does not match its checksum\n  expected {}\n  found    {found}",
                self.digest
            ),
            "The file is damaged, incomplete or of another release. Fetch it again, or use \
             another source.",
        ))
    }
}

impl Fetcher<'_> {
    /// Passes the asset through `consume`, which may run more than once. It comes from `keep` if
    /// that is a good copy, and else from its origin into a file beside `keep`.
    pub fn fetch<T>(
        &self,
        asset: &Asset,
        keep: &Path,
        consume: impl Fn(&mut Ahead) -> Result<T>,
    ) -> Result<Fetched<T>> {
        if keep.is_file() {
            match asset.read_from(keep, &consume) {
                Err(error) if error.code == Code::ChecksumMismatch => {
                    self.console.info(format!(
                        "{} does not match its checksum; fetching it anew",
                        keep.display()
                    ));
                }
                read => return read.map(|value| Fetched { value, received: None }),
            }
        }
        let partial = files::with_suffix(keep, "partial");
        let resumed = partial.is_file();
        let mut result = self.receive(asset, &partial, &consume);
        if resumed && result.as_ref().is_err_and(|error| error.code == Code::ChecksumMismatch) {
            self.console.info("The part from an earlier run does not fit; starting again");
            files::remove(&partial)?;
            result = self.receive(asset, &partial, &consume);
        }
        let is_worth_resuming = result
            .as_ref()
            .is_err_and(|error| matches!(error.code, Code::DownloadFailed | Code::Interrupted))
            && matches!(asset.origin, Origin::Remote(_))
            && partial.metadata().is_ok_and(|file| file.len() > 0);
        let received = (!is_worth_resuming).then(|| Received(partial));
        result.map(|value| Fetched { value, received })
    }

    /// For an asset that is only to be kept, under a temporary name beside `keep`.
    pub fn copy(&self, asset: &Asset, keep: &Path) -> Result<Option<Received>> {
        let Origin::Local(path) = &asset.origin else {
            return Ok(self.fetch(asset, keep, |_| Ok(()))?.received);
        };
        let received = Received(files::with_suffix(keep, "partial"));
        self.space.require(keep, &asset.name, path.metadata().on("inspect", path)?.len())?;
        asset
            .require(files::copy_hashed(path, &received.0, FileAccess::Public)?, &path.display())?;
        Ok(Some(received))
    }

    /// For a file that has no published checksum, so that only TLS vouches for it. A part from an
    /// earlier run could not be checked, and is not used. `None` if there is no such file.
    pub fn fetch_unlisted(
        &self,
        urls: &[WebUrl],
        keep: &Path,
    ) -> Result<Option<(Received, Sha256)>> {
        for url in urls {
            let (name, Some(transfer)) = (url.last_segment(), self.downloader.large_file(url, 0)?)
            else {
                continue;
            };
            if url.is_plain_http() {
                let message =
                    format!("no checksum is published for {name}, and {url} is plain HTTP");
                return Err(Error::new(
                    Code::ChecksumMissing,
                    message,
                    Fix::from("Use HTTPS,")
                        .and(Remedy::OneNodeFlag.worded(format!("or pass --sha256 {name}=HEX."))),
                ));
            }
            self.space.require(keep, &name, transfer.remaining().unwrap_or(0))?;
            let received = Received(files::with_suffix(keep, "partial"));
            let mut stream = io::BufReader::with_capacity(
                files::BUFFER,
                Hashing::sha256(Tee {
                    from: transfer,
                    copy: Writer::create(&received.0, FileAccess::Public)?,
                    limit: Limit::of(&name, 0),
                }),
            );
            if text::is_web_page(stream.fill_buf().on("read", keep)?) {
                return Err(Error::new(
                    Code::WebPage,
                    format!("{url} is a web page"),
                    "Check the URL, and whether a proxy or a login page is in the way.",
                ));
            }
            io::copy(&mut stream, &mut io::sink()).on("read", keep)?;
            self.console.info(format!("{name} has no published checksum, and is verified by TLS"));
            return Ok(Some((received, stream.into_inner().finish())));
        }
        Ok(None)
    }

    fn receive<T>(
        &self,
        asset: &Asset,
        partial: &Path,
        consume: impl Fn(&mut Ahead) -> Result<T>,
    ) -> Result<T> {
        let urls = match &asset.origin {
            Origin::Remote(urls) => urls,
            Origin::Local(path) => {
                let file = File::open(path).on("open", path)?;
                self.space.require(
                    partial,
                    &asset.name,
                    file.metadata().on("inspect", path)?.len(),
                )?;
                let copy = Writer::create(partial, FileAccess::Public)?;
                return asset.verified(
                    Tee { from: Named { file, path }, copy, limit: Limit::of(&asset.name, 0) },
                    &path.display(),
                    consume,
                );
            }
        };
        let copy = Writer::append(partial, FileAccess::Public)?;
        let earlier = File::open(partial).on("open", partial)?;
        let offset = earlier.metadata().on("inspect", partial)?.len();
        for url in urls {
            let Some(transfer) = self.downloader.large_file(url, offset)? else { continue };
            let limit = Limit::of(&asset.name, offset);
            limit.has_room_for(transfer.remaining().unwrap_or(0))?;
            self.space.require(partial, &asset.name, transfer.remaining().unwrap_or(0))?;
            let earlier = Named { file: earlier, path: partial }.take(offset);
            return asset.verified(
                earlier.chain(Tee { from: transfer, copy, limit }),
                url,
                consume,
            );
        }
        Err(Error::new(
            Code::UnknownRelease,
            format!(
                "the release lists {}, but there is no {}",
                asset.name,
                text::list(urls.first())
            ),
            "Copy the file to the mirror, or use another source.",
        ))
    }
}

/// A file whose read errors name it, so that they are not taken for a damaged archive.
struct Named<'a> {
    file: File,
    path: &'a Path,
}

impl Read for Named<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.file.read(buffer).on("read", self.path)?)
    }
}

/// Copies what is read, and syncs the copy at the end, while later stages are still at work.
struct Tee<R> {
    from: R,
    copy: Writer,
    limit: Limit,
}

/// Keeps a body that has no end from filling the disk.
struct Limit {
    gib: u64,
    received: u64,
}

impl Limit {
    fn of(name: &str, received: u64) -> Self {
        let gib = if name.contains("images") { MAX_ARCHIVE_GIB } else { MAX_TARBALL_GIB };
        Self { gib, received }
    }

    fn has_room_for(&self, bytes: u64) -> Result<()> {
        if self.received.saturating_add(bytes) <= self.gib << 30 {
            return Ok(());
        }
        let message = format!("the file is over the limit of {} GiB", self.gib);
        Err(Error::new(Code::ArchiveTooLarge, message, "Check the URL, and what its server sends."))
    }
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.from.read(buffer)?;
        self.limit.has_room_for(count as u64)?;
        self.limit.received += count as u64;
        match buffer.get(..count).unwrap_or_default() {
            [] => self.copy.sync()?,
            bytes => self.copy.put(bytes)?,
        }
        Ok(count)
    }
}

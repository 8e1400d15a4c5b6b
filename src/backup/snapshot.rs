//! An etcd snapshot: a bbolt database, and then its SHA-256.

use super::bolt::Bolt;
use super::{Bootstrap, Part, damaged};
use crate::config::Token;
use crate::digest::{Hashing, Sha256};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, SpaceCheck};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

const HASH_SIZE: u64 = 32;
/// How an etcd record begins whose key is `/bootstrap/` and 12 digits: protobuf's field 1, 23 bytes.
const BOOTSTRAP_RECORD: &[u8] = b"\x0A\x17/bootstrap/";
const HASH_DIGITS: usize = 12;
/// A revision has 17 bytes, and one more if it deletes its key.
const TOMBSTONE_SIZE: usize = 18;

#[derive(Clone)]
pub struct Snapshot(pub Part);

impl Snapshot {
    /// `None` for another kind of file. A compressed one is unpacked into a nameless file in `scratch`.
    pub fn open(path: &Path, scratch: &Path, space: SpaceCheck) -> Result<Option<Self>> {
        let mut part = Part::open(path)?;
        if part.bytes_at(0, 4).on("read", path)? == b"PK\x03\x04" {
            let Some(unpacked) = unzipped(path, scratch, space)? else { return Ok(None) };
            part = unpacked;
        }
        Ok(Bolt::open(&part).is_some().then_some(Self(part)))
    }

    /// etcd checks this too, but RKE2 has moved the old database away by then.
    pub fn verify(&self) -> Result<()> {
        let Self(part) = self;
        let size = part.size.saturating_sub(HASH_SIZE);
        let mut hashing = Hashing::sha256(part.reader().take(size));
        files::pump(&mut hashing, io::sink()).on("read", &part.path)?;
        let stored = hex::encode(part.bytes_at(size, HASH_SIZE).on("read", &part.path)?);
        if hashing.finish().to_string() == stored {
            return Ok(());
        }
        Err(damaged(&part.path, "it does not end with the SHA-256 of its content"))
    }

    /// `None` if the token does not open the cluster's certificates. RKE2 keeps them under a key
    /// with the token's hash. Earlier tokens' keys stay in the history, so that is replayed.
    pub fn decrypt(&self, token: &Token) -> Result<Option<Bootstrap>> {
        let mut bolt = self.database()?;
        let mut records = BTreeMap::new();
        let walked = bolt.walk(b"key", |record| {
            let rest = record.value.strip_prefix(BOOTSTRAP_RECORD);
            let Some(hash) = rest.and_then(|rest| rest.get(..HASH_DIGITS)) else { return };
            if record.key.len() == TOMBSTONE_SIZE {
                records.remove(hash);
            } else {
                records.insert(hash.to_vec(), record);
            }
        });
        walked.map_err(|cause| self.unreadable(cause))?;
        if records.is_empty() {
            return Err(Error::new(
                Code::CheckFailed,
                format!(
                    "{} has etcd's data, but not that of an RKE2 cluster",
                    self.0.path.display()
                ),
                "Use a snapshot that an RKE2 server has saved.",
            ));
        }
        // Early releases used the whole token, or none.
        for password in [token.expose_secret_part(), token.expose(), ""] {
            let hash = Sha256::of(password.as_bytes()).to_string();
            let found = records.iter().find(|(digits, _)| hash.as_bytes().starts_with(digits));
            if let Some((_, record)) = found {
                let record = bolt.whole_value(record).map_err(|cause| self.unreadable(cause))?;
                let stored = value_in(&record)
                    .ok_or_else(|| damaged(&self.0.path, "a record in it does not parse"))?;
                return Ok(Bootstrap::decrypt(stored, password));
            }
        }
        Ok(None)
    }

    /// The addresses that etcd's members had.
    pub fn members(&self) -> Result<Vec<IpAddr>> {
        #[derive(Deserialize)]
        struct Member {
            #[serde(rename = "peerURLs")]
            peer_urls: Vec<String>,
        }
        let mut bolt = self.database()?;
        let mut records = Vec::new();
        bolt.walk(b"members", |record| records.push(record))
            .map_err(|cause| self.unreadable(cause))?;
        let mut addresses = Vec::new();
        for record in records {
            let json = bolt.whole_value(&record).map_err(|cause| self.unreadable(cause))?;
            let member: Member =
                serde_json::from_slice(&json).map_err(|cause| damaged(&self.0.path, cause))?;
            let urls = member.peer_urls.iter().filter_map(|url| url.strip_prefix("https://"));
            addresses.extend(urls.filter_map(|url| Some(url.parse::<SocketAddr>().ok()?.ip())));
        }
        Ok(addresses)
    }

    fn database(&self) -> Result<Bolt<'_>> {
        Bolt::open(&self.0).ok_or_else(|| damaged(&self.0.path, "it has no database"))
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        Error::carried_by(&cause).unwrap_or(damaged(&self.0.path, cause))
    }
}

/// An etcd record is protobuf: its key, some numbers, and its value unless that is empty.
fn value_in(record: &[u8]) -> Option<&[u8]> {
    const VALUE_FIELD: u8 = 0x2A;
    let mut rest = record.get(BOOTSTRAP_RECORD.len() + HASH_DIGITS..)?;
    while let Some(&field) = rest.split_off_first() {
        let digits = rest.iter().position(|byte| byte & 0x80 == 0)? + 1;
        let digits = rest.split_off(..digits)?.iter().rev();
        let number = digits.fold(0, |number, byte| number << 7 | usize::from(byte & 0x7F));
        if field == VALUE_FIELD {
            return rest.get(..number);
        }
    }
    Some(&[])
}

/// `None` for an archive of several files, which is not RKE2's.
fn unzipped(path: &Path, scratch: &Path, space: SpaceCheck) -> Result<Option<Part>> {
    let file = File::open(path).on("read", path)?;
    let mut zip = zip::ZipArchive::new(file).map_err(|cause| damaged(path, cause))?;
    if zip.len() != 1 {
        return Ok(None);
    }
    let member = zip.by_index(0).map_err(|cause| damaged(path, cause))?;
    let size = member.size();
    space.require(scratch, "the unpacked snapshot", size)?;
    let dir = files::existing_ancestor(scratch);
    let unpacked = tempfile::tempfile_in(dir).on("write to", dir)?;
    // One byte more lets the reader reach its end, where it checks the CRC.
    files::pump(member.take(size.saturating_add(1)), &unpacked).map_err(|cause| {
        match cause.kind() {
            io::ErrorKind::StorageFull => Error::file("write to", dir, &cause),
            _ => damaged(path, cause),
        }
    })?;
    Part::of(unpacked, path).map(Some)
}

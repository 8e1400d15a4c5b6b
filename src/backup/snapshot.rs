//! An etcd snapshot: a bbolt database, and then its SHA-256.

use super::bolt::{Bolt, Record};
use super::objects::Objects;
use super::{Bootstrap, Part, damaged, members, protobuf, time_of_saving, unreadable};
use crate::config::Token;
use crate::digest::{Hashing, Sha256};
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{self, SpaceCheck};
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::net::IpAddr;
use std::path::Path;
use std::time::SystemTime;

const HASH_SIZE: u64 = 32;
/// How an etcd record begins whose key is `/bootstrap/` and 12 digits: protobuf's field 1, 23 bytes.
const BOOTSTRAP_RECORD: &[u8] = b"\x0A\x17/bootstrap/";
const HASH_DIGITS: usize = 12;
/// How the record of the ConfigMap with the cluster's name begins. Its key has 45 bytes.
const NAME_RECORD: &[u8] = b"\x0A\x2D/registry/configmaps/kube-system/rke2-install";
/// A revision has 17 bytes, and one more if it deletes its key.
const TOMBSTONE_SIZE: usize = 18;

#[derive(Clone)]
pub struct Snapshot(pub Part);

impl Snapshot {
    /// `None` for another kind of file. A compressed one is unpacked into a nameless file in `scratch`.
    pub fn of(mut part: Part, scratch: &Path, space: SpaceCheck) -> Result<Option<Self>> {
        if Self::is_compressed(&part)? {
            let Some(unpacked) = unzipped(&part, scratch, space)? else { return Ok(None) };
            part = unpacked;
        }
        Ok(Bolt::open(&part).is_some().then_some(Self(part)))
    }

    pub fn open(path: &Path, scratch: &Path, space: SpaceCheck) -> Result<Option<Self>> {
        Self::of(Part::open(path)?, scratch, space)
    }

    pub fn is_compressed(file: &Part) -> Result<bool> {
        file.starts_with(b"PK\x03\x04")
    }

    /// For one that is a file of its own.
    pub fn saved(&self) -> SystemTime {
        time_of_saving(&self.0)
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
        let records = self.bootstrap_records(&mut bolt)?;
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
                return Ok(Bootstrap::decrypt(&self.value_of(record, &mut bolt)?, password));
            }
        }
        Ok(None)
    }

    /// The revision of the key that was written last, and its digits of the token's hash.
    pub fn latest_bootstrap_key(&self) -> Result<Option<(u64, String)>> {
        let records = self.bootstrap_records(&mut self.database()?)?.into_iter();
        let keys = records.filter_map(|(digits, record)| {
            Some((u64::from_be_bytes(*record.key.first_chunk()?), String::from_utf8(digits).ok()?))
        });
        Ok(keys.max())
    }

    /// Those that have not been deleted, by their digits.
    fn bootstrap_records(&self, bolt: &mut Bolt<'_>) -> Result<BTreeMap<Vec<u8>, Record>> {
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
        Ok(records)
    }

    /// The addresses that etcd's members had.
    pub fn members(&self) -> Result<Vec<IpAddr>> {
        members::addresses_in(&self.0)
    }

    /// The name that `cluster apply` has given the cluster. `None` also if it is encrypted.
    pub fn cluster_name(&self) -> Result<Option<String>> {
        let mut bolt = self.database()?;
        let mut latest = None;
        let walked = bolt.walk(b"key", |record| {
            if record.value.starts_with(NAME_RECORD) {
                latest = (record.key.len() != TOMBSTONE_SIZE).then_some(record);
            }
        });
        walked.map_err(|cause| self.unreadable(cause))?;
        let Some(record) = latest else { return Ok(None) };
        Ok(name_in(&self.value_of(&record, &mut bolt)?))
    }

    /// How many objects of each kind the cluster had. Deleted ones stay in the history, so that is
    /// replayed.
    pub fn objects(&self) -> Result<BTreeMap<String, usize>> {
        // A group and a name may have 253 bytes each, and a resource and a namespace 63.
        const LONGEST_KEY: u64 = 1024;
        let mut objects = Objects::default();
        let walked = self.database()?.with_a_prefix_of(LONGEST_KEY).walk(b"key", |record| {
            match protobuf::first_field(&record.value) {
                Some(key) if record.key.len() == TOMBSTONE_SIZE => objects.delete(key),
                Some(key) => objects.put(key),
                None => {}
            }
        });
        walked.map_err(|cause| self.unreadable(cause))?;
        Ok(objects.counts())
    }

    /// An etcd record is protobuf: its key, some numbers, and its value unless that is empty.
    fn value_of(&self, record: &Record, bolt: &mut Bolt<'_>) -> Result<Vec<u8>> {
        const VALUE: u64 = 5;
        let record = bolt.whole_value(record).map_err(|cause| self.unreadable(cause))?;
        let value = protobuf::field(&record, VALUE).map(<[u8]>::to_vec);
        value.ok_or_else(|| damaged(&self.0.path, "a record in it does not parse"))
    }

    fn database(&self) -> Result<Bolt<'_>> {
        Bolt::open(&self.0).ok_or_else(|| damaged(&self.0.path, "it has no database"))
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        unreadable(&self.0.path, cause)
    }
}

/// `data.name` of a ConfigMap. The API server stores protobuf in an envelope, unless it is told to
/// store JSON (k8s.io/apimachinery, pkg/runtime/serializer/protobuf).
fn name_in(stored: &[u8]) -> Option<String> {
    const OBJECT_OF_THE_ENVELOPE: u64 = 2;
    const DATA_OF_THE_OBJECT: u64 = 2;
    const KEY: u64 = 1;
    const VALUE: u64 = 2;
    let Some(envelope) = stored.strip_prefix(b"k8s\0") else {
        let object: serde_json::Value = serde_json::from_slice(stored).ok()?;
        return object.pointer("/data/name")?.as_str().map(str::to_owned);
    };
    let object = protobuf::field(envelope, OBJECT_OF_THE_ENVELOPE)?;
    let mut entries = protobuf::fields(object, DATA_OF_THE_OBJECT)?.into_iter();
    let entry = entries.find(|entry| protobuf::field(entry, KEY) == Some(b"name"))?;
    String::from_utf8(protobuf::field(entry, VALUE)?.to_vec()).ok()
}

/// `None` for an archive of several files, which is not RKE2's.
fn unzipped(file: &Part, scratch: &Path, space: SpaceCheck) -> Result<Option<Part>> {
    let path = &file.path;
    let mut zip = zip::ZipArchive::new(file.reader()).map_err(|cause| damaged(path, cause))?;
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
            _ => unreadable(path, cause),
        }
    })?;
    unpacked.set_modified(file.modified).on("write to", dir)?;
    Part::of(unpacked, path).map(Some)
}

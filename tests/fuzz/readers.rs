//! The readers that this project has written, as functions of any bytes. ci/fuzz.sh tries them.
//! This file is compiled as a part of the library, since the readers are private.

use crate::backup::{Backup, Database, Label, Part, SecretKeys, Snapshot};
use crate::checks::causes;
use crate::cluster::file::{self, Purpose};
use crate::cluster::protocol::frames::{self, Call, Reply};
use crate::config::{ConfigFile, Mask};
use crate::digest::Digest;
use crate::logs::line;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Whether the reader has accepted the bytes.
type Reader = fn(&[u8]) -> bool;

pub const READERS: [(&str, Reader); 5] = [
    ("bbolt", bbolt),
    ("backup", backup),
    ("frames", frames),
    ("logs", logs),
    ("cluster-file", cluster_file),
];
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn part_of(bytes: Vec<u8>) -> Part {
    let size = bytes.len() as u64;
    Part::new(bytes, size, SystemTime::UNIX_EPOCH, Path::new("input"))
}

fn bbolt(bytes: &[u8]) -> bool {
    let snapshot = Snapshot(part_of(bytes.into()));
    let token = "hunter2".parse();
    let read = [
        snapshot.members().is_ok(),
        snapshot.cluster_name().is_ok(),
        snapshot.objects().is_ok(),
        snapshot.latest_bootstrap_key().is_ok(),
        token.is_ok_and(|token| snapshot.decrypt(&token).is_ok()),
    ];
    !read.contains(&false)
}

fn backup(bytes: &[u8]) -> bool {
    let mut keys = SecretKeys::default();
    assert!(keys.add(include_str!("../fixtures/age/key.txt")).is_ok());
    let read = |bytes: Vec<u8>| {
        let file = part_of(bytes);
        let _ = Label::of(&file);
        let Ok(backup) = keys.open(file).and_then(|file| Backup::read(&file)) else { return false };
        let _ = (crate::text::moment(backup.header.time()), backup.database.cluster_name());
        match &backup.database {
            Database::Etcd(snapshot) => snapshot.verify().is_ok(),
            Database::Sqlite { .. } => true,
        }
    };
    read(bytes.into()) || with_new_checksums(bytes).is_some_and(read)
}

/// No mutation would pass the checksums, and so none would reach what is read after them.
fn with_new_checksums(bytes: &[u8]) -> Option<Vec<u8>> {
    const BLOCK: usize = 512;
    let mut checksums = BTreeMap::new();
    let mut at = 0;
    loop {
        let header = tar::Header::from_byte_slice(bytes.get(at..)?.get(..BLOCK)?);
        let name = String::from_utf8(header.path_bytes().into()).ok()?;
        if name == "checksums.json" {
            let json = serde_json::to_vec(&checksums).ok()?;
            let mut header = header.clone();
            header.set_size(json.len() as u64);
            return Some([bytes.get(..at)?, header.as_bytes(), &json].concat());
        }
        let content = bytes.get(at + BLOCK..)?.get(..header.entry_size().ok()? as usize)?;
        checksums.insert(name, Digest::of(content));
        at += BLOCK + content.len().next_multiple_of(BLOCK);
    }
}

fn frames(bytes: &[u8]) -> bool {
    let (mut calls, mut replies) = (bytes, bytes);
    let calls = std::iter::from_fn(|| frames::read::<Call>(&mut calls).ok()).count();
    let replies = std::iter::from_fn(|| frames::read::<Reply>(&mut replies).ok()).count();
    calls + replies == bytes.iter().filter(|byte| **byte == b'\n').count()
}

fn logs(bytes: &[u8]) -> bool {
    let raw: Vec<String> = String::from_utf8_lossy(bytes).lines().map(str::to_owned).collect();
    let lines = line::of_a_file(&raw, Duration::ZERO, Duration::MAX);
    let mask = Mask::of(&["hunter2".to_owned()]);
    for text in line::as_written(&raw) {
        let _ = (mask.line(&text), line::readable(&text));
    }
    let _ = (line::last_words(&lines), causes::telling_line(&lines));
    lines.iter().filter_map(|line| causes::explain(&line.text)).count() > 0
}

/// A validation reads no reference, so no command in the input is run.
fn cluster_file(bytes: &[u8]) -> bool {
    let file = ConfigFile { name: "cluster.yaml".into(), bytes: bytes.into() };
    let folder = Path::new(FIXTURES).join("format-1/cluster");
    file::read_for(Purpose::Validation, &file, &folder).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    /// An input whose name begins with `sound` is accepted. Each other one has once been a fault.
    #[test]
    fn each_reader_takes_its_seeds_and_refuses_what_the_fuzzer_has_found() {
        let fixture = |name: &str| fs::read(Path::new(FIXTURES).join(name)).unwrap();
        assert!(bbolt(&fixture("etcd.snapshot")));
        assert!(backup(&fixture("age/backup-of-etcd.tar.age")));
        assert!(cluster_file(&fixture("format-1/cluster/cluster.yaml")));
        let mut changed = fixture("format-1/backup-of-sqlite.tar");
        let token = changed.windows(7).position(|bytes| bytes == b"hunter2").unwrap();
        changed[token] = b'H';
        assert!(Backup::read(&part_of(changed.clone())).is_err() && backup(&changed));

        for (name, reader) in READERS {
            let inputs = fs::read_dir(Path::new(FIXTURES).join("../fuzz/inputs").join(name));
            for input in inputs.into_iter().flatten().map(Result::unwrap) {
                let is_sound = input.file_name().to_string_lossy().starts_with("sound");
                assert_eq!(reader(&fs::read(input.path()).unwrap()), is_sound, "{input:?}");
            }
        }
    }
}

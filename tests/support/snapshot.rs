//! Databases and snapshots for a played etcd.

use super::bootstrap;
use super::pki::sha256;
use std::io::BufRead;

/// Saved after `etcdctl put /bootstrap/000000000000 none` and `etcdctl put /played DATA`.
const SAVED: &[u8] = include_bytes!("../fixtures/etcd.snapshot");
const DATA: &str = "data:...........................................................";
const PAGE: usize = 4096;
/// As a value for `database`, it deletes the key.
pub const TOMBSTONE: &str = "(deleted)";

fn places(bytes: &[u8], text: &str) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(text.as_bytes())).collect()
}

/// One that real etcd saved, with two strings changed. It has the token's key, but no certificates.
pub fn snapshot(password: &str, data: &str) -> Vec<u8> {
    let mut bytes = SAVED[..SAVED.len() - 32].to_vec();
    let padded = format!("{data:.<width$}", width = DATA.len());
    for (old, new) in [("/bootstrap/000000000000", bootstrap::key(password)), (DATA, padded)] {
        for at in places(SAVED, old) {
            bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    with_its_hash(bytes)
}

pub fn with_its_hash(database: Vec<u8>) -> Vec<u8> {
    let hash = hex::decode(sha256(&database)).unwrap();
    [database, hash].concat()
}

/// A bbolt file with these keys and values of etcd's, and with members at these addresses.
pub fn database(records: &[(&str, &str)], members: &[&str]) -> Vec<u8> {
    let revisions = (1..).zip(records).map(|(revision, (key, value)): (u8, _)| {
        let mut record = [&[0x0A, key.len() as u8], key.as_bytes()].concat();
        let number = [&u64::from(revision).to_be_bytes()[..], b"_", &[0; 8]].concat();
        if *value == TOMBSTONE {
            return ([&number[..], b"t"].concat(), record);
        }
        record.extend([0x10, revision, 0x18, revision, 0x20, 1, 0x2A]);
        let mut size = value.len();
        while size > 0x7F {
            record.push(size as u8 | 0x80);
            size >>= 7;
        }
        record.push(size as u8);
        record.extend(value.as_bytes());
        (number, record)
    });
    let members = members.iter().map(|address| {
        let member = serde_json::json!({"peerURLs": [format!("https://{address}:2380")]});
        (address.as_bytes().to_vec(), member.to_string().into_bytes())
    });
    // Each bucket lies inside its parent's value, after a header of zeros.
    let bucket = |name: &str, page: Vec<u8>| (name.into(), [vec![0; 16], page].concat());
    let buckets =
        vec![bucket("key", leaf(revisions.collect())), bucket("members", leaf(members.collect()))];
    let mut file = vec![0; 16];
    file.extend([0xED0C_DAED, 2, PAGE as u32, 0, 1, 0].into_iter().flat_map(u32::to_le_bytes));
    file.resize(PAGE, 0);
    file.extend(leaf(buckets));
    file.resize(file.len().next_multiple_of(PAGE), 0);
    file
}

fn leaf(pairs: Vec<(Vec<u8>, Vec<u8>)>) -> Vec<u8> {
    let mut page = vec![0; 8];
    page.extend([2, pairs.len() as u16, 0, 0].into_iter().flat_map(u16::to_le_bytes));
    let mut content: Vec<u8> = Vec::new();
    for (index, (key, value)) in pairs.iter().enumerate() {
        let distance = (pairs.len() - index) * 16 + content.len();
        let element = [0, distance, key.len(), value.len()];
        page.extend(element.into_iter().flat_map(|number| (number as u32).to_le_bytes()));
        content.extend(key.iter().chain(value));
    }
    [page, content].concat()
}

/// The key and the value that were written last, among keys of `size` bytes that begin with `start`.
/// It reads real databases too, since it only looks for etcd's records in the bytes.
pub fn latest(mut bytes: &[u8], start: &str, size: u8) -> Option<(String, String)> {
    let mut found = Vec::new();
    while bytes.skip_until(size).unwrap() > 0 {
        if bytes.starts_with(start.as_bytes()) {
            found.extend(record(bytes, size.into()));
        }
    }
    found.into_iter().max().map(|(_, key, value)| (key, value))
}

/// Its revision, its key and its value. A record that deletes a key has none.
fn record(bytes: &[u8], key_size: usize) -> Option<(usize, String, String)> {
    let (key, mut rest) = bytes.split_at_checked(key_size)?;
    let mut field = |tag: u8| {
        rest = rest.strip_prefix(&[tag])?;
        let digits;
        (digits, rest) = rest.split_at(rest.iter().position(|byte| byte & 0x80 == 0)? + 1);
        Some(digits.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7F)))
    };
    let (_, revision, _, size) = (field(0x10)?, field(0x18)?, field(0x20)?, field(0x2A)?);
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).ok();
    Some((revision, text(key)?, text(rest.get(..size)?)?))
}

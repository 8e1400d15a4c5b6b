//! What an etcd database tells of its members.

use super::bolt::Bolt;
use super::{Part, damaged, unreadable};
use crate::error::Result;
use serde::Deserialize;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

#[derive(Deserialize)]
struct Member {
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
}

/// `db_file` is `member/snap/db` of an etcd that does not run.
pub fn members_on_disk(db_file: &Path) -> Result<Vec<IpAddr>> {
    addresses_in(&Part::open(db_file)?)
}

/// The number of the last entry of etcd's log that has reached this database.
pub fn last_applied_on_disk(db_file: &Path) -> Result<u64> {
    let database = Part::open(db_file)?;
    let mut bolt = Bolt::open(&database).ok_or_else(|| damaged(db_file, "it has no database"))?;
    let mut index = None;
    let walked = bolt.walk(b"meta", |record| {
        if record.key == b"consistent_index" {
            index = record.value.first_chunk().copied().map(u64::from_be_bytes);
        }
    });
    walked.map_err(|cause| unreadable(db_file, cause))?;
    index.ok_or_else(|| damaged(db_file, "it does not tell its place in etcd's log"))
}

pub(super) fn addresses_in(database: &Part) -> Result<Vec<IpAddr>> {
    let path = &database.path;
    let mut bolt = Bolt::open(database).ok_or_else(|| damaged(path, "it has no database"))?;
    let mut records = Vec::new();
    bolt.walk(b"members", |record| records.push(record))
        .map_err(|cause| unreadable(path, cause))?;
    let mut addresses = Vec::new();
    for record in records {
        let json = bolt.whole_value(&record).map_err(|cause| unreadable(path, cause))?;
        let member: Member = serde_json::from_slice(&json).map_err(|cause| damaged(path, cause))?;
        let urls = member.peer_urls.iter().filter_map(|url| url.strip_prefix("https://"));
        addresses.extend(urls.filter_map(|url| Some(url.parse::<SocketAddr>().ok()?.ip())));
    }
    Ok(addresses)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_without_the_hash_of_a_snapshot_lists_its_members() {
        let snapshot = include_bytes!("../../tests/fixtures/etcd.snapshot");
        let mut database = snapshot[..snapshot.len() - 32].to_vec();
        // The fixture's member has a plain URL with a name, which is replaced by one as long.
        let (old, new) = (b"http://localhost:2380", b"https://10.0.0.7:2380");
        while let Some(at) = database.windows(old.len()).position(|bytes| bytes == old) {
            database[at..at + old.len()].copy_from_slice(new);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), database).unwrap();
        assert_eq!(members_on_disk(file.path()).unwrap(), [IpAddr::from([10, 0, 0, 7])]);
    }
}

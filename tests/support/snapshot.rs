//! Snapshots for a played etcd. Each is one that real etcd saved, with two strings changed.

use super::pki::sha256;

/// Saved after `etcdctl put /bootstrap/000000000000 none` and `etcdctl put /played DATA`.
const SAVED: &[u8] = include_bytes!("../fixtures/etcd.snapshot");
const DATA: &str = "data:...........................................................";

/// Where RKE2 keeps the cluster's CAs, which it encrypts with the server token's password.
pub fn bootstrap_key(password: &str) -> String {
    format!("/bootstrap/{}", &sha256(password)[..12])
}

fn places(bytes: &[u8], text: &str) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(text.as_bytes())).collect()
}

pub fn snapshot(password: &str, data: &str) -> Vec<u8> {
    let mut bytes = SAVED[..SAVED.len() - 32].to_vec();
    let padded = format!("{data:.<width$}", width = DATA.len());
    for (old, new) in [("/bootstrap/000000000000", bootstrap_key(password)), (DATA, padded)] {
        for at in places(SAVED, old) {
            bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    let hash = hex::decode(sha256(&bytes)).unwrap();
    [bytes, hash].concat()
}

pub fn data_in(snapshot: &[u8]) -> String {
    let at = places(SAVED, DATA)[0];
    String::from_utf8_lossy(&snapshot[at..at + DATA.len()]).trim_end_matches('.').into()
}

pub fn is_opened_by(snapshot: &[u8], password: &str) -> bool {
    !places(snapshot, &bootstrap_key(password)).is_empty()
}

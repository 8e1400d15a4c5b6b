//! `verify BACKUP`, and the files that open an encrypted one. These run on Windows too.

use crate::node::*;
use crate::support::bootstrap;
use crate::support::pki::{Identity, sha256};
use crate::support::run::Finish;
use crate::support::snapshot::{TOMBSTONE, database, snapshot, with_its_hash};
use age::secrecy::ExposeSecret;
use serde_json::json;
use std::time::SystemTime;

const OF_ETCD: &[u8] = include_bytes!("../fixtures/format-1/backup-of-etcd.tar");
const OF_SQLITE: &[u8] = include_bytes!("../fixtures/format-1/backup-of-sqlite.tar");
/// The `age` program 1.1.1 has made the key, and has encrypted `OF_ETCD` to it.
pub const KEY_FILE: &str = include_str!("../fixtures/age/key.txt");
const ENCRYPTED: &[u8] = include_bytes!("../fixtures/age/backup-of-etcd.tar.age");

pub fn secret_key() -> &'static str {
    KEY_FILE.lines().last().unwrap()
}

pub fn public_key() -> &'static str {
    KEY_FILE.lines().find_map(|line| line.strip_prefix("# public key: ")).unwrap()
}

/// The secret key and the public one.
pub fn post_quantum_keys() -> (String, String) {
    let key = age::pq::Identity::generate();
    (key.to_string().expose_secret().into(), key.to_public().to_string())
}

#[test]
fn a_backup_tells_its_release_and_its_age_on_a_machine_without_rke2() {
    let node = Node::new(&[]);
    let key = node.users_file("key", KEY_FILE);
    for (bytes, encrypted) in [(OF_ETCD, false), (ENCRYPTED, true)] {
        let file = node.users_file("backup", bytes);
        let run = node.run(&["verify", &file, "--identity", &key]).ok().never_says("hunter2");
        run.has(json!({
            "version": V1, "node": "s1", "saved": "2026-12-30T00:12:49Z", "datastore": "etcd",
            "encrypted": encrypted, "cluster": null, "objects": {}, "changed": false,
        }));
    }
    let file = node.users_file("backup", OF_SQLITE);
    node.run(&["verify", &file]).ok().has(json!({"datastore": "sqlite", "objects": null}));
    node.for_people(&["verify", &file]).finish().ok().says("are not checked");
    assert!(node.tree().is_empty() && node.mirror.server.take_requests().is_empty());
}

#[test]
fn the_objects_that_exist_are_counted_by_their_kind() {
    let node = Node::new(&[]);
    let ca = Identity::ca("ca", &[]).pem;
    let files = [("ServerCA".into(), ca.clone().into_bytes(), SystemTime::now())];
    let sealed = bootstrap::encrypt("hunter2", &bootstrap::to_json(files));
    let long = "/registry/cert-manager.io/certificates/a-namespace-with-a-long-name/and-a-name";
    let records = [
        (bootstrap::key("hunter2"), sealed.as_str()),
        ("/registry/configmaps/kube-system/rke2-install".into(), r#"{"data": {"name": "prod"}}"#),
        ("/registry/pods/default/a".into(), "1"),
        ("/registry/pods/default/a".into(), "2"),
        ("/registry/pods/default/b".into(), "1"),
        ("/registry/pods/default/gone".into(), "1"),
        ("/registry/pods/default/gone".into(), TOMBSTONE),
        ("/registry/jobs/default/gone".into(), "1"),
        ("/registry/jobs/default/gone".into(), TOMBSTONE),
        ("/registry/minions/s1".into(), "1"),
        ("/registry/services/specs/default/web".into(), "1"),
        ("/registry/services/endpoints/default/web".into(), "1"),
        ("/registry/masterleases/10.0.0.1".into(), "1"),
        (format!("{long}-1"), "1"),
        (format!("{long}-2"), "1"),
    ];
    let records: Vec<(&str, &str)> = records.iter().map(|(key, value)| (&**key, *value)).collect();
    let file =
        node.users_file("etcd-snapshot-s1-1700000000", with_its_hash(database(&records, &[])));
    let token = node.users_file("token", utf16("hunter2\n"));
    let verify = ["verify", &file, "--token-file", &token];
    let answer = node.run(&verify).ok().json();
    let objects = json!({
        "configmaps": 1, "pods": 2, "nodes": 1, "services": 1, "endpoints": 1,
        "certificates.cert-manager.io": 2,
    });
    assert_eq!(answer["objects"], objects);
    assert_eq!([&answer["cluster"], &answer["saved"]], ["prod", "2023-11-14T22:13:20Z"]);
    assert_eq!(answer["ca"], sha256(&ca));
    node.for_people(&verify).finish().ok().says("the token opens it").says(" 2 pods\n");

    node.refuses(&["verify", &file], 2, "usage").says("--token-file");
    node.users_file("token", "another");
    node.refuses(&verify, 3, "token-rejected");
}

fn with_a_changed_byte(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    changed[at] ^= 1;
    changed
}

#[test]
fn a_damaged_or_foreign_file_is_refused_with_its_cause() {
    let node = Node::new(&[]);
    let key = node.users_file("key", KEY_FILE);
    let token = node.users_file("token", "hunter2");
    let with_crlf = ENCRYPTED.iter().flat_map(|byte| match byte {
        b'\n' => b"\r\n".to_vec(),
        other => vec![*other],
    });
    let with_crlf: Vec<u8> = with_crlf.collect();
    let mut with_a_passphrase = age::scrypt::Recipient::new("words".into());
    with_a_passphrase.set_work_factor(1);
    let endless = format!("age-encryption.org/v1\n{}", "-> a\n\n".repeat(200_000));
    let damaged = |bytes: &[u8], cause| (bytes.to_vec(), 5, "archive-damaged", cause);
    let foreign = |bytes: &[u8], cause| (bytes.to_vec(), 3, "check-failed", cause);
    for (bytes, exit, code, cause) in [
        damaged(&OF_ETCD[..OF_ETCD.len() / 2], "cut short"),
        damaged(&with_a_changed_byte(OF_ETCD, OF_ETCD.len() / 2), "checksum"),
        damaged(&with_a_changed_byte(&snapshot("hunter2", ""), 9000), "SHA-256"),
        damaged(&ENCRYPTED[..ENCRYPTED.len() - 1], "cut short"),
        damaged(&ENCRYPTED[..60], "header"),
        damaged(&with_a_changed_byte(ENCRYPTED, ENCRYPTED.len() / 2), "have changed"),
        damaged(&[ENCRYPTED, b"\n"].concat(), "have changed"),
        damaged(&with_crlf, "binary mode"),
        damaged(endless.as_bytes(), "header"),
        foreign(b"", "neither a backup"),
        foreign(b"-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n", "text form"),
        foreign(&age::encrypt(&with_a_passphrase, OF_ETCD).unwrap(), "passphrase"),
    ] {
        let file = node.users_file("file", bytes);
        let verify = ["verify", &file, "--identity", &key, "--token-file", &token];
        node.refuses(&verify, exit, code).says(cause);
    }
    for command in ["verify", "restore"] {
        node.refuses(&[command, "lost.tar"], 2, "usage").says("lost.tar does not exist");
    }
}

#[test]
fn a_key_file_works_as_people_save_it_and_is_never_quoted() {
    let node = Node::new(&[]);
    let file = node.users_file("backup", ENCRYPTED);
    let verify =
        |key: &[u8]| node.run(&["verify", &file, "--identity", &node.users_file("key", key)]);
    let (secret, (another, _)) = (secret_key(), post_quantum_keys());
    for key in [
        utf16(KEY_FILE),
        format!("\u{feff}{}", KEY_FILE.replace('\n', "\r\n")).into(),
        format!("\n  {secret}  # prod").into(),
        format!("Public key: {}\n{KEY_FILE}", public_key()).into(),
        format!("{another}\n\n{secret}\n").into(),
    ] {
        verify(&key).ok();
    }
    let mut from_stdin = node.command(&["verify", &file, "--identity", "-"]);
    from_stdin.stdin(std::fs::File::open(node.outside("key")).unwrap()).finish().ok();

    node.refuses(&["verify", &file], 3, "wrong-key").says("no key was given").says("--identity");
    verify(another.as_bytes()).fails(3, "wrong-key").says("no given key opens it");
    let start = &secret[..secret.len() - 1];
    for (key, cause) in [
        (format!("# a\n{start}\n").as_bytes(), "line 2 has a typo"),
        (public_key().as_bytes(), "is a public key"),
        (b"-----BEGIN OPENSSH PRIVATE KEY-----\n", "ssh"),
        (b"# nothing\n", "no key"),
        (ENCRYPTED, "age -d"),
    ] {
        verify(key).fails(2, "usage").says(cause).never_says(start);
    }
    node.refuses(&["verify", &file, "--identity", secret], 2, "usage").never_says(start);
}

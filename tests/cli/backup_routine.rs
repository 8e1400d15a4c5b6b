//! Backups on a schedule: a folder, how many stay in it, and encryption.

use crate::backups::{SQLITE, TOKEN, etcd_server, sqlite_server};
use crate::node::*;
use crate::support::pki::sha256;
use crate::support::run::Run;
use crate::support::snapshot::snapshot;
use crate::verified_backups::{KEY_FILE, post_quantum_keys, public_key, secret_key};
use serde_json::json;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

/// Both its clusters are named prod, and have the same token.
fn server_with_the_ca(ca: &str) -> Node {
    let server = sqlite_server();
    server.write(TOKEN, format!("K10{}::server:hunter2\n", sha256(ca)));
    let record = json!({"format": 1, "name": "prod", "keys": []});
    server.write(&format!("{STATE}/cluster/applied.json"), record.to_string());
    server
}

fn path_of(run: Run) -> PathBuf {
    run.ok().json()["path"].as_str().unwrap().into()
}

fn back_up(server: &Node, file: &Path, more: &[&str]) -> Run {
    server.run(&[&["backup", "--output", file.to_str().unwrap()], more].concat())
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn only_the_clusters_own_older_backups_are_deleted_and_only_after_a_new_one() {
    let (server, stranger) = (server_with_the_ca("ours"), server_with_the_ca("theirs"));
    let dir = server.outside("backups");
    let keep = |count: &str, more: &[&str]| {
        let arguments = ["backup", "--output-dir", dir.to_str().unwrap(), "--keep", count];
        server.run(&[&arguments, more].concat())
    };
    keep("2", &[]).fails(2, "usage").says("mounted");
    fs::create_dir(&dir).unwrap();

    let encrypted = ["--encrypt-to", public_key()];
    let own = [
        ("prod_z_20200101T000000Z.tar", &[][..]),
        ("prod_s2_20200102T000000Z.tar.age", &encrypted),
        ("prod_s1_20200103T000000Z.tar.age.rke2-install-part", &encrypted),
        ("prod_a_20200104T000000Z.tar.age", &encrypted),
    ];
    for (name, more) in own {
        back_up(&server, &dir.join(name), more).ok();
    }
    for name in [
        "by-hand.tar",
        "pre-upgrade-v1.33.1-20190101T000000Z.tar",
        "prod_eu_s1_20190101T000000Z.tar",
        "prod_s1_20190101T000000Z.tar.keep",
        "prod_s1_29990101T000000Z.tar",
    ] {
        fs::copy(dir.join(own[0].0), dir.join(name)).unwrap();
    }
    back_up(&stranger, &dir.join("prod_s1_20190102T000000Z.tar"), &[]).ok();
    back_up(&stranger, &dir.join("prod_s1_20190103T000000Z.tar.age"), &encrypted).ok();
    fs::write(dir.join("prod_s1_20190104T000000Z.tar"), "mine").unwrap();
    let unlabelled = include_bytes!("../fixtures/age/backup-of-etcd.tar.age");
    fs::write(dir.join("prod_s1_20190105T000000Z.tar.age"), unlabelled).unwrap();
    symlink("by-hand.tar", dir.join("prod_s1_20190106T000000Z.tar")).unwrap();
    let mut expected = names_in(&dir);

    keep("0", &[]).fails(2, "usage");
    let steps = ["save-backup", "delete", "delete", "delete"];
    assert_eq!(keep("2", &["--dry-run"]).ok().actions(), steps);
    fs::rename(server.path(SQLITE), server.outside("away")).unwrap();
    fs::create_dir(server.path(SQLITE)).unwrap();
    assert_ne!(keep("1", &[]).code, Some(0));
    assert_eq!(names_in(&dir), expected);
    fs::remove_dir(server.path(SQLITE)).unwrap();
    fs::rename(server.outside("away"), server.path(SQLITE)).unwrap();

    let run = keep("2", &encrypted);
    assert_eq!(run.actions(), steps);
    let new = path_of(run).file_name().unwrap().to_str().unwrap().to_owned();
    assert!(new.starts_with("prod_") && new.ends_with("Z.tar.age"), "{new}");
    expected.retain(|name| !own[..3].iter().any(|(gone, _)| gone == name));
    expected.push(new);
    expected.sort();
    assert_eq!(names_in(&dir), expected);
}

#[test]
fn each_run_gets_a_name_of_its_own() {
    let server = sqlite_server();
    server.write(TOKEN, format!("K10{}::server:hunter2\n", sha256("ours")));
    let dir = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        server.run(&["backup", "--output-dir", dir.path().to_str().unwrap()]).ok();
    }
    let names = names_in(dir.path());
    let start = format!("rke2-{}_", &sha256("ours")[..8]);
    assert!(names.len() == 2 && names.iter().all(|name| name.starts_with(&start)), "{names:?}");
}

#[test]
fn an_encrypted_backup_is_restored_with_any_of_its_keys() {
    let server = server_with_the_ca("ours");
    // The database spans several of age's pieces.
    let rows: String = (0..50_000).map(|row| format!("row {row}\n")).collect();
    server.write(SQLITE, &rows);
    let file = server.outside("backup");
    let (first, second) = (post_quantum_keys(), post_quantum_keys());
    let of_the_team = server.users_file("team", utf16(&format!("# ann\n{}\n", second.1)));
    for (recipients, keys) in [
        (vec![public_key()], vec![KEY_FILE]),
        (vec![&first.1, &of_the_team], vec![&first.0, &second.0]),
    ] {
        let flags: Vec<&str> = recipients.iter().flat_map(|key| ["--encrypt-to", key]).collect();
        back_up(&server, &file, &flags).ok();
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
        let stored = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!stored.contains("hunter2") && !stored.contains("row 1"));
        for key in keys {
            let bare = Node::new(&[V1]);
            let restore = ["restore", file.to_str().unwrap()];
            bare.refuses(&restore, 3, "wrong-key");
            let key = bare.users_file("key", key);
            bare.run(&[&restore[..], &["--identity", &key]].concat()).ok();
            assert!(bare.read(SQLITE) == rows);
        }
    }

    let mut damaged = fs::read(&file).unwrap();
    damaged[200_000] ^= 1;
    let (damaged, key) = (server.users_file("damaged", damaged), server.users_file("key", first.0));
    server.refuses(&["restore", &damaged, "--identity", &key, "--yes"], 5, "archive-damaged");
    let before = fs::read(&file).unwrap();
    back_up(&server_with_the_ca("theirs"), &file, &[]).fails(2, "usage").says("another cluster");
    assert!(fs::read(&file).unwrap() == before);
}

#[test]
fn nothing_is_written_for_a_key_or_a_token_that_will_not_do() {
    let server = etcd_server();
    let file = server.outside("backup");
    let sound = server.users_file("sound", snapshot("hunter2", "data"));
    let key_file = server.users_file("key", KEY_FILE);
    let mixed = format!("{},{}", public_key(), post_quantum_keys().1);
    for (given, cause) in [
        (&public_key()[..50], "typo"),
        (secret_key(), "age-keygen -y"),
        (&key_file, "age-keygen -y"),
        ("ssh-ed25519 AAAA ann", "ssh"),
        (&mixed, "post-quantum"),
        ("missing.txt", "cannot read"),
    ] {
        let run = back_up(&server, &file, &["--snapshot", &sound, "--encrypt-to", given]);
        run.fails(2, "usage").says(cause).never_says(secret_key());
    }
    let other = server.users_file("other", snapshot("another", ""));
    back_up(&server, &file, &["--snapshot", &other, "--encrypt-to", public_key()])
        .fails(3, "token-rejected");
    assert_eq!(names_in(&server.outside("")), ["key", "other", "sound", "the root"]);
}

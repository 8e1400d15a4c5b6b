//! The backup file, and what `restore` and `rejoin` refuse. The rigs run the restore of etcd.

use crate::node::*;
use crate::support::pki::Identity;
use crate::support::release::gzip;
use crate::support::run::Finish;
use crate::support::snapshot::{TOMBSTONE, database, snapshot, with_its_hash};
use crate::support::supervisor::{PASSWORD, Supervisor, cluster_settings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

pub const SQLITE: &str = "var/lib/rancher/rke2/server/db/state.db";
pub const TOKEN: &str = "var/lib/rancher/rke2/server/token";
const WAL: &str = "var/lib/rancher/rke2/server/db/etcd/member/wal/0.wal";
/// Every later release must restore these. They must not change.
const OF_SQLITE: &[u8] = include_bytes!("../fixtures/format-1/backup-of-sqlite.tar");
const OF_ETCD: &[u8] = include_bytes!("../fixtures/format-1/backup-of-etcd.tar");

const FILES: [(&str, &str); 5] = [
    (CONFIG, "disable-etcd: true # kept\naudit-policy-file: /etc/audit.yaml\n"),
    ("etc/rancher/rke2/config.yaml.d/10.yaml", "kubelet-arg: [config=/etc/kubelet.yaml]\n"),
    ("etc/rancher/rke2/registries.yaml", "mirrors: {}\n"),
    ("etc/audit.yaml", "kind: Policy\n"),
    ("etc/kubelet.yaml", "kind: KubeletConfiguration\n"),
];

pub fn sqlite_server() -> Node {
    let node = Node::member(V1, &[V2]);
    FILES.iter().for_each(|(path, text)| node.write(path, text));
    node.write(TOKEN, "hunter2\n");
    node.write(SQLITE, "the rows");
    node.write(&format!("{SQLITE}-wal"), "the newest rows");
    node
}

pub fn etcd_server() -> Node {
    let node = Node::etcd_server(V1, &[V2]);
    node.write(TOKEN, "hunter2\n");
    node
}

fn restore<'a>(file: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["restore", file, "--yes"], more].concat()
}

#[test]
fn a_bare_machine_gets_the_release_the_config_and_the_data() {
    let server = sqlite_server();
    let fresh = server.outside("backup").display().to_string();
    server.run(&["backup", "--output", &fresh, "--dry-run"]).ok().has(json!({"changed": true}));
    assert!(!server.outside("backup").exists());
    server.run(&["backup", "--output", &fresh]).ok().never_says("hunter2");
    assert_eq!(server.outside("backup").metadata().unwrap().mode() & 0o777, 0o600);
    Command::new("tar").args(["tf", &fresh]).finish().ok().says("database/state.db-wal");

    for file in [fresh, server.users_file("of format 1", OF_SQLITE)] {
        let bare = Node::new(&[V1, V2]);
        bare.run(&["restore", &file]).ok().never_says("hunter2");
        bare.assert_has(V1);
        assert_eq!(bare.read(CONFIG), format!("{}token: \"hunter2\"\n", FILES[0].1));
        for (path, text) in &FILES[1..] {
            assert_eq!(bare.read(path), *text);
        }
        assert_eq!(
            bare.read(SQLITE) + &bare.read(&format!("{SQLITE}-wal")),
            "the rowsthe newest rows"
        );
    }
}

#[test]
fn on_the_same_server_it_asks_first_and_keeps_the_config_and_the_old_data() {
    let node = sqlite_server();
    let file = node.users_file("backup", OF_SQLITE);
    node.write(SQLITE, "later rows");
    node.write("etc/audit.yaml", "kind: Later\n");
    node.refuses(&["restore", &file], 2, "usage").says("--yes");
    node.run(&restore(&file, &[])).ok();
    assert_eq!(
        [SQLITE, "etc/audit.yaml"].map(|path| node.read(path)),
        ["the rows", "kind: Later\n"]
    );
    let old = node.tree().into_keys().find(|path| path.contains(".old-") && path.ends_with(".db"));
    assert_eq!(node.read(&old.unwrap()), "later rows");
}

fn name_the_cluster(node: &Node, name: Option<&str>) {
    let record = json!({"format": 1, "name": name, "keys": ["debug"]});
    node.write(&format!("{STATE}/cluster/applied.json"), record.to_string());
}

#[test]
fn a_backup_tells_the_name_and_the_ca_of_its_cluster() {
    let server = sqlite_server();
    let ca = crate::support::pki::sha256("a CA");
    server.write(TOKEN, format!("K10{ca}::server:hunter2\n"));
    name_the_cluster(&server, Some("prod"));
    let file = server.outside("backup").display().to_string();
    server.run(&["backup", "--output", &file]).ok();
    for more in [&["--dry-run"][..], &[]] {
        Node::new(&[V1]).run(&restore(&file, more)).ok().has(json!({"cluster": "prod", "ca": ca}));
    }

    name_the_cluster(&server, Some("staging"));
    let run = server.refuses(&restore(&file, &[]), 3, "check-failed");
    run.check("restore.cluster", "fail").says("prod").says("staging");
    for name in [None, Some("prod")] {
        name_the_cluster(&server, name);
        server.run(&restore(&file, &["--dry-run"])).ok();
    }
    let nameless = server.users_file("of format 1", OF_SQLITE);
    let answer = server.run(&restore(&nameless, &["--dry-run"])).ok().json();
    assert_eq!([answer.get("cluster"), answer.get("ca")], [Some(&json!(null)); 2]);
}

/// As the API server stores it: an envelope of protobuf, with the object inside.
fn config_map(name: &str) -> String {
    let field = |number: u8, content: &str| {
        format!("{}{}{content}", char::from(number << 3 | 2), char::from(content.len() as u8))
    };
    let pair = |one: &str, two: &str| field(1, one) + &field(2, two);
    let data = field(2, &pair("about", "name")) + &field(2, &pair("name", name));
    let object = field(1, &field(1, "rke2-install")) + &data;
    format!("k8s\0{}{}{}", pair(&pair("v1", "ConfigMap"), &object), field(3, ""), field(4, ""))
}

#[test]
fn a_snapshot_tells_the_name_that_its_cluster_had_last() {
    const KEY: &str = "/registry/configmaps/kube-system/rke2-install";
    let node = etcd_server();
    name_the_cluster(&node, Some("staging"));
    let (prod, staging) = (config_map("prod"), config_map("staging"));
    let bootstrap = crate::support::bootstrap::key("hunter2");
    let similar = format!("{KEY}-2");
    let cases: [(&[(&str, &str)], bool); 7] = [
        (&[(KEY, &prod)], true),
        (&[(KEY, &staging), (KEY, TOMBSTONE), (KEY, &prod)], true),
        (&[(KEY, r#"{"kind": "ConfigMap", "data": {"name": "prod"}}"#)], true),
        (&[(KEY, &prod), (KEY, &staging)], false),
        (&[(KEY, &prod), (KEY, TOMBSTONE)], false),
        (&[(KEY, &prod), (KEY, "k8s:enc:aescbc:v1:key:prod")], false),
        (&[(&similar, &prod)], false),
    ];
    for (records, is_of_prod) in cases {
        let records = [&[(bootstrap.as_str(), "none")], records].concat();
        let bare = node.users_file("snapshot", with_its_hash(database(&records, &[])));
        let packed = node.outside("backup").display().to_string();
        etcd_server().run(&["backup", "--output", &packed, "--snapshot", &bare]).ok();
        for file in [&bare, &packed] {
            if is_of_prod {
                let run = node.refuses(&restore(file, &[]), 3, "check-failed");
                run.check("restore.cluster", "fail").says("prod");
            } else {
                node.refuses(&restore(file, &[]), 2, "usage").says("only RKE2 itself");
            }
        }
        fs::remove_file(packed).unwrap();
    }
}

#[test]
fn a_snapshot_is_packed_only_with_the_token_that_opens_it() {
    let node = etcd_server();
    let output = node.outside("backup").display().to_string();
    let back_up = |file: &str| node.run(&["backup", "--output", &output, "--snapshot", file]);
    node.refuses(&["backup", "--output", &output], 3, "check-failed").says("--snapshot");
    back_up(&node.users_file("other", snapshot("another", ""))).fails(3, "token-rejected");
    assert!(!node.outside("backup").exists());

    // RKE2 makes such a file with etcd-snapshot-compress.
    let mut zip = zip::ZipWriter::new(fs::File::create(node.outside("own.zip")).unwrap());
    zip.start_file("own", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&snapshot("hunter2", "data")).unwrap();
    zip.finish().unwrap();
    back_up(node.outside("own.zip").to_str().unwrap()).ok();
    let packed = Command::new("tar").args(["xOf", &output, "database/snapshot"]).output().unwrap();
    assert!(packed.stdout == snapshot("hunter2", "data"));

    // Both pass every check of the file, and only then is RKE2 found to be missing.
    for file in [output.clone(), node.users_file("of format 1", OF_ETCD)] {
        node.refuses(&restore(&file, &[]), 2, "usage").says("only RKE2 itself can restore etcd");
    }
    let precious = node.users_file("precious", "mine");
    node.refuses(&["backup", "--output", &precious, "--snapshot", &output], 2, "usage");
    assert_eq!(fs::read_to_string(precious).unwrap(), "mine");
}

#[test]
fn a_file_that_cannot_be_restored_is_refused_untouched() {
    let node = etcd_server();
    node.write(CONFIG, "node-name: s1\n");
    let sound = snapshot("hunter2", "data");
    let at = OF_ETCD.windows(11).position(|bytes| bytes == b"\"format\": 1").unwrap();
    let mut newer = OF_ETCD.to_vec();
    newer[at + 10] = b'2';
    let as_text = String::from_utf8_lossy(OF_ETCD).replace('\n', "\r\n");
    let cases: [(&[u8], i32, &str, &str); 9] = [
        (b"", 3, "check-failed", "neither a backup"),
        (b"token: a\n", 3, "check-failed", "neither a backup"),
        (&gzip(OF_ETCD), 3, "check-failed", "compressed"),
        (&OF_ETCD[..OF_ETCD.len() / 2], 5, "archive-damaged", "cut short"),
        (as_text.as_bytes(), 5, "archive-damaged", "binary mode"),
        (&newer, 3, "state-unreadable", "format 2"),
        (&sound[..sound.len() - 4096], 5, "archive-damaged", "SHA-256"),
        (&snapshot("another", "data"), 3, "token-rejected", "--token"),
        (OF_SQLITE, 3, "check-failed", "does not run SQLite"),
    ];
    for (bytes, exit, code, cause) in cases {
        node.refuses(&restore(&node.users_file("file", bytes), &[]), exit, code).says(cause);
    }
    for (bytes, more, exit, code) in [
        (OF_ETCD, &["--token", "wrong"], 3, "token-rejected"),
        (&sound, &["--token", "wrong"], 3, "token-rejected"),
        (OF_ETCD, &["--server", "other"], 2, "usage"),
    ] {
        node.refuses(&restore(&node.users_file("file", bytes), more), exit, code);
    }
    let file = node.users_file("file", &sound);
    Node::new(&[V1])
        .refuses(&restore(&file, &["--token", "hunter2"]), 2, "usage")
        .says("--version");

    let older = "v1.32.1+rke2r1";
    let file = node.users_file("file", OF_SQLITE);
    let run =
        Node::new(&[older]).refuses(&restore(&file, &["--version", older]), 3, "check-failed");
    run.check("restore.version", "fail");
}

#[test]
fn a_rejoin_moves_the_database_only_for_a_cluster_that_will_take_the_server() {
    let node = etcd_server();
    node.write(TOKEN, PASSWORD);
    node.write(CONFIG, "node-name: s2\n");
    node.write(&format!("{DATA}/server/db/etcd/name"), "s2-00000002");
    node.write(&format!("{DATA}/server/db/snapshots/kept"), "");
    for name in ["passwd", "encryption-config.json", "admin.kubeconfig"] {
        node.write(&format!("{DATA}/server/cred/{name}"), name);
    }
    let cluster = |names: &[&str], password: &str| {
        let member = |name| json!({"ID": 1, "name": name, "peerURLs": ["https://192.0.2.1:2380"]});
        let members = names.iter().map(member).collect();
        let base = Supervisor::with_ca(&Identity::ca("ca", &[]));
        Supervisor { members, server_password: password.into(), ..base }.start(0)
    };
    let refuses = |url: &str, exit, code| {
        node.refuses(&["rejoin", "--yes", "--version", V1, "--server", url], exit, code)
    };
    refuses("https://127.0.0.1:9", 4, "server-unreachable");
    refuses(&cluster(&["s1-00000001"], "another").url, 3, "token-rejected");
    refuses(&cluster(&[], PASSWORD).url, 3, "check-failed").check("etcd.member", "fail");
    refuses(&cluster(&["s2-0000000f"], PASSWORD).url, 3, "check-failed").says("remove-node s2");
    node.write(CONFIG, "node-name: s2\nwith-node-id: true\n");
    node.write("etc/rancher/node/id", "0a1b2c3d\n");
    refuses(&cluster(&["s2-0000000f"], PASSWORD).url, 3, "check-failed").says("remove-node s2");

    // RKE2 would exit on the first and break the pods' network on the second, with the data gone.
    let members = vec![json!({"ID": 1, "name": "s1-1", "peerURLs": ["https://192.0.2.1:2380"]})];
    let mut other_domain = cluster_settings("canal", "");
    other_domain["ClusterDomain"] = "other.local".into();
    for (settings, key) in
        [(other_domain, "cluster-domain"), (cluster_settings("cilium", ""), "cni")]
    {
        let base = Supervisor::with_ca(&Identity::ca("ca", &[]));
        let server =
            Supervisor { members: members.clone(), settings: Some(settings), ..base }.start(0);
        refuses(&server.url, 3, "check-failed").check("server.settings", "fail").says(key);
    }

    let server = cluster(&["s1-00000001"], PASSWORD);
    node.run(&["rejoin", "--yes", "--version", V1, "--server", &server.url]).ok();
    assert!(node.read(CONFIG).contains(&server.url) && !node.path(WAL).exists());
    let tree = node.tree();
    assert!(tree.keys().any(|path| path.contains("etcd-old-") && path.ends_with("0.wal")));
    assert!(tree.keys().any(|path| path.ends_with("db/snapshots/kept")));
    let in_cred = |folder: &str| -> Vec<&str> {
        let paths = tree.keys().filter_map(|path| path.split_once(folder));
        paths.filter_map(|(_, rest)| Some(rest.split_once('/')?.1)).collect()
    };
    assert_eq!(in_cred("server/cred-old-"), ["encryption-config.json", "passwd"]);
    assert!(tree.keys().any(|path| path.ends_with("server/cred/admin.kubeconfig")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_changed_byte_never_changes_what_is_restored(at in 0..OF_SQLITE.len(), flip in 1..=255_u8) {
        let mut damaged = OF_SQLITE.to_vec();
        damaged[at] ^= flip;
        let node = Node::new(&[V1]);
        let run = node.run(&["restore", &node.users_file("backup", damaged)]);
        if run.code == Some(0) {
            prop_assert_eq!([SQLITE, FILES[3].0].map(|path| node.read(path)), ["the rows", FILES[3].1]);
        } else {
            prop_assert!(matches!(run.code, Some(3 | 5)) && node.tree().is_empty(), "{run:?}");
        }
    }

    /// The hash is made to fit, so that the damage reaches the reader of the database.
    #[test]
    fn a_damaged_database_never_crashes_the_reader(page in 0..5_usize, at in 0..64_usize, byte: u8) {
        let mut damaged = snapshot("hunter2", "");
        damaged.truncate(damaged.len() - 32);
        damaged[page * 4096 + at] = byte;
        damaged.extend(hex::decode(crate::support::pki::sha256(&damaged)).unwrap());
        let node = Node::new(&[]);
        let run = node.run(&["restore", &node.users_file("snapshot", damaged), "--token", "hunter2"]);
        prop_assert!(matches!(run.code, Some(2 | 3 | 5)) && node.tree().is_empty(), "{run:?}");
    }
}

//! etcd: its start, its snapshots and its restore.

use crate::node::{Node, flag, has_real_parts, wait_until};
use crate::static_pods;
use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

/// The played etcd keeps here how its cluster began, and what a test has stored.
const PLAYED_DATA: &str = "server/db/etcd/member/wal/0.wal";

pub fn is_etcd(node: &Node) -> bool {
    !node.is_on("disable-etcd") && node.text("datastore-endpoint").is_none()
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub fn start(node: &Node) {
    let _ = fs::remove_file(node.path("server/db/reset-flag"));
    if !is_etcd(node) {
        return;
    }
    let joins = node.text("server").is_some();
    node.info(match joins {
        _ if Path::new(&node.path("server/db/etcd/member/wal")).exists() => {
            "Starting etcd for existing cluster member"
        }
        true => "Starting etcd to join cluster",
        false => "Starting etcd for new cluster",
    });
    let tls = node.path("server/tls/etcd");
    let arguments = format!(
        "data-dir={}
         initial-cluster-state={}
         listen-client-urls=https://127.0.0.1:2379
         advertise-client-urls=https://127.0.0.1:2379
         listen-metrics-urls=http://127.0.0.1:2381
         client-cert-auth=true
         cert-file={tls}/client.crt
         key-file={tls}/client.key
         trusted-ca-file={tls}/server-ca.crt
         log-level=error",
        node.path("server/db/etcd"),
        if joins { "existing" } else { "new" }
    );
    let uid = static_pods::write(node, "etcd", &arguments);
    static_pods::await_sync(node, "etcd", &uid);
    wait_until(|| TcpStream::connect("127.0.0.1:2381").is_ok());
    // RKE2 goes on only once etcd has a quorum.
    wait_until(|| !has_real_parts() || has_a_quorum());
    node.info("Connection to etcd is ready");
}

fn has_a_quorum() -> bool {
    let client =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.get("http://127.0.0.1:2381/health").send().is_ok_and(|reply| reply.status() == 200)
}

fn etcdctl(node: &Node, arguments: &[&str]) -> bool {
    let mut etcdctl = Command::new("/usr/lib/rig/etcdctl");
    etcdctl.args(["--endpoints=https://127.0.0.1:2379", "--dial-timeout=60s"]);
    for (flag, file) in [("cacert", "server-ca.crt"), ("cert", "client.crt"), ("key", "client.key")]
    {
        etcdctl.arg(format!("--{flag}={}/{file}", node.path("server/tls/etcd")));
    }
    etcdctl.args(arguments).status().unwrap().success()
}

/// Like RKE2's, it needs the running server, and ends with 0 if the file cannot be written.
pub fn snapshot(node: &Node) {
    let name = flag("name").unwrap();
    assert!(std::env::args().nth(2).as_deref() == Some("save") && !name.contains('+'));
    if TcpStream::connect("127.0.0.1:9345").is_err() || node.read("server/token").is_none() {
        node.fatal("Error: see server log for details: connection refused");
    }
    let usual = node.path("server/db/snapshots");
    let _ = fs::create_dir(&usual);
    let dir = node.text("etcd-snapshot-dir").unwrap_or(usual);
    if !Path::new(&dir).is_dir() {
        node.fatal("Error: failed to get etcd-snapshot-dir");
    }
    let name = format!("{name}-{}-{}", node.name(), now());
    let file = format!("{dir}/{name}");
    let is_saved = if has_real_parts() {
        etcdctl(node, &["snapshot", "save", &file])
    } else {
        let part = format!("{file}.part");
        fs::copy(node.path(PLAYED_DATA), &part).and_then(|_| fs::rename(part, file)).is_ok()
    };
    if is_saved {
        node.info(&format!("Snapshot {name} saved."));
    }
}

/// `rke2 server --cluster-reset`, which stays in the foreground and then exits.
pub fn reset(node: &Node) -> ! {
    if node.text("server").is_some() {
        node.fatal("cannot perform cluster-reset while server URL is set");
    }
    if node.text("token").or(node.read("server/token")).is_none() {
        node.fatal("please pass --token to complete the restoration");
    }
    let file = node.text("cluster-reset-restore-path").unwrap();
    if node.is_on("etcd-s3") {
        node.fatal("failed to download snapshot from S3");
    }
    if !Path::new(&file).is_file() {
        node.fatal("etcd: snapshot path does not exist");
    }
    if TcpStream::connect("127.0.0.1:2381").is_ok() {
        node.fatal("listen tcp 127.0.0.1:2381: bind: address already in use");
    }
    let etcd = node.path("server/db/etcd");
    fs::rename(&etcd, format!("{etcd}-old-{}", now())).unwrap();
    if has_real_parts() {
        assert!(etcdctl(node, &["snapshot", "restore", &file, "--data-dir", &etcd]));
    } else {
        node.write(PLAYED_DATA, fs::read(file).unwrap());
    }
    node.write("server/db/etcd/name", node.name());
    node.write("server/db/reset-flag", "");
    node.info(
        "Managed etcd cluster membership has been reset, restart without --cluster-reset flag now",
    );
    std::process::exit(0)
}

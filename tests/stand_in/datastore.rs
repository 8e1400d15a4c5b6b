//! etcd, real or played: its start, its snapshots and its restore.

use crate::etcd::{self, Joining};
use crate::node::{Node, flag, random_secret, real_programs, wait_until};
use crate::support::snapshot;
use crate::{agent, bootstrap, certificates, relay, server, static_pods, token};
use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::time::UNIX_EPOCH;

/// The played etcd keeps here how its cluster began, and what a test has stored.
const PLAYED_DATA: &str = "server/db/etcd/member/wal/0.wal";
const PLAYED_KEY: &str = "/played";
const RESET_FLAG: &str = "server/db/reset-flag";

pub fn is_etcd(node: &Node) -> bool {
    !node.is_on("disable-etcd") && node.text("datastore-endpoint").is_none()
}

pub fn is_a_member(node: &Node) -> bool {
    Path::new(&node.path("server/db/etcd/member/wal")).exists()
}

pub fn new_member_name(node: &Node) -> String {
    format!("{}-{}", node.name_without_id(), &random_secret()[..8])
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// True from a reset until the start that follows it has come as far as etcd.
pub fn was_reset(node: &Node) -> bool {
    node.read(RESET_FLAG).is_some()
}

pub fn start(node: &'static Node) {
    let follows_a_reset = fs::remove_file(node.path(RESET_FLAG)).is_ok();
    let server = node.text("server");
    if !is_etcd(node) {
        if let Some(server) = server.filter(|_| real_programs().is_some()) {
            relay::to_the_etcd_of(node, &server);
        }
        return;
    }
    let is_new = !is_a_member(node);
    node.info(match server {
        _ if !is_new => "Starting etcd for existing cluster member",
        Some(_) => "Starting etcd to join cluster",
        None => "Starting etcd for new cluster",
    });
    let is_real = real_programs().is_some();
    let to_join = server.as_ref().filter(|_| is_new && is_real);
    let joining = to_join.map(|server| Joining::add_a_learner(node, server));
    // RKE2 passes these in a file, so they are no part of what makes a pod a new one.
    let alone = format!("{}={}", etcd::member_name(node), etcd::peer_url(node));
    let cluster = joining.as_ref().map_or(&alone, |joining| &joining.initial_cluster);
    node.write("server/db/etcd/initial-cluster", cluster);

    let uid = static_pods::write(node, "etcd", &arguments(node));
    static_pods::await_sync(node, "etcd", &uid);
    wait_until(|| TcpStream::connect("127.0.0.1:2381").is_ok());
    joining.inspect(|joining| joining.promote(node));
    // RKE2 goes on only once etcd has a quorum.
    wait_until(|| !is_real || has_a_quorum());
    if !is_real {
        wait_until(|| is_a_member(node));
    }
    // A real member that joins gets the data from its peers.
    if (server.is_none() || !is_real) && bootstrap::stored(node).is_none() {
        bootstrap::save(node, &node.server_password().unwrap());
    }
    // A peer that has not restarted since a rotation lets a server with the old token get this far.
    if is_real && !is_new && !bootstrap::is_stored_under(node, &node.server_password().unwrap()) {
        node.shut_down(&format!("failed to save bootstrap data: {}", bootstrap::WRONG_TOKEN));
    }
    if follows_a_reset && is_real {
        etcd::forget_the_api_servers(node);
    }
    node.info("Connection to etcd is ready");
}

fn arguments(node: &Node) -> String {
    let tls = node.path("server/tls/etcd");
    format!(
        "name={name}
         data-dir={data}
         initial-cluster-state={state}
         initial-advertise-peer-urls=https://{address}:2380
         listen-peer-urls=https://127.0.0.1:2380,https://{address}:2380
         listen-client-urls=https://127.0.0.1:2379,https://{address}:2379
         advertise-client-urls=https://{address}:2379
         listen-metrics-urls=http://127.0.0.1:2381
         client-cert-auth=true
         cert-file={tls}/server-client.crt
         key-file={tls}/server-client.key
         trusted-ca-file={tls}/server-ca.crt
         peer-client-cert-auth=true
         peer-cert-file={tls}/peer-server-client.crt
         peer-key-file={tls}/peer-server-client.key
         peer-trusted-ca-file={tls}/peer-ca.crt
         log-level=error",
        name = etcd::member_name(node),
        data = node.path("server/db/etcd"),
        state = if node.text("server").is_some() { "existing" } else { "new" },
        address = node.address(),
    )
}

fn has_a_quorum() -> bool {
    let client =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.get("http://127.0.0.1:2381/health").send().is_ok_and(|reply| reply.status() == 200)
}

/// Like RKE2's, it needs the running server, and ends with 0 if a file cannot be written or found.
pub fn run_etcd_snapshot(node: &Node, verb: &str) {
    if TcpStream::connect("127.0.0.1:9345").is_err() || node.read("server/token").is_none() {
        node.fatal("Error: see server log for details: connection refused");
    }
    let login = token::own_server(node).request("server", "encrypt/status").send();
    if login.is_ok_and(|reply| reply.status() == 401) {
        node.fatal("Error: see server log for details: not authorized");
    }
    // RKE2 exits when it loses its leases, and serves no request until etcd has a quorum again.
    if real_programs().is_some() && !has_a_quorum() {
        node.fatal("Error: see server log for details: connection refused");
    }
    // No rig has a bucket, and the server looks for that before it saves or deletes anything.
    if node.is_on("etcd-s3") {
        node.fatal("Error: see server log for details: failed to initialize S3 client");
    }
    let usual = node.path("server/db/snapshots");
    let _ = fs::create_dir(&usual);
    let dir = node.text("etcd-snapshot-dir").unwrap_or(usual);
    if !Path::new(&dir).is_dir() {
        node.fatal("Error: failed to get etcd-snapshot-dir");
    }
    match verb {
        "save" => save(node, &dir),
        "delete" => {
            for name in std::env::args().skip(3).filter(|word| !word.starts_with(['-', '/'])) {
                let is_deleted = fs::remove_file(format!("{dir}/{name}")).is_ok();
                let outcome = if is_deleted { "deleted" } else { "not found" };
                node.info(&format!("Snapshot {name} {outcome}."));
            }
        }
        _ => panic!("unknown command etcd-snapshot {verb}"),
    }
}

fn save(node: &Node, dir: &str) {
    let name = flag("name").unwrap_or("on-demand".into());
    assert!(!name.contains('+'));
    let name = format!("{name}-{}-{}", node.name(), now());
    let file = format!("{dir}/{name}");
    let is_saved = if real_programs().is_some() {
        etcd::save_a_snapshot(node, &file)
    } else {
        let data = node.read(PLAYED_DATA).unwrap();
        let (mut key, value) = bootstrap::stored(node).unwrap();
        if node.behaviour == "snapshots-of-another-token" {
            key = "/bootstrap/0123456789ab".into();
        }
        let records = [(key.as_str(), value.as_str()), (PLAYED_KEY, &data)];
        let mut bytes = snapshot::with_its_hash(snapshot::database(&records, &[]));
        if node.behaviour == "damaged-snapshots" {
            *bytes.last_mut().unwrap() ^= 1;
        }
        let part = format!("{file}.part");
        fs::write(&part, bytes).and_then(|()| fs::rename(part, file)).is_ok()
    };
    if is_saved {
        node.info(&format!("Snapshot {name} saved."));
    }
}

/// `rke2 server --cluster-reset`, which stays in the foreground and then exits.
pub fn reset(node: &'static Node) -> ! {
    if node.text("server").is_some() {
        node.fatal("cannot perform cluster-reset while server URL is set");
    }
    // A token file does not count here.
    if node.text("token").or(node.read("server/token")).is_none() {
        node.fatal("please pass --token to complete the restoration");
    }
    let _supervisor = server::start(node);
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
    let data = node.path("server/db/etcd");
    fs::create_dir_all(&data).unwrap();
    let mut places = (now()..).map(|time| format!("{data}-old-{time}"));
    fs::rename(&data, places.find(|place| !Path::new(place).exists()).unwrap()).unwrap();
    crate::scene::at("at-reset");

    restore(node, &file);
    node.write(RESET_FLAG, "");
    // etcd is a pod, so the reset needs a kubelet, and that needs certificates and images.
    agent::join(node, "https://127.0.0.1:9345");
    crate::scene::at("at-reset-images");

    // Only now, with the old data gone, does a wrong token show.
    let data = bootstrap::opened(node, &node.server_password().unwrap());
    bootstrap::write(node, &data.unwrap_or_else(|| node.shut_down(bootstrap::WRONG_TOKEN)));
    certificates::generate(node);
    node.info(
        "Managed etcd cluster membership has been reset, restart without --cluster-reset flag now",
    );
    std::process::exit(0)
}

fn restore(node: &Node, file: &str) {
    let name = new_member_name(node);
    if real_programs().is_none() {
        let bytes = fs::read(file).unwrap();
        let data = snapshot::latest(&bytes, PLAYED_KEY, PLAYED_KEY.len() as u8);
        node.write(PLAYED_DATA, data.map(|(_, data)| data).unwrap_or_default());
        node.write(bootstrap::DATABASE, bytes);
    } else if !etcd::restore(node, file, &name) {
        node.fatal("failed to restore snapshot");
    }
    node.write("server/db/etcd/name", name);
}

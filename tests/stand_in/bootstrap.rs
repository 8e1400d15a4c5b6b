//! The files that all servers share, between the datastore and the disk, as in k3s's
//! `pkg/cluster/bootstrap.go`.

use crate::agent::Contact;
use crate::node::{Node, real_programs, sleep};
use crate::support::{bootstrap, snapshot};
use crate::{datastore, etcd};
use std::error::Error;
use std::fs;
use std::time::Duration;

/// The database of the real etcd, and of the played one.
pub const DATABASE: &str = "server/db/etcd/member/snap/db";
pub const WRONG_TOKEN: &str = "bootstrap data already found and encrypted with different token";
const TIME_SKEW: Duration = Duration::from_secs(3);

const FILES: [(&str, &str); 11] = [
    ("ServerCA", "tls/server-ca.crt"),
    ("ServerCAKey", "tls/server-ca.key"),
    ("ClientCA", "tls/client-ca.crt"),
    ("ClientCAKey", "tls/client-ca.key"),
    ("ETCDServerCA", "tls/etcd/server-ca.crt"),
    ("ETCDServerCAKey", "tls/etcd/server-ca.key"),
    ("ETCDPeerCA", "tls/etcd/peer-ca.crt"),
    ("ETCDPeerCAKey", "tls/etcd/peer-ca.key"),
    ("ServiceKey", "tls/service.key"),
    ("PasswdFile", "cred/passwd"),
    ("EncryptionConfig", "cred/encryption-config.json"),
];

fn path_of(node: &Node, name: &str) -> String {
    let (_, path) = FILES.iter().find(|(known, _)| *known == name).unwrap();
    node.path(&format!("server/{path}"))
}

/// A file that is missing is left out.
pub fn on_disk(node: &Node) -> String {
    bootstrap::to_json(FILES.iter().filter_map(|&(name, _)| {
        let path = path_of(node, name);
        Some((name.into(), fs::read(&path).ok()?, fs::metadata(&path).ok()?.modified().unwrap()))
    }))
}

/// The key and the encrypted value in this server's own copy of the datastore.
pub fn stored(node: &Node) -> Option<(String, String)> {
    snapshot::latest(&fs::read(node.path(DATABASE)).ok()?, "/bootstrap/", 23)
}

/// `None` if the datastore has no such data, or the password does not open it.
pub fn opened(node: &Node, password: &str) -> Option<String> {
    bootstrap::decrypt(password, &stored(node)?.1)
}

pub fn is_stored_under(node: &Node, password: &str) -> bool {
    let key = bootstrap::key(password);
    match real_programs() {
        Some(_) => etcd::has(node, &key),
        None => stored(node).is_some_and(|(own, _)| own == key),
    }
}

/// Stores the files as they are on disk under this password, in place of what was there.
pub fn save(node: &Node, password: &str) {
    let key = bootstrap::key(password);
    let value = bootstrap::encrypt(password, &on_disk(node));
    if real_programs().is_none() {
        return node.write(DATABASE, snapshot::database(&[(&key, &value)], &[]));
    }
    let earlier = stored(node).map(|(key, _)| key).filter(|earlier| *earlier != key);
    etcd::put(node, &key, &value);
    earlier.inspect(|earlier| etcd::delete(node, earlier));
}

/// What a server does before it makes any certificate.
pub fn load(node: &Node) {
    let server = node.text("server").filter(|_| node.text("datastore-endpoint").is_none());
    let token = node.token();
    if datastore::is_a_member(node) {
        node.info("Managed etcd cluster bootstrap already complete");
        let of_its_server = server.zip(token).and_then(|(url, token)| fetch(&url, &token).ok()?);
        if let Some(data) = of_its_server {
            reconcile(node, &data);
        } else if stored(node).is_some() {
            let data = node.server_password().and_then(|password| opened(node, &password));
            let refused = format!("Failed to reconcile with temporary etcd: {WRONG_TOKEN}");
            reconcile(node, &data.unwrap_or_else(|| node.fatal(&refused)));
        }
    } else if let Some(server) = server {
        node.info("Managed etcd cluster not yet initialized");
        let token = token.unwrap_or_else(|| node.fatal("token is required to join a cluster"));
        let data = await_the_data(node, &server, &token);
        compare_the_settings(node, &server, &token);
        reconcile(node, &data);
    } else {
        let is_long = token.is_some_and(|token| token.starts_with("K10"));
        if is_long && node.read("server/tls/server-ca.crt").is_none() {
            node.fatal("a first server takes only a short token");
        }
        node.info("Managed etcd cluster initializing");
    }
}

/// Only a server that joins does this, and it goes on if it is told nothing. The CNI is not compared.
fn compare_the_settings(node: &Node, server: &str, token: &str) {
    let token = node.secret("agent-token").unwrap_or(token.into());
    let ask = || -> Option<serde_json::Value> {
        let reply = Contact::open(server, &token).ok()?.request("node", "config").send().ok()?;
        serde_json::from_str(&reply.text().ok()?).ok()
    };
    let own = node.text("cluster-cidr").unwrap_or("10.42.0.0/16".into());
    let theirs = ask().and_then(|all| Some(all["ClusterIPRange"]["IP"].as_str()?.to_owned()));
    if theirs.is_some_and(|theirs| !own.starts_with(&theirs)) {
        node.fatal("critical configuration value mismatch between servers");
    }
}

/// `None` if the server refuses the token.
fn fetch(server: &str, token: &str) -> Result<Option<String>, Box<dyn Error>> {
    let reply = Contact::open(server, token)?.request("server", "server-bootstrap").send()?;
    Ok(if reply.status() == 200 { Some(reply.text()?) } else { None })
}

/// A server that is refused exits, and one that gets no answer tries again.
fn await_the_data(node: &Node, server: &str, token: &str) -> String {
    loop {
        match fetch(server, token) {
            Ok(Some(data)) => return data,
            Ok(None) => node.fatal("failed to bootstrap cluster data: not authorized"),
            Err(cause) => node.info(&format!("Failed to validate connection to cluster: {cause}")),
        }
        sleep(0.5);
    }
}

/// The datastore wins, unless a file that differs is the newer of the two.
fn reconcile(node: &Node, data: &str) {
    node.info("Reconciling bootstrap data between datastore and disk");
    let has_files = |dir: &&str| {
        fs::read_dir(node.path("server/") + dir).is_ok_and(|mut all| all.next().is_some())
    };
    let mut newer = Vec::new();
    for (name, content, time) in bootstrap::from_json(data) {
        let path = path_of(node, &name);
        if fs::read(&path).is_ok_and(|own| own != content)
            && fs::metadata(&path).unwrap().modified().unwrap() >= time + TIME_SKEW
        {
            newer.push(path);
        }
    }
    if !newer.is_empty() && ["cred", "tls", "tls/etcd"].iter().all(has_files) {
        let files = newer.join(", ");
        node.fatal(&format!("{files} newer than datastore and could cause a cluster outage"));
    }
    write(node, data);
}

pub fn write(node: &Node, data: &str) {
    for (name, content, time) in bootstrap::from_json(data) {
        let path = path_of(node, &name);
        if fs::read(&path).ok().as_ref() != Some(&content) {
            node.write(&path, content);
            fs::File::open(&path).unwrap().set_modified(time).unwrap();
        }
    }
}

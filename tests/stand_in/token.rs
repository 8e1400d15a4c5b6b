//! `rke2 token create` and `rke2 token rotate`.

use crate::node::{Node, flag, random_secret};
use crate::support::pki::sha256;
use crate::{bootstrap, certificates};
use std::net::TcpStream;
use std::time::SystemTime;

/// RKE2 keeps these as Secrets, so a running server accepts a new one at once.
const BOOTSTRAP_TOKENS: &str = "server/db/bootstrap-tokens";

pub fn run(node: &Node, subcommand: &str) {
    if TcpStream::connect("127.0.0.1:9345").is_err() {
        node.fatal("connection refused");
    }
    let ca_hash = sha256(node.read("server/tls/server-ca.crt").unwrap());
    let secret = random_secret();
    match subcommand {
        "create" => {
            let token = format!("{}.{}", &secret[..6], &secret[6..22]);
            let ttl = humantime::parse_duration(&flag("ttl").unwrap_or("24h".into())).unwrap();
            let end = humantime::format_rfc3339(SystemTime::now() + ttl);
            let earlier = node.read(BOOTSTRAP_TOKENS).unwrap_or_default();
            node.write(BOOTSTRAP_TOKENS, format!("{earlier}{token} {end}\n"));
            println!("K10{ca_hash}::{token}");
        }
        // A server reads its passwords only when it starts, so it goes on accepting the old one.
        "rotate" => {
            let password = flag("new-token").unwrap_or(secret);
            let of_agents = certificates::agent_password(node).unwrap_or(password.clone());
            certificates::write_passwd(node, &password, &of_agents);
            bootstrap::save(node, &password);
            node.write("server/token", format!("K10{ca_hash}::server:{password}\n"));
            println!("Token rotated, restart rke2 nodes with new token");
        }
        _ => panic!("unknown command token {subcommand}"),
    }
}

pub fn bootstrap_tokens(node: &Node) -> Vec<String> {
    let stored = node.read(BOOTSTRAP_TOKENS).unwrap_or_default();
    let tokens = stored.lines().filter_map(|line| line.split_once(' '));
    let is_valid = |end: &str| humantime::parse_rfc3339(end).unwrap() > SystemTime::now();
    tokens.filter(|(_, end)| is_valid(end)).map(|(token, _)| token.to_owned()).collect()
}

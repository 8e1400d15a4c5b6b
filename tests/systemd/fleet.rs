//! Several machines on one bridge, and a real proxy.

use crate::container::*;
use crate::support::run::{Finish, eventually};
use serde_json::json;

#[test]
fn three_servers_and_an_agent_boot_at_once_from_one_command_line() {
    let nodes = ["server", "server", "server", "agent"].map(|role| (role, Container::boot()));
    connect(&nodes.iter().map(|(_, node)| node).collect::<Vec<_>>());
    let line = "rke2-install --json --timeout 90s --server 10.9.0.2 --founder 10.9.0.2 --token secret --node-ip auto";
    std::thread::scope(|scope| {
        for (role, node) in &nodes {
            scope.spawn(move || node.command(line).env("INSTALL_RKE2_TYPE", role).finish().ok());
        }
    });
    let ca = nodes[1].1.sh("cat /var/lib/rancher/rke2/server/tls/server-ca.crt");
    assert_eq!(nodes[3].1.sh("cat /var/lib/rancher/rke2/agent/server-ca.crt"), ca);
    for (index, (role, node)) in nodes.iter().enumerate() {
        node.run("status").ok().has(json!({"healthy": true, "type": role}));
        assert_eq!(
            node.sh("cat /var/lib/rancher/rke2/server/db/etcd/member/wal/0.wal || true")
                .contains("existing"),
            index == 0 || index == 2
        );
        assert!(
            node.sh("cat /etc/rancher/rke2/config.yaml")
                .contains(&format!("\"10.9.0.{}\"", index + 1))
        );
        node.command(line)
            .env("INSTALL_RKE2_TYPE", role)
            .finish()
            .ok()
            .has(json!({"changed": false}));
    }
}

#[test]
fn a_proxy_with_a_password_serves_the_download_and_reaches_the_service() {
    let node = Container::boot();
    let dir = tempfile::tempdir().unwrap();
    let log = dir.path().join("log");
    std::fs::write(
        dir.path().join("conf"),
        format!(
            "Port 3128\nListen 127.0.0.1\nBasicAuth me hunter2\nLogLevel Connect\nLogFile \"{}\"\n",
            log.display()
        ),
    )
    .unwrap();
    let _proxy = Daemon::start("tinyproxy/usr/bin/tinyproxy", "-d -c conf", dir.path());
    eventually("the proxy listens", || std::net::TcpStream::connect("127.0.0.1:3128").is_ok());
    let tarballs = || std::fs::read_to_string(&log).unwrap().matches(".tar.gz").count();

    node.run("--proxy me:wrong@127.0.0.1:3128")
        .fails(4, "download-failed")
        .says("proxy")
        .never_says("wrong");
    node.run(
        "download --output /tmp/direct --proxy me:hunter2@127.0.0.1:3128 --no-proxy 127.0.0.0/8",
    )
    .ok();
    assert_eq!(tarballs(), 0);
    let mut of_the_shell = node.command("rke2-install --json");
    of_the_shell
        .env("http_proxy", "http://me:hunter2@127.0.0.1:3128")
        .finish()
        .ok()
        .check("host.proxy", "warn")
        .never_says("hunter2");
    assert_eq!(tarballs(), 1);

    node.publish(V2, "sound");
    node.run(&format!(
        "--version {V2} --start --proxy me:hunter2@127.0.0.1:3128 --no-proxy 10.0.0.0/8"
    ))
    .ok()
    .never_says("hunter2")
    .never_says("host.proxy");
    assert_eq!(tarballs(), 2);
    let variables =
        node.sh(&format!("tr '\\0' '\\n' </proc/{}/environ", node.main_pid("rke2-server")));
    assert!(
        variables.contains("HTTPS_PROXY=http://me:hunter2@127.0.0.1:3128\n")
            && variables.contains("NO_PROXY=10.0.0.0/8,localhost,"),
        "{variables}"
    );
    assert_eq!(
        node.sh(
            "stat -c %a /etc/default/rke2-server; ! grep -r hunter2 /var/lib/rancher/rke2-install"
        ),
        "600"
    );
}

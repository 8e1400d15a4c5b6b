//! What Rancher itself does to a node, and what its agent makes of our settings.

use super::*;
use crate::node::{DATA, V2};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

#[test]
fn an_imported_cluster_has_an_agent_and_stays_its_owners() {
    let setup = Setup { node: Node::installed(), rancher: Rancher::start(agent(A1)) };
    let node = &setup.node;
    setup.register(&[]).ok();
    node.write("var/lib/rancher/agent/applied/20260101-000000-applied.plan", "{}");
    node.run(&["upgrade", "--version", V2]).ok().never_says("rancher.managed");
    node.run(&["uninstall", "--dry-run"]).ok();
    node.write(&format!("{DATA}/system-agent-installer/rke2_restart_stamp"), "");
    node.refuses(&["rollback"], 3, "check-failed").check("rancher.managed", "fail");
}

#[test]
fn a_config_dir_that_ranchers_job_would_miss_gets_a_warning() {
    Setup::new().register(&[]).ok().never_says("rancher.identity");
    let fix =
        Setup::new().register(&["--config-dir", "/srv/agent"]).ok().fix_of("rancher.identity");
    assert!(fix.contains(if WINDOWS {
        "CATTLE_WINS_CONFIG_DIR"
    } else {
        "CATTLE_AGENT_CONFIG_DIR"
    }));
}

#[cfg(unix)]
#[test]
fn no_proxy_is_written_without_spaces_even_if_an_earlier_release_wrote_them() {
    let setup = Setup::new();
    let file = "etc/systemd/system/rancher-system-agent.env";
    setup.registering(&[]).env("NO_PROXY", "a, b").finish().ok();
    assert_eq!(setup.node.read(file), "NO_PROXY=a,b\n");
    setup.node.write(file, "NO_PROXY=\"c, d\"\n");
    setup.node.run(&["rancher", "configure"]).ok();
    assert_eq!(setup.node.read(file), "NO_PROXY=c,d\n");
}

/// A proxy that leads every CONNECT to `target`.
fn tunnel_to(target: SocketAddr) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    url
}

#[test]
fn the_connection_is_checked_without_a_proxy_that_the_agent_lacks() {
    let setup = Setup::new();
    // Nothing listens on this address, so only the proxy leads to Rancher.
    let url = format!("https://127.0.0.1:{}", crate::support::http::closed_port());
    setup.rancher.state().url = url.clone();
    let checksum = setup.rancher.checksum();
    let mut register = setup.node.command(&["--worker", "-s", &url, "-t", TOKEN, "-c", &checksum]);
    let run = register.env("ALL_PROXY", tunnel_to(setup.rancher.server.address)).finish();
    let run = run.fails(4, "server-unreachable").check("rancher.connection", "fail");
    assert!(run.fix().contains("--proxy") && !setup.node.path(CONNECTION).exists());
}

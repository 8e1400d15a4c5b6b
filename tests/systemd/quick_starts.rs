//! The quick starts for a Linux host, as they are printed, run by a user with sudo.
//! tests/cluster has the one over ssh, and tests/wine the one for Windows.

use crate::container::*;
use crate::preparation::KERNEL;
use crate::support::advice::quick_start;
use crate::support::agent_life::Host;
use crate::support::air_gap;
use crate::support::rancher::{A1, Rancher, TOKEN};
use crate::support::release::{Tarball, labelled, stand_in_program};
use crate::support::run::Finish;
use serde_json::json;

/// The program is only in the user's home. sudo has the PATH of RHEL, and keeps the mirror's address.
fn bare_host() -> Container {
    let host = Container::boot_of("ssh-rig");
    host.sh(&format!(
        "{KERNEL} ln -s /bin/true /usr/bin/modprobe; useradd -m ops; cp /usr/bin/rke2-install /home/ops
         umount /usr/bin/rke2-install; rm /usr/bin/rke2-install
         echo 10.9.0.1 lb.example.com HOST >>/etc/hosts; echo 127.0.1.1 $(hostname) >>/etc/hosts
         cat >/etc/sudoers.d/ops <<E
ops ALL=(ALL) NOPASSWD: ALL
Defaults secure_path=/sbin:/bin:/usr/sbin:/usr/bin
Defaults env_keep += INSTALL_RKE2_*
E"
    ));
    host
}

#[track_caller]
fn as_the_user(host: &Container, script: &str) -> String {
    let login = "cd /home/ops; PATH=/usr/local/bin:$PATH
        exec setpriv --reuid ops --regid ops --init-groups sh -ec \"$0\"";
    host.command(login).arg(script).finish().ok().stdout
}

fn host_with_the_tool() -> Container {
    let host = bare_host();
    let [install] = quick_start("before-you-work-on-a-host", "sh");
    as_the_user(&host, &install);
    host
}

fn hand_over(name: &str, from: &Container, to: &Container) {
    let mut copy = std::process::Command::new("cp");
    copy.arg("-a").arg(from.path(&format!("/home/ops/{name}"))).arg(to.path("/home/ops"));
    copy.finish().ok();
}

/// Unlike RKE2, the stand-in does not put its own address and name into its certificate.
fn introduce(server: &Container, agent: &Container) {
    connect(&[server, agent]);
    server.sh("mkdir -p /etc/rancher/rke2/config.yaml.d
        echo 'tls-san: [10.9.0.1, host]' >/etc/rancher/rke2/config.yaml.d/names.yaml");
    agent.sh("hostname agent; echo 127.0.1.1 agent >>/etc/hosts");
}

#[track_caller]
fn assert_is_healthy(host: &Container, role: &str) {
    host.run("status").ok().has(json!({"healthy": true, "type": role}));
}

#[test]
fn a_single_server_gets_an_agent() {
    let [server, agent] = [(); 2].map(|()| host_with_the_tool());
    introduce(&server, &agent);
    let [create, print_the_join] = quick_start("a-single-server", "sh");
    as_the_user(&server, &create);
    let join = as_the_user(&server, &print_the_join);
    as_the_user(&agent, &format!("{} --prepare-host", join.trim_end()));
    assert_is_healthy(&server, "server");
    assert_is_healthy(&agent, "agent");
}

#[test]
fn three_servers_take_one_command_line() {
    let servers = [(); 3].map(|()| host_with_the_tool());
    connect(&servers.each_ref());
    let [make_a_token, install, give_access] = quick_start("a-highly-available-cluster", "sh");
    as_the_user(&servers[0], &make_a_token);
    servers[1..].iter().for_each(|server| hand_over("token", &servers[0], server));
    std::thread::scope(|scope| {
        for (number, server) in (1..).zip(&servers) {
            server
                .sh(&format!("hostname node-{number}; echo 127.0.1.1 node-{number} >>/etc/hosts"));
            scope.spawn(|| as_the_user(server, &install));
        }
    });
    servers.iter().for_each(|server| assert_is_healthy(server, "server"));
    assert!(as_the_user(&servers[0], &give_access).contains("https://lb.example.com:9345"));
    as_the_user(&servers[0], "grep https://lb.example.com:6443 admin.yaml");
}

#[test]
fn a_bundle_is_all_that_a_bare_node_needs() {
    let connected = host_with_the_tool();
    let tarball = Tarball::linux(labelled(&stand_in_program(), V1, "sound"));
    air_gap::publish(&connected.mirror, V1, &tarball.bytes());
    let [download, install_the_tool, create, join] = quick_start("an-air-gap", "sh");
    as_the_user(&connected, &download);
    let [server, agent] = [(); 2].map(|()| {
        let mut node = bare_host();
        node.docker_hub = None;
        node.mirror.remove(&format!("{V1}/{}", crate::support::release::tarball_name()));
        hand_over("bundle", &connected, &node);
        as_the_user(&node, &format!("rm rke2-install\n{install_the_tool}"));
        node
    });
    introduce(&server, &agent);
    as_the_user(&server, &create);
    hand_over("token", &server, &agent);
    as_the_user(&agent, &join);
    assert_is_healthy(&agent, "agent");
}

#[test]
fn a_node_registers_with_rancher() {
    let node = host_with_the_tool();
    let rancher = Rancher::start(Container::agent(A1, "sound"));
    let [register] = quick_start("rancher", "sh");
    let register = register
        .replace("https://RANCHER", &rancher.server.url)
        .replace("TOKEN", TOKEN)
        .replace("HEX", &rancher.checksum());
    as_the_user(&node, &register);
    assert_eq!(rancher.state().machines.len(), 1);
    node.sh("systemctl is-active rancher-system-agent");
}

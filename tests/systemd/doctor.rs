//! Faults of a running Linux machine.

use crate::container::*;
use crate::services::{join, supervisor};
use crate::support::agent_life::Registered;
use crate::support::http::{Response, Server};
use crate::support::run::{Finish, Run, eventually};
use crate::support::terminal::*;

/// What the container shares with the test machine is replaced, so that it starts out sound.
const SOUND: &str = r#"
    fake() { file=$(mktemp); printf '%b\n' "$2" >$file; mount --bind $file "$1"; }
    fake /proc/meminfo 'MemTotal: 8000000 kB'
    mount -t tmpfs tmpfs /sys/fs/cgroup; echo cpuset cpu memory pids >/sys/fs/cgroup/cgroup.controllers
    mkdir -p /var/lib/rancher /var/lib/kubelet /etc/rancher/rke2 /opt/cni
    mount -t tmpfs -o size=50g tmpfs /var/lib/kubelet
    [ -n "$(ls /var/lib/rancher)" ] || mount -t tmpfs -o size=50g tmpfs /var/lib/rancher
    config() { printf '%b\n' "$1" >/etc/rancher/rke2/config.yaml; }
"#;

/// The planting's mounts end with the run.
pub fn doctor(node: &Container, plant: &str, arguments: &str) -> Run {
    let mut command = node.command(r#"exec unshare -m sh -ec "$0""#);
    command.arg(format!("{SOUND}\n{plant}\nrke2-install doctor --json {arguments}")).finish()
}

#[test]
#[rustfmt::skip]
fn faults_of_the_machine() {
    let parameters = "for name in vm/overcommit_memory kernel/panic_on_oops; do fake /proc/sys/$name 1; done; fake /proc/sys/vm/panic_on_oom 0";
    let agent = "config 'server: https://lb.example:9345\\ntoken: a'";
    let faults = [
        ("host.space", "/var/lib/rancher/rke2 has 100.00 MiB", "mount -o remount,size=100m /var/lib/rancher".into()),
        ("host.space", "/var/lib/kubelet", "mount -o remount,size=100m /var/lib/kubelet".into()),
        ("host.noexec", "/var/lib/rancher is mounted noexec", "mount -o remount,noexec /var/lib/rancher".into()),
        ("host.mounts", "/var/lib/kubelet, which is on a read-only mount", "mount -o remount,ro /var/lib/kubelet".into()),
        ("host.mounts", "/opt/cni is mounted noexec", "mount -t tmpfs -o noexec tmpfs /opt/cni".into()),
        ("host.memory", "976.56 MiB", "fake /proc/meminfo 'MemTotal: 1000000 kB'".into()),
        ("host.cgroups", "memory", "echo cpu pids >/sys/fs/cgroup/cgroup.controllers".into()),
        ("host.cgroups", "memory", "rm /sys/fs/cgroup/*; fake /proc/cgroups 'cpu 1 1 1\\nmemory 0 1 0\\npids 2 1 1'".into()),
        ("host.default-route", "no default route", "ip route del default".into()),
        ("host.iptables", "hostPort", "rm /usr/sbin/iptables".into()),
        ("host.firewalld", "running", "systemd-run -q --unit firewalld sleep 60".into()),
        ("host.network-manager", "unmanaged-devices", "systemd-run -q --unit NetworkManager sleep 60".into()),
        ("host.nm-cloud-setup", "enabled", "mkdir /etc/systemd/system/NetworkManager.service.wants; ln -s /x /etc/systemd/system/NetworkManager.service.wants/nm-cloud-setup.service".into()),
        ("host.cis", "kernel.panic=10", format!("{parameters}; fake /proc/sys/kernel/panic 0; config 'profile: cis'")),
        ("host.cis", "the user and the group etcd", format!("{parameters}; fake /proc/sys/kernel/panic 10; config 'profile: cis'")),
        ("host.address", "node-ip is 192.0.2.9", "config 'node-ip: 192.0.2.9'".into()),
        ("host.name", "node_1", "fake /proc/sys/kernel/hostname node_1".into()),
        ("host.name", "no localhost", "fake /etc/hosts '127.0.0.9 index.docker.io # localhost'".into()),
        ("host.service-manager", "systemd", "mount -t tmpfs tmpfs /run/systemd".into()),
        ("server.dns", "lb.example", agent.to_owned()),
        ("server.proxy", "does not get through", format!("{agent}; echo HTTPS_PROXY=http://127.0.0.1:9 >/etc/default/rke2-server")),
        ("server.dns", "lb.example", format!("{agent}; printf 'HTTPS_PROXY=http://127.0.0.1:9\\nNO_PROXY=a, .example' >/etc/default/rke2-server")),
    ];
    for (id, text, plant) in &faults {
        doctor(&Container::boot(), plant, "").names_first(id, text);
    }
    println!("{} faults named first", faults.len());

    let node = Container::boot();
    let mended = format!(
        "{parameters}; fake /proc/sys/kernel/panic 10; config 'profile: cis'; useradd -r -U etcd; systemd-run -q --unit NetworkManager sleep 60
        mkdir -p /etc/NetworkManager/conf.d; echo 'unmanaged-devices=interface-name:cali*' >/etc/NetworkManager/conf.d/a.conf"
    );
    assert_eq!(doctor(&node, &mended, "").ok().faults(), [""; 0]);
    let _other = Server::start(6443, None, |_| Response::new(200, ""));
    doctor(&node, "config ''", "").names_first("host.ports", "port 6443");
    node.run("--start").fails(3, "check-failed").check("host.ports", "fail");
}

#[test]
fn sound_nodes_of_each_kind_get_no_alarm() {
    let assert_sound = |node: &Container, passed: &str| {
        assert_eq!(
            doctor(node, "", "--skip-check host.space").ok().check(passed, "pass").faults(),
            [""; 0]
        );
    };
    let node = Container::boot();
    node.run("--start").ok();
    assert_sound(&node, "node.health");
    node.sh("systemctl start --no-block rke2-agent");
    eventually("the other role is named", || {
        doctor(&node, "", "").json()["checks"][0]["id"] == "host.other-role"
    });

    let node = Container::boot();
    node.run(&format!("{} --version {V1} --no-wait", join())).ok();
    eventually("its log has the fault", || {
        doctor(&node, "", "").faults().iter().any(|fault| fault.contains("log.server-unreachable"))
    });
    let _server = supervisor();
    node.run("status --wait").ok();
    assert_sound(&node, "node.health");

    let node = Container::boot();
    let registered = Registered::new(&node);
    assert_sound(&node, "rancher.service");
    registered.rancher.rotate();
    node.sh("systemctl restart rancher-system-agent");
    eventually("the agent's log is read", || {
        doctor(&node, "", "").faults().iter().any(|fault| fault.contains("log.agent-"))
    });
    doctor(&node, "chmod 644 /etc/rancher/agent/config.yaml", "")
        .names_first("rancher.files", "0600")
        .check("rancher.connection", "fail");
}

#[test]
fn a_cause_that_cannot_heal_ends_the_wait_and_an_earlier_start_does_not_count() {
    let node = Container::boot();
    let _server = supervisor();
    let last_words = |line: &str| {
        node.sh(&format!(
            "mkdir -p /var/lib/rancher/rke2; echo '{line}' >/var/lib/rancher/rke2/last-words"
        ))
    };
    last_words("Node password rejected, duplicate hostname");
    let run = node.run(&format!("{} --timeout 50m", join())).fails(6, "unhealthy");
    run.says("waiting will not help")
        .says("Likely cause (log.node-password)")
        .names_first("log.node-password", "kubectl delete node");

    last_words("no default routes found");
    node.sh("systemctl stop rke2-agent");
    let run = node
        .run("--start --timeout 7s")
        .fails(6, "unhealthy")
        .says("after 7s")
        .says("; latest cause: the machine has no default route");
    assert!(!run.faults().concat().contains("log.node-password"));

    let report = "/tmp/report.zip";
    doctor(&node, "", &format!("--report {report}"))
        .fails(3, "check-failed")
        .check("node.health", "fail");
    let mut zip = zip::ZipArchive::new(std::fs::File::open(node.path(report)).unwrap()).unwrap();
    assert!(
        std::io::read_to_string(zip.by_name("logs/rke2-agent.log").unwrap())
            .unwrap()
            .contains("Node password rejected")
    );
}

#[test]
fn no_arguments_on_a_terminal_start_the_wizard() {
    let node = Container::boot();
    node.sh("rke2-install download --output /bundle");
    let mut bare = node.command("exec rke2-install");
    bare.env_remove("INSTALL_RKE2_ARTIFACT_URL").env_remove("INSTALL_RKE2_CHANNEL_URL");
    Terminal::run(bare)
        .answer("Start a new cluster", ENTER)
        .shows("does not answer")
        .shows("Release, such as");

    let mut terminal =
        Terminal::run(node.command("exec rke2-install --interactive --artifact-path /bundle"));
    terminal
        .answer("Start a new cluster", ENTER)
        .answer("Will Windows", ENTER)
        .answer("network plugin", ENTER)
        .answer("several servers", ENTER)
        .answer("A DNS name", ENTER)
        .answer("CIS benchmark", ENTER);
    terminal
        .answer("Go ahead?", ENTER)
        .shows("The node is healthy")
        .shows("generate join")
        .ends_with(0);
    node.run("generate kubeconfig --address 127.0.0.1").ok().never_says("warning");
    node.run("generate kubeconfig --address localhost").ok().check("server.name", "warn");
    node.sh("ip addr add 192.0.2.7/32 dev lo; ip route replace default dev lo src 192.0.2.7");
    assert!(
        node.sh("rke2-install generate join")
            .contains("--server https://192.0.2.7:9345 --token-file -")
    );
}

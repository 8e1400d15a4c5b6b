//! Clusters that Ansible builds: with our playbook, and in the way of the scripts.

use crate::machines::{NEW, OLD, nodes};
use crate::site::*;
use crate::support::release::tarball_name;
use crate::support::run::{Finish, Run};
use serde_json::json;
use std::fs;

pub fn inventory(site: &Site) {
    let group = |first: char| {
        let hosts = (1..).zip(&site.hosts).filter(|(_, (name, _))| name.starts_with(first));
        hosts
            .map(|(number, (name, _))| format!("{name} address=10.9.0.{number}\n"))
            .collect::<String>()
    };
    let variables = format!(
        "rke2_server=10.9.0.1\nrke2_token=hunter2\nrke2_url={}\n",
        site.mirror.releases_url()
    );
    site.write(
        "inventory",
        format!("[servers]\n{}[agents]\n{}[all:vars]\n{variables}", group('s'), group('w')),
    );
    let forks = site.hosts.len();
    site.write(
        "ansible.cfg",
        format!(
            "[defaults]\ninventory=inventory\nforks={forks}\n[ssh_connection]\npipelining=true\n"
        ),
    );
}

/// `path` is the playbook's, in this project.
pub fn play(site: &Site, path: &str, version: &str, more: &str) -> Run {
    let dir = std::path::Path::new(path).parent().unwrap();
    for entry in fs::read_dir(dir).unwrap().flatten().filter(|entry| entry.path().is_file()) {
        site.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    let name = path.rsplit('/').next().unwrap();
    let variables = format!("-e rke2_version={version} -e rke2_tarball={}", tarball_name());
    let mut playbook = site.as_ops(&format!("ansible-playbook {name} {variables} {more}"));
    playbook.stdin(std::process::Stdio::null()).finish().ok()
}

/// The number of tasks that have changed each host.
pub fn changes(run: &Run) -> Vec<u32> {
    let counts = run.stdout.split("PLAY RECAP").nth(1).unwrap().split("changed=").skip(1);
    counts.map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn the_example_playbook_tells_truly_what_has_changed() {
    let site = Site::boot_with(&["s1", "w1"], &[]);
    inventory(&site);
    site.publish(PATCH, "sound");
    let run = |version, more: &str| {
        let options = json!({"rke2_options": ["--node-ip=auto", format!("--artifact-url={}", site.mirror.releases_url())]});
        let more = format!("-v -e rke2_install_binary=/usr/bin/rke2-install -e '{options}' {more}");
        changes(&play(&site, "examples/ansible/rke2.yml", version, &more).never_says("hunter2"))
    };
    assert_eq!(run(OLD, ""), [3, 2]);
    site.host("w1").sh(&format!("! grep hunter2 {CONFIG}"));
    assert_eq!(run(OLD, ""), [0, 0]);
    assert_eq!((run(PATCH, "--check"), site.starts(&["s1", "w1"])), (vec![1, 1], vec![1, 1]));
    assert_eq!(run(PATCH, ""), [1, 1]);
    assert_eq!(site.host("w1").starts(), [OLD, PATCH]);
}

#[test]
fn a_cluster_that_ansible_has_built_is_imported_without_a_change() {
    let names = ["s1", "s2", "w1"];
    let site = Site::boot(&names);
    inventory(&site);
    play(&site, "tests/cluster/ansible/plain.yml", OLD, "");
    // Only its address leads to the agent.
    site.operator.sh("sed -i /w1/d /etc/hosts");
    let state = || {
        names.map(|name| {
            site.host(name)
                .sh("find /etc/rancher /etc/profile.d /usr/local -type f | sort | xargs md5sum")
        })
    };
    let before = state();

    site.run("import 10.9.0.3").fails(3, "check-failed").says("no server");
    let file =
        site.as_ops("rke2-install cluster import s2 --user ops | tee cluster.yaml").finish().ok();
    file.says("- host: 10.9.0.3")
        .says("server: null")
        .says("write-kubeconfig-mode: \"0640\"")
        .never_says("hunter2");
    let first = site.run("apply").ok().check("config.agent-token", "warn");
    assert_eq!(deeds(&first.never_says("cluster.drift")), "name s2");
    site.run("apply").ok().has(json!({"changed": false}));
    assert_eq!((state(), site.starts(&names)), (before, vec![1; 3]));

    let more =
        format!("source: {{url: \"{}\"}}\\nskip-check: etcd.version", site.mirror.releases_url());
    site.as_ops(&format!(
        "sed -i '/server: null/d; s/{OLD}/{NEW}/' cluster.yaml; echo '{more}' >>cluster.yaml"
    ))
    .finish()
    .ok();
    assert_eq!(
        deeds(&site.run("apply").ok()),
        "fetch s2, restart s2, restart s1, restart 10.9.0.3, point s1"
    );
    site.host("s2").sh(&format!("grep 'Ansible' {CONFIG}; grep hunter2 {CONFIG}"));
    assert_eq!(nodes(site.host("s1")), "s1 s2 w1");
}

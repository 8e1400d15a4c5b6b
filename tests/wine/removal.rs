use crate::machine::*;
use crate::support::run::{eventually, tree};
use crate::upgrades::joined;
use serde_json::json;
use std::fs;
use std::process::Stdio;

fn add_network(machine: &Machine) {
    for (kind, objects) in [
        (
            "networks",
            json!([
                {"ID": "N1", "Name": "Calico", "Type": "Overlay"},
                {"ID": "N2", "Name": "nat", "Type": "nat"},
                {"ID": "N3", "Name": "External", "Type": "Transparent"},
            ]),
        ),
        (
            "endpoints",
            json!([{"ID": "E1", "VirtualNetwork": "n1"}, {"ID": "E2", "VirtualNetwork": "N2"}]),
        ),
        (
            "policylists",
            json!([{"ID": "P1", "References": ["/endpoints/e1"]}, {"ID": "P2", "References": ["/endpoints/E2"]}]),
        ),
        (
            "namespaces",
            json!([{"ID": "S1", "ResourceList": [{"Data": {"Id": "E1"}}]}, {"ID": "S2"}]),
        ),
    ] {
        machine.write(&format!("hns/{kind}.json"), objects.to_string());
    }
    for (id, name) in [
        ("rke2-kubelet", "Kubelet port"),
        ("{1}", "OverlayTraffic4789UDP"),
        ("{2}", "RKE2 nodes - WinRM from Ansible"),
    ] {
        machine.add_firewall_rule(id, &format!("v2.30|Action=Allow|Name={name}|"));
    }
    machine.play_the_firewall();
}

#[test]
fn an_uninstall_takes_all_of_rke2_and_nothing_else() {
    let machine = joined();
    let path = machine.value(MACHINE, "Path").1;
    add_network(&machine);
    machine.write("docker/containerd.exe", Machine::stand_in(V1, "sound"));
    for name in [
        "containerd/k8s.io/tasks/1",
        "containerd/k8s.io/containers/1",
        "containerd/k8s.io/images/pause",
        "etc/unrelated",
        "usr/unrelated",
        "var/lib/kubelet/pods/1/x",
    ] {
        machine.write(name, "");
    }
    let mut dockers = machine.command(&[r"C:\docker\containerd.exe", "idle"]);
    let mut dockers = dockers.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("both run", || machine.processes("containerd.exe").len() == 2);
    machine.run(&["uninstall"]).fails(2, "usage").says("--yes");

    machine.run(&["uninstall", "-Yes"]).ok().never_says("warning:").has(json!({"leftovers": []}));
    assert!(
        machine.processes("containerd.exe").len() == 1 && dockers.try_wait().unwrap().is_none()
    );
    let left = ["etc", "usr", "var"]
        .map(|dir| tree(&machine.path(dir)).into_keys().collect::<Vec<_>>().join(" "));
    assert_eq!(left, ["unrelated", "unrelated", ""]);
    assert!(tree(&machine.path("containerd")).values().all(|content| content == "dir"));
    let read = |name: &str| fs::read_to_string(machine.path(name)).unwrap();
    assert_eq!(
        read("hns/deleted"),
        "/policylists/P1\n/endpoints/E1\n/namespaces/S1\n/networks/N1\n"
    );
    assert_eq!(machine.firewall_rules(), ["{2}"]);
    assert_eq!(
        machine.value(MACHINE, "Path").1 + r";C:\usr\local\bin;C:\var\lib\rancher\rke2\bin",
        path
    );
    machine.run(&["status"]).ok().has(json!({"installed": false, "service": "absent"}));
    dockers.kill().unwrap();
    dockers.wait().unwrap();
}

#[test]
fn a_file_that_cannot_be_deleted_is_listed_and_goes_in_a_later_run() {
    let machine = joined();
    let tool = "var/lib/rancher/rke2/bin/kubectl.exe";
    machine.write(tool, Machine::stand_in(V1, "sound"));
    let mut user = machine
        .command(&[&format!("C:/{tool}"), "idle"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("kubectl runs", || machine.path("idling").exists());
    machine
        .run(&["uninstall", "-y"])
        .fails(1, "leftovers")
        .says(r"C:\var\lib\rancher\rke2\bin\kubectl.exe");
    user.kill().unwrap();
    user.wait().unwrap();
    machine.run(&["uninstall", "-y"]).ok();
    assert!(!machine.path("var").exists());
}

#[test]
fn a_stopped_node_loses_its_layers_and_one_error_of_hns_spares_nothing_else() {
    let machine = joined();
    machine.wine(&["net", "stop", "rke2"]).ok();
    eventually("containerd has ended", || machine.processes("containerd.exe").is_empty());
    add_network(&machine);
    machine.write("hns/policylists.json", "broken");
    let layers =
        "var/lib/rancher/rke2/agent/containerd/io.containerd.snapshotter.v1.windows/snapshots";
    for layer in ["9", "10", "rm-2"] {
        machine.write(&format!("{layers}/{layer}/Files/a"), "");
    }
    machine.run(&["uninstall", "-y"]).fails(1, "leftovers").says("the HNS policylists");
    assert_eq!(
        fs::read_to_string(machine.path("hns/deleted")).unwrap(),
        "layer 10\nlayer 9\nlayer rm-2\n/endpoints/E1\n/namespaces/S1\n/networks/N1\n"
    );
    assert!(!machine.path("var/lib/rancher/rke2/agent").exists());
    machine.write("hns/policylists.json", "[]");
    machine.run(&["uninstall", "-y"]).ok();
}

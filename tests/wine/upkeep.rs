//! The commands of a node's upkeep that apply to an agent, and the migration page's commands.

use crate::machine::*;
use crate::member::{Member, kubectl};
use crate::support::advice;
use crate::support::api_server::API;
use crate::support::pki::sha256;
use crate::support::supervisor::PASSWORD;
use crate::upgrades::{assert_runs, joined};
use serde_json::json;

#[test]
fn the_service_is_stopped_started_and_restarted() {
    let machine = joined();
    let old = machine.processes("kubelet.exe");
    machine.run(&["restart"]).ok().has(json!({"changed": true}));
    assert_ne!(machine.processes("kubelet.exe"), old);
    machine.run(&["logs", "kubelet"]).ok().says("is up and running").never_says(PASSWORD);
    machine.run(&["logs", "containerd", "-Lines", "1"]).ok().says("containerd.log");
    assert!(machine.run(&["status"]).ok().json()["certificate"]["days_left"].as_i64() > Some(0));

    assert_eq!(machine.run(&["stop"]).ok().actions(), ["stop-service"]);
    machine.run(&["status"]).ok().has(json!({"service": "stopped", "enabled": true}));
    machine.run(&["start"]).ok();

    for name in ["tasks/1", "containers/1", "images/web"] {
        machine.write(&format!("containerd/k8s.io/{name}"), "");
    }
    machine.write("var/lib/rancher/rke2/bin/ctr.exe", Machine::stand_in(V1, "sound"));
    machine.run(&["stop", "-Pods"]).ok().never_says("warning");
    let has = |name: &str| machine.path(&format!("containerd/k8s.io/{name}")).exists();
    assert_eq!(["tasks/1", "containers/1", "images/web"].map(has), [false, false, true]);
    assert!(machine.processes("kubelet.exe").is_empty());
    machine.run(&["start"]).ok();
    assert_runs(&machine, V1);

    let file = ["-Output", r"C:\backup"];
    machine.run(&[&["backup"], &file[..]].concat()).fails(3, "check-failed").says("etcd server");
    machine.write("backup", "");
    machine.run(&["restore", r"C:\backup"]).fails(3, "check-failed").says("only a server");
    machine.run(&["remove-node", "other"]).fails(3, "check-failed").says("only a server");
}

#[test]
fn an_agent_is_drained_and_leaves_its_cluster() {
    let Member { machine, api } = Member::join();
    // As PowerShell 5.1 saves what a command prints.
    let text = format!("\u{FEFF}{}", api.admin.kubeconfig(API, &api.ca).replace('\n', "\r\n"));
    machine.write("admin.yaml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let kubectl = |script: &str| kubectl(&api, script);
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1", "controller": true});
    let pod = json!({
        "metadata": {"ownerReferences": [owner]},
        "spec": {"nodeName": "w1", "terminationGracePeriodSeconds": 0},
    });
    kubectl(&format!(
        "kubectl create serviceaccount default; kubectl run web --image a --overrides '{pod}'"
    ));
    let state = || kubectl("kubectl get pods,nodes -o jsonpath='{..name} {..unschedulable}'");
    assert!(state().contains("web"));

    let credentials = ["-Kubeconfig", r"C:\admin.yaml"];
    machine.run(&[&["stop", "-Drain"], &credentials[..]].concat()).ok();
    assert_eq!(state(), "w1 true");
    assert_eq!(machine.run(&["start"]).ok().actions().last().unwrap(), "uncordon");
    assert_eq!(state(), "w1 ");
    machine.run(&[&["uninstall", "-Leave", "-Yes"], &credentials[..]].concat()).ok();
    assert!(state().trim().is_empty() && !machine.path("usr/local/bin/rke2.exe").exists());
}

#[test]
fn the_migration_pages_commands_run_in_powershell() {
    let machine = Machine::boot();
    machine.apply_service_environment();
    machine.play_the_firewall();
    machine.connect("192.0.2.7");
    let run = |heading: &str| {
        let command = advice::example(&format!("migrating.md#{heading}"), "powershell")
            .replace(r".\rke2-install.exe", "wine rke2-install.exe")
            .replace("HOST", &machine.supervisor.url)
            .replace("TOKEN", PASSWORD)
            .replace("URL", &machine.mirror.releases_url())
            .replace("HEX", &sha256(""));
        machine.pwsh(&format!("{command}exit $LASTEXITCODE")).ok()
    };
    run("windows-at-first-boot").says("--reboot");
    for heading in ["a-windows-agent-by-hand", "a-windows-agent-in-vagrant"] {
        run(heading);
        assert_runs(&machine, V1);
        machine.run(&["uninstall", "-y"]).ok();
    }
}

#[test]
fn the_quick_start_runs_in_powershell() {
    let machine = Machine::boot();
    machine.apply_service_environment();
    machine.play_the_firewall();
    machine.connect("192.0.2.7");
    for commands in advice::quick_start::<2>("windows", "powershell") {
        let commands = commands
            .replace(r".\rke2-install.exe", "wine rke2-install.exe")
            .replace("HOST", &machine.supervisor.url)
            .replace("TOKEN", PASSWORD);
        machine.pwsh(&format!("{commands}exit $LASTEXITCODE")).ok();
    }
    assert_runs(&machine, V1);
}

//! A service that has crashed, hangs, is being deleted or has another name.

use crate::machine::*;
use crate::support::run::eventually;
use crate::support::supervisor::PASSWORD;
use crate::upgrades::{assert_runs, joined};
use serde_json::json;
use std::process::Stdio;

fn crash(machine: &Machine) {
    machine.wine(&["taskkill", "/f", "/im", "rke2.exe"]).ok();
    eventually("RKE2 has ended", || machine.processes("rke2.exe").is_empty());
}

#[test]
fn what_outlives_a_crash_is_ended_before_every_kind_of_start() {
    let machine = joined();
    let shim = "var/lib/rancher/rke2/bin/containerd-shim-runhcs-v1.exe";
    machine.write(shim, Machine::stand_in(V1, "sound"));
    let mut shim = machine.command(&[&format!("C:/{shim}"), "idle"]);
    let mut shim = shim.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    machine.publish(V2, "sound");
    for (command, version) in
        [("--start", V1), ("--restart", V1), ("upgrade", V2), ("rollback", V1)]
    {
        let old = machine.processes("kubelet.exe");
        crash(&machine);
        assert_eq!(machine.processes("kubelet.exe"), old);
        assert!(machine.run(&[command]).ok().actions().contains(&"kill-processes".into()));
        assert_runs(&machine, version);
        let counts = ["kubelet.exe", "containerd.exe"].map(|name| machine.processes(name).len());
        assert!(counts == [1, 1] && machine.processes("kubelet.exe") != old, "{command}");
    }

    // Windows restarts the service by itself, and the old kubelet answers for it.
    crash(&machine);
    machine.wine(&["sc", "start", "rke2"]).ok();
    machine.run(&["status"]).ok().has(json!({"healthy": false}));
    machine.follow(&machine.run(&DOCTOR).fails(3, "check-failed").fix_of("node.orphans")).ok();
    assert_runs(&machine, V1);
    assert!(shim.try_wait().unwrap().is_none());
    shim.kill().unwrap();
    shim.wait().unwrap();
}

#[test]
fn a_service_that_hangs_while_it_stops_is_ended() {
    let machine = joined();
    machine.write("hang-on-stop", "");
    machine.run(&["configure", "--node-label", "a=b", "--restart", "--timeout", "20s"]).ok();
    assert_runs(&machine, V1);
    assert_eq!(machine.processes("kubelet.exe").len(), 1);
}

#[test]
fn a_service_that_is_marked_for_deletion_is_named_with_what_holds_it() {
    let machine = joined();
    let mut window = machine.hold("service", "rke2");
    assert!(
        machine.run(&["uninstall", "-y"]).fails(1, "leftovers").fix().contains("Close Services")
    );
    let refusal = machine.join(&[]).fails(3, "check-failed").has(json!({"changed": false}));
    assert!(refusal.fix().contains("Close Services"));
    window.wait().unwrap();
    machine.run(&["uninstall", "-y"]).ok();
    machine.join(&[]).ok();
}

#[test]
fn a_service_with_a_name_of_its_own_is_adopted() {
    let machine = Machine::boot();
    machine.write("usr/local/bin/rke2.exe", Machine::stand_in(V1, "sets-its-own-path"));
    let config = format!("server: {}\ntoken: {PASSWORD}\n", machine.supervisor.url);
    machine.write("etc/rancher/rke2/config.yaml", config);
    machine
        .wine(&[
            r"C:\usr\local\bin\rke2.exe",
            "agent",
            "service",
            "--add",
            "--service-name",
            "kube",
        ])
        .ok();
    machine.run(&["--start"]).ok();
    assert_runs(&machine, V1);
    let key = format!(r"{SERVICES}\kube");
    assert!(machine.value(&key, "Environment").1.starts_with("PATH="));
    machine.run(&["uninstall", "-y"]).ok();
    assert_eq!([SERVICE, &key].map(|key| machine.wine(&["reg", "query", key]).code), [Some(1); 2]);
}

#[test]
fn a_scanner_that_holds_the_program_for_five_seconds_is_waited_for() {
    let machine = Machine::boot();
    machine.run(&[]).ok();
    machine.publish(V2, "sound");
    let program = r"C:\usr\local\bin\rke2.exe";
    for command in [["upgrade"].as_slice(), &["uninstall", "-y"]] {
        let mut scanner = machine.hold("file", program);
        machine.run(command).ok().has(json!({"changed": true}));
        scanner.wait().unwrap();
    }
    assert!(!machine.path("usr").exists());
}

/// Each look of `status --wait` opens this file, and each start of RKE2 writes it.
#[test]
fn a_start_goes_on_while_the_clusters_ca_is_being_read() {
    let machine = joined();
    let mut reader = machine.hold("reader", r"C:\var\lib\rancher\rke2\agent\server-ca.crt");
    machine.run(&["restart", "--timeout", "20s"]).ok();
    assert_runs(&machine, V1);
    reader.wait().unwrap();
}

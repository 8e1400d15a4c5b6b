//! What Windows shares with Linux in judging a node, and in sparing what is not RKE2's.

use crate::machine::*;
use crate::support::advice;
use crate::support::run::eventually;
use crate::upgrades::{assert_runs, joined};
use serde_json::json;
use std::fs;
use std::process::Stdio;

#[test]
fn a_release_that_dies_within_the_steady_time_is_rolled_back() {
    let machine = joined();
    machine.publish(V2, "dies-later");
    machine.run(&["upgrade", "--timeout", "12s"]).fails(6, "unhealthy").says("healthy again");
    assert_runs(&machine, V1);
}

#[test]
fn a_crashing_kubelet_is_rolled_back_without_the_whole_wait() {
    let machine = joined();
    machine.publish(V2, "bad-kubelet");
    machine
        .run(&["upgrade", "--timeout", "4m"])
        .fails(6, "unhealthy")
        .says("the kubelet has crashed 3 times")
        .says("healthy again");
    assert_runs(&machine, V1);
}

#[test]
fn an_edit_by_hand_makes_a_restart_due() {
    let machine = joined();
    machine.write("etc/rancher/rke2/config.yaml.d/10.yaml", "node-label: [a=b]\r\n");
    machine.run(&["status"]).ok().has(json!({"restart_required": true}));
    let command = advice::commands(&machine.run(&["doctor"]).fix_of("node.restart")).remove(0);
    let arguments: Vec<&str> = command.split(' ').skip(1).collect();
    machine.run(&arguments).ok().has(json!({"changed": true}));
    assert_runs(&machine, V1);
}

#[test]
fn the_config_that_the_service_is_started_with_is_the_one_that_is_edited() {
    let machine = joined();
    fs::rename(machine.path("etc/rancher/rke2/config.yaml"), machine.path("own.yaml")).unwrap();
    let command = r"C:\usr\local\bin\rke2.exe agent --config C:\own.yaml";
    machine.set_value(SERVICE, "ImagePath", "REG_SZ", command);
    machine.reboot();
    machine.run(&["configure", "--node-label", "a=b"]).ok();
    assert!(fs::read_to_string(machine.path("own.yaml")).unwrap().contains("a=b"));
    assert!(!machine.path("etc/rancher/rke2/config.yaml").exists());
}

#[test]
fn a_program_in_a_folder_that_is_not_rke2s_lives_on() {
    let machine = Machine::boot();
    machine.write("home/bin/mine.exe", Machine::stand_in(V1, "sound"));
    let mut mine = machine.command(&[r"C:\home\bin\mine.exe", "idle"]);
    let mut mine = mine.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the program runs", || machine.path("idling").exists());
    machine.run(&["uninstall", "--yes", "--data-dir", r"C:\home"]).ok();
    assert!(mine.try_wait().unwrap().is_none() && machine.path("home/bin/mine.exe").exists());
    mine.kill().unwrap();
    mine.wait().unwrap();
}

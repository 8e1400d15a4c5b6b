//! The job of `generate upgrade-plan`, which hands its work to a service.

use crate::machine::*;
use crate::support::run::{Finish, eventually};
use crate::upgrades::{in_the_background, joined};
use serde_json::{Value, json};
use std::fs;

#[test]
fn an_upgrade_outlasts_its_job_and_a_failed_one_is_not_repeated() {
    let machine = joined();
    let starts = || {
        fs::read_to_string(machine.path("var/lib/rancher/rke2/agent/logs/starts"))
            .unwrap()
            .lines()
            .count()
    };
    machine.publish(V2, "sound");
    let job = ["job", "upgrade", "--version", V2];
    let mut first = in_the_background(&machine, &job);
    eventually("RKE2 restarts", || starts() == 2);
    first.kill().unwrap();
    first.wait().unwrap();
    machine.run(&job).ok();
    machine
        .run(&["status"])
        .ok()
        .has(json!({"running_version": V2, "healthy": true, "interrupted": false}));
    assert_eq!(starts(), 2);

    machine.publish("v1.33.3+rke2r1", "crashes");
    let attempt = || {
        machine
            .run(&["job", "upgrade", "--version", "v1.33.3+rke2r1", "--timeout", "15s"])
            .fails(6, "unhealthy")
            .has(json!({"rolled_back": true}));
        starts()
    };
    assert_eq!(attempt(), attempt());
    assert!(!machine.path("var/lib/rancher/rke2-install/pending/request.json").exists());
}

/// containerd starts a HostProcess container through `cmd /c`.
#[test]
fn an_option_with_an_ampersand_reaches_the_upgrade_whole() {
    let machine = joined();
    machine.publish(V2, "sound");
    let line = format!(
        "generate upgrade-plan --image tool:1 --version {V2} --set kubelet-arg+=a=b&c%PATH%"
    );
    let plans = machine.run(&line.split(' ').collect::<Vec<_>>()).ok().json();
    let plan = plans["output"].as_str().unwrap().rsplit("---\n").next().unwrap();
    let container = &serde_saphyr::from_str::<Value>(plan).unwrap()["spec"]["upgrade"];
    let words = container["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let mut job = machine.command(&["cmd", "/c", r"C:\rke2-install.exe"]);
    for variable in container["envs"].as_array().into_iter().flatten() {
        job.env(variable["name"].as_str().unwrap(), variable["value"].as_str().unwrap());
    }
    job.args(words).finish().ok();
    let config = fs::read_to_string(machine.path("etc/rancher/rke2/config.yaml")).unwrap();
    assert!(config.contains("\"a=b&c%PATH%\""), "{config}");
}

use crate::install::install_as_the_script_does;
use crate::machine::*;
use crate::support::http::Delivery;
use crate::support::run::{Run, eventually, tree};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub fn joined() -> Machine {
    let machine = Machine::boot();
    machine.apply_service_environment();
    machine.join(&[]).ok();
    machine
}

#[track_caller]
pub fn assert_runs(machine: &Machine, version: &str) {
    machine.run(&["status"]).ok().has(json!({
        "version": version, "running_version": version, "healthy": true, "restart_required": false, "interrupted": false, "drift": [],
    }));
    assert!(!tree(&machine.path("usr")).keys().any(|path| path.contains(".rke2-install")));
}

pub fn in_the_background(machine: &Machine, arguments: &[&str]) -> Child {
    let mut command = machine.command(&[&[r"C:\rke2-install.exe", "--json"], arguments].concat());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_running_service_is_upgraded_and_rolled_back() {
    let machine = joined();
    machine.publish(V2, "sound");
    machine.run(&["upgrade"]).ok().has(json!({"version": V2}));
    assert_runs(&machine, V2);
    machine.run(&["rollback"]).ok().has(json!({"version": V1, "rolled_back": true}));
    assert_runs(&machine, V1);
    assert_eq!(
        fs::read_to_string(machine.path("var/lib/rancher/rke2/agent/logs/starts"))
            .unwrap()
            .lines()
            .collect::<Vec<_>>(),
        [V1, V2, V1]
    );
}

#[test]
fn readiness_and_the_servers_version_are_asked_with_the_kubelets_credentials() {
    use crate::support::http::{Response, Server};
    use std::sync::{Arc, Mutex};
    let machine = joined();
    let ca = crate::support::pki::Identity::ca("ca", &[]);
    let ready = Arc::new(Mutex::new("False"));
    let state = ready.clone();
    let api = Server::start(0, ca.issue("api", &["127.0.0.1"]).tls(Some(&ca)), move |request| {
        let condition =
            json!({"type": "Ready", "status": *state.lock().unwrap(), "message": "no CNI"});
        let node =
            json!({"status": {"conditions": [condition], "nodeInfo": {"kubeletVersion": V1}}});
        match request.path.as_str() {
            "/api/v1/nodes/w1" => Response::new(200, node.to_string()),
            "/version" => Response::new(200, json!({"gitVersion": V1}).to_string()),
            _ => Response::new(404, ""),
        }
    });
    let kubeconfig = ca.user("system:node:w1", "system:nodes").kubeconfig(&api.url, &ca);
    machine.write("var/lib/rancher/rke2/agent/kubelet.kubeconfig", kubeconfig);
    machine.run(&["status", "--wait"]).ok();
    machine
        .run(&["status", "--wait-ready", "--timeout", "1s"])
        .fails(6, "unhealthy")
        .says("w1 is not Ready: no CNI");
    *ready.lock().unwrap() = "True";
    machine.run(&["status", "--wait-ready"]).ok();
    machine.publish(V2, "sound");
    machine.run(&["upgrade"]).fails(3, "check-failed").check("version.skew", "fail");
}

#[test]
fn a_release_that_crashes_is_rolled_back() {
    let machine = joined();
    machine.publish(V2, "crashes");
    machine
        .run(&["upgrade", "--timeout", "8s"])
        .fails(6, "unhealthy")
        .says("crashes at once")
        .says("healthy again");
    assert_runs(&machine, V1);
}

#[test]
fn the_program_is_found_from_the_service_wherever_it_is() {
    let machine = Machine::boot();
    machine.apply_service_environment();
    install_as_the_script_does(&machine, "my tools/k8s");
    machine.write("usr/local/bin/rke2.exe", "a decoy");
    machine.run(&["--start"]).ok();
    machine.publish(V2, "sound");
    machine.run(&["upgrade"]).ok();
    assert_runs(&machine, V2);
    assert!(
        fs::read(machine.path("my tools/k8s/rke2.exe")).unwrap() == Machine::stand_in(V2, "sound")
    );
    machine.run(&["rollback"]).ok();
    assert_runs(&machine, V1);
    assert_eq!(fs::read_to_string(machine.path("usr/local/bin/rke2.exe")).unwrap(), "a decoy");

    machine.set_value(SERVICE, "ImagePath", "REG_SZ", r"C:\nssm.exe");
    machine.set_value(SERVICE, "Start", "REG_DWORD", "3");
    machine.reboot();
    machine.set_value(
        &format!(r"{SERVICE}\Parameters"),
        "Application",
        "REG_EXPAND_SZ",
        r"%SystemDrive%\wrapped\bin\rke2.exe",
    );
    machine.write("wrapped/bin/rke2.exe", Machine::stand_in(V2, "sound"));
    machine.run(&[]).ok().has(json!({"version": V2}));
    assert_eq!(machine.value(SERVICE, "ImagePath").1, r"C:\nssm.exe");
    machine.set_value(
        &format!(r"{SERVICE}\Parameters"),
        "Application",
        "REG_SZ",
        r"C:\windows\system32\cmd.exe",
    );
    machine.run(&["uninstall", "--dry-run"]).ok().never_says("cmd.exe");
}

/// Returns once the run has begun to change the node, or has ended.
fn await_the_journal(machine: &Machine, run: &mut Child) {
    let journal = machine.path("var/lib/rancher/rke2-install/journal.json");
    while !journal.exists() && run.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(2));
    }
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_program_and_a_rerun_finishes() {
    const KILLS: u32 = 16;
    const KILLS_BEFORE_THE_CHANGE: u32 = 2;
    let machine = joined();
    let version = |round: u32| format!("v1.33.{}+rke2r1", round + 2);
    let upgrade = ["upgrade", "--no-wait"];
    machine.publish(&version(0), "sound");
    let began = Instant::now();
    let mut whole_run = in_the_background(&machine, &upgrade);
    await_the_journal(&machine, &mut whole_run);
    let before_the_change = began.elapsed();
    Run::from(whole_run.wait_with_output().unwrap()).ok();
    let change = began.elapsed() - before_the_change;
    machine.run(&["status", "--wait"]).ok();
    let mut cut_short = 0;
    for round in 1..=KILLS {
        machine.publish(&version(round), "sound");
        let mut child = in_the_background(&machine, &upgrade);
        if round <= KILLS_BEFORE_THE_CHANGE {
            sleep(before_the_change * round / KILLS_BEFORE_THE_CHANGE);
        } else {
            // The time counts from the journal, since the load may differ from the first run's.
            await_the_journal(&machine, &mut child);
            let earlier_kills = round - KILLS_BEFORE_THE_CHANGE - 1;
            sleep(change * earlier_kills / (KILLS - KILLS_BEFORE_THE_CHANGE));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        cut_short += u32::from(machine.run(&["status"]).ok().json()["interrupted"] == true);
        // Between its two renames a running program has no name; the rerun mends that.
        if let Ok(found) = fs::read(machine.path("usr/local/bin/rke2.exe")) {
            assert!(
                [round - 1, round]
                    .iter()
                    .any(|&round| found == Machine::stand_in(&version(round), "sound"))
            );
        }
        machine.run(&upgrade).ok();
        machine.run(&["status", "--wait"]).ok();
        assert_runs(&machine, &version(round));
    }
    println!("{KILLS} kills, {cut_short} of them in the middle of a change");
    assert!(cut_short >= 3);
}

#[test]
fn ctrl_c_ends_a_stalled_upgrade_tidily() {
    let machine = joined();
    machine.publish(V2, "sound");
    machine.mirror.server.take_requests();
    machine.mirror.tamper(".tar.gz", |_, response| response.delivered(Delivery::Stall(100_000)));
    // Windows sends Ctrl-C only to a program with a console.
    let mut terminal = machine.host_command(
        "script",
        &[
            "-qec",
            "stty cols 200 rows 50; exec wine rke2-install.exe upgrade --retries 0",
            "/dev/null",
        ],
    );
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    eventually("the download starts", || !machine.mirror.take_tarball_requests().is_empty());
    keyboard.write_all(b"\x03").unwrap();
    assert_eq!(Run::from(child.wait_with_output().unwrap()).says("interrupted").code, Some(1));
    assert_runs(&machine, V1);
}

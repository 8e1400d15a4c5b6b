use crate::machine::*;
use crate::support::run::eventually;
use crate::support::supervisor::PASSWORD;
use serde_json::json;
use std::fs;
use std::os::unix::fs::MetadataExt;

const BIN_DIRS: &str = r"C:\usr\local\bin;C:\var\lib\rancher\rke2\bin";
const NOT_FOUND: &str = "executable file not found in %PATH%";

/// The node as install.ps1 and `rke2.exe agent service --add` leave it.
pub fn install_as_the_script_does(machine: &Machine, dir: &str) {
    machine.write(&format!("{dir}/rke2.exe"), Machine::stand_in(V1, "sound"));
    machine.write(
        "etc/rancher/rke2/config.yaml",
        format!("server: {}\ntoken: {PASSWORD}\n", machine.supervisor.url),
    );
    let command = format!(
        r"C:\{}\rke2.exe agent --config /etc/rancher/rke2/config.yaml",
        dir.replace('/', r"\")
    );
    machine.wine(&["sc", "create", "rke2", "binpath=", &command, "start=", "auto"]).ok();
}

#[test]
fn the_service_dies_without_the_machine_path_and_runs_with_it() {
    let machine = Machine::boot();
    install_as_the_script_does(&machine, "usr/local/bin");
    machine.reboot();
    let log = machine.path("var/lib/rancher/rke2/agent/logs/kubelet.log");
    eventually("the service has died", || {
        fs::read_to_string(&log).is_ok_and(|log| log.contains(NOT_FOUND))
    });
    machine.run(&["status"]).ok().has(json!({"version": V1, "healthy": false}));

    assert_eq!(
        machine.run(&[]).ok().actions(),
        ["protect-config", "add-to-path", "register-service", "write-receipt"]
    );
    machine.reboot();
    eventually("the node is healthy", || machine.run(&["status"]).json()["healthy"] == true);
}

#[test]
fn a_join_needs_no_reboot_where_the_service_gets_its_environment() {
    let machine = Machine::boot();
    // Wine alone gives the service only the Path from boot time, which shows the time-out report.
    machine.join(&["--timeout", "4s"]).fails(6, "unhealthy").says(NOT_FOUND);
    machine.apply_service_environment();
    assert_eq!(machine.join(&[]).ok().actions(), ["start-service"]);
    machine.run(&["status"]).ok().has(json!({"healthy": true, "service": "running", "enabled": true, "type": "agent", "running_version": V1}));
    machine.join(&[]).ok().has(json!({"changed": false}));
}

#[test]
fn the_path_keeps_its_type_its_variables_and_its_length() {
    let machine = Machine::boot();
    let long: String = (0..400).map(|number| format!(r"C:\tools\é{number};")).collect();
    let system = r"%SystemRoot%\system32;%SystemRoot%";
    for (kind, before, added) in [
        ("REG_EXPAND_SZ", format!("{long}{system}"), format!(";{BIN_DIRS}")),
        ("REG_SZ", r"C:\windows\system32;".into(), BIN_DIRS.into()),
        (
            "REG_EXPAND_SZ",
            format!(r"c:\USR\Local\bin\;{system}"),
            r";C:\var\lib\rancher\rke2\bin".into(),
        ),
        (
            "REG_EXPAND_SZ",
            format!(r"%SystemDrive%\usr\local\bin;c:/var/lib/rancher/rke2/bin/;{system}"),
            String::new(),
        ),
    ] {
        machine.set_value(MACHINE, "Path", kind, &before);
        machine.run(&[]).ok();
        machine.run(&[]).ok().has(json!({"changed": false}));
        let (found_kind, found) = machine.value(MACHINE, "Path");
        // `reg` prints in the console's code page.
        assert_eq!((found_kind.as_str(), found.replace('\u{FFFD}', "é")), (kind, before + &added));
    }
    machine.set_value(MACHINE, "Path", "REG_EXPAND_SZ", system);
    machine.run(&["status"]).ok().has(json!({"drift": BIN_DIRS.split(';').collect::<Vec<_>>()}));
}

#[test]
fn a_change_of_the_path_is_broadcast() {
    let machine = Machine::boot();
    let listening = || machine.wine(&["probe", "listen", r"C:\rke2-install.exe"]).ok();
    listening().says("broadcast: Environment");
    listening().never_says("broadcast");
}

#[test]
fn the_service_is_quoted_and_has_a_recovery_action_and_its_own_path() {
    let machine = Machine::boot();
    machine.run(&["-TarPrefix", "C:/Program Files/rke2", "--data-dir", r"C:\rke2 data"]).ok();
    let not_kept = fs::read_to_string(machine.path("services.log")).unwrap();
    assert!(
        not_kept.contains("SERVICE_CONFIG_FAILURE_ACTIONS not implemented: period 30 "),
        "{not_kept}"
    );
    let command =
        r#""C:\Program Files\rke2\bin\rke2.exe" agent --config "C:\etc\rancher\rke2\config.yaml""#;
    assert_eq!(
        [machine.value(SERVICE, "ImagePath").1, machine.value(SERVICE, "Start").1],
        [command, "0x3"]
    );
    let (kind, environment) = machine.value(SERVICE, "Environment");
    assert!(
        kind == "REG_MULTI_SZ"
            && environment.starts_with(r"PATH=C:\windows\system32;")
            && !environment.contains('%'),
        "{environment}"
    );
    assert!(environment.ends_with(r";C:\Program Files\rke2\bin;C:\rke2 data\bin"));

    machine.set_value(
        SERVICE,
        "Environment",
        "REG_MULTI_SZ",
        r"HTTP_PROXY=http://me:hunter2@proxy\0NO_PROXY=a",
    );
    machine.apply_service_environment();
    machine.join(&[]).ok().never_says("hunter2");
    assert_eq!(
        machine.value(SERVICE, "Environment").1,
        format!(r"HTTP_PROXY=http://me:hunter2@proxy\0NO_PROXY=a\0{environment}")
    );
    assert_eq!(machine.value(SERVICE, "Start").1, "0x2");
}

#[test]
fn the_config_and_the_data_dir_are_closed_to_other_users() {
    let machine = Machine::boot();
    machine.join(&["--no-start"]).ok();
    // Wine keeps an access list as the Unix mode that comes closest.
    let is_open = |path: &str| machine.path(path).metadata().unwrap().mode() & 0o007 != 0;
    let closed = ["etc/rancher/rke2/config.yaml", "etc/rancher/rke2", "var/lib/rancher/rke2"];
    assert_eq!((closed.map(is_open), is_open("var/lib")), ([false; 3], true));
}

#[test]
fn an_unelevated_run_is_refused_and_root_leaves_the_machine_alone() {
    let machine = Machine::boot();
    let path = machine.value(MACHINE, "Path");
    machine
        .wine(&["probe", "unelevated", r"C:\rke2-install.exe --json"])
        .fails(3, "no-privilege")
        .says("Run as administrator");
    machine.wine(&["probe", "unelevated", r"C:\rke2-install.exe --root C:\image"]).ok();
    machine.join(&["--root", r"C:\image"]).ok();
    assert!(
        machine.path("image/usr/local/bin/rke2.exe").exists()
            && !machine.path("usr").exists()
            && !machine.path("var").exists()
    );
    assert_eq!(machine.value(MACHINE, "Path"), path);
    machine.run(&["status"]).ok().has(json!({"installed": false, "service": "absent"}));
}

#[test]
fn a_running_program_is_moved_aside_and_restarted_only_when_asked() {
    let machine = Machine::boot();
    machine.apply_service_environment();
    machine.join(&[]).ok();
    machine.publish(V2, "sound");
    machine.run(&["--version", V2]).ok().has(json!({"restart_required": true}));
    machine
        .run(&["status"])
        .ok()
        .has(json!({"version": V2, "running_version": V1, "healthy": true}));
    machine.run(&["--restart"]).ok();
    machine
        .run(&["status"])
        .ok()
        .has(json!({"running_version": V2, "restart_required": false, "healthy": true}));
    assert_eq!(fs::read_dir(machine.path("usr/local/bin")).unwrap().count(), 2);
}

#[test]
fn an_interrupted_run_takes_back_its_path_entries_and_its_service() {
    let machine = Machine::boot();
    let path = machine.value(MACHINE, "Path");
    machine.run(&[]).ok();
    let entries = json!([
        {"change": "machine-path", "added": BIN_DIRS.split(';').collect::<Vec<_>>()},
        {"change": "service", "name": "rke2", "registration": null, "path": null},
    ]);
    machine.write(
        "var/lib/rancher/rke2-install/journal.json",
        json!({"format": 1, "phase": "open", "entries": entries}).to_string(),
    );
    machine.run(&["download"]).ok().says("Undoing");
    assert_eq!(machine.value(MACHINE, "Path"), path);
    machine.run(&["status"]).ok().has(json!({"service": "absent"}));
}

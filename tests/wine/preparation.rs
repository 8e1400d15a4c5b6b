//! The Containers feature and its reboot, the service's proxy, and the archive for this build.

use crate::machine::*;
use crate::support::air_gap::WINDOWS_ARCHIVES;
use crate::support::pki::sha256;
use crate::support::release::Tarball;
use crate::support::run::{Finish, eventually, tree};
use crate::support::supervisor::PASSWORD;
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;

const PENDING: &str = "var/lib/rancher/rke2-install/pending";

pub fn without_the_feature() -> Machine {
    let machine = Machine::boot();
    machine.wine(&["reg", "delete", &format!(r"{SERVICES}\hns"), "/f"]).ok();
    for name in ["dism.exe", "shutdown.exe"] {
        let path = format!("windows/system32/{name}");
        // It is a hard link into the template.
        let _ = fs::remove_file(machine.path(&path));
        machine.write(&path, Machine::stand_in(V1, "sound"));
    }
    machine.apply_service_environment();
    machine
}

fn has_service(machine: &Machine, name: &str) -> bool {
    machine.wine(&["reg", "query", &format!(r"{SERVICES}\{name}")]).code == Some(0)
}

#[test]
fn the_feature_is_enabled_only_when_asked() {
    let machine = without_the_feature();
    machine.join(&[]).fails(3, "check-failed").says("--prepare-host");
    assert_eq!(machine.join(&["--prepare-host", "--dry-run"]).ok().actions(), ["enable-feature"]);
    machine.write("no-feature-source", "");
    machine.join(&["--prepare-host"]).fails(1, "service-manager").says("0x800f081f");
    assert!(!machine.path("feature-pending").exists());
    fs::remove_file(machine.path("no-feature-source")).unwrap();
    machine
        .join(&["--prepare-host"])
        .fails(3010 % 256, "reboot-required")
        .has(json!({"reboot_required": true}));
    assert!(
        machine.path("feature-pending").exists()
            && !machine.path("reboot-asked").exists()
            && !machine.path(PENDING).exists()
    );
}

#[test]
fn a_run_goes_on_by_itself_after_the_reboot() {
    let machine = without_the_feature();
    machine.write("token", PASSWORD);
    let arguments = [
        "--server",
        &machine.supervisor.url,
        "--token-file",
        r"C:\token",
        "--node-name",
        "node-7",
        "--prepare-host",
        "--reboot",
    ];
    machine.run(&arguments).fails(3010 % 256, "reboot-required");
    assert!(machine.path("reboot-asked").exists());
    for path in [PENDING, &format!("{PENDING}/request.json")] {
        assert_eq!(
            machine.path(path).metadata().unwrap().permissions().mode() & 0o007,
            0,
            "{path}"
        );
    }
    // Userdata's files do not outlast the reboot.
    fs::remove_file(machine.path("token")).unwrap();
    fs::rename(machine.path("rke2-install.exe"), machine.path("aside.exe")).unwrap();
    machine.wine(&["reg", "add", &format!(r"{SERVICES}\hns"), "/f"]).ok();
    machine.reboot();
    eventually("the request is gone", || !machine.path(PENDING).join("request.json").exists());
    eventually("the service is gone", || !has_service(&machine, "rke2-install-resume"));
    fs::rename(machine.path("aside.exe"), machine.path("rke2-install.exe")).unwrap();
    let log = fs::read_to_string(machine.path("var/lib/rancher/rke2-install/log")).unwrap();
    assert!(log.contains("healthy") && !log.contains(PASSWORD), "{log}");
    machine.run(&["status"]).ok().has(json!({"healthy": true, "version": V1}));
    assert!(
        fs::read_to_string(machine.path("etc/rancher/rke2/config.yaml"))
            .unwrap()
            .contains("\"node-7\"")
    );
}

#[test]
fn the_service_gets_the_proxy_and_keeps_its_other_variables() {
    let machine = Machine::boot();
    machine.run(&[]).ok();
    machine.set_value(SERVICE, "Environment", "REG_MULTI_SZ", r"MINE=1\0no_proxy=.corp");
    let arguments = [
        "configure",
        "--proxy",
        "me:hunter2@proxy:3128",
        "--node-ip",
        "10.0.0.7",
        "--set",
        "server=https://lb:9345",
    ];
    machine.run(&arguments).ok().never_says("hunter2");
    let (_, variables) = machine.value(SERVICE, "Environment");
    for part in [
        "MINE=1",
        "HTTPS_PROXY=http://me:hunter2@proxy:3128",
        "=.corp,localhost,127.0.0.0/8,10.0.0.7,lb",
        "PATH=",
    ] {
        assert_eq!(variables.matches(part).count(), 1, "{part} in {variables}");
    }
    machine.run(&arguments).ok().has(json!({"changed": false}));
}

#[test]
fn the_archive_is_chosen_by_this_machines_build() {
    let machine = Machine::boot();
    let tarball =
        ("rke2.windows-amd64.tar.gz", Tarball::windows(Machine::stand_in(V1, "sound")).bytes());
    let mut list = String::new();
    for (name, bytes) in
        WINDOWS_ARCHIVES.map(|name| (name, name.into())).into_iter().chain([tarball])
    {
        list.push_str(&format!("{}  {name}\n", sha256(&bytes)));
        machine.write(&format!("bundle/{name}"), bytes);
    }
    machine.write("bundle/sha256sum-amd64.txt", list);
    machine.set_value(VERSION, "CurrentBuildNumber", "REG_SZ", "26100");
    machine
        .run(&["-ArtifactPath", r"C:\bundle"])
        .fails(3, "check-failed")
        .says("needs rke2-windows-2025");
    machine.set_value(VERSION, "CurrentBuildNumber", "REG_SZ", "17763");
    machine.run(&["-ArtifactPath", r"C:\bundle"]).ok();
    assert_eq!(
        tree(&machine.path("var/lib/rancher/rke2/agent/images")).into_keys().collect::<Vec<_>>(),
        [WINDOWS_ARCHIVES[0]]
    );
}

#[test]
fn a_config_from_stdin_is_kept_for_the_run_after_the_reboot() {
    let machine = without_the_feature();
    machine.write("piped.yaml", "node-name: piped\n");
    let line = r"C:\rke2-install.exe --json --config-from - --prepare-host --reboot";
    let mut command = machine.command(&line.split(' ').collect::<Vec<_>>());
    command.stdin(fs::File::open(machine.path("piped.yaml")).unwrap());
    command.finish().fails(3010 % 256, "reboot-required");
    machine.wine(&["reg", "add", &format!(r"{SERVICES}\hns"), "/f"]).ok();
    machine.reboot();
    eventually("the service is gone", || !has_service(&machine, "rke2-install-resume"));
    let config = fs::read_to_string(machine.path("etc/rancher/rke2/config.yaml")).unwrap();
    assert_eq!(config, "node-name: piped\n");
}

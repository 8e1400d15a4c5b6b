//! The program itself on Windows: its resources, its place on the Path, and what it prints for others.

use crate::machine::*;
use crate::support::advice;
use crate::support::pki::sha256;
use crate::support::terminal::*;
use crate::upgrades::{assert_runs, joined};
use serde_json::json;
use std::fs;

pub const INSTALLED: &str = "Program Files/rke2-install/rke2-install.exe";

#[test]
fn it_has_a_version_resource_and_a_manifest() {
    let told = Machine::boot().wine(&["probe", "describe", r"C:\rke2-install.exe"]).ok().stdout;
    assert_eq!(
        told,
        concat!(env!("CARGO_PKG_VERSION"), " longPathAware=true activeCodePage=UTF-8")
    );
}

#[test]
fn the_manuals_lines_fetch_it_and_a_printed_fix_then_runs_as_typed() {
    let machine = Machine::boot();
    let program = fs::read(built("rke2-install.exe")).unwrap();
    let url = format!("{}/tool", machine.mirror.releases_url());
    machine.mirror.put("tool", program.clone());
    // pwsh for Linux cannot start a Windows program by itself.
    let fetch = |digest: &str| {
        let lines = advice::example("getting.md", "powershell").replace("& $file", "wine $file");
        machine.pwsh(&lines.replace("'URL'", &format!("'{url}'")).replace("HEX", digest))
    };
    assert_eq!(fetch(&sha256("another")).says("does not match").code, Some(1));
    assert!(!machine.path(INSTALLED).exists());
    fetch(&sha256(&program)).ok();
    assert!(fs::read(machine.path(INSTALLED)).unwrap() == program);
    machine.run(&["self", "install"]).ok().has(json!({"changed": false}));

    machine.run(&[]).ok();
    fs::remove_file(machine.path("usr/local/bin/rke2-uninstall.ps1")).unwrap();
    let command = advice::commands(&machine.run(&DOCTOR).fix_of("node.drift")).remove(0);
    fs::remove_file(machine.path("rke2-install.exe")).unwrap();
    machine.reboot();
    machine.wine(&["cmd", "/c", &command]).ok();
    assert!(machine.path("usr/local/bin/rke2-uninstall.ps1").exists());
}

#[test]
fn an_agent_prints_the_command_for_the_next_node_and_has_no_kubeconfig() {
    let first = joined();
    first.run(&["generate", "kubeconfig"]).fails(3, "check-failed").says("Run it on a server");
    let command = first.run(&["generate", "join", "--os", "windows"]).ok().json()["output"].clone();
    let command = command.as_str().unwrap().replace(r".\rke2-install.exe", "wine rke2-install.exe");
    first.run(&["uninstall", "-Confirm:$false"]).ok();
    first.pwsh(&command).ok();
    assert_runs(&first, V1);
}

#[test]
fn the_wizard_upgrades_and_removes_a_node() {
    let machine = joined();
    machine.publish(V2, "sound");
    let wizard = || Terminal::run(machine.command(&[r"C:\rke2-install.exe", "-Interactive"]));
    let mut terminal = wizard();
    terminal.answer("Upgrade", ENTER).answer("Which release", ENTER);
    terminal.answer("Go ahead?", ENTER).ends_with(0);
    assert_runs(&machine, V2);
    let mut terminal = wizard();
    terminal.choose("Remove RKE2");
    terminal.answer("Delete it", &format!("{DOWN}{ENTER}")).answer("[y/N]", "y\r").ends_with(0);
    assert!(!machine.path("usr/local/bin/rke2.exe").exists());
}

#[test]
fn the_manuals_wrapper_for_winrm_passes_on_the_messages_and_the_failure() {
    let machine = Machine::boot();
    let lines = advice::example("windows.md#winrm-and-ssh", "powershell");
    let run = |arguments: &str| {
        let start = lines.find("rke2-install").unwrap();
        let end = lines.find(" 2>&1").unwrap();
        let script =
            format!("{}wine rke2-install.exe {arguments}{}", &lines[..start], &lines[end..]);
        // With this, PowerShell 7 too throws in the middle of a plain call.
        machine.pwsh(&format!("$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true\n{script}"))
    };
    assert!(run("install").ok().stdout.contains("Downloading"));
    assert_eq!(run("--version v1.99.0+rke2r1").says("exit code 4").code, Some(1));
}

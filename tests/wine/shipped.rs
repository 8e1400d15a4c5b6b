//! `self update` of a running program, and for `ci/release.sh` the main job with the released one.

use crate::machine::*;
use crate::support::signing::{key, signed};
use crate::support::tool;
use crate::tool::INSTALLED;
use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

const OWN: &str = r"C:\tool\rke2-install.exe";

#[test]
fn the_running_tool_updates_only_to_what_is_signed() {
    let machine = Machine::boot();
    machine.write("tool/rke2-install.exe", fs::read(built("rke2-install.exe")).unwrap());
    let run = |arguments: &[&str]| machine.wine(&[&[OWN], arguments].concat());
    tool::updates_only_to_what_is_signed(
        &machine.mirror,
        &machine.path("tool/rke2-install.exe"),
        &built("examples/stand-in-rke2.exe"),
        run,
    );
}

#[test]
fn a_killed_update_leaves_a_whole_program() {
    const KILLS: u32 = 10;
    let machine = Machine::boot();
    let old = fs::read(built("rke2-install.exe")).unwrap();
    let new = Machine::stand_in("9.1.0", "sound");
    let (name, bytes) = tool::archive(true, "9.1.0", &new);
    tool::publish(&machine.mirror, "9.1.0", &name, &signed(&name, &bytes, key()));
    let own = machine.path("tool/rke2-install.exe");
    let update = [OWN, "self", "update", "--update-url", &machine.mirror.releases_url()];
    machine.write("tool/rke2-install.exe", &old);
    let began = Instant::now();
    machine.wine(&update).ok();
    let whole_run = began.elapsed();
    let mut cut_short = 0;
    for round in 1..=KILLS {
        fs::remove_file(&own).unwrap();
        fs::write(&own, &old).unwrap();
        let mut child =
            machine.command(&update).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * round / KILLS);
        child.kill().unwrap();
        child.wait().unwrap();
        // Between its two renames a running program has only its other name.
        if !own.exists() {
            fs::rename(own.with_extension("exe.old"), &own).unwrap();
        }
        if fs::read(&own).unwrap() == old {
            cut_short += 1;
            machine.wine(&update).ok();
        }
        assert!(fs::read(&own).unwrap() == new);
    }
    assert!(cut_short > 0);
}

#[test]
fn a_program_that_a_killed_run_left_running_is_no_obstacle() {
    let machine = Machine::boot();
    let (name, bytes) = tool::archive(true, "9.1.0", &Machine::stand_in("9.1.0", "sound"));
    tool::publish(&machine.mirror, "9.1.0", &name, &signed(&name, &bytes, key()));
    machine.write("tool/rke2-install.exe", fs::read(built("rke2-install.exe")).unwrap());
    let mirror = machine.mirror.releases_url();
    for (folder, command) in [
        ("usr/local/.rke2-install-staging", [OWN, "--version", V1].as_slice()),
        ("tool/.rke2-install-update", &[OWN, "self", "update", "--update-url", &mirror]),
    ] {
        let program = format!("{folder}/left.exe");
        machine.write(&program, fs::read(machine.path("windows/system32/probe.exe")).unwrap());
        let mut left = machine.command(&[&format!("C:/{program}"), "listen", "cmd"]);
        let mut left = left.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // The shell that it waits for has shown its banner.
        left.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        machine.wine(command).ok();
        assert!(!machine.path(folder).exists());
        left.wait().unwrap();
    }
}

#[test]
#[ignore = "needs a release"]
fn shipped_it_does_the_main_job() {
    let machine = Machine::boot();
    let dist = std::env::var("RIG_DIST").expect("run ci/release.sh");
    fs::copy(format!("{dist}/rke2-install-windows-amd64.exe"), machine.path("rke2-install.exe"))
        .unwrap();
    machine.apply_service_environment();
    machine.join(&[]).ok();
    machine.run(&["status"]).ok().has(serde_json::json!({"healthy": true}));
}

#[test]
#[ignore = "needs a release"]
fn shipped_its_msi_is_installed_and_removed() {
    let machine = Machine::boot();
    let dist = std::env::var("RIG_DIST").expect("run ci/release.sh");
    let msi = format!("{dist}/rke2-install-{}-windows-amd64.msi", env!("CARGO_PKG_VERSION"));
    machine.write("tool.msi", fs::read(msi).unwrap());
    let path = machine.value(MACHINE, "Path");
    machine.wine(&["msiexec", "/i", r"C:\tool.msi", "/qn"]).ok();
    let program = fs::read(format!("{dist}/rke2-install-windows-amd64.exe")).unwrap();
    assert!(fs::read(machine.path(INSTALLED)).unwrap() == program);
    machine.run(&["self", "install"]).fails(3, "check-failed").check("host.package", "fail");

    fs::remove_file(machine.path("rke2-install.exe")).unwrap();
    machine.reboot();
    machine.wine(&["cmd", "/c", "rke2-install -V"]).ok().says(env!("CARGO_PKG_VERSION"));
    machine.wine(&["msiexec", "/x", r"C:\tool.msi", "/qn"]).ok();
    assert!(!machine.path(INSTALLED).parent().unwrap().exists());
    // Wine leaves the separator behind.
    assert_eq!(machine.value(MACHINE, "Path").1.trim_end_matches(';'), path.1);
}
